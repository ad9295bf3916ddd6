//! Happens-before: which earlier accesses a thread is ordered after.
//!
//! Within a block, barriers and warp barriers give the order, and the block's clock knows it. Beyond them it takes a
//! chain of four: a fence, then an atomic write (the release), then an atomic read of the same address in the other
//! thread (the acquire), then a fence or a barrier there. This file follows those chains.

use std::collections::HashMap;

use super::clock::{BlockClock, Epoch, FenceSpace, FencedSpaces, Time, VectorClock, WarpSnapshot};
use crate::lang::builtins::FenceScope;
use crate::sim::Pointer;
use crate::trace::{Mask, has_lane, lanes};

/// Past this many releases and fences no more are kept, and any fence after an access is taken to order it.
const MAX_EVENTS: usize = 1 << 20;

/// Some lanes of a warp pass a fence.
struct Fence {
    warp: WarpSnapshot,
    lanes: Mask,
    time: Time,
    scope: FenceScope,
    spaces: FencedSpaces,
}

/// A thread writes a synchronisation variable.
struct Release {
    /// How many releases of the variable came before it, from any block.
    number: usize,
    warp: WarpSnapshot,
    lane: usize,
    time: Time,
}

/// An address that atomics have written after a fence, such as a lock or a flag.
#[derive(Default)]
struct SyncVariable {
    release_count: usize,
    /// By block, in the order of time.
    releases: HashMap<u64, Vec<Release>>,
    /// What its writers had themselves acquired, which makes the order transitive.
    inherited: VectorClock,
}

#[derive(PartialEq, Eq, Hash)]
struct SyncAddress {
    pointer: u64,
    /// Each block has shared memory of its own, behind the same pointers.
    block: Option<u64>,
}

impl SyncAddress {
    fn new(clock: &BlockClock, pointer: Pointer, space: FenceSpace) -> SyncAddress {
        SyncAddress {
            pointer: pointer.0,
            block: match space {
                FenceSpace::Shared => Some(clock.block),
                FenceSpace::Global => None,
            },
        }
    }
}

#[derive(Default)]
pub struct HappensBefore {
    /// By block, in the order of time.
    fences: HashMap<u64, Vec<Fence>>,
    /// A vector clock numbers these by their places here.
    variables: Vec<SyncVariable>,
    variable_at: HashMap<SyncAddress, usize>,
    events: usize,
}

impl HappensBefore {
    /// Until some thread has passed a fence, atomics order nothing.
    pub fn has_fences(&self) -> bool {
        !self.fences.is_empty()
    }

    fn is_full(&self) -> bool {
        self.events > MAX_EVENTS
    }

    /// The lanes of `mask` pass a fence.
    pub fn fence(
        &mut self,
        clock: &mut BlockClock,
        warp: u32,
        mask: Mask,
        scope: FenceScope,
        spaces: FencedSpaces,
    ) {
        clock.now += 1;
        self.events += 1;
        let snapshot = clock.snapshot(warp);
        for lane in lanes(mask) {
            if let Some(thread) = clock.threads.get_mut(&snapshot.thread(lane)) {
                thread.pass_fence(spaces);
            }
        }
        let is_full = self.is_full();
        let fences = self.fences.entry(clock.block).or_default();
        if is_full {
            fences.clear();
        }
        fences.push(Fence {
            warp: snapshot,
            lanes: mask,
            time: clock.now,
            scope,
            spaces,
        });
    }

    /// A thread reads an address atomically.
    pub fn acquire(&self, clock: &mut BlockClock, thread: u32, from: Pointer, space: FenceSpace) {
        let address = SyncAddress::new(clock, from, space);
        let Some(&number) = self.variable_at.get(&address) else {
            return;
        };
        let variable = &self.variables[number];
        let pending = &mut clock.threads.entry(thread).or_default().pending;
        pending.join(&variable.inherited);
        pending.advance(number, variable.release_count);
    }

    /// A thread writes an address atomically.
    pub fn release(&mut self, clock: &BlockClock, thread: u32, to: Pointer, space: FenceSpace) {
        if self.is_full() || !self.fences.contains_key(&clock.block) {
            return;
        }
        self.events += 1;
        let variable = self.variable_mut(SyncAddress::new(clock, to, space));
        let releases = variable.releases.entry(clock.block).or_default();
        releases.push(Release {
            number: variable.release_count,
            warp: clock.snapshot_of_thread(thread),
            lane: clock.lane_of(thread),
            time: clock.now,
        });
        variable.release_count += 1;
        variable.inherited.join(&clock.acquired);
        if let Some(own) = clock.threads.get(&thread) {
            for space in FenceSpace::ALL {
                variable.inherited.join(&own.acquired[space]);
            }
        }
    }

    fn variable_mut(&mut self, address: SyncAddress) -> &mut SyncVariable {
        let number = *self.variable_at.entry(address).or_insert_with(|| {
            self.variables.push(SyncVariable::default());
            self.variables.len() - 1
        });
        &mut self.variables[number]
    }

    /// Whether an earlier access to `space` happens before what `thread`, of the block of `clock`, does next.
    pub fn orders(
        &self,
        earlier: Epoch,
        clock: &BlockClock,
        thread: u32,
        space: FenceSpace,
    ) -> bool {
        if clock.orders(earlier, thread, space) {
            return true;
        }
        let fences = self.fences_since(earlier);
        if fences.is_empty() {
            return false;
        }
        if self.is_full() {
            return true;
        }
        let is_same_block = earlier.block == clock.block;
        let publishes_it = |release: &Release| {
            fences
                .iter()
                .take_while(|fence| fence.time <= release.time)
                .filter(|fence| is_same_block || fence.scope == FenceScope::Device)
                .any(|fence| fence.lies_between(earlier, space, release))
        };
        let own = clock.threads.get(&thread).map(|own| &own.acquired[space]);
        let vector_clocks = own.into_iter().chain([&clock.acquired]);
        vector_clocks
            .flat_map(VectorClock::entries)
            .flat_map(|(variable, count)| self.variables[variable].releases_since(earlier, count))
            .any(publishes_it)
    }

    /// The fences that the block of `earlier` has passed since then.
    fn fences_since(&self, earlier: Epoch) -> &[Fence] {
        let Some(fences) = self.fences.get(&earlier.block) else {
            return &[];
        };
        &fences[fences.partition_point(|fence| fence.time <= earlier.time)..]
    }
}

impl SyncVariable {
    /// Of its first `count` releases, those that the block of `earlier` has made since then.
    fn releases_since(&self, earlier: Epoch, count: usize) -> impl Iterator<Item = &Release> {
        let releases = self.releases.get(&earlier.block);
        let releases = releases.map_or(&[][..], Vec::as_slice);
        let first = releases.partition_point(|release| release.time <= earlier.time);
        releases[first..]
            .iter()
            .take_while(move |release| release.number < count)
    }
}

impl Fence {
    /// Whether it fences `space`, in a thread that is ordered after `access` and before `release`.
    fn lies_between(&self, access: Epoch, space: FenceSpace, release: &Release) -> bool {
        if !self.spaces[space] {
            return false;
        }
        let after_access = self.warp.lanes_after(access.thread, access.time, space);
        lanes(self.lanes & after_access).any(|lane| {
            let fencer = self.warp.thread(lane);
            // A barrier of either space hands a fence on to the thread that releases.
            FenceSpace::ALL.into_iter().any(|either| {
                let after_fence = release.warp.lanes_after(fencer, self.time, either);
                has_lane(after_fence, release.lane)
            })
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const FLAG: Pointer = Pointer(8);
    const OTHER_FLAG: Pointer = Pointer(16);

    /// What thread 0 of a block does.
    #[derive(Clone, Copy)]
    enum Event {
        Fence(FenceScope),
        Barrier,
        Release(Pointer),
        Acquire(Pointer),
    }
    use Event::{Acquire, Barrier, Release};
    const FENCE: Event = Event::Fence(FenceScope::Device);

    /// Whether an access at the start of the first block happens before the end of the last, if they run in turn.
    fn is_ordered(blocks: &[&[Event]]) -> bool {
        let space = FenceSpace::Global;
        let mut order = HappensBefore::default();
        let mut clock = BlockClock::default();
        for (events, block) in blocks.iter().zip(0..) {
            clock = BlockClock::new(block, 1, 32);
            for &event in *events {
                match event {
                    Event::Fence(scope) => order.fence(&mut clock, 0, 1, scope, FencedSpaces::BOTH),
                    Barrier => clock.pass_barrier(FencedSpaces::BOTH),
                    Release(flag) => order.release(&clock, 0, flag, space),
                    Acquire(flag) => order.acquire(&mut clock, 0, flag, space),
                }
            }
        }
        let access = Epoch {
            block: 0,
            thread: 0,
            time: 1,
        };
        order.orders(access, &clock, 0, space)
    }

    #[test]
    fn a_fence_a_release_an_acquire_and_a_fence_or_barrier_order_two_blocks() {
        assert!(is_ordered(&[
            &[FENCE, Release(FLAG)],
            &[Acquire(FLAG), FENCE]
        ]));
        assert!(is_ordered(&[
            &[FENCE, Release(FLAG)],
            &[Acquire(FLAG), Barrier]
        ]));
    }

    #[test]
    fn each_link_of_the_chain_is_needed_in_its_place() {
        assert!(!is_ordered(&[
            &[Release(FLAG), FENCE],
            &[Acquire(FLAG), FENCE]
        ]));
        assert!(!is_ordered(&[
            &[FENCE, Release(FLAG)],
            &[FENCE, Acquire(FLAG)]
        ]));
        assert!(!is_ordered(&[
            &[FENCE, Release(FLAG)],
            &[Acquire(OTHER_FLAG), FENCE]
        ]));
    }

    #[test]
    fn a_block_fence_publishes_nothing_to_another_block() {
        let block_fence = Event::Fence(FenceScope::Block);
        assert!(!is_ordered(&[
            &[block_fence, Release(FLAG)],
            &[Acquire(FLAG), FENCE]
        ]));
    }

    #[test]
    fn the_order_passes_through_a_third_block() {
        assert!(is_ordered(&[
            &[FENCE, Release(FLAG)],
            &[Acquire(FLAG), FENCE, Release(OTHER_FLAG)],
            &[Acquire(OTHER_FLAG), FENCE],
        ]));
    }
}
