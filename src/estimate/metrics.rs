//! The figures that a profiler would give of a launch, worked out from its estimate.

use super::launch::LaunchEstimate;
use super::work::Count;

impl LaunchEstimate {
    /// `None` if the launch uses no global memory.
    pub fn l1_hit_rate(&self) -> Option<f64> {
        let sectors = self.work[Count::Sectors];
        (sectors > 0.0).then(|| self.work[Count::L1HitSectors] / sectors)
    }

    /// A write always hits, as in Nsight Compute.
    pub fn l2_hit_rate(&self) -> Option<f64> {
        let sectors = self.work.l2_sectors();
        (sectors > 0.0).then(|| (1.0 - self.work[Count::L2MissedSectors] / sectors).max(0.0))
    }

    /// Billions of floating-point operations in a second.
    pub fn gflops(&self) -> f64 {
        self.work[Count::Flops] / self.microseconds / 1000.0
    }

    pub fn dram_gb_per_second(&self) -> f64 {
        self.work.dram_bytes() / self.microseconds / 1000.0
    }
}
