//! Results to stdout; warnings, errors and the spinner to stderr.

use std::io::{self, IsTerminal, Write};
use std::sync::mpsc;
use std::time::Duration;

use anstream::{AutoStream, ColorChoice};
use anyhow::Result;

use crate::refusal::Refusal;
use crate::view::{Page, Report, Tone};
use crate::workspace::Context;

const QUIET_FOR: Duration = Duration::from_millis(400);

pub struct Output {
    pub json: bool,
}

fn page_for(stream: &(impl anstream::stream::RawStream + IsTerminal)) -> Page {
    let width = IsTerminal::is_terminal(stream)
        .then(terminal_size::terminal_size)
        .flatten()
        .map(|(width, _)| usize::from(width.0));
    Page::new(AutoStream::choice(stream) != ColorChoice::Never, width)
}

/// A reader that has gone away is no error; a full disk is.
pub fn print(text: &str) -> io::Result<()> {
    let mut stdout = AutoStream::always(io::stdout().lock());
    match stdout.write_all(text.as_bytes()).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        written => written,
    }
}

pub fn print_to_stderr(text: &str) {
    let _ = AutoStream::always(io::stderr()).write_all(text.as_bytes());
}

pub fn print_json(value: &impl serde::Serialize) -> io::Result<()> {
    print(&(serde_json::to_string_pretty(value)? + "\n"))
}

fn notice(lines: &[(Tone, &str, &str)]) {
    let mut page = page_for(&io::stderr());
    for (tone, label, text) in lines {
        page.put(*tone, label).line(text);
    }
    print_to_stderr(&page.finish());
}

pub fn print_warnings(context: &Context) {
    context.take_warnings().iter().for_each(|warning| notice(&[(Tone::Caution, "warning: ", warning)]));
}

/// Shows a spinner on a terminal once the work has taken a noticeable time.
fn with_spinner<T>(work: impl FnOnce() -> T) -> T {
    if !io::stderr().is_terminal() {
        return work();
    }
    let (finished, waiting) = mpsc::channel::<()>();
    std::thread::scope(|scope| {
        scope.spawn(move || {
            let is_working = |pause| waiting.recv_timeout(pause) == Err(mpsc::RecvTimeoutError::Timeout);
            if is_working(QUIET_FOR) {
                let mut frames = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏".chars().cycle();
                while let Some(frame) = frames.next().filter(|_| is_working(Duration::from_millis(80))) {
                    print_to_stderr(&format!("\r{frame} working"));
                }
                print_to_stderr("\r         \r");
            }
        });
        let _finished = finished;
        work()
    })
}

impl Output {
    pub fn new(json: bool) -> Self {
        Self { json }
    }

    pub fn run<R: Report>(&self, context: &Context, verb: impl FnOnce() -> Result<R>) -> u8 {
        let report = match with_spinner(verb) {
            Ok(report) => report,
            Err(error) => return self.refuse(&error.into()),
        };
        let printed = if self.json {
            print_json(&report)
        } else {
            let mut page = page_for(&io::stdout());
            report.write(&mut page);
            print(&page.finish())
        };
        print_warnings(context);
        if let Err(error) = printed {
            notice(&[(
                Tone::Bad,
                "error: ",
                &format!("the call was carried out, but its result could not be printed: {error}"),
            )]);
            return 1;
        }
        report.exit_status()
    }

    pub fn refuse(&self, refusal: &Refusal) -> u8 {
        if self.json {
            let _ = print_json(&Failure { error: refusal.clone() });
        }
        notice(&[(Tone::Bad, "error: ", &refusal.message), (Tone::Strong, "  fix: ", &refusal.remedy)]);
        refusal.code.exit_status()
    }
}

/// What `--json` prints for a refusal.
#[derive(serde::Serialize, schemars::JsonSchema)]
pub struct Failure {
    error: Refusal,
}
