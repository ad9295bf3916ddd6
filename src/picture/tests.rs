//! Whole kernels, and what the picture learns of them.

use super::*;
use crate::engine::{Job, Limits};

const TRANSPOSE: &str =
    "// launch: k<<<(4, 2), (8, 8)>>>(in = iota(512), out = zeros(512), rows = 16, columns = 32)
__global__ void k(const float* in, float* out, int rows, int columns) {
  __shared__ float tile[8][9];
  int x = threadIdx.x, y = threadIdx.y;
  tile[y][x] = in[(blockIdx.y * 8 + y) * columns + blockIdx.x * 8 + x];
  __syncthreads();
  out[(blockIdx.x * 8 + y) * rows + blockIdx.y * 8 + x] = tile[x][y];
}";

fn survey_launch(source: &str, launch: usize) -> Survey {
    let mut job = Job::default();
    job.input.name = "k.cu".into();
    job.input.text = source.into();
    Survey::of_launch(&job, &job.explore_whole(0).unwrap(), launch).unwrap()
}

fn survey(source: &str) -> Survey {
    survey_launch(source, 0)
}

fn sizes(survey: &Survey, name: &str) -> Vec<usize> {
    let array = &survey.arrays()[survey.array_named(name).unwrap()];
    array.shape.sizes(array.cells)
}

fn cell(survey: &Survey, name: &str, subscripts: &str) -> CellId {
    let index = survey.array_named(name).unwrap();
    let array = &survey.arrays()[index];
    let cell = array.shape.find(subscripts, array.cells).unwrap();
    CellId { array: index, cell }
}

/// The line that wrote a cell, the inputs that it was made from, and the cells that it went through.
fn origin(survey: &Survey, id: CellId) -> (u32, String, String) {
    let block = survey.writer(id.array, id.cell).unwrap().block;
    let replay = Replay::of(survey, block, Limits::default());
    let origin = replay.origin(survey, id, usize::MAX).unwrap();
    let ancestors = origin.ancestors.unwrap();
    let name = |id: CellId| {
        let array = &survey.arrays()[id.array];
        array.name.clone() + &array.shape.subscripts(id.cell, array.cells)
    };
    let names = |ids: Vec<CellId>| ids.into_iter().map(name).collect::<Vec<_>>().join(" ");
    (
        origin.line,
        names(ancestors.inputs),
        names(ancestors.stored),
    )
}

#[test]
fn a_cell_is_traced_through_shared_memory_in_any_block() {
    let survey = survey(TRANSPOSE);
    let traced = origin(&survey, cell(&survey, "out", "[29][10]"));
    assert_eq!(traced, (7, "in[10][29]".into(), "tile[2][5]".into()));
}

#[test]
fn a_cell_is_traced_through_shuffles_private_arrays_and_indices() {
    let survey = survey(
        "// launch: k<<<2, 32>>>(x = iota(64), at = iota(64), y = zeros(64))
        __global__ void k(const int* x, const int* at, int* y) {
          int i = blockIdx.x * 32 + threadIdx.x;
          int own[2] = {x[at[i]], x[0]};
          y[i] = __shfl_xor_sync(~0u, own[i / 64], 1);
        }",
    );
    assert_eq!(
        origin(&survey, cell(&survey, "y", "[40]")).1,
        "x[41] at[41]"
    );
}

#[test]
fn shapes_come_from_how_a_kernel_indexes() {
    let transpose = survey(TRANSPOSE);
    assert_eq!(sizes(&transpose, "in"), [16, 32]);
    assert_eq!(sizes(&transpose, "out"), [32, 16]);
    assert_eq!(sizes(&transpose, "tile"), [8, 9]);

    let product = survey(
        "// launch: k<<<(2, 1), (8, 8)>>>(a = iota(192), b = iota(384), c = zeros(128))
        __global__ void k(const float* a, const float* b, float* c) {
          int x = blockIdx.x * 8 + threadIdx.x, y = threadIdx.y;
          for (int i = 0; i < 24; i++) c[y * 16 + x] += a[y * 24 + i] * b[i * 16 + x];
        }",
    );
    let all = ["a", "b", "c"].map(|name| sizes(&product, name));
    assert_eq!(all, [[8, 24], [24, 16], [8, 16]]);
}

#[test]
fn interleaved_bytes_are_an_image_and_a_strided_loop_is_no_matrix() {
    let image = survey(
        "// launch: k<<<1, (10, 6)>>>(rgb = zeros(180), w = 10)
        __global__ void k(unsigned char* rgb, int w) { rgb[3 * (threadIdx.y * w + threadIdx.x)] = 9; }",
    );
    assert_eq!(sizes(&image, "rgb"), [6, 10, 3]);

    let vector = survey(
        "// launch: k<<<2, 32>>>(x = zeros(512), n = 512)
        __global__ void k(int* x, int n) { for (int i = blockIdx.x * 32 + threadIdx.x; i < n; i += 64) x[i] = 1; }",
    );
    assert_eq!(sizes(&vector, "x"), [512]);
}

#[test]
fn unwritten_raced_and_wrong_cells_are_each_marked() {
    let survey = survey(
        "// launch: k<<<2, 8>>>(x = zeros(20), y = zeros(8))
        // expect: x = iota(20)
        __global__ void k(int* x, int* y) {
          int i = blockIdx.x * 8 + threadIdx.x;
          x[i] = i == 5 ? 0 : i;
          if (threadIdx.x < 3) y[threadIdx.x] = i;
        }",
    );
    let counts = |array| Flaw::ALL.map(|flaw| survey.outcome(array).count(flaw));
    assert_eq!(counts(0), [0, 5, 4]);
    assert_eq!(counts(1), [3, 0, 5]);
    assert_eq!(survey.outcome(0).first(Flaw::Wrong), Some(5));
}

#[test]
fn an_access_out_of_bounds_is_placed_past_the_end() {
    let survey = survey(&TRANSPOSE.replace("zeros(512)", "zeros(500)"));
    let overrun = survey.overrun.unwrap();
    assert_eq!((overrun.array, overrun.cell), (1, 500));
}

#[test]
fn a_cell_holds_what_it_held_at_that_moment_even_when_blocks_share_it() {
    let survey = survey(
        "// launch: k<<<4, 32>>>(sum = zeros(1))
        __global__ void k(int* sum) {
          atomicAdd(sum, 1);
          atomicAdd(sum, 100);
        }",
    );
    let replay = Replay::of(&survey, 2, Limits::default());
    let sum_at = |time| {
        ArrayState::new(&survey, Some(&replay), 0, time)
            .value(0)
            .unwrap()
            .bits
    };
    let sums = [0, 1, 2].map(|steps| sum_at(Time::During { block: 2, steps }));
    assert_eq!(sums, [2 * 3232, 2 * 3232 + 32, 3 * 3232]);
    assert_eq!(sum_at(Time::End), 4 * 3232);
}

#[test]
fn a_later_launch_starts_with_what_the_earlier_ones_left() {
    let source = "// launch: k<<<1, 4>>>(x = iota(4))
        // launch: k<<<1, 4>>>(x)
        __global__ void k(int* x) { x[threadIdx.x] *= 10; }";
    let survey = survey_launch(source, 1);
    let value_at = |time| {
        ArrayState::new(&survey, None, 0, time)
            .value(3)
            .unwrap()
            .bits
    };
    assert_eq!(value_at(Time::During { block: 0, steps: 0 }), 30);
    assert_eq!(value_at(Time::End), 300);
}
