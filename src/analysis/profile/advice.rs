//! Finds what a line wastes most, and says in one sentence what would make it cheaper.

use super::by_line::Profile;
use super::counters::SECTOR_WEIGHT;
use crate::trace::{Counters, Traffic};

/// A waste is worth a mention if it is more than one part in this many of the line's weight.
const NOTABLE_PARTS: u64 = 8;
/// A line whose share of active lanes is above this does not itself look divergent.
const NEARLY_FULL: f64 = 0.9;
/// The fewest sectors that a request must fill for one more to be blamed on its alignment.
const LONG_RUN_SECTORS: u64 = 3;

/// What holds a line back.
#[derive(Clone, Copy, Debug, PartialEq)]
enum LineBottleneck {
    /// Neighbouring lanes use neighbouring addresses, but start in the middle of a sector.
    Misaligned(WorstTraffic),
    Uncoalesced(WorstTraffic),
    BankConflicts(WorstTraffic),
    /// Lanes read different addresses of constant memory.
    ScatteredConstants,
    /// No line has more active lanes, so the warps were never full.
    PartialWarps,
    Divergence,
    // With these, nothing much is wasted.
    Atomics,
    Bandwidth,
    Instructions,
}

/// A line's loads or its stores, whichever waste more.
#[derive(Clone, Copy, Debug, PartialEq)]
struct WorstTraffic {
    is_store: bool,
    traffic: Traffic,
}

/// One sentence on `line`, which is one of the profile's.
pub fn advice(line: &Counters, profile: &Profile) -> String {
    let warp_size = profile.warp_size;
    let idle_lanes = |remedy: &str| {
        let active = line.active_threads();
        format!("Only {active:.1} of {warp_size} lanes are active here: {remedy}.")
    };
    match bottleneck(line, profile) {
        LineBottleneck::Misaligned(global) => format!(
            "{}: start each warp's run of addresses on a multiple of 32 bytes.",
            global.in_sectors()
        ),
        LineBottleneck::Uncoalesced(global) => format!(
            "{}: let neighbouring lanes use neighbouring addresses.",
            global.in_sectors()
        ),
        LineBottleneck::BankConflicts(shared) => format!(
            "{}: pad the rows by one element, or index so that lanes use different banks.",
            shared.in_wavefronts()
        ),
        LineBottleneck::PartialWarps => {
            idle_lanes(&format!("give a block a multiple of {warp_size} threads"))
        }
        LineBottleneck::ScatteredConstants => {
            let constant = line.constant_load;
            let addresses = constant.cost as f64 / constant.requests.max(1) as f64;
            format!(
                "Each load asks constant memory for {addresses:.1} addresses, which it serves one \
                 by one: keep a table that lanes index differently in shared or global memory."
            )
        }
        LineBottleneck::Divergence if profile.can_regroup => {
            idle_lanes("make threads of a warp take the same path, as `warpscope regroup` shows")
        }
        LineBottleneck::Divergence => idle_lanes(
            "give the work to neighbouring threads, so that whole warps are busy or idle",
        ),
        LineBottleneck::Atomics => {
            "Atomics on one address take turns: combine within the warp or block first.".into()
        }
        LineBottleneck::Bandwidth => "Its accesses are well coalesced, so it can gain only by \
                                      moving less data: reuse it from shared memory or registers."
            .into(),
        LineBottleneck::Instructions => "Its lanes are busy and it wastes nothing, so it can gain \
                                         only by running less often."
            .into(),
    }
}

/// Names the branch that splits warps most, if idle lanes waste more than the costliest line takes and that line's own
/// advice would not show it.
pub fn spread_divergence(profile: &Profile) -> Option<String> {
    let (_, costliest) = profile.costliest(1).pop()?;
    let idle_instructions = profile.total.instructions as f64 * (1.0 - profile.efficiency());
    let is_hidden = idle_instructions > costliest.weight() as f64
        && costliest.efficiency(profile.warp_size) > NEARLY_FULL;
    let lines = profile.lines.iter();
    let ((_, line), branch) = lines.max_by_key(|(_, counters)| counters.divergent_branches)?;
    if !is_hidden || branch.divergent_branches == 0 {
        return None;
    }
    let busy_percent = 100.0 * profile.efficiency();
    Some(format!(
        "Divergence costs more than any one line: {busy_percent:.0}% of lanes are busy. The \
         branch on line {line} splits warps most often."
    ))
}

/// Wastes are compared in the units of [`Counters::weight`].
fn bottleneck(line: &Counters, profile: &Profile) -> LineBottleneck {
    let global = WorstTraffic::of(line.global_load, line.global_store);
    let shared = WorstTraffic::of(line.shared_load, line.shared_store);
    let global_waste = global.traffic.excess().saturating_mul(SECTOR_WEIGHT);
    let shared_waste = shared.traffic.excess();
    let idle_share = 1.0 - line.efficiency(profile.warp_size);
    let idle_waste = (line.issues() as f64 * idle_share) as u64;
    let constant_waste = line.constant_load.excess();

    let memory_waste = global_waste.max(shared_waste).max(constant_waste);
    let greatest = memory_waste.max(idle_waste);
    if greatest.saturating_mul(NOTABLE_PARTS) <= line.weight() {
        bottleneck_without_waste(line)
    } else if greatest == idle_waste {
        cause_of_idle_lanes(line, profile)
    } else if greatest == constant_waste {
        LineBottleneck::ScatteredConstants
    } else if greatest == shared_waste {
        LineBottleneck::BankConflicts(shared)
    } else if is_only_misaligned(global.traffic) {
        LineBottleneck::Misaligned(global)
    } else {
        LineBottleneck::Uncoalesced(global)
    }
}

fn bottleneck_without_waste(line: &Counters) -> LineBottleneck {
    if line.atomics > 0 {
        LineBottleneck::Atomics
    } else if line.sectors() > 0 {
        LineBottleneck::Bandwidth
    } else {
        LineBottleneck::Instructions
    }
}

fn cause_of_idle_lanes(line: &Counters, profile: &Profile) -> LineBottleneck {
    let is_fuller = |other: &Counters| other.active_threads() > line.active_threads();
    if profile.lines.values().any(is_fuller) {
        LineBottleneck::Divergence
    } else {
        LineBottleneck::PartialWarps
    }
}

/// A long run of addresses that starts off a boundary takes just one sector too many.
fn is_only_misaligned(global: Traffic) -> bool {
    let is_long_run = global.ideal >= LONG_RUN_SECTORS.saturating_mul(global.requests);
    is_long_run && global.excess() <= global.requests
}

impl WorstTraffic {
    fn of(loads: Traffic, stores: Traffic) -> WorstTraffic {
        let is_store = stores.excess() > loads.excess();
        let traffic = if is_store { stores } else { loads };
        WorstTraffic { is_store, traffic }
    }

    fn in_sectors(self) -> String {
        format!(
            "Each {} touches {}",
            self.noun(),
            self.against_ideal("sectors")
        )
    }

    fn in_wavefronts(self) -> String {
        let costs = self.against_ideal("wavefronts");
        format!("Each shared {} takes {costs}", self.noun())
    }

    fn noun(self) -> &'static str {
        if self.is_store { "store" } else { "load" }
    }

    fn against_ideal(self, units: &str) -> String {
        let requests = self.traffic.requests.max(1) as f64;
        let cost = self.traffic.cost as f64 / requests;
        let ideal = self.traffic.ideal as f64 / requests;
        format!("{cost:.1} {units} where {ideal:.1} would do")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// One instruction that one warp runs once.
    fn line(active_lanes: u64) -> Counters {
        Counters {
            executions: 1,
            threads: active_lanes,
            instructions: 1,
            thread_instructions: active_lanes,
            ..Counters::default()
        }
    }

    fn request(cost: u64, ideal: u64) -> Traffic {
        Traffic {
            requests: 1,
            cost,
            ideal,
        }
    }

    fn profile(lines: &[Counters]) -> Profile {
        let numbered = (1..).map(|line| (0, line)).zip(lines.iter().copied());
        Profile {
            lines: numbered.collect(),
            total: Counters::default(),
            warp_size: 32,
            is_whole: true,
            blocks: (1, 1),
            can_regroup: true,
        }
    }

    fn bottleneck_of_load(cost: u64, ideal: u64) -> LineBottleneck {
        let mut line = line(32);
        line.global_load = request(cost, ideal);
        bottleneck(&line, &profile(&[line]))
    }

    #[test]
    fn one_sector_too_many_is_misalignment_and_more_is_a_stride() {
        use LineBottleneck::{Bandwidth, Misaligned, Uncoalesced};
        assert_eq!(bottleneck_of_load(4, 4), Bandwidth);
        assert!(matches!(bottleneck_of_load(5, 4), Misaligned(_)));
        assert!(matches!(bottleneck_of_load(8, 4), Uncoalesced(_)));
    }

    #[test]
    fn the_greatest_waste_is_the_one_that_is_told() {
        let mut line = line(32);
        line.global_load = request(8, 4);
        line.shared_store = request(32, 1);
        assert_eq!(
            advice(&line, &profile(&[line])),
            "Each shared store takes 32.0 wavefronts where 1.0 would do: \
             pad the rows by one element, or index so that lanes use different banks."
        );
    }

    #[test]
    fn idle_lanes_are_divergence_only_if_another_line_is_fuller() {
        let mut half = line(16);
        half += half;
        let alone = bottleneck(&half, &profile(&[half]));
        let after_full = bottleneck(&half, &profile(&[line(32), half]));
        assert_eq!(alone, LineBottleneck::PartialWarps);
        assert_eq!(after_full, LineBottleneck::Divergence);
    }
}
