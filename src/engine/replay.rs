//! Runs a plan once more on the simulator, for an observer that would slow every run if it were always on.

use std::sync::Arc;

use super::job::Job;
use crate::launch::Plan;
use crate::sim::{self, GlobalMemory, LaunchContext, Limits, Observer, PrintfBuffer, Schedule};
use crate::source::Result;

/// An observer that lasts through all the launches of a plan.
pub trait PlanObserver: Observer {
    fn launch_started(&mut self, context: &Arc<LaunchContext>);

    /// Learns what it needs of a launch without listening to all of it, if it can. Otherwise it changes nothing.
    fn take_shortcut(&mut self, _shortcut: Shortcut) -> bool {
        false
    }
}

/// A launch that is about to run under the default schedule, with fast paths allowed.
pub struct Shortcut<'a> {
    pub context: &'a LaunchContext,
    pub memory: &'a mut GlobalMemory,
    pub limits: &'a Limits,
    /// A later launch needs its results in `memory`.
    pub needs_results: bool,
}

/// Runs the launches until one stops. `plan` must not have run yet. Buffers keep their numbers as allocations.
pub fn replay(job: &Job, mut plan: Plan, observer: &mut impl PlanObserver) -> Result<()> {
    let mut memory = GlobalMemory::default();
    for index in 0..plan.buffers.len() {
        let bytes = std::mem::take(&mut plan.buffers[index].bytes);
        memory.allocate(plan.buffer_info(index), bytes);
    }
    let arch = Arc::new(plan.arch.clone());
    let allows_shortcuts = job.schedule == Schedule::InOrder && !job.limits.plain;
    for (index, call) in plan.calls().into_iter().enumerate() {
        let context = Arc::new(LaunchContext::new(index, call, arch.clone(), &memory)?);
        observer.launch_started(&context);
        let shortcut = Shortcut {
            context: &context,
            memory: &mut memory,
            limits: &job.limits,
            needs_results: index + 1 < plan.launches.len(),
        };
        if allows_shortcuts && observer.take_shortcut(shortcut) {
            continue;
        }
        let outcome = sim::run(
            &context,
            &mut memory,
            &mut PrintfBuffer::default(),
            job.limits.clone(),
            Some(observer),
            &job.schedule,
        );
        if outcome.stop.is_some() {
            break;
        }
    }
    Ok(())
}
