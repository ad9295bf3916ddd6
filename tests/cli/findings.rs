//! `check` finds each kind of fault but races, which have a file of their own. See `support::twins` for the notation.

use crate::support::json::array;
use crate::support::twins::{Twins, assert_twins};
use crate::support::{case, cases, correct_cases, on, read, warpscope};

/// The line of a case that has a `// finding: KIND` comment, and that kind.
fn expected_finding(source: &str) -> (u64, &str) {
    for (number, line) in (1..).zip(source.lines()) {
        if let Some((_, kind)) = line.split_once("// finding: ") {
            return (number, kind);
        }
    }
    panic!("no line is marked in:\n{source}");
}

#[test]
fn the_reference_cases_give_their_finding_and_correct_kernels_none() {
    for case in cases("findings") {
        let source = read(&case);
        let (line, kind) = expected_finding(&source);
        let report = warpscope(&["check", &case, "--json"]).exits(1).json();
        let first = &report["findings"][0];
        assert_eq!(first["kind"], kind, "{case}: {first}");
        assert!(
            array(&first["lines"]).contains(&line.into()),
            "{case}: {first}"
        );
        assert!(first["moment"]["step"].is_u64());
    }
    for case in correct_cases() {
        warpscope(&["check", &case]).exits(0);
    }
}

#[test]
fn a_misused_barrier_goes_on_to_what_the_h200_does() {
    let case = case("findings/barrier_in_one_warp.cl");
    let seen = warpscope(&["run", &case, "--json"]).exits(0).buffer("seen");
    assert_eq!(seen[32..], [0.0; 32]);
}

#[test]
fn divergent_barriers() {
    let bodies = [
        "if («t|blockIdx.x» < 1)
            __syncthreads(); //!",
        "for (int i = 0; i < «t / 32 + 1|2»; i++)
            __syncthreads(); //!",
        "for (int i = 0; i < 2; i++) if (i == «t / 32|1»)
            __syncthreads(); //!",
        "if («t|blockIdx.x» % 2) wait(); else wait();",
        "if (t < 40) __syncthreads(); //!
        «|else return;»
        if (t >= 40) return;
        t++;",
    ];
    for arch in ["sm_61", "sm_90"] {
        for body in bodies {
            let source = format!(
                "\
// arch: {arch}
// launch: k<<<2, 64>>>()
__device__ void wait() {{ __syncthreads(); }}
__global__ void k() {{
    int t = threadIdx.x;
    {body}
}}"
            );
            assert_twins("barrier-divergence", &source);
        }
    }
}

#[test]
fn warp_functions_and_their_masks() {
    let kernel = |body: &str| {
        format!(
            "\
// launch: k<<<1, 32>>>(x = iota(32))
__global__ void k(int* x) {{
    int t = threadIdx.x, v = x[t];
    {body}
}}"
        )
    };
    let names_absent_lanes = kernel(
        "if (t < 16) __syncwarp(«0xffffffff|0xffff»); //!
        __syncthreads();",
    );
    assert_twins("sync-mask", &names_absent_lanes);

    let reads_outside_mask = kernel(
        "if (t < 16) {
            v = __shfl_down_sync(0xffff, v, 4); //!
            if (t < «16|12») x[t] = v;
        }",
    );
    assert_twins("sync-mask", &reads_outside_mask);

    let in_lockstep = kernel(
        "if (t < 16) v = __shfl_sync(«0xffffffff|0xffff», v, 0); //!
        x[t] = v;",
    );
    assert_twins("sync-mask", &format!("// arch: sm_61\n{in_lockstep}"));

    let meets_across_branches = kernel(
        "if (t % 2) __syncwarp();
        else __syncwarp();",
    );
    on(&meets_across_branches, "check", &[])
        .exits(0)
        .says("warning[sync-mask]");
}

#[test]
fn undefined_values_count_only_when_used() {
    let bodies = [
        "int a« | = 0»; //!
        if (t > 3) a = 1;
        if (a) x[t] = 2; //!",
        "int a[2], b[2];
        a[0] = 1;
        for (int i = 0; i < 2; i++) b[i] = a[i];
        x[t + b[«1|0»] * 0] = 2; //!",
        "local int n;
        «|if (t == 0) n = 0;»
        barrier(CLK_LOCAL_MEM_FENCE);
        atomic_inc(&n); //!
        barrier(CLK_LOCAL_MEM_FENCE);
        x[t] = n;",
        "struct { char c; int i; } s, u;
        s.c = 1;
        u = s;
        x[t] = t > 40 ? u.i : u.«i|c»; //!",
    ];
    for body in bodies {
        let source = format!(
            "\
// launch: k<<<1, 32>>>(x = iota(64))
kernel void k(global int* x) {{
    int t = get_local_id(0);
    {body}
}}"
        );
        assert_twins("uninitialized", &source);
    }
}

#[test]
fn empty_braces_clear_a_struct_unless_its_constructor_is_the_users() {
    for body in [
        "Plain a«|{}»; *x = a.v;",
        "Plain a«| = Plain()»; *x = a.v;",
        "Plain a[2]«| = {}»; *x = a[1].v;",
        "half2 a«| = {}»; *x = __half2float(a.y);",
        "«Own|Mixed» a{}; *x = a.v;",
    ] {
        let source = format!(
            "\
// launch: k<<<1, 1>>>(x = zeros(1))
#include <cuda_fp16.h>
struct Plain {{ float v; Plain() = default; __device__ Plain(float v) : v(v) {{}} }};
struct Mixed {{ float v, w = 1; Mixed() = default; }};
struct Own {{ float v; __device__ Own() {{}} }};
__global__ void k(float* x) {{ {body} }}"
        );
        assert_twins("uninitialized", &source);
    }
}

#[test]
fn faults_of_one_thread() {
    let faults = [
        ("divide-by-zero", "x[t] = «|t == 0 ? 0 : »100 / t;"),
        (
            "misaligned",
            "if (t == 0) *(int2*)(x + «1|2») = make_int2(1, 2);",
        ),
        ("assert", "assert(t < «31|32»);"),
        ("out-of-bounds", "x[t + «33|32»] = 1;"),
        (
            "deadlock",
            "if (t == 0) while (atomicAdd(x + 1, 0) != «2|1») {}",
        ),
    ];
    for (kind, statement) in faults {
        let source = format!(
            "\
// launch: k<<<1, 32>>>(x = iota(64))
__global__ void k(int* x) {{
    int t = threadIdx.x;
    {statement} //!
}}"
        );
        assert_twins(kind, &source);
    }
}

#[test]
fn work_group_copies() {
    let kernel = |copy: &str| {
        format!(
            "\
// launch: k<<<1, 4>>>(x = iota(8), tile = local(4))
kernel void k(global int* x, local int* tile) {{
    int t = get_local_id(0);
    {copy}
    wait_group_events(1, &e);
    x[t + 4] = tile[t];
}}"
        )
    };
    let overwrites = kernel(
        "tile[t] = 9; //!
        «|barrier(CLK_LOCAL_MEM_FENCE);»
        event_t e = async_work_group_copy(tile, x, 4, 0); //!",
    );
    assert_twins("race", &overwrites);
    let disagrees = kernel("event_t e = async_work_group_copy(tile, x + «t / 3|0», 4, 0); //!");
    assert_twins("barrier-divergence", &disagrees);
}

#[test]
fn locks_taken_in_two_orders_deadlock_under_some_schedule() {
    let source = "\
// launch: k<<<2, 1>>>(locks = zeros(2))
__global__ void k(int* locks) {
    int a = «blockIdx.x|0», b = 1 - a;
    while (atomicCAS(locks + a, 0, 1)) {}
    while (atomicCAS(locks + b, 0, 1)) {}
    atomicExch(locks + b, 0);
    atomicExch(locks + a, 0);
}";
    let twins = Twins::parse(source);
    on(&twins.faulty, "check", &[])
        .exits(1)
        .says("error[deadlock]")
        .says("--schedule interleave");
    on(&twins.clean, "check", &[]).exits(0);
}
