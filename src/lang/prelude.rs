//! The texts that are read before the user's file: the built-in library, and the macros of `-D`.

use super::Dialect;

/// The number in `Sources` of the user's file, which is added first.
pub const USER_FILE: u32 = 0;
/// The number in `Sources` of the built-in library, which is added next.
pub const LIBRARY_FILE: u32 = 1;

const COMMON: &str = include_str!("../../cl/library/common.h");
const OPENCL: &str = include_str!("../../cl/library/opencl.h");
const CUDA: &str = include_str!("../../cl/library/cuda.h");

/// The built-in library. `cuda_arch` is the value of `__CUDA_ARCH__`.
pub fn library(dialect: Dialect, cuda_arch: u32) -> String {
    match dialect {
        Dialect::OpenCl => format!("{COMMON}{OPENCL}"),
        Dialect::Cuda => format!("{COMMON}#define __CUDA_ARCH__ {cuda_arch}\n{CUDA}"),
    }
}

/// Every text of CUDA's library.
pub fn all_cuda_texts() -> impl Iterator<Item = &'static str> {
    [COMMON, CUDA].into_iter()
}

/// A `#define` for each `NAME=VALUE`. A bare `NAME` is defined as 1.
pub fn define_directives(defines: &[String]) -> String {
    let mut text = String::new();
    for define in defines {
        let (name, value) = define.split_once('=').unwrap_or((define, "1"));
        text += &format!("#define {name} {value}\n");
    }
    text
}
