//! The words before a declarator: qualifiers, attributes and the base type.

use std::rc::Rc;

use super::{Class, Parsed, Parser};
use crate::lang::Dialect;
use crate::lang::scalar::{Scalar, Value};
use crate::lang::syntax::{Decl, Expr, ExprKind, Measure, Specifiers, TypeExpr, TypeKind};
use crate::lang::types::{Qualifiers, Space};
use crate::source::Diagnostic;

#[derive(Clone, Copy, PartialEq)]
enum Word {
    Const,
    Volatile,
    Space(Space),
    Storage(Space),
    Flag,
    Ignored,
    Attribute,
    /// `int`, `unsigned` and the like, which combine.
    Basic,
    /// Starts a type in some other way.
    Type,
    Other,
}

impl Parser {
    fn keyword(&self, word: &str) -> Option<Word> {
        let opencl = self.dialect == Dialect::OpenCl;
        Some(match word {
            "const" | "__const" => Word::Const,
            "volatile" | "__volatile__" => Word::Volatile,
            "typedef" | "static" | "extern" => Word::Flag,
            "inline" | "__inline" | "__inline__" | "register" | "__restrict" | "__restrict__" => {
                Word::Ignored
            }
            "__attribute__" | "__attribute" | "_Alignas" | "__declspec" => Word::Attribute,
            "void" | "bool" | "_Bool" | "char" | "short" | "int" | "long" | "signed"
            | "unsigned" | "float" | "double" => Word::Basic,
            "struct" | "union" | "enum" | "typeof" | "__typeof__" => Word::Type,
            "if" | "else" | "for" | "while" | "do" | "switch" | "case" | "default" | "break"
            | "continue" | "return" | "goto" | "sizeof" | "true" | "false" | "asm" | "__asm"
            | "__asm__" => Word::Other,
            "global" | "__global" if opencl => Word::Space(Space::Global),
            "local" | "__local" if opencl => Word::Space(Space::Shared),
            "constant" | "__constant" if opencl => Word::Space(Space::Constant),
            "private" | "__private" if opencl => Word::Space(Space::Private),
            "kernel" | "__kernel" if opencl => Word::Flag,
            "restrict" | "__generic" | "read_only" | "__read_only" | "write_only"
            | "__write_only" | "read_write" | "__read_write"
                if opencl =>
            {
                Word::Ignored
            }
            _ if !self.cpp => return None,
            "__shared__" => Word::Storage(Space::Shared),
            "__constant__" => Word::Storage(Space::Constant),
            "__global__" | "__device__" | "__managed__" | "constexpr" | "consteval"
            | "explicit" | "friend" => Word::Flag,
            "__host__" | "__forceinline__" | "__noinline__" | "__grid_constant__" | "mutable" => {
                Word::Ignored
            }
            "__align__" | "alignas" | "__launch_bounds__" | "__maxnreg__" => Word::Attribute,
            "class" | "auto" | "decltype" | "typename" => Word::Type,
            "template" | "namespace" | "using" | "operator" | "nullptr" | "new" | "delete"
            | "throw" | "try" | "virtual" | "static_cast" | "reinterpret_cast" | "const_cast"
            | "alignof" | "noexcept" => Word::Other,
            _ => return None,
        })
    }

    pub(super) fn is_keyword(&self, word: &str) -> bool {
        self.keyword(word).is_some()
    }

    /// Whether a type starts at `index`, and is not the start of an expression such as `int(x)`.
    pub(super) fn is_type_ahead(&self, index: usize) -> bool {
        let end = match (self.keyword(&self.token(index).text), self.scan_path(index)) {
            (Some(Word::Basic), _) => index + 1,
            (Some(word), _) => return word != Word::Other,
            (_, Some((end, Some(Class::Type | Class::TypeTemplate)))) => end,
            (_, Some((end, None))) => return self.is_unknown_type_before(end),
            _ => return false,
        };
        let (next, after) = (self.token(end), self.token(end + 1));
        !(next.is("{")
            || next.is("(") && !(after.is("*") || after.is("&"))
            || next.is("(") && !self.token(end + 3).is(")") && !self.token(end + 2).is(")"))
    }

    /// An undeclared name is a misspelt or missing type if a declarator follows it.
    fn is_unknown_type_before(&self, index: usize) -> bool {
        let stars = self.tokens[index..]
            .iter()
            .take_while(|token| token.is("*"))
            .count();
        let (next, after) = (self.token(index + stars), self.token(index + stars + 1));
        match stars {
            0 => {
                next.is_word() && !next.starts_line && self.keyword(&next.text) != Some(Word::Other)
            }
            _ => next.is(")") || next.is_word() && after.is("="),
        }
    }

    pub(super) fn starts_attribute(&self) -> bool {
        self.keyword(&self.peek().text) == Some(Word::Attribute)
            || self.is("[") && self.ahead(1).is("[")
    }

    /// modifiers = (qualifier | storage | attribute)*
    pub(super) fn modifiers(
        &mut self,
        specifiers: &mut Specifiers,
        qualifiers: &mut Qualifiers,
    ) -> Parsed<()> {
        loop {
            self.attributes(specifiers)?;
            match self.keyword(&self.peek().text) {
                Some(Word::Const) => qualifiers.constant = true,
                Some(Word::Volatile) => qualifiers.volatile = true,
                Some(Word::Space(space)) => qualifiers.space = space,
                Some(Word::Storage(space)) => specifiers.storage = space,
                Some(Word::Ignored) => {}
                Some(Word::Flag) => match self.peek().text.as_str() {
                    "typedef" => specifiers.typedef = true,
                    "static" => specifiers.is_static = true,
                    "extern" => specifiers.is_extern = true,
                    "constexpr" | "consteval" => specifiers.constexpr = true,
                    "explicit" => specifiers.explicit = true,
                    "friend" => specifiers.friend = true,
                    "__device__" | "__managed__" => specifiers.device = true,
                    _ => specifiers.kernel = true,
                },
                _ => return Ok(()),
            }
            self.advance();
        }
    }

    /// attributes = ("__attribute__" "((" attribute,* "))" | "[[" ... "]]" | attribute)*
    pub(super) fn attributes(&mut self, specifiers: &mut Specifiers) -> Parsed<()> {
        while self.starts_attribute() {
            if self.is("[") {
                self.skip_brackets()?;
            } else if self.eat("__attribute__") || self.eat("__attribute") {
                self.expect("(")?;
                self.expect("(")?;
                self.list(")", |parser| parser.attribute(specifiers))?;
                self.expect(")")?;
            } else {
                self.attribute(specifiers)?;
            }
        }
        Ok(())
    }

    fn attribute(&mut self, specifiers: &mut Specifiers) -> Parsed<()> {
        let name = self.advance();
        match name.text.trim_matches('_') {
            "packed" => specifiers.packed = true,
            "aligned" if !self.is("(") => {
                specifiers.alignment = Some(Rc::new(Expr::new(
                    ExprKind::Literal(Value::integer(Scalar::I32, 16)),
                    name.span,
                )));
            }
            "aligned" | "align" | "alignas" | "Alignas" => {
                self.expect("(")?;
                specifiers.alignment = Some(Rc::new(match self.is_type_ahead(self.at) {
                    true => Expr::new(
                        ExprKind::Measure(Measure::Alignment, self.type_name()?),
                        name.span,
                    ),
                    false => self.conditional()?,
                }));
                self.expect(")")?;
            }
            "reqd_work_group_size" => specifiers.block_size = Some(self.arguments()?.into()),
            "launch_bounds" => {
                specifiers.most_threads = self.arguments()?.into_iter().next().map(Rc::new)
            }
            _ if self.is("(") => self.skip_brackets()?,
            _ => {}
        }
        Ok(())
    }

    /// specifiers = modifiers base-type modifiers
    ///
    /// A struct or enum that the base type defines goes to `defined`.
    pub(super) fn specifiers(
        &mut self,
        specifiers: &mut Specifiers,
        defined: &mut Vec<Decl>,
    ) -> Parsed<TypeExpr> {
        let mut qualifiers = Qualifiers::default();
        self.modifiers(specifiers, &mut qualifiers)?;
        let start = self.peek().span;
        let kind = match self.peek().text.as_str() {
            "struct" | "union" => self.struct_type(None, defined)?,
            "class" if self.cpp => self.struct_type(None, defined)?,
            "enum" => self.enum_type(defined)?,
            word => match self.keyword(word) {
                Some(Word::Basic) => self.basic_type(specifiers, &mut qualifiers)?,
                Some(Word::Type) => match self.advance().text.as_str() {
                    "auto" => TypeKind::Auto,
                    "typename" => TypeKind::Named(self.path(true)?),
                    _ => TypeKind::Of(self.parenthesized()?),
                },
                _ if self.is_name(self.at) || self.is("::") => {
                    TypeKind::Named(self.path(self.cpp)?)
                }
                _ => return Err(self.expected("a type")),
            },
        };
        let span = self.since(start);
        self.modifiers(specifiers, &mut qualifiers)?;
        Ok(TypeExpr {
            kind: Rc::new(kind),
            qualifiers,
            span,
        })
    }

    fn basic_type(
        &mut self,
        specifiers: &mut Specifiers,
        qualifiers: &mut Qualifiers,
    ) -> Parsed<TypeKind> {
        let start = self.peek().span;
        let mut words = Vec::new();
        while self.keyword(&self.peek().text) == Some(Word::Basic) {
            words.push(self.advance().text);
            self.modifiers(specifiers, qualifiers)?;
        }
        let signed = !words.iter().any(|word| word == "unsigned");
        let mut core: Vec<&str> = words
            .iter()
            .map(|word| word.as_str())
            .filter(|word| !word.ends_with("signed"))
            .collect();
        core.sort_unstable();
        Ok(TypeKind::Scalar(match core[..] {
            ["void"] => return Ok(TypeKind::Void),
            ["bool" | "_Bool"] => Scalar::Bool,
            ["float"] => Scalar::F32,
            ["double"] | ["double", "long"] => Scalar::F64,
            ["char"] => Scalar::integer(1, signed),
            ["short"] | ["int", "short"] => Scalar::integer(2, signed),
            [] | ["int"] => Scalar::integer(4, signed),
            ["long"] | ["int" | "long", "long"] | ["int", "long", "long"] => {
                Scalar::integer(8, signed)
            }
            _ => {
                let error = Diagnostic::at(
                    self.since(start),
                    format!("`{}` is not a type", words.join(" ")),
                );
                return Err(error.help("keep one of these words"));
            }
        }))
    }

    /// type-name = specifiers abstract-declarator
    pub(super) fn type_name(&mut self) -> Parsed<TypeExpr> {
        self.nested(|parser| {
            let mut specifiers = Specifiers::default();
            let base = parser.specifiers(&mut specifiers, &mut Vec::new())?;
            match parser.declarator(base, &mut specifiers)? {
                (Some(name), _) => Err(Diagnostic::at(name.span, "a type ends before this name")
                    .help("look for a missing `)` or `,`")),
                (None, ty) => Ok(ty),
            }
        })
    }
}
