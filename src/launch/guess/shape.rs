//! Guesses the block and the grid, from how the kernel uses its indices and its shared memory.

use super::usage::KernelUsage;
use crate::arch::Dim;

/// Two warps, so that there is more than one to see.
const LINEAR_BLOCK: u32 = 64;
const SQUARE_BLOCK_SIDE: u32 = 16;
const CUBIC_BLOCK_SIDE: u32 = 4;
/// The blocks along an axis that no size measures.
const DEFAULT_BLOCKS: u32 = 2;
/// The most blocks that every axis of a grid allows.
const MAX_BLOCKS: u64 = 65535;

/// A number that the user gave for a parameter that sounds like a size.
#[derive(Clone, Copy, Debug)]
pub struct ProblemSize {
    /// The axis of the grid that it probably measures.
    pub axis: usize,
    pub elements: u64,
}

/// A block with a thread for each cell of the kernel's tile, and no more threads than `max_threads`.
pub fn guess_block(usage: &KernelUsage, max_threads: Option<u32>) -> Dim {
    let mut block = match (usage.thread_axes, &usage.tile[..]) {
        (1, &[length]) => Dim([threads_for_linear_tile(length), 1, 1]),
        (1, _) => Dim([LINEAR_BLOCK, 1, 1]),
        (2, &[cells]) => {
            let side = side_for_flattened_tile(cells);
            Dim([side, side, 1])
        }
        (2, &[width, height, ..]) => Dim([side_for_tile(width), side_for_tile(height), 1]),
        (2, _) => Dim([SQUARE_BLOCK_SIDE, SQUARE_BLOCK_SIDE, 1]),
        _ => Dim([CUBIC_BLOCK_SIDE; 3]),
    };
    let max_threads = max_threads.map_or(u64::MAX, u64::from);
    while block.count() > max_threads {
        if let Some(longest) = block.0.iter_mut().max() {
            *longest /= 2;
        }
    }
    block
}

fn threads_for_linear_tile(length: u64) -> u32 {
    match length {
        8 | 16..=32 | 64..2048 => without_padding(length),
        _ => LINEAR_BLOCK,
    }
}

/// The threads along one side of a tile in two dimensions.
fn side_for_tile(length: u64) -> u32 {
    match length {
        2..64 => without_padding(length),
        _ => SQUARE_BLOCK_SIDE,
    }
}

/// The threads along each side of a square tile that is declared as one row.
fn side_for_flattened_tile(cells: u64) -> u32 {
    const SMALLEST_SIDE: u64 = 4;
    // An `extern __shared__` array has no length.
    if cells == 0 {
        return SQUARE_BLOCK_SIDE;
    }
    without_padding(cells.isqrt().clamp(SMALLEST_SIDE, SQUARE_BLOCK_SIDE.into()))
}

/// A tile may have a halo or padding, so its length is rounded down to a power of two.
fn without_padding(length: u64) -> u32 {
    1 << length.ilog2()
}

/// The largest block within `preferred` that divides OpenCL's global size, as a driver would choose one.
pub fn largest_block_dividing(global: Dim, preferred: Dim) -> Dim {
    Dim(std::array::from_fn(|axis| {
        let divides = |size: &u32| global.0[axis].is_multiple_of(*size);
        (1..=preferred.0[axis]).rfind(divides).unwrap_or(1)
    }))
}

/// A grid that covers `sizes`, along the axes that the kernel asks about.
pub fn guess_grid(usage: &KernelUsage, block: Dim, sizes: &[ProblemSize]) -> Dim {
    let mut grid = Dim([1; 3]);
    for axis in 0..usage.block_axes {
        // One size may serve every axis, as `n` does for a square matrix.
        let size = sizes.iter().find(|size| size.axis == axis);
        grid.0[axis] = match size.or(sizes.first()) {
            Some(size) => {
                let blocks = size.elements.div_ceil(block.0[axis].into());
                blocks.clamp(1, MAX_BLOCKS) as u32
            }
            None => DEFAULT_BLOCKS,
        };
    }
    grid
}

#[cfg(test)]
mod tests {
    use super::*;

    fn usage(axes: usize, tile: &[u64]) -> KernelUsage {
        let mut usage = KernelUsage::default();
        usage.thread_axes = axes;
        usage.block_axes = axes;
        usage.tile = tile.to_vec();
        usage
    }

    #[test]
    fn a_block_fits_the_tile_without_its_padding() {
        let block = |axes, tile: &[u64]| guess_block(&usage(axes, tile), None).0;
        assert_eq!(block(1, &[]), [64, 1, 1]);
        assert_eq!(block(1, &[262]), [256, 1, 1]);
        assert_eq!(block(1, &[32]), [32, 1, 1]);
        assert_eq!(block(1, &[10]), [64, 1, 1]);
        assert_eq!(block(2, &[33, 8]), [32, 8, 1]);
        assert_eq!(block(2, &[100]), [8, 8, 1]);
        assert_eq!(block(2, &[0]), [16, 16, 1]);
        assert_eq!(block(3, &[]), [4, 4, 4]);
    }

    #[test]
    fn a_block_is_halved_until_it_is_within_the_launch_bounds() {
        assert_eq!(guess_block(&usage(2, &[]), Some(128)), Dim([16, 8, 1]));
    }

    #[test]
    fn a_block_divides_the_global_size() {
        let block = largest_block_dividing(Dim([1000, 17, 1]), Dim([64, 16, 1]));
        assert_eq!(block, Dim([50, 1, 1]));
    }

    #[test]
    fn a_grid_covers_the_sizes_that_were_given() {
        let grid = |sizes: &[ProblemSize]| guess_grid(&usage(2, &[]), Dim([16, 16, 1]), sizes).0;
        let size = |axis, elements| ProblemSize { axis, elements };
        assert_eq!(grid(&[]), [2, 2, 1]);
        assert_eq!(grid(&[size(0, 100)]), [7, 7, 1]);
        assert_eq!(grid(&[size(1, 16), size(0, 100)]), [7, 1, 1]);
    }
}
