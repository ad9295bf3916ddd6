//! Data goes to standard output, and messages to standard error.

use std::io::{self, BufWriter, IsTerminal, Read, Write};

use std::sync::atomic::Ordering;
use std::sync::mpsc;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};

use super::Status;
use crate::engine::Job;
use crate::source::{Error, Result, printable_lines};
use crate::trace::{Finding, Trace};

fn has_colour(stream: &impl IsTerminal) -> bool {
    stream.is_terminal() && std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty())
}

pub fn stderr_has_colour() -> bool {
    has_colour(&io::stderr())
}

pub fn stdout_has_colour() -> bool {
    has_colour(&io::stdout())
}

/// There is nowhere to report a failure to report.
pub fn message(text: &str) {
    let _ = writeln!(io::stderr(), "{text}");
}

/// A reader that has seen enough, such as `head`, is no error.
pub fn data(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    let mut output = BufWriter::with_capacity(1 << 16, io::stdout().lock());
    match write(&mut output).and_then(|()| output.flush()) {
        Err(cause) if cause.kind() != io::ErrorKind::BrokenPipe => Err(Error::new(
            format!("cannot write the output: {cause}"),
            "check where it is being sent",
        )),
        _ => Ok(()),
    }
}

pub fn json(value: &impl serde::Serialize) -> Result<()> {
    data(|output| {
        serde_json::to_writer(&mut *output, value)
            .map_err(io::Error::from)
            .and_then(|()| writeln!(output))
    })
}

pub fn notes(trace: &Trace) {
    trace
        .notes
        .iter()
        .for_each(|note| message(&format!("note: {}", printable_lines(note))));
}

pub fn findings(trace: &Trace) {
    trace
        .findings
        .iter()
        .for_each(|finding| message(&format!("{}\n", finding.render(stderr_has_colour()))));
}

pub fn status(trace: &Trace) -> Status {
    if trace.findings.iter().any(Finding::is_error) {
        Status::Faulty
    } else {
        Status::Fine
    }
}

/// Fails if `path` holds something that recording would destroy.
pub fn may_record_to(path: &std::path::Path) -> Result<()> {
    let mut start = Vec::new();
    let mut is_other = || {
        std::fs::File::open(path)
            .and_then(|file| file.take(64).read_to_end(&mut start))
            .is_ok_and(|length| length > 0 && !crate::trace::is_trace(&start))
    };
    if path.exists() && (!path.is_file() || is_other()) {
        return Err(Error::new(
            format!(
                "`{}` exists and is not a trace, so it was left alone",
                path.display()
            ),
            "record to another name, such as `run.wstrace`",
        ));
    }
    Ok(())
}

pub fn percent(share: f64) -> String {
    format!("{:.1}%", 100.0 * share)
}

/// Shows a bar on a terminal while a simulation is long. Ctrl-C ends the program as it does any other.
pub fn with_progress<T>(job: Job, work: impl FnOnce(&Job) -> T) -> T {
    if job.device.is_some() || !io::stderr().is_terminal() {
        return work(&job);
    }
    let ((done, waiting), progress) = (mpsc::channel::<()>(), &job.limits.progress);
    std::thread::scope(|scope| {
        scope.spawn(move || {
            let is_running = |time| {
                waiting.recv_timeout(Duration::from_millis(time))
                    == Err(mpsc::RecvTimeoutError::Timeout)
            };
            if is_running(500) {
                let style = ProgressStyle::with_template(
                    "simulating {bar:32} {percent}% of the blocks, {elapsed}",
                );
                let bar = ProgressBar::new(1000)
                    .with_style(style.unwrap_or(ProgressStyle::default_bar()));
                while is_running(100) {
                    bar.set_position(progress.load(Ordering::Relaxed));
                }
                bar.finish_and_clear();
            }
        });
        let _done = done;
        work(&job)
    })
}
