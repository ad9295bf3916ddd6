//! `warpscope completions`: prints the script that completes commands and flags in a shell.

use clap_complete::Shell;

use super::{Command, definition};
use crate::cli::{Status, output};
use crate::source::Result;

const EXAMPLES: &str = "Example:
  warpscope completions bash > ~/.local/share/bash-completion/completions/warpscope";

/// Print completions for a shell
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    shell: Shell,
}

impl Command for Arguments {
    const NAME: &str = "completions";

    fn run(self) -> Result<Status> {
        // The generator panics if a write fails, so it writes to memory first.
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut definition(), "warpscope", &mut script);
        output::data(|out| out.write_all(&script))?;
        Ok(Status::Success)
    }
}
