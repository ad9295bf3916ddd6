//! The buffers that a plan's launches have made so far, and the names that later launches know them by.

use std::collections::HashMap;
use std::path::Path;

use crate::gpu::BufferId;
use crate::lang::Input;
use crate::lang::token::Name;
use crate::lang::tree::VariableId;
use crate::lang::types::{Layouts, Type};
use crate::launch::buffer::Buffer;
use crate::launch::data::{DataNote, FillOptions};
use crate::launch::request::Request;
use crate::sim::Pointer;

/// The usual limit on all buffers together.
const MAX_TOTAL_BYTES: u64 = 2 << 30;

pub struct BufferTable<'a> {
    buffers: Vec<Buffer>,
    /// Each argument's buffer under its own name, and the latest for a parameter under the parameter's.
    by_name: HashMap<Name, BufferId>,
    /// What reading their files has brought up.
    pub notes: Vec<DataNote>,
    max_total_bytes: u64,
    seed: u64,
    folder: Option<&'a Path>,
}

impl<'a> BufferTable<'a> {
    pub fn new(input: &'a Input, request: &Request) -> Self {
        BufferTable {
            buffers: Vec::new(),
            by_name: HashMap::new(),
            notes: Vec::new(),
            max_total_bytes: request.max_bytes.unwrap_or(MAX_TOTAL_BYTES),
            seed: request.input_seed,
            folder: input.folder.as_deref(),
        }
    }

    pub fn into_buffers(self) -> Vec<Buffer> {
        self.buffers
    }

    /// The id that the next buffer will get.
    pub fn next_id(&self) -> BufferId {
        self.buffers.len()
    }

    pub fn find(&self, name: &str) -> Option<BufferId> {
        self.by_name.get(name).copied()
    }

    pub fn names(&self) -> Vec<Name> {
        self.by_name.keys().cloned().collect()
    }

    pub fn size(&self, id: BufferId) -> u64 {
        self.buffers[id].bytes.len() as u64
    }

    pub fn holds_variable(&self, variable: VariableId) -> bool {
        let mut buffers = self.buffers.iter();
        buffers.any(|buffer| buffer.variable == Some(variable))
    }

    /// The bytes that further buffers may take.
    pub fn free_bytes(&self) -> u64 {
        let used = (0..self.buffers.len()).map(|id| self.size(id)).sum();
        self.max_total_bytes.saturating_sub(used)
    }

    /// How to fill the next buffer, whose counts are of items of this size.
    pub fn fill_options(&self, item_bytes: u64) -> FillOptions<'a> {
        FillOptions {
            item_bytes,
            max_bytes: self.free_bytes(),
            seed: self.seed,
            folder: self.folder,
        }
    }

    /// The first of `x`, `x_2`, `x_3` and so on that no buffer is called.
    pub fn unique_name(&self, parameter: &str) -> Name {
        let mut name = Name::from(parameter);
        let mut number = 1;
        while self.buffers.iter().any(|buffer| buffer.name == name) {
            number += 1;
            name = format!("{parameter}_{number}").into();
        }
        name
    }

    pub fn add_argument(&mut self, parameter: &str, buffer: Buffer) -> BufferId {
        let id = self.next_id();
        self.by_name.insert(parameter.into(), id);
        self.by_name.insert(buffer.name.clone(), id);
        self.buffers.push(buffer);
        id
    }

    /// Adds a pointer to each row of a buffer. A later launch that names the buffer gets these.
    pub fn add_row_table(&mut self, cells: BufferId, row: &Type, layouts: &Layouts) -> BufferId {
        let name = self.buffers[cells].name.clone();
        let rows = self.buffers[cells].shape.0[0];
        let row_bytes = self.size(cells) / rows.max(1);
        let mut table = Buffer::new(format!("{name}[]").into(), row, layouts);
        let pointers = (0..rows).map(|row| Pointer::to(cells).plus(row * row_bytes));
        table.bytes = pointers
            .flat_map(|pointer| pointer.0.to_le_bytes())
            .collect();
        table.shape = rows.into();
        table.shown = false;
        table.is_row_table = true;
        self.add_argument(&name, table)
    }

    /// The buffers from this id on.
    pub fn since(&mut self, first: BufferId) -> &mut [Buffer] {
        &mut self.buffers[first..]
    }

    /// An argument cannot name a variable's buffer.
    pub fn add_variable(&mut self, buffer: Buffer) {
        self.buffers.push(buffer);
    }
}
