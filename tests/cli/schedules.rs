//! The schedules: each replays exactly, and none changes what a race-free kernel gives.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::support::json::integer;
use crate::support::{Folder, assert_recorded_buffers, case, generator, on, warpscope};

const SCHEDULES: [&str; 7] = [
    "in-order",
    "reverse",
    "interleave",
    "lanes",
    "lanes-reverse",
    "latency",
    "random:9",
];

/// `seed` takes the place of the random schedule's own.
fn assert_same_everywhere(source: &str, seed: u64) {
    let folder = Folder::with("kernel.txt", source);
    let expected = folder.run_line("run kernel.txt --json").exits(0).json();
    folder
        .run_line("check kernel.txt")
        .exits(0)
        .says("No findings");
    for arch in ["sm_90", "sm_61"] {
        for schedule in SCHEDULES {
            let flags = format!("--arch {arch} --schedule {schedule} --seed {seed}");
            let command = format!("run kernel.txt --json {flags}");
            let found = folder.run_line(&command).exits(0).json();
            assert_eq!(found["buffers"], expected["buffers"], "{flags}");
        }
    }
}

/// A way in which threads trade values without a race. The number in each varies the code.
#[derive(Clone, Copy, Debug)]
enum Round {
    AcrossBlock(u32),
    AcrossWarp(u32),
    Shuffle(u32),
    Atomics(u32),
    Vote(u32),
}

impl Round {
    fn any() -> impl Strategy<Value = Round> {
        let number = || 1..100u32;
        prop_oneof![
            number().prop_map(Round::AcrossBlock),
            number().prop_map(Round::AcrossWarp),
            number().prop_map(Round::Shuffle),
            number().prop_map(Round::Atomics),
            number().prop_map(Round::Vote),
        ]
    }

    fn code(self, threads: u32) -> String {
        match self {
            Round::AcrossBlock(n) => format!(
                "tile[t] = v;
                __syncthreads();
                v += tile[(t + {n}) % {threads}];
                __syncthreads();"
            ),
            Round::AcrossWarp(n) => format!(
                "tile[t] = v;
                __syncwarp();
                v ^= tile[t ^ {}];
                __syncthreads();",
                n % 32
            ),
            Round::Shuffle(n) => format!(
                "{{
                    unsigned m = __ballot_sync(~0u, v % 3 == 0);
                    if (v % 3 == 0) v += __shfl_sync(m, v, __ffs(m) - 1) + {n};
                }}"
            ),
            Round::Atomics(n) => format!(
                "for (int i = 0; i < (v + {n}) % 5; i++) {{
                    if (t % 3 == i) continue;
                    atomicAdd(sum, i);
                }}"
            ),
            Round::Vote(n) => format!("v += __syncthreads_count(v & {n});"),
        }
    }
}

fn cooperative_kernel(rounds: &[Round], threads: u32) -> String {
    let rounds: Vec<String> = rounds.iter().map(|round| round.code(threads)).collect();
    let body = rounds.join("\n");
    format!(
        "\
// launch: k<<<3, {threads}>>>(x = random(3 * {threads}, 0, 99), sum = zeros(1))
__global__ void k(unsigned* x, int* sum) {{
    __shared__ unsigned tile[{threads}];
    unsigned t = threadIdx.x, v = x[blockIdx.x * {threads} + t];
    {body}
    x[blockIdx.x * {threads} + t] = v;
}}"
    )
}

/// Each case starts the program sixteen times, so there are few.
fn few_cases() -> ProptestConfig {
    ProptestConfig {
        cases: 8,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        max_shrink_iters: 20,
        ..ProptestConfig::default()
    }
}

proptest! {
    #![proptest_config(few_cases())]

    #[test]
    fn random_kernels_give_the_same_buffers(seed in 0u64..1_000_000) {
        assert_same_everywhere(&generator::file(seed..seed + 2), seed);
    }

    #[test]
    fn cooperating_threads_give_the_same_buffers(
        rounds in prop::collection::vec(Round::any(), 1..8),
        warps in 1u32..5,
        seed: u64,
    ) {
        assert_same_everywhere(&cooperative_kernel(&rounds, warps * 32), seed);
    }
}

#[test]
fn threads_that_wait_for_each_other_finish_under_every_schedule() {
    for name in ["spin_lock", "sync_across_branches"] {
        let case = case(&format!("results/{name}.cu"));
        for schedule in SCHEDULES {
            let ran = warpscope(&["run", &case, "--json", "--schedule", schedule]);
            assert_recorded_buffers(&case, ran);
        }
    }
}

#[test]
fn a_spin_lock_deadlocks_in_lockstep_under_every_schedule() {
    let case = case("results/spin_lock.cu");
    for schedule in SCHEDULES {
        warpscope(&["run", &case, "--arch", "gcn", "--schedule", schedule])
            .exits(1)
            .says("deadlock");
    }
}

#[test]
fn a_seed_replays_exactly_and_another_differs() {
    let case = case("masks/reduction.cl");
    let trace = |seed| {
        warpscope(&["trace", &case, "--json", "--seed", seed])
            .exits(0)
            .out
    };
    assert_eq!(trace("5"), trace("5"));
    assert_ne!(trace("5"), trace("6"));
}

#[test]
fn a_schedule_by_hand_loses_an_update() {
    let source = "\
// launch: k<<<1, 64>>>(x = zeros(1))
kernel void k(global int* x) {
    int seen = *x;
    *x = seen + 1;
}";
    let run_under = |schedule| on(source, "run", &["--json", "--schedule", schedule]);
    assert_eq!(on(source, "run", &["--json"]).buffer("x"), [2.0]);
    assert_eq!(run_under("manual:w1,w0x2,w1").buffer("x"), [1.0]);
    run_under("manual:w0x3")
        .exits(2)
        .says("no such lanes can run");
    run_under("manual:q").exits(2).says("is no pick");
}

#[test]
fn more_warps_hide_latency() {
    let source = "kernel void k(global int* x) { int i = get_global_id(0); x[i] = x[i] + 1; }";
    let folder = Folder::with("k.cl", source);
    let cycles_of = |threads: u32| {
        let command =
            format!("run k.cl --json --schedule latency --sms 1 --grid 1 --block {threads}");
        let report = folder.run_line(&command).exits(0).json();
        integer(&report["launches"][0]["model_cycles"])
    };
    let one_warp = cycles_of(32);
    let sixteen_warps = cycles_of(512);
    assert!(one_warp > 400);
    assert!(sixteen_warps < one_warp * 5 / 4);
}

/// Whether the listing marks a branch on `condition` as uniform, when it comes after the code in `setup`.
fn is_marked_uniform(setup: &str, condition: &str) -> bool {
    let source = format!(
        "\
// launch: k<<<1, 32>>>(x = iota(32), n = 3)
kernel void k(global int* x, int n) {{
    int t = get_local_id(0), a = 0;
    {setup}
    if ({condition}) x[t] = 1;
}}"
    );
    let listing = on(&source, "trace", &["--instructions"]).exits(0).out;
    let mut on_line_5 = listing.lines().filter(|line| line.starts_with("    5"));
    on_line_5.any(|line| line.contains("bra.uni"))
}

#[test]
fn the_listing_marks_only_branches_that_are_provably_uniform() {
    assert!(is_marked_uniform("", "n > 2"));
    assert!(is_marked_uniform("", "x[get_group_id(0)]"));
    let rejoins_in_loop = "while (a < n) { if (t) x[t]++; a++; }";
    assert!(is_marked_uniform(rejoins_in_loop, "a"));

    assert!(!is_marked_uniform("", "t"));
    assert!(!is_marked_uniform("if (t) a = 1;", "a"));
    let leaves_loop_unevenly = "for (; a < n; a++) if (a == t) break;";
    assert!(!is_marked_uniform(leaves_loop_unevenly, "a"));
    let varies_on_second_lap = "int b = 0; for (int i = 0; i < n; i++) { a = b; b = t; }";
    assert!(!is_marked_uniform(varies_on_second_lap, "a"));
}

#[test]
fn a_predicated_if_issues_both_arms_and_no_branch() {
    let source = "\
// launch: k<<<1, 4>>>(x = iota(4))
kernel void k(global int* x) {
    int t = get_local_id(0);
    if (t < 9) t *= 3; else t += 7;
    x[0] = t;
}";
    let flags = ["--predicated", "--warp-size", "4"];
    let listing = on(source, "trace", &flags).exits(0).out;
    assert!(!listing.contains("bra"), "{listing}");
    let is_else_arm_with_no_lanes =
        |line: &str| line.contains("····") && line.contains("@!%p") && line.contains("add.s32");
    assert!(listing.lines().any(is_else_arm_with_no_lanes), "{listing}");
}
