//! Declarations: those of variables and typedefs, and what wraps others, such as templates and namespaces.

use std::rc::Rc;

use super::error::{ParseError, ParseResult, WantedToken};
use super::name::TemplateHint;
use super::name_table::NameKind;
use super::syntax::{
    AliasDecl, Decl, Expr, ExprKind, QualifiedName, Specifiers, StaticAssertDecl, StructDecl,
    TemplateArgument, TemplateHead, TemplateParameter, TypeExpr, TypeKind, UnqualifiedName,
    VariableDecl, anonymous_name, binding_member, is_anonymous,
};
use super::{DeclContext, Parser};
use crate::lang::cause::Spanned;
use crate::lang::token::{Kind, Name, Token};
use crate::lang::unsupported::Unsupported;

/// The names in `namespace a::b::c` are read by a loop, so this bounds how deep later passes must recurse.
const MAX_ENCLOSING_NAMESPACES: usize = 64;

impl Parser {
    /// declaration-seq = declaration*
    ///
    /// One that does not parse is kept as invalid and stepped over, which is how host code is skipped.
    pub(super) fn declaration_seq(&mut self, context: DeclContext) -> Vec<Decl> {
        let mut declarations = Vec::new();
        while !self.at_end() && (context == DeclContext::File || !self.is("}")) {
            let start = self.at;
            let parsed = self.nested(|parser| parser.declaration(context, &mut declarations));
            if let Err(error) = parsed {
                declarations.push(self.recover_declaration(start, error));
            }
        }
        declarations
    }

    /// members = declaration-seq "}"
    pub(super) fn members(&mut self, context: DeclContext) -> ParseResult<Vec<Decl>> {
        self.scoped(|parser| {
            let members = parser.declaration_seq(context);
            parser.names.keep_as_members();
            parser.expect("}")?;
            Ok(members)
        })
    }

    /// declaration = ";" | static-assert-declaration | simple-declaration | cpp-declaration
    ///
    /// It may declare several things or none, so they are added to `output`.
    pub(super) fn declaration(
        &mut self,
        context: DeclContext,
        output: &mut Vec<Decl>,
    ) -> ParseResult<()> {
        if self.eat(";") {
            return Ok(());
        }
        if self.is("}") {
            return Err(self.error(ParseError::UnmatchedBrace));
        }
        if self.peek().is_any(&["static_assert", "_Static_assert"]) {
            output.push(self.static_assert_declaration()?);
            return Ok(());
        }
        if self.is_cpp {
            self.cpp_declaration(context, output)
        } else {
            self.simple_declaration(context, None, output)
        }
    }

    /// cpp-declaration = access-specifier ":" | "inline"? namespace-definition | using-declaration
    ///                 | linkage-specification | template-declaration | member-declaration
    fn cpp_declaration(&mut self, context: DeclContext, output: &mut Vec<Decl>) -> ParseResult<()> {
        match self.peek().text.as_str() {
            "public" | "private" | "protected" if self.ahead(1).is(":") => self.at += 2,
            "inline" if self.ahead(1).is("namespace") => self.at += 1,
            "namespace" => output.push(self.namespace_definition()?),
            "using" => output.push(self.using_declaration(None)?),
            "extern" if self.ahead(1).kind == Kind::String => self.linkage_specification(output)?,
            "template" => self.scoped(|parser| parser.template_declaration(context, output))?,
            _ => self.member_declaration(context, None, output)?,
        }
        Ok(())
    }

    /// simple-declaration = declaration-specifiers (function | variable),* ";"
    ///
    /// A function with a body ends it, with no `;`.
    pub(super) fn simple_declaration(
        &mut self,
        context: DeclContext,
        template: Option<TemplateHead>,
        output: &mut Vec<Decl>,
    ) -> ParseResult<()> {
        let start = output.len();
        let mut common = Specifiers::default();
        let base = self.declaration_specifiers(&mut common, output)?;
        if self.eat(";") {
            // The members of an anonymous struct or union belong to the struct round it.
            if let DeclContext::Struct(_) = context
                && let Some(Decl::Struct(inner)) = output[start..].last()
                && is_anonymous(&inner.name.identifier)
            {
                output.push(Decl::Variable(Rc::new(VariableDecl::unnamed(base, common))));
            }
            return Ok(());
        }
        loop {
            let mut specifiers = common.clone();
            let declarator = self.declarator(base.clone(), &mut specifiers)?;
            if context == DeclContext::Block && declarator.name.is_none() && self.is("[") {
                return self.structured_binding(declarator.ty, output);
            }
            let Some(name) = declarator.name else {
                return Err(self.missing_name(&output[start..]));
            };
            if self.starts_parameters(context) {
                let function = self.function(name, declarator.ty, specifiers, template.clone())?;
                let has_body = !function.is_prototype();
                output.push(Decl::Function(Rc::new(function)));
                if has_body {
                    return Ok(());
                }
            } else if template.is_some() && name.scopes.is_empty() {
                output.push(self.variable_template(
                    name,
                    declarator.ty,
                    specifiers,
                    template.clone(),
                )?);
            } else {
                output.push(self.variable(name, declarator.ty, specifiers)?);
            }
            if !self.eat(",") {
                break;
            }
        }
        if context == DeclContext::Block {
            self.statement_semicolon()
        } else {
            self.semicolon()
        }
    }

    /// structured-binding = declaration-specifiers "&"? "[" identifier,* "]" initializer ";"
    ///
    /// It declares a variable with no name of the user's, and a reference to each of its parts.
    fn structured_binding(&mut self, ty: TypeExpr, output: &mut Vec<Decl>) -> ParseResult<()> {
        self.expect("[")?;
        let names = self.list("]", |parser| {
            Ok((parser.identifier()?, parser.previous().span))
        })?;
        self.anonymous_count += 1;
        let whole = QualifiedName::plain(anonymous_name(self.anonymous_count), ty.span);
        output.push(self.variable(whole.clone(), ty, Specifiers::default())?);

        for (index, (name, span)) in names.into_iter().enumerate() {
            self.declare(&name, NameKind::Value);
            let part = ExprKind::Member {
                object: Expr::new(ExprKind::Name(whole.clone()), span).into(),
                member: UnqualifiedName::plain(binding_member(index)),
                is_arrow: false,
            };
            let reference = TypeExpr::new(
                TypeKind::Reference(TypeExpr::new(TypeKind::Auto, span)),
                span,
            );
            output.push(Decl::Variable(Rc::new(VariableDecl {
                name,
                initializer: Some(Expr::new(part, span)),
                ..VariableDecl::unnamed(reference, Specifiers::default())
            })));
        }
        self.statement_semicolon()
    }

    /// The error for a declarator with no name, where the declaration has declared `so_far`.
    fn missing_name(&self, so_far: &[Decl]) -> Spanned<ParseError> {
        if !so_far.is_empty() {
            return self.unexpected(WantedToken::SemicolonAfterDefinition);
        }
        let previous = &self.previous().text;
        if self.is_keyword(previous) && self.peek().is_any(&["=", "[", ","]) {
            return self.unexpected(WantedToken::NameAfterKeyword(previous.clone()));
        }
        self.unexpected(WantedToken::Name)
    }

    /// Tells `T f(int x)` from `T x(1)`.
    fn starts_parameters(&self, context: DeclContext) -> bool {
        if !self.is("(") {
            return false;
        }
        // Outside a function, an undeclared name is more likely a type from a header than a value.
        !self.is_cpp
            || self.ahead(1).is(")")
            || self.starts_type(self.at + 1)
            || (context != DeclContext::Block && self.is_undeclared(self.at + 1))
    }

    /// variable = declarator attribute-specifiers initializer?
    ///
    /// The declarator has been taken. With `typedef`, this declares an alias.
    fn variable(
        &mut self,
        name: QualifiedName,
        mut ty: TypeExpr,
        mut specifiers: Specifiers,
    ) -> ParseResult<Decl> {
        self.attribute_specifiers(&mut specifiers)?;
        if specifiers.is_typedef {
            self.declare(name.identifier(), NameKind::Type);
            return Ok(Decl::Alias(Rc::new(AliasDecl {
                name: name.last.identifier,
                template: None,
                ty,
            })));
        }
        self.declare(name.identifier(), NameKind::Value);
        if self.is(":") {
            return Err(self.unsupported(Unsupported::BitFields));
        }
        ty.qualifiers.constant |= specifiers.is_constexpr;
        let start = self.at;
        let initializer = self.initializer(&name, &ty)?;
        let is_own_name =
            |pair: &[Token]| pair[1].is(name.identifier()) && !pair[0].is_any(&[".", "->", "::"]);
        Ok(Decl::Variable(Rc::new(VariableDecl {
            is_self_referring: self.tokens[start..self.at].windows(2).any(is_own_name),
            name: name.last.identifier,
            span: name.span,
            ty,
            specifiers,
            initializer,
        })))
    }

    /// variable-template = "template" "<" template-parameter,* ">" variable
    fn variable_template(
        &mut self,
        name: QualifiedName,
        ty: TypeExpr,
        mut specifiers: Specifiers,
        template: Option<TemplateHead>,
    ) -> ParseResult<Decl> {
        let own_name = name.last.clone();
        specifiers.is_static = true;
        let member = self.scoped(|parser| parser.variable(name, ty, specifiers))?;
        self.declare(&own_name.identifier, NameKind::FunctionTemplate);
        Ok(Decl::Struct(Rc::new(StructDecl {
            name: own_name,
            template,
            is_union: false,
            is_variable: true,
            specifiers: Specifiers::default(),
            bases: Vec::new(),
            members: vec![member],
        })))
    }

    /// initializer = argument-list | braced-init-list | "=" assignment-expression
    fn initializer(&mut self, name: &QualifiedName, ty: &TypeExpr) -> ParseResult<Option<Expr>> {
        if self.is("(") {
            let construction = ExprKind::Construct(ty.clone(), self.argument_list()?);
            return Ok(Some(Expr::new(construction, self.since(name.span))));
        }
        if self.is_cpp && self.is("{") {
            return self.assignment_expression().map(Some);
        }
        self.optional("=", Self::assignment_expression)
    }

    /// template-declaration = "template" "<" template-parameter,* ">"
    ///                        (class-specifier ";" | using-declaration | member-declaration)
    fn template_declaration(
        &mut self,
        context: DeclContext,
        output: &mut Vec<Decl>,
    ) -> ParseResult<()> {
        self.expect("template")?;
        if !self.eat("<") {
            // An explicit instantiation asks for nothing that a use would not.
            self.skip_declaration(self.at);
            return Ok(());
        }
        let template = Some(self.list(">", Self::template_parameter)?.into());
        match self.peek().text.as_str() {
            "struct" | "class" | "union" => {
                self.class_specifier(template, output)?;
                self.semicolon()
            }
            "using" => {
                output.push(self.using_declaration(template)?);
                Ok(())
            }
            _ => self.member_declaration(context, template, output),
        }
    }

    /// template-parameter = (("template" "<" token* ">")? ("typename" | "class") | declaration-specifiers "*"?)
    ///                      identifier? ("=" template-argument)?
    fn template_parameter(&mut self) -> ParseResult<TemplateParameter> {
        let is_template = self.eat("template");
        if is_template {
            let end = self.scan_template_arguments(self.at);
            self.at = end.ok_or_else(|| self.unexpected(WantedToken::Exactly("<")))?;
        }
        // In `typename T::size_type N`, the keyword starts the type of a value.
        let is_type_parameter =
            self.peek().is_any(&["typename", "class"]) && !self.ahead(2).is_any(&["::", "<"]);
        let mut value_type = None;
        if is_type_parameter {
            self.advance();
        } else {
            value_type = Some(self.specifier_qualifier_list()?);
        }
        if self.is("...") {
            return Err(self.unsupported(Unsupported::VariadicTemplates));
        }
        if self.is("(") {
            return Err(self.unsupported(Unsupported::FunctionPointers));
        }
        let is_pointer = self.eat("*");
        let mut name = Name::default();
        if self.at_identifier() {
            name = self.advance().text;
        }
        let kind = if is_template {
            NameKind::TypeTemplate
        } else if is_type_parameter {
            NameKind::Type
        } else {
            NameKind::Value
        };
        self.names.declare(&name, kind);
        let mut default = self.optional("=", Self::template_argument)?;
        // The only use of a pointer here is `enable_if_t<...>* = nullptr`, for which any number serves.
        if is_pointer && default.is_some() {
            let zero = Expr::int_literal(0, self.previous().span);
            default = Some(TemplateArgument::Value(Rc::new(zero)));
        }
        Ok(TemplateParameter {
            name,
            value_type,
            is_template,
            default,
        })
    }

    /// namespace-definition = "namespace" (identifier "=" qualified-name ";" | (identifier "::"?)* "{" members)
    fn namespace_definition(&mut self) -> ParseResult<Decl> {
        self.expect("namespace")?;
        let mut names = Vec::new();
        while self.at_identifier() {
            let name = self.advance().text;
            self.declare(&name, NameKind::Namespace);
            names.push(name);
            self.eat("::");
        }
        let is_alias = self.eat("=");
        if is_alias && let [name] = &names[..] {
            let target = self.qualified_name(TemplateHint::Declared)?;
            self.semicolon()?;
            return Ok(Decl::NamespaceAlias(name.clone(), target));
        }
        self.expect("{")?;
        let members = self.members(DeclContext::Namespace)?;
        let innermost = names.pop().unwrap_or_default();
        let mut namespace = Decl::Namespace(innermost, members.into());
        for name in names.into_iter().rev().take(MAX_ENCLOSING_NAMESPACES) {
            namespace = Decl::Namespace(name, [namespace].into());
        }
        Ok(namespace)
    }

    /// using-declaration = "using" ("namespace" qualified-name | alias-declaration | qualified-name) ";"
    fn using_declaration(&mut self, template: Option<TemplateHead>) -> ParseResult<Decl> {
        self.expect("using")?;
        let declaration = if self.eat("namespace") {
            Decl::UsingNamespace(self.qualified_name(TemplateHint::Declared)?)
        } else if self.ahead(1).is("=") {
            self.alias_declaration(template)?
        } else {
            Decl::Using(self.qualified_name(TemplateHint::Declared)?)
        };
        self.semicolon()?;
        Ok(declaration)
    }

    /// alias-declaration = identifier "=" type-name
    fn alias_declaration(&mut self, template: Option<TemplateHead>) -> ParseResult<Decl> {
        let name = self.identifier()?;
        self.expect("=")?;
        let kind = match template {
            Some(_) => NameKind::TypeTemplate,
            None => NameKind::Type,
        };
        self.declare(&name, kind);
        let ty = self.type_name()?;
        Ok(Decl::Alias(Rc::new(AliasDecl { name, template, ty })))
    }

    /// linkage-specification = "extern" string-literal ("{" declaration-seq "}")?
    ///
    /// Without braces, what follows is read as the next declaration.
    fn linkage_specification(&mut self, output: &mut Vec<Decl>) -> ParseResult<()> {
        self.expect("extern")?;
        self.advance();
        if self.eat("{") {
            output.extend(self.declaration_seq(DeclContext::Namespace));
            self.expect("}")?;
        }
        Ok(())
    }

    /// static-assert-declaration = "static_assert" "(" conditional-expression ("," string-literal+)? ")" ";"
    fn static_assert_declaration(&mut self) -> ParseResult<Decl> {
        self.advance();
        self.expect("(")?;
        let condition = self.conditional_expression()?;
        self.eat(",");
        let message = String::from_utf8_lossy(&self.string_literals()).into();
        self.expect(")")?;
        self.semicolon()?;
        let assertion = StaticAssertDecl { condition, message };
        Ok(Decl::StaticAssert(Rc::new(assertion)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::lang::Dialect;
    use crate::lang::cause::ErrorCause;
    use crate::lang::parse::tests::{first_error, parse};

    #[test]
    fn parentheses_hold_parameters_or_an_initializer() {
        let declarations = parse(Dialect::Cuda, "int n; int f(int), g(Unknown), x(n), y(1);");
        let is_function = |declaration: &Decl| matches!(declaration, Decl::Function(_));
        let functions: Vec<bool> = declarations.iter().map(is_function).collect();
        assert_eq!(functions, [false, true, true, false, false]);
    }

    #[test]
    fn a_nested_namespace_is_one_inside_another() {
        let declarations = parse(Dialect::Cuda, "namespace a::b { int x; }");
        let [Decl::Namespace(outer, members)] = &declarations[..] else {
            panic!("{declarations:?}");
        };
        assert_eq!(outer, "a");
        assert!(matches!(&members[..], [Decl::Namespace(inner, _)] if inner == "b"));
    }

    #[test]
    fn a_missing_name_gets_the_likely_remedy() {
        let after_struct = first_error("struct S { int x; } 1").describe();
        assert_eq!(after_struct.help, ["a struct or enum ends with `};`"]);
        let keyword = first_error("int register = 1;").describe();
        let remedy = "`register` is a keyword, so it cannot name a variable";
        assert_eq!(keyword.help, [remedy]);
    }

    #[test]
    fn an_extra_brace_closes_nothing() {
        assert_eq!(first_error("void f() {} }"), ParseError::UnmatchedBrace);
    }
}
