//! Reads nvcc's command line, as real Makefiles write it.

use std::path::{Path, PathBuf};

use super::error::{BuildError, Lacking};

/// What a command line asks nvcc for.
#[derive(Debug)]
pub enum NvccRequest {
    Build(Box<BuildFlags>),
    Version,
    Help,
    /// warpscope's own `--home`: the toolkit's folder, for a Makefile that names its headers or libraries.
    Home,
}

/// Where the build stops.
#[derive(Clone, Copy, Debug, Default, PartialEq, Hash)]
pub enum Goal {
    #[default]
    Program,
    Objects,
    Archive,
    /// The preprocessor's output, or its list of dependencies.
    Preprocessed,
    /// nvcc's separate step that links device code. There is none to link, so the object is empty.
    DeviceLink,
}

#[derive(Clone, Copy, Debug, PartialEq, Hash)]
pub enum Language {
    Cuda,
    Cpp,
    C,
}

#[derive(Clone, Debug, Default, Hash)]
pub struct BuildFlags {
    pub goal: Goal,
    pub inputs: Vec<PathBuf>,
    pub output: Option<PathBuf>,
    /// `-MF`: where to list the files that a source includes.
    pub dependency_file: Option<PathBuf>,
    /// `-x` says what the sources are, whatever their endings.
    pub language: Option<Language>,
    /// `NAME` or `NAME=VALUE`.
    pub defines: Vec<String>,
    pub include_folders: Vec<PathBuf>,
    /// The C++ standard, such as `c++17`.
    pub standard: Option<String>,
    /// For every run of the host's compiler.
    pub compiler: Vec<String>,
    /// For its preprocessor alone.
    pub preprocessor: Vec<String>,
    /// For its link alone, after the objects.
    pub linker: Vec<String>,
    /// `-run`: the arguments to start the program with once it is built.
    pub run_with: Option<Vec<String>>,
}

/// Flags about NVIDIA's machine code, or about nvcc itself, which change nothing here.
const IGNORED_SWITCHES: &str = "G device-debug lineinfo generate-line-info use_fast_math m64 v verbose keep save-temps \
     expt-relaxed-constexpr expt-extended-lambda extended-lambda Wno-deprecated-gpu-targets \
     Wno-deprecated-declarations forward-unknown-to-host-compiler forward-unknown-to-host-linker \
     res-usage resource-usage restrict allow-unsupported-compiler extra-device-vectorization dlto \
     src-in-ptx source-in-ptx Wreorder no-host-device-initializer-list err-no display-error-number";
const IGNORED_OPTIONS: &str = "arch gpu-architecture code gpu-code gencode generate-code Xptxas ptxas-options Xnvlink \
     nvlink-options Xcudafe Xfatbin Xopencc maxrregcount fmad ftz prec-div prec-sqrt rdc \
     relocatable-device-code cudart cudadevrt default-stream ccbin compiler-bindir m machine t \
     threads Werror diag-suppress diag-warn diag-error keep-dir dopt odir output-directory";
const DEVICE_OUTPUTS: &str = "ptx cubin fatbin optix-ir cuda";
/// Libraries that the CUDA runtime of warpscope stands in for.
const RUNTIME_LIBRARIES: [&str; 6] = [
    "cuda",
    "curand",
    "cudart",
    "cudart_static",
    "cudadevrt",
    "nvToolsExt",
];

fn is_in(list: &str, name: &str) -> bool {
    list.split_whitespace().any(|each| each == name)
}

impl NvccRequest {
    pub fn parse(arguments: &[String]) -> Result<NvccRequest, BuildError> {
        let has = |names: &[&str]| arguments.iter().any(|word| names.contains(&word.as_str()));
        if has(&["--version", "-V"]) {
            return Ok(NvccRequest::Version);
        }
        if has(&["--help", "-h"]) {
            return Ok(NvccRequest::Help);
        }
        if has(&["--home"]) {
            return Ok(NvccRequest::Home);
        }
        let mut flags = BuildFlags::default();
        flags.read(arguments)?;
        Ok(NvccRequest::Build(flags.into()))
    }
}

impl BuildFlags {
    /// Adds what these words of a command line say.
    pub fn read(&mut self, arguments: &[String]) -> Result<(), BuildError> {
        let mut rest = arguments.iter();
        while let Some(word) = rest.next() {
            if !word.starts_with('-') {
                self.inputs.push(word.into());
                continue;
            }
            let (name, attached) = name_and_value(word);
            if attached.is_none() && self.read_switch(name) {
                continue;
            }
            if is_in(DEVICE_OUTPUTS, name) {
                return Err(BuildError::UnavailableOutput(word.clone()));
            }
            let value = || {
                let value = attached.or_else(|| rest.next().map(String::as_str));
                value.ok_or_else(|| BuildError::MissingValue(word.clone()))
            };
            if !self.read_option(name, value)? {
                self.read_compiler_flag(word)?;
            }
        }
        Ok(())
    }

    /// Whether `name` is a flag with no value.
    fn read_switch(&mut self, name: &str) -> bool {
        match name {
            "c" | "compile" | "dc" | "device-c" | "dw" | "device-w" => self.goal = Goal::Objects,
            "lib" => self.goal = Goal::Archive,
            "dlink" | "device-link" => self.goal = Goal::DeviceLink,
            "link" => self.goal = Goal::Program,
            "E" | "preprocess" => self.goal = Goal::Preprocessed,
            "M" | "MM" => {
                self.goal = Goal::Preprocessed;
                self.preprocessor.push(format!("-{name}"));
            }
            "MD" | "MMD" | "MP" => self.preprocessor.push(format!("-{name}")),
            "g" | "debug" => self.compiler.push("-g".into()),
            "w" | "disable-warnings" => self.compiler.push("-w".into()),
            "O" => self.compiler.push("-O".into()),
            "shared" => self.linker.push("-shared".into()),
            "run" => {
                self.run_with.get_or_insert_default();
            }
            _ => return is_in(IGNORED_SWITCHES, name),
        }
        true
    }

    /// Whether `name` is a flag that takes a value. nvcc lets most of them take a list with commas.
    fn read_option<'a>(
        &mut self,
        name: &str,
        value: impl FnOnce() -> Result<&'a str, BuildError>,
    ) -> Result<bool, BuildError> {
        let items = |list: &'a str| list.split(',').filter(|item| !item.is_empty());
        let words = |list: &'a str| {
            items(list)
                .flat_map(str::split_whitespace)
                .map(String::from)
        };
        match name {
            "o" | "output-file" => self.output = Some(value()?.into()),
            "D" | "define-macro" => self.defines.push(value()?.into()),
            "U" | "undefine-macro" => {
                let macro_name = value()?;
                self.defines
                    .retain(|define| define.split('=').next() != Some(macro_name));
                self.preprocessor.push(format!("-U{macro_name}"));
            }
            "I" | "include-path" | "isystem" | "system-include" => {
                self.include_folders
                    .extend(items(value()?).map(PathBuf::from));
            }
            "include" | "pre-include" => self
                .preprocessor
                .extend(["-include".into(), value()?.into()]),
            "MF" => {
                let path = value()?;
                self.dependency_file = Some(path.into());
                self.preprocessor.extend(["-MF".into(), path.into()]);
            }
            "MT" => self.preprocessor.extend(["-MT".into(), value()?.into()]),
            "L" | "library-path" => self
                .linker
                .extend(items(value()?).map(|folder| format!("-L{folder}"))),
            "l" | "library" => {
                for library in items(value()?) {
                    self.link_with(library);
                }
            }
            "O" | "optimize" => self.compiler.push(format!("-O{}", value()?)),
            "std" => self.standard = Some(value()?.into()),
            "x" => self.language = Language::of_ending(&value()?.replace("++", "pp")),
            "Xcompiler" | "compiler-options" => {
                // The device code must see the same macros and headers.
                let (shared, own): (Vec<_>, Vec<_>) = words(value()?)
                    .partition(|word| word.starts_with("-D") || word.starts_with("-I"));
                self.read(&shared)?;
                self.compiler.extend(own);
            }
            "Xlinker" | "linker-options" => {
                self.linker
                    .extend(words(value()?).flat_map(|word| ["-Xlinker".into(), word]));
            }
            "run-args" => self.run_with = Some(words(value()?).collect()),
            _ if is_in(IGNORED_OPTIONS, name) => {
                value()?;
            }
            _ => return Ok(false),
        }
        Ok(true)
    }

    /// Makefiles give nvcc the host compiler's own flags too, where those are the same for all their files.
    fn read_compiler_flag(&mut self, word: &str) -> Result<(), BuildError> {
        let starts = [
            "-f",
            "-W",
            "-m",
            "-g",
            "-pthread",
            "-pg",
            "-pedantic",
            "-static",
            "-rdynamic",
        ];
        if word.starts_with("-Wl,") {
            self.linker.push(word.into());
        } else if starts.iter().any(|start| word.starts_with(start)) {
            self.compiler.push(word.into());
        } else {
            return Err(BuildError::UnknownFlag(word.into()));
        }
        Ok(())
    }

    fn link_with(&mut self, library: &str) {
        // A library that we lack is refused where its header is included, so one that is only named does no harm.
        if !RUNTIME_LIBRARIES.contains(&library) && Lacking::named(library).is_none() {
            self.linker.push(format!("-l{library}"));
        }
    }

    /// What a file is written in, or `None` for one that only the linker reads.
    pub fn language_of(&self, input: &Path) -> Result<Option<Language>, BuildError> {
        let ending = input.extension().unwrap_or_default().to_string_lossy();
        if is_in("o obj a lib so dylib", &ending) || input.to_string_lossy().contains(".so.") {
            return Ok(None);
        }
        let language = self.language.or(Language::of_ending(&ending));
        language
            .map(Some)
            .ok_or_else(|| BuildError::UnknownKindOfFile(input.into()))
    }
}

/// Splits `-arch=sm_80`, `--std=c++17` and `-Iinclude` into the flag's name and the value that is attached to it.
fn name_and_value(word: &str) -> (&str, Option<&str>) {
    let flag = word.trim_start_matches('-');
    let is_whole_name = word.starts_with("--") || is_in("lib link lineinfo", flag);
    if let Some((letter, value)) = flag.split_at_checked(1)
        && is_in("D U I L l O", letter)
        && !value.is_empty()
        && !is_whole_name
    {
        return (letter, Some(value.trim_start_matches('=')));
    }
    match flag.split_once('=') {
        Some((name, value)) => (name, Some(value)),
        None => (flag, None),
    }
}

impl Language {
    fn of_ending(ending: &str) -> Option<Language> {
        match ending {
            "cu" | "CU" => Some(Language::Cuda),
            "cpp" | "cc" | "cxx" | "C" | "CPP" | "c++" => Some(Language::Cpp),
            "c" => Some(Language::C),
            _ => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::source::mutants::assert_survives;

    #[test]
    fn no_damaged_command_line_panics() {
        let line = "-O2 -arch=sm_80 -DN=4 -I include -Xcompiler -fopenmp,-DX --std c++17 -lm -x cu -o lab lab.cu";
        assert_survives(&[line], 2000, |line| {
            let line = String::from_utf8_lossy(line);
            let words: Vec<String> = line.split(' ').map(String::from).collect();
            let _ = NvccRequest::parse(&words).map_err(crate::source::Error::from);
        });
    }

    fn parse(line: &str) -> Result<BuildFlags, BuildError> {
        let mut flags = BuildFlags::default();
        flags.read(&shlex::split(line).unwrap()).map(|()| flags)
    }

    #[test]
    fn a_makefiles_flags_reach_the_right_tool() {
        let flags = parse(
            "-std=c++17 -Xcompiler '-Wall -DX=1,-fopenmp' -arch sm_60 -gencode=arch=compute_80,code=sm_80 -O3 \
             -lineinfo -I../common -I inc -D N=4 --ptxas-options=-v -c main.cu -o main.o -lm -lcudart -L/lib",
        )
        .unwrap();
        assert_eq!(flags.goal, Goal::Objects);
        assert_eq!(flags.inputs, [PathBuf::from("main.cu")]);
        assert_eq!(flags.output, Some("main.o".into()));
        assert_eq!(flags.standard.as_deref(), Some("c++17"));
        assert_eq!(flags.defines, ["X=1", "N=4"]);
        assert_eq!(
            flags.include_folders,
            ["../common", "inc"].map(PathBuf::from)
        );
        assert_eq!(flags.compiler, ["-Wall", "-fopenmp", "-O3"]);
        assert_eq!(flags.linker, ["-lm", "-L/lib"]);
    }

    #[test]
    fn what_cannot_be_done_is_refused_by_its_flag() {
        assert!(matches!(
            parse("-ptx k.cu"),
            Err(BuildError::UnavailableOutput(_))
        ));
        assert!(matches!(
            parse("--banana k.cu"),
            Err(BuildError::UnknownFlag(_))
        ));
        assert!(matches!(parse("k.cu -o"), Err(BuildError::MissingValue(_))));
    }
}
