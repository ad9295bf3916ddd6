//! Compiles the source that a host program gives to OpenCL, as a driver does: whole, and with nothing guessed.

use super::Dialect;
use super::cause::explain;
use super::prelude::Compilation;
use super::preprocess::HeaderSearch;
use super::token::Name;
use super::tree::{FunctionId, Program};
use super::unit::{Input, Preprocessed, Unit};
use crate::source::{Diagnostic, Error, Result, Sources};

pub struct OpenClProgram {
    pub program: Program,
    pub sources: Sources,
    /// A kernel that uses something which warpscope lacks has the error that says so. Any other error fails the build.
    pub kernels: Vec<(Name, Result<FunctionId>)>,
    pub warnings: Vec<Diagnostic>,
}

impl OpenClProgram {
    pub fn compile(input: &Input) -> Result<OpenClProgram> {
        let search = HeaderSearch {
            folders: input.include_folders.clone(),
            ..HeaderSearch::default()
        };
        let compilation = Compilation {
            dialect: Dialect::OpenCl,
            cuda_arch: 0,
            is_whole_program: true,
        };
        let preprocessed = Preprocessed::new(input, search, compilation);
        if let Some(header) = preprocessed.preprocessor.missing_headers().first() {
            let missing = explain(
                format!("the header `{header}` was not found"),
                "name its folder with `-I` in the options of `clBuildProgram`",
            );
            return Err(Error::of(vec![missing], &preprocessed.preprocessor.sources));
        }
        let mut unit = Unit::as_it_stands(preprocessed)?;
        let kernels = unit.every_kernel()?;
        let warnings = unit.warnings();
        let (program, sources) = unit.finish();
        Ok(OpenClProgram {
            program,
            sources,
            kernels,
            warnings,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn compile(text: &str) -> Result<OpenClProgram> {
        OpenClProgram::compile(&Input {
            text: text.into(),
            ..Input::default()
        })
    }

    #[test]
    fn a_mistake_in_any_kernel_fails_the_build_and_no_kernel_is_made_up() {
        assert!(compile("kernel void a() {} kernel void b() { N; }").is_err());
        assert!(compile("#include \"absent.h\"\nkernel void a() {}").is_err());
        assert!(
            compile("int twice(int x) { return 2 * x; }")
                .unwrap()
                .kernels
                .is_empty()
        );
    }
}
