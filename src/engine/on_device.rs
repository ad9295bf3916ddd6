//! Runs a job on a device, once the simulator has found it safe to send.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::gate::{self, GatedDevice};
use super::job::Job;
use super::run::Run;
use super::{assemble, grouping};
use crate::arch::{Arch, Shape};
use crate::device::{
    Abilities, Batch, BuildCache, Device, DeviceError, DeviceGpu, DeviceNote, Host, LaunchLog,
    LogRoom, Patience, Recording, Workload,
};
use crate::gpu::Gpu;
use crate::ir;
use crate::launch::Plan;
use crate::sim::Selection;
use crate::source::Result;
use crate::trace::{self, Ending, Mask, Origin, Trace, infer_idle};

/// Unless blocks are chosen, the first ones are recorded, up to these limits.
const MOST_RECORDED_THREADS: u64 = 16_384;
const MOST_RECORDED_BLOCKS: u64 = 512;
const NANOSECONDS_IN_A_MILLISECOND: f64 = 1e6;

#[derive(Clone)]
pub struct DeviceJob {
    /// An index, part of a name, or `auto`.
    pub name: String,
    /// Send the kernel even if the simulator finds that it could hang or crash the device.
    pub force: bool,
    pub time_limit: Duration,
    pub host: Host,
}

impl DeviceJob {
    pub const DEFAULT_SECONDS: u64 = 60;

    /// The device as a GPU for a whole program, and its name. Kernels see the warps of `arch`, and each launch must
    /// pass the gate. Another thread sets `cancelled` to stop whatever is running.
    pub fn open(&self, arch: &Arch, cancelled: Arc<AtomicBool>) -> Result<(Box<dyn Gpu>, String)> {
        let device = self.host.choose(&self.name)?;
        let name = device.name().to_string();
        let patience = self.patience(cancelled.clone());
        let gpu = DeviceGpu::open(&device, arch.warp_size, BuildCache::Used, patience)?;
        if self.force {
            return Ok((Box::new(gpu), name));
        }
        Ok((Box::new(GatedDevice::new(gpu, arch, cancelled)), name))
    }

    fn patience(&self, cancelled: Arc<AtomicBool>) -> Patience {
        Patience {
            time: self.time_limit,
            cancelled,
        }
    }
}

impl Default for DeviceJob {
    fn default() -> Self {
        DeviceJob {
            name: "auto".into(),
            force: false,
            host: Host::default(),
            time_limit: Duration::from_secs(Self::DEFAULT_SECONDS),
        }
    }
}

/// Jobs may be checked and built side by side, but one that is being timed has the device to itself.
static TIMING_TURN: std::sync::Mutex<()> = std::sync::Mutex::new(());

/// How long a plan's launches took together on a device, with no probes.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Timing {
    pub device: String,
    pub driver: String,
    pub date: String,
    pub runs: usize,
    pub median_ms: f64,
    pub min_ms: f64,
    pub max_ms: f64,
    /// From NVIDIA's compiler only.
    pub registers: Option<u32>,
    pub ptx: Option<String>,
}

/// A job that has been fitted to its device, and may be sent to it.
struct Admitted {
    plan: Plan,
    device: Device,
    workload: Workload,
    patience: Patience,
    notes: Vec<String>,
}

impl Admitted {
    /// For a kernel that is to run.
    fn through_gate(job: &Job, wanted: &DeviceJob) -> Result<Admitted> {
        Admitted::new(job, wanted, wanted.force)
    }

    /// For a kernel that is only to be built or shown, and so can do no harm.
    fn past_gate(job: &Job, wanted: &DeviceJob) -> Result<Admitted> {
        Admitted::new(job, wanted, true)
    }

    fn new(job: &Job, wanted: &DeviceJob, force: bool) -> Result<Admitted> {
        let mut request = job.request.clone();
        let mut plan = Plan::new(&job.input, &request)?;
        let device = wanted.host.choose(&wanted.name)?;
        let abilities = device.abilities();
        let fit =
            |plan: &Plan| Workload::fit(batch_of(plan), plan.arch.warp_size, &device, abilities);
        let mut workload = fit(&plan)?;

        let mut notes = gate::pass(job, force, &device, workload.abilities, &mut request)?;
        if !request.least_sizes.is_empty() {
            plan = Plan::new(&job.input, &request)?;
            workload = fit(&plan)?;
        }
        notes.extend(workload.note.iter().map(DeviceNote::to_string));
        if plan.fragment.is_none() {
            workload.file = Some(job.input.clone());
        }
        Ok(Admitted {
            plan,
            device,
            workload,
            patience: wanted.patience(job.limits.cancelled.clone()),
            notes,
        })
    }

    fn open(&self, cache: BuildCache) -> Result<DeviceGpu> {
        let warp_size = self.plan.arch.warp_size;
        DeviceGpu::open(&self.device, warp_size, cache, self.patience.clone())
    }

    fn empty_trace(&self, job: &Job) -> Trace {
        let origin = Origin::Device {
            device: self.device.name().into(),
            driver: self.device.description.driver.clone(),
            date: today(),
            inferred: !self.workload.abilities.true_masks(),
            live: true,
        };
        let mut trace = assemble::empty_trace(job, &self.plan, origin);
        for launch in 0..self.plan.launches.len() {
            trace
                .launches
                .push(assemble::empty_launch(&self.plan, launch));
        }
        trace.notes.extend_from_slice(&self.notes);
        trace
    }

    /// Runs the launches that `gpu` is prepared for, and gives their buffers and what they printed.
    fn run_from_start(&mut self, gpu: &mut DeviceGpu) -> Result<(Vec<Vec<u8>>, String)> {
        // A run takes the plan's bytes, and another run may follow.
        let buffers = self.plan.buffers.iter();
        let first_contents: Vec<_> = buffers.map(|buffer| buffer.bytes.clone()).collect();
        let results = self.plan.run_on(gpu)?;
        for (buffer, bytes) in self.plan.buffers.iter_mut().zip(first_contents) {
            buffer.bytes = bytes;
        }
        Ok((results.buffers, results.output))
    }

    /// Runs the launches with probes, and again with longer logs while those are too short.
    fn logs(&mut self, gpu: &mut DeviceGpu, selection: &Selection) -> Result<Vec<LaunchLog>> {
        let mut blocks = Vec::new();
        let mut threads = 0;
        for launch in &self.plan.launches {
            let chosen = blocks_to_record(launch.shape, selection);
            threads += launch.shape.block.count() * chosen.len() as u64;
            blocks.push(chosen);
        }
        let mut room = LogRoom::for_threads(threads);
        loop {
            gpu.prepare_recording(&self.workload, &blocks, room)?;
            self.run_from_start(gpu)?;
            let logs = gpu.take_logs();
            match room.grown_for(&logs) {
                Some(more) => room = more,
                None => return Ok(logs),
            }
        }
    }

    fn record(
        &mut self,
        gpu: &mut DeviceGpu,
        selection: &Selection,
        trace: &mut Trace,
    ) -> Result<()> {
        for (index, log) in self.logs(gpu, selection)?.into_iter().enumerate() {
            let call = &self.workload.batch.launches[index];
            let kernel = call.module.lowered(call.kernel)?;
            let launch = &mut trace.launches[index];
            launch.timetable = log.timetable;
            for recording in log.blocks {
                launch
                    .blocks
                    .push(self.block_of(recording, &kernel, &trace.sites)?);
            }
            launch.warp_size = recorded_warp_size(launch, self.workload.abilities);
            let notes = self.recording_notes(launch, selection);
            trace.notes.extend(notes.iter().map(DeviceNote::to_string));
        }
        Ok(())
    }

    fn block_of(
        &self,
        mut recording: Recording,
        kernel: &ir::Kernel,
        sites: &[trace::Site],
    ) -> Result<trace::Block> {
        if !self.workload.abilities.true_masks() {
            recording.regroup(|paths| {
                let groups = grouping::group(kernel, paths);
                groups.iter().map(|lanes| mask_of(lanes)).collect()
            });
        }
        let Some(mut block) = recording.into_block(sites.len()) else {
            let device = self.device.name().into();
            return Err(DeviceError::ContradictoryLogs { device }.into());
        };
        infer_idle(&mut block, sites);
        Ok(block)
    }

    fn recording_notes(&self, launch: &trace::Launch, selection: &Selection) -> Vec<DeviceNote> {
        let mut notes = Vec::new();
        if launch.warp_size != self.plan.arch.warp_size {
            notes.push(DeviceNote::OtherWarpSize {
                device: self.device.name().into(),
                own: launch.warp_size,
                usual: self.plan.arch.warp_size,
            });
        }
        let recorded = launch.blocks.len() as u64;
        let blocks = launch.shape.grid.count();
        if selection.blocks.is_none() && recorded < blocks {
            notes.push(DeviceNote::FirstBlocksOnly { recorded, blocks });
        }
        if launch
            .blocks
            .iter()
            .any(|block| block.ending == Ending::Cut)
        {
            notes.push(DeviceNote::LogFull);
        }
        notes
    }
}

fn batch_of(plan: &Plan) -> Batch {
    // A variable that results leave out is constant memory that the launch does not set.
    let shown = plan.buffers.iter().filter(|buffer| buffer.shown);
    Batch {
        launches: plan.calls(),
        set_variables: shown.filter_map(|buffer| buffer.variable).collect(),
    }
}

fn blocks_to_record(shape: Shape, selection: &Selection) -> Vec<u64> {
    let all = shape.grid.count();
    if let Some(chosen) = &selection.blocks {
        return chosen.range(..all).copied().collect();
    }
    let most = MOST_RECORDED_BLOCKS.min(MOST_RECORDED_THREADS / shape.block.count());
    (0..all.min(most)).collect()
}

fn mask_of(lanes: &[usize]) -> Mask {
    lanes.iter().map(|lane| 1 << lane).sum()
}

/// The device's own width where its masks are true. It is never less than a warp that was recorded.
fn recorded_warp_size(launch: &trace::Launch, abilities: Abilities) -> u32 {
    let mut size = match abilities.width {
        Some(width) if abilities.true_masks() && width != Abilities::WHOLE_ROW => width,
        _ => launch.warp_size,
    };
    for threads in launch.blocks.iter().flat_map(|block| &block.warps) {
        size = size.max(threads.len() as u32);
    }
    size
}

fn today() -> String {
    jiff::Timestamp::now().strftime("%Y-%m-%d").to_string()
}

/// The results come from a run with no probes, and the recording from a second run with them.
pub fn run(
    job: &Job,
    wanted: &DeviceJob,
    with_results: bool,
    selection: Option<&Selection>,
) -> Result<Run> {
    let mut admitted = Admitted::through_gate(job, wanted)?;
    let mut gpu = admitted.open(BuildCache::Used)?;
    let mut trace = admitted.empty_trace(job);
    let mut results = Vec::new();
    if with_results {
        let compiled = gpu.prepare(&admitted.workload)?;
        trace
            .notes
            .extend(compiled.note.iter().map(DeviceNote::to_string));
        (results, trace.output) = admitted.run_from_start(&mut gpu)?;
        trace.buffers = assemble::previews(&admitted.plan, &results);
    }
    if let Some(selection) = selection {
        admitted.record(&mut gpu, selection, &mut trace)?;
    }
    Ok(Run {
        outputs: Vec::new(),
        plan: admitted.plan,
        results,
        trace,
    })
}

impl Job {
    /// With the notes that go with it.
    pub fn time(&self, wanted: &DeviceJob) -> Result<(Timing, Vec<String>)> {
        let mut admitted = Admitted::through_gate(self, wanted)?;
        let mut gpu = admitted.open(BuildCache::Bypassed)?;
        let compiled = gpu.prepare_timing(&admitted.workload)?;
        let turn = TIMING_TURN.lock();
        admitted.plan.run_on(&mut gpu)?;
        drop(turn);

        let mut nanoseconds = gpu.take_nanoseconds();
        nanoseconds.sort_unstable();
        let runs = nanoseconds.len();
        let milliseconds = |time: Option<&u64>| {
            time.map_or(0.0, |&time| time as f64 / NANOSECONDS_IN_A_MILLISECOND)
        };
        let timing = Timing {
            device: admitted.device.name().into(),
            driver: admitted.device.description.driver,
            date: today(),
            runs,
            median_ms: milliseconds(nanoseconds.get(runs / 2)),
            min_ms: milliseconds(nanoseconds.first()),
            max_ms: milliseconds(nanoseconds.last()),
            registers: compiled.registers,
            ptx: compiled.ptx,
        };
        Ok((timing, admitted.notes))
    }

    /// NVIDIA's PTX for the kernel, and the registers that each thread takes. Nothing is run.
    pub fn compiled(&self, wanted: &DeviceJob) -> Result<(String, Option<u32>)> {
        let admitted = Admitted::past_gate(self, wanted)?;
        let mut gpu = admitted.open(BuildCache::Bypassed)?;
        let compiled = gpu.prepare_timing(&admitted.workload)?;
        let device = admitted.device.name().into();
        let ptx = compiled.ptx.ok_or(DeviceError::NoPtx { device })?;
        Ok((ptx, compiled.registers))
    }

    /// The OpenCL C that the device is sent. With no device, that for one with sub-groups.
    pub fn emit(&self, with_probes: bool) -> Result<String> {
        if let Some(wanted) = &self.device {
            return Admitted::past_gate(self, wanted)?
                .workload
                .source(with_probes);
        }
        let plan = Plan::new(&self.input, &self.request)?;
        Workload::portable(batch_of(&plan), plan.arch.warp_size).source(with_probes)
    }
}
