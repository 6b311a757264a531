//! Whether a plan's block would still undo what a detour did to a requirement.

use std::collections::HashSet;

use strsim::sorensen_dice as likeness;

use crate::model::Collision;
use crate::plan::requirements::{Delta, Operation, fold};

/// Pairing lines is quadratic, and real requirements are far shorter.
const MOST_PAIRED: usize = 50;

pub fn still_collides(delta: &Delta, collision: &Collision) -> bool {
    let holds_removed_line =
        || delta.body.iter().any(|line| collision.removed_lines.iter().any(|removed| removed == line.trim()));
    fold(&delta.subject()) == fold(&collision.subject)
        && (delta.digest() == collision.planned_digest
            || holds_removed_line()
            || (delta.operation == Operation::Modified && misses_the_change(&delta.body, collision)))
}

/// The block was edited, but keeps a wording that the detour replaced, or has none of what the detour added.
fn misses_the_change(block: &[String], collision: &Collision) -> bool {
    let mut added: Vec<_> = collision.added_lines.iter().take(MOST_PAIRED).collect();
    for old in collision.removed_lines.iter().take(MOST_PAIRED) {
        let nearest =
            (0..added.len()).max_by(|&one, &other| likeness(added[one], old).total_cmp(&likeness(added[other], old)));
        let Some(new) = nearest.map(|at| added.remove(at)) else { break };
        if !block.iter().any(|line| line.contains(new)) && block.iter().any(|line| keeps_old_wording(line, old, new)) {
            return true;
        }
    }
    let holds = |new: &&String| block.iter().any(|line| line.contains(*new) || likeness(line, new) >= 0.8);
    !added.is_empty() && !added.iter().any(holds)
}

/// `line` is like `old`, with every word that `new` took out and none that it put in.
fn keeps_old_wording(line: &str, old: &str, new: &str) -> bool {
    let words = |text: &str| {
        text.split(|c: char| !c.is_alphanumeric())
            .filter(|word| !word.is_empty())
            .map(str::to_lowercase)
            .collect::<HashSet<_>>()
    };
    let [held, before, after] = [line, old, new].map(words);
    likeness(line, old) >= 0.7
        && before != after
        && before.difference(&after).all(|word| held.contains(word))
        && after.difference(&before).all(|word| !held.contains(word))
}
