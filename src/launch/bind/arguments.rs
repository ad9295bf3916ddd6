//! Gives each parameter its argument: the user's, or else the host's, or else a guess.

use super::buffers::BufferTable;
use super::encode::{encode_argument, row_type};
use super::error::{BindError, LaunchMismatch};
use super::texture::{encode_texture, guess_texture_shape};
use crate::gpu::{Argument, BufferId};
use crate::lang::texels::TextureUse;
use crate::lang::token::Name;
use crate::lang::tree::{FunctionId, Program, VariableId};
use crate::lang::types::{Space, Type};
use crate::launch::buffer::element_bytes;
use crate::launch::buffer_shape::BufferShape;
use crate::launch::guess::{MAX_GUESSED_BYTES, ValueGuesser};
use crate::launch::host::{HostAllocation, HostArgument, HostContents, HostLaunch};
use crate::launch::members::ArgumentPart;
use crate::launch::notation::{ArgumentSyntax, ArgumentValue, write_argument};
use crate::launch::request::{Guessable, Request};

/// No machine has room for more, and the limit keeps sums of sizes from overflowing.
const MAX_LOCAL_ELEMENTS: u64 = 1 << 32;

/// A pointer to pointers is guessed to have at most this many rows, until it is seen to need more.
const MAX_GUESSED_ROWS: u64 = 512;

/// The arguments of one launch.
#[derive(Default)]
pub struct BoundArguments {
    pub arguments: Vec<Argument>,
    /// Each in the launch notation.
    pub texts: Vec<String>,
    pub values: Vec<ArgumentValue>,
    pub has_guessed_iota: bool,
}

pub struct ArgumentBinder<'a, 'input> {
    pub program: &'a Program,
    pub request: &'a Request,
    /// The launch's index in the plan.
    pub launch_index: usize,
    pub host: &'a HostLaunch,
    /// Whether the host's allocations are used as they are. Otherwise they are only first guesses.
    pub is_hosts_own: bool,
    pub guesser: &'a ValueGuesser<'a>,
    pub buffers: &'a mut BufferTable<'input>,
}

/// One of the kernel's parameters, with what the user and the host pass for it.
struct ParameterSlot<'a> {
    id: VariableId,
    index: usize,
    /// Its argument's label, or else its own name, or a made-up one if it has none.
    name: Name,
    ty: &'a Type,
    given: Option<&'a ArgumentSyntax>,
    host: HostArgument,
}

/// An argument, and the value that it was made from.
struct BoundArgument {
    argument: Argument,
    value: ArgumentValue,
}

impl ArgumentBinder<'_, '_> {
    /// `given` has an entry for each of the kernel's parameters.
    pub fn bind_all(
        &mut self,
        kernel: FunctionId,
        given: &[Option<ArgumentSyntax>],
    ) -> Result<BoundArguments, BindError> {
        let program = self.program;
        let mut all = BoundArguments::default();
        for (index, &id) in program.functions[kernel].parameters.iter().enumerate() {
            let parameter = &program.variables[id];
            let label = given[index].as_ref().and_then(|given| given.label.as_ref());
            let slot = ParameterSlot {
                id,
                index,
                name: name_or_position(label.unwrap_or(&parameter.name), index),
                ty: &parameter.ty,
                given: given[index].as_ref(),
                host: self.host.arguments.get(index).copied().unwrap_or_default(),
            };
            let span = slot.given.map_or(parameter.span, |given| given.span);
            let bound = if program.layouts.is_texture(slot.ty) {
                self.bind_texture(&slot, &TextureUse::of(program, kernel, id))
            } else {
                self.bind(&slot)
            };
            let bound = bound.map_err(|mismatch| mismatch.at(span))?;
            all.has_guessed_iota |= slot.given.is_none() && bound.value.contains_iota();
            let mut text = write_argument(&parameter.name, &bound.value);
            if let Some(label) = label.filter(|&label| *label != parameter.name) {
                text += &format!(" as {label}");
            }
            all.texts.push(text);
            all.arguments.push(bound.argument);
            all.values.push(bound.value);
        }
        Ok(all)
    }

    fn bind(&mut self, slot: &ParameterSlot) -> Result<BoundArgument, LaunchMismatch> {
        if let Some((element, qualifiers)) = slot.ty.pointee()
            && qualifiers.space == Space::Shared
        {
            return self.bind_local(slot, element);
        }
        let is_guessed = slot.given.is_none();
        let value = match slot.given {
            Some(given) => given.value.clone(),
            None => self.guess_parameter(slot),
        };
        let whole = ArgumentPart::whole(&slot.name, slot.ty);
        let layouts = &self.program.layouts;
        let first_new = self.buffers.next_id();
        let argument = encode_argument(&whole, &value, layouts, self.buffers)?;
        if is_guessed {
            let allocation = self.hosts_allocation(slot);
            let has_exact_rows = self.guesser.exact_rows(&slot.name, 1).is_some();
            for buffer in self.buffers.since(first_new) {
                let is_exact =
                    has_exact_rows || self.guesser.exact_length(&buffer.name, 1).is_some();
                buffer.allocation = allocation;
                buffer.guessed = allocation.is_none() && !is_exact;
            }
        }
        Ok(BoundArgument { argument, value })
    }

    fn bind_texture(
        &mut self,
        slot: &ParameterSlot,
        usage: &TextureUse,
    ) -> Result<BoundArgument, LaunchMismatch> {
        let first_new = self.buffers.next_id();
        let value = match slot.given {
            Some(given) => given.value.clone(),
            None => self
                .earlier_buffer(&slot.name)
                .unwrap_or_else(|| self.guess_texture(&slot.name, usage, first_new)),
        };
        let argument = encode_texture(
            &slot.name,
            usage,
            &value,
            &self.program.layouts,
            self.buffers,
        )?;
        for buffer in self.buffers.since(first_new) {
            buffer.guessed = slot.given.is_none();
        }
        Ok(BoundArgument { argument, value })
    }

    /// The texels for the buffer that will get the number `id`.
    fn guess_texture(&self, path: &str, usage: &TextureUse, id: BufferId) -> ArgumentValue {
        let least = self.request.least_size(Guessable::Buffer(id)).unwrap_or(1);
        let shape = guess_texture_shape(usage, self.guesser.valuation.shape(), least);
        self.guesser
            .buffer_contents(path, None, &usage.texel, shape)
    }

    /// An OpenCL local argument is only a size. The guess is an element for each thread of a block.
    fn bind_local(
        &self,
        slot: &ParameterSlot,
        element: &Type,
    ) -> Result<BoundArgument, LaunchMismatch> {
        let count = match slot.given.map(|given| &given.value) {
            Some(&ArgumentValue::Local(count)) => count.min(MAX_LOCAL_ELEMENTS),
            Some(_) => {
                let parameter = slot.name.clone();
                return Err(LaunchMismatch::ExpectedLocal { parameter });
            }
            None => {
                let least = self.request.least_size(Guessable::Local {
                    launch: self.launch_index,
                    index: slot.index,
                });
                self.guesser
                    .valuation
                    .shape()
                    .block
                    .count()
                    .max(least.unwrap_or(0))
            }
        };
        Ok(BoundArgument {
            argument: Argument::Local {
                count,
                element_bytes: self.program.layouts.size(element),
            },
            value: ArgumentValue::Local(count),
        })
    }

    fn guess_parameter(&self, slot: &ParameterSlot) -> ArgumentValue {
        if let Type::Scalar(scalar) = *slot.ty
            && let Some(number) = slot.host.number
        {
            return ArgumentValue::Number(number.to(scalar));
        }
        if let Type::Pointer(pointee, _) = slot.ty {
            return self.guess_pointer_parameter(slot, pointee);
        }
        let mut next_buffer = self.buffers.next_id();
        self.guess_part(&ArgumentPart::whole(&slot.name, slot.ty), &mut next_buffer)
    }

    fn hosts_allocation(&self, slot: &ParameterSlot) -> Option<HostAllocation> {
        let allocation = slot.host.allocation.filter(|_| self.is_hosts_own)?;
        let (pointee, _) = slot.ty.pointee()?;
        (allocation.bytes <= MAX_GUESSED_BYTES && !self.program.layouts.holds_pointer(pointee))
            .then_some(allocation)
    }

    /// The buffer is the host's allocation, and the pointer goes as far into it as the host's does.
    fn guess_pointer_parameter(&self, slot: &ParameterSlot, pointee: &Type) -> ArgumentValue {
        if let Some(earlier) = self.earlier_buffer(&slot.name) {
            return earlier;
        }
        let Some(allocation) = self.hosts_allocation(slot) else {
            return self.guess_buffer(self.buffers.next_id(), &slot.name, pointee, Some(slot.id));
        };
        let length = allocation.bytes / self.item_bytes(pointee);
        let buffer = match allocation.contents {
            HostContents::Undefined => ArgumentValue::Undefined(length.into()),
            HostContents::Zeros => ArgumentValue::Zeros(length.into()),
            HostContents::Unknown => {
                self.guesser
                    .buffer_contents(&slot.name, Some(slot.id), pointee, length.into())
            }
        };
        match slot.host.offset.filter(|&elements| elements < length) {
            Some(elements) => ArgumentValue::Offset {
                buffer: Box::new(buffer),
                elements,
            },
            None => buffer,
        }
    }

    /// Guesses from a type and a name alone. `next_buffer` counts the buffers that the value will make.
    fn guess_part(&self, part: &ArgumentPart, next_buffer: &mut BufferId) -> ArgumentValue {
        match &part.ty {
            Type::Scalar(scalar) => self.guesser.number(&part.path, *scalar),
            Type::Pointer(pointee, _) => {
                if let Some(earlier) = self.earlier_buffer(&part.path) {
                    return earlier;
                }
                let buffer = self.guess_buffer(*next_buffer, &part.path, pointee, None);
                *next_buffer += 1 + usize::from(row_type(pointee, &self.program.layouts).is_some());
                buffer
            }
            texture if self.program.layouts.is_texture(texture) => {
                *next_buffer += 1;
                self.guess_texture(&part.path, &TextureUse::usual(texture), *next_buffer - 1)
            }
            _ => {
                let mut items = Vec::new();
                for member in part.members(&self.program.layouts) {
                    items.push(self.guess_part(&member, next_buffer));
                }
                ArgumentValue::List(items)
            }
        }
    }

    /// A pointer with the name of an earlier launch's buffer is taken to mean that buffer.
    fn earlier_buffer(&self, name: &str) -> Option<ArgumentValue> {
        self.buffers.find(name).map(|_| ArgumentValue::Named {
            name: name.into(),
            constant: None,
        })
    }

    /// The value for the buffer that will get the number `id`.
    fn guess_buffer(
        &self,
        id: BufferId,
        path: &str,
        pointee: &Type,
        parameter: Option<VariableId>,
    ) -> ArgumentValue {
        let layouts = &self.program.layouts;
        let least = |id| self.request.least_size(Guessable::Buffer(id)).unwrap_or(1);
        if let Some(item) = row_type(pointee, layouts) {
            // The table of rows is the next buffer.
            let threads = self
                .guesser
                .valuation
                .shape()
                .threads()
                .min(MAX_GUESSED_ROWS);
            let side = threads.max(least(id + 1)).max(least(id).isqrt() + 1);
            let exact = self.guesser.exact_rows(path, self.item_bytes(item));
            let shape = exact.unwrap_or(BufferShape(vec![side, side]));
            return self.guesser.buffer_contents(path, parameter, item, shape);
        }
        let item_bytes = self.item_bytes(pointee);
        // An overrun is measured in the buffer's elements, and an item may be an array of those.
        let least_length = (least(id) * element_bytes(pointee, layouts)).div_ceil(item_bytes);
        let exact_length = self.guesser.exact_length(path, item_bytes);
        let length = exact_length.unwrap_or_else(|| {
            self.guesser
                .buffer_length(path, item_bytes)
                .max(least_length)
        });
        if layouts.holds_pointer(pointee) {
            // Any other number would be a wild pointer.
            return ArgumentValue::Zeros(length.into());
        }
        self.guesser
            .buffer_contents(path, parameter, pointee, length.into())
    }

    fn item_bytes(&self, pointee: &Type) -> u64 {
        self.program.layouts.size(pointee).max(1)
    }
}

fn name_or_position(name: &Name, index: usize) -> Name {
    if name.is_empty() {
        format!("argument{}", index + 1).into()
    } else {
        name.clone()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::launch::testing::{plan, plan_with, texts};

    const COPY: &str = "__global__ void k(int* in, int* out) { out[threadIdx.x] = in[0]; }\n";

    #[test]
    fn an_input_gets_iota_and_an_output_zeros() {
        let plan = plan(COPY);
        assert_eq!(
            texts(&plan),
            ["k<<<1, 64>>>(in = iota(64), out = zeros(64))"]
        );
        assert!(plan.launches[0].has_guessed_iota());
    }

    #[test]
    fn the_users_own_iota_is_no_guess() {
        let plan = plan(&format!("// launch: k(in = iota(4))\n{COPY}"));
        assert!(plan.launches[0].guessed);
        assert!(!plan.launches[0].has_guessed_iota());
    }

    #[test]
    fn small_data_takes_the_place_of_iota() {
        let request = Request {
            small_data: true,
            ..Request::default()
        };
        let plan = plan_with(COPY, &request).unwrap();
        assert_eq!(
            texts(&plan),
            ["k<<<1, 64>>>(in = random(64, 1, 4), out = zeros(64))"]
        );
    }

    #[test]
    fn the_hosts_allocations_are_used_as_they_are() {
        let host = "int main() { int *a, *b; cudaMalloc(&a, 40); cudaMalloc(&b, 8); fill(a); k<<<1, 8>>>(a + 1, b); }";
        let plan = plan(&format!("{COPY}{host}"));
        assert_eq!(
            texts(&plan),
            ["k<<<1, 8>>>(in = iota(10) + 1, out = undefined(2))"]
        );
        assert!(!plan.buffers[1].guessed);
    }

    #[test]
    fn each_pointer_in_a_struct_grows_by_itself() {
        let source = "struct Pair { int n; int *a, *b; };\n__global__ void k(Pair p) {}";
        let mut request = Request::default();
        request.least_sizes.insert(Guessable::Buffer(1), 128);
        let plan = plan_with(source, &request).unwrap();
        assert_eq!(
            texts(&plan),
            ["k<<<1, 64>>>(p = [64, iota(64), iota(128)])"]
        );
    }

    #[test]
    fn a_local_argument_has_an_element_for_each_thread() {
        let plan = plan("kernel void k(local float* scratch) {}");
        assert_eq!(texts(&plan), ["k<<<1, 64>>>(scratch = local(64))"]);
        assert_eq!(plan.shared_bytes(0), 256);
    }
}
