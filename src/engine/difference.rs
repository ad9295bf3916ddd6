//! The words for each way in which the simulator and the other side of a comparison can differ.

use serde::Serialize;

use super::run::Mismatch;
use crate::analysis::compare::{Parting, Regrouped};
use crate::source::count;
use crate::trace::Trace;

#[derive(Serialize)]
pub struct Difference {
    pub level: Level,
    pub line: Option<u32>,
    pub message: String,
    pub explanation: Option<&'static str>,
    pub harmless: bool,
}

/// What is compared, from the coarsest to the finest.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Level {
    Results,
    Paths,
    Masks,
    Order,
}

/// Something in a kernel that lets two correct machines run it differently.
#[derive(Clone, Copy)]
pub enum LikelyCause {
    /// The checks find an error in it.
    Fault,
    /// The threads part in a loop that polls memory.
    Spin,
    Atomics,
    FloatComparison,
}

impl LikelyCause {
    fn explanation(self) -> &'static str {
        match self {
            LikelyCause::Fault => "the kernel has a fault that `warpscope check` explains",
            LikelyCause::Spin => "this loop waits for another thread, so its laps depend on timing",
            LikelyCause::Atomics => {
                "atomics may take their turns in any order, and what a thread gets from one can \
                 decide what it does"
            }
            LikelyCause::FloatComparison => {
                "a driver may fuse a multiply and an add into one rounding, which the simulator \
                 never does, and that can tip a comparison of floats"
            }
        }
    }
}

/// Both sides have the same statements and shapes, so `trace` may be that of either.
impl Difference {
    /// `first` is the first of `total` values that differ.
    pub fn in_results(first: &Mismatch, total: usize, cause: Option<LikelyCause>) -> Difference {
        let message = format!(
            "`{}[{}]` is {} in the simulator and {} on the other side, the first of {} to differ",
            first.buffer.name,
            first.index,
            first.own,
            first.other,
            count(total as u64, "value")
        );
        Difference {
            level: Level::Results,
            line: None,
            message,
            explanation: cause.map(LikelyCause::explanation),
            harmless: false,
        }
    }

    pub fn in_paths(trace: &Trace, parting: &Parting, cause: Option<LikelyCause>) -> Difference {
        let shape = trace.launches[parting.launch].shape;
        let thread = shape.thread_name(parting.block, parting.thread);
        let line = parting.after.map(|site| line_of(trace, site));
        let [own, other] = parting.next.map(|next| match next {
            Some(site) => format!("goes to line {}", line_of(trace, site)),
            None => "ends".into(),
        });
        Difference {
            level: Level::Paths,
            line,
            message: format!(
                "after line {}, {thread} {own} in the simulator, but {other} on the other side",
                line.unwrap_or(0)
            ),
            explanation: cause.map(LikelyCause::explanation),
            harmless: cause.is_some(),
        }
    }

    pub fn in_masks(trace: &Trace, regrouped: &Regrouped) -> Difference {
        let grid = trace.launches[regrouped.launch].shape.grid;
        let block = grid.name(regrouped.block);
        let line = line_of(trace, regrouped.site);
        let [own, other] = regrouped.groups.map(|groups| count(groups as u64, "group"));
        Difference {
            level: Level::Masks,
            line: Some(line),
            message: format!(
                "in block {block}, line {line} runs as {own} in the simulator, and as {other} on \
                 the other side"
            ),
            explanation: Some(
                "every thread runs the same statements; a compiler may unroll a loop, copy a case \
                 or move code past a loop, and a device may cut warps its own way, which changes \
                 only who runs together",
            ),
            harmless: true,
        }
    }

    /// `first_sites` are the sites that the simulator and the other side each run first.
    pub fn in_order(trace: &Trace, block: u64, first_sites: [u32; 2]) -> Difference {
        let [own, other] = first_sites.map(|site| line_of(trace, site));
        Difference {
            level: Level::Order,
            line: Some(own),
            message: format!(
                "in block {block}, the simulator runs line {own} first, and the other side line \
                 {other}"
            ),
            explanation: Some("nothing promises which side of a branch goes first"),
            harmless: true,
        }
    }
}

fn line_of(trace: &Trace, site: u32) -> u32 {
    trace.sites[site as usize].line
}
