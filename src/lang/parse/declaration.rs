//! Declarations of variables, functions, structs and enums.

use std::rc::Rc;

use super::item::Context;
use super::{Class, Parsed, Parser};
use crate::lang::syntax::*;
use crate::lang::token::{Kind, Name, closing};
use crate::lang::types::Qualifiers;
use crate::source::{Diagnostic, Span};

impl Parser {
    /// declaration = specifiers (declarator (function | initializer?)),* ";"
    pub(super) fn declaration(
        &mut self,
        context: &Context,
        template: Template,
        output: &mut Vec<Decl>,
    ) -> Parsed<()> {
        let mut common = Specifiers::default();
        let before = output.len();
        let base = self.specifiers(&mut common, output)?;
        if self.eat(";") {
            // The members of an anonymous struct or union belong to the struct around it.
            if let (Context::Struct(_), Some(Decl::Struct(inner))) =
                (context, output[before..].last())
                && inner.name.name.starts_with('(')
            {
                let (span, name) = (base.span, Name::default());
                output.push(Decl::Variable(Rc::new(Variable {
                    name,
                    span,
                    ty: base,
                    specifiers: common,
                    initializer: None,
                })));
            }
            return Ok(());
        }
        loop {
            let mut specifiers = common.clone();
            let (path, ty) = self.declarator(base.clone(), &mut specifiers)?;
            let path = path.ok_or_else(|| self.missing_name(output.len() > before))?;
            if self.is("(") && self.starts_parameters(context) {
                let function = self.function(path, ty, specifiers, template.clone())?;
                let has_body = function.body.is_some();
                output.push(Decl::Function(Rc::new(function)));
                if has_body {
                    return Ok(());
                }
            } else {
                output.push(self.variable_or_typedef(path, ty, specifiers)?);
            }
            if !self.eat(",") {
                return self.semicolon(matches!(context, Context::Block));
            }
        }
    }

    fn missing_name(&self, after_definition: bool) -> Diagnostic {
        match &self.token(self.at.saturating_sub(1)).text {
            _ if after_definition => Diagnostic {
                help: vec!["a struct or enum ends with `};`".into()],
                ..self.expected("`;`")
            },
            word if self.is_keyword(word)
                && matches!(self.peek().text.as_str(), "=" | "[" | ",") =>
            {
                Diagnostic {
                    help: vec![format!(
                        "`{word}` is a keyword, so it cannot name a variable"
                    )],
                    ..self.expected("a name")
                }
            }
            _ => self.expected("a name"),
        }
    }

    /// Tells `T f(int x)` from `T x(1)`.
    fn starts_parameters(&self, context: &Context) -> bool {
        let next = self.ahead(1);
        let unknown =
            next.is_word() && self.class(&next.text).is_none() && !self.is_keyword(&next.text);
        !self.cpp
            || next.is(")")
            || self.is_type_ahead(self.at + 1)
            || !matches!(context, Context::Block) && unknown
    }

    fn variable_or_typedef(
        &mut self,
        path: Path,
        mut ty: TypeExpr,
        mut specifiers: Specifiers,
    ) -> Parsed<Decl> {
        let name = path.last.name;
        self.attributes(&mut specifiers)?;
        self.declare(
            &name,
            if specifiers.typedef {
                Class::Type
            } else {
                Class::Value
            },
        );
        if specifiers.typedef {
            return Ok(Decl::Alias(Rc::new(Alias {
                name,
                template: None,
                ty,
            })));
        }
        ty.qualifiers.constant |= specifiers.constexpr;
        let initializer = match self.peek().text.as_str() {
            ":" => {
                return self.refuse("bit-fields", "use a whole integer, with shifts and masks");
            }
            "(" => Some(Expr::new(
                ExprKind::Construct(ty.clone(), self.arguments()?),
                self.since(path.span),
            )),
            "{" if self.cpp => Some(self.assignment()?),
            _ => self.eat("=").then(|| self.assignment()).transpose()?,
        };
        Ok(Decl::Variable(Rc::new(Variable {
            name,
            span: path.span,
            ty,
            specifiers,
            initializer,
        })))
    }

    /// declarator = (("*" | "&") modifiers)* ("(" declarator ")" | path?) ("[" conditional? "]")*
    pub(super) fn declarator(
        &mut self,
        mut ty: TypeExpr,
        specifiers: &mut Specifiers,
    ) -> Parsed<(Option<Path>, TypeExpr)> {
        for stars in 0.. {
            let span = ty.span;
            ty = match self.peek().text.as_str() {
                "*" if stars < 16 => TypeExpr::new(TypeKind::Pointer(ty), span),
                "&" | "&&" if self.cpp && stars < 16 => {
                    TypeExpr::new(TypeKind::Reference(ty), span)
                }
                _ => break,
            };
            self.advance();
            self.modifiers(specifiers, &mut ty.qualifiers)?;
        }
        if self.is("(") && (self.ahead(1).is("*") || self.ahead(1).is("&")) {
            // What follows the parentheses applies first, so it is read first.
            let inner = self.at + 1;
            self.skip_brackets()?;
            if self.is("(") {
                return self.refuse(
                    "pointers to functions",
                    "call the function by name, or choose with `switch`",
                );
            }
            let ty = self.array_suffixes(ty)?;
            let end = std::mem::replace(&mut self.at, inner);
            let declared = self.nested(|parser| parser.declarator(ty, specifiers))?;
            self.expect(")")?;
            self.at = end;
            return Ok(declared);
        }
        if self.is("...") {
            return self.refuse(
                "a variable number of arguments",
                "write an overload for each number",
            );
        } else if self.is("[") && ty.has_auto() {
            return self.refuse("structured bindings", "name the struct, and use its fields");
        }
        let path = (self.is_name(self.at) || self.cpp && self.is("operator"))
            .then(|| self.path(false))
            .transpose()?;
        Ok((path, self.array_suffixes(ty)?))
    }

    fn array_suffixes(&mut self, element: TypeExpr) -> Parsed<TypeExpr> {
        if !self.is("[") || self.starts_attribute() {
            return Ok(element);
        }
        self.advance();
        self.modifiers(&mut Specifiers::default(), &mut Qualifiers::default())?;
        let length = if self.is("]") {
            None
        } else {
            Some(Rc::new(self.with_angles(false, Self::conditional)?))
        };
        self.expect("]")?;
        let element = self.nested(|parser| parser.array_suffixes(element))?;
        let span = element.span;
        Ok(TypeExpr::new(TypeKind::Array(element, length), span))
    }

    /// function = "(" parameter,* ")" "const"? ("->" type-name)? (":" field-initializer,*)? block?
    pub(super) fn function(
        &mut self,
        path: Path,
        mut result: TypeExpr,
        mut specifiers: Specifiers,
        template: Template,
    ) -> Parsed<Function> {
        // A template's own name is declared outside the scope of its parameters.
        let outer = template.is_some().then(|| self.scopes.pop()).flatten();
        if path.scopes.is_empty() {
            self.declare(
                &path.last.name,
                if template.is_some() {
                    Class::FunctionTemplate
                } else {
                    Class::Value
                },
            );
        }
        self.scopes.extend(outer);
        self.scoped(|parser| {
            parser.expect("(")?;
            if parser.is("void") && parser.ahead(1).is(")") {
                parser.advance();
            }
            let parameters = parser.list(")", Self::parameter)?;
            let is_const = parser.eat("const");
            parser.eat_cpp("noexcept");
            parser.attributes(&mut specifiers)?;
            if parser.eat_cpp("->") {
                // A `decltype` there repeats what is returned, in terms of parameters that are not yet in scope.
                result = Some(parser.type_name()?)
                    .filter(|ty| !matches!(*ty.kind, TypeKind::Of(_)))
                    .unwrap_or(result);
            }
            let mut field_initializers = Vec::new();
            while parser.eat_cpp(if field_initializers.is_empty() {
                ":"
            } else {
                ","
            }) {
                let field = parser.path(true)?;
                let values = if parser.is("{") {
                    vec![parser.assignment()?]
                } else {
                    parser.arguments()?
                };
                field_initializers.push((field.last.name, field.span, values));
            }
            let body = if parser.is("{") {
                closing(&parser.tokens, parser.at).ok_or_else(|| parser.unclosed())?;
                Some(parser.block()?)
            } else {
                None
            };
            Ok(Function {
                path,
                template,
                specifiers,
                result,
                parameters,
                is_const,
                field_initializers,
                body,
            })
        })
    }

    /// parameter = specifiers declarator ("=" assignment)?
    fn parameter(&mut self) -> Parsed<Variable> {
        let mut specifiers = Specifiers::default();
        if self.is("...") {
            return self.refuse(
                "a variable number of arguments",
                "write an overload for each number",
            );
        }
        let base = self.specifiers(&mut specifiers, &mut Vec::new())?;
        let (path, ty) = self.declarator(base, &mut specifiers)?;
        self.attributes(&mut specifiers)?;
        let (name, span) = path.map_or((Name::default(), ty.span), |path| {
            (path.last.name, path.span)
        });
        self.declare(&name, Class::Value);
        let initializer = self.eat("=").then(|| self.assignment()).transpose()?;
        Ok(Variable {
            name,
            span,
            ty,
            specifiers,
            initializer,
        })
    }

    /// The tag after `struct` or `enum`. One that is left out is made up, in a form that no user can write.
    fn tag_segment(&mut self, class: Class) -> Parsed<(Segment, Span)> {
        let span = self.peek().span;
        if !self.is_name(self.at) {
            self.anonymous_count += 1;
            return Ok((
                Segment {
                    name: format!("(unnamed {})", self.anonymous_count).into(),
                    arguments: None,
                },
                span,
            ));
        }
        let name = self.peek().text.clone();
        let outer = (class == Class::TypeTemplate)
            .then(|| self.scopes.pop())
            .flatten();
        if self.cpp
            && (self.class(&name).is_none() || matches!(self.ahead(1).text.as_str(), "{" | ":"))
        {
            self.declare(&name, class);
        }
        self.scopes.extend(outer);
        Ok((self.segment(false, self.cpp)?, span))
    }

    /// struct-type = ("struct" | "union" | "class") attributes segment? bases ("{" item* "}" attributes)?
    pub(super) fn struct_type(
        &mut self,
        template: Template,
        defined: &mut Vec<Decl>,
    ) -> Parsed<TypeKind> {
        let is_union = self.advance().is("union");
        let mut specifiers = Specifiers::default();
        self.attributes(&mut specifiers)?;
        let (name, span) = self.tag_segment(if template.is_some() {
            Class::TypeTemplate
        } else {
            Class::Type
        })?;
        let path = Path {
            last: Segment {
                name: tag(&name.name),
                ..name.clone()
            },
            ..Path::plain("", span)
        };
        self.eat_cpp("final");
        let bases = self.bases()?;
        if self.eat("{") {
            let members = self.members_of(&Context::Struct(name.name.clone()))?;
            self.attributes(&mut specifiers)?;
            defined.push(Decl::Struct(Rc::new(Struct {
                name,
                template,
                is_union,
                specifiers,
                bases,
                members,
            })));
        }
        Ok(TypeKind::Named(path))
    }

    /// bases = (":" (access? path),+)?
    fn bases(&mut self) -> Parsed<Vec<TypeExpr>> {
        let mut bases = Vec::new();
        while self.eat_cpp(if bases.is_empty() { ":" } else { "," }) {
            ["public", "protected", "private"]
                .into_iter()
                .find(|access| self.eat(access));
            if self.is("virtual") {
                return self.refuse("virtual inheritance", "leave out `virtual`");
            }
            let path = self.path(true)?;
            bases.push(TypeExpr::new(TypeKind::Named(path.clone()), path.span));
        }
        Ok(bases)
    }

    /// enum-type = "enum" "class"? name? (":" type-name)? ("{" (name ("=" conditional)?),* "}")?
    pub(super) fn enum_type(&mut self, defined: &mut Vec<Decl>) -> Parsed<TypeKind> {
        self.advance();
        let scoped = self.eat_cpp("class") || self.eat("struct");
        let (Segment { name, .. }, span) = self.tag_segment(Class::Type)?;
        let path = Path::plain(tag(&name), span);
        let underlying = self.eat(":").then(|| self.type_name()).transpose()?;
        if self.eat("{") {
            let members = self.list("}", |parser| {
                let member = parser.name()?.text;
                parser.declare(&member, Class::Value);
                Ok((
                    member,
                    parser.eat("=").then(|| parser.conditional()).transpose()?,
                ))
            })?;
            defined.push(Decl::Enum(Rc::new(Enum {
                name,
                scoped,
                underlying,
                members,
            })));
        }
        Ok(TypeKind::Named(path))
    }

    /// A `;` that is missing at the end of a line is an error, but with `forgive` one that the parse survives.
    pub(super) fn semicolon(&mut self, forgive: bool) -> Parsed<()> {
        if self.eat(";") {
            return Ok(());
        }
        if self.peek().kind == Kind::Stray
            || !(self.peek().starts_line || self.is("}") || self.at_end())
        {
            return Err(self.expected("`;`"));
        }
        let error = Diagnostic::at(
            self.token(self.at.saturating_sub(1)).span,
            "a `;` is missing after this",
        )
        .help("end the statement with `;`");
        if forgive {
            self.forgiven.push(error);
            return Ok(());
        }
        Err(error)
    }
}
