//! Tells when a loop that polls memory is only waiting, so that the threads it waits for can run.
//!
//! A loop is waiting when an iteration reads just what the one before read, and no memory changed between them. It is
//! stuck when the two also leave its lanes in the same state, since every later iteration must then do the same.

use super::path::PathState;
use crate::ir::Pc;

/// A loop that polls while it changes memory lets others run after this many iterations.
const ITERATIONS_PER_SLICE: u32 = 1024;

/// What the latest iteration of one loop was like.
#[derive(Clone, Copy, Default)]
struct LastIteration {
    /// The loop's backward branch.
    pc: Pc,
    count: u32,
    /// [`SpinDetector::read_sum`] when the iteration ended.
    read_sum: u64,
    /// The part of that sum which the iteration itself added.
    reads: u64,
    memory_changes: u64,
    /// A hash of the lanes' state, or 0 if the iteration did not repeat the one before.
    state: u64,
}

/// Follows the polling loops of one warp.
#[derive(Clone, Default)]
pub struct SpinDetector {
    /// The sum of the hashes of all polled reads. Each loop subtracts to find its own share, so loops may nest.
    read_sum: u64,
    loops: Vec<LastIteration>,
    novel_iterations: u64,
}

impl SpinDetector {
    pub fn forget_loops(&mut self) {
        self.loops.clear();
    }

    /// Whether any polling loop has gone round. Until one has, no path can be polling.
    #[inline(always)]
    pub fn has_seen_a_loop(&self) -> bool {
        !self.loops.is_empty()
    }

    /// How many iterations have read something other than the one before did.
    pub fn novel_iterations(&self) -> u64 {
        self.novel_iterations
    }

    /// Takes a hash of the addresses and values of a polled read.
    pub fn note_read(&mut self, hash: u64) {
        self.read_sum = self.read_sum.wrapping_add(hash);
    }

    /// Ends an iteration of the loop that branches back at `pc`. Gives how its path should wait, if it should.
    pub fn end_iteration(
        &mut self,
        pc: Pc,
        memory_changes: u64,
        hash_state: impl FnOnce() -> u64,
    ) -> Option<PathState> {
        let read_sum = self.read_sum;
        let iteration = self.last_iteration(pc);
        let previous = *iteration;
        let reads = read_sum.wrapping_sub(previous.read_sum);
        let repeats =
            reads != 0 && reads == previous.reads && memory_changes == previous.memory_changes;
        *iteration = LastIteration {
            pc,
            count: previous.count.wrapping_add(1),
            read_sum,
            reads,
            memory_changes,
            state: if repeats { hash_state() } else { 0 },
        };
        let iteration = *iteration;
        self.novel_iterations += u64::from(reads != previous.reads);

        if repeats {
            return Some(PathState::Polling {
                changes_seen: memory_changes,
                is_stuck: iteration.state == previous.state,
            });
        }
        if iteration.count.is_multiple_of(ITERATIONS_PER_SLICE) {
            // No change to memory wakes this path. It goes on when nothing else can run.
            return Some(PathState::Polling {
                changes_seen: u64::MAX,
                is_stuck: false,
            });
        }
        None
    }

    fn last_iteration(&mut self, pc: Pc) -> &mut LastIteration {
        let known = self.loops.iter().position(|iteration| iteration.pc == pc);
        let index = known.unwrap_or(self.loops.len());
        if known.is_none() {
            self.loops.push(LastIteration::default());
        }
        &mut self.loops[index]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const LOOP: Pc = 9;

    fn waiting(changes_seen: u64, is_stuck: bool) -> Option<PathState> {
        Some(PathState::Polling {
            changes_seen,
            is_stuck,
        })
    }

    #[test]
    fn a_loop_waits_when_it_repeats_a_read_and_is_stuck_when_it_repeats_its_state() {
        let mut detector = SpinDetector::default();
        let mut iterate = |state: u64| {
            detector.note_read(42);
            detector.end_iteration(LOOP, 5, || state)
        };
        assert_eq!(iterate(1), None);
        assert_eq!(iterate(2), waiting(5, false));
        assert_eq!(iterate(3), waiting(5, false));
        assert_eq!(iterate(3), waiting(5, true));
    }

    #[test]
    fn a_loop_that_reads_new_values_does_not_wait() {
        let mut detector = SpinDetector::default();
        for value in 1..10 {
            detector.note_read(value);
            assert_eq!(detector.end_iteration(LOOP, 0, || 1), None);
        }
    }

    #[test]
    fn a_loop_that_changes_memory_gives_way_after_its_slice() {
        let mut detector = SpinDetector::default();
        let mut iterate = |memory_changes: u32| {
            detector.note_read(42);
            detector.end_iteration(LOOP, memory_changes.into(), || 1)
        };
        for memory_changes in 1..ITERATIONS_PER_SLICE {
            assert_eq!(iterate(memory_changes), None);
        }
        assert_eq!(iterate(ITERATIONS_PER_SLICE), waiting(u64::MAX, false));
    }
}
