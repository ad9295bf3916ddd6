//! Inlines calls, and lowers `return`.

use super::context::{Location, Lowering, RegionKind};
use super::error::Lowered;
use crate::ir::{JumpKind, Op, Reg};
use crate::lang::tree::{Expr, Function, FunctionId, Stmt, StmtKind, VariableId};

impl Lowering<'_> {
    pub fn call(&mut self, callee: FunctionId, arguments: &[Expr]) -> Lowered<Vec<Reg>> {
        let callee = &self.program.functions[callee];
        let result = self.pinned_registers_for(&callee.result)?;
        let caller_site = self.site;
        let caller_in_library = self.in_library;
        self.with_scope(|this| this.inline(callee, arguments, &result))?;
        self.site = caller_site;
        self.in_library = caller_in_library;
        Ok(result)
    }

    fn inline(&mut self, callee: &Function, arguments: &[Expr], result: &[Reg]) -> Lowered<()> {
        let values = self.values(arguments)?;
        for value in &values {
            self.registers.pin(value);
        }
        self.in_library = callee.built_in;
        for (&parameter, value) in callee.parameters.iter().zip(values) {
            // A number that the user named gets registers of its own, so that its value can be shown.
            let is_number = self.program.variables[parameter].ty.scalar().is_some();
            if is_number && !callee.built_in {
                self.copy_parameter(parameter, value)?;
            } else {
                self.share_or_copy_parameter(parameter, value)?;
            }
        }
        // Lanes that run off the end of the function get an undefined result.
        if !result.is_empty() && !ends_in_return(&callee.body) {
            self.emit(Op::Undefine(result.into()));
        }
        let result = result.to_vec();
        self.with_region(RegionKind::Call { result }, |this| this.block(&callee.body))?;
        Ok(())
    }

    /// Lets a parameter that never changes use its argument's registers.
    pub fn share_or_copy_parameter(&mut self, id: VariableId, argument: Vec<Reg>) -> Lowered<()> {
        if self.usage.addressed.contains(&id) || self.usage.assigned.contains(&id) {
            return self.copy_parameter(id, argument);
        }
        self.registers.pin(&argument);
        self.locations.insert(id, Location::of_value(argument));
        Ok(())
    }

    fn copy_parameter(&mut self, id: VariableId, argument: Vec<Reg>) -> Lowered<()> {
        let location = self.allocate_variable(id)?;
        self.write(&location, &self.program.variables[id].ty, argument)?;
        Ok(())
    }

    pub fn return_statement(&mut self, value: Option<&Expr>) -> Lowered<()> {
        let Some(result) = self.result_of_innermost_call() else {
            self.emit(Op::Exit { early: true });
            return Ok(());
        };
        if let Some(value) = value {
            self.evaluate_into(&result, value)?;
        }
        self.jump_out(JumpKind::Return);
        Ok(())
    }

    /// `None` in the kernel's own body.
    fn result_of_innermost_call(&self) -> Option<Vec<Reg>> {
        let mut outwards = self.regions.iter().rev();
        outwards.find_map(|region| match &region.kind {
            RegionKind::Call { result } => Some(result.clone()),
            _ => None,
        })
    }
}

fn ends_in_return(body: &[Stmt]) -> bool {
    body.last()
        .is_some_and(|last| matches!(last.kind, StmtKind::Return(_)))
}
