//! Basic blocks, which the fast path runs and counts whole.

use std::ops::Range;

use super::address::ResolvedAccess;
use crate::ir::{Access, Op, Pc, Reg};
use crate::sim::memory::allocation::Backing;
use crate::sim::memory::layout::MemoryLayout;
use crate::sim::memory::pointer::AllocationId;

pub const WORD_BYTES: usize = 4;
/// The bytes of an `int` or a `float` in memory.
pub type MemoryWord = [u8; WORD_BYTES];

/// Instructions that only compute, and then one that may branch, wait or fail.
///
/// A path may be resumed anywhere, so a block starts at every instruction, and blocks overlap.
#[derive(Clone, Default)]
pub struct BasicBlock {
    /// Where its routines are among the kernel's.
    pub routines: Range<usize>,
    /// How many instructions it issues, the terminator included.
    pub instructions: u32,
    pub statements: u32,
    /// Where the terminator is.
    pub end: Pc,
    pub terminator: Terminator,
}

/// The instruction that ends a basic block, in the form that the fast path takes it.
#[derive(Clone, Default)]
pub enum Terminator {
    Branch {
        test: Reg,
        target: Pc,
    },
    Jump(Pc),
    Load(WordAccess),
    Store(WordAccess),
    /// An atomic addition of integers whose result nothing uses.
    AtomicAdd(WordAccess),
    /// The fast path leaves it to the general loop.
    #[default]
    Other,
}

/// `array[index]`, for four-byte elements of a known array in shared or global memory.
#[derive(Clone)]
pub struct WordAccess {
    pub allocation: AllocationId,
    /// The allocation's words from the one at index 0 to the last.
    pub words: Range<usize>,
    /// A narrow register.
    pub index: Reg,
    /// The register that is loaded, stored or added.
    pub value: Reg,
}

impl Terminator {
    /// With `is_converged`, it is for a warp that has only one path.
    pub fn of(
        op: &Op,
        resolved: Option<ResolvedAccess>,
        layout: &MemoryLayout,
        is_converged: bool,
    ) -> Terminator {
        let word_access = |value: Reg| WordAccess::new(resolved?, value, layout);
        let terminator = match *op {
            Op::Branch { test, target, .. } => Some(Terminator::Branch { test, target }),
            // Lanes that jump may pass others that wait, so only a converged warp can simply go.
            Op::Jump { target, .. } if is_converged => Some(Terminator::Jump(target)),
            Op::Repeat {
                target,
                deciding: None,
            } => Some(Terminator::Jump(target)),
            Op::Load(ref access) => single_word(access)
                .and_then(word_access)
                .map(Terminator::Load),
            Op::Store(ref access) => single_word(access)
                .and_then(word_access)
                .map(Terminator::Store),
            Op::Atomic(ref atomic) if atomic.counts() && atomic.dropped && !atomic.polled => {
                word_access(atomic.operand).map(Terminator::AtomicAdd)
            }
            _ => None,
        };
        terminator.unwrap_or(Terminator::Other)
    }
}

/// The register of an ordinary access to one four-byte scalar.
fn single_word(access: &Access) -> Option<Reg> {
    let [(leaf, value)] = access.parts[..] else {
        return None;
    };
    let is_word =
        usize::from(access.bytes) == WORD_BYTES && leaf.scalar.size() == WORD_BYTES as u64;
    let is_ordinary = !access.volatile && !access.polled;
    (is_word && is_ordinary).then_some(value)
}

impl WordAccess {
    fn new(resolved: ResolvedAccess, value: Reg, layout: &MemoryLayout) -> Option<WordAccess> {
        let index = resolved.index?;
        let allocation = &layout.allocations[resolved.allocation];
        let offset = resolved.offset as usize;
        let words = offset / WORD_BYTES..allocation.bytes as usize / WORD_BYTES;
        let steps_by_words =
            resolved.scale as usize == WORD_BYTES && offset.is_multiple_of(WORD_BYTES);
        let is_common = matches!(allocation.backing, Backing::Buffer(_) | Backing::Shared(_));
        if !steps_by_words || !is_common || index.is_wide() || words.is_empty() {
            return None;
        }
        Some(WordAccess {
            allocation: resolved.allocation,
            words,
            index,
            value,
        })
    }

    /// The array that the index counts in, out of the bytes of the allocation.
    #[inline(always)]
    pub fn array<'a>(&self, bytes: &'a [u8]) -> &'a [MemoryWord] {
        let (words, _) = bytes.as_chunks();
        &words[self.words.clone()]
    }

    #[inline(always)]
    pub fn array_mut<'a>(&self, bytes: &'a mut [u8]) -> &'a mut [MemoryWord] {
        let (words, _) = bytes.as_chunks_mut();
        &mut words[self.words.clone()]
    }
}
