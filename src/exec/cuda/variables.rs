//! A program's `__device__`, `__constant__` and `__managed__` variables.

use std::collections::HashMap;
use std::ops::Range;

use crate::lang::token::Name;
use crate::lang::tree::VariableId;

/// One that the host's code knows by name.
pub struct DeviceVariable {
    pub module_address: u64,
    pub name: Name,
    pub line: u32,
    /// The host's twin of it, whose address the symbol calls take.
    pub shadow: Range<u64>,
    pub address: u64,
    /// Empty where it starts as zeros.
    pub initial: Vec<u8>,
}

#[derive(Default)]
pub struct Variables {
    pub registered: Vec<DeviceVariable>,
    /// The address of each that a kernel has used, by its module's address and its id there.
    pub bound: HashMap<(u64, VariableId), u64>,
}

impl Variables {
    /// A managed variable's name stands for the memory itself, and not for a twin.
    pub fn by_symbol(&self, symbol: u64) -> Option<&DeviceVariable> {
        self.registered
            .iter()
            .find(|each| each.shadow.start == symbol || each.address == symbol)
    }

    pub fn shadow_at(&self, address: u64) -> Option<Name> {
        let variable = self
            .registered
            .iter()
            .find(|each| each.shadow.contains(&address))?;
        Some(variable.name.clone())
    }

    /// A file's own variable comes before another file's, which it may have declared `extern`. Two namespaces may each
    /// have a variable of one name, and the nearest line tells them apart.
    pub fn by_name(&self, module_address: u64, name: &str, line: u32) -> Option<&DeviceVariable> {
        let named = self.registered.iter().filter(|each| each.name == name);
        named.min_by_key(|each| {
            (
                each.module_address != module_address,
                each.line.abs_diff(line),
            )
        })
    }
}
