//! Prints a function once for each set of address spaces that it is called with.
//!
//! A function that uses a caller's variables, as a lambda does, takes a pointer to each after its own parameters.

use super::printer::{Printer, Specialization, SpecializationKey, call_text, identifier};
use super::refusal::PrintResult;
use super::spaces::resolved;
use crate::device::Warps;
use crate::lang::builtins::Intrinsic;
use crate::lang::tree::{Expr, ExprKind, FunctionId};
use crate::source::Span;

impl Printer<'_> {
    pub(super) fn call(
        &mut self,
        function: FunctionId,
        arguments: &[Expr],
        span: Span,
    ) -> PrintResult<String> {
        let mut texts = self.expressions(arguments)?;
        for id in self.program.borrowed_variables(function) {
            let operator = if self.inferred.borrowed.contains(&id) {
                ""
            } else {
                "&"
            };
            texts.push(format!("{operator}{}", self.variable_name(id)));
        }
        if self.needs_context(function) {
            texts.push("ws".into());
        }
        let mut callee = self.callee(function, arguments);
        // The user never sees the library, so what it cannot do is laid to their call.
        if let Err(refusal) = &mut callee
            && self.program.functions[function].built_in
        {
            *refusal.span_mut() = span;
        }
        let callee = callee?;
        Ok(call_text(&callee.name, &texts))
    }

    /// The copy of `function` that suits these arguments. It is printed on first use.
    pub(super) fn callee(
        &mut self,
        function: FunctionId,
        arguments: &[Expr],
    ) -> PrintResult<Specialization> {
        let mut parameters = Vec::new();
        for argument in arguments {
            parameters.push(resolved(&self.inferred_type(argument)?));
        }
        for id in self.program.borrowed_variables(function) {
            parameters.push(resolved(&self.inferred_variable_type(id)));
        }
        let key = SpecializationKey {
            function,
            parameters,
        };
        if let Some(known) = self.specializations.get(&key) {
            return Ok(known.clone());
        }
        let callers_types = std::mem::take(&mut self.inferred);
        let specialization = self.specialize(&key)?;
        self.inferred = callers_types;
        self.specializations.insert(key, specialization.clone());
        Ok(specialization)
    }

    fn specialize(&mut self, key: &SpecializationKey) -> PrintResult<Specialization> {
        let function = &self.program.functions[key.function];
        // The count of names only grows, so no two functions get the same number.
        let name = format!("{}_f{}", identifier(&function.name), self.declared.len());
        self.declared.insert(name.clone());

        self.inferred.borrowed = self.program.borrowed_variables(key.function);
        let mut ids = function.parameters.clone();
        ids.extend(&self.inferred.borrowed);
        for (&id, ty) in ids.iter().zip(&key.parameters) {
            self.inferred.variables.insert(id, ty.clone());
        }
        // The body comes first, because its `return`s tell which space the result points into.
        let body = self.body(function)?;
        let result = resolved(&self.inferred_result_type(function));

        let mut parameters = Vec::new();
        for (&id, ty) in ids.iter().zip(&key.parameters) {
            let star = if self.inferred.borrowed.contains(&id) {
                "*"
            } else {
                ""
            };
            parameters.push(self.declaration(ty, &format!("{star}{}", self.variable_name(id))));
        }
        if self.needs_context(key.function) {
            parameters.push("ws_context* ws".into());
        }
        if parameters.is_empty() {
            parameters.push("void".into());
        }
        let signature = self.declaration(&result, &call_text(&name, &parameters));
        self.functions += &format!("\n{signature} {{\n{body}}}\n");
        Ok(Specialization { name, result })
    }

    /// Whether `function`, or any that it reaches, uses the context.
    fn needs_context(&self, function: FunctionId) -> bool {
        let mut is_needed = self.has_probes(function);
        self.program.walk_reachable(function, &mut |expr| {
            is_needed |= self.uses_context(expr);
        });
        is_needed
    }

    fn uses_context(&self, expr: &Expr) -> bool {
        match expr.kind {
            ExprKind::Variable(id) => self.is_in_context(id),
            // The context also holds the probes' log, the emulation's scratch space, and the barrier's counter.
            ExprKind::Call(callee, _) => self.has_probes(callee),
            ExprKind::Intrinsic(Intrinsic::Warp(..), _) => self.target.warps == Warps::Emulated,
            ExprKind::Intrinsic(Intrinsic::Barrier { counts }, _) => counts,
            _ => false,
        }
    }

    fn has_probes(&self, function: FunctionId) -> bool {
        self.target.probes && !self.program.functions[function].built_in
    }
}
