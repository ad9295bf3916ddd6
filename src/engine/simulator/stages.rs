//! Shares one launch between the block-wide engine and the interpreter, which alone can report a fault.
//!
//! | The engine finds | The interpreter then |
//! |---|---|
//! | Nothing | Does nothing |
//! | Only what earns a warning | Checks the blocks up to the first example |
//! | Results that depend on the order of warps | Works them out, with no observer |
//! | A doubt, late in the launch | Goes on from that block |
//! | A doubt early on | Runs it all |
//!
//! [`super::recording`] shares a launch that is recorded.

use std::ops::Range;
use std::sync::Arc;

use super::{LaunchReport, Simulator};
use crate::check::{self, Checker, CutShort, UndefinedBytes};
use crate::gpu::{BufferId, DeviceAddress};
use crate::sim::{
    self, CleanRun, Doubt, DoubtedBlock, FootprintRecorder, FootprintScope, LaunchContext, Limits,
    Observers, PathSummariser, PrintfBuffer, Profiler, Recorder, Schedule, Stop, TouchedBytes,
    Wanted,
};
use crate::trace;

/// Clean blocks that took fewer steps than this are as quickly interpreted again.
const MIN_SKIPPED_STEPS: u64 = 1 << 14;
/// Skipping them needs a copy of the buffers, which must cost much less than checking those steps would.
const COPIED_BYTES_PER_STEP: u64 = 32;

/// The interpreter follows an endless loop for at least this long, to find which thread is in it.
const ENDLESS_STEPS: u64 = 1_000_000;

/// Some blocks for the interpreter to run.
struct Stage {
    blocks: Range<u64>,
    /// Why the block-wide engine left them, if it did.
    doubted: Option<DoubtedBlock>,
    /// What came of the blocks before them.
    earlier: Option<LaunchReport>,
}

impl Stage {
    fn of(blocks: Range<u64>) -> Stage {
        Stage {
            blocks,
            doubted: None,
            earlier: None,
        }
    }
}

/// All that a launch can change.
struct Snapshot {
    buffers: Vec<(BufferId, Box<[u8]>)>,
    undefined: UndefinedBytes,
    output: PrintfBuffer,
}

impl Simulator {
    pub(super) fn simulate(&mut self, context: Arc<LaunchContext>) -> LaunchReport {
        let blocks = 0..context.shape().grid.count();
        if self.options.selection.is_some() {
            let report = self.record_clean_launch(&context);
            return report.unwrap_or_else(|| self.interpret(&context, Stage::of(blocks)));
        }
        let doubted = match self.run_blockwide(&context, blocks.clone()) {
            Ok(run) => return self.complete(&context, run),
            Err(doubted) => doubted,
        };
        if let Some(report) = self.skip_clean_blocks(&context, doubted) {
            return report;
        }
        let stage = Stage {
            doubted: Some(doubted),
            ..Stage::of(blocks)
        };
        self.interpret(&context, stage)
    }

    pub(super) fn limits(&self, context: &LaunchContext) -> Limits {
        let mut limits = self.options.limits.clone();
        if context.index < self.options.uninterrupted_launches {
            limits.deadline = None;
        }
        limits
    }

    pub(super) fn run_blockwide(
        &mut self,
        context: &LaunchContext,
        blocks: Range<u64>,
    ) -> Result<CleanRun, DoubtedBlock> {
        let options = &self.options;
        let limits = self.limits(context);
        if options.watch.paths || options.schedule != Schedule::InOrder || limits.plain {
            return Err(Doubt::Unsupported.into());
        }
        let buffers = 0..self.memory.buffers().count();
        let undefined = Vec::from_iter(buffers.map(|buffer| self.undefined.sets_of(buffer)));
        let footprints = FootprintRecorder::new(context, &self.memory, options.footprints);
        let leaves_blocks = blocks.end < context.shape().grid.count();
        let wanted = Wanted {
            checks: options.watch.checks.then_some(&undefined),
            costs: options.watch.costs && options.chosen_blocks().is_none(),
            footprints: footprints.as_ref(),
            touched: options.watch.outputs || (options.watch.checks && leaves_blocks),
            marks: None,
            withheld_results: options.selection.is_some(),
        };
        self.blockwide
            .run(context, blocks, &mut self.memory, &limits, &wanted)
    }

    /// Does what a clean run has left undone.
    pub(super) fn complete(
        &mut self,
        context: &Arc<LaunchContext>,
        mut run: CleanRun,
    ) -> LaunchReport {
        let mut report = self.empty_report(context);
        if run.blocks_to_check > 0 {
            report = self.interpret(context, Stage::of(0..run.blocks_to_check));
        }
        if !run.has_results() && report.stop.is_none() {
            report.stop = self.work_out_results(context, &mut run);
        }
        if report.stop.is_some() {
            // Only time can have stopped it, and then the memory is no longer the one that was checked.
            report.trace.totals = None;
            report.is_partly_checked = self.options.watch.checks;
            self.take_writes_as_defined(context);
            return report;
        }
        for (buffer, bytes) in run.defined {
            let offset = bytes.start;
            self.undefined
                .define(DeviceAddress { buffer, offset }, bytes.end - offset);
        }
        if !self.options.watch.checks {
            self.take_writes_as_defined(context);
        }
        report.trace.totals = Some(run.totals);
        report.trace.costs = run.costs;
        report.footprints = run.footprints;
        report.touched = run.touched;
        report
    }

    /// Gives memory the results of the blocks that the checks have not run.
    fn work_out_results(&mut self, context: &LaunchContext, run: &mut CleanRun) -> Option<Stop> {
        if run.release_results(&mut self.memory) {
            return None;
        }
        let limits = self.limits(context);
        let outcome = sim::run_blocks(
            context,
            run.blocks_to_check..run.blocks.end,
            &mut self.memory,
            &mut self.output,
            limits,
            None,
            &Schedule::InOrder,
        );
        outcome.stop
    }

    /// Interprets only the blocks from the doubted one on. With `None`, nothing has changed.
    fn skip_clean_blocks(
        &mut self,
        context: &Arc<LaunchContext>,
        doubted: DoubtedBlock,
    ) -> Option<LaunchReport> {
        // Blocks that poll take turns, so the first need not end before the later ones start.
        if doubted.block == 0
            || doubted.doubt == Doubt::Stopped
            || doubted.earlier_steps < MIN_SKIPPED_STEPS
            || context.kernel.polls()
        {
            return None;
        }
        let mut snapshot = None;
        if self.options.watch.checks {
            snapshot = Some(self.snapshot(context, doubted.earlier_steps * COPIED_BYTES_PER_STEP)?);
        }
        let clean = self.run_blockwide(context, 0..doubted.block);
        // The example of a warning might be bettered by a later block, which needs both to be checked together.
        let run = clean.ok().filter(|run| run.blocks_to_check == 0)?;
        let earlier = self.complete(context, run);
        if earlier.stop.is_some() {
            return Some(earlier);
        }
        let stage = Stage {
            blocks: doubted.block..context.shape().grid.count(),
            doubted: Some(doubted),
            earlier: Some(earlier),
        };
        let report = self.interpret(context, stage);
        if report.cut_short == Some(CutShort::MetEarlierBlock) {
            self.restore(snapshot?);
            return None;
        }
        Some(report)
    }

    /// Gives `None` if the buffers that the kernel may write hold more than `max_bytes`, or there is no room.
    fn snapshot(&self, context: &LaunchContext, max_bytes: u64) -> Option<Snapshot> {
        let lengths = context
            .buffers_written()
            .map(|buffer| self.memory.length(buffer));
        if lengths.sum::<u64>() > max_bytes {
            return None;
        }
        let mut buffers = Vec::new();
        for buffer in context.buffers_written() {
            let bytes = self.bytes(
                DeviceAddress { buffer, offset: 0 },
                self.memory.length(buffer),
            );
            buffers.push((buffer, sim::try_copy(bytes)?));
        }
        Some(Snapshot {
            buffers,
            undefined: self.undefined.clone(),
            output: self.output.clone(),
        })
    }

    fn restore(&mut self, snapshot: Snapshot) {
        for (buffer, bytes) in snapshot.buffers {
            let start = DeviceAddress { buffer, offset: 0 };
            self.memory
                .bytes_mut(start, bytes.len())
                .copy_from_slice(&bytes);
        }
        self.undefined = snapshot.undefined;
        self.output = snapshot.output;
    }

    fn empty_report(&self, context: &Arc<LaunchContext>) -> LaunchReport {
        LaunchReport {
            context: context.clone(),
            trace: trace::Launch {
                shape: context.shape(),
                warp_size: self.arch.warp_size,
                lockstep: !self.arch.independent_threads,
                ..trace::Launch::default()
            },
            faults: Vec::new(),
            folded_faults: Vec::new(),
            stop: None,
            is_partly_checked: false,
            cut_short: None,
            footprints: Vec::new(),
            touched: TouchedBytes::default(),
        }
    }

    /// For when no check saw which bytes a kernel wrote, so that none may be blamed later.
    fn take_writes_as_defined(&mut self, context: &LaunchContext) {
        for buffer in context.buffers_written() {
            self.undefined.forget(buffer);
        }
    }

    fn interpret(&mut self, context: &Arc<LaunchContext>, stage: Stage) -> LaunchReport {
        let earlier_blocks = stage
            .earlier
            .as_ref()
            .map(|earlier| earlier.touched.clone());
        let mut report = stage.earlier.unwrap_or_else(|| self.empty_report(context));
        let mut limits = self.limits(context);
        let doubt = stage.doubted.map(|doubted| doubted.doubt);
        // A whole program's kernels have no step limit, but one that is known to be endless must still be reported.
        if let Some(doubted) = stage.doubted
            && doubted.doubt == Doubt::Endless
            && limits.max_steps == u64::MAX
        {
            limits.max_steps = ENDLESS_STEPS.max(2 * doubted.longest_steps);
        }
        let expects_step_limit = matches!(doubt, Some(Doubt::StepLimit | Doubt::Endless));
        if expects_step_limit {
            // Other cores would only come to the limit too, and their work be thrown away.
            limits.cores = 1;
        }
        let options = &self.options;
        let watch = options.watch;
        let selection = options.selection.as_ref();
        let mut recorder = selection.map(|selection| Recorder::new(context, selection));
        let mut checker = watch
            .checks
            .then(|| Checker::new(context, &mut self.undefined, options.limits.deadline));
        if let Some(checker) = &mut checker {
            checker.expects_step_limit = expects_step_limit;
            checker.earlier_blocks = earlier_blocks;
            if watch.outputs {
                checker.outputs =
                    FootprintRecorder::new(context, &self.memory, FootprintScope::Written);
            }
        }
        let counts_costs = watch.costs && !expects_step_limit;
        let mut profiler = counts_costs.then(|| Profiler::new(context, options.chosen_blocks()));
        if let (Some(profiler), Some(costs)) = (&mut profiler, report.trace.costs.take()) {
            profiler.costs = costs;
        }
        let mut summariser = watch.paths.then(|| PathSummariser::new(context));
        let mut footprints = FootprintRecorder::new(context, &self.memory, options.footprints);
        if let Some(footprints) = &mut footprints {
            footprints.add_all(std::mem::take(&mut report.footprints));
        }
        let mut observers = Observers::default();
        observers.add(recorder.as_mut());
        observers.add(checker.as_mut());
        observers.add(profiler.as_mut());
        observers.add(summariser.as_mut());
        observers.add(footprints.as_mut());
        let outcome = sim::run_blocks(
            context,
            stage.blocks,
            &mut self.memory,
            &mut self.output,
            limits.clone(),
            observers.observer(),
            &options.schedule,
        );

        let trace = &mut report.trace;
        let mut totals = trace.totals.unwrap_or_default();
        totals += outcome.totals;
        trace.totals = outcome.stop.is_none().then_some(totals);
        // What an endless loop cost until the limit says nothing, unless it is what a recording shows.
        let is_endless = matches!(outcome.stop, Some(Stop::StepLimit(_))) && selection.is_none();
        trace.costs = profiler
            .filter(|_| !is_endless)
            .map(|profiler| profiler.costs);
        trace.paths = summariser.map_or(Vec::new(), |summariser| summariser.threads);
        trace.timetable = outcome.timetable;
        trace.offer = outcome.offer;
        if let Some(recorder) = recorder {
            recorder.finish(trace);
        }
        report.footprints = footprints.map_or(Vec::new(), FootprintRecorder::finish);
        let outputs = checker.as_mut().and_then(|checker| checker.outputs.take());
        for footprint in outputs.map_or(Vec::new(), FootprintRecorder::finish) {
            report.touched.add_footprint(context, &footprint);
        }
        report.stop = outcome.stop;
        report.cut_short = checker.as_ref().and_then(|checker| checker.cut_short);
        report.is_partly_checked = match report.stop {
            Some(Stop::OutOfTime) => watch.checks,
            // What an endless loop would do in its later iterations needs no mention.
            Some(Stop::StepLimit(_)) => false,
            _ => report.cut_short.is_some(),
        };
        let faults = check::faults_of_launch(context, checker, report.stop.as_ref(), &limits);
        report.faults = faults.reported;
        report.folded_faults = faults.folded;
        if !watch.checks || report.cut_short.is_some() || report.is_partly_checked {
            self.take_writes_as_defined(context);
        }
        report
    }
}
