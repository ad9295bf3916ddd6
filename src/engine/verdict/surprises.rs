//! Notes on what is safe, but may not be what the kernel's writer thinks.

use crate::engine::coverage::Coverage;
use crate::engine::note::RunNote;
use crate::engine::run::Run;
use crate::lang::Dialect;
use crate::lang::builtins::{AtomicOp, Intrinsic};
use crate::lang::scalar::{BinaryOp, Scalar};
use crate::lang::tree::ExprKind;
use crate::launch::Plan;

/// A float holds every whole number up to this exactly.
const MAX_EXACT_FLOAT: f64 = (1 << 24) as f64;

/// Threads return before a barrier that the rest of their block comes to.
pub fn early_return(plan: &Plan, coverage: &Coverage) -> Option<RunNote> {
    let early = coverage
        .early_return
        .filter(|_| plan.program.dialect == Dialect::Cuda && plan.arch.barriers_count_exits)?;
    Some(RunNote::ReturnBeforeBarrier {
        threads: early.threads,
        exit_line: plan.sources.line(early.exit),
        barrier_line: plan.sources.line(early.barrier),
    })
}

/// At least half of a launch's blocks, all at its end, write nothing.
pub fn idle_blocks(plan: &Plan, coverage: &Coverage) -> Option<RunNote> {
    let mut launches = plan.launches.iter().zip(&coverage.working_blocks);
    launches.find_map(|(launch, working)| {
        let blocks = launch.shape.grid.count();
        let needed = working.last()? + 1;
        let is_idle_tail = working.len() as u64 == needed && blocks >= 2 * needed && blocks > 2;
        (is_idle_tail && launch.shape.grid.rank() == 1).then_some(RunNote::IdleBlocks {
            needed,
            blocks,
            block_threads: launch.shape.block.count(),
        })
    })
}

/// The kernel adds floats atomically, and some result shows that they were rounded.
pub fn rounding_in_sums(run: &Run) -> Option<RunNote> {
    let plan = &run.plan;
    // A comparison with expected values says more.
    if !plan.expectations.is_empty() {
        return None;
    }
    let mut targets = Vec::new();
    for launch in &plan.launches {
        let mut adds_floats = false;
        plan.program.walk_reachable(launch.kernel, &mut |expr| {
            let is_add = matches!(
                expr.kind,
                ExprKind::Intrinsic(Intrinsic::Atomic(AtomicOp::Combine(BinaryOp::Add), _), _)
            );
            adds_floats |= is_add && expr.ty.scalar() == Some(Scalar::F32);
        });
        if let Some(inference) = launch.inference.as_ref().filter(|_| adds_floats) {
            targets.extend(inference.atomic_targets());
        }
    }
    let mut buffers = plan
        .buffers
        .iter()
        .zip(&run.results)
        .filter(|(buffer, _)| targets.contains(&&*buffer.name));
    let (buffer, _) = buffers.find(|(buffer, bytes)| {
        // A sum with a short fraction, such as 2.25, is exact.
        let is_rounded = |sum: f64| (sum * 256.0).fract() != 0.0 || sum.abs() >= MAX_EXACT_FLOAT;
        buffer
            .values(bytes)
            .any(|value| value.scalar == Scalar::F32 && is_rounded(value.as_float()))
    })?;
    Some(RunNote::FloatSum(buffer.name.clone()))
}
