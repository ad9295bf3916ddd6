//! The machine that a schedule drives: it holds the resident blocks, and gives a turn to the path that is chosen.

use std::ops::Range;
use std::sync::atomic::Ordering;
use std::time::Instant;

use super::busy_wait::BusyWaitDetector;
use super::queue::BlockQueue;
use super::watchdog::Watchdog;
use crate::ir::Pc;
use crate::sim::execution::interpreter::{Interpreter, LaneAddresses, Quantum, TurnEnd};
use crate::sim::execution::observer::{Observer, TurnEvent};
use crate::sim::execution::prepared::PreparedLaunch;
use crate::sim::execution::printf::PrintfBuffer;
use crate::sim::execution::stop::{Stop, ThreadPosition};
use crate::sim::memory::view::{GlobalView, MemoryView};
use crate::sim::state::block::ResidentBlock;
use crate::sim::state::named_barrier::NamedArrival;
use crate::sim::state::path::{Direction, Path, lowest_lane};
use crate::trace::Totals;

/// Resident blocks may take this much of the host's memory between them, unless they wait for each other.
const MAX_RESIDENT_BYTES: usize = 256 << 20;

/// A path that may run.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct RunnablePath {
    /// An index into [`Machine::resident`].
    pub block: usize,
    pub warp: usize,
    pub pc: Pc,
}

/// What has become of a block after one of its turns.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum BlockAfterTurn {
    StillResident,
    /// It has ended, so the later blocks have moved down in [`Machine::resident`].
    Retired,
}

/// How far the interpreter got in one turn.
struct TurnSummary {
    end: TurnEnd,
    /// The warp that was running at the end. It is a later one than the chosen warp if that handed over.
    last_warp: usize,
    /// What it counted towards the step limit.
    steps: u64,
}

pub struct Machine<'a> {
    pub launch: &'a PreparedLaunch<'a>,
    /// In the order in which they started.
    pub resident: Vec<ResidentBlock>,
    /// The end from which blocks start, and from which their warps follow each other.
    pub direction: Direction,
    /// A warp that stops hands over to the next in its block, without asking the schedule.
    pub hands_over: bool,
    /// It starts no further block once its observer has finished, since other cores can then run those.
    pub ends_with_observer: bool,

    queue: BlockQueue<'a>,
    global: GlobalView<'a>,
    /// A kernel may write to its string literals, so each machine has its own.
    texts: Vec<Vec<u8>>,
    addresses: Box<LaneAddresses>,
    output: &'a mut PrintfBuffer,
    observer: Option<&'a mut dyn Observer>,
    memory_changes: u64,
    totals: Totals,
    watchdog: Watchdog,
    busy_waits: BusyWaitDetector,
}

impl<'a> Machine<'a> {
    /// A machine that runs `blocks`. Those before them must have ended.
    pub fn new(
        launch: &'a PreparedLaunch<'a>,
        blocks: Range<u64>,
        global: GlobalView<'a>,
        output: &'a mut PrintfBuffer,
        observer: Option<&'a mut dyn Observer>,
    ) -> Machine<'a> {
        Machine {
            launch,
            resident: Vec::new(),
            direction: Direction::Forward,
            hands_over: false,
            ends_with_observer: false,
            queue: BlockQueue::new(launch, blocks),
            global,
            texts: launch.layout.texts.clone(),
            addresses: Box::default(),
            output,
            observer,
            memory_changes: 0,
            totals: Totals::default(),
            watchdog: Watchdog::default(),
            busy_waits: BusyWaitDetector::default(),
        }
    }

    pub fn totals(&self) -> Totals {
        self.totals
    }

    /// How often shared or global memory has changed.
    pub fn memory_changes(&self) -> u64 {
        self.memory_changes
    }

    pub fn blocks_started(&self) -> u64 {
        self.queue.started()
    }

    /// Where a block is among the resident ones, which must have started in the order of their indices.
    pub fn find_resident(&self, index: u64) -> Option<usize> {
        self.resident
            .binary_search_by_key(&index, |block| block.index)
            .ok()
    }

    /// Starts the next block, and tells whether there was one with room for it.
    pub fn admit(&mut self) -> bool {
        let Some(mut block) = self.queue.start_next(self.direction) else {
            return false;
        };
        if let Some(observer) = &mut self.observer {
            block.is_observed = observer.block_started(block.index, block.slot, &block.warps);
        }
        self.resident.push(block);
        true
    }

    /// Starts blocks until `count` are resident, or as many as occupancy and the host's memory allow.
    pub fn admit_up_to(&mut self, count: usize) {
        let affordable = MAX_RESIDENT_BYTES / self.launch.block_template().host_bytes();
        let wanted = count.min(affordable).max(1);
        while self.resident.len() < wanted {
            if !self.admit() {
                return;
            }
        }
    }

    /// The path of one warp that goes first in `direction`, if any can run.
    #[inline]
    pub fn first_runnable(
        &mut self,
        block: usize,
        warp: usize,
        direction: Direction,
    ) -> Option<RunnablePath> {
        let rules = self.launch.rules();
        let state = &mut self.resident[block].warps[warp];
        let pc = state.first_runnable(rules, direction, self.memory_changes)?;
        Some(RunnablePath { block, warp, pc })
    }

    /// Where the paths of one warp are that may run. In lockstep, its reconvergence stack offers only the first.
    pub fn runnable(&mut self, block: usize, warp: usize, direction: Direction) -> Vec<Pc> {
        let Some(first) = self.first_runnable(block, warp, direction) else {
            return Vec::new();
        };
        if !self.launch.independent_threads {
            return vec![first.pc];
        }
        let state = &self.resident[block].warps[warp];
        state.runnable(self.launch.rules()).collect()
    }

    /// Gives a turn to one path, and then does what follows from it: a barrier may open, or the block may end.
    pub fn run_turn(
        &mut self,
        path: RunnablePath,
        quantum: Quantum,
    ) -> Result<BlockAfterTurn, Stop> {
        let changes_before = self.memory_changes;
        let turn = self.interpret(path, quantum)?;
        let block = &mut self.resident[path.block];
        block.current_warp = match turn.end {
            TurnEnd::Yielded => turn.last_warp,
            TurnEnd::Preempted => self.direction.step(turn.last_warp, 1, block.warps.len()),
        };
        if !self.launch.arch.warps_take_turns {
            self.keep_spinning(path.block, turn.last_warp)?;
        }
        self.count_arrivals(path.block, path.warp..turn.last_warp + 1);
        self.announce_turn(path.block, turn.steps);

        let has_ended = self.resident[path.block].has_ended();
        if has_ended {
            self.retire(path.block);
        }
        let has_made_progress = has_ended || self.memory_changes != changes_before;
        self.watchdog.note_turn(turn.steps, has_made_progress);
        if self.watchdog.take_due_check() {
            self.publish_progress();
            if self.must_give_up() {
                return Err(Stop::OutOfTime);
            }
        }
        Ok(if has_ended {
            BlockAfterTurn::Retired
        } else {
            BlockAfterTurn::StillResident
        })
    }

    #[inline(always)]
    fn interpret(&mut self, path: RunnablePath, quantum: Quantum) -> Result<TurnSummary, Stop> {
        let block = &mut self.resident[path.block];
        let before = block.totals;
        let steps_before = block.steps();
        let (warps, later_warps) = block.warps.split_at_mut(path.warp + 1);
        let next_warps = if self.hands_over {
            later_warps
        } else {
            &mut []
        };
        let mut interpreter = Interpreter {
            launch: self.launch,
            memory: MemoryView {
                layout: self.launch.layout,
                global: self.global.reborrow(),
                texts: &mut self.texts,
                shared: &mut block.shared,
            },
            memory_changes: &mut self.memory_changes,
            output: self.output,
            observer: observer_if(block.is_observed, &mut self.observer),
            addresses: &mut self.addresses,
            block_index: block.index,
            block_slot: block.slot,
            block_coordinates: block.coordinates,
            totals: &mut block.totals,
            extra_steps: &mut block.extra_steps,
            warp: &mut warps[path.warp],
            next_warps: next_warps.iter_mut(),
        };
        let end = interpreter.run(path.pc, quantum);
        let last_warp = interpreter.warp.index as usize;

        // What ran before a stop still counts.
        let done = Totals {
            statements: block.totals.statements - before.statements,
            instructions: block.totals.instructions - before.instructions,
            thread_instructions: block.totals.thread_instructions - before.thread_instructions,
        };
        self.totals += done;
        Ok(TurnSummary {
            end: end?,
            last_warp,
            steps: block.steps() - steps_before,
        })
    }

    #[inline(always)]
    fn announce_turn(&mut self, block: usize, steps: u64) {
        let block = &mut self.resident[block];
        if let Some(observer) = observer_if(block.is_observed, &mut self.observer) {
            block.is_observed = observer.turn_ended(TurnEvent {
                slot: block.slot,
                steps,
                block_steps: block.steps(),
            });
        }
    }

    /// On a CPU, no other warp runs while one spins. So it spins on at once, and if it is stuck it is stuck for ever.
    fn keep_spinning(&mut self, block: usize, warp: usize) -> Result<(), Stop> {
        let warp = &mut self.resident[block].warps[warp];
        if warp.paths.iter().any(Path::is_stuck) {
            return Err(Stop::Deadlock {
                paths: self.parked_paths().collect(),
                queued: 0,
            });
        }
        warp.wake(Path::is_polling);
        Ok(())
    }

    /// Opens the block's barrier if one of the `warps` that have just run was the last that it waited for.
    #[inline(always)]
    fn count_arrivals(&mut self, block: usize, warps: Range<usize>) {
        for warp in warps {
            if self.launch.has_named_barriers && self.count_named_arrival(block, warp) {
                continue;
            }
            let block = &mut self.resident[block];
            if !block.count_arrival(warp, self.launch.independent_threads) {
                continue;
            }
            if let Some(observer) = observer_if(block.is_observed, &mut self.observer) {
                observer.barrier(block.slot, &block.warps);
            }
            block.release_barrier(self.launch.kernel);
        }
    }

    /// Tells whether the warp is, or just was, at a named barrier.
    fn count_named_arrival(&mut self, block: usize, warp: usize) -> bool {
        let block = &mut self.resident[block];
        let Some(arrival) = NamedArrival::of(&block.warps[warp], self.launch.rules()) else {
            return false;
        };
        let barriers = block.named_barriers.get_or_insert_default();
        let warp = warp as u32;
        if barriers.holds(warp) {
            return true;
        }
        let released = barriers.arrive(warp, self.launch.warp_size, arrival);
        if let Some(observer) = observer_if(block.is_observed, &mut self.observer) {
            observer.named_barrier(block.slot, warp, arrival.id, released.as_deref());
        }
        let passing = (!arrival.waits).then_some(warp);
        for warp in released.into_iter().flatten().chain(passing) {
            block.warps[warp as usize].leave_barrier();
        }
        true
    }

    fn retire(&mut self, block: usize) {
        let block = self.resident.remove(block);
        if let Some(observer) = observer_if(block.is_observed, &mut self.observer) {
            observer.block_ended(block.index, block.slot);
        }
        self.queue.retire(block);
    }

    fn publish_progress(&self) {
        let ended = self.queue.started() - self.resident.len() as u64;
        let blocks = self.launch.shape.grid.count();
        self.launch.limits.show_progress(ended, blocks);
    }

    fn must_give_up(&self) -> bool {
        let limits = &self.launch.limits;
        if limits.cancelled.load(Ordering::Relaxed) {
            return true;
        }
        if let GlobalView::Speculative { journal, .. } = &self.global
            && journal.is_full()
        {
            return true;
        }
        let Some(deadline) = limits.deadline else {
            return false;
        };
        let observer = self.observer.as_ref();
        let is_awaited = observer.is_some_and(|observer| observer.awaits_block());
        Instant::now() > deadline && !is_awaited
    }

    /// For when no path can run: starts another block, or lets polling loops go round again.
    ///
    /// Tells whether the launch goes on. If it has not ended and nothing helps, it is deadlocked.
    pub fn unblock(&mut self) -> Result<bool, Stop> {
        let is_unobserved = self
            .observer
            .as_ref()
            .is_some_and(|observer| observer.has_finished());
        if self.ends_with_observer && is_unobserved && self.resident.is_empty() {
            return Ok(false);
        }
        if self.admit() {
            return Ok(true);
        }
        if self.resident.is_empty() {
            return Ok(false);
        }
        // Many blocks that poll could take very long to reach the limit each, so here they share it.
        let is_hopeless = self.watchdog.fruitless_instructions() > self.launch.limits.max_steps;
        if is_hopeless
            && let Some((place, _)) = self.parked_paths().find(|(_, path)| path.is_polling())
        {
            return Err(Stop::StepLimit(place));
        }
        let is_futile = self
            .busy_waits
            .is_futile(self.launch.kernel, &self.resident);
        if !is_futile && self.wake_pollers_that_are_not_stuck() {
            return Ok(true);
        }
        Err(Stop::Deadlock {
            paths: self.parked_paths().collect(),
            queued: self.launch.shape.grid.count() - self.queue.started(),
        })
    }

    /// Tells whether there were any. A path that was stuck may not be so if memory has changed since.
    fn wake_pollers_that_are_not_stuck(&mut self) -> bool {
        let changes = self.memory_changes;
        let may_get_further = |path: &Path| {
            path.is_polling() && (!path.is_stuck() || path.has_missed_a_change(changes))
        };
        let mut has_woken = false;
        for block in &mut self.resident {
            for warp in &mut block.warps {
                has_woken |= warp.wake(may_get_further);
            }
        }
        has_woken
    }

    /// Every path of every resident block, with the position of its lowest lane.
    fn parked_paths(&self) -> impl Iterator<Item = (ThreadPosition, Path)> {
        self.resident.iter().flat_map(paths_of)
    }
}

fn paths_of(block: &ResidentBlock) -> Vec<(ThreadPosition, Path)> {
    let mut paths = Vec::new();
    for warp in &block.warps {
        for &path in &warp.paths {
            let position = ThreadPosition {
                block: block.index,
                warp: warp.index,
                lane: lowest_lane(path.mask) as u32,
                pc: path.pc,
                statements: block.totals.statements,
            };
            paths.push((position, path));
        }
    }
    paths
}

/// The observer, if it wants to hear about a block.
#[inline(always)]
fn observer_if<'s>(
    is_observed: bool,
    observer: &'s mut Option<&mut dyn Observer>,
) -> Option<&'s mut dyn Observer> {
    match observer {
        Some(observer) if is_observed => Some(&mut **observer),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use std::time::Instant;

    use crate::sim::testing::{LOCKSTEP, TestLaunch};
    use crate::sim::{Limits, Stop};

    /// Each thread takes a lock, adds one, and gives the lock back.
    const SPIN_LOCK: &str = "__global__ void k(int* lock, volatile int* count) {
        while (atomicCAS(lock, 0, 1) != 0) {}
        *count = *count + 1;
        atomicExch(lock, 0);
    }";

    /// Each block waits until all have come.
    const GRID_BARRIER: &str = "__global__ void k(int* arrived) {
        atomicAdd(arrived, 1);
        while (*(volatile int*)arrived < gridDim.x) {}
    }";

    #[test]
    fn independent_lanes_get_through_a_spin_lock() {
        let run = TestLaunch::cuda(SPIN_LOCK).zeros(1).zeros(1).run();
        assert_eq!(run.ints(1), [32]);
    }

    #[test]
    fn in_lockstep_a_spin_lock_is_a_deadlock() {
        let launch = TestLaunch::cuda(SPIN_LOCK).arch(LOCKSTEP);
        let run = launch.zeros(1).zeros(1).run();
        let Stop::Deadlock { paths, queued: 0 } = run.stop() else {
            panic!("{:?}", run.stop());
        };
        let stuck = paths.iter().find(|(_, path)| path.is_stuck());
        assert_eq!(stuck.map(|(_, path)| path.mask), Some(0xFFFF_FFFE));
    }

    #[test]
    fn blocks_can_wait_for_each_other_only_if_all_are_resident() {
        // This machine has two multiprocessors, each with room for four such blocks.
        let launch = TestLaunch::cuda(GRID_BARRIER).arch("whiteboard").zeros(1);
        assert_eq!(launch.clone().blocks_of(8, 1).run().ints(0), [8]);
        let too_many = launch.blocks_of(11, 1).run();
        assert!(matches!(too_many.stop(), Stop::Deadlock { queued: 3, .. }));
    }

    #[test]
    fn a_loop_that_polls_a_limited_number_of_times_is_no_deadlock() {
        let source = "__global__ void k(volatile int* flag, int* out) {
            int tries = 0;
            while (*flag == 0 && tries < 50) tries++;
            *out = tries;
        }";
        let run = TestLaunch::cuda(source).zeros(1).zeros(1).run();
        assert_eq!(run.ints(1), [50]);
    }

    #[test]
    fn a_wait_that_cannot_end_is_a_deadlock_even_if_it_keeps_changing_memory() {
        let waiting_for = |flag: u32| {
            let source = format!(
                "__global__ void k(volatile int* flags, int* tries) {{
                    if (threadIdx.x == 64) {{ while (*(volatile int*)tries < 5000); flags[0] = 1; }}
                    if (threadIdx.x == 32) while (flags[{flag}] == 0);
                    if (threadIdx.x == 0) while (flags[{flag}] == 0) atomicAdd(tries, 1);
                }}"
            );
            TestLaunch::cuda(&source)
                .blocks_of(1, 96)
                .zeros(2)
                .zeros(1)
                .run()
        };
        assert_eq!(waiting_for(0).ints(0), [1, 0]);
        assert!(matches!(waiting_for(1).stop(), Stop::Deadlock { .. }));
    }

    #[test]
    fn a_launch_gives_up_at_its_deadline_or_when_it_is_cancelled() {
        let launch = TestLaunch::cuda("__global__ void k() { for (;;); }");
        let late = Limits {
            deadline: Some(Instant::now()),
            ..Limits::default()
        };
        let cancelled = Limits {
            cancelled: std::sync::Arc::new(true.into()),
            ..Limits::default()
        };
        for limits in [late, cancelled] {
            let run = launch.clone().limits(limits).run();
            assert!(matches!(run.stop(), Stop::OutOfTime));
        }
    }
}
