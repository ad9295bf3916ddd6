//! `wrong-memory` and `out-of-bounds` on the host's side: it uses an address that only crashes it.

use super::{Explained, ProgramFault, error};
use crate::exec::allocation::{Allocation, MemoryKind};
use crate::exec::site::Site;
use crate::source::count;
use crate::trace::{Finding, Kind};

pub struct HostAccess {
    pub site: Site,
    pub address: u64,
    /// The allocation that the address is in or beside. With none, a call ran off the host's own memory.
    pub allocation: Option<Allocation>,
    /// The access was made by the call at `site`, and not by the program's own code.
    pub is_in_call: bool,
}

impl ProgramFault for HostAccess {
    fn repeats(&self, earlier: &Self) -> bool {
        self.site.line() == earlier.site.line()
    }

    fn explain(&self) -> Explained {
        let mut finding = match &self.allocation {
            Some(allocation) => self.explain_within(allocation),
            None => self.explain_host_memory(),
        };
        self.site.label(&mut finding, "the program crashes here");
        Explained::Finding(finding)
    }
}

impl HostAccess {
    fn explain_within(&self, allocation: &Allocation) -> Finding {
        let offset = self.address.wrapping_sub(allocation.address) as i64;
        let name = allocation.host_name();
        let target = allocation.describe_byte(offset);
        let mut finding = if let Some(freed_at) = &allocation.freed_at {
            let message = format!("the host uses {target} after it was freed");
            let mut finding = error(
                Kind::WrongMemory,
                message,
                "free it only after its last use",
            );
            freed_at.label(&mut finding, "freed here");
            finding
        } else if allocation.kind != MemoryKind::Device {
            let size = count(allocation.bytes, "byte");
            let message = format!("the host uses {target}, but `{name}` has only {size}");
            let fix =
                "keep the index inside the array; a size is in bytes, as in `n * sizeof(float)`";
            error(Kind::OutOfBounds, message, fix)
        } else if self.is_in_call {
            let call = &self.site.name;
            error(
                Kind::WrongMemory,
                format!(
                    "`{call}` is given an address inside `{name}` to use on the host, but that is \
                     device memory"
                ),
                "give it a variable of the host's, and copy that to the device afterwards",
            )
        } else if offset < 0 {
            // The C library keeps its own records just before the memory that it hands out.
            error(
                Kind::WrongMemory,
                format!(
                    "the host frees or reads before the start of `{name}`, which is device memory"
                ),
                "release device memory with `cudaFree`, and not with `free` or `delete`",
            )
        } else {
            error(
                Kind::WrongMemory,
                format!("the host uses {target}, which is in device memory"),
                "the host cannot follow a device pointer: move the data with `cudaMemcpy`, or \
                 allocate it with `cudaMallocManaged`",
            )
        };
        allocation
            .allocated_at
            .label(&mut finding, allocation.origin_label());
        finding
    }

    fn explain_host_memory(&self) -> Finding {
        error(
            Kind::OutOfBounds,
            format!(
                "`{}` comes to the host address {:#x}, where the program has no memory",
                self.site.name, self.address
            ),
            "check that the host's array is allocated, and holds as many bytes as the call names",
        )
    }
}
