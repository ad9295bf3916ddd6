//! The figures that a profiler would give of a launch, worked out from its estimate.

use super::launch::LaunchEstimate;
use super::work::{Count, Work};

const WARP_LANES: u64 = 32;

impl Work {
    /// `None` if the launch uses no global memory.
    pub fn l1_hit_rate(&self) -> Option<f64> {
        let sectors = self[Count::Sectors];
        (sectors > 0.0).then(|| self[Count::L1HitSectors] / sectors)
    }

    /// A write always hits, as in Nsight Compute.
    pub fn l2_hit_rate(&self) -> Option<f64> {
        let sectors = self.l2_sectors();
        (sectors > 0.0).then(|| (1.0 - self[Count::L2MissedSectors] / sectors).max(0.0))
    }
}

impl LaunchEstimate {
    /// On a multiprocessor that has any.
    pub fn resident_warps(&self) -> f64 {
        self.residency.resident() * self.shape.block.count().div_ceil(WARP_LANES) as f64
    }

    /// Billions of floating-point operations in a second.
    pub fn gflops(&self) -> f64 {
        self.work[Count::Flops] / self.microseconds / 1000.0
    }

    pub fn dram_gb_per_second(&self) -> f64 {
        self.work.dram_bytes() / self.microseconds / 1000.0
    }
}
