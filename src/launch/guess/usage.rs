//! Gathers what a kernel's code says about the launch that it expects.

use std::collections::HashMap;

use crate::lang::builtins::{Intrinsic, Query};
use crate::lang::tree::{Expr, ExprKind, FunctionId, Program, VariableId};
use crate::lang::types::Space;
use crate::launch::buffer::array_lengths;

/// How a kernel uses its indices, its shared memory and its variables.
#[derive(Default)]
pub struct KernelUsage {
    /// The number of axes along which it asks for its thread's index. It is at least 1.
    pub thread_axes: usize,
    /// By axis: whether it asks for that.
    pub asks_for_thread_along: [bool; 3],
    /// Whether it tells the threads of a block apart, or has them wait for each other.
    pub asks_for_thread: bool,
    /// Whether threads meet at a barrier or in a warp function.
    pub cooperates: bool,
    /// The number of axes along which it asks for its block's index.
    pub block_axes: usize,
    /// By axis: whether it asks.
    pub asks_for_block: [bool; 3],
    /// The lengths of its largest shared array, innermost first.
    pub tile: Vec<u64>,
    mentions: HashMap<VariableId, Mentions>,
}

/// How often a variable stands in the code.
#[derive(Default)]
struct Mentions {
    all: u32,
    /// Those in the target of an assignment or an atomic, as `out` is in `out[i] = 0`.
    as_target: u32,
}

impl KernelUsage {
    pub fn of(program: &Program, kernel: FunctionId) -> KernelUsage {
        let mut usage = KernelUsage {
            thread_axes: 1,
            tile: largest_shared_array(program, kernel),
            ..KernelUsage::default()
        };
        program.walk_reachable(kernel, &mut |expr| usage.count_mention(expr));
        for function in &program.functions {
            // The library asks about every axis, whether or not the kernel cares.
            if !function.built_in {
                function.walk_expressions(&mut |expr| usage.count_axes(expr));
            }
        }
        usage
    }

    /// The number of axes that the launch should have.
    pub fn rank(&self) -> usize {
        self.thread_axes.max(self.block_axes)
    }

    /// Whether the kernel writes through a pointer, and does nothing else with it.
    pub fn only_writes_through(&self, pointer: VariableId) -> bool {
        let mentions = self.mentions.get(&pointer);
        mentions.is_some_and(|mentions| mentions.as_target == mentions.all)
    }

    pub fn is_mentioned(&self, variable: VariableId) -> bool {
        self.mentions.contains_key(&variable)
    }

    fn count_mention(&mut self, expr: &Expr) {
        self.cooperates |= matches!(
            expr.kind,
            ExprKind::Intrinsic(Intrinsic::Warp(..) | Intrinsic::Barrier { .. }, _)
        );
        match &expr.kind {
            ExprKind::Variable(id) => self.mentions.entry(*id).or_default().all += 1,
            ExprKind::Intrinsic(
                Intrinsic::Query(
                    Query::ThreadIndex | Query::GlobalIndex | Query::Lane | Query::WarpIndex,
                )
                | Intrinsic::Warp(..)
                | Intrinsic::Barrier { .. },
                _,
            ) => {
                self.asks_for_thread = true;
            }
            ExprKind::Assign(target, _) => self.count_target(target),
            ExprKind::Intrinsic(Intrinsic::Atomic(..), operands) => self.count_target(&operands[0]),
            _ => {}
        }
    }

    fn count_target(&mut self, target: &Expr) {
        match &target.kind {
            ExprKind::Variable(id) => self.mentions.entry(*id).or_default().as_target += 1,
            ExprKind::Deref(base)
            | ExprKind::Offset(base, _)
            | ExprKind::Member(base, _)
            | ExprKind::Convert(base)
            | ExprKind::AddressOf(base) => self.count_target(base),
            _ => {}
        }
    }

    fn count_axes(&mut self, expr: &Expr) {
        let ExprKind::Intrinsic(Intrinsic::Query(query), operands) = &expr.kind else {
            return;
        };
        // An axis that is not a constant counts as x.
        let axis = operands.first().and_then(Expr::as_constant);
        let axes = axis.map_or(0, |axis| axis.bits.min(2) as usize) + 1;
        if matches!(query, Query::ThreadIndex | Query::GlobalIndex) {
            self.thread_axes = self.thread_axes.max(axes);
            self.asks_for_thread_along[axes - 1] = true;
        }
        if matches!(query, Query::BlockIndex | Query::GlobalIndex) {
            self.block_axes = self.block_axes.max(axes);
            self.asks_for_block[axes - 1] = true;
        }
    }
}

/// The array's lengths, innermost first. There are none if the kernel has no shared array.
fn largest_shared_array(program: &Program, kernel: FunctionId) -> Vec<u64> {
    let largest = program
        .variables_used(kernel, Space::Shared)
        .into_iter()
        .map(|id| &program.variables[id].ty)
        .max_by_key(|ty| program.layouts.size(ty));
    let mut lengths = largest.map(array_lengths).unwrap_or_default();
    lengths.reverse();
    lengths
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::launch::testing::plan;

    #[test]
    fn axes_tile_and_outputs_are_read_from_the_code() {
        let plan = plan(
            "__global__ void k(float* in, float* out, float* both) {
                __shared__ float flag[2], tile[8][17];
                tile[threadIdx.y][threadIdx.x] = flag[0] = in[blockIdx.x];
                out[0] = both[0] = both[1];
            }",
        );
        let kernel = plan.launches[0].kernel;
        let usage = KernelUsage::of(&plan.program, kernel);
        assert_eq!(usage.thread_axes, 2);
        assert_eq!(usage.block_axes, 1);
        assert_eq!(usage.tile, [17, 8]);

        let parameters = plan.program.functions[kernel].parameters.iter();
        let outputs: Vec<bool> = parameters
            .map(|&id| usage.only_writes_through(id))
            .collect();
        assert_eq!(outputs, [false, true, false]);
    }
}
