//! How many blocks one multiprocessor can hold.

use super::{Arch, MAX_BLOCK_THREADS};

/// The register file is cut into this many parts, and a warp's registers lie in one.
const PARTITIONS: u64 = 4;
const REGISTER_UNIT: u64 = 256;
const MAX_REGISTERS: u32 = 255;

impl Arch {
    /// The resident blocks that each resource allows by itself.
    pub fn block_limits(&self, threads: u64, shared_bytes: u64) -> [(&'static str, u64); 4] {
        let warps = threads.div_ceil(self.warp_size.into()).max(1);
        let registers = (u64::from(self.registers) * u64::from(self.warp_size))
            .max(1)
            .next_multiple_of(REGISTER_UNIT);
        let by_shared = match shared_bytes {
            _ if shared_bytes > self.block_shared_kib * 1024 => 0,
            _ => (self.shared_kib * 1024)
                .checked_div(
                    (shared_bytes + self.reserved_shared).next_multiple_of(self.shared_unit),
                )
                .unwrap_or(u64::MAX),
        };
        [
            (
                "warps",
                if threads > MAX_BLOCK_THREADS {
                    0
                } else {
                    u64::from(self.warps) / warps
                },
            ),
            ("blocks", self.blocks.into()),
            (
                "registers",
                if self.registers > MAX_REGISTERS {
                    0
                } else {
                    PARTITIONS * (u64::from(self.register_file) / PARTITIONS / registers) / warps
                },
            ),
            ("shared memory", by_shared),
        ]
    }

    /// The resident blocks, and the resource that allows no more.
    pub fn occupancy(&self, threads: u64, shared_bytes: u64) -> (u64, &'static str) {
        let (resource, blocks) = self
            .block_limits(threads, shared_bytes)
            .into_iter()
            .min_by_key(|&(_, blocks)| blocks)
            .unwrap_or_default();
        (blocks, resource)
    }
}
