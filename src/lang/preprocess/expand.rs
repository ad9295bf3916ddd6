//! Macro replacement: collects a call's arguments, substitutes them, and scans the result again.

use std::mem;

use rustc_hash::FxHashSet;

use super::error::{MAX_ARGUMENT_DEPTH, MAX_TOKEN_BYTES, PreprocessError, PreprocessResult};
use super::macros::Macro;
use super::{BYTES_PER_TOKEN, Preprocessor};
use crate::lang::cause::ErrorCause;
use crate::lang::token::{Kind, Name, Token, spell, synthesize};
use crate::source::Span;

/// What an expansion shares with those of the arguments inside it.
#[derive(Default)]
struct Expansion {
    /// The macros whose replacement is being scanned. None of them expands again meanwhile.
    active: FxHashSet<Name>,
    /// How many arguments, one inside the other, are being expanded.
    depth: usize,
}

/// The tokens that are still to be scanned.
struct TokenStack<'a> {
    /// The next token is the last. An `End` token marks where the replacement of the macro that it names ends.
    tokens: Vec<Token>,
    expansion: &'a mut Expansion,
}

/// One use of a macro.
struct Invocation<'a> {
    definition: &'a Macro,
    arguments: Vec<Vec<Token>>,
    /// From the macro's name to its closing parenthesis.
    span: Span,
}

impl TokenStack<'_> {
    fn peek(&mut self) -> Option<&Token> {
        while let Some(marker) = self.tokens.pop_if(|token| token.kind == Kind::End) {
            self.expansion.active.remove(&marker.text);
        }
        self.tokens.last()
    }

    fn next(&mut self) -> Option<Token> {
        self.peek()?;
        let mut token = self.tokens.pop()?;
        token.painted |= token.is_word() && self.expansion.active.contains(&token.text);
        Some(token)
    }

    /// Makes `replacement` the next tokens to scan, in place of the macro `name`.
    fn push_replacement(&mut self, name: Token, mut replacement: Vec<Token>) {
        if let Some(first) = replacement.first_mut() {
            first.after_space = name.after_space;
        }
        self.expansion.active.insert(name.text.clone());
        self.tokens.push(Token {
            kind: Kind::End,
            ..name
        });
        self.tokens.extend(replacement.into_iter().rev());
    }

    /// invocation = name ("(" argument,* ")")?
    ///
    /// `None` for a function-like macro with no parenthesis after it, which is then a plain name.
    fn invocation<'m>(
        &mut self,
        name: &Token,
        definition: &'m Macro,
    ) -> PreprocessResult<Option<Invocation<'m>>> {
        let mut invocation = Invocation {
            definition,
            arguments: Vec::new(),
            span: name.span,
        };
        let Some(parameters) = &definition.parameters else {
            return Ok(Some(invocation));
        };
        if !self.peek().is_some_and(|next| next.is("(")) {
            return Ok(None);
        }
        self.next();
        self.read_arguments(&mut invocation, parameters.len())?;
        if invocation.arguments.len() != parameters.len() {
            let error = PreprocessError::WrongArgumentCount {
                name: name.text.clone(),
                wanted: parameters.len(),
                given: invocation.arguments.len(),
            };
            return Err(error.at(invocation.span));
        }
        Ok(Some(invocation))
    }

    /// Reads up to the closing parenthesis. Only parentheses protect a comma.
    fn read_arguments(&mut self, call: &mut Invocation, wanted: usize) -> PreprocessResult<()> {
        let is_variadic = call.definition.is_variadic;
        let takes_the_rest = |index: usize| is_variadic && index + 1 == wanted;
        let mut argument = Vec::new();
        let mut depth = 0;
        loop {
            let Some(token) = self.next() else {
                let name = call.definition.name.clone();
                return Err(PreprocessError::UnclosedArguments(name).at(call.span));
            };
            if depth == 0 && token.is(")") {
                call.span = call.span.to(token.span);
                break;
            }
            if depth == 0 && token.is(",") && !takes_the_rest(call.arguments.len()) {
                call.arguments.push(mem::take(&mut argument));
                continue;
            }
            if token.is("(") || token.is(")") {
                depth += token.nesting();
            }
            argument.push(token);
        }
        // `F()` has one empty argument, unless `F` takes none.
        if wanted > 0 || !argument.is_empty() {
            call.arguments.push(argument);
        }
        // The variable arguments may be left out, comma and all.
        if takes_the_rest(call.arguments.len()) {
            call.arguments.push(Vec::new());
        }
        Ok(())
    }
}

impl Preprocessor {
    /// Replaces every macro in `tokens`.
    pub fn expand(&mut self, tokens: Vec<Token>) -> PreprocessResult<Vec<Token>> {
        self.scan(tokens, &mut Expansion::default())
    }

    fn scan(
        &mut self,
        mut tokens: Vec<Token>,
        expansion: &mut Expansion,
    ) -> PreprocessResult<Vec<Token>> {
        let mut output = Vec::with_capacity(tokens.len());
        tokens.reverse();
        let mut input = TokenStack { tokens, expansion };
        while let Some(token) = input.next() {
            let may_expand = token.is_word() && !token.painted;
            if !may_expand {
                output.push(token);
                continue;
            }
            let Some(definition) = self.macros.get(&token.text).cloned() else {
                output.push(self.predefined_macro(token));
                continue;
            };
            match input.invocation(&token, &definition)? {
                Some(invocation) => {
                    let replacement = self.substitute(&invocation, input.expansion)?;
                    input.push_replacement(token, replacement);
                }
                None => output.push(token),
            }
        }
        Ok(output)
    }

    /// The value of `__LINE__` or `__FILE__`, and any other token as it is.
    fn predefined_macro(&self, token: Token) -> Token {
        let span = token.span;
        match token.text.as_str() {
            "__LINE__" => {
                let shift = self.line_shifts.get(&span.file).unwrap_or(&0);
                let line = i64::from(self.sources.line(span)) + shift;
                Token::new(Kind::Number, line.max(0).to_string(), span)
            }
            "__FILE__" => {
                let name = &self.sources.file(span.file).name;
                Token::new(Kind::String, format!("{name:?}"), span)
            }
            _ => token,
        }
    }

    /// The macro's replacement list with its arguments put in, and `#` and `##` applied.
    fn substitute(
        &mut self,
        invocation: &Invocation,
        expansion: &mut Expansion,
    ) -> PreprocessResult<Vec<Token>> {
        let Invocation {
            definition,
            ref arguments,
            span,
        } = *invocation;
        if expansion.depth > MAX_ARGUMENT_DEPTH {
            return Err(PreprocessError::ArgumentsTooDeep.at(span));
        }
        self.spend(1 + arguments.iter().map(Vec::len).sum::<usize>(), span)?;

        let mut output = Substitution::default();
        // An argument is expanded when it is first needed, and only once.
        let mut expanded = vec![None; arguments.len()];
        let replacement = definition.replacement(arguments);
        let mut rest = replacement.iter().peekable();
        while let Some(token) = rest.next() {
            if token.is("##") {
                output.is_pasting = true;
                continue;
            }
            let parameter = definition.parameter_index(token);
            let is_pasted = output.is_pasting || rest.peek().is_some_and(|next| next.is("##"));
            let mut piece = if token.is("#")
                && let Some(index) = rest
                    .peek()
                    .and_then(|next| definition.parameter_index(next))
            {
                rest.next();
                vec![stringize(&arguments[index], span)]
            } else {
                match parameter {
                    Some(index) if is_pasted => arguments[index].clone(),
                    Some(index) => {
                        self.expand_argument(&arguments[index], &mut expanded[index], expansion)?
                    }
                    None => vec![Token {
                        span,
                        ..token.clone()
                    }],
                }
            };
            self.spend(piece.iter().map(weight).sum(), span)?;
            if let Some(first) = piece.first_mut() {
                first.after_space = token.after_space;
            }
            let is_variable_arguments =
                definition.is_variadic && parameter == Some(arguments.len() - 1);
            output.append(piece, is_variable_arguments, span)?;
        }
        Ok(output.tokens)
    }

    fn expand_argument(
        &mut self,
        argument: &[Token],
        cache: &mut Option<Vec<Token>>,
        expansion: &mut Expansion,
    ) -> PreprocessResult<Vec<Token>> {
        if let Some(expanded) = cache {
            return Ok(expanded.clone());
        }
        expansion.depth += 1;
        let expanded = self.scan(argument.to_vec(), expansion);
        expansion.depth -= 1;
        Ok(cache.insert(expanded?).clone())
    }
}

/// A macro's replacement, as it is put together piece by piece.
#[derive(Default)]
struct Substitution {
    tokens: Vec<Token>,
    /// Whether a `##` stands before the next piece.
    is_pasting: bool,
    /// Whether the last token can be pasted to. It cannot if an empty argument has come since.
    has_left_operand: bool,
}

impl Substitution {
    fn append(
        &mut self,
        mut piece: Vec<Token>,
        is_variable_arguments: bool,
        span: Span,
    ) -> PreprocessResult<()> {
        let is_pasting = mem::take(&mut self.is_pasting);
        let follows_comma = self.tokens.last().is_some_and(|last| last.is(","));
        if is_pasting && is_variable_arguments && follows_comma {
            // GNU's `, ## __VA_ARGS__` pastes nothing, and drops the comma if there are no arguments.
            if piece.is_empty() {
                self.tokens.pop();
            }
        } else if is_pasting && self.has_left_operand && !piece.is_empty() {
            let left = self.tokens.pop().map(|left| left.text).unwrap_or_default();
            let text = format!("{left}{}", piece[0].text);
            if text.len() > MAX_TOKEN_BYTES {
                return Err(PreprocessError::PastedTokenTooLong.at(span));
            }
            piece.splice(..1, synthesize(&text, span));
        }
        self.has_left_operand = !piece.is_empty() || (is_pasting && self.has_left_operand);
        self.tokens.append(&mut piece);
        Ok(())
    }
}

/// The `#` operator.
fn stringize(argument: &[Token], span: Span) -> Token {
    let escaped = spell(argument).replace('\\', "\\\\").replace('"', "\\\"");
    Token::new(Kind::String, format!("\"{escaped}\""), span)
}

/// How many tokens `token` counts as towards the limit.
fn weight(token: &Token) -> usize {
    1 + token.text.len() / BYTES_PER_TOKEN
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::lang::preprocess::tests::{errors, output};

    #[test]
    fn a_macro_never_expands_inside_itself() {
        assert_eq!(output("#define A B + A\n#define B A\nA"), "A + A");
        assert_eq!(output("#define F(x) x\n#define A A 1\nF(A)"), "A 1");
    }

    #[test]
    fn a_replacement_is_scanned_with_what_follows_it() {
        assert_eq!(output("#define F(x) [x]\n#define G F\nG(1) F"), "[ 1 ] F");
    }

    #[test]
    fn an_argument_is_expanded_first_except_beside_a_hash() {
        let macros = "#define N 4\n#define S(x) #x\n#define T(x) S(x)\n#define P(x) x##0\n";
        assert_eq!(output(&format!("{macros}S(N) T(N) P(N)")), r#""N" "4" N0"#);
    }

    #[test]
    fn stringizing_escapes_quotes_and_backslashes() {
        let text = r#"S(a  "\n")"#;
        assert_eq!(
            output(&format!("#define S(x) #x\n{text}")),
            r#""a \"\\n\"""#
        );
    }

    #[test]
    fn pasting_passes_over_empty_arguments() {
        let text = "#define P(a, b, c) x a##b##c\nP(1,,3) P(,,3) P(,,)";
        assert_eq!(output(text), "x 13 x 3 x");
    }

    #[test]
    fn a_comma_can_depend_on_the_variable_arguments() {
        let gnu = "#define F(a, ...) a, ##__VA_ARGS__\nF(1); F(1, 2, 3)";
        assert_eq!(output(gnu), "1 ; 1 , 2 , 3");
        let standard = "#define F(a, ...) a __VA_OPT__(,) __VA_ARGS__\nF(1); F(1, 2)";
        assert_eq!(output(standard), "1 ; 1 , 2");
    }

    #[test]
    fn only_parentheses_protect_a_comma() {
        assert_eq!(output("#define F(x) x\nF((1, 2))"), "( 1 , 2 )");
        let expected = PreprocessError::WrongArgumentCount {
            name: "F".into(),
            wanted: 1,
            given: 2,
        };
        assert_eq!(errors("#define F(x) x\nF({1, 2})"), [expected]);
    }
}
