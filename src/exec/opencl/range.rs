//! The work-items of a launch: its sizes, a local size where the host leaves that to us, and its offset.

use std::sync::Arc;

use super::refusal::ClRefusal;
use crate::arch::{Dim, MAX_BLOCK_SIZE, Shape};
use crate::gpu::{LimitViolation, Module, check_shape, grid_for_global_size};
use crate::lang::builtins::{Intrinsic, Query};
use crate::lang::scalar::{BinaryOp, CompareOp, Scalar};
use crate::lang::tree::{Expr, ExprKind, Function, FunctionId, Stmt, StmtKind};
use crate::lang::types::Type;
use crate::source::Span;

/// The most work-items in a group that is left to us.
const USUAL_GROUP: u32 = 256;

/// As the host gives it. A dimension that it does not use has a size of 1.
pub struct Range {
    pub dimensions: u32,
    pub offset: [u64; 3],
    pub global: [u64; 3],
    pub local: Option<[u64; 3]>,
}

/// What a kernel can ask of its range that a [`Shape`] does not tell.
#[derive(Clone, Copy, PartialEq)]
pub struct Numbering {
    dimensions: u32,
    offset: [u32; 3],
}

impl Range {
    pub fn shape(&self, kernel: &Function) -> Result<Shape, ClRefusal> {
        for (size, offset) in self.global.into_iter().zip(self.offset) {
            let end = size.saturating_add(offset);
            if size == 0 || end > u32::MAX.into() {
                return Err(ClRefusal::GlobalSize(if size == 0 { 0 } else { end }));
            }
        }
        let narrowed = |sizes: [u64; 3]| Dim(sizes.map(|size| size.try_into().unwrap_or(u32::MAX)));
        let global = narrowed(self.global);
        let block = self.local.map(narrowed).or(kernel.block_size.map(Dim));
        let block = block.unwrap_or_else(|| choose_local_size(global));
        // CUDA's limits on a grid are not OpenCL's, so one group is checked first, and the whole only for its size.
        let one_group = Shape {
            grid: Dim([1; 3]),
            block,
        };
        check_shape(one_group, kernel).map_err(ClRefusal::Launch)?;
        let grid = grid_for_global_size(global, block).map_err(ClRefusal::Launch)?;
        let shape = Shape { grid, block };
        match check_shape(shape, kernel) {
            Ok(()) | Err(LimitViolation::GridTooLong { .. }) => Ok(shape),
            Err(violation) => Err(ClRefusal::Launch(violation)),
        }
    }

    /// `None` if the kernel would give the same results as it stands.
    pub fn numbering(
        &self,
        shape: Shape,
        module: &Module,
        kernel: FunctionId,
    ) -> Option<Numbering> {
        let asks_dimensions = |each| each == Intrinsic::Query(Query::Dimensions);
        let needs_dimensions = self.dimensions as usize != shape.rank()
            && module.program.uses(kernel, asks_dimensions);
        (self.offset != [0; 3] || needs_dimensions).then(|| Numbering {
            dimensions: self.dimensions,
            offset: self.offset.map(|offset| offset as u32),
        })
    }
}

/// The largest sizes that divide the global ones, from x on, so that neighbours in memory share a warp.
fn choose_local_size(global: Dim) -> Dim {
    let mut room = USUAL_GROUP;
    Dim(std::array::from_fn(|axis| {
        let mut sizes = (1..=room.min(MAX_BLOCK_SIZE[axis])).rev();
        let size = sizes
            .find(|&size| global.0[axis].is_multiple_of(size))
            .unwrap_or(1);
        room /= size;
        size
    }))
}

impl Numbering {
    /// A copy of `module` with these numbers written in. The simulator, the scope and a device then need to know nothing.
    pub fn apply(self, module: &Module) -> Module {
        let mut program = (*module.program).clone();
        for function in &mut program.functions {
            if !function.built_in {
                for statement in Arc::make_mut(&mut function.body) {
                    statement.rewrite(&mut |expr| self.rewrite(expr));
                }
            } else if function.name == "get_global_offset" {
                let parameter = ExprKind::Variable(function.parameters[0]);
                let axis = Expr::lvalue(parameter, Type::UINT, Default::default(), function.span);
                let offset = ExprKind::Convert(self.offset_along(&axis).into());
                let offset = Expr::new(offset, function.result.clone(), function.span);
                function.body = vec![Stmt::without_site(StmtKind::Return(Some(offset)))].into();
            }
        }
        Module::new(Arc::new(program), module.sources.clone())
    }

    fn rewrite(self, expr: &mut Expr) {
        match &expr.kind {
            ExprKind::Intrinsic(Intrinsic::Query(Query::Dimensions), _) => {
                *expr = number(self.dimensions, expr.span);
            }
            ExprKind::Intrinsic(Intrinsic::Query(Query::GlobalIndex), operands) => {
                let offset = self.offset_along(&operands[0]);
                expr.kind = ExprKind::Binary(BinaryOp::Add, expr.clone().into(), offset.into());
            }
            _ => {}
        }
    }

    /// The axis may be known only when the kernel runs.
    fn offset_along(self, axis: &Expr) -> Expr {
        let span = axis.span;
        if let Some(axis) = axis.as_constant() {
            return number(
                self.offset.get(axis.bits as usize).copied().unwrap_or(0),
                span,
            );
        }
        let mut chosen = number(0, span);
        for (candidate, offset) in (0..).zip(self.offset) {
            let test = ExprKind::Compare(
                CompareOp::Equal,
                axis.clone().into(),
                number(candidate, span).into(),
            );
            let test = Expr::new(test, Type::BOOL, span);
            let choice =
                ExprKind::Conditional(test.into(), number(offset, span).into(), chosen.into());
            chosen = Expr::new(choice, Type::UINT, span);
        }
        chosen
    }
}

fn number(value: u32, span: Span) -> Expr {
    Expr::integer(Scalar::U32, value.into(), span)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_local_size_that_is_left_to_us_divides_the_global_size() {
        assert_eq!(choose_local_size(Dim([1000, 1, 1])), Dim([250, 1, 1]));
        assert_eq!(choose_local_size(Dim([1009, 1, 1])), Dim([1, 1, 1]));
        assert_eq!(choose_local_size(Dim([64, 64, 2])), Dim([64, 4, 1]));
        assert_eq!(choose_local_size(Dim([1, 1, 512])), Dim([1, 1, 64]));
    }
}
