//! Recursive descent from tokens to [`syntax`](super::syntax). It knows of a name only whether it is a type or a
//! template, which is all that C's grammar needs.

mod declaration;
mod expression;
mod item;
mod specifiers;
mod statement;

use std::rc::Rc;

use rustc_hash::FxHashMap as HashMap;

use super::Dialect;
use super::syntax::{Decl, Expr, Path, Segment, TemplateArgument};
use super::token::{Kind, Name, Token};
use super::types::Type;
use super::unsupported;
use crate::source::{Diagnostic, Span};

pub const MAX_NESTING: usize = 1000;

type Parsed<T> = Result<T, Diagnostic>;

#[derive(Clone, Copy, PartialEq)]
enum Class {
    Type,
    TypeTemplate,
    Value,
    FunctionTemplate,
    Namespace,
}

#[derive(Clone)]
pub struct Parser {
    dialect: Dialect,
    /// The built-in library is C++ in both dialects.
    cpp: bool,
    /// Ends with an `End` token.
    tokens: Vec<Token>,
    at: usize,
    scopes: Vec<HashMap<Name, Class>>,
    /// Names declared inside any struct or namespace.
    members: HashMap<Name, Class>,
    depth: usize,
    /// Inside `< >`, where `>` is no operator.
    in_angles: bool,
    /// Missing semicolons, which need not stop the parse.
    forgiven: Vec<Diagnostic>,
    anonymous_count: usize,
}

impl Parser {
    pub fn new(dialect: Dialect) -> Parser {
        Parser {
            dialect,
            cpp: dialect == Dialect::Cuda,
            tokens: Vec::new(),
            at: 0,
            scopes: vec![HashMap::default()],
            members: HashMap::default(),
            depth: 0,
            in_angles: false,
            forgiven: Vec::new(),
            anonymous_count: 0,
        }
    }

    pub fn library(&mut self, tokens: Vec<Token>) -> Vec<Decl> {
        let cpp = std::mem::replace(&mut self.cpp, true);
        let items = self.file(tokens);
        (self.cpp, self.tokens) = (cpp, Vec::new());
        items
    }

    pub fn file(&mut self, tokens: Vec<Token>) -> Vec<Decl> {
        self.load(tokens, Span::default());
        self.items(&item::Context::File)
    }

    /// Parses `tokens` as one expression. `place` is where to point if there are none.
    pub fn whole_expression(&mut self, tokens: &[Token], place: Span) -> Parsed<Expr> {
        self.whole(tokens, place, Self::expression)
    }

    /// Parses a kernel's name, with any template arguments.
    pub fn whole_path(&mut self, tokens: &[Token], place: Span) -> Parsed<Path> {
        self.whole(tokens, place, |parser| parser.path(true))
    }

    /// Whether `word` is a keyword or starts a type.
    pub fn is_reserved(&self, word: &str) -> bool {
        self.is_keyword(word) || matches!(self.class(word), Some(Class::Type | Class::TypeTemplate))
    }

    fn whole<T>(
        &mut self,
        tokens: &[Token],
        place: Span,
        rule: impl FnOnce(&mut Self) -> Parsed<T>,
    ) -> Parsed<T> {
        self.load(tokens.to_vec(), place);
        let parsed = rule(self)?;
        if self.at_end() {
            Ok(parsed)
        } else {
            Err(self.expected("an operator"))
        }
    }

    fn load(&mut self, mut tokens: Vec<Token>, place: Span) {
        tokens.push(Token::new(
            Kind::End,
            "",
            tokens.last().map_or(place, |last| last.span),
        ));
        (self.tokens, self.at) = (tokens, 0);
    }

    fn token(&self, index: usize) -> &Token {
        &self.tokens[index.min(self.tokens.len() - 1)]
    }

    fn peek(&self) -> &Token {
        self.token(self.at)
    }

    fn ahead(&self, distance: usize) -> &Token {
        self.token(self.at + distance)
    }

    fn is(&self, text: &str) -> bool {
        self.peek().is(text)
    }

    fn at_end(&self) -> bool {
        self.peek().kind == Kind::End
    }

    fn advance(&mut self) -> Token {
        let token = self.peek().clone();
        self.at += usize::from(token.kind != Kind::End);
        token
    }

    fn eat(&mut self, text: &str) -> bool {
        let found = self.is(text);
        self.at += usize::from(found);
        found
    }

    fn eat_cpp(&mut self, text: &str) -> bool {
        self.cpp && self.eat(text)
    }

    fn expect(&mut self, text: &str) -> Parsed<()> {
        if self.eat(text) {
            Ok(())
        } else {
            Err(self.expected(&format!("`{text}`")))
        }
    }

    fn since(&self, start: Span) -> Span {
        start.to(self.token(self.at.saturating_sub(1)).span)
    }

    fn expected(&self, wanted: &str) -> Diagnostic {
        let token = self.peek();
        let (found, help) = match token.kind {
            Kind::Stray => return token.stray_error(),
            Kind::End => ("the end".into(), "look for a bracket that is never closed"),
            _ => (
                format!("`{}`", token.text),
                "look for a missing bracket, comma or operator just before it",
            ),
        };
        Diagnostic::at(token.span, format!("expected {wanted}, but found {found}")).help(help)
    }

    fn refuse<T>(&self, feature: &str, instead: &str) -> Parsed<T> {
        Err(unsupported::refuse(self.peek().span, feature, instead))
    }

    fn name(&mut self) -> Parsed<Token> {
        if self.is_name(self.at) {
            Ok(self.advance())
        } else {
            Err(self.expected("a name"))
        }
    }

    fn is_name(&self, index: usize) -> bool {
        self.token(index).is_word() && !self.is_keyword(&self.token(index).text)
    }

    fn skip_brackets(&mut self) -> Parsed<()> {
        let close = super::token::closing(&self.tokens, self.at).ok_or_else(|| self.unclosed())?;
        self.at = close + 1;
        Ok(())
    }

    fn unclosed(&self) -> Diagnostic {
        Diagnostic::at(
            self.peek().span,
            format!("this `{}` is never closed", self.peek().text),
        )
        .help("add the bracket that ends it")
    }

    fn too_deep(&self) -> Diagnostic {
        Diagnostic::at(
            self.peek().span,
            format!("this is nested deeper than the limit of {MAX_NESTING}"),
        )
        .help("split it into several statements or functions")
    }

    fn nested<T>(&mut self, rule: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        if self.depth >= MAX_NESTING {
            return Err(self.too_deep());
        }
        self.depth += 1;
        let parsed = rule(self);
        self.depth -= 1;
        parsed
    }

    fn scoped<T>(&mut self, rule: impl FnOnce(&mut Self) -> T) -> T {
        self.scopes.push(HashMap::default());
        let parsed = rule(self);
        self.scopes.pop();
        parsed
    }

    fn with_angles<T>(&mut self, inside: bool, rule: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.in_angles, inside);
        let parsed = rule(self);
        self.in_angles = outer;
        parsed
    }

    /// list = (element ("," element)* ","?)? close
    fn list<T>(
        &mut self,
        close: &str,
        mut element: impl FnMut(&mut Self) -> Parsed<T>,
    ) -> Parsed<Vec<T>> {
        self.with_angles(close == ">", |parser| {
            let mut elements = Vec::new();
            while !parser.eat_closer(close) {
                elements.push(element(parser)?);
                if !parser.eat(",") {
                    return if parser.eat_closer(close) {
                        Ok(elements)
                    } else {
                        Err(parser.expected(&format!("`,` or `{close}`")))
                    };
                }
            }
            Ok(elements)
        })
    }

    /// Takes one `>` off the `>>` that ends nested templates.
    fn eat_closer(&mut self, close: &str) -> bool {
        if close == ">" && self.peek().text.starts_with(">>") {
            self.tokens[self.at].text = self.peek().text[1..].into();
            return true;
        }
        self.eat(close)
    }

    fn declare(&mut self, name: &Name, class: Class) {
        if let Some(scope) = self.scopes.last_mut() {
            let known = scope.entry(name.clone()).or_insert(class);
            // A plain overload leaves its name a template's.
            if *known != Class::FunctionTemplate || class != Class::Value {
                *known = class;
            }
        }
    }

    fn class(&self, name: &str) -> Option<Class> {
        let declared = self
            .scopes
            .iter()
            .rev()
            .find_map(|scope| scope.get(name))
            .or_else(|| self.members.get(name));
        declared.copied().or_else(|| {
            (self.dialect == Dialect::OpenCl && Type::from_opencl_name(name).is_some())
                .then_some(Class::Type)
        })
    }

    fn segment_class(&self, name: &str, qualified: bool) -> Option<Class> {
        self.members
            .get(name)
            .copied()
            .filter(|_| qualified)
            .or(self.class(name))
    }

    /// Looks over the path at `index`, and gives where it ends and what it names.
    fn scan_path(&self, mut index: usize) -> Option<(usize, Option<Class>)> {
        index += usize::from(self.token(index).is("::"));
        let mut qualified = false;
        while self.is_name(index) {
            let class = self.segment_class(&self.token(index).text, qualified);
            index += 1;
            if self.token(index).is("<")
                && matches!(class, Some(Class::TypeTemplate | Class::FunctionTemplate))
            {
                index = self.scan_angles(index)?;
            }
            if !self.token(index).is("::") {
                return Some((index, class));
            }
            (index, qualified) = (index + 1, true);
        }
        None
    }

    fn scan_angles(&self, open: usize) -> Option<usize> {
        let (mut angles, mut brackets) = (0, 0);
        for (index, token) in self.tokens.iter().enumerate().skip(open).take(MAX_NESTING) {
            brackets += token.nesting();
            match token.text.as_str() {
                ";" => break,
                "<" if brackets == 0 => angles += 1,
                ">" | ">>" | ">>>" if brackets == 0 => angles -= token.text.len() as i32,
                _ => {}
            }
            if angles <= 0 {
                return Some(index + 1);
            }
        }
        None
    }

    /// path = "::"? segment ("::" segment)*
    ///
    /// With `eager`, a `<` after any name opens template arguments.
    fn path(&mut self, eager: bool) -> Parsed<Path> {
        let start = self.peek().span;
        let rooted = self.eat("::");
        if self.ahead(1).is("::") || self.cpp && self.ahead(1).is("<") {
            self.refuse_unknown_word()?;
        }
        let mut scopes = Vec::new();
        loop {
            let is_standard = scopes
                .last()
                .is_some_and(|scope: &Segment| scope.name == "std");
            let last = self.segment(!scopes.is_empty(), eager || is_standard)?;
            if !self.eat("::") {
                return Ok(Path {
                    scopes,
                    last,
                    rooted,
                    span: self.since(start),
                });
            }
            scopes.push(last);
        }
    }

    fn refuse_unknown_word(&self) -> Parsed<()> {
        let token = self.peek();
        let refusal = self
            .class(&token.text)
            .is_none()
            .then(|| unsupported::by_word(&token.text, token.span));
        refusal.flatten().map_or(Ok(()), Err)
    }

    /// segment = "template"? name ("<" (type | conditional),* ">")?
    fn segment(&mut self, qualified: bool, eager: bool) -> Parsed<Segment> {
        let eager = self.eat_cpp("template") || eager;
        if self.cpp && self.is("operator") {
            return Ok(Segment {
                name: self.operator_name()?,
                arguments: None,
            });
        }
        let name = self.name()?.text;
        let class = self.segment_class(&name, qualified);
        let is_template =
            eager || matches!(class, Some(Class::TypeTemplate | Class::FunctionTemplate));
        if !(is_template && self.is("<") && self.scan_angles(self.at).is_some()) {
            return Ok(Segment {
                name,
                arguments: None,
            });
        }
        self.advance();
        let arguments = self.nested(|parser| parser.list(">", Self::template_argument))?;
        Ok(Segment {
            name,
            arguments: Some(arguments.into()),
        })
    }

    fn template_argument(&mut self) -> Parsed<TemplateArgument> {
        Ok(match self.is_type_ahead(self.at) {
            true => TemplateArgument::Type(self.type_name()?),
            false => TemplateArgument::Value(Rc::new(self.conditional()?)),
        })
    }

    /// operator-name = "operator" ("(" ")" | "[" "]" | punctuation)
    fn operator_name(&mut self) -> Parsed<Name> {
        self.advance();
        let mut symbol = self.advance().text.to_string();
        if symbol == "(" || symbol == "[" {
            symbol += &self.advance().text;
        }
        Ok(format!("operator{symbol}").into())
    }
}
