//! Functions, from the parenthesis after their name.

use super::Parser;
use super::error::ParseResult;
use super::name::TemplateHint;
use super::name_table::NameKind;
use super::syntax::{
    FunctionDecl, MemberInitializer, QualifiedName, Specifiers, Stmt, TemplateHead, TypeExpr,
    TypeKind, VariableDecl,
};
use crate::lang::token::Name;
use crate::lang::unsupported::Unsupported;

impl Parser {
    /// function = declarator parameter-list "const"? "noexcept"? attribute-specifiers trailing-return-type?
    ///            ctor-initializer? function-body?
    ///
    /// The declarator has been taken.
    pub(super) fn function(
        &mut self,
        name: QualifiedName,
        result: TypeExpr,
        mut specifiers: Specifiers,
        template: Option<TemplateHead>,
    ) -> ParseResult<FunctionDecl> {
        if name.scopes.is_empty() {
            let kind = match template {
                Some(_) => NameKind::FunctionTemplate,
                None => NameKind::Value,
            };
            self.declare(name.identifier(), kind);
        }
        self.function_count += 1;
        let ordinal = self.function_count;
        self.scoped(|parser| {
            let parameters = parser.parameter_list()?;
            let is_const = parser.eat("const");
            parser.exception_specification()?;
            parser.attribute_specifiers(&mut specifiers)?;
            let result = parser.trailing_return_type()?.unwrap_or(result);
            let member_initializers = parser.ctor_initializer()?;
            let body = parser.function_body()?;
            Ok(FunctionDecl {
                ordinal,
                name,
                template,
                specifiers,
                result,
                parameters,
                is_const,
                is_defaulted: false,
                member_initializers,
                body,
            })
        })
    }

    /// parameter-list = "(" ("void" | parameter-declaration,*) ")"
    pub(super) fn parameter_list(&mut self) -> ParseResult<Vec<VariableDecl>> {
        self.expect("(")?;
        if self.is("void") && self.ahead(1).is(")") {
            self.advance();
        }
        self.list(")", Self::parameter_declaration)
    }

    /// parameter-declaration = declaration-specifiers declarator attribute-specifiers ("=" assignment-expression)?
    fn parameter_declaration(&mut self) -> ParseResult<VariableDecl> {
        if self.is("...") {
            return Err(self.unsupported(Unsupported::VariadicFunctions));
        }
        let mut specifiers = Specifiers::default();
        let base = self.declaration_specifiers(&mut specifiers, &mut Vec::new())?;
        let declarator = self.declarator(base, &mut specifiers)?;
        self.attribute_specifiers(&mut specifiers)?;
        let unnamed = || QualifiedName::plain(Name::default(), declarator.ty.span);
        let name = declarator.name.unwrap_or_else(unnamed);
        self.declare(name.identifier(), NameKind::Value);
        Ok(VariableDecl {
            name: name.last.identifier,
            span: name.span,
            ty: declarator.ty,
            specifiers,
            initializer: self.optional("=", Self::assignment_expression)?,
            is_self_referring: false,
        })
    }

    /// exception-specification = ("noexcept" | "throw") ("(" token* ")")?
    pub(super) fn exception_specification(&mut self) -> ParseResult<()> {
        if (self.eat_cpp("noexcept") || self.eat_cpp("throw")) && self.is("(") {
            self.skip_brackets()?;
        }
        Ok(())
    }

    /// trailing-return-type = "->" type-name
    pub(super) fn trailing_return_type(&mut self) -> ParseResult<Option<TypeExpr>> {
        if !self.eat_cpp("->") {
            return Ok(None);
        }
        let ty = self.type_name()?;
        // A `decltype` here repeats what is returned, so the `auto` before the name finds the same type.
        if matches!(*ty.kind, TypeKind::TypeOf(_)) {
            return Ok(None);
        }
        Ok(Some(ty))
    }

    /// ctor-initializer = ":" mem-initializer,*
    fn ctor_initializer(&mut self) -> ParseResult<Vec<MemberInitializer>> {
        if !self.eat_cpp(":") {
            return Ok(Vec::new());
        }
        let mut initializers = vec![self.mem_initializer()?];
        while self.eat(",") {
            initializers.push(self.mem_initializer()?);
        }
        Ok(initializers)
    }

    /// mem-initializer = qualified-name (braced-init-list | argument-list)
    fn mem_initializer(&mut self) -> ParseResult<MemberInitializer> {
        let name = self.qualified_name(TemplateHint::Assumed)?;
        let arguments = if self.is("{") {
            vec![self.assignment_expression()?]
        } else {
            self.argument_list()?
        };
        Ok(MemberInitializer {
            name: name.last.identifier,
            span: name.span,
            arguments,
        })
    }

    /// function-body = compound-statement
    fn function_body(&mut self) -> ParseResult<Option<Vec<Stmt>>> {
        if !self.is("{") {
            return Ok(None);
        }
        // If the body is never closed, its start is a better place for the error than the end of the file.
        self.closing_bracket()?;
        self.compound_statement().map(Some)
    }
}
