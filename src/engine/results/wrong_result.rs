//! `wrong-result`: a buffer is not what was expected.

use super::pattern::Pattern;
use super::region::Region;
use super::writers::Writers;
use crate::check::wording::thread_name;
use crate::lang::scalar::Value;
use crate::launch::{Buffer, Expectation, Plan};
use crate::source::{count, grouped};
use crate::trace::{Finding, Kind, Label, Moment, Severity};

/// An error below this may well be that of the expected values, such as ones that were printed with few digits.
const SLIGHT_ERROR: f64 = 1e-3;

pub struct WrongResult<'a> {
    pub plan: &'a Plan,
    pub expectation: &'a Expectation,
    /// The elements that differ, in order. There is at least one.
    pub elements: Vec<u64>,
    pub pattern: Pattern,
    /// The first value that differs.
    pub actual: Value,
    pub expected: Value,
    /// As a share of the expected value.
    pub largest_error: Option<f64>,
    /// `None` if a fault made them too slow to find.
    pub writers: Option<Writers>,
    /// The checks found an error in the same run.
    pub follows_fault: bool,
}

impl WrongResult<'_> {
    pub fn to_finding(&self) -> Finding {
        let buffer = self.buffer();
        let first = self.elements[0];
        let mut finding = Finding::new(
            Kind::WrongResult,
            Severity::Error,
            self.message(),
            self.fix(),
        );
        finding.set_cell(&buffer.name, (first * buffer.element_bytes) as i64);
        if let Some(writers) = &self.writers {
            self.add_first_writer(writers, &mut finding);
            finding.notes.extend(self.note_on_writers(writers));
        }
        if let Some(error) = self.largest_error.filter(|&error| error < SLIGHT_ERROR)
            && self.expected.scalar.is_float()
        {
            finding.notes.push(format!(
                "the largest difference is {error:.1e} of the value. If the expected values are \
                 no more exact than that, pass `--tolerance {SLIGHT_ERROR:e}`"
            ));
        }
        finding
    }

    fn add_first_writer(&self, writers: &Writers, finding: &mut Finding) {
        let element = self.buffer().name_of(self.elements[0]);
        if let Some((context, thread)) = writers.of_first() {
            let name = thread_name(context, thread);
            let span = context.kernel.span(thread.pc);
            let line = context.line(thread.pc);
            finding
                .notes
                .push(format!("{name} wrote `{element}` last, on line {line}"));
            finding.add_label(Label::new(
                context.sources(),
                span,
                format!("writes {}", self.actual),
            ));
            finding.moment = Some(Moment {
                launch: context.index,
                block: thread.block,
                warp: thread.warp,
                step: thread.statements.saturating_sub(1),
            });
        } else {
            finding.notes.push(format!("no thread wrote `{element}`"));
            // With no write to point at, the expectation is the only place there is.
            let span = self.expectation.span.filter(|span| span.file == 0);
            finding.add_label(
                span.and_then(|span| Label::new(&self.plan.sources, span, "expected here".into())),
            );
        }
    }

    fn buffer(&self) -> &Buffer {
        &self.plan.buffers[self.expectation.buffer]
    }

    fn message(&self) -> String {
        let buffer = self.buffer();
        let element = buffer.name_of(self.elements[0]);
        let example = format!(
            "`{element}` is {}, but {} is expected",
            self.actual, self.expected
        );
        let cells = buffer.shape.count();
        if cells == 1 {
            return example;
        }
        let share = format!(
            "`{}` differs in {} of {}",
            buffer.name,
            grouped(self.elements.len() as u64),
            count(cells, "cell")
        );
        if self.elements.len() == 1 {
            return format!("{share}: {example}");
        }
        format!("{share}, and {}: {example}", self.pattern)
    }

    /// What the threads that wrote the wrong cells have in common.
    fn note_on_writers(&self, writers: &Writers) -> Option<String> {
        let wrong = self.elements.len() as u64;
        let unwritten = writers.unwritten();
        if unwritten > 1 {
            return Some(format!(
                "{} of the {} wrong cells were never written, and hold what they started with",
                grouped(unwritten),
                grouped(wrong)
            ));
        }
        let (context, _) = writers.of_first()?;
        let grid = context.shape().grid;
        let blocks = writers.blocks()?;
        let (&lowest, &highest) = (blocks.first()?, blocks.last()?);
        let whence = if wrong == 1 || blocks.len() as u64 == grid.count() {
            return None;
        } else if lowest == 1 && blocks.len() as u64 == grid.count() - 1 {
            "every block but the first".into()
        } else if lowest == grid.count() - 1 {
            "the last block alone".into()
        } else if lowest == highest {
            format!("block {} alone", grid.name(lowest))
        } else {
            format!("{} of the {}", blocks.len(), count(grid.count(), "block"))
        };
        Some(format!("the wrong cells come from {whence}"))
    }

    fn fix(&self) -> &'static str {
        let Some(writers) = self.writers.as_ref().filter(|_| !self.follows_fault) else {
            return "this may follow from the error above: mend that first";
        };
        let first_block = writers.blocks().and_then(|blocks| blocks.first());
        match self.pattern {
            Pattern::Transposed => {
                "swap the row and the column in one index: `row * columns + column`"
            }
            Pattern::Shifted { .. } => {
                "look for a `+ 1` or a `- 1` in an index, or for `<` where `<=` belongs"
            }
            _ if writers.unwritten() == self.elements.len() as u64 => {
                "make the threads cover the whole buffer: round the grid up, and check the guard \
                 and the index"
            }
            Pattern::Added(_) | Pattern::Multiplied(_) => {
                "check the value that the result starts from, and how often each term is taken"
            }
            _ if first_block == Some(&1) => {
                "the first block is right, so look for an index that leaves out the block's offset"
            }
            Pattern::In(Region::Outside { .. }) => "check what the threads at the edges read",
            _ => "open the file in the scope, and follow that thread back from its write",
        }
    }
}
