//! `estimate` and `calibrate`, and the estimates in `profile` and `compare`.

use serde::Deserialize;
use serde_json::Value;

use crate::support::json::{array, number, string};
use crate::support::{Folder, case, on, read, require_device, warpscope};

const COPY: &str = "\
// launch: copy<<<8192, 256>>>(stride = 1, x = zeros(33554432), y = zeros(2097152))
__global__ void copy(int stride, const float* x, float* y) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    y[i] = x[i * stride];
}";

fn estimate(source: &str, flags: &[&str]) -> Value {
    on(source, "estimate", &[flags, &["--json"]].concat())
        .exits(0)
        .json()
}

/// The estimate of one launch of a kernel whose thread `i` may use `x[i]`.
fn launch_of(shape: &str, body: &str) -> Value {
    let source = format!(
        "// launch: k<<<{shape}>>>(x = zeros(16777216))
__global__ void k(float* x) {{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    {body}
}}"
    );
    estimate(&source, &[])["launches"][0].clone()
}

#[test]
fn each_kind_of_bottleneck_is_named_and_gets_its_advice() {
    let chain = "float v = x[i]; for (int k = 0; k < 400; k++) v = v * v + 1; x[i] = v;";
    let conflicts = "__shared__ float s[8500]; for (int k = 0; k < 32; k++) s[threadIdx.x * 32 + k] = k;
        __syncthreads(); float v = 0; for (int k = 0; k < 32; k++) v += s[threadIdx.x * 33 + k]; x[i] = v;";
    let cases = [
        (
            "16384, 256",
            "float4 v = ((float4*)x)[i]; v.x++; ((float4*)x)[i] = v;",
            "dram",
            "fewer bytes",
        ),
        (
            "4096, 256",
            "x[i % 1024 * 1024 + i / 1024] = 1;",
            "l2",
            "neighbouring threads",
        ),
        ("8192, 256", conflicts, "shared-memory", "Pad each row"),
        ("4096, 256", chain, "arithmetic", "Line 4"),
        ("4096, 256", "atomicAdd(x, 1.0f);", "atomics", "queue up"),
        (
            "2, 32",
            &chain.replace("400", "4000"),
            "too-few-blocks",
            "more blocks",
        ),
        (
            "132, 32",
            &chain.replace("400", "4000"),
            "latency",
            "more threads",
        ),
        ("4, 256", "x[i] = 1;", "launch", "realistic size"),
        ("262144, 32", "x[i] = 1;", "launch", "blocks of 256"),
    ];
    for (shape, body, bound, advice) in cases {
        let launch = launch_of(shape, body);
        assert_eq!(launch["bound_by"], bound, "{launch}");
        assert!(string(&launch["advice"][0]).contains(advice), "{launch}");
        let [time, low, high] = [
            &launch["microseconds"],
            &launch["range"][0],
            &launch["range"][1],
        ]
        .map(number);
        assert!(low < time && time < high, "{launch}");
    }
}

#[test]
fn one_long_block_among_many_is_found() {
    let time = |blocks: &str| {
        let body = format!(
            "float v = x[i]; if ({blocks}) for (int k = 0; k < 20000; k++) v = v * v + 1; x[i] = v;"
        );
        number(&launch_of("1000, 32", &body)["microseconds"])
    };
    assert!(time("blockIdx.x == 0") > 5.0 * time("blockIdx.x == 5000"));
}

#[test]
fn a_launch_is_estimated_on_what_the_one_before_it_leaves() {
    let source = "\
// launch: set<<<1, 32>>>(laps = zeros(32), n = 5000)
// launch: spin<<<1, 32>>>(laps, zeros(32))
__global__ void set(int* laps, int n) { laps[threadIdx.x] = n; }
__global__ void spin(const int* laps, float* x) {
    for (int k = 0; k < laps[0]; k++) x[threadIdx.x] += 1;
}";
    let report = estimate(source, &[]);
    let times = Vec::from_iter(
        array(&report["launches"])
            .iter()
            .map(|launch| number(&launch["microseconds"])),
    );
    assert!(times[1] > 10.0 * times[0], "{report}");
    assert!((number(&report["microseconds"]) - times[0] - times[1]).abs() < 1e-6);
}

#[test]
fn of_two_it_says_which_is_faster_and_why() {
    let folder =
        Folder::with("dense.cu", COPY).and("sparse.cu", COPY.replace("stride = 1", "stride = 16"));
    folder
        .run_line("estimate sparse.cu dense.cu")
        .exits(0)
        .says("verdict: `dense.cu` is about")
        .says("DRAM");
    let same = folder
        .run_line("estimate dense.cu dense.cu --json")
        .exits(0)
        .json();
    assert!(same["faster"].is_null());
    assert_eq!(same["microseconds"], same["versus"]["microseconds"]);
}

#[test]
fn a_gpu_says_whether_it_was_checked_and_sets_the_machine() {
    on(COPY, "estimate", &[])
        .exits(0)
        .says("estimated for NVIDIA H100 SXM (checked against hardware)");
    on(COPY, "estimate", &["--gpu", "T4"])
        .exits(0)
        .says("not checked against hardware");
    let time = |gpu| number(&estimate(COPY, &["--gpu", gpu])["microseconds"]);
    assert!(time("t4") > 3.0 * time("h100"));
    on(COPY, "estimate", &["--arch", "sm_75"])
        .exits(2)
        .says("conflicts");
    on(COPY, "estimate", &["--gpu", "h1000"])
        .exits(2)
        .says("rtx4090");
    let folder = Folder::with("k.cu", COPY).and("lab.toml", "name = 3");
    folder
        .run_line("estimate k.cu --gpu lab.toml")
        .exits(2)
        .says("does not describe a GPU");
}

#[test]
fn registers_can_be_given_and_decide_occupancy() {
    let launch = &estimate(COPY, &["--registers", "128"])["launches"][0];
    assert_eq!(launch["occupancy"], 0.25);
}

#[test]
fn a_kernel_that_faults_gets_its_finding_and_no_time() {
    let ran = on(COPY, "estimate", &["--set", "x=zeros(8)"])
        .exits(1)
        .says("out-of-bounds");
    assert!(ran.out.is_empty());
}

#[test]
fn profile_gives_estimated_hit_rates_and_dram_bytes() {
    let flags = ["--grid", "64", "--set", "stride=16"];
    on(COPY, "profile", &flags)
        .exits(0)
        .says("L1/TEX Hit Rate")
        .says("by estimated time");
    let profile = on(COPY, "profile", &[&flags[..], &["--json"]].concat())
        .exits(0)
        .json();
    let estimate = &profile["estimate"];
    // Each thread's float lies in a burst of its own.
    assert_eq!(estimate["dram__bytes_read.sum"], 64 * 256 * 64);
    assert_eq!(estimate["l1tex__t_sector_hit_rate.pct"], 0.0);
    assert_eq!(estimate["lines"][0]["line"], 4);
}

#[test]
#[ignore = "needs PoCL"]
fn a_calibrated_device_stands_beside_its_measurement() {
    require_device("pocl");
    let folder = Folder::with("k.cu", COPY);
    folder
        .run_line("calibrate --device pocl -o lab.toml")
        .exits(0);
    let report = folder
        .run_line("compare k.cu --grid 64 --device pocl --gpu lab.toml --json")
        .exits(0)
        .json();
    assert_eq!(report["time"]["is_same_gpu"], true);
    assert!(number(&report["time"]["estimated_microseconds"]) > 0.0);
}

/// A row of a table in `tests/cases/times`.
#[derive(Deserialize)]
struct Measured {
    file: String,
    launch: usize,
    microseconds: f64,
}

/// Each launch of a folder, with its estimate.
fn estimates_of(
    folder: &str,
    gpu: &str,
    is_wanted: impl Fn(&Measured) -> bool,
) -> Vec<(Measured, f64)> {
    let mut table = csv::Reader::from_path(case(&format!("times/{folder}/{gpu}.csv"))).unwrap();
    let mut rows = Vec::new();
    for row in table
        .deserialize::<Measured>()
        .map(Result::unwrap)
        .filter(is_wanted)
    {
        let path = case(&format!("times/{folder}/{}", row.file));
        let source = read(&path);
        let launch = source
            .lines()
            .filter_map(|line| line.strip_prefix("// launch: "))
            .nth(row.launch)
            .unwrap();
        let report = warpscope(&[
            "estimate", &path, "--gpu", gpu, "--launch", launch, "--json",
        ])
        .exits(0)
        .json();
        rows.push((row, number(&report["microseconds"])));
    }
    rows
}

fn assert_accurate(name: &str, rows: &[(Measured, f64)]) {
    let ratios = Vec::from_iter(
        rows.iter()
            .map(|(row, estimate)| estimate / row.microseconds),
    );
    let mut errors = Vec::from_iter(ratios.iter().map(|ratio| (ratio - 1.0).abs()));
    errors.sort_by(f64::total_cmp);
    let median = errors[errors.len() / 2];
    let close = ratios
        .iter()
        .filter(|&ratio| (0.5..=2.0).contains(ratio))
        .count();
    let mut pairs = 0;
    let mut ordered = 0;
    for (fast, fast_estimate) in rows {
        for (slow, slow_estimate) in rows {
            if fast.file == slow.file && 1.3 * fast.microseconds <= slow.microseconds {
                pairs += 1;
                ordered += usize::from(fast_estimate < slow_estimate);
            }
        }
    }
    let count = rows.len();
    println!(
        "{name}: median error {median:.3}, {close} of {count} within 2, {ordered} of {pairs} pairs in order"
    );
    assert!(median <= 0.25 && 10 * close >= 9 * count && 20 * ordered >= 19 * pairs);
}

#[test]
fn transposes_take_about_what_an_h100_took() {
    assert_accurate(
        "transposes",
        &estimates_of("reference", "h100", |row| row.file == "transpose.cu"),
    );
}

#[test]
#[ignore = "estimates some two hundred large launches"]
fn every_measured_set_is_estimated_well() {
    let sets = [
        ("reference", "h100"),
        ("tuning", "h100"),
        ("unseen", "h100"),
        ("hopper", "h200"),
    ];
    for (folder, gpu) in sets {
        assert_accurate(folder, &estimates_of(folder, gpu, |_| true));
    }
}
