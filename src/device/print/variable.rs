//! Decides where each variable lives on a device, and prints a use of it.
//!
//! A private variable is a plain local, and a constant that nothing sets is a global `constant` in the source. Any
//! other is reached through a pointer in the context.

use std::collections::BTreeSet;

use super::Batch;
use super::printer::{Printer, identifier};
use super::refusal::PrintResult;
use super::spaces::resolved;
use crate::lang::Dialect;
use crate::lang::tree::{Expr, ExprKind, Program, VariableId};
use crate::lang::types::{Qualifiers, Space, Type};

/// The constants that have their value in the source, and are only ever subscripted. CUDA lets a pointer to any other
/// mix with pointers to global memory, which OpenCL does not.
pub fn fixed_tables(program: &Program, batch: &Batch) -> BTreeSet<VariableId> {
    // For each variable, how many addresses into it are taken and not subscripted at once.
    let mut loose_addresses = vec![0; program.variables.len()];
    let mut count = |expr: &Expr| {
        if let ExprKind::AddressOf(lvalue) = &expr.kind
            && let Some(id) = table_of(lvalue)
        {
            loose_addresses[id] += 1;
        }
        if let Some(id) = subscripted(expr).and_then(table_of) {
            loose_addresses[id] -= 1;
        }
    };
    for function in &program.functions {
        function.walk_expressions(&mut count);
    }
    for initial in program
        .variables
        .iter()
        .flat_map(|variable| &variable.initial)
    {
        initial.walk(&mut count);
    }
    let is_fixed = |&id: &VariableId| {
        let variable = &program.variables[id];
        variable.space == Space::Constant
            && variable.initial.is_some()
            && !program.layouts.holds_pointer(&variable.ty)
            && !batch.set_variables.contains(&id)
            && loose_addresses[id] == 0
    };
    (0..program.variables.len()).filter(is_fixed).collect()
}

/// The array `a` of `a[i]`.
fn subscripted(expr: &Expr) -> Option<&Expr> {
    if let ExprKind::Deref(pointer) = &expr.kind
        && let ExprKind::Offset(start, _) = &pointer.kind
        && let ExprKind::AddressOf(array) = &start.kind
    {
        return Some(array);
    }
    None
}

/// The variable that an lvalue is a part of, through subscripts and members.
fn table_of(lvalue: &Expr) -> Option<VariableId> {
    match &lvalue.kind {
        ExprKind::Variable(id) => Some(*id),
        ExprKind::Member(whole, _) | ExprKind::Swizzle(whole, _) => table_of(whole),
        _ => table_of(subscripted(lvalue)?),
    }
}

impl<'a> Printer<'a> {
    pub(super) fn variable_name(&self, id: VariableId) -> String {
        format!("{}_{id}", identifier(&self.program.variables[id].name))
    }

    /// CUDA's constants are buffers in global memory, but for [`fixed_tables`].
    pub(super) fn variable_space(&self, id: VariableId) -> Space {
        match self.program.variables[id].space {
            Space::Constant
                if self.program.dialect == Dialect::Cuda && !self.fixed_tables.contains(&id) =>
            {
                Space::Global
            }
            space => space,
        }
    }

    /// The value of a constant that the printed source can hold itself, because the launch does not set it.
    fn embedded_value(&self, id: VariableId) -> Option<&'a Expr> {
        if self.variable_space(id) != Space::Constant {
            return None;
        }
        if self.batch.set_variables.contains(&id) {
            return None;
        }
        self.program.variables[id].initial.as_ref()
    }

    pub(super) fn is_in_context(&self, id: VariableId) -> bool {
        self.variable_space(id) != Space::Private && self.embedded_value(id).is_none()
    }

    /// The type of the context's pointer to a variable.
    pub(super) fn context_pointer_type(&self, id: VariableId) -> Type {
        self.pointer_to_variable(id, Qualifiers::default())
    }

    fn pointer_to_variable(&self, id: VariableId, mut qualifiers: Qualifiers) -> Type {
        qualifiers.space = self.variable_space(id);
        resolved(&self.program.variables[id].ty).pointer(qualifiers)
    }

    /// The definition of the context's struct, once every kernel has been printed.
    pub(super) fn context_definition(&mut self) -> String {
        let mut pointers = String::new();
        for id in self.context_variables.clone() {
            let ty = self.context_pointer_type(id);
            pointers += &self.declaration(&ty, &self.variable_name(id));
            pointers += "; ";
        }
        let log = if self.target.probes {
            "ws_log log; "
        } else {
            ""
        };
        format!(
            "typedef struct {{ {log}local int* count; local uint* scratch; {pointers} }} \
             ws_context;\n"
        )
    }

    /// The declaration of a private variable, with the spaces that were inferred for it.
    pub(super) fn local_declaration(&mut self, id: VariableId) -> String {
        let ty = resolved(&self.inferred_variable_type(id));
        self.declaration(&ty, &self.variable_name(id))
    }

    /// Prints `expr`, which names the variable `id`.
    pub(super) fn variable(&mut self, id: VariableId, expr: &Expr) -> PrintResult<String> {
        let name = self.variable_name(id);
        if let Some(value) = self.embedded_value(id) {
            self.define_constant(id, value)?;
            return Ok(name);
        }
        let address = if self.inferred.borrowed.contains(&id) {
            Some(name.clone())
        } else {
            self.is_in_context(id).then(|| format!("ws->{name}"))
        };
        // A private pointer's own type is inferred, so only a number is cast to keep the compiler from folding it.
        let can_be_cast = self.is_in_context(id) || expr.ty.element().is_some();
        if !(expr.qualifiers().volatile && can_be_cast) {
            return Ok(address.map_or(name, |address| format!("(*{address})")));
        }
        let address = address.unwrap_or(format!("&{name}"));
        let volatile = Qualifiers {
            volatile: true,
            ..Qualifiers::default()
        };
        let pointer = self.type_name(&self.pointer_to_variable(id, volatile));
        Ok(format!("(*({pointer}){address})"))
    }

    fn define_constant(&mut self, id: VariableId, value: &Expr) -> PrintResult<()> {
        let name = self.variable_name(id);
        if self.declared.contains(&name) {
            return Ok(());
        }
        let ty = &self.program.variables[id].ty;
        let declaration = self.declaration_in(Space::Constant, ty, &name);
        let initializer = self.initializer(value)?;
        self.declare(&name, |_| format!("{declaration} = {initializer};"));
        Ok(())
    }
}
