//! `// expect:`, `--expect`, `--against` and `--save`.

use crate::support::{Folder, on};

const SUM: &str = "\
// launch: total<<<40, 256>>>(x = fill(10240, 0.1), sum = zeros(1), skip = 0)
__global__ void total(const float* x, float* sum, int skip) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= skip) atomicAdd(sum, x[i]);
}";

const TRANSPOSE: &str = "\
__global__ void plain(int rows, int columns, const float* from, float* to) {
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x < columns && y < rows) to[x * rows + y] = from[y * columns + x];
}";

/// A transpose of a 12 × 20 matrix whose last statement is `body`.
fn own_transpose(body: &str) -> Folder {
    let source = format!(
        "// launch: k<<<(3, 2), (8, 8)>>>(a = random((12, 20), 1, 2), b = zeros((20, 12)), h = 12, w = 20)
        __global__ void k(const float* a, float* b, int h, int w) {{
            int x = blockIdx.x * 8 + threadIdx.x, y = blockIdx.y * 8 + threadIdx.y;
            {body}
        }}"
    );
    Folder::with("mine.cu", source).and("plain.cu", TRANSPOSE)
}

#[test]
fn a_wrong_result_names_its_pattern_and_its_first_writer() {
    let source = "\
// launch: copy<<<4, 32>>>(x = iota(128), y = zeros(128))
// expect: y = x
__global__ void copy(const int* x, int* y) {
    y[blockIdx.x * blockDim.x + threadIdx.x] = x[threadIdx.x];
}";
    for command in ["check", "run"] {
        on(source, command, &[])
            .exits(1)
            .says("error[wrong-result]: `y` differs in 96 of 128 cells")
            .says("`y[32]` is 0, but 32 is expected")
            .says("thread 0 of block 1 wrote `y[32]` last, on line 4")
            .says("every block but the first");
    }
    let mended = source.replace("x[threadIdx.x]", "x[blockIdx.x * 32 + threadIdx.x]");
    on(&mended, "check", &[])
        .exits(0)
        .says("`y` is as expected");
}

#[test]
fn rounding_passes_with_a_note_and_a_missing_term_fails() {
    on(SUM, "run", &["--expect", "sum=1024"])
        .exits(0)
        .says("but for rounding");
    on(SUM, "run", &["--expect", "sum=1024", "--set", "skip=1"]).exits(1);
    on(SUM, "run", &["--expect", "sum=1024", "--tolerance", "1e-7"]).exits(1);
}

#[test]
fn another_kernel_gives_the_expected_values() {
    let check = |body| own_transpose(body).run_line("check mine.cu --against plain.cu");
    check("if (x < w && y < h) b[x * h + y] = a[y * w + x];")
        .exits(0)
        .says("`b` is as expected");
    check("if (x < w && y < h) b[y * w + x] = a[y * w + x];")
        .exits(1)
        .says("transposed");
    check("if (x < 16 && y < h) b[x * h + y] = a[y * w + x];")
        .exits(1)
        .says("the last 4 rows")
        .says("no thread wrote `b[16][0]`");
}

#[test]
fn a_saved_buffer_is_read_back_with_its_shape() {
    let folder = own_transpose("if (x < w && y < h) b[x * h + y] = a[y * w + x];");
    for file in ["b.npy", "b.csv"] {
        folder
            .run_line(&format!("run mine.cu --save b={file}"))
            .exits(0);
        let line = format!("run mine.cu --expect 'b=file(\"{file}\")'");
        folder.run_line(&line).exits(0).says("`b` is as expected.");
    }
    assert_eq!(folder.read("b.csv").lines().count(), 20);
    folder
        .run_line("run mine.cu --save c=c.npy")
        .exits(2)
        .says("`a` and `b`");
}

#[test]
fn an_image_goes_in_and_comes_out() {
    let source = r#"
// launch: invert<<<1, 2>>>(from = image("in.ppm"), to = zeros((1, 2, 3)))
__global__ void invert(const uchar3* from, unsigned char* to) {
    uchar3 pixel = from[threadIdx.x];
    to[3 * threadIdx.x] = 255 - pixel.x;
    to[3 * threadIdx.x + 1] = pixel.y;
    to[3 * threadIdx.x + 2] = pixel.z;
}"#;
    let folder = Folder::with("k.cu", source).and("in.ppm", "P3 2 1 255 1 2 3 4 5 6\n");
    folder.run_line("run k.cu --save to=out.png").exits(0);
    let again = folder.run_line("run k.cu --json --set 'from=image(\"out.png\")'");
    assert_eq!(again.buffer("from"), [254.0, 2.0, 3.0, 251.0, 5.0, 6.0]);
}

#[test]
fn a_comment_that_swallows_a_line_is_warned_of() {
    let source = "__global__ void k(int* x) {\n  // C:\\\n  x[0] = 1;\n}";
    for command in ["run", "check", "trace", "profile", "occupancy"] {
        let ran = on(source, command, &[]).exits(0);
        assert!(ran.err.contains("warning: this `//` comment"), "{command}");
    }
}
