//! A kernel made ready for one launch: a routine for each computation, and a short cut for each simple address.

use std::collections::HashMap;
use std::ops::Range;

use crate::ir::{Access, Kernel, Op, Pc, Reg};
use crate::lang::scalar::Scalar;
use crate::sim::execution::code::routine as alu;
use crate::sim::execution::simd::Routine;
use crate::sim::memory::layout::{Allocation, Backing, MemoryLayout, Pointer};
use crate::sim::state::registers::{BANK_LANES, Bank, Word, each_lane, spread};

/// Instructions that a path runs through with no choice to make, and the marks between them.
#[derive(Clone, Default)]
pub struct Stretch {
    pub routines: Range<usize>,
    /// With the one at `end`.
    pub instructions: u32,
    pub statements: u32,
    pub end: Pc,
    pub finish: Finish,
}

/// The instruction that ends a stretch, where it is one of the common kinds.
#[derive(Clone, Default)]
pub enum Finish {
    Branch {
        test: Reg,
        target: Pc,
    },
    Jump(Pc),
    Load(Cells),
    Store(Cells),
    /// An atomic addition whose result nothing uses.
    Count(Cells),
    #[default]
    Other,
}

/// `array[index]`, for four-byte elements of a known array in shared or global memory.
#[derive(Clone)]
pub struct Cells {
    pub allocation: usize,
    /// The words from the one at index 0 to the array's end.
    pub range: Range<usize>,
    pub index: Reg,
    pub value: Reg,
}

/// An access whose allocation is known, so that checking its index is enough.
#[derive(Clone, Copy)]
pub struct Direct {
    pub allocation: usize,
    index: Option<Reg>,
    /// The indices that are in bounds are `least..=least + spread`.
    least: u32,
    spread: u32,
    scale: u32,
    offset: u32,
}

pub struct Code {
    pub routines: Vec<Routine>,
    /// For each instruction, the stretch that starts there. Its first routine is that instruction's, if it has one.
    /// The second set is for a warp with one path, which has nobody to wait for where regions end.
    pub stretches: [Vec<Stretch>; 2],
    pub direct: Vec<Option<Direct>>,
    /// What each instruction counts towards the step limit beyond 1, so that an endless loop of slow functions also
    /// ends in seconds.
    pub extra_steps: Vec<u8>,
    pub polls: bool,
}

impl Code {
    /// With `plain` there are no short cuts.
    pub fn new(kernel: &Kernel, layout: &MemoryLayout, plain: bool) -> Code {
        let (mut routines, mut firsts) = (Vec::new(), vec![0]);
        for op in &kernel.ops {
            routines.extend(alu::compile(op, plain));
            firsts.push(routines.len());
        }
        let fixed: HashMap<Reg, u64> = layout.fixed.iter().copied().collect();
        let direct: Vec<_> = kernel
            .ops
            .iter()
            .map(|op| Direct::of(op, layout, &fixed).filter(|_| !plain))
            .collect();
        let extra = |op: &Op| {
            if matches!(op, Op::Math { function, .. } if function.is_slow()) {
                63
            } else {
                0
            }
        };
        let extra_steps: Vec<u8> = kernel.ops.iter().map(extra).collect();
        let stretches = [false, true].map(|is_alone| {
            let mut stretches = vec![Stretch::default(); kernel.ops.len() + 1];
            for (pc, op) in kernel.ops.iter().enumerate().rev() {
                let (rest, is_statement, instructions) = (
                    &stretches[pc + 1],
                    matches!(op, Op::Statement(_)),
                    u32::from(!op.is_mark()),
                );
                stretches[pc] = match is_statement
                    || firsts[pc] < firsts[pc + 1] && extra_steps[pc] == 0
                    || is_alone && matches!(op, Op::Join { .. })
                {
                    true => Stretch {
                        routines: firsts[pc]..rest.routines.end,
                        instructions: rest.instructions + instructions,
                        statements: rest.statements + u32::from(is_statement),
                        end: rest.end,
                        finish: rest.finish.clone(),
                    },
                    false => Stretch {
                        routines: firsts[pc]..firsts[pc],
                        instructions,
                        statements: 0,
                        end: pc as Pc,
                        finish: Finish::of(op, direct[pc], layout, is_alone),
                    },
                };
            }
            stretches
        });
        Code {
            routines,
            stretches,
            direct,
            extra_steps,
            polls: kernel.polls(),
        }
    }
}

impl Finish {
    fn of(op: &Op, direct: Option<Direct>, layout: &MemoryLayout, is_alone: bool) -> Finish {
        let cells = |value: Reg| {
            let Direct {
                allocation,
                index,
                scale,
                offset,
                ..
            } = direct?;
            let Allocation { backing, bytes, .. } = layout.allocations[allocation];
            let range = offset as usize / 4..bytes as usize / 4;
            let is_plain = scale == 4
                && offset % 4 == 0
                && !range.is_empty()
                && matches!(backing, Backing::Buffer(_) | Backing::Shared(_));
            Some(Cells {
                allocation,
                range,
                index: index.filter(|index| is_plain && !index.is_wide())?,
                value,
            })
        };
        let word = |access: &Access| match access.parts[..] {
            [(leaf, value)]
                if access.bytes == 4
                    && leaf.scalar.size() == 4
                    && !access.volatile
                    && !access.polled =>
            {
                cells(value)
            }
            _ => None,
        };
        let finish = match op {
            &Op::Branch { test, target, .. } => Some(Finish::Branch { test, target }),
            &Op::Jump { target, .. } if is_alone => Some(Finish::Jump(target)),
            &Op::Repeat {
                target,
                deciding: None,
            } => Some(Finish::Jump(target)),
            Op::Load(access) => word(access).map(Finish::Load),
            Op::Store(access) => word(access).map(Finish::Store),
            Op::Atomic(atomic) if atomic.dropped && !atomic.polled && atomic.counts() => {
                cells(atomic.operand).map(Finish::Count)
            }
            _ => None,
        };
        finish.unwrap_or_default()
    }
}

impl Cells {
    #[inline(always)]
    pub fn within<'a>(&self, bytes: &'a [u8]) -> &'a [[u8; 4]] {
        &bytes.as_chunks().0[self.range.clone()]
    }

    #[inline(always)]
    pub fn within_mut<'a>(&self, bytes: &'a mut [u8]) -> &'a mut [[u8; 4]] {
        &mut bytes.as_chunks_mut().0[self.range.clone()]
    }
}

impl Direct {
    fn of(op: &Op, layout: &MemoryLayout, fixed: &HashMap<Reg, u64>) -> Option<Direct> {
        let (address, bytes) = op.access()?;
        let alignment = i128::from(if let Op::Load(access) | Op::Store(access) = op {
            access.alignment
        } else {
            bytes
        });
        let base = Pointer(*fixed.get(&address.base)?);
        let last = i128::from(layout.allocations.get(base.allocation())?.bytes) - i128::from(bytes);
        let (offset, scale) = (
            i128::from(base.offset()) + i128::from(address.offset),
            address.index.map_or(alignment, |_| address.scale.into()),
        );
        if scale <= 0 || scale % alignment != 0 || offset % alignment != 0 || last >= 1 << 31 {
            return None;
        }
        // What lies outside these is left to the general way, which also knows how to report it.
        let (lowest, highest) = match address.index {
            None => (0, 0),
            Some((_, Scalar::I32)) => (i32::MIN.into(), i32::MAX.into()),
            Some(_) => (0, i32::MAX.into()),
        };
        let (least, most) = (
            (scale - 1 - offset).div_euclid(scale).max(lowest),
            (last - offset).div_euclid(scale).min(highest),
        );
        let index = address.index.map(|(index, _)| index);
        (least <= most).then(|| Direct {
            allocation: base.allocation(),
            index,
            least: least as u32,
            spread: (most - least) as u32,
            scale: scale as u32,
            offset: offset as u32,
        })
    }

    /// Each lane's offset in bytes, if those of all active lanes are in bounds.
    #[inline(always)]
    pub fn offsets(&self, bank: &Bank, mask: u32) -> Option<[u32; BANK_LANES]> {
        let indices = match self.index {
            None => [0; BANK_LANES],
            Some(index) if index.is_wide() => {
                let row = u64::row(bank, index);
                each_lane(|lane| row[lane] as u32 | u32::from(row[lane] >> 32 != 0).wrapping_neg())
            }
            Some(index) => *u32::row(bank, index),
        };
        let distances =
            each_lane(|lane| indices[lane].wrapping_sub(self.least) & spread(mask, lane));
        (distances.into_iter().fold(0, u32::max) <= self.spread).then(
            #[inline(always)]
            || {
                each_lane(|lane| {
                    indices[lane]
                        .wrapping_mul(self.scale)
                        .wrapping_add(self.offset)
                })
            },
        )
    }
}
