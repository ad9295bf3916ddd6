//! Allocates and frees a process's memory, and reads and writes the values that its calls point to.

use std::io;
use std::ops::Range;

use super::{Ended, GpuContext};
use crate::exec::allocation::{Allocation, MemoryKind, Pitch};
use crate::exec::calls::CallRecord;
use crate::exec::site::Site;
use crate::exec::system::SharedFile;
use crate::gpu::{BufferInfo, Contents, DeviceAddress, Gpu, Placement};
use crate::lang::token::Name;
use crate::launch::has_room_for;
use crate::trace::CallKind;

pub struct NewAllocation {
    pub bytes: u64,
    pub kind: MemoryKind,
    /// The name of the variable that it is. A variable starts as zeros, and other device memory undefined.
    pub variable: Option<Name>,
    pub pitch: Option<Pitch>,
}

impl NewAllocation {
    pub fn of(bytes: u64, kind: MemoryKind) -> NewAllocation {
        NewAllocation {
            bytes,
            kind,
            variable: None,
            pitch: None,
        }
    }
}

impl GpuContext {
    /// Gives the new memory's address, or `None` if there is no room for it.
    pub fn allocate(&mut self, site: &Site, new: NewAllocation) -> Result<Option<u64>, Ended> {
        let Some(address) = self.memory.place(new.bytes, new.kind) else {
            return Ok(None);
        };
        let contents = if new.kind.is_host_visible() {
            self.share(address..address + new.bytes)?
        } else if new.variable.is_some() || !self.options.checks() {
            has_room_for(new.bytes).then(|| Contents::Bytes(vec![0; new.bytes as usize]))
        } else {
            has_room_for(new.bytes).then_some(Contents::Undefined(new.bytes))
        };
        let Some(contents) = contents else {
            return Ok(None);
        };
        let info = BufferInfo {
            name: new.variable.clone().unwrap_or_else(|| "buffer".into()),
            element_bytes: 1,
            is_constant: false,
            placement: Some(Placement {
                address,
                guard: self.memory.guard,
            }),
        };
        let allocation = Allocation {
            address,
            bytes: new.bytes,
            kind: new.kind,
            buffer: self.simulator.allocate(info, contents)?,
            allocated_at: site.clone(),
            freed_at: None,
            is_variable: new.variable.is_some(),
            name: new.variable,
            element: None,
            pitch: new.pitch,
            writer: None,
        };
        self.list_memory_call(site, CallKind::Allocate, &allocation);
        self.memory.insert(allocation);
        Ok(Some(address))
    }

    fn list_memory_call(&mut self, site: &Site, kind: CallKind, allocation: &Allocation) {
        if allocation.is_variable {
            return;
        }
        self.log.calls.add(|| CallRecord {
            subject: allocation.host_name(),
            bytes: allocation.bytes,
            ..CallRecord::new(site, kind)
        });
    }

    /// Memory that the process sees at `addresses`, and the simulator too.
    fn share(&mut self, addresses: Range<u64>) -> io::Result<Option<Contents>> {
        let Ok(file) = SharedFile::new() else {
            return Ok(None);
        };
        let Ok(mapping) = file.map(addresses.end - addresses.start) else {
            return Ok(None);
        };
        let is_mapped = self.channel.map(addresses, &file.path())?;
        Ok(is_mapped.then_some(Contents::Shared(mapping)))
    }

    /// Frees the live allocation at `address`.
    pub fn free(&mut self, site: &Site, address: u64) -> io::Result<()> {
        let Some(mut allocation) = self.memory.live_near(address).cloned() else {
            return Ok(());
        };
        self.list_memory_call(site, CallKind::Free, &allocation);
        self.simulator.free(allocation.buffer);
        self.discard_from_device(allocation.buffer);
        self.forget_protection(allocation.address);
        if allocation.kind.is_host_visible() {
            self.channel.unmap(allocation.addresses())?;
        }
        allocation.freed_at = Some(site.clone());
        self.memory.retire(allocation);
        Ok(())
    }

    /// Takes the allocation at `address` as written. A call that should have written it has failed and is reported, so
    /// what follows from that is not.
    pub fn excuse(&mut self, address: u64) {
        if let Some(allocation) = self.memory.live_near(address) {
            self.simulator.take_as_defined(allocation.buffer);
        }
    }

    pub(super) fn is_wholly_unwritten(&self, allocation: &Allocation) -> bool {
        let unwritten = self.simulator.unwritten_in(allocation.buffer);
        unwritten.is_some_and(|bytes| bytes.count() == allocation.bytes)
    }

    /// Where some of the host's bytes are on the simulator, if they are in memory that both share.
    fn shared_address(&self, address: u64, length: usize) -> Option<DeviceAddress> {
        let allocation = self.memory.live_near(address)?;
        let inside = allocation.addresses();
        let fits = address >= inside.start && address + length as u64 <= inside.end;
        (fits && allocation.kind.is_host_visible()).then(|| allocation.locate(address))
    }

    /// Writes a call's result where the host points. Shared memory may be protected, so it is written from this side.
    pub fn put(&mut self, address: u64, bytes: &[u8]) -> Result<(), Ended> {
        match self.shared_address(address, bytes.len()) {
            Some(to) => self.simulator.write(to, bytes)?,
            None => self.channel.write(address, bytes)?,
        }
        Ok(())
    }

    /// Fills a new allocation that kernels read as they do constant memory.
    pub fn initialize_constant(&mut self, address: u64, bytes: &[u8]) -> Result<(), Ended> {
        if let Some(allocation) = self.memory.live_near(address) {
            self.simulator.info_mut(allocation.buffer).is_constant = true;
        }
        self.initialize(address, bytes)
    }

    /// Sets the first bytes of a new allocation.
    pub fn initialize(&mut self, address: u64, bytes: &[u8]) -> Result<(), Ended> {
        if let Some(allocation) = self.memory.live_near(address) {
            self.simulator.write(allocation.locate(address), bytes)?;
        }
        Ok(())
    }
}
