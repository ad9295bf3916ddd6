//! Turns the bytes that a program passes to a kernel into arguments, and learns from them what its memory holds.

use super::GpuContext;
use crate::exec::allocation::ElementType;
use crate::gpu::{Argument, BufferId};
use crate::lang::token::Name;
use crate::lang::tree::Variable;
use crate::lang::types::{Layouts, Space, Type};

/// The padding inside a larger element is not worked out.
const MOST_MAPPED_ELEMENT_BYTES: u64 = 4096;

impl GpuContext {
    /// `bytes` are as long as the parameter's type. A pointer in them that leads to no allocation is left as it is.
    pub fn argument(
        &mut self,
        parameter: &Variable,
        layouts: &Layouts,
        mut bytes: Vec<u8>,
    ) -> Argument {
        let mut pointers = Vec::new();
        for field in pointer_fields(parameter.name.clone(), &parameter.ty, 0, layouts) {
            let Some(slot) = bytes[field.offset as usize..].first_chunk_mut() else {
                continue;
            };
            let address = u64::from_le_bytes(*slot);
            if let Some(allocation) = self.memory.live_near(address) {
                let buffer = allocation.buffer;
                *slot = address.wrapping_sub(allocation.address).to_le_bytes();
                pointers.push((field.offset, buffer));
                if !allocation.is_variable {
                    self.describe(buffer, field.name, &field.pointee, layouts);
                }
            }
        }
        Argument::Value { bytes, pointers }
    }

    /// The buffer of the allocation at `address`, which holds a `__device__` or `__constant__` variable.
    pub fn bind_variable(
        &mut self,
        variable: &Variable,
        layouts: &Layouts,
        address: u64,
    ) -> Option<BufferId> {
        let buffer = self.memory.live_near(address)?.buffer;
        self.describe(buffer, variable.name.clone(), &variable.ty, layouts);
        self.simulator.info_mut(buffer).is_constant = variable.space == Space::Constant;
        Some(buffer)
    }

    fn describe(&mut self, buffer: BufferId, name: Name, mut ty: &Type, layouts: &Layouts) {
        while let Type::Array(element, _) = ty {
            ty = element;
        }
        let element = element_type(ty, layouts);
        let info = self.simulator.info_mut(buffer);
        info.name = name.clone();
        info.element_bytes = element.bytes;
        if let Some(allocation) = self.memory.of_buffer_mut(buffer) {
            allocation.name = Some(name);
            allocation.element = Some(element);
        }
    }
}

struct PointerField {
    /// As a kernel writes it, such as `matrix.elements`.
    name: Name,
    offset: u64,
    pointee: Type,
}

fn pointer_fields(name: Name, ty: &Type, offset: u64, layouts: &Layouts) -> Vec<PointerField> {
    if !layouts.holds_pointer(ty) || layouts.is_union(ty) {
        return Vec::new();
    }
    match ty {
        Type::Pointer(pointee, _) => vec![PointerField {
            name,
            offset,
            pointee: (**pointee).clone(),
        }],
        Type::Array(element, length) => (0..*length)
            .flat_map(|index| {
                let start = offset + index * layouts.size(element);
                pointer_fields(format!("{name}[{index}]").into(), element, start, layouts)
            })
            .collect(),
        _ => layouts
            .fields(ty)
            .iter()
            .flat_map(|field| {
                let name = format!("{name}.{}", field.name).into();
                pointer_fields(name, &field.ty, offset + field.offset, layouts)
            })
            .collect(),
    }
}

fn element_type(ty: &Type, layouts: &Layouts) -> ElementType {
    let bytes = layouts.size(ty).max(1);
    let leaves = if bytes <= MOST_MAPPED_ELEMENT_BYTES {
        layouts.shown_leaves(ty)
    } else {
        Vec::new()
    };
    let mut is_data = Vec::new();
    if (ty.is_struct() || ty.is_vector()) && !leaves.is_empty() {
        is_data = vec![false; bytes as usize];
        for leaf in &leaves {
            is_data[leaf.offset as usize..][..leaf.scalar.size() as usize].fill(true);
        }
    }
    ElementType {
        bytes,
        leaves: leaves.into(),
        is_data: is_data.into(),
    }
}
