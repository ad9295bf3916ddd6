//! Tells an access that only a guessed size put out of bounds from a fault of the kernel's own.

use std::sync::Arc;

use super::error::EngineError;
use super::simulator::LaunchReport;
use crate::check::Fault;
use crate::launch::{Guessable, Plan};
use crate::sim::{LaunchContext, LaunchSize};

/// A guessed size may grow to this many elements, or to [`MAX_ELEMENTS_PER_THREAD`] for each thread if that is more.
const MAX_ELEMENTS: u64 = 1 << 24;
const MAX_ELEMENTS_PER_THREAD: u64 = 8;
/// An index this large is an unsigned one that has wrapped below zero, which no size mends.
const WRAPPED_INDEX: u64 = 1 << 31;

/// A launch went past the end of memory whose size was a guess.
pub struct Overrun {
    pub guess: Guessable,
    /// The number of elements to try next, if there is a sensible one.
    pub next_size: Option<u64>,
    /// What to tell the user if no size will do.
    pub error: Box<EngineError>,
}

impl Overrun {
    /// `None` if the launch stayed in bounds, or if no guess is to blame.
    pub fn of_launch(plan: &Plan, report: &LaunchReport) -> Option<Overrun> {
        let mut faults = report.faults.iter();
        faults.find_map(|fault| Overrun::of_fault(plan, &report.context, fault))
    }

    fn of_fault(plan: &Plan, context: &Arc<LaunchContext>, fault: &Fault) -> Option<Overrun> {
        let Fault::OutOfBounds(access) = fault else {
            return None;
        };
        let allocation = access.allocation(context)?;
        let guess = match fault.buffer(context) {
            Some(buffer) if plan.buffers[buffer].guessed => Guessable::Buffer(buffer),
            _ => guessed_shared_size(plan, context.index, allocation.sized_by?)?,
        };
        // No size mends an index below zero.
        let offset = u64::try_from(access.pointer.offset()).ok()?;
        let needed = (offset + u64::from(access.bytes)).div_ceil(allocation.element_bytes?);
        if needed >= WRAPPED_INDEX {
            return None;
        }
        let size = needed.next_power_of_two();
        let max_size = MAX_ELEMENTS.max(MAX_ELEMENTS_PER_THREAD * context.shape().threads());
        Some(Overrun {
            guess,
            next_size: (size <= max_size).then_some(size),
            error: Box::new(EngineError::GuessOverrun {
                context: context.clone(),
                access: access.clone(),
                allocation: allocation.clone(),
                launch: plan.launches[context.index].text.clone(),
            }),
        })
    }
}

/// The guess that gave a shared array its size, if one did.
fn guessed_shared_size(plan: &Plan, launch: usize, sized_by: LaunchSize) -> Option<Guessable> {
    let planned = &plan.launches[launch];
    match sized_by {
        LaunchSize::LocalArgument(index) if planned.guessed_arguments.contains(&index) => {
            Some(Guessable::Local { launch, index })
        }
        LaunchSize::DynamicShared if planned.guessed_shared => {
            Some(Guessable::DynamicShared { launch })
        }
        _ => None,
    }
}
