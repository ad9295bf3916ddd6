//! Why a program could not be built.

use std::path::{Path, PathBuf};

use super::split::SplitError;
use crate::exec::site::HostLine;
use crate::source::Error;

#[derive(Debug)]
pub enum BuildError {
    NoCompiler,
    CannotRun {
        program: PathBuf,
        cause: std::io::Error,
    },
    CannotWrite {
        path: PathBuf,
        cause: std::io::Error,
    },
    NoInput,
    MissingValue(String),
    UnknownFlag(String),
    /// The flag asks for NVIDIA's own machine code.
    UnavailableOutput(String),
    UnknownKindOfFile(PathBuf),
    /// A file's name is not UTF-8.
    UndecodableName(PathBuf),
    Utf16Header(PathBuf),
    OneOutputForManyFiles,
    /// The compiler has already said what is wrong.
    CompilerFailed,
    LinkerFailed,
    RuntimeFailed(String),
    Split(SplitError),
    /// A header, library or call that belongs to something which warpscope does not have.
    Lacking {
        name: String,
        feature: &'static Lacking,
        place: Option<(PathBuf, u32)>,
    },
    /// It is in words already, as when the device code is refused.
    Explained(Error),
}

/// Something that programs use and warpscope does not have.
#[derive(Debug)]
pub struct Lacking {
    message: &'static str,
    instead: &'static str,
    /// How its headers, libraries and calls start.
    prefixes: &'static [&'static str],
}

const WRITE_A_KERNEL: &str =
    "write the operation as a kernel of your own, where its lanes can be seen";

const LACKING: &[Lacking] = &[
    Lacking {
        message: "warpscope does not have Thrust or CUB",
        instead: "use `cudaMalloc` and `cudaMemcpy` for the data, and a kernel of your own for \
                  the operation",
        prefixes: &["thrust/", "cub/", "cutlass/", "cute/"],
    },
    Lacking {
        message: "warpscope does not have NVIDIA's math libraries",
        instead: WRITE_A_KERNEL,
        prefixes: &[
            "cublas", "cufft", "cusparse", "cusolver", "cudnn", "cutensor", "npp.h",
        ],
    },
    Lacking {
        message: "warpscope has only cuRAND's XORWOW and Philox generators, and only in kernels",
        instead: "call `curand_init` and `curand_uniform` in a kernel, on a `curandState`",
        prefixes: &[
            "curandCreateGenerator",
            "curandGenerat",
            "curandStateM",
            "curandStateS",
            "curand_mtgp",
        ],
    },
    Lacking {
        message: "warpscope does not have 8-bit floats, or this part of the `cuda::` library",
        instead: "use `half` or `float`, plain loops, and `cuda::atomic` or `cuda::barrier`",
        prefixes: &["cuda_fp", "cuda/"],
    },
    Lacking {
        message: "warpscope simulates one GPU in one process",
        instead: "run the work on device 0",
        prefixes: &["nccl", "nvshmem", "cudaIpc", "cudaMemcpyPeer"],
    },
    Lacking {
        message: "warpscope does not have CUDA graphs",
        instead: "make the launches and copies directly, in a stream",
        prefixes: &[
            "cudaGraph",
            "cudaStreamBeginCapture",
            "cudaStreamEndCapture",
        ],
    },
    Lacking {
        message: "warpscope does not have OpenGL or Direct3D interoperation",
        instead: "copy the result to the host, and save or draw it there",
        prefixes: &["cuda_gl", "cuda_d3d", "cudaGL"],
    },
    Lacking {
        message: "warpscope does not have mipmaps, or views of a texture",
        instead: "use a plain or a layered array",
        prefixes: &[
            "cudaMallocMipmapped",
            "cudaMipmapped",
            "cudaResourceViewDesc",
        ],
    },
    Lacking {
        message: "warpscope has CUDA's runtime, and not its driver API or NVRTC",
        instead: "use the `cuda...` calls, and launch with `<<< >>>`",
        prefixes: &[
            "nvrtc", "nvml", "cuInit", "cuCtx", "cuModule", "cuMem", "cuDevice", "CUresult",
        ],
    },
    Lacking {
        message: "this header comes with NVIDIA's samples, and not with CUDA or warpscope",
        instead: "add the `Common` folder of NVIDIA's cuda-samples with `-I`",
        prefixes: &[
            "helper_cuda.h",
            "helper_functions.h",
            "helper_math.h",
            "helper_timer.h",
        ],
    },
    Lacking {
        message: "OpenCL's C++ bindings do not come with warpscope",
        instead: "they are one header, from Khronos: install `opencl-clhpp-headers`, or put it \
                  beside your program and add its folder with `-I`",
        prefixes: &["CL/cl.hpp", "CL/cl2.hpp", "CL/opencl.hpp"],
    },
];

impl Lacking {
    /// The feature that a header, library or identifier belongs to.
    pub fn named(name: &str) -> Option<&'static Lacking> {
        let has_name =
            |feature: &&Lacking| feature.prefixes.iter().any(|start| name.starts_with(start));
        LACKING.iter().find(has_name)
    }
}

impl BuildError {
    pub fn cannot_write(path: &Path) -> impl FnOnce(std::io::Error) -> BuildError {
        let path = path.into();
        |cause| BuildError::CannotWrite { path, cause }
    }
}

fn how_to_get_a_compiler() -> &'static str {
    match std::env::consts::OS {
        "macos" => "run `xcode-select --install`, or name a compiler in `CXX`",
        "windows" => "install MinGW-w64's `g++`, or use WSL and run `sudo apt install g++` there",
        _ => {
            "run `sudo apt install g++` or `sudo dnf install gcc-c++`, or name a compiler in `CXX`"
        }
    }
}

impl From<BuildError> for Error {
    fn from(error: BuildError) -> Error {
        match error {
            BuildError::NoCompiler => Error::new(
                "a whole program needs a C++ compiler for its host code, and none was found",
                how_to_get_a_compiler(),
            ),
            BuildError::CannotRun { program, cause } => Error::new(
                format!("cannot run `{}`: {cause}", program.display()),
                how_to_get_a_compiler(),
            ),
            BuildError::CannotWrite { path, cause } => Error::new(
                format!("cannot write `{}`: {cause}", path.display()),
                "make room there, or choose another folder with `XDG_CACHE_HOME` or `TMPDIR`",
            ),
            BuildError::NoInput => Error::new(
                "there is no file to build",
                "name the program's `.cu`, `.c` and `.cpp` files",
            ),
            BuildError::MissingValue(flag) => {
                Error::new(format!("`{flag}` needs a value"), "write it after the flag")
            }
            BuildError::UnknownFlag(flag) => Error::new(
                format!("nvcc has no flag `{flag}` that warpscope knows"),
                format!("if it is for the host's compiler, write `-Xcompiler {flag}`"),
            ),
            BuildError::UnavailableOutput(flag) => Error::new(
                format!("`{flag}` asks for NVIDIA's own code, which warpscope does not make"),
                "see warpscope's instructions with `warpscope trace FILE --instructions`",
            ),
            BuildError::UnknownKindOfFile(path) => Error::new(
                format!("`{}` is not a file that can be built", path.display()),
                "give `.cu`, `.c` or `.cpp` files; for a script write `exec -- COMMAND`, and for \
                 a lone kernel use `run`",
            ),
            BuildError::UndecodableName(path) => Error::new(
                format!("the name `{}` is not UTF-8", path.display()),
                "rename the file or its folder",
            ),
            BuildError::Utf16Header(path) => Error::new(
                format!(
                    "`{}` is UTF-16, which the host's compiler cannot include",
                    path.display()
                ),
                "save it as UTF-8",
            ),
            BuildError::OneOutputForManyFiles => Error::new(
                "`-o` names one object, but `-c` was given several files",
                "compile one file at a time, or leave out `-o`",
            ),
            BuildError::CompilerFailed => Error::new(
                "the host code does not compile",
                "mend the compiler's first error above, and run it again",
            ),
            BuildError::LinkerFailed => Error::new(
                "the program does not link",
                "name every one of its files, and give each library that it uses with `-l`",
            ),
            BuildError::RuntimeFailed(said) => Error::new(
                "the C++ compiler cannot build warpscope's runtime",
                format!("choose GCC or Clang with `CXX`. It said:\n{said}"),
            ),
            BuildError::Split(error) => HostLine::new(error.file, error.line)
                .error(error.cause.to_string(), error.cause.remedy()),
            BuildError::Lacking {
                name,
                feature,
                place,
            } => {
                let message = format!("{} (`{name}`)", feature.message);
                match place {
                    Some((file, line)) => HostLine::new(file, line).error(message, feature.instead),
                    None => Error::new(message, feature.instead),
                }
            }
            BuildError::Explained(error) => error,
        }
    }
}
