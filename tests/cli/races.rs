//! `check` finds races, and only races. See `support::twins` for the notation.

use crate::support::json::{array, string};
use crate::support::twins::{Twins, assert_twins};
use crate::support::{Folder, case, on, read};

#[track_caller]
fn assert_race(source: &str) {
    assert_twins("race", source);
}

#[test]
fn a_race_fits_on_a_screen_and_its_commands_replay_both_values() {
    let folder = Folder::with("my kernel.cl", read(case("findings/missing_barrier.cl")));
    let text = folder
        .run_line("check 'my kernel.cl' --warp-size 16")
        .exits(1)
        .says("no barrier lies between");
    assert!(text.out.lines().count() <= 20);

    let report = folder
        .run_line("check 'my kernel.cl' --warp-size 16 --json")
        .json();
    let witness = array(&report["findings"][0]["witness"]);
    assert_ne!(witness[0]["value"], witness[1]["value"]);
    for outcome in witness {
        let (_program, arguments) = string(&outcome["command"]).split_once(' ').unwrap();
        let replayed = folder.run_line(arguments).out;
        let ending = format!("= {}", string(&outcome["value"]));
        assert!(replayed.trim().ends_with(&ending), "{replayed}");
    }
}

#[test]
fn a_loop_needs_a_barrier_after_its_reads_too() {
    let source = "\
// launch: k<<<2, 64>>>(x = iota(128))
__global__ void k(int* x) {
    __shared__ int a[64], b[64];
    int t = threadIdx.x, sum = 0;
    for (int i = 0; i < 3; i++) {
        a[t] = x[t] + i; //!
        b[t] = i; //!
        __syncthreads();
        sum += a[63 - t] * b[63 - t]; //!
        «|__syncthreads();»
    }
    if (sum < 0) x[0] = 1;
}";
    assert_race(source);
}

#[test]
fn an_atomic_races_with_a_plain_write() {
    let source = "\
// launch: k<<<1, 64>>>(x = zeros(1))
__global__ void k(int* x) {
    __shared__ int count;
    if (threadIdx.x == 0) count = 0; //!
    «|__syncthreads();»
    atomicAdd(&count, 1); //!
    __syncthreads();
    if (threadIdx.x == 0) *x = count;
}";
    assert_race(source);
}

#[test]
fn an_atomic_races_with_a_plain_read() {
    let source = "\
// launch: k<<<1, 64>>>(x = zeros(1), y = zeros(64))
__global__ void k(int* x, int* y) {
    atomicAdd(x, 1); //!
    «|__syncthreads();»
    y[threadIdx.x] = *x; //!
}";
    assert_race(source);
}

#[test]
fn a_warp_sync_orders_only_the_lanes_of_its_mask() {
    let source = "\
// launch: k<<<1, 32>>>(x = zeros(32))
__global__ void k(int* x) {
    __shared__ int a[32];
    int t = threadIdx.x;
    a[t] = t; //!
    __syncwarp(t < 16 ? 0xffff : 0xffff0000);
    x[t] = a[t ^ «16|8»]; //!
}";
    assert_race(source);
}

#[test]
fn a_barrier_orders_only_the_memory_that_its_flags_name() {
    let source = "\
// launch: k<<<1, 64>>>(a = zeros(64), b = zeros(64))
kernel void k(global int* a, global int* b) {
    int t = get_local_id(0);
    a[t] = t; //!
    barrier(«CLK_LOCAL_MEM_FENCE|CLK_GLOBAL_MEM_FENCE»);
    b[t] = a[63 - t]; //!
}";
    assert_race(source);
}

#[test]
fn blocks_race_with_each_other() {
    let source = "\
// launch: k<<<4, 1>>>(x = zeros(1))
kernel void k(global int* x) {
    «*x += 1|atomic_inc(x)»; //!
}";
    assert_race(source);
}

#[test]
fn a_byte_races_with_the_word_that_holds_it() {
    let source = "\
// launch: k<<<1, 64>>>(x = zeros(17))
kernel void k(global int* x) {
    int t = get_local_id(0);
    if (t == 0) x[«15|16»] = 77777; //!
    ((global char*)x)[t] = t; //!
}";
    assert_race(source);
}

#[test]
fn a_lock_needs_a_fence_on_each_side() {
    let fences = [
        ("«|__threadfence();»", "__threadfence();"),
        ("__threadfence();", "«|__threadfence();»"),
        ("__threadfence();", "«__threadfence_block|__threadfence»();"),
    ];
    for (acquire, release) in fences {
        assert_race(&format!(
            "\
// launch: k<<<3, 40>>>(lock = zeros(1), x = zeros(1))
__global__ void k(int* lock, int* x) {{
    while (atomicCAS(lock, 0, 1) != 0) {{}}
    {acquire}
    *x += 1; //!
    {release}
    atomicExch(lock, 0);
}}"
        ));
    }
}

#[test]
fn the_last_block_sees_only_what_the_others_fenced() {
    let source = "\
// launch: k<<<5, 64>>>(done = zeros(1), parts = zeros(320), total = zeros(64))
__global__ void k(unsigned* done, int* parts, int* total) {
    __shared__ bool last;
    parts[blockIdx.x * 64 + threadIdx.x] = blockIdx.x + 1; //!
    «|__threadfence();»
    __syncthreads();
    if (threadIdx.x == 0) last = atomicInc(done, 99) == gridDim.x - 1;
    __syncthreads();
    if (last)
        for (int b = 0; b < 5; b++)
            total[threadIdx.x] += parts[b * 64 + 63 - threadIdx.x]; //!
}";
    assert_race(source);
}

#[test]
fn a_flag_publishes_only_what_was_written_before_it() {
    let source = "\
// launch: k<<<4, 1>>>(flags = zeros(4), x = zeros(4))
__global__ void k(int* flags, int* x) {
    int b = blockIdx.x;
    if (b > 0) while (atomicAdd(&flags[b - 1], 0) == 0) {}
    __threadfence();
    «atomicExch(&flags[b], 1);|»
    x[b] = b > 0 ? x[0] + x[b - 1] : 1; //!
    «|__threadfence(); atomicExch(&flags[b], 1);»
}";
    assert_race(source);
}

#[test]
fn one_same_value_is_a_warning_until_it_is_read() {
    let check_with = |statement: &str| {
        let source = format!(
            "\
// launch: k<<<2, 64>>>(x = zeros(1), y = zeros(128))
kernel void k(global int* x, global int* y) {{
    *x = 1;
    {statement}
}}"
        );
        on(&source, "check", &[])
    };
    check_with("").exits(0).says("warning[race]");
    check_with("y[get_global_id(0)] = *x;")
        .exits(1)
        .says("1 error, 0 warnings");
}

#[test]
fn a_swap_that_fails_only_reads() {
    let source = "\
// launch: k<<<1, 64>>>(x = zeros(1), y = zeros(1))
kernel void k(global int* x, global int* y) {
    if (get_local_id(0) == 0) *y = *x; //!
    else atomic_cmpxchg(x, «0|5», 1); //!
}";
    assert_race(source);
}

#[test]
fn a_fence_orders_only_the_memory_that_its_flags_name() {
    let right = "CLK_GLOBAL_MEM_FENCE";
    let wrong = "«CLK_LOCAL_MEM_FENCE|CLK_GLOBAL_MEM_FENCE»";
    for (acquire, release) in [(wrong, right), (right, wrong)] {
        assert_race(&format!(
            "\
// launch: k<<<4, 1>>>(lock = zeros(1), x = zeros(1))
kernel void k(global int* lock, global int* x) {{
    while (atomic_cmpxchg(lock, 0, 1)) {{}}
    mem_fence({acquire});
    *x += 1; //!
    mem_fence({release});
    atomic_xchg(lock, 0);
}}"
        ));
    }
    let in_local_memory = "\
// launch: k<<<1, 64>>>()
kernel void k() {
    local int lock, x;
    if (get_local_id(0) == 0) lock = x = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    while (atomic_cmpxchg(&lock, 0, 1)) {}
    mem_fence(«CLK_GLOBAL_MEM_FENCE|CLK_LOCAL_MEM_FENCE»);
    x += 1; //!
    mem_fence(CLK_LOCAL_MEM_FENCE);
    atomic_xchg(&lock, 0);
}";
    assert_race(in_local_memory);
}

#[test]
fn a_block_atomic_is_atomic_only_in_its_block() {
    let source = "\
// launch: k<<<2, 64>>>(x = zeros(2))
__global__ void k(int* x) {
    atomicAdd_block(x + «0|blockIdx.x», 1); //!
}";
    assert_race(source);
    on(&Twins::parse(source).faulty, "check", &[]).says("drop the `_block`");
}

#[test]
fn the_idioms_of_atomics_are_clean() {
    let bodies = [
        // The last block resets the count.
        "if (t == 0) {
            x[b + 1] = b;
            __threadfence();
            if (atomicAdd(x, 1) == 3) {
                __threadfence();
                x[5] = x[1] + x[4];
                x[0] = 0;
            }
        }",
        // A plain load gives a compare-and-swap its first guess.
        "int old = *x, assumed;
        do {
            assumed = old;
            old = atomicCAS(x, assumed, max(assumed, t));
        } while (assumed != old);",
        // A ticket lock.
        "if (t % 32 == 0) {
            int mine = atomicAdd(x, 1);
            while (atomicAdd(x + 1, 0) != mine) {}
            __threadfence();
            x[2] += 1;
            __threadfence();
            atomicAdd(x + 1, 1);
        }",
        // One thread polls for its block.
        "__shared__ int go;
        int seen;
        if (b == 3) {
            if (t == 0) atomicExch(x, 1);
            return;
        }
        do {
            if (t == 0) go = atomicAdd(x, 0);
            __syncthreads();
            seen = go;
            __syncthreads();
        } while (!seen);",
    ];
    for body in bodies {
        let source = format!(
            "\
// launch: k<<<4, 64>>>(x = zeros(6))
__global__ void k(int* x) {{
    int t = threadIdx.x, b = blockIdx.x;
    {body}
}}"
        );
        for schedule in ["in-order", "latency"] {
            on(&source, "check", &["--schedule", schedule])
                .exits(0)
                .says("No findings");
        }
    }
}

#[test]
fn a_race_that_splits_a_barrier_comes_first() {
    let source = "\
// launch: k<<<3, 64>>>(queue = zeros(1), x = zeros(640))
__global__ void k(int* queue, int* x) {
    __shared__ int job;
    while (true) {
        if (threadIdx.x == 0) job = atomicAdd(queue, 1);
        __syncthreads();
        int mine = job;
        if (mine >= 10) break;
        x[mine * 64 + threadIdx.x] = mine;
    }
}";
    let report = on(source, "check", &["--json"]).exits(1).json();
    assert_eq!(report["findings"][0]["kind"], "race");
}

#[test]
fn each_race_is_shown_by_a_value_that_it_changes() {
    // `slots` changes with the schedule too, but through no race.
    let source = "\
// launch: k<<<2, 64>>>(slots = zeros(128), n = zeros(1), a = zeros(128), b = zeros(128))
__global__ void k(int* slots, int* n, int* a, int* b) {
    __shared__ int s[64], u[64];
    int t = threadIdx.x, i = blockIdx.x * 64 + t;
    slots[atomicAdd(n, 1)] = i;
    s[t] = t + 1;
    a[i] = s[63 - t];
    u[t] = t + 1;
    b[i] = u[63 - t];
}";
    let report = on(source, "check", &["--json"]).exits(1).json();
    let element_of = |race: usize| string(&report["findings"][race]["witness"][0]["element"]);
    assert!(element_of(0).starts_with("a["), "{report}");
    assert!(element_of(1).starts_with("b["), "{report}");
}
