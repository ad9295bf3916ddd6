//! The flags that commands share.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::{Args, value_parser};

use crate::engine::{self, DeviceJob, Host, Job, Limits, Opened, Schedule, Selection};
use crate::lang::Input;
use crate::launch::Request;
use crate::source::{Error, Result};
use crate::trace::Trace;

/// The most steps that a trace holds, which is about 200 MB of them.
const MAX_RECORDED_STEPS: usize = 8_000_000;
const MAX_CHOSEN_BLOCKS: u64 = 65_536;

#[derive(Args)]
pub struct KernelOptions {
    /// Replace the file's launches, as in 'scale<<<4, 256>>>(n = 1000, x = iota(1000))'; may be repeated
    #[arg(long, value_name = "TEXT", help_heading = "Launch")]
    launch: Vec<String>,
    /// The kernel to run, if the file has several
    #[arg(long, value_name = "NAME", help_heading = "Launch")]
    kernel: Option<String>,
    /// Blocks in the grid, as 4 or 4,4
    #[arg(long, value_name = "SIZE", help_heading = "Launch")]
    grid: Option<String>,
    /// Threads in a block, as 256 or 16,16
    #[arg(
        long,
        visible_alias = "local",
        value_name = "SIZE",
        help_heading = "Launch"
    )]
    block: Option<String>,
    /// Threads in the whole grid, as OpenCL counts
    #[arg(
        long,
        value_name = "SIZE",
        conflicts_with = "grid",
        help_heading = "Launch"
    )]
    global: Option<String>,
    /// Replace one argument of the launch, as in n=1000 or 'x=iota(64)'
    #[arg(long, value_name = "NAME=VALUE", help_heading = "Launch")]
    set: Vec<String>,
    /// Fill `random(...)` buffers with other numbers
    #[arg(
        long,
        value_name = "N",
        default_value_t = 0,
        hide_default_value = true,
        help_heading = "Launch"
    )]
    input_seed: u64,
    /// Define a macro
    #[arg(short = 'D', value_name = "NAME[=VALUE]", help_heading = "Launch")]
    define: Vec<String>,
    /// Look for headers in this folder too
    #[arg(short = 'I', value_name = "FOLDER", help_heading = "Launch")]
    include: Vec<PathBuf>,

    /// The machine to simulate: sm_52 to sm_120, gcn or whiteboard [default: sm_90]
    #[arg(long, value_name = "NAME", help_heading = "Machine")]
    arch: Option<String>,
    /// Lanes in a warp: 4, 8, 16, 32 or 64
    #[arg(long, value_name = "N", help_heading = "Machine")]
    warp_size: Option<u32>,
    /// Multiprocessors
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..=4096), help_heading = "Machine")]
    sms: Option<u32>,
    /// Registers that each thread is taken to use [default: 32]
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..=65_536), help_heading = "Machine")]
    registers: Option<u32>,
    /// Warp instructions that one block may take
    #[arg(long, value_name = "N", default_value_t = Limits::DEFAULT_STEPS, help_heading = "Machine")]
    max_steps: u64,
    /// Who runs next: in-order, reverse, interleave, lanes, lanes-reverse, latency, random:SEED or manual:w1x3,w0,...
    #[arg(long, value_name = "NAME", help_heading = "Machine")]
    schedule: Option<Schedule>,
    /// Use the random schedule with this seed
    #[arg(long, value_name = "N", help_heading = "Machine")]
    seed: Option<u64>,
    /// Cores to simulate on, which changes only the speed [default: all]
    #[arg(long, value_name = "N", value_parser = value_parser!(u16).range(1..=256), help_heading = "Machine")]
    cores: Option<u16>,
    #[arg(long, hide = true)]
    no_fast_paths: bool,

    #[command(flatten)]
    pub device: DeviceOptions,
}

#[derive(Args)]
pub struct DeviceOptions {
    /// Run on an OpenCL device: an index, part of its name, or auto
    #[arg(long, value_name = "DEVICE", help_heading = "Device")]
    device: Option<String>,
    /// Reach the device through a command, such as 'ssh host' or 'srun --gres=gpu:1'
    #[arg(long, value_name = "COMMAND", value_parser = Host::via, help_heading = "Device")]
    via: Option<Host>,
    /// Send the kernel even if it could hang or crash the device
    #[arg(long, help_heading = "Device")]
    force: bool,
    /// Stop a device that takes longer
    #[arg(long, value_name = "SECONDS", default_value_t = DeviceJob::DEFAULT_SECONDS, value_parser = value_parser!(u64).range(1..=86_400), help_heading = "Device")]
    time_limit: u64,
}

impl DeviceOptions {
    /// `None` if no device was asked for.
    pub fn job(self) -> Option<DeviceJob> {
        (self.device.is_some() || self.via.is_some()).then(|| self.job_or_auto())
    }

    pub fn job_or_auto(self) -> DeviceJob {
        DeviceJob {
            name: self.device.unwrap_or("auto".into()),
            host: self.via.unwrap_or_default(),
            force: self.force,
            time_limit: Duration::from_secs(self.time_limit),
        }
    }
}

impl KernelOptions {
    /// A job that still needs its file.
    pub fn job(self) -> Job {
        let request = Request {
            launches: self.launch,
            settings: self.set,
            input_seed: self.input_seed,
            kernel: self.kernel,
            grid: self.grid,
            block: self.block,
            global: self.global,
            arch: self.arch,
            warp_size: self.warp_size,
            multiprocessors: self.sms,
            registers: self.registers,
            ..Request::default()
        };
        Job {
            input: Input {
                defines: self.define,
                include_folders: self.include,
                ..Input::default()
            },
            request,
            limits: Limits {
                max_steps: self.max_steps,
                cores: self.cores.unwrap_or(0).into(),
                plain: self.no_fast_paths,
                ..Limits::default()
            },
            device: self.device.job(),
            schedule: match (self.schedule, self.seed) {
                (None | Some(Schedule::Random(_)), Some(seed)) => Schedule::Random(seed),
                (schedule, _) => schedule.unwrap_or_default(),
            },
            ..Job::default()
        }
    }

    pub fn open(self, file: &Path) -> Result<Opened> {
        engine::open(file, self.job())
    }

    /// For the commands that have to run the kernel.
    pub fn open_kernel(self, file: &Path) -> Result<Job> {
        match self.open(file)? {
            Opened::Kernel(job) => Ok(*job),
            Opened::Trace(_) => Err(Error::new(
                format!("`{}` is a saved trace, not a kernel", file.display()),
                "play it with `warpscope FILE`, or print it with `warpscope trace FILE`",
            )),
        }
    }
}

#[derive(Args)]
pub struct Recording {
    /// The blocks to record, as 0,5,8-11 [default: as many as fit]
    #[arg(long, value_name = "LIST", value_parser = block_list)]
    pub blocks: Option<BTreeSet<u64>>,
}

impl Recording {
    pub fn selection(&self, values: bool) -> Selection {
        Selection {
            blocks: self.blocks.clone(),
            max_steps: MAX_RECORDED_STEPS,
            values,
        }
    }

    /// Fails if a block was asked for that no launch has.
    pub fn check(&self, trace: &Trace) -> Result<()> {
        let count = trace
            .launches
            .iter()
            .map(|launch| launch.shape.grid.count())
            .max()
            .unwrap_or(0);
        match self.blocks.iter().flatten().find(|&&block| block >= count) {
            Some(block) => Err(Error::new(
                format!("there is no block {block}"),
                format!(
                    "the blocks are numbered from 0 to {}",
                    count.saturating_sub(1)
                ),
            )),
            None => Ok(()),
        }
    }
}

fn block_list(text: &str) -> Result<BTreeSet<u64>, String> {
    let range = |part: &str| {
        let (first, last) = part.split_once('-').unwrap_or((part, part));
        let (first, last): (u64, u64) = (first.trim().parse().ok()?, last.trim().parse().ok()?);
        (last.checked_sub(first)? < MAX_CHOSEN_BLOCKS).then_some(first..=last)
    };
    let ranges: Option<Vec<_>> = text.split(',').map(range).collect();
    ranges
        .map(|ranges| ranges.into_iter().flatten().collect())
        .ok_or_else(|| "write numbers and ranges of up to 65,536 blocks, such as 0,5,8-11".into())
}
