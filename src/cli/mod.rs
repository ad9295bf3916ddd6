//! The command line: it parses the arguments, runs one command, and gives the exit status.
//!
//! `commands` has a file for each command. They share the flags in `options` and the layouts in `report`, and write
//! through `output`.

mod commands;
mod options;
mod output;
mod progress;
mod report;
mod status;
mod submissions;

use std::process::ExitCode;

use clap::ArgMatches;

use crate::source::{Error, Result};
use crate::{engine, lesson};
use status::Status;

/// The exit status of a command that could not be carried out.
const COULD_NOT_RUN: u8 = 2;

/// Runs the program with the process's arguments.
pub fn main() -> ExitCode {
    let matches = commands::definition().get_matches();
    match run_on_deep_stack(matches) {
        Ok(status) => status.exit_code(),
        Err(error) => {
            output::error(&error);
            ExitCode::from(COULD_NOT_RUN)
        }
    }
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
