//! Makes a kernel take its thread's identity from an index table, as `regroup` advises.
//!
//! A thread's linear id counts through its block, and then through the blocks of the grid. The table gives, for each
//! thread's own linear id, the one that it pretends to have. Every query of an index is answered from the latter.

use std::sync::Arc;

use super::buffer::Buffer;
use super::plan::Plan;
use crate::arch::{Dim, Shape};
use crate::lang::builtins::{Intrinsic, Query};
use crate::lang::scalar::{BinaryOp, CompareOp, Scalar, Value};
use crate::lang::tree::{
    Expr, ExprKind, Function, FunctionId, Program, Stmt, StmtKind, Variable, VariableId,
};
use crate::lang::types::{Qualifiers, Space, Type};
use crate::source::Span;

const TABLE_NAME: &str = "order";

/// Makes each thread of a launch do the work of the thread that `order` names for it.
pub fn reorder_threads(plan: &mut Plan, launch: usize, order: &[u32]) {
    let program = Arc::make_mut(&mut plan.program);
    let launch = &mut plan.launches[launch];

    let table_type = Type::Array(Type::UINT.into(), order.len() as u64);
    let table = add_variable(program, TABLE_NAME, table_type.clone(), Space::Global);
    let mut buffer = Buffer::new(TABLE_NAME.into(), &table_type, &program.layouts);
    buffer.variable = Some(table);
    buffer.bytes = order.iter().flat_map(|id| id.to_le_bytes()).collect();
    buffer.shape = (order.len() as u64).into();
    plan.buffers.push(buffer);

    let entry = table_entry(table, table_type, own_linear_id(launch.shape));
    launch.kernel = copy_with_new_ids(program, launch.kernel, launch.shape, &entry);
}

fn add_variable(program: &mut Program, name: &str, ty: Type, space: Space) -> VariableId {
    program.variables.push(Variable {
        name: name.into(),
        span: Span::default(),
        ty,
        space,
        initial: None,
        dynamic: false,
    });
    program.variables.len() - 1
}

/// Gives a copy of `kernel` that takes `entry` for its linear id.
///
/// Every function is copied, so that other launches stay as they are.
fn copy_with_new_ids(
    program: &mut Program,
    kernel: FunctionId,
    shape: Shape,
    entry: &Expr,
) -> FunctionId {
    let saved_id = add_variable(program, "", Type::UINT, Space::Private);
    let first_copy = program.functions.len();
    program.functions.extend_from_within(..);
    for (original, copy) in program.functions[first_copy..].iter_mut().enumerate() {
        if original != kernel {
            // A helper cannot see the kernel's variables, so it reads the table each time.
            rewrite_function(copy, first_copy, entry, shape);
            continue;
        }
        rewrite_function(copy, first_copy, &uint(ExprKind::Variable(saved_id)), shape);
        let declaration = StmtKind::Declare(vec![(saved_id, Some(entry.clone()))]);
        Arc::make_mut(&mut copy.body).insert(0, Stmt::without_site(declaration));
    }
    first_copy + kernel
}

/// Makes a function call the copies of other functions, and work out its indices from the linear id `id`.
fn rewrite_function(function: &mut Function, first_copy: FunctionId, id: &Expr, shape: Shape) {
    let mut rewrite = |expr: &mut Expr| match &mut expr.kind {
        ExprKind::Call(callee, _) => *callee += first_copy,
        ExprKind::Intrinsic(Intrinsic::Query(query), operands) if is_index(*query) => {
            *expr = index_along_any_axis(*query, &operands[0], id, shape);
        }
        _ => {}
    };
    for statement in Arc::make_mut(&mut function.body) {
        statement.rewrite(&mut rewrite);
    }
}

fn is_index(query: Query) -> bool {
    matches!(
        query,
        Query::ThreadIndex | Query::BlockIndex | Query::GlobalIndex
    )
}

/// `table[index]`, as an lvalue in global memory.
fn table_entry(table: VariableId, table_type: Type, index: Expr) -> Expr {
    let global = Qualifiers {
        space: Space::Global,
        ..Qualifiers::default()
    };
    let pointer = Type::UINT.pointer(global);
    let in_global = |kind, ty| Expr::lvalue(kind, ty, global, Span::default());
    let array = in_global(ExprKind::Variable(table), table_type);
    let start = typed(ExprKind::AddressOf(array.into()), pointer.clone());
    let index = typed(ExprKind::Convert(index.into()), Type::LONG);
    let address = typed(ExprKind::Offset(start.into(), index.into()), pointer);
    in_global(ExprKind::Deref(address.into()), Type::UINT)
}

/// The linear id that the hardware gives to the thread.
fn own_linear_id(shape: Shape) -> Expr {
    if shape.rank() == 1 {
        return ask(Query::GlobalIndex, 0);
    }
    let block = linear_index(Query::BlockIndex, shape.grid);
    let thread = linear_index(Query::ThreadIndex, shape.block);
    add(multiply(block, shape.block.count()), thread)
}

/// Joins the answers to `query` along each axis into one number, in which x runs fastest.
fn linear_index(query: Query, sizes: Dim) -> Expr {
    let slowest_axis = sizes.rank() - 1;
    let mut index = ask(query, slowest_axis);
    for axis in (0..slowest_axis).rev() {
        index = add(multiply(index, sizes.0[axis].into()), ask(query, axis));
    }
    index
}

/// Like [`index_along`], for an axis that may be known only when the kernel runs.
fn index_along_any_axis(query: Query, axis: &Expr, id: &Expr, shape: Shape) -> Expr {
    if let Some(axis) = axis.as_constant() {
        return index_along(query, axis.bits as usize, id, shape);
    }
    let mut index = number(0);
    for candidate in 0..3 {
        let constant = number(candidate as u64);
        let comparison = ExprKind::Compare(CompareOp::Equal, axis.clone().into(), constant.into());
        let test = typed(comparison, Type::BOOL);
        let answer = index_along(query, candidate, id, shape);
        index = uint(ExprKind::Conditional(
            test.into(),
            answer.into(),
            index.into(),
        ));
    }
    index
}

/// What `query` gives along one axis, for the thread with the linear id `id`.
fn index_along(query: Query, axis: usize, id: &Expr, shape: Shape) -> Expr {
    if axis >= shape.rank() {
        return number(0);
    }
    let thread = coordinate(id.clone(), shape.block, axis);
    let block = coordinate(divide(id.clone(), shape.block.count()), shape.grid, axis);
    match query {
        Query::ThreadIndex => thread,
        Query::BlockIndex => block,
        _ if shape.rank() == 1 => id.clone(),
        _ => add(multiply(block, shape.block.0[axis].into()), thread),
    }
}

/// The coordinate along one axis of the element with this linear index.
fn coordinate(index: Expr, sizes: Dim, axis: usize) -> Expr {
    let faster_sizes = sizes.0[..axis].iter();
    let stride = faster_sizes.map(|&size| u64::from(size)).product();
    let size = number(sizes.0[axis].into());
    binary(BinaryOp::Remainder, divide(index, stride), size)
}

fn add(a: Expr, b: Expr) -> Expr {
    binary(BinaryOp::Add, a, b)
}

/// A factor of 1 is left out, since every instruction counts against the new order when the two are compared.
fn multiply(a: Expr, factor: u64) -> Expr {
    if factor == 1 {
        return a;
    }
    binary(BinaryOp::Multiply, a, number(factor))
}

fn divide(a: Expr, divisor: u64) -> Expr {
    if divisor == 1 {
        return a;
    }
    binary(BinaryOp::Divide, a, number(divisor))
}

fn binary(op: BinaryOp, a: Expr, b: Expr) -> Expr {
    uint(ExprKind::Binary(op, a.into(), b.into()))
}

fn ask(query: Query, axis: usize) -> Expr {
    let operands = vec![number(axis as u64)];
    uint(ExprKind::Intrinsic(Intrinsic::Query(query), operands))
}

fn number(value: u64) -> Expr {
    Expr::constant(Value::integer(Scalar::U32, value.into()), Span::default())
}

fn uint(kind: ExprKind) -> Expr {
    typed(kind, Type::UINT)
}

fn typed(kind: ExprKind, ty: Type) -> Expr {
    Expr::new(kind, ty, Span::default())
}
