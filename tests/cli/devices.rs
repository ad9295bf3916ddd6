//! Real devices: the gate, emulation, `compare`, timing, and a device behind another command.

use serde_json::Value;

use crate::support::json::{integer, number};
use crate::support::{Folder, assert_recorded_buffers, case, on, require_device, warpscope};

#[test]
#[ignore = "needs PoCL"]
fn a_kernel_that_could_hang_is_not_sent() {
    require_device("pocl");
    let run_on_pocl = |name: &str| {
        let case = case(&format!("findings/{name}.cl"));
        warpscope(&["run", &case, "--device", "pocl"])
    };
    for name in [
        "barrier_in_one_warp",
        "missing_guard",
        "return_before_barrier",
    ] {
        run_on_pocl(name)
            .exits(2)
            .says("was not sent")
            .says("--force");
    }
    run_on_pocl("missing_barrier")
        .exits(0)
        .says("results may vary");
}

#[test]
#[ignore = "needs PoCL"]
fn an_undefined_address_is_not_sent_even_if_a_branch_uses_it_first() {
    require_device("pocl");
    // The store stays in bounds, so that no device is harmed if the gate lets it through.
    let source = "\
// launch: poke<<<1, 32>>>(out = zeros(32))
__global__ void poke(int* out) {
    __shared__ int slot[32];
    int at = slot[threadIdx.x];
    if (at >= 0)
        out[(at + threadIdx.x) % 32] = 1;
}";
    on(source, "run", &["--device", "pocl"])
        .exits(2)
        .says("was not sent");
}

#[test]
#[ignore = "needs PoCL"]
fn a_kernel_that_is_forced_on_a_device_and_hangs_is_stopped() {
    require_device("pocl");
    let source = "\
// launch: k<<<1, 64>>>(f = zeros(1))
kernel void k(global int* f) {
    if (get_local_id(0) < 32) while (!atomic_or(f, 0)) {}
    else atomic_xchg(f, 1);
}";
    on(source, "run", &["--device", "pocl"])
        .exits(2)
        .says("has no scheduler");
    let forced = ["--device", "pocl", "--force", "--time-limit", "2"];
    on(source, "run", &forced).exits(2).says("was stopped");
}

fn assert_warp_functions_are_emulated_only_for_whole_blocks(device: &str) {
    require_device(device);
    let with_ballot_if = |condition: &str| {
        format!(
            "\
// launch: k<<<2, (10, 8)>>>(x = iota(160))
__global__ void k(int* x) {{
    int i = blockIdx.x * 80 + threadIdx.y * 10 + threadIdx.x, v = x[i];
    for (int d = 1; d < 16; d *= 2) v += __shfl_xor_sync(~0u, v, d);
    if ({condition}) v += __popc(__ballot_sync(~0u, i % 3));
    x[i] = v;
}}"
        )
    };
    let whole_blocks = with_ballot_if("blockIdx.x");
    let simulated = on(&whole_blocks, "run", &["--json"]);
    let real = on(&whole_blocks, "run", &["--json", "--device", device])
        .exits(0)
        .says("emulated through local memory");
    assert_eq!(real.buffer("x"), simulated.buffer("x"));

    on(&with_ballot_if("i < 32"), "run", &["--device", device])
        .exits(2)
        .says("cannot be emulated");
}

#[test]
#[ignore = "needs PoCL"]
fn pocl_emulates_warp_functions_only_where_whole_blocks_call_them() {
    assert_warp_functions_are_emulated_only_for_whole_blocks("pocl");
}

#[test]
#[ignore = "needs Intel's CPU runtime"]
fn intels_runtime_emulates_warp_functions_only_where_whole_blocks_call_them() {
    assert_warp_functions_are_emulated_only_for_whole_blocks("intel");
}

#[test]
fn emitted_source_is_opencl_that_gives_the_same() {
    let cuda = "\
// launch: k<<<1, 8>>>(x = iota(8))
template <class T> __device__ T twice(T& a) { return a + a; }
__global__ void k(int* x) { x[threadIdx.x] = twice(x[threadIdx.x]); }";
    let emitted = on(cuda, "run", &["--emit"]).exits(0).out;
    let flags = ["--json", "--launch", "k_k0<<<1, 8>>>(iota(8))"];
    let report = on(&emitted, "run", &flags).exits(0).json();
    // The printer renames the parameter, so the buffer is found by its place.
    let buffers = report["buffers"].as_object().unwrap();
    let x = buffers.values().next().unwrap();
    assert_eq!(x[7], 14);
}

#[test]
fn emitted_source_keeps_a_volatile_variable_and_a_fixed_table() {
    let emitted = |statement: &str| {
        let cuda = format!(
            "// launch: k<<<1, 1>>>(x = iota(2))
            __constant__ float weight[2][2] = {{{{1, 2}}, {{3, 4}}}};
            __global__ void k(float* x) {{ {statement} }}"
        );
        on(&cuda, "run", &["--emit"]).exits(0).out
    };
    assert!(emitted("volatile float square = *x * *x; *x = square - 1;").contains("volatile"));
    assert!(emitted("*x = weight[1][threadIdx.x];").contains("constant float weight"));
    let mixed = "const float* row = *x ? x : weight[1]; *x = *row;";
    assert!(!emitted(mixed).contains("constant float weight"));
}

/// Compares a divergent kernel on `device`, and gives the verdict on its masks.
fn compare_masks_on(device: &str) -> Value {
    require_device(device);
    let case = case("masks/nested.cl");
    let verdict = warpscope(&["compare", &case, "--device", device, "--json"])
        .exits(0)
        .json();
    assert_eq!(verdict["results_match"], true);
    assert_eq!(verdict["paths_match"], true);
    verdict["masks_match"].clone()
}

#[test]
#[ignore = "needs PoCL"]
fn pocl_confirms_results_and_paths_but_not_masks() {
    assert_eq!(compare_masks_on("pocl"), Value::Null);
}

#[test]
#[ignore = "needs Intel's CPU runtime"]
fn intels_runtime_confirms_masks_too() {
    assert_eq!(compare_masks_on("intel"), true);
}

#[test]
fn compare_finds_the_first_difference_from_a_saved_trace() {
    let source = "\
// launch: k<<<1, 64>>>(x = zeros(64), n = zeros(1))
kernel void k(global int* x, global int* n) {
    int t = get_local_id(0), mine = atomic_inc(n);
    if (mine < LIMIT)
        x[t] = 1;
}";
    let folder = Folder::with("k.cl", source);
    folder
        .run_line("run k.cl -DLIMIT=5 --record same.wstrace")
        .exits(0);
    let verdict = folder
        .run_line("compare same.wstrace --json")
        .exits(0)
        .json();
    assert_eq!(verdict["results_match"], true);

    folder
        .run_line("run k.cl -DLIMIT=5 --record other.wstrace --schedule reverse")
        .exits(0);
    folder
        .run_line("compare k.cl other.wstrace")
        .exits(1)
        .says("`x[0]` is 1 in the simulator and 0")
        .says("thread 0 of block 0 goes to line 5")
        .says("harmless: atomics");

    let other_kernel = case("masks/nested.cl");
    folder
        .run(&["compare", &other_kernel, "same.wstrace"])
        .exits(2);
}

const LAPS: &str = "\
// launch: k<<<4, 64>>>(x = iota(256), laps = 1)
kernel void k(global float* x, int laps) {
    for (int i = 0; i < laps; i++) x[get_global_id(0)] *= 1.5f;
}";

#[test]
fn the_simulator_cannot_be_timed() {
    on(LAPS, "run", &["--time"])
        .exits(2)
        .says("only a device can be timed");
}

#[test]
#[ignore = "needs PoCL"]
fn timing_sweeps_an_argument() {
    require_device("pocl");
    let folder = Folder::with("k.cl", LAPS);
    let sweep = |flags: &str| folder.run_line(&format!("run k.cl --device pocl --sweep {flags}"));
    let report = sweep("laps=1,50 --json").exits(0).json();
    let timing = &report["timings"][1];
    assert_eq!(timing["value"], "50");
    assert!(integer(&timing["runs"]) >= 5);
    assert!(number(&timing["min_ms"]) <= number(&timing["median_ms"]));
    sweep("block=32,128").exits(0).says("128");
    sweep("lapz=1").exits(2).says("no argument or macro `lapz`");
}

#[cfg(unix)]
#[test]
fn a_command_that_reaches_no_fitting_warpscope_is_explained() {
    // This is the greeting of a relay whose version is 0.0.1.
    let old = r"printf '\0\001warpscope message\001\0\006\0\0\0\0\0\0\0\0050.0.1\n'";
    let none = "echo 'no such program' >&2; exit 127";
    let denied = "echo 'Warning: new host' >&2; echo 'Permission denied' >&2; exit 255";
    let folder = Folder::with("old.sh", old)
        .and("none.sh", none)
        .and("denied.sh", denied);
    let devices_via = |command| folder.run(&["devices", "--via", command]).exits(2);
    devices_via("sh old.sh")
        .says("has warpscope 0.0.1")
        .says("same version");
    devices_via("sh none.sh")
        .says("did not start warpscope: no such program")
        .says("install warpscope");
    devices_via("sh denied.sh")
        .says("Permission denied")
        .says("status 255");
    devices_via("no-such-command").says("cannot run");
}

#[cfg(unix)]
#[test]
#[ignore = "needs PoCL"]
fn a_device_is_reached_through_another_command_that_starts_once() {
    require_device("pocl");
    let case = case("results/two_launches.cl");
    let hop = "echo Welcome; echo started >> hops; exec \"$@\"";
    let folder = Folder::with("hop.sh", hop).and("k.cl", std::fs::read(&case).unwrap());
    let ran = folder.run_line("run k.cl --json --via 'sh hop.sh' --device pocl --record t.wstrace");
    assert_recorded_buffers(&case, ran);
    assert_eq!(folder.read("hops"), "started\n");
}

/// Kernels that need something which OpenCL C lacks or leaves open. Each writes the buffer `out`.
const BEYOND_OPENCL: [&str; 4] = [
    // Conversions of floats that are out of range.
    "\
// launch: k<<<1, 4>>>(x = [-919.5, -1.5, 5e9, 3.5], out = zeros(8))
__global__ void k(float* x, unsigned* out) {
    int t = threadIdx.x;
    out[t] = __float2uint_rz(x[t]);
    out[t + 4] = __float2int_rn(x[t]);
}",
    // A constructor that fills an array, and a fence for the whole device.
    "\
// launch: k<<<1, 3>>>(out = zeros(3))
struct Vec {
    float e[3];
    __device__ Vec(float a, float b) : e{a, b, a + b} {}
};
__global__ void k(float* out) {
    Vec v(1, 2);
    out[threadIdx.x] = v.e[threadIdx.x];
    __threadfence();
}",
    // Pointers that start inside their buffers.
    "\
// launch: k<<<1, 4>>>(x = iota(8) + 2, out = zeros(5) + 1)
kernel void k(global const int* const x, global int* out) {
    int i = get_global_id(0);
    out[i] = x[i - 2] + x[i + 2];
}",
    // A struct argument that holds such a pointer.
    "\
// launch: k<<<1, 4>>>(rows = [iota(8) + 4, 3], out = zeros(4))
struct Rows { int* data; int scale; };
__global__ void k(Rows rows, int* out) {
    out[threadIdx.x] = rows.scale * rows.data[-(int)threadIdx.x];
}",
];

fn assert_settled_as_in_the_simulator(device: &str) {
    require_device(device);
    for source in BEYOND_OPENCL {
        let simulated = on(source, "run", &["--json"]);
        let real = on(source, "run", &["--json", "--device", device]).exits(0);
        assert_eq!(real.buffer("out"), simulated.buffer("out"), "{source}");
    }
}

#[test]
#[ignore = "needs PoCL"]
fn what_opencl_leaves_open_is_settled_on_pocl() {
    assert_settled_as_in_the_simulator("pocl");
}

#[test]
#[ignore = "needs Intel's CPU runtime"]
fn what_opencl_leaves_open_is_settled_on_intels_runtime() {
    assert_settled_as_in_the_simulator("intel");
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn what_opencl_leaves_open_is_settled_on_an_nvidia_gpu() {
    assert_settled_as_in_the_simulator("nvidia");
}
