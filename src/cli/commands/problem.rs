//! `warpscope problem`. PLACEHOLDER

use super::Command;
use crate::cli::Status;
use crate::source::{Error, Result};

/// Open a problem
#[derive(clap::Args)]
#[command(hide = true)]
pub struct Arguments;

impl Command for Arguments {
    const NAME: &str = "problem";

    fn run(self) -> Result<Status> {
        Err(Error::own_bug())
    }
}
