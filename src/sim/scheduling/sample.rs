//! Runs single blocks of a launch, without the blocks before them.

use super::machine::Machine;
use super::parallel::buffer_usage;
use super::schedule::{RunOutcome, Schedule};
use crate::sim::execution::context::LaunchContext;
use crate::sim::execution::limits::Limits;
use crate::sim::execution::observer::Observer;
use crate::sim::execution::prepared::PreparedLaunch;
use crate::sim::execution::printf::PrintfBuffer;
use crate::sim::memory::global::GlobalMemory;
use crate::sim::memory::journal::Journal;
use crate::sim::memory::view::GlobalView;

/// Runs single blocks of a launch against memory as it is, and throws their writes away.
pub struct BlockSampler<'a> {
    launch: PreparedLaunch<'a>,
    memory: &'a GlobalMemory,
}

impl<'a> BlockSampler<'a> {
    pub fn new(context: &'a LaunchContext, memory: &'a GlobalMemory, limits: Limits) -> Self {
        BlockSampler {
            launch: PreparedLaunch::new(context, limits),
            memory,
        }
    }

    pub fn run(&self, block: u64, observer: Option<&mut dyn Observer>) -> RunOutcome {
        let mut journal = Journal::unbounded(buffer_usage(&self.launch));
        let global = GlobalView::Speculative {
            buffers: self.memory.contents(),
            journal: &mut journal,
        };
        run_alone(&self.launch, block, global, observer)
    }
}

/// Runs one block on memory as it is, and keeps its writes.
pub fn run_block(
    context: &LaunchContext,
    block: u64,
    memory: &mut GlobalMemory,
    limits: Limits,
    observer: &mut dyn Observer,
) -> RunOutcome {
    let launch = PreparedLaunch::new(context, limits);
    let global = GlobalView::Exclusive(memory.contents_mut());
    run_alone(&launch, block, global, Some(observer))
}

fn run_alone(
    launch: &PreparedLaunch,
    block: u64,
    mut global: GlobalView,
    observer: Option<&mut dyn Observer>,
) -> RunOutcome {
    let mut unread_output = PrintfBuffer::default();
    // The cast shortens the observer's lifetime to that of the machine.
    let observer = observer.map(|observer| observer as &mut dyn Observer);
    let blocks = block..block + 1;
    let global = global.reborrow();
    let machine = Machine::new(launch, blocks, global, &mut unread_output, observer);
    Schedule::InOrder.run(machine)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::sim::testing::TestLaunch;

    #[test]
    fn a_sampled_block_sees_its_own_writes_and_no_others() {
        let source =
            "__global__ void k(int* x) { *x += blockIdx.x; assert(*x == 10 + blockIdx.x); }";
        let launch = TestLaunch::cuda(source).blocks_of(3, 1).ints([10]);
        let context = launch.context();
        let memory = launch.memory();
        let sampler = BlockSampler::new(&context, &memory, Limits::default());
        for block in [2, 1] {
            let outcome = sampler.run(block, None);
            assert!(outcome.stop.is_none());
            assert_eq!(outcome.totals.statements, 2);
        }
    }
}
