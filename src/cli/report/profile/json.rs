//! A profile as JSON.

use serde_json::{Value, json};

use super::{ADVISED_LINES, ProfiledRun};
use crate::analysis::profile::{Profile, advice};
use crate::cli::report::header_name;
use crate::trace::Counters;

/// The first run's profile, which holds the second's under `versus`.
pub fn to_json(runs: &[ProfiledRun]) -> Value {
    let mut report = run_json(&runs[0]);
    if let Some(second) = runs.get(1) {
        report["versus"] = run_json(second);
    }
    report
}

fn run_json(
    ProfiledRun {
        trace,
        profile,
        estimated,
    }: &ProfiledRun,
) -> Value {
    let mut lines = Vec::new();
    for (&(file, line), counters) in &profile.lines {
        let mut fields = counters_json(counters, profile);
        fields["line"] = json!(line);
        if let Some(name) = header_name(trace, file) {
            fields["file"] = json!(name);
        }
        lines.push(fields);
    }
    let mut costliest = Vec::new();
    for ((_file, line), counters) in profile.costliest(ADVISED_LINES) {
        costliest.push(json!({"line": line, "advice": advice(&counters, profile)}));
    }
    let (counted_blocks, _all_blocks) = profile.blocks;
    json!({
        "origin": trace.origin,
        "blocks_counted": counted_blocks,
        "lines": lines,
        "totals": counters_json(&profile.total, profile),
        "costliest": costliest,
    "estimate": estimated.as_ref().map(|estimated| estimated.to_json(trace)),
    })
}

fn counters_json(counters: &Counters, profile: &Profile) -> Value {
    // A device's masks tell nothing of instructions or memory, so there these figures are null.
    let simulated = |number: u64| profile.is_whole.then_some(number);
    json!({
        "executions": counters.executions,
        "active_threads": counters.active_threads(),
        "branches": counters.branches,
        "divergent_branches": counters.divergent_branches,
        "warp_execution_efficiency": counters.efficiency(profile.warp_size),
        "branch_efficiency": counters.branch_efficiency(),
        "instructions": simulated(counters.instructions),
        "atomics": simulated(counters.atomics),

        "global_load_requests": simulated(counters.global_load.requests),
        "global_load_sectors": simulated(counters.global_load.cost),
        "global_load_sectors_ideal": simulated(counters.global_load.ideal),

        "global_store_requests": simulated(counters.global_store.requests),
        "global_store_sectors": simulated(counters.global_store.cost),
        "global_store_sectors_ideal": simulated(counters.global_store.ideal),

        "shared_load_requests": simulated(counters.shared_load.requests),
        "shared_load_wavefronts": simulated(counters.shared_load.cost),
        "shared_load_wavefronts_ideal": simulated(counters.shared_load.ideal),
        "shared_load_bank_conflicts": simulated(counters.shared_load.excess()),

        "shared_store_requests": simulated(counters.shared_store.requests),
        "shared_store_wavefronts": simulated(counters.shared_store.cost),
        "shared_store_wavefronts_ideal": simulated(counters.shared_store.ideal),
        "shared_store_bank_conflicts": simulated(counters.shared_store.excess()),

        "global_atomic_requests": simulated(counters.global_atomic.requests),
        "global_atomic_sectors": simulated(counters.global_atomic.cost),

        "constant_load_requests": simulated(counters.constant_load.requests),
        "constant_load_addresses": simulated(counters.constant_load.cost),
    })
}
