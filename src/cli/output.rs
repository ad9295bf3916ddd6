//! Data goes to standard output, and messages to standard error.

use std::io::{self, BufWriter, IsTerminal, Write};

use super::Status;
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
        Err(cause) if cause.kind() != io::ErrorKind::BrokenPipe => {
            Err(Error::new(format!("cannot write the output: {cause}"), "check where it is being sent"))
        }
        _ => Ok(()),
    }
}

pub fn json(value: &impl serde::Serialize) -> Result<()> {
    data(|output| serde_json::to_writer(&mut *output, value).map_err(io::Error::from).and_then(|()| writeln!(output)))
}

pub fn notes(trace: &Trace) {
    trace.notes.iter().for_each(|note| message(&format!("note: {}", printable_lines(note))));
}

pub fn findings(trace: &Trace) {
    trace.findings.iter().for_each(|finding| message(&format!("{}\n", finding.render(stderr_has_colour()))));
}

pub fn status(trace: &Trace) -> Status {
    if trace.findings.iter().any(Finding::is_error) { Status::Faulty } else { Status::Fine }
}
