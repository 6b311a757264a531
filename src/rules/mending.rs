//! What a plan must still be mended for: pending amendments and standing collisions.

use schemars::JsonSchema;
use serde::Serialize;

use super::collision::still_collides;
use super::reconcile::record_command;
use crate::model::{Collision, Epic, EpicId, Link, Ruling, Verdict};
use crate::plan::Plan;
use crate::plan::requirements::fold;
use crate::text::{quote, some_of};

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Mending {
    pub amendments: Vec<Pending>,
    pub collisions: Vec<Standing>,
}

/// An `invalidated` verdict that the plan has not changed for.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Pending {
    pub epic: EpicId,
    pub detour: EpicId,
    pub amendments: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Standing {
    pub epic: EpicId,
    pub detour: EpicId,
    pub subject: String,
    pub file: String,
    pub line: usize,
}

impl Mending {
    /// `plan` is called only if the epic has a verdict or a collision to hold against it.
    pub fn of(epic: &Epic, plan: impl FnOnce() -> Plan) -> Self {
        if !epic.detour_links().any(|link| invalidation(link).is_some() || !link.collisions.is_empty()) {
            return Self::default();
        }
        let plan = plan();
        let (digest, deltas) = (plan.digest(), plan.deltas());
        let mut mending = Self::default();
        for link in epic.detour_links() {
            let (epic, detour) = (&epic.id, &link.epic);
            if let Some(verdict) = invalidation(link).filter(|verdict| verdict.plan_digest.as_ref() == Some(&digest)) {
                mending.amendments.push(Pending {
                    epic: epic.clone(),
                    detour: detour.clone(),
                    amendments: verdict.amendments.clone(),
                });
            }
            for collision in link.collisions.iter().filter(|collision| !is_overruled(link, collision)) {
                if let Some(delta) = deltas.iter().find(|delta| still_collides(delta, collision)) {
                    let (subject, file) = (collision.subject.clone(), delta.file.clone());
                    mending.collisions.push(Standing {
                        epic: epic.clone(),
                        detour: detour.clone(),
                        subject,
                        file,
                        line: delta.line,
                    });
                }
            }
        }
        mending
    }

    pub fn is_empty(&self) -> bool {
        self.amendments.is_empty() && self.collisions.is_empty()
    }

    pub fn involves(&self, detour: &EpicId) -> bool {
        self.amendments.iter().any(|pending| pending.detour == *detour)
            || self.collisions.iter().any(|standing| standing.detour == *detour)
    }
}

fn invalidation(link: &Link) -> Option<&Verdict> {
    link.answer().filter(|verdict| verdict.verdict == Ruling::Invalidated && verdict.plan_digest.is_some())
}

/// An overwrite holds through later verdicts, but not past the next arming.
fn is_overruled(link: &Link, collision: &Collision) -> bool {
    link.verdicts_since_arming()
        .flat_map(|verdict| &verdict.overwrite)
        .any(|subject| fold(subject) == fold(&collision.subject))
}

impl Pending {
    pub fn describe(&self) -> String {
        let amendments =
            if self.amendments.is_empty() { "none were listed".into() } else { some_of(&self.amendments, 20) };
        format!(
            "the detour '{}' invalidated the plan of '{}', and its amendments are pending: {amendments}",
            self.detour, self.epic
        )
    }

    pub fn remedy(&self) -> String {
        let overrule = record_command(&self.epic, &self.detour, "valid");
        format!("edit the plan or its stories; if a second review finds no need, run `{overrule}`")
    }
}

impl Standing {
    pub fn describe(&self) -> String {
        format!(
            "archiving '{}' would undo what the detour '{}' did to the requirement {}",
            self.epic, self.detour, self.subject
        )
    }

    pub fn remedy(&self) -> String {
        let overrule = record_command(&self.epic, &self.detour, "valid");
        format!(
            "rewrite {}:{} from the present spec; to undo it on purpose, run `{overrule} --overwrite {}`",
            self.file,
            self.line,
            quote(&self.subject)
        )
    }
}
