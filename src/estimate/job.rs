//! Estimates all the launches of a kernel file.

use super::gpu::GpuModel;
use super::launch::{Doubt, LaunchEstimate, Options, estimate_slightly, estimate_with};
use super::sample::Effort;
use crate::engine::{Job, Simulator, SimulatorOptions, Watch};
use crate::gpu::{BufferId, BufferInfo, Contents, DeviceAddress, Gpu, Launch, LaunchStatus};
use crate::launch::Plan;
use crate::sim::GlobalMemory;
use crate::source::Result;
use crate::trace::{self, Finding};

/// Earlier launches are run for their results only while they take fewer simulated instructions than this.
const MAX_EARLIER_INSTRUCTIONS: f64 = 1e8;

#[derive(Clone, Debug, Default)]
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
    estimate_after(gpu, job, &[])
}

/// Like [`estimate_job`], given the launches of a whole run of the job, whose work the estimate must account for.
pub fn estimate_after(gpu: &GpuModel, job: &Job, whole: &[trace::Launch]) -> Result<Estimate> {
    let mut job = Job {
        device: None,
        watch: Watch::default(),
        ..job.clone()
    };
    gpu.apply_to(&mut job.request)?;
    let options = options_of(&job);
    let mut estimate = estimate_plan(
        gpu,
        Plan::new(&job.input, &job.request)?,
        &options,
        Effort::default(),
        whole,
    )?;
    if !estimate.has_stopped() {
        return Ok(estimate);
    }
    // A whole run tells whether the kernel or a guess about its launch is at fault, and mends the guess.
    let run = job.run(None)?;
    if run.first_error().is_some() {
        estimate.findings = run.trace.findings;
        return Ok(estimate);
    }
    estimate_plan(
        gpu,
        Plan::new(&job.input, &run.plan.request)?,
        &options,
        Effort::default(),
        whole,
    )
}

/// A quicker and rougher estimate of a job that has just run, and has left `results` in the buffers of `plan`.
pub fn estimate_run(
    gpu: &GpuModel,
    job: &Job,
    mut plan: Plan,
    results: Vec<Vec<u8>>,
) -> Result<Estimate> {
    let options = options_of(job);
    let request = plan.request.clone();
    // Filling the buffers again takes long, and is needless unless the run has changed what steers it.
    let mut memory = GlobalMemory::default();
    for (index, bytes) in results.into_iter().enumerate() {
        memory.allocate(plan.buffer_info(index), bytes);
    }
    let mut launches = Vec::new();
    for call in plan.calls() {
        launches.push(estimate_slightly(gpu, &call, &memory, &options)?);
    }
    let is_stale = |(index, launch): (usize, &LaunchEstimate)| {
        launches[index..].iter().any(|later| steers(later, launch))
    };
    if launches.iter().enumerate().any(is_stale) {
        drop(memory);
        return estimate_plan(
            gpu,
            Plan::new(&job.input, &request)?,
            &options,
            Effort::SLIGHT,
            &[],
        );
    }
    Ok(Estimate::of(&mut plan, launches))
}

fn options_of(job: &Job) -> Options {
    Options {
        registers: job.request.registers,
        limits: job.limits.clone(),
        ..Options::default()
    }
}

/// Whether what `writer` writes may decide the paths or addresses of `reader`.
fn steers(writer: &LaunchEstimate, reader: &LaunchEstimate) -> bool {
    let mut written = writer.written_buffers.iter();
    written.any(|buffer| reader.deciding_buffers.contains(buffer))
}

impl Estimate {
    fn of(plan: &mut Plan, mut launches: Vec<LaunchEstimate>) -> Estimate {
        for (launch, planned) in launches.iter_mut().zip(&plan.launches) {
            launch.kernel = planned.kernel_text.clone();
        }
        Estimate {
            microseconds: launches.iter().map(|launch| launch.microseconds).sum(),
            launches,
            notes: std::mem::take(&mut plan.notes),
            findings: Vec::new(),
        }
    }

    pub fn push(&mut self, launch: LaunchEstimate) {
        self.microseconds += launch.microseconds;
        self.launches.push(launch);
    }

    fn has_stopped(&self) -> bool {
        let mut launches = self.launches.iter();
        launches.any(|launch| launch.doubts.contains(&Doubt::Stopped))
    }
}

fn estimate_plan(
    gpu: &GpuModel,
    mut plan: Plan,
    options: &Options,
    effort: Effort,
    whole: &[trace::Launch],
) -> Result<Estimate> {
    let simulator_options = SimulatorOptions {
        limits: options.limits.clone(),
        ..SimulatorOptions::default()
    };
    let mut estimator = Estimator {
        gpu,
        options,
        effort,
        whole,
        simulator: Simulator::new(plan.arch.clone(), simulator_options),
        waiting: Vec::new(),
        launches: Vec::new(),
    };
    plan.run_on(&mut estimator)?;
    Ok(Estimate::of(&mut plan, estimator.launches))
}

/// A GPU that estimates each launch, and runs one only when a later one's paths or addresses may depend on it.
struct Estimator<'a> {
    gpu: &'a GpuModel,
    options: &'a Options,
    effort: Effort,
    /// The launches of a whole run, if there has been one.
    whole: &'a [trace::Launch],
    simulator: Simulator,
    /// The latest launches, which have not been run.
    waiting: Vec<Launch>,
    launches: Vec<LaunchEstimate>,
}

impl Estimator<'_> {
    fn estimate(&self, launch: &Launch) -> Result<LaunchEstimate> {
        let totals = self
            .whole
            .get(self.launches.len())
            .and_then(|whole| whole.totals);
        let options = Options {
            instructions: totals.map(|totals| totals.instructions),
            ..self.options.clone()
        };
        estimate_with(
            self.effort,
            self.gpu,
            launch,
            self.simulator.memory(),
            &options,
        )
    }
}

impl Gpu for Estimator<'_> {
    fn launch(&mut self, launch: Launch) -> Result<LaunchStatus> {
        let mut estimate = self.estimate(&launch)?;
        let waiting = &self.launches[self.launches.len() - self.waiting.len()..];
        if waiting.iter().any(|earlier| steers(earlier, &estimate)) {
            let instructions: f64 = waiting
                .iter()
                .map(|earlier| earlier.simulated_instructions)
                .sum();
            if instructions < MAX_EARLIER_INSTRUCTIONS {
                for earlier in std::mem::take(&mut self.waiting) {
                    self.simulator.launch(earlier)?;
                }
                estimate = self.estimate(&launch)?;
            } else {
                estimate.add_doubt(Doubt::EarlierLaunchSkipped);
            }
        }
        self.waiting.push(launch);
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
