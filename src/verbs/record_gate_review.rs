use anyhow::Result;
use schemars::JsonSchema;
use serde::Serialize;

use super::common::commits::gate_number;
use super::common::{archiving, one_of};
use crate::model::{Epic, EpicId, Gate, Grade, Layered, Review, Text};
use crate::refusal::Code;
use crate::rules::readiness::{self, Finding, FindingCode};
use crate::session::{self, Session};
use crate::survey::{artifacts, coverage};
use crate::text::count;
use crate::view::{Page, Report};
use crate::workspace::{Context, Project};

/// Record a review of the plan (Gate 1) or of the commits (Gate 2)
///
/// A pass needs its evidence; a fail needs none. Earlier verdicts are kept beneath the new one.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  pm-engine record-gate-review add-oauth --gate 1 --verdict pass --artifact openspec/changes/add-oauth
  pm-engine record-gate-review add-oauth --gate 2 --verdict pass --base-sha main --head-sha HEAD
  pm-engine record-gate-review add-oauth --gate 2 --verdict fail --note 'no test for expiry'")]
pub struct Args {
    /// The epic that was reviewed
    epic: EpicId,
    /// 1 for the plan, 2 for the commits
    #[arg(long, value_parser = gate_number())]
    gate: Gate,
    /// What the reviewer found
    #[arg(long, ignore_case = true, value_parser = one_of::<Grade>(Grade::WORDS))]
    verdict: Grade,
    /// Gate 1: files or folders that were reviewed
    #[arg(long, value_name = "PATH", num_args = 1..)]
    artifact: Vec<Text>,
    /// Gate 2: the revision before the first reviewed commit
    #[arg(long, value_name = "REV")]
    base_sha: Option<String>,
    /// Gate 2: the last reviewed commit
    #[arg(long, value_name = "REV")]
    head_sha: Option<String>,
    /// A summary of the review
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    note: Option<Text>,
    /// Who reviewed
    #[arg(long, value_name = "NAME")]
    reviewer: Option<Text>,
}

#[derive(Serialize, JsonSchema)]
pub struct Output {
    epic: EpicId,
    gate: u8,
    review: Review,
    /// What still stands against archiving, after a Gate 2 pass.
    findings: Vec<Finding>,
}

pub fn run(context: &Context, args: Args) -> Result<Output> {
    let project = context.project()?;
    session::transact(project, |session| {
        let id = session.find(&args.epic)?;
        let mut review = Review {
            verdict: args.verdict.clone(),
            note: args.note.clone().map(String::from),
            reviewer: args.reviewer.clone().map(String::from),
            ..Review::default()
        };
        match args.gate {
            Gate::Plan => plan_evidence(context, project, &args, &mut review)?,
            Gate::Code => commit_evidence(session, session.state.epic(&id)?, &args, &mut review)?,
        }
        archiving::keeping_sound(session, &id, |session| {
            let epic = session.state.epic_mut(&id)?;
            let mut previous = epic.gate_review.slot(args.gate).take().map(|previous| *previous);
            previous.iter_mut().filter_map(|previous| previous.proof.as_mut()).for_each(|proof| proof.files.clear());
            review.reviewed_at = session.now.after(previous.as_ref().map(|previous| &previous.reviewed_at));
            *epic.gate_review.slot(args.gate) = Some(Box::new(review.on_top_of(previous)));
            if args.gate == Gate::Code && args.verdict == Grade::Pass {
                coverage::extend_proof(project, epic)
            } else {
                Ok(())
            }
        })?;
        let epic = session.state.epic(&id)?;
        let mut findings = if epic.gate_review.passed(args.gate).is_some() && args.gate == Gate::Code {
            session.survey().committed_findings(epic)?
        } else {
            Vec::new()
        };
        findings.retain(|finding| {
            finding.code.refuses_archive()
                || matches!(
                    finding.code,
                    FindingCode::OutsideRange | FindingCode::NoCommits | FindingCode::Gate2Unverifiable
                )
        });
        findings.iter().for_each(|finding| project.warn(format!("'{id}': {}; {}", finding.message, finding.remedy)));
        Ok(Output {
            review: epic.gate_review.get(args.gate).cloned().unwrap_or_default(),
            epic: id,
            gate: args.gate as u8,
            findings,
        })
    })
}

fn plan_evidence(context: &Context, project: &Project, args: &Args, review: &mut Review) -> Result<()> {
    let remedy = "name the reviewed proposal, design and tasks with --artifact <path>";
    if args.base_sha.is_some() || args.head_sha.is_some() {
        return Code::InvalidValue.refuse("Gate 1 reviews the plan, so commits are the wrong evidence for it", remedy);
    }
    for typed in &args.artifact {
        let path = project.relative(&context.cwd, typed.as_str())?;
        if !project.root.join(&path).exists() {
            return Code::MissingEvidence.refuse(format!("the artifact {path} does not exist"), remedy);
        }
        review.artifacts.push(path);
    }
    review.artifact_digests = artifacts::digests(project, &review.artifacts)?;
    if review.verdict == Grade::Pass && review.artifact_digests.is_empty() {
        return Code::MissingEvidence.refuse("a Gate 1 pass needs at least one reviewed file", remedy);
    }
    Ok(())
}

fn commit_evidence(session: &Session, epic: &Epic, args: &Args, review: &mut Review) -> Result<()> {
    let remedy = || {
        Ok::<_, anyhow::Error>(format!(
            "run `{}`",
            readiness::review_command(epic, session.survey().review_base(epic)?.as_ref())
        ))
    };
    if !args.artifact.is_empty() {
        return Code::InvalidValue
            .refuse("Gate 2 reviews commits, so --artifact is the wrong evidence for it", remedy()?);
    }
    let resolve = |revision: &String| session.project.require_history("a Gate 2 range")?.resolve(revision);
    (review.base_sha, review.head_sha) =
        (args.base_sha.as_ref().map(resolve).transpose()?, args.head_sha.as_ref().map(resolve).transpose()?);
    if review.verdict != Grade::Pass {
        return Ok(());
    }
    let (Some(base), Some(head), Some(git)) = (&review.base_sha, &review.head_sha, session.project.git()?) else {
        return Code::MissingEvidence.refuse("a Gate 2 pass needs --base-sha and --head-sha", remedy()?);
    };
    if base != head && git.reaches(base, head) {
        return Code::InvalidValue
            .refuse(format!("the base {} comes after the head {}", base.short(), head.short()), "swap them");
    }
    review.proof = Some(coverage::start_proof(git, epic, base, head)?);
    Ok(())
}

impl Report for Output {
    fn write(&self, page: &mut Page) {
        let Self { epic, gate, review, .. } = self;
        let evidence = match (&review.base_sha, &review.head_sha, &review.proof) {
            (Some(base), Some(head), Some(proof)) => format!(
                ": {}..{} covers {}",
                base.short(),
                head.short(),
                count(proof.covered.iter().filter(|sha| !proof.before_base.contains(sha)).count(), "attributed commit")
            ),
            _ if review.artifact_digests.is_empty() => String::new(),
            _ => format!(": {}", count(review.artifact_digests.len(), "file")),
        };
        page.line(format!("Recorded a Gate {gate} {} for '{epic}'{evidence}", review.verdict));
    }
}
