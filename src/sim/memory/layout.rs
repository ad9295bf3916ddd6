//! Allocations, and the pointers that know which one they point into.

use std::collections::HashMap;

use crate::gpu::{Argument, Launch};
use crate::ir::{Fixed, Kernel, Reg};
use crate::lang::token::Name;
use crate::lang::tree::{Program, VariableId};
use crate::lang::types::{Space, Type};
use crate::sim::memory::global::GlobalMemory;

/// The top 16 bits number the allocation. The offset starts half way up the rest, so that it can go below zero.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Pointer(pub u64);

impl Pointer {
    const OFFSET_BITS: u32 = 48;
    const START: u64 = 1 << (Self::OFFSET_BITS - 1);

    /// Allocation 0 is kept for the null pointer.
    #[inline(always)]
    pub fn to(allocation: usize) -> Pointer {
        Pointer((allocation as u64 + 1) << Self::OFFSET_BITS | Self::START)
    }

    #[inline(always)]
    pub fn allocation(self) -> usize {
        ((self.0 >> Self::OFFSET_BITS) as usize).wrapping_sub(1)
    }

    #[inline(always)]
    pub fn offset(self) -> i64 {
        (self.0 & ((1 << Self::OFFSET_BITS) - 1)) as i64 - Self::START as i64
    }
}

/// Where an allocation's bytes are.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Backing {
    Buffer(usize),
    Text(usize),
    /// From this offset in the block's memory.
    Shared(usize),
    /// From this offset in each thread's memory.
    Private(usize),
}

/// The part of a launch that gives a shared array its size, where the source does not.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum LaunchSize {
    LocalArgument(usize),
    DynamicShared,
}

#[derive(Clone, Debug)]
pub struct Allocation {
    pub name: Name,
    pub backing: Backing,
    pub bytes: u64,
    /// The size of one element, or `None` if it is not an array.
    pub element_bytes: Option<u64>,
    pub sized_by: Option<LaunchSize>,
    /// In constant memory, which has a cache of its own.
    pub is_constant: bool,
}

impl Allocation {
    /// `tile[3]`, or just the name of what is no array.
    pub fn name_at(&self, offset: i64) -> String {
        self.element_bytes.map_or(self.name.to_string(), |bytes| {
            format!("{}[{}]", self.name, offset.div_euclid(bytes as i64))
        })
    }
}

/// All the memory of one launch. The buffers come first, so that a pointer to one stays good in later launches.
#[derive(Default)]
pub struct MemoryLayout {
    pub allocations: Vec<Allocation>,
    pub texts: Vec<Vec<u8>>,
    pub shared_bytes: usize,
    pub private_bytes: usize,
    pub fixed: Vec<(Reg, u64)>,
    pub reach: Vec<crate::sim::memory::points_to::AllocationSet>,
}

impl MemoryLayout {
    pub fn new(memory: &GlobalMemory, launch: &Launch, kernel: &Kernel) -> MemoryLayout {
        let mut layout = MemoryLayout::default();
        for (buffer, (info, bytes)) in memory.buffers().enumerate() {
            layout.allocations.push(Allocation {
                name: info.name.clone(),
                backing: Backing::Buffer(buffer),
                bytes,
                element_bytes: Some(info.element_bytes),
                sized_by: None,
                is_constant: info.is_constant,
            });
        }
        let program = &*launch.module.program;
        let arguments: Vec<Vec<u8>> = (0..launch.arguments.len())
            .map(|index| layout.argument(launch, index))
            .collect();
        // Every `extern __shared__` array is the same memory.
        let mut variables: HashMap<Option<VariableId>, Pointer> = HashMap::new();
        for (reg, fixed) in &kernel.fixed {
            let bits = match fixed {
                Fixed::Bits(bits) => *bits,
                Fixed::Argument {
                    index,
                    offset,
                    scalar,
                } => scalar.read(&arguments[*index][*offset as usize..]),
                Fixed::Variable(id) => {
                    let key = (!program.variables[*id].dynamic).then_some(*id);
                    variables
                        .entry(key)
                        .or_insert_with(|| layout.variable(launch, *id))
                        .0
                }
                Fixed::Private(object) => {
                    let object = &kernel.private[*object];
                    let variable = object.variable.map(|id| &program.variables[id]);
                    let name = variable
                        .map(|variable| variable.name.clone())
                        .filter(|name| !name.is_empty())
                        .unwrap_or("a temporary".into());
                    let start = reserve(&mut layout.private_bytes, object.bytes);
                    layout
                        .add(
                            name,
                            Backing::Private(start),
                            object.bytes,
                            variable.and_then(|variable| element_bytes(program, &variable.ty)),
                            None,
                        )
                        .0
                }
                Fixed::Text(text) => {
                    layout.texts.push([&text[..], &[0]].concat());
                    layout
                        .add(
                            "a string".into(),
                            Backing::Text(layout.texts.len() - 1),
                            text.len() as u64 + 1,
                            Some(1),
                            None,
                        )
                        .0
                }
            };
            layout.fixed.push((*reg, bits));
        }
        layout.reach = crate::sim::memory::points_to::of_accesses(kernel, &layout);
        layout
    }

    fn add(
        &mut self,
        name: Name,
        backing: Backing,
        bytes: u64,
        element_bytes: Option<u64>,
        sized_by: Option<LaunchSize>,
    ) -> Pointer {
        self.allocations.push(Allocation {
            name,
            backing,
            bytes,
            element_bytes,
            sized_by,
            is_constant: false,
        });
        Pointer::to(self.allocations.len() - 1)
    }

    fn argument(&mut self, launch: &Launch, index: usize) -> Vec<u8> {
        match &launch.arguments[index] {
            argument @ Argument::Value { bytes, .. } => {
                let mut bytes = bytes.clone();
                for (offset, buffer, skipped) in argument.targets() {
                    let pointer = Pointer::to(buffer).0 + skipped;
                    bytes[offset as usize..][..8].copy_from_slice(&pointer.to_le_bytes());
                }
                bytes
            }
            argument @ &Argument::Local { element_bytes, .. } => {
                let name = launch.parameter(index).name.clone();
                let bytes = argument.shared_bytes();
                let backing = Backing::Shared(reserve(&mut self.shared_bytes, bytes));
                let sized_by = Some(LaunchSize::LocalArgument(index));
                let pointer = self.add(name, backing, bytes, Some(element_bytes), sized_by);
                pointer.0.to_le_bytes().to_vec()
            }
        }
    }

    fn variable(&mut self, launch: &Launch, id: VariableId) -> Pointer {
        let program = &*launch.module.program;
        let variable = &program.variables[id];
        if variable.space != Space::Shared {
            return launch.buffer_of(id).map_or(Pointer(0), Pointer::to);
        }
        let bytes = if variable.dynamic {
            launch.dynamic_shared
        } else {
            program.layouts.size(&variable.ty)
        };
        let start = reserve(&mut self.shared_bytes, bytes);
        self.add(
            variable.name.clone(),
            Backing::Shared(start),
            bytes,
            element_bytes(program, &variable.ty),
            variable.dynamic.then_some(LaunchSize::DynamicShared),
        )
    }
}

fn reserve(total: &mut usize, bytes: u64) -> usize {
    let start = total.next_multiple_of(if bytes >= 16 { 16 } else { 8 });
    *total = start + bytes as usize;
    start
}

/// For an array of any rank, the size of what it finally holds.
fn element_bytes(program: &Program, ty: &Type) -> Option<u64> {
    let Type::Array(element, _) = ty else {
        return None;
    };
    element_bytes(program, element).or(Some(program.layouts.size(element)))
}
