//! One launch on one machine: blocks queue, become resident as occupancy allows, and retire.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::time::Instant;

use crate::arch::{Arch, Shape};
use crate::ir::{Kernel, Pc};
use crate::sim::execution::code::basic_block::Code;
use crate::sim::execution::interpreter::dispatch::{Quantum, Turn};
use crate::sim::execution::interpreter::load_store::Targets;
use crate::sim::execution::observer::Observer;
use crate::sim::execution::printf::PrintfBuffer;
use crate::sim::memory::layout::{MemoryLayout, Pointer};
use crate::sim::memory::view::{Buffers, MemoryView};
use crate::sim::scheduling::schedule::Schedule;
use crate::sim::state::block::Block;
use crate::sim::state::warp::{Path, PathState};

use crate::trace::{Offer, Timetable, Totals};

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
    /// How much of the running launch has ended, in thousandths, for another thread to show.
    pub progress: Arc<AtomicU64>,
    /// How many cores to use, or 0 for all.
    pub cores: usize,
    /// Takes no short cuts, so that a test can show that they change nothing.
    pub plain: bool,
}

impl Limits {
    pub const DEFAULT_STEPS: u64 = 50_000_000;
}

impl Default for Limits {
    fn default() -> Self {
        Limits {
            max_steps: Self::DEFAULT_STEPS,
            deadline: None,
            cancelled: Arc::default(),
            progress: Arc::default(),
            cores: 0,
            plain: false,
        }
    }
}

/// One thread at one moment.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct ThreadPosition {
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
        place: ThreadPosition,
        pointer: Pointer,
        bytes: u8,
    },
    Misaligned {
        place: ThreadPosition,
        pointer: Pointer,
        alignment: u8,
    },
    Assertion(ThreadPosition),
    StepLimit(ThreadPosition),
    /// With every path that is left, and the number of blocks that never started.
    Deadlock {
        paths: Vec<(ThreadPosition, Path)>,
        queued: u64,
    },
    OutOfTime,
    /// This pick of a manual schedule names lanes that cannot run.
    BadPick(crate::sim::scheduling::schedule::Pick),
}

/// What stays the same throughout a launch.
#[derive(Clone)]
pub struct Setting<'a> {
    pub code: Arc<Code>,
    pub kernel: &'a Kernel,
    pub layout: &'a MemoryLayout,
    pub arch: &'a Arch,
    pub launch: usize,
    /// What one block takes of its multiprocessor's shared memory.
    pub shared_bytes: u64,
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
    pub(in crate::sim) setting: Setting<'a>,
    buffers: Buffers<'a>,
    texts: Vec<Vec<u8>>,
    targets: Box<Targets>,
    /// The block before which it stops.
    end: u64,
    output: &'a mut PrintfBuffer,
    observer: Option<&'a mut dyn Observer>,
    /// In the order in which they started.
    pub(in crate::sim) resident: Vec<Block>,
    retired: Vec<Block>,
    /// One entry for each block that there is room for, naming its multiprocessor.
    room: VecDeque<u32>,
    pub(in crate::sim) started: u64,
    pub(in crate::sim) backwards: bool,
    /// A warp that stops hands over to the next, with no word to the schedule.
    pub(in crate::sim) hands_over: bool,
    pub(in crate::sim) version: u64,
    pub(in crate::sim) timetable: Option<Timetable>,
    pub(in crate::sim) offer: Option<Offer>,
    totals: Totals,
    /// The instructions issued when memory last changed or a block last ended.
    last_progress: u64,
    until_clock: i64,
}

#[derive(Default)]
pub struct Outcome {
    pub totals: Totals,
    pub stop: Option<Stop>,
    pub timetable: Option<Timetable>,
    pub offer: Option<Offer>,
}

impl<'a> Setting<'a> {
    pub fn new(context: &'a crate::sim::LaunchContext, limits: Limits) -> Setting<'a> {
        let kernel = &*context.kernel;
        let layout = &context.layout;
        let arch = &*context.arch;
        let shape = context.shape();
        let coordinate =
            |axis: usize, thread: u64| shape.block.locate(thread % shape.block.count())[axis];
        Setting {
            code: Arc::new(Code::new(kernel, layout, limits.plain)),
            kernel,
            layout,
            arch,
            launch: context.index,
            shared_bytes: context.launch.shared_bytes(),
            shape,
            warp_size: arch.warp_size as usize,
            independent: arch.independent_threads,
            limits,
            thread_coordinates: std::array::from_fn(|axis| {
                (0..shape.block.count() + 64)
                    .map(|thread| coordinate(axis, thread))
                    .collect()
            }),
        }
    }
}

impl<'a> Machine<'a> {
    /// A machine that runs `blocks`, the ones before them having ended.
    pub fn new(
        setting: Setting<'a>,
        blocks: Range<u64>,
        buffers: Buffers<'a>,
        output: &'a mut PrintfBuffer,
        observer: Option<&'a mut dyn Observer>,
    ) -> Machine<'a> {
        let per_multiprocessor = setting
            .arch
            .occupancy(setting.shape.block.count(), setting.shared_bytes)
            .0;
        let room = (0..per_multiprocessor)
            .flat_map(|_| 0..setting.arch.multiprocessors)
            .take((blocks.end - blocks.start).min(1 << 20) as usize)
            .collect();
        Machine {
            texts: setting.layout.texts.clone(),
            setting,
            buffers,
            targets: Box::default(),
            end: blocks.end,
            output,
            observer,
            resident: Vec::new(),
            retired: Vec::new(),
            room,
            started: blocks.start,
            backwards: false,
            hands_over: false,
            timetable: None,
            offer: None,
            version: 0,
            totals: Totals::default(),
            last_progress: 0,
            until_clock: 0,
        }
    }

    pub fn run(mut self, schedule: &Schedule) -> Outcome {
        let stop = schedule.drive(&mut self).err();
        Outcome {
            totals: self.totals,
            stop,
            timetable: self.timetable,
            offer: self.offer,
        }
    }

    /// Starts the next block, if there is one and there is room for it.
    pub(in crate::sim) fn admit(&mut self) -> bool {
        let Setting {
            kernel,
            layout,
            shape,
            warp_size,
            ..
        } = self.setting;
        let Some(multiprocessor) = (self.started < self.end)
            .then(|| self.room.pop_front())
            .flatten()
        else {
            return false;
        };
        let slot = self.resident.len();
        let mut block = self.retired.pop().unwrap_or_else(|| {
            Block::new(
                slot,
                kernel,
                layout,
                shape.block.count() as usize,
                warp_size,
            )
        });
        let index = if self.backwards {
            shape.grid.count() - 1 - self.started
        } else {
            self.started
        };
        block.start(index, shape.grid.locate(index), multiprocessor);
        block.watched = self
            .observer
            .as_mut()
            .is_some_and(|observer| observer.block_started(index, block.slot, &block.warps));
        self.started += 1;
        self.resident.push(block);
        true
    }

    /// Starts up to `most` blocks in all, or as many as occupancy and the host's memory allow.
    pub(in crate::sim) fn fill(&mut self, most: usize) {
        let Setting {
            kernel,
            layout,
            shape,
            warp_size,
            ..
        } = self.setting;
        let register_bytes = (kernel.registers[0] as usize * 4 + kernel.registers[1] as usize * 8)
            * 32usize.div_ceil(warp_size);
        let block_bytes = layout.shared_bytes
            + shape.block.count() as usize * (layout.private_bytes + register_bytes + 1);
        while self.resident.len() < most.min(RESIDENT_BYTES / block_bytes).max(1) && self.admit() {}
    }

    /// The paths of one warp that may run. Under lockstep its stack offers only one.
    pub(in crate::sim) fn runnable(
        &mut self,
        block: usize,
        warp: usize,
        last_first: bool,
    ) -> Vec<Pc> {
        let first = self.first_runnable(block, warp, last_first);
        match self.setting.independent {
            true => self.resident[block].warps[warp]
                .runnable(self.setting.kernel, true)
                .collect(),
            false => first.into_iter().collect(),
        }
    }

    #[inline]
    pub(in crate::sim) fn first_runnable(
        &mut self,
        block: usize,
        warp: usize,
        last_first: bool,
    ) -> Option<Pc> {
        let warp = &mut self.resident[block].warps[warp];
        match warp.paths[..] {
            [
                Path {
                    state: PathState::Ready,
                    pc,
                    ..
                },
            ] => return Some(pc),
            []
            | [
                Path {
                    state: PathState::AtBarrier,
                    ..
                },
            ] => return None,
            _ => {}
        }
        warp.wake_pollers(self.version);
        let pcs = warp.runnable(self.setting.kernel, self.setting.independent);
        if last_first { pcs.max() } else { pcs.min() }
    }

    /// Where the block with this index is among the resident ones, which must have started in index order.
    pub(in crate::sim) fn position(&self, index: u64) -> Option<usize> {
        self.resident
            .binary_search_by_key(&index, |block| block.index)
            .ok()
    }

    /// Lets one path run. Whether its block then retired, which moves the later ones down.
    pub(in crate::sim) fn advance(
        &mut self,
        choice: Choice,
        quantum: Quantum,
    ) -> Result<bool, Stop> {
        let block = &mut self.resident[choice.block];
        let (before, version) = (block.totals, self.version);
        let memory = MemoryView {
            layout: self.setting.layout,
            buffers: self.buffers.lend(),
            texts: &mut self.texts,
            shared: &mut block.shared,
        };
        let (warps, later) = block.warps.split_at_mut(choice.warp + 1);
        let later = if self.hands_over { later } else { &mut [] };
        let mut turn = Turn {
            setting: &self.setting,
            memory,
            version: &mut self.version,
            output: self.output,
            observer: self
                .observer
                .as_mut()
                .filter(|_| block.watched)
                .map(|observer| &mut **observer as _),
            block: block.index,
            slot: block.slot,
            coordinates: block.coordinates,
            totals: &mut block.totals,
            extra_steps: &mut block.extra_steps,
            warp: &mut warps[choice.warp],
            later: later.iter_mut(),
            targets: &mut self.targets,
        };
        let outcome = turn.run(choice.pc, quantum);
        let last = turn.warp.index as usize;
        let issued = block.totals.instructions - before.instructions;
        self.totals.instructions += issued;
        self.totals.statements += block.totals.statements - before.statements;
        self.totals.thread_instructions +=
            block.totals.thread_instructions - before.thread_instructions;
        let next = if self.backwards {
            block.warps.len() - 1
        } else {
            1
        };
        block.current = if outcome? {
            (last + next) % block.warps.len()
        } else {
            last
        };
        if !self.setting.arch.warps_take_turns {
            let warp = &mut block.warps[last];
            if warp
                .paths
                .iter()
                .any(|path| matches!(path.state, PathState::Polling { stuck: true, .. }))
            {
                return Err(Stop::Deadlock {
                    paths: self.paths().collect(),
                    queued: 0,
                });
            }
            warp.wake(|path| matches!(path.state, PathState::Polling { .. }).then_some(path.pc));
        }
        let observer = self
            .observer
            .as_mut()
            .filter(|_| block.watched)
            .map(|observer| &mut **observer as _);
        (choice.warp..last).for_each(|warp| {
            block.settle(warp, self.setting.kernel, self.setting.independent, None)
        });
        block.settle(
            last,
            self.setting.kernel,
            self.setting.independent,
            observer,
        );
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
            let Limits {
                deadline,
                cancelled,
                progress,
                ..
            } = &self.setting.limits;
            progress.store(
                (self.started - self.resident.len() as u64) * 1000
                    / self.setting.shape.grid.count(),
                Ordering::Relaxed,
            );
            let is_late = deadline.is_some_and(|deadline| Instant::now() > deadline)
                && !self
                    .observer
                    .as_ref()
                    .is_some_and(|observer| observer.awaits_block());
            let is_full = matches!(&self.buffers, Buffers::Ahead(_, journal) if journal.bytes() > crate::sim::scheduling::parallel::JOURNAL_BYTES);
            if is_late || is_full || cancelled.load(Ordering::Relaxed) {
                return Err(Stop::OutOfTime);
            }
        }
        Ok(has_ended)
    }

    /// When no path can run: starts another block, or lets waiting loops go round again. False if the launch is over.
    pub(in crate::sim) fn unblock(&mut self) -> Result<bool, Stop> {
        if self.admit() {
            return Ok(true);
        }
        let mut woke = false;
        let first_poller = self
            .paths()
            .find(|(_, path)| matches!(path.state, PathState::Polling { .. }));
        for warp in self.resident.iter_mut().flat_map(|block| &mut block.warps) {
            woke |= warp.wake(|path| {
                matches!(path.state, PathState::Polling { stuck, version } if !stuck || version < self.version)
                    .then_some(path.pc)
            });
        }
        match first_poller {
            _ if self.resident.is_empty() => Ok(false),
            Some((place, _))
                if self.totals.instructions - self.last_progress
                    > self.setting.limits.max_steps =>
            {
                Err(Stop::StepLimit(place))
            }
            _ if woke => Ok(true),
            _ => Err(Stop::Deadlock {
                paths: self.paths().collect(),
                queued: self.setting.shape.grid.count() - self.started,
            }),
        }
    }

    fn paths(&self) -> impl Iterator<Item = (ThreadPosition, Path)> {
        let warps = self
            .resident
            .iter()
            .flat_map(|block| block.warps.iter().map(move |warp| (block, warp)));
        warps.flat_map(|(block, warp)| {
            let place = |path: &Path| ThreadPosition {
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
