//! The objects that a program holds, by their handles, with their reference counts.
//!
//! A handle is the address of a slot in a table of the runtime's. Slots are used in turn, so the handle of a released
//! object stays invalid for as long as it can.

use std::any::Any;
use std::collections::HashMap;

use super::error::ClError;
use crate::exec::site::Site;

pub type Handle = u64;

const SLOT_BYTES: u64 = 8;
/// The first slots are the platform's and the device's.
const FIXED_SLOTS: u64 = 2;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Kind {
    Platform,
    Device,
    Context,
    Queue,
    /// Or an image.
    Buffer,
    Sampler,
    Program,
    Kernel,
    Event,
}

impl Kind {
    /// What a call gives when it wants this kind, and is given something else.
    pub fn error(self) -> ClError {
        match self {
            Kind::Platform => ClError::InvalidPlatform,
            Kind::Device => ClError::InvalidDevice,
            Kind::Context => ClError::InvalidContext,
            Kind::Queue => ClError::InvalidCommandQueue,
            Kind::Buffer => ClError::InvalidMemObject,
            Kind::Sampler => ClError::InvalidSampler,
            Kind::Program => ClError::InvalidProgram,
            Kind::Kernel => ClError::InvalidKernel,
            Kind::Event => ClError::InvalidEvent,
        }
    }
}

pub trait Object: Any {
    const KIND: Kind;
}

/// A function of the program's, and its arguments.
pub type Callback = [u64; 4];

pub struct Entry {
    pub object: Box<dyn Any>,
    pub kind: Kind,
    pub references: u32,
    /// The object that it keeps alive. A chain of these ends at a context.
    pub parent: Option<Handle>,
    pub on_destruction: Vec<Callback>,
}

/// Why a handle is not one of the kind that a call wants.
pub struct BadHandle {
    pub wanted: Kind,
    pub found: Found,
}

pub enum Found {
    Null,
    ReleasedAt(Site),
    Other(Kind),
    NoHandle,
}

#[derive(Default)]
pub struct Objects {
    table: u64,
    slots: u64,
    made: u64,
    live: HashMap<Handle, Entry>,
    released: HashMap<Handle, Site>,
}

impl Objects {
    pub fn new(table: u64, slots: u64) -> Objects {
        Objects {
            table,
            slots,
            ..Objects::default()
        }
    }

    pub fn platform(&self) -> Handle {
        self.table
    }

    pub fn device(&self) -> Handle {
        self.table + SLOT_BYTES
    }

    /// Gives `None` if every slot is in use.
    pub fn add<T: Object>(&mut self, object: T, parent: Option<Handle>) -> Option<Handle> {
        let free_slots = self.slots.saturating_sub(FIXED_SLOTS);
        if self.live.len() as u64 >= free_slots {
            return None;
        }
        let handle = loop {
            let handle = self.table + SLOT_BYTES * (FIXED_SLOTS + self.made % free_slots);
            self.made += 1;
            if !self.live.contains_key(&handle) {
                break handle;
            }
        };
        if let Some(parent) = parent {
            self.retain(parent);
        }
        let entry = Entry {
            object: Box::new(object),
            kind: T::KIND,
            references: 1,
            parent,
            on_destruction: Vec::new(),
        };
        self.released.remove(&handle);
        self.live.insert(handle, entry);
        Some(handle)
    }

    pub fn kind_of(&self, handle: Handle) -> Option<Kind> {
        if handle == self.platform() {
            return Some(Kind::Platform);
        }
        if handle == self.device() {
            return Some(Kind::Device);
        }
        self.live.get(&handle).map(|entry| entry.kind)
    }

    pub fn check(&self, handle: Handle, wanted: Kind) -> Result<(), BadHandle> {
        if self.kind_of(handle) == Some(wanted) {
            return Ok(());
        }
        Err(self.bad_handle(handle, wanted))
    }

    fn bad_handle(&self, handle: Handle, wanted: Kind) -> BadHandle {
        let found = match (self.kind_of(handle), self.released.get(&handle)) {
            (Some(kind), _) => Found::Other(kind),
            (None, Some(site)) => Found::ReleasedAt(site.clone()),
            (None, None) if handle == 0 => Found::Null,
            (None, None) => Found::NoHandle,
        };
        BadHandle { wanted, found }
    }

    pub fn get<T: Object>(&self, handle: Handle) -> Result<&T, BadHandle> {
        let entry = self.live.get(&handle);
        let object = entry.and_then(|entry| entry.object.downcast_ref());
        object.ok_or_else(|| self.bad_handle(handle, T::KIND))
    }

    pub fn get_mut<T: Object>(&mut self, handle: Handle) -> Result<&mut T, BadHandle> {
        let otherwise = self.bad_handle(handle, T::KIND);
        let entry = self.live.get_mut(&handle);
        let object = entry.and_then(|entry| entry.object.downcast_mut());
        object.ok_or(otherwise)
    }

    pub fn references(&self, handle: Handle) -> u32 {
        self.live.get(&handle).map_or(0, |entry| entry.references)
    }

    pub fn parent(&self, handle: Handle) -> Option<Handle> {
        self.live.get(&handle)?.parent
    }

    pub fn context_of(&self, handle: Handle) -> Handle {
        self.parent(handle)
            .map_or(handle, |parent| self.context_of(parent))
    }

    pub fn on_destruction(&mut self, handle: Handle, callback: Callback) {
        if let Some(entry) = self.live.get_mut(&handle) {
            entry.on_destruction.push(callback);
        }
    }

    pub fn retain(&mut self, handle: Handle) {
        if let Some(entry) = self.live.get_mut(&handle) {
            entry.references = entry.references.saturating_add(1);
        }
    }

    /// Gives the object if that was its last reference. The caller then releases its parent.
    pub fn release(&mut self, handle: Handle, site: &Site) -> Option<Entry> {
        let entry = self.live.get_mut(&handle)?;
        entry.references -= 1;
        if entry.references > 0 {
            return None;
        }
        self.released.insert(handle, site.clone());
        self.live.remove(&handle)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::exec::site::CallSite;

    struct Thing;

    impl Object for Thing {
        const KIND: Kind = Kind::Event;
    }

    #[test]
    fn a_released_handle_is_used_again_only_when_no_other_is_left() {
        let site = CallSite::in_stack("clReleaseEvent".into(), Vec::new());
        let mut objects = Objects::new(800, FIXED_SLOTS + 2);
        let first = objects.add(Thing, None).unwrap();
        assert!(objects.release(first, &site).is_some());
        let found = objects.get::<Thing>(first).err().unwrap().found;
        assert!(matches!(found, Found::ReleasedAt(_)));
        assert_ne!(objects.add(Thing, None), Some(first));
        assert_eq!(objects.add(Thing, None), Some(first));
        assert_eq!(objects.add(Thing, None), None);
    }
}
