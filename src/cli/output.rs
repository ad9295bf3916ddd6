//! Data goes to standard output, and messages to standard error.

use std::io::{self, BufWriter, IsTerminal, Write};

use annotate_snippets::{AnnotationKind, Group, Level, Snippet};

use super::Status;
use crate::source::{Error, Result, printable, printable_lines};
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
    trace.findings.iter().for_each(|finding| message(&format!("{}\n", render(finding, stderr_has_colour()))));
}

pub fn status(trace: &Trace) -> Status {
    if trace.findings.iter().any(Finding::is_error) { Status::Faulty } else { Status::Fine }
}

pub fn render(finding: &Finding, colour: bool) -> String {
    let level = if finding.is_error() { Level::ERROR } else { Level::WARNING };
    let mut group = Group::with_title(level.primary_title(printable(&finding.message)).id(finding.kind.name()));
    let mut labels: Vec<_> = finding.labels.iter().collect();
    labels.sort_by_key(|label| (&label.file, label.line));
    for (index, on_line) in labels.chunk_by(|a, b| (&a.file, a.line) == (&b.file, b.line)).enumerate() {
        let first = on_line[0];
        let annotations = on_line
            .iter()
            .map(|label| AnnotationKind::Primary.span(label.start..label.end).label(printable(&label.text)));
        let path = (index == 0 || first.file != labels[0].file).then(|| printable(&first.file));
        group = group.element(
            Snippet::source(&first.source).line_start(first.line as usize).path(path).annotations(annotations),
        );
    }
    let notes = finding.notes.iter().map(|note| Level::NOTE.message(printable_lines(note)));
    crate::source::render(group.elements(notes).element(Level::HELP.message(printable_lines(&finding.fix))), colour)
}
