//! What a caller asks of a plan, besides what the kernel file says.

use std::collections::HashMap;
use std::sync::Arc;

use super::guess::Assumptions;
use super::notation::ArgumentValue;
use super::oclgrind::SimFile;
use super::replay::Replay;
use crate::lang::token::Name;

/// What the command line, or a lesson, says about a launch. Each part overrides the file.
#[derive(Clone, Debug, Default)]
pub struct Request {
    /// Launches in the launch notation, which replace those in the file's comments.
    pub launches: Vec<String>,
    /// A kernel's name, perhaps with template arguments.
    pub kernel: Option<String>,
    pub grid: Option<String>,
    pub block: Option<String>,
    /// OpenCL's global size, which counts threads where `grid` counts blocks.
    pub global: Option<String>,
    pub arch: Option<String>,
    pub warp_size: Option<u32>,
    pub multiprocessors: Option<u32>,
    pub registers: Option<u32>,
    /// Each is `name = value`, and sets the file's `// let:` of that name, or else that argument in every launch.
    pub settings: Vec<String>,
    /// Like `settings`, for a caller that has the values and not their text.
    pub values: HashMap<Name, ArgumentValue>,
    /// Each is `name = value`, and says what that buffer should hold afterwards.
    pub expectations: Vec<String>,
    /// The file's `// expect:` comments are not read.
    pub skips_file_expectations: bool,
    /// Chooses other numbers for `random`.
    pub input_seed: u64,
    /// What a device is not known to have. The simulator then does without it too.
    pub lacks: Vec<Lack>,
    /// The index of one launch, and for each of its threads the thread whose work it does.
    pub order: Option<(usize, Arc<Vec<u32>>)>,
    /// A lower limit on all buffers together than the usual one.
    pub max_bytes: Option<u64>,
    /// A whole program's launch. It takes the place of all that says what to launch.
    pub replay: Option<Arc<Replay>>,
    pub sim_file: Option<SimFile>,
    /// The fewest elements that a guessed size may have, learnt from runs that overran it.
    pub least_sizes: HashMap<Guessable, u64>,
    pub assumptions: Assumptions,
    /// Guessed buffers hold small positive numbers, which suit a kernel that indexes or loops by its data.
    pub small_data: bool,
    /// Has no effect: buffers are filled on rayon's global pool.
    #[allow(dead_code)]
    pub cores: usize,
}

impl Request {
    /// The fewest elements that a guess may give to `memory`, if an earlier run has overrun it.
    pub(super) fn least_size(&self, memory: Guessable) -> Option<u64> {
        self.least_sizes.get(&memory).copied()
    }
}

/// A guarantee of NVIDIA's GPUs that another device may not give.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Lack {
    /// Each thread has its own program counter.
    IndependentThreads,
    /// Several blocks run at the same time.
    ResidentBlocks,
    /// Other warps run while one spins.
    WarpsTakingTurns,
    /// A barrier stops waiting for a thread that has exited.
    BarriersCountingExits,
}

/// Memory whose size warpscope may have chosen.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Guessable {
    /// One of the plan's buffers, by its index.
    Buffer(usize),
    /// An OpenCL local argument, by the indices of its launch and its parameter.
    Local { launch: usize, index: usize },
    /// A launch's `extern __shared__` array.
    DynamicShared { launch: usize },
}
