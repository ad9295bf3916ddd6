//! `check`: each faulty kernel beside its clean twin.
//!
//! In a twin, `«a|b»` is `a` in the faulty kernel and `b` in the clean one. `//!` marks the lines to be blamed.

use crate::support::{Folder, case, cases, on, warpscope};

fn side(source: &str, faulty: bool) -> String {
    let mut parts = source.split('«');
    let first = parts.next().unwrap().to_string();
    parts.fold(first, |text, part| {
        let (choice, rest) = part.split_once('»').unwrap();
        let (a, b) = choice.split_once('|').unwrap();
        text + if faulty { a } else { b } + rest
    })
}

#[track_caller]
fn twins(kind: &str, source: &str) {
    let marked: Vec<u64> = source
        .lines()
        .zip(1..)
        .filter(|(line, _)| line.ends_with("//!"))
        .map(|(_, number)| number)
        .collect();
    for schedule in ["in-order", "reverse", "lanes", "random:3"] {
        let found = on(
            &side(source, true),
            "check",
            &["--json", "--schedule", schedule],
        )
        .exits(1)
        .json();
        let errors: Vec<_> = found["findings"]
            .as_array()
            .unwrap()
            .iter()
            .filter(|each| each["severity"] == "error")
            .collect();
        assert_eq!(errors[0]["kind"], kind, "{schedule}: {found}");
        assert!(
            errors.len() == 1 || kind == "barrier-divergence",
            "{schedule}: one cause, but {found}"
        );
        assert!(
            marked.iter().all(|line| errors[0]["lines"]
                .as_array()
                .unwrap()
                .contains(&(*line).into())),
            "{schedule}: {found}"
        );
        on(&side(source, false), "check", &["--schedule", schedule])
            .exits(0)
            .says("No findings");
    }
}

#[test]
fn the_reference_cases_give_their_finding_and_correct_kernels_none() {
    for case in cases("findings") {
        let text = std::fs::read_to_string(&case).unwrap();
        let (kind, line) = text
            .lines()
            .zip(1u64..)
            .find_map(|(text, line)| Some((text.split_once("// finding: ")?.1, line)))
            .unwrap();
        let first = &warpscope(&["check", &case, "--json"]).exits(1).json()["findings"][0];
        assert!(
            first["kind"] == kind && first["lines"].as_array().unwrap().contains(&line.into()),
            "{case}: {first}"
        );
        assert!(first["moment"]["step"].is_u64());
    }
    for case in [cases("masks"), cases("results")].concat() {
        warpscope(&["check", &case]).exits(0);
    }
}

#[test]
fn a_misused_barrier_goes_on_to_what_the_h200_does() {
    assert_eq!(
        warpscope(&["run", &case("findings/barrier_in_one_warp.cl"), "--json"])
            .exits(0)
            .buffer("seen")[32..],
        [0.0; 32]
    );
}

#[test]
fn a_race_fits_on_a_screen_and_its_commands_replay_both_values() {
    let folder = Folder::with(
        "my kernel.cl",
        std::fs::read(case("findings/missing_barrier.cl")).unwrap(),
    );
    let report = folder
        .run(&["check", "my kernel.cl", "--warp-size", "16"])
        .exits(1)
        .says("no barrier lies between");
    assert!(report.out.lines().count() <= 20);
    let found = folder
        .run(&["check", "my kernel.cl", "--warp-size", "16", "--json"])
        .json();
    let witness = found["findings"][0]["witness"].as_array().unwrap();
    assert_ne!(witness[0]["value"], witness[1]["value"]);
    for outcome in witness {
        let words = shlex::split(outcome["command"].as_str().unwrap()).unwrap();
        let replayed = folder.run(&words[1..].iter().map(String::as_str).collect::<Vec<_>>());
        assert!(
            replayed
                .out
                .trim()
                .ends_with(&format!("= {}", outcome["value"].as_str().unwrap())),
            "{}",
            replayed.out
        );
    }
}

#[test]
fn races_in_shared_memory() {
    twins(
        "race",
        "// launch: k<<<2, 64>>>(x = iota(128))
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
}",
    );
    twins(
        "race",
        "// launch: k<<<1, 64>>>(x = zeros(1))
__global__ void k(int* x) {
    __shared__ int count;
    if (threadIdx.x == 0) count = 0; //!
    «|__syncthreads();»
    atomicAdd(&count, 1); //!
    __syncthreads();
    if (threadIdx.x == 0) *x = count;
}",
    );
    twins(
        "race",
        "// launch: k<<<1, 32>>>(x = zeros(32))
__global__ void k(int* x) {
    __shared__ int a[32];
    int t = threadIdx.x;
    a[t] = t; //!
    __syncwarp(t < 16 ? 0xffff : 0xffff0000);
    x[t] = a[t ^ «16|8»]; //!
}",
    );
}

#[test]
fn races_in_global_memory() {
    twins(
        "race",
        "// launch: k<<<1, 64>>>(a = zeros(64), b = zeros(64))
kernel void k(global int* a, global int* b) {
    int t = get_local_id(0);
    a[t] = t; //!
    barrier(«CLK_LOCAL_MEM_FENCE|CLK_GLOBAL_MEM_FENCE»);
    b[t] = a[63 - t]; //!
}",
    );
    twins(
        "race",
        "// launch: k<<<4, 1>>>(x = zeros(1))
kernel void k(global int* x) {
    «*x += 1|atomic_inc(x)»; //!
}",
    );
    twins(
        "race",
        "// launch: k<<<1, 64>>>(x = zeros(17))
kernel void k(global int* x) {
    int t = get_local_id(0);
    if (t == 0) x[«15|16»] = 77777; //!
    ((global char*)x)[t] = t; //!
}",
    );
    twins(
        "race",
        "// launch: k<<<1, 64>>>(x = zeros(1), y = zeros(64))
__global__ void k(int* x, int* y) {
    atomicAdd(x, 1); //!
    «|__syncthreads();»
    y[threadIdx.x] = *x; //!
}",
    );
}

#[test]
fn locks_and_flags_order_accesses_only_with_fences() {
    for (take, give) in [
        ("«|__threadfence();»", "__threadfence();"),
        ("__threadfence();", "«|__threadfence();»"),
        ("__threadfence();", "«__threadfence_block|__threadfence»();"),
    ] {
        twins(
            "race",
            &format!(
                "// launch: k<<<3, 40>>>(lock = zeros(1), x = zeros(1))
__global__ void k(int* lock, int* x) {{
    while (atomicCAS(lock, 0, 1) != 0) {{}}
    {take}
    *x += 1; //!
    {give}
    atomicExch(lock, 0);
}}"
            ),
        );
    }
    twins(
        "race",
        "// launch: k<<<5, 64>>>(done = zeros(1), parts = zeros(320), total = zeros(64))
__global__ void k(unsigned* done, int* parts, int* total) {
    __shared__ bool last;
    parts[blockIdx.x * 64 + threadIdx.x] = blockIdx.x + 1; //!
    «|__threadfence();»
    __syncthreads();
    if (threadIdx.x == 0) last = atomicInc(done, 99) == gridDim.x - 1;
    __syncthreads();
    if (last) for (int b = 0; b < 5; b++) total[threadIdx.x] += parts[b * 64 + 63 - threadIdx.x]; //!
}",
    );
    twins(
        "race",
        "// launch: k<<<4, 1>>>(flags = zeros(4), x = zeros(4))
__global__ void k(int* flags, int* x) {
    int b = blockIdx.x;
    if (b > 0) while (atomicAdd(&flags[b - 1], 0) == 0) {}
    __threadfence();
    «atomicExch(&flags[b], 1);|»
    x[b] = b > 0 ? x[0] + x[b - 1] : 1; //!
    «|__threadfence(); atomicExch(&flags[b], 1);»
}",
    );
}

#[test]
fn one_same_value_is_a_warning_until_it_is_read() {
    let source = |read: &str| {
        format!(
            "// launch: k<<<2, 64>>>(x = zeros(1), y = zeros(128))\nkernel void k(global int* x, global int* y) {{\n*x = 1;\n{read}\n}}"
        )
    };
    on(&source(""), "check", &[]).exits(0).says("warning[race]");
    on(&source("y[get_global_id(0)] = *x;"), "check", &[])
        .exits(1)
        .says("1 error, 0 warnings");
}

#[test]
fn divergent_barriers() {
    for arch in ["sm_61", "sm_90"] {
        let kernel = |body: &str| {
            format!(
                "// arch: {arch}\n// launch: k<<<2, 64>>>()\n__device__ void wait() {{ __syncthreads(); }}\n__global__ void k() {{\nint t = threadIdx.x;\n{body}\n}}"
            )
        };
        twins(
            "barrier-divergence",
            &kernel("if («t|blockIdx.x» < 1)\n__syncthreads(); //!"),
        );
        twins(
            "barrier-divergence",
            &kernel("for (int i = 0; i < «t / 32 + 1|2»; i++)\n__syncthreads(); //!"),
        );
        twins(
            "barrier-divergence",
            &kernel("for (int i = 0; i < 2; i++) if (i == «t / 32|1»)\n__syncthreads(); //!"),
        );
        twins(
            "barrier-divergence",
            &kernel("if («t|blockIdx.x» % 2) wait(); else wait();"),
        );
        twins(
            "barrier-divergence",
            &kernel(
                "if (t < 40) __syncthreads(); //!\n«|else return;»\nif (t >= 40) return;\nt++;",
            ),
        );
    }
}

#[test]
fn warp_functions_and_their_masks() {
    let kernel = |body: &str| {
        format!(
            "// launch: k<<<1, 32>>>(x = iota(32))\n__global__ void k(int* x) {{\nint t = threadIdx.x, v = x[t];\n{body}\n}}"
        )
    };
    twins(
        "sync-mask",
        &kernel("if (t < 16) __syncwarp(«0xffffffff|0xffff»); //!\n__syncthreads();"),
    );
    twins(
        "sync-mask",
        &kernel(
            "if (t < 16) {\nv = __shfl_down_sync(0xffff, v, 4); //!\nif (t < «16|12») x[t] = v;\n}",
        ),
    );
    twins(
        "sync-mask",
        &format!(
            "// arch: sm_61\n{}",
            kernel("if (t < 16) v = __shfl_sync(«0xffffffff|0xffff», v, 0); //!\nx[t] = v;")
        ),
    );
    on(
        &kernel("if (t % 2) __syncwarp();\nelse __syncwarp();"),
        "check",
        &[],
    )
    .exits(0)
    .says("warning[sync-mask]");
}

#[test]
fn undefined_values_count_only_when_used() {
    let kernel = |body: &str| {
        format!(
            "// launch: k<<<1, 32>>>(x = iota(64))\nkernel void k(global int* x) {{\nint t = get_local_id(0);\n{body}\n}}"
        )
    };
    twins(
        "uninitialized",
        &kernel("int a« | = 0»; //!\nif (t > 3) a = 1;\nif (a) x[t] = 2; //!"),
    );
    twins(
        "uninitialized",
        &kernel(
            "int a[2], b[2];\na[0] = 1;\nfor (int i = 0; i < 2; i++) b[i] = a[i];\nx[t + b[«1|0»] * 0] = 2; //!",
        ),
    );
    twins(
        "uninitialized",
        &kernel(
            "local int n;\n«|if (t == 0) n = 0;»\nbarrier(CLK_LOCAL_MEM_FENCE);\natomic_inc(&n); //!\nbarrier(CLK_LOCAL_MEM_FENCE);\nx[t] = n;",
        ),
    );
    twins(
        "uninitialized",
        &kernel(
            "struct { char c; int i; } s, u;\ns.c = 1;\nu = s;\nx[t] = t > 40 ? u.i : u.«i|c»; //!",
        ),
    );
}

#[test]
fn faults_of_one_thread() {
    let kernel = |body: &str| {
        format!(
            "// launch: k<<<1, 32>>>(x = iota(64))\n__global__ void k(int* x) {{\nint t = threadIdx.x;\n{body} //!\n}}"
        )
    };
    twins("divide-by-zero", &kernel("x[t] = «|t == 0 ? 0 : »100 / t;"));
    twins(
        "misaligned",
        &kernel("if (t == 0) *(int2*)(x + «1|2») = make_int2(1, 2);"),
    );
    twins("assert", &kernel("assert(t < «31|32»);"));
    twins("out-of-bounds", &kernel("x[t + «33|32»] = 1;"));
    twins(
        "deadlock",
        &kernel("if (t == 0) while (atomicAdd(x + 1, 0) != «2|1») {}"),
    );
}

#[test]
fn work_group_copies() {
    let kernel = |body: &str| {
        format!(
            "// launch: k<<<1, 4>>>(x = iota(8), tile = local(4))\nkernel void k(global int* x, local int* tile) {{\nint t = get_local_id(0);\n{body}\nwait_group_events(1, &e);\nx[t + 4] = tile[t];\n}}"
        )
    };
    twins(
        "race",
        &kernel(
            "tile[t] = 9; //!\n«|barrier(CLK_LOCAL_MEM_FENCE);»\nevent_t e = async_work_group_copy(tile, x, 4, 0); //!",
        ),
    );
    twins(
        "barrier-divergence",
        &kernel("event_t e = async_work_group_copy(tile, x + «t / 3|0», 4, 0); //!"),
    );
}

#[test]
fn a_swap_that_fails_only_reads() {
    twins(
        "race",
        "// launch: k<<<1, 64>>>(x = zeros(1), y = zeros(1))
kernel void k(global int* x, global int* y) {
    if (get_local_id(0) == 0) *y = *x; //!
    else atomic_cmpxchg(x, «0|5», 1); //!
}",
    );
}

#[test]
fn a_fence_orders_only_the_memory_that_its_flags_name() {
    const WRONG: &str = "«CLK_LOCAL_MEM_FENCE|CLK_GLOBAL_MEM_FENCE»";
    for (take, give) in [
        (WRONG, "CLK_GLOBAL_MEM_FENCE"),
        ("CLK_GLOBAL_MEM_FENCE", WRONG),
    ] {
        twins(
            "race",
            &format!(
                "// launch: k<<<4, 1>>>(lock = zeros(1), x = zeros(1))
kernel void k(global int* lock, global int* x) {{
    while (atomic_cmpxchg(lock, 0, 1)) {{}}
    mem_fence({take});
    *x += 1; //!
    mem_fence({give});
    atomic_xchg(lock, 0);
}}"
            ),
        );
    }
    twins(
        "race",
        "// launch: k<<<1, 64>>>()
kernel void k() {
    local int lock, x;
    if (get_local_id(0) == 0) lock = x = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    while (atomic_cmpxchg(&lock, 0, 1)) {}
    mem_fence(«CLK_GLOBAL_MEM_FENCE|CLK_LOCAL_MEM_FENCE»);
    x += 1; //!
    mem_fence(CLK_LOCAL_MEM_FENCE);
    atomic_xchg(&lock, 0);
}",
    );
}

#[test]
fn a_block_atomic_is_atomic_only_in_its_block() {
    let source = "// launch: k<<<2, 64>>>(x = zeros(2))
__global__ void k(int* x) {
    atomicAdd_block(x + «0|blockIdx.x», 1); //!
}";
    twins("race", source);
    on(&side(source, true), "check", &[]).says("drop the `_block`");
}

#[test]
fn the_idioms_of_atomics_are_clean() {
    let bodies = [
        // The last block resets the count.
        "if (t == 0) { x[b + 1] = b; __threadfence(); if (atomicAdd(x, 1) == 3) { __threadfence(); x[5] = x[1] + x[4]; x[0] = 0; } }",
        // A plain load gives a compare-and-swap its first guess.
        "int old = *x, assumed; do { assumed = old; old = atomicCAS(x, assumed, max(assumed, t)); } while (assumed != old);",
        // A ticket lock.
        "if (t % 32 == 0) { int mine = atomicAdd(x, 1); while (atomicAdd(x + 1, 0) != mine) {}
            __threadfence(); x[2] += 1; __threadfence(); atomicAdd(x + 1, 1); }",
        // One thread polls for its block.
        "__shared__ int go; int seen; if (b == 3) { if (t == 0) atomicExch(x, 1); return; }
            do { if (t == 0) go = atomicAdd(x, 0); __syncthreads(); seen = go; __syncthreads(); } while (!seen);",
    ];
    for (body, schedule) in bodies
        .into_iter()
        .flat_map(|body| [(body, "in-order"), (body, "latency")])
    {
        let source = format!(
            "// launch: k<<<4, 64>>>(x = zeros(6))\n__global__ void k(int* x) {{ int t = threadIdx.x, b = blockIdx.x;\n{body}\n}}"
        );
        on(&source, "check", &["--schedule", schedule])
            .exits(0)
            .says("No findings");
    }
}

#[test]
fn locks_taken_in_two_orders_deadlock_under_some_schedule() {
    let source = "// launch: k<<<2, 1>>>(locks = zeros(2))
__global__ void k(int* locks) {
    int a = «blockIdx.x|0», b = 1 - a;
    while (atomicCAS(locks + a, 0, 1)) {}
    while (atomicCAS(locks + b, 0, 1)) {}
    atomicExch(locks + b, 0);
    atomicExch(locks + a, 0);
}";
    on(&side(source, true), "check", &[])
        .exits(1)
        .says("error[deadlock]")
        .says("--schedule interleave");
    on(&side(source, false), "check", &[]).exits(0);
}

#[test]
fn a_race_that_splits_a_barrier_comes_first() {
    let source = "// launch: k<<<3, 64>>>(queue = zeros(1), x = zeros(640))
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
    assert_eq!(
        on(source, "check", &["--json"]).exits(1).json()["findings"][0]["kind"],
        "race"
    );
}

#[test]
fn each_race_is_shown_by_a_value_that_it_changes() {
    let source =
        "// launch: k<<<2, 64>>>(slots = zeros(128), n = zeros(1), a = zeros(128), b = zeros(128))
__global__ void k(int* slots, int* n, int* a, int* b) {
    __shared__ int s[64], u[64];
    int t = threadIdx.x, i = blockIdx.x * 64 + t;
    slots[atomicAdd(n, 1)] = i;
    s[t] = t + 1;
    a[i] = s[63 - t];
    u[t] = t + 1;
    b[i] = u[63 - t];
}";
    let found = on(source, "check", &["--json"]).exits(1).json();
    let buffer = |race: usize| {
        &found["findings"][race]["witness"][0]["element"]
            .as_str()
            .unwrap()[..2]
    };
    assert_eq!([buffer(0), buffer(1)], ["a[", "b["]);
}
