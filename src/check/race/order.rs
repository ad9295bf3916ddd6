//! Happens-before: which earlier accesses a thread is ordered after.
//!
//! Each block has a clock that ticks at every barrier, warp barrier and fence. Within a block, barriers and warp
//! barriers give the order. Beyond them it takes a fence, then an atomic, then an atomic on the same address in the
//! other thread, then a fence or a barrier there.

use std::collections::{BTreeMap, HashMap};
use std::rc::Rc;

use crate::lang::builtins::FenceScope;
use crate::trace::{Mask, lanes};

pub type Time = u32;

/// Past this many releases and fences, any fence after an access is taken to order it.
const MAX_EVENTS: usize = 1 << 20;

/// A barrier's flags choose which of these it orders.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Space {
    Shared,
    Global,
}

/// Who made an access, and when.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Stamp {
    pub block: u64,
    pub thread: u32,
    pub time: Time,
}

/// For each space, the time before which a warp's lanes know each other's accesses.
#[derive(Clone, Default)]
struct WarpClock {
    whole: [Time; 2],
    /// By observer and then by lane observed. Empty until only some lanes have met.
    pairs: Vec<[Time; 2]>,
}

/// What one warp is ordered after within its block, at some moment.
#[derive(Clone)]
struct View {
    warp: u32,
    barrier: [Time; 2],
    clock: Rc<WarpClock>,
}

/// For each channel, how many of its releases have been acquired.
#[derive(Clone, Default)]
struct Known(Option<Rc<BTreeMap<usize, usize>>>);

impl Known {
    fn entries(&self) -> impl Iterator<Item = (usize, usize)> {
        self.0
            .iter()
            .flat_map(|map| map.iter().map(|(channel, count)| (*channel, *count)))
    }

    fn add(&mut self, channel: usize, count: usize) {
        if self
            .0
            .as_ref()
            .and_then(|map| map.get(&channel))
            .is_none_or(|&known| known < count)
        {
            Rc::make_mut(self.0.get_or_insert_default()).insert(channel, count);
        }
    }

    fn merge(&mut self, other: &Known) {
        match (&self.0, &other.0) {
            (None, _) => self.clone_from(other),
            (Some(own), Some(theirs)) if Rc::ptr_eq(own, theirs) => {}
            _ => other
                .entries()
                .for_each(|(channel, count)| self.add(channel, count)),
        }
    }
}

struct Fence {
    view: View,
    mask: Mask,
    time: Time,
    scope: FenceScope,
    spaces: [bool; 2],
}

struct Release {
    number: usize,
    view: View,
    lane: usize,
    time: Time,
}

/// An address that atomics have written after a fence.
#[derive(Default)]
struct Channel {
    count: usize,
    by_block: HashMap<u64, Vec<Release>>,
    /// What its writers had themselves acquired.
    upstream: Known,
}

#[derive(Default)]
pub struct BlockClock {
    pub index: u64,
    pub now: Time,
    pub barrier: [Time; 2],
    warps: Vec<Rc<WarpClock>>,
    known: Known,
    /// By thread: what it has acquired for each space, and what it will have after a fence.
    threads: HashMap<u32, ([Known; 2], Known)>,
}

impl BlockClock {
    pub fn new(index: u64, warps: usize) -> BlockClock {
        BlockClock {
            index,
            now: 1,
            warps: vec![Rc::default(); warps],
            ..BlockClock::default()
        }
    }

    fn view(&self, warp: u32) -> View {
        View {
            warp,
            barrier: self.barrier,
            clock: self.warps[warp as usize].clone(),
        }
    }

    pub fn pass_barrier(&mut self, spaces: [bool; 2]) {
        self.now += 1;
        (0..2)
            .filter(|&space| spaces[space])
            .for_each(|space| self.barrier[space] = self.now);
        for (known, pending) in std::mem::take(&mut self.threads).into_values() {
            known
                .iter()
                .chain([&pending])
                .for_each(|each| self.known.merge(each));
        }
    }
}

pub struct Order {
    warp_size: u32,
    fences: HashMap<u64, Vec<Fence>>,
    /// By address, and for shared memory by block.
    channel_of: HashMap<(u64, Option<u64>), usize>,
    channels: Vec<Channel>,
    events: usize,
}

impl Order {
    pub fn new(warp_size: u32) -> Order {
        Order {
            warp_size,
            fences: HashMap::new(),
            channel_of: HashMap::new(),
            channels: Vec::new(),
            events: 0,
        }
    }

    pub fn has_fences(&self) -> bool {
        !self.fences.is_empty()
    }

    /// The lanes of `group` meet, after those of `gone` have exited.
    pub fn pass_warp_barrier(
        &self,
        block: &mut BlockClock,
        warp: u32,
        group: Mask,
        gone: Mask,
        present: Mask,
        spaces: [bool; 2],
    ) {
        block.now += 1;
        let (clock, size) = (
            Rc::make_mut(&mut block.warps[warp as usize]),
            self.warp_size as usize,
        );
        for space in (0..2).filter(|&space| spaces[space]) {
            if group | gone == present {
                clock.whole[space] = block.now;
                continue;
            }
            clock.pairs.resize(size * size, [0; 2]);
            for observed in 0..size {
                let latest = lanes(group)
                    .map(|lane| clock.pairs[lane * size + observed][space])
                    .max()
                    .unwrap_or(0);
                let time = if (group | gone) >> observed & 1 == 1 {
                    block.now
                } else {
                    latest
                };
                lanes(group).for_each(|lane| clock.pairs[lane * size + observed][space] = time);
            }
        }
        let threads = lanes(group).map(|lane| warp * self.warp_size + lane as u32);
        let mut all = Known::default();
        for (known, pending) in threads
            .clone()
            .filter_map(|thread| block.threads.get(&thread))
        {
            known
                .iter()
                .chain([pending])
                .for_each(|each| all.merge(each));
        }
        block.threads.extend(
            threads
                .filter(|_| all.0.is_some())
                .map(|thread| (thread, ([all.clone(), all.clone()], Known::default()))),
        );
    }

    pub fn fence(
        &mut self,
        block: &mut BlockClock,
        warp: u32,
        mask: Mask,
        scope: FenceScope,
        spaces: [bool; 2],
    ) {
        block.now += 1;
        self.events += 1;
        let fences = self.fences.entry(block.index).or_default();
        fences.truncate(if self.events > MAX_EVENTS {
            0
        } else {
            usize::MAX
        });
        fences.push(Fence {
            view: block.view(warp),
            mask,
            time: block.now,
            scope,
            spaces,
        });
        for lane in lanes(mask) {
            if let Some((known, pending)) = block
                .threads
                .get_mut(&(warp * self.warp_size + lane as u32))
            {
                (0..2)
                    .filter(|&space| spaces[space])
                    .for_each(|space| known[space].merge(pending));
                if spaces == [true; 2] {
                    *pending = Known::default();
                }
            }
        }
    }

    /// A thread reads an address atomically.
    pub fn acquire(&self, block: &mut BlockClock, thread: u32, address: u64, space: Space) {
        if let Some(&channel) = self
            .channel_of
            .get(&(address, (space == Space::Shared).then_some(block.index)))
        {
            let (_, pending) = block.threads.entry(thread).or_default();
            pending.merge(&self.channels[channel].upstream);
            pending.add(channel, self.channels[channel].count);
        }
    }

    /// A thread writes an address atomically.
    pub fn release(&mut self, block: &BlockClock, thread: u32, address: u64, space: Space) {
        if self.events > MAX_EVENTS || !self.fences.contains_key(&block.index) {
            return;
        }
        self.events += 1;
        let key = (address, (space == Space::Shared).then_some(block.index));
        let index = *self.channel_of.entry(key).or_insert(self.channels.len());
        self.channels
            .resize_with(self.channels.len().max(index + 1), Channel::default);
        let (channel, view) = (
            &mut self.channels[index],
            block.view(thread / self.warp_size),
        );
        let release = Release {
            number: channel.count,
            view,
            lane: (thread % self.warp_size) as usize,
            time: block.now,
        };
        channel
            .by_block
            .entry(block.index)
            .or_default()
            .push(release);
        channel.count += 1;
        channel.upstream.merge(&block.known);
        block
            .threads
            .get(&thread)
            .into_iter()
            .flat_map(|(known, _)| known)
            .for_each(|known| channel.upstream.merge(known));
    }

    /// The lanes of a view that are ordered after what `thread` of the same block did at `time`.
    fn followers(&self, view: &View, thread: u32, time: Time, space: Space) -> Mask {
        let (space, lane, size) = (
            space as usize,
            (thread % self.warp_size) as usize,
            self.warp_size as usize,
        );
        match view {
            _ if time < view.barrier[space] => Mask::MAX,
            _ if thread / self.warp_size != view.warp => 0,
            _ if time < view.clock.whole[space] => Mask::MAX,
            _ => view
                .clock
                .pairs
                .chunks(size)
                .zip(0..)
                .fold(1 << lane, |all, (row, observer)| {
                    all | Mask::from(time < row[lane][space]) << observer
                }),
        }
    }

    pub fn precedes(&self, earlier: Stamp, block: &BlockClock, thread: u32, space: Space) -> bool {
        let is_near = earlier.block == block.index;
        if is_near
            && self.followers(
                &block.view(thread / self.warp_size),
                earlier.thread,
                earlier.time,
                space,
            ) >> (thread % self.warp_size)
                & 1
                == 1
        {
            return true;
        }
        let Some(fences) = self.fences.get(&earlier.block) else {
            return false;
        };
        let fences = &fences[fences.partition_point(|fence| fence.time <= earlier.time)..];
        let publishes = |release: &Release| {
            let between = fences.iter().take_while(|fence| fence.time <= release.time);
            between
                .filter(|fence| {
                    fence.spaces[space as usize] && (is_near || fence.scope == FenceScope::Device)
                })
                .any(|fence| {
                    let mut fencers = lanes(
                        fence.mask
                            & self.followers(&fence.view, earlier.thread, earlier.time, space),
                    );
                    // The barrier that hands a fence on may be of either space.
                    let hands_on = |fencer: u32, space: Space| {
                        self.followers(&release.view, fencer, fence.time, space) >> release.lane & 1
                            == 1
                    };
                    fencers.any(|lane| {
                        [Space::Shared, Space::Global].into_iter().any(|space| {
                            hands_on(fence.view.warp * self.warp_size + lane as u32, space)
                        })
                    })
                })
        };
        let is_acquired = |(channel, count): (usize, usize)| {
            let releases = self.channels[channel]
                .by_block
                .get(&earlier.block)
                .map_or(&[][..], Vec::as_slice);
            let later =
                &releases[releases.partition_point(|release| release.time <= earlier.time)..];
            later
                .iter()
                .take_while(|release| release.number < count)
                .any(publishes)
        };
        let own = block
            .threads
            .get(&thread)
            .into_iter()
            .flat_map(|(known, _)| known[space as usize].entries());
        !fences.is_empty()
            && (self.events > MAX_EVENTS || own.chain(block.known.entries()).any(is_acquired))
    }
}
