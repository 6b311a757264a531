//! A reviewer's `VERDICT:` / `AMENDMENTS:` / `NOTES:` reply.

use super::tasks::after_list_marker;
use crate::limits;
use crate::model::Ruling;
use crate::text::strip_prefix_caseless;

pub const FORM: &str = "VERDICT: valid|invalidated\nAMENDMENTS:\n- one per line, or none\nNOTES: optional";

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Reply {
    pub ruling: Ruling,
    pub amendments: Vec<String>,
    pub notes: Option<String>,
}

/// The text after `LABEL:`, allowing for the emphasis that models add.
fn labelled<'a>(line: &'a str, label: &str) -> Option<&'a str> {
    let rest = strip_prefix_caseless(line.trim_start_matches(['*', '_', '#', '`', '-', ' ', '\t']), label)?;
    let rest = rest.trim_start_matches(['*', '_', '`']).trim_end();
    // A heading needs no colon, but a verdict stands on its label's line.
    let rest = rest.strip_prefix(':').or((rest.is_empty() && label != "VERDICT").then_some(rest))?;
    Some(rest.trim_start_matches(['*', '_']).trim())
}

fn ruling_in(text: &str) -> Option<Ruling> {
    let mut words = text.split(|c: char| !c.is_alphabetic()).filter(|word| !word.is_empty());
    let ruling: Ruling = words.next()?.parse().ok()?;
    // "valid or invalidated" is the form echoed back, but "invalidated (no longer valid)" is an answer.
    let most = if ruling == Ruling::Invalidated { 1 } else { usize::MAX };
    let mut later = words.filter(|word| *word != "or").take(most);
    later.all(|word| word.parse::<Ruling>().map_or(true, |other| other == ruling)).then_some(ruling)
}

fn means_none(text: &str) -> bool {
    let word = text.trim_matches(|c: char| !c.is_alphanumeric()).to_lowercase();
    matches!(word.as_str(), "" | "none" | "n/a" | "empty")
}

pub fn parse(text: &str) -> Result<Reply, String> {
    let (mut rulings, mut amendments, mut notes) = (Vec::new(), Vec::<String>::new(), None::<String>);
    let (mut listing, mut bullet_indent) = (false, None);
    for line in text.lines().filter(|line| !line.trim_start().starts_with("```")) {
        let is_item = listing && after_list_marker(line).is_some_and(|rest| rest.starts_with(' '));
        let label = |name| labelled(line, name).filter(|_| !is_item);
        if let Some(rest) = label("VERDICT") {
            rulings.push(ruling_in(rest).ok_or("its VERDICT line says neither `valid` nor `invalidated`")?);
            listing = false;
        } else if let Some(rest) = label("AMENDMENTS") {
            amendments.push(rest.to_owned());
            listing = true;
        } else if let Some(rest) = label("NOTES") {
            notes = Some(rest.to_owned());
            listing = false;
        } else if listing {
            let indent = line.len() - line.trim_start().len();
            match (after_list_marker(line).filter(|_| is_item), amendments.last_mut()) {
                (Some(item), _) => {
                    amendments.push(item.trim().to_owned());
                    bullet_indent = Some(indent);
                }
                (None, Some(wrapped)) if bullet_indent.is_some_and(|bullet| indent > bullet) && indent < line.len() => {
                    wrapped.extend([" ", line.trim()]);
                }
                _ => amendments.push(line.trim().to_owned()),
            }
        } else if let Some(notes) = &mut notes {
            notes.extend(["\n", line]);
        }
    }
    let ruling = rulings.pop().ok_or("it has no VERDICT line")?;
    if rulings.iter().any(|other| *other != ruling) {
        return Err("it gives both verdicts".into());
    }
    amendments.retain(|amendment| !means_none(amendment));
    if amendments.iter().chain(&notes).any(|text| text.len() > limits::TEXT_BYTES) {
        return Err("an amendment or the notes are over the limit of 64 KiB".into());
    }
    let notes = notes.map(|notes| notes.trim().to_owned()).filter(|notes| !means_none(notes));
    Ok(Reply { ruling, amendments, notes })
}
