//! What each launch and copy would cost on a real GPU. A program may launch one kernel a million times, so only its
//! first few different launches are estimated, and the rest are scaled from those.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::{Arc, Weak};

use super::GpuContext;
use super::timeline::{Cost, Engine};
use crate::estimate::{self, Direction};
use crate::exec::log::Note;
use crate::gpu::{Argument, Launch, Module};
use crate::lang::tree::FunctionId;
use crate::trace::CopyDirection;

const MOST_ESTIMATES_OF_A_KERNEL: usize = 24;

/// The address of a kernel's module, and its id there.
type KernelKey = (usize, FunctionId);

#[derive(Default)]
pub struct Estimates {
    samples: HashMap<KernelKey, Vec<Sample>>,
    /// These keep a released module's address from passing to a new one.
    modules: Vec<Weak<Module>>,
}

/// One launch that was estimated.
struct Sample {
    fingerprint: u64,
    microseconds: f64,
    instructions: u64,
}

/// What is known of a launch's cost before it runs.
pub struct Forecast {
    kernel: KernelKey,
    fingerprint: u64,
    share: f64,
    microseconds: Option<f64>,
}

/// Equal for two launches of one shape with the same numbers, whichever buffers they are given.
fn fingerprint(launch: &Launch) -> u64 {
    let mut hasher = DefaultHasher::new();
    (launch.shape.grid.0, launch.shape.block.0).hash(&mut hasher);
    launch.dynamic_shared.hash(&mut hasher);
    for argument in &launch.arguments {
        match argument {
            Argument::Value { bytes, .. } => bytes.hash(&mut hasher),
            Argument::Local { count, .. } => count.hash(&mut hasher),
        }
    }
    hasher.finish()
}

impl GpuContext {
    /// Says, once, where the times that the program is given come from.
    pub fn note_times(&mut self) {
        let note = match self.options.flags.device {
            Some(_) => Note::TimesIncludeTransfers,
            None => Note::TimesAreEstimates(self.options.gpu.title.clone()),
        };
        self.log.note(note);
    }

    /// An estimate needs the memory as the launch finds it, so this comes first. `None` if no time is wanted.
    pub(super) fn forecast(&mut self, launch: &Launch) -> Option<Forecast> {
        if !self.timeline.is_wanted {
            return None;
        }
        let gpu = &self.options.gpu;
        let kernel = (Arc::as_ptr(&launch.module).addr(), launch.kernel);
        let fingerprint = fingerprint(launch);
        let samples = self.estimates.samples.entry(kernel).or_default();
        if samples.is_empty() {
            self.estimates.modules.push(Arc::downgrade(&launch.module));
        }
        let is_new = samples.iter().all(|each| each.fingerprint != fingerprint);
        let mut microseconds = None;
        if is_new && samples.len() < MOST_ESTIMATES_OF_A_KERNEL {
            let options = estimate::Options {
                instructions: None,
                registers: self.options.flags.request.registers,
                limits: self.options.simulator.limits.clone(),
                // A program's data has just been copied there, or made by an earlier launch.
                is_l2_warm: true,
            };
            // A launch that cannot be estimated has a fault, which running it will report.
            let estimate =
                estimate::estimate_launch(gpu, launch, self.simulator.memory(), &options);
            microseconds = estimate.ok().map(|estimate| estimate.microseconds);
        }
        let blocks = launch.shape.grid.count() as f64;
        Some(Forecast {
            kernel,
            fingerprint,
            share: (blocks / f64::from(gpu.multiprocessors)).min(1.0),
            microseconds,
        })
    }

    /// The cost of a launch that has run, and has issued this many instructions.
    pub(super) fn launch_cost(&mut self, forecast: Forecast, instructions: u64) -> Cost {
        let samples = self.estimates.samples.entry(forecast.kernel).or_default();
        if let Some(microseconds) = forecast.microseconds {
            samples.push(Sample {
                fingerprint: forecast.fingerprint,
                microseconds,
                instructions,
            });
        }
        let distance = |sample: &&Sample| {
            let is_other = sample.fingerprint != forecast.fingerprint;
            (is_other, sample.instructions.abs_diff(instructions))
        };
        let Some(nearest) = samples.iter().min_by_key(distance) else {
            return Cost::NONE;
        };
        let overhead = self
            .options
            .gpu
            .launch_microseconds()
            .min(nearest.microseconds);
        let scale = instructions.max(1) as f64 / nearest.instructions.max(1) as f64;
        Cost {
            engine: Engine::Multiprocessors,
            microseconds: overhead + (nearest.microseconds - overhead) * scale,
            share: forecast.share,
        }
    }

    pub(super) fn copy_cost(&self, direction: CopyDirection, bytes: u64, is_pinned: bool) -> Cost {
        let (engine, direction) = match direction {
            CopyDirection::ToDevice => (Engine::CopyToDevice, Direction::ToDevice),
            CopyDirection::OnDevice => (Engine::Multiprocessors, Direction::OnDevice),
            CopyDirection::ToHost | CopyDirection::OnHost => {
                (Engine::CopyToHost, Direction::ToHost)
            }
        };
        let gpu = &self.options.gpu;
        Cost::whole(engine, gpu.copy_microseconds(bytes, direction, is_pinned))
    }

    /// A fill moves half the bytes that a copy does, since it reads none.
    pub(super) fn fill_cost(&self, bytes: u64) -> Cost {
        self.copy_cost(CopyDirection::OnDevice, bytes / 2, false)
    }
}
