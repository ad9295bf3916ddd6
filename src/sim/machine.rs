//! One launch on one machine: blocks queue, become resident as occupancy allows, and retire.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

use super::block::Block;
use super::execute::{Quantum, Turn};
use super::memory::{Layout, Pointer};
use super::observer::Observer;
use super::printf::Output;
use super::schedule::Schedule;
use super::transfer::Memory;
use super::warp::{Path, State};
use crate::arch::Shape;
use crate::ir::{Kernel, Pc};
use crate::launch::Plan;
use crate::trace::Totals;

/// Resident blocks may take this much of the host's memory between them, unless they wait for each other.
const RESIDENT_BYTES: usize = 256 << 20;

#[derive(Clone, Debug)]
pub struct Limits {
    /// Warp instructions for each block.
    pub max_steps: u64,
    /// When to give up, unless the observer still waits for a block.
    pub deadline: Option<Instant>,
    /// Another thread sets this to stop the run.
    pub cancelled: Arc<AtomicBool>,
}

impl Limits {
    pub const DEFAULT_STEPS: u64 = 50_000_000;
}

impl Default for Limits {
    fn default() -> Self {
        Limits { max_steps: Self::DEFAULT_STEPS, deadline: None, cancelled: Arc::default() }
    }
}

/// One thread at one moment.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Place {
    pub block: u64,
    pub warp: u32,
    pub lane: u32,
    pub pc: Pc,
    /// How many statements its block had started.
    pub statements: u64,
}

/// Why a launch did not run to its end.
#[derive(Clone, Debug)]
pub enum Stop {
    OutOfBounds {
        place: Place,
        pointer: Pointer,
        bytes: u8,
    },
    Misaligned {
        place: Place,
        pointer: Pointer,
        alignment: u8,
    },
    Assertion(Place),
    StepLimit(Place),
    /// With every path that is left, and the number of blocks that never started.
    Deadlock {
        paths: Vec<(Place, Path)>,
        queued: u64,
    },
    OutOfTime,
}

/// What stays the same throughout a launch.
pub struct Setting<'a> {
    pub kernel: &'a Kernel,
    pub layout: &'a Layout,
    pub shape: Shape,
    pub warp_size: usize,
    pub independent: bool,
    pub limits: Limits,
    /// For each axis, each thread's coordinate. Padded, so that a whole bank of lanes can be read.
    pub thread_coordinates: [Vec<u32>; 3],
}

/// A path that may run.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Choice {
    /// An index into [`Machine::resident`].
    pub block: usize,
    pub warp: usize,
    pub pc: Pc,
}

pub struct Machine<'a> {
    pub(super) setting: Setting<'a>,
    buffers: &'a mut [Vec<u8>],
    texts: Vec<Vec<u8>>,
    output: &'a mut Output,
    observer: Option<&'a mut dyn Observer>,
    /// In the order in which they started.
    pub(super) resident: Vec<Block>,
    retired: Vec<Block>,
    /// One entry for each block that there is room for, naming its multiprocessor.
    room: VecDeque<u32>,
    started: u64,
    pub(super) backwards: bool,
    version: u64,
    totals: Totals,
    /// The instructions issued when memory last changed or a block last ended.
    last_progress: u64,
    until_clock: i64,
}

pub struct Outcome {
    pub totals: Totals,
    pub stop: Option<Stop>,
}

impl<'a> Machine<'a> {
    pub fn new(
        context: &super::Context<'a>,
        buffers: &'a mut [Vec<u8>],
        output: &'a mut Output,
        limits: Limits,
        observer: Option<&'a mut dyn Observer>,
    ) -> Machine<'a> {
        let Plan { arch, launches, .. } = context.plan;
        let shape = launches[context.launch].shape;
        let threads = shape.block.count();
        let per_multiprocessor = arch.occupancy(threads, context.plan.shared_bytes(context.launch)).0;
        let room = (0..per_multiprocessor)
            .flat_map(|_| 0..arch.multiprocessors)
            .take(shape.grid.count().min(1 << 20) as usize)
            .collect();
        let setting = Setting {
            kernel: context.kernel,
            layout: context.layout,
            shape,
            warp_size: arch.warp_size as usize,
            independent: arch.independent_threads,
            limits,
            thread_coordinates: std::array::from_fn(|axis| {
                (0..threads + 64).map(|thread| shape.block.locate(thread % threads)[axis]).collect()
            }),
        };
        Machine {
            setting,
            buffers,
            texts: context.layout.texts.clone(),
            output,
            observer,
            resident: Vec::new(),
            retired: Vec::new(),
            room,
            started: 0,
            backwards: false,
            version: 0,
            totals: Totals::default(),
            last_progress: 0,
            until_clock: 0,
        }
    }

    pub fn run(mut self, schedule: &Schedule) -> Outcome {
        let stop = schedule.drive(&mut self).err();
        Outcome { totals: self.totals, stop }
    }

    /// Starts the next block, if there is one and there is room for it.
    pub(super) fn admit(&mut self) -> bool {
        let Setting { kernel, layout, shape, warp_size, .. } = self.setting;
        let Some(multiprocessor) = (self.started < shape.grid.count()).then(|| self.room.pop_front()).flatten() else {
            return false;
        };
        let slot = self.resident.len();
        let mut block = self
            .retired
            .pop()
            .unwrap_or_else(|| Block::new(slot, kernel, layout, shape.block.count() as usize, warp_size));
        let index = if self.backwards { shape.grid.count() - 1 - self.started } else { self.started };
        block.start(index, shape.grid.locate(index), multiprocessor);
        block.watched =
            self.observer.as_mut().is_some_and(|observer| observer.block_started(index, block.slot, &block.warps));
        self.started += 1;
        self.resident.push(block);
        true
    }

    /// Starts up to `most` blocks in all, or as many as occupancy and the host's memory allow.
    pub(super) fn fill(&mut self, most: usize) {
        let Setting { kernel, layout, shape, warp_size, .. } = self.setting;
        let register_bytes =
            (kernel.registers[0] as usize * 4 + kernel.registers[1] as usize * 8) * 32usize.div_ceil(warp_size);
        let block_bytes =
            layout.shared_bytes + shape.block.count() as usize * (layout.private_bytes + register_bytes + 1);
        while self.resident.len() < most.min(RESIDENT_BYTES / block_bytes).max(1) && self.admit() {}
    }

    /// The paths of one warp that may run. Under lockstep its stack offers only one.
    pub(super) fn runnable(&mut self, block: usize, warp: usize, last_first: bool) -> Vec<Pc> {
        let warp = &mut self.resident[block].warps[warp];
        warp.wake_pollers(self.version);
        let mut pcs: Vec<Pc> = warp.runnable(self.setting.kernel, self.setting.independent).collect();
        pcs.sort_unstable_by_key(|&pc| if last_first { !pc } else { pc });
        pcs.truncate(if self.setting.independent { usize::MAX } else { 1 });
        pcs
    }

    /// Lets one path run. Whether its block then retired, which moves the later ones down.
    pub(super) fn advance(&mut self, choice: Choice, quantum: Quantum) -> Result<bool, Stop> {
        let block = &mut self.resident[choice.block];
        let (before, version) = (block.totals, self.version);
        let memory = Memory {
            layout: self.setting.layout,
            buffers: self.buffers,
            texts: &mut self.texts,
            shared: &mut block.shared,
        };
        let mut turn = Turn {
            setting: &self.setting,
            memory,
            version: &mut self.version,
            output: self.output,
            observer: self.observer.as_mut().filter(|_| block.watched).map(|observer| &mut **observer as _),
            block: block.index,
            slot: block.slot,
            coordinates: block.coordinates,
            totals: &mut block.totals,
            warp: &mut block.warps[choice.warp],
            pointers: [[0; 32]; 2],
        };
        let outcome = turn.run(choice.pc, quantum);
        let issued = block.totals.instructions - before.instructions;
        self.totals.instructions += issued;
        self.totals.statements += block.totals.statements - before.statements;
        self.totals.thread_instructions += block.totals.thread_instructions - before.thread_instructions;
        outcome?;
        block.current = choice.warp;
        let observer = self.observer.as_mut().filter(|_| block.watched).map(|observer| &mut **observer as _);
        block.settle(choice.warp, self.setting.kernel, self.setting.independent, observer);
        let has_ended = block.live_warps == 0;
        if has_ended {
            let block = self.resident.remove(choice.block);
            self.observer
                .as_mut()
                .filter(|_| block.watched)
                .into_iter()
                .for_each(|observer| observer.block_ended(block.index, block.slot));
            self.room.push_back(block.multiprocessor);
            self.retired.push(block);
        }
        if has_ended || self.version != version {
            self.last_progress = self.totals.instructions;
        }
        self.until_clock -= issued as i64 + 16;
        if self.until_clock < 0 {
            self.until_clock = 1 << 14;
            let Limits { deadline, cancelled, .. } = &self.setting.limits;
            let is_late = deadline.is_some_and(|deadline| Instant::now() > deadline)
                && !self.observer.as_ref().is_some_and(|observer| observer.awaits_block());
            if is_late || cancelled.load(Ordering::Relaxed) {
                return Err(Stop::OutOfTime);
            }
        }
        Ok(has_ended)
    }

    /// When no path can run: starts another block, or lets waiting loops go round again. False if the launch is over.
    pub(super) fn unblock(&mut self) -> Result<bool, Stop> {
        if self.admit() {
            return Ok(true);
        }
        let mut woke = false;
        let first_poller = self.paths().find(|(_, path)| matches!(path.state, State::Polling { .. }));
        for warp in self.resident.iter_mut().flat_map(|block| &mut block.warps) {
            woke |= warp.wake(|path| matches!(path.state, State::Polling { stuck: false, .. }).then_some(path.pc));
        }
        match first_poller {
            _ if self.resident.is_empty() => Ok(false),
            Some((place, _)) if self.totals.instructions - self.last_progress > self.setting.limits.max_steps => {
                Err(Stop::StepLimit(place))
            }
            _ if woke => Ok(true),
            _ => Err(Stop::Deadlock {
                paths: self.paths().collect(),
                queued: self.setting.shape.grid.count() - self.started,
            }),
        }
    }

    fn paths(&self) -> impl Iterator<Item = (Place, Path)> {
        let warps = self.resident.iter().flat_map(|block| block.warps.iter().map(move |warp| (block, warp)));
        warps.flat_map(|(block, warp)| {
            let place = |path: &Path| Place {
                block: block.index,
                warp: warp.index,
                lane: path.mask.trailing_zeros(),
                pc: path.pc,
                statements: block.totals.statements,
            };
            warp.paths.iter().map(move |path| (place(path), *path))
        })
    }
}
