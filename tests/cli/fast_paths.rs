//! Fast paths and more cores change nothing that a learner sees.

use crate::support::{Folder, cases, correct_cases, generator, on, read};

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
    assert_unchanged(
        &generator::file(100..130),
        &["run", "trace", "check", "profile"],
    );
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
fn a_launch_that_earns_only_a_warning_has_its_whole_results() {
    let source = "\
// launch: k<<<200, 64>>>(x = fill(12800, 2), same = zeros(64), count = zeros(1), f = zeros(1))
// expect: count = fill(1, 12800)
// expect: x = fill(12800, 3)
// expect: f = fill(1, 100)
__global__ void k(int* x, int* same, int* count, float* f) {
    int t = threadIdx.x, i = blockIdx.x * 64 + t;
    same[t] = 1;
    x[i] += 1;
    atomicAdd(count, 1);
    if (t == 0) atomicAdd(f, 0.5f);
}";
    assert_unchanged(source, &["check"]);
    on(source, "check", &[]).exits(0).says("warning[race]");
}

#[test]
fn the_writers_of_wrong_cells_are_the_same_without_fast_paths() {
    let bodies = [
        "x[i] = 0; x[i] += b > 0;",
        "x[i] = b == 199;",
        "x[i] = b % 50 == 7 && t > 40;",
        "if (b > 3) x[i] = b == 9;",
        "((char*)x)[4 * i + 2] = b == 17;",
        "((int2*)x)[i / 2].y = 3;",
        "x[t] = 5;",
        "if (b < 150) atomicAdd(x + t % 2, 1);",
        "if (b > 1) atomicAdd((float*)x, 1.0f);",
        "x[i] = b == 30; if (i == 7) printf(\"seven\");",
        "x[t] = b;",
    ];
    for body in bodies {
        // The second launch changes one cell, and must start from the results of the first.
        for (start, later) in [
            ("zeros", ""),
            ("iota", ""),
            ("zeros", "// launch: last<<<2, 1>>>(x)"),
        ] {
            let source = format!(
                "\
// launch: k<<<200, 64>>>(x = {start}(12800))
{later}
// expect: x = zeros(12800)
__global__ void k(int* x) {{
    int t = threadIdx.x, b = blockIdx.x, i = b * 64 + t;
    {body}
}}
__global__ void last(int* x) {{ if (x[blockIdx.x] == 5) x[blockIdx.x] = 6; }}"
            );
            on(&source, "check", &[]).exits(1).says("wrong-result");
            assert_unchanged(&source, &["check"]);
        }
    }
}

#[test]
fn a_saved_trace_is_the_same_without_fast_paths() {
    for shared_work in ["", "atomicAdd(count, 1);", "*count = 7;"] {
        let source = format!(
            "\
// launch: k<<<40, 64>>>(x = iota(2560), count = zeros(1))
// launch: k<<<20, 64>>>(x, count)
__global__ void k(int* x, int* count) {{
    int i = blockIdx.x * 64 + threadIdx.x;
    while (x[i] % 5 != 0) x[i]++;
    x[i] += blockIdx.x;
    {shared_work}
}}"
        );
        let folder = Folder::with("k.cu", &source);
        let save = |flags: &str| {
            let ran = folder.run_line(&format!("run k.cu --json --record k.wstrace {flags}"));
            let trace = std::fs::read(folder.path("k.wstrace")).unwrap();
            (ran.exits(0).out, trace)
        };
        for blocks in ["", "--blocks 0", "--blocks 3-5,30"] {
            let is_same = save(blocks) == save(&format!("{blocks} --no-fast-paths"));
            assert!(is_same, "{shared_work} {blocks}");
        }
    }
}

#[test]
fn blocks_that_run_after_the_checks_have_ended_give_the_same_verdict() {
    for last_block in ["", "if (b == 299) x[-1] = 0;"] {
        let source = format!(
            "\
// launch: k<<<300, 64>>>(x = zeros(19200))
// expect: x = 1
__global__ void k(int* x) {{
    __shared__ int s[64];
    int t = threadIdx.x, b = blockIdx.x, sum = 0;
    s[t] = b;
    for (int j = 0; j < 1500; j++) sum += s[(t + j) % 64];
    x[b * 64 + t] = sum;
    {last_block}
}}"
        );
        on(&source, "check", &[]).exits(1).says("the checks ended");
        assert_unchanged(&source, &["check"]);
    }
}

/// Statements by which threads share memory. Some race or fail, depending on what comes before them.
const SHARING_STATEMENTS: [&str; 24] = [
    "s[t] = v;",
    "s[t] = v; __syncthreads(); v += s[63 - t]; __syncthreads();",
    "s[t] = v; __syncwarp(); v += s[t ^ 1]; __syncwarp();",
    "s[t] = v; v += s[t ^ 3];",
    "v += s[t];",
    "s[t / 8] = 5;",
    "__syncthreads();",
    "x[i] += v;",
    "v += x[i];",
    "v += x[i ^ 64];",
    "y[t] = 1;",
    "y[t / 2] = t / 2;",
    "y[0] = b;",
    "x[i + 1] = v;",
    "atomicAdd(&y[v & 7], 1);",
    "atomicMax(&s[t & 3], t);",
    "if (t == 5) atomicAdd(f, 1.0f / (b + 3));",
    "atomicAdd(f + t % 2, 1.0f / (i + 3));",
    "v += __shfl_down_sync(0xffffffff, v, 1);",
    "v += own[b & 3]; own[t & 3] = v;",
    "v += 9 / (t - 7);",
    "v += pairs[t].both[t % 3];",
    "if (t == 9) printf(\"%d \", v);",
    "if (t & 1) return;",
];

/// A launch that is long enough to be shared among cores, in which some statements are for late blocks only.
fn sharing_kernel(seed: u64) -> String {
    const GUARDS: [&str; 6] = [
        "true",
        "true",
        "b == 59",
        "b >= 50",
        "b == 2 || b == 57",
        "t < 40",
    ];
    let mut random = fastrand::Rng::with_seed(seed);
    let mut body = String::new();
    for _ in 0..random.usize(1..=3) {
        let guard = GUARDS[random.usize(..GUARDS.len())];
        let statement = SHARING_STATEMENTS[random.usize(..SHARING_STATEMENTS.len())];
        body += &format!("    if ({guard}) {{ {statement} }}\n");
    }
    format!(
        "\
// launch: k<<<60, 64>>>(x = iota(3840), y = zeros(64), f = zeros(2), pairs = zeros(65), out = zeros(3840))
struct Pair {{ int both[2]; }};
__global__ void k(int* x, int* y, float* f, Pair* pairs, int* out) {{
    __shared__ int s[64];
    int t = threadIdx.x, b = blockIdx.x, i = b * 64 + t, v = i, own[4] = {{1}};
    for (int j = 0; j < 80; j++) v += j;
{body}    out[i] = v;
}}"
    )
}

#[test]
fn random_kernels_that_share_memory_give_the_same_results_findings_and_counts() {
    for seed in 0..30 {
        assert_unchanged(&sharing_kernel(seed), &["run", "check", "profile"]);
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
