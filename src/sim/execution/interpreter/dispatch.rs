//! The interpreter: one warp's turn.

use crate::ir::{Op, Pc, Reg};
use crate::lang::builtins::Query;
use crate::sim::execution::interpreter::load_store::Targets;
use crate::sim::execution::observer::{Observer, WarpEvent};
use crate::sim::execution::printf::PrintfBuffer;
use crate::sim::execution::simd as vectors;
use crate::sim::memory::view::MemoryView;
use crate::sim::scheduling::machine::{Setting, Stop, ThreadPosition};
use crate::sim::state::registers::{BANK_LANES, each_lane};
use crate::sim::state::warp::{Path, PathState, Warp};
use crate::trace::{Mask, Totals, lanes};

/// A turn ends after about this many instructions: on a GPU, too, a busy warp does not keep the others waiting.
const LONGEST_TURN: u64 = 512;

/// How much a warp does before the schedule chooses again.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Quantum {
    /// All that it can, taking its first or its last path each time.
    Warp {
        last_first: bool,
    },
    /// One path, up to and including its next access to memory.
    Access,
    /// One path, through this many statements and up to the start of the next.
    Statements(u64),
    /// One lane, which waits for no other where paths rejoin.
    Lane(usize),
    Instruction,
}

pub struct Turn<'a> {
    pub setting: &'a Setting<'a>,
    pub memory: MemoryView<'a>,
    /// Counts the changes to shared and global memory.
    pub version: &'a mut u64,
    pub output: &'a mut PrintfBuffer,
    pub observer: Option<&'a mut dyn Observer>,
    pub block: u64,
    pub slot: usize,
    pub coordinates: [u32; 3],
    pub totals: &'a mut Totals,
    /// The steps that the block has taken beyond one for each instruction.
    pub extra_steps: &'a mut u64,
    pub warp: &'a mut Warp,
    /// The warps after it, where the schedule would give each its turn as the one before stops.
    pub later: std::slice::IterMut<'a, Warp>,
    pub targets: &'a mut Targets,
}

impl Turn<'_> {
    /// Runs the path that is ready at `pc`. Whether the turn was cut short only because it was long.
    pub fn run(&mut self, pc: Pc, quantum: Quantum) -> Result<bool, Stop> {
        match quantum {
            _ if self.setting.limits.plain => self.paths::<true>(pc, quantum),
            Quantum::Warp { .. }
                if self.observer.is_none() && self.setting.warp_size <= BANK_LANES =>
            {
                vectors::run(
                    #[inline(always)]
                    || self.paths::<false>(pc, quantum),
                )
            }
            _ => vectors::run(
                #[inline(always)]
                || self.paths::<true>(pc, quantum),
            ),
        }
    }

    /// Without `WATCHED` there is no observer, one bank of lanes, and no quantum but the whole turn.
    #[inline(always)]
    fn paths<const WATCHED: bool>(&mut self, mut pc: Pc, quantum: Quantum) -> Result<bool, Stop> {
        let mut end = self.totals.instructions + LONGEST_TURN;
        loop {
            self.path::<WATCHED>(pc, quantum, end)?;
            let Quantum::Warp { last_first } = quantum else {
                return Ok(false);
            };
            if let []
            | [
                Path {
                    state: PathState::AtBarrier,
                    ..
                },
            ] = self.warp.paths[..]
            {
                let Some(next) = self.later.next().filter(|_| !WATCHED) else {
                    return Ok(false);
                };
                let [
                    Path {
                        state: PathState::Ready,
                        pc: start,
                        ..
                    },
                ] = next.paths[..]
                else {
                    return Ok(false);
                };
                (self.warp, pc, end) = (next, start, self.totals.instructions + LONGEST_TURN);
                continue;
            }
            self.warp.wake_pollers(*self.version);
            let runnable = self
                .warp
                .runnable(self.setting.kernel, self.setting.independent);
            match if last_first {
                runnable.max()
            } else {
                runnable.min()
            } {
                Some(_) if self.totals.instructions > end => return Ok(true),
                Some(next) => pc = next,
                None => return Ok(false),
            }
        }
    }

    /// Runs one path until it splits, waits, exits or has had its quantum.
    #[inline(always)]
    fn path<const WATCHED: bool>(
        &mut self,
        mut pc: Pc,
        quantum: Quantum,
        end: u64,
    ) -> Result<(), Stop> {
        let (ops, code) = (&self.setting.kernel.ops[..], &*self.setting.code);
        let mut mask = self.warp.take(pc);
        if let (true, Quantum::Lane(lane)) = (WATCHED, quantum)
            && mask != 1 << lane
        {
            self.warp.park(Path {
                pc,
                mask: mask & !(1 << lane),
                state: PathState::Ready,
            });
            mask = 1 << lane;
        }
        let before = *self.totals;
        let state = loop {
            if !WATCHED {
                pc = self.sprint(pc, mask as u32, end);
            }
            let op = &ops[pc as usize];
            if WATCHED {
                let is_over = match quantum {
                    Quantum::Statements(count) => {
                        matches!(op, Op::Statement(_))
                            && self.totals.statements == before.statements + count
                    }
                    Quantum::Instruction => self.totals.instructions > before.instructions,
                    _ => false,
                };
                if is_over {
                    break PathState::Ready;
                }
                self.tell(pc, mask, |observer, at| observer.before(at));
            }
            if WATCHED && !op.is_mark() {
                self.totals.instructions += 1;
                self.totals.thread_instructions += u64::from(mask.count_ones());
            }
            match op {
                Op::Statement(_) => self.totals.statements += 1,
                Op::Join { .. }
                    if self.warp.paths.is_empty()
                        || WATCHED && matches!(quantum, Quantum::Lane(_)) => {}
                Op::Join { start } => {
                    self.warp.wake_pollers(*self.version);
                    mask |= self.warp.take(pc);
                    if self.warp.awaits(*start, pc) {
                        break PathState::Ready;
                    }
                }
                Op::Branch { test, target, .. } => {
                    let stay = self.warp.registers.truths(*test) & mask;
                    if stay == 0 {
                        pc = *target;
                        continue;
                    } else if stay != mask {
                        self.warp.park(Path {
                            pc: *target,
                            mask: mask & !stay,
                            state: PathState::Ready,
                        });
                        mask = stay;
                        if quantum != (Quantum::Warp { last_first: false }) {
                            pc += 1;
                            break PathState::Ready;
                        }
                    }
                }
                Op::Switch {
                    value,
                    cases,
                    default,
                } => {
                    self.switch(*value, cases, *default, mask);
                    return Ok(());
                }
                Op::Jump { target, .. } => {
                    pc = *target;
                    // Landing on an outer region's end must not skip the lanes that wait at an inner one.
                    if self.warp.paths.is_empty() {
                        continue;
                    } else {
                        break PathState::Ready;
                    }
                }
                Op::Repeat { target, deciding } => {
                    if self.totals.instructions + *self.extra_steps > self.setting.limits.max_steps
                    {
                        return Err(Stop::StepLimit(
                            self.place(pc, mask.trailing_zeros() as usize),
                        ));
                    }
                    let waits = deciding
                        .as_ref()
                        .and_then(|deciding| self.warp.end_lap(pc, mask, deciding, *self.version));
                    pc = *target;
                    match waits {
                        Some(state) => break state,
                        None if self.totals.instructions > end => break PathState::Ready,
                        None => continue,
                    }
                }
                Op::Exit { .. } => {
                    self.warp.live &= !mask;
                    if !self.warp.paths.is_empty() {
                        self.complete_meetings();
                    }
                    return Ok(());
                }
                Op::Barrier(_) => break PathState::AtBarrier,
                Op::Collective(call) => {
                    if !self.arrive(call, pc, mask) {
                        return Ok(());
                    }
                }
                Op::Load(access) => self.load::<WATCHED>(access, pc, mask)?,
                Op::Store(access) => self.store::<WATCHED>(access, pc, mask)?,
                Op::Atomic(atomic) => self.atomic::<WATCHED>(atomic, pc, mask)?,
                Op::Clear(object) | Op::UndefineMemory(object) => self.clear(*object, mask),
                // What an undefined variable holds must not depend on the block that ran before.
                Op::Undefine(regs) => regs
                    .iter()
                    .for_each(|&reg| self.warp.registers.fill(reg, mask, 0)),
                Op::Query { query, dst, axis } => self.query::<WATCHED>(*query, *dst, *axis, mask),
                Op::Print(arguments) => self.print(arguments, mask),
                Op::Assert(test) => {
                    if let Some(lane) = lanes(mask & !self.warp.registers.truths(*test)).next() {
                        return Err(Stop::Assertion(self.place(pc, lane)));
                    }
                }
                Op::Fence(..) | Op::Agree(_) => {}
                _ => {
                    *self.extra_steps += u64::from(code.extra_steps[pc as usize]);
                    self.compute::<WATCHED>(
                        &code.routines[code.stretches[0][pc as usize].routines.start..][..1],
                        mask,
                    )
                }
            }
            if WATCHED {
                self.tell(pc, mask, |observer, at| observer.after(at));
            }
            pc += 1;
            if WATCHED
                && quantum == Quantum::Access
                && matches!(op, Op::Load(_) | Op::Store(_) | Op::Atomic(_))
            {
                break PathState::Ready;
            }
        };
        self.warp.park(Path { pc, mask, state });
        Ok(())
    }

    #[inline(always)]
    fn compute<const WATCHED: bool>(&mut self, routines: &[vectors::Routine], mask: Mask) {
        for (bank, mask, _) in self.warp.registers.active::<WATCHED>(mask) {
            for routine in routines {
                routine(bank, mask);
            }
        }
    }

    fn switch(&mut self, value: Reg, cases: &[(u64, Pc)], default: Pc, mask: Mask) {
        for lane in lanes(mask) {
            let value = self.warp.registers.get(value, lane);
            let pc = cases
                .iter()
                .find(|(case, _)| *case == value)
                .map_or(default, |(_, pc)| *pc);
            self.warp.park(Path {
                pc,
                mask: 1 << lane,
                state: PathState::Ready,
            });
        }
    }

    #[inline(always)]
    fn query<const WATCHED: bool>(&mut self, query: Query, dst: Reg, axis: Reg, mask: Mask) {
        let (setting, warp, present) = (
            self.setting,
            self.warp.index as usize,
            self.warp.present.count_ones(),
        );
        let (shape, coordinates) = (setting.shape, self.coordinates);
        let answer = |axis: u64, lane: usize| {
            let along =
                |sizes: [u32; 3], beyond: u32| sizes.get(axis as usize).copied().unwrap_or(beyond);
            let thread = || {
                setting
                    .thread_coordinates
                    .get(axis as usize)
                    .map_or(0, |all| all[warp * setting.warp_size + lane])
            };
            match query {
                Query::ThreadIndex => thread(),
                Query::BlockIndex => along(coordinates, 0),
                Query::BlockSize => along(shape.block.0, 1),
                Query::GridSize => along(shape.grid.0, 1),
                Query::GlobalIndex => along(coordinates, 0)
                    .wrapping_mul(along(shape.block.0, 1))
                    .wrapping_add(thread()),
                Query::GlobalSize => along(shape.grid.0, 1).wrapping_mul(along(shape.block.0, 1)),
                Query::Dimensions => shape.rank() as u32,
                Query::Lane => lane as u32,
                Query::WarpIndex => warp as u32,
                Query::WarpSize => setting.warp_size as u32,
                Query::LanesInWarp => present,
                Query::WarpCount => shape.block.count().div_ceil(setting.warp_size as u64) as u32,
            }
        };
        for (bank, mask, first) in self.warp.registers.active::<WATCHED>(mask) {
            let common = bank.get(axis, 0);
            let values = match (query, setting.thread_coordinates.get(common as usize)) {
                _ if !axis.is_fixed() || query == Query::Lane || setting.limits.plain => {
                    each_lane(|lane| answer(bank.get(axis, lane), first + lane))
                }
                (Query::ThreadIndex | Query::GlobalIndex, Some(all)) => {
                    let threads = &all[warp * setting.warp_size + first..][..BANK_LANES];
                    let start = answer(common, first).wrapping_sub(threads[0]);
                    each_lane(|lane| start.wrapping_add(threads[lane]))
                }
                _ => [answer(common, first); BANK_LANES],
            };
            bank.write(dst, mask, values);
        }
    }

    #[inline(always)]
    pub(in crate::sim) fn tell(
        &mut self,
        pc: Pc,
        mask: Mask,
        event: impl FnOnce(&mut dyn Observer, WarpEvent),
    ) {
        if let Some(observer) = &mut self.observer {
            let (statements, op) = (
                self.totals.statements,
                &self.setting.kernel.ops[pc as usize],
            );
            event(
                *observer,
                WarpEvent {
                    block: self.block,
                    slot: self.slot,
                    statements,
                    warp: self.warp,
                    pc,
                    op,
                    mask,
                },
            );
        }
    }

    pub(in crate::sim) fn place(&self, pc: Pc, lane: usize) -> ThreadPosition {
        ThreadPosition {
            block: self.block,
            warp: self.warp.index,
            lane: lane as u32,
            pc,
            statements: self.totals.statements,
        }
    }
}
