//! `assert`: an assertion in the kernel is false, or so is what a call requires.

use crate::check::cause::{Cause, Explanation};
use crate::check::detector::FromStop;
use crate::check::wording::thread_name;
use crate::lang::builtins::Requirement;
use crate::sim::{LaunchContext, Limits, Stop, ThreadPosition};
use crate::trace::Kind;

#[derive(Clone, Debug)]
pub struct FailedAssertion {
    pub thread: ThreadPosition,
}

impl FromStop for FailedAssertion {
    fn from_stop(stop: &Stop, _: &LaunchContext, _: &Limits) -> Option<Self> {
        let Stop::Assertion(thread) = *stop else {
            return None;
        };
        Some(FailedAssertion { thread })
    }
}

impl Cause for FailedAssertion {
    fn kind(&self) -> Kind {
        Kind::Assert
    }

    fn position(&self) -> Option<ThreadPosition> {
        Some(self.thread)
    }

    fn explain(&self, context: &LaunchContext) -> Explanation {
        let thread = thread_name(context, self.thread);
        let span = context.kernel.span(self.thread.pc);
        match context
            .program()
            .requirement_at(context.launch.kernel, span)
        {
            None => Explanation::new(
                format!("an assertion fails in {thread}"),
                "open the file in the scope to see that thread's values",
            )
            .label(span, "this is false"),
            Some((function, Requirement::Body)) => Explanation::new(
                format!(
                    "{thread} calls `{}`, which is declared but has no body",
                    function.name
                ),
                "copy its definition here, or `#include` the file that has it",
            )
            .label(span, "it cannot go on from here"),
            Some((function, Requirement::Texture)) => Explanation::new(
                format!("{thread} gives `{}` a null texture", function.name),
                "pass the texture in the launch, as a parameter or a field of one",
            )
            .label(span, "it has no texels"),
            Some((function, Requirement::AlignedMatrix)) => Explanation::new(
                format!(
                    "{thread} gives `{}` a matrix whose rows are not aligned",
                    function.name
                ),
                "start the tile on a multiple of 32 bytes, and make the stride a multiple of 16 \
                 bytes: 8 halves, or 4 floats",
            )
            .label(span, "a GPU stops here with a misaligned address"),
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::check::testing::{TestKernel, facts};

    #[test]
    fn it_names_the_first_thread_in_which_the_assertion_is_false() {
        let kernel = TestKernel::cuda("assert(t < 37);").shape(1, 64);
        let thread = facts!(FailedAssertion, kernel).thread;
        assert_eq!((thread.warp, thread.lane), (1, 5));
        TestKernel::cuda("assert(t < 37);").assert_clean();
    }
}
