//! A buffer of a plan: its name, the layout of its elements, and the bytes that it starts with.

use super::buffer_shape::BufferShape;
use super::host::HostAllocation;
use crate::gpu::Placement;
use crate::lang::scalar::{Scalar, Value};
use crate::lang::token::Name;
use crate::lang::tree::VariableId;
use crate::lang::types::{Layouts, Leaf, Type};

/// A larger element has too many scalars to list.
const MAX_LISTED_ELEMENT_BYTES: u64 = 16 << 20;

#[derive(Clone)]
pub struct Buffer {
    pub name: Name,
    pub element_bytes: u64,
    /// The scalars of one element. There is at least one.
    pub leaves: Vec<Leaf>,
    pub bytes: Vec<u8>,
    /// It counts elements. A buffer that was given only a length has one axis.
    pub shape: BufferShape,
    /// Whether it was read from an image. Channels are the last axis, unless each element is a whole pixel.
    pub is_image: bool,
    /// The `__constant__` or `__device__` variable that it holds, if it is no argument.
    pub variable: Option<VariableId>,
    /// Whether results list it. They leave out constant memory that the launch does not set.
    pub shown: bool,
    /// Whether warpscope chose its size and contents.
    pub guessed: bool,
    /// The host's `cudaMalloc`, if that gives its size.
    pub allocation: Option<HostAllocation>,
    /// It holds a pointer to each row of the buffer before it, in the form that only the simulator has.
    pub is_row_table: bool,
    /// Whether it starts as memory that nothing has written. Only the length of `bytes` counts then.
    pub undefined: bool,
    /// Set if it comes from a whole program, whose pointers to it are that program's own addresses.
    pub placement: Option<Placement>,
}

impl Buffer {
    /// An empty buffer for values of `ty`.
    pub(super) fn new(name: Name, ty: &Type, layouts: &Layouts) -> Buffer {
        Buffer {
            name,
            element_bytes: element_bytes(ty, layouts),
            leaves: element_leaves(ty, layouts),
            bytes: Vec::new(),
            shape: BufferShape::from(0),
            is_image: false,
            variable: None,
            shown: true,
            guessed: false,
            allocation: None,
            is_row_table: false,
            undefined: false,
            placement: None,
        }
    }

    /// An empty buffer with the same name and elements.
    pub(super) fn emptied(&self) -> Buffer {
        Buffer {
            name: self.name.clone(),
            leaves: self.leaves.clone(),
            bytes: Vec::new(),
            shape: BufferShape::from(0),
            ..*self
        }
    }

    /// The number of scalars in all its elements.
    pub fn value_count(&self) -> usize {
        self.shape.count() as usize * self.leaves.len()
    }

    /// Names an element by the buffer's shape, as in `c[17][41]`.
    pub fn name_of(&self, element: u64) -> String {
        let mut name = self.name.to_string();
        for index in self.shape.locate(element) {
            name += &format!("[{index}]");
        }
        name
    }

    /// `values` as the bytes of this buffer, each converted as C would. Those past its end are left out.
    fn encode(&self, mut values: impl Iterator<Item = Value>) -> Vec<u8> {
        let mut bytes = vec![0; (self.shape.count() * self.element_bytes) as usize];
        for element in bytes.chunks_exact_mut(self.element_bytes as usize) {
            for (leaf, value) in self.leaves.iter().zip(&mut values) {
                let bits = value.to(leaf.scalar).bits;
                leaf.scalar
                    .write(bits, &mut element[leaf.offset as usize..]);
            }
        }
        bytes
    }

    /// Like [`Buffer::encode`], for `bytes` that are laid out like `source`'s.
    pub fn convert(&self, source: &Buffer, bytes: &[u8]) -> Vec<u8> {
        let length = self.shape.count() * self.element_bytes;
        let is_one_scalar =
            matches!(self.leaves[..], [leaf] if leaf.scalar.size() == self.element_bytes);
        let is_alike = self.leaves == source.leaves && self.element_bytes == source.element_bytes;
        if is_one_scalar && is_alike && bytes.len() as u64 == length {
            return bytes.to_vec();
        }
        self.encode(source.values(bytes))
    }

    /// Every scalar in `bytes`, which are laid out like this buffer's.
    pub fn values<'a>(&'a self, bytes: &'a [u8]) -> impl Iterator<Item = Value> + 'a {
        let elements = bytes.chunks_exact(self.element_bytes as usize);
        elements.flat_map(|element| self.leaves.iter().map(|leaf| read_leaf(leaf, element)))
    }
}

fn read_leaf(leaf: &Leaf, element: &[u8]) -> Value {
    Value {
        scalar: leaf.scalar,
        bits: leaf.scalar.read(&element[leaf.offset as usize..]),
    }
}

/// Arrays are flattened: the elements of a buffer of `float[4][4]` are floats.
fn element_type(mut ty: &Type) -> &Type {
    while let Type::Array(element, _) = ty {
        ty = element;
    }
    ty
}

/// The lengths of an array, outermost first. There are none for another type.
pub fn array_lengths(mut ty: &Type) -> Vec<u64> {
    let mut lengths = Vec::new();
    while let Type::Array(element, length) = ty {
        lengths.push(*length);
        ty = element;
    }
    lengths
}

/// The size of one element of a buffer for values of `ty`. It is never 0.
pub fn element_bytes(ty: &Type, layouts: &Layouts) -> u64 {
    layouts.size(element_type(ty)).max(1)
}

fn element_leaves(ty: &Type, layouts: &Layouts) -> Vec<Leaf> {
    if element_bytes(ty, layouts) <= MAX_LISTED_ELEMENT_BYTES {
        let leaves = layouts.shown_leaves(element_type(ty));
        if !leaves.is_empty() {
            return leaves;
        }
    }
    // An element that is `void`, empty or huge is shown by its first byte.
    vec![Leaf {
        offset: 0,
        scalar: Scalar::U8,
    }]
}
