use anyhow::Result;
use schemars::JsonSchema;
use serde::Serialize;

use crate::model::{EpicId, paths};
use crate::rules::readiness::{Finding, Severity};
use crate::session;
use crate::survey::checks;
use crate::text::{count, one_line, word_for};
use crate::view::{Page, Report, Tone};
use crate::workspace::Context;

/// Say whether epics are ready to archive, or whether the repository is sound
///
/// Made for CI, and writes nothing. Without ids, work in progress gives warnings at most. Exits 0 when ready, 1 when
/// not, and 3 when this clone cannot tell.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  pm-engine check --format github
  pm-engine check add-oauth --strict")]
pub struct Args {
    /// Epics or OpenSpec changes
    epic: Vec<EpicId>,
    /// Fail on warnings too
    #[arg(long)]
    strict: bool,
    /// `github` prints workflow annotations
    #[arg(long, value_enum, ignore_case = true, default_value = "text")]
    format: Format,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Format {
    Text,
    Github,
}

#[derive(Serialize, JsonSchema)]
pub struct Output {
    ready: bool,
    findings: Vec<Finding>,
    #[serde(skip)]
    exit_status: u8,
    #[serde(skip)]
    is_whole_repository: bool,
    /// The file that GitHub's annotations are put on.
    #[serde(skip)]
    annotated: Option<String>,
}

pub fn run(context: &Context, args: Args) -> Result<Output> {
    let project = context.project()?;
    let mut state = session::read(project)?;
    let mut findings = if args.epic.is_empty() {
        checks::of_repository(project, &mut state, &session::now())?
    } else {
        checks::of_epics(project, &mut state, &args.epic, &session::now())?
    };
    findings.sort_by_key(|finding| finding.severity);
    let has = |severity| findings.iter().any(|finding| finding.severity == severity);
    let exit_status = match () {
        () if has(Severity::Error) || (args.strict && has(Severity::Warning)) => 1,
        () if has(Severity::CannotTell) => 3,
        () => 0,
    };
    let git = if args.format == Format::Github { project.git()? } else { None };
    let annotated = (args.format == Format::Github)
        .then(|| git.map_or(paths::STATE.into(), |git| git.repository_path(paths::STATE)));
    Ok(Output { ready: exit_status == 0, findings, exit_status, is_whole_repository: args.epic.is_empty(), annotated })
}

fn annotation(finding: &Finding, file: &str) -> String {
    let data = |text: &str| one_line(text).replace('%', "%25").replace("##[", "## [").replace("::", ": :");
    let property = |text: &str| data(text).replace(':', "%3A").replace(',', "%2C");
    let level = if finding.severity == Severity::Warning { "warning" } else { "error" };
    let title = format!("{} {}", finding.epic, word_for(finding.code));
    format!(
        "::{level} file={},title={}::{}",
        property(file),
        property(&title),
        data(&format!("'{}': {}; {}", finding.epic, finding.message, finding.remedy))
    )
}

impl Report for Output {
    fn write(&self, page: &mut Page) {
        for finding in &self.findings {
            if let Some(file) = &self.annotated {
                page.put(Tone::Plain, annotation(finding, file)).end();
                continue;
            }
            let tone = if finding.severity == Severity::Error { Tone::Bad } else { Tone::Caution };
            page.put(tone, format!("{}[{}] ", word_for(finding.severity), word_for(finding.code)))
                .put(Tone::Strong, format!("{}: ", finding.epic));
            page.put(Tone::Plain, &finding.message)
                .end()
                .put(Tone::Plain, "  ")
                .wrap(Tone::Faint, &finding.remedy)
                .end();
        }
        let (tone, answer) = match (self.exit_status, self.is_whole_repository) {
            (0, true) => (Tone::Good, "The repository is sound"),
            (0, false) => (Tone::Good, "Ready to archive"),
            (3, _) => (Tone::Caution, "Cannot tell in this clone"),
            (_, true) => (Tone::Bad, "The repository is not sound"),
            (_, false) => (Tone::Bad, "Not ready to archive"),
        };
        let tally = |(severity, noun)| {
            Some(self.findings.iter().filter(|finding| finding.severity == severity).count())
                .filter(|n| *n > 0)
                .map(|n| count(n, noun))
        };
        let tallies: Vec<_> =
            [(Severity::Error, "error"), (Severity::Warning, "warning")].into_iter().filter_map(tally).collect();
        page.put(tone, answer).line(if tallies.is_empty() {
            String::new()
        } else {
            format!(" ({})", tallies.join(", "))
        });
    }

    fn exit_status(&self) -> u8 {
        self.exit_status
    }
}
