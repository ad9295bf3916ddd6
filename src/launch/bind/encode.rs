//! Turns an argument's value into its bytes, and makes the buffers that it points to.

use super::buffers::BufferTable;
use super::error::LaunchMismatch;
use super::texture::encode_texture;
use crate::gpu::{Argument, BufferId};
use crate::lang::scalar::{Scalar, Value};
use crate::lang::texels::TextureUse;
use crate::lang::types::{Layouts, Type};
use crate::launch::buffer::Buffer;
use crate::launch::data::{convert_exactly, fill, flatten_numbers};
use crate::launch::members::ArgumentPart;
use crate::launch::notation::ArgumentValue;

/// Lays `value` out as the type of `parameter`.
pub fn encode_argument(
    parameter: &ArgumentPart,
    value: &ArgumentValue,
    layouts: &Layouts,
    buffers: &mut BufferTable,
) -> Result<Argument, LaunchMismatch> {
    let mut encoder = ArgumentEncoder {
        layouts,
        buffers,
        bytes: vec![0; layouts.size(&parameter.ty) as usize],
        pointers: Vec::new(),
    };
    encoder.encode(parameter, value)?;
    Ok(Argument::Value {
        bytes: encoder.bytes,
        pointers: encoder.pointers,
    })
}

struct ArgumentEncoder<'a, 'input> {
    layouts: &'a Layouts,
    buffers: &'a mut BufferTable<'input>,
    bytes: Vec<u8>,
    /// The offset of each pointer in `bytes`, and its buffer.
    pointers: Vec<(u64, BufferId)>,
}

impl ArgumentEncoder<'_, '_> {
    fn encode(&mut self, part: &ArgumentPart, value: &ArgumentValue) -> Result<(), LaunchMismatch> {
        match &part.ty {
            Type::Scalar(scalar) => self.encode_scalar(part, *scalar, value),
            Type::Pointer(pointee, _) => self.encode_pointer(part, pointee, value),
            texture if self.layouts.is_texture(texture) => self.encode_member_texture(part, value),
            _ => self.encode_aggregate(part, value),
        }
    }

    fn encode_member_texture(
        &mut self,
        part: &ArgumentPart,
        value: &ArgumentValue,
    ) -> Result<(), LaunchMismatch> {
        let usage = TextureUse::usual(&part.ty);
        if let Argument::Value { bytes, pointers } =
            encode_texture(&part.path, &usage, value, self.layouts, self.buffers)?
        {
            self.bytes[part.offset as usize..][..bytes.len()].copy_from_slice(&bytes);
            self.pointers.extend(
                pointers
                    .into_iter()
                    .map(|(at, buffer)| (part.offset + at, buffer)),
            );
        }
        Ok(())
    }

    fn encode_scalar(
        &mut self,
        part: &ArgumentPart,
        scalar: Scalar,
        value: &ArgumentValue,
    ) -> Result<(), LaunchMismatch> {
        if let Some(number) = value.as_number() {
            return self.write_number(part.offset, scalar, number);
        }
        // In `size + 1`, the fault is that `size` is no constant.
        let culprit = match value {
            ArgumentValue::Offset { buffer, .. } if is_name(buffer) => buffer,
            _ => value,
        };
        Err(LaunchMismatch::ExpectedNumber {
            parameter: part.path.clone(),
            value: culprit.clone(),
        })
    }

    fn write_number(
        &mut self,
        offset: u64,
        scalar: Scalar,
        number: Value,
    ) -> Result<(), LaunchMismatch> {
        // A `bool` takes whatever a byte can hold.
        let holder = match scalar {
            Scalar::Bool => Scalar::U8,
            other => other,
        };
        let number = convert_exactly(number, holder).map_err(LaunchMismatch::Fill)?;
        scalar.write(number.to(scalar).bits, &mut self.bytes[offset as usize..]);
        Ok(())
    }

    fn encode_pointer(
        &mut self,
        part: &ArgumentPart,
        pointee: &Type,
        value: &ArgumentValue,
    ) -> Result<(), LaunchMismatch> {
        let (target, elements) = match value {
            ArgumentValue::Offset { buffer, elements } => (&**buffer, *elements),
            _ => (value, 0),
        };
        // A null pointer is all zeros, and belongs to no buffer.
        let Some(buffer) = self.find_or_make_buffer(&part.path, pointee, target)? else {
            return Ok(());
        };
        let byte_offset = elements.saturating_mul(self.layouts.size(pointee).max(1));
        if byte_offset > self.buffers.size(buffer) {
            return Err(LaunchMismatch::OffsetPastEnd { elements });
        }
        Scalar::U64.write(byte_offset, &mut self.bytes[part.offset as usize..]);
        self.pointers.push((part.offset, buffer));
        Ok(())
    }

    /// Gives `None` for a null pointer.
    fn find_or_make_buffer(
        &mut self,
        path: &str,
        pointee: &Type,
        value: &ArgumentValue,
    ) -> Result<Option<BufferId>, LaunchMismatch> {
        if let ArgumentValue::Named { name, .. } = value
            && let Some(earlier) = self.buffers.find(name)
        {
            return Ok(Some(earlier));
        }
        if value.as_number().is_some_and(|number| !number.is_true()) {
            return Ok(None);
        }
        if let ArgumentValue::Named { name, .. } = value {
            return Err(LaunchMismatch::UnknownBuffer {
                name: name.clone(),
                known: self.buffers.names(),
            });
        }

        if let Some(item) = row_type(pointee, self.layouts)
            && !matches!(value, ArgumentValue::Zeros(shape) if shape.0.len() == 1)
        {
            let cells = self.make_buffer(path, item, value)?;
            return Ok(Some(self.buffers.add_row_table(
                cells,
                pointee,
                self.layouts,
            )));
        }
        self.make_buffer(path, pointee, value).map(Some)
    }

    fn make_buffer(
        &mut self,
        path: &str,
        pointee: &Type,
        value: &ArgumentValue,
    ) -> Result<BufferId, LaunchMismatch> {
        let mut buffer = Buffer::new(self.buffers.unique_name(path), pointee, self.layouts);
        let options = self.buffers.fill_options(self.layouts.size(pointee));
        let notes = fill(&mut buffer, value, &options).map_err(LaunchMismatch::Fill)?;
        self.buffers.notes.extend(notes);
        Ok(self.buffers.add_argument(path, buffer))
    }

    /// A struct, array or vector takes an item for each member, or else a number for each scalar, as in C.
    fn encode_aggregate(
        &mut self,
        part: &ArgumentPart,
        value: &ArgumentValue,
    ) -> Result<(), LaunchMismatch> {
        let members = part.members(self.layouts);
        if let ArgumentValue::List(items) = value
            && has_an_item_for_each(items, &members)
        {
            for (member, item) in members.iter().zip(items) {
                self.encode(member, item)?;
            }
            return Ok(());
        }

        let leaves = self.layouts.shown_leaves(&part.ty);
        let numbers = flatten_numbers(value).map_err(LaunchMismatch::Fill)?;
        let is_broadcast = numbers.len() == 1 && part.ty.is_vector();
        if numbers.len() != leaves.len() && !is_broadcast {
            return Err(LaunchMismatch::ExpectedNumbers {
                parameter: part.path.clone(),
                ty: part.ty.clone(),
                numbers: leaves.len(),
            });
        }
        for (leaf, &number) in leaves.iter().zip(numbers.iter().cycle()) {
            self.write_number(part.offset + leaf.offset, leaf.scalar, number)?;
        }
        Ok(())
    }
}

/// If `pointee` is itself a pointer to plain data, the type of that data. Its buffer is then one of rows.
pub fn row_type<'a>(pointee: &'a Type, layouts: &Layouts) -> Option<&'a Type> {
    let (item, _) = pointee.pointee()?;
    (!layouts.holds_pointer(item)).then_some(item)
}

fn is_name(value: &ArgumentValue) -> bool {
    matches!(value, ArgumentValue::Named { .. })
}

/// A bare number for a member that has members of its own shows that the list is flat.
fn has_an_item_for_each(items: &[ArgumentValue], members: &[ArgumentPart]) -> bool {
    let suits = |(item, member): (&ArgumentValue, &ArgumentPart)| {
        let is_bare_number = matches!(item, ArgumentValue::Number(_));
        !is_bare_number || matches!(member.ty, Type::Scalar(_) | Type::Pointer(..))
    };
    items.len() == members.len() && items.iter().zip(members).all(suits)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::launch::testing::{contents, plan, refusal};

    fn source(parameters: &str, arguments: &str) -> String {
        format!(
            "// launch: k<<<1, 1>>>({arguments})
            typedef struct {{ uchar tag; uchar pair[2]; }} Record;
            typedef struct {{ int length; global int* cells; }} Row;
            kernel void k({parameters}) {{}}"
        )
    }

    fn encoded(parameter: &str, argument: &str) -> Vec<u8> {
        match &plan(&source(parameter, argument)).launches[0].arguments[0] {
            Argument::Value { bytes, .. } => bytes.clone(),
            Argument::Local { .. } => panic!("`{parameter}` is no value"),
        }
    }

    #[test]
    fn a_struct_takes_a_nested_or_a_flat_list() {
        assert_eq!(encoded("Record r", "[1, [2, 3]]"), [1, 2, 3]);
        assert_eq!(encoded("Record r", "[1, 2, 3]"), [1, 2, 3]);
    }

    #[test]
    fn one_number_fills_a_vector() {
        assert_eq!(encoded("uchar4 v", "7"), [7, 7, 7, 7]);
    }

    #[test]
    fn a_pointer_in_a_struct_gets_a_buffer_named_by_its_path() {
        let plan = plan(&source("Row row", "[3, iota(3) + 2]"));
        assert_eq!(contents(&plan, "row.cells"), [0.0, 1.0, 2.0]);
        assert_eq!(plan.launches[0].arguments[0].targets(), [(8, 0, 8)]);
    }

    #[test]
    fn a_name_is_the_latest_buffer_of_that_parameter() {
        let plan = plan(
            "// launch: k<<<1, 1>>>(x = [1], y = 0)
            // launch: k<<<1, 1>>>(x = [2], y = x)
            __global__ void k(int* x, int* y) {}",
        );
        assert_eq!(contents(&plan, "x_2"), [2.0]);
        assert_eq!(plan.launches[0].arguments[1].targets(), []);
        assert_eq!(plan.launches[1].arguments[1].targets(), [(0, 1, 0)]);
    }

    #[test]
    fn a_value_must_suit_its_parameters_type() {
        let rows = [
            ("int n", "size + 1", "`n` takes one number, not `size`"),
            (
                "Record r",
                "[1, 2]",
                "`r` is a `Record`, which takes 3 numbers",
            ),
            ("global int* x", "5", "`x` needs a buffer"),
            ("global int* x", "y", "there is no buffer named `y` yet"),
            (
                "global int* x",
                "iota(2) + 3",
                "`+ 3` points past the end of the buffer",
            ),
        ];
        for (parameter, argument, message) in rows {
            assert_eq!(refusal(&source(parameter, argument)), message);
        }
    }
}
