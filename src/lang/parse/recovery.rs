//! Error recovery: steps over what does not parse, by its brackets alone, and keeps what can be told of it.

use std::mem;
use std::rc::Rc;

use super::Parser;
use super::error::{ParseError, ParseResult, WantedToken};
use super::keyword::Keyword;
use super::syntax::{Decl, InvalidDecl, Stmt, StmtKind};
use crate::lang::cause::{ErrorCause, Spanned};
use crate::lang::token::{Kind, Name, Token, closing};

/// At the start of a line, each of these most likely starts a declaration that a kernel may need.
const DECLARATION_STARTS: &[&str] = &["__global__", "__kernel", "__device__", "template"];
/// What can follow the name that a declaration declares.
const AFTER_DECLARED_NAME: &[&str] = &["(", "{", ";", "=", "[", ":", ","];
/// A member that starts with one of these takes no room in its struct.
const NON_FIELD_STARTS: &[&str] = &["friend", "using", "typedef", "static", "template"];

impl Parser {
    /// Takes the `;` that ends a declaration.
    pub(super) fn semicolon(&mut self) -> ParseResult<()> {
        if self.eat(";") {
            return Ok(());
        }
        let next = self.peek();
        let ends_here = next.starts_line || next.is("}") || self.at_end();
        if !ends_here || next.kind == Kind::Stray {
            return Err(self.unexpected(WantedToken::Exactly(";")));
        }
        Err(ParseError::MissingSemicolon.at(self.previous().span))
    }

    /// Takes the `;` that ends a statement. If only that is missing, the error is noted and the statement kept.
    pub(super) fn statement_semicolon(&mut self) -> ParseResult<()> {
        match self.semicolon() {
            Err(error) if *error.cause == ParseError::MissingSemicolon => {
                self.missing_semicolons.push(error);
                Ok(())
            }
            result => result,
        }
    }

    /// Steps over the statement that starts at `start`, and that failed at the next token.
    pub(super) fn recover_statement(&mut self, start: usize, error: Spanned<ParseError>) -> Stmt {
        let failed_at = mem::replace(&mut self.at, start);
        // A `for` has semicolons inside its parentheses.
        let is_for = self.is("for");
        while !self.is("}") && !self.at_end() {
            if self.is("{") || (is_for && self.is("(")) {
                self.at = closing(&self.tokens, self.at).unwrap_or(self.at);
            }
            let may_end = self.advance().is_any(&[";", "}"]);
            let goes_on = self.peek().is_any(&["else", ";", ")", ","]);
            if may_end && !goes_on && self.at > failed_at {
                break;
            }
        }
        let words = self.tokens[start..self.at]
            .iter()
            .filter(|token| token.is_word())
            .map(|token| token.text.clone())
            .collect();
        Stmt {
            kind: StmtKind::Invalid { error, words },
            span: self.token(start).span,
        }
    }

    /// Steps over the declaration that starts at `start`, and that failed at the next token.
    pub(super) fn recover_declaration(&mut self, start: usize, error: Spanned<ParseError>) -> Decl {
        self.skip_declaration(start);
        let tokens = &self.tokens[start..self.at];
        let outline = outline(tokens);
        let mut names = self.names_before(&outline, AFTER_DECLARED_NAME);
        names.extend(function_pointer_name(tokens));
        Decl::Invalid(Rc::new(InvalidDecl {
            names,
            kernel: self.kernel_name(&outline),
            may_be_field: may_be_field(&outline, &error.cause),
            error,
        }))
    }

    /// Moves to the end of the declaration that starts at `start`.
    pub(super) fn skip_declaration(&mut self, start: usize) {
        self.at = self.end_of_declaration(start);
    }

    fn end_of_declaration(&self, start: usize) -> usize {
        let mut index = start;
        let mut has_parentheses = false;
        loop {
            let token = self.token(index);
            if token.kind == Kind::End {
                return index;
            }
            // An unknown macro's call has no `;` after it, and must not take the next kernel with it.
            let starts_another = token.starts_line && token.is_any(DECLARATION_STARTS);
            if starts_another && has_parentheses && index >= self.at {
                return index;
            }
            match token.text.as_str() {
                ";" => return index + 1,
                // This ends the enclosing struct or namespace, unless it is itself the mistake.
                "}" => return index.max(start + 1),
                "(" => has_parentheses = true,
                "{" => {
                    let Some(close) = closing(&self.tokens, index) else {
                        return self.tokens.len() - 1;
                    };
                    let goes_on = self.token(close + 1).is_any(&[";", ",", "{", ")"]);
                    let is_function_body = has_parentheses && !goes_on;
                    if is_function_body {
                        return close + 1;
                    }
                    index = close;
                }
                _ => {}
            }
            index += 1;
        }
    }

    /// The identifiers that have one of `followers` right after them.
    fn names_before(&self, tokens: &[&Token], followers: &[&str]) -> Vec<Name> {
        let is_identifier = |token: &Token| token.is_word() && !self.is_keyword(&token.text);
        tokens
            .windows(2)
            .filter(|pair| is_identifier(pair[0]) && pair[1].is_any(followers))
            .map(|pair| pair[0].text.clone())
            .collect()
    }

    fn kernel_name(&self, outline: &[&Token]) -> Option<Name> {
        let is_marker = |token: &&Token| self.keyword(&token.text) == Some(Keyword::Kernel);
        let marker = outline.iter().position(is_marker)?;
        let called = self.names_before(&outline[marker..], &["("]);
        called.into_iter().next()
    }
}

/// The tokens that are inside no brackets, the outermost brackets themselves included.
fn outline(tokens: &[Token]) -> Vec<&Token> {
    let mut outline = Vec::new();
    let mut depth = 0;
    for token in tokens {
        let depth_after = depth + token.nesting();
        if depth.min(depth_after) == 0 {
            outline.push(token);
        }
        depth = depth_after;
    }
    outline
}

/// The `f` in `(*f)`.
fn function_pointer_name(tokens: &[Token]) -> Option<Name> {
    tokens.windows(4).find_map(|window| match window {
        [open, star, name, close] if open.is("(") && star.is("*") && close.is(")") => {
            Some(name.text.clone())
        }
        _ => None,
    })
}

fn may_be_field(outline: &[&Token], cause: &ParseError) -> bool {
    if (outline.first()).is_some_and(|first| first.is_any(NON_FIELD_STARTS)) {
        return false;
    }
    let mut pairs = outline.windows(2);
    let is_method = pairs.any(|pair| pair[1].is("(") && !pair[0].is(")"));
    // A struct cannot be used without its virtual function or destructor, so those spoil it as a field does.
    !is_method || cause.is_unsupported()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::lang::Dialect;
    use crate::lang::parse::tests::parse;

    #[track_caller]
    fn invalid(text: &str) -> Rc<InvalidDecl> {
        match parse(Dialect::Cuda, text).remove(0) {
            Decl::Invalid(invalid) => invalid,
            other => panic!("{other:?}"),
        }
    }

    #[test]
    fn host_code_that_does_not_parse_leaves_the_next_kernel_whole() {
        for host in [
            "void f(int @) { { ; } }",
            "REGISTER(a, 1)",
            "int @[] = {1};",
        ] {
            let text = format!("{host}\n__global__ void k() {{}}");
            let declarations = parse(Dialect::Cuda, &text);
            let is_whole = matches!(&declarations[..], [Decl::Invalid(_), Decl::Function(_)]);
            assert!(is_whole, "{host}");
        }
    }

    #[test]
    fn an_invalid_declaration_keeps_its_names() {
        assert_eq!(invalid("int @ a @, b = f(c), d[2];").names, ["b", "f", "d"]);
        assert_eq!(invalid("int (*op)(int);").names, ["op"]);
        let kernel = invalid("__global__ void __launch_bounds__(1) k(int @) {}");
        assert_eq!(kernel.kernel.as_deref(), Some("k"));
    }

    #[test]
    fn only_data_and_unsupported_methods_spoil_a_struct() {
        assert!(invalid("int bits : 3;").may_be_field);
        assert!(invalid("virtual void f();").may_be_field);
        assert!(!invalid("void f(int @);").may_be_field);
        assert!(!invalid("static int @;").may_be_field);
    }
}
