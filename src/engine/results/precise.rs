//! Runs a kernel again with `double` for `float`. A difference that then goes away was only rounding.

use crate::engine::job::Job;
use crate::engine::run::Run;
use crate::engine::simulate::simulate_plan;
use crate::engine::simulator::Watch;
use crate::launch::Plan;

/// `start` is the job's plan before it has run. `None` if the kernel does not compile or run that way.
pub fn run_in_double(job: &Job, start: &Plan) -> Option<Run> {
    let mut job = job.simulated(Watch::default());
    job.input.defines.push("float=double".into());
    let mut plan = Plan::new(&job.input, &start.request).ok()?;
    if plan.buffers.len() != start.buffers.len() {
        return None;
    }
    for (wide, narrow) in plan.buffers.iter_mut().zip(&start.buffers) {
        if wide.value_count() != narrow.value_count() {
            return None;
        }
        wide.bytes = wide.convert(narrow, &narrow.bytes);
    }
    for launch in &mut plan.launches {
        launch.dynamic_shared *= 2;
    }
    let run = simulate_plan(&job, plan)?.run;
    run.has_ended().then_some(run)
}
