//! The flags that describe the simulated machine.

use clap::value_parser;

use crate::cli::output;
use crate::engine::{Job, Limits, Schedule};

const HEADING: &str = "Machine";
/// The value of [`Limits::cores`] that stands for every core.
const ALL_CORES: u16 = 0;

#[derive(clap::Args)]
pub struct MachineOptions {
    /// The machine to simulate: sm_52 to sm_120, gcn or whiteboard [default: sm_90]
    #[arg(long, value_name = "NAME", help_heading = HEADING)]
    arch: Option<String>,

    /// Lanes in a warp: 4, 8, 16, 32 or 64
    #[arg(long, value_name = "N", help_heading = HEADING)]
    warp_size: Option<u32>,

    /// Multiprocessors
    #[arg(long, value_name = "N", help_heading = HEADING)]
    #[arg(value_parser = value_parser!(u32).range(1..=4096))]
    sms: Option<u32>,

    /// Registers that each thread is taken to use [default: 32]
    #[arg(long, value_name = "N", help_heading = HEADING)]
    #[arg(value_parser = value_parser!(u32).range(1..=65_536))]
    registers: Option<u32>,

    /// Warp instructions that one block may take [default: 50,000,000, and under exec no limit]
    #[arg(long, value_name = "N", help_heading = HEADING)]
    max_steps: Option<u64>,

    /// Who runs next: in-order, reverse, interleave, lanes, lanes-reverse, latency, random:SEED or manual:w1x3,w0,...
    #[arg(long, value_name = "NAME", help_heading = HEADING)]
    schedule: Option<Schedule>,

    /// Use the random schedule with this seed
    #[arg(long, value_name = "N", help_heading = HEADING)]
    seed: Option<u64>,

    /// Cores to simulate on, which changes only the speed [default: all]
    #[arg(long, value_name = "N", help_heading = HEADING)]
    #[arg(value_parser = value_parser!(u16).range(1..=256))]
    cores: Option<u16>,

    // The tests use this to show that the fast paths change no result.
    #[arg(long, hide = true)]
    no_fast_paths: bool,
}

impl MachineOptions {
    pub fn apply_to(&self, job: &mut Job) {
        job.request.arch = self.arch.clone();
        job.request.warp_size = self.warp_size;
        job.request.multiprocessors = self.sms;
        job.request.registers = self.registers;
        job.limits.max_steps = self.max_steps.unwrap_or(Limits::DEFAULT_STEPS);
        job.limits.cores = self.cores.unwrap_or(ALL_CORES).into();
        job.limits.plain = self.no_fast_paths;
        job.schedule = self.schedule();
    }

    pub fn max_steps(&self) -> Option<u64> {
        self.max_steps
    }

    /// `--seed` asks for the random schedule, unless `--schedule` names another.
    fn schedule(&self) -> Schedule {
        match (&self.schedule, self.seed) {
            (None | Some(Schedule::Random(_)), Some(seed)) => Schedule::Random(seed),
            (Some(schedule), Some(_)) => {
                output::note(&format!(
                    "`--seed` applies only to the random schedule, so it does nothing beside \
                     `{schedule}`."
                ));
                schedule.clone()
            }
            (Some(schedule), None) => schedule.clone(),
            (None, None) => Schedule::default(),
        }
    }
}
