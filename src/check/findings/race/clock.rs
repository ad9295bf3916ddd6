//! The clocks of one block, which tell what its barriers and warp barriers have ordered.
//!
//! A block's time ticks at every barrier, warp barrier and fence. So an access that was made at a time before a
//! barrier's is ordered before whatever the threads of that barrier do next.

use std::collections::{BTreeMap, HashMap};
use std::ops::{Index, IndexMut};
use std::rc::Rc;

use crate::lang::builtins::{GLOBAL_FENCE, LOCAL_FENCE};
use crate::trace::{Mask, has_lane, lanes};

pub type Time = u32;

/// Which thread made an access, and at what time of its block.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Epoch {
    pub block: u64,
    pub thread: u32,
    pub time: Time,
}

/// Memory that several threads can see. The flags of a barrier or a fence choose which of these it orders.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum FenceSpace {
    Shared,
    Global,
}

impl FenceSpace {
    pub const ALL: [FenceSpace; 2] = [FenceSpace::Shared, FenceSpace::Global];
}

#[derive(Clone, Copy, Default, PartialEq)]
pub struct PerSpace<T> {
    shared: T,
    global: T,
}

impl<T> Index<FenceSpace> for PerSpace<T> {
    type Output = T;

    #[inline(always)]
    fn index(&self, space: FenceSpace) -> &T {
        match space {
            FenceSpace::Shared => &self.shared,
            FenceSpace::Global => &self.global,
        }
    }
}

impl<T> IndexMut<FenceSpace> for PerSpace<T> {
    fn index_mut(&mut self, space: FenceSpace) -> &mut T {
        match space {
            FenceSpace::Shared => &mut self.shared,
            FenceSpace::Global => &mut self.global,
        }
    }
}

/// The spaces that a barrier or a fence orders.
pub type FencedSpaces = PerSpace<bool>;

impl FencedSpaces {
    pub const BOTH: FencedSpaces = PerSpace {
        shared: true,
        global: true,
    };

    /// From flags such as OpenCL's `CLK_LOCAL_MEM_FENCE`.
    pub fn from_flags(flags: u64) -> FencedSpaces {
        PerSpace {
            shared: flags & u64::from(LOCAL_FENCE) != 0,
            global: flags & u64::from(GLOBAL_FENCE) != 0,
        }
    }

    fn iter(self) -> impl Iterator<Item = FenceSpace> {
        FenceSpace::ALL.into_iter().filter(move |&each| self[each])
    }
}

/// For each synchronisation variable, by its number, how many of its releases have been acquired.
///
/// Most are empty, and many threads hold the same one, so the map is shared until it changes.
#[derive(Clone, Default)]
pub struct VectorClock(Option<Rc<BTreeMap<usize, usize>>>);

impl VectorClock {
    /// Each variable, with its count of releases.
    pub fn entries(&self) -> impl Iterator<Item = (usize, usize)> {
        let entries = self.0.iter().flat_map(|counts| counts.iter());
        entries.map(|(&variable, &count)| (variable, count))
    }

    /// Raises the count of `variable` to at least `count`.
    pub fn advance(&mut self, variable: usize, count: usize) {
        let known = self.0.as_ref().and_then(|counts| counts.get(&variable));
        if known.is_none_or(|&known| known < count) {
            Rc::make_mut(self.0.get_or_insert_default()).insert(variable, count);
        }
    }

    /// Takes the greater count for each variable.
    pub fn join(&mut self, other: &VectorClock) {
        match (&self.0, &other.0) {
            (None, _) => self.clone_from(other),
            (Some(own), Some(theirs)) if Rc::ptr_eq(own, theirs) => {}
            _ => {
                for (variable, count) in other.entries() {
                    self.advance(variable, count);
                }
            }
        }
    }
}

/// The releases that one thread has seen since its block's last barrier.
#[derive(Clone, Default)]
pub struct ThreadClock {
    /// Those that a fence of each space has followed, and so that order its accesses to that space.
    pub acquired: PerSpace<VectorClock>,
    /// Those that its atomics have read, and that its next fence will acquire.
    pub pending: VectorClock,
}

impl ThreadClock {
    /// A barrier acts as a fence, and hands what each of its threads has seen to all the others.
    fn share_with(&self, all: &mut VectorClock) {
        all.join(&self.acquired.shared);
        all.join(&self.acquired.global);
        all.join(&self.pending);
    }

    pub fn pass_fence(&mut self, spaces: FencedSpaces) {
        for space in spaces.iter() {
            self.acquired[space].join(&self.pending);
        }
        if spaces == FencedSpaces::BOTH {
            self.pending = VectorClock::default();
        }
    }
}

/// The times before which the lanes of one warp are ordered after each other's accesses.
#[derive(Clone, Default)]
struct WarpClock {
    /// When all its lanes last met.
    whole: PerSpace<Time>,
    /// A square with a row for each later lane, and a column for each earlier one. It is empty until only some lanes
    /// have met.
    pairs: Vec<PerSpace<Time>>,
    /// By warp: the time before which named barriers have ordered its accesses. It is empty until one has.
    after_warps: Vec<Time>,
}

/// What one warp was ordered after within its block, at some moment.
#[derive(Clone)]
pub struct WarpSnapshot {
    warp: u32,
    warp_size: u32,
    last_barrier: PerSpace<Time>,
    clock: Rc<WarpClock>,
}

impl WarpSnapshot {
    /// The lanes that are ordered after what `thread` of the same block did in `space` at `time`.
    pub fn lanes_after(&self, thread: u32, time: Time, space: FenceSpace) -> Mask {
        if time < self.last_barrier[space] {
            return Mask::MAX;
        }
        let warp = thread / self.warp_size;
        let after_warp = self.clock.after_warps.get(warp as usize);
        if after_warp.is_some_and(|&after| time < after) {
            return Mask::MAX;
        }
        if warp != self.warp {
            return 0;
        }
        if time < self.clock.whole[space] {
            return Mask::MAX;
        }
        let earlier_lane = (thread % self.warp_size) as usize;
        let mut after = 1 << earlier_lane;
        for (lane, row) in self.clock.pairs.chunks(self.warp_size as usize).enumerate() {
            if time < row[earlier_lane][space] {
                after |= 1 << lane;
            }
        }
        after
    }

    /// The thread in one of its lanes.
    pub fn thread(&self, lane: usize) -> u32 {
        self.warp * self.warp_size + lane as u32
    }
}

/// The lanes of one warp meet at a warp barrier.
pub struct WarpBarrier {
    pub warp: u32,
    pub callers: Mask,
    /// The lanes that it names but that have exited. The callers are ordered after them too.
    pub exited: Mask,
    /// All the lanes that the warp has.
    pub present: Mask,
    pub spaces: FencedSpaces,
}

#[derive(Default)]
pub struct BlockClock {
    pub block: u64,
    pub now: Time,
    /// When the last barrier that fenced each space opened.
    pub last_barrier: PerSpace<Time>,
    /// The releases that its barriers have handed to all its threads.
    pub acquired: VectorClock,
    /// By thread. Only those that have read a synchronisation variable have one.
    pub threads: HashMap<u32, ThreadClock>,
    warp_size: u32,
    /// A snapshot shares its warp's clock until that changes.
    warps: Vec<Rc<WarpClock>>,
    /// For each named barrier that warps have come to: the times of each warp that it will hand to those that wait.
    named_barriers: HashMap<usize, Vec<Time>>,
}

impl BlockClock {
    pub fn new(block: u64, warps: usize, warp_size: u32) -> BlockClock {
        BlockClock {
            block,
            // No epoch has time 0, so a shadow word of 0 can mean "no access".
            now: 1,
            warp_size,
            warps: vec![Rc::default(); warps],
            ..BlockClock::default()
        }
    }

    pub fn snapshot(&self, warp: u32) -> WarpSnapshot {
        WarpSnapshot {
            warp,
            warp_size: self.warp_size,
            last_barrier: self.last_barrier,
            clock: self.warps[warp as usize].clone(),
        }
    }

    pub fn snapshot_of_thread(&self, thread: u32) -> WarpSnapshot {
        self.snapshot(thread / self.warp_size)
    }

    pub fn lane_of(&self, thread: u32) -> usize {
        (thread % self.warp_size) as usize
    }

    /// Whether program order, barriers or warp barriers put an access before what `thread` does next.
    pub fn orders(&self, earlier: Epoch, thread: u32, space: FenceSpace) -> bool {
        if earlier.block != self.block {
            return false;
        }
        let snapshot = self.snapshot_of_thread(thread);
        let after = snapshot.lanes_after(earlier.thread, earlier.time, space);
        has_lane(after, self.lane_of(thread))
    }

    pub fn pass_barrier(&mut self, spaces: FencedSpaces) {
        self.now += 1;
        for space in spaces.iter() {
            self.last_barrier[space] = self.now;
        }
        for thread in std::mem::take(&mut self.threads).into_values() {
            thread.share_with(&mut self.acquired);
        }
    }

    /// A warp comes to a named barrier, and if that opens it the `released` warps go on.
    pub fn reach_named_barrier(&mut self, warp: u32, id: usize, released: Option<&[u32]>) {
        self.now += 1;
        let times = self.named_barriers.entry(id).or_default();
        times.resize(self.warps.len(), 0);
        raise_times(times, &self.warps[warp as usize].after_warps);
        times[warp as usize] = self.now;
        let Some(released) = released else {
            return;
        };
        let times = std::mem::take(times);
        for &waiter in released {
            let clock = Rc::make_mut(&mut self.warps[waiter as usize]);
            clock.after_warps.resize(times.len(), 0);
            raise_times(&mut clock.after_warps, &times);
        }
    }

    pub fn pass_warp_barrier(&mut self, barrier: &WarpBarrier) {
        self.now += 1;
        let clock = Rc::make_mut(&mut self.warps[barrier.warp as usize]);
        for space in barrier.spaces.iter() {
            if barrier.callers | barrier.exited == barrier.present {
                clock.whole[space] = self.now;
            } else {
                clock.meet_in_part(barrier, space, self.now, self.warp_size as usize);
            }
        }
        self.share_releases(barrier);
    }

    /// Gives each caller of a warp barrier the releases that any of them has seen.
    fn share_releases(&mut self, barrier: &WarpBarrier) {
        let first_thread = barrier.warp * self.warp_size;
        let callers = lanes(barrier.callers).map(|lane| first_thread + lane as u32);
        let mut all = VectorClock::default();
        for thread in callers.clone() {
            if let Some(clock) = self.threads.get(&thread) {
                clock.share_with(&mut all);
            }
        }
        if all.0.is_none() {
            return;
        }
        let shared = ThreadClock {
            acquired: PerSpace {
                shared: all.clone(),
                global: all,
            },
            pending: VectorClock::default(),
        };
        for thread in callers {
            self.threads.insert(thread, shared.clone());
        }
    }
}

fn raise_times(times: &mut [Time], others: &[Time]) {
    for (time, &other) in times.iter_mut().zip(others) {
        *time = other.max(*time);
    }
}

impl WarpClock {
    /// The callers are ordered after each other from `now`, and after whatever any of them was ordered after.
    fn meet_in_part(&mut self, barrier: &WarpBarrier, space: FenceSpace, now: Time, size: usize) {
        self.pairs.resize(size * size, PerSpace::default());
        for earlier in 0..size {
            let cells = lanes(barrier.callers).map(|caller| caller * size + earlier);
            let time = if has_lane(barrier.callers | barrier.exited, earlier) {
                now
            } else {
                let known = cells.clone().map(|cell| self.pairs[cell][space]);
                known.max().unwrap_or(0)
            };
            for cell in cells {
                self.pairs[cell][space] = time;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::FenceSpace::{Global, Shared};
    use super::*;

    fn two_warps() -> BlockClock {
        BlockClock::new(0, 2, 32)
    }

    /// An access that `thread` makes now.
    fn access(clock: &BlockClock, thread: u32) -> Epoch {
        Epoch {
            block: clock.block,
            thread,
            time: clock.now,
        }
    }

    fn meet_in_warp_0(clock: &mut BlockClock, callers: Mask) {
        clock.pass_warp_barrier(&WarpBarrier {
            warp: 0,
            callers,
            exited: 0,
            present: u32::MAX.into(),
            spaces: FencedSpaces::BOTH,
        });
    }

    #[test]
    fn with_no_barrier_a_thread_follows_only_itself() {
        let clock = two_warps();
        let earlier = access(&clock, 3);
        let follows = |thread| clock.orders(earlier, thread, Shared);
        assert_eq!([3, 4, 35].map(follows), [true, false, false]);
    }

    #[test]
    fn a_barrier_orders_what_came_before_it_in_its_block_and_its_spaces() {
        let mut clock = two_warps();
        let before = access(&clock, 3);
        clock.pass_barrier(FencedSpaces::from_flags(LOCAL_FENCE.into()));
        assert!(clock.orders(before, 35, Shared));
        assert!(!clock.orders(before, 35, Global));
        assert!(!clock.orders(access(&clock, 3), 35, Shared));
        assert!(!clock.orders(Epoch { block: 1, ..before }, 35, Shared));
    }

    #[test]
    fn a_warp_barrier_orders_only_its_own_warp() {
        let mut clock = two_warps();
        let earlier = access(&clock, 3);
        meet_in_warp_0(&mut clock, u32::MAX.into());
        assert!(clock.orders(earlier, 31, Shared));
        assert!(!clock.orders(earlier, 32, Shared));
    }

    #[test]
    fn warp_barriers_of_some_lanes_order_transitively() {
        let mut clock = two_warps();
        let by_lane_0 = access(&clock, 0);
        let by_lane_2 = access(&clock, 2);
        meet_in_warp_0(&mut clock, 0b011);
        assert!(!clock.orders(by_lane_0, 2, Shared));
        meet_in_warp_0(&mut clock, 0b110);
        assert!(clock.orders(by_lane_0, 2, Shared));
        assert!(!clock.orders(by_lane_2, 0, Shared));
    }

    #[test]
    fn a_named_barrier_orders_those_that_wait_after_all_that_came() {
        let mut clock = BlockClock::new(0, 3, 32);
        let by_producer = access(&clock, 0);
        let by_consumer = access(&clock, 32);
        clock.reach_named_barrier(0, 1, None);
        let after_arrival = access(&clock, 0);
        clock.reach_named_barrier(1, 1, Some(&[1]));
        assert!(clock.orders(by_producer, 33, Shared));
        assert!(!clock.orders(by_producer, 64, Shared));
        assert!(!clock.orders(after_arrival, 33, Shared));
        assert!(!clock.orders(by_consumer, 0, Shared));
    }

    #[test]
    fn joining_vector_clocks_keeps_the_greater_counts() {
        let mut one = VectorClock::default();
        one.advance(0, 5);
        let mut other = one.clone();
        other.advance(1, 2);
        one.advance(0, 7);
        one.join(&other);
        assert_eq!(Vec::from_iter(one.entries()), [(0, 7), (1, 2)]);
        assert_eq!(Vec::from_iter(other.entries()), [(0, 5), (1, 2)]);
    }
}
