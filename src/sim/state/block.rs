//! A resident block: its warps, its shared memory and its barrier.

use crate::ir::{Kernel, Op};
use crate::sim::execution::observer::Observer;
use crate::sim::memory::layout::MemoryLayout;
use crate::sim::state::registers::Registers;
use crate::sim::state::warp::{PathState, Warp};
use crate::trace::{Mask, Totals, first_lanes};

pub struct Block {
    pub index: u64,
    pub slot: usize,
    pub coordinates: [u32; 3],
    pub multiprocessor: u32,
    pub warps: Vec<Warp>,
    pub shared: Vec<u8>,
    pub totals: Totals,
    pub extra_steps: u64,
    pub watched: bool,
    /// The warp that ran last.
    pub current: usize,
    pub live_warps: usize,
    /// The warps that hold up the barrier no longer, because they wait at it or have exited.
    arrived: usize,
    has_arrived: Vec<bool>,
}

impl Block {
    pub fn new(
        slot: usize,
        kernel: &Kernel,
        layout: &MemoryLayout,
        threads: usize,
        warp_size: usize,
    ) -> Block {
        let mut registers = Registers::new(kernel, warp_size);
        layout
            .fixed
            .iter()
            .for_each(|&(reg, bits)| registers.fill(reg, Mask::MAX, bits));
        let warp = |index: usize| {
            let lanes = warp_size.min(threads - index * warp_size);
            Warp::new(
                index as u32,
                first_lanes(lanes),
                registers.clone(),
                vec![0; layout.private_bytes * lanes],
            )
        };
        let warps: Vec<Warp> = (0..threads.div_ceil(warp_size)).map(warp).collect();
        Block {
            index: 0,
            slot,
            coordinates: [0; 3],
            multiprocessor: 0,
            has_arrived: vec![false; warps.len()],
            warps,
            shared: vec![0; layout.shared_bytes],
            totals: Totals::default(),
            extra_steps: 0,
            watched: false,
            current: 0,
            live_warps: 0,
            arrived: 0,
        }
    }

    /// Makes this the block with `index`. Nothing of the last one shows through.
    pub fn start(&mut self, index: u64, coordinates: [u32; 3], multiprocessor: u32) {
        (self.index, self.coordinates, self.multiprocessor) = (index, coordinates, multiprocessor);
        (self.totals, self.current, self.live_warps, self.arrived) =
            (Totals::default(), 0, self.warps.len(), 0);
        self.extra_steps = 0;
        self.has_arrived.fill(false);
        self.shared.fill(0);
        self.warps.iter_mut().for_each(Warp::start);
    }

    /// Notes that `warp` has run, and releases the barrier if it was the last to be awaited.
    ///
    /// Like the hardware's, this barrier only counts: by thread where threads are independent, and otherwise by warp.
    #[inline]
    pub fn settle(
        &mut self,
        warp: usize,
        kernel: &Kernel,
        independent: bool,
        observer: Option<&mut dyn Observer>,
    ) {
        let paths = &self.warps[warp].paths;
        let waiting = paths
            .iter()
            .filter(|path| path.state == PathState::AtBarrier)
            .count();
        if self.has_arrived[warp] || waiting < paths.len() && (independent || waiting == 0) {
            return;
        }
        self.has_arrived[warp] = true;
        self.arrived += 1;
        self.live_warps -= usize::from(paths.is_empty());
        if self.arrived == self.warps.len() && self.live_warps > 0 {
            observer
                .into_iter()
                .for_each(|observer| observer.barrier(self.slot, &self.warps));
            self.release(kernel);
        }
    }

    fn release(&mut self, kernel: &Kernel) {
        let mut counting = Vec::new();
        for (index, warp) in self.warps.iter().enumerate() {
            for path in warp
                .paths
                .iter()
                .filter(|path| path.state == PathState::AtBarrier)
            {
                if let Op::Barrier(barrier) = &kernel.ops[path.pc as usize] {
                    counting.extend(barrier.count.map(|(dst, test)| {
                        (
                            index,
                            dst,
                            path.mask,
                            (warp.registers.truths(test) & path.mask).count_ones(),
                        )
                    }));
                }
            }
        }
        let total: u32 = counting.iter().map(|(.., count)| count).sum();
        counting.into_iter().for_each(|(warp, dst, mask, _)| {
            self.warps[warp].registers.fill(dst, mask, total.into())
        });
        for (warp, has_arrived) in self.warps.iter_mut().zip(&mut self.has_arrived) {
            match &mut warp.paths[..] {
                [path] if path.state == PathState::AtBarrier => {
                    (path.pc, path.state) = (path.pc + 1, PathState::Ready)
                }
                _ => {
                    _ = warp
                        .wake(|path| (path.state == PathState::AtBarrier).then_some(path.pc + 1))
                }
            }
            *has_arrived = warp.live == 0;
        }
        self.arrived = self.warps.len() - self.live_warps;
    }
}
