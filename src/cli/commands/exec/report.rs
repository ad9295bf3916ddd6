//! Says what became of a program. Standard output is the program's own, so all of this goes to standard error.

use std::io::{self, Write};
use std::path::Path;

use crate::cli::report::profile::{self, ProfiledRun};
use crate::cli::{Status, output};
use crate::exec::{LabelledProfile, ProgramReport};
use crate::source::{Result, count, printable, write_with};

/// Shows the findings and notes, and gives the status that `exec` ends with.
pub fn show(report: &mut ProgramReport) -> Result<Status> {
    // This is the program's own output, which it did not live to write.
    output::data(|out| out.write_all(report.stranded_output.as_bytes()))?;
    let errors = report
        .findings
        .iter()
        .filter(|each| each.is_error())
        .count() as u64;
    let warnings = report.findings.len() as u64 - errors;
    if !report.findings.is_empty() {
        // The program may have left its last line open.
        output::message("");
    }
    output::findings(&report.findings);
    output::notes(&report.notes);
    if let Some(failure) = report.failure.take() {
        return Err(failure);
    }
    if !report.findings.is_empty() {
        let launches = count(report.launches.len() as u64, "launch");
        output::message(&format!(
            "{}, {} in {launches}.",
            count(errors, "error"),
            count(warnings, "warning")
        ));
    }
    if errors > 0 {
        return Ok(Status::Failure);
    }
    Ok(Status::OfProgram(report.status as u8))
}

pub fn show_profiles(profiles: Vec<LabelledProfile>) {
    for each in profiles {
        let mut run = ProfiledRun::new(each.trace);
        run.add_estimate(&each.gpu, &each.estimate);
        // If standard error is closed, there is nowhere left to say so.
        let mut out = io::stderr().lock();
        let _ = writeln!(out, "\n{}", printable(&each.label));
        let _ = profile::write_text(&mut out, &[run], output::terminal_width());
    }
}

pub fn save(path: &Path, report: &ProgramReport) -> Result<()> {
    write_with(path, |file| {
        let mut out = io::BufWriter::new(file);
        serde_json::to_writer(&mut out, report)?;
        writeln!(out)?;
        out.flush()
    })
}
