//! How long a launch may run and what it may use, and the handles by which another thread follows or stops it.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::time::Instant;

#[derive(Clone, Debug)]
pub struct Limits {
    /// The warp instructions that each block may issue.
    pub max_steps: u64,
    /// When to give up, unless the observer still waits for a block.
    pub deadline: Option<Instant>,
    /// Another thread sets this to stop the run.
    pub cancelled: Arc<AtomicBool>,
    /// How much of the running launch has ended, in thousandths, for another thread to show.
    pub progress: Arc<AtomicU64>,
    /// With 1, the launch runs on the calling thread alone. Otherwise it may use all of rayon's pool.
    pub cores: usize,
    /// Turns every fast path off, so that a test can show that they change nothing.
    pub plain: bool,
}

impl Limits {
    pub const DEFAULT_STEPS: u64 = 50_000_000;
    pub const FULL_PROGRESS: u64 = 1000;

    pub(in crate::sim) fn show_progress(&self, ended_blocks: u64, blocks: u64) {
        let progress =
            u128::from(ended_blocks) * u128::from(Self::FULL_PROGRESS) / u128::from(blocks);
        self.progress.store(progress as u64, Ordering::Relaxed);
    }
}

impl Default for Limits {
    fn default() -> Self {
        Limits {
            max_steps: Self::DEFAULT_STEPS,
            deadline: None,
            cancelled: Arc::default(),
            progress: Arc::default(),
            cores: 0,
            plain: false,
        }
    }
}
