//! The hidden commands with which warpscope starts itself as a server, to reach a device.

use std::io;

use super::Command;
use crate::cli::Status;
use crate::device;
use crate::source::{Error, Result};

// A worker is the child process in which one OpenCL driver runs.
#[derive(clap::Args)]
#[command(hide = true)]
pub struct WorkerArguments;

impl Command for WorkerArguments {
    const NAME: &str = "device-worker";

    fn run(self) -> Result<Status> {
        device::serve().map_err(no_request)?;
        Ok(Status::Success)
    }
}

// A relay is what `--via` starts on the other machine.
#[derive(clap::Args)]
#[command(hide = true)]
pub struct RelayArguments;

impl Command for RelayArguments {
    const NAME: &str = "device-relay";

    fn run(self) -> Result<Status> {
        device::relay().map_err(no_request)?;
        Ok(Status::Success)
    }
}

fn no_request(cause: io::Error) -> Error {
    Error::new(
        format!("no request came: {cause}"),
        "warpscope starts this command itself",
    )
}
