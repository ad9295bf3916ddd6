//! Keeps from a device the kernels that could hang or crash it, by checking them on a model of that device.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::{Duration, Instant};

use super::error::EngineError;
use super::job::{Job, is_warp_size};
use super::note::RunNote;
use super::simulate::simulate_request;
use super::simulation::{LaunchFault, Simulation};
use super::simulator::{Simulator, SimulatorOptions, Watch};
use crate::arch::Arch;
use crate::device::{Abilities, Device, DeviceGpu};
use crate::gpu::{
    Argument, BufferId, BufferInfo, Contents, DeviceAddress, Gpu, Launch, LaunchStatus,
};
use crate::lang::Input;
use crate::lang::token::Name;
use crate::launch::{Lack, Request, choose_arch};
use crate::sim::{Limits, Schedule};
use crate::source::{Error, Result};
use crate::trace::Trace;

const CHECKING_TIME: Duration = Duration::from_secs(2);

/// An NVIDIA device that gives a lower compute capability, or none, is modelled as this one.
const OLDEST_COMPUTE_CAPABILITY: u32 = 52;

/// Gives the notes for a kernel that may be sent, and leaves in `request` the sizes that it needs.
///
/// With `force`, any kernel may be sent.
pub fn pass(
    job: &Job,
    force: bool,
    device: &Device,
    abilities: Abilities,
    request: &mut Request,
) -> Result<Vec<String>> {
    let mut model = model_of(device, abilities, request);
    let checked = check(job, &mut model);
    request.least_sizes = model.least_sizes.clone();
    if force {
        return Ok(Vec::new());
    }
    let checked = checked?;
    if let Some(refusal) = refusal(job, &model, &checked, &device.description.name) {
        return Err(checked.run.plan.error(refusal.diagnostic()));
    }
    let notes = notes(&checked.run.trace);
    Ok(notes.iter().map(RunNote::to_string).collect())
}

/// The request that makes the simulator behave like the device, and do without what the device may lack.
fn model_of(device: &Device, abilities: Abilities, request: &Request) -> Request {
    let description = &device.description;
    let mut model = request.clone();
    model.lacks.clear();
    if !abilities.independent_threads {
        model.lacks.push(Lack::IndependentThreads);
    }
    if !description.is_gpu {
        model.lacks.push(Lack::WarpsTakingTurns);
    }
    if device.is_nvidia() {
        model.arch = nvidia_generation(description.compute_capability);
        model.multiprocessors = Some(description.compute_units.max(1));
    } else {
        model.lacks.push(Lack::ResidentBlocks);
        model.lacks.push(Lack::BarriersCountingExits);
    }
    if let Some(width) = abilities.width
        && abilities.true_masks()
        && is_warp_size(width)
    {
        model.warp_size = Some(width);
    }
    model
}

/// The name of the newest architecture that is no newer than a compute capability such as 86.
fn nvidia_generation(compute_capability: u32) -> Option<String> {
    let cuda_arch = 10 * compute_capability.max(OLDEST_COMPUTE_CAPABILITY);
    let newest = Arch::all()
        .iter()
        .filter(|arch| arch.name.starts_with("sm_") && arch.cuda_arch() <= cuda_arch)
        .max_by_key(|arch| arch.cuda_arch())?;
    Some(newest.name.clone())
}

/// Runs the job on the model with every check, for a moment at most.
fn check(job: &Job, model: &mut Request) -> Result<Simulation> {
    let mut job = job.simulated(Watch::CHECKS);
    job.schedule = Schedule::InOrder;
    job.limits.deadline = Some(Instant::now() + CHECKING_TIME);
    simulate_request(&job, None, model)
}

/// A fault that could hang or crash a device. One that was folded into a harmless finding counts too.
fn danger(checked: &Simulation) -> Option<&LaunchFault> {
    let faults = checked.faults.iter();
    let dangers = faults.filter(|each| each.fault.endangers_device());
    // One that `check` reports is the easier to look into.
    dangers.min_by_key(|each| each.finding.is_none())
}

/// Why the kernel may not be sent to `device`, given how it fared on the model.
fn refusal(job: &Job, model: &Request, checked: &Simulation, device: &str) -> Option<EngineError> {
    let danger = danger(checked)?;
    let finding = danger.fault.to_finding(&danger.context);
    let device = device.to_string();
    Some(match lack_to_blame(job, model) {
        Some(lack) => EngineError::DeviceLacks {
            device,
            lack,
            finding,
        },
        None => EngineError::UnsafeForDevice { device, finding },
    })
}

/// If the kernel is safe on a machine that lacks nothing, the first of the model's lacks that alone makes it unsafe.
fn lack_to_blame(job: &Job, model: &Request) -> Option<Lack> {
    let is_safe_with = |lacks: &[Lack]| {
        let mut model = model.clone();
        model.lacks = lacks.to_vec();
        check(job, &mut model).is_ok_and(|checked| danger(&checked).is_none())
    };
    if model.lacks.is_empty() || !is_safe_with(&[]) {
        return None;
    }
    let mut lacks = model.lacks.iter().copied();
    lacks.find(|&lack| !is_safe_with(&[lack]))
}

/// What the user should know about a kernel that is sent.
fn notes(trace: &Trace) -> Vec<RunNote> {
    let mut notes = Vec::new();
    for finding in trace.findings.iter().filter(|each| each.is_error()) {
        notes.push(RunNote::ResultsMayVary {
            kind: finding.kind,
            lines: finding.lines.clone(),
        });
    }
    if trace.is_partly_checked {
        notes.push(RunNote::SentPartlyChecked);
    }
    notes
}

/// A device behind the gate, for a client whose launches are not known ahead. Each launch is first tried on the model,
/// with a copy of the memory that it can reach, until its kernel has had its time for checking.
pub struct GatedDevice {
    gpu: DeviceGpu,
    /// The machine that the client asks for.
    request: Request,
    cancelled: Arc<AtomicBool>,
    buffers: HashMap<BufferId, BufferInfo>,
    time_spent: HashMap<Name, Duration>,
}

impl GatedDevice {
    pub fn new(gpu: DeviceGpu, arch: &Arch, cancelled: Arc<AtomicBool>) -> GatedDevice {
        let request = Request {
            arch: Some(arch.name.clone()),
            warp_size: Some(arch.warp_size),
            ..Request::default()
        };
        GatedDevice {
            gpu,
            request,
            cancelled,
            buffers: HashMap::new(),
            time_spent: HashMap::new(),
        }
    }

    fn check(&mut self, mut launch: Launch, abilities: Abilities, deadline: Instant) -> Result<()> {
        let model = model_of(self.gpu.device(), abilities, &self.request);
        let options = SimulatorOptions {
            schedule: Schedule::InOrder,
            watch: Watch::CHECKS,
            limits: Limits {
                deadline: Some(deadline),
                cancelled: self.cancelled.clone(),
                ..Limits::default()
            },
            ..SimulatorOptions::default()
        };
        let mut simulator = Simulator::new(choose_arch(&Input::default(), &model)?, options);
        let mut copies = HashMap::new();
        for buffer in buffers_mut(&mut launch) {
            if !copies.contains_key(buffer) {
                copies.insert(*buffer, self.copy_into(&mut simulator, *buffer)?);
            }
            *buffer = copies[buffer];
        }
        simulator.launch(launch)?;

        let report = simulator.take_reports().pop().ok_or_else(Error::own_bug)?;
        let mut faults = report.faults.iter().chain(&report.folded_faults);
        let Some(danger) = faults.find(|fault| fault.endangers_device()) else {
            return Ok(());
        };
        Err(Error::from(EngineError::UnsafeForDevice {
            device: self.gpu.device().name().into(),
            finding: danger.to_finding(&report.context),
        }))
    }

    fn copy_into(&mut self, simulator: &mut Simulator, buffer: BufferId) -> Result<BufferId> {
        let info = self.buffers[&buffer].clone();
        let mut bytes = vec![0; self.gpu.length(buffer) as usize];
        self.gpu
            .read(DeviceAddress { buffer, offset: 0 }, &mut bytes)?;
        simulator.allocate(info, Contents::Bytes(bytes))
    }
}

/// Each place where a launch names a buffer.
fn buffers_mut(launch: &mut Launch) -> Vec<&mut BufferId> {
    let mut buffers: Vec<_> = launch
        .variables
        .iter_mut()
        .map(|(_, buffer)| buffer)
        .collect();
    for argument in &mut launch.arguments {
        if let Argument::Value { pointers, .. } = argument {
            buffers.extend(pointers.iter_mut().map(|(_, buffer)| buffer));
        }
    }
    buffers
}

impl Gpu for GatedDevice {
    fn allocate(&mut self, info: BufferInfo, contents: Contents) -> Result<BufferId> {
        let buffer = self.gpu.allocate(info.clone(), contents)?;
        self.buffers.insert(buffer, info);
        Ok(buffer)
    }

    fn free(&mut self, buffer: BufferId) {
        self.gpu.free(buffer);
    }

    fn write(&mut self, to: DeviceAddress, bytes: &[u8]) -> Result<()> {
        self.gpu.write(to, bytes)
    }

    fn read(&mut self, from: DeviceAddress, bytes: &mut [u8]) -> Result<()> {
        self.gpu.read(from, bytes)
    }

    fn copy(&mut self, to: DeviceAddress, from: DeviceAddress, length: u64) -> Result<()> {
        self.gpu.copy(to, from, length)
    }

    fn take(&mut self, buffer: BufferId) -> Result<Vec<u8>> {
        self.gpu.take(buffer)
    }

    fn launch(&mut self, launch: Launch) -> Result<LaunchStatus> {
        let workload = self.gpu.fit(&launch)?;
        let kernel = launch.function().name.clone();
        let spent = self.time_spent.get(&kernel).copied().unwrap_or_default();
        if spent < CHECKING_TIME {
            let start = Instant::now();
            self.check(
                launch.clone(),
                workload.abilities,
                start + (CHECKING_TIME - spent),
            )?;
            self.time_spent.insert(kernel, spent + start.elapsed());
        }
        self.gpu.prepare(&workload)?;
        self.gpu.launch(launch)
    }

    fn wait(&mut self) -> Result<String> {
        self.gpu.wait()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::check::testing::TestKernel;
    use crate::trace::Kind;

    #[derive(Debug, PartialEq)]
    enum Decision {
        Sent(Vec<RunNote>),
        Unsafe(Kind),
        Lacks(Lack),
    }

    /// What the gate does with a kernel, for a device that has these lacks.
    fn decide(kernel: &TestKernel, lacks: &[Lack]) -> Decision {
        let job = &kernel.job;
        let mut model = job.request.clone();
        model.lacks = lacks.to_vec();
        let checked = check(job, &mut model).unwrap_or_else(|error| panic!("{error}"));
        match refusal(job, &model, &checked, "a device") {
            None => Decision::Sent(notes(&checked.run.trace)),
            Some(EngineError::UnsafeForDevice { finding, .. }) => Decision::Unsafe(finding.kind),
            Some(EngineError::DeviceLacks { lack, .. }) => Decision::Lacks(lack),
            Some(other) => panic!("{:?}", other.diagnostic()),
        }
    }

    #[test]
    fn a_fault_that_only_changes_results_is_sent_with_a_note() {
        let cases = [
            ("x[0] = t;", Kind::Race),
            ("x[t] = 1 / t;", Kind::DivideByZero),
            ("int u; if (u) x[t] = 1;", Kind::Uninitialized),
            (
                "int u; x[t] = u; x[t] = t; y[x[t]] = 1;",
                Kind::Uninitialized,
            ),
        ];
        for (body, kind) in cases {
            let note = RunNote::ResultsMayVary {
                kind,
                lines: vec![1],
            };
            assert_eq!(
                decide(&TestKernel::cuda(body), &[]),
                Decision::Sent(vec![note]),
                "{body}"
            );
        }
    }

    #[test]
    fn a_fault_that_can_crash_or_hang_is_kept_back() {
        let cases = [
            ("x[t - 1] = 1;", Kind::OutOfBounds),
            ("if (t < 32) __syncthreads();", Kind::BarrierDivergence),
            ("while (atomicAdd(x, 0) == 0) {}", Kind::Deadlock),
        ];
        for (body, kind) in cases {
            let kernel = TestKernel::cuda(body).shape(1, 64);
            assert_eq!(decide(&kernel, &[]), Decision::Unsafe(kind), "{body}");
        }
    }

    #[test]
    fn an_undefined_address_is_kept_back_whatever_hides_it() {
        let cases = [
            ("nothing", "int u; x[t + u] = 1;"),
            ("an earlier use", "int u; if (u >= 0) x[t + u] = 1;"),
            (
                "another value from its line",
                "int u, v = 0, a[1]; if (a[0]) v = 1; x[t + u] = v;",
            ),
            (
                "a race",
                "__shared__ int s[64]; s[t] = t; x[t + s[63 - t]] = 1;",
            ),
            (
                "a trip through a buffer",
                "int u; y[t] = u; x[t + y[t]] = 1;",
            ),
        ];
        for (hidden_by, body) in cases {
            let kernel = TestKernel::cuda(body).shape(1, 64);
            assert_eq!(
                decide(&kernel, &[]),
                Decision::Unsafe(Kind::Uninitialized),
                "{hidden_by}"
            );
        }
    }

    #[test]
    fn an_undefined_address_in_a_later_launch_is_kept_back() {
        let bodies = [
            "int u; if (gridDim.x == 1) x[t] = u; else x[b * 32 + t + u] = 1;",
            "int u; if (gridDim.x == 1) y[t] = u; else x[b * 32 + t + y[t]] = 1;",
        ];
        for body in bodies {
            let mut kernel = TestKernel::cuda(body);
            kernel
                .job
                .request
                .launches
                .push("k<<<2, 32>>>(x, y)".into());
            assert_eq!(
                decide(&kernel, &[]),
                Decision::Unsafe(Kind::Uninitialized),
                "{body}"
            );
        }
    }

    #[test]
    fn a_hang_that_only_the_device_causes_names_what_it_lacks() {
        let kernel =
            TestKernel::cuda("while (atomicCAS(x, 0, 1)) {} atomicExch(x, 0);").shape(1, 4);
        assert_eq!(decide(&kernel, &[]), Decision::Sent(Vec::new()));
        let lacks = [Lack::ResidentBlocks, Lack::IndependentThreads];
        assert_eq!(
            decide(&kernel, &lacks),
            Decision::Lacks(Lack::IndependentThreads)
        );
    }

    #[test]
    fn a_kernel_that_was_not_checked_to_its_end_is_sent_with_a_note() {
        // The deadline is looked at only now and then, so a short kernel would be checked to its end.
        let kernel = TestKernel::cuda("for (int i = 0; i < 1000000; i++) x[t] ^= i;");
        let mut job = kernel.job.simulated(Watch::CHECKS);
        job.limits.deadline = Some(Instant::now() - CHECKING_TIME);
        let checked = simulate_request(&job, None, &mut job.request.clone());
        assert_eq!(
            notes(&checked.unwrap().run.trace),
            [RunNote::SentPartlyChecked]
        );
    }

    #[test]
    fn an_nvidia_device_is_modelled_by_the_newest_generation_that_is_no_newer() {
        assert_eq!(nvidia_generation(90).as_deref(), Some("sm_90"));
        assert_eq!(nvidia_generation(62).as_deref(), Some("sm_61"));
        assert_eq!(nvidia_generation(0).as_deref(), Some("sm_52"));
    }
}
