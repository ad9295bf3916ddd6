//! Lowers a kernel's typed tree to instructions.
//!
//! [`context::Lowering`] holds the state, and each of the other files gives it the methods for one part of the
//! language. A *value* is one register for each leaf (each scalar) of its type, and a [`context::Location`] is where
//! an lvalue lives.

mod address;
mod arithmetic;
mod call;
mod context;
mod error;
mod expression;
mod goto;
mod intrinsic;
mod limits;
mod location;
mod loops;
mod lvalue;
mod polling;
mod region;
mod registers;
mod statement;
#[cfg(test)]
mod tests;
mod variable;

use super::{Fixed, Kernel, Op, verify};
use crate::lang::tree::{Function, FunctionId, Program, StmtKind};
use crate::source::Diagnostic;
use context::Lowering;
use error::{LowerError, Lowered};

pub fn lower(program: &Program, function: FunctionId) -> Result<Kernel, Diagnostic> {
    let kernel = lower_kernel(program, function).map_err(LowerError::into_diagnostic)?;
    if cfg!(debug_assertions)
        && let Err(error) = verify(&kernel)
    {
        panic!("lowering broke a rule of the IR: {error}");
    }
    Ok(kernel)
}

fn lower_kernel(program: &Program, id: FunctionId) -> Lowered<Kernel> {
    let function = &program.functions[id];
    let mut lowering = Lowering::new(program, id);
    lowering.kernel_parameters(function)?;
    lowering.kernel_body(function)?;
    lowering.check_limits()?;
    Ok(lowering.finish())
}

impl Lowering<'_> {
    fn kernel_parameters(&mut self, function: &Function) -> Lowered<()> {
        for (index, &parameter) in function.parameters.iter().enumerate() {
            let mut argument = Vec::new();
            for leaf in self.leaves(&self.program.variables[parameter].ty)? {
                let value = Fixed::Argument {
                    index,
                    offset: leaf.offset,
                    scalar: leaf.scalar,
                };
                argument.push(self.registers.fixed(value, leaf.scalar));
            }
            self.share_or_copy_parameter(parameter, argument)?;
        }
        Ok(())
    }

    fn kernel_body(&mut self, function: &Function) -> Lowered<()> {
        match function.body.split_last() {
            // A `return` at the very end leaves nothing out, so it is the ordinary exit and not an early one.
            Some((last, rest)) if matches!(last.kind, StmtKind::Return(None)) => {
                self.block(rest)?;
                self.begin_statement(last.site);
            }
            _ => self.block(&function.body)?,
        }
        self.emit(Op::Exit { early: false });
        Ok(())
    }
}
