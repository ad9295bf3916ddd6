//! Occupancy: how many blocks one multiprocessor can hold at once.

use strum::{IntoStaticStr, VariantArray};

use super::generation::Arch;
use super::shape::MAX_BLOCK_THREADS;

/// The register file is cut into this many parts, and a warp's registers lie in one.
const REGISTER_PARTITIONS: u64 = 4;
/// A warp's registers are allotted in multiples of this many.
const REGISTER_UNIT: u64 = 256;
const MAX_THREAD_REGISTERS: u32 = 255;
const KIB: u64 = 1024;

/// What the blocks on a multiprocessor compete for. Of those that allow equally few blocks, the first is blamed.
#[derive(Clone, Copy, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "lowercase")]
enum Resource {
    Warps,
    Blocks,
    Registers,
    #[strum(serialize = "shared memory")]
    SharedMemory,
}

/// The steps from a thread's registers to the warps that the register file holds.
pub struct RegisterAllotment {
    pub used_by_warp: u64,
    pub allotted_to_warp: u64,
    /// The registers in a quarter of the file.
    pub partition: u64,
    pub warps_in_partition: u64,
    pub resident_warps: u64,
}

impl Arch {
    /// The resident blocks that each resource allows by itself, for blocks of this size.
    pub fn block_limits(&self, threads: u64, shared_bytes: u64) -> [(&'static str, u64); 4] {
        std::array::from_fn(|index| {
            let resource = Resource::VARIANTS[index];
            let blocks = match resource {
                Resource::Warps => self.blocks_by_warps(threads),
                Resource::Blocks => self.blocks.into(),
                Resource::Registers => self.blocks_by_registers(threads),
                Resource::SharedMemory => self.blocks_by_shared_memory(shared_bytes),
            };
            (resource.into(), blocks)
        })
    }

    /// The resident blocks, and the resource that allows no more.
    pub fn occupancy(&self, threads: u64, shared_bytes: u64) -> (u64, &'static str) {
        let limits = self.block_limits(threads, shared_bytes).into_iter();
        let (resource, blocks) = limits.min_by_key(|&(_, blocks)| blocks).unwrap_or_default();
        (blocks, resource)
    }

    fn warps_in_block(&self, threads: u64) -> u64 {
        threads.div_ceil(self.warp_size.into()).max(1)
    }

    fn blocks_by_warps(&self, threads: u64) -> u64 {
        if threads > MAX_BLOCK_THREADS {
            return 0;
        }
        u64::from(self.warps) / self.warps_in_block(threads)
    }

    fn blocks_by_registers(&self, threads: u64) -> u64 {
        if self.registers > MAX_THREAD_REGISTERS {
            return 0;
        }
        self.allot_registers().resident_warps / self.warps_in_block(threads)
    }

    pub fn allot_registers(&self) -> RegisterAllotment {
        let used_by_warp = u64::from(self.registers) * u64::from(self.warp_size);
        let allotted_to_warp = used_by_warp.max(1).next_multiple_of(REGISTER_UNIT);
        let partition = u64::from(self.register_file) / REGISTER_PARTITIONS;
        let warps_in_partition = partition / allotted_to_warp;
        RegisterAllotment {
            used_by_warp,
            allotted_to_warp,
            partition,
            warps_in_partition,
            resident_warps: REGISTER_PARTITIONS * warps_in_partition,
        }
    }

    /// The bytes that a block takes when it asks for so many.
    pub fn allot_shared_memory(&self, bytes: u64) -> u64 {
        (bytes + self.reserved_shared).next_multiple_of(self.shared_unit)
    }

    fn blocks_by_shared_memory(&self, bytes: u64) -> u64 {
        if bytes > self.block_shared_kib * KIB {
            return 0;
        }
        let allotted = self.allot_shared_memory(bytes);
        let available = self.shared_kib * KIB;
        // Blocks that take none are not limited by it.
        available.checked_div(allotted).unwrap_or(u64::MAX)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn hopper(registers: u32) -> Arch {
        let mut arch = Arch::named("sm_90").unwrap();
        arch.registers = registers;
        arch
    }

    #[test]
    fn small_blocks_are_limited_by_their_number_and_large_ones_by_their_warps() {
        assert_eq!(hopper(32).occupancy(32, 0), (32, "blocks"));
        // A 257th thread takes a ninth warp.
        assert_eq!(hopper(32).occupancy(257, 0), (7, "warps"));
    }

    #[test]
    fn a_warps_registers_are_rounded_up_and_lie_in_one_partition() {
        // 33 registers are allotted as 40. A partition holds 12 such warps, so there are 48 and not 51.
        assert_eq!(hopper(33).occupancy(96, 0), (16, "registers"));
    }

    #[test]
    fn each_block_takes_the_reserved_shared_memory_too() {
        // Four blocks of 57 KiB would fill the 228 exactly.
        assert_eq!(hopper(32).occupancy(32, 57 * KIB), (3, "shared memory"));
        assert_eq!(hopper(32).occupancy(32, 56 * KIB), (4, "shared memory"));
    }

    #[test]
    fn a_block_past_any_limit_of_its_own_does_not_fit() {
        assert_eq!(hopper(32).occupancy(1025, 0), (0, "warps"));
        assert_eq!(hopper(256).occupancy(32, 0), (0, "registers"));
        assert_eq!(hopper(32).occupancy(32, u64::MAX), (0, "shared memory"));
    }
}
