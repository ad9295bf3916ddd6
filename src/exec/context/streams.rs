//! The order between a process's streams and its host, as vector clocks, and the work that the host has not waited for.

use std::collections::{BTreeMap, VecDeque};
use std::ops::Range;

use crate::exec::findings::{Work, WorkAccess};
use crate::gpu::ByteSet;
use crate::source::Span;
use crate::trace::AccessKind;

pub type StreamId = u64;

/// Older work in a stream is forgotten, so that a program which never waits is not slowed without end.
const MOST_PENDING: usize = 64;

/// The work that comes before some moment.
#[derive(Clone, Debug, Default)]
pub struct Clock {
    /// For each stream, how much of its work.
    counts: BTreeMap<StreamId, u64>,
    /// When a real GPU would have done it all.
    pub(super) microseconds: f64,
}

impl Clock {
    /// A moment that comes after no work.
    pub(super) fn at(microseconds: f64) -> Clock {
        Clock {
            counts: BTreeMap::new(),
            microseconds,
        }
    }

    pub fn join(&mut self, other: &Clock) {
        self.microseconds = self.microseconds.max(other.microseconds);
        for (&stream, &count) in &other.counts {
            let known = self.counts.entry(stream).or_default();
            *known = count.max(*known);
        }
    }

    /// Whether it includes the work that `stream` had been given at `moment`.
    pub fn has_reached(&self, moment: &Clock, stream: StreamId) -> bool {
        self.counts.get(&stream) >= moment.counts.get(&stream)
    }

    fn includes(&self, stream: StreamId, number: u64) -> bool {
        self.counts
            .get(&stream)
            .is_some_and(|&count| count >= number)
    }
}

/// The bytes of an allocation that some work touches.
pub enum Touched {
    Run(Range<u64>),
    Scattered(ByteSet),
}

impl Touched {
    pub fn hull(&self) -> Range<u64> {
        match self {
            Touched::Run(run) => run.clone(),
            Touched::Scattered(bytes) => bytes.hull(),
        }
    }

    fn first_in(&self, run: Range<u64>) -> Option<u64> {
        let hull = self.hull();
        let both = run.start.max(hull.start)..run.end.min(hull.end);
        match self {
            Touched::Run(_) => both.clone().next(),
            Touched::Scattered(bytes) => bytes.first_in(both),
        }
    }

    fn first_shared(&self, other: &Touched) -> Option<u64> {
        match (self, other) {
            (Touched::Scattered(own), Touched::Scattered(other)) => own.first_shared(other),
            (Touched::Run(run), other) | (other, Touched::Run(run)) => other.first_in(run.clone()),
        }
    }
}

pub struct MemoryAccess {
    /// The address of the allocation.
    pub allocation: u64,
    pub kind: AccessKind,
    /// Where a kernel makes it.
    pub span: Option<Span>,
    /// It is atomic or `volatile`, and so may be a signal to the host.
    pub is_signal: bool,
    pub bytes: Touched,
}

struct PendingWork {
    /// Counts its stream's work, from 1.
    number: u64,
    work: Work,
    accesses: Vec<MemoryAccess>,
}

impl PendingWork {
    fn describe(&self, access: &MemoryAccess) -> WorkAccess {
        WorkAccess {
            work: self.work.clone(),
            kind: access.kind,
            span: access.span,
        }
    }
}

/// Two pieces of work that touch one byte in no fixed order.
pub struct Conflict {
    pub first: WorkAccess,
    pub second: WorkAccess,
    pub allocation: u64,
    pub offset: u64,
}

#[derive(Default)]
struct Stream {
    /// It takes turns with the default stream.
    is_blocking: bool,
    is_destroyed: bool,
    issued: u64,
    /// What its next work comes after, apart from what the host has waited for.
    clock: Clock,
    pending: VecDeque<PendingWork>,
}

#[derive(Default)]
pub struct Streams {
    streams: BTreeMap<StreamId, Stream>,
    created: u64,
}

impl Streams {
    /// CUDA's default stream, which waits for every blocking stream, and they for it.
    pub const DEFAULT: StreamId = 0;

    pub fn create(&mut self, is_blocking: bool) -> StreamId {
        self.created += 1;
        let stream = Stream {
            is_blocking,
            ..Stream::default()
        };
        self.streams.insert(self.created, stream);
        self.created
    }

    /// Its work goes on, and is forgotten once the host has waited for it.
    pub fn destroy(&mut self, id: StreamId) {
        self.streams.entry(id).or_default().is_destroyed = true;
    }

    /// Whether work in this stream could run beside another stream's.
    pub fn can_overlap(&self, id: StreamId) -> bool {
        let is_independent =
            |(&other, stream): (&StreamId, &Stream)| other != Self::DEFAULT && !stream.is_blocking;
        id != Self::DEFAULT || self.streams.iter().any(is_independent)
    }

    /// All that the stream's next work will come after. An event records this.
    pub fn clock(&self, id: StreamId) -> Clock {
        let is_blocking = self
            .streams
            .get(&id)
            .is_some_and(|stream| stream.is_blocking);
        let mut clock = Clock::default();
        for (&other, stream) in &self.streams {
            let takes_turns = if id == Self::DEFAULT {
                stream.is_blocking
            } else {
                is_blocking && other == Self::DEFAULT
            };
            if other == id || takes_turns {
                clock.join(&stream.clock);
            }
        }
        clock
    }

    /// All the work there has been.
    pub fn whole_clock(&self) -> Clock {
        let mut clock = Clock::default();
        for (&id, stream) in &self.streams {
            clock.counts.insert(id, stream.issued);
            clock.microseconds = clock.microseconds.max(stream.clock.microseconds);
        }
        clock
    }

    /// Makes the stream's later work come after `clock`.
    pub fn wait_in_stream(&mut self, id: StreamId, clock: &Clock) {
        self.streams.entry(id).or_default().clock.join(clock);
    }

    /// Adds work to a stream, and gives its first conflict with each other piece of work.
    pub(super) fn submit(
        &mut self,
        id: StreamId,
        work: Work,
        accesses: Vec<MemoryAccess>,
    ) -> Vec<Conflict> {
        let mut clock = self.clock(id);
        let stream = self.streams.entry(id).or_default();
        stream.issued += 1;
        clock.counts.insert(id, stream.issued);
        let new = PendingWork {
            number: stream.issued,
            work,
            accesses,
        };

        let mut conflicts = Vec::new();
        for (&other, stream) in self.streams.iter().filter(|&(&other, _)| other != id) {
            let unordered = stream
                .pending
                .iter()
                .filter(|old| !clock.includes(other, old.number));
            conflicts.extend(unordered.filter_map(|old| first_conflict(old, &new)));
        }

        let stream = self.streams.entry(id).or_default();
        stream.clock = clock;
        if !new.accesses.is_empty() {
            stream.pending.push_back(new);
        }
        if stream.pending.len() > MOST_PENDING {
            stream.pending.pop_front();
        }
        conflicts
    }

    /// The host has waited for `clock`, so all that it does from now on comes after that work.
    pub(super) fn retire(&mut self, clock: &Clock) {
        for (&id, stream) in &mut self.streams {
            stream
                .pending
                .retain(|work| !clock.includes(id, work.number));
            stream
                .clock
                .counts
                .retain(|&other, &mut count| !clock.includes(other, count));
        }
        self.streams
            .retain(|_, stream| !stream.is_destroyed || !stream.clock.counts.is_empty());
    }

    pub(super) fn pending_accesses(&self) -> impl Iterator<Item = &MemoryAccess> {
        let pending = self.streams.values().flat_map(|stream| &stream.pending);
        pending.flat_map(|work| &work.accesses)
    }

    /// The latest work not waited for that the host races with, if it reads or writes some bytes of an allocation.
    pub(super) fn racing_with_host(
        &self,
        allocation: u64,
        bytes: Range<u64>,
        is_write: bool,
    ) -> Option<WorkAccess> {
        let conflicts = |access: &&MemoryAccess| {
            access.allocation == allocation
                && !access.is_signal
                && (is_write || access.kind != AccessKind::Load)
                && access.bytes.first_in(bytes.clone()).is_some()
        };
        let mut pending = self
            .streams
            .values()
            .flat_map(|stream| stream.pending.iter().rev());
        pending.find_map(|work| Some(work.describe(work.accesses.iter().find(conflicts)?)))
    }
}

fn first_conflict(old: &PendingWork, new: &PendingWork) -> Option<Conflict> {
    for first in &old.accesses {
        for second in new
            .accesses
            .iter()
            .filter(|second| second.allocation == first.allocation)
        {
            let can_coexist = first.kind == second.kind && first.kind != AccessKind::Store;
            if !can_coexist && let Some(offset) = first.bytes.first_shared(&second.bytes) {
                return Some(Conflict {
                    first: old.describe(first),
                    second: new.describe(second),
                    allocation: first.allocation,
                    offset,
                });
            }
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::exec::site::CallSite;

    /// Whether a write of `bytes` in this stream races with anything.
    fn races(streams: &mut Streams, id: StreamId, bytes: Range<u64>) -> bool {
        let work = Work {
            site: CallSite::in_stack("copy".into(), Vec::new()),
            kernel: None,
        };
        let access = MemoryAccess {
            allocation: 1,
            kind: AccessKind::Store,
            span: None,
            is_signal: false,
            bytes: Touched::Run(bytes),
        };
        !streams.submit(id, work, vec![access]).is_empty()
    }

    #[test]
    fn two_streams_race_only_on_the_same_bytes() {
        let mut streams = Streams::default();
        let [one, two] = [true; 2].map(|is_blocking| streams.create(is_blocking));
        assert!(!races(&mut streams, one, 0..8));
        assert!(!races(&mut streams, one, 0..8));
        assert!(!races(&mut streams, two, 8..16));
        assert!(races(&mut streams, two, 7..9));
    }

    #[test]
    fn the_default_stream_orders_blocking_streams_and_no_others() {
        let mut streams = Streams::default();
        let [one, two, apart] = [true, true, false].map(|is_blocking| streams.create(is_blocking));
        assert!(!races(&mut streams, one, 0..8));
        assert!(!races(&mut streams, Streams::DEFAULT, 0..8));
        assert!(!races(&mut streams, two, 0..8));
        assert!(races(&mut streams, apart, 0..8));
    }

    #[test]
    fn an_event_orders_only_the_work_before_it() {
        let mut streams = Streams::default();
        let [one, two] = [false; 2].map(|is_blocking| streams.create(is_blocking));
        races(&mut streams, one, 0..8);
        let event = streams.clock(one);
        races(&mut streams, one, 8..16);
        streams.wait_in_stream(two, &event);
        assert!(!races(&mut streams, two, 0..8));
        assert!(races(&mut streams, two, 8..16));
    }

    #[test]
    fn a_wait_on_the_host_orders_everything_after_it() {
        let mut streams = Streams::default();
        let [one, two] = [false; 2].map(|is_blocking| streams.create(is_blocking));
        races(&mut streams, one, 0..8);
        assert!(streams.racing_with_host(1, 4..5, false).is_some());
        streams.retire(&streams.clock(one));
        assert!(streams.racing_with_host(1, 4..5, false).is_none());
        assert!(!races(&mut streams, two, 0..8));
    }
}
