//! One allocation of a program's: what kind of memory it is, where it is, and what is known of its use.

use std::ops::Range;
use std::sync::Arc;

use super::site::Site;
use crate::gpu::{BufferId, DeviceAddress, Module};
use crate::lang::token::Name;
use crate::lang::types::Leaf;
use crate::source::{Span, count};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum MemoryKind {
    Device,
    Managed,
    /// The host's own memory, which the device can reach too.
    Pinned,
}

/// What the kernels take an allocation to hold.
#[derive(Clone, Debug)]
pub struct ElementType {
    pub bytes: u64,
    /// Its scalars. Empty for `void`, and for an element that is too large to list.
    pub leaves: Arc<[Leaf]>,
    /// For each byte of an element, whether it belongs to a field. Empty where every byte does.
    pub is_data: Arc<[bool]>,
}

/// Rows that are longer than their data, so that each starts on an aligned address.
#[derive(Clone, Copy, Debug)]
pub struct Pitch {
    pub width: u64,
    pub pitch: u64,
}

/// The latest launch that may have written an allocation.
#[derive(Clone)]
pub struct Writer {
    pub site: Site,
    pub threads: u64,
    /// Set if it writes the allocation by atomics alone.
    pub atomic: Option<AtomicUpdate>,
}

#[derive(Clone)]
pub struct AtomicUpdate {
    pub module: Arc<Module>,
    pub span: Span,
}

#[derive(Clone)]
pub struct Allocation {
    pub address: u64,
    pub bytes: u64,
    pub kind: MemoryKind,
    pub buffer: BufferId,
    pub allocated_at: Site,
    pub freed_at: Option<Site>,
    /// It is a `__device__`, `__constant__` or `__managed__` variable, and so keeps its name and is never freed.
    pub is_variable: bool,
    /// The name of the variable, or of the parameter that it was last passed as.
    pub name: Option<Name>,
    pub element: Option<ElementType>,
    pub pitch: Option<Pitch>,
    pub writer: Option<Writer>,
}

impl MemoryKind {
    pub fn is_host_visible(self) -> bool {
        self != MemoryKind::Device
    }
}

impl Allocation {
    pub fn addresses(&self) -> Range<u64> {
        self.address..self.address + self.bytes
    }

    /// Where one of its addresses is on the simulator.
    pub fn locate(&self, address: u64) -> DeviceAddress {
        DeviceAddress {
            buffer: self.buffer,
            offset: address - self.address,
        }
    }

    pub fn start(&self) -> DeviceAddress {
        self.locate(self.address)
    }

    pub fn element_bytes(&self) -> u64 {
        self.element.as_ref().map_or(1, |element| element.bytes)
    }

    /// Whether the byte at `offset` is only there to align what follows it.
    pub fn is_padding(&self, offset: u64) -> bool {
        let in_row = self.pitch.map_or(offset, |rows| offset % rows.pitch);
        let is_past_row = self.pitch.is_some_and(|rows| in_row >= rows.width);
        let is_between_fields = self.element.as_ref().is_some_and(|element| {
            element.is_data.get((in_row % element.bytes) as usize) == Some(&false)
        });
        is_past_row || is_between_fields
    }

    /// What the host's code calls it, or failing that what a kernel does.
    pub fn host_name(&self) -> String {
        let in_kernel = || self.name.as_ref().map(Name::to_string);
        let name = self.allocated_at.first_variable().or_else(in_kernel);
        name.unwrap_or_else(|| "buffer".into())
    }

    /// "`x[3]`", or "byte 12 of `x`" where no kernel has said what it holds.
    pub fn describe_byte(&self, offset: i64) -> String {
        let name = self.host_name();
        match &self.element {
            Some(element) => format!("`{name}[{}]`", offset.div_euclid(element.bytes as i64)),
            None => format!("byte {offset} of `{name}`"),
        }
    }

    /// The words under the line that made it.
    pub fn origin_label(&self) -> String {
        let bytes = count(self.bytes, "byte");
        match self.kind {
            _ if self.is_variable => format!("a variable of {bytes} on the device"),
            MemoryKind::Device => format!("{bytes} on the device"),
            MemoryKind::Managed => format!("{bytes} of managed memory"),
            MemoryKind::Pinned => format!("{bytes} of pinned memory"),
        }
    }
}
