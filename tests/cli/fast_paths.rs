//! Fast paths and more cores change nothing that a learner sees.

use crate::support::{cases, correct_cases, generator, on, read};

/// Asserts that each command gives the same status and JSON on any number of cores as it does with no fast paths.
#[track_caller]
fn assert_unchanged(source: &str, commands: &[&str]) {
    for command in commands {
        let plain = on(source, command, &["--json", "--no-fast-paths"]);
        assert!(plain.status < 2, "{source}");
        for cores in ["1", "2", "5"] {
            let fast = on(source, command, &["--json", "--cores", cores]);
            let is_same = fast.status == plain.status && fast.out == plain.out;
            assert!(is_same, "`{command}` differs on {cores} cores:\n{source}");
        }
    }
}

#[test]
fn the_reference_cases_and_random_kernels_are_the_same_without_fast_paths() {
    for case in [correct_cases(), cases("findings")].concat() {
        if !case.contains("grid_barrier") {
            assert_unchanged(&read(case), &["run", "trace", "check", "profile"]);
        }
    }
    assert_unchanged(&generator::file(100..130), &["run", "trace"]);
}

#[test]
fn blocks_that_depend_on_each_other_give_the_result_of_one_core() {
    let bodies = [
        "x[i] += x[i] * 3;",
        "if (t == 0 && b > 0) x[b] += x[b - 1];",
        "if (t == 0 && b > 70) x[b] += x[b - 69];",
        "x[t] = b;",
        "((char*)x)[t * 200 + b] = b;",
        "atomicAdd(f + t % 2, 1.0f / (i + 1));",
        "x[i] = atomicAdd(f, 1);",
        "atomicAdd(f, 1); x[i] = f[0];",
        "int* p = t % 2 ? x : (int*)f; atomicMax(p + t % 2, i);",
        "x[b == 150 ? -1 : i] = 7;",
        "if (b == 99) assert(t < 5); x[i] = 1;",
    ];
    for body in bodies {
        // The loop makes the launch long enough to be shared among cores.
        let source = format!(
            "\
// launch: k<<<200, 64>>>(x = iota(12800), f = zeros(2))
__global__ void k(int* x, float* f) {{
    int t = threadIdx.x, b = blockIdx.x, i = b * 64 + t, work = 0;
    for (int j = 0; j < 100; j++) work += j;
    {body}
}}"
        );
        assert_unchanged(&source, &["run"]);
    }
}

#[test]
fn division_is_exact_at_the_edges() {
    let source = "\
// launch: k<<<9, 9>>>(v = [0, 1, -1, 3, -7, 2147483647, -2147483648, 2147483646, 65536], out = zeros(324))
kernel void k(global int* v, global int4* out) {
    int a = v[get_group_id(0)], b = v[get_local_id(0)];
    out[get_global_id(0)] = (int4)(a / b, a % b, (uint)a / (uint)b, (uint)a % (uint)b);
}";
    assert_unchanged(source, &["run"]);
}

#[test]
fn large_buffers_are_filled_and_written_alike_on_any_cores() {
    let source = "\
// launch: k<<<4096, 256>>>(x = random(1 << 20, 0, 1000), y = iota(1 << 20))
// launch: total<<<4096, 256>>>(y, sum = zeros(1))
__global__ void k(int* x, unsigned* y) {
    int i = blockIdx.x * 256 + threadIdx.x;
    if (x[i] % 3) y[i] = y[i] * 3 + x[i];
}
__global__ void total(unsigned* y, unsigned* sum) {
    int i = blockIdx.x * 256 + threadIdx.x;
    atomicAdd(sum, y[i] * (i | 1));
}";
    let checksum = |flags: &[&str]| {
        let flags = [&["--show", "sum[0]"], flags].concat();
        on(source, "run", &flags).exits(0).out
    };
    let plain = checksum(&["--no-fast-paths"]);
    for cores in ["1", "2", "5"] {
        assert_eq!(checksum(&["--cores", cores]), plain, "on {cores} cores");
    }
}
