//! Times the kernels of `cl/calibrate.cl` on a device.

use std::sync::Arc;

use crate::device::{Batch, BuildCache, Device, DeviceGpu, Patience, Workload};
use crate::engine::DeviceJob;
use crate::gpu::{Contents, Gpu};
use crate::lang::Input;
use crate::launch::{Plan, Request};
use crate::source::{Error, Result};

const SOURCE: &str = include_str!("../../../cl/calibrate.cl");
pub const WARP_LANES: u64 = 32;
/// A run this long is not disturbed by the timer's grain or by the start of the launch.
const LONG_NANOSECONDS: f64 = 1e6;
const MOST_LAPS: u64 = 1 << 20;
/// What is stored is never this far out, but the buffer must be long enough for it.
const LEAST_BYTES: u64 = 4096;

/// One launch of a micro-benchmark.
#[derive(Clone, Copy)]
pub struct Trial {
    pub kernel: &'static str,
    pub blocks: u64,
    pub threads: u64,
    /// How much global memory it goes round. A power of two.
    pub bytes: u64,
}

impl Trial {
    pub fn on_bytes(self, bytes: u64) -> Trial {
        Trial { bytes, ..self }
    }

    pub fn warps(self) -> f64 {
        (self.blocks * self.threads.div_ceil(WARP_LANES)) as f64
    }

    pub fn all_threads(self) -> f64 {
        (self.blocks * self.threads) as f64
    }
}

pub struct Bench<'a> {
    pub device: Device,
    gpu: DeviceGpu,
    input: Input,
    /// Hears the name of each kernel as it starts.
    report: &'a dyn Fn(&str),
}

impl<'a> Bench<'a> {
    pub fn open(wanted: &DeviceJob, report: &'a dyn Fn(&str)) -> Result<Bench<'a>> {
        let device = wanted.host.choose(&wanted.name)?;
        let patience = Patience {
            time: wanted.time_limit,
            cancelled: Arc::default(),
        };
        Ok(Bench {
            gpu: DeviceGpu::open(&device, WARP_LANES as u32, BuildCache::Used, patience)?,
            device,
            input: input(),
            report,
        })
    }

    /// `threads` is cut down to what the device allows.
    pub fn trial(&self, kernel: &'static str, blocks: u64, threads: u64) -> Trial {
        Trial {
            kernel,
            blocks,
            threads: threads.min(self.device.description.max_block_threads),
            bytes: LEAST_BYTES,
        }
    }

    /// The median of several runs.
    pub fn nanoseconds(&mut self, trial: Trial, laps: u64) -> Result<f64> {
        (self.report)(trial.kernel);
        let plan = plan(&self.input, trial, laps)?;
        let batch = Batch {
            launches: plan.calls(),
            set_variables: Vec::new(),
        };
        let mut workload = Workload::fit(
            batch,
            WARP_LANES as u32,
            &self.device,
            self.device.abilities(),
        )?;
        workload.file = Some(self.input.clone());
        self.gpu.prepare_timing(&workload)?;
        // A device's new buffer holds zeros, so no bytes need cross to the worker or back.
        let mut buffers = Vec::new();
        for (index, buffer) in plan.buffers.iter().enumerate() {
            let contents = Contents::Undefined(buffer.bytes.len() as u64);
            buffers.push(self.gpu.allocate(plan.buffer_info(index), contents)?);
        }
        for call in plan.calls() {
            self.gpu.launch(call)?;
        }
        self.gpu.wait()?;
        for buffer in buffers {
            self.gpu.free(buffer);
        }
        let mut times = self.gpu.take_nanoseconds();
        times.sort_unstable();
        let median = times.get(times.len() / 2).ok_or_else(Error::own_bug)?;
        Ok(*median as f64)
    }

    /// What one more lap adds. It is the difference of two runs, so the launch and the first misses cancel out.
    pub fn lap_nanoseconds(&mut self, trial: Trial) -> Result<f64> {
        let mut laps = 4;
        let mut time = self.nanoseconds(trial, laps)?;
        loop {
            let growth = (2.0 * LONG_NANOSECONDS / time.max(1.0)).clamp(2.0, 64.0) as u64;
            let longer = self.nanoseconds(trial, laps * growth)?;
            if longer >= LONG_NANOSECONDS || laps * growth >= MOST_LAPS {
                return Ok((longer - time).max(1.0) / (laps * (growth - 1)) as f64);
            }
            laps *= growth;
            time = longer;
        }
    }
}

fn input() -> Input {
    Input {
        name: "calibrate.cl".into(),
        text: SOURCE.into(),
        ..Input::default()
    }
}

fn plan(input: &Input, trial: Trial, laps: u64) -> Result<Plan> {
    let Trial {
        kernel,
        blocks,
        threads,
        bytes,
    } = trial;
    let words = bytes / 4;
    let mask = words - 1;
    let request = Request {
        launches: vec![format!(
            "{kernel}<<<{blocks}, {threads}>>>({laps}, {mask}, 0, zeros({words}))"
        )],
        ..Request::default()
    };
    Plan::new(input, &request)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::engine::{Simulator, SimulatorOptions};

    /// They go to a device without passing the gate, so they must be known to be harmless.
    #[test]
    fn every_benchmark_ends_and_stays_inside_its_buffer() {
        let names = SOURCE.split("\nBENCHMARK(").skip(1);
        let kernels = Vec::from_iter(names.filter_map(|rest| Some(rest.split_once(')')?.0)));
        assert!(kernels.len() > 15);
        for kernel in kernels {
            let threads = if kernel == "chase" { WARP_LANES } else { 256 };
            let trial = Trial {
                kernel,
                blocks: 2,
                threads,
                bytes: LEAST_BYTES,
            };
            let mut plan = plan(&input(), trial, 2).unwrap();
            let mut simulator = Simulator::new(plan.arch.clone(), SimulatorOptions::default());
            plan.run_on(&mut simulator).unwrap();
            assert!(simulator.take_reports()[0].stop.is_none(), "{kernel}");
        }
    }
}
