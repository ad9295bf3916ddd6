//! `warpscope exec`: builds a whole program, runs it on the simulated GPU, and says what is wrong with it.

mod build_options;
mod report;

use std::ffi::OsString;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use super::Command;
use crate::cli::options::{
    DeviceOptions, MachineOptions, RecordingOptions, ScreenOptions, require_terminal,
};
use crate::cli::overwrite::OutputKind;
use crate::cli::{Status, output};
use crate::engine::{Job, Watch};
use crate::exec::{
    self, ExecOptions, Inspection, KeptLaunches, Program, ProgramReport, Toolkit, cached_program,
};
use crate::lesson::Course;
use crate::source::{Error, Result, count};
use crate::tui::ProgramRun;
use build_options::BuildOptions;

const EXAMPLES: &str = "Examples:
  warpscope exec homework.cu -- 1024     build it, and run it with one argument
  warpscope exec main.cpp kernels.cu     a program of several files
  warpscope exec -- python3 lab.py       any command that uses OpenCL
  warpscope exec --scope homework.cu     then step into any of its launches";

/// Build a whole CUDA or OpenCL program, run it with no GPU, and explain what is wrong
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// The program's .cu, .c and .cpp files
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,

    /// The program's arguments or, with no files, a command to run
    #[arg(last = true, value_name = "ARGS")]
    arguments: Vec<OsString>,

    /// Write the findings and the launches as JSON
    #[arg(long, value_name = "OUT")]
    report: Option<PathBuf>,

    /// Count what each line of each kernel costs
    #[arg(long)]
    profile: bool,

    /// Save a trace of one launch: the first that has an error, or else the first
    #[arg(long, value_name = "OUT")]
    record: Option<PathBuf>,

    /// Afterwards, open the scope on the program's calls
    #[arg(long)]
    scope: bool,

    /// The launch that --profile, --record and --scope look at, counted from 1
    #[arg(long, value_name = "N")]
    only: Option<NonZeroUsize>,

    /// The GPU to stand in for, and to estimate event times for: h100, h200, a100, t4 or rtx4090 [default: h100]
    #[arg(long, value_name = "NAME")]
    gpu: Option<String>,

    /// Run faster, and look only for the faults that would crash a kernel
    #[arg(long)]
    no_check: bool,

    // A program that `nvcc` built starts itself again under `exec`, and keeps its own name through this.
    #[arg(long, hide = true, allow_hyphen_values = true)]
    argv0: Option<OsString>,

    #[command(flatten)]
    recording: RecordingOptions,
    #[command(flatten)]
    screen: ScreenOptions,
    #[command(flatten)]
    build: BuildOptions,
    #[command(flatten)]
    machine: MachineOptions,
    #[command(flatten)]
    device: DeviceOptions,
}

impl Command for Arguments {
    const NAME: &str = "exec";

    fn run(self) -> Result<Status> {
        self.check_outputs()?;
        let options = ExecOptions::new(
            self.flags(),
            self.gpu.as_deref(),
            !self.no_check,
            self.inspection(),
        )?;
        let mut report = exec::run(&self.program()?, options)?;
        if !exec::SERVES_ANY_COMMAND && self.files.is_empty() && report.calls.is_empty() {
            output::note(
                "The command did not use warpscope's GPU. On Windows, only a program that `exec` \
                 or `nvcc` has built can. For any other, such as PyOpenCL, run warpscope in WSL.",
            );
        }
        if let Some(path) = &self.report {
            report::save(path, &report)?;
        }
        report::show_profiles(std::mem::take(&mut report.profiles));
        let status = report::show(&mut report)?;
        self.check_only(&report)?;
        if let Some(path) = &self.record {
            self.record(path, &report)?;
        }
        if self.scope {
            self.open_scope(report)?;
        }
        Ok(status)
    }
}

/// Runs a program as `exec` does with no flags.
pub fn run_as_it_is(program: &Program) -> Result<Status> {
    let mut flags = Job::default();
    flags.limits.max_steps = u64::MAX;
    let options = ExecOptions::new(flags, None, true, Inspection::default())?;
    report::show(&mut exec::run(program, options)?)
}

impl Arguments {
    /// Refuses before the program runs what could not be done after it.
    fn check_outputs(&self) -> Result<()> {
        if let Some(path) = &self.record {
            OutputKind::Trace.check(path)?;
        }
        if let Some(path) = &self.report {
            OutputKind::ProgramReport.check(path)?;
        }
        if self.scope {
            require_terminal(
                "save a launch with `--record run.wstrace`, and open that in a terminal",
            )?;
        }
        Ok(())
    }

    fn flags(&self) -> Job {
        let mut flags = Job::default();
        self.machine.apply_to(&mut flags);
        // A program brings its own sizes, and a long kernel that ends is no error.
        flags.limits.max_steps = self.machine.max_steps().unwrap_or(u64::MAX);
        flags.device = self.device.requested();
        flags
    }

    fn inspection(&self) -> Inspection {
        let keeps = if self.scope {
            KeptLaunches::All
        } else if self.record.is_some() {
            KeptLaunches::MostTelling
        } else {
            KeptLaunches::None
        };
        Inspection {
            profiles: self.profile,
            keeps,
            only: self.only.map(|number| number.get() - 1),
        }
    }

    fn program(&self) -> Result<Program> {
        let Some(first_file) = self.files.first() else {
            return self.command();
        };
        let toolkit = Toolkit::open()?;
        let built = cached_program(&toolkit, &self.build.flags(&self.files)?)?;
        for warning in built.warnings {
            output::warning(warning);
        }
        let mut program = Program::new(built.output, self.arguments.clone());
        let stem = first_file.file_stem().unwrap_or_default();
        program.own_name = Some(Path::new(".").join(stem).into());
        Ok(program)
    }

    fn command(&self) -> Result<Program> {
        let Some((name, arguments)) = self.arguments.split_first() else {
            return Err(Error::new(
                "there is no program to run",
                "name its files, as in `warpscope exec homework.cu`, or a command after `--`",
            ));
        };
        let mut program = Program::new(name.into(), arguments.to_vec());
        program.own_name = self.argv0.clone();
        // A program that `nvcc` built has its runtimes in it.
        if self.argv0.is_none() && exec::SERVES_ANY_COMMAND {
            program.environment = Toolkit::open()?.opencl_environment()?;
        }
        Ok(program)
    }

    fn check_only(&self, report: &ProgramReport) -> Result<()> {
        let launches = report.launches.len();
        let Some(number) = self.only.filter(|number| number.get() > launches) else {
            return Ok(());
        };
        Err(Error::new(
            format!(
                "there is no launch {number}: the program made {}",
                count(launches as u64, "launch")
            ),
            "give `--only` a lower number, or leave it out",
        ))
    }

    fn record(&self, path: &Path, report: &ProgramReport) -> Result<()> {
        let Some((index, kept)) = report.most_telling_launch() else {
            return Err(Error::new(
                "the program made no launch, so there is nothing to record",
                "run it without `--record`, and mend what stops it before its first launch",
            ));
        };
        let mut job = kept.clone();
        job.watch = Watch::CHECKS_AND_COSTS;
        let mut selection = self.recording.selection();
        selection.values = true;
        let mut trace = job.run(Some(&selection))?.trace;
        self.recording.check_blocks_exist(&trace)?;
        // Only the launch's own findings know their moments, and only the program's know of its other calls.
        for finding in &report.findings {
            if !trace.findings.iter().any(|own| own.kind == finding.kind) {
                trace.findings.push(finding.clone());
            }
        }
        trace.host_calls = report.calls.clone();
        trace.save(path)?;
        let launches = report.launches.len();
        output::note(&format!(
            "Launch {} of {launches} is in `{}`.",
            index + 1,
            path.display()
        ));
        Ok(())
    }

    fn open_scope(&self, report: ProgramReport) -> Result<()> {
        let Some(first_call) = report.calls.first() else {
            output::note("The program did not use the GPU, so the scope has nothing to show.");
            return Ok(());
        };
        let first_to_see = report.most_telling_launch().map(|(index, _)| index);
        let mut program = ProgramRun {
            name: first_call.file.clone(),
            calls: report.calls,
            findings: report.findings,
            launches: report
                .launches
                .into_iter()
                .map(|launch| launch.job)
                .collect(),
            chosen: 0,
        };
        if let Some(index) = first_to_see {
            program.choose_launch(index);
        }
        let cuda = false;
        let app = self.screen.app(Course::built_in()?, self.flags(), cuda)?;
        self.screen.show(app.at_program(program))
    }
}
