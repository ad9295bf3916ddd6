//! The C preprocessor: reads a file line by line, obeys its directives and expands its macros.
//!
//! Every token keeps the place where the user wrote it.

mod bundle;
mod condition;
mod conditional;
mod error;
mod expand;
mod include;
mod macros;
mod pragma_pack;

use std::mem;
use std::path::Path;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::cause::{ErrorCause, Spanned};
use super::token::{Kind, Name, StrayToken, Token, lex, spell};
use crate::source::{Sources, Span};
pub use bundle::HeaderBundle;
use conditional::IfSection;
use error::{MAX_TOKENS, PreprocessError, PreprocessResult};
pub use include::HeaderSearch;
use include::Headers;
use macros::Macro;
use pragma_pack::PragmaPack;

/// Long comments and long names take time too, so this many bytes count as a token towards the limit.
const BYTES_PER_TOKEN: usize = 16;

pub struct Preprocessor {
    pub sources: Sources,
    pub errors: Vec<Spanned<PreprocessError>>,
    macros: FxHashMap<Name, Rc<Macro>>,
    headers: Headers,
    pragma_pack: PragmaPack,
    /// For each file, what `#line` adds to `__LINE__`. Messages and traces keep to the file's own lines.
    line_shifts: FxHashMap<u32, i64>,
    tokens_spent: usize,
}

#[derive(Clone)]
pub struct MacroTable(FxHashMap<Name, Rc<Macro>>);

/// A file that is being read.
#[derive(Clone, Copy)]
struct OpenFile<'a> {
    id: u32,
    /// Where its headers are looked for first.
    folder: Option<&'a Path>,
    /// How many `#include`s lead to it.
    depth: usize,
}

/// directive = "#" name operand*
#[derive(Clone, Copy)]
struct Directive<'a> {
    name: &'a Token,
    operands: &'a [Token],
}

impl Directive<'_> {
    fn is_pragma(&self, word: &str) -> bool {
        self.name.is("pragma") && self.operands.first().is_some_and(|first| first.is(word))
    }

    /// Whether the lines above must be expanded before it is obeyed.
    ///
    /// Most pragmas change nothing, and `#pragma unroll` may stand in the middle of a macro's arguments.
    fn ends_text(&self) -> bool {
        !self.name.is("pragma") || self.is_pragma("pack")
    }
}

impl Preprocessor {
    pub fn new(sources: Sources, search: HeaderSearch) -> Self {
        Preprocessor {
            sources,
            errors: Vec::new(),
            macros: FxHashMap::default(),
            headers: Headers::new(search),
            pragma_pack: PragmaPack::default(),
            line_shifts: FxHashMap::default(),
            tokens_spent: 0,
        }
    }

    /// The tokens of `file` after preprocessing. Its headers are looked for in `folder` first.
    ///
    /// Errors are left in `self.errors`.
    pub fn run(&mut self, file: u32, folder: Option<&Path>) -> Vec<Token> {
        let file = OpenFile {
            id: file,
            folder,
            depth: 0,
        };
        let mut output = Vec::new();
        if let Err(error) = self.read_file(file, &mut output) {
            self.errors.push(error);
        }
        output
    }

    /// The macros that are defined now.
    pub fn macros(&self) -> MacroTable {
        MacroTable(self.macros.clone())
    }

    /// Like [`Self::run`], but `file` sees only the macros of `table`, and those that it defines end with it.
    pub fn run_apart(&mut self, file: u32, folder: Option<&Path>, table: MacroTable) -> Vec<Token> {
        let macros = mem::replace(&mut self.macros, table.0);
        let pragma_pack = mem::take(&mut self.pragma_pack);
        let tokens = self.run(file, folder);
        self.macros = macros;
        self.pragma_pack = pragma_pack;
        tokens
    }

    pub fn macro_names(&self) -> impl Iterator<Item = &Name> {
        self.macros.keys()
    }

    /// preprocessing-file = (directive | text-line)*
    fn read_file(&mut self, file: OpenFile, output: &mut Vec<Token>) -> PreprocessResult<()> {
        let tokens = self.lex_file(file.id)?;
        let mut sections: Vec<IfSection> = Vec::new();
        // A macro's arguments may span lines, so text lines are gathered and expanded together.
        let mut text = Vec::new();
        for line in tokens.chunk_by(|_, next| !next.starts_line) {
            let is_active = sections.last().is_none_or(IfSection::is_active);
            if !line[0].is("#") {
                if is_active && !is_markup(line) {
                    text.extend_from_slice(line);
                }
                continue;
            }
            let [_, name, operands @ ..] = line else {
                continue;
            };
            let directive = Directive { name, operands };
            if let Ok(conditional) = name.text.parse() {
                self.conditional_directive(conditional, directive, &mut sections)?;
            } else if is_active {
                if directive.ends_text() {
                    self.emit(mem::take(&mut text), output)?;
                }
                self.control_line(directive, file, output)?;
            }
        }
        if let Some(section) = sections.last() {
            return Err(PreprocessError::UnclosedIf.at(section.span));
        }
        self.emit(text, output)
    }

    fn lex_file(&mut self, file: u32) -> PreprocessResult<Vec<Token>> {
        let text = &self.sources.file(file).text;
        let tokens = lex(text, file, 0);
        let Some(last) = tokens.last() else {
            return Ok(tokens);
        };
        self.spend(tokens.len().max(text.len() / BYTES_PER_TOKEN), last.span)?;
        if last.kind == Kind::Stray && last.text.starts_with("/*") {
            return Err(PreprocessError::Stray(StrayToken::UnclosedComment).at(last.span));
        }
        Ok(tokens)
    }

    /// Expands some text lines, and adds them to `output`.
    fn emit(&mut self, text: Vec<Token>, output: &mut Vec<Token>) -> PreprocessResult<()> {
        let expanded = self.expand(text)?;
        let tokens = self.pragma_pack.apply(expanded);
        if output.is_empty() {
            // Most files are one run of text, which need not be copied.
            *output = tokens;
        } else {
            output.extend(tokens);
        }
        Ok(())
    }

    /// control-line = "#" ("include" | "define" | "undef" | "line" | "error" | "pragma") operand*
    ///
    /// A mistake that leaves the rest of the file readable goes to `self.errors`, and is not returned.
    fn control_line(
        &mut self,
        directive: Directive,
        file: OpenFile,
        output: &mut Vec<Token>,
    ) -> PreprocessResult<()> {
        let Directive { name, operands } = directive;
        match name.text.as_str() {
            "include" | "include_next" | "import" => self.include(directive, file, output)?,
            "define" => match Macro::parse(operands) {
                Some(definition) => {
                    let name = definition.name.clone();
                    self.macros.insert(name, Rc::new(definition));
                }
                None => self.report(PreprocessError::MalformedDefine, name),
            },
            "undef" if !operands.is_empty() => {
                self.macros.remove(&operands[0].text);
            }
            "line" => self.renumber_lines(directive)?,
            "error" => self.report(PreprocessError::ErrorDirective(spell(operands)), name),
            "pragma" => self.pragma(directive, file),
            "warning" | "ident" => {}
            // Another preprocessor's output has lines such as `# 12 "file.cu"`.
            _ if name.kind == Kind::Number => {}
            _ => self.report(PreprocessError::UnknownDirective(name.text.clone()), name),
        }
        Ok(())
    }

    fn pragma(&mut self, directive: Directive, file: OpenFile) {
        if directive.is_pragma("once") {
            self.headers.read_only_once(file.id);
        } else if directive.is_pragma("pack") {
            self.pragma_pack.obey(directive.operands);
        }
    }

    /// line-directive = "#" "line" number string?
    fn renumber_lines(&mut self, directive: Directive) -> PreprocessResult<()> {
        let operands = self.expand(directive.operands.to_vec())?;
        if let Some(first) = operands.first()
            && let Ok(number) = first.text.parse::<u32>()
        {
            let span = directive.name.span;
            let next_line = i64::from(self.sources.line(span)) + 1;
            let shift = i64::from(number) - next_line;
            self.line_shifts.insert(span.file, shift);
        }
        Ok(())
    }

    fn report(&mut self, error: PreprocessError, token: &Token) {
        self.errors.push(error.at(token.span));
    }

    /// Counts `tokens` towards the limit.
    fn spend(&mut self, tokens: usize, span: Span) -> PreprocessResult<()> {
        self.tokens_spent += tokens;
        if self.tokens_spent > MAX_TOKENS {
            return Err(PreprocessError::TooManyTokens.at(span));
        }
        Ok(())
    }
}

/// Whether `line` is a notebook's `%%writefile`, or the fence round a forum's code.
fn is_markup(line: &[Token]) -> bool {
    let [first, second, ..] = line else {
        return false;
    };
    first.is_any(&["%", "`"]) && second.text == first.text
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The text after preprocessing with a space between each two tokens, or the errors.
    pub fn preprocess_in(
        folder: Option<&Path>,
        text: &str,
    ) -> Result<String, Vec<PreprocessError>> {
        let mut sources = Sources::default();
        let file = sources.add("test.cu", text.into(), false);
        let mut preprocessor = Preprocessor::new(sources, HeaderSearch::default());
        let tokens = preprocessor.run(file, folder);
        if !preprocessor.errors.is_empty() {
            let errors = preprocessor.errors.into_iter();
            return Err(errors.map(|error| *error.cause).collect());
        }
        let texts: Vec<&str> = tokens.iter().map(|token| token.text.as_str()).collect();
        Ok(texts.join(" "))
    }

    #[track_caller]
    pub fn output(text: &str) -> String {
        preprocess_in(None, text).unwrap()
    }

    #[track_caller]
    pub fn errors(text: &str) -> Vec<PreprocessError> {
        preprocess_in(None, text).unwrap_err()
    }

    #[test]
    fn a_macro_holds_from_its_define_to_its_undef() {
        assert_eq!(output("A\n#define A 1\nA\n#undef A\nA"), "A 1 A");
    }

    #[test]
    fn a_pragma_may_stand_inside_a_macros_arguments() {
        assert_eq!(output("#define F(x) x\nF(a\n#pragma unroll\nb)"), "a b");
    }

    #[test]
    fn line_renumbers_the_lines_after_it() {
        assert_eq!(output("__LINE__\n#line 50\n\n__LINE__"), "1 51");
    }

    #[test]
    fn markup_round_pasted_code_is_dropped() {
        assert_eq!(output("%%writefile a.cu\n```cuda\nx\n#\n```"), "x");
    }

    #[test]
    fn several_bad_directives_are_reported_at_once() {
        let expected = [
            PreprocessError::UnknownDirective("defne".into()),
            PreprocessError::ErrorDirective("no way".into()),
        ];
        assert_eq!(errors("#defne A\n#error no way"), expected);
    }
}
