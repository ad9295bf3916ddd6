//! Runs a launch on the block-wide engine: shares its blocks among the cores, and sums up what they found.

use std::ops::Range;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Instant;

use rustc_hash::FxHashMap;

use super::doubt::{Doubt, DoubtedBlock};
use super::memory::Region;
use super::memory::cells::Cells;
use super::memory::lines::LineCache;
use super::memory::pages::PagedBuffer;
use super::memory::private::PrivateCells;
use super::program::{BlockShape, Program};
use super::repeated_stores::RepeatedStores;
use super::threads::ThreadSet;
use super::touched::TouchedBytes;
use super::usage::{AllocationUsage, Usage};
use super::worker::{Executions, Tick, Worker};
use crate::gpu::{BufferId, ByteSet, DeviceAddress, Restriction, expect_dense_writes};
use crate::ir::Kernel;
use crate::lang::Dialect;
use crate::sim::execution::context::LaunchContext;
use crate::sim::execution::limits::Limits;
use crate::sim::execution::prepared::Geometry;
use crate::sim::memory::allocation::Backing;
use crate::sim::memory::global::GlobalMemory;
use crate::sim::memory::journal::DeferredAtomic;
use crate::sim::memory::pointer::AllocationId;
use crate::sim::observers::footprint::{BufferFootprint, FootprintRecorder};
use crate::sim::observers::profiler::Profiler;
use crate::sim::state::registers::CHUNK_LANES;
use crate::trace::{Costs, Totals};

/// A block that streams through a buffer commits this many lines at a time, so that its copies stay in cache. If it
/// comes back to one, that looks like a race between blocks, and the launch is tried again with the second limit.
const STREAMED_LINES: usize = 1 << 11;
const HELD_LINES: usize = 1 << 19;
/// The threads of a block may have this much private memory between them.
const MAX_PRIVATE_BYTES: usize = 32 << 20;
/// A launch probably writes all of an output that has no more than this for each thread.
const DENSE_BYTES_PER_THREAD: u64 = 64;
/// A core takes so many blocks at a time that there are about this many batches.
const BATCHES: u64 = 1024;

/// What the caller wants of a launch, besides its results.
#[derive(Default)]
pub struct Wanted<'a> {
    /// To know that the checks would find nothing. It has the sets of undefined bytes of each buffer.
    pub checks: Option<&'a [Vec<&'a ByteSet>]>,
    pub costs: bool,
    /// One that has noted nothing yet.
    pub footprints: Option<&'a FootprintRecorder<'a>>,
    pub touched: bool,
    /// To know which blocks write these bytes.
    pub marks: Option<Marks<'a>>,
    /// To find memory as it was, so that some blocks can run again, until [`CleanRun::release_results`].
    pub withheld_results: bool,
}

#[derive(Clone, Copy)]
pub struct Marks<'a> {
    pub buffer: BufferId,
    pub bytes: &'a ByteSet,
}

/// A block wrote the marked bytes at this offset. Each block's lowest is listed.
pub struct MarkedWrite {
    pub block: u64,
    pub offset: u64,
}

/// Some blocks that ran to their ends with no doubt.
pub struct CleanRun {
    pub blocks: Range<u64>,
    pub totals: Totals,
    pub costs: Option<Costs>,
    pub footprints: Vec<BufferFootprint>,
    /// The bytes that it wrote in buffers which had undefined ones.
    pub defined: Vec<(BufferId, Range<u64>)>,
    /// Empty unless it was wanted.
    pub touched: TouchedBytes,
    pub marked_writes: Vec<MarkedWrite>,
    /// They print, or several warps add floats to one cell, so their results depend on the order of the warps.
    pub needs_order: bool,
    /// Atomics update a buffer, or threads store one value to one cell. What they find there depends on earlier blocks.
    pub shares_cells: bool,
    /// The checks have a warning to give, which they will find in this many of the grid's first blocks.
    pub blocks_to_check: u64,
    /// In the order of their blocks.
    deferred: Vec<(u64, DeferredAtomic)>,
    /// What it wrote, if that is right but was undone for some of its blocks to run again.
    withheld: Option<Vec<(DeviceAddress, Box<[u8]>)>>,
}

impl CleanRun {
    /// If not, memory has been left as it was, for the interpreter to start from. All else here holds.
    pub fn has_results(&self) -> bool {
        !self.needs_order && self.blocks_to_check == 0
    }

    pub fn withholds_results(&self) -> bool {
        self.withheld.is_some()
    }

    /// Writes the results that were withheld. Tells whether there were any.
    pub fn release_results(&mut self, memory: &mut GlobalMemory) -> bool {
        let Some(pages) = self.withheld.take() else {
            return false;
        };
        for (start, bytes) in pages {
            memory.bytes_mut(start, bytes.len()).copy_from_slice(&bytes);
        }
        self.apply_deferred(memory);
        true
    }

    fn apply_deferred(&self, memory: &mut GlobalMemory) {
        for (_, atomic) in &self.deferred {
            atomic.apply(memory.contents_mut());
        }
    }
}

/// Keeps each kernel's program for its later launches.
#[derive(Default)]
pub struct BlockwideEngine {
    /// By the kernel's address and the shape of a block. Holding the kernel keeps its address from being used again.
    programs: FxHashMap<(usize, BlockShape), (Arc<Kernel>, Option<Program>)>,
}

impl BlockwideEngine {
    /// Gives what the interpreter would under the default schedule. After a doubt, memory is as it was.
    pub fn run(
        &mut self,
        context: &LaunchContext,
        blocks: Range<u64>,
        memory: &mut GlobalMemory,
        limits: &Limits,
        wanted: &Wanted,
    ) -> Result<CleanRun, DoubtedBlock> {
        let program = self.program(context).ok_or(Doubt::Unsupported)?;
        let usage = program.sites.usage(&context.layout);
        let mut max_lines = STREAMED_LINES;
        loop {
            let buffers = open_buffers(memory, &usage, wanted, context.shape().threads());
            let launch = Launch {
                context,
                program,
                usage: &usage,
                limits,
                buffers: &buffers,
                geometry: Geometry::of(context),
                threads: ThreadSet::first(context.shape().block.count() as usize),
                checks: wanted.checks.is_some(),
                may_return_early: wanted.checks.is_none() || may_return_before_barrier(context),
                counts_costs: wanted.costs,
                footprints: wanted.footprints,
                lists_touched: wanted.touched,
                marks: wanted.marks,
                max_lines,
                blocks: blocks.clone(),
                next_block: AtomicU64::new(blocks.start),
                first_doubted_block: AtomicU64::new(u64::MAX),
                has_committed_early: AtomicBool::new(false),
            };
            let mut result = launch.run();
            let has_committed_early = launch.has_committed_early.into_inner();
            let has_overlap = match &result {
                Ok(run) if run.has_results() && !wanted.withheld_results => {
                    drop(buffers);
                    run.apply_deferred(memory);
                    return result;
                }
                Ok(run) => run.blocks_to_check > 0,
                Err(doubted) => doubted.doubt == Doubt::Fault,
            };
            let is_final = !(has_overlap && has_committed_early);
            if is_final
                && let Ok(run) = &mut result
                && !run.needs_order
            {
                run.withheld = changed_pages(&buffers);
            }
            undo(buffers);
            if is_final {
                return result;
            }
            if max_lines == HELD_LINES {
                return Err(Doubt::Fault.into());
            }
            max_lines = HELD_LINES;
        }
    }

    fn program(&mut self, context: &LaunchContext) -> Option<&Program> {
        let threads = context.shape().block.count();
        let private_bytes = context.layout.private_bytes * threads as usize;
        if context.arch.warp_size as usize != CHUNK_LANES || private_bytes > MAX_PRIVATE_BYTES {
            return None;
        }
        let kernel = &context.kernel;
        let shape = BlockShape::of(context.shape().block);
        let entry = self.programs.entry((Arc::as_ptr(kernel).addr(), shape));
        let (_, program) = entry.or_insert_with(|| (kernel.clone(), Program::new(kernel, shape)));
        program.as_ref()
    }
}

fn may_return_before_barrier(context: &LaunchContext) -> bool {
    context.program().dialect == Dialect::Cuda && context.arch.barriers_count_exits
}

/// A buffer as all the cores share it.
enum OpenBuffer<'memory> {
    ReadOnly(&'memory [u8], &'memory [&'memory ByteSet]),
    Written(PagedBuffer<'memory>),
}

fn open_buffers<'memory>(
    memory: &'memory mut GlobalMemory,
    usage: &Usage,
    wanted: &Wanted<'memory>,
    threads: u64,
) -> Vec<OpenBuffer<'memory>> {
    let mut buffers = Vec::new();
    for (buffer, bytes) in memory.contents_mut().iter_mut().enumerate() {
        let undefined = wanted.checks.map_or(&[][..], |sets| &sets[buffer]);
        buffers.push(match usage.allocations[buffer] {
            Some(usage) if usage.is_written() => {
                if bytes.len() as u64 <= threads.saturating_mul(DENSE_BYTES_PER_THREAD) {
                    expect_dense_writes(bytes);
                }
                OpenBuffer::Written(PagedBuffer::new(bytes, usage, undefined))
            }
            _ => OpenBuffer::ReadOnly(bytes, undefined),
        });
    }
    buffers
}

fn changed_pages(buffers: &[OpenBuffer]) -> Option<Vec<(DeviceAddress, Box<[u8]>)>> {
    let mut changed = Vec::new();
    for (buffer, open) in buffers.iter().enumerate() {
        let OpenBuffer::Written(pages) = open else {
            continue;
        };
        for (offset, bytes) in pages.changed_pages()? {
            let offset = offset as u64;
            changed.push((DeviceAddress { buffer, offset }, bytes));
        }
    }
    Some(changed)
}

fn undo(buffers: Vec<OpenBuffer>) {
    for buffer in buffers {
        if let OpenBuffer::Written(pages) = buffer {
            pages.undo();
        }
    }
}

/// All that the cores share.
pub struct Launch<'a, 'memory> {
    pub context: &'a LaunchContext,
    pub program: &'a Program,
    pub usage: &'a Usage,
    pub limits: &'a Limits,
    buffers: &'a [OpenBuffer<'memory>],
    pub geometry: Geometry,
    /// Those of one block.
    pub threads: ThreadSet,
    pub checks: bool,
    /// Threads may exit before a barrier that the others come to.
    pub may_return_early: bool,
    counts_costs: bool,
    pub footprints: Option<&'a FootprintRecorder<'a>>,
    /// How many lines of a buffer a block may hold while it runs.
    pub max_lines: usize,
    lists_touched: bool,
    pub marks: Option<Marks<'a>>,
    blocks: Range<u64>,
    next_block: AtomicU64,
    first_doubted_block: AtomicU64,
    has_committed_early: AtomicBool,
}

impl<'a, 'memory> Launch<'a, 'memory> {
    pub fn profiler(&self) -> Option<Profiler<'a>> {
        self.counts_costs.then(|| Profiler::new(self.context, None))
    }

    pub fn wants_only_results(&self) -> bool {
        !self.checks && !self.counts_costs && self.footprints.is_none() && self.marks.is_none()
    }

    /// No later block than this has been given to a core.
    pub fn last_block_started(&self) -> u64 {
        self.next_block.load(Ordering::Relaxed).min(self.blocks.end) - 1
    }

    pub fn note_early_commit(&self) {
        self.has_committed_early.store(true, Ordering::Relaxed);
    }

    /// One core's view of each allocation.
    pub fn regions(&self) -> Vec<Region<'a, 'memory>> {
        let layout = &self.context.layout;
        let regions = layout
            .allocations
            .iter()
            .enumerate()
            .map(|(id, allocation)| {
                let is_supported = |usage: &AllocationUsage| {
                    !usage.has_mixed_atomics && !self.may_break_restriction(id, *usage)
                };
                let Some(usage) = self.usage.allocations[id].filter(is_supported) else {
                    return Region::Unsupported;
                };
                match allocation.backing {
                    Backing::Buffer(buffer) => match &self.buffers[buffer] {
                        &OpenBuffer::ReadOnly(bytes, undefined) => {
                            Region::ReadOnly { bytes, undefined }
                        }
                        OpenBuffer::Written(pages) => Region::Written(LineCache::new(pages)),
                    },
                    Backing::Text(index) => Region::ReadOnly {
                        bytes: &layout.texts[index],
                        undefined: &[],
                    },
                    Backing::Shared(_) => Region::Shared(Cells::new(usage.smallest_part)),
                    Backing::Private(_) => {
                        let threads = self.threads.count() as usize;
                        Region::Private(PrivateCells::new(
                            allocation.bytes as usize,
                            threads,
                            usage,
                        ))
                    }
                }
            });
        regions.collect()
    }

    fn may_break_restriction(&self, allocation: AllocationId, usage: AllocationUsage) -> bool {
        let has = |restriction| {
            self.context
                .layout
                .restrictions
                .contains(&(allocation, restriction))
        };
        let is_read = usage.is_loaded || usage.reduction.is_some();
        self.checks
            && (usage.is_written() && has(Restriction::ReadOnly)
                || is_read && has(Restriction::WriteOnly))
    }

    /// The calling thread starts alone, and calls for the other cores once the launch has shown that it is long.
    fn run(&'a self) -> Result<CleanRun, DoubtedBlock> {
        let finished = Mutex::new(Vec::new());
        let work = |tick: Tick| {
            let mut worker = Worker::new(self);
            let doubt = self.work(&mut worker, tick).err();
            if doubt.is_some() {
                self.first_doubted_block
                    .fetch_min(worker.block, Ordering::Relaxed);
            }
            let mut finished = finished.lock().unwrap_or_else(PoisonError::into_inner);
            finished.push((worker, doubt));
        };
        let helpers = self.helper_count();
        if helpers == 0 {
            work(&mut |block| self.may_go_on(block));
        } else {
            rayon::in_place_scope(|scope| {
                let mut uncalled = 0..helpers;
                work(&mut |block| {
                    for _ in &mut uncalled {
                        scope.spawn(|_| work(&mut |block| self.may_go_on(block)));
                    }
                    self.may_go_on(block)
                });
            });
        }

        let finished = finished
            .into_inner()
            .unwrap_or_else(PoisonError::into_inner);
        let doubts = finished
            .iter()
            .filter_map(|(worker, doubt)| Some((worker.block, (*doubt)?)));
        if let Some((block, doubt)) = doubts.min() {
            let earlier_steps = finished
                .iter()
                .map(|(worker, _)| worker.earlier_steps)
                .sum();
            let longest = finished.iter().map(|(worker, _)| worker.longest_steps);
            return Err(DoubtedBlock {
                doubt,
                block,
                earlier_steps,
                longest_steps: longest.max().unwrap_or(0),
            });
        }
        Ok(self.sum_up(finished.into_iter().map(|(worker, _)| worker).collect()))
    }

    fn has_reduction(&self) -> bool {
        let mut buffers = self.buffers.iter();
        buffers
            .any(|buffer| matches!(buffer, OpenBuffer::Written(pages) if pages.reduction.is_some()))
    }

    fn block_count(&self) -> u64 {
        self.blocks.end - self.blocks.start
    }

    fn helper_count(&self) -> usize {
        if self.block_count() <= 1 || self.limits.cores == 1 {
            return 0;
        }
        rayon::current_num_threads().min(self.block_count() as usize) - 1
    }

    fn work(&self, worker: &mut Worker, tick: Tick) -> Result<(), Doubt> {
        let batch = self.block_count().div_ceil(BATCHES);
        loop {
            let first = self.next_block.fetch_add(batch, Ordering::Relaxed);
            if first >= self.blocks.end {
                return worker.finish();
            }
            self.limits
                .show_progress(first, self.geometry.shape.grid.count());
            for block in first..self.blocks.end.min(first + batch) {
                worker.run_block(block, tick)?;
            }
        }
    }

    /// The blocks before one with a doubt go on, so that it is known whether they are clean.
    fn may_go_on(&self, block: u64) -> Result<(), Doubt> {
        let is_late = self.limits.deadline.is_some_and(|end| Instant::now() > end);
        let is_cancelled = self.limits.cancelled.load(Ordering::Relaxed);
        if is_late || is_cancelled || block > self.first_doubted_block.load(Ordering::Relaxed) {
            return Err(Doubt::Stopped);
        }
        Ok(())
    }

    fn sum_up(&self, workers: Vec<Worker<'a, 'memory>>) -> CleanRun {
        let mut totals = Totals::default();
        let mut profiler = self.profiler();
        let mut footprints = self.footprints.cloned();
        let mut repeated_stores = RepeatedStores::default();
        let mut deferred = Vec::new();
        let mut marked_writes = Vec::new();
        let mut needs_order = false;
        for worker in workers {
            self.count(&worker.executions, &mut totals, profiler.as_mut());
            if let (Some(profiler), Some(patterns)) = (&mut profiler, worker.patterns) {
                profiler.merge(&patterns.finish());
            }
            if let (Some(footprints), Some(own)) = (&mut footprints, worker.footprints) {
                footprints.add_all(own.finish());
            }
            repeated_stores.merge(worker.repeated_stores);
            deferred.extend(worker.deferred);
            marked_writes.extend(worker.marked_writes);
            needs_order |= worker.needs_order;
        }
        deferred.sort_by_key(|&(block, _)| block);
        let mut costs = profiler.map(|profiler| profiler.costs);
        if let Some(costs) = &mut costs {
            costs.blocks = self.block_count();
        }
        let mut run = CleanRun {
            blocks: self.blocks.clone(),
            totals,
            costs,
            footprints: footprints.map_or(Vec::new(), FootprintRecorder::finish),
            defined: Vec::new(),
            touched: TouchedBytes::default(),
            marked_writes,
            needs_order,
            shares_cells: self.has_reduction() || repeated_stores.blocks_to_check() > 0,
            blocks_to_check: if self.checks {
                repeated_stores.blocks_to_check()
            } else {
                0
            },
            deferred,
            withheld: None,
        };
        self.list_bytes(&mut run);
        run
    }

    /// Counts the plain instructions that the basic blocks stand for.
    fn count(
        &self,
        executions: &[Executions],
        totals: &mut Totals,
        mut profiler: Option<&mut Profiler>,
    ) {
        for (block, executions) in self.program.blocks.iter().zip(executions) {
            let Executions {
                warps,
                threads,
                divergent,
            } = *executions;
            totals.statements += block.totals.statements * warps;
            totals.instructions += block.totals.instructions * warps;
            totals.thread_instructions += block.totals.instructions * threads;
            let Some(profiler) = profiler.as_deref_mut().filter(|_| warps > 0) else {
                continue;
            };
            for pc in block.plain.clone() {
                let is_terminator = pc + 1 == block.plain.end;
                profiler.count_executions(
                    pc,
                    warps,
                    threads,
                    if is_terminator { divergent } else { 0 },
                );
            }
        }
    }

    /// Fills in what the run has defined and touched.
    fn list_bytes(&self, run: &mut CleanRun) {
        for (buffer, open) in self.buffers.iter().enumerate() {
            let OpenBuffer::Written(pages) = open else {
                continue;
            };
            if !pages.undefined.is_empty() {
                let written = pages.written_runs().into_iter();
                run.defined.extend(written.map(|bytes| (buffer, bytes)));
            }
            if self.lists_touched {
                run.touched.add(buffer, pages);
            }
        }
    }
}
