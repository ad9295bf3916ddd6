//! Writes data to standard output, and messages to standard error.

use std::io::{self, BufWriter, IsTerminal, Write};

use serde::Serialize;

use crate::source::{Error, Result, printable_lines};
use crate::trace::Finding;
use crate::tui::is_dumb_terminal;

const BUFFER_BYTES: usize = 1 << 16;

fn has_colour(stream: &impl IsTerminal) -> bool {
    let is_turned_off = std::env::var_os("NO_COLOR").is_some_and(|value| !value.is_empty());
    stream.is_terminal() && !is_turned_off && !is_dumb_terminal() && takes_escapes()
}

/// Windows' own console shows escape sequences as text, until it is asked not to.
fn takes_escapes() -> bool {
    #[cfg(windows)]
    return crossterm::ansi_support::supports_ansi();
    #[cfg(not(windows))]
    true
}

pub fn stdout_has_colour() -> bool {
    has_colour(&io::stdout())
}

fn stderr_has_colour() -> bool {
    has_colour(&io::stderr())
}

/// The columns of the terminal, if standard output goes to one.
pub fn terminal_width() -> Option<usize> {
    if !io::stdout().is_terminal() {
        return None;
    }
    let (columns, _rows) = crossterm::terminal::size().ok()?;
    (columns > 0).then_some(columns.into())
}

/// Lets `write` write to standard output.
pub fn data(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    let mut out = BufWriter::with_capacity(BUFFER_BYTES, io::stdout().lock());
    let Err(cause) = write(&mut out).and_then(|()| out.flush()) else {
        return Ok(());
    };
    // A reader such as `head` closes the pipe once it has seen enough, which is no error.
    if cause.kind() == io::ErrorKind::BrokenPipe {
        return Ok(());
    }
    Err(Error::new(
        format!("cannot write the output: {cause}"),
        "check where it is being sent",
    ))
}

/// Writes lines of text to standard output, with their control characters made harmless.
pub fn text(text: &str) -> Result<()> {
    data(|out| writeln!(out, "{}", printable_lines(text)))
}

/// Writes one line of JSON to standard output.
pub fn json(value: &impl Serialize) -> Result<()> {
    data(|out| {
        serde_json::to_writer(&mut *out, value)?;
        writeln!(out)
    })
}

/// Writes a line to standard error. The caller makes the user's text in it printable.
pub fn message(text: &str) {
    // If standard error is closed, there is nowhere left to say so.
    let _ = writeln!(io::stderr(), "{text}");
}

pub fn note(text: &str) {
    message(&format!("note: {}", printable_lines(text)));
}

pub fn notes(notes: &[String]) {
    for text in notes {
        note(text);
    }
}

pub fn findings(findings: &[Finding]) {
    for finding in findings {
        message(&format!("{}\n", finding.render(stderr_has_colour())));
    }
}

pub fn error(error: &Error) {
    message(&error.render(stderr_has_colour()));
}

/// Shows an error that does not stop the command.
pub fn warning(error: Error) {
    for diagnostic in error.diagnostics {
        let warning = diagnostic.warning();
        message(&warning.render(&error.sources, stderr_has_colour()));
    }
}
