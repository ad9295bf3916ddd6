//! The command line: it parses the arguments, runs one command, and gives the exit status.
//!
//! `commands` has a file for each command. They share the flags in `options` and the layouts in `report`, and write
//! through `output`. One that writes a file asks `overwrite` first.

mod commands;
mod options;
mod output;
mod overwrite;
mod progress;
mod report;
mod status;
mod submissions;

use std::ffi::OsString;
use std::path::Path;
use std::process::ExitCode;

use clap::ArgMatches;

use crate::source::{Error, Result};
use crate::{engine, lesson};
use status::Status;

/// The exit status of a command that could not be carried out.
const COULD_NOT_RUN: u8 = 2;

/// Runs the program with the process's arguments.
pub fn main() -> ExitCode {
    let matches = commands::definition().get_matches_from(arguments());
    match run_on_deep_stack(matches) {
        Ok(status) => status.exit_code(),
        Err(error) => {
            output::error(&error);
            ExitCode::from(COULD_NOT_RUN)
        }
    }
}

/// Started through a link named `nvcc`, the program is that command.
fn arguments() -> Vec<OsString> {
    let mut arguments: Vec<OsString> = std::env::args_os().collect();
    let own_name = arguments
        .first()
        .and_then(|path| Path::new(path).file_stem());
    if own_name.is_some_and(|name| name == "nvcc") {
        arguments.insert(1, "nvcc".into());
    }
    arguments
}

/// The compiler recurses further than the main thread's stack allows, so a command gets a thread of its own.
fn run_on_deep_stack(matches: ArgMatches) -> Result<Status> {
    let thread = engine::spawn(move || commands::run(&matches)).map_err(|cause| {
        Error::new(
            format!("cannot start a thread: {cause}"),
            "raise the limit on virtual memory to 1 GiB",
        )
    })?;
    let outcome = thread.join().map_err(|_panic| Error::own_bug())?;
    outcome.map_err(lesson::point_to_nearest)
}
