//! One sentence on what would make a line cheaper.

use super::profile::Profile;
use crate::trace::{Counters, Traffic};

/// Speaks of whatever wastes most, by the measure of [`Counters::weight`].
pub fn advice(line: &Counters, profile: &Profile) -> String {
    let warp_size = profile.warp_size;
    let fullest = profile
        .lines
        .values()
        .map(Counters::active_threads)
        .fold(0.0, f64::max);
    let worse = |load: Traffic, store: Traffic| {
        if load.excess() >= store.excess() {
            ("load", load)
        } else {
            ("store", store)
        }
    };
    let ((global_verb, global), (shared_verb, shared)) = (
        worse(line.global_load, line.global_store),
        worse(line.shared_load, line.shared_store),
    );
    let each = |traffic: Traffic, amount: u64| amount as f64 / traffic.requests.max(1) as f64;
    let idle =
        (line.instructions.max(line.executions) as f64 * (1.0 - line.efficiency(warp_size))) as u64;
    let wastes = [
        (
            global.excess().saturating_mul(2),
            format!(
                "Each {global_verb} touches {:.1} sectors where {:.1} would do: {}.",
                each(global, global.cost),
                each(global, global.ideal),
                if global.excess() <= global.requests && global.ideal >= 3 * global.requests {
                    "start each warp's run of addresses on a multiple of 32 bytes"
                } else {
                    "let neighbouring lanes use neighbouring addresses"
                }
            ),
        ),
        (
            shared.excess(),
            format!(
                "Each shared {shared_verb} takes {:.1} wavefronts where {:.1} would do: pad the rows by one element, or index so that lanes use different banks.",
                each(shared, shared.cost),
                each(shared, shared.ideal)
            ),
        ),
        (
            idle,
            format!(
                "Only {:.1} of {warp_size} lanes are active here: {}.",
                line.active_threads(),
                if line.active_threads() >= fullest {
                    format!("give a block a multiple of {warp_size} threads")
                } else {
                    "make threads of a warp take the same path, as `warpscope regroup` shows".into()
                }
            ),
        ),
    ];
    match wastes.into_iter().max_by_key(|(waste, _)| *waste).filter(|(waste, _)| waste.saturating_mul(8) > line.weight()) {
        Some((_, sentence)) => sentence,
        None if line.atomics > 0 => "Atomics on one address take turns: combine within the warp or block first.".into(),
        None if line.sectors() > 0 => "Its accesses are well coalesced, so it can gain only by moving less data: reuse it from shared memory or registers.".into(),
        None => "Its lanes are busy and it wastes nothing, so it can gain only by running less often.".into(),
    }
}

/// Names the branch, where idle lanes waste more than the costliest line takes and that line does not show it.
pub fn spread_divergence(profile: &Profile) -> Option<String> {
    let (_, hottest) = profile.costliest(1).into_iter().next()?;
    let idle = profile.total.instructions as f64 * (1.0 - profile.efficiency());
    let ((_, line), _) = profile
        .lines
        .iter()
        .filter(|(_, line)| line.divergent_branches > 0)
        .max_by_key(|(_, line)| line.divergent_branches)?;
    (idle > hottest.weight() as f64 && hottest.efficiency(profile.warp_size) > 0.9).then(|| format!(
"Divergence costs more than any one line: {:.0}% of lanes are busy. The branch on line {line} splits warps most often.", 100.0 * profile.efficiency()))
}
