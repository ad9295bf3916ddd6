//! The shape of one warp's access: which lines it touches, and what it costs. A loop repeats a few shapes many times.

use crate::trace::{BANK_BYTES, Mask, SECTOR_BYTES, Traffic, lanes};

pub const LINE_BYTES: u64 = 128;
/// DRAM is read and written in bursts of two sectors.
pub const BURST_BYTES: u64 = 64;
/// L1 looks up this many lines in the time of one wavefront.
const LINES_PER_WAVEFRONT: usize = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Memory {
    Global,
    /// A private array that could not be kept in registers. It lies in global memory, with the lanes interleaved.
    Local,
    Shared,
    Constant,
}

#[derive(Clone, Debug)]
pub struct Pattern {
    pub memory: Memory,
    /// The passes through the banks, or for constant memory the distinct addresses.
    pub wavefronts: u32,
    pub ideal_wavefronts: u32,
    pub sectors: u32,
    pub ideal_sectors: u32,
    /// The most lanes that name one address.
    pub collisions: u32,
    pub lines: Vec<LineRequest>,
}

/// The part of an access that lies in one line of the caches.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct LineRequest {
    /// Counts lines from that of the first lane.
    pub distance: i64,
    pub words: Words,
    /// For each of its sectors, the most lanes that name one address there.
    pub collisions: [u8; 4],
}

/// Some of a line's 32 words.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Words(pub u32);

impl Words {
    /// One bit for each of the line's four sectors that has any of the words.
    #[inline]
    pub fn sectors(self) -> u8 {
        let [a, b, c, d] = self.0.to_le_bytes().map(|words| u8::from(words != 0));
        a | b << 1 | c << 2 | d << 3
    }

    /// One bit for each of the line's two bursts that has any of the words.
    #[inline]
    pub fn bursts(self) -> u8 {
        u8::from(self.0 & 0xFFFF != 0) | u8::from(self.0 >> 16 != 0) << 1
    }

    /// How many sectors have some of the words but not all.
    pub fn partial_sectors(self) -> usize {
        let sectors = self.0.to_le_bytes().into_iter();
        sectors
            .filter(|&words| words != 0 && words != u8::MAX)
            .count()
    }
}

impl Pattern {
    /// `addresses` has one for every lane, active or not.
    pub fn of(memory: Memory, mask: Mask, addresses: &[u64], bytes: u8) -> Pattern {
        let active = || lanes(mask).map(|lane| addresses[lane]);
        let banks = match memory {
            Memory::Constant => Traffic::constant(active()),
            _ => Traffic::shared(mask, active(), bytes),
        };
        let mut sorted: Vec<u64> = active().collect();
        let first_line = sorted[0] / LINE_BYTES;
        sorted.sort_unstable();

        let mut lines: Vec<LineRequest> = Vec::new();
        let mut distinct_bytes = 0;
        for equal in sorted.chunk_by(|a, b| a == b) {
            let distance = (equal[0] / LINE_BYTES).wrapping_sub(first_line) as i64;
            let first_word = equal[0] % LINE_BYTES / BANK_BYTES;
            let words = ((1_u32 << u64::from(bytes).div_ceil(BANK_BYTES)) - 1) << first_word;
            distinct_bytes += u64::from(bytes);
            if lines.last().is_none_or(|line| line.distance != distance) {
                lines.push(LineRequest {
                    distance,
                    ..LineRequest::default()
                });
            }
            if let Some(line) = lines.last_mut() {
                let sector = (equal[0] % LINE_BYTES / SECTOR_BYTES) as usize;
                line.words.0 |= words;
                line.collisions[sector] = line.collisions[sector].max(equal.len() as u8);
            }
        }

        let mut pattern = Pattern {
            memory,
            wavefronts: banks.cost as u32,
            ideal_wavefronts: banks.ideal as u32,
            sectors: 0,
            ideal_sectors: 0,
            collisions: lines
                .iter()
                .flat_map(|line| line.collisions)
                .max()
                .map_or(1, u32::from),
            lines: Vec::new(),
        };
        if matches!(memory, Memory::Global | Memory::Local) {
            let lookups = lines.len().div_ceil(LINES_PER_WAVEFRONT) as u32;
            pattern.wavefronts = pattern.wavefronts.max(lookups);
            pattern.sectors = lines
                .iter()
                .map(|line| line.words.sectors().count_ones())
                .sum();
            pattern.ideal_sectors = pattern
                .sectors
                .min(distinct_bytes.div_ceil(SECTOR_BYTES) as u32);
            pattern.lines = lines;
        }
        pattern
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn strided(stride: u64) -> Pattern {
        let addresses: Vec<u64> = (0..32).map(|lane| 4096 + lane * stride).collect();
        Pattern::of(Memory::Global, 0xFFFF_FFFF, &addresses, 4)
    }

    #[test]
    fn a_dense_access_is_one_whole_line() {
        let pattern = strided(4);
        assert_eq!([pattern.wavefronts, pattern.sectors], [1, 4]);
        assert_eq!(pattern.lines[0].words, Words(u32::MAX));
    }

    #[test]
    fn a_column_of_a_matrix_meets_in_one_bank_of_l1_unless_rows_are_padded() {
        assert_eq!(strided(4096).wavefronts, 32);
        assert!(strided(4100).wavefronts < 32);
        assert_eq!(
            [strided(4100).sectors, strided(4100).ideal_sectors],
            [32, 4]
        );
    }

    #[test]
    fn lanes_at_one_address_collide() {
        assert_eq!([strided(0).collisions, strided(4).collisions], [32, 1]);
    }

    #[test]
    fn words_make_sectors_and_bursts() {
        let words = Words(0x00FF_0001);
        assert_eq!([words.sectors(), words.bursts()], [0b0101, 0b11]);
        assert_eq!(words.partial_sectors(), 1);
    }
}
