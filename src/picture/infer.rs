//! Works out the shape of an array from how the kernel indexes it, and from its integer arguments.

use std::collections::BTreeMap;

use super::array::{Array, Arrays};
use super::shape::Shape;
use crate::gpu::Argument;
use crate::ir::Pc;
use crate::lang::scalar::Scalar;
use crate::sim::{LaunchContext, Pointer, WarpEvent};
use crate::trace::lanes;

/// Neighbouring threads that are no more cells apart than this are walking along a row.
const MOST_ELEMENT_STRIDE: usize = 4;
/// How an argument's name starts if it counts the columns.
const WIDTH_NAMES: [&str; 7] = ["w", "col", "ncol", "numcol", "num_col", "n_col", "nx"];

/// The first two cells that each thread of one block touched, for each array and instruction.
#[derive(Default)]
pub struct IndexLog {
    visits: BTreeMap<(usize, Pc), Vec<[Option<usize>; 2]>>,
}

/// How far apart, in cells, one instruction's accesses most often are.
struct Strides {
    /// Between threads that are neighbours along x, y and z.
    across: [Option<usize>; 3],
    /// Between one thread's first visit and its second.
    in_loop: Option<usize>,
}

impl IndexLog {
    pub fn note(
        &mut self,
        context: &LaunchContext,
        arrays: &Arrays,
        at: &WarpEvent,
        pointers: &[u64],
    ) {
        let threads = context.shape().block.count() as usize;
        let first_thread = (at.warp.index * context.arch.warp_size) as usize;
        for lane in lanes(at.mask) {
            let Some((array, cells)) = arrays.touched(Pointer(pointers[lane]), 1) else {
                continue;
            };
            let visits = self.visits.entry((array, at.pc));
            let visits =
                &mut visits.or_insert_with(|| vec![[None; 2]; threads])[first_thread + lane];
            match visits.iter_mut().find(|visit| visit.is_none()) {
                Some(visit) => *visit = Some(cells.start),
                // Lanes of a warp go round a loop together, so the others have nothing new either.
                None => return,
            }
        }
    }

    /// Gives a shape to each array that was given none, and says which are images.
    pub fn apply(&self, context: &LaunchContext, arrays: &mut Arrays) {
        let arguments = size_arguments(context);
        for (index, array) in arrays.list.iter_mut().enumerate() {
            if array.has_given_shape {
                continue;
            }
            let visits = self.visits.range((index, 0)..(index + 1, 0));
            let strides: Vec<Strides> = visits.map(|(_, each)| strides(context, each)).collect();
            if let Some(shape) = infer(context, array, &strides, &arguments) {
                array.shape = shape;
            }
        }
        mark_images(&mut arrays.list);
    }
}

fn strides(context: &LaunchContext, visits: &[[Option<usize>; 2]]) -> Strides {
    let block = context.shape().block;
    let [width, height, _] = block.0.map(|size| size as usize);
    let along = |axis: usize| {
        let step = [1, width, width * height][axis];
        let has_next = |&thread: &usize| block.locate(thread as u64)[axis] + 1 < block.0[axis];
        let threads = (0..visits.len()).filter(has_next);
        commonest(
            threads.filter_map(|thread| distance(visits[thread][0], visits[thread + step][0])),
        )
    };
    Strides {
        across: [0, 1, 2].map(along),
        in_loop: commonest(
            visits
                .iter()
                .filter_map(|&[first, second]| distance(first, second)),
        ),
    }
}

fn distance(first: Option<usize>, second: Option<usize>) -> Option<usize> {
    Some(first?.abs_diff(second?))
}

/// Of several that are as common, the smallest.
fn commonest(numbers: impl Iterator<Item = usize>) -> Option<usize> {
    let mut tally: BTreeMap<usize, usize> = BTreeMap::new();
    for number in numbers {
        *tally.entry(number).or_default() += 1;
    }
    let winner = tally.into_iter().rev().max_by_key(|&(_, times)| times);
    winner.map(|(number, _)| number)
}

/// The kernel's integer arguments that could be sizes. The likeliest to count columns comes first.
fn size_arguments(context: &LaunchContext) -> Vec<usize> {
    let mut sizes = Vec::new();
    for (index, argument) in context.launch.arguments.iter().enumerate().rev() {
        let parameter = context.launch.parameter(index);
        if let Argument::Value { bytes, .. } = argument
            && let Some(scalar) = parameter.ty.scalar()
            && !scalar.is_float()
            && let size @ 2.. = scalar.widen(scalar.read(bytes))
        {
            let name = parameter.name.to_lowercase();
            let is_width = WIDTH_NAMES.iter().any(|start| name.starts_with(start));
            sizes.push((!is_width, size as usize));
        }
    }
    sizes.sort_by_key(|&(is_other, _)| is_other);
    sizes.into_iter().map(|(_, size)| size).collect()
}

fn infer(
    context: &LaunchContext,
    array: &Array,
    strides: &[Strides],
    arguments: &[usize],
) -> Option<Shape> {
    let channels = channels(array, strides);
    let elements = array.cells / channels;
    let is_row = |&stride: &usize| {
        let columns = stride / channels;
        let fills_rows = elements.is_multiple_of(columns) || arguments.contains(&columns);
        stride > MOST_ELEMENT_STRIDE
            && stride.is_multiple_of(channels)
            && columns < elements
            && fills_rows
    };
    let row_strides = strides
        .iter()
        .filter_map(|each| row_stride(context, each, arguments));
    let indexed = commonest(row_strides.filter(is_row)).map(|stride| stride / channels);
    let has_other_side = |&columns: &usize| {
        elements.is_multiple_of(columns) && arguments.contains(&(elements / columns))
    };
    let from_arguments = arguments.iter().copied().find(has_other_side);
    // A kernel may step over rows, as one that shrinks an image does, so a stride that no argument bears out comes last.
    let borne_out = indexed.filter(|columns| arguments.contains(columns));
    let columns = borne_out.or(from_arguments).or(indexed)?;

    let mut shape = Shape::with_columns(array.cells, columns, channels);
    let row_cells = columns * channels;
    if let Some(slice_cells) = commonest(strides.iter().filter_map(|each| each.across[2]))
        && slice_cells > row_cells
        && slice_cells.is_multiple_of(row_cells)
        && array.cells.is_multiple_of(slice_cells)
    {
        shape.slices = array.cells / slice_cells;
        shape.rows = slice_cells / row_cells;
    }
    Some(shape)
}

/// Bytes that each thread takes three or four of are the colours of pixels.
fn channels(array: &Array, strides: &[Strides]) -> usize {
    let along_x = commonest(strides.iter().filter_map(|each| each.across[0]));
    match along_x {
        Some(colours @ (3 | 4))
            if array.element.members() == 1
                && array.element.first_scalar() == Scalar::U8
                && array.cells.is_multiple_of(colours) =>
        {
            colours
        }
        _ => array.element.members(),
    }
}

/// The stride of one instruction that is most likely to be the length of a row.
fn row_stride(context: &LaunchContext, strides: &Strides, arguments: &[usize]) -> Option<usize> {
    let shape = context.shape();
    let [along_x, along_y, _] = strides.across;
    let is_long = |stride: &usize| *stride > MOST_ELEMENT_STRIDE;
    let between_threads = along_x.max(along_y).filter(is_long);
    if shape.rank() > 1 {
        return between_threads.or(strides.in_loop);
    }
    // In one dimension a stride may be only a stride, and a loop may only be sharing a vector among the threads.
    let walks_own_row = strides.in_loop == Some(1);
    let shares_a_vector = |&stride: &usize| {
        [shape.block.count(), shape.threads()].contains(&(stride as u64))
            && !arguments.contains(&stride)
    };
    let in_loop = strides.in_loop.filter(|stride| !shares_a_vector(stride));
    between_threads.filter(|_| walks_own_row).or(in_loop)
}

/// A matrix of bytes is an image, and so is an array with the rows and columns of one.
fn mark_images(arrays: &mut [Array]) {
    let mut image_sizes = Vec::new();
    for array in arrays.iter_mut().filter(|array| !array.shape.is_flat) {
        array.is_image |= array.element.first_scalar() == Scalar::U8;
        if array.is_image {
            image_sizes.push([array.shape.rows, array.shape.columns]);
            image_sizes.push([array.shape.columns, array.shape.rows]);
        }
    }
    for array in arrays.iter_mut().filter(|array| !array.shape.is_flat) {
        array.is_image |= image_sizes.contains(&[array.shape.rows, array.shape.columns]);
    }
}
