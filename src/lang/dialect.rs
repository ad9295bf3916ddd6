//! Tells OpenCL C from CUDA C.

use serde::{Deserialize, Serialize};

use super::token::{Token, lex};

/// The names that give away a fragment of OpenCL C.
const OPENCL_VOCABULARY: &[&str] = &[
    "get_global_id",
    "get_local_id",
    "get_group_id",
    "barrier",
    "get_sub_group_local_id",
];

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Dialect {
    #[default]
    OpenCl,
    Cuda,
}

impl Dialect {
    /// How the kernel is declared decides. Failing that the file's extension does, and failing that its vocabulary.
    pub fn detect(name: &str, text: &str) -> Dialect {
        let tokens = lex(text, 0, 0);
        let mentions = |words: &[&str]| tokens.iter().any(|token| token.is_any(words));
        let has_cuda_kernel = mentions(&["__global__"]);
        let has_opencl_kernel = mentions(&["__kernel"]) || has_kernel_void(&tokens);
        if has_cuda_kernel && !has_opencl_kernel {
            return Dialect::Cuda;
        }

        let named = Dialect::from_extension(name);
        let declares_opencl = has_opencl_kernel && !has_cuda_kernel;
        let seems_opencl = declares_opencl || named == Some(Dialect::OpenCl);
        if seems_opencl && !mentions(&["<<<"]) {
            return Dialect::OpenCl;
        }
        if named != Some(Dialect::Cuda) && mentions(OPENCL_VOCABULARY) {
            return Dialect::OpenCl;
        }
        Dialect::Cuda
    }

    /// The word that marks a function as a kernel.
    pub fn kernel_keyword(self) -> &'static str {
        match self {
            Dialect::OpenCl => "kernel",
            Dialect::Cuda => "__global__",
        }
    }

    fn from_extension(name: &str) -> Option<Dialect> {
        let (_, extension) = name.rsplit_once('.')?;
        match extension.to_lowercase().as_str() {
            "cl" | "ocl" => Some(Dialect::OpenCl),
            "cu" | "cuh" => Some(Dialect::Cuda),
            _ => None,
        }
    }
}

/// `kernel` alone proves nothing, because it is a common name for a CUDA kernel.
fn has_kernel_void(tokens: &[Token]) -> bool {
    let mut pairs = tokens.windows(2);
    pairs.any(|pair| pair[0].is("kernel") && pair[1].is("void"))
}

#[cfg(test)]
mod tests {
    use super::Dialect::{self, Cuda, OpenCl};

    #[test]
    fn the_kernels_declaration_beats_the_extension() {
        assert_eq!(Dialect::detect("a.cl", "__global__ void kernel() {}"), Cuda);
        assert_eq!(Dialect::detect("a.cu", "kernel void k() {}"), OpenCl);
    }

    #[test]
    fn the_extension_beats_the_vocabulary() {
        assert_eq!(Dialect::detect("a.CL", "x[threadIdx.x] = 1;"), OpenCl);
        assert_eq!(Dialect::detect("a.cu", "x[get_global_id(0)] = 1;"), Cuda);
    }

    #[test]
    fn the_vocabulary_decides_for_a_fragment_with_no_name() {
        assert_eq!(Dialect::detect("-", "x[get_global_id(0)] = 1;"), OpenCl);
        assert_eq!(Dialect::detect("-", "x[i] = 1; // barrier"), Cuda);
    }

    #[test]
    fn a_launch_is_cuda_whatever_the_extension() {
        assert_eq!(Dialect::detect("a.cl", "k<<<1, 32>>>();"), Cuda);
    }
}
