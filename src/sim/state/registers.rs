//! A warp's registers, laid out so that one vector instruction works on many lanes.
//!
//! Lanes come in chunks of 32. A narrower warp leaves some lanes of its chunk idle, and a wider one has two chunks.

use wide::{CmpEq, i8x16, i16x8, i16x16, i32x8};

use crate::ir::{Kernel, Reg};
use crate::trace::{Mask, lanes};

pub const CHUNK_LANES: usize = 32;
pub const MAX_CHUNKS: usize = 2;
pub const MAX_WARP_LANES: usize = MAX_CHUNKS * CHUNK_LANES;

/// A set of a chunk's lanes: bit 0 is its first lane.
pub type ChunkMask = u32;
pub const WHOLE_CHUNK: ChunkMask = ChunkMask::MAX;

/// One value for each lane of a chunk.
pub type PerLane<T> = [T; CHUNK_LANES];

/// Makes a value for each lane, in a loop that the compiler vectorises.
#[inline(always)]
pub fn each_lane<T: Copy + Default>(value: impl Fn(usize) -> T) -> PerLane<T> {
    let mut values = [T::default(); CHUNK_LANES];
    for (lane, slot) in values.iter_mut().enumerate() {
        *slot = value(lane);
    }
    values
}

/// The lanes of a chunk that are in `mask`, in order.
#[inline(always)]
pub fn chunk_lanes(mask: ChunkMask) -> impl Iterator<Item = usize> {
    // The remainder changes nothing, but shows the compiler that indexing by the lane needs no bounds check.
    lanes(mask.into()).map(|lane| lane % CHUNK_LANES)
}

/// Every bit if `condition` holds, and otherwise none. Vector code chooses with such bits in place of a branch.
#[inline(always)]
pub fn ones_if(condition: bool) -> u32 {
    u32::from(condition).wrapping_neg()
}

#[inline(always)]
pub fn ones_if_active(mask: ChunkMask, lane: usize) -> u32 {
    ones_if(mask & (1 << lane) != 0)
}

/// What a register holds for one lane: a `u32` if it is narrow, and a `u64` if it is wide.
pub trait LaneBits: Copy + Default + Into<u64> + 'static {
    /// Gives `yes` if `choice` is all ones, and `no` if it is all zeros.
    fn blend(choice: u32, yes: Self, no: Self) -> Self;
    fn truncate(bits: u64) -> Self;
    fn row(chunk: &RegisterChunk, index: usize) -> &PerLane<Self>;
    fn row_mut(chunk: &mut RegisterChunk, index: usize) -> &mut PerLane<Self>;
}

macro_rules! lane_bits {
    ($type:ty, $registers:ident) => {
        impl LaneBits for $type {
            #[inline(always)]
            fn blend(choice: u32, yes: Self, no: Self) -> Self {
                let sign_extended = choice as i32 as $type;
                no ^ ((yes ^ no) & sign_extended)
            }

            #[inline(always)]
            fn truncate(bits: u64) -> Self {
                bits as $type
            }

            #[inline(always)]
            fn row(chunk: &RegisterChunk, index: usize) -> &PerLane<Self> {
                &chunk.$registers[index].0
            }

            #[inline(always)]
            fn row_mut(chunk: &mut RegisterChunk, index: usize) -> &mut PerLane<Self> {
                &mut chunk.$registers[index].0
            }
        }
    };
}
lane_bits!(u32, narrow);
lane_bits!(u64, wide);

/// Writes the lanes in `mask`. The others keep their values.
#[inline(always)]
pub fn write_lanes<T: LaneBits>(row: &mut PerLane<T>, mask: ChunkMask, values: PerLane<T>) {
    *row = if mask == WHOLE_CHUNK {
        values
    } else {
        each_lane(|lane| T::blend(ones_if_active(mask, lane), values[lane], row[lane]))
    };
}

/// A register that starts on a cache line, so that no vector load of it spans two.
#[derive(Clone, Copy)]
#[repr(align(64))]
struct CacheAligned<T>(PerLane<T>);

/// Every register of 32 lanes.
#[derive(Clone)]
pub struct RegisterChunk {
    narrow: Vec<CacheAligned<u32>>,
    wide: Vec<CacheAligned<u64>>,
}

impl RegisterChunk {
    /// With this many narrow and wide rows, all 0.
    pub fn new([narrow_count, wide_count]: [u32; 2]) -> RegisterChunk {
        RegisterChunk {
            narrow: vec![CacheAligned([0; CHUNK_LANES]); narrow_count as usize],
            wide: vec![CacheAligned([0; CHUNK_LANES]); wide_count as usize],
        }
    }

    /// All lanes of a register, whose width `T` must match.
    #[inline(always)]
    pub fn read<T: LaneBits>(&self, reg: Reg) -> &PerLane<T> {
        T::row(self, reg.index())
    }

    /// Writes the lanes in `mask`. The others keep their values.
    #[inline(always)]
    pub fn write<T: LaneBits>(&mut self, reg: Reg, mask: ChunkMask, values: PerLane<T>) {
        write_lanes(T::row_mut(self, reg.index()), mask, values);
    }

    #[inline(always)]
    pub fn get(&self, reg: Reg, lane: usize) -> u64 {
        if reg.is_wide() {
            self.read::<u64>(reg)[lane]
        } else {
            self.read::<u32>(reg)[lane].into()
        }
    }

    #[inline(always)]
    pub fn set(&mut self, reg: Reg, lane: usize, bits: u64) {
        if reg.is_wide() {
            u64::row_mut(self, reg.index())[lane] = bits;
        } else {
            u32::row_mut(self, reg.index())[lane] = bits as u32;
        }
    }

    /// The lanes in which a narrow register is not 0.
    #[inline(always)]
    pub fn nonzero_lanes(&self, reg: Reg) -> ChunkMask {
        nonzero_lanes(self.read(reg))
    }
}

#[inline(always)]
pub fn nonzero_lanes(values: &PerLane<u32>) -> ChunkMask {
    let (eights, _) = values.as_chunks();
    let low_zeros = zeros_among_sixteen(&eights[0], &eights[1]);
    let high_zeros = zeros_among_sixteen(&eights[2], &eights[3]);
    !(low_zeros | (high_zeros << 16))
}

/// A bit for each of sixteen values that is 0.
///
/// One instruction gathers a bit from each of sixteen bytes, so the values are first narrowed to bytes. Narrowing
/// saturates, so a value that is not 0 stays so.
#[inline(always)]
fn zeros_among_sixteen(low: &[u32; 8], high: &[u32; 8]) -> u32 {
    let mut shorts = [0; 16];
    let (eights, _) = shorts.as_chunks_mut();
    eights[0] = narrow_to_shorts(low);
    eights[1] = narrow_to_shorts(high);
    let bytes = i8x16::from_i16x16_saturate(i16x16::new(shorts));
    bytes.cmp_eq(i8x16::ZERO).move_mask() as u32
}

#[inline(always)]
fn narrow_to_shorts(values: &[u32; 8]) -> [i16; 8] {
    let mut signed = [0; 8];
    for (lane, value) in values.iter().enumerate() {
        signed[lane] = value.cast_signed();
    }
    i16x8::from_i32x8_saturate(i32x8::new(signed)).to_array()
}

/// A chunk that an instruction works on.
pub struct ActiveChunk<'a> {
    pub registers: &'a mut RegisterChunk,
    pub mask: ChunkMask,
    /// Its place in the warp, which is below [`MAX_CHUNKS`].
    pub index: usize,
}

impl ActiveChunk<'_> {
    /// The number that its first lane has in the warp.
    #[inline(always)]
    pub fn first_lane(&self) -> usize {
        self.index * CHUNK_LANES
    }
}

/// Every register of a warp.
#[derive(Clone)]
pub struct Registers {
    chunks: Vec<RegisterChunk>,
}

impl Registers {
    pub fn new(kernel: &Kernel, warp_size: usize) -> Registers {
        let chunk = RegisterChunk::new(kernel.registers);
        Registers {
            chunks: vec![chunk; warp_size.div_ceil(CHUNK_LANES)],
        }
    }

    #[inline(always)]
    pub fn get(&self, reg: Reg, lane: usize) -> u64 {
        self.chunks[lane / CHUNK_LANES].get(reg, lane % CHUNK_LANES)
    }

    #[inline(always)]
    pub fn set(&mut self, reg: Reg, lane: usize, bits: u64) {
        self.chunks[lane / CHUNK_LANES].set(reg, lane % CHUNK_LANES, bits);
    }

    /// Gives every lane in `mask` the same value.
    #[inline(always)]
    pub fn fill(&mut self, reg: Reg, mask: Mask, bits: u64) {
        for chunk in self.active_chunks::<false>(mask) {
            if reg.is_wide() {
                chunk.registers.write(reg, chunk.mask, [bits; CHUNK_LANES]);
            } else {
                let bits = bits as u32;
                chunk.registers.write(reg, chunk.mask, [bits; CHUNK_LANES]);
            }
        }
    }

    /// The lanes in which a narrow register is not 0.
    #[inline(always)]
    pub fn truths(&self, reg: Reg) -> Mask {
        let mut truths = Mask::from(self.chunks[0].nonzero_lanes(reg));
        if let Some(second) = self.chunks.get(1) {
            truths |= Mask::from(second.nonzero_lanes(reg)) << CHUNK_LANES;
        }
        truths
    }

    #[inline(always)]
    pub fn chunk_count(&self) -> usize {
        self.chunks.len().min(MAX_CHUNKS)
    }

    #[inline(always)]
    pub fn first_chunk(&mut self) -> &mut RegisterChunk {
        &mut self.chunks[0]
    }

    /// The chunks that have lanes in `mask`. With `ONE_CHUNK` the caller vouches that the warp has only one, and the
    /// loop over them compiles to nothing.
    #[inline(always)]
    pub fn active_chunks<const ONE_CHUNK: bool>(
        &mut self,
        mask: Mask,
    ) -> impl Iterator<Item = ActiveChunk<'_>> {
        let count = if ONE_CHUNK { 1 } else { self.chunk_count() };
        let chunks = self.chunks[..count].iter_mut().enumerate();
        chunks
            .map(move |(index, registers)| ActiveChunk {
                registers,
                mask: (mask >> (index * CHUNK_LANES)) as ChunkMask,
                // The remainder changes nothing, but spares a bounds check wherever the index is used.
                index: index % MAX_CHUNKS,
            })
            .filter(|chunk| ONE_CHUNK || chunk.mask != 0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ir::Op;
    use crate::sim::testing::TestLaunch;

    /// The registers of a warp of 64 lanes, and a narrow one among them.
    fn wide_warp() -> (Registers, Reg) {
        let launch = TestLaunch::cuda("__global__ void k(int* out) { *out = threadIdx.x; }");
        let kernel = launch.zeros(1).context().kernel;
        let mut written = kernel.ops.iter().flat_map(Op::writes);
        let reg = written.find(|reg| !reg.is_wide()).unwrap();
        (Registers::new(&kernel, 64), reg)
    }

    #[test]
    fn a_write_leaves_idle_lanes_alone() {
        let (mut registers, reg) = wide_warp();
        registers.fill(reg, Mask::MAX, 7);
        registers.fill(reg, (1 << 3) | (1 << 40), 9);
        for lane in 0..64 {
            let expected = if lane == 3 || lane == 40 { 9 } else { 7 };
            assert_eq!(registers.get(reg, lane), expected, "lane {lane}");
        }
    }

    #[test]
    fn any_bit_makes_a_lane_true() {
        let (mut registers, reg) = wide_warp();
        for bit in 0..32 {
            registers.set(reg, 2 * bit, 1 << bit);
        }
        assert_eq!(registers.truths(reg), 0x5555_5555_5555_5555);
    }
}
