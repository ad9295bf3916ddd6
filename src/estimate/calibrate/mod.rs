//! Describes a device by measuring it. Each figure comes from one micro-benchmark of `cl/calibrate.cl`.

mod bench;

use super::gpu::{Bandwidths, Basis, Caches, DEFAULT_GPU, Delays, GpuModel, Latencies, Rates};
use crate::arch::Arch;
use crate::engine::DeviceJob;
use crate::source::Result;
use crate::trace::SECTOR_BYTES;
use bench::{Bench, Trial, WARP_LANES};

/// A cycle is defined by this, since OpenCL does not tell the clock at which a device really runs.
const MULTIPLY_ADD_CYCLES: f64 = 4.0;
/// What the benchmarks do in a lap.
const INSTRUCTIONS: f64 = 256.0;
const ACCESSES: f64 = 16.0;
const STREAM_BYTES: f64 = 48.0;

const BLOCK_THREADS: u64 = 256;
const BLOCKS_EACH: u64 = 8;
const MANY_BLOCKS: u64 = 1 << 17;
const MIB: u64 = 1 << 20;
/// More than any L1 and less than any L2, and more than any L2.
const IN_L2_BYTES: u64 = MIB;
const IN_DRAM_BYTES: u64 = 256 * MIB;
/// What L1 has beyond the most that can be shared memory.
const L1_ONLY_KIB: f64 = 28.0;

/// `report` hears the name of each benchmark as it starts.
pub fn calibrate(wanted: &DeviceJob, name: &str, report: &dyn Fn(&str)) -> Result<GpuModel> {
    let usual = GpuModel::named(DEFAULT_GPU)?;
    let mut bench = Bench::open(wanted, report)?;
    let description = bench.device.description.clone();
    let arch =
        Arch::named(&description.compute_capability.to_string()).unwrap_or_else(|| usual.machine());
    let chain = bench.lap_nanoseconds(bench.trial("float_chain", 1, WARP_LANES))?;
    let mut meter = Meter {
        bench,
        multiprocessors: description.compute_units.max(1).into(),
        cycle_nanoseconds: chain / (INSTRUCTIONS * MULTIPLY_ADD_CYCLES),
    };

    let l2_bytes = meter.l2_bytes()?;
    let in_l2 = ((l2_bytes / 4.0) as u64).next_power_of_two();
    let measured = GpuModel {
        name: name.into(),
        title: description.name.clone(),
        basis: Basis::Calibrated,
        multiprocessors: meter.multiprocessors as u32,
        clock_mhz: 1000.0 / meter.cycle_nanoseconds,
        per_cycle: meter.rates(description.extensions.contains("cl_khr_fp64"))?,
        latency_cycles: meter.latencies(&arch)?,
        cache_kib: Caches {
            l1: arch.shared_kib as f64 + L1_ONLY_KIB,
            l2: l2_bytes / 1024.0,
        },
        gb_per_second: meter.bandwidths(in_l2, &usual.gb_per_second)?,
        nanoseconds: meter.delays(&usual.nanoseconds)?,
        arch: arch.name,
    };
    Ok(measured)
}

struct Meter<'a> {
    bench: Bench<'a>,
    multiprocessors: u64,
    cycle_nanoseconds: f64,
}

impl Meter<'_> {
    fn on_whole_gpu(&self, kernel: &'static str) -> Trial {
        self.bench
            .trial(kernel, self.multiprocessors * BLOCKS_EACH, BLOCK_THREADS)
    }

    fn lap_cycles(&mut self, trial: Trial) -> Result<f64> {
        Ok(self.bench.lap_nanoseconds(trial)? / self.cycle_nanoseconds)
    }

    /// What one multiprocessor does in a cycle, if a warp does `in_lap` in a lap.
    fn rate(&mut self, kernel: &'static str, in_lap: f64) -> Result<f64> {
        let trial = self.on_whole_gpu(kernel);
        Ok(in_lap * trial.warps() / self.multiprocessors as f64 / self.lap_cycles(trial)?)
    }

    /// `each` is the bytes that a thread moves in a lap.
    fn bandwidth(&mut self, kernel: &'static str, bytes: u64, each: f64) -> Result<f64> {
        let mut trial = self.on_whole_gpu(kernel).on_bytes(bytes);
        // With a power of two of them, no thread comes to addresses that another has just brought into L2.
        trial.blocks = 1 << trial.blocks.ilog2();
        Ok(each * trial.all_threads() / self.bench.lap_nanoseconds(trial)?)
    }

    fn rates(&mut self, has_doubles: bool) -> Result<Rates> {
        let float = self.rate("floats", INSTRUCTIONS)?;
        let integer = self.rate("integers", INSTRUCTIONS)?;
        let wavefronts = self.rate("shared_reads", ACCESSES)?;
        let one_block = self
            .bench
            .trial("reads", 1, 4 * BLOCK_THREADS)
            .on_bytes(IN_L2_BYTES);
        let sectors = ACCESSES * 8.0 * one_block.all_threads() / SECTOR_BYTES as f64;
        Ok(Rates {
            // Where each pipe takes half a warp in a cycle, the scheduler issues to the two by turns.
            issued: float.max(2.0 * integer.min(float)),
            float,
            integer,
            double: if has_doubles {
                self.rate("doubles", INSTRUCTIONS)?
            } else {
                float / 64.0
            },
            special: self.rate("roots", INSTRUCTIONS)?,
            // OpenCL has no shuffle that every device knows. One takes a wavefront.
            shuffles: wavefronts,
            wavefronts,
            constant_reads: self.rate("constant_reads", ACCESSES * WARP_LANES as f64)?,
            shared_atomics: self.rate("shared_atomics", ACCESSES)?,
            l2_sectors: sectors / self.lap_cycles(one_block)?,
        })
    }

    fn latencies(&mut self, arch: &Arch) -> Result<Latencies> {
        let shared = self.bench.trial("shared_chase", 1, WARP_LANES);
        let global = self.bench.trial("chase", 1, WARP_LANES);
        let barriers = self.bench.trial("barriers", 1, BLOCK_THREADS);
        // Each step of a chase also works out its address, which the model counts by itself.
        let mut step = |trial: Trial, instructions: f64| -> Result<f64> {
            Ok((self.lap_cycles(trial)? / ACCESSES - instructions * MULTIPLY_ADD_CYCLES).max(1.0))
        };
        Ok(Latencies {
            shared: step(shared, 1.0)?,
            l1: step(global, 3.0)?,
            l2: step(global.on_bytes(IN_L2_BYTES), 3.0)?,
            dram: step(global.on_bytes(IN_DRAM_BYTES), 3.0)?,
            barrier: step(barriers, 0.0)?,
            block_start: self.block_start(arch)?,
        })
    }

    /// What each wave of blocks that only wait takes, beyond that waiting.
    fn block_start(&mut self, arch: &Arch) -> Result<f64> {
        const WAVES: u64 = 64;
        const LAPS: u64 = 8;
        let mut one_wave = self.bench.trial("shared_chase", 1, 2 * BLOCK_THREADS);
        one_wave.blocks = self.multiprocessors * arch.occupancy(one_wave.threads, 0).0.max(1);
        let many_waves = Trial {
            blocks: one_wave.blocks * (WAVES + 1),
            ..one_wave
        };
        let added =
            self.bench.nanoseconds(many_waves, LAPS)? - self.bench.nanoseconds(one_wave, LAPS)?;
        let waiting = LAPS as f64 * self.lap_cycles(one_wave)?;
        Ok((added / WAVES as f64 / self.cycle_nanoseconds - waiting).max(1.0))
    }

    /// The largest buffer that is read at nearer the speed of a small one than of a huge one.
    fn l2_bytes(&mut self) -> Result<f64> {
        let mut speed = |bytes| self.bandwidth("reads", bytes, ACCESSES * 8.0);
        let halfway = (speed(2 * IN_L2_BYTES)? + speed(IN_DRAM_BYTES)?) / 2.0;
        let mut bytes = 2 * IN_L2_BYTES;
        while bytes < IN_DRAM_BYTES / 4 && speed(2 * bytes)? > halfway {
            bytes *= 2;
        }
        Ok(bytes as f64)
    }

    /// A worker's pipe lies between the host and the device, so copies cannot be timed, and keep their `usual` figures.
    fn bandwidths(&mut self, in_l2: u64, usual: &Bandwidths) -> Result<Bandwidths> {
        let sectors = ACCESSES * SECTOR_BYTES as f64;
        Ok(Bandwidths {
            dram: self.bandwidth("stream", IN_DRAM_BYTES, STREAM_BYTES)?,
            l2_read: self.bandwidth("reads", in_l2, ACCESSES * 8.0)?,
            l2_scattered_read: self.bandwidth("scattered_reads", in_l2, sectors)?,
            l2_write: self.bandwidth("writes", in_l2, ACCESSES * 4.0)?,
            l2_scattered_write: self.bandwidth("scattered_writes", in_l2, sectors)?,
            l2_atomic: self.bandwidth("scattered_atomics", in_l2, sectors)?,
            ..*usual
        })
    }

    fn delays(&mut self, usual: &Delays) -> Result<Delays> {
        let launch = self
            .bench
            .nanoseconds(self.bench.trial("empty", 1, WARP_LANES), 0)?;
        let many = self
            .bench
            .nanoseconds(self.bench.trial("empty", MANY_BLOCKS, WARP_LANES), 0)?;
        let mut atomic = |kernel| -> Result<f64> {
            let trial = self.on_whole_gpu(kernel);
            Ok(self.bench.lap_nanoseconds(trial)? / trial.warps())
        };
        Ok(Delays {
            launch: launch.max(1.0),
            block: (many - launch).max(1.0) / MANY_BLOCKS as f64,
            integer_atomic: atomic("integer_atomics")?,
            float_atomic: atomic("float_atomics")?,
            ..*usual
        })
    }
}
