//! Predicates: registers of which only the truth matters, kept as one mask for each warp.
//!
//! A guard such as `i < n && x >= 0` then takes a few vector instructions for the whole block, and its affine operands
//! need never be worked out for each lane.

use rustc_hash::FxHashSet;

use super::registers::{BlockRegisters, Slot};
use super::threads::{PerWarp, ThreadSet, each_warp};
use crate::ir::optimize::{FlowGraph, Strides, Terminator};
use crate::ir::{Op, Reg};
use crate::lang::scalar::{CompareOp, Scalar};
use crate::sim::execution::interpreter::gather::{HALF_LANES, WHOLE_HALF};
use crate::sim::state::registers::{ChunkMask, nonzero_lanes, ones_if};

/// How a predicate is worked out. A `Number` has a compact form, and a `Test` is read only for its truth.
#[derive(Clone, Copy)]
pub enum Predicate<Number, Test> {
    /// Compares a number that grows by 1 along each half of a warp with one that does not change there.
    Ramp {
        ramp: Number,
        bound: Number,
        is_signed: bool,
        /// Whether it holds when the ramp is below, at and above the bound.
        outcomes: [bool; 3],
    },
    Select {
        test: Test,
        yes: Test,
        no: Test,
    },
    Same(Test),
}

/// Where the truth of a narrow register is to be read.
#[derive(Clone, Copy)]
pub enum Truth {
    /// It is a predicate, whose masks take the first row of its compact form.
    Masks(Slot),
    /// It is uniform, or the same in each half of a warp.
    Compact(Slot),
    Lanes(Slot),
}

impl Predicate<Reg, Reg> {
    /// How `op` would write a predicate, if it can.
    pub fn of(op: &Op, graph: &FlowGraph, strides: &Strides) -> Option<Self> {
        let is_narrow_integer = |scalar: Scalar| !scalar.is_float() && scalar.size() <= 4;
        match *op {
            Op::Select { test, yes, no, .. } => Some(Predicate::Select { test, yes, no }),
            Op::Move { src, .. } => Some(Predicate::Same(src)),
            Op::Convert { from, to, a, .. } => {
                let keeps_truth = from == Scalar::Bool || to == Scalar::Bool;
                (keeps_truth && is_narrow_integer(from) && is_narrow_integer(to))
                    .then_some(Predicate::Same(a))
            }
            Op::Compare {
                op,
                scalar: scalar @ (Scalar::I32 | Scalar::U32),
                a,
                b,
                ..
            } => {
                let mut outcomes = outcomes(op);
                let [ramp, bound] = match [strides.of(a), strides.of(b)] {
                    [Some(1), Some(0)] => [a, b],
                    [Some(0), Some(1)] => {
                        outcomes.reverse();
                        [b, a]
                    }
                    _ => {
                        let is_truth = op == CompareOp::NotEqual && graph.constant(b) == Some(0);
                        return is_truth.then_some(Predicate::Same(a));
                    }
                };
                Some(Predicate::Ramp {
                    ramp,
                    bound,
                    is_signed: scalar.is_signed(),
                    outcomes,
                })
            }
            _ => None,
        }
    }

    pub fn tests(self) -> Vec<Reg> {
        match self {
            Predicate::Ramp { .. } => Vec::new(),
            Predicate::Select { test, yes, no } => vec![test, yes, no],
            Predicate::Same(test) => vec![test],
        }
    }

    pub fn compile(
        self,
        compact: impl Fn(Reg) -> Slot,
        truth: impl Fn(Reg) -> Truth,
    ) -> Predicate<Slot, Truth> {
        match self {
            Predicate::Ramp {
                ramp,
                bound,
                is_signed,
                outcomes,
            } => Predicate::Ramp {
                ramp: compact(ramp),
                bound: compact(bound),
                is_signed,
                outcomes,
            },
            Predicate::Select { test, yes, no } => Predicate::Select {
                test: truth(test),
                yes: truth(yes),
                no: truth(no),
            },
            Predicate::Same(test) => Predicate::Same(truth(test)),
        }
    }
}

fn outcomes(op: CompareOp) -> [bool; 3] {
    match op {
        CompareOp::Equal => [false, true, false],
        CompareOp::NotEqual => [true, false, true],
        CompareOp::Less => [true, false, false],
        CompareOp::LessOrEqual => [true, true, false],
        CompareOp::Greater => [false, false, true],
        CompareOp::GreaterOrEqual => [false, true, true],
    }
}

/// The registers that are always written as a [`Predicate`], and that only branches and other predicates read.
pub fn find_predicates(graph: &FlowGraph, strides: &Strides) -> FxHashSet<Reg> {
    let results = || graph.instructions().flat_map(|each| each.results());
    let mut predicates: FxHashSet<Reg> = results()
        .filter(|&reg| !reg.is_wide() && strides.of(reg).is_none())
        .collect();
    for instruction in graph.instructions() {
        if Predicate::of(&instruction.op, graph, strides).is_none() {
            for reg in instruction.results() {
                predicates.remove(&reg);
            }
        }
    }
    for block in &graph.blocks {
        if let Terminator::Switch { value, .. } = block.terminator {
            predicates.remove(&value);
        }
    }

    let instructions = Vec::from_iter(graph.instructions());
    let mut has_changed = true;
    while std::mem::take(&mut has_changed) {
        for instruction in instructions.iter().rev() {
            let op = &instruction.op;
            if !op.writes().iter().any(|reg| predicates.contains(reg)) {
                for reg in op.reads() {
                    has_changed |= predicates.remove(&reg);
                }
            }
        }
    }
    predicates
}

impl Truth {
    /// For each warp, the lanes in which it holds. Only the bits of the `active` threads mean anything.
    #[inline(always)]
    pub fn masks(self, registers: &BlockRegisters, active: &ThreadSet) -> PerWarp<ChunkMask> {
        match self {
            Truth::Masks(slot) => *registers.read(slot, 0),
            Truth::Compact(slot) => {
                let lows = registers.read::<u32>(slot, 0);
                let highs = registers.read::<u32>(slot, 1);
                each_warp(active, |warp| {
                    ones_if(lows[warp] != 0) & WHOLE_HALF | ones_if(highs[warp] != 0) & !WHOLE_HALF
                })
            }
            Truth::Lanes(slot) => {
                let mut masks = PerWarp::default();
                for (warp, _) in active.warps() {
                    masks[warp] = nonzero_lanes(registers.read(slot, warp));
                }
                masks
            }
        }
    }
}

impl Predicate<Slot, Truth> {
    /// Like [`Truth::masks`].
    #[inline(always)]
    pub fn masks(&self, registers: &BlockRegisters, active: &ThreadSet) -> PerWarp<ChunkMask> {
        match *self {
            Predicate::Ramp {
                ramp,
                bound,
                is_signed,
                outcomes,
            } => {
                // Flipping the sign bits puts signed numbers into the order of unsigned ones.
                let sign = u32::from(is_signed) << 31;
                let outcomes = outcomes.map(ones_if);
                let firsts = [0, 1].map(|half| registers.read::<u32>(ramp, half));
                let bounds = [0, 1].map(|half| registers.read::<u32>(bound, half));
                each_warp(
                    active,
                    #[inline(always)]
                    |warp| {
                        let low = compare(firsts[0][warp] ^ sign, bounds[0][warp] ^ sign, outcomes);
                        let high =
                            compare(firsts[1][warp] ^ sign, bounds[1][warp] ^ sign, outcomes);
                        low | high << HALF_LANES
                    },
                )
            }
            Predicate::Select { test, yes, no } => {
                let test = test.masks(registers, active);
                let yes = yes.masks(registers, active);
                let no = no.masks(registers, active);
                each_warp(active, |warp| {
                    test[warp] & yes[warp] | !test[warp] & no[warp]
                })
            }
            Predicate::Same(test) => test.masks(registers, active),
        }
    }
}

/// The lanes of a half for which `first + lane`, with wrapping, has one of the `outcomes` against `bound`.
#[inline(always)]
fn compare(first: u32, bound: u32, [if_below, if_at, if_above]: [u32; 3]) -> ChunkMask {
    const LANES: u32 = HALF_LANES as u32;
    let lowest = |lanes: u32| (1u32 << lanes.min(LANES)) - 1;

    let before_wrap = (!first).min(LANES) + 1;
    let below_after_wrap = lowest(bound) << before_wrap;
    let below = lowest(bound.saturating_sub(first)) | below_after_wrap;
    let at = 1 << bound.wrapping_sub(first).min(LANES);
    (below & if_below | at & if_at | !(below | at) & if_above) & WHOLE_HALF
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_ramp_compares_as_its_lanes_do_even_where_it_wraps() {
        let edges = [0, 1, 7, 15, 16, 17, 1000, 1009].into_iter();
        let edges: Vec<u32> = edges.flat_map(|edge: u32| [edge, !edge]).collect();
        for &first in &edges {
            for &bound in &edges {
                for (place, order) in [-1, 0, 1].into_iter().enumerate() {
                    let outcomes = std::array::from_fn(|each| ones_if(each == place));
                    let holds = |lane: &u32| first.wrapping_add(*lane).cmp(&bound) as i8 == order;
                    let expected: u32 = (0..16).filter(holds).map(|lane| 1 << lane).sum();
                    assert_eq!(compare(first, bound, outcomes), expected, "{first} {bound}");
                }
            }
        }
    }
}
