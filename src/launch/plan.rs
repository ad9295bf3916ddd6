//! A plan: launches with nothing left out, and the buffers that they start with.

use std::sync::Arc;

use super::buffer::Buffer;
use super::expectation::Expectation;
use super::guess::{Guess, Inference};
use super::notation::ArgumentValue;
use super::request::Request;
use crate::arch::{Arch, Shape};
use crate::gpu::{Argument, BufferId, SharedMemoryUse};
use crate::lang::FragmentKind;
use crate::lang::builtins::Intrinsic;
use crate::lang::token::Name;
use crate::lang::tree::{FunctionId, Program, Variable};
use crate::source::{Diagnostic, Error, Sources, Span};

#[derive(Clone)]
pub struct Plan {
    pub program: Arc<Program>,
    /// The texts that the program's spans point into.
    pub sources: Sources,
    pub arch: Arch,
    /// In the order in which they run.
    pub launches: Vec<Launch>,
    pub buffers: Vec<Buffer>,
    /// At most one for each buffer.
    pub expectations: Vec<Expectation>,
    /// What it was made from. Planning that again gives the buffers as they were before any launch ran.
    pub request: Request,
    /// The choices of warpscope's that the launches' texts do not explain by themselves.
    pub guesses: Vec<Guess>,
    /// The same guesses, each as a sentence.
    pub notes: Vec<String>,
    /// Set if the file held no kernel, and one was made from what it did hold.
    pub fragment: Option<FragmentKind>,
    /// The kernels' calls of warp functions that take no mask, such as `__shfl`.
    pub old_warp_calls: Vec<(Name, Span)>,
}

#[derive(Clone)]
pub struct Launch {
    pub kernel: FunctionId,
    pub shape: Shape,
    /// The dimensions that it was written with, if its kernel asks for them.
    pub(super) work_dim: Option<usize>,
    /// The bytes of the `extern __shared__` array.
    pub dynamic_shared: u64,
    /// One for each of the kernel's parameters.
    pub arguments: Vec<Argument>,
    /// What each of `arguments` was made from.
    pub values: Vec<ArgumentValue>,
    /// The launch in the launch notation, with nothing left out.
    pub text: String,
    /// The kernel's name, with any template arguments.
    pub kernel_text: String,
    /// Whether warpscope chose the shape or any argument.
    pub guessed: bool,
    /// Whether warpscope chose `dynamic_shared`.
    pub guessed_shared: bool,
    /// The indices of the parameters whose arguments warpscope chose.
    pub guessed_arguments: Vec<usize>,
    pub(super) guessed_iota: bool,
    /// Whether warpscope chose a constant of the kernel's, such as a template's argument or a missing macro.
    pub has_guessed_code: bool,
    /// The host's launch, if the shape is its own.
    pub host_span: Option<Span>,
    /// What the kernel's code says about this launch. A launch that a whole program made has none.
    pub inference: Option<Arc<Inference>>,
}

impl Plan {
    pub fn parameter(&self, launch: usize, index: usize) -> &Variable {
        let kernel = &self.program.functions[self.launches[launch].kernel];
        &self.program.variables[kernel.parameters[index]]
    }

    /// All the shared memory that one block takes.
    pub fn shared_bytes(&self, launch: usize) -> u64 {
        self.launches[launch].shared_memory(&self.program).total()
    }

    /// Whether any launch reaches a built-in that passes `test`.
    pub fn uses(&self, test: impl Fn(Intrinsic) -> bool) -> bool {
        self.launches
            .iter()
            .any(|launch| self.program.uses(launch.kernel, &test))
    }

    /// Whether some launch has the buffer other than through a pointer to `const`.
    pub fn may_write(&self, buffer: BufferId) -> bool {
        for (launch, planned) in self.launches.iter().enumerate() {
            for (index, argument) in planned.arguments.iter().enumerate() {
                let pointee = self.parameter(launch, index).ty.pointee();
                let is_const = pointee.is_some_and(|(_, qualifiers)| qualifiers.is_read_only());
                if !is_const && argument.targets().iter().any(|&(_, id, _)| id == buffer) {
                    return true;
                }
            }
        }
        self.buffers[buffer].variable.is_some()
    }

    pub fn error(&self, diagnostic: Diagnostic) -> Error {
        Error::of(vec![diagnostic], &self.sources)
    }
}

impl Launch {
    /// Without any template arguments.
    pub fn kernel_name(&self) -> &str {
        let name = self.kernel_text.split('<').next().unwrap_or_default();
        name.rsplit("::").next().unwrap_or_default().trim()
    }

    /// The launch without its arguments, as in `scale<<<4, 256>>>`.
    pub fn configuration(&self) -> String {
        format!(
            "{}<<<{}, {}>>>",
            self.kernel_text, self.shape.grid, self.shape.block
        )
    }

    /// Whether warpscope chose `iota` for a buffer. Only then does asking for small data change the launch.
    pub fn has_guessed_iota(&self) -> bool {
        self.guessed_iota
    }

    pub(super) fn shared_memory(&self, program: &Program) -> SharedMemoryUse {
        let local_bytes: u64 = self.arguments.iter().map(Argument::shared_bytes).sum();
        SharedMemoryUse::new(program, self.kernel, self.dynamic_shared + local_bytes)
    }
}
