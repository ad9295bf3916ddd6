//! Guesses the block, from how the kernel uses its indices and its shared memory.

use super::reading::Reading;
use super::usage::KernelUsage;
use crate::arch::{Dim, MAX_BLOCK_THREADS, Shape};
use crate::launch::symbolic::{Polynomial, Symbol, Valuation};

/// Two warps, so that there is more than one to see.
const LINEAR_BLOCK: u32 = 64;
const SQUARE_BLOCK_SIDE: u32 = 16;
const CUBIC_BLOCK_SIDE: u32 = 4;
/// By the number of axes: a shared array that allows a longer side is no tile.
const MAX_TILE_SIDES: [u32; 3] = [1024, 32, 8];
/// A smaller step along x is one between a thread's own elements, and not the width of a block.
const MIN_BLOCK_STEP: i64 = 8;
/// What people launch, by the number of axes.
const USUAL_BLOCKS: [&[[u32; 3]]; 3] = [
    &[
        [256, 1, 1],
        [32, 1, 1],
        [128, 1, 1],
        [64, 1, 1],
        [512, 1, 1],
        [1024, 1, 1],
    ],
    &[[16, 16, 1], [32, 8, 1], [32, 32, 1], [8, 8, 1], [32, 4, 1]],
    &[[8, 8, 8], [16, 16, 1], [32, 4, 1], [4, 4, 4]],
];

/// The likeliest block, with no more threads than `max_threads`.
pub fn guess_block(reading: &Reading, max_threads: Option<u32>) -> Dim {
    let usage = &reading.usage;
    if !usage.asks_for_thread && usage.block_axes > 0 {
        return Dim([1; 3]);
    }
    let by_size = block_for_largest_array(usage);
    // Threads that load a halo outnumber the cells of their tile.
    let has_halo = |tile: u32, room: u32| {
        room.is_power_of_two() && !tile.is_power_of_two() && (tile..2 * tile).contains(&room)
    };
    let block = block_by_axis(reading, |axis, tile, room| match (tile, room) {
        (Some(tile), Some(room)) if room < tile || has_halo(tile, room) => room,
        (Some(tile), None)
            if usage.tile.len() == usage.thread_axes
                && has_halo(tile, usage.tile[axis] as u32)
                && starts_before_tile(reading, axis) =>
        {
            usage.tile[axis] as u32
        }
        (Some(tile), _) => tile,
        (None, Some(room)) => without_padding(room),
        (None, None) => by_size.0[axis],
    });
    within(block, max_threads)
}

/// Whether some read by a block's first thread lies before the block's own cells, as that of a halo does.
fn starts_before_tile(reading: &Reading, axis: usize) -> bool {
    let mut reads = reading
        .facts
        .accesses
        .iter()
        .filter(|access| access.is_read());
    reads.any(|read| {
        read.offset.symbols().contains(&Symbol::Block(axis)) && read.offset.constant_term() < 0
    })
}

/// Other blocks that the kernel may be written for, likeliest first.
pub fn other_blocks(reading: &Reading, guessed: Dim, max_threads: Option<u32>) -> Vec<Dim> {
    let axes = reading.usage.thread_axes;
    let mut blocks = vec![
        block_by_axis(reading, |axis, tile, room| {
            room.or(tile).unwrap_or(guessed.0[axis])
        }),
        block_by_axis(reading, |axis, tile, _| tile.unwrap_or(guessed.0[axis])),
        block_for_largest_array(&reading.usage),
    ];
    if axes == 1 {
        blocks.extend(max_threads.map(|threads| Dim([threads, 1, 1])));
        if let [length @ ..=MAX_BLOCK_THREADS, ..] = reading.usage.tile[..] {
            blocks.push(Dim([length as u32, 1, 1]));
        }
    }
    blocks.extend(USUAL_BLOCKS[axes - 1].iter().copied().map(Dim));
    let mut others = Vec::new();
    for block in blocks.into_iter().map(|block| within(block, max_threads)) {
        if block.count() > 1 && block != guessed && !others.contains(&block) {
            others.push(block);
        }
    }
    others
}

/// `choose` gets an axis, the threads along it that the indices imply, and the most that the shared arrays allow.
fn block_by_axis(
    reading: &Reading,
    choose: impl Fn(usize, Option<u32>, Option<u32>) -> u32,
) -> Dim {
    let axes = reading.usage.thread_axes;
    let mut block = Dim([1; 3]);
    for axis in 0..axes {
        let room = room_in_arrays(reading, block, axis, MAX_TILE_SIDES[axes - 1]);
        block.0[axis] = choose(axis, threads_in_indices(reading, axis), room);
    }
    block
}

fn within(mut block: Dim, max_threads: Option<u32>) -> Dim {
    let max_threads = max_threads
        .map_or(MAX_BLOCK_THREADS, u64::from)
        .clamp(1, MAX_BLOCK_THREADS);
    while block.count() > max_threads {
        if let Some(longest) = block.0.iter_mut().max() {
            *longest /= 2;
        }
    }
    block
}

/// The constant by which an index steps past all the threads along an axis, as in `blockIdx.x * 256 + threadIdx.x`.
fn threads_in_indices(reading: &Reading, axis: usize) -> Option<u32> {
    let least_step = if axis == 0 { MIN_BLOCK_STEP } else { 2 };
    let most = i64::from(MAX_TILE_SIDES[0] >> (4 * (reading.usage.thread_axes - 1).min(1)));
    // A row of blocks may give a row of data to each `threadIdx.y`, as in `4 * blockIdx.x + threadIdx.y`.
    let grid_axis = if reading.has_rows_along_x() { 0 } else { axis };
    let mut by_blocks = Vec::new();
    let mut by_others = Vec::new();
    let mut add_steps = |polynomial: &Polynomial, rows_count: bool| {
        let by_thread = polynomial.coefficient(Symbol::Thread(axis));
        let symbols = polynomial.symbols();
        if symbols.contains(&Symbol::BlockSize(axis)) {
            return;
        }
        let step_of = |symbol| polynomial.coefficient(symbol).ratio_to(&by_thread);
        // A block's step counts the threads along x only if no row of threads lies between.
        let has_rows_between =
            axis == 0 && reading.has_rows_along_x() && symbols.contains(&Symbol::Thread(1));
        let tile = step_of(Symbol::Block(grid_axis)).filter(|&tile| tile > 1 && !has_rows_between);
        by_blocks.extend(tile);
        if tile.is_none() && !rows_count && !has_rows_between {
            return;
        }
        let is_step = |symbol: &Symbol| {
            matches!(symbol, Symbol::Lap(_)) || (rows_count && *symbol == Symbol::Thread(axis + 1))
        };
        by_others.extend(symbols.into_iter().filter(is_step).filter_map(step_of));
        // Each thread may take a second element, a block's length on.
        let constant = Polynomial::constant(polynomial.constant_term()).ratio_to(&by_thread);
        by_others.extend(
            constant.filter(|&step| step >= 32 && tile.is_some_and(|tile| tile % step == 0)),
        );
    };
    for access in &reading.facts.accesses {
        add_steps(&access.offset, false);
    }
    for comparison in &reading.facts.comparisons {
        add_steps(&comparison.margin, true);
    }
    for subscript in &reading.facts.subscripts {
        add_steps(&subscript.index, true);
    }
    let tile = by_blocks.into_iter().min();
    by_others.retain(|&step| step >= least_step && tile.is_none_or(|tile| tile % step == 0));
    let threads = by_others.into_iter().chain(tile).min()?;
    (threads <= most).then_some(threads as u32)
}

/// The most threads along an axis whose subscripts all stay inside their shared arrays, if that is at most `most`.
fn room_in_arrays(reading: &Reading, block: Dim, axis: usize, most: u32) -> Option<u32> {
    let facts = &reading.facts;
    let fits = |index: &Polynomial, length: u64, threads: u32| {
        let mut block = block;
        block.0[axis] = threads;
        let shape = Shape {
            grid: Dim([1; 3]),
            block,
        };
        let range = Valuation::new(facts, shape, vec![None; facts.sources.len()]).range(index);
        range.is_none_or(|range| range.low >= 0 && range.high < length as i64)
    };
    // Sizes up to a little more than `most` are tried, since a tile may be padded.
    let sizes: Vec<u32> = (1..=most + 3).collect();
    let mut room = sizes.len();
    for subscript in &facts.subscripts {
        // One that is outside even for one thread is guarded in a way that was not understood.
        if fits(&subscript.index, subscript.length, 1) {
            room = sizes[..room]
                .partition_point(|&threads| fits(&subscript.index, subscript.length, threads));
        }
    }
    (2..sizes.len()).contains(&room).then_some(room as u32)
}

/// A block with a thread for each cell of the kernel's largest shared array, however that is indexed.
fn block_for_largest_array(usage: &KernelUsage) -> Dim {
    match (usage.thread_axes, &usage.tile[..]) {
        (1, &[length @ (8 | 16..=32 | 64..2048)]) => Dim([1 << length.ilog2(), 1, 1]),
        (1, _) => Dim([LINEAR_BLOCK, 1, 1]),
        (2, &[cells @ 1..=u64::MAX]) => {
            let side = 1 << cells.isqrt().clamp(4, SQUARE_BLOCK_SIDE.into()).ilog2();
            Dim([side, side, 1])
        }
        (2, &[width, height, ..]) => Dim([side_for_tile(width), side_for_tile(height), 1]),
        (2, _) => Dim([SQUARE_BLOCK_SIDE, SQUARE_BLOCK_SIDE, 1]),
        _ => Dim([CUBIC_BLOCK_SIDE; 3]),
    }
}

/// The threads along one side of a tile in two dimensions.
fn side_for_tile(length: u64) -> u32 {
    match length {
        2..64 => 1 << length.ilog2(),
        _ => SQUARE_BLOCK_SIDE,
    }
}

/// A tile may have a halo or padding. A short one, or one of whole warps, is taken as it is.
fn without_padding(length: u32) -> u32 {
    if length < SQUARE_BLOCK_SIDE || length.is_multiple_of(32) {
        length
    } else {
        1 << length.ilog2()
    }
}

/// The largest block within `preferred` that divides OpenCL's global size, as a driver would choose one.
pub fn largest_block_dividing(global: Dim, preferred: Dim) -> Dim {
    Dim(std::array::from_fn(|axis| {
        let divides = |size: &u32| global.0[axis].is_multiple_of(*size);
        (1..=preferred.0[axis]).rfind(divides).unwrap_or(1)
    }))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::launch::testing::plan;

    fn block(body: &str) -> [u32; 3] {
        let plan = plan(&format!(
            "__global__ void k(int* x) {{ int t = threadIdx.x, b = blockIdx.x; {body} }}"
        ));
        plan.launches[0].shape.block.0
    }

    #[test]
    fn a_block_is_as_long_as_the_step_past_it() {
        assert_eq!(block("x[b * 10 + t] = 0;"), [10, 1, 1]);
        assert_eq!(block("x[b * 192 + t] = x[b * 192 + t + 96];"), [96, 1, 1]);
        assert_eq!(
            block("for (int i = t; i < 999; i += 128) x[i] = 0;"),
            [128, 1, 1]
        );
        assert_eq!(block("x[b * blockDim.x + t] = 0;"), [64, 1, 1]);
        let a_warp_for_a_row =
            "for (int i = t; i < 999; i += 32) x[(4 * b + threadIdx.y) * 999 + i] = 0;";
        assert_eq!(block(a_warp_for_a_row), [32, 4, 1]);
    }

    #[test]
    fn a_block_fits_the_tile_without_its_halo_or_padding() {
        assert_eq!(block("__shared__ int s[102]; s[t + 6] = 0;"), [96, 1, 1]);
        assert_eq!(
            block("__shared__ int s[8][33]; s[threadIdx.y][t] = 0;"),
            [32, 8, 1]
        );
        assert_eq!(
            block(
                "__shared__ int s[16][16]; for (int i = 0; i < 4; i++) s[threadIdx.y + 4 * i][t] = 0;"
            ),
            [16, 4, 1]
        );
    }

    #[test]
    fn a_block_is_halved_until_it_is_within_the_launch_bounds() {
        assert_eq!(within(Dim([16, 16, 1]), Some(128)), Dim([16, 8, 1]));
    }

    #[test]
    fn a_block_divides_the_global_size() {
        let block = largest_block_dividing(Dim([1000, 17, 1]), Dim([64, 16, 1]));
        assert_eq!(block, Dim([50, 1, 1]));
    }
}
