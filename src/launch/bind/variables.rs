//! Gives a buffer to each variable in global or constant memory that a launch uses or sets.

use std::collections::BTreeSet;

use super::buffers::BufferTable;
use super::error::{BindError, LaunchMismatch};
use super::matching::VariableValue;
use crate::lang::evaluate::write_constant;
use crate::lang::tree::{FunctionId, Program, VariableId};
use crate::lang::types::{Space, Type};
use crate::launch::buffer::{Buffer, array_lengths};
use crate::launch::buffer_shape::BufferShape;
use crate::launch::data::{FillError, FillOptions, fill};
use crate::launch::guess::{Guess, ValueGuesser};
use crate::launch::notation::ArgumentValue;
use crate::launch::room::has_room_for;

pub struct VariableBinder<'a, 'input> {
    pub program: &'a Program,
    pub buffers: &'a mut BufferTable<'input>,
    pub guesses: &'a mut Vec<Guess>,
}

impl VariableBinder<'_, '_> {
    /// Values for the constant memory that only the host's code would have set.
    pub fn guess_constants(
        &self,
        kernel: FunctionId,
        guesser: &ValueGuesser,
    ) -> Vec<VariableValue> {
        let mut values = Vec::new();
        for id in self.program.variables_used(kernel, Space::Constant) {
            let variable = &self.program.variables[id];
            let is_set = variable.initial.is_some() || self.buffers.holds_variable(id);
            if !is_set && let Some(value) = guesser.constant(variable, &self.program.layouts) {
                values.push(VariableValue {
                    variable: id,
                    value,
                    span: variable.span,
                });
            }
        }
        values
    }

    /// A variable gets its value before the first kernel runs, so only the first launch to use it may set it.
    pub fn bind_all(
        &mut self,
        kernel: FunctionId,
        values: &[VariableValue],
    ) -> Result<(), BindError> {
        let mut ids = BTreeSet::new();
        ids.extend(self.program.variables_used(kernel, Space::Global));
        ids.extend(self.program.variables_used(kernel, Space::Constant));
        ids.extend(values.iter().map(|given| given.variable));
        for id in ids {
            let given = values.iter().find(|given| given.variable == id);
            if !self.buffers.holds_variable(id) {
                self.bind(id, given)?;
            } else if let Some(given) = given {
                let variable = self.program.variables[id].name.clone();
                return Err(LaunchMismatch::VariableInUse { variable }.at(given.span));
            }
        }
        Ok(())
    }

    fn bind(&mut self, id: VariableId, given: Option<&VariableValue>) -> Result<(), BindError> {
        let layouts = &self.program.layouts;
        let variable = &self.program.variables[id];
        let size = layouts.size(&variable.ty);
        if size > self.buffers.free_bytes() {
            return Err(LaunchMismatch::VariableTooLarge.at(variable.span));
        }
        if !has_room_for(size) {
            let cause = FillError::OutOfMemory {
                buffer: variable.name.clone(),
                bytes: size,
            };
            return Err(LaunchMismatch::Fill(cause).at(variable.span));
        }
        let mut buffer = Buffer::new(variable.name.clone(), &variable.ty, layouts);
        buffer.variable = Some(id);
        buffer.shown =
            (variable.space == Space::Global && !variable.is_built_in()) || given.is_some();

        if let Some(given) = given {
            self.set(&mut buffer, &given.value, size)
                .map_err(|mismatch| mismatch.at(given.span))?;
        } else {
            buffer.bytes = vec![0; size as usize];
            if let Some(initial) = &variable.initial {
                write_constant(layouts, initial, &mut buffer.bytes);
            } else if variable.space == Space::Constant {
                let variable = variable.name.clone();
                self.guesses.push(Guess::ZeroedConstant { variable });
            }
        }
        buffer.shape = shape_of_variable(&variable.ty);
        self.buffers.add_variable(buffer);
        Ok(())
    }

    /// Fills the start of a variable of `size` bytes with `value`, and the rest with zeros.
    fn set(
        &mut self,
        buffer: &mut Buffer,
        value: &ArgumentValue,
        size: u64,
    ) -> Result<(), LaunchMismatch> {
        // The request's seed varies only the arguments.
        let options = FillOptions {
            seed: 0,
            ..self.buffers.fill_options(buffer.element_bytes)
        };
        let filled = match value {
            ArgumentValue::Number(_) | ArgumentValue::Named { .. } => {
                fill(buffer, &ArgumentValue::List(vec![value.clone()]), &options)
            }
            _ => fill(buffer, value, &options),
        };
        let notes = filled.map_err(LaunchMismatch::Fill)?;
        self.buffers.notes.extend(notes);
        if buffer.bytes.len() as u64 > size {
            return Err(LaunchMismatch::VariableOverfilled {
                variable: buffer.name.clone(),
                capacity: size / buffer.element_bytes,
            });
        }
        buffer.bytes.resize(size as usize, 0);
        Ok(())
    }
}

/// The lengths of an array, outermost first. Anything else is one element.
fn shape_of_variable(ty: &Type) -> BufferShape {
    let lengths = array_lengths(ty);
    if lengths.is_empty() {
        return BufferShape::from(1);
    }
    BufferShape(lengths)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::launch::testing::{contents, plan, refusal, texts};

    const KERNEL: &str = "__constant__ int mask[3];
        __device__ int total = 9;
        __global__ void k() { total += mask[0]; }";

    #[test]
    fn a_launch_sets_the_start_of_a_variable() {
        let plan = plan(&format!("// launch: k<<<1, 1>>>(mask = [4, 5])\n{KERNEL}"));
        assert_eq!(contents(&plan, "mask"), [4.0, 5.0, 0.0]);
        assert_eq!(contents(&plan, "total"), [9.0]);
    }

    #[test]
    fn constant_memory_is_guessed_only_with_the_whole_launch() {
        assert_eq!(
            texts(&plan(KERNEL)),
            ["k<<<1, 64>>>(mask = random(3, 1, 4))"]
        );

        let written = plan(&format!("// launch: k<<<1, 1>>>()\n{KERNEL}"));
        let variable = "mask".into();
        assert_eq!(written.guesses, [Guess::ZeroedConstant { variable }]);
    }

    #[test]
    fn a_variable_is_set_once_and_within_its_size() {
        let too_many = format!("// launch: k(mask = iota(4))\n{KERNEL}");
        assert_eq!(refusal(&too_many), "`mask` holds only 3 elements");

        let too_late = format!("// launch: k()\n// launch: k(total = 1)\n{KERNEL}");
        assert_eq!(refusal(&too_late), "an earlier launch already uses `total`");
    }
}
