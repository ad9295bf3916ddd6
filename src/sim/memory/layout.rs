//! Lays out the memory of one launch: its allocations, and the pointers to them that the kernel starts with.

use std::collections::HashMap;

use super::allocation::{Allocation, AllocationSet, Backing, LaunchSize};
use super::global::GlobalMemory;
use super::placements::Placements;
use super::pointer::{AllocationId, Pointer};
use super::points_to;
use crate::gpu::{Argument, Launch, Restriction};
use crate::ir::{Fixed, Kernel, Op, Pc, PrivateObject, Reg};
use crate::lang::token::Name;
use crate::lang::tree::{Program, VariableId};
use crate::lang::types::{Space, Type};

/// The alignment of the widest access, which an object needs only if it is at least as large.
const VECTOR_ALIGNMENT: usize = 16;
const SCALAR_ALIGNMENT: usize = 8;

#[derive(Default)]
pub struct MemoryLayout {
    /// The buffers come first, so that a pointer to one stays good in later launches.
    pub allocations: Vec<Allocation>,
    pub placements: Placements,
    pub restrictions: Vec<(AllocationId, Restriction)>,
    /// The string literals, each with its final zero.
    pub texts: Vec<Vec<u8>>,
    /// The shared memory of one block.
    pub shared_bytes: usize,
    /// The private memory of one thread.
    pub private_bytes: usize,
    /// The registers that are set before the kernel starts, and their values.
    pub fixed: Vec<(Reg, u64)>,
    /// For each instruction, the allocations that it may access.
    pub reach: Vec<AllocationSet>,
}

impl MemoryLayout {
    pub fn new(memory: &GlobalMemory, launch: &Launch, kernel: &Kernel) -> MemoryLayout {
        let mut builder = LayoutBuilder::new(launch, kernel);
        builder.add_buffers(memory);
        builder.add_arguments();
        builder.set_fixed_registers();
        let mut layout = builder.layout;
        layout.reach = points_to::analyse(&Vec::from_iter(&kernel.ops), &layout.fixed_pointers());
        layout
    }

    /// The fixed registers that point into an allocation, and which.
    fn fixed_pointers(&self) -> Vec<(Reg, AllocationId)> {
        let pointed_to = |&(reg, bits): &(Reg, u64)| {
            let allocation = self.placements.resolve(bits).allocation();
            let is_pointer = reg.is_wide() && allocation < self.allocations.len();
            is_pointer.then_some((reg, allocation))
        };
        self.fixed.iter().filter_map(pointed_to).collect()
    }

    /// The kind of memory that the access at `pc` reaches, if it can reach only one kind.
    pub fn sole_space(&self, pc: Pc) -> Option<Space> {
        let reach = self.reach[pc as usize];
        let allocations = self.allocations.iter().enumerate();
        let mut spaces = allocations
            .filter(|&(id, _)| reach.contains(id))
            .map(|(_, allocation)| space_of(allocation.backing));
        let first = spaces.next()?;
        spaces.all(|space| space == first).then_some(first)
    }

    /// PTX's name for the memory that the access at `pc` reaches. It is empty if that may be of several kinds.
    pub fn space(&self, pc: Pc) -> &'static str {
        match self.sole_space(pc) {
            Some(Space::Shared) => ".shared",
            Some(Space::Private) => ".local",
            Some(_) => ".global",
            None => "",
        }
    }

    /// All that the instructions which pass `test` can reach.
    pub fn reached_by(&self, kernel: &Kernel, test: impl Fn(&Op) -> bool) -> AllocationSet {
        let mut reached = AllocationSet::default();
        for (op, &reach) in kernel.ops.iter().zip(&self.reach) {
            if test(op) {
                reached = reached.union(reach);
            }
        }
        reached
    }

    /// All that the kernel may write.
    pub fn written_by(&self, kernel: &Kernel) -> AllocationSet {
        self.reached_by(kernel, writes)
    }

    /// The first instruction in the kernel's code that may write an allocation.
    pub fn first_write_to(&self, kernel: &Kernel, allocation: AllocationId) -> Option<Pc> {
        let mut reaches = kernel.ops.iter().zip(&self.reach);
        let pc = reaches.position(|(op, reach)| writes(op) && reach.contains(allocation))?;
        Some(pc as Pc)
    }
}

fn writes(op: &Op) -> bool {
    matches!(op, Op::Store(_) | Op::Atomic(_))
}

fn space_of(backing: Backing) -> Space {
    match backing {
        Backing::Shared(_) => Space::Shared,
        Backing::Private(_) => Space::Private,
        Backing::Buffer(_) | Backing::Text(_) => Space::Global,
    }
}

struct LayoutBuilder<'a> {
    launch: &'a Launch,
    program: &'a Program,
    kernel: &'a Kernel,
    layout: MemoryLayout,
    /// The bytes of each argument, with the simulator's own pointers in them.
    arguments: Vec<Vec<u8>>,
    shared_variables: HashMap<SharedVariable, Pointer>,
}

/// Tells shared variables apart.
#[derive(PartialEq, Eq, Hash)]
enum SharedVariable {
    Static(VariableId),
    /// Every `extern __shared__` array is the same memory.
    Dynamic,
}

impl<'a> LayoutBuilder<'a> {
    fn new(launch: &'a Launch, kernel: &'a Kernel) -> LayoutBuilder<'a> {
        LayoutBuilder {
            launch,
            program: &launch.module.program,
            kernel,
            layout: MemoryLayout::default(),
            arguments: Vec::new(),
            shared_variables: HashMap::new(),
        }
    }

    fn add(&mut self, allocation: Allocation) -> Pointer {
        self.layout.allocations.push(allocation);
        Pointer::to(self.layout.allocations.len() - 1)
    }

    fn add_buffers(&mut self, memory: &GlobalMemory) {
        self.layout.placements = Placements::of(memory);
        self.layout.restrictions.clone_from(&memory.restrictions);
        for (buffer, (info, bytes)) in memory.buffers().enumerate() {
            self.add(Allocation {
                name: info.name.clone(),
                backing: Backing::Buffer(buffer),
                bytes,
                element_bytes: Some(info.element_bytes),
                sized_by: None,
                is_constant: info.is_constant,
            });
        }
    }

    fn add_arguments(&mut self) {
        for (index, argument) in self.launch.arguments.iter().enumerate() {
            let bytes = match argument {
                Argument::Value { bytes, .. } => self.with_pointers(bytes.clone(), argument),
                Argument::Local { element_bytes, .. } => {
                    let pointer = self.add_local_argument(index, *element_bytes);
                    pointer.0.to_le_bytes().to_vec()
                }
            };
            self.arguments.push(bytes);
        }
    }

    /// Replaces each offset into a buffer, among the bytes of `argument`, with a pointer to that place.
    fn with_pointers(&self, mut bytes: Vec<u8>, argument: &Argument) -> Vec<u8> {
        for (position, buffer, offset) in argument.targets() {
            let start = self.layout.placements.start_of(buffer);
            let pointer = start.plus(offset).0.to_le_bytes();
            bytes[position as usize..][..pointer.len()].copy_from_slice(&pointer);
        }
        bytes
    }

    fn add_local_argument(&mut self, index: usize, element_bytes: u64) -> Pointer {
        let bytes = self.launch.arguments[index].shared_bytes();
        let start = reserve(&mut self.layout.shared_bytes, bytes);
        self.add(Allocation {
            name: self.launch.parameter(index).name.clone(),
            backing: Backing::Shared(start),
            bytes,
            element_bytes: Some(element_bytes),
            sized_by: Some(LaunchSize::LocalArgument(index)),
            is_constant: false,
        })
    }

    /// Gives each fixed register its value, and adds the allocations that they point to.
    fn set_fixed_registers(&mut self) {
        for (reg, fixed) in &self.kernel.fixed {
            let bits = match fixed {
                Fixed::Bits(bits) => *bits,
                Fixed::Argument {
                    index,
                    offset,
                    scalar,
                } => scalar.read(&self.arguments[*index][*offset as usize..]),
                Fixed::Variable(id) => self.address_of(*id).0,
                Fixed::Private(index) => self.add_private(&self.kernel.private[*index]).0,
                Fixed::Text(text) => self.add_text(text).0,
            };
            self.layout.fixed.push((*reg, bits));
        }
    }

    fn address_of(&mut self, id: VariableId) -> Pointer {
        let variable = &self.program.variables[id];
        if variable.space != Space::Shared {
            let buffer = self.launch.buffer_of(id);
            return buffer.map_or(Pointer::NULL, |buffer| {
                self.layout.placements.start_of(buffer)
            });
        }
        let key = if variable.dynamic {
            SharedVariable::Dynamic
        } else {
            SharedVariable::Static(id)
        };
        if let Some(&pointer) = self.shared_variables.get(&key) {
            return pointer;
        }
        let pointer = self.add_shared(id);
        self.shared_variables.insert(key, pointer);
        pointer
    }

    fn add_shared(&mut self, id: VariableId) -> Pointer {
        let variable = &self.program.variables[id];
        let bytes = if variable.dynamic {
            self.launch.dynamic_shared
        } else {
            self.program.layouts.size(&variable.ty)
        };
        let start = reserve(&mut self.layout.shared_bytes, bytes);
        self.add(Allocation {
            name: variable.name.clone(),
            backing: Backing::Shared(start),
            bytes,
            element_bytes: self.element_bytes(&variable.ty),
            sized_by: variable.dynamic.then_some(LaunchSize::DynamicShared),
            is_constant: false,
        })
    }

    fn add_private(&mut self, object: &PrivateObject) -> Pointer {
        let variable = object.variable.map(|id| &self.program.variables[id]);
        let name = match variable {
            Some(variable) if !variable.name.is_empty() => variable.name.clone(),
            _ => Name::from("a temporary"),
        };
        let start = reserve(&mut self.layout.private_bytes, object.bytes);
        self.add(Allocation {
            name,
            backing: Backing::Private(start),
            bytes: object.bytes,
            element_bytes: variable.and_then(|variable| self.element_bytes(&variable.ty)),
            sized_by: None,
            is_constant: false,
        })
    }

    fn add_text(&mut self, text: &[u8]) -> Pointer {
        let terminated = [text, &[0]].concat();
        let pointer = self.add(Allocation {
            name: Name::from("a string"),
            backing: Backing::Text(self.layout.texts.len()),
            bytes: terminated.len() as u64,
            element_bytes: Some(1),
            sized_by: None,
            is_constant: false,
        });
        self.layout.texts.push(terminated);
        pointer
    }

    /// For an array of any rank, the size of its innermost elements.
    fn element_bytes(&self, ty: &Type) -> Option<u64> {
        let Type::Array(element, _) = ty else {
            return None;
        };
        let inner = self.element_bytes(element);
        Some(inner.unwrap_or_else(|| self.program.layouts.size(element)))
    }
}

/// Takes room for an object at the end of a memory of `total` bytes, and gives where it starts.
fn reserve(total: &mut usize, bytes: u64) -> usize {
    let bytes = bytes as usize;
    let alignment = if bytes >= VECTOR_ALIGNMENT {
        VECTOR_ALIGNMENT
    } else {
        SCALAR_ALIGNMENT
    };
    let start = total.next_multiple_of(alignment);
    *total = start + bytes;
    start
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::sim::testing::TestLaunch;

    #[test]
    fn shared_variables_follow_the_buffers_and_are_aligned() {
        let source = "__global__ void k(int* out) {
            __shared__ char flag;
            __shared__ float tile[2][4];
            flag = 1;
            tile[1][1] = 2;
        }";
        let layout = TestLaunch::cuda(source).zeros(1).context().layout;
        let [buffer, flag, tile] = &layout.allocations[..] else {
            panic!("{:?}", layout.allocations);
        };
        assert_eq!(buffer.backing, Backing::Buffer(0));
        assert_eq!(flag.backing, Backing::Shared(0));
        assert_eq!(flag.element_bytes, None);
        assert_eq!(tile.backing, Backing::Shared(16));
        assert_eq!(tile.element_bytes, Some(4));
        assert_eq!(layout.shared_bytes, 48);
    }

    #[test]
    fn extern_shared_arrays_are_one_memory() {
        let source = "__global__ void k(int* out) {
            extern __shared__ int first[];
            extern __shared__ int second[];
            first[1] = 7;
            *out = second[1];
        }";
        let launch = TestLaunch::cuda(source).dynamic_shared(8).zeros(1);
        assert_eq!(launch.context().layout.shared_bytes, 8);
        assert_eq!(launch.run().ints(0), [7]);
    }

    #[test]
    fn an_access_has_a_space_only_if_it_can_reach_no_other() {
        let source = "__global__ void k(int* out) {
            __shared__ int cell;
            cell = 1;
            *out = 2;
            *(threadIdx.x ? out : &cell) = 3;
        }";
        let context = TestLaunch::cuda(source).zeros(1).context();
        let ops = context.kernel.ops.iter().zip(0..);
        let stores = ops.filter(|(op, _)| matches!(op, Op::Store(_)));
        let spaces: Vec<&str> = stores.map(|(_, pc)| context.layout.space(pc)).collect();
        assert_eq!(spaces, [".shared", ".global", ""]);
    }
}
