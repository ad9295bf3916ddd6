//! Makes a kernel take its thread's identity from an index table, as `regroup` advises.

use std::sync::Arc;

use super::{Buffer, Plan};
use crate::arch::{Dim, Shape};
use crate::lang::builtins::{Intrinsic, Query};
use crate::lang::scalar::{BinaryOp, CompareOp, Scalar, Value};
use crate::lang::tree::{Expr, ExprKind, Stmt, StmtKind, Variable};
use crate::lang::types::{Qualifiers, Space, Type};
use crate::source::Span;

fn number(value: u64) -> Expr {
    Expr::constant(
        Value {
            scalar: Scalar::U32,
            bits: value,
        },
        Span::default(),
    )
}

fn uint(kind: ExprKind) -> Expr {
    Expr::new(kind, Type::UINT, Span::default())
}

fn binary(op: BinaryOp, a: Expr, b: Expr) -> Expr {
    match (op, b.as_constant().map(|value| value.bits)) {
        (BinaryOp::Multiply | BinaryOp::Divide, Some(1)) => a,
        _ => uint(ExprKind::Binary(op, a.into(), b.into())),
    }
}

fn query(query: Query, axis: usize) -> Expr {
    uint(ExprKind::Intrinsic(
        Intrinsic::Query(query),
        vec![number(axis as u64)],
    ))
}

fn linear(of: Query, sizes: Dim) -> Expr {
    let inner = |outer: Expr, axis: usize| {
        binary(
            BinaryOp::Add,
            binary(BinaryOp::Multiply, outer, number(sizes.0[axis].into())),
            query(of, axis),
        )
    };
    (0..sizes.rank() - 1)
        .rev()
        .fold(query(of, sizes.rank() - 1), inner)
}

fn slot(shape: Shape) -> Expr {
    if shape.rank() == 1 {
        return query(Query::GlobalIndex, 0);
    }
    let first = binary(
        BinaryOp::Multiply,
        linear(Query::BlockIndex, shape.grid),
        number(shape.block.count()),
    );
    binary(
        BinaryOp::Add,
        first,
        linear(Query::ThreadIndex, shape.block),
    )
}

/// What `asked` gives along one axis for the thread with the linear number `id`.
fn answer(asked: Query, axis: usize, id: &Expr, shape: Shape) -> Expr {
    let along = |index: Expr, sizes: Dim| {
        let below: u64 = sizes.0[..axis]
            .iter()
            .map(|&size| u64::from(size))
            .product();
        binary(
            BinaryOp::Remainder,
            binary(BinaryOp::Divide, index, number(below)),
            number(sizes.0[axis].into()),
        )
    };
    let block = || {
        along(
            binary(BinaryOp::Divide, id.clone(), number(shape.block.count())),
            shape.grid,
        )
    };
    match asked {
        _ if axis >= shape.rank() => number(0),
        Query::ThreadIndex => along(id.clone(), shape.block),
        Query::BlockIndex => block(),
        _ if shape.rank() == 1 => id.clone(),
        _ => binary(
            BinaryOp::Add,
            binary(
                BinaryOp::Multiply,
                block(),
                number(shape.block.0[axis].into()),
            ),
            along(id.clone(), shape.block),
        ),
    }
}

/// The launch gets its own copy of every function, so that other launches stay as they are.
pub fn apply(plan: &mut Plan, launch: usize, order: &[u32]) {
    let (program, launch) = (Arc::make_mut(&mut plan.program), &mut plan.launches[launch]);
    let (shape, table, own, first) = (
        launch.shape,
        program.variables.len(),
        program.variables.len() + 1,
        program.functions.len(),
    );
    let (array, global) = (
        Type::Array(Type::UINT.into(), order.len() as u64),
        Qualifiers {
            space: Space::Global,
            ..Qualifiers::default()
        },
    );
    let variable = |name: &str, ty: Type, space: Space| Variable {
        name: name.into(),
        span: Span::default(),
        ty,
        space,
        initial: None,
        dynamic: false,
    };
    program.variables.extend([
        variable("order", array.clone(), Space::Global),
        variable("", Type::UINT, Space::Private),
    ]);
    let bytes = order
        .iter()
        .flat_map(|thread| thread.to_le_bytes())
        .collect();
    plan.buffers.push(Buffer {
        bytes,
        variable: Some(table),
        ..Buffer::of("order".into(), &array, &program.layouts)
    });

    let pointer = |kind: ExprKind| Expr::new(kind, Type::UINT.pointer(global), Span::default());
    let start = pointer(ExprKind::AddressOf(
        Expr {
            place: Some(global),
            ..Expr::new(ExprKind::Variable(table), array, Span::default())
        }
        .into(),
    ));
    let index = Expr::new(
        ExprKind::Convert(slot(shape).into()),
        Type::LONG,
        Span::default(),
    );
    let entry = Expr {
        place: Some(global),
        ..uint(ExprKind::Deref(
            pointer(ExprKind::Offset(start.into(), index.into())).into(),
        ))
    };
    program.functions.extend_from_within(..);
    for (index, function) in program.functions[first..].iter_mut().enumerate() {
        // The kernel reads its entry once. A helper has to read it again.
        let id = if index == launch.kernel {
            uint(ExprKind::Variable(own))
        } else {
            entry.clone()
        };
        let body = Arc::make_mut(&mut function.body);
        let mut rewrite = |expr: &mut Expr| match &mut expr.kind {
            ExprKind::Call(callee, _) => *callee += first,
            &mut ExprKind::Intrinsic(
                Intrinsic::Query(
                    asked @ (Query::ThreadIndex | Query::BlockIndex | Query::GlobalIndex),
                ),
                ref axis,
            ) => {
                let choose = |otherwise: Expr, each: usize| {
                    let test = Expr::new(
                        ExprKind::Compare(
                            CompareOp::Equal,
                            axis[0].clone().into(),
                            number(each as u64).into(),
                        ),
                        Type::BOOL,
                        Span::default(),
                    );
                    uint(ExprKind::Conditional(
                        test.into(),
                        answer(asked, each, &id, shape).into(),
                        otherwise.into(),
                    ))
                };
                *expr = axis[0].as_constant().map_or_else(
                    || (0..3).fold(number(0), choose),
                    |axis| answer(asked, axis.bits as usize, &id, shape),
                );
            }
            _ => {}
        };
        body.iter_mut()
            .for_each(|statement| statement.rewrite(&mut rewrite));
        if index == launch.kernel {
            body.insert(
                0,
                Stmt {
                    site: None,
                    kind: StmtKind::Declare(vec![(own, Some(entry.clone()))]),
                },
            );
        }
    }
    launch.kernel += first;
}
