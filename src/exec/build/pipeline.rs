//! The steps of a build: preprocess each source, split it, compile it, and link.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use rayon::prelude::*;

use super::compiler::run;
use super::error::{BuildError, Lacking};
use super::flags::{BuildFlags, Goal, Language};
use super::source_file;
use super::split::{ApiCalls, Preprocessed};
use super::toolkit::Toolkit;
use crate::engine;
use crate::exec::{cuda, opencl, system};
use crate::lang::DeviceCode;
use crate::source::Error;

/// The macros that nvcc defines in a `.cu` file. The device's library has the same.
const NVCC_MACROS: [&str; 4] = [
    "-D__CUDACC__",
    "-D__NVCC__",
    "-D__CUDACC_VER_MAJOR__=12",
    "-D__CUDACC_VER_MINOR__=0",
];
/// With the device's code gone, these would warn of what only that code used, or of the stubs.
const SILENCED_WARNINGS: [&str; 6] = [
    "-Wno-attributes",
    "-Wno-unused-function",
    "-Wno-unused-parameter",
    "-Wno-unused-variable",
    "-Wno-unused-const-variable",
    "-Wno-unknown-pragmas",
];
/// The oldest standard in which the stubs compile.
const OLDEST_STANDARD: &str = "c++11";
const DEFAULT_STANDARD: &str = "c++17";

/// How many files are compiled at once.
const MOST_COMPILERS: usize = 4;

const APIS: [ApiCalls; 2] = [
    ApiCalls {
        is_call: cuda::is_call,
        announcer: "__warpscope_cuda_site",
    },
    ApiCalls {
        is_call: opencl::is_call,
        announcer: "__warpscope_opencl_site",
    },
];

/// What a build made, and what from.
#[derive(Default)]
pub struct Built {
    pub output: PathBuf,
    /// The user's own files that went into it.
    pub dependencies: Vec<PathBuf>,
    /// About the device code, rendered by the caller.
    pub warnings: Vec<Error>,
    /// Some source of it includes OpenCL's header.
    pub uses_opencl: bool,
}

/// Does what nvcc would do with these flags. The host compiler's messages go to standard error as it writes them.
pub fn build(toolkit: &Toolkit, flags: &BuildFlags) -> Result<Built, BuildError> {
    check_paths(flags)?;
    let scratch = tempfile::tempdir().map_err(BuildError::cannot_write(&std::env::temp_dir()))?;
    let builder = Builder {
        toolkit,
        flags,
        scratch: scratch.path(),
    };
    // One thread more than there are files builds the runtime meanwhile.
    let threads = MOST_COMPILERS.min(flags.inputs.len() + 1);
    let built = engine::in_parallel(threads, || match flags.goal {
        Goal::Program => builder.program(),
        Goal::Objects => builder.objects(),
        Goal::Archive => builder.archive(),
        Goal::Preprocessed => builder.preprocessed(),
        Goal::DeviceLink => builder.empty_object(),
    });
    built.map_err(BuildError::Explained)?
}

fn check_paths(flags: &BuildFlags) -> Result<(), BuildError> {
    if flags.inputs.is_empty() {
        return Err(BuildError::NoInput);
    }
    if let Some(input) = flags.inputs.iter().find(|input| input.to_str().is_none()) {
        return Err(BuildError::UndecodableName(input.clone()));
    }
    Ok(())
}

struct Builder<'a> {
    toolkit: &'a Toolkit,
    flags: &'a BuildFlags,
    scratch: &'a Path,
}

impl Builder<'_> {
    fn output_or(&self, default: impl Into<PathBuf>) -> PathBuf {
        self.flags.output.clone().unwrap_or_else(|| default.into())
    }

    fn program(&self) -> Result<Built, BuildError> {
        let (compiled, runtime) =
            rayon::join(|| self.compile_all(), || self.toolkit.cuda_library());
        let compiled = compiled?;
        let output = self.output_or(system::DEFAULT_PROGRAM);
        let mut command = self.toolkit.compiler.command();
        command
            .args(&self.flags.compiler)
            .args(compiled.iter().map(|object| &object.output))
            .arg("-L")
            .arg(self.toolkit.library_folder())
            .args(&self.flags.linker)
            .arg(runtime?);
        let names_opencl = self.flags.linker.iter().any(|flag| flag == "-lOpenCL");
        if names_opencl || compiled.iter().any(|object| object.uses_opencl) {
            command.arg(self.toolkit.opencl_library()?);
        }
        command.args(system::LINKER_FLAGS).arg("-o").arg(&output);
        succeed(&mut command, BuildError::LinkerFailed)?;
        Ok(Built::of(output, compiled))
    }

    fn archive(&self) -> Result<Built, BuildError> {
        let compiled = self.compile_all()?;
        let output = self.output_or("a.a");
        let mut command = Command::new("ar");
        command.arg("rcs").arg(&output);
        command.args(compiled.iter().map(|object| &object.output));
        succeed(&mut command, BuildError::LinkerFailed)?;
        Ok(Built::of(output, compiled))
    }

    fn objects(&self) -> Result<Built, BuildError> {
        let sources = self.sources()?;
        if sources.len() > 1 && self.flags.output.is_some() {
            return Err(BuildError::OneOutputForManyFiles);
        }
        let compile = |(index, (source, language)): (usize, &(&Path, Language))| {
            let name = Path::new(source.file_name().unwrap_or_default());
            self.compile(
                index,
                source,
                *language,
                self.output_or(name.with_extension("o")),
            )
        };
        let compiled = sources
            .iter()
            .enumerate()
            .map(compile)
            .collect::<Result<_, _>>()?;
        Ok(Built::of(PathBuf::new(), compiled))
    }

    fn preprocessed(&self) -> Result<Built, BuildError> {
        for (source, language) in self.sources()? {
            let mut command = self.preprocessor(source, language);
            command
                .args(&self.flags.preprocessor)
                .stdout(Stdio::inherit());
            if let Some(output) = &self.flags.output {
                command.arg("-o").arg(output);
            }
            succeed(&mut command, BuildError::CompilerFailed)?;
        }
        Ok(Built::default())
    }

    fn empty_object(&self) -> Result<Built, BuildError> {
        let output = self.output_or("a_dlink.o");
        let mut command = self.toolkit.compiler.command();
        command.args(["-x", "c", "-c", "-", "-o"]).arg(&output);
        succeed(&mut command, BuildError::CompilerFailed)?;
        Ok(Built::of(output, Vec::new()))
    }

    /// The inputs that need compiling.
    fn sources(&self) -> Result<Vec<(&Path, Language)>, BuildError> {
        let mut sources = Vec::new();
        for input in &self.flags.inputs {
            if let Some(language) = self.flags.language_of(input)? {
                sources.push((input.as_path(), language));
            }
        }
        Ok(sources)
    }

    /// An object or library for each input, in the order of the command line, which matters to the linker.
    fn compile_all(&self) -> Result<Vec<Built>, BuildError> {
        let compile = |(index, input): (usize, &PathBuf)| match self.flags.language_of(input)? {
            Some(language) => {
                let stem = input.file_stem().unwrap_or_default().to_string_lossy();
                self.compile(
                    index,
                    input,
                    language,
                    self.scratch.join(format!("{stem}-{index}.o")),
                )
            }
            None => Ok(Built {
                output: input.clone(),
                dependencies: vec![input.clone()],
                ..Built::default()
            }),
        };
        self.flags
            .inputs
            .par_iter()
            .enumerate()
            .map(compile)
            .collect()
    }

    fn compile(
        &self,
        index: usize,
        source: &Path,
        language: Language,
        object: PathBuf,
    ) -> Result<Built, BuildError> {
        let mut text = self.preprocess(index, source, language, &object)?;
        let users_files = text
            .files
            .iter()
            .filter(|file| !file.is_system && file.path.is_file());
        let mut built = Built {
            dependencies: users_files.map(|file| file.path.clone()).collect(),
            output: object,
            warnings: Vec::new(),
            uses_opencl: text.files.iter().any(|file| file.path.ends_with("CL/cl.h")),
        };
        if language == Language::Cuda {
            let macros = text.system_macros.iter();
            let macros = macros.map(|each| (each.name.as_str(), each.body.as_str()));
            let checked = DeviceCode::gather(
                source,
                &self.flags.defines,
                &self.flags.include_folders,
                macros,
            )
            .map_err(BuildError::Explained)?;
            text.split(&checked.code.to_bytes())
                .map_err(BuildError::Split)?;
            built.dependencies.extend(checked.code.paths());
            built.warnings = checked.warnings;
        }
        for api in &APIS {
            text.announce_calls(api, language != Language::C);
        }

        let ending = if language == Language::C { "i" } else { "ii" };
        let edited = self.scratch.join(format!("{index}.{ending}"));
        std::fs::write(&edited, text.edited()).map_err(BuildError::cannot_write(&edited))?;
        let mut command = self.compiler(language);
        if language == Language::C {
            command.args(["-x", "cpp-output"]);
        } else if language == Language::Cuda {
            command.args(SILENCED_WARNINGS);
        }
        command.arg("-c").arg(&edited).arg("-o").arg(&built.output);
        let compiled = run(&mut command)?;
        eprint!("{}", String::from_utf8_lossy(&compiled.stderr));
        if !compiled.status.success() {
            return Err(lacking_call(&text).unwrap_or(BuildError::CompilerFailed));
        }
        Ok(built)
    }

    /// The compiler, with the flags that every step shares.
    fn compiler(&self, language: Language) -> Command {
        let mut command = self.toolkit.compiler.command();
        // Line tables let a crash be traced to its line.
        command.arg("-g1").args(system::COMPILER_FLAGS);
        let standard = self.flags.standard.as_deref();
        match (
            language,
            standard.filter(|standard| standard.contains("++")),
        ) {
            (Language::C, None) => {
                command.args(standard.map(|standard| format!("-std={standard}")))
            }
            (Language::C, Some(_)) => &mut command,
            (_, Some("c++98" | "c++03")) => command.arg(format!("-std={OLDEST_STANDARD}")),
            (_, standard) => command.arg(format!("-std={}", standard.unwrap_or(DEFAULT_STANDARD))),
        };
        command.args(&self.flags.compiler);
        command
    }

    fn preprocessor(&self, source: &Path, language: Language) -> Command {
        let mut command = self.compiler(language);
        command.args([
            "-E",
            "-x",
            if language == Language::C { "c" } else { "c++" },
        ]);
        command.args(
            self.flags
                .defines
                .iter()
                .map(|define| format!("-D{define}")),
        );
        // An installed toolkit's headers would clash with ours, and ours are the system's to the compiler.
        let is_toolkit = |folder: &&PathBuf| folder.join("cuda_runtime_api.h").exists();
        for folder in self
            .flags
            .include_folders
            .iter()
            .filter(|folder| !is_toolkit(folder))
        {
            command.arg("-I").arg(folder);
        }
        command.arg("-isystem").arg(self.toolkit.include_folder());
        if language == Language::Cuda {
            command
                .args(NVCC_MACROS)
                .args(["-include", "cuda_runtime.h"]);
        }
        command.arg(source);
        command
    }

    fn preprocess(
        &self,
        index: usize,
        source: &Path,
        language: Language,
        object: &Path,
    ) -> Result<Preprocessed, BuildError> {
        let copy = self.scratch.join(format!("{index}.source"));
        let is_copied = source_file::write_plain_copy(source, &copy)?;
        let mut command = self.preprocessor(if is_copied { &copy } else { source }, language);
        if is_copied {
            let folder = Path::new(".").join(source).with_file_name("");
            command.arg("-iquote").arg(folder);
        }
        // The macros stay in the output, since the device code may use the system's.
        command.arg("-dD").args(&self.flags.preprocessor);
        // The compiler would name a list of dependencies after its own output, which is not the object here.
        let has = |flag: &str| self.flags.preprocessor.iter().any(|each| each == flag);
        if has("-MD") || has("-MMD") {
            if !has("-MF") {
                command.arg("-MF").arg(object.with_extension("d"));
            }
            if !has("-MT") {
                command.arg("-MT").arg(object);
            }
        }
        let output = run(&mut command)?;
        if !output.status.success()
            && let Some(lacking) = self.lacking_header(source, language)?
        {
            return Err(lacking);
        }
        let text = Preprocessed::new(output.stdout);
        let headers = text
            .files
            .iter()
            .filter(|file| !file.is_system && file.path != source);
        if let Some(header) = source_file::first_in_utf16(headers.map(|file| file.path.clone())) {
            return Err(BuildError::Utf16Header(header));
        }
        eprint!("{}", String::from_utf8_lossy(&output.stderr));
        if !output.status.success() {
            return Err(BuildError::CompilerFailed);
        }
        Ok(text)
    }

    /// With `-MG` the compiler lists a header that it cannot find by the name that the source gives it.
    fn lacking_header(
        &self,
        source: &Path,
        language: Language,
    ) -> Result<Option<BuildError>, BuildError> {
        let listed = run(self.preprocessor(source, language).args(["-M", "-MG"]))?.stdout;
        let listed = String::from_utf8_lossy(&listed);
        let mut missing = listed
            .split_whitespace()
            .filter(|name| !Path::new(name).exists());
        Ok(missing.find_map(|name| {
            Some(BuildError::Lacking {
                name: name.into(),
                feature: Lacking::named(name).filter(|_| !name.ends_with(':'))?,
                place: None,
            })
        }))
    }
}

/// The first use of a part of CUDA that warpscope lacks.
fn lacking_call(text: &Preprocessed) -> Option<BuildError> {
    text.identifiers().find_map(|(name, place)| {
        Some(BuildError::Lacking {
            feature: Lacking::named(name)?,
            name: name.into(),
            place: Some(place),
        })
    })
}

fn succeed(command: &mut Command, failure: BuildError) -> Result<(), BuildError> {
    if run(command.stderr(Stdio::inherit()))?.status.success() {
        Ok(())
    } else {
        Err(failure)
    }
}

impl Built {
    fn of(output: PathBuf, parts: Vec<Built>) -> Built {
        let mut whole = Built {
            output,
            ..Built::default()
        };
        for part in parts {
            whole.dependencies.extend(part.dependencies);
            whole.warnings.extend(part.warnings);
        }
        whole
    }
}
