//! Real devices: the gate, emulation, `compare`, timing, and a device behind another command.

use crate::support::{Folder, case, has_device, on, warpscope};

#[test]
fn a_kernel_that_could_hang_is_not_sent() {
    if has_device("pocl") {
        for name in [
            "barrier_in_one_warp.cl",
            "missing_guard.cl",
            "return_before_barrier.cl",
        ] {
            warpscope(&[
                "run",
                &case(&format!("findings/{name}")),
                "--device",
                "pocl",
            ])
            .exits(2)
            .says("was not sent")
            .says("--force");
        }
        warpscope(&[
            "run",
            &case("findings/missing_barrier.cl"),
            "--device",
            "pocl",
        ])
        .exits(0)
        .says("results may vary");
        let waits = "// launch: k<<<1, 64>>>(f = zeros(1))\nkernel void k(global int* f) { if (get_local_id(0) < 32) while (!atomic_or(f, 0)) {} else atomic_xchg(f, 1); }";
        on(waits, "run", &["--device", "pocl"])
            .exits(2)
            .says("has no scheduler");
        on(
            waits,
            "run",
            &["--device", "pocl", "--force", "--time-limit", "2"],
        )
        .exits(2)
        .says("was stopped");
    }
}

#[test]
fn warp_functions_are_emulated_only_where_whole_blocks_call_them() {
    let source = |guard: &str| {
        format!(
            "// launch: k<<<2, (10, 8)>>>(x = iota(160))
__global__ void k(int* x) {{
    int i = blockIdx.x * 80 + threadIdx.y * 10 + threadIdx.x, v = x[i];
    for (int d = 1; d < 16; d *= 2) v += __shfl_xor_sync(~0u, v, d);
    if ({guard}) v += __popc(__ballot_sync(~0u, i % 3));
    x[i] = v;
}}"
        )
    };
    for device in ["pocl", "intel"]
        .into_iter()
        .filter(|device| has_device(device))
    {
        let real = on(
            &source("blockIdx.x"),
            "run",
            &["--json", "--device", device],
        )
        .exits(0)
        .says("emulated through local memory");
        assert_eq!(
            real.buffer("x"),
            on(&source("blockIdx.x"), "run", &["--json"]).buffer("x")
        );
        on(&source("i < 32"), "run", &["--device", device])
            .exits(2)
            .says("cannot be emulated");
    }
}

#[test]
fn emitted_source_is_opencl_that_gives_the_same() {
    let cuda = "// launch: k<<<1, 8>>>(x = iota(8))\ntemplate <class T> __device__ T twice(T& a) { return a + a; }\n__global__ void k(int* x) { x[threadIdx.x] = twice(x[threadIdx.x]); }";
    let emitted = on(cuda, "run", &["--emit"]).exits(0).out;
    let buffers = on(
        &emitted,
        "run",
        &["--json", "--launch", "k_k0<<<1, 8>>>(iota(8))"],
    )
    .exits(0)
    .json()["buffers"]
        .clone();
    assert_eq!(buffers.as_object().unwrap().values().next().unwrap()[7], 14);
}

#[test]
fn compare_tells_what_each_device_can_confirm() {
    for (device, masks) in [("pocl", serde_json::Value::Null), ("intel", true.into())]
        .into_iter()
        .filter(|(device, _)| has_device(device))
    {
        let found = warpscope(&[
            "compare",
            &case("masks/nested.cl"),
            "--device",
            device,
            "--json",
        ])
        .exits(0)
        .json();
        assert_eq!(
            (
                &found["results_match"],
                &found["paths_match"],
                &found["masks_match"]
            ),
            (&true.into(), &true.into(), &masks)
        );
    }
}

#[test]
fn compare_finds_the_first_difference_from_a_saved_trace() {
    let source = "// launch: k<<<1, 64>>>(x = zeros(64), n = zeros(1))\nkernel void k(global int* x, global int* n) {\nint t = get_local_id(0), mine = atomic_inc(n);\nif (mine < LIMIT)\nx[t] = 1;\n}";
    let folder = Folder::with("k.cl", source);
    folder
        .run(&["run", "k.cl", "-DLIMIT=5", "--record", "same.wstrace"])
        .exits(0);
    assert_eq!(
        folder
            .run(&["compare", "same.wstrace", "--json"])
            .exits(0)
            .json()["results_match"],
        true
    );
    folder
        .run(&[
            "run",
            "k.cl",
            "-DLIMIT=5",
            "--record",
            "other.wstrace",
            "--schedule",
            "reverse",
        ])
        .exits(0);
    folder
        .run(&["compare", "k.cl", "other.wstrace"])
        .exits(1)
        .says("`x[0]` is 1 in the simulator and 0")
        .says("thread 0 of block 0 goes to line 5")
        .says("harmless: atomics");
    folder
        .run(&["compare", &case("masks/nested.cl"), "same.wstrace"])
        .exits(2);
}

#[test]
fn timing_sweeps_an_argument() {
    let source = "// launch: k<<<4, 64>>>(x = iota(256), laps = 1)\nkernel void k(global float* x, int laps) { for (int i = 0; i < laps; i++) x[get_global_id(0)] *= 1.5f; }";
    on(source, "run", &["--time"])
        .exits(2)
        .says("only a device can be timed");
    if has_device("pocl") {
        let timings = on(
            source,
            "run",
            &["--device", "pocl", "--sweep", "laps=1,50", "--json"],
        )
        .exits(0)
        .json()["timings"]
            .clone();
        assert!(
            timings[1]["value"] == "50"
                && timings[1]["runs"].as_u64() >= Some(5)
                && timings[1]["min_ms"].as_f64() <= timings[1]["median_ms"].as_f64()
        );
        on(
            source,
            "run",
            &["--device", "pocl", "--sweep", "block=32,128"],
        )
        .exits(0)
        .says("128");
        on(source, "run", &["--device", "pocl", "--sweep", "lapz=1"])
            .exits(2)
            .says("no argument or macro `lapz`");
    }
}

#[cfg(unix)]
#[test]
fn a_device_is_reached_through_another_command_that_starts_once() {
    let folder = Folder::with("hop.sh", "echo Welcome; echo started >> hops; exec \"$@\"")
        .and(
            "old.sh",
            r"printf '\0\001warpscope message\001\0\006\0\0\0\0\0\0\0\0050.0.1\n'",
        )
        .and("none.sh", "echo 'no such program' >&2; exit 127");
    folder
        .run(&["devices", "--via", "sh old.sh"])
        .exits(2)
        .says("has warpscope 0.0.1")
        .says("same version");
    folder
        .run(&["devices", "--via", "sh none.sh"])
        .exits(2)
        .says("did not start warpscope: no such program");
    folder
        .run(&["devices", "--via", "no-such-command"])
        .exits(2)
        .says("cannot run");
    if has_device("pocl") {
        let case = case("results/two_launches.cl");
        crate::reference::assert_buffers(
            &case,
            folder.run(&[
                "run",
                &case,
                "--json",
                "--via",
                "sh hop.sh",
                "--device",
                "pocl",
                "--record",
                "t.wstrace",
            ]),
        );
        assert_eq!(
            std::fs::read_to_string(folder.path("hops")).unwrap(),
            "started\n"
        );
    }
}

#[test]
fn what_opencl_leaves_open_is_settled_as_in_the_simulator() {
    let sources = [
        "// launch: k<<<1, 4>>>(x = [-919.5, -1.5, 5e9, 3.5], out = zeros(8))
        __global__ void k(float* x, unsigned* out) { int t = threadIdx.x; out[t] = __float2uint_rz(x[t]); out[t + 4] = __float2int_rn(x[t]); }",
        "// launch: k<<<1, 3>>>(out = zeros(3))
        struct Vec { float e[3]; __device__ Vec(float a, float b) : e{a, b, a + b} {} };
        __global__ void k(float* out) { Vec v(1, 2); out[threadIdx.x] = v.e[threadIdx.x]; __threadfence(); }",
        "// launch: k<<<1, 4>>>(x = iota(8) + 2, out = zeros(5) + 1)
        kernel void k(global const int* const x, global int* out) { int i = get_global_id(0); out[i] = x[i - 2] + x[i + 2]; }",
        "// launch: k<<<1, 4>>>(rows = [iota(8) + 4, 3], out = zeros(4))
        struct Rows { int* data; int scale; };
        __global__ void k(Rows rows, int* out) { out[threadIdx.x] = rows.scale * rows.data[-(int)threadIdx.x]; }",
    ];
    for device in ["pocl", "intel", "nvidia"]
        .into_iter()
        .filter(|device| has_device(device))
    {
        for source in sources {
            let real = on(source, "run", &["--json", "--device", device]).exits(0);
            assert_eq!(
                real.buffer("out"),
                on(source, "run", &["--json"]).buffer("out"),
                "{device}: {source}"
            );
        }
    }
}
