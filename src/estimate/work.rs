//! What a line, a block or a launch does, and how long that keeps each unit of a GPU busy.

use std::ops::{Index, IndexMut};

use strum::{EnumCount, VariantArray};

use super::compiler::Mix;
use super::gpu::GpuModel;
use super::pattern::BURST_BYTES;
use crate::trace::SECTOR_BYTES;

/// The things that are counted. Instructions are counted by the warp.
#[derive(Clone, Copy, Debug, PartialEq, EnumCount)]
pub enum Count {
    Issued,
    /// The active lanes of those.
    ThreadInstructions,
    Float,
    Integer,
    Double,
    Special,
    Shuffles,
    Flops,
    DoubleFlops,
    SharedWavefronts,
    IdealSharedWavefronts,
    SharedAtomicPasses,
    ConstantRequests,
    ConstantReads,
    /// Of global and local memory.
    L1Wavefronts,
    Sectors,
    IdealSectors,
    LocalSectors,
    L1HitSectors,
    L2ReadLines,
    L2ReadSectors,
    L2WriteLines,
    L2WriteSectors,
    L2AtomicSectors,
    /// The sectors that L2 did not hold when they were read.
    L2MissedSectors,
    DramReadBytes,
    DramWriteBytes,
    /// A lone sector takes as long as a whole burst.
    DramBursts,
    /// The cycles from the start of each instruction to its result, added up.
    Waiting,
    /// The part of that which is for global memory.
    WaitingForMemory,
}

/// The parts of a GPU that work side by side.
#[derive(Clone, Copy, Debug, PartialEq, VariantArray)]
pub enum Unit {
    Issue,
    FloatPipe,
    IntegerPipe,
    DoublePipe,
    SpecialPipe,
    /// The banks that serve L1, shared memory and shuffles.
    Banks,
    ConstantCache,
    /// A multiprocessor's link to L2.
    Link,
    L2,
    Dram,
}

impl Unit {
    pub const ARITHMETIC: [Unit; 5] = [
        Unit::Issue,
        Unit::FloatPipe,
        Unit::IntegerPipe,
        Unit::DoublePipe,
        Unit::SpecialPipe,
    ];

    /// Whether each multiprocessor has its own.
    pub fn is_in_multiprocessor(self) -> bool {
        !matches!(self, Unit::L2 | Unit::Dram)
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Work([f64; Count::COUNT]);

impl Default for Work {
    fn default() -> Work {
        Work([0.0; Count::COUNT])
    }
}

impl Index<Count> for Work {
    type Output = f64;

    #[inline]
    fn index(&self, count: Count) -> &f64 {
        &self.0[count as usize]
    }
}

impl IndexMut<Count> for Work {
    #[inline]
    fn index_mut(&mut self, count: Count) -> &mut f64 {
        &mut self.0[count as usize]
    }
}

impl Work {
    pub fn add(&mut self, more: &Work, times: f64) {
        for (own, more) in self.0.iter_mut().zip(more.0) {
            *own += more * times;
        }
    }

    /// `runs` of some instructions, by `lanes` lanes in all.
    pub fn add_instructions(&mut self, mix: &Mix, runs: f64, lanes: f64) {
        self[Count::Issued] += mix.issued() * runs;
        self[Count::ThreadInstructions] += mix.issued() * lanes;
        self[Count::Float] += mix.float * runs;
        self[Count::Integer] += mix.integer * runs;
        self[Count::Double] += mix.double * runs;
        self[Count::Special] += mix.special * runs;
        self[Count::Shuffles] += mix.shuffles * runs;
        self[Count::Flops] += mix.flops * lanes;
        if mix.double > 0.0 {
            self[Count::DoubleFlops] += mix.flops * lanes;
        }
    }

    pub fn dram_bytes(&self) -> f64 {
        self[Count::DramReadBytes] + self[Count::DramWriteBytes]
    }

    pub fn l2_sectors(&self) -> f64 {
        self[Count::L2ReadSectors] + self[Count::L2WriteSectors] + self[Count::L2AtomicSectors]
    }

    /// The cycles that one such unit would take over all of it.
    pub fn cycles(&self, unit: Unit, gpu: &GpuModel) -> f64 {
        let rates = &gpu.per_cycle;
        match unit {
            Unit::Issue => self[Count::Issued] / rates.issued,
            Unit::FloatPipe => self[Count::Float] / rates.float,
            Unit::IntegerPipe => self[Count::Integer] / rates.integer,
            Unit::DoublePipe => self[Count::Double] / rates.double,
            Unit::SpecialPipe => self[Count::Special] / rates.special,
            Unit::Banks => self[Count::L1Wavefronts] / rates.wavefronts + self.shared_cycles(gpu),
            Unit::ConstantCache => self[Count::ConstantReads] / rates.constant_reads,
            Unit::Link => self.l2_sectors() / rates.l2_sectors,
            Unit::L2 => gpu.cycles(self.l2_nanoseconds(gpu)),
            Unit::Dram => {
                gpu.cycles(self[Count::DramBursts] * BURST_BYTES as f64 / gpu.gb_per_second.dram)
            }
        }
    }

    /// The part of the banks' time that is not for L1.
    pub fn shared_cycles(&self, gpu: &GpuModel) -> f64 {
        let rates = &gpu.per_cycle;
        self[Count::SharedWavefronts] / rates.wavefronts
            + self[Count::SharedAtomicPasses] / rates.shared_atomics
            + self[Count::Shuffles] / rates.shuffles
    }

    fn l2_nanoseconds(&self, gpu: &GpuModel) -> f64 {
        let rates = &gpu.gb_per_second;
        let reads = [self[Count::L2ReadLines], self[Count::L2ReadSectors]];
        let writes = [self[Count::L2WriteLines], self[Count::L2WriteSectors]];
        let reading = request_nanoseconds(reads, rates.l2_scattered_read, rates.l2_read);
        let writing = request_nanoseconds(writes, rates.l2_scattered_write, rates.l2_write);
        let atomics = self[Count::L2AtomicSectors] * SECTOR_BYTES as f64 / rates.l2_atomic;
        // Data for writes and data from reads travel on different wires.
        reading.hypot(writing + atomics)
    }
}

/// A request costs what a lone sector does, and each further sector a third of the rest of a whole line's cost.
fn request_nanoseconds([lines, sectors]: [f64; 2], scattered_rate: f64, dense_rate: f64) -> f64 {
    let first_sector = SECTOR_BYTES as f64 / scattered_rate;
    let whole_line = 4.0 * SECTOR_BYTES as f64 / dense_rate;
    lines * first_sector + (sectors - lines) * (whole_line - first_sector).max(0.0) / 3.0
}
