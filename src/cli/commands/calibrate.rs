//! `warpscope calibrate`. PLACEHOLDER

use super::Command;
use crate::cli::Status;
use crate::source::{Error, Result};

/// Describe a GPU by measuring it
#[derive(clap::Args)]
#[command(hide = true)]
pub struct Arguments;

impl Command for Arguments {
    const NAME: &str = "calibrate";

    fn run(self) -> Result<Status> {
        Err(Error::own_bug())
    }
}
