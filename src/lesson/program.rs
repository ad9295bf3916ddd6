//! Runs a lesson's whole CUDA program under `exec`, in a process of its own.
//!
//! This runs host code, so it is only for an author's `lessons check` and `lessons record`, and for a learner's key.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use serde::Deserialize;
use tempfile::TempDir;

use crate::arch::Dim;
use crate::lang::Input;
use crate::source::{Error, Result, read_text, write_whole};
use crate::trace::{Finding, Trace};

/// For building and running together.
const MOST_SECONDS: u64 = 120;
const MOST_OUTPUT_BYTES: u64 = 1 << 20;
const POLL_INTERVAL: Duration = Duration::from_millis(10);

const OUTPUT_FILE: &str = "output.txt";
const MESSAGES_FILE: &str = "messages.txt";
const REPORT_FILE: &str = "report.json";
const TRACE_FILE: &str = "launch.wstrace";

#[derive(Debug, thiserror::Error)]
pub enum ProgramError {
    #[error("cannot run `{command}`: {cause}")]
    CannotStart {
        command: String,
        cause: std::io::Error,
    },
    /// It holds the compiler's own words.
    #[error("it does not build: {0}")]
    DoesNotBuild(String),
    #[error("it was still running after {MOST_SECONDS} seconds")]
    OutOfTime,
    #[error("it printed more than {} MiB", MOST_OUTPUT_BYTES >> 20)]
    PrintsTooMuch,
    #[error("it was stopped")]
    Cancelled,
    #[error("no launch of it started")]
    NoLaunch,
}

impl ProgramError {
    pub fn into_error(self) -> Error {
        let remedy = match self {
            ProgramError::CannotStart { .. } => "check that it is installed, and on the path",
            _ => "run the file with `warpscope exec`, which says more",
        };
        Error::new(self.to_string(), remedy)
    }

    pub fn of_starting(command: &Command) -> impl FnOnce(std::io::Error) -> Error + use<> {
        let command = command.get_program().to_string_lossy().into_owned();
        |cause| ProgramError::CannotStart { command, cause }.into_error()
    }
}

/// What a program did on the simulated GPU.
pub struct ProgramOutcome {
    pub output: String,
    pub findings: Vec<Finding>,
    /// Of one launch, with all the program's calls. `None` if no launch started.
    pub trace: Option<Trace>,
    /// How many threads each launch had.
    pub launch_threads: Vec<u64>,
}

#[derive(Deserialize)]
struct Report {
    findings: Vec<Finding>,
    launches: Vec<ReportedLaunch>,
}

#[derive(Deserialize)]
struct ReportedLaunch {
    grid: Dim,
    block: Dim,
}

impl ReportedLaunch {
    fn threads(&self) -> u64 {
        self.grid.count().saturating_mul(self.block.count())
    }
}

/// A program's source, alone in a folder, so that what is recorded names no path of this machine.
pub struct ProgramFolder {
    folder: TempDir,
    /// The file's name, its macros and its folder of headers, as any compiler takes them.
    arguments: Vec<String>,
}

impl ProgramFolder {
    pub fn of(input: &Input) -> Result<ProgramFolder> {
        let folder = TempDir::new().map_err(|cause| {
            Error::new(
                format!("cannot make a folder to build in: {cause}"),
                "set `TMPDIR` to one that can be written",
            )
        })?;
        let name = Path::new(&input.name).file_name().unwrap_or_default();
        write_whole(&folder.path().join(name), input.text.as_bytes())?;
        let mut arguments = vec![name.to_string_lossy().into_owned()];
        arguments.extend(input.defines.iter().map(|define| format!("-D{define}")));
        if let Some(headers) = &input.folder
            && let Ok(headers) = std::path::absolute(headers.join("."))
        {
            arguments.push(format!("-I{}", headers.display()));
        }
        Ok(ProgramFolder { folder, arguments })
    }

    pub fn path_of(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    /// `builder`, with the program's source as its last arguments.
    pub fn building(&self, mut builder: Command) -> Command {
        builder
            .args(&self.arguments)
            .current_dir(&self.folder)
            .stdin(Stdio::null());
        builder
    }

    /// Builds the program and runs it with `arguments`, until it ends or `cancelled` is set.
    pub fn exec(&self, arguments: &[String], cancelled: &AtomicBool) -> Result<ProgramOutcome> {
        self.exec_recording(None, arguments, cancelled)
    }

    /// Like [`ProgramFolder::exec`], but the trace is of the launch with this index, if one is given.
    pub fn exec_recording(
        &self,
        launch: Option<usize>,
        arguments: &[String],
        cancelled: &AtomicBool,
    ) -> Result<ProgramOutcome> {
        let mut exec = Command::new(std::env::current_exe().map_err(|_| Error::own_bug())?);
        exec.args([
            "exec",
            "--report",
            REPORT_FILE,
            "--record",
            TRACE_FILE,
            "--blocks",
            "0",
        ]);
        if let Some(index) = launch {
            exec.arg(format!("--only={}", index + 1));
        }
        let mut exec = self.building(exec);
        exec.arg("--").args(arguments);
        let mut start = || {
            exec.stdout(File::create(self.path_of(OUTPUT_FILE))?);
            exec.stderr(File::create(self.path_of(MESSAGES_FILE))?);
            exec.spawn()
        };
        let mut child = start().map_err(ProgramError::of_starting(&exec))?;
        if let Err(error) = self.wait(&mut child, cancelled) {
            // It may have ended by itself just now.
            let _ = child.kill();
            let _ = child.wait();
            return Err(error.into_error());
        }
        self.outcome()
    }

    fn wait(&self, child: &mut Child, cancelled: &AtomicBool) -> Result<(), ProgramError> {
        let deadline = Instant::now() + Duration::from_secs(MOST_SECONDS);
        let is_long = |name| {
            fs::metadata(self.path_of(name)).is_ok_and(|file| file.len() > MOST_OUTPUT_BYTES)
        };
        while let Ok(None) = child.try_wait() {
            if cancelled.load(Ordering::Relaxed) {
                return Err(ProgramError::Cancelled);
            }
            if Instant::now() > deadline {
                return Err(ProgramError::OutOfTime);
            }
            if is_long(OUTPUT_FILE) || is_long(MESSAGES_FILE) {
                return Err(ProgramError::PrintsTooMuch);
            }
            std::thread::sleep(POLL_INTERVAL);
        }
        Ok(())
    }

    fn outcome(&self) -> Result<ProgramOutcome> {
        // There is a report of any program that was started.
        let Ok(report) = fs::read(self.path_of(REPORT_FILE)) else {
            let messages = read_text(&self.path_of(MESSAGES_FILE))?;
            return Err(ProgramError::DoesNotBuild(first_error(&messages).into()).into_error());
        };
        let report: Report = serde_json::from_slice(&report).map_err(|_| Error::own_bug())?;
        let trace = fs::read(self.path_of(TRACE_FILE)).ok();
        let output = fs::read(self.path_of(OUTPUT_FILE)).unwrap_or_default();
        Ok(ProgramOutcome {
            output: String::from_utf8_lossy(&output).into_owned(),
            findings: report.findings,
            launch_threads: report
                .launches
                .iter()
                .map(ReportedLaunch::threads)
                .collect(),
            trace: trace
                .map(|bytes| Trace::load(TRACE_FILE, &bytes))
                .transpose()?,
        })
    }
}

/// The line of a compiler's messages that is most worth quoting.
pub fn first_error(messages: &str) -> &str {
    let line = messages.lines().find(|line| line.contains("error"));
    let line = line.unwrap_or(messages).trim();
    line.strip_prefix("error: ").unwrap_or(line)
}

/// The number before the last `ms` of a program's output.
pub fn printed_milliseconds(printed: &str) -> Option<f64> {
    let (before, _) = printed.rsplit_once(" ms")?;
    before.split_whitespace().next_back()?.parse().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_time_is_the_number_before_the_last_ms() {
        assert_eq!(
            printed_milliseconds("warm-up 9 ms\nsum 3, in 1.25 ms\n"),
            Some(1.25)
        );
        assert_eq!(printed_milliseconds("0 0 0\n"), None);
    }

    #[test]
    fn the_first_error_is_quoted_and_not_what_leads_up_to_it() {
        let messages =
            "a.cu: In function 'main':\na.cu:7:3: error: expected ';'\nerror: it failed\n";
        assert_eq!(first_error(messages), "a.cu:7:3: error: expected ';'");
    }
}
