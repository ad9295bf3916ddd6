//! One core, which runs one block after another.
//!
//! The *active* threads run together. Those that branch ahead wait at their target, and the lowest basic block that
//! has threads always runs next. Each warp then has the very masks that it has under the default schedule.

use std::ops::RangeInclusive;

use super::doubt::{Doubt, require};
use super::launch::{Launch, MarkedWrite};
use super::locate::Offsets;
use super::memory::Region;
use super::memory::cells::FirstWords;
use super::memory::lines::LineCache;
use super::memory::stamps::Clock;
use super::patterns::PatternCounter;
use super::predicates::Truth;
use super::registers::{BlockRegisters, Slot, Target};
use super::repeated_stores::RepeatedStores;
use super::stall::{Deciding, LapEnd};
use super::steps::{Exit, RowIndex, Step};
use super::threads::{ThreadSet, WaitingThreads};
use crate::ir::optimize::BlockId;
use crate::lang::builtins::Query;
use crate::sim::execution::interpreter::WarpPlace;
use crate::sim::execution::interpreter::gather::{HALF_LANES, HALVES};
use crate::sim::execution::simd::with_vectors;
use crate::sim::memory::journal::DeferredAtomic;
use crate::sim::observers::footprint::FootprintRecorder;
use crate::sim::state::registers::{
    CHUNK_LANES, ChunkMask, WHOLE_CHUNK, chunk_lanes, each_lane, nonzero_lanes,
};
use crate::trace::first_lanes;

/// A worker looks up from its work after about this many steps.
const STEPS_PER_TICK: u64 = 1 << 14;
/// Only a block that has taken this many is watched for a loop that gets nowhere.
const SUSPECT_STEPS: u64 = 1 << 17;
/// A core holds the partial sums of this many lines of a buffer at most.
const MAX_REDUCED_LINES: usize = 1 << 13;

/// How often one basic block has run.
#[derive(Clone, Copy, Default)]
pub struct Executions {
    pub warps: u64,
    pub threads: u64,
    /// The warps that its terminator split.
    pub divergent: u64,
}

pub struct Worker<'a, 'memory> {
    pub launch: &'a Launch<'a, 'memory>,
    pub registers: BlockRegisters,
    /// By allocation.
    pub regions: Vec<Region<'a, 'memory>>,
    /// Those of the current access, in its allocation.
    pub offsets: Box<Offsets>,
    /// Those of one of its scalars, in its region's own bytes.
    pub placed: Box<Offsets>,
    /// The same two for an access by rows.
    pub first_words: FirstWords,
    pub placed_words: FirstWords,

    pub active: ThreadSet,
    /// The threads that have not exited.
    pub live: ThreadSet,
    pub waiting: WaitingThreads,
    /// By watched register: the threads in which it has a value.
    defined: Vec<ThreadSet>,
    pub shared_clock: Clock,
    pub global_clock: Clock,
    pub block: u64,
    block_coordinates: [u32; 3],
    /// What the block has counted towards the step limit.
    steps: u64,
    /// What all this worker's earlier blocks have.
    pub earlier_steps: u64,
    /// The most that one of its blocks has.
    pub longest_steps: u64,
    next_tick: u64,
    watched_lap: Option<LapEnd>,
    /// What a uniform register is computed for.
    one_warp: ThreadSet,
    /// What a compact form is computed for.
    all_halves: ThreadSet,
    /// The active threads in which the register that was last tested is 0.
    zeros: ThreadSet,

    /// By basic block.
    pub executions: Vec<Executions>,
    pub patterns: Option<PatternCounter<'a>>,
    pub footprints: Option<FootprintRecorder<'a>>,
    pub repeated_stores: RepeatedStores,
    pub marked_writes: Vec<MarkedWrite>,
    /// Each with its block.
    pub deferred: Vec<(u64, DeferredAtomic)>,
    /// What the launch prints or sums depends on the order of its warps.
    pub needs_order: bool,
}

/// Called now and then with the running block. It says whether to go on.
pub type Tick<'a> = &'a mut dyn FnMut(u64) -> Result<(), Doubt>;

impl<'a, 'memory> Worker<'a, 'memory> {
    pub fn new(launch: &'a Launch<'a, 'memory>) -> Self {
        let program = launch.program;
        let mut all_halves = ThreadSet::default();
        for half in 0..HALVES {
            all_halves.insert(
                half,
                first_lanes(launch.threads.warp_count() as usize) as ChunkMask,
            );
        }
        let mut registers = BlockRegisters::new(&program.slots);
        for &(reg, bits) in launch.context.layout.fixed.iter().chain(&program.constants) {
            let target = program.slots.target(reg, false);
            registers.set(target, 0, WHOLE_CHUNK, [bits; CHUNK_LANES]);
        }
        Worker {
            launch,
            registers,
            regions: launch.regions(),
            offsets: Box::default(),
            placed: Box::default(),
            first_words: FirstWords::default(),
            placed_words: FirstWords::default(),
            active: ThreadSet::default(),
            live: ThreadSet::default(),
            waiting: WaitingThreads::default(),
            defined: vec![ThreadSet::default(); program.watched_registers],
            shared_clock: Clock::new(launch.checks),
            global_clock: Clock::new(launch.checks),
            block: 0,
            block_coordinates: [0; 3],
            steps: 0,
            earlier_steps: 0,
            longest_steps: 0,
            next_tick: STEPS_PER_TICK,
            watched_lap: None,
            one_warp: ThreadSet::first(CHUNK_LANES),
            all_halves,
            zeros: ThreadSet::default(),
            executions: vec![Executions::default(); program.blocks.len()],
            patterns: launch.profiler().map(PatternCounter::new),
            footprints: launch.footprints.cloned(),
            repeated_stores: RepeatedStores::default(),
            marked_writes: Vec::new(),
            deferred: Vec::new(),
            needs_order: false,
        }
    }

    pub fn run_block(&mut self, block: u64, tick: Tick) -> Result<(), Doubt> {
        self.start(block);
        let outcome = with_vectors(
            #[inline(always)]
            || self.run_threads(tick),
        );
        self.longest_steps = self.longest_steps.max(self.steps);
        outcome?;
        // The interpreter looks at the limit only in a loop, so it may yet let this block end.
        if self.steps > self.launch.limits.max_steps {
            return Err(Doubt::Unsupported);
        }
        let tells_blocks_apart = self.launch.marks.is_some();
        self.commit_lines(|lines| tells_blocks_apart || !lines.outlives_blocks())?;
        self.watch_steps(tick)
    }

    /// For when it has run its last block.
    pub fn finish(&mut self) -> Result<(), Doubt> {
        self.commit_lines(|_| true)
    }

    /// The engine can still check and count such a launch.
    pub fn leave_results_to_interpreter(&mut self) -> Result<(), Doubt> {
        self.needs_order = true;
        if self.launch.wants_only_results() {
            return Err(Doubt::Unsupported);
        }
        Ok(())
    }

    fn start(&mut self, block: u64) {
        let launch = self.launch;
        self.block = block;
        self.block_coordinates = launch.geometry.shape.grid.locate(block);
        self.earlier_steps += std::mem::take(&mut self.steps);
        self.active.clone_from(&launch.threads);
        self.live.clone_from(&launch.threads);
        self.shared_clock = Clock::new(launch.checks);
        self.global_clock = Clock::new(launch.checks);
        let allocations = &launch.context.layout.allocations;
        for (allocation, region) in self.regions.iter_mut().enumerate() {
            match region {
                Region::Shared(cells) => cells.reset(allocations[allocation].bytes as usize),
                Region::Private(private) if launch.checks => private.undefine_all(),
                _ => {}
            }
        }
    }

    #[inline(never)]
    fn commit_lines(&mut self, is_due: impl Fn(&LineCache) -> bool) -> Result<(), Doubt> {
        for (allocation, region) in self.regions.iter_mut().enumerate() {
            let Region::Written(lines) = region else {
                continue;
            };
            if lines.line_count() == 0 || !is_due(lines) {
                continue;
            }
            if let Some(marks) = self.launch.marks.filter(|marks| marks.buffer == allocation)
                && let Some(offset) = lines.first_written_among(marks.bytes)
            {
                let block = self.block;
                self.marked_writes.push(MarkedWrite { block, offset });
            }
            let has_repeated_stores = with_vectors(
                #[inline(always)]
                || lines.commit(),
            )?;
            if has_repeated_stores {
                let last_block = self.launch.last_block_started();
                self.repeated_stores
                    .note_between_blocks(allocation, last_block);
            }
        }
        Ok(())
    }

    /// Commits each buffer of which the block holds too much.
    fn make_room(&mut self) -> Result<(), Doubt> {
        let launch = self.launch;
        // The stamps that show whether floats are added in one order must last as long as the block.
        let is_full = |lines: &LineCache| match lines.buffer.reduction {
            None => lines.line_count() > launch.max_lines,
            Some(_) => lines.outlives_blocks() && lines.line_count() > MAX_REDUCED_LINES,
        };
        let is_stored_and_full = |region: &Region| matches!(region, Region::Written(lines) if is_full(lines) && !lines.outlives_blocks());
        if self.regions.iter().any(is_stored_and_full) {
            launch.note_early_commit();
        }
        self.commit_lines(is_full)
    }

    #[inline(always)]
    fn is_due_a_tick(&self) -> bool {
        self.earlier_steps + self.steps > self.next_tick
    }

    /// Starts to watch a lap of a loop, or sees how the watched lap has ended.
    #[inline(never)]
    fn watch_lap(
        &mut self,
        body: RangeInclusive<BlockId>,
        deciding: Option<&[Deciding]>,
    ) -> Result<(), Doubt> {
        let top = *body.start();
        // A loop inside the watched one is passed over.
        if self
            .watched_lap
            .as_ref()
            .is_some_and(|lap| *lap.body.start() < top)
            && !self.is_due_a_tick()
        {
            return Ok(());
        }
        let earlier = self.watched_lap.take();
        let Some(deciding) = deciding else {
            return Ok(());
        };
        let entries = self.executions[top - 1].warps;
        let now = LapEnd::new(body, entries, deciding, &self.registers, &self.active);
        match earlier {
            Some(earlier) if earlier == now => return Err(Doubt::Endless),
            _ => self.watched_lap = self.is_due_a_tick().then_some(now),
        }
        Ok(())
    }

    #[inline(always)]
    fn watch_steps(&mut self, tick: Tick) -> Result<(), Doubt> {
        if self.steps > self.launch.limits.max_steps {
            return Err(Doubt::StepLimit);
        }
        if self.is_due_a_tick() {
            self.next_tick = self.earlier_steps + self.steps + STEPS_PER_TICK;
            self.make_room()?;
            tick(self.block)?;
        }
        Ok(())
    }

    #[inline(always)]
    fn run_threads(&mut self, tick: Tick) -> Result<(), Doubt> {
        let blocks = &self.launch.program.blocks;
        let mut id = 0;
        loop {
            // With no active threads, those that wait at the lowest block go on.
            if let Some((place, threads)) = self.waiting.lowest()
                && (*place == id || self.active.is_empty())
            {
                id = *place;
                self.active.add_others(threads);
                self.waiting.remove_lowest();
            } else if self.active.is_empty() {
                return Ok(());
            }

            let block = &blocks[id];
            let warps = u64::from(self.active.warp_count());
            let executions = &mut self.executions[id];
            executions.warps += warps;
            executions.threads += u64::from(self.active.count());
            self.steps += block.weight * warps;
            for step in &block.steps {
                self.run_step(step)?;
            }

            id = match block.exit {
                Exit::Next => id + 1,
                Exit::Branch { test, target } => self.branch(id, test, target),
                Exit::Switch {
                    value,
                    ref cases,
                    default,
                } => {
                    self.switch(id, value, cases, default);
                    id
                }
                Exit::Jump(target) => self.jump(target),
                Exit::Repeat { top, ref deciding } => {
                    if self.steps > SUSPECT_STEPS
                        && (self.is_due_a_tick() || self.watched_lap.is_some())
                    {
                        self.watch_lap(top..=id, deciding.as_deref())?;
                    }
                    self.watch_steps(tick)?;
                    top
                }
                Exit::RepeatForEver => return Err(Doubt::Endless),
                Exit::Return => {
                    self.live.remove_own(&std::mem::take(&mut self.active));
                    id
                }
            };
        }
    }

    #[inline(always)]
    fn run_step(&mut self, step: &Step) -> Result<(), Doubt> {
        // Each general access is a function of its own, so that the compiler gives it all the vector registers.
        macro_rules! apart {
            ($work:expr) => {
                with_vectors_apart(
                    #[inline(always)]
                    || $work,
                )?
            };
        }
        match *step {
            Step::Compute(ref routine) => routine(&mut self.registers, &self.active),
            Step::ComputeUniform(ref routine) => routine(&mut self.registers, &self.one_warp),
            Step::Query { query, axis, dst } => self.query(query, axis, dst),
            Step::ComputeCompact(ref routine) => routine(&mut self.registers, &self.all_halves),
            Step::Expand(expansion) => self.registers.expand(expansion, &self.active),
            Step::Predicate(ref step) => {
                let masks = step.predicate.masks(&self.registers, &self.active);
                self.registers.write_masks(step.dst, &self.active, masks);
            }
            Step::CompactIndex { query, axis, dst } => self.compact_index(query, axis, dst),
            Step::Load(ref load) => {
                if let Some(index) = &load.place.rows {
                    if self.load_rows(&load.place, index, load.parts[0].1)? {
                        return Ok(());
                    }
                    self.expand_index(index);
                }
                apart!(self.load(load));
            }
            Step::Store(ref store) => {
                if let Some(index) = &store.place.rows {
                    if self.store_rows(&store.place, index, store.parts[0].1)? {
                        return Ok(());
                    }
                    self.expand_index(index);
                }
                apart!(self.store(store));
            }
            Step::Atomic(ref atomic) => apart!(self.atomic(atomic)),
            Step::Collective(ref call) => apart!(self.collective(call)),
            Step::Clear { object, defines } => self.clear(object, defines),
            Step::Barrier { flags, count } => self.barrier(flags, count)?,
            Step::Assert(test) => self.require_nonzero(test)?,
            Step::CheckDivisor(_) | Step::CheckDefined(_) if !self.launch.checks => {}
            Step::CheckDivisor(divisor) => self.require_nonzero(divisor)?,
            Step::CheckDefined(number) => require(self.defined[number].contains(&self.active))?,
            Step::Undefine(number) => self.defined[number].remove(&self.active),
            Step::Define(number) => self.defined[number].add(&self.active),
            Step::Print => self.leave_results_to_interpreter()?,
            Step::Unsupported => return Err(Doubt::Unsupported),
        }
        Ok(())
    }

    #[inline(always)]
    fn expand_index(&mut self, index: &RowIndex) {
        if let Some(expansion) = index.expansion {
            self.registers.expand(expansion, &self.active);
        }
    }

    #[inline(always)]
    fn place_of(&self, warp: usize) -> WarpPlace<'a> {
        WarpPlace {
            geometry: &self.launch.geometry,
            block_coordinates: self.block_coordinates,
            warp,
            present: self.launch.threads.mask(warp).into(),
            block: self.block,
            // A kernel that reads the clock is left to the interpreter.
            cycle: 0,
        }
    }

    #[inline(always)]
    fn query(&mut self, query: Query, axis: usize, dst: Target) {
        let threads = if dst.slot.is_uniform() {
            &self.one_warp
        } else {
            &self.active
        };
        for (warp, mask) in threads.warps() {
            let answers = self.place_of(warp).answer_chunk(query, axis, 0);
            self.registers.write(dst, warp, mask, answers);
        }
    }

    #[inline(always)]
    fn compact_index(&mut self, query: Query, axis: usize, dst: Target) {
        let of_first_thread = self.place_of(0).answer(query, axis, 0);
        let coordinates = &self.launch.geometry.thread_coordinates[axis];
        for half in 0..HALVES {
            let mut indices = [0; CHUNK_LANES];
            for (warp, _) in self.active.warps() {
                let thread = warp * CHUNK_LANES + half * HALF_LANES;
                indices[warp] = of_first_thread.wrapping_add(coordinates[thread]);
            }
            self.registers.write(dst, half, WHOLE_CHUNK, indices);
        }
    }

    /// Fills in [`Worker::zeros`].
    #[inline(always)]
    fn find_zeros(&mut self, slot: Slot) {
        let registers = &self.registers;
        if slot.is_wide {
            self.zeros.choose_from(&self.active, |warp| {
                let values = registers.read::<u64>(slot, warp);
                nonzero_lanes(&each_lane(|lane| (values[lane] == 0).into()))
            });
        } else {
            self.zeros.choose_from(
                &self.active,
                #[inline(always)]
                |warp| !nonzero_lanes(registers.read(slot, warp)),
            );
        }
    }

    #[inline(always)]
    fn require_nonzero(&mut self, slot: Slot) -> Result<(), Doubt> {
        self.find_zeros(slot);
        require(self.zeros.is_empty())
    }

    /// Like [`Worker::jump`], gives the block at which the threads that are then active go on.
    #[inline(always)]
    fn branch(&mut self, id: BlockId, test: Truth, target: BlockId) -> BlockId {
        match test {
            Truth::Compact(slot) if slot.is_uniform() => {
                let stays = self.registers.read::<u32>(slot, 0)[0] != 0;
                return if stays { id + 1 } else { self.jump(target) };
            }
            Truth::Lanes(slot) => self.find_zeros(slot),
            Truth::Compact(_) | Truth::Masks(_) => {
                let masks = test.masks(&self.registers, &self.active);
                self.zeros.choose_outside(&self.active, &masks);
            }
        }
        let leaving = &self.zeros;
        if leaving.count() == self.active.count() {
            return self.jump(target);
        }
        if !leaving.is_empty() {
            self.active.remove_own(leaving);
            self.executions[id].divergent += u64::from(leaving.warps_shared_with(&self.active));
            self.waiting.add(target, leaving);
        }
        id + 1
    }

    #[inline(always)]
    fn jump(&mut self, target: BlockId) -> BlockId {
        let overtakes_others = self
            .waiting
            .lowest()
            .is_some_and(|(place, _)| *place < target);
        if overtakes_others {
            let threads = std::mem::take(&mut self.active);
            self.waiting.add(target, &threads);
        }
        target
    }

    fn switch(&mut self, id: BlockId, value: Slot, cases: &[(u64, BlockId)], default: BlockId) {
        for (warp, mut rest) in std::mem::take(&mut self.active).warps() {
            let targets = each_lane(|lane| {
                let value = self.registers.get(value, warp, lane);
                let matching = cases.iter().find(|&&(case, _)| case == value);
                matching.map_or(default, |&(_, target)| target)
            });
            let mut ways = 0;
            while let Some(first) = chunk_lanes(rest).next() {
                let alike =
                    nonzero_lanes(&each_lane(|lane| (targets[lane] == targets[first]).into()));
                let mut threads = ThreadSet::default();
                threads.insert(warp, alike & rest);
                self.waiting.add(targets[first], &threads);
                rest &= !alike;
                ways += 1;
            }
            self.executions[id].divergent += u64::from(ways > 1);
        }
    }
}

#[inline(never)]
fn with_vectors_apart<T>(work: impl FnOnce() -> T) -> T {
    with_vectors(work)
}
