//! One file on its way through the front end. Kernels are typed as a launch asks for them.

use std::path::PathBuf;

use super::fragment::{self, Fragment};
use super::parse::Parser;
use super::preprocess::Preprocessor;
use super::scalar::Value;
use super::syntax::Decl;
use super::token::{Kind, Name, Token, lex};
use super::tree::{FunctionId, Program, VariableId};
use super::typing::Typer;
use super::{Dialect, Kernel};
use crate::source::{Diagnostic, Error, Result, Sources, Span};

const MAX_ERRORS_SHOWN: usize = 10;
/// The library is read right after the user's file is added. What it holds has no sites.
pub const LIBRARY_FILE: u32 = 1;

/// A kernel file, and how to read it.
#[derive(Clone, Debug, Default)]
pub struct Input {
    pub name: String,
    pub text: String,
    /// Where its headers and data files are. `None` for a text that may read no files.
    pub folder: Option<PathBuf>,
    /// `NAME` or `NAME=VALUE`.
    pub defines: Vec<String>,
    pub include_folders: Vec<PathBuf>,
    /// Headers outside this folder count as missing.
    pub confined_to: Option<PathBuf>,
}

pub struct Unit {
    preprocessor: Preprocessor,
    parser: Parser,
    typer: Typer,
    /// The file after preprocessing, host code included.
    pub tokens: Vec<Token>,
    /// Set if the file held no kernel, and one was made from what it did hold.
    pub fragment: Option<Fragment>,
}

impl Unit {
    /// `cuda_arch` is the value of `__CUDA_ARCH__`.
    pub fn new(input: &Input, cuda_arch: u32) -> Result<Unit> {
        let dialect = Dialect::detect(&input.name, &input.text);
        let mut sources = Sources::default();
        sources.add(&input.name, input.text.clone(), false);
        let mut preprocessor = Preprocessor::new(sources, input.include_folders.clone());
        preprocessor.confined_to.clone_from(&input.confined_to);
        let own = match dialect {
            Dialect::OpenCl => include_str!("../../cl/library/opencl.h").to_string(),
            Dialect::Cuda => format!(
                "#define __CUDA_ARCH__ {cuda_arch}\n{}",
                include_str!("../../cl/library/cuda.h")
            ),
        };
        let library = preprocessor.sources.add(
            "built-in library",
            [include_str!("../../cl/library/common.h"), &own].concat(),
            true,
        );
        let library = preprocessor.run(library, None);
        let defines = input
            .defines
            .iter()
            .map(|define| define.split_once('=').unwrap_or((define, "1")));
        let defines = preprocessor.sources.add(
            "-D",
            defines
                .map(|(name, value)| format!("#define {name} {value}\n"))
                .collect(),
            false,
        );
        preprocessor.run(defines, None);
        let tokens = preprocessor.run(0, input.folder.as_deref());
        if !preprocessor.errors.is_empty() {
            return Err(error(preprocessor.errors, &preprocessor.sources));
        }

        let mut parser = Parser::new(dialect);
        let library = parser.library(library);
        let type_file = |parser: &mut Parser, tokens: Vec<Token>| {
            let items = parser.file(tokens);
            let mut typer = Typer::new(dialect, &library, &items);
            typer
                .errors
                .extend(items.iter().filter_map(|item| fatal_error(item, dialect)));
            typer.macros = preprocessor.macro_names().cloned().collect();
            typer.missing_headers = preprocessor.missing_headers.clone();
            typer
        };
        let unused_parser = parser.clone();
        let tokens = fragment::fill_gaps(tokens, &preprocessor.sources);
        let mut typer = type_file(&mut parser, tokens.clone());
        let mut fragment = None;
        if typer.kernels().is_empty() {
            misplaced_kernel(&tokens).map_or(Ok(()), |misplaced| {
                Err(error(vec![misplaced], &preprocessor.sources))
            })?;
            let wrapped = fragment::wrap(
                &tokens,
                dialect,
                &preprocessor.sources,
                &unused_parser,
                type_file,
            );
            let (made, wrapped_parser, wrapped_typer) = wrapped.map_err(|errors| {
                let is_pseudo_code = !errors.is_empty();
                Error {
                    is_pseudo_code,
                    ..error(
                        if is_pseudo_code {
                            errors
                        } else {
                            no_kernel(&typer)
                        },
                        &preprocessor.sources,
                    )
                }
            })?;
            (fragment, parser, typer) = (Some(made), wrapped_parser, wrapped_typer);
        }
        Ok(Unit {
            preprocessor,
            parser,
            typer,
            tokens,
            fragment,
        })
    }

    pub fn sources(&self) -> &Sources {
        &self.preprocessor.sources
    }

    pub fn program(&self) -> &Program {
        &self.typer.program
    }

    pub fn kernels(&self) -> &[Kernel] {
        self.typer.kernels()
    }

    pub fn old_warp_calls(&self) -> &[(Name, Span)] {
        &self.typer.old_warp_calls
    }

    pub fn declares(&self, name: &str) -> bool {
        self.typer.declares(name) || self.parser.is_reserved(name)
    }

    /// Adds a text that errors can point into, such as a flag's value, and gives its tokens.
    pub fn add_text(&mut self, name: &str, text: &str) -> Vec<Token> {
        lex(
            text,
            self.preprocessor.sources.add(name, text.into(), false),
            0,
        )
    }

    pub fn fail(&self, diagnostic: Diagnostic) -> Error {
        error(vec![diagnostic], self.sources())
    }

    /// Types the kernel that `name` spells, with any template arguments.
    pub fn kernel(&mut self, name: &[Token], place: Span) -> Result<FunctionId> {
        let path = self
            .preprocessor
            .expand(name.to_vec())
            .and_then(|tokens| self.parser.whole_path(&tokens, place));
        let path = path.map_err(|diagnostic| self.fail(diagnostic))?;
        let kernel = self.typer.kernel(&path);
        kernel.ok_or_else(|| error(std::mem::take(&mut self.typer.errors), self.sources()))
    }

    /// Evaluates `tokens` with the file's macros and constants.
    pub fn constant(&mut self, tokens: &[Token], place: Span) -> Result<Value, Diagnostic> {
        let tokens = self.preprocessor.expand(tokens.to_vec())?;
        self.typer
            .launch_constant(&self.parser.whole_expression(&tokens, place)?)
    }

    pub fn device_variable(&mut self, name: &Token) -> Option<VariableId> {
        self.typer.device_variable(&name.text, name.span)
    }

    pub fn finish(self) -> (Program, Sources) {
        (self.typer.program, self.preprocessor.sources)
    }
}

/// Host code may be anything, but a `.cl` file has none, and an extra `}` cuts a kernel short unnoticed.
fn fatal_error(item: &Decl, dialect: Dialect) -> Option<Diagnostic> {
    let Decl::Broken(broken) = item else {
        return None;
    };
    let message = &broken.error.message;
    let is_mistake = dialect == Dialect::OpenCl
        && !message.contains("does not support")
        && broken.kernel.is_none();
    (broken.error.span?.file == 0 && (is_mistake || message.contains("closes nothing")))
        .then(|| broken.error.clone())
}

/// A kernel that is there, but not as one.
fn misplaced_kernel(tokens: &[Token]) -> Option<Diagnostic> {
    if let Some(text) = tokens
        .iter()
        .find(|token| token.kind == Kind::String && token.text.contains("kernel void"))
    {
        return Some(
            Diagnostic::at(text.span, "this kernel is inside a string of the host's")
                .help("copy its text, without the quotes, into a `.cl` file"),
        );
    }
    let is_launched = |name: &Token| {
        tokens
            .windows(2)
            .any(|pair| pair[0].text == name.text && pair[1].is("<<<"))
    };
    let is_misspelt = |word: &Token| word.text.trim_matches('_') == "global";
    let heads = tokens
        .windows(3)
        .enumerate()
        .filter(|(_, head)| head[0].is("void") && head[2].is("("));
    let (_, head) = heads
        .take(200)
        .find(|(at, head)| *at > 0 && is_misspelt(&tokens[at - 1]) || is_launched(&head[1]))?;
    Some(
        Diagnostic::at(
            head[1].span,
            format!("`{}` is not marked as a kernel", head[1].text),
        )
        .help("start it with `__global__`, which has two underscores on each side"),
    )
}

fn no_kernel(typer: &Typer) -> Vec<Diagnostic> {
    let marker = if typer.program.dialect == Dialect::Cuda {
        "__global__"
    } else {
        "kernel"
    };
    let mut missing = Diagnostic::new("there is no kernel in this file")
        .help(format!("a kernel starts with `{marker} void name(...)`"));
    if !typer.missing_headers.is_empty() {
        missing = missing.help(format!(
            "it may be in {}, which could not be found: add the folder with `-I FOLDER`",
            typer.missing_headers.join(" or ")
        ));
    }
    vec![missing]
}

fn error(mut diagnostics: Vec<Diagnostic>, sources: &Sources) -> Error {
    diagnostics.sort_by_key(|diagnostic| diagnostic.span.map(|span| (span.file == 0, span)));
    diagnostics.dedup();
    diagnostics.retain(|diagnostic| !diagnostic.is_silent());
    if diagnostics.len() > MAX_ERRORS_SHOWN {
        let rest = diagnostics.split_off(MAX_ERRORS_SHOWN).len();
        diagnostics.push(
            Diagnostic::new(format!("{rest} more errors are not shown"))
                .help("mend the first ones, and run it again"),
        );
    }
    if diagnostics.is_empty() {
        diagnostics.push(
            Diagnostic::new("the kernel could not be compiled")
                .help("simplify its templates and macros"),
        );
    }
    Error::of(diagnostics, sources)
}
