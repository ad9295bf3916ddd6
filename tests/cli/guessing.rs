//! Launches that are taken from host code or guessed, and fragments.

use crate::support::{Ran, on};

const SAXPY: &str = "__global__ void saxpy(int n, float a, const float* x, float* y) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) y[i] = a * x[i] + y[i];
}\n";
const MATRIX: &str =
    "kernel void product(int n, global float* a, global float* b, global float* c) {
    int row = get_global_id(1), column = get_global_id(0);
    for (int k = 0; k < n; k++) c[row * n + column] += a[row * n + k] * b[k * n + column];
}";

fn chosen(ran: &Ran) -> &str {
    ran.err
        .lines()
        .find(|line| line.starts_with("// launch:"))
        .unwrap()
}

#[test]
fn the_host_gives_the_shape_where_constants_do() {
    let host = "int main() { int n = 1 << 10; dim3 block(128); std::vector<float> v(n); saxpy<<<(n + block.x - 1) / block.x, block>>>(n, 3.f, x, y); }";
    on(&format!("#include <vector>\n{SAXPY}{host}"), "run", &[])
        .exits(0)
        .says("saxpy<<<8, 128>>>(n = 1024, a = 3");
}

#[test]
fn a_huge_host_launch_is_scaled_down() {
    let host =
        "int main() { int n = 1 << 28; cudaMalloc(&x, n * 4L); saxpy<<<64, 256>>>(n, 3.f, x, y); }";
    on(&format!("{SAXPY}{host}"), "run", &[])
        .exits(0)
        .says("smaller");
    on(
        &format!("{SAXPY}int main() {{ saxpy<<<64, 256>>>(1 << 28, 3.f, x, y); }}"),
        "run",
        &[],
    )
    .exits(0)
    .says("smaller");
}

#[test]
fn a_guessed_launch_stays_in_bounds_and_can_be_pasted() {
    for source in [
        SAXPY,
        MATRIX,
        "__global__ void k(int* x) { extern __shared__ int s[]; s[4 * threadIdx.x] = 1; x[9 * threadIdx.x + 5] = s[4 * threadIdx.x]; }",
    ] {
        let guessed = on(source, "run", &["--json"]).exits(0);
        let pasted = on(
            &format!("{}\n{source}", chosen(&guessed)),
            "run",
            &["--json"],
        )
        .exits(0);
        assert_eq!(
            (pasted.err.as_str(), &pasted.json()["buffers"]),
            ("", &guessed.json()["buffers"])
        );
    }
    assert!(
        on(MATRIX, "run", &["--json"])
            .buffer("c")
            .iter()
            .all(|&value| value > 0.0)
    );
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
    let sides = on(
        "if (threadIdx.x % 2 == 0) { ... left side ... } else { ... right side ... }",
        "trace",
        &["--json"],
    )
    .exits(0)
    .json_lines();
    assert_eq!(
        [&sides[1]["mask"], &sides[2]["mask"]],
        ["0x55555555", "0xaaaaaaaa"]
    );
    on("int job = table[threadIdx.x];", "run", &[])
        .exits(0)
        .says("`table` is a buffer of `int`");
    on("saxpy<<<(n + 127) / 128, 128>>>(n, a, x, y)", "run", &[])
        .exits(0)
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
    let rows = [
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
    for (source, words) in rows {
        on(source, "run", &[]).exits(0).says(words);
    }
}

#[test]
fn guessed_data_suits_the_kernel() {
    let matrix = "struct Matrix { int width, height, stride; float* cells; };
        __global__ void k(Matrix m) { m.cells[threadIdx.y * m.stride + threadIdx.x] += 1; }";
    on(matrix, "check", &[]).exits(0).says("m = [16, 16, 16, ");
    let histogram = "__global__ void k(const int* in) { __shared__ int bins[10]; atomicAdd(&bins[in[threadIdx.x]], 1); }";
    on(histogram, "run", &[]).exits(0).says("in = random(");
    let filter = "__constant__ float mask[5];\n__global__ void k(float* x) { x[threadIdx.x] = mask[threadIdx.x % 5]; }";
    assert!(
        on(filter, "run", &["--json"])
            .exits(0)
            .buffer("x")
            .iter()
            .all(|&value| value > 0.0)
    );
}

#[test]
fn a_hosts_mistakes_are_pointed_out() {
    let kernel = "__global__ void k(float* x) { extern __shared__ float s[]; x[blockIdx.x * 256 + threadIdx.x] = s[threadIdx.x] = 1; }";
    let rows = [
        (
            "cudaMalloc(&d, 1000 * sizeof(float)); k<<<4, 256, 1024>>>(d);",
            "allocates 4,000 bytes",
        ),
        ("k<<<4, 256>>>(d);", "too few bytes"),
        ("int n = 100; k<<<n / 256, 256, 1024>>>(d);", "a size of 0"),
    ];
    for (host, words) in rows {
        on(&format!("{kernel}\nint main() {{ {host} }}"), "run", &[])
            .exits(0)
            .says(words);
    }
}

#[test]
fn a_pointer_may_start_inside_its_buffer() {
    let kernel = "#define RADIUS 2
        __global__ void k(int* in, int* out) { int i = threadIdx.x; out[i] = in[i - RADIUS] + in[i + RADIUS]; }";
    let host =
        "int main() { int size = (4 + 2 * RADIUS) * sizeof(int); cudaMalloc((void**)&a, size); cudaMalloc(&b, size);
        k<<<1, 4>>>(a + RADIUS, &b[1]); }";
    let guessed = on(&format!("{kernel}\n{host}"), "run", &["--json"])
        .exits(0)
        .says("iota(8) + 2, out = zeros(8) + 1");
    assert_eq!(
        guessed.buffer("out"),
        [0.0, 4.0, 6.0, 8.0, 10.0, 0.0, 0.0, 0.0]
    );
    let with = |arguments: &str| {
        on(
            kernel,
            "run",
            &["--launch", &format!("k<<<1, 4>>>({arguments})")],
        )
    };
    with("iota(8) + RADIUS + 1, zeros(4)")
        .exits(1)
        .says("reads `in[8]`");
    with("iota(8) + 9, zeros(4)").exits(2).says("past the end");
    with("nothing + 1, zeros(4)")
        .exits(2)
        .says("no buffer named `nothing`");
}
