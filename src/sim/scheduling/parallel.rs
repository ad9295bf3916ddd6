//! Runs blocks on several cores, with exactly the result that one core gives.
//!
//! In each round the cores run batches of blocks against memory as it was, and keep their writes in journals. The
//! journals are then committed in block order. From the first batch that read what an earlier one wrote, or that did
//! not end, one core goes on alone.

use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};

use crate::ir::Op;
use crate::lang::builtins::AtomicOp;
use crate::sim::execution::context::LaunchContext;
use crate::sim::execution::observer::Observer;
use crate::sim::execution::printf::PrintfBuffer;
use crate::sim::memory::global::GlobalMemory;
use crate::sim::memory::journal::{self, Committed, Journal};
use crate::sim::memory::view::Buffers;
use crate::sim::scheduling::machine::{Limits, Machine, Outcome, Setting};
use crate::sim::scheduling::schedule::Schedule;
use crate::trace::Totals;

/// A batch gives up past this, and a round takes no more batches past four times this.
pub const JOURNAL_BYTES: usize = 4 << 20;
/// A smaller launch is over before another core has started.
const LEAST_THREADS: u64 = 512;
const BATCH_INSTRUCTIONS: u64 = 40_000;
const BATCHES_PER_CORE: u64 = 48;
/// With more bytes of journal for each instruction than this, keeping it costs more than the cores gain.
const MOST_BYTES_PER_INSTRUCTION: u64 = 16;

pub fn run(
    context: &LaunchContext,
    memory: &mut GlobalMemory,
    output: &mut PrintfBuffer,
    limits: Limits,
    observer: Option<&mut dyn Observer>,
    schedule: &Schedule,
) -> Outcome {
    let buffers = memory.contents_mut();
    let setting = Setting::new(context, limits);
    let needs_order = setting.code.polls
        || context
            .kernel
            .ops
            .iter()
            .any(|op| matches!(op, Op::Print(_)));
    let is_free = observer.is_none()
        && *schedule == Schedule::InOrder
        && !setting.limits.plain
        && setting.limits.deadline.is_none();
    let (done, totals) = match is_free && setting.shape.threads() >= LEAST_THREADS && !needs_order {
        true => run_ahead(&setting, buffers),
        false => Default::default(),
    };
    let rest = done..setting.shape.grid.count();
    let mut outcome = Machine::new(
        setting,
        rest,
        Buffers::Own(buffers),
        output,
        observer.map(|observer| observer as _),
    )
    .run(schedule);
    outcome.totals += totals;
    outcome
}

/// Gives how many blocks are done.
fn run_ahead(setting: &Setting, buffers: &mut [Vec<u8>]) -> (u64, Totals) {
    let cores = crate::cores::cores(setting.limits.cores);
    let (blocks, mut done, mut totals) = (setting.shape.grid.count(), 0, Totals::default());
    let (mut size, mut count) = (1, cores as u64);
    while cores > 1 && blocks - done > 1 {
        let starts = (done..blocks).step_by(size as usize).take(count as usize);
        let batches: Vec<Range<u64>> = starts
            .map(|start| start..blocks.min(start + size))
            .collect();
        let ran = round(setting, buffers, &batches, cores);
        let (mut committed, has_read) = (
            Committed::default(),
            ran.iter().flatten().any(|(journal, _)| journal.has_read()),
        );
        let (before, started, mut fresh) = (totals.instructions, ran.len(), Vec::new());
        for (batch, ran) in batches.iter().zip(ran) {
            let Some((journal, more)) =
                ran.filter(|(journal, _)| !has_read || journal.is_fresh(&committed))
            else {
                break;
            };
            if has_read {
                journal.note_writes(&mut committed);
            }
            fresh.push(journal);
            done = batch.end;
            totals += more;
        }
        journal::commit(&fresh, buffers, cores);
        let bytes: usize = fresh.iter().map(Journal::bytes).sum();
        if fresh.len() < started
            || bytes as u64 > (totals.instructions - before) * MOST_BYTES_PER_INSTRUCTION
        {
            break;
        }
        (size, count) = (
            (BATCH_INSTRUCTIONS * done / totals.instructions.max(1)).max(1),
            BATCHES_PER_CORE * cores as u64,
        );
    }
    (done, totals)
}

/// What the first batches did, or `None` for one that did not end.
fn round(
    setting: &Setting,
    buffers: &[Vec<u8>],
    batches: &[Range<u64>],
    cores: usize,
) -> Vec<Option<(Journal, Totals)>> {
    let Setting { kernel, layout, .. } = *setting;
    let written = layout.reached_by(kernel, |op| matches!(op, Op::Store(_) | Op::Atomic(_)));
    let observed = layout.reached_by(
        kernel,
        |op| !matches!(op, Op::Atomic(atomic) if atomic.dropped && matches!(atomic.op, AtomicOp::Combine(_))),
    );
    let (next, bytes) = (AtomicUsize::new(0), AtomicUsize::new(0));
    let work = || {
        let mut ran = Vec::new();
        while bytes.load(Ordering::Relaxed) < 4 * JOURNAL_BYTES {
            let index = next.fetch_add(1, Ordering::Relaxed);
            let Some(batch) = batches.get(index) else {
                break;
            };
            let (mut journal, mut output) =
                (Journal::new(written, observed), PrintfBuffer::default());
            let outcome = Machine::new(
                setting.clone(),
                batch.clone(),
                Buffers::Ahead(buffers, &mut journal),
                &mut output,
                None,
            )
            .run(&Schedule::InOrder);
            // Nothing after a batch that did not end will be used.
            bytes.fetch_add(
                if outcome.stop.is_some() {
                    4 * JOURNAL_BYTES
                } else {
                    journal.bytes()
                },
                Ordering::Relaxed,
            );
            ran.push((
                index,
                outcome.stop.is_none().then_some((journal, outcome.totals)),
            ));
        }
        ran
    };
    let mut ran = std::thread::scope(|scope| {
        // A thread that cannot start only leaves more for the others.
        let others: Vec<_> = (1..cores.min(batches.len()))
            .flat_map(|_| std::thread::Builder::new().spawn_scoped(scope, work))
            .collect();
        let own = work();
        others
            .into_iter()
            .flat_map(|other| {
                other
                    .join()
                    .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
            })
            .chain(own)
            .collect::<Vec<_>>()
    });
    ran.sort_by_key(|(index, _)| *index);
    ran.into_iter().map(|(_, ran)| ran).collect()
}
