//! The steps that every rule is made of: looking at tokens, taking them, and making an error at one.

use std::mem;

use super::Parser;
use super::error::{FoundToken, MAX_NESTING, ParseError, ParseResult, WantedToken};
use crate::lang::cause::{ErrorCause, Spanned};
use crate::lang::token::{Kind, StrayToken, Token, closing};
use crate::lang::unsupported::Unsupported;
use crate::source::Span;

impl Parser {
    /// The token at `index`, or the `End` token for any index past it.
    pub(super) fn token(&self, index: usize) -> &Token {
        &self.tokens[index.min(self.tokens.len() - 1)]
    }

    pub(super) fn peek(&self) -> &Token {
        self.token(self.at)
    }

    pub(super) fn ahead(&self, distance: usize) -> &Token {
        self.token(self.at + distance)
    }

    pub(super) fn previous(&self) -> &Token {
        self.token(self.at.saturating_sub(1))
    }

    pub(super) fn is(&self, text: &str) -> bool {
        self.peek().is(text)
    }

    pub(super) fn at_end(&self) -> bool {
        self.peek().kind == Kind::End
    }

    /// From `start` to the last token that was taken.
    pub(super) fn since(&self, start: Span) -> Span {
        start.to(self.previous().span)
    }

    pub(super) fn advance(&mut self) -> Token {
        let token = self.peek().clone();
        if token.kind != Kind::End {
            self.at += 1;
        }
        token
    }

    /// Takes the next token if it is `text`, and says whether it did.
    pub(super) fn eat(&mut self, text: &str) -> bool {
        let is_next = self.is(text);
        if is_next {
            self.at += 1;
        }
        is_next
    }

    /// Like [`Self::eat`], for what only C++ has.
    pub(super) fn eat_cpp(&mut self, text: &str) -> bool {
        self.is_cpp && self.eat(text)
    }

    pub(super) fn expect(&mut self, text: &'static str) -> ParseResult<()> {
        if !self.eat(text) {
            return Err(self.unexpected(WantedToken::Exactly(text)));
        }
        Ok(())
    }

    /// (introducer rule)?
    pub(super) fn optional<T>(
        &mut self,
        introducer: &str,
        rule: impl FnOnce(&mut Self) -> ParseResult<T>,
    ) -> ParseResult<Option<T>> {
        if !self.eat(introducer) {
            return Ok(None);
        }
        rule(self).map(Some)
    }

    /// list = element,* ","? close
    pub(super) fn list<T>(
        &mut self,
        close: &'static str,
        mut element: impl FnMut(&mut Self) -> ParseResult<T>,
    ) -> ParseResult<Vec<T>> {
        self.inside_brackets(close, |parser| {
            let mut elements = Vec::new();
            while !parser.eat_closing_bracket(close) {
                elements.push(element(parser)?);
                if parser.eat_closing_bracket(close) {
                    break;
                }
                if !parser.eat(",") {
                    return Err(parser.unexpected(WantedToken::CommaOr(close)));
                }
            }
            Ok(elements)
        })
    }

    /// enclosed = open rule close
    pub(super) fn enclosed<T>(
        &mut self,
        open: &'static str,
        rule: impl FnOnce(&mut Self) -> ParseResult<T>,
        close: &'static str,
    ) -> ParseResult<T> {
        self.expect(open)?;
        let inner = self.inside_brackets(close, rule)?;
        self.expect(close)?;
        Ok(inner)
    }

    /// Applies `rule` inside brackets that end with `close`. The innermost decide whether `>` is an operator.
    pub(super) fn inside_brackets<T>(
        &mut self,
        close: &str,
        rule: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let outer = mem::replace(&mut self.in_template_arguments, close == ">");
        let parsed = rule(self);
        self.in_template_arguments = outer;
        parsed
    }

    /// Like [`Self::eat`], but it can also take one `>` off the `>>` that ends nested templates.
    fn eat_closing_bracket(&mut self, close: &str) -> bool {
        if close == ">" && self.peek().text.starts_with(">>") {
            self.tokens[self.at].text = self.peek().text[1..].into();
            return true;
        }
        self.eat(close)
    }

    /// The index of the bracket that closes the next token.
    pub(super) fn closing_bracket(&self) -> ParseResult<usize> {
        let unclosed = || self.error(ParseError::UnclosedBracket(self.peek().text.clone()));
        closing(&self.tokens, self.at).ok_or_else(unclosed)
    }

    pub(super) fn skip_brackets(&mut self) -> ParseResult<()> {
        self.at = self.closing_bracket()? + 1;
        Ok(())
    }

    /// Applies a rule that may recurse, unless the parser is already too deep.
    pub(super) fn nested<T>(
        &mut self,
        rule: impl FnOnce(&mut Self) -> ParseResult<T>,
    ) -> ParseResult<T> {
        if self.depth >= MAX_NESTING {
            return Err(self.error(ParseError::TooDeep));
        }
        self.depth += 1;
        let parsed = rule(self);
        self.depth -= 1;
        parsed
    }

    /// An error at the next token.
    pub(super) fn error(&self, cause: ParseError) -> Spanned<ParseError> {
        cause.at(self.peek().span)
    }

    pub(super) fn unsupported(&self, feature: Unsupported) -> Spanned<ParseError> {
        self.error(ParseError::Unsupported(feature))
    }

    pub(super) fn unexpected(&self, wanted: WantedToken) -> Spanned<ParseError> {
        let token = self.peek();
        let found = match token.kind {
            Kind::Stray => FoundToken::Stray(StrayToken::classify(&token.text)),
            Kind::End => FoundToken::End,
            _ => FoundToken::Text(token.text.clone()),
        };
        self.error(ParseError::Unexpected { wanted, found })
    }
}
