//! The C preprocessor: directives and headers. Tokens keep the place where the user wrote them.

mod condition;
mod macros;
mod packing;

use std::path::{Path, PathBuf};
use std::rc::Rc;

use rustc_hash::{FxHashMap as HashMap, FxHashSet as HashSet};

use super::token::{Kind, Name, Token, lex, span_of, spell};
use crate::source::{Diagnostic, Result, Sources, Span, read_text};
use macros::Macro;
use packing::Packing;

const MAX_INCLUDE_DEPTH: usize = 64;
/// Counts tokens read from files and made by macros, so that it bounds both time and memory.
const MAX_TOKENS: usize = 4_000_000;

pub struct Preprocessor {
    pub sources: Sources,
    pub errors: Vec<Diagnostic>,
    /// Headers that were not found. They matter only if a name turns out to be missing.
    pub missing_headers: Vec<String>,
    include_folders: Vec<PathBuf>,
    pub confined_to: Option<PathBuf>,
    macros: HashMap<Name, Rc<Macro>>,
    headers: HashMap<PathBuf, u32>,
    read_once: HashSet<u32>,
    packing: Packing,
    tokens_made: usize,
    /// For each file, what `#line` adds to `__LINE__`. Messages and traces keep to the file's own lines.
    line_shifts: HashMap<u32, i64>,
}

/// One open `#if`.
struct Conditional {
    span: Span,
    active: bool,
    /// No later branch may be taken.
    settled: bool,
}

impl Preprocessor {
    pub fn new(sources: Sources, include_folders: Vec<PathBuf>) -> Self {
        Preprocessor {
            sources,
            errors: Vec::new(),
            missing_headers: Vec::new(),
            include_folders,
            confined_to: None,
            macros: HashMap::default(),
            headers: HashMap::default(),
            read_once: HashSet::default(),
            packing: Packing::default(),
            tokens_made: 0,
            line_shifts: HashMap::default(),
        }
    }

    fn renumber(&mut self, directive: &Token, rest: &[Token]) -> Result<(), Diagnostic> {
        if let Some(next) = self
            .expand(rest.to_vec())?
            .first()
            .and_then(|number| number.text.parse::<u32>().ok())
        {
            self.line_shifts.insert(
                directive.span.file,
                i64::from(next) - i64::from(self.sources.line(directive.span)) - 1,
            );
        }
        Ok(())
    }

    pub fn macro_names(&self) -> impl Iterator<Item = &Name> {
        self.macros.keys()
    }

    /// The tokens of `file` after preprocessing. Its quoted headers are looked for in `folder` first.
    pub fn run(&mut self, file: u32, folder: Option<&Path>) -> Vec<Token> {
        let mut output = Vec::new();
        if let Err(error) = self.file(file, folder, 0, &mut output) {
            self.errors.push(error);
        }
        output
    }

    fn file(
        &mut self,
        file: u32,
        folder: Option<&Path>,
        depth: usize,
        output: &mut Vec<Token>,
    ) -> Result<(), Diagnostic> {
        let tokens = lex(&self.sources.file(file).text, file, 0);
        if let Some(last) = tokens.last() {
            self.spend(
                tokens.len().max(self.sources.file(file).text.len() / 16),
                last.span,
            )?;
            if last.kind == Kind::Stray && last.text.starts_with("/*") {
                return Err(last.stray_error());
            }
        }
        let mut open: Vec<Conditional> = Vec::new();
        let mut pending = Vec::new();
        for line in tokens.chunk_by(|_, next| !next.starts_line) {
            let active = open.last().is_none_or(|conditional| conditional.active);
            match line {
                [hash, name, rest @ ..] if hash.is("#") => {
                    if self.conditional(name, rest, &mut open)? || !active {
                        continue;
                    }
                    if !name.is("pragma") || rest.first().is_some_and(|word| word.is("pack")) {
                        self.flush(&mut pending, output)?;
                    }
                    match name.text.as_str() {
                        "line" => self.renumber(name, rest)?,
                        "include" | "include_next" | "import" => {
                            self.include(name, rest, folder, depth, output)?
                        }
                        _ => self
                            .directive(name, rest)
                            .unwrap_or_else(|error| self.errors.push(error)),
                    }
                }
                [hash] if hash.is("#") => {}
                // A notebook's `%%writefile`, and the fence round a forum's code.
                [first, second, ..]
                    if first.is("%") && second.is("%") || first.is("`") && second.is("`") => {}
                _ if active => pending.extend_from_slice(line),
                _ => {}
            }
        }
        if let Some(conditional) = open.last() {
            return Err(
                Diagnostic::at(conditional.span, "this `#if` is never closed").help("add `#endif`"),
            );
        }
        self.flush(&mut pending, output)
    }

    fn flush(
        &mut self,
        pending: &mut Vec<Token>,
        output: &mut Vec<Token>,
    ) -> Result<(), Diagnostic> {
        let tokens = self.expand(std::mem::take(pending))?;
        match self.packing.apply(tokens) {
            tokens if output.is_empty() => *output = tokens,
            tokens => output.extend(tokens),
        }
        Ok(())
    }

    /// Handles `#if` and its relatives; false for any other directive.
    fn conditional(
        &mut self,
        name: &Token,
        rest: &[Token],
        open: &mut Vec<Conditional>,
    ) -> Result<bool, Diagnostic> {
        let word = name.text.as_str();
        if matches!(word, "if" | "ifdef" | "ifndef") {
            let settled = open.last().is_some_and(|outer| !outer.active);
            open.push(Conditional {
                span: name.span,
                active: false,
                settled,
            });
        } else if !matches!(word, "elif" | "elifdef" | "elifndef" | "else" | "endif") {
            return Ok(false);
        }
        let Some(innermost) = open.last_mut() else {
            return Err(
                Diagnostic::at(name.span, format!("`#{word}` has no `#if` before it"))
                    .help("remove it, or add the `#if`"),
            );
        };
        let defined = rest
            .first()
            .is_some_and(|token| self.macros.contains_key(&token.text));
        innermost.active = match word {
            _ if innermost.settled => false,
            "if" | "elif" => self.condition(name, rest)?,
            "ifdef" | "elifdef" => defined,
            "ifndef" | "elifndef" => !defined,
            _ => true,
        };
        innermost.settled |= innermost.active;
        if word == "endif" {
            open.pop();
        }
        Ok(true)
    }

    fn directive(&mut self, name: &Token, rest: &[Token]) -> Result<(), Diagnostic> {
        match (name.text.as_str(), rest.first()) {
            ("define", _) => {
                let (name, definition) = Macro::parse(name.span, rest)?;
                self.macros.insert(name, Rc::new(definition));
            }
            ("undef", Some(target)) => drop(self.macros.remove(&target.text)),
            ("pragma", Some(once)) if once.is("once") => {
                self.read_once.insert(once.span.file);
            }
            ("pragma", Some(pack)) if pack.is("pack") => self.packing.set(rest),
            ("error", _) => {
                let error = Diagnostic::at(name.span, format!("#error {}", spell(rest)));
                return Err(
                    error.help("if the file expects a macro, define it with `-D NAME=VALUE`")
                );
            }
            ("pragma" | "warning" | "ident", _) => {}
            _ if name.kind == Kind::Number => {}
            (word, _) => {
                let error = Diagnostic::at(
                    name.span,
                    format!("`#{word}` is not a preprocessor directive"),
                );
                return Err(error.help("check its spelling; a comment starts with `//`"));
            }
        }
        Ok(())
    }

    fn include(
        &mut self,
        directive: &Token,
        rest: &[Token],
        folder: Option<&Path>,
        depth: usize,
        output: &mut Vec<Token>,
    ) -> Result<(), Diagnostic> {
        let span = span_of(rest).unwrap_or(directive.span);
        let written = match rest.first() {
            Some(first) if first.is_word() => spell(&self.expand(rest.to_vec())?),
            Some(first) if first.kind == Kind::Stray => return Err(first.stray_error()),
            _ => spell(rest),
        };
        let name = written
            .split(['"', '<', '>'])
            .nth(1)
            .unwrap_or("")
            .replace('\\', "/");
        let Some(path) = self.find_header(&name, folder) else {
            if !is_standard(&name) && !self.missing_headers.contains(&name) {
                self.missing_headers.push(name);
            }
            return Ok(());
        };
        if depth >= MAX_INCLUDE_DEPTH {
            let error = Diagnostic::at(
                span,
                format!("headers are nested more than {MAX_INCLUDE_DEPTH} deep"),
            );
            return Err(
                error.help("a header probably includes itself: start it with `#pragma once`")
            );
        }
        let key = path.canonicalize().unwrap_or_else(|_| path.clone());
        let file = match self.headers.get(&key) {
            Some(&file) => file,
            None => {
                let text = read_text(&path).map_err(|mut error| Diagnostic {
                    span: Some(span),
                    ..error.diagnostics.remove(0)
                })?;
                *self
                    .headers
                    .entry(key)
                    .or_insert(self.sources.add(&name, text, false))
            }
        };
        if self.read_once.contains(&file) {
            Ok(())
        } else {
            self.file(file, path.parent(), depth + 1, output)
        }
    }

    fn find_header(&self, name: &str, folder: Option<&Path>) -> Option<PathBuf> {
        let folders = folder
            .into_iter()
            .chain(self.include_folders.iter().map(PathBuf::as_path));
        let is_allowed = |path: &PathBuf| {
            self.confined_to
                .as_ref()
                .is_none_or(|folder| crate::source::is_inside(path, folder))
        };
        folders
            .map(|folder| folder.join(name))
            .find(|path| path.is_file() && is_allowed(path))
    }

    fn spend(&mut self, tokens: usize, span: Span) -> Result<(), Diagnostic> {
        self.tokens_made += tokens;
        if self.tokens_made <= MAX_TOKENS {
            return Ok(());
        }
        let error = Diagnostic::at(
            span,
            "macros and headers expand to more than the limit of 4 million tokens",
        );
        Err(error
            .help("look for macros that multiply each other, or a header that includes itself"))
    }
}

/// Whether a header belongs to C, C++ or the toolkits, whose useful parts are built in.
fn is_standard(name: &str) -> bool {
    const PREFIXES: &str = "std math. float. limits. assert. string. time. unistd. inttypes. errno. ctype. omp. sys/ \
        cuda. cuda_runtime device_ cooperative_groups vector_ math_ CL/ OpenCL/";
    !name.contains('.')
        || PREFIXES
            .split_whitespace()
            .any(|prefix| name.starts_with(prefix))
}
