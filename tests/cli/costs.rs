//! `profile`, `occupancy` and `regroup`.

use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::support::json::{array, number};
use crate::support::terminal::Terminal;
use crate::support::{Folder, case, on, require_device, warpscope};

/// The rows of a table of measurements in `tests/cases/counters`.
fn measurements<Row: DeserializeOwned>(name: &str) -> Vec<Row> {
    let mut reader = csv::Reader::from_path(case(&format!("counters/{name}"))).unwrap();
    reader.deserialize().map(Result::unwrap).collect()
}

/// One warp loads an element of this many bytes at `index`, which is an expression of the thread's index.
#[derive(Debug, Deserialize)]
struct MeasuredLoad {
    space: String,
    bytes: u32,
    index: String,
    cost: u64,
}

#[test]
fn sectors_and_wavefronts_are_hoppers() {
    let tables = ["memory.csv", "wide.csv"].map(measurements::<MeasuredLoad>);
    for load in tables.into_iter().flatten() {
        let element = match load.bytes {
            1 => "char",
            4 => "float",
            8 => "double",
            16 => "float4",
            _ => panic!("no type for {load:?}"),
        };
        let (name, counter) = match load.space.as_str() {
            "global" => ("in", "global_load_sectors"),
            _ => ("tile", "shared_load_wavefronts"),
        };
        let index = &load.index;
        let source = format!(
            "\
// launch: k<<<1, 32>>>(in = zeros(2200), out = zeros(32))
__global__ void k(const {element}* in, {element}* out) {{
    __shared__ {element} tile[2200];
    out[threadIdx.x] = {name}[{index}];
}}"
        );
        let profile = on(&source, "profile", &["--json"]).exits(0).json();
        let last_line = array(&profile["lines"]).last().unwrap();
        assert_eq!(last_line[counter], load.cost, "{load:?}");
    }
}

#[test]
fn constant_memory_costs_an_address_at_a_time_in_either_language() {
    let body = "
    int same = table[5];
    int each = table[t];
    out[t] = same + each;
}";
    let heads = [
        "kernel void k(constant int* table, global int* out) { int t = get_local_id(0);",
        "__constant__ int table[32]; __global__ void k(int* out) { int t = threadIdx.x;",
    ];
    for head in heads {
        let source =
            format!("// launch: k<<<1, 32>>>(table = iota(32), out = zeros(32))\n{head}{body}");
        let profile = on(&source, "profile", &["--json"]).exits(0).json();
        assert_eq!(profile["lines"][1]["constant_load_addresses"], 1);
        assert_eq!(profile["lines"][2]["constant_load_addresses"], 32);
        assert_eq!(profile["totals"]["global_load_sectors"], 0);
        assert_eq!(profile["costliest"][0]["line"], 4);
    }
}

#[test]
fn atomics_count_their_sectors() {
    let source = "// launch: k<<<1, 32>>>(x = zeros(256))
__global__ void k(int* x) { atomicAdd(&x[threadIdx.x * 8], 1); }";
    let profile = on(source, "profile", &["--json"]).exits(0).json();
    assert_eq!(profile["totals"]["global_atomic_sectors"], 32);
}

#[test]
fn regroup_is_advised_only_where_it_would_run() {
    let advice = |ending: &str| {
        let source = format!(
            "// launch: k<<<1, 32>>>(x = zeros(32))
__global__ void k(int* x) {{
    int v = threadIdx.x;
    if (v % 8 == 0)
        for (int k = 0; k < x[0] + 100; k++) v = v * v + k;
    x[threadIdx.x] = v; {ending}
}}"
        );
        let profile = on(&source, "profile", &["--json"]).json();
        profile["costliest"].to_string()
    };
    assert!(advice("").contains("regroup"));
    assert!(!advice("__syncthreads();").contains("regroup"));
}

#[derive(Debug, Deserialize)]
struct MeasuredOccupancy {
    block: u32,
    registers: u32,
    shared_bytes: u32,
    blocks_per_sm: u64,
}

#[test]
fn resident_blocks_are_the_h200s() {
    let folder = Folder::empty();
    for row in measurements::<MeasuredOccupancy>("occupancy.csv") {
        let command = format!(
            "occupancy --block {} --registers {} --shared {} --json",
            row.block, row.registers, row.shared_bytes
        );
        let report = folder.run_line(&command).exits(0).json();
        assert_eq!(report["blocks_per_sm"], row.blocks_per_sm, "{row:?}");
    }
    warpscope(&["occupancy", "--block", "2048"])
        .exits(0)
        .says("does not fit");
    warpscope(&["occupancy", "--block", "1024", "--grid", "396"])
        .exits(0)
        .says("1.50 waves")
        .says("sm_75");
}

/// Its profile has four lines, whose indices are below.
const STRIDED: &str = "\
// launch: k<<<1, 32>>>(x = iota(1024), y = zeros(32), stride = 32)
kernel void k(global int* x, global int* y, int stride) {
    int t = get_local_id(0);
    y[t] = x[t * stride];
    if (t < 8)
        y[t] += 1;
}";
const STRIDED_LOAD: usize = 1;
const BRANCH: usize = 2;
const BRANCH_BODY: usize = 3;

#[test]
fn a_profile_names_the_waste_and_shows_two_launches() {
    on(STRIDED, "profile", &[])
        .exits(0)
        .says("line 4 (")
        .says("32.0 sectors where 4.0 would do");
    let coalesced = "k<<<1, 32>>>(x = iota(32), y = zeros(32), stride = 1)";
    let profile = on(STRIDED, "profile", &["--json", "--versus", coalesced]).json();
    let lines = &profile["lines"];
    let coalesced_lines = &profile["versus"]["lines"];
    assert_eq!(lines[STRIDED_LOAD]["global_load_sectors"], 32);
    assert_eq!(coalesced_lines[STRIDED_LOAD]["global_load_sectors"], 4);
    assert_eq!(lines[BRANCH]["divergent_branches"], 1);
    assert_eq!(lines[BRANCH_BODY]["active_threads"], 8.0);
}

#[test]
#[ignore = "needs Intel's CPU runtime"]
fn a_devices_profile_has_divergence_but_no_memory() {
    require_device("intel");
    let flags = ["--json", "--device", "intel"];
    let profile = on(STRIDED, "profile", &flags).exits(0).json();
    let lines = &profile["lines"];
    assert!(lines[STRIDED_LOAD]["global_load_sectors"].is_null());
    assert_eq!(lines[BRANCH]["divergent_branches"], 1);
    assert_eq!(lines[BRANCH_BODY]["active_threads"], 8.0);
}

#[test]
fn a_profile_fits_a_narrow_terminal() {
    let source = "\
// launch: k<<<1, 32>>>(x = iota(32))
kernel void k(global int* x) { local int s[32];
int t = get_local_id(0); s[t] = x[t]; x[t] = s[t]; // a comment that runs past the edge
}";
    let folder = Folder::with("k.cl", source);
    // This machine gets no estimate, whose rows would push the table off the top of the screen.
    let mut terminal = Terminal::open(&["profile", &folder.argument("k.cl"), "--arch", "gcn"]);
    terminal
        .sees("The costliest lines")
        .sees("4.0 (ideal 4.0)  4.0 (ideal 4.0)  │  int t")
        .sees("…");
    assert!(!terminal.screen().contains("edge"));
}

/// A few threads, scattered among the others, loop a hundred times as long.
const UNEVEN: &str = "\
// launch: k<<<40, 256>>>(kind = random(10240, 0, 9), x = iota(10240))
kernel void k(global const int* kind, global float* x) {
    int i = get_global_id(0);
    float v = x[i];
    for (int lap = kind[i] == 0 ? 400 : 4; lap > 0; lap--) v = v * 0.5f + 1;
    x[i] = v + i;
}";

#[test]
fn regrouping_lifts_efficiency_and_its_advice_works_as_printed() {
    let folder = Folder::with("k.cl", UNEVEN);
    let report = folder
        .run_line("regroup k.cl --json -o order.npy")
        .exits(0)
        .json();
    assert!(number(&report["efficiency_before"]) < 0.2);
    assert!(number(&report["efficiency_after"]) > 0.9);
    assert_eq!(report["results_match"], true);

    let advice = folder.run_line("regroup k.cl").out;
    let line_after = |sign: &str| {
        advice
            .lines()
            .find_map(|line| line.strip_prefix(sign))
            .unwrap()
    };
    let changed = UNEVEN
        .replace(line_after("  - "), line_after("  + "))
        .replace("* x)", "* x, global uint* order)")
        .replace("(10240))", "(10240), order = file(\"order.npy\"))");
    folder.write("changed.cl", changed);
    assert_eq!(
        folder.run_line("run changed.cl --json").buffer("x"),
        folder.run_line("run k.cl --json").buffer("x")
    );
    let profile = folder.run_line("profile changed.cl --json").json();
    assert!(number(&profile["totals"]["warp_execution_efficiency"]) > 0.9);
}

#[test]
#[ignore = "needs PoCL"]
fn regrouping_is_timed_on_a_device() {
    require_device("pocl");
    let flags = ["--json", "--device", "pocl"];
    let report = on(UNEVEN, "regroup", &flags).exits(0).json();
    assert!(number(&report["time_after_ms"]) > 0.0);
}

#[test]
fn regrouping_takes_two_dimensions_and_helpers_but_no_cooperation() {
    let source = "\
// launch: k<<<(3, 2), (8, 8)>>>(x = zeros(384))
__device__ int row() { return blockIdx.y * blockDim.y + threadIdx.y; }
__global__ void k(int* x) {
    int col = blockIdx.x * 8 + threadIdx.x;
    for (int i = 0; i < (col + row()) % 2 * 50; i++)
        x[row() * 24 + col] += col + i * row();
}";
    let report = on(source, "regroup", &["--json"]).exits(0).json();
    assert_eq!(report["results_match"], true, "{report}");
    assert!(number(&report["efficiency_after"]) > 0.99, "{report}");
    warpscope(&["regroup", &case("masks/reduction.cl")])
        .exits(2)
        .says("cooperate through barriers");
}

#[test]
fn regrouping_sees_the_two_sides_of_a_conditional_expression() {
    let source = "\
// launch: k<<<4, 64>>>(x = random(256, 1, 100))
__global__ void k(float* x) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    float v = x[i];
    x[i] = v > 50 ? sinf(v) * cosf(v) * expf(v * .01f) + v * v * v / 7
                  : sqrtf(v) * logf(v) + v * v / 11 - v / 3;
}";
    let report = on(source, "regroup", &["--json"]).exits(0).json();
    assert!(number(&report["efficiency_before"]) < 0.8, "{report}");
    assert!(number(&report["efficiency_after"]) > 0.9, "{report}");
}

#[derive(Debug, PartialEq, Deserialize)]
struct IssuedStatements {
    no_reconvergence: usize,
    reconvergence: usize,
    formation_keeping_lanes: usize,
    formation_in_any_lane: usize,
}

/// What `regroup --dynamic` counts for a kernel that branches on `condition`. The trace that it records must agree.
fn issued_statements(condition: &str) -> IssuedStatements {
    let source = format!(
        "\
// launch: k<<<1, 256>>>(x = random(256, 0, 99))
kernel void k(global int* x) {{
    int id = get_local_id(0);
    if ({condition}) x[id] += 1;
    else x[id] -= 1;
    x[id] *= 2;
}}"
    );
    let folder = Folder::with("k.cl", source);
    let command = "regroup k.cl --dynamic --json --record f.wstrace";
    let report = folder.run_line(command).exits(0).json();
    let issued = IssuedStatements::deserialize(&report["issues"]).unwrap();
    let steps = folder
        .run_line("trace f.wstrace --json")
        .exits(0)
        .json_lines();
    assert_eq!(issued.formation_keeping_lanes, steps.len());
    issued
}

#[test]
fn lane_keeping_formation_gains_nothing_on_odd_and_even() {
    let odd_and_even = IssuedStatements {
        no_reconvergence: 48,
        reconvergence: 40,
        formation_keeping_lanes: 40,
        formation_in_any_lane: 32,
    };
    assert_eq!(issued_statements("id % 2"), odd_and_even);
    let scattered = issued_statements("x[id] < 20");
    assert!(scattered.formation_in_any_lane <= scattered.formation_keeping_lanes);
    assert!(scattered.formation_keeping_lanes < scattered.reconvergence);
}
