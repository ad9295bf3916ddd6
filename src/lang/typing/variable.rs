//! Declares variables, in functions and outside them.

use std::rc::Rc;

use super::Typer;
use super::entity::{DeclaredType, Entity, InstanceKey, ScopeId};
use super::error::{ConstantPurpose, MAX_CONSTANT_BYTES, TypeError, TypeResult, not_constant};
use super::node::{decayed_type, deref, variable};
use crate::lang::cause::ErrorCause;
use crate::lang::parse::syntax::{TypeExpr, TypeKind, VariableDecl};
use crate::lang::tree::{Expr, Variable, VariableId};
use crate::lang::types::{Qualifiers, Space, Type};
use crate::source::Span;

/// A variable's type and first value, which are typed together because either may depend on the other.
struct Definition {
    declared: DeclaredType,
    value: Option<Expr>,
}

impl Typer {
    /// Adds a private variable to the program, without binding its name.
    pub(super) fn new_variable(&mut self, name: &str, ty: Type, span: Span) -> VariableId {
        self.program.variables.push(Variable {
            name: name.into(),
            span,
            ty,
            space: Space::Private,
            initial: None,
            dynamic: false,
        });
        self.program.variables.len() - 1
    }

    /// Adds a private variable to the program, and binds its name in the current scope.
    pub(super) fn declare_private(
        &mut self,
        syntax: &VariableDecl,
        declared: &DeclaredType,
    ) -> TypeResult<VariableId> {
        let id = self.new_variable(&syntax.name, declared.stored(), syntax.span);
        let mut lvalue = variable(id, declared.stored(), declared.qualifiers, syntax.span);
        if declared.is_reference {
            lvalue = deref(lvalue);
        }
        self.bind_local(syntax, Entity::Value(lvalue))?;
        Ok(id)
    }

    /// Binds the name in the current scope. If a variable there has it already, it is replaced, with an error.
    fn bind_local(&mut self, syntax: &VariableDecl, entity: Entity) -> TypeResult<()> {
        let earlier = self.rebind(syntax, entity);
        if matches!(earlier[..], [Entity::Value(_)]) && !syntax.name.is_empty() {
            return Err(TypeError::Redeclared(syntax.name.clone()).at(syntax.span));
        }
        Ok(())
    }

    /// Makes `entity` all that the name stands for in the current scope, and gives what it stood for.
    fn rebind(&mut self, syntax: &VariableDecl, entity: Entity) -> Vec<Entity> {
        let names = &mut self.scopes[self.scope].names;
        let earlier = names.insert(syntax.name.clone(), vec![entity]);
        earlier.unwrap_or_default()
    }

    fn definition(&mut self, syntax: &VariableDecl) -> TypeResult<Definition> {
        let Some(initializer) = &syntax.initializer else {
            let declared = self.resolve(&syntax.ty)?;
            let value = None;
            return Ok(Definition { declared, value });
        };
        if syntax.ty.has_auto() {
            let value = self.expression(initializer)?;
            let auto = deduce_auto(&syntax.ty, &value);
            let declared = self.resolve_with_auto(&syntax.ty, Some(&auto))?;
            let value = Some(self.pass(value, &declared)?);
            return Ok(Definition { declared, value });
        }
        let mut declared = self.resolve(&syntax.ty)?;
        let value = self.initial_value(initializer, &declared)?;
        if declared.ty.is_unsized_array() && !declared.is_reference {
            declared.ty = value.ty.clone();
        }
        let value = Some(value);
        Ok(Definition { declared, value })
    }

    /// Declares a variable in a function. A private one is given back with its first value, for its statement.
    pub(super) fn local_variable(
        &mut self,
        syntax: &VariableDecl,
    ) -> TypeResult<Option<(VariableId, Option<Expr>)>> {
        if Self::is_named_in_own_initializer(syntax) {
            return self.self_referring_variable(syntax).map(Some);
        }
        let definition = match self.definition(syntax) {
            Ok(definition) => definition,
            Err(error) => {
                self.declare_despite_error(syntax);
                return Err(error);
            }
        };
        let is_private = written_space(syntax, &definition.declared) == Space::Generic
            && !syntax.specifiers.is_static;
        if is_private {
            return self.private_variable(syntax, definition).map(Some);
        }
        let lvalue = self.static_variable(syntax, definition);
        self.bind_local(
            syntax,
            lvalue.clone().map_or(Entity::Poisoned, Entity::Value),
        )?;
        lvalue.map(|_| None)
    }

    /// As in `T* p = (decltype(p))q`.
    fn is_named_in_own_initializer(syntax: &VariableDecl) -> bool {
        let is_plain =
            !syntax.ty.has_auto() && !matches!(*syntax.ty.kind, TypeKind::Array(_, None));
        let is_private =
            !syntax.specifiers.is_static && syntax.specifiers.storage == Space::Generic;
        syntax.is_self_referring
            && is_plain
            && is_private
            && syntax.ty.qualifiers.space <= Space::Private
    }

    /// A name is in scope from its declarator on, so it hides any outer variable in its own initialiser too.
    fn self_referring_variable(
        &mut self,
        syntax: &VariableDecl,
    ) -> TypeResult<(VariableId, Option<Expr>)> {
        let declared = self.resolve(&syntax.ty)?;
        let id = self.declare_private(syntax, &declared)?;
        self.require_complete(&declared.stored(), syntax.span)?;
        let initializer = syntax.initializer.as_ref();
        let value = initializer
            .map(|each| self.initial_value(each, &declared))
            .transpose()?;
        self.note_constant(id, &declared, value.as_ref());
        Ok((id, value))
    }

    fn note_constant(&mut self, id: VariableId, declared: &DeclaredType, value: Option<&Expr>) {
        if declared.qualifiers.constant
            && !declared.is_reference
            && let Some(constant) = value.and_then(|value| self.fold(value))
        {
            self.constants.insert(id, constant);
        }
    }

    /// If only its first value was wrong, a variable is still declared, so that its uses can be checked.
    fn declare_despite_error(&mut self, syntax: &VariableDecl) {
        // A constant is not, because its uses may need its value.
        if let Ok(declared) = self.resolve(&syntax.ty)
            && !declared.qualifiers.constant
            && self.size(&declared.ty) > 0
            && self.declare_private(syntax, &declared).is_ok()
        {
            return;
        }
        self.rebind(syntax, Entity::Poisoned);
    }

    fn private_variable(
        &mut self,
        syntax: &VariableDecl,
        Definition {
            declared,
            mut value,
        }: Definition,
    ) -> TypeResult<(VariableId, Option<Expr>)> {
        let id = self.declare_private(syntax, &declared)?;
        self.require_complete(&declared.stored(), syntax.span)?;
        if value.is_none() && declared.is_reference {
            return Err(TypeError::UninitializedReference.at(syntax.span));
        }
        if value.is_none() && self.needs_construction(&declared.ty) {
            value = Some(self.default_value(&declared.ty, syntax.span)?);
        }
        self.note_constant(id, &declared, value.as_ref());
        Ok((id, value))
    }

    /// Checks a variable of a file or namespace, or a static member, where it is first used.
    pub(super) fn non_local_variable(
        &mut self,
        syntax: &Rc<VariableDecl>,
        scope: ScopeId,
        span: Span,
    ) -> TypeResult<Entity> {
        self.once(InstanceKey::new(syntax, scope, &[]), span, |typer| {
            let definition = typer.definition(syntax)?;
            if typer.program.layouts.is_texture(&definition.declared.ty) {
                return Ok(Entity::Value(
                    typer.texture_reference(syntax, definition.declared.ty),
                ));
            }
            let specifiers = &syntax.specifiers;
            let is_on_device = specifiers.is_device || specifiers.storage != Space::Generic;
            let is_constant = definition.declared.qualifiers.constant && definition.value.is_some();
            if typer.is_cuda() && !is_on_device && !is_constant {
                return Err(TypeError::HostVariable(syntax.name.clone()).at(span));
            }
            typer.static_variable(syntax, definition).map(Entity::Value)
        })
    }

    /// A whole program binds a texture reference by writing to it. A launch passes it as one more argument.
    fn texture_reference(&mut self, syntax: &VariableDecl, ty: Type) -> Expr {
        let id = self.new_variable(&syntax.name, ty.clone(), syntax.span);
        if self.preprocessor.is_whole_program {
            self.program.variables[id].space = Space::Constant;
        } else {
            self.texture_references.push(id);
        }
        variable(id, ty, Qualifiers::default(), syntax.span)
    }

    /// A variable that outlives its thread, as the expression that its name stands for.
    fn static_variable(
        &mut self,
        syntax: &VariableDecl,
        definition: Definition,
    ) -> TypeResult<Expr> {
        let Definition { declared, value } = definition;
        let space = static_space(syntax, &declared);
        let is_sized_by_launch =
            space == Space::Shared && syntax.specifiers.is_extern && declared.ty.is_unsized_array();
        if !is_sized_by_launch {
            self.require_complete(&declared.ty, syntax.span)?;
        }
        if syntax.specifiers.storage == Space::Constant {
            self.constant_bytes += self.size(&declared.ty);
            if self.constant_bytes > MAX_CONSTANT_BYTES {
                return Err(TypeError::TooMuchConstantMemory(self.constant_bytes).at(syntax.span));
            }
        }
        let initial = match value {
            Some(value) => Some(self.static_initial_value(syntax, space, &value)?),
            None => None,
        };

        // A plain scalar constant needs no memory, and is just its value.
        let is_const = declared.qualifiers.constant;
        let is_plain_const = is_const && written_space(syntax, &declared) == Space::Generic;
        if is_plain_const
            && declared.ty.is_scalar()
            && let Some(constant) = &initial
        {
            return Ok(constant.clone().with_nominal(declared.qualifiers.nominal));
        }

        let id = self.program.variables.len();
        let mut qualifiers = declared.qualifiers;
        // CUDA's `__constant__` is no part of the type, so a plain pointer may point there.
        if !self.is_cuda() {
            qualifiers.constant |= space == Space::Constant;
            qualifiers.space = space;
        }
        // The host can set a `__constant__` variable that is not `const`, so its value is not known here.
        let is_set_by_host = syntax.specifiers.storage == Space::Constant && !is_const;
        if qualifiers.constant
            && !is_set_by_host
            && let Some(constant) = &initial
        {
            self.constants.insert(id, constant.clone());
        }
        self.program.variables.push(Variable {
            name: syntax.name.clone(),
            span: syntax.span,
            ty: declared.ty.clone(),
            space,
            initial,
            dynamic: is_sized_by_launch,
        });
        Ok(variable(id, declared.ty, qualifiers, syntax.span))
    }

    fn static_initial_value(
        &self,
        syntax: &VariableDecl,
        space: Space,
        value: &Expr,
    ) -> TypeResult<Expr> {
        if space == Space::Shared {
            return Err(TypeError::InitializedSharedMemory.at(syntax.span));
        }
        let purpose = ConstantPurpose::Initializer(syntax.name.clone());
        (self.fold(value)).ok_or_else(|| not_constant(purpose, value.span))
    }
}

/// The memory that the declaration names, in either dialect's way.
fn written_space(syntax: &VariableDecl, declared: &DeclaredType) -> Space {
    syntax.specifiers.storage.max(declared.qualifiers.space)
}

/// The memory that holds a variable that outlives its thread.
fn static_space(syntax: &VariableDecl, declared: &DeclaredType) -> Space {
    let is_host_constant = declared.qualifiers.constant && !syntax.specifiers.is_device;
    match written_space(syntax, declared) {
        Space::Generic if is_host_constant => Space::Constant,
        Space::Generic => Space::Global,
        written => written,
    }
}

/// What `auto` stands for in `pattern`, for a variable that starts as `value`.
fn deduce_auto(pattern: &TypeExpr, value: &Expr) -> DeclaredType {
    match (&*pattern.kind, decayed_type(value)) {
        (TypeKind::Reference(_), _) => {
            DeclaredType::qualified(value.ty.clone(), value.qualifiers())
        }
        (TypeKind::Pointer(_), Type::Pointer(pointee, qualifiers)) => {
            DeclaredType::qualified(Type::clone(&pointee), qualifiers)
        }
        _ => DeclaredType::of_copy(value),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::lang::typing::testing::{cuda, errors_in};

    /// The variable `v`, which a kernel with this body declares or uses.
    fn declared(outside: &str, body: &str) -> Option<Variable> {
        let program = cuda(&format!("{outside} __global__ void k() {{ {body} }}")).program();
        program.variables.into_iter().find(|each| each.name == "v")
    }

    #[test]
    fn each_declaration_has_its_memory() {
        let space = |outside, body| declared(outside, body).unwrap().space;
        assert_eq!(space("", "int v;"), Space::Private);
        assert_eq!(space("", "__shared__ int v;"), Space::Shared);
        assert_eq!(space("", "static int v;"), Space::Global);
        assert_eq!(space("const int v[] = {1};", "v;"), Space::Constant);
        assert!(declared("const int v = 1;", "v;").is_none());
        assert!(declared("", "extern __shared__ int v[];").unwrap().dynamic);
    }

    #[test]
    fn auto_decays_unless_it_is_a_reference() {
        let ty = |body| {
            declared("const int a[2] = {};", body)
                .unwrap()
                .ty
                .to_string()
        };
        assert_eq!(ty("auto v = a;"), "const int*");
        assert_eq!(ty("auto v = a[0];"), "int");
        assert_eq!(ty("auto& v = a;"), "const int[2]*");
    }

    #[test]
    fn a_constant_that_the_host_can_set_has_no_known_value() {
        let mut file = cuda("__constant__ int set = 1; __constant__ const int fixed = 2;");
        assert_eq!(file.try_value("set"), None);
        assert_eq!(file.try_value("fixed"), Some(2));
    }

    #[test]
    fn a_kernel_cannot_see_the_hosts_variables() {
        let error = TypeError::HostVariable("n".into());
        assert_eq!(errors_in("int n = 1;", "*x = n;"), [error]);
    }

    #[test]
    fn a_name_is_declared_once_in_a_scope() {
        assert_eq!(errors_in("", "int a; { int a; }"), []);
        assert_eq!(errors_in("", "int x;"), [TypeError::Redeclared("x".into())]);
    }

    #[test]
    fn a_bad_first_value_causes_no_errors_where_the_variable_is_used() {
        let body = "int a = &1; const int n = &2; int b[n]; a++;";
        assert_eq!(errors_in("", body), vec![TypeError::AddressOfRvalue; 2]);
    }
}
