//! git's conflict markers.

/// The base, ours and theirs of a text with git's conflict markers. The base is empty unless git wrote it there.
pub fn sides_of_conflict(text: &str) -> Option<[String; 3]> {
    let (mut sides, mut within, mut has_base) = (<[String; 3]>::default(), None, false);
    for line in text.split_inclusive('\n') {
        match (line.get(..7), within) {
            (Some("<<<<<<<"), _) => within = Some(1),
            (Some("|||||||"), Some(_)) => (within, has_base) = (Some(0), true),
            (Some("======="), Some(_)) => within = Some(2),
            (Some(">>>>>>>"), Some(_)) => within = None,
            (_, Some(side)) => sides[side] += line,
            (_, None) => sides.iter_mut().for_each(|side| *side += line),
        }
    }
    if !has_base {
        sides[0].clear();
    }
    (sides[1] != sides[2]).then_some(sides)
}
