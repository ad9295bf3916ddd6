//! One call of a kernel: its shape and its arguments.

use std::sync::Arc;

use super::memory::BufferId;
use super::module::Module;
use crate::arch::Shape;
use crate::lang::scalar::{Scalar, Value};
use crate::lang::tree::{Function, FunctionId, Variable, VariableId};
use crate::lang::types::Space;

#[derive(Clone)]
pub struct Launch {
    pub module: Arc<Module>,
    pub kernel: FunctionId,
    pub shape: Shape,
    /// The bytes of the `extern __shared__` array.
    pub dynamic_shared: u64,
    /// One for each of the kernel's parameters.
    pub arguments: Vec<Argument>,
    /// The buffer that holds each of the module's variables in global or constant memory.
    pub variables: Vec<(VariableId, BufferId)>,
}

#[derive(Clone)]
pub enum Argument {
    /// A number, struct or pointer, with the offset and buffer of each pointer in it. A pointer's own bytes say how
    /// many bytes into its buffer it points.
    Value {
        bytes: Vec<u8>,
        pointers: Vec<(u64, BufferId)>,
    },
    /// An OpenCL local argument: an array that each block gets in its shared memory.
    Local { count: u64, element_bytes: u64 },
}

impl Argument {
    /// For each pointer in it: its offset in the argument, its buffer, and how many bytes into that it points.
    pub fn targets(&self) -> Vec<(u64, BufferId, u64)> {
        let Argument::Value { bytes, pointers } = self else {
            return Vec::new();
        };
        pointers
            .iter()
            .map(|&(at, buffer)| (at, buffer, Scalar::U64.read(&bytes[at as usize..])))
            .collect()
    }

    /// The shared memory that it takes in each block.
    pub fn shared_bytes(&self) -> u64 {
        match self {
            Argument::Value { .. } => 0,
            Argument::Local {
                count,
                element_bytes,
            } => count * element_bytes,
        }
    }
}

impl Launch {
    pub fn function(&self) -> &Function {
        &self.module.program.functions[self.kernel]
    }

    pub fn parameter(&self, index: usize) -> &Variable {
        &self.module.program.variables[self.function().parameters[index]]
    }

    /// The launch as the host wrote it, with the values of its numbers.
    pub fn text(&self) -> String {
        let mut sizes = format!("{}, {}", self.shape.grid, self.shape.block);
        if self.dynamic_shared > 0 {
            sizes += &format!(", {}", self.dynamic_shared);
        }
        let arguments: Vec<String> = (0..self.arguments.len())
            .map(|index| self.argument_text(index))
            .collect();
        let name = &self.function().name;
        format!("{name}<<<{sizes}>>>({})", arguments.join(", "))
    }

    fn argument_text(&self, index: usize) -> String {
        let parameter = self.parameter(index);
        match (&self.arguments[index], parameter.ty.scalar()) {
            (Argument::Value { bytes, .. }, Some(scalar)) => {
                let bits = scalar.read(bytes);
                format!("{} = {}", parameter.name, Value { scalar, bits })
            }
            _ => parameter.name.to_string(),
        }
    }

    /// The buffer that holds a variable in global or constant memory.
    pub fn buffer_of(&self, variable: VariableId) -> Option<BufferId> {
        let binding = self.variables.iter().find(|(id, _)| *id == variable);
        binding.map(|&(_, buffer)| buffer)
    }

    /// The same launch, for a GPU that numbers its buffers differently.
    pub fn renumbered(mut self, new_id: impl Fn(BufferId) -> BufferId) -> Launch {
        for argument in &mut self.arguments {
            if let Argument::Value { pointers, .. } = argument {
                for (_, buffer) in pointers {
                    *buffer = new_id(*buffer);
                }
            }
        }
        for (_, buffer) in &mut self.variables {
            *buffer = new_id(*buffer);
        }
        self
    }

    /// All the shared memory that one block takes.
    pub fn shared_bytes(&self) -> u64 {
        let program = &self.module.program;
        let declared: u64 = program
            .variables_used(self.kernel, Space::Shared)
            .into_iter()
            .map(|id| program.layouts.size(&program.variables[id].ty))
            .sum();
        let local: u64 = self.arguments.iter().map(Argument::shared_bytes).sum();
        declared + self.dynamic_shared + local
    }
}
