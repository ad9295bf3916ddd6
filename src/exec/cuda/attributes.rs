//! What the simulated device says of itself. The numbers are those of `runtime/include/warpscope/cuda_device.h`.

use crate::arch::{Arch, MAX_BLOCK_SIZE, MAX_BLOCK_THREADS, MAX_GRID_SIZE};

/// Rows from `cudaMallocPitch` start on a multiple of this.
pub const PITCH_ALIGNMENT: u64 = 512;
pub const TEXTURE_PITCH_ALIGNMENT: u64 = 32;
const CONSTANT_BYTES: u64 = 64 << 10;
const KIB: u64 = 1024;

/// `None` for a number that names no attribute.
pub fn attribute(arch: &Arch, number: u64) -> Option<i32> {
    let axis = |first: u64| (number - first) as usize;
    let value: u64 = match number {
        1 => MAX_BLOCK_THREADS,
        2..=4 => MAX_BLOCK_SIZE[axis(2)].into(),
        5..=7 => MAX_GRID_SIZE[axis(5)].into(),
        8 => arch.static_shared_kib * KIB,
        9 => CONSTANT_BYTES,
        10 => arch.warp_size.into(),
        // The most pitch.
        11 => i32::MAX as u64,
        12 | 82 => arch.register_file.into(),
        13 => arch.chip.clock_mhz * 1000,
        14 | 30 => PITCH_ALIGNMENT,
        16 => arch.multiprocessors.into(),
        // The sizes of textures.
        21 | 22 => 131_072,
        23 => 65_536,
        24..=26 => 16_384,
        27 | 28 | 42 => 32_768,
        29 | 43 => 2048,
        69 => 1 << 28,
        51 => TEXTURE_PITCH_ALIGNMENT,
        36 => arch.chip.memory_mhz * 1000,
        37 => arch.chip.memory_bus_bits,
        38 => arch.chip.l2_kib * KIB,
        39 => (arch.warps * arch.warp_size).into(),
        // Copy engines, and how many times slower doubles are.
        40 | 87 => 2,
        75 => (arch.cuda_arch() / 100).into(),
        76 => (arch.cuda_arch() / 10 % 10).into(),
        81 => arch.shared_kib * KIB,
        97 => arch.block_shared_kib * KIB,
        106 => arch.blocks.into(),
        111 => arch.reserved_shared,
        // What it has: overlap, mapped and managed memory, one address space, priorities, caches, cooperative launches and pools.
        15 | 19 | 31 | 41 | 78..=80 | 83 | 89 | 90 | 95 | 99 | 115 => 1,
        // What it lacks, and its place on the bus.
        17 | 18 | 20 | 32..=35 | 50 | 84..=86 | 88 | 91 | 96 | 100 | 101 | 108 | 109 | 120 => 0,
        _ => return None,
    };
    Some(value as i32)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_default_machine_gives_an_h100s_limits() {
        let arch = Arch::named("sm_90").unwrap();
        let measured = [
            (8, 49_152),
            (13, 1_980_000),
            (16, 132),
            (38, 52_428_800),
            (75, 9),
            (76, 0),
            (81, 233_472),
            (97, 232_448),
        ];
        for (number, value) in measured {
            assert_eq!(attribute(&arch, number), Some(value), "attribute {number}");
        }
    }

    #[test]
    fn every_attribute_in_the_header_has_a_value() {
        let header = include_str!("../../../runtime/include/warpscope/cuda_device.h");
        let arch = Arch::named("sm_75").unwrap();
        let rows: Vec<_> = header
            .lines()
            .filter(|line| line.starts_with("    ROW("))
            .collect();
        assert!(rows.len() > 70);
        for row in rows {
            let number = row.split(", ").nth(1).unwrap().parse().unwrap();
            assert!(attribute(&arch, number).is_some(), "{row}");
        }
    }
}
