//! Launches that are taken from host code or guessed, and fragments.

use crate::support::{Ran, on};

const SAXPY: &str = "\
__global__ void saxpy(int n, float a, const float* x, float* y) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) y[i] = a * x[i] + y[i];
}
";
const MATRIX_PRODUCT: &str = "\
kernel void product(int n, global float* a, global float* b, global float* c) {
    int row = get_global_id(1), column = get_global_id(0);
    for (int k = 0; k < n; k++) c[row * n + column] += a[row * n + k] * b[k * n + column];
}";

fn with_main(kernel: &str, body: &str) -> String {
    format!("{kernel}\nint main() {{\n{body}\n}}")
}

/// Runs a source that has no launch comment, which must succeed.
#[track_caller]
fn run_guessed(source: &str) -> Ran {
    on(source, "run", &[]).exits(0)
}

/// The comment that a note offers for pasting.
fn offered_launch(ran: &Ran) -> &str {
    let mut lines = ran.err.lines();
    lines.find(|line| line.starts_with("// launch:")).unwrap()
}

fn all_positive(values: &[f64]) -> bool {
    values.iter().all(|&value| value > 0.0)
}

#[test]
fn the_host_gives_the_shape_where_constants_do() {
    let host = "
        int n = 1 << 10;
        dim3 block(128);
        std::vector<float> v(n);
        saxpy<<<(n + block.x - 1) / block.x, block>>>(n, 3.f, x, y);";
    let source = format!("#include <vector>\n{}", with_main(SAXPY, host));
    run_guessed(&source).says("saxpy<<<8, 128>>>(n = 1024, a = 3");
}

#[test]
fn a_huge_host_launch_is_scaled_down() {
    let with_allocation = "
        int n = 1 << 28;
        cudaMalloc(&x, n * 4L);
        saxpy<<<64, 256>>>(n, 3.f, x, y);";
    let without_allocation = "saxpy<<<64, 256>>>(1 << 28, 3.f, x, y);";
    for host in [with_allocation, without_allocation] {
        run_guessed(&with_main(SAXPY, host)).says("smaller");
    }
}

#[test]
fn a_guessed_launch_stays_in_bounds_and_can_be_pasted() {
    let strided = "\
__global__ void k(int* x) {
    extern __shared__ int s[];
    s[4 * threadIdx.x] = 1;
    x[9 * threadIdx.x + 5] = s[4 * threadIdx.x];
}";
    for source in [SAXPY, MATRIX_PRODUCT, strided] {
        let guessed = on(source, "run", &["--json"]).exits(0);
        let with_launch = format!("{}\n{source}", offered_launch(&guessed));
        let pasted = on(&with_launch, "run", &["--json"]).exits(0);
        assert_eq!(pasted.err, "");
        assert_eq!(pasted.json()["buffers"], guessed.json()["buffers"]);
    }
    let product = on(MATRIX_PRODUCT, "run", &["--json"]).buffer("c");
    assert!(all_positive(&product));
}

#[test]
fn an_overrun_of_a_guess_is_a_guess_to_correct() {
    on("__global__ void k(int* x) { x[1 << 29] = 1; }", "run", &[])
        .exits(2)
        .says("only a guess")
        .says("// launch: k<<<");
}

#[test]
fn only_the_chosen_kernel_is_checked() {
    let source = format!("__global__ void broken() {{ goto nowhere; }}\n{SAXPY}");
    on(&source, "run", &["--kernel", "saxpy"]).exits(0);
    on(&source, "run", &["--kernel", "saxby"])
        .exits(2)
        .says("saxpy");
}

#[test]
fn fragments_are_wrapped_in_a_kernel() {
    let branch = "if (threadIdx.x % 2 == 0) { ... left side ... } else { ... right side ... }";
    let steps = on(branch, "trace", &["--json"]).exits(0).json_lines();
    assert_eq!(steps[1]["mask"], "0x55555555");
    assert_eq!(steps[2]["mask"], "0xaaaaaaaa");
    run_guessed("int job = table[threadIdx.x];").says("`table` is a buffer of `int`");
    run_guessed("saxpy<<<(n + 127) / 128, 128>>>(n, a, x, y)")
        .says("`n` to be 1000")
        .says("8 blocks of 128 threads")
        .says("block 7");
    on("if thread is odd then do A else do B", "run", &[])
        .exits(2)
        .says("kernel.txt:1:4")
        .says("warpscope lesson divergence");
}

#[test]
fn a_fragments_names_mean_what_they_do_on_forums() {
    let fragments = [
        (
            "out[threadIdx.x] = __ballot_sync(FULL_MASK, threadIdx.x < 10);",
            "out = [1023, 1023",
        ),
        (
            "while (atomicCAS(&mutex, 0, 1) != 0);\natomicExch(&mutex, 0);",
            "`mutex` is one `int` for all threads",
        ),
        (
            "if (condition) { ... A ... } else { ... B ... }",
            "`condition` holds in the even threads",
        ),
        (
            "__shared__ float s[BLOCK_SIZE];\ns[threadIdx.x] = g[threadIdx.x];",
            "`BLOCK_SIZE` is 64",
        ),
        (
            "int i = get_global_id(0);\np[i].x += p[i].vx;",
            "p = [0.0, 1.0, 2.0, 5.0",
        ),
        (
            "__device__ int sum(int v) { return v + __shfl_xor_sync(~0u, v, 1); }",
            "`v` is the thread's index",
        ),
        (
            "__global__ void k(...) {\nif (threadIdx.x & 1) { ... } else { ... }\n}",
            "fragment<<<1, 64>>>()",
        ),
        (
            "```cuda\nint i = threadIdx.x;\nc[i] = a[i] + b[i];\n```",
            "c = [0, 2, 4",
        ),
        (
            "%%writefile a.cu\n__global__ void k(int* x) { x[threadIdx.x] = 7; }",
            "x = [7, 7",
        ),
    ];
    for (source, words) in fragments {
        run_guessed(source).says(words);
    }
}

#[test]
fn guessed_data_suits_the_kernel() {
    let matrix = "\
struct Matrix { int width, height, stride; float* cells; };
__global__ void k(Matrix m) { m.cells[threadIdx.y * m.stride + threadIdx.x] += 1; }";
    on(matrix, "check", &[]).exits(0).says("m = [16, 16, 16, ");

    let histogram = "\
__global__ void k(const int* in) {
    __shared__ int bins[10];
    atomicAdd(&bins[in[threadIdx.x]], 1);
}";
    run_guessed(histogram).says("in = random(");

    let filter = "\
__constant__ float mask[5];
__global__ void k(float* x) { x[threadIdx.x] = mask[threadIdx.x % 5]; }";
    let filtered = on(filter, "run", &["--json"]).exits(0).buffer("x");
    assert!(all_positive(&filtered));
}

#[test]
fn a_hosts_mistakes_are_pointed_out() {
    let kernel = "\
__global__ void k(float* x) {
    extern __shared__ float s[];
    x[blockIdx.x * 256 + threadIdx.x] = s[threadIdx.x] = 1;
}";
    let run_with_host = |host| on(&with_main(kernel, host), "run", &[]);
    run_with_host("cudaMalloc(&d, 1000 * sizeof(float)); k<<<4, 256, 1024>>>(d);")
        .exits(1)
        .says("allocates 4,000 bytes");
    run_with_host("k<<<4, 256>>>(d);")
        .exits(1)
        .says("third parameter");
    run_with_host("int n = 100; k<<<n / 256, 256, 1024>>>(d);").says("a size of 0");
}

#[test]
fn a_pointer_may_start_inside_its_buffer() {
    let kernel = "\
#define RADIUS 2
__global__ void k(int* in, int* out) {
    int i = threadIdx.x;
    out[i] = in[i - RADIUS] + in[i + RADIUS];
}";
    let host = "
        int size = (4 + 2 * RADIUS) * sizeof(int);
        cudaMalloc((void**)&a, size);
        cudaMalloc(&b, size);
        k<<<1, 4>>>(a + RADIUS, &b[1]);";
    let guessed = on(&with_main(kernel, host), "run", &["--json"])
        .exits(0)
        .says("iota(8) + 2, out = zeros(8) + 1");
    let expected = [0.0, 4.0, 6.0, 8.0, 10.0, 0.0, 0.0, 0.0];
    assert_eq!(guessed.buffer("out"), expected);

    let run_with = |arguments: &str| {
        let launch = format!("k<<<1, 4>>>({arguments})");
        on(kernel, "run", &["--launch", &launch])
    };
    run_with("iota(8) + RADIUS + 1, zeros(4)")
        .exits(1)
        .says("reads `in[8]`");
    run_with("iota(8) + 9, zeros(4)")
        .exits(2)
        .says("past the end");
    run_with("nothing + 1, zeros(4)")
        .exits(2)
        .says("no buffer named `nothing`");
}
