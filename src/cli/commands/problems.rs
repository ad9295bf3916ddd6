//! `warpscope problems`. PLACEHOLDER

use super::Command;
use crate::cli::Status;
use crate::source::{Error, Result};

/// List the problems
#[derive(clap::Args)]
#[command(hide = true)]
pub struct Arguments;

impl Command for Arguments {
    const NAME: &str = "problems";

    fn run(self) -> Result<Status> {
        Err(Error::own_bug())
    }
}
