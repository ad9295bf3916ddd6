//! Runs a launch on the block-wide engine: shares its blocks among the cores, and sums up what they found.

use std::ops::Range;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Instant;

use rustc_hash::FxHashMap;

use super::doubt::Doubt;
use super::memory::Region;
use super::memory::cells::Cells;
use super::memory::lines::LineCache;
use super::memory::pages::PagedBuffer;
use super::memory::private::PrivateCells;
use super::program::Program;
use super::threads::ThreadSet;
use super::usage::Usage;
use super::worker::{Executions, Tick, Worker};
use crate::gpu::{BufferId, ByteSet};
use crate::ir::Kernel;
use crate::lang::Dialect;
use crate::sim::execution::context::LaunchContext;
use crate::sim::execution::limits::Limits;
use crate::sim::execution::prepared::Geometry;
use crate::sim::memory::allocation::Backing;
use crate::sim::memory::global::GlobalMemory;
use crate::sim::observers::footprint::{BufferFootprint, FootprintRecorder};
use crate::sim::observers::profiler::Profiler;
use crate::sim::state::registers::CHUNK_LANES;
use crate::trace::{Costs, Totals};

/// A block that streams through a buffer commits this many lines at a time, so that its copies stay in cache. If it
/// comes back to one, that looks like a race between blocks, and the launch is tried again with the second limit.
const MAX_LINES: [usize; 2] = [1 << 10, 1 << 19];
/// The threads of a block may have this much private memory between them.
const MAX_PRIVATE_BYTES: usize = 32 << 20;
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
}

/// A launch that ran to its end with no doubt.
pub struct CleanRun {
    pub totals: Totals,
    pub costs: Option<Costs>,
    pub footprints: Vec<BufferFootprint>,
    /// The bytes that it wrote in buffers which had undefined ones.
    pub defined: Vec<(BufferId, Range<u64>)>,
    /// It adds floats atomically, and how they round depends on their order. So memory has been left as it was, for
    /// the interpreter to work out the results. All else here holds.
    pub needs_results: bool,
}

/// Keeps each kernel's program for its later launches.
#[derive(Default)]
pub struct BlockwideEngine {
    /// By the kernel's address and the warps of a block. Holding the kernel keeps its address from being used again.
    programs: FxHashMap<(usize, u32), (Arc<Kernel>, Option<Program>)>,
}

impl BlockwideEngine {
    /// Gives what the interpreter would under the default schedule. After a doubt, memory is as it was.
    pub fn run(
        &mut self,
        context: &LaunchContext,
        memory: &mut GlobalMemory,
        limits: &Limits,
        wanted: &Wanted,
    ) -> Result<CleanRun, Doubt> {
        let program = self.program(context).ok_or(Doubt::Unsupported)?;
        let usage = program.sites.usage(&context.layout);
        let mut reductions = usage
            .allocations
            .iter()
            .flatten()
            .filter_map(|each| each.reduction);
        let wants_only_results =
            wanted.checks.is_none() && !wanted.costs && wanted.footprints.is_none();
        if wants_only_results && reductions.any(|reduction| reduction.scalar.is_float()) {
            return Err(Doubt::Unsupported);
        }

        for max_lines in MAX_LINES {
            let buffers = open_buffers(memory, &usage, wanted);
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
                max_lines,
                next_block: AtomicU64::new(0),
                has_doubt: AtomicBool::new(false),
                has_committed_early: AtomicBool::new(false),
            };
            let result = launch.run();
            let may_overlap_itself = launch.has_committed_early.into_inner();
            if !result.as_ref().is_ok_and(|run| !run.needs_results) {
                undo(buffers);
            }
            if !(may_overlap_itself && matches!(result, Err(Doubt::Fault))) {
                return result;
            }
        }
        Err(Doubt::Fault)
    }

    fn program(&mut self, context: &LaunchContext) -> Option<&Program> {
        let threads = context.shape().block.count();
        let private_bytes = context.layout.private_bytes * threads as usize;
        if context.arch.warp_size as usize != CHUNK_LANES || private_bytes > MAX_PRIVATE_BYTES {
            return None;
        }
        let kernel = &context.kernel;
        let warps = threads.div_ceil(CHUNK_LANES as u64) as u32;
        let entry = self.programs.entry((Arc::as_ptr(kernel).addr(), warps));
        let (_, program) = entry.or_insert_with(|| (kernel.clone(), Program::new(kernel, warps)));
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
) -> Vec<OpenBuffer<'memory>> {
    let mut buffers = Vec::new();
    for (buffer, bytes) in memory.contents_mut().iter_mut().enumerate() {
        let undefined = wanted.checks.map_or(&[][..], |sets| &sets[buffer]);
        buffers.push(match usage.allocations[buffer] {
            Some(usage) if usage.is_stored || usage.reduction.is_some() => {
                OpenBuffer::Written(PagedBuffer::new(bytes, usage, undefined))
            }
            _ => OpenBuffer::ReadOnly(bytes, undefined),
        });
    }
    buffers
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
    next_block: AtomicU64,
    has_doubt: AtomicBool,
    has_committed_early: AtomicBool,
}

impl<'a, 'memory> Launch<'a, 'memory> {
    pub fn profiler(&self) -> Option<Profiler<'a>> {
        self.counts_costs.then(|| Profiler::new(self.context, None))
    }

    pub fn note_early_commit(&self) {
        self.has_committed_early.store(true, Ordering::Relaxed);
    }

    /// One core's view of each allocation.
    pub fn regions(&self) -> Vec<Region<'a, 'memory>> {
        let layout = &self.context.layout;
        let allocations = layout.allocations.iter().zip(&self.usage.allocations);
        let regions = allocations.map(|(allocation, usage)| {
            let Some(usage) = usage.filter(|usage| !usage.has_mixed_atomics) else {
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
                    Region::Private(PrivateCells::new(allocation.bytes as usize, threads, usage))
                }
            }
        });
        regions.collect()
    }

    /// The calling thread starts alone, and calls for the other cores once the launch has shown that it is long.
    fn run(&'a self) -> Result<CleanRun, Doubt> {
        let finished = Mutex::new(Vec::new());
        let work = |tick: Tick| {
            let result = self.work(tick);
            self.has_doubt.fetch_or(result.is_err(), Ordering::Relaxed);
            finished
                .lock()
                .unwrap_or_else(PoisonError::into_inner)
                .push(result);
        };
        let helpers = self.helper_count();
        if helpers == 0 {
            work(&mut || self.may_go_on());
        } else {
            rayon::in_place_scope(|scope| {
                let mut uncalled = 0..helpers;
                work(&mut || {
                    for _ in &mut uncalled {
                        scope.spawn(|_| work(&mut || self.may_go_on()));
                    }
                    self.may_go_on()
                });
            });
        }

        let results = finished
            .into_inner()
            .unwrap_or_else(PoisonError::into_inner);
        if let Some(&doubt) = results.iter().filter_map(|each| each.as_ref().err()).min() {
            return Err(doubt);
        }
        Ok(self.sum_up(results.into_iter().flatten().collect()))
    }

    fn helper_count(&self) -> usize {
        let blocks = self.geometry.shape.grid.count();
        if blocks == 1 || self.limits.cores == 1 {
            return 0;
        }
        rayon::current_num_threads().min(blocks as usize) - 1
    }

    fn work(&'a self, tick: Tick) -> Result<Worker<'a, 'memory>, Doubt> {
        let blocks = self.geometry.shape.grid.count();
        let batch = blocks.div_ceil(BATCHES);
        let mut worker = Worker::new(self);
        loop {
            let first = self.next_block.fetch_add(batch, Ordering::Relaxed);
            if first >= blocks {
                return Ok(worker);
            }
            self.limits.show_progress(first, blocks);
            for block in first..blocks.min(first + batch) {
                worker.run_block(block, tick)?;
            }
        }
    }

    fn may_go_on(&self) -> Result<(), Doubt> {
        let is_late = self.limits.deadline.is_some_and(|end| Instant::now() > end);
        let is_cancelled = self.limits.cancelled.load(Ordering::Relaxed);
        if is_late || is_cancelled || self.has_doubt.load(Ordering::Relaxed) {
            return Err(Doubt::Stopped);
        }
        Ok(())
    }

    fn sum_up(&self, workers: Vec<Worker<'a, 'memory>>) -> CleanRun {
        let mut totals = Totals::default();
        let mut profiler = self.profiler();
        let mut footprints = self.footprints.cloned();
        let mut needs_results = false;
        for worker in workers {
            self.count(&worker.executions, &mut totals, profiler.as_mut());
            if let (Some(profiler), Some(patterns)) = (&mut profiler, worker.patterns) {
                profiler.merge(&patterns.finish());
            }
            if let (Some(footprints), Some(own)) = (&mut footprints, worker.footprints) {
                footprints.merge(own);
            }
            needs_results |= worker.has_summed_floats;
        }
        let mut costs = profiler.map(|profiler| profiler.costs);
        if let Some(costs) = &mut costs {
            costs.blocks = self.geometry.shape.grid.count();
        }
        CleanRun {
            totals,
            costs,
            footprints: footprints.map_or(Vec::new(), FootprintRecorder::finish),
            defined: self.newly_defined(),
            needs_results,
        }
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

    fn newly_defined(&self) -> Vec<(BufferId, Range<u64>)> {
        let mut defined = Vec::new();
        for (buffer, open) in self.buffers.iter().enumerate() {
            if let OpenBuffer::Written(pages) = open
                && !pages.undefined.is_empty()
            {
                defined.extend(pages.written_runs().into_iter().map(|run| (buffer, run)));
            }
        }
        defined
    }
}
