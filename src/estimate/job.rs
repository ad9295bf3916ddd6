//! Estimates all the launches of a kernel file.

use super::gpu::GpuModel;
use super::launch::{Doubt, LaunchEstimate, Options, estimate_launch};
use crate::engine::{Job, Simulator, SimulatorOptions, Watch};
use crate::gpu::{BufferId, BufferInfo, Contents, DeviceAddress, Gpu, Launch, LaunchStatus};
use crate::launch::Plan;
use crate::source::Result;
use crate::trace::Finding;

/// Earlier launches are run for their results only while they take fewer simulated instructions than this.
const MAX_EARLIER_INSTRUCTIONS: f64 = 3e8;

#[derive(Clone, Debug)]
pub struct Estimate {
    /// Of all the launches, one after another.
    pub microseconds: f64,
    pub launches: Vec<LaunchEstimate>,
    /// What was guessed about the launches.
    pub notes: Vec<String>,
    /// The faults at which the kernel stops, if a sampled block did.
    pub findings: Vec<Finding>,
}

pub fn estimate_job(gpu: &GpuModel, job: &Job) -> Result<Estimate> {
    let mut job = Job {
        device: None,
        watch: Watch::default(),
        ..job.clone()
    };
    gpu.apply_to(&mut job.request)?;
    let mut estimate = estimate_plan(gpu, &job)?;
    if !estimate.has_stopped() {
        return Ok(estimate);
    }
    // A whole run tells whether the kernel or a guess about its launch is at fault, and mends the guess.
    let run = job.run(None)?;
    if run.first_error().is_some() {
        estimate.findings = run.trace.findings;
        return Ok(estimate);
    }
    job.request = run.plan.request;
    estimate_plan(gpu, &job)
}

impl Estimate {
    fn has_stopped(&self) -> bool {
        let is_stop = |doubt: &Doubt| matches!(doubt, Doubt::Stopped);
        self.launches
            .iter()
            .any(|launch| launch.doubts.iter().any(is_stop))
    }
}

fn estimate_plan(gpu: &GpuModel, job: &Job) -> Result<Estimate> {
    let mut plan = Plan::new(&job.input, &job.request)?;
    let simulator_options = SimulatorOptions {
        limits: job.limits.clone(),
        ..SimulatorOptions::default()
    };
    let mut estimator = Estimator {
        gpu,
        options: Options {
            registers: job.request.registers,
            limits: job.limits.clone(),
            is_l2_warm: false,
        },
        simulator: Simulator::new(plan.arch.clone(), simulator_options),
        waiting: Vec::new(),
        launches: Vec::new(),
    };
    plan.run_on(&mut estimator)?;
    let mut launches = estimator.launches;
    for (launch, planned) in launches.iter_mut().zip(&plan.launches) {
        launch.kernel = planned.kernel_text.clone();
    }
    Ok(Estimate {
        microseconds: launches.iter().map(|launch| launch.microseconds).sum(),
        launches,
        notes: plan.notes,
        findings: Vec::new(),
    })
}

/// A GPU that estimates each launch, and runs one only when a later one's paths or addresses may depend on it.
struct Estimator<'a> {
    gpu: &'a GpuModel,
    options: Options,
    simulator: Simulator,
    /// The launches that have not been run, and the instructions that each would take.
    waiting: Vec<(Launch, f64)>,
    launches: Vec<LaunchEstimate>,
}

impl Estimator<'_> {
    fn estimate(&self, launch: &Launch) -> Result<LaunchEstimate> {
        estimate_launch(self.gpu, launch, self.simulator.memory(), &self.options)
    }

    fn follows_waiting_launch(&self, launch: &Launch) -> bool {
        let own = buffers(launch);
        let mut earlier = self.waiting.iter().flat_map(|(launch, _)| buffers(launch));
        earlier.any(|buffer| own.contains(&buffer))
    }
}

fn buffers(launch: &Launch) -> Vec<BufferId> {
    let targets = launch
        .arguments
        .iter()
        .flat_map(|argument| argument.targets());
    let variables = launch.variables.iter().map(|&(_, buffer)| buffer);
    targets
        .map(|(_, buffer, _)| buffer)
        .chain(variables)
        .collect()
}

impl Gpu for Estimator<'_> {
    fn launch(&mut self, launch: Launch) -> Result<LaunchStatus> {
        let mut estimate = self.estimate(&launch)?;
        if estimate.depends_on_data && self.follows_waiting_launch(&launch) {
            let instructions: f64 = self
                .waiting
                .iter()
                .map(|(_, instructions)| instructions)
                .sum();
            if instructions < MAX_EARLIER_INSTRUCTIONS {
                for (earlier, _) in std::mem::take(&mut self.waiting) {
                    self.simulator.launch(earlier)?;
                }
                estimate = self.estimate(&launch)?;
            } else {
                estimate.add_doubt(Doubt::EarlierLaunchSkipped);
            }
        }
        self.waiting.push((launch, estimate.simulated_instructions));
        self.launches.push(estimate);
        Ok(LaunchStatus::Accepted)
    }

    fn allocate(&mut self, info: BufferInfo, contents: Contents) -> Result<BufferId> {
        self.simulator.allocate(info, contents)
    }

    fn free(&mut self, buffer: BufferId) {
        self.simulator.free(buffer);
    }

    fn write(&mut self, to: DeviceAddress, bytes: &[u8]) -> Result<()> {
        self.simulator.write(to, bytes)
    }

    fn read(&mut self, from: DeviceAddress, bytes: &mut [u8]) -> Result<()> {
        self.simulator.read(from, bytes)
    }

    fn copy(&mut self, to: DeviceAddress, from: DeviceAddress, length: u64) -> Result<()> {
        self.simulator.copy(to, from, length)
    }

    fn take(&mut self, buffer: BufferId) -> Result<Vec<u8>> {
        self.simulator.take(buffer)
    }

    fn wait(&mut self) -> Result<String> {
        self.simulator.wait()
    }
}
