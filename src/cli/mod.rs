//! The command line: one file for each command.

mod check;
mod compare;
mod devices;
mod export;
mod grade;
mod lessons;
mod occupancy;
mod options;
mod output;
mod profile;
mod regroup;
mod run;
mod scope;
mod table;
mod time;
mod trace;

use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

use crate::source::{Error, Result};
use options::{KernelOptions, Recording};

const EXAMPLES: &str = "Examples:
  warpscope                          open the lessons
  warpscope kernel.cu                watch a kernel's lanes
  warpscope kernel.cl --device auto  watch them as a real device ran them
  warpscope run kernel.cl --launch 'scale<<<4, 256>>>(x = iota(1024))'";

/// See how a GPU runs a kernel: which threads run, which wait, and why.
#[derive(Parser)]
#[command(version, args_conflicts_with_subcommands = true, after_help = EXAMPLES)]
struct Arguments {
    #[command(subcommand)]
    command: Option<Command>,
    /// A kernel, a fragment of one or a saved trace to open in the scope; `-` for standard input
    file: Option<std::path::PathBuf>,
    #[command(flatten)]
    kernel: KernelOptions,
    #[command(flatten)]
    display: scope::Display,
}

#[derive(Subcommand)]
enum Command {
    /// Open one lesson
    #[command(after_help = "Example:\n  warpscope lesson 9 --present")]
    Lesson(scope::LessonArguments),
    /// List the lessons, or make, check and pack your own
    #[command(
        after_help = "Examples:\n  warpscope lessons new course\n  warpscope lessons check course"
    )]
    Lessons(lessons::Arguments),
    /// Run a kernel, and print its buffers and a summary
    #[command(
        after_help = "Examples:\n  warpscope run kernel.cu --set n=500\n  warpscope run kernel.cu --device auto --sweep block=64,128,256"
    )]
    Run(run::Arguments),
    /// Print lanes against time, from a kernel or a saved trace
    #[command(after_help = "Example:\n  warpscope trace kernel.cl --blocks 0 --instructions")]
    Trace(trace::Arguments),
    /// Look for races, barrier misuse, deadlocks and other faults, and explain them
    #[command(after_help = "Example:\n  warpscope check kernel.cu --arch sm_61")]
    Check(check::Arguments),
    /// Count what each line costs, and say what to do about it
    #[command(after_help = "Example:\n  warpscope profile naive.cu tiled.cu")]
    Profile(profile::Arguments),
    /// Hold the simulator against a device or a saved trace
    #[command(after_help = "Example:\n  warpscope compare kernel.cl --via 'ssh cluster'")]
    Compare(compare::Arguments),
    /// Find an order of threads with less divergence
    #[command(after_help = "Example:\n  warpscope regroup kernel.cl -o order.npy")]
    Regroup(regroup::Arguments),
    /// Say how many blocks a multiprocessor holds, and what limits them
    #[command(
        after_help = "Example:\n  warpscope occupancy --block 256 --registers 64 --shared 16384"
    )]
    Occupancy(occupancy::Arguments),
    /// List the OpenCL devices and what each can show
    Devices(devices::Arguments),
    /// Mark solutions to a lesson's exercise
    #[command(after_help = "Example:\n  warpscope grade barriers submissions/ --csv marks.csv")]
    Grade(grade::Arguments),
    /// Write a kernel's run or a lesson as a web page, a picture or an animation
    #[command(
        after_help = "Examples:\n  warpscope export divergence -o divergence.html\n  warpscope export kernel.cu --view memory --frames 4 --light -o slide.svg"
    )]
    Export(export::Arguments),
    /// Print completions for a shell
    #[command(
        after_help = "Example:\n  warpscope completions bash > ~/.local/share/bash-completion/completions/warpscope"
    )]
    Completions { shell: clap_complete::Shell },
    /// Print the manual page
    #[command(after_help = "Example:\n  warpscope man | man -l -")]
    Man,
    #[command(hide = true)]
    DeviceWorker,
    #[command(hide = true)]
    DeviceRelay,
}

/// How a command that could be carried out ended.
enum Status {
    Fine,
    /// The kernel has an error-level finding, or a comparison or a grading fails.
    Faulty,
}

/// Runs the program with the process's arguments.
pub fn main() -> ExitCode {
    let arguments = Arguments::parse();
    let outcome =
        crate::engine::spawn(move || dispatch(arguments)).map(std::thread::JoinHandle::join);
    let error = match outcome {
        Ok(Ok(Ok(Status::Fine))) => return ExitCode::SUCCESS,
        Ok(Ok(Ok(Status::Faulty))) => return ExitCode::from(1),
        Ok(Ok(Err(error))) => crate::lesson::point_to_nearest(error),
        Ok(Err(_)) => Error::own_bug(),
        Err(cause) => Error::new(
            format!("cannot start a thread: {cause}"),
            "raise the limit on virtual memory to 1 GiB",
        ),
    };
    output::message(&error.render(output::stderr_has_colour()));
    ExitCode::from(2)
}

fn dispatch(arguments: Arguments) -> Result<Status> {
    match arguments.command {
        Some(Command::Run(arguments)) => run::run(arguments),
        Some(Command::Trace(arguments)) => trace::run(arguments),
        Some(Command::Devices(arguments)) => devices::run(arguments),
        Some(Command::Check(arguments)) => check::run(arguments),
        Some(Command::Profile(arguments)) => profile::run(arguments),
        Some(Command::Compare(arguments)) => compare::run(arguments),
        Some(Command::Regroup(arguments)) => regroup::run(arguments),
        Some(Command::Occupancy(arguments)) => occupancy::run(arguments),
        Some(Command::Grade(arguments)) => grade::run(arguments),
        Some(Command::Export(arguments)) => export::run(arguments),
        Some(Command::Completions { shell }) => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Arguments::command(), "warpscope", &mut script);
            output::data(|out| out.write_all(&script)).map(|()| Status::Fine)
        }
        Some(Command::Man) => {
            output::data(|out| clap_mangen::Man::new(Arguments::command()).render(out))
                .map(|()| Status::Fine)
        }
        Some(Command::DeviceWorker) => served(crate::device::serve()),
        Some(Command::DeviceRelay) => served(crate::device::relay()),
        Some(Command::Lesson(arguments)) => scope::lesson(arguments),
        Some(Command::Lessons(arguments)) => lessons::run(arguments),
        None => scope::run(arguments.file, arguments.kernel, arguments.display),
    }
}

fn served(outcome: std::io::Result<()>) -> Result<Status> {
    outcome.map(|()| Status::Fine).map_err(|cause| {
        Error::new(
            format!("no request came: {cause}"),
            "warpscope starts this command itself",
        )
    })
}
