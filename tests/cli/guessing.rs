//! Launches that are taken from host code or guessed, and fragments.

use crate::support::{Ran, on};

const SAXPY: &str = "__global__ void saxpy(int n, float a, const float* x, float* y) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) y[i] = a * x[i] + y[i];
}\n";
const MATRIX: &str = "kernel void product(int n, global float* a, global float* b, global float* c) {
    int row = get_global_id(1), column = get_global_id(0);
    for (int k = 0; k < n; k++) c[row * n + column] += a[row * n + k] * b[k * n + column];
}";

fn chosen(ran: &Ran) -> &str {
    ran.err.lines().find(|line| line.starts_with("// launch:")).unwrap()
}

#[test]
fn the_host_gives_the_shape_where_constants_do() {
    let host = "int main() { int n = 1 << 10; dim3 block(128); std::vector<float> v(n); saxpy<<<(n + block.x - 1) / block.x, block>>>(n, 3.f, x, y); }";
    on(&format!("#include <vector>\n{SAXPY}{host}"), "run", &[]).exits(0).says("saxpy<<<8, 128>>>(n = 1024, a = 3");
}

#[test]
fn a_huge_host_launch_is_scaled_down() {
    let host = "int main() { int n = 1 << 28; cudaMalloc(&x, n * 4L); saxpy<<<64, 256>>>(n, 3.f, x, y); }";
    on(&format!("{SAXPY}{host}"), "run", &[]).exits(0).says("smaller");
}

#[test]
fn a_guessed_launch_stays_in_bounds_and_can_be_pasted() {
    for source in [
        SAXPY,
        MATRIX,
        "__global__ void k(int* x) { extern __shared__ int s[]; s[4 * threadIdx.x] = 1; x[9 * threadIdx.x + 5] = s[4 * threadIdx.x]; }",
    ] {
        let guessed = on(source, "run", &["--json"]).exits(0);
        let pasted = on(&format!("{}\n{source}", chosen(&guessed)), "run", &["--json"]).exits(0);
        assert_eq!((pasted.err.as_str(), &pasted.json()["buffers"]), ("", &guessed.json()["buffers"]));
    }
    assert!(on(MATRIX, "run", &["--json"]).buffer("c").iter().all(|&value| value > 0.0));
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
    on(&source, "run", &["--kernel", "saxby"]).exits(2).says("saxpy");
}

#[test]
fn fragments_are_wrapped_in_a_kernel() {
    let sides = on("if (threadIdx.x % 2 == 0) { ... left side ... } else { ... right side ... }", "trace", &["--json"])
        .exits(0)
        .json_lines();
    assert_eq!([&sides[1]["mask"], &sides[2]["mask"]], ["0x55555555", "0xaaaaaaaa"]);
    on("int job = table[threadIdx.x];", "run", &[]).exits(0).says("`table` is a buffer of `int`");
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
