//! Atomics. The lanes of a warp do theirs one after the other, from the lowest.

use super::Interpreter;
use super::locate::{Footprint, Located};
use crate::ir::{Atomic, Pc};
use crate::lang::builtins::AtomicOp;
use crate::lang::scalar;
use crate::sim::execution::code::basic_block::WORD_BYTES;
use crate::sim::execution::stop::Stop;
use crate::sim::memory::journal::DeferredAtomic;
use crate::sim::memory::pointer::Pointer;
use crate::sim::memory::view::GlobalView;
use crate::sim::state::registers::{CHUNK_LANES, chunk_lanes};
use crate::trace::{Mask, lanes};

impl Interpreter<'_> {
    #[inline(always)]
    pub(super) fn atomic<const FAST: bool>(
        &mut self,
        atomic: &Atomic,
        pc: Pc,
        mask: Mask,
    ) -> Result<(), Stop> {
        let bytes = atomic.scalar.size() as u8;
        let footprint = Footprint {
            bytes,
            alignment: bytes,
        };
        let located = self.locate::<FAST>(&atomic.address, footprint, pc, mask)?;
        if !self.try_add_by_chunk::<FAST>(atomic, located, mask) {
            self.update_by_lane(atomic, located, mask);
        }
        if atomic.polled {
            self.note_polled_read(located, atomic.dst, mask);
        }
        Ok(())
    }

    /// Takes the commonest atomic, which adds to 32-bit integers in one allocation. Tells whether this was one.
    #[inline(always)]
    fn try_add_by_chunk<const FAST: bool>(
        &mut self,
        atomic: &Atomic,
        located: Located,
        mask: Mask,
    ) -> bool {
        let Located::Within(allocation) = located else {
            return false;
        };
        let Some(target) = self.memory.bytes_mut(&mut self.warp.private, allocation) else {
            return false;
        };
        if !atomic.counts() || target.is_private() {
            return false;
        }
        let (words, _) = target.bytes.as_chunks_mut::<WORD_BYTES>();
        for chunk in self.warp.registers.active_chunks::<FAST>(mask) {
            let amounts = chunk.registers.read::<u32>(atomic.operand);
            let offsets = self.addresses.offsets(chunk.index);
            let mut old_values = [0; CHUNK_LANES];
            let mut has_changed = false;
            for lane in chunk_lanes(chunk.mask) {
                let word = &mut words[offsets[lane] as usize / WORD_BYTES];
                old_values[lane] = u32::from_le_bytes(*word);
                *word = old_values[lane].wrapping_add(amounts[lane]).to_le_bytes();
                has_changed |= amounts[lane] != 0;
            }
            chunk.registers.write(atomic.dst, chunk.mask, old_values);
            *self.memory_changes += u64::from(has_changed);
        }
        true
    }

    #[inline(never)]
    fn update_by_lane(&mut self, atomic: &Atomic, located: Located, mask: Mask) {
        let scalar = atomic.scalar;
        for lane in lanes(mask) {
            let pointer = self.addresses.pointer(located, lane);
            let operand = self.warp.registers.get(atomic.operand, lane);
            if self.try_defer(atomic, pointer, operand) {
                continue;
            }
            let expected = atomic
                .expected
                .map(|reg| self.warp.registers.get(reg, lane));
            let private = &mut self.warp.private;
            let old = self.memory.read(private, pointer, lane, scalar);
            let new = atomic_result(atomic, old, operand, expected);
            let has_changed = self.memory.write(private, pointer, lane, scalar, new);
            *self.memory_changes += u64::from(has_changed);
            self.warp.registers.set(atomic.dst, lane, old);
        }
    }

    /// Leaves the atomic for the journal's commit, if this block is speculative and nothing could tell.
    #[inline(always)]
    fn try_defer(&mut self, atomic: &Atomic, pointer: Pointer, operand: u64) -> bool {
        let GlobalView::Speculative { buffers, journal } = &mut self.memory.global else {
            return false;
        };
        let AtomicOp::Combine(op) = atomic.op else {
            return false;
        };
        let allocation = pointer.allocation();
        let is_buffer = allocation < buffers.len();
        if !is_buffer || !journal.can_defer(allocation) {
            return false;
        }
        journal.defer(DeferredAtomic {
            buffer: allocation as u32,
            offset: pointer.offset() as u32,
            op,
            scalar: atomic.scalar,
            operand,
        });
        true
    }
}

/// What an atomic leaves in memory that held `old`.
#[inline(always)]
pub fn atomic_result(atomic: &Atomic, old: u64, operand: u64, expected: Option<u64>) -> u64 {
    match atomic.op {
        AtomicOp::Combine(op) => scalar::binary(op, atomic.scalar, old, operand),
        AtomicOp::Exchange => operand,
        AtomicOp::CompareExchange if expected == Some(old) => operand,
        AtomicOp::CompareExchange => old,
        AtomicOp::WrappingIncrement if old >= operand => 0,
        AtomicOp::WrappingIncrement => old + 1,
        AtomicOp::WrappingDecrement if old == 0 || old > operand => operand,
        AtomicOp::WrappingDecrement => old - 1,
    }
}

#[cfg(test)]
mod tests {
    use crate::sim::testing::TestLaunch;

    /// What each of four lanes gets from a call on a cell that starts at 2, and then what the cell holds.
    fn results(call: &str) -> Vec<i32> {
        let source = format!(
            "__global__ void k(unsigned* cell, unsigned* out) {{
                unsigned t = threadIdx.x;
                out[t] = {call};
            }}"
        );
        let launch = TestLaunch::cuda(&source).blocks_of(1, 4);
        let run = launch.ints([2]).zeros(4).run();
        [run.ints(1), run.ints(0)].concat()
    }

    #[test]
    fn lanes_take_their_turns_from_the_lowest() {
        assert_eq!(results("atomicAdd(cell, t)"), [2, 2, 3, 5, 8]);
        assert_eq!(results("atomicMax(cell, t)"), [2, 2, 2, 2, 3]);
        assert_eq!(results("atomicExch(cell, t)"), [2, 0, 1, 2, 3]);
    }

    #[test]
    fn a_compare_and_swap_writes_only_over_what_it_expects() {
        assert_eq!(results("atomicCAS(cell, t, 9u)"), [2, 2, 2, 9, 9]);
    }

    #[test]
    fn increment_and_decrement_wrap_at_their_operand() {
        assert_eq!(results("atomicInc(cell, 3u)"), [2, 3, 0, 1, 2]);
        assert_eq!(results("atomicDec(cell, 3u)"), [2, 1, 0, 3, 2]);
    }
}
