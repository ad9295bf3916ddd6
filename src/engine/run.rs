//! What running a job gives, on either the simulator or a device.

use super::buffer_coverage::BufferCoverage;
use super::note::RunNote;
use crate::lang::builtins::Intrinsic;
use crate::lang::scalar::Value;
use crate::launch::{Buffer, Plan};
use crate::trace::{Finding, Trace};

pub struct Run {
    pub plan: Plan,
    /// The bytes of each of the plan's buffers afterwards.
    pub results: Vec<Vec<u8>>,
    pub trace: Trace,
    /// For each of the plan's buffers, what the launches that may write it touched. Empty unless that was watched.
    pub(super) outputs: Vec<BufferCoverage>,
}

/// A scalar of a buffer that two runs left with different values.
pub struct Mismatch<'a> {
    pub buffer: &'a Buffer,
    /// Counts the buffer's scalars, not its elements.
    pub index: usize,
    pub own: Value,
    pub other: Value,
}

impl Run {
    /// Whether no launch stopped early. A device's run has no totals, and is made only of a kernel that ends.
    pub fn has_ended(&self) -> bool {
        let mut launches = self.trace.launches.iter();
        !self.trace.origin.is_simulated() || launches.all(|launch| launch.totals.is_some())
    }

    /// The warp instructions of all its launches. `None` if one did not run to its end.
    pub fn instructions(&self) -> Option<u64> {
        let launches = self.trace.launches.iter();
        launches.map(|each| Some(each.totals?.instructions)).sum()
    }

    pub(super) fn add_note(&mut self, note: RunNote) {
        self.trace.notes.push(note.to_string());
    }

    pub fn first_error(&self) -> Option<&Finding> {
        self.trace.findings.iter().find(|each| each.is_error())
    }

    pub fn uses_atomics(&self) -> bool {
        let is_atomic = |intrinsic| matches!(intrinsic, Intrinsic::Atomic(..));
        self.plan.uses(is_atomic)
    }

    /// Where `others`, the results of another run of the same plan, differ from these by more than rounding.
    pub fn mismatches<'a>(&'a self, others: &'a [Vec<u8>]) -> impl Iterator<Item = Mismatch<'a>> {
        let buffers = self.plan.buffers.iter();
        buffers
            .zip(self.results.iter().zip(others))
            .filter(|(buffer, (own, other))| buffer.shown && own != other)
            .flat_map(|(buffer, (own, other))| mismatches_in(buffer, own, other))
    }
}

fn mismatches_in<'a>(
    buffer: &'a Buffer,
    own: &'a [u8],
    other: &'a [u8],
) -> impl Iterator<Item = Mismatch<'a>> {
    let pairs = buffer.values(own).zip(buffer.values(other));
    pairs
        .enumerate()
        .filter(|&(_, (own, other))| !own.is_close_to(other))
        .map(move |(index, (own, other))| Mismatch {
            buffer,
            index,
            own,
            other,
        })
}
