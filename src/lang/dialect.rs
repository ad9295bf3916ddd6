//! Tells OpenCL C from CUDA C.

use serde::{Deserialize, Serialize};

use super::token::lex;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Dialect {
    #[default]
    OpenCl,
    Cuda,
}

impl Dialect {
    /// How the kernel is declared decides. Failing that the file's ending does, and failing that its vocabulary.
    pub fn detect(name: &str, text: &str) -> Dialect {
        let tokens = lex(text, 0, 0);
        let has = |words: &[&str]| {
            tokens
                .iter()
                .any(|token| words.contains(&token.text.as_str()))
        };
        let opencl_kernel = has(&["__kernel"])
            || tokens
                .windows(2)
                .any(|pair| pair[0].is("kernel") && pair[1].is("void"));
        let ending = name
            .rsplit_once('.')
            .map(|(_, ending)| ending.to_lowercase());
        match (has(&["__global__"]), opencl_kernel, ending.as_deref()) {
            (true, false, _) => Dialect::Cuda,
            (false, true, _) | (_, _, Some("cl" | "ocl")) if !has(&["<<<"]) => Dialect::OpenCl,
            (_, _, Some("cu" | "cuh")) => Dialect::Cuda,
            _ if has(&[
                "get_global_id",
                "get_local_id",
                "get_group_id",
                "barrier",
                "get_sub_group_local_id",
            ]) =>
            {
                Dialect::OpenCl
            }
            _ => Dialect::Cuda,
        }
    }
}
