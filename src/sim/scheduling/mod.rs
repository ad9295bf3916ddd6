//! Decides which blocks are resident and which warp runs next, until the launch is over.
//!
//! Blocks wait in a [`queue`] for room on the [`machine`], which gives one warp at a time a turn, under the eye of a
//! [`watchdog`] and a [`busy_wait`] detector.
//! A [`schedule`] chooses those turns: it is [`greedy`], [`mixed`], [`manual`] or the [`latency`] model.
//! Where nothing could tell the difference, blocks first run in [`parallel`] on many cores. A [`sample`] is one block alone.

mod busy_wait;
mod greedy;
mod latency;
mod machine;
mod manual;
mod mixed;
mod parallel;
mod queue;
pub mod sample;
pub mod schedule;
mod watchdog;

use std::ops::Range;

use super::execution::context::LaunchContext;
use super::execution::limits::Limits;
use super::execution::observer::Observer;
use super::execution::prepared::PreparedLaunch;
use super::execution::printf::PrintfBuffer;
use super::memory::global::GlobalMemory;
use super::memory::view::GlobalView;
use machine::Machine;
use parallel::Completed;
pub use schedule::RunOutcome;
use schedule::Schedule;

/// Runs a launch until it ends or must stop.
pub fn run(
    context: &LaunchContext,
    memory: &mut GlobalMemory,
    output: &mut PrintfBuffer,
    limits: Limits,
    observer: Option<&mut dyn Observer>,
    schedule: &Schedule,
) -> RunOutcome {
    let blocks = 0..context.shape().grid.count();
    run_blocks(context, blocks, memory, output, limits, observer, schedule)
}

/// Runs only some of its blocks. Those before them must have ended.
pub fn run_blocks(
    context: &LaunchContext,
    blocks: Range<u64>,
    memory: &mut GlobalMemory,
    output: &mut PrintfBuffer,
    limits: Limits,
    observer: Option<&mut dyn Observer>,
    schedule: &Schedule,
) -> RunOutcome {
    let launch = PreparedLaunch::new(context, limits);
    let may_share_cores = *schedule == Schedule::InOrder && parallel::suits(&launch);
    let buffers = memory.contents_mut();
    let completed = if may_share_cores && observer.is_none() {
        parallel::run_first_blocks(&launch, blocks.clone(), buffers)
    } else {
        Completed::default()
    };

    let other_blocks = blocks.start + completed.blocks..blocks.end;
    let global = GlobalView::Exclusive(buffers);
    // The cast shortens the observer's lifetime to that of the machine.
    let observer = observer.map(|observer| observer as &mut dyn Observer);
    let mut machine = Machine::new(&launch, other_blocks, global, output, observer);
    machine.ends_with_observer = may_share_cores;
    let mut outcome = schedule.run(machine);
    outcome.totals += completed.totals;

    let unobserved = outcome.blocks_started..blocks.end;
    if may_share_cores && outcome.stop.is_none() && !unobserved.is_empty() {
        let limits = launch.limits.clone();
        let rest = run_blocks(context, unobserved, memory, output, limits, None, schedule);
        outcome.totals += rest.totals;
        outcome.stop = rest.stop;
    }
    outcome
}
