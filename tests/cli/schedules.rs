//! The schedules: each replays exactly, and none changes what a race-free kernel gives.

use proptest::prelude::*;

use crate::support::{case, generator, on, warpscope};

const ALL: [&str; 7] = [
    "in-order",
    "reverse",
    "interleave",
    "lanes",
    "lanes-reverse",
    "latency",
    "random:9",
];

fn assert_same_everywhere(source: &str, seed: u64) {
    let expected = on(source, "run", &["--json"]).exits(0).json()["buffers"].clone();
    on(source, "check", &[]).exits(0).says("No findings");
    for (arch, schedule) in ["sm_90", "sm_61"]
        .into_iter()
        .flat_map(|arch| ALL.map(|schedule| (arch, schedule)))
    {
        let flags = [
            "--json",
            "--arch",
            arch,
            "--schedule",
            schedule,
            "--seed",
            &seed.to_string(),
        ];
        assert_eq!(
            on(source, "run", &flags).exits(0).json()["buffers"],
            expected,
            "{arch}, {schedule}"
        );
    }
}

/// Rounds in which threads trade values through shared memory, shuffles and atomics.
fn cooperative(rounds: &[(u8, u32)], threads: u32) -> String {
    let round = |&(kind, n): &(u8, u32)| match kind {
        0 => format!(
            "tile[t] = v; __syncthreads(); v += tile[(t + {n}) % {threads}]; __syncthreads();"
        ),
        1 => format!(
            "tile[t] = v; __syncwarp(); v ^= tile[t ^ {}]; __syncthreads();",
            n % 32
        ),
        2 => format!(
            "{{ unsigned m = __ballot_sync(~0u, v % 3 == 0); if (v % 3 == 0) v += __shfl_sync(m, v, __ffs(m) - 1) + {n}; }}"
        ),
        3 => format!(
            "for (int i = 0; i < (v + {n}) % 5; i++) {{ if (t % 3 == i) continue; atomicAdd(sum, i); }}"
        ),
        _ => format!("v += __syncthreads_count(v & {n});"),
    };
    let body: Vec<String> = rounds.iter().map(round).collect();
    format!(
        "// launch: k<<<3, {threads}>>>(x = random(400, 0, 99), sum = zeros(1))
__global__ void k(unsigned* x, int* sum) {{
__shared__ unsigned tile[{threads}];
unsigned t = threadIdx.x, v = x[blockIdx.x * {threads} + t];
{}
x[blockIdx.x * {threads} + t] = v;
}}",
        body.join("\n")
    )
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 8, failure_persistence: None, max_shrink_iters: 20, ..ProptestConfig::default() })]

    #[test]
    fn random_kernels_give_the_same_buffers(seed in 0u64..1_000_000) {
        assert_same_everywhere(&generator::file(seed..seed + 2), seed);
    }

    #[test]
    fn cooperating_threads_give_the_same_buffers(rounds in prop::collection::vec((0u8..5, 1u32..100), 1..8), warps in 1u32..5, seed: u64) {
        assert_same_everywhere(&cooperative(&rounds, warps * 32), seed);
    }
}

#[test]
fn threads_that_wait_for_each_other_finish_under_every_schedule() {
    for (name, schedule) in ["spin_lock", "sync_across_branches"]
        .into_iter()
        .flat_map(|name| ALL.map(|schedule| (name, schedule)))
    {
        let case = case(&format!("results/{name}.cu"));
        crate::reference::assert_buffers(
            &case,
            warpscope(&["run", &case, "--json", "--schedule", schedule]),
        );
    }
    for schedule in ALL {
        warpscope(&[
            "run",
            &case("results/spin_lock.cu"),
            "--arch",
            "gcn",
            "--schedule",
            schedule,
        ])
        .exits(1)
        .says("deadlock");
    }
}

#[test]
fn a_seed_replays_exactly_and_another_differs() {
    let trace = |seed: &str| {
        warpscope(&[
            "trace",
            &case("masks/reduction.cl"),
            "--json",
            "--seed",
            seed,
        ])
        .exits(0)
        .out
    };
    assert_eq!(trace("5"), trace("5"));
    assert_ne!(trace("5"), trace("6"));
}

const LOST_UPDATE: &str = "// launch: k<<<1, 64>>>(x = zeros(1))\nkernel void k(global int* x) {\nint seen = *x;\n*x = seen + 1;\n}";

#[test]
fn a_schedule_by_hand_loses_an_update() {
    assert_eq!(on(LOST_UPDATE, "run", &["--json"]).buffer("x"), [2.0]);
    assert_eq!(
        on(
            LOST_UPDATE,
            "run",
            &["--json", "--schedule", "manual:w1,w0x2,w1"]
        )
        .buffer("x"),
        [1.0]
    );
    on(LOST_UPDATE, "run", &["--schedule", "manual:w0x3"])
        .exits(2)
        .says("no such lanes can run");
    on(LOST_UPDATE, "run", &["--schedule", "manual:q"])
        .exits(2)
        .says("is no pick");
}

#[test]
fn more_warps_hide_latency() {
    let source = "kernel void k(global int* x) { int i = get_global_id(0); x[i] = x[i] + 1; }";
    let cycles = |threads: &str| {
        let ran = on(
            source,
            "run",
            &[
                "--json",
                "--schedule",
                "latency",
                "--sms",
                "1",
                "--grid",
                "1",
                "--block",
                threads,
            ],
        );
        ran.exits(0).json()["launches"][0]["model_cycles"]
            .as_u64()
            .unwrap()
    };
    assert!(cycles("32") > 400 && cycles("512") < cycles("32") * 5 / 4);
}

#[test]
fn the_listing_marks_only_branches_that_are_provably_uniform() {
    let is_uniform = |before: &str, test: &str| {
        let source = format!(
            "// launch: k<<<1, 32>>>(x = iota(32), n = 3)\nkernel void k(global int* x, int n) {{\nint t = get_local_id(0), a = 0;\n{before}\nif ({test}) x[t] = 1;\n}}"
        );
        let listing = on(&source, "trace", &["--instructions"]).exits(0).out;
        listing
            .lines()
            .any(|line| line.starts_with("    5") && line.contains("bra.uni"))
    };
    assert!(
        is_uniform("", "n > 2")
            && is_uniform("", "x[get_group_id(0)]")
            && is_uniform("while (a < n) { if (t) x[t]++; a++; }", "a")
    );
    assert!(
        !is_uniform("", "t")
            && !is_uniform("if (t) a = 1;", "a")
            && !is_uniform("for (; a < n; a++) if (a == t) break;", "a")
    );
    assert!(!is_uniform(
        "int b = 0; for (int i = 0; i < n; i++) { a = b; b = t; }",
        "a"
    ));
}

#[test]
fn a_predicated_if_issues_both_arms_and_no_branch() {
    let source = "// launch: k<<<1, 4>>>(x = iota(4))\nkernel void k(global int* x) { int t = get_local_id(0); if (t < 9) t *= 3; else t += 7; x[0] = t; }";
    let listing = on(source, "trace", &["--predicated", "--warp-size", "4"])
        .exits(0)
        .out;
    assert!(
        !listing.contains("bra")
            && listing.lines().any(|line| line.contains("····")
                && line.contains("@!%p")
                && line.contains("add.s32")),
        "{listing}"
    );
}
