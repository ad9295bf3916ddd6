//! Finds the OpenCL function for an atomic operation, or builds one from compare-and-exchange.

use super::literal::is_narrower_than_int;
use super::printer::{Helper, Printer};
use super::refusal::{PrintResult, Unprintable};
use super::spaces::space_or_global;
use crate::lang::builtins::{AtomicOp, combiner_name};
use crate::lang::scalar::{BinaryOp, Scalar};
use crate::lang::tree::Expr;
use crate::lang::types::Space;

const INT64_EXTENSIONS: &str = "#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#pragma OPENCL EXTENSION cl_khr_int64_extended_atomics : enable";

/// The memory that an atomic operation works on.
#[derive(Clone, Copy)]
struct AtomicCell {
    scalar: Scalar,
    space: Space,
}

impl AtomicCell {
    fn is_64_bit(self) -> bool {
        self.scalar.size() == 8
    }

    /// OpenCL's 64-bit atomics come from extensions, which have a prefix of their own.
    fn built_in(self, operation: &str) -> String {
        let prefix = if self.is_64_bit() { "atom" } else { "atomic" };
        format!("{prefix}_{operation}")
    }

    fn float_compare_exchange(self) -> Helper {
        let ty = self.scalar.name();
        let space = self.space.opencl_name();
        let word = if self.is_64_bit() { "ulong" } else { "uint" };
        let exchange = self.built_in("cmpxchg");
        Helper {
            result: ty.into(),
            name: format!("ws_atomic_cmpxchg_{space}_{ty}"),
            parameters: format!("volatile {space} {ty}* at, {ty} expected, {ty} x"),
            body: format!(
                "return as_{ty}({exchange}((volatile {space} {word}*)at, as_{word}(expected), \
                 as_{word}(x)));"
            ),
        }
    }

    /// A helper that retries until it has replaced the value `old` with `new_value`, which may use the operand `x`.
    fn compare_exchange_loop(self, operation: &str, new_value: &str) -> Helper {
        let ty = self.scalar.name();
        let space = self.space.opencl_name();
        let word = if self.is_64_bit() { "ulong" } else { "uint" };
        let exchange = self.built_in("cmpxchg");
        let body = format!(
            "volatile {space} {word}* cell = (volatile {space} {word}*)at; {word} seen = *cell, \
             expected; {ty} old; do {{ expected = seen; old = as_{ty}(seen); seen = \
             {exchange}(cell, expected, as_{word}(({ty})({new_value}))); }} while (seen != \
             expected); return old;"
        );
        Helper {
            result: ty.into(),
            name: format!("ws_atomic_{operation}_{space}_{ty}"),
            parameters: format!("volatile {space} {ty}* at, {ty} x"),
            body,
        }
    }
}

impl Printer<'_> {
    /// The name of the function that does `op` on what `pointer` points to, for `call`.
    pub(super) fn atomic_function(
        &mut self,
        op: AtomicOp,
        pointer: &Expr,
        call: &Expr,
    ) -> PrintResult<String> {
        let cell = AtomicCell {
            scalar: call
                .ty
                .scalar()
                .expect("the typer lets atomics work only on numbers"),
            space: space_or_global(self.pointee_space(pointer)?),
        };
        if is_narrower_than_int(cell.scalar) || cell.space == Space::Private {
            return Err(Unprintable::UnsupportedAtomic(call.span));
        }
        if cell.is_64_bit() {
            self.declare("64-bit atomics", |_| INT64_EXTENSIONS.into());
        }
        let mut emulate = |operation: &str, new_value: &str| {
            self.define_helper(cell.compare_exchange_loop(operation, new_value))
        };
        Ok(match op {
            AtomicOp::CompareExchange if cell.scalar.is_float() => {
                self.define_helper(cell.float_compare_exchange())
            }
            AtomicOp::CompareExchange => cell.built_in("cmpxchg"),
            AtomicOp::Exchange if cell.scalar == Scalar::F64 => emulate("exchange", "x"),
            AtomicOp::Exchange => cell.built_in("xchg"),
            AtomicOp::Combine(op @ (BinaryOp::Min | BinaryOp::Max)) if cell.scalar.is_float() => {
                emulate(combiner_name(op), &format!("f{}(old, x)", op.symbol()))
            }
            AtomicOp::Combine(op) if cell.scalar.is_float() => {
                emulate(combiner_name(op), &format!("old {} x", op.symbol()))
            }
            AtomicOp::Combine(op) => cell.built_in(combiner_name(op)),
            AtomicOp::WrappingIncrement => emulate("increment", "old >= x ? 0 : old + 1"),
            AtomicOp::WrappingDecrement => {
                emulate("decrement", "old == 0 || old > x ? x : old - 1")
            }
        })
    }
}
