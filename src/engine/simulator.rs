//! The simulator as a [`Gpu`]: global memory, and the observers that listen to each launch.

use std::sync::Arc;

use crate::arch::Arch;
use crate::check::{self, Checker, Fault, UndefinedBytes};
use crate::gpu::{
    BufferId, BufferInfo, ByteSet, Contents, DeviceAddress, Gpu, Launch, LaunchStatus,
};
use crate::sim::{
    self, BlockwideEngine, BufferFootprint, CleanRun, Doubt, FootprintRecorder, FootprintScope,
    GlobalMemory, LaunchContext, Limits, Observers, PathSummariser, PrintfBuffer, Profiler,
    Recorder, Schedule, Selection, Stop, Storage, Wanted,
};
use crate::source::Result;
use crate::trace;

/// What listens to a simulation, besides a recording.
#[derive(Clone, Copy, Default)]
pub struct Watch {
    pub checks: bool,
    /// Of the blocks that are recorded, or else of all.
    pub costs: bool,
    pub paths: bool,
}

impl Watch {
    pub const CHECKS: Watch = Watch {
        checks: true,
        costs: false,
        paths: false,
    };

    pub const CHECKS_AND_COSTS: Watch = Watch {
        costs: true,
        ..Watch::CHECKS
    };
}

/// How the next launches run. A client may change these between launches.
#[derive(Clone, Default)]
pub struct SimulatorOptions {
    pub schedule: Schedule,
    pub limits: Limits,
    pub watch: Watch,
    /// The blocks to record.
    pub selection: Option<Selection>,
    /// This many launches run on past the deadline, because a later one is to be recorded.
    pub uninterrupted_launches: usize,
    /// The buffers in which to note the bytes that each launch touches.
    pub footprints: FootprintScope,
}

/// What the simulator learnt from one launch.
pub struct LaunchReport {
    pub context: Arc<LaunchContext>,
    pub trace: trace::Launch,
    /// One for each cause, in the order in which to report them. `context` gives them their words.
    pub faults: Vec<Fault>,
    /// Faults that share their cause with one of `faults`, and so need no report. They can still endanger a device.
    pub folded_faults: Vec<Fault>,
    /// Why the launch did not run to its end.
    pub stop: Option<Stop>,
    /// The checks ended early: at the deadline, or a while after they had found an error.
    pub is_partly_checked: bool,
    pub footprints: Vec<BufferFootprint>,
}

pub struct Simulator {
    pub options: SimulatorOptions,
    arch: Arc<Arch>,
    memory: GlobalMemory,
    undefined: UndefinedBytes,
    output: PrintfBuffer,
    blockwide: BlockwideEngine,
    launches: usize,
    reports: Vec<LaunchReport>,
}

impl Simulator {
    pub fn new(arch: Arch, options: SimulatorOptions) -> Simulator {
        Simulator {
            options,
            arch: Arc::new(arch),
            memory: GlobalMemory::default(),
            undefined: UndefinedBytes::default(),
            output: PrintfBuffer::default(),
            blockwide: BlockwideEngine::default(),
            launches: 0,
            reports: Vec::new(),
        }
    }

    /// The reports of the launches since the last call, in order.
    pub fn take_reports(&mut self) -> Vec<LaunchReport> {
        std::mem::take(&mut self.reports)
    }

    /// Tells whether the kernels printed too much, or with the wrong conversions.
    pub fn output(&self) -> &PrintfBuffer {
        &self.output
    }

    /// A buffer's own bytes, which spares a large copy a second one.
    pub fn bytes(&self, from: DeviceAddress, length: u64) -> &[u8] {
        self.memory.bytes(from, length as usize)
    }

    /// The same, for a caller that will write them all.
    pub fn bytes_to_write(&mut self, to: DeviceAddress, length: u64) -> &mut [u8] {
        self.undefined.define(to, length);
        self.memory.bytes_mut(to, length as usize)
    }

    pub fn memory(&self) -> &GlobalMemory {
        &self.memory
    }

    pub fn info_mut(&mut self, buffer: BufferId) -> &mut BufferInfo {
        self.memory.info_mut(buffer)
    }

    /// The bytes of a buffer that nothing has written, if there are any.
    pub fn unwritten_in(&self, buffer: BufferId) -> Option<&ByteSet> {
        self.undefined.unwritten_in(buffer)
    }

    /// The bytes of a buffer in which a kernel has stored an undefined value, if there are any.
    pub fn poisoned_in(&self, buffer: BufferId) -> Option<&ByteSet> {
        self.undefined.poisoned_in(buffer)
    }

    /// Takes a whole buffer as written, so that no later read of it is a fault.
    pub fn take_as_defined(&mut self, buffer: BufferId) {
        self.undefined.forget(buffer);
    }

    fn simulate(&mut self, context: LaunchContext) -> LaunchReport {
        let mut limits = self.options.limits.clone();
        if context.index < self.options.uninterrupted_launches {
            limits.deadline = None;
        }
        match self.run_blockwide(&context, &limits) {
            Ok(run) => self.finish_clean_run(context, limits, run),
            Err(doubt) => self.interpret(context, limits, doubt),
        }
    }

    fn run_blockwide(
        &mut self,
        context: &LaunchContext,
        limits: &Limits,
    ) -> std::result::Result<CleanRun, Doubt> {
        let options = &self.options;
        let needs_events = options.selection.is_some() || options.watch.paths;
        if needs_events || options.schedule != Schedule::InOrder || limits.plain {
            return Err(Doubt::Unsupported);
        }
        let buffers = 0..self.memory.buffers().count();
        let undefined: Vec<_> = buffers
            .map(|buffer| self.undefined.sets_of(buffer))
            .collect();
        let footprints = FootprintRecorder::new(context, &self.memory, options.footprints);
        let wanted = Wanted {
            checks: options.watch.checks.then_some(&undefined),
            costs: options.watch.costs,
            footprints: footprints.as_ref(),
        };
        self.blockwide
            .run(context, &mut self.memory, limits, &wanted)
    }

    fn finish_clean_run(
        &mut self,
        context: LaunchContext,
        limits: Limits,
        run: CleanRun,
    ) -> LaunchReport {
        let mut stop = None;
        if run.needs_results {
            let memory = &mut self.memory;
            let schedule = &self.options.schedule;
            stop = sim::run(&context, memory, &mut self.output, limits, None, schedule).stop;
        }
        for (buffer, bytes) in run.defined {
            let offset = bytes.start;
            self.undefined
                .define(DeviceAddress { buffer, offset }, bytes.end - offset);
        }
        if !self.options.watch.checks {
            self.take_writes_as_defined(&context);
        }
        let trace = trace::Launch {
            totals: stop.is_none().then_some(run.totals),
            costs: run.costs,
            ..self.empty_trace(&context)
        };
        let faults = check::faults_of_launch(&context, None, stop.as_ref(), &self.options.limits);
        LaunchReport {
            context: Arc::new(context),
            trace,
            faults: faults.reported,
            folded_faults: faults.folded,
            stop,
            is_partly_checked: false,
            footprints: run.footprints,
        }
    }

    fn empty_trace(&self, context: &LaunchContext) -> trace::Launch {
        trace::Launch {
            shape: context.shape(),
            warp_size: self.arch.warp_size,
            lockstep: !self.arch.independent_threads,
            ..trace::Launch::default()
        }
    }

    /// For when no check saw which bytes a kernel wrote, so that none may be blamed later.
    fn take_writes_as_defined(&mut self, context: &LaunchContext) {
        for buffer in context.buffers_written() {
            self.undefined.forget(buffer);
        }
    }

    /// `doubt` is why the block-wide engine did not run it.
    fn interpret(&mut self, context: LaunchContext, limits: Limits, doubt: Doubt) -> LaunchReport {
        let empty_trace = self.empty_trace(&context);
        let options = &self.options;
        let watch = options.watch;
        let selection = options.selection.as_ref();
        let counted_blocks = selection.and_then(|selection| selection.blocks.as_ref());
        let mut recorder = selection.map(|selection| Recorder::new(&context, selection));
        let mut checker = watch
            .checks
            .then(|| Checker::new(&context, &mut self.undefined, options.limits.deadline));
        if let Some(checker) = &mut checker {
            checker.expects_step_limit = doubt == Doubt::StepLimit;
        }
        let mut profiler = watch.costs.then(|| Profiler::new(&context, counted_blocks));
        let mut summariser = watch.paths.then(|| PathSummariser::new(&context));
        let mut footprints = FootprintRecorder::new(&context, &self.memory, options.footprints);
        let mut observers = Observers::default();
        observers.add(recorder.as_mut());
        observers.add(checker.as_mut());
        observers.add(profiler.as_mut());
        observers.add(summariser.as_mut());
        observers.add(footprints.as_mut());
        let outcome = sim::run(
            &context,
            &mut self.memory,
            &mut self.output,
            limits,
            observers.observer(),
            &options.schedule,
        );

        let footprints = footprints.map_or(Vec::new(), FootprintRecorder::finish);
        let stop = outcome.stop;
        let mut trace = trace::Launch {
            totals: stop.is_none().then_some(outcome.totals),
            costs: profiler.map(|profiler| profiler.costs),
            paths: summariser.map_or(Vec::new(), |summariser| summariser.threads),
            timetable: outcome.timetable,
            offer: outcome.offer,
            ..empty_trace
        };
        if let Some(recorder) = recorder {
            recorder.finish(&mut trace);
        }

        let has_seen_all = checker.as_ref().is_some_and(|checker| !checker.is_partial);
        let is_partly_checked = match stop {
            Some(Stop::OutOfTime) => watch.checks,
            // What an endless loop would do in its later iterations needs no mention.
            Some(Stop::StepLimit(_)) => false,
            _ => watch.checks && !has_seen_all,
        };
        let faults = check::faults_of_launch(&context, checker, stop.as_ref(), &options.limits);
        if !has_seen_all || is_partly_checked {
            self.take_writes_as_defined(&context);
        }
        LaunchReport {
            context: Arc::new(context),
            trace,
            faults: faults.reported,
            folded_faults: faults.folded,
            stop,
            is_partly_checked,
            footprints,
        }
    }
}

impl Gpu for Simulator {
    fn allocate(&mut self, info: BufferInfo, contents: Contents) -> Result<BufferId> {
        Ok(match contents {
            Contents::Bytes(bytes) => self.memory.allocate(info, bytes),
            Contents::Shared(mapping) => self.memory.allocate(info, Storage::Shared(mapping)),
            Contents::Undefined(length) => {
                let buffer = self.memory.allocate(info, vec![0; length as usize]);
                self.undefined.add(buffer, length);
                buffer
            }
        })
    }

    fn free(&mut self, buffer: BufferId) {
        self.undefined.forget(buffer);
        self.memory.free(buffer);
    }

    fn write(&mut self, to: DeviceAddress, bytes: &[u8]) -> Result<()> {
        let target = self.bytes_to_write(to, bytes.len() as u64);
        target.copy_from_slice(bytes);
        Ok(())
    }

    fn read(&mut self, from: DeviceAddress, bytes: &mut [u8]) -> Result<()> {
        bytes.copy_from_slice(self.bytes(from, bytes.len() as u64));
        Ok(())
    }

    fn copy(&mut self, to: DeviceAddress, from: DeviceAddress, length: u64) -> Result<()> {
        self.memory.copy(to, from, length as usize);
        let buffer_length = self.memory.length(to.buffer);
        self.undefined.copy(to, from, length, buffer_length);
        Ok(())
    }

    fn take(&mut self, buffer: BufferId) -> Result<Vec<u8>> {
        self.undefined.forget(buffer);
        Ok(self.memory.free(buffer))
    }

    /// The launch runs at once, so it has ended when this returns.
    fn launch(&mut self, launch: Launch) -> Result<LaunchStatus> {
        let context = LaunchContext::new(self.launches, launch, self.arch.clone(), &self.memory)?;
        self.launches += 1;
        let report = self.simulate(context);
        let status = match report.stop {
            Some(_) => LaunchStatus::Stopped,
            None => LaunchStatus::Accepted,
        };
        self.reports.push(report);
        Ok(status)
    }

    fn wait(&mut self) -> Result<String> {
        Ok(std::mem::take(&mut self.output.text))
    }
}
