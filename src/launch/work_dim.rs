//! Makes `get_work_dim()` give the dimensions that a launch was written with, which its shape does not tell.
//!
//! The answer is written into the program, so the simulator, the scope and a device need to know nothing of it.

use std::sync::Arc;

use super::plan::Launch;
use crate::lang::builtins::{Intrinsic, Query};
use crate::lang::scalar::Scalar;
use crate::lang::tree::{Expr, ExprKind, Function, FunctionId, Program};

const WORK_DIM: Intrinsic = Intrinsic::Query(Query::Dimensions);

pub fn asks_work_dim(program: &Program, kernel: FunctionId) -> bool {
    program.uses(kernel, |intrinsic| intrinsic == WORK_DIM)
}

/// Where launches need different answers, each answer gets a copy of the functions.
pub fn answer_work_dim(program: &mut Program, launches: &mut [Launch]) {
    let is_told_by_shape =
        |launch: &Launch| launch.work_dim.is_none_or(|own| own == launch.shape.rank());
    if launches.iter().all(is_told_by_shape) {
        return;
    }
    let mut answers: Vec<usize> = launches
        .iter()
        .filter_map(|launch| launch.work_dim)
        .collect();
    answers.sort_unstable();
    answers.dedup();
    let originals = std::mem::take(&mut program.functions);
    for answer in answers {
        let first_copy = program.functions.len();
        let copies = originals
            .iter()
            .map(|function| copy_with_answer(function, answer, first_copy));
        program.functions.extend(copies);
        for launch in launches.iter_mut() {
            if launch.work_dim == Some(answer) {
                launch.kernel += first_copy;
            }
        }
    }
}

/// The copy calls the copies of other functions, which start at `first_copy`.
fn copy_with_answer(function: &Function, answer: usize, first_copy: FunctionId) -> Function {
    let mut rewrite = |expr: &mut Expr| match &mut expr.kind {
        ExprKind::Call(callee, _) => *callee += first_copy,
        ExprKind::Intrinsic(WORK_DIM, _) => {
            *expr = Expr::integer(Scalar::U32, answer as i128, expr.span);
        }
        _ => {}
    };
    let mut copy = function.clone();
    for statement in Arc::make_mut(&mut copy.body) {
        statement.rewrite(&mut rewrite);
    }
    copy
}

#[cfg(test)]
mod tests {
    use crate::launch::testing::{plan, texts};

    #[test]
    fn the_text_of_a_launch_keeps_its_dimensions_if_the_kernel_asks() {
        let plan = plan(
            "// launch: asks<<<2, (4, 1)>>>()
             // launch: other<<<2, (4, 1)>>>()
             kernel void asks() { int n = get_work_dim(); }
             kernel void other() {}",
        );
        assert_eq!(
            texts(&plan),
            ["asks<<<(2, 1), (4, 1)>>>()", "other<<<2, 4>>>()"]
        );
    }
}
