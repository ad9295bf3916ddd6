//! Remembers, for each cell of memory, two of its reads, two of its writes and two of its atomics.
//!
//! One is the latest. The other is, of those not known to come before it, the one whose thread is furthest away. So
//! whoever comes next finds a stranger among the two, if any access was a stranger's.

use super::order::{Stamp, Time};

/// One access in 64 bits: from the top, block, time, thread, and which of the kernel's accesses it was. 0 is none.
pub type Record = u64;

const THREAD_BITS: u32 = 10;

#[derive(Clone, Copy)]
pub struct Packing {
    thread: u32,
    time: u32,
    block: u32,
}

impl Packing {
    pub fn new(accesses: usize, blocks: u64) -> Packing {
        let thread = accesses.next_power_of_two().ilog2();
        let time = thread + THREAD_BITS;
        let block_bits = blocks.min(1 << 26).next_power_of_two().ilog2().max(1);
        Packing {
            thread,
            time,
            block: (64 - block_bits).min(time + 32),
        }
    }

    /// Whether a record has room for this block and time.
    pub fn holds(self, block: u64, time: Time) -> bool {
        block >> (64 - self.block) == 0 && u64::from(time) >> (self.block - self.time) == 0
    }

    #[inline(always)]
    pub fn pack(self, stamp: Stamp, access: usize) -> Record {
        stamp.block << self.block
            | u64::from(stamp.time) << self.time
            | u64::from(stamp.thread) << self.thread
            | access as u64
    }

    pub fn unpack(self, record: Record) -> (Stamp, usize) {
        let field = |from: u32, to: u32| (record & ((1 << to) - 1)) >> from;
        let stamp = Stamp {
            block: record >> self.block,
            time: field(self.time, self.block) as Time,
            thread: field(self.thread, self.time) as u32,
        };
        (stamp, field(0, self.thread) as usize)
    }

    /// What a warp needs to judge most records at a glance.
    pub fn glance(self, block: u64, barrier: Time) -> Glance {
        let identity = u64::MAX << self.block | ((1 << THREAD_BITS) - 1) << self.thread;
        Glance {
            block: block << self.block,
            barrier: u64::from(barrier) << self.time,
            identity,
            lane: 1 << self.thread,
        }
    }
}

#[derive(Clone, Copy)]
pub struct Glance {
    block: u64,
    barrier: u64,
    identity: u64,
    /// What one lane further adds to a record.
    pub lane: u64,
}

impl Glance {
    /// 0 for no access, one before the last barrier, or the thread's own. Otherwise, the more the further away.
    #[inline(always)]
    pub fn distance(self, earlier: Record, own: Record) -> u64 {
        if (earlier == 0) | (earlier.wrapping_sub(self.block) < self.barrier) {
            0
        } else {
            (earlier ^ own) & self.identity
        }
    }
}

/// The two are kept apart, so that memory which one thread alone touches never pays for the second.
#[derive(Clone, Default)]
pub struct Plane {
    pub latest: Vec<Record>,
    pub other: Vec<Record>,
    pub has_others: bool,
}

impl Plane {
    #[inline(always)]
    pub fn remember(&mut self, cell: usize, own: Record, glance: Glance) {
        let latest = std::mem::replace(&mut self.latest[cell], own);
        let distance = glance.distance(latest, own);
        if distance > 0 && distance >= glance.distance(self.other[cell], own) {
            self.other[cell] = latest;
            self.has_others = true;
        }
    }

    #[inline(always)]
    pub fn is_quiet(&self, cell: usize, own: Record, glance: Glance) -> bool {
        self.latest.get(cell).is_none_or(|&latest| {
            glance.distance(latest, own) == 0
                && (!self.has_others || glance.distance(self.other[cell], own) == 0)
        })
    }
}

/// One allocation's records: by [`AccessKind`](crate::trace::AccessKind), each made when first needed.
#[derive(Clone, Default)]
pub struct Shadow {
    pub planes: [Plane; 3],
    /// A cell has `1 << shift` bytes: as many as the narrowest access so far.
    pub shift: u32,
}

impl Shadow {
    pub fn prepare(&mut self, plane: usize, alignment: u8, bytes: u64) {
        let shift = alignment.ilog2();
        if self.planes.iter().all(|plane| plane.latest.is_empty()) {
            self.shift = shift;
        } else if shift < self.shift {
            let parts = 1 << (self.shift - shift);
            for records in self
                .planes
                .iter_mut()
                .flat_map(|plane| [&mut plane.latest, &mut plane.other])
            {
                *records = records
                    .iter()
                    .flat_map(|&record| std::iter::repeat_n(record, parts))
                    .collect();
            }
            self.shift = shift;
        }
        if self.planes[plane].latest.is_empty() {
            let cells = bytes.div_ceil(1 << self.shift) as usize;
            self.planes[plane] = Plane {
                latest: vec![0; cells],
                other: vec![0; cells],
                has_others: false,
            };
        }
    }

    pub fn clear(&mut self) {
        for plane in &mut self.planes {
            plane.latest.fill(0);
            if std::mem::take(&mut plane.has_others) {
                plane.other.fill(0);
            }
        }
    }
}
