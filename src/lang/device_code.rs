//! The device code of one `.cu` file of a whole program, whose host code the system's compiler builds.
//!
//! It is gathered when the program is built, travels inside the program, and is compiled as its kernels are launched.
//! Nothing is guessed here: the file must be what CUDA would take.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::parse::Parser;
use super::prelude::Compilation;
use super::preprocess::{HeaderBundle, HeaderSearch};
use super::token::{Name, Token, lex};
use super::tree::FunctionId;
use super::unit::{Input, Preprocessed, SourcePlace};
use super::{Dialect, Unit, builtins, prelude};
use crate::source::{Error, Result, read_text};

/// The value of `__CUDA_ARCH__` for which kernels are checked at build time.
const CHECKED_ARCH: u32 = 900;
/// The machine is chosen when the program runs, so the headers that an old one would include are gathered too.
const OLDEST_ARCH: u32 = 300;
/// A folder that holds this is an installed toolkit's. The built-in library takes the place of its headers.
const TOOLKIT_HEADER: &str = "cuda_runtime_api.h";

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct DeviceCode {
    path: String,
    text: String,
    /// `NAME=VALUE`: first the system's macros, and then those of `-D`.
    defines: Vec<String>,
    include_folders: Vec<String>,
    headers: HeaderBundle,
}

pub struct Gathered {
    pub code: DeviceCode,
    pub warnings: Vec<Error>,
}

impl DeviceCode {
    /// Reads `source` and its headers, and fails if CUDA would surely refuse one of its kernels.
    ///
    /// A kernel that may only be beyond warpscope passes here, and fails when it is launched. `system_macros` are the
    /// names and bodies of the macros that the system's headers define, which are never read.
    pub fn gather<'a>(
        source: &Path,
        defines: &[String],
        include_folders: &[PathBuf],
        system_macros: impl Iterator<Item = (&'a str, &'a str)>,
    ) -> Result<Gathered> {
        let users_folders = include_folders
            .iter()
            .filter(|folder| !folder.join(TOOLKIT_HEADER).exists());
        let mut code = DeviceCode {
            path: source.to_string_lossy().into(),
            text: read_text(source)?,
            defines: defines.to_vec(),
            include_folders: users_folders
                .map(|folder| folder.to_string_lossy().into())
                .collect(),
            headers: HeaderBundle::default(),
        };
        let mut system_macros = SystemMacros::new(system_macros);
        // A system macro may decide which header is included, and that header may mention more of them.
        code.adopt(&mut system_macros);
        code.bundle_headers();
        while code.adopt(&mut system_macros) {
            code.bundle_headers();
        }

        let Ok(mut unit) = code.unit(CHECKED_ARCH) else {
            // The host's preprocessor took the file, so what stopped ours may be a lack of our own.
            let warnings = Vec::new();
            return Ok(Gathered { code, warnings });
        };
        if unit.lacks_bodies() {
            // Only a search of the disk finds the files that have them.
            Unit::of_program(code.preprocess(CHECKED_ARCH, None))?
                .bundle_headers(&mut code.headers);
            code.adopt(&mut system_macros);
            unit = code.unit(CHECKED_ARCH)?;
        }
        unit.refuse_invalid_kernels()?;
        let warnings = unit.warnings().into_iter();
        let warnings = warnings.map(|warning| unit.fail(warning)).collect();
        Ok(Gathered { code, warnings })
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        postcard::to_stdvec(self).expect("strings and maps can always be written")
    }

    pub fn from_bytes(bytes: &[u8]) -> Result<DeviceCode> {
        postcard::from_bytes(bytes).map_err(|_| {
            Error::new(
                "the program's device code cannot be read",
                "build the program again with this version of warpscope",
            )
        })
    }

    /// The files that it was gathered from.
    pub fn paths(&self) -> Vec<PathBuf> {
        let mut paths = vec![PathBuf::from(&self.path)];
        paths.extend(self.headers.paths());
        paths
    }

    /// Parses it for a machine with this `__CUDA_ARCH__`. It reads nothing from the disk.
    pub fn unit(&self, cuda_arch: u32) -> Result<Unit> {
        Unit::of_program(self.preprocess(cuda_arch, Some(self.headers.clone())))
    }

    fn preprocess(&self, cuda_arch: u32, bundle: Option<HeaderBundle>) -> Preprocessed {
        let input = Input {
            name: self.path.clone(),
            text: self.text.clone(),
            folder: Path::new(&self.path).parent().map(Path::to_path_buf),
            defines: self.defines.clone(),
            ..Input::default()
        };
        let search = HeaderSearch {
            folders: self.include_folders.iter().map(PathBuf::from).collect(),
            confined_to: None,
            forbidden: Vec::new(),
            bundle,
        };
        let compilation = Compilation {
            dialect: Dialect::Cuda,
            cuda_arch,
            is_whole_program: true,
        };
        Preprocessed::new(&input, search, compilation)
    }

    fn texts(&self) -> impl Iterator<Item = &str> {
        let defines = self.defines.iter().map(String::as_str);
        self.headers
            .texts()
            .chain([self.text.as_str()])
            .chain(defines)
    }

    fn bundle_headers(&mut self) {
        let newest = self.preprocess(CHECKED_ARCH, None);
        newest.preprocessor.bundle_headers(&mut self.headers);
        if self.texts().any(|text| text.contains("__CUDA_ARCH__")) {
            let oldest = self.preprocess(OLDEST_ARCH, None);
            oldest.preprocessor.bundle_headers(&mut self.headers);
        }
    }

    /// Defines the system's macros that its texts mention, and says whether there were any.
    fn adopt(&mut self, system_macros: &mut SystemMacros) -> bool {
        let adopted = system_macros.take_mentioned(self.texts());
        let is_changed = !adopted.is_empty();
        self.defines.splice(..0, adopted);
        is_changed
    }
}

/// The system's macros that the device code has not taken yet.
struct SystemMacros<'a> {
    /// By its bare name, each one's name with any parameters, and its body.
    definitions: HashMap<&'a str, (&'a str, &'a str)>,
}

impl<'a> SystemMacros<'a> {
    /// Leaves out any name that already means something in device code, such as `__global__` or `INFINITY`.
    fn new(macros: impl Iterator<Item = (&'a str, &'a str)>) -> Self {
        let library_words: HashSet<Name> = prelude::all_cuda_texts().flat_map(words).collect();
        let parser = Parser::new(Dialect::Cuda);
        let mut definitions = HashMap::new();
        for (head, body) in macros {
            let name = head.split('(').next().unwrap_or(head);
            let is_ours = library_words.contains(name)
                || parser.is_reserved(name)
                || builtins::lookup(name, Dialect::Cuda).is_some();
            if !is_ours {
                definitions.insert(name, (head, body));
            }
        }
        SystemMacros { definitions }
    }

    /// `NAME=VALUE` for each macro that `texts` mention, or that the body of such a macro does.
    fn take_mentioned<'t>(&mut self, texts: impl Iterator<Item = &'t str>) -> Vec<String> {
        let mut pending: Vec<Name> = texts.flat_map(words).collect();
        let mut defines = Vec::new();
        while let Some(word) = pending.pop() {
            if let Some((head, body)) = self.definitions.remove(word.as_str()) {
                defines.push(format!("{head}={body}"));
                pending.extend(words(body));
            }
        }
        defines
    }
}

fn words(text: &str) -> impl Iterator<Item = Name> + use<> {
    let tokens = lex(text, 0, 0).into_iter();
    tokens.filter(Token::is_word).map(|token| token.text)
}

/// A kernel, as the stub that the host's compiler built for it describes it.
pub struct KernelName<'a> {
    /// Without its namespaces.
    pub name: &'a str,
    /// Each as C++, with every namespace written out.
    pub template_arguments: Vec<String>,
    /// Where its definition has its name.
    pub file: &'a Path,
    pub line: u32,
}

impl KernelName<'_> {
    pub fn compile(&self, unit: &mut Unit) -> Result<FunctionId> {
        let mut spelt = self.name.to_string();
        if !self.template_arguments.is_empty() {
            spelt += &format!("< {} >", self.template_arguments.join(", "));
        }
        let place = SourcePlace {
            file: self.file,
            line: self.line,
        };
        unit.kernel_at(&spelt, place)
    }
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    const SYSTEM_MACROS: [(&str, &str); 5] = [
        ("BUFSIZ", "_IO_BUFSIZ"),
        ("_IO_BUFSIZ", "8192"),
        ("UNMENTIONED", "1"),
        ("__global__", ""),
        ("INFINITY", "(__builtin_inff ())"),
    ];

    /// Gathers `main.cu` and its `a.h`, which are gone by the time that it returns.
    fn gather(text: &str, header: &str) -> Result<DeviceCode> {
        let folder = tempfile::tempdir().unwrap();
        let source = folder.path().join("main.cu");
        fs::write(&source, text).unwrap();
        fs::write(folder.path().join("a.h"), header).unwrap();
        let gathered =
            DeviceCode::gather(&source, &["N=2".into()], &[], SYSTEM_MACROS.into_iter())?;
        DeviceCode::from_bytes(&gathered.code.to_bytes())
    }

    /// The types of the parameters of the kernel `k` on this line of `main.cu`.
    fn parameters(unit: &mut Unit, line: u32, template_arguments: &[&str]) -> Result<String> {
        let name = KernelName {
            name: "k",
            template_arguments: template_arguments.iter().map(|&each| each.into()).collect(),
            file: Path::new("/elsewhere/main.cu"),
            line,
        };
        let kernel = name.compile(unit)?;
        let program = unit.program();
        let parameters = program.functions[kernel].parameters.iter();
        let types: Vec<String> = parameters
            .map(|&id| program.variables[id].ty.to_string())
            .collect();
        Ok(types.join(", "))
    }

    #[test]
    fn it_carries_its_headers_and_the_macros_that_they_mention() {
        let text = "#if __CUDA_ARCH__ < 600\n#include \"a.h\"\n#endif\n\
                    __global__ void k(Row* row) { (*row)[0] = INFINITY; }";
        let code = gather(text, "typedef float Row[BUFSIZ * N];").unwrap();
        assert_eq!(code.paths().len(), 2);
        assert!(!code.defines.contains(&"UNMENTIONED=1".into()));
        let mut unit = code.unit(520).unwrap();
        assert_eq!(parameters(&mut unit, 4, &[]).unwrap(), "float[16384]*");
    }

    #[test]
    fn a_kernel_is_told_from_its_namesakes_by_its_line() {
        let text = "namespace ns { template <class T, int I> struct Pair {}; enum Color { A, B, C };\n\
                    __global__ void k(int) {} }\n\
                    __global__ void k(float) {}\n\
                    template <class T, ns::Color C, bool B> __global__ void k(T (*)[C + B]) {}\n\
                    template <> __global__ void k<char, ns::B, false>(char (*)[1]) {}\n\
                    __global__ void k(short) {} __global__ void k(long) {}";
        let mut unit = gather(text, "").unwrap().unit(900).unwrap();
        assert_eq!(parameters(&mut unit, 2, &[]).unwrap(), "int");
        assert_eq!(parameters(&mut unit, 3, &[]).unwrap(), "float");
        let arguments = [
            "ns::Pair<long unsigned int, 2>",
            "(ns::Color)(2)",
            "(bool)(1)",
        ];
        assert_eq!(
            parameters(&mut unit, 4, &arguments).unwrap(),
            "Pair<ulong, 2>[3]*"
        );
        assert_eq!(parameters(&mut unit, 5, &[]).unwrap(), "char[1]*");
        let ambiguous = parameters(&mut unit, 6, &[]).unwrap_err();
        assert!(ambiguous.to_string().contains("a line of its own"));
    }

    #[test]
    fn only_what_cuda_surely_refuses_fails_the_build() {
        for body in [
            "x[i] = 1;",
            "x[0] = 1\n x[1] = 2;",
            "host();",
            "float* f = x;",
        ] {
            let text = format!("void host() {{}}\n__global__ void k(int* x) {{ {body} }}");
            assert!(gather(&text, "").is_err(), "{body}");
        }
        for body in [
            "x = new int;",
            "x[0] = fancy(1);",
            "std::bitset<4> b;",
            "x[0] = SOME_LIMIT;",
        ] {
            let code = gather(&format!("__global__ void k(int* x) {{ {body} }}"), "").unwrap();
            assert!(
                parameters(&mut code.unit(900).unwrap(), 1, &[]).is_err(),
                "{body}"
            );
        }
        assert!(gather("int main() { return 0; }", "").is_ok());
    }
}
