//! `warpscope man`: prints the manual page.

use clap_mangen::Man;

use super::{Command, definition};
use crate::cli::{Status, output};
use crate::source::Result;

const EXAMPLES: &str = "Example:
  warpscope man | man -l -";

/// Print the manual page
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments;

impl Command for Arguments {
    const NAME: &str = "man";

    fn run(self) -> Result<Status> {
        output::data(|out| Man::new(definition()).render(out))?;
        Ok(Status::Success)
    }
}
