//! Says why nothing orders the two accesses of a conflict, and what would.

use super::access::is_block_atomic;
use super::conflict::{Conflict, Separation};
use crate::check::wording::in_dialect;
use crate::ir::{JumpKind, Op};
use crate::lang::Dialect;
use crate::sim::{Backing, LaunchContext};

pub struct Advice<'a> {
    pub context: &'a LaunchContext,
    /// The conflict that the finding shows.
    pub example: &'a Conflict,
    /// All the conflicts that have the same cause.
    pub conflicts: &'a [Conflict],
}

impl Advice<'_> {
    pub fn why_unordered(&self) -> String {
        let is_volatile =
            |op: &&Op| matches!(op, Op::Load(access) | Op::Store(access) if access.volatile);
        let mut reason = self.missing_order();
        if self.racing_ops().iter().any(is_volatile) {
            reason += "; `volatile` orders nothing";
        }
        reason
    }

    fn missing_order(&self) -> String {
        let example = self.example;
        if let Some(barrier) = example.unfenced_barrier {
            let line = self.context.line(barrier);
            let space = if self.is_shared() { "local" } else { "global" };
            return format!(
                "the barrier on line {line} lies between them, but its flags do not fence {space} \
                 memory"
            );
        }
        if self.has_too_narrow_atomic() {
            return "they are in different blocks, and an atomic that ends in `_block` is atomic \
                    only within its own"
                .into();
        }
        match example.separation() {
            Separation::Blocks => "they are in different blocks, which run in any order: a \
                                   barrier holds only its own block"
                .into(),
            Separation::Warps if self.has_named_barriers() => format!(
                "they are in warps {} and {}, and no barrier makes one wait for the other: \
                 `bar.arrive` does not wait",
                example.first.warp, example.second.warp
            ),
            Separation::Warps => format!(
                "they are in warps {} and {}, and no barrier lies between the two accesses",
                example.first.warp, example.second.warp
            ),
            Separation::Lanes => {
                "they share a warp, but nothing promises that its lanes run in lockstep".into()
            }
        }
    }

    pub fn fix(&self) -> String {
        let context = self.context;
        let example = self.example;
        if example.unfenced_barrier.is_some() {
            return format!("add `{}` to that barrier's flags", self.fence_flag());
        }
        if self.has_too_narrow_atomic() {
            return "drop the `_block`".into();
        }
        if self.relies_on_a_lock() {
            let fence = self.call("mem_fence", "__threadfence()");
            return format!(
                "a lock or a flag must be atomic, with `{fence}` before it is released and after \
                 it is taken"
            );
        }
        let is_on_one_line = context.line(example.first.pc) == context.line(example.second.pc);
        if (is_on_one_line && self.has_competing_writers()) || self.is_update() {
            if context.program().dialect == Dialect::OpenCl && self.writes_float() {
                return "give each thread a place of its own, and add those up in a reduction. \
                        OpenCL's `atomic_add` takes no float, so an atomic sum needs a loop \
                        round `atomic_cmpxchg`, with `as_int` and `as_float`"
                    .into();
            }
            let atomic = in_dialect(context, "atomic_add", "atomicAdd");
            return format!(
                "give each thread a place of its own, or combine the values with an atomic such \
                 as `{atomic}`"
            );
        }
        let barrier = match example.separation() {
            Separation::Lanes => self.call("sub_group_barrier", "__syncwarp()"),
            Separation::Warps if self.has_named_barriers() => {
                return "let the warp that must go first arrive at a named barrier after its \
                        access, and the other wait there before its own. To use the memory again \
                        takes a second barrier, the other way round"
                    .into();
            }
            Separation::Warps => self.call("barrier", "__syncthreads()"),
            Separation::Blocks => {
                return "write to a second buffer, or split the kernel into two launches: the end \
                        of a launch orders all blocks"
                    .into();
            }
        };
        if is_on_one_line {
            return format!(
                "read into a variable, then `{barrier}`, then write, and `{barrier}` again before \
                 the next read, outside any branch"
            );
        }
        self.where_to_put(&barrier)
    }

    /// Says where `barrier` must go to part two accesses on different lines.
    fn where_to_put(&self, barrier: &str) -> String {
        let ops = &self.context.kernel.ops;
        let lower = self.example.lower_pc();
        let upper = self.example.upper_pc();
        let mut lines = [self.context.line(lower), self.context.line(upper)];
        lines.sort_unstable();
        let [top, bottom] = lines;
        let between = &ops[lower as usize..upper as usize];

        let skips_upper_as_else = |op: &Op| match *op {
            Op::Jump { target, kind } => kind == JumpKind::OverElse && target > upper,
            _ => false,
        };
        if between.iter().any(skips_upper_as_else) {
            return format!(
                "lines {top} and {bottom} are two sides of one `if`: make them two `if`s, with \
                 `{barrier}` between"
            );
        }

        let repeats_both = |op: &Op| matches!(*op, Op::Repeat { target, .. } if target <= lower);
        let is_in_loop = ops[upper as usize..].iter().any(repeats_both);
        if is_in_loop && between.iter().any(is_barrier) {
            return format!(
                "put another `{barrier}` after line {bottom}, before the loop goes round"
            );
        }

        let bounds_a_branch_around_one = |op: &Op| match *op {
            Op::Join { start } => start <= lower,
            Op::Branch { target, .. } => target > upper,
            _ => false,
        };
        let mut fix = format!("put `{barrier}` between line {top} and line {bottom}");
        if between.iter().any(bounds_a_branch_around_one) {
            fix += ", where every thread comes to it";
        }
        if is_in_loop {
            fix += ", and before the loop goes round";
        }
        fix
    }

    fn racing_ops(&self) -> [&Op; 2] {
        let ops = &self.context.kernel.ops;
        self.example.instructions().map(|pc| &ops[pc as usize])
    }

    /// Its warps then have different jobs, so a barrier for the whole block would not do.
    fn has_named_barriers(&self) -> bool {
        let is_named = |op: &Op| matches!(op, Op::Barrier(barrier) if barrier.named.is_some());
        self.context.kernel.ops.iter().any(is_named)
    }

    fn is_shared(&self) -> bool {
        let allocation = &self.context.layout.allocations[self.example.pointer.allocation()];
        matches!(allocation.backing, Backing::Shared(_))
    }

    /// Whether both accesses are atomics, and one is atomic only within its block.
    fn has_too_narrow_atomic(&self) -> bool {
        let ops = self.racing_ops();
        ops.iter().all(|op| matches!(op, Op::Atomic(_))) && ops.into_iter().any(is_block_atomic)
    }

    /// Whether the kernel seems to guard this memory with a lock or a flag, and not with barriers.
    fn relies_on_a_lock(&self) -> bool {
        let ops = &self.context.kernel.ops;
        let polls_or_fences = |op: &Op| match op {
            Op::Atomic(atomic) => atomic.polled,
            Op::Load(load) => load.polled,
            Op::Fence(..) => true,
            _ => false,
        };
        let mut since_barrier = ops[..self.example.lower_pc() as usize]
            .iter()
            .rev()
            .take_while(|op| !is_barrier(op));
        let follows_a_spin =
            since_barrier.any(|op| matches!(op, Op::Atomic(atomic) if atomic.polled));
        let relies_on_barriers = self.is_shared() && ops.iter().any(is_barrier) && !follows_a_spin;
        ops.iter().any(polls_or_fences) && !relies_on_barriers
    }

    fn writes_float(&self) -> bool {
        let is_float_store = |op: &Op| matches!(op, Op::Store(store) if store.parts.iter().any(|(leaf, _)| leaf.scalar.is_float()));
        self.racing_ops().into_iter().any(is_float_store)
    }

    /// Whether several threads write different values to one place with one instruction.
    fn has_competing_writers(&self) -> bool {
        self.conflicts
            .iter()
            .any(|conflict| conflict.first.pc == conflict.second.pc && !conflict.is_benign)
    }

    /// Whether each thread reads a place and then writes it, as in `*sum += x` or `old = n[bin]; n[bin] = old + 1`.
    fn is_update(&self) -> bool {
        let context = self.context;
        let [read, write] = [self.example.lower_pc(), self.example.upper_pc()];
        let text = |pc| context.sources().text(context.kernel.span(pc));
        let op = |pc| &context.kernel.ops[pc as usize];
        matches!((op(read), op(write)), (Op::Load(_), Op::Store(_))) && text(read) == text(write)
    }

    fn fence_flag(&self) -> &'static str {
        if self.is_shared() {
            "CLK_LOCAL_MEM_FENCE"
        } else {
            "CLK_GLOBAL_MEM_FENCE"
        }
    }

    /// The call to advise. OpenCL's function takes the flag of the racing memory.
    fn call(&self, opencl_function: &str, cuda_call: &str) -> String {
        let opencl_call = format!("{opencl_function}({})", self.fence_flag());
        in_dialect(self.context, &opencl_call, cuda_call).into()
    }
}

fn is_barrier(op: &Op) -> bool {
    matches!(op, Op::Barrier(_))
}

#[cfg(test)]
mod tests {
    use crate::check::testing::TestKernel;

    fn fix(body: &str, blocks: u32, threads: u32) -> String {
        let report = TestKernel::cuda(body).shape(blocks, threads).report();
        report.faults[0].to_finding(&report.context).fix
    }

    #[test]
    fn the_barrier_advised_is_as_wide_as_the_threads_are_apart() {
        let body =
            "int i = b * blockDim.x + t; x[i] = i;\n y[i] = x[gridDim.x * blockDim.x - 1 - i];";
        assert_eq!(
            fix(body, 1, 32),
            "put `__syncwarp()` between line 1 and line 2"
        );
        assert_eq!(
            fix(body, 1, 64),
            "put `__syncthreads()` between line 1 and line 2"
        );
        assert!(fix(body, 2, 32).starts_with("write to a second buffer"));
    }

    #[test]
    fn competing_writers_are_told_to_use_an_atomic() {
        assert!(fix("x[0] += t;", 1, 64).ends_with("such as `atomicAdd`"));
    }

    #[test]
    fn the_two_sides_of_an_if_cannot_have_a_barrier_between_them() {
        let body = "if (t < 32) x[t] = t;\n else y[t] = x[t - 32];";
        assert!(fix(body, 1, 64).starts_with("lines 1 and 2 are two sides of one `if`"));
    }

    #[test]
    fn warps_that_meet_at_named_barriers_are_told_to_use_another() {
        let body = |before_write: &str, after_read: &str| {
            format!(
                "if (t < 32) {{ x[t] = 1; __ws_barrier_arrive(1, 64); {before_write} x[t] = 2; }}
                else {{ __ws_barrier_sync(1, 64); y[t] = x[t - 32]; {after_read} }}"
            )
        };
        assert!(fix(&body("", ""), 1, 64).contains("a second barrier, the other way round"));
        let mended = body("__ws_barrier_sync(2, 64);", "__ws_barrier_arrive(2, 64);");
        TestKernel::cuda(&mended).shape(1, 64).assert_clean();
    }

    #[test]
    fn a_loop_needs_a_second_barrier_before_it_goes_round() {
        let body =
            "for (int i = 0; i < 2; i++) { x[t] = i;\n __syncthreads();\n y[t] += x[63 - t]; }";
        assert_eq!(
            fix(body, 1, 64),
            "put another `__syncthreads()` after line 3, before the loop goes round"
        );
    }
}
