//! Explains a name that nothing declares.

use super::Typer;
use crate::lang::{builtins, unsupported};
use crate::source::{Diagnostic, Span, closest, list};

/// The same thing in CUDA and in OpenCL.
const TRANSLATIONS: [(&str, &str); 19] = [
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

/// What to write for `name`, if it belongs to the dialect that the file is not in.
pub fn translation(name: &str, file_is_cuda: bool) -> Option<String> {
    let mut pairs = TRANSLATIONS.iter().map(|&(cuda, opencl)| {
        if file_is_cuda {
            (opencl, cuda)
        } else {
            (cuda, opencl)
        }
    });
    let (foreign, own) =
        pairs.find(|(foreign, _)| foreign.split(['.', '(']).next() == Some(name))?;
    let (other, this, ending) = if file_is_cuda {
        ("OpenCL", "CUDA", ".cl")
    } else {
        ("CUDA", "OpenCL C", ".cu")
    };
    Some(format!(
        "`{foreign}` is {other}, and this file is {this}: write `{own}`, or name the file `{ending}`"
    ))
}

impl Typer {
    pub(super) fn unknown(&mut self, name: &str, span: Span) -> Diagnostic {
        if let Some(broken) = self.broken.get(name) {
            return broken.error.clone();
        }
        if let Some(refusal) = unsupported::by_word(name, span) {
            return refusal;
        }
        let is_first =
            self.undeclared.len() < 200 && !self.undeclared.iter().any(|(known, _)| known == name);
        self.undeclared.push((name.into(), span));
        if !is_first && !self.errors.is_empty() {
            return Diagnostic::silent();
        }
        let mut error = Diagnostic::at(span, format!("`{name}` is not declared"));
        if let Some(translation) = translation(name, self.is_cuda()) {
            return error.help(translation);
        }
        let builtins = builtins::common_names(self.program.dialect);
        let declared = self
            .enclosing(self.scope)
            .flat_map(|scope| self.scopes[scope].names.keys())
            .chain(&self.macros);
        let names = declared
            .map(|name| name.trim_start_matches("struct "))
            .chain(builtins.iter().map(String::as_str));
        if let Some(near) = closest(
            name,
            names
                .chain([
                    "float", "double", "int", "char", "unsigned", "return", "const",
                ])
                .filter(|name| !name.starts_with(builtins::LIBRARY_PREFIX)),
        ) {
            error = error.help(format!("did you mean `{near}`?"));
        }
        if !self.missing_headers.is_empty() {
            let headers = list(
                self.missing_headers
                    .iter()
                    .map(|header| format!("`{header}`")),
            );
            error = error.help(format!(
                "it may be in {headers}, which could not be found: add the folder with `-I FOLDER`"
            ));
        }
        if !name.contains(char::is_lowercase) {
            error = error.help(format!("if the build defines it, pass `-D {name}=VALUE`"));
        }
        if error.help.is_empty() {
            error.help("declare it before this line, or make it a parameter")
        } else {
            error
        }
    }
}
