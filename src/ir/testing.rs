//! Lowers a source string, for unit tests.

use super::kernel::Kernel;
use super::lower::lower;
use super::op::{Op, Pc};
use super::print::print;
use crate::lang::tree::{FunctionId, Program, SiteId};
use crate::lang::{Input, Unit};
use crate::source::{Sources, Span};

/// The value of `__CUDA_ARCH__`.
const HOPPER: u32 = 900;

/// A typed kernel, ready to be lowered.
pub struct TypedKernel {
    pub program: Program,
    pub function: FunctionId,
    pub sources: Sources,
}

pub struct LoweredKernel {
    pub typed: TypedKernel,
    pub kernel: Kernel,
}

/// Types the first kernel in `source`, which may be in either language.
pub fn type_source(source: &str) -> TypedKernel {
    let input = Input {
        name: "test".into(),
        text: source.into(),
        ..Input::default()
    };
    let mut unit = Unit::new(&input, HOPPER).unwrap_or_else(|error| panic!("{error}"));
    let name = unit.kernels()[0].name.to_string();
    let tokens = unit.add_text("the kernel's name", &name);
    let function = unit
        .kernel(&tokens, Span::default())
        .unwrap_or_else(|error| panic!("{error}"));
    let (program, sources) = unit.finish();
    TypedKernel {
        program,
        function,
        sources,
    }
}

/// Lowers the first kernel in `source`.
pub fn lower_source(source: &str) -> LoweredKernel {
    let typed = type_source(source);
    let kernel = lower(&typed.program, typed.function).unwrap();
    LoweredKernel { typed, kernel }
}

/// Lowers OpenCL statements that can use the buffers `x` and `flag`, the argument `n` and the thread's index `i`.
pub fn lower_body(body: &str) -> LoweredKernel {
    lower_source(&format!(
        "kernel void k(global int* x, volatile global int* flag, int n) {{
            int i = get_local_id(0);
            {body}
        }}"
    ))
}

impl LoweredKernel {
    /// The first op that passes `test`.
    pub fn find(&self, test: impl Fn(&Op) -> bool) -> Pc {
        let found = self.kernel.ops.iter().position(test);
        found.expect("the kernel has such an op") as Pc
    }

    /// Each instruction as it is printed, after its label if it has one.
    pub fn listing(&self) -> Vec<String> {
        let typed = &self.typed;
        let mut listing = Vec::new();
        for line in print(&self.kernel, &typed.program, typed.function, |_| "") {
            listing.push(match line.label {
                Some(label) => format!("{label}: {}", line.text),
                None => line.text,
            });
        }
        listing
    }

    pub fn site_text(&self, site: SiteId) -> &str {
        let span = self.typed.program.sites[site as usize].span;
        self.typed.sources.text(span)
    }
}
