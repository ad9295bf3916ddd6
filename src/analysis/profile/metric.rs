//! The totals of a profile that a lesson can quote, and that an exercise can set a budget for.

use super::by_line::Profile;

/// Lessons spell these in kebab case, and `docs/lessons.md` lists them.
#[derive(Clone, Copy, Debug, PartialEq, strum::Display, strum::EnumString)]
#[strum(serialize_all = "kebab-case")]
pub enum Metric {
    Instructions,
    Statements,
    DivergentBranches,
    TotalSectors,
    TotalWavefronts,
    BankConflicts,
    Atomics,
    IdlePercent,
}

impl Metric {
    pub fn of(self, profile: &Profile) -> u64 {
        let total = &profile.total;
        match self {
            Metric::Instructions => total.instructions,
            Metric::Statements => total.executions,
            Metric::DivergentBranches => total.divergent_branches,
            Metric::TotalSectors => total
                .sectors()
                .saturating_add(total.constant_buffer_sectors),
            Metric::TotalWavefronts => total.wavefronts(),
            Metric::BankConflicts => total.bank_conflicts(),
            Metric::Atomics => total.atomics,
            Metric::IdlePercent => (100.0 * (1.0 - profile.efficiency())).round() as u64,
        }
    }
}
