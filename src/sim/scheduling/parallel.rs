//! Runs blocks on several cores, with exactly the result that one core gives.
//!
//! In each round, the threads of rayon's pool run batches of blocks speculatively: against memory as it was, with
//! their writes kept in journals. The journals are then committed in block order. From the first batch that read what
//! an earlier one wrote, or that did not end, the caller goes on with one core.

use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};

use rayon::prelude::*;

use super::machine::Machine;
use super::schedule::Schedule;
use crate::ir::Op;
use crate::lang::builtins::AtomicOp;
use crate::sim::execution::prepared::PreparedLaunch;
use crate::sim::execution::printf::PrintfBuffer;
use crate::sim::memory::global::Storage;
use crate::sim::memory::journal::{self, BufferUsage, Journal, MAX_JOURNAL_BYTES, WriteSet};
use crate::sim::memory::view::GlobalView;
use crate::trace::Totals;

/// A launch of fewer threads is over before another core has started.
const MIN_THREADS: u64 = 512;
/// A batch is sized to issue about this many instructions.
const INSTRUCTIONS_PER_BATCH: u64 = 40_000;
/// With this many in a round, no core waits long for the last.
const BATCHES_PER_CORE: usize = 48;
/// A round starts no more batches once its journals take this much.
const MAX_ROUND_BYTES: usize = 4 * MAX_JOURNAL_BYTES;
/// With more bytes of journal for each instruction than this, keeping it costs more than the cores gain.
const MAX_BYTES_PER_INSTRUCTION: u64 = 16;

/// The first blocks of a launch, which have ended and been committed.
#[derive(Default)]
pub struct Completed {
    pub blocks: u64,
    pub totals: Totals,
}

/// Some blocks in a row that have run speculatively.
struct SpeculativeBatch {
    blocks: Range<u64>,
    journal: Journal,
    totals: Totals,
    has_ended: bool,
}

/// Whether a launch may use several cores, and is large enough to gain by it.
pub fn suits(launch: &PreparedLaunch) -> bool {
    // Printed text has an order, and a block that polls may wait for one on another core.
    let prints = launch
        .kernel
        .ops
        .iter()
        .any(|op| matches!(op, Op::Print(_)));
    let needs_order = prints || launch.polls;
    !needs_order
        && launch.uses_fast_paths
        && launch.limits.deadline.is_none()
        && launch.shape.threads() >= MIN_THREADS
        && launch.limits.cores != 1
        && rayon::current_num_threads() > 1
}

/// Runs rounds of blocks for as long as that works and pays.
pub fn run_first_blocks(
    launch: &PreparedLaunch,
    blocks: Range<u64>,
    buffers: &mut [Storage],
) -> Completed {
    let usage = buffer_usage(launch);
    let mut completed = Completed::default();
    while blocks.start + completed.blocks + 1 < blocks.end {
        let batches = plan_round(&completed, &blocks);
        let mut batches = run_round(launch, usage, buffers, batches);
        let valid = count_valid(&batches);
        let has_failed = valid < batches.len();
        batches.truncate(valid);

        let mut round_totals = Totals::default();
        let mut journals = Vec::new();
        for batch in batches {
            completed.blocks = batch.blocks.end - blocks.start;
            round_totals += batch.totals;
            journals.push(batch.journal);
        }
        completed.totals += round_totals;
        journal::commit(&journals, buffers);

        let journal_bytes: usize = journals.iter().map(Journal::host_bytes).sum();
        let pays = journal_bytes as u64 <= round_totals.instructions * MAX_BYTES_PER_INSTRUCTION;
        if has_failed || !pays {
            break;
        }
    }
    completed
}

pub fn buffer_usage(launch: &PreparedLaunch) -> BufferUsage {
    let can_be_deferred = |op: &Op| match op {
        Op::Atomic(atomic) => atomic.dropped && matches!(atomic.op, AtomicOp::Combine(_)),
        _ => false,
    };
    let layout = launch.layout;
    BufferUsage {
        written: layout.written_by(launch.kernel),
        accessed_in_order: layout.reached_by(launch.kernel, |op| !can_be_deferred(op)),
    }
}

/// The blocks of each batch of the next round.
fn plan_round(completed: &Completed, blocks: &Range<u64>) -> Vec<Range<u64>> {
    let cores = rayon::current_num_threads();
    // The first round gives each core one block, to learn what a block costs.
    let is_first = completed.blocks == 0;
    let batch_count = if is_first {
        cores
    } else {
        cores * BATCHES_PER_CORE
    };
    let instructions = completed.totals.instructions.max(1);
    let blocks_per_batch = (INSTRUCTIONS_PER_BATCH * completed.blocks / instructions).max(1);
    (blocks.start + completed.blocks..blocks.end)
        .step_by(blocks_per_batch as usize)
        .take(batch_count)
        .map(|start| start..blocks.end.min(start + blocks_per_batch))
        .collect()
}

/// Runs the first of the batches, or all if their journals stay small, and gives them in order.
fn run_round(
    launch: &PreparedLaunch,
    usage: BufferUsage,
    buffers: &[Storage],
    batches: Vec<Range<u64>>,
) -> Vec<SpeculativeBatch> {
    let bytes_used = AtomicUsize::new(0);
    let run_and_count = |blocks: Range<u64>| {
        let batch = run_batch(launch, usage, buffers, blocks);
        // Nothing after a batch that did not end will be used, so such a batch closes the round.
        let bytes = if batch.has_ended {
            batch.journal.host_bytes()
        } else {
            MAX_ROUND_BYTES
        };
        bytes_used.fetch_add(bytes, Ordering::Relaxed);
        batch
    };
    // The bridge hands out batches in order, so those that run have no gap among them.
    let mut finished: Vec<SpeculativeBatch> = batches
        .into_iter()
        .take_while(|_| bytes_used.load(Ordering::Relaxed) < MAX_ROUND_BYTES)
        .par_bridge()
        .map(run_and_count)
        .collect();
    finished.sort_by_key(|batch| batch.blocks.start);
    finished
}

fn run_batch(
    launch: &PreparedLaunch,
    usage: BufferUsage,
    buffers: &[Storage],
    blocks: Range<u64>,
) -> SpeculativeBatch {
    let mut journal = Journal::new(usage);
    let global = GlobalView::Speculative {
        buffers,
        journal: &mut journal,
    };
    let mut no_output = PrintfBuffer::default();
    let machine = Machine::new(launch, blocks.clone(), global, &mut no_output, None);
    let outcome = Schedule::InOrder.run(machine);
    SpeculativeBatch {
        blocks,
        journal,
        totals: outcome.totals,
        has_ended: outcome.stop.is_none(),
    }
}

/// How many of the first batches did just what they would have done one after the other.
fn count_valid(batches: &[SpeculativeBatch]) -> usize {
    // Most kernels never read a buffer that they write, and then there is no need to list the writes.
    let may_conflict = batches.iter().any(|batch| batch.journal.has_reads());
    let mut earlier_writes = WriteSet::default();
    for (index, batch) in batches.iter().enumerate() {
        if !batch.has_ended {
            return index;
        }
        if may_conflict {
            if earlier_writes.invalidates(&batch.journal) {
                return index;
            }
            earlier_writes.add(&batch.journal);
        }
    }
    batches.len()
}

#[cfg(test)]
mod tests {
    use rayon::ThreadPoolBuilder;

    use super::*;
    use crate::sim::testing::{TestLaunch, TestRun};
    use crate::sim::{Limits, Stop};

    const BLOCKS: u32 = 21;

    fn launch_of(body: &str) -> TestLaunch {
        let source = format!("__global__ void k(int* out) {{ int b = blockIdx.x; {body} }}");
        let launch = TestLaunch::cuda(&source).blocks_of(BLOCKS, 32);
        launch.zeros(BLOCKS as usize)
    }

    /// Does `work` with a pool of three threads, however many cores this machine has.
    fn on_three_cores<T: Send>(work: impl FnOnce() -> T + Send) -> T {
        let pool = ThreadPoolBuilder::new().num_threads(3).build().unwrap();
        pool.install(work)
    }

    fn blocks_committed(launch: &TestLaunch) -> u64 {
        let context = launch.context();
        let prepared = PreparedLaunch::new(&context, Limits::default());
        let mut memory = launch.memory();
        on_three_cores(|| {
            run_first_blocks(&prepared, 0..BLOCKS.into(), memory.contents_mut()).blocks
        })
    }

    /// Runs on three cores, and checks the counts against those of one.
    fn run_in_parallel(launch: &TestLaunch) -> TestRun {
        let one_core = Limits {
            cores: 1,
            ..Limits::default()
        };
        let alone = launch.clone().limits(one_core).run();
        let shared = on_three_cores(|| launch.run());
        assert_eq!(shared.outcome.totals, alone.outcome.totals);
        shared
    }

    /// Gives a block enough to compute that its journal is worth keeping.
    const WORK: &str = "int sum = 0; for (int i = 0; i < 20; i++) sum += b;";

    #[test]
    fn blocks_that_keep_to_their_own_elements_all_run_in_parallel() {
        let launch = launch_of(&format!("{WORK} out[b] += sum;"));
        assert_eq!(blocks_committed(&launch), u64::from(BLOCKS));
        let expected: Vec<i32> = (0..BLOCKS as i32).map(|block| block * 20).collect();
        assert_eq!(run_in_parallel(&launch).ints(0), expected);
    }

    #[test]
    fn a_block_that_reads_an_earlier_ones_write_runs_again_in_order() {
        let launch = launch_of("if (b > 0) out[b] = out[b - 1] + 1;");
        assert_eq!(blocks_committed(&launch), 2);
        let expected = Vec::from_iter(0..BLOCKS as i32);
        assert_eq!(run_in_parallel(&launch).ints(0), expected);
    }

    #[test]
    fn atomics_whose_results_are_dropped_do_not_conflict() {
        let launch = launch_of(&format!("{WORK} atomicAdd(out, 1);"));
        assert_eq!(blocks_committed(&launch), u64::from(BLOCKS));
        assert_eq!(run_in_parallel(&launch).ints(0)[0], 32 * BLOCKS as i32);
    }

    #[test]
    fn the_first_block_with_a_fault_is_the_one_reported() {
        let run = run_in_parallel(&launch_of(&format!("{WORK} out[2 * b] = sum;")));
        assert!(matches!(run.stop(), Stop::OutOfBounds { place, .. } if place.block == 11));
    }

    #[test]
    fn a_launch_keeps_to_one_core_if_it_prints_or_is_told_to() {
        let is_suited = |body: &str, cores: usize| {
            let context = launch_of(body).context();
            let limits = Limits {
                cores,
                ..Limits::default()
            };
            let prepared = PreparedLaunch::new(&context, limits);
            on_three_cores(|| suits(&prepared))
        };
        assert!(is_suited("out[b] = 1;", 0));
        assert!(!is_suited("out[b] = 1;", 1));
        assert!(!is_suited(r#"printf("%d", b);"#, 0));
    }
}
