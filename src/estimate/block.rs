//! Times one block as if it had a multiprocessor to itself.
//!
//! A warp issues in order, but the compiler has sorted the instructions between two branches. So each starts once its
//! inputs are ready, and the branch waits until all have started. Loads overlap as far as there are registers for them.

use std::collections::VecDeque;

use super::compiler::{Code, Mix, Role};
use super::gpu::GpuModel;
use super::l1::Outcome;
use super::overlap::overlapped;
use super::pattern::Memory;
use super::record::{BlockRecord, WarpRecord};
use super::sample::SampledBlock;
use super::traffic::MemorySystem;
use super::work::{Count, Unit, Work};

/// A lone warp seldom issues in two cycles running.
const CYCLES_PER_ISSUE: f64 = 1.5;
const BRANCH_CYCLES: f64 = 8.0;
/// The compiler finds registers for this many loads, however wide they are.
const FEWEST_LOADS_AT_ONCE: usize = 4;

pub struct BlockTime {
    /// For each op of the IR.
    pub work: Vec<Work>,
    pub lone_cycles: f64,
}

/// What each run of a basic block issues, with the predicated blocks that go with it.
#[derive(Clone, Copy, Default)]
struct Issue {
    /// For one warp by itself.
    warp_cycles: f64,
    /// Of the whole multiprocessor's busiest pipe.
    pipe_cycles: f64,
    shuffle_cycles: f64,
}

/// How busy a block keeps its multiprocessor between two barriers, in cycles.
#[derive(Default)]
struct Demand {
    pipes: f64,
    banks: f64,
    link: f64,
}

pub struct BlockTimer<'a> {
    code: &'a Code,
    memory: MemorySystem<'a>,
    op_count: usize,
    /// For each basic block.
    issues: Vec<Issue>,
}

/// One warp's way through its record. Times count from the start of the block, leaving out waits at barriers.
struct WarpClock<'a> {
    record: &'a WarpRecord,
    outcomes: &'a [Outcome],
    steps_done: usize,
    accesses_done: usize,
    /// When each instruction last had its result.
    ready: Vec<f64>,
    /// When the last branch was taken.
    run_start: f64,
    /// When all since then can have been issued, going by their number and going by their inputs.
    issued: f64,
    last_start: f64,
    /// When the warp's last access has been through the banks.
    banks_free: f64,
    /// When each register of the latest loads from global memory is filled.
    loading: VecDeque<f64>,
}

impl<'a> BlockTimer<'a> {
    pub fn new(code: &'a Code, memory: MemorySystem<'a>, op_count: usize) -> Self {
        let mut mixes = vec![Mix::default(); code.blocks.len()];
        for block in &code.blocks {
            for &id in &block.instructions {
                mixes[block.issued_with] += code.instructions[id].mix;
            }
        }
        BlockTimer {
            code,
            issues: mixes.iter().map(|mix| Issue::of(mix, memory.gpu)).collect(),
            memory,
            op_count,
        }
    }

    /// Of the part of the block that was followed.
    pub fn time(&self, block: &SampledBlock) -> BlockTime {
        let record = &block.record;
        let latencies = &self.memory.gpu.latency_cycles;
        let mut work = vec![Work::default(); self.op_count];
        let mut clocks = Vec::new();
        for (warp, outcomes) in record.warps.iter().zip(&block.cached.outcomes) {
            clocks.push(WarpClock::new(warp, outcomes, self.code));
        }
        let phases = record.warps.first().map_or(0, |warp| warp.phase_ends.len());
        let mut lone_cycles = latencies.barrier * phases.saturating_sub(1) as f64;
        for phase in 0..phases {
            let mut demand = Demand::default();
            let mut longest: f64 = 0.0;
            for clock in &mut clocks {
                let start = clock.run_start;
                while clock.steps_done < clock.record.phase_ends[phase].0 {
                    self.step(clock, record, &mut demand, &mut work);
                }
                clock.end_run(0.0);
                longest = longest.max(clock.run_start - start);
            }
            let busiest = demand.pipes.max(demand.banks).max(demand.link);
            lone_cycles += overlapped(longest, busiest, clocks.len() as f64);
        }
        self.count_instructions(record, &mut work);
        BlockTime { work, lone_cycles }
    }

    fn step(
        &self,
        clock: &mut WarpClock,
        record: &BlockRecord,
        demand: &mut Demand,
        work: &mut [Work],
    ) {
        let index = clock.record.steps[clock.steps_done].block as usize;
        let block = &self.code.blocks[index];
        let issue = self.issues[index];
        clock.steps_done += 1;
        clock.issued += issue.warp_cycles;
        demand.pipes += issue.pipe_cycles;
        demand.banks += issue.shuffle_cycles;

        for &id in &block.instructions {
            let instruction = &self.code.instructions[id];
            let inputs = instruction.inputs.iter().map(|&input| clock.ready[input]);
            let mut start = inputs.fold(clock.run_start, f64::max);
            let mut latency = f64::from(instruction.latency);
            if instruction.role.access().is_some() {
                let access = clock.record.accesses[clock.accesses_done];
                let outcome = clock.outcomes[clock.accesses_done];
                clock.accesses_done += 1;
                if let Some(pattern) = access.pattern {
                    let pattern = &record.patterns[pattern as usize];
                    let work = &mut work[instruction.pc as usize];
                    let time =
                        self.memory
                            .serve(instruction.role, pattern, access.line, outcome, work);
                    demand.banks += time.banks;
                    demand.link += time.link;
                    work[Count::Waiting] += time.latency;
                    let is_global_load = pattern.memory == Memory::Global
                        && matches!(instruction.role, Role::Load(_));
                    if is_global_load {
                        start =
                            start.max(clock.room_to_load(instruction.words, self.code.load_window));
                    }
                    clock.banks_free = clock.banks_free.max(clock.run_start) + time.banks;
                    if time.latency > 0.0 {
                        latency += time.latency + (time.banks - 1.0).max(0.0);
                    }
                    if is_global_load {
                        clock.loading.extend(std::iter::repeat_n(
                            start + latency,
                            instruction.words.into(),
                        ));
                    }
                }
            }
            clock.ready[id] = start + latency;
            // What needs no instruction of its own holds nothing up.
            if instruction.mix.issued() > 0.0 {
                clock.last_start = clock.last_start.max(start + instruction.stall());
            }
            if instruction.has_branch() {
                clock.run_start = clock.run_start.max(start + instruction.stall());
            }
        }
        if block.ends_in_branch {
            clock.end_run(BRANCH_CYCLES);
        }
    }

    fn count_instructions(&self, record: &BlockRecord, work: &mut [Work]) {
        let mut runs = vec![0.0; self.code.blocks.len()];
        let mut lanes = runs.clone();
        for step in record.warps.iter().flat_map(|warp| &warp.steps) {
            runs[step.block as usize] += 1.0;
            lanes[step.block as usize] += f64::from(step.lanes);
        }
        for (index, block) in self.code.blocks.iter().enumerate() {
            for &id in &block.instructions {
                let instruction = &self.code.instructions[id];
                let work = &mut work[instruction.pc as usize];
                work.add_instructions(&instruction.mix, runs[block.issued_with], lanes[index]);
                work[Count::Waiting] += f64::from(instruction.latency) * runs[index];
            }
        }
    }
}

impl Issue {
    fn of(mix: &Mix, gpu: &GpuModel) -> Issue {
        let mut work = Work::default();
        work.add_instructions(mix, 1.0, 0.0);
        let pipes = Unit::ARITHMETIC.map(|unit| work.cycles(unit, gpu));
        let pipe_cycles = pipes.into_iter().fold(0.0, f64::max);
        // A warp has the use of only its own scheduler's part of each pipe.
        let own_pipe_cycles = pipe_cycles * gpu.per_cycle.issued;
        Issue {
            warp_cycles: own_pipe_cycles.max(mix.issued() * CYCLES_PER_ISSUE),
            pipe_cycles,
            shuffle_cycles: work.shared_cycles(gpu),
        }
    }
}

impl<'a> WarpClock<'a> {
    fn new(record: &'a WarpRecord, outcomes: &'a [Outcome], code: &Code) -> Self {
        WarpClock {
            record,
            outcomes,
            steps_done: 0,
            accesses_done: 0,
            ready: vec![0.0; code.instructions.len()],
            run_start: 0.0,
            issued: 0.0,
            last_start: 0.0,
            banks_free: 0.0,
            loading: VecDeque::new(),
        }
    }

    fn end_run(&mut self, branch_cycles: f64) {
        self.run_start = self.issued.max(self.last_start).max(self.banks_free) + branch_cycles;
        self.issued = self.run_start;
    }

    /// When enough earlier loads have arrived that there are registers for this one.
    fn room_to_load(&mut self, words: u8, window: usize) -> f64 {
        let window = window.max(FEWEST_LOADS_AT_ONCE * usize::from(words));
        let surplus = (self.loading.len() + usize::from(words)).saturating_sub(window);
        let freed = self.loading.drain(..surplus.min(self.loading.len()));
        freed.fold(0.0, f64::max)
    }
}
