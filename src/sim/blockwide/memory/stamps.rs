//! A stamp says which thread of the block made an access, and when. It is made so that vector code can compare them.
//!
//! From the top, its bits hold the time, a flag for "several warps", the warp, a flag for "several lanes", and the
//! lane. The time ticks at each barrier and warp barrier, and is never 0.

use crate::sim::blockwide::doubt::Doubt;
use crate::sim::blockwide::threads::{MAX_WARPS, PerWarp};

pub type Stamp = u32;

/// As the writer of a cell: nothing has given it a value. As its reader: nothing has read it.
pub const NEVER: Stamp = 0;
/// As the writer of a cell: it had a value before the block started.
pub const BEFORE_BLOCK: Stamp = 1;
/// As the writer of a cell that cannot race: the block has written it.
pub const ANY_THREAD: Stamp = 2;

const SEVERAL_LANES: Stamp = 1 << 5;
const WARP_SHIFT: u32 = 6;
const SEVERAL_WARPS: Stamp = 1 << 11;
const TICK: Stamp = 1 << 12;
/// Vector code compares signed numbers in one instruction, so the top bit stays clear.
const LAST_STAMP: Stamp = Stamp::MAX >> 1;
/// The warp, with the flag for several.
const WARP_BITS: Stamp = TICK - (1 << WARP_SHIFT);

/// What is wrong with an access, as bits that vector code can gather with `|`.
pub type Hazards = u32;

pub const HARMFUL: Hazards = 1;
/// Nothing orders a store after another store by its own warp. That does no harm if their values agree.
pub const STORES_OF_ONE_WARP: Hazards = 2;
pub const STORES_OF_SEVERAL_WARPS: Hazards = 4;

#[inline(always)]
pub fn harmful_unless(is_safe: bool) -> Hazards {
    Hazards::from(!is_safe)
}

#[inline(always)]
fn is_before(stamp: Stamp, time: Stamp) -> bool {
    stamp.cast_signed() < time.cast_signed()
}

/// What a block's barriers have ordered in one kind of memory. Each time is kept as the least stamp that has it.
pub struct Clock {
    now: Stamp,
    last_barrier: Stamp,
    last_warp_barriers: PerWarp<Stamp>,
    /// The bits of a lane's number that go into its stamp.
    lane_bits: Stamp,
}

impl Clock {
    /// A warp's lanes go in the same order here as under the default schedule. So a race among them changes no
    /// result, and only the checks need to tell them apart.
    pub fn new(tells_lanes_apart: bool) -> Clock {
        Clock {
            lane_bits: if tells_lanes_apart {
                SEVERAL_LANES - 1
            } else {
                0
            },
            now: TICK,
            last_barrier: TICK,
            last_warp_barriers: [TICK; MAX_WARPS],
        }
    }

    fn tick(&mut self) -> Result<Stamp, Doubt> {
        self.now += TICK;
        if self.now > LAST_STAMP {
            return Err(Doubt::Unsupported);
        }
        Ok(self.now)
    }

    #[inline]
    pub fn pass_barrier(&mut self) -> Result<(), Doubt> {
        self.last_barrier = self.tick()?;
        Ok(())
    }

    /// All the lanes of a warp meet.
    pub fn pass_warp_barrier(&mut self, warp: usize) -> Result<(), Doubt> {
        // Warps that meet one after the other can share a tick, so long as each one's own time goes up.
        if self.last_warp_barriers[warp].max(self.last_barrier) == self.now {
            self.tick()?;
        }
        self.last_warp_barriers[warp] = self.now;
        Ok(())
    }

    #[inline(always)]
    pub fn of_warp(&self, warp: usize) -> WarpClock {
        let last_meeting = self.last_warp_barriers[warp].max(self.last_barrier);
        WarpClock {
            last_barrier: self.last_barrier,
            last_meeting,
            first_lane: last_meeting | (warp as Stamp) << WARP_SHIFT,
            lane_bits: self.lane_bits,
        }
    }
}

/// The rules for the accesses of one warp. Each takes a cell's stamps, and gives its hazards.
///
/// They use `&` and `|` on truths, since a branch would keep them from vectorising.
#[derive(Clone, Copy)]
pub struct WarpClock {
    last_barrier: Stamp,
    /// Its last barrier of either kind.
    last_meeting: Stamp,
    first_lane: Stamp,
    lane_bits: Stamp,
}

impl WarpClock {
    #[inline(always)]
    fn is_own_warp(self, stamp: Stamp) -> bool {
        (stamp ^ self.first_lane) & WARP_BITS == 0
    }

    /// Whether what `own` does now is ordered after the access with this stamp.
    #[inline(always)]
    fn follows(self, stamp: Stamp, own: Stamp) -> bool {
        let has_met_since = self.is_own_warp(stamp) & is_before(stamp, self.last_meeting);
        self.plainly_follows(stamp, own) | has_met_since
    }

    /// The same, where the access is its own or a block's barrier has come between.
    #[inline(always)]
    fn plainly_follows(self, stamp: Stamp, own: Stamp) -> bool {
        is_before(stamp, self.last_barrier) | (stamp == own)
    }

    /// The usual case of [`WarpClock::read`] and [`WarpClock::write`], in far fewer instructions: no other thread has
    /// touched the cell since the last barrier. In any other it gives a hazard, and leaves `stamp` for those to judge.
    #[inline(always)]
    pub fn touch_alone(self, lane: usize, stamp: &mut Stamp, other_kind: Stamp) -> Hazards {
        let own = self.stamp(lane);
        let is_alone = self.plainly_follows(*stamp, own) & self.plainly_follows(other_kind, own);
        *stamp = if is_alone { own } else { *stamp };
        harmful_unless(is_alone)
    }

    /// The stamp of a lane's access, which must also stand for an `earlier` one of its kind that it does not follow.
    #[inline(always)]
    fn merged(self, earlier: Stamp, own: Stamp) -> Stamp {
        let others = if self.is_own_warp(earlier) {
            SEVERAL_LANES
        } else {
            SEVERAL_WARPS
        };
        if self.follows(earlier, own) {
            own
        } else {
            own | others
        }
    }

    #[inline(always)]
    fn stamp(self, lane: usize) -> Stamp {
        self.first_lane | lane as Stamp & self.lane_bits
    }

    #[inline(always)]
    pub fn read(self, lane: usize, writer: Stamp, reader: &mut Stamp) -> Hazards {
        let own = self.stamp(lane);
        *reader = self.merged(*reader, own);
        harmful_unless(self.follows(writer, own))
    }

    #[inline(always)]
    pub fn write(self, lane: usize, writer: &mut Stamp, reader: Stamp) -> Hazards {
        let own = self.stamp(lane);
        *writer = self.merged(*writer, own);
        let in_warp = Hazards::from(*writer & SEVERAL_LANES != 0) * STORES_OF_ONE_WARP;
        let in_block = Hazards::from(*writer & SEVERAL_WARPS != 0) * STORES_OF_SEVERAL_WARPS;
        in_warp | in_block | harmful_unless(self.follows(reader, own))
    }

    /// An atomic leaves a writer of several warps. Only a barrier orders anything after it.
    #[inline(always)]
    pub fn update(self, writer: &mut Stamp, reader: Stamp) -> Hazards {
        let atomics = self.last_barrier | SEVERAL_WARPS;
        let earlier = std::mem::replace(writer, atomics);
        let follows_writer = (earlier < self.last_barrier) | (earlier == atomics);
        harmful_unless(follows_writer & (reader < self.last_barrier))
    }

    /// For a cell that only atomics touch. It is a hazard if the schedule decides which of two warps goes first.
    #[inline(always)]
    pub fn take_turn(self, writer: &mut Stamp) -> Hazards {
        let earlier = std::mem::replace(writer, self.first_lane);
        harmful_unless((earlier < self.last_barrier) | self.is_own_warp(earlier))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[derive(Clone, Copy)]
    enum Event {
        Read(usize),
        Write(usize),
        Atomic,
        Barrier,
        WarpBarrier(usize),
    }
    use Event::*;

    /// The hazards of these accesses to one cell. The numbers are those of threads, or of warps.
    fn hazards(mut clock: Clock, events: &[Event]) -> Hazards {
        let mut writer = BEFORE_BLOCK;
        let mut reader = NEVER;
        let mut hazards = 0;
        for &event in events {
            hazards |= match event {
                Read(thread) => clock
                    .of_warp(thread / 32)
                    .read(thread % 32, writer, &mut reader),
                Write(thread) => clock
                    .of_warp(thread / 32)
                    .write(thread % 32, &mut writer, reader),
                Atomic => clock.of_warp(0).update(&mut writer, reader),
                Barrier => harmful_unless(clock.pass_barrier().is_ok()),
                WarpBarrier(warp) => harmful_unless(clock.pass_warp_barrier(warp).is_ok()),
            };
        }
        hazards
    }

    fn is_safe(events: &[Event]) -> bool {
        hazards(Clock::new(true), events) == 0
    }

    #[test]
    fn unordered_stores_are_told_apart_and_all_must_come_before_a_read() {
        let of = |events: &[Event]| hazards(Clock::new(true), events);
        assert_eq!(of(&[Write(1), Write(2)]), STORES_OF_ONE_WARP);
        assert_eq!(
            of(&[Write(40), Write(2), Barrier, Read(2)]),
            STORES_OF_SEVERAL_WARPS
        );
        assert_eq!(
            of(&[Write(1), Write(2), Read(2)]),
            STORES_OF_ONE_WARP | HARMFUL
        );
    }

    #[test]
    fn without_checks_only_warps_race() {
        assert_eq!(
            hazards(Clock::new(false), &[Write(1), Read(2), Write(3)]),
            0
        );
        assert_eq!(hazards(Clock::new(false), &[Write(1), Read(32)]), HARMFUL);
    }

    #[test]
    fn a_thread_may_write_what_only_it_has_read() {
        assert!(is_safe(&[Read(5), Write(5), Read(5), Write(5)]));
        assert!(!is_safe(&[Read(4), Read(5), Read(5), Write(5)]));
        assert!(!is_safe(&[Write(4), Read(5)]));
    }

    #[test]
    fn a_warp_barrier_orders_only_its_own_warp() {
        assert!(is_safe(&[Read(1), Read(2), WarpBarrier(0), Write(3)]));
        assert!(!is_safe(&[
            Read(40),
            Read(2),
            WarpBarrier(0),
            WarpBarrier(1),
            Write(3)
        ]));
        assert!(!is_safe(&[
            WarpBarrier(1),
            WarpBarrier(0),
            Write(1),
            WarpBarrier(1),
            Write(2)
        ]));
        assert!(is_safe(&[Read(40), Read(2), Barrier, Write(3)]));
    }

    #[test]
    fn atomics_race_with_all_but_each_other() {
        assert!(is_safe(&[
            Write(0),
            Barrier,
            Atomic,
            Atomic,
            Barrier,
            Read(0)
        ]));
        assert!(!is_safe(&[Atomic, WarpBarrier(0), Read(0)]));
        assert!(!is_safe(&[Read(0), Atomic]));
    }
}
