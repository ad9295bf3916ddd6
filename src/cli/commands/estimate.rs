//! `warpscope estimate`. PLACEHOLDER

use super::Command;
use crate::cli::Status;
use crate::source::{Error, Result};

/// Estimate how long the launches would take on a real GPU
#[derive(clap::Args)]
#[command(hide = true)]
pub struct Arguments;

impl Command for Arguments {
    const NAME: &str = "estimate";

    fn run(self) -> Result<Status> {
        Err(Error::own_bug())
    }
}
