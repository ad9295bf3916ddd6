//! `profile`, `occupancy` and `regroup`.

use crate::support::{Folder, case, has_device, on, warpscope};

fn rows(name: &str) -> Vec<csv::StringRecord> {
    csv::Reader::from_path(case(name))
        .unwrap()
        .records()
        .map(Result::unwrap)
        .collect()
}

#[test]
fn sectors_and_wavefronts_are_the_h200s() {
    let table: Vec<std::collections::HashMap<String, String>> =
        csv::Reader::from_path(case("counters/memory.csv"))
            .unwrap()
            .deserialize()
            .map(Result::unwrap)
            .collect();
    for row in table {
        let element = [
            ("1", "char"),
            ("4", "float"),
            ("8", "double"),
            ("16", "float4"),
        ]
        .into_iter()
        .find(|(bytes, _)| *bytes == row["bytes"])
        .unwrap()
        .1;
        let (array, field) = if row["space"] == "global" {
            ("in", "global_load_sectors")
        } else {
            ("tile", "shared_load_wavefronts")
        };
        let source = format!(
            "// launch: k<<<1, 32>>>(in = zeros(2200), out = zeros(32))\n__global__ void k(const {element}* in, {element}* out) {{ __shared__ {element} tile[2200];\nout[threadIdx.x] = {array}[{}]; }}",
            row["index"]
        );
        let lines = on(&source, "profile", &["--json"]).exits(0).json()["lines"].clone();
        assert_eq!(
            lines.as_array().unwrap().last().unwrap()[field].to_string(),
            row["cost"],
            "{row:?}"
        );
    }
}

#[test]
fn resident_blocks_are_the_h200s() {
    for row in rows("counters/occupancy.csv") {
        let found = warpscope(&[
            "occupancy",
            "--block",
            &row[0],
            "--registers",
            &row[1],
            "--shared",
            &row[2],
            "--json",
        ])
        .exits(0)
        .json();
        assert_eq!(found["blocks_per_sm"].to_string(), row[3], "{row:?}");
    }
    warpscope(&["occupancy", "--block", "2048"])
        .exits(0)
        .says("does not fit");
    warpscope(&["occupancy", "--block", "1024", "--grid", "396"])
        .exits(0)
        .says("1.50 waves")
        .says("sm_75");
}

#[test]
fn a_profile_names_the_waste_and_shows_two_launches() {
    let source = "// launch: k<<<1, 32>>>(x = iota(1024), y = zeros(32), stride = 32)\nkernel void k(global int* x, global int* y, int stride) {\nint t = get_local_id(0);\ny[t] = x[t * stride];\nif (t < 8)\ny[t] += 1;\n}";
    on(source, "profile", &[])
        .exits(0)
        .says("line 4 (")
        .says("32.0 sectors where 4.0 would do");
    let both = on(
        source,
        "profile",
        &[
            "--json",
            "--versus",
            "k<<<1, 32>>>(x = iota(32), y = zeros(32), stride = 1)",
        ],
    )
    .json();
    assert_eq!(
        [
            &both["lines"][1]["global_load_sectors"],
            &both["versus"]["lines"][1]["global_load_sectors"]
        ],
        [32, 4]
    );
    assert_eq!(
        (
            &both["lines"][2]["divergent_branches"],
            &both["lines"][3]["active_threads"]
        ),
        (&1.into(), &8.0.into())
    );
    if has_device("intel") {
        let real = on(source, "profile", &["--json", "--device", "intel"])
            .exits(0)
            .json();
        assert!(
            real["lines"][3]["active_threads"] == 8.0
                && real["lines"][2]["divergent_branches"] == 1
                && real["lines"][1]["global_load_sectors"].is_null()
        );
    }
}

const UNEVEN: &str = "// launch: k<<<40, 256>>>(kind = random(10240, 0, 9), x = iota(10240))
kernel void k(global const int* kind, global float* x) {
    int i = get_global_id(0);
    float v = x[i];
    for (int lap = kind[i] == 0 ? 400 : 4; lap > 0; lap--) v = v * 0.5f + 1;
    x[i] = v + i;
}";

#[test]
fn regrouping_lifts_efficiency_and_its_advice_works_as_printed() {
    let folder = Folder::with("k.cl", UNEVEN);
    let found = folder
        .run(&["regroup", "k.cl", "--json", "-o", "order.npy"])
        .exits(0)
        .json();
    assert!(
        found["efficiency_before"].as_f64() < Some(0.2)
            && found["efficiency_after"].as_f64() > Some(0.9)
            && found["results_match"] == true
    );
    let advice = folder.run(&["regroup", "k.cl"]).out;
    let line = |sign: &str| {
        advice
            .lines()
            .find_map(|line| line.strip_prefix(sign))
            .unwrap()
    };
    let changed = UNEVEN
        .replace(line("  - "), line("  + "))
        .replace("* x)", "* x, global uint* order)")
        .replace("(10240))", "(10240), order = file(\"order.npy\"))");
    let folder = folder.and("changed.cl", changed);
    assert_eq!(
        folder.run(&["run", "changed.cl", "--json"]).buffer("x"),
        folder.run(&["run", "k.cl", "--json"]).buffer("x")
    );
    assert!(
        folder.run(&["profile", "changed.cl", "--json"]).json()["totals"]["warp_execution_efficiency"].as_f64()
            > Some(0.9)
    );
    if has_device("pocl") {
        assert!(
            folder
                .run(&["regroup", "k.cl", "--json", "--device", "pocl"])
                .exits(0)
                .json()["time_after_ms"]
                .as_f64()
                > Some(0.0)
        );
    }
}

#[test]
fn regrouping_takes_two_dimensions_and_helpers_but_no_cooperation() {
    let source = "// launch: k<<<(3, 2), (8, 8)>>>(x = zeros(384))
__device__ int row() { return blockIdx.y * blockDim.y + threadIdx.y; }
__global__ void k(int* x) { int col = blockIdx.x * 8 + threadIdx.x; for (int i = 0; i < (col + row()) % 2 * 50; i++) x[row() * 24 + col] += col + i * row(); }";
    let found = on(source, "regroup", &["--json"]).exits(0).json();
    assert!(
        found["results_match"] == true && found["efficiency_after"].as_f64() > Some(0.99),
        "{found}"
    );
    warpscope(&["regroup", &case("masks/reduction.cl")])
        .exits(2)
        .says("cooperate through barriers");
}

#[test]
fn lane_keeping_formation_gains_nothing_on_odd_and_even() {
    let issues = |test: &str| {
        let source = format!(
            "// launch: k<<<1, 256>>>(x = random(256, 0, 99))\nkernel void k(global int* x) {{\nint id = get_local_id(0);\nif ({test}) x[id] += 1;\nelse x[id] -= 1;\nx[id] *= 2;\n}}"
        );
        let folder = Folder::with("k.cl", source);
        let counts = folder
            .run(&[
                "regroup",
                "k.cl",
                "--dynamic",
                "--json",
                "--record",
                "f.wstrace",
            ])
            .exits(0)
            .json()["issues"]
            .clone();
        assert_eq!(
            counts["formation_keeping_lanes"],
            folder
                .run(&["trace", "f.wstrace", "--json"])
                .exits(0)
                .json_lines()
                .len()
        );
        [
            "no_reconvergence",
            "reconvergence",
            "formation_keeping_lanes",
            "formation_in_any_lane",
        ]
        .map(|name| counts[name].as_u64().unwrap())
    };
    assert_eq!(issues("id % 2"), [48, 40, 40, 32]);
    let [_, ordinary, keeping, free] = issues("x[id] < 20");
    assert!(free <= keeping && keeping < ordinary);
}

#[test]
fn regrouping_sees_the_two_sides_of_a_conditional_expression() {
    let source = "// launch: k<<<4, 64>>>(x = random(256, 1, 100))
__global__ void k(float* x) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    float v = x[i];
    x[i] = v > 50 ? sinf(v) * cosf(v) * expf(v * .01f) + v * v * v / 7 : sqrtf(v) * logf(v) + v * v / 11 - v / 3;
}";
    let found = on(source, "regroup", &["--json"]).exits(0).json();
    assert!(
        found["efficiency_before"].as_f64() < Some(0.8)
            && found["efficiency_after"].as_f64() > Some(0.9),
        "{found}"
    );
}

#[test]
fn a_profile_fits_a_narrow_terminal() {
    let source = "// launch: k<<<1, 32>>>(x = iota(32))
kernel void k(global int* x) { local int s[32];
int t = get_local_id(0); s[t] = x[t]; x[t] = s[t]; // a comment that runs past the edge
}";
    let folder = Folder::with("k.cl", source);
    let mut terminal = crate::support::terminal::Terminal::open(&[
        "profile",
        folder.path("k.cl").to_str().unwrap(),
    ]);
    terminal
        .sees("The costliest lines")
        .sees("4.0 (ideal 4.0)  4.0 (ideal 4.0)  │  int t")
        .sees("…");
    assert!(!terminal.screen().contains("edge"));
}
