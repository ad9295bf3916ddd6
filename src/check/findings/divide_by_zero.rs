//! `divide-by-zero`: the divisor of an integer division or remainder is 0.

use crate::check::cause::{Cause, Explanation};
use crate::check::detector::Detector;
use crate::check::taint::Taint;
use crate::check::wording::thread_name;
use crate::ir::{Op, Reg};
use crate::sim::{LaunchContext, ThreadPosition, WarpEvent};
use crate::trace::{Kind, lanes};

#[derive(Clone, Debug)]
pub struct DivideByZero {
    pub thread: ThreadPosition,
}

pub struct DivisionDetector<'a> {
    context: &'a LaunchContext,
    /// One for each line.
    found: Vec<DivideByZero>,
}

impl<'a> Detector<'a> for DivisionDetector<'a> {
    type Found = DivideByZero;

    fn new(context: &'a LaunchContext) -> Self {
        DivisionDetector {
            context,
            found: Vec::new(),
        }
    }

    #[inline(always)]
    fn before(&mut self, at: &WarpEvent, taint: &Taint) {
        if let Op::Binary { op, scalar, b, .. } = *at.op
            && op.divides()
            && !scalar.is_float()
        {
            self.check_divisor(at, b, taint);
        }
    }

    fn has_found_error(&self) -> bool {
        !self.found.is_empty()
    }

    fn finish(self) -> Vec<DivideByZero> {
        self.found
    }
}

impl DivisionDetector<'_> {
    fn check_divisor(&mut self, at: &WarpEvent, divisor: Reg, taint: &Taint) {
        let registers = &at.warp.registers;
        // An undefined divisor is reported as an undefined value, whatever the simulator holds for it.
        let mut suspects = at.mask & !taint.undefined_lanes(at, divisor);
        if !divisor.is_wide() {
            // A narrow register can be tested in all its lanes at once.
            suspects &= !registers.truths(divisor);
        }
        let Some(lane) = lanes(suspects).find(|&lane| registers.get(divisor, lane) == 0) else {
            return;
        };
        let line = self.context.line(at.pc);
        let is_known = |known: &DivideByZero| self.context.line(known.thread.pc) == line;
        if !self.found.iter().any(is_known) {
            let thread = at.place(lane);
            self.found.push(DivideByZero { thread });
        }
    }
}

impl Cause for DivideByZero {
    fn kind(&self) -> Kind {
        Kind::DivideByZero
    }

    fn position(&self) -> Option<ThreadPosition> {
        Some(self.thread)
    }

    /// A GPU does not trap on it.
    fn endangers_device(&self) -> bool {
        false
    }

    fn explain(&self, context: &LaunchContext) -> Explanation {
        let thread = thread_name(context, self.thread);
        Explanation::new(
            format!("{thread} divides an integer by zero"),
            "test the divisor first",
        )
        .label(context.kernel.span(self.thread.pc), "the divisor is 0")
        .note("a GPU does not stop here: it goes on with a meaningless value")
    }
}

#[cfg(test)]
mod tests {
    use crate::check::testing::{TestKernel, facts};
    use crate::trace::Kind;

    #[test]
    fn a_line_is_reported_once_for_its_first_thread() {
        let kernel = TestKernel::cuda("x[b * 32 + t] = 9 / (t - 5) + 9L % (t - 7L);").shape(2, 32);
        let thread = facts!(DivideByZero, kernel).thread;
        assert_eq!((thread.block, thread.lane), (0, 5));
    }

    #[test]
    fn floats_and_idle_lanes_may_divide_by_zero() {
        TestKernel::cuda("y[t] = 1.0f / t > 0; if (t > 0) x[t] = 9 / t;").assert_clean();
    }

    #[test]
    fn an_undefined_divisor_is_reported_only_as_undefined() {
        let kernel = TestKernel::cuda("int d;\n x[t] = 9 / d;");
        assert_eq!(
            kernel.kinds_and_lines(),
            [(Kind::Uninitialized, vec![1, 2])]
        );
    }
}
