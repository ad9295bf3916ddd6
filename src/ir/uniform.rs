//! Uniformity analysis: proves that all threads which reach a branch together go the same way.
//!
//! It is a forward dataflow analysis of which registers may vary between threads. A register varies if it is computed
//! from one that does, or if it is written where some of the threads have branched away.

use std::collections::{BTreeSet, HashMap};
use std::ops::Range;

use super::kernel::{Fixed, Kernel};
use super::op::{BranchKind, Collective, Op, Pc};
use super::register::Reg;
use crate::lang::builtins::{Party, Query, WarpOp};

/// In a longer kernel nothing is proved, since that would take more than a moment.
const MAX_OPS: usize = 20_000;

/// For each op, whether it is a branch that never splits a warp. PTX writes that as `.uni`.
pub fn uniform_branches(kernel: &Kernel) -> Vec<bool> {
    if kernel.ops.len() > MAX_OPS {
        return vec![false; kernel.ops.len()];
    }
    let analysis = Uniformity::of(kernel, Across::Warp);
    let is_uniform = |(pc, op): (Pc, &Op)| {
        !op.targets().is_empty() && !analysis.divergent_branches.contains(&pc)
    };
    kernel.numbered_ops().map(is_uniform).collect()
}

/// Whether every thread of a block provably makes each warp call, and all at the same time.
pub fn warp_calls_are_block_wide(kernel: &Kernel) -> bool {
    let calls: Vec<Pc> = kernel
        .numbered_ops()
        .filter(|(_, op)| matches!(op, Op::Collective(_)))
        .map(|(pc, _)| pc)
        .collect();
    if calls.is_empty() {
        return true;
    }
    if kernel.ops.len() > MAX_OPS {
        return false;
    }
    let divergent_code = Uniformity::of(kernel, Across::Block).divergent_code;
    let may_be_missed = |call: &Pc| divergent_code.iter().any(|code| code.contains(call));
    !calls.iter().any(may_be_missed)
}

/// The threads that are compared with one another.
#[derive(Clone, Copy, PartialEq)]
enum Across {
    Warp,
    Block,
}

/// The registers that may differ between those threads.
type Varying = BTreeSet<Reg>;

/// Threads that part at one op are together again at another.
struct Split {
    parted_at: Pc,
    rejoin_at: Pc,
}

/// What is known of a kernel. Each pass over its ops only adds to this.
struct Uniformity<'a> {
    kernel: &'a Kernel,
    across: Across,
    /// For each op that starts a region, the join of the widest such region.
    region_ends: HashMap<Pc, Pc>,
    /// What back edges have brought to the top of each loop.
    at_loop_tops: HashMap<Pc, Varying>,
    /// The branches whose test varies.
    divergent_branches: BTreeSet<Pc>,
    /// The ops that some threads may run without the others.
    divergent_code: Vec<Range<Pc>>,
}

/// The state of one pass, at the op that it has reached.
#[derive(Default)]
struct UniformityPass {
    varying: Varying,
    /// What the branches so far bring to targets that are still ahead.
    at_targets: HashMap<Pc, Varying>,
    open_splits: Vec<Split>,
    /// A back edge brought something that the top of its loop had not seen.
    needs_another: bool,
}

impl<'a> Uniformity<'a> {
    fn of(kernel: &'a Kernel, across: Across) -> Uniformity<'a> {
        let mut region_ends = HashMap::new();
        for (pc, op) in kernel.numbered_ops() {
            if let Op::Join { start } = op {
                region_ends.insert(*start, pc);
            }
        }
        let mut analysis = Uniformity {
            kernel,
            across,
            region_ends,
            at_loop_tops: HashMap::new(),
            divergent_branches: BTreeSet::new(),
            divergent_code: Vec::new(),
        };
        while analysis.run_pass().needs_another {}
        analysis
    }

    fn run_pass(&mut self) -> UniformityPass {
        let mut pass = UniformityPass::default();
        // A pointer to private memory has the same bits in every thread, but not the same contents.
        for (reg, value) in &self.kernel.fixed {
            if matches!(value, Fixed::Private(_)) {
                pass.varying.insert(*reg);
            }
        }
        for (pc, op) in self.kernel.numbered_ops() {
            if let Some(arriving) = pass.at_targets.remove(&pc) {
                pass.varying.extend(arriving);
            }
            if let Some(carried) = self.at_loop_tops.get(&pc) {
                pass.varying.extend(carried);
            }
            self.visit(&mut pass, pc, op);
        }
        pass
    }

    fn visit(&mut self, pass: &mut UniformityPass, pc: Pc, op: &Op) {
        match *op {
            Op::Join { start } => self.visit_join(pass, start, pc),
            Op::Branch { test, target, kind } => {
                let diverges = self.note_test(pass, pc, test);
                if kind == BranchKind::Loop {
                    if diverges || self.leaves_others_behind(pass, target) {
                        pass.split(pc, target);
                    }
                } else if diverges {
                    let end = self.region_ends.get(&pc).copied();
                    pass.split(pc, end.unwrap_or(target));
                }
                pass.flow_to(target);
            }
            Op::Switch { value, .. } => {
                let diverges = self.note_test(pass, pc, value);
                let end = self.region_ends.get(&pc).copied();
                for target in op.targets().into_iter().chain(end) {
                    if diverges {
                        pass.split(pc, target);
                    }
                    pass.flow_to(target);
                }
            }
            Op::Jump { target, .. } => {
                if self.leaves_others_behind(pass, target) {
                    pass.split(pc, target);
                }
                pass.flow_to(target);
            }
            Op::Repeat { target, .. } => {
                let known = self.at_loop_tops.entry(target).or_default();
                pass.needs_another |= !pass.varying.is_subset(known);
                known.extend(&pass.varying);
            }
            Op::Exit { .. } => self.visit_exit(pass, pc),
            _ => {
                let varies = self.result_varies(op, &pass.varying);
                for reg in op.writes() {
                    if varies {
                        pass.varying.insert(reg);
                    } else {
                        pass.varying.remove(&reg);
                    }
                }
            }
        }
    }

    /// Records the branch at `pc` as divergent if its test varies, and says whether it is.
    fn note_test(&mut self, pass: &UniformityPass, pc: Pc, test: Reg) -> bool {
        if pass.varying.contains(&test) {
            self.divergent_branches.insert(pc);
        }
        self.divergent_branches.contains(&pc)
    }

    /// Where threads rejoin, they may disagree on whatever was written while they were apart.
    fn visit_join(&mut self, pass: &mut UniformityPass, start: Pc, join: Pc) {
        let splits = pass.open_splits.iter();
        let ending_here = splits.filter(|split| split.rejoin_at == join);
        if let Some(parted_at) = ending_here.map(|split| split.parted_at).min() {
            let first = start.min(parted_at);
            let ops = &self.kernel.ops[first as usize..join as usize];
            pass.varying.extend(ops.iter().flat_map(Op::writes));
            self.divergent_code.push(first..join);
        }
        pass.open_splits.retain(|split| split.rejoin_at > join);
    }

    /// Threads that exit without the others miss the rest of the kernel, and later iterations of the loops around.
    fn visit_exit(&mut self, pass: &UniformityPass, exit: Pc) {
        if pass.open_splits.is_empty() {
            return;
        }
        let mut first_missed = exit;
        for op in &self.kernel.ops[exit as usize..] {
            if let Op::Repeat { target, .. } = op {
                first_missed = first_missed.min(*target);
            }
        }
        self.divergent_code.push(first_missed..Pc::MAX);
    }

    /// Whether threads that go to the end of a region now leave others inside it.
    fn leaves_others_behind(&self, pass: &UniformityPass, end: Pc) -> bool {
        let start = match *self.kernel.op(end) {
            Op::Join { start } => start,
            _ => 0,
        };
        let is_inside = |split: &Split| split.parted_at >= start;
        pass.open_splits.iter().any(is_inside)
    }

    fn result_varies(&self, op: &Op, varying: &Varying) -> bool {
        let spans_warps = self.across == Across::Block;
        let operands_vary = || op.reads().iter().any(|reg| varying.contains(reg));
        match op {
            Op::Query { query, .. } => match query {
                Query::ThreadIndex | Query::GlobalIndex | Query::Lane => true,
                Query::WarpIndex | Query::LanesInWarp | Query::Clock => {
                    spans_warps || operands_vary()
                }
                _ => operands_vary(),
            },
            // Warps read at different times, between which a volatile value may change.
            Op::Load(access) => (access.volatile && spans_warps) || operands_vary(),
            Op::Atomic(_) => true,
            Op::Barrier(_) => false,
            Op::Collective(call) => spans_warps || !gives_warp_one_result(call),
            _ => operands_vary(),
        }
    }
}

impl UniformityPass {
    fn flow_to(&mut self, target: Pc) {
        let arriving = self.at_targets.entry(target).or_default();
        arriving.extend(&self.varying);
    }

    fn split(&mut self, parted_at: Pc, rejoin_at: Pc) {
        self.open_splits.push(Split {
            parted_at,
            rejoin_at,
        });
    }
}

/// A vote or a reduction does, unless lanes can name different masks and so form several groups.
fn gives_warp_one_result(call: &Collective) -> bool {
    let has_computed_mask =
        call.party == Party::Masked && call.mask.is_some_and(|mask| !mask.is_fixed());
    matches!(call.op, WarpOp::Ballot | WarpOp::Reduce(_)) && !has_computed_mask
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ir::testing::lower_body;

    /// For each conditional branch in the statements, whether it is proved uniform.
    fn proved(body: &str) -> Vec<bool> {
        let kernel = lower_body(body).kernel;
        let verdicts = kernel.ops.iter().zip(uniform_branches(&kernel));
        verdicts
            .filter(|(op, _)| matches!(op, Op::Branch { .. } | Op::Switch { .. }))
            .map(|(_, is_uniform)| is_uniform)
            .collect()
    }

    fn is_block_wide(body: &str) -> bool {
        warp_calls_are_block_wide(&lower_body(body).kernel)
    }

    #[test]
    fn a_test_varies_with_the_thread_but_not_with_an_argument_or_the_block() {
        let body = "if (n) x[0] = 1; if (get_group_id(0)) x[1] = 1; if (i) x[2] = 1;
            switch (n) { case 1: x[3] = 1; } switch (i) { case 1: x[4] = 1; }";
        assert_eq!(proved(body), [true, true, false, true, false]);
    }

    #[test]
    fn a_constant_written_by_only_some_lanes_varies_after_the_join() {
        let body = "int a = 0; if (i) a = 1; if (a) x[0] = 1; a = 2; if (a) x[1] = 1;";
        assert_eq!(proved(body), [false, false, true]);
    }

    #[test]
    fn what_varies_at_the_end_of_an_iteration_varies_in_the_next() {
        let body = "int a = 0; for (int k = 0; k < n; k++) { if (a) x[0] = 1; a = i; }";
        assert_eq!(proved(body), [true, false]);
    }

    #[test]
    fn a_counter_varies_after_lanes_break_out_at_different_times() {
        let body = "int k = 0; for (; k < n; k++) if (k == i) break; if (k) x[0] = 1;";
        assert_eq!(proved(body), [true, false, false]);
    }

    #[test]
    fn an_atomic_and_private_memory_vary_whatever_their_operands() {
        let body = "if (atomic_inc(x)) x[1] = 1; int a[2] = {0, 1}; if (a[n]) x[2] = 1;";
        assert_eq!(proved(body), [false, false]);
    }

    #[test]
    fn a_warp_call_is_block_wide_only_if_no_thread_can_miss_it() {
        let call = "x[i] = sub_group_reduce_add(i);";
        assert!(is_block_wide(&format!("if (n) {call}")));
        assert!(is_block_wide(&format!("if (i) x[0] = 1; {call}")));
        assert!(!is_block_wide(&format!("if (i) {call}")));
        assert!(!is_block_wide(&format!("if (i) return; {call}")));
        assert!(!is_block_wide(&format!("if (get_sub_group_id()) {call}")));
    }
}
