//! The words before a declarator: qualifiers, attributes and the base type.

use std::rc::Rc;

use super::Parser;
use super::error::{ParseError, ParseResult, WantedToken};
use super::keyword::Keyword;
use super::name::TemplateHint;
use super::syntax::{Decl, Expr, ExprKind, Specifiers, TypeExpr, TypeKind, TypeTrait};
use crate::lang::Dialect;
use crate::lang::cause::ErrorCause;
use crate::lang::scalar::Scalar;
use crate::lang::token::Name;
use crate::lang::types::{Nominal, Qualifiers};
use crate::source::Span;

/// What GNU's `aligned` means with no number.
const DEFAULT_ALIGNMENT: i128 = 16;

impl Parser {
    /// Whether a type starts at `index`, and is not the start of an expression such as `int(x)`.
    pub(super) fn starts_type(&self, index: usize) -> bool {
        match self.keyword(&self.token(index).text) {
            Some(Keyword::BasicType) => return !self.starts_construction(index + 1),
            Some(keyword) => return keyword != Keyword::NoSpecifier,
            None if self.is_cpp && self.token(index).is("not") => return false,
            None => {}
        }
        let Some(name) = self.scan_name(index) else {
            return false;
        };
        match name.kind {
            Some(kind) => kind.is_type() && !self.starts_construction(name.end),
            // An undeclared name is a misspelt or missing type if a declarator follows it.
            None => self.looks_like_declarator(name.end),
        }
    }

    /// Whether what follows a type at `index` makes a value of it, as `(x)` and `{x}` do, and `(*p)` does not.
    fn starts_construction(&self, index: usize) -> bool {
        if !self.token(index).is("(") {
            return self.token(index).is("{");
        }
        let is_declarator = self.token(index + 1).is_any(&["*", "&"])
            && (self.token(index + 2).is(")") || self.token(index + 3).is(")"));
        !is_declarator
    }

    /// Whether the tokens at `index` are like `x`, `*)` or `* x =`, none of which can follow a value.
    fn looks_like_declarator(&self, index: usize) -> bool {
        let rest = self.tokens[index..].iter();
        let stars = rest.take_while(|token| token.is("*")).count();
        let next = self.token(index + stars);
        if stars > 0 {
            return next.is(")") || (next.is_word() && self.token(index + stars + 1).is("="));
        }
        // A word on the next line more likely means that a `;` is missing.
        next.is_word()
            && !next.starts_line
            && !next.is_any(&["and", "or"])
            && self.keyword(&next.text) != Some(Keyword::NoSpecifier)
    }

    /// declaration-specifiers = modifiers type-specifier modifiers
    ///
    /// A struct or enum that the type specifier defines is added to `output`.
    pub(super) fn declaration_specifiers(
        &mut self,
        specifiers: &mut Specifiers,
        output: &mut Vec<Decl>,
    ) -> ParseResult<TypeExpr> {
        let mut qualifiers = Qualifiers::default();
        self.modifiers(specifiers, &mut qualifiers)?;
        let start = self.peek().span;
        let kind = match self.peek_keyword() {
            Some(Keyword::BasicType) => self.basic_type(specifiers, &mut qualifiers)?,
            _ => self.type_specifier(output)?,
        };
        let span = self.since(start);
        self.modifiers(specifiers, &mut qualifiers)?;
        Ok(TypeExpr {
            kind: Rc::new(kind),
            qualifiers,
            span,
        })
    }

    /// specifier-qualifier-list = declaration-specifiers
    ///
    /// This is for the places where only the type matters.
    pub(super) fn specifier_qualifier_list(&mut self) -> ParseResult<TypeExpr> {
        self.declaration_specifiers(&mut Specifiers::default(), &mut Vec::new())
    }

    /// type-specifier = class-specifier | enum-specifier | "auto" | ("decltype" | "typeof") "(" expression ")"
    ///                | "typename"? qualified-name
    fn type_specifier(&mut self, output: &mut Vec<Decl>) -> ParseResult<TypeKind> {
        if self.at_identifier() || self.is("::") {
            let name = self.qualified_name(self.type_template_hint())?;
            return Ok(TypeKind::Named(name));
        }
        if self.peek_keyword() != Some(Keyword::OtherType) {
            return Err(self.unexpected(WantedToken::Type));
        }
        if self.peek().is_any(&["struct", "union", "class"]) {
            return self.class_specifier(None, output);
        }
        if self.is("enum") {
            return self.enum_specifier(output);
        }
        Ok(match self.advance().text.as_str() {
            "auto" => TypeKind::Auto,
            "typename" => TypeKind::Named(self.qualified_name(TemplateHint::Assumed)?),
            _ => TypeKind::TypeOf(self.parenthesized_expression()?),
        })
    }

    /// basic-type = (("void" | "bool" | "char" | "short" | "int" | "long" | "signed" | "unsigned" | "float"
    ///              | "double") modifiers)+
    fn basic_type(
        &mut self,
        specifiers: &mut Specifiers,
        qualifiers: &mut Qualifiers,
    ) -> ParseResult<TypeKind> {
        let start = self.peek().span;
        let mut words = Vec::new();
        while self.peek_keyword() == Some(Keyword::BasicType) {
            words.push(self.advance().text);
            self.modifiers(specifiers, qualifiers)?;
        }
        if self.dialect == Dialect::Cuda {
            qualifiers.nominal = basic_nominal(&words);
        }
        let is_plain_long = words
            .iter()
            .filter(|word| matches!(word.as_str(), "long" | "double"))
            .eq(["long"]);
        if self.has_32_bit_long && is_plain_long {
            let is_signed = !words.iter().any(|word| word == "unsigned");
            return Ok(TypeKind::Scalar(Scalar::integer(4, is_signed)));
        }
        combine_basic_type(&words)
            .ok_or_else(|| ParseError::InvalidTypeSpecifiers(words).at(self.since(start)))
    }

    /// modifiers = (type-qualifier | storage-class-specifier | function-specifier | attribute-specifier)*
    pub(super) fn modifiers(
        &mut self,
        specifiers: &mut Specifiers,
        qualifiers: &mut Qualifiers,
    ) -> ParseResult<()> {
        loop {
            self.attribute_specifiers(specifiers)?;
            let Some(keyword) = self.peek_keyword() else {
                return Ok(());
            };
            match keyword {
                Keyword::Const => qualifiers.constant = true,
                Keyword::Volatile => qualifiers.volatile = true,
                Keyword::AddressSpace(space) => qualifiers.space = space,
                Keyword::Storage(space) => specifiers.storage = space,
                Keyword::Typedef => specifiers.is_typedef = true,
                Keyword::Static => specifiers.is_static = true,
                Keyword::Extern => specifiers.is_extern = true,
                Keyword::Constexpr => specifiers.is_constexpr = true,
                Keyword::Explicit => specifiers.is_explicit = true,
                Keyword::Friend => specifiers.is_friend = true,
                Keyword::Kernel => specifiers.is_kernel = true,
                Keyword::Device => specifiers.is_device = true,
                Keyword::Ignored => {}
                Keyword::Attribute
                | Keyword::BasicType
                | Keyword::OtherType
                | Keyword::NoSpecifier => return Ok(()),
            }
            self.advance();
        }
    }

    pub(super) fn starts_attribute(&self) -> bool {
        self.peek_keyword() == Some(Keyword::Attribute) || (self.is("[") && self.ahead(1).is("["))
    }

    /// attribute-specifiers = ("[[" token* "]]" | "__attribute__" "((" attribute,* "))" | attribute)*
    pub(super) fn attribute_specifiers(&mut self, specifiers: &mut Specifiers) -> ParseResult<()> {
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

    /// attribute = word ("(" token* ")")?
    fn attribute(&mut self, specifiers: &mut Specifiers) -> ParseResult<()> {
        let name = self.advance();
        match name.text.trim_matches('_') {
            "packed" => specifiers.is_packed = true,
            "aligned" if !self.is("(") => {
                let alignment = Expr::int_literal(DEFAULT_ALIGNMENT, name.span);
                specifiers.alignment = Some(Rc::new(alignment));
            }
            "aligned" | "align" | "alignas" | "Alignas" => {
                specifiers.alignment = Some(Rc::new(self.alignment_operand(name.span)?));
            }
            "reqd_work_group_size" => specifiers.block_size = Some(self.argument_list()?.into()),
            "launch_bounds" => {
                let first = self.argument_list()?.into_iter().next();
                specifiers.max_threads = first.map(Rc::new);
            }
            // Any other attribute changes nothing about how a kernel runs here.
            _ => {
                if self.is("(") {
                    self.skip_brackets()?;
                }
            }
        }
        Ok(())
    }

    /// alignment-operand = "(" (type-name | conditional-expression) ")"
    fn alignment_operand(&mut self, attribute: Span) -> ParseResult<Expr> {
        self.expect("(")?;
        let alignment = if self.starts_type(self.at) {
            let ty = self.type_name()?;
            Expr::new(ExprKind::TypeTrait(TypeTrait::Alignment, ty), attribute)
        } else {
            self.conditional_expression()?
        };
        self.expect(")")?;
        Ok(alignment)
    }
}

fn basic_nominal(words: &[Name]) -> Nominal {
    let count = |word: &str| words.iter().filter(|each| *each == word).count();
    if count("long") == 2 {
        Nominal::LongLong
    } else if count("signed") == 1 && count("char") == 1 {
        Nominal::SignedChar
    } else {
        Nominal::Plain
    }
}

/// The type that words such as `unsigned long int` make, in whatever order they stand.
fn combine_basic_type(words: &[Name]) -> Option<TypeKind> {
    let is_signed = !words.iter().any(|word| word == "unsigned");
    let mut others: Vec<&str> = words.iter().map(Name::as_str).collect();
    others.retain(|word| !matches!(*word, "signed" | "unsigned"));
    others.sort_unstable();
    let scalar = match others[..] {
        ["void"] => return Some(TypeKind::Void),
        ["bool" | "_Bool"] => Scalar::Bool,
        ["_Float16"] => Scalar::F16,
        ["__bf16"] => Scalar::BF16,
        ["float"] => Scalar::F32,
        ["double"] | ["double", "long"] => Scalar::F64,
        ["char"] => Scalar::integer(1, is_signed),
        ["short"] | ["int", "short"] => Scalar::integer(2, is_signed),
        [] | ["int"] => Scalar::integer(4, is_signed),
        ["long"] | ["int" | "long", "long"] | ["int", "long", "long"] => {
            Scalar::integer(8, is_signed)
        }
        _ => return None,
    };
    Some(TypeKind::Scalar(scalar))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::lang::Dialect;
    use crate::lang::token::lex;

    fn scalar(text: &str) -> Option<Scalar> {
        let words: Vec<Name> = text.split(' ').map(Name::from).collect();
        match combine_basic_type(&words)? {
            TypeKind::Scalar(scalar) => Some(scalar),
            _ => None,
        }
    }

    fn starts_type(text: &str) -> bool {
        let mut parser = Parser::new(Dialect::Cuda);
        parser.load(lex(text, 0, 0), Span::default());
        parser.starts_type(0)
    }

    #[test]
    fn basic_types_combine_in_any_order() {
        assert_eq!(scalar("long unsigned int long"), Some(Scalar::U64));
        assert_eq!(scalar("unsigned"), Some(Scalar::U32));
        assert_eq!(scalar("char"), Some(Scalar::I8));
        assert_eq!(scalar("long double"), Some(Scalar::F64));
        assert_eq!(scalar("long char"), None);
    }

    #[test]
    fn a_functional_cast_is_no_declaration() {
        assert!(starts_type("int (*rows)[4]"));
        assert!(!starts_type("int(x) + 1"));
        assert!(!starts_type("int(*p + 1)"));
        assert!(!starts_type("int{1}"));
    }

    #[test]
    fn an_undeclared_name_is_a_type_only_before_a_declarator() {
        assert!(starts_type("flaot x"));
        assert!(starts_type("Missing* p = q"));
        assert!(!starts_type("a * b + c"));
        assert!(!starts_type("a\nb = 1"));
    }
}
