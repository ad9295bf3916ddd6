//! When a real GPU would do each piece of a program's work, in microseconds from the first call.
//!
//! A piece starts once the host has asked for it, its stream has reached it and its engine is free. So copies overlap
//! kernels just where the program's streams let them.

use super::streams::Clock;

/// Work that the host does between two calls counts if it takes longer than this. Less is hidden by the calls
/// themselves, and leaving it out lets a program's times repeat exactly.
const LEAST_HOST_MICROSECONDS: f64 = 100.0;

/// The parts of a GPU that work at the same time.
#[derive(Clone, Copy)]
pub enum Engine {
    Multiprocessors,
    CopyToDevice,
    CopyToHost,
}

#[derive(Clone, Copy)]
pub struct Cost {
    pub engine: Engine,
    pub microseconds: f64,
    /// How much of the engine it needs. A kernel of a few blocks leaves room for another stream's.
    pub share: f64,
}

impl Cost {
    pub const NONE: Cost = Cost::whole(Engine::Multiprocessors, 0.0);

    pub const fn whole(engine: Engine, microseconds: f64) -> Cost {
        Cost {
            engine,
            microseconds,
            share: 1.0,
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Period {
    pub start: f64,
    pub end: f64,
}

#[derive(Default)]
pub struct Timeline {
    /// An estimate takes time, so launches get one only once the program has shown that it wants times.
    pub is_wanted: bool,
    /// Of the latest launch, copy or fill.
    pub latest: Period,
    host: f64,
    engine_free: [f64; 3],
}

impl Timeline {
    /// When the host makes the call in hand.
    pub fn now(&self) -> f64 {
        self.host
    }

    /// When an event that is recorded now, after the work in `clock`, would be reached.
    pub fn reached(&self, clock: &Clock) -> f64 {
        self.host.max(clock.microseconds)
    }

    pub(super) fn host_works(&mut self, microseconds: f64) {
        if microseconds > LEAST_HOST_MICROSECONDS {
            self.host += microseconds;
        }
    }

    pub(super) fn host_waits(&mut self, clock: &Clock) -> Period {
        let start = self.host;
        self.host = self.reached(clock);
        Period {
            start,
            end: self.host,
        }
    }

    pub(super) fn schedule(&mut self, after: &Clock, cost: Cost) -> Period {
        let ready = self.reached(after);
        let engine_free = &mut self.engine_free[cost.engine as usize];
        let start = ready.max(*engine_free);
        *engine_free = start + cost.microseconds * cost.share;
        self.latest = Period {
            start,
            end: start + cost.microseconds,
        };
        self.latest
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn end_of(timeline: &mut Timeline, after: f64, cost: Cost) -> f64 {
        timeline.schedule(&Clock::at(after), cost).end
    }

    #[test]
    fn a_copy_overlaps_a_kernel_but_not_another_copy() {
        let mut timeline = Timeline::default();
        let copy = Cost::whole(Engine::CopyToDevice, 10.0);
        let kernel = Cost::whole(Engine::Multiprocessors, 30.0);
        assert_eq!(end_of(&mut timeline, 0.0, copy), 10.0);
        assert_eq!(end_of(&mut timeline, 10.0, kernel), 40.0);
        assert_eq!(end_of(&mut timeline, 0.0, copy), 20.0);
        assert_eq!(end_of(&mut timeline, 20.0, kernel), 70.0);
    }

    #[test]
    fn small_kernels_in_two_streams_run_side_by_side() {
        let mut timeline = Timeline::default();
        let small = Cost {
            share: 0.1,
            ..Cost::whole(Engine::Multiprocessors, 100.0)
        };
        assert_eq!(end_of(&mut timeline, 0.0, small), 100.0);
        assert_eq!(end_of(&mut timeline, 0.0, small), 110.0);
    }

    #[test]
    fn the_hosts_own_work_and_its_waits_delay_what_it_asks_for_next() {
        let mut timeline = Timeline::default();
        timeline.host_works(5.0);
        timeline.host_works(500.0);
        assert_eq!(timeline.now(), 500.0);
        timeline.host_waits(&Clock::at(800.0));
        assert_eq!(end_of(&mut timeline, 0.0, Cost::NONE), 800.0);
    }
}
