//! Whole-process times, with the contenders run in turn so that noise falls on all alike.

use std::ffi::OsString;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::{Duration, Instant};

use crate::fixtures::{self, Moment};

#[derive(Clone)]
pub struct Job {
    folder: PathBuf,
    words: Vec<OsString>,
    input: String,
    moment: Option<Moment>,
    status: i32,
}

impl Job {
    pub fn new(folder: &Path, program: impl Into<OsString>, line: &str) -> Self {
        let words =
            [program.into()].into_iter().chain(shlex::split(line).unwrap().into_iter().map(Into::into)).collect();
        Self { folder: folder.to_owned(), words, input: String::new(), moment: None, status: 0 }
    }

    pub fn fed(self, input: serde_json::Value) -> Self {
        Self { input: input.to_string(), ..self }
    }

    pub fn at(self, moment: &Moment) -> Self {
        Self { moment: Some(moment.clone()), ..self }
    }

    pub fn exiting(self, status: i32) -> Self {
        Self { status, ..self }
    }

    fn run(&self, words: &[OsString]) -> (Duration, String) {
        self.moment.iter().for_each(Moment::restore);
        let (input, mut feed) = std::io::pipe().unwrap();
        feed.write_all(self.input.as_bytes()).unwrap();
        drop(feed);
        let mut command = fixtures::command(&self.folder, &words[0]);
        let log = self.folder.with_file_name("stderr");
        command.args(&words[1..]).stdin(input).stdout(Stdio::null()).stderr(std::fs::File::create(&log).unwrap());
        let start = Instant::now();
        let status = command.status().unwrap();
        let (elapsed, errors) = (start.elapsed(), std::fs::read_to_string(log).unwrap());
        assert_eq!(status.code(), Some(self.status), "{words:?}: {errors}");
        (elapsed, errors)
    }

    /// Peak resident memory in MiB, if GNU time is there to measure it.
    pub fn memory(&self) -> Option<f64> {
        let time = Some("/usr/bin/time").filter(|time| cfg!(target_os = "linux") && Path::new(time).exists())?;
        let words: Vec<_> = [time, "-f", "%M"].map(OsString::from).into_iter().chain(self.words.clone()).collect();
        Some(self.run(&words).1.lines().last()?.parse::<f64>().ok()? / 1024.0)
    }
}

/// The median of each job in milliseconds. Rounds go on for about `budget`.
pub fn medians(jobs: &[Job], budget: Duration) -> Vec<f64> {
    let (start, mut times) = (Instant::now(), vec![Vec::new(); jobs.len()]);
    let is_slow = || start.elapsed() > Duration::from_secs(60);
    while times[0].is_empty()
        || (times[0].len() < 5 && !is_slow())
        || (start.elapsed() < budget && times[0].len() < 400)
    {
        for (job, times) in jobs.iter().zip(&mut times) {
            // The run before may have emptied the processor's caches.
            if times.last().is_some_and(|last| *last < Duration::from_millis(20)) {
                job.run(&job.words);
            }
            times.push(job.run(&job.words).0);
        }
    }
    times.into_iter().map(|mut times| (times.sort(), times[times.len() / 2].as_secs_f64() * 1000.0).1).collect()
}
