//! The table of commands.
//!
//! A command is one file in this folder. It holds a struct that derives `clap::Args`, whose doc comments are the help,
//! and implements [`Command`]. A line in [`SUBCOMMANDS`] registers it.

mod calibrate;
mod check;
mod compare;
mod completions;
mod devices;
mod estimate;
mod exec;
mod export;
mod grade;
mod lesson;
mod lessons;
mod man;
mod nvcc;
mod occupancy;
mod problem;
mod problems;
mod profile;
mod regroup;
mod run;
mod scope;
mod serve;
mod trace;

use clap::{ArgMatches, Args};

use super::Status;
use crate::source::{Error, Result};

/// In the order in which `--help` lists them.
const SUBCOMMANDS: &[Subcommand] = &[
    Subcommand::of::<lesson::Arguments>(),
    Subcommand::of::<lessons::Arguments>(),
    Subcommand::of::<problem::Arguments>(),
    Subcommand::of::<problems::Arguments>(),
    Subcommand::of::<exec::Arguments>(),
    Subcommand::of::<nvcc::Arguments>(),
    Subcommand::of::<run::Arguments>(),
    Subcommand::of::<trace::Arguments>(),
    Subcommand::of::<check::Arguments>(),
    Subcommand::of::<estimate::Arguments>(),
    Subcommand::of::<profile::Arguments>(),
    Subcommand::of::<compare::Arguments>(),
    Subcommand::of::<regroup::Arguments>(),
    Subcommand::of::<occupancy::Arguments>(),
    Subcommand::of::<devices::Arguments>(),
    Subcommand::of::<calibrate::Arguments>(),
    Subcommand::of::<grade::Arguments>(),
    Subcommand::of::<export::Arguments>(),
    Subcommand::of::<completions::Arguments>(),
    Subcommand::of::<man::Arguments>(),
    Subcommand::of::<serve::WorkerArguments>(),
    Subcommand::of::<serve::RelayArguments>(),
];

/// What runs when no subcommand is named.
type Root = scope::Arguments;

/// The parsed arguments of a command, and the work that it does with them.
trait Command: Args {
    /// What the user types.
    const NAME: &str;

    fn run(self) -> Result<Status>;
}

/// A [`Command`] with its type erased, so that all of them fit in one table.
struct Subcommand {
    name: &'static str,
    define: fn() -> clap::Command,
    run: fn(&ArgMatches) -> Result<Status>,
}

impl Subcommand {
    const fn of<C: Command>() -> Subcommand {
        Subcommand {
            name: C::NAME,
            define: define::<C>,
            run: parse_and_run::<C>,
        }
    }
}

fn define<C: Command>() -> clap::Command {
    C::augment_args(clap::Command::new(C::NAME))
}

fn parse_and_run<C: Command>(matches: &ArgMatches) -> Result<Status> {
    // The matches were made from this command's own definition, so they fit its struct.
    let command = C::from_arg_matches(matches).map_err(|_| Error::own_bug())?;
    command.run()
}

/// The whole command line, from which come the parser, the help, the completions and the manual page.
pub fn definition() -> clap::Command {
    let subcommands = SUBCOMMANDS.iter().map(|subcommand| (subcommand.define)());
    define::<Root>().subcommands(subcommands)
}

/// Runs the command that the user named.
pub fn run(matches: &ArgMatches) -> Result<Status> {
    for subcommand in SUBCOMMANDS {
        if let Some(own_matches) = matches.subcommand_matches(subcommand.name) {
            return (subcommand.run)(own_matches);
        }
    }
    parse_and_run::<Root>(matches)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_two_commands_or_flags_clash() {
        definition().debug_assert();
    }

    #[test]
    fn every_listed_command_says_what_it_does() {
        for command in definition().get_subcommands() {
            let is_described = command.get_about().is_some();
            assert!(is_described || command.is_hide_set(), "{command}");
        }
    }
}
