//! Types a name that is used as a value.

use super::Typer;
use super::entity::Entity;
use super::error::{
    TypeError, TypeResult, WantedEntity, already_reported, unsupported, wrong_entity,
};
use super::node::cast;
use super::scope::LIBRARY_SCOPE;
use crate::lang::builtins::{Intrinsic, Query, cuda_variable};
use crate::lang::cause::ErrorCause;
use crate::lang::parse::syntax::{Decl, QualifiedName, UnqualifiedName};
use crate::lang::scalar::Scalar;
use crate::lang::tree::{Expr, ExprKind};
use crate::lang::types::Type;
use crate::lang::unsupported::Unsupported;
use crate::source::Span;

impl Typer {
    pub(super) fn id_expression(&mut self, name: &QualifiedName) -> TypeResult<Expr> {
        let identifier = name.identifier();
        let span = name.span;
        let found = self.lookup(name)?;
        // `extern` may announce what is defined further down.
        let definition = found.iter().find(|entity| is_initialized_variable(entity));
        let Some(entity) = definition.or(found.first()) else {
            return self.predefined_value(identifier, span);
        };
        match self.value_entity(entity, identifier, span)? {
            Entity::Value(value) => Ok(Expr { span, ..value }),
            Entity::Field => match self.function.this.clone() {
                Some(this) => self.member(this, identifier, span),
                None => Err(wrong_entity(identifier, WantedEntity::StaticMember, span)),
            },
            // A statement that does not parse poisons every unknown word in it, `threadIdx` included.
            Entity::Poisoned => {
                (self.predefined_value(identifier, span)).map_err(|_| already_reported())
            }
            Entity::Uncaptured => Err(TypeError::NotCaptured(identifier.clone()).at(span)),
            Entity::Unchecked(Decl::Struct(definition), _) if definition.is_variable => {
                self.variable_template(&found, name)
            }
            Entity::Unchecked(Decl::Function(_), _) => {
                let feature = Unsupported::FunctionAsValue(identifier.clone());
                Err(unsupported(feature, span))
            }
            _ => Err(wrong_entity(identifier, WantedEntity::Value, span)),
        }
    }

    /// The instance of a variable template, which the parser has made the only member of a struct template.
    fn variable_template(&mut self, found: &[Entity], name: &QualifiedName) -> TypeResult<Expr> {
        let Entity::Type(holder) = self.struct_entity(found, &name.last, name.span)? else {
            return Err(already_reported());
        };
        self.member(
            Expr::zero(&holder.ty, name.span),
            name.identifier(),
            name.span,
        )
    }

    /// Checks the variable or enumerator that `name` was found to be.
    fn value_entity(&mut self, entity: &Entity, name: &str, span: Span) -> TypeResult<Entity> {
        match entity {
            Entity::Unchecked(Decl::Variable(variable), scope) => {
                self.non_local_variable(variable, *scope, span)
            }
            Entity::Enumerator(definition, scope) => {
                let Entity::Enum(_, members) = self.enum_entity(definition, *scope, span)? else {
                    return Ok(entity.clone());
                };
                Ok(self
                    .lookup_in(members, name)
                    .first()
                    .unwrap_or(entity)
                    .clone())
            }
            other => Ok(other.clone()),
        }
    }

    /// The names that have a value without being declared.
    fn predefined_value(&mut self, name: &str, span: Span) -> TypeResult<Expr> {
        if self.is_cuda()
            && let Some(query) = cuda_variable(name)
        {
            return self.cuda_variable(query, span);
        }
        if name == "this"
            && let Some(this) = self.function.this.clone()
        {
            return self.address_of(this);
        }
        if matches!(name, "__func__" | "__FUNCTION__" | "__PRETTY_FUNCTION__") {
            let function = self.program.functions.last();
            let function_name = function.map_or("", |function| &function.name);
            return Ok(self.string_literal(function_name.as_bytes(), span));
        }
        Err(self.undeclared_name(name, span))
    }

    /// `warpSize` is an `int`. Each of the others is a struct of three queries, one for each dimension.
    fn cuda_variable(&mut self, query: Query, span: Span) -> TypeResult<Expr> {
        let ask = |arguments| {
            let kind = ExprKind::Intrinsic(Intrinsic::Query(query), arguments);
            Expr::new(kind, Type::UINT, span)
        };
        let type_name = match query {
            Query::WarpSize => return Ok(cast(ask(Vec::new()), &Type::INT)),
            Query::BlockSize | Query::GridSize => "dim3",
            _ => "uint3",
        };
        let found = self.lookup_in(LIBRARY_SCOPE, type_name).to_vec();
        let entity = self.type_entity(&found, &UnqualifiedName::plain(type_name), span)?;
        let Entity::Type(declared) = entity else {
            return Err(already_reported());
        };
        let fields = (0..3).map(|dimension| ask(vec![Expr::integer(Scalar::U32, dimension, span)]));
        Ok(Expr::new(
            ExprKind::Aggregate(fields.collect()),
            declared.ty,
            span,
        ))
    }
}

fn is_initialized_variable(entity: &Entity) -> bool {
    match entity {
        Entity::Unchecked(Decl::Variable(variable), _) => variable.initializer.is_some(),
        _ => false,
    }
}
