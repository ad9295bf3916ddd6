//! Sums of a statement's counters, and the figures that follow from them.
//!
//! The arithmetic saturates, since a saved trace may hold any numbers.

use std::ops::AddAssign;

use crate::trace::Counters;

/// How many instructions a sector of global memory, and an atomic, count as in a line's weight. A wavefront of shared
/// memory counts as one, and so does an address of constant memory.
pub const SECTOR_WEIGHT: u64 = 2;
const ATOMIC_WEIGHT: u64 = 4;

impl AddAssign for Counters {
    fn add_assign(&mut self, other: Counters) {
        let add = |sum: &mut u64, more: u64| *sum = sum.saturating_add(more);
        add(&mut self.executions, other.executions);
        add(&mut self.threads, other.threads);
        add(&mut self.instructions, other.instructions);
        add(&mut self.thread_instructions, other.thread_instructions);
        add(&mut self.branches, other.branches);
        add(&mut self.divergent_branches, other.divergent_branches);
        add(&mut self.atomics, other.atomics);
        self.global_load += other.global_load;
        self.global_store += other.global_store;
        self.shared_load += other.shared_load;
        self.shared_store += other.shared_store;
        self.global_atomic += other.global_atomic;
        self.constant_load += other.constant_load;
        add(
            &mut self.constant_buffer_sectors,
            other.constant_buffer_sectors,
        );
    }
}

impl Counters {
    /// The lanes that were active, on average, when a warp started the statement.
    pub fn active_threads(&self) -> f64 {
        self.threads as f64 / self.executions.max(1) as f64
    }

    /// The share of lanes that were active: by instruction, or by statement where only masks are known.
    pub fn efficiency(&self, warp_size: u32) -> f64 {
        let active = if self.instructions > 0 {
            self.thread_instructions as f64 / self.instructions as f64
        } else {
            self.active_threads()
        };
        active / f64::from(warp_size)
    }

    /// The share of branches that did not split their warp.
    pub fn branch_efficiency(&self) -> f64 {
        1.0 - self.divergent_branches as f64 / self.branches.max(1) as f64
    }

    /// The sectors of global loads, stores and atomics.
    pub fn sectors(&self) -> u64 {
        let of_loads_and_stores = self.global_load.cost.saturating_add(self.global_store.cost);
        of_loads_and_stores.saturating_add(self.global_atomic.cost)
    }

    pub fn wavefronts(&self) -> u64 {
        self.shared_load.cost.saturating_add(self.shared_store.cost)
    }

    /// The wavefronts beyond the fewest that the same accesses could take.
    pub fn bank_conflicts(&self) -> u64 {
        let of_loads = self.shared_load.excess();
        of_loads.saturating_add(self.shared_store.excess())
    }

    /// The instructions issued, or the statements started where instructions are not known.
    pub(super) fn issues(&self) -> u64 {
        self.instructions.max(self.executions)
    }

    /// One number to rank lines by, in units of an instruction.
    pub fn weight(&self) -> u64 {
        self.issues()
            .saturating_add(self.sectors().saturating_mul(SECTOR_WEIGHT))
            .saturating_add(self.wavefronts())
            .saturating_add(self.constant_load.cost)
            .saturating_add(self.atomics.saturating_mul(ATOMIC_WEIGHT))
    }
}
