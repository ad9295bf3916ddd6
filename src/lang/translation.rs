//! Recognises a name of the other dialect, which is the likeliest mistake of someone who knows only that one.

use super::Dialect;

/// The same thing in CUDA and in OpenCL.
const EQUIVALENTS: &[(&str, &str)] = &[
    ("threadIdx.x", "get_local_id(0)"),
    ("blockIdx.x", "get_group_id(0)"),
    ("blockDim.x", "get_local_size(0)"),
    ("gridDim.x", "get_num_groups(0)"),
    ("blockIdx.x * blockDim.x + threadIdx.x", "get_global_id(0)"),
    ("gridDim.x * blockDim.x", "get_global_size(0)"),
    ("warpSize", "get_max_sub_group_size()"),
    ("__syncthreads()", "barrier(CLK_LOCAL_MEM_FENCE)"),
    ("__syncwarp()", "sub_group_barrier(CLK_LOCAL_MEM_FENCE)"),
    ("__shared__", "local"),
    ("__shared__", "__local"),
    ("__global__", "kernel"),
    ("__global__", "__kernel"),
    ("atomicAdd", "atomic_add"),
    ("atomicMin", "atomic_min"),
    ("atomicMax", "atomic_max"),
    ("atomicCAS", "atomic_cmpxchg"),
    ("atomicExch", "atomic_xchg"),
    ("__shfl_sync", "sub_group_shuffle"),
];

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Translation {
    /// The dialect of the file.
    pub dialect: Dialect,
    /// How the other dialect writes it.
    pub foreign: &'static str,
    /// How the file's dialect writes it.
    pub native: &'static str,
}

impl Translation {
    /// What to write in `dialect`, if `name` belongs to the other one.
    pub fn of(name: &str, dialect: Dialect) -> Option<Translation> {
        let mut translations = EQUIVALENTS.iter().map(|&(cuda, opencl)| match dialect {
            Dialect::Cuda => Translation {
                dialect,
                foreign: opencl,
                native: cuda,
            },
            Dialect::OpenCl => Translation {
                dialect,
                foreign: cuda,
                native: opencl,
            },
        });
        translations.find(|each| each.foreign.split(['.', '(']).next() == Some(name))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_other_dialects_names_are_translated() {
        let native = |name, dialect| Translation::of(name, dialect).map(|found| found.native);
        assert_eq!(native("blockIdx", Dialect::OpenCl), Some("get_group_id(0)"));
        assert_eq!(native("barrier", Dialect::Cuda), Some("__syncthreads()"));
        assert_eq!(native("blockIdx", Dialect::Cuda), None);
    }
}
