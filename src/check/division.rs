//! `divide-by-zero`

use crate::ir::Reg;
use crate::sim::{LaunchContext, WarpEvent};
use crate::trace::{Finding, Kind, Mask, lanes};

pub struct Divisions<'a> {
    context: &'a LaunchContext,
    pub findings: Vec<Finding>,
}

impl<'a> Divisions<'a> {
    pub fn new(context: &'a LaunchContext) -> Self {
        Divisions {
            context,
            findings: Vec::new(),
        }
    }

    /// A divisor that has no value is another check's to report.
    pub fn check(&mut self, at: &WarpEvent, divisor: Reg, undefined: Mask) {
        let asked = at.mask & !undefined;
        let suspects = if divisor.is_wide() {
            asked
        } else {
            asked & !at.warp.registers.truths(divisor)
        };
        let Some(lane) = lanes(suspects).find(|&lane| at.warp.registers.get(divisor, lane) == 0)
        else {
            return;
        };
        if self
            .findings
            .iter()
            .all(|finding| finding.lines != [self.context.line(at.pc)])
        {
            let message = format!(
                "{} divides an integer by zero",
                self.context.thread(at.place(lane))
            );
            let finding = self.context.finding(
                Kind::DivideByZero,
                at.place(lane),
                message,
                "test the divisor first",
            );
            let finding =
                finding.note("a GPU does not stop here: it goes on with a meaningless value");
            self.findings
                .push(self.context.label(finding, at.pc, "the divisor is 0"));
        }
    }
}
