//! `step-limit`: a block runs for so long that its loop may never end.

use crate::check::cause::{Cause, Explanation};
use crate::check::detector::FromStop;
use crate::check::wording::thread_name;
use crate::sim::{LaunchContext, Limits, Stop, ThreadPosition};
use crate::source::grouped;
use crate::trace::Kind;

#[derive(Clone, Debug)]
pub struct StepLimit {
    /// A thread that is still in the loop.
    pub thread: ThreadPosition,
    pub max_steps: u64,
}

impl FromStop for StepLimit {
    fn from_stop(stop: &Stop, _: &LaunchContext, limits: &Limits) -> Option<Self> {
        let Stop::StepLimit(thread) = *stop else {
            return None;
        };
        Some(StepLimit {
            thread,
            max_steps: limits.max_steps,
        })
    }
}

impl Cause for StepLimit {
    fn kind(&self) -> Kind {
        Kind::StepLimit
    }

    fn position(&self) -> Option<ThreadPosition> {
        Some(self.thread)
    }

    fn explain(&self, context: &LaunchContext) -> Explanation {
        let thread = thread_name(context, self.thread);
        let steps = grouped(self.max_steps);
        Explanation::new(
            format!("{thread} is still in this loop after {steps} steps"),
            "check that the loop can end; if it is only long, raise `--max-steps`",
        )
        .label(context.kernel.span(self.thread.pc), "still going round")
    }
}

#[cfg(test)]
mod tests {
    use crate::check::testing::{TestKernel, facts};

    #[test]
    fn a_loop_that_outlasts_the_limit_is_blamed_in_a_thread_that_is_still_in_it() {
        let mut kernel = TestKernel::cuda("for (int i = 0; i != t; i += 2) x[t] = i;");
        kernel.job.limits.max_steps = 500;
        let fault = facts!(StepLimit, kernel);
        assert_eq!((fault.thread.lane, fault.max_steps), (1, 500));
    }
}
