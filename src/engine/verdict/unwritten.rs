//! `unwritten`: part of an output is never written, while the rest is.

use super::trial::Trial;
use crate::engine::buffer_coverage::BufferCoverage;
use crate::engine::results::Region;
use crate::launch::{Buffer, BufferShape, Launch, Plan};
use crate::source::{Span, count, grouped};
use crate::trace::{Finding, Kind, Label, Severity};

/// A kernel whose own tests leave out more than one cell in this many means to.
const MAX_SKIPPED_SHARE: u64 = 6;
/// The cells that are left out are listed to find their pattern, which for this many takes 64 MB.
const MAX_MISSING: usize = 1 << 23;

struct Unwritten<'a> {
    buffer: &'a Buffer,
    launch: &'a Launch,
    first_write: Span,
    /// That of the buffer, or of as much of it as the sizes account for.
    shape: BufferShape,
    /// In order. There is at least one.
    missing: Vec<u64>,
}

impl Trial {
    pub fn unwritten(&self) -> Vec<Finding> {
        let coverage = self.coverage.iter();
        coverage
            .flat_map(|coverage| find_unwritten(self.plan(), &coverage.buffers))
            .collect()
    }
}

pub fn find_unwritten(plan: &Plan, coverage: &[BufferCoverage]) -> Vec<Finding> {
    let buffers = plan.buffers.iter().zip(coverage).enumerate();
    // What is expected of a buffer says more than this can.
    let open = buffers.filter(|(id, _)| {
        plan.expectations
            .iter()
            .all(|expected| expected.buffer != *id)
    });
    let found = open.filter_map(|(_, (buffer, covered))| Unwritten::of(plan, buffer, covered));
    found.map(|unwritten| unwritten.to_finding(plan)).collect()
}

impl<'a> Unwritten<'a> {
    /// Many buffers are larger than they need be, so the code must give some sign that this one is to be filled.
    fn of(plan: &'a Plan, buffer: &'a Buffer, covered: &BufferCoverage) -> Option<Unwritten<'a>> {
        let (launch, first_write) = covered.first_write?;
        let launch = &plan.launches[launch];
        let inference = launch.inference.as_ref()?;
        let output = inference.output(&buffer.name);
        let whole = buffer.shape.count();
        let is_for_all = launch.shape.threads() <= whole || inference.has_extent(whole);
        let length = match output.nominal_bytes {
            Some(bytes) => whole.min(bytes / buffer.element_bytes),
            None if !buffer.guessed && output.spans_grid && is_for_all => whole,
            None => return None,
        };
        let starts_inside = launch
            .arguments
            .iter()
            .flat_map(|argument| argument.targets())
            .any(|(_, id, offset)| offset > 0 && plan.buffers[id].name == buffer.name);
        // A cell that is only read is an input.
        let missing: Vec<u64> = covered
            .untouched_elements(length)
            .take(MAX_MISSING + 1)
            .collect();
        if missing.is_empty()
            || missing.len() > MAX_MISSING
            || missing.len() as u64 == length
            || starts_inside
            || !output.is_written_by_position
            || (output.is_placed_by_caller && !output.is_dense)
        {
            return None;
        }
        let shape = if length == whole {
            buffer.shape.clone()
        } else {
            length.into()
        };
        let written = length - missing.len() as u64;
        let lacks_only_tail = missing[0] == written;
        let is_few = missing.len() as u64 * MAX_SKIPPED_SHARE <= length;
        // A grid that is as wide and as high as its output has a thread for every cell of it.
        let is_whole_grid = launch.shape.grid.rank() > 1 && output.nominal_bytes.is_some();
        let is_pattern = match Region::of(&missing, &shape) {
            Region::EveryNth { .. } => true,
            Region::Scattered => !is_whole_grid,
            _ => false,
        };
        let is_strided = is_pattern
            && written_range(&missing, length).is_none()
            && output.nominal_bytes.is_none_or(|_| !output.is_dense);
        // A buffer that nothing measures may have a border, and a guessed grid may just be too small.
        let is_measured = output.nominal_bytes.is_some()
            || inference.has_extent(whole)
            || launch.shape.threads() == whole;
        let is_grid_guessed = launch.host_span.is_none() && inference.grid_follows_sizes();
        if (!is_measured && !lacks_only_tail) || (is_grid_guessed && lacks_only_tail && !is_few) {
            return None;
        }
        // A kernel with no guard is for whole blocks, and the size that was assumed for its host may not fill them.
        let fills_blocks = length.is_multiple_of(launch.shape.block.count());
        if inference.grid_follows_sizes() && !inference.has_guard() && !fills_blocks {
            return None;
        }
        let is_meant = if output.has_position_test {
            !is_few || covered.is_read || output.nominal_bytes.is_none()
        } else {
            is_strided && !is_few
        };
        // A stencil leaves its border alone.
        let is_border = missing[0] == 0 && inference.reads_neighbours();
        (!is_meant && !is_border).then_some(Unwritten {
            buffer,
            launch,
            first_write,
            shape,
            missing,
        })
    }

    fn to_finding(&self, plan: &Plan) -> Finding {
        let mut finding = Finding::new(
            Kind::Unwritten,
            Severity::Warning,
            self.message(),
            self.fix(),
        );
        finding.add_label(Label::new(
            &plan.sources,
            self.first_write,
            "the rest is written here".into(),
        ));
        finding.set_cell(
            &self.buffer.name,
            (self.missing[0] * self.buffer.element_bytes) as i64,
        );
        finding
    }

    fn message(&self) -> String {
        let name = &self.buffer.name;
        let length = self.shape.count();
        let elements = count(length, "element");
        let element = |index| self.buffer.name_of(index);
        let first = element(self.missing[0]);
        if self.missing.len() == 1 {
            return format!("`{first}` is never written, though the rest of its {elements} are");
        }
        let missing = grouped(self.missing.len() as u64);
        match (
            Region::of(&self.missing, &self.shape),
            written_range(&self.missing, length),
        ) {
            (Region::Cells(cells), _)
                if cells.last - cells.first + 1 == self.missing.len() as u64 =>
            {
                format!(
                    "`{first}` to `{}` are never written: {missing} of its {elements}",
                    element(cells.last)
                )
            }
            (Region::Scattered | Region::Cells(_), Some((from, to))) => {
                format!(
                    "only `{}` to `{}` of its {elements} are written",
                    element(from),
                    element(to)
                )
            }
            (region, _) if region.is_telling() && !matches!(region, Region::Cells(_)) => {
                format!("nothing writes {region} of `{name}`: {missing} of its {elements}")
            }
            _ => format!(
                "{missing} of the {elements} of `{name}` are never written, from `{first}` on"
            ),
        }
    }

    fn fix(&self) -> String {
        let shape = self.launch.shape;
        let length = self.shape.count();
        let misses_the_end = self.missing.last() == Some(&(length - 1));
        let written = length - self.missing.len() as u64;
        if misses_the_end && written.is_multiple_of(shape.threads()) {
            let block = shape.block.0[0];
            return format!(
                "the launch has only {}: round the grid up, as in `(n + {}) / {block}` blocks, \
                 and guard with `if (i < n)`",
                count(shape.threads(), "thread"),
                block - 1
            );
        }
        "check the index and its guard: each thread's own is `blockIdx.x * blockDim.x + \
         threadIdx.x`, or `get_global_id(0)`"
            .into()
    }
}

/// The first and the last cell that are not missing, if none between them is.
fn written_range(missing: &[u64], length: u64) -> Option<(u64, u64)> {
    let before = missing
        .iter()
        .zip(0..)
        .take_while(|&(&cell, index)| cell == index)
        .count();
    let written = length - missing.len() as u64;
    let first = before as u64;
    missing
        .get(before)
        .is_none_or(|&next| next == first + written)
        .then(|| (first, first + written - 1))
}
