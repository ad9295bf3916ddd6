//! A points-to analysis: works out, before a launch runs, which allocations each access can reach.
//!
//! It ignores the order of instructions, so it may name too many allocations, but never too few.

use rustc_hash::FxHashMap;

use super::allocation::AllocationSet;
use super::pointer::AllocationId;
use crate::ir::{Op, Reg};
use crate::lang::scalar::Scalar;

/// For each instruction, the allocations that it may access.
pub fn analyse(ops: &[&Op], fixed_pointers: &[(Reg, AllocationId)]) -> Vec<AllocationSet> {
    let mut points_to = PointsTo::default();
    for &(reg, allocation) in fixed_pointers {
        points_to.add(reg, AllocationSet::of(allocation));
    }
    while points_to.propagate(ops) {}

    let accessed = |op: &Op| match op.access() {
        Some((address, _)) => points_to.of(address.base),
        None => AllocationSet::default(),
    };
    ops.iter().copied().map(accessed).collect()
}

/// What each wide register may point into. A narrow one cannot hold a pointer.
#[derive(Default)]
struct PointsTo(FxHashMap<Reg, AllocationSet>);

impl PointsTo {
    fn of(&self, reg: Reg) -> AllocationSet {
        self.0.get(&reg).copied().unwrap_or_default()
    }

    /// Tells whether the register's set grew.
    fn add(&mut self, reg: Reg, allocations: AllocationSet) -> bool {
        let known = self.0.entry(reg).or_default();
        let before = *known;
        *known = before.union(allocations);
        *known != before
    }

    /// Carries the sets from operands to results once, and tells whether any grew.
    fn propagate(&mut self, ops: &[&Op]) -> bool {
        let mut has_grown = false;
        for op in ops {
            let allocations = self.of_result(op);
            for reg in op.writes() {
                if reg.is_wide() {
                    has_grown |= self.add(reg, allocations);
                }
            }
        }
        has_grown
    }

    fn of_result(&self, op: &Op) -> AllocationSet {
        match *op {
            Op::Move { src, .. } => self.of(src),
            Op::Select { yes, no, .. } => self.of(yes).union(self.of(no)),
            Op::Address { ref address, .. } => self.of(address.base),
            Op::Binary { scalar, .. } | Op::Convert { to: scalar, .. } if scalar == Scalar::F64 => {
                AllocationSet::default()
            }
            // A pointer can be made from any 64-bit integer.
            _ => AllocationSet::ALL,
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::sim::testing::TestLaunch;

    fn buffers_written(body: &str) -> Vec<usize> {
        let source = format!("__global__ void k(int* a, int* b, int* c) {{ {body} }}");
        let launch = TestLaunch::cuda(&source).zeros(4).zeros(4).zeros(4);
        launch.context().buffers_written().collect()
    }

    #[test]
    fn a_buffer_that_is_only_read_is_not_written() {
        assert_eq!(buffers_written("b[1] = a[0]; atomicAdd(c, 1);"), [1, 2]);
    }

    #[test]
    fn a_pointer_reaches_what_a_later_instruction_of_its_loop_gives_it() {
        let body = "int* p = a; int* q = a;
            for (int i = 0; i < 3; i++) { *p = 1; p = q; q = c + 1; }";
        assert_eq!(buffers_written(body), [0, 2]);
    }

    #[test]
    fn a_pointer_that_is_loaded_may_reach_anything() {
        assert_eq!(buffers_written("**(int**)a = 1;"), [0, 1, 2]);
    }
}
