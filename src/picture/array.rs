//! The arrays of a launch: its buffers, and the shared memory of a block.

use std::ops::Range;

use super::element::Element;
use super::shape::Shape;
use super::snapshot::Snapshot;
use crate::gpu::BufferId;
use crate::ir::{Fixed, Op};
use crate::lang::scalar::Scalar;
use crate::lang::types::Type;
use crate::sim::{Backing, LaunchContext, Pointer};

/// An element that is larger than this is drawn as its scalars, one after the other.
const MOST_ELEMENT_BYTES: u64 = 64;

pub struct Array {
    pub name: String,
    /// `None` in shared memory.
    pub buffer: Option<BufferId>,
    pub(super) allocation: usize,
    pub element: Element,
    pub cells: usize,
    pub shape: Shape,
    /// Its shape was written down, and not inferred.
    pub(super) has_given_shape: bool,
    /// Its values are brightness or colour.
    pub is_image: bool,
}

impl Array {
    pub fn is_shared(&self) -> bool {
        self.buffer.is_none()
    }

    /// The cells that hold any of these bytes.
    #[inline]
    pub fn cells_at(&self, offset: usize, bytes: usize) -> Range<usize> {
        let cells = self.element.cells_at(offset, bytes);
        cells.start..cells.end.min(self.cells)
    }
}

/// In the order in which a trace lists them.
pub struct Arrays {
    pub list: Vec<Array>,
    /// For each allocation, its place in the list. Strings and private memory have none.
    index_of: Vec<Option<usize>>,
}

impl Arrays {
    pub fn new(snapshot: &Snapshot, context: &LaunchContext) -> Arrays {
        let mut arrays = Arrays {
            list: Vec::new(),
            index_of: Vec::new(),
        };
        for allocation in 0..context.layout.allocations.len() {
            let array = describe(snapshot, context, allocation);
            let index = array.is_some().then_some(arrays.list.len());
            arrays.index_of.push(index);
            arrays.list.extend(array);
        }
        arrays
    }

    pub fn index_at(&self, pointer: Pointer) -> Option<usize> {
        *self.index_of.get(pointer.allocation())?
    }

    /// The array and the cells that an access in bounds touches.
    #[inline]
    pub fn touched(&self, pointer: Pointer, bytes: usize) -> Option<(usize, Range<usize>)> {
        let array = self.index_at(pointer)?;
        let cells = self.list[array].cells_at(pointer.offset() as usize, bytes);
        Some((array, cells))
    }
}

fn describe(snapshot: &Snapshot, context: &LaunchContext, id: usize) -> Option<Array> {
    let allocation = &context.layout.allocations[id];
    let buffer = match allocation.backing {
        Backing::Buffer(buffer) => Some(buffer),
        Backing::Shared(_) => None,
        Backing::Text(_) | Backing::Private(_) => return None,
    };
    let given = buffer.map(|buffer| &snapshot.buffers[buffer]);
    let element = given.map(|given| Element::new(given.element_bytes, given.leaves.clone()));
    let element = element.unwrap_or_else(|| {
        let bytes = allocation.element_bytes.unwrap_or(allocation.bytes);
        let bytes = if bytes > MOST_ELEMENT_BYTES { 0 } else { bytes };
        Element::filled_with(accessed_scalar(context, id), bytes)
    });
    let cells = element.cell_count(allocation.bytes as usize);
    let sizes = match given {
        Some(given) if given.shape.0.len() > 1 => given.shape.0.clone(),
        _ => declared_sizes(context, id),
    };
    let sizes: Vec<usize> = sizes.into_iter().map(|size| size as usize).collect();
    let shape = Shape::from_sizes(&sizes, cells, element.members()).filter(|shape| !shape.is_flat);
    Some(Array {
        name: allocation.name.to_string(),
        buffer,
        allocation: id,
        cells,
        shape: shape.unwrap_or(Shape::flat(cells, element.members())),
        has_given_shape: shape.is_some(),
        is_image: given.is_some_and(|given| given.is_image),
        element,
    })
}

/// The type that the kernel reads or writes an allocation as, by the first access that can reach it.
fn accessed_scalar(context: &LaunchContext, allocation: usize) -> Scalar {
    let ops = context.kernel.ops.iter().zip(&context.layout.reach);
    let mut reaching = ops.filter(|(_, reach)| reach.contains(allocation));
    let scalar = reaching.find_map(|(op, _)| match op {
        Op::Load(access) | Op::Store(access) => Some(access.parts.first()?.0.scalar),
        Op::Atomic(atomic) => Some(atomic.scalar),
        _ => None,
    });
    scalar.unwrap_or(Scalar::U8)
}

/// The sizes in the declaration of a variable such as `tile[32][33]`.
fn declared_sizes(context: &LaunchContext, allocation: usize) -> Vec<u64> {
    let mut fixed = context.kernel.fixed.iter().zip(&context.layout.fixed);
    let variable = fixed.find_map(|((_, fixed), &(_, bits))| match fixed {
        Fixed::Variable(id) if Pointer(bits).allocation() == allocation => Some(*id),
        _ => None,
    });
    let ty = variable.map(|id| &context.program().variables[id].ty);
    let nested = std::iter::successors(ty, |ty| match ty {
        Type::Array(element, _) => Some(element),
        _ => None,
    });
    let length = |ty: &Type| match ty {
        Type::Array(_, length) => Some(*length),
        _ => None,
    };
    nested.filter_map(length).collect()
}
