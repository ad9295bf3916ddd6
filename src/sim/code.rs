//! A kernel made ready for one launch: a routine for each computation, and a short cut for each simple address.

use std::collections::HashMap;
use std::ops::Range;

use super::alu;
use super::memory::{Layout, Pointer};
use super::registers::{BANK_LANES, Bank, Word, each_lane, spread};
use super::vectors::Routine;
use crate::ir::{Kernel, Op, Pc, Reg};
use crate::lang::scalar::Scalar;

/// Instructions that a path runs through with no choice to make, and the marks between them.
#[derive(Clone, Default)]
pub struct Stretch {
    pub routines: Range<usize>,
    /// With the one at `end`.
    pub instructions: u32,
    pub statements: u32,
    pub end: Pc,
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
}

impl Code {
    /// With `plain` there are no short cuts.
    pub fn new(kernel: &Kernel, layout: &Layout, plain: bool) -> Code {
        let (mut routines, mut firsts) = (Vec::new(), vec![0]);
        for op in &kernel.ops {
            routines.extend(alu::compile(op, plain));
            firsts.push(routines.len());
        }
        let stretches = [false, true].map(|is_alone| {
            let mut stretches = vec![Stretch::default(); kernel.ops.len() + 1];
            for (pc, op) in kernel.ops.iter().enumerate().rev() {
                let (rest, is_statement, instructions) =
                    (&stretches[pc + 1], matches!(op, Op::Statement(_)), u32::from(!op.is_mark()));
                stretches[pc] = match is_statement
                    || firsts[pc] < firsts[pc + 1]
                    || is_alone && matches!(op, Op::Join { .. })
                {
                    true => Stretch {
                        routines: firsts[pc]..rest.routines.end,
                        instructions: rest.instructions + instructions,
                        statements: rest.statements + u32::from(is_statement),
                        end: rest.end,
                    },
                    false => Stretch { routines: firsts[pc]..firsts[pc], instructions, statements: 0, end: pc as Pc },
                };
            }
            stretches
        });
        let fixed: HashMap<Reg, u64> = layout.fixed.iter().copied().collect();
        Code {
            routines,
            stretches,
            direct: kernel.ops.iter().map(|op| Direct::of(op, layout, &fixed).filter(|_| !plain)).collect(),
        }
    }
}

impl Direct {
    fn of(op: &Op, layout: &Layout, fixed: &HashMap<Reg, u64>) -> Option<Direct> {
        let (address, bytes) = op.access()?;
        let alignment =
            i128::from(if let Op::Load(access) | Op::Store(access) = op { access.alignment } else { bytes });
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
        let (least, most) =
            ((scale - 1 - offset).div_euclid(scale).max(lowest), (last - offset).div_euclid(scale).min(highest));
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
        let distances = each_lane(|lane| indices[lane].wrapping_sub(self.least) & spread(mask, lane));
        (distances.into_iter().fold(0, u32::max) <= self.spread).then(
            #[inline(always)]
            || each_lane(|lane| indices[lane].wrapping_mul(self.scale).wrapping_add(self.offset)),
        )
    }
}
