//! One file on its way through the front end. Its kernels are typed as a launch asks for them.

use std::path::{Path, PathBuf};

use super::cause::{ErrorCause, Spanned, explain};
use super::fragment::{self, Fragment, WrapFailure};
use super::library::{Library, ParsedFile};
use super::link::{BorrowedBody, Linker};
use super::no_kernel::{NoKernel, find_misplaced_kernel};
use super::parse::Parser;
use super::prelude::{self, Compilation, USER_FILE};
use super::preprocess::{HeaderBundle, HeaderSearch, Preprocessor};
use super::scalar::Value;
use super::token::{Name, Token, lex};
use super::tree::{FunctionId, Program, VariableId};
use super::typing::{PreprocessorFacts, Typer};
use super::warning::find_warnings;
use super::{Dialect, Kernel};
use crate::source::{Diagnostic, Error, Result, Sources, Span};

/// How many errors, or how many warnings, are shown at once.
const MAX_SHOWN: usize = 10;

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
    /// So do the files with these canonical paths.
    pub forbidden: Vec<PathBuf>,
}

/// A translation unit. It keeps each phase alive, so that a launch can use the file's macros, types and constants.
pub struct Unit {
    preprocessor: Preprocessor,
    parser: Parser,
    typer: Typer,
    /// The file after preprocessing, host code included.
    pub tokens: Vec<Token>,
    /// Set if the file held no kernel, and one was made from what it did hold.
    pub fragment: Option<Fragment>,
    borrowed_bodies: Vec<Spanned<BorrowedBody>>,
}

impl Unit {
    /// Preprocesses and parses `input`. `cuda_arch` is the value of `__CUDA_ARCH__`.
    pub fn new(input: &Input, cuda_arch: u32) -> Result<Unit> {
        Unit::edited(input, cuda_arch, |tokens, _| tokens)
    }

    /// Like [`Unit::new`], but `edit` may change the file's tokens before they are parsed.
    pub fn edited(
        input: &Input,
        cuda_arch: u32,
        edit: impl FnOnce(Vec<Token>, Dialect) -> Vec<Token>,
    ) -> Result<Unit> {
        let dialect = Dialect::detect(&input.name, &input.text);
        let search = HeaderSearch {
            folders: input.include_folders.clone(),
            confined_to: input.confined_to.clone(),
            forbidden: input.forbidden.clone(),
            bundle: None,
        };
        let compilation = Compilation {
            dialect,
            cuda_arch,
            is_whole_program: false,
        };
        let preprocessed = Preprocessed::new(input, search, compilation);
        let linker = preprocessed.linker.clone();
        let (mut preprocessor, library, file) = preprocessed.parse_library()?;

        let tokens = edit(fragment::fill_gaps(file, &preprocessor.sources), dialect);
        let mut parsed = library.parse_file(tokens.clone());
        let mut fragment = None;
        if parsed.typer.kernels().is_empty() {
            let (made, wrapped) = make_kernel(&tokens, &library, &preprocessor)?;
            fragment = Some(made);
            parsed = wrapped;
        }
        Ok(Unit {
            borrowed_bodies: linker.link(&tokens, &mut preprocessor, &mut parsed),
            preprocessor,
            parser: parsed.parser,
            typer: parsed.typer,
            tokens,
            fragment,
        })
    }

    /// Parses a file of a whole program as it stands, with or without kernels.
    pub(super) fn as_it_stands(preprocessed: Preprocessed) -> Result<Unit> {
        let linker = preprocessed.linker.clone();
        let (mut preprocessor, library, tokens) = preprocessed.parse_library()?;
        let mut parsed = library.parse_file(tokens.clone());
        linker.link(&tokens, &mut preprocessor, &mut parsed);
        let ParsedFile { parser, typer } = parsed;
        Ok(Unit {
            preprocessor,
            parser,
            typer,
            tokens,
            fragment: None,
            // A whole program is meant to be linked, so there is nothing to tell.
            borrowed_bodies: Vec::new(),
        })
    }

    /// The same, for a file that the host's compiler reads too.
    pub(super) fn of_program(preprocessed: Preprocessed) -> Result<Unit> {
        let mut unit = Unit::as_it_stands(preprocessed)?;
        unit.typer.leave_file_scope_to_host();
        Ok(unit)
    }

    /// Types every kernel, and fails for any mistake. A kernel that uses something which we lack keeps its own error.
    pub(super) fn every_kernel(&mut self) -> Result<Vec<(Name, Result<FunctionId>)>> {
        let sources = &self.preprocessor.sources;
        let summarize = |errors| summarize(errors, sources);
        let kernels = self.typer.every_kernel().map_err(summarize)?.into_iter();
        Ok(kernels
            .map(|(name, id)| (name, id.map_err(summarize)))
            .collect())
    }

    /// Whether it declares a device function that it does not define.
    pub(super) fn lacks_bodies(&self) -> bool {
        !self.typer.bodiless_functions().is_empty()
    }

    pub(super) fn bundle_headers(&self, bundle: &mut HeaderBundle) {
        self.preprocessor.bundle_headers(bundle);
    }

    pub fn sources(&self) -> &Sources {
        &self.preprocessor.sources
    }

    /// What has been typed so far.
    pub fn program(&self) -> &Program {
        &self.typer.program
    }

    pub fn kernels(&self) -> &[Kernel] {
        self.typer.kernels()
    }

    /// The names that the kernels typed so far use, and nothing declares.
    pub fn undeclared(&self) -> &[Name] {
        &self.typer.undeclared
    }

    /// The calls, in the kernels typed so far, of CUDA's warp functions without `_sync`.
    pub fn old_warp_calls(&self) -> &[(Name, Span)] {
        &self.typer.old_warp_calls
    }

    /// The warnings about the user's file and its headers, in that order, and the first about the kernels typed so far.
    pub fn warnings(&self) -> Vec<Diagnostic> {
        let mut files: Vec<u32> = self.preprocessor.header_files().collect();
        files.push(USER_FILE);
        files.sort_unstable();
        let in_file = |file| find_warnings(&self.sources().file(file).text, file);
        let typed = self.typer.warnings.iter().cloned();
        let warnings = files
            .into_iter()
            .flat_map(in_file)
            .chain(typed.take(1))
            .take(MAX_SHOWN);
        let borrowed = self.borrowed_bodies.iter().map(Spanned::to_diagnostic);
        warnings
            .map(|warning| warning.to_diagnostic())
            .chain(borrowed)
            .collect()
    }

    /// Whether `name` means anything at the top of the file.
    pub fn declares(&self, name: &str) -> bool {
        self.typer.declares(name) || self.parser.is_reserved(name)
    }

    /// Adds a text that errors can point into, such as a flag's value, and gives its tokens.
    pub fn add_text(&mut self, name: &str, text: &str) -> Vec<Token> {
        let file = self.preprocessor.sources.add(name, text.into(), false);
        lex(text, file, 0)
    }

    /// `diagnostic`, together with the texts that it may point into.
    pub fn fail(&self, diagnostic: Diagnostic) -> Error {
        Error::of(vec![diagnostic], self.sources())
    }

    /// Types the kernel that `name` spells, with any template arguments. If it is empty, errors point at `fallback`.
    pub fn kernel(&mut self, name: &[Token], fallback: Span) -> Result<FunctionId> {
        let tokens = self.expand(name).map_err(|error| self.fail(error))?;
        let name = self.parser.whole_name(&tokens, fallback);
        let name = name.map_err(|error| self.fail(error.to_diagnostic()))?;
        let kernel = self.typer.kernel(&name);
        kernel.map_err(|errors| summarize(errors, self.sources()))
    }

    /// Types every kernel that is no template, for the sake of [`Self::warnings`].
    pub fn type_plain_kernels(&mut self) {
        self.typer.sure_mistakes(&self.tokens);
    }

    /// Types every kernel that is no template, and fails for the mistakes that CUDA would surely refuse.
    pub(super) fn refuse_invalid_kernels(&mut self) -> Result<()> {
        let mistakes = self.typer.sure_mistakes(&self.tokens);
        if mistakes.is_empty() {
            return Ok(());
        }
        Err(summarize(mistakes, self.sources()))
    }

    /// Types the kernel that is defined at `place`. `name` has its template arguments, and no macros.
    pub(super) fn kernel_at(&mut self, name: &str, place: SourcePlace) -> Result<FunctionId> {
        let tokens = self.add_text("the launch", name);
        let name = self.parser.whole_name(&tokens, Span::default());
        let name = name.map_err(|error| self.fail(error.to_diagnostic()))?;
        let sources = &self.preprocessor.sources;
        let kernel = self
            .typer
            .nearest_kernel(&name, |span| place.distance(span, sources));
        kernel.map_err(|errors| summarize(errors, sources))
    }

    /// Evaluates `tokens` with the file's macros and constants. If there are none, errors point at `fallback`.
    pub fn constant(&mut self, tokens: &[Token], fallback: Span) -> Result<Value, Diagnostic> {
        let tokens = self.expand(tokens)?;
        let expression = self.parser.whole_expression(&tokens, fallback);
        let expression = expression.map_err(|error| error.to_diagnostic())?;
        self.typer.launch_constant(&expression)
    }

    /// The variable in global or constant memory that has this name.
    pub fn device_variable(&mut self, name: &Token) -> Option<VariableId> {
        self.typer.device_variable(&name.text, name.span)
    }

    pub fn finish(self) -> (Program, Sources) {
        (self.typer.program, self.preprocessor.sources)
    }

    fn expand(&mut self, tokens: &[Token]) -> Result<Vec<Token>, Diagnostic> {
        let expanded = self.preprocessor.expand(tokens.to_vec());
        expanded.map_err(|error| error.to_diagnostic())
    }
}

/// A line of a file, as another compiler gives it.
#[derive(Clone, Copy)]
pub(super) struct SourcePlace<'a> {
    pub file: &'a Path,
    pub line: u32,
}

impl SourcePlace<'_> {
    /// How far `span` is from here. Compilers differ on the line of a name that a macro's use of several lines makes.
    fn distance(self, span: Span, sources: &Sources) -> u64 {
        let file = Path::new(&sources.file(span.file).name);
        let is_elsewhere = file.file_name() != self.file.file_name();
        let lines = sources.line(span).abs_diff(self.line);
        u64::from(is_elsewhere) << u32::BITS | u64::from(lines)
    }
}

/// The tokens of the built-in library and of the user's file, and the preprocessor that has read them.
pub(super) struct Preprocessed {
    pub preprocessor: Preprocessor,
    compilation: Compilation,
    linker: Linker,
    library: Vec<Token>,
    file: Vec<Token>,
}

impl Preprocessed {
    pub fn new(input: &Input, search: HeaderSearch, compilation: Compilation) -> Self {
        let mut sources = Sources::default();
        let file = sources.add(&input.name, input.text.clone(), false);
        let library = compilation.core();
        let library = sources.add("built-in library", library, true);
        let defines = sources.add("-D", prelude::define_directives(&input.defines), false);

        let mut preprocessor = Preprocessor::new(sources, search);
        let mut library = preprocessor.run(library, None);
        let core_macros = preprocessor.macros();
        preprocessor.run(defines, None);
        let first_macros = preprocessor.macros();
        let file = preprocessor.run(file, input.folder.as_deref());

        library.extend(compilation.read_parts(&file, &[], &mut preprocessor, core_macros.clone()));
        Preprocessed {
            linker: Linker {
                folder: input.folder.clone(),
                compilation,
                core_macros,
                first_macros,
            },
            preprocessor,
            compilation,
            library,
            file,
        }
    }

    /// Fails with the preprocessor's errors. Otherwise it also gives back the preprocessor and the file's tokens.
    fn parse_library(self) -> Result<(Preprocessor, Library, Vec<Token>)> {
        let preprocessor = self.preprocessor;
        if !preprocessor.errors.is_empty() {
            let errors = preprocessor.errors.iter().map(Spanned::to_diagnostic);
            return Err(summarize(errors.collect(), &preprocessor.sources));
        }
        let facts = PreprocessorFacts {
            macros: preprocessor.macro_names().cloned().collect(),
            missing_headers: preprocessor.missing_headers().to_vec(),
            cuda_arch: Some(self.compilation.cuda_arch),
            is_whole_program: self.compilation.is_whole_program,
        };
        let mut library = Library::new(self.compilation.dialect, self.library, facts);
        // nvcc gives device code the host's sizes of types.
        let follows_host =
            self.compilation.is_whole_program && self.compilation.dialect == Dialect::Cuda;
        library.parser.has_32_bit_long = follows_host && size_of::<std::ffi::c_long>() == 4;
        Ok((preprocessor, library, self.file))
    }
}

/// Makes a kernel for a file that has none, or says why that cannot be done.
fn make_kernel(
    tokens: &[Token],
    library: &Library,
    preprocessor: &Preprocessor,
) -> Result<(Fragment, ParsedFile)> {
    let sources = &preprocessor.sources;
    if let Some(misplaced) = find_misplaced_kernel(tokens) {
        return Err(Error::of(vec![misplaced.to_diagnostic()], sources));
    }
    fragment::wrap(tokens, library, sources).map_err(|failure| match failure {
        WrapFailure::NoStatements => {
            let absent = NoKernel::Absent {
                dialect: library.dialect,
                missing_headers: preprocessor.missing_headers().to_vec(),
            };
            Error::of(vec![absent.describe()], sources)
        }
        WrapFailure::Invalid(errors) => Error {
            is_pseudo_code: true,
            ..summarize(errors, sources)
        },
    })
}

/// Puts errors in the order in which the compiler met their lines, and keeps the first few.
fn summarize(mut errors: Vec<Diagnostic>, sources: &Sources) -> Error {
    errors.sort_by_key(|error| error.span.map(|span| (span.file == USER_FILE, span)));
    errors.dedup();
    if errors.len() > MAX_SHOWN {
        let hidden = errors.split_off(MAX_SHOWN).len();
        errors.push(explain(
            format!("{hidden} more errors are not shown"),
            "mend the first ones, and run it again",
        ));
    }
    Error::of(errors, sources)
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;
    use crate::lang::prelude::LIBRARY_FILE;

    const CUDA_ARCH: u32 = 900;

    fn input(text: &str) -> Input {
        Input {
            name: "test.cu".into(),
            text: text.into(),
            ..Input::default()
        }
    }

    #[test]
    fn a_launch_can_use_the_files_macros_and_constants() {
        let mut input = input("const int M = N * 2; __global__ void k() {}");
        input.defines = vec!["N=10".into(), "ONE".into()];
        let mut unit = Unit::new(&input, CUDA_ARCH).unwrap();
        let tokens = unit.add_text("--launch", "M + ONE + __CUDA_ARCH__");
        let value = unit.constant(&tokens, Span::default()).unwrap();
        assert_eq!(value.as_integer(), 921);
        assert!(unit.sources().file(LIBRARY_FILE).built_in);
    }

    #[test]
    fn errors_past_the_first_ten_are_only_counted() {
        let text = format!("__global__ void k() {{ {} }}", "1 = 2; ".repeat(13));
        let mut unit = Unit::new(&input(&text), CUDA_ARCH).unwrap();
        let name = unit.add_text("--kernel", "k");
        let errors = unit.kernel(&name, Span::default()).unwrap_err().diagnostics;
        assert_eq!(errors.len(), MAX_SHOWN + 1);
        assert_eq!(errors[MAX_SHOWN].message, "3 more errors are not shown");
    }

    #[test]
    fn a_comment_that_swallows_a_line_is_warned_of_in_the_file_and_in_its_headers() {
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join("a.h"), "// C:\\\n#define N 2\n").unwrap();
        let mut input = input("#include \"a.h\"\n__global__ void k(int v) { // \\\nv = 2;\n}");
        input.folder = Some(folder.path().into());
        let unit = Unit::new(&input, CUDA_ARCH).unwrap();

        let mut places = Vec::new();
        for warning in unit.warnings() {
            assert!(warning.is_warning && !warning.help.is_empty());
            let span = warning.span.unwrap();
            assert_eq!(unit.sources().text(span), "\\");
            let file = &unit.sources().file(span.file).name;
            places.push(format!("{file}:{}", unit.sources().line(span)));
        }
        assert_eq!(places, ["test.cu:2", "a.h:1"]);
    }
}
