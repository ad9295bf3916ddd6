//! The interpreter's main loop: which path of the warp runs, and what each instruction does to it.

use super::{Announcement, Interpreter, Quantum, TurnEnd};
use crate::ir::{Op, Pc, Reg};
use crate::sim::execution::simd::with_vectors;
use crate::sim::execution::stop::Stop;
use crate::sim::state::path::{Direction, Path, PathState, lowest_lane};
use crate::sim::state::registers::{CHUNK_LANES, ChunkMask};
use crate::sim::state::scoreboard::WarpClock;
use crate::trace::{Mask, Totals, lanes};

/// A turn ends after about this many instructions: on a GPU, too, a busy warp does not keep the others waiting.
const INSTRUCTIONS_PER_TURN: u64 = 512;

/// The path that is running, and how long it may go on.
struct RunningPath {
    pc: Pc,
    mask: Mask,
    quantum: Quantum,
    /// Once the block has issued more instructions than this, no loop goes round again.
    turn_end: u64,
}

/// What becomes of the running path after an instruction.
enum Continuation {
    /// It goes on to the next instruction.
    FallThrough,
    /// It goes on from its program counter, which has been set.
    Jumped,
    /// It is parked at its program counter, in this state.
    Park(PathState),
    /// Its lanes have exited, or have been parked already.
    Gone,
}

/// Where a `switch` sends a lane that has `value`.
pub fn switch_target(value: u64, cases: &[(u64, Pc)], default: Pc) -> Pc {
    let matching = cases.iter().find(|&&(case, _)| case == value);
    matching.map_or(default, |&(_, target)| target)
}

impl Interpreter<'_> {
    /// Runs a turn, starting with the path that is ready at `pc`.
    pub fn run(&mut self, pc: Pc, quantum: Quantum) -> Result<TurnEnd, Stop> {
        if !self.launch.uses_fast_paths {
            return self.run_paths::<false>(pc, quantum);
        }
        let is_fast = matches!(quantum, Quantum::Warp(_))
            && self.observer.is_none()
            && self.launch.clock_timings.is_none()
            && self.launch.warp_size <= CHUNK_LANES;
        if is_fast {
            with_vectors(
                #[inline(always)]
                || self.run_paths::<true>(pc, quantum),
            )
        } else {
            with_vectors(
                #[inline(always)]
                || self.run_paths::<false>(pc, quantum),
            )
        }
    }

    #[inline(always)]
    fn run_paths<const FAST: bool>(
        &mut self,
        mut pc: Pc,
        quantum: Quantum,
    ) -> Result<TurnEnd, Stop> {
        let mut turn_end = self.totals.instructions + INSTRUCTIONS_PER_TURN;
        loop {
            let path = self.resume::<FAST>(pc, quantum, turn_end);
            self.run_path::<FAST>(path)?;
            let Quantum::Warp(direction) = quantum else {
                return Ok(TurnEnd::Yielded);
            };
            if FAST && self.warp.has_exited_or_is_at_barrier() {
                let Some(start) = self.hand_over() else {
                    return Ok(TurnEnd::Yielded);
                };
                pc = start;
                turn_end = self.totals.instructions + INSTRUCTIONS_PER_TURN;
                continue;
            }
            let rules = self.launch.rules();
            let changes = *self.memory_changes;
            let Some(next) = self.warp.first_runnable(rules, direction, changes) else {
                return Ok(TurnEnd::Yielded);
            };
            if self.totals.instructions > turn_end {
                return Ok(TurnEnd::Preempted);
            }
            pc = next;
        }
    }

    /// Moves on to the next warp if that has just one path to run, and gives where the path is.
    #[inline(always)]
    fn hand_over(&mut self) -> Option<Pc> {
        let next = self.next_warps.next()?;
        let pc = next.converged_pc()?;
        self.warp = next;
        Some(pc)
    }

    /// Takes the lanes at `pc` that the quantum lets run.
    #[inline(always)]
    fn resume<const FAST: bool>(&mut self, pc: Pc, quantum: Quantum, turn_end: u64) -> RunningPath {
        let mut mask = self.warp.unpark(pc);
        if !FAST && let Quantum::Lane(lane) = quantum {
            let others = mask & !(1 << lane);
            if others != 0 {
                self.warp.park(Path::ready(pc, others));
            }
            mask = 1 << lane;
        }
        RunningPath {
            pc,
            mask,
            quantum,
            turn_end,
        }
    }

    /// Runs one path until it splits, waits, exits or has had its quantum.
    #[inline(always)]
    fn run_path<const FAST: bool>(&mut self, mut path: RunningPath) -> Result<(), Stop> {
        let ops = &self.launch.kernel.ops[..];
        let at_start = *self.totals;
        let state = loop {
            if FAST {
                path.pc = self.run_fast_path(path.pc, path.mask as ChunkMask, path.turn_end);
            }
            let op = &ops[path.pc as usize];
            if !FAST {
                if self.quantum_ends_before(op, path.quantum, &at_start) {
                    break PathState::Ready;
                }
                self.announce(Announcement::Before, path.pc, path.mask);
                self.count(op, path.pc, path.mask);
            }
            match self.execute::<FAST>(op, &mut path)? {
                Continuation::FallThrough => {}
                Continuation::Jumped => continue,
                Continuation::Park(state) => break state,
                Continuation::Gone => return Ok(()),
            }
            if !FAST {
                self.announce(Announcement::After, path.pc, path.mask);
            }
            path.pc += 1;
            if !FAST && quantum_ends_after(op, path.quantum) {
                break PathState::Ready;
            }
        };
        self.warp.park(Path {
            pc: path.pc,
            mask: path.mask,
            state,
        });
        Ok(())
    }

    #[inline(always)]
    fn quantum_ends_before(&self, op: &Op, quantum: Quantum, at_start: &Totals) -> bool {
        match quantum {
            Quantum::Statements(count) => {
                let has_run_them = self.totals.statements == at_start.statements + count;
                has_run_them && matches!(op, Op::Statement(_))
            }
            Quantum::Instruction => self.totals.instructions > at_start.instructions,
            _ => false,
        }
    }

    #[inline(always)]
    fn count(&mut self, op: &Op, pc: Pc, mask: Mask) {
        if op.is_mark() {
            return;
        }
        self.totals.instructions += 1;
        self.totals.thread_instructions += u64::from(mask.count_ones());
        if let Some(timings) = &self.launch.clock_timings {
            let new_clock = || Box::new(WarpClock::new(self.launch.kernel));
            let clock = self.warp.clock.get_or_insert_with(new_clock);
            clock.issue(op, &timings[pc as usize]);
        }
    }

    #[inline(always)]
    fn execute<const FAST: bool>(
        &mut self,
        op: &Op,
        path: &mut RunningPath,
    ) -> Result<Continuation, Stop> {
        let RunningPath { pc, mask, .. } = *path;
        match op {
            Op::Join { start } => return Ok(self.join::<FAST>(*start, path)),
            Op::Branch { test, target, .. } => return Ok(self.branch(*test, *target, path)),
            Op::Switch {
                value,
                cases,
                default,
            } => return Ok(self.switch(*value, cases, *default, mask)),
            Op::Jump { target, .. } => return Ok(self.jump(*target, path)),
            Op::Repeat { target, deciding } => {
                return self.repeat(*target, deciding.as_deref(), path);
            }
            Op::Exit { .. } => return Ok(self.exit(mask)),
            Op::Barrier(_) => return Ok(Continuation::Park(PathState::AtBarrier)),
            Op::Collective(call) => {
                let is_complete = self.arrive_at_collective(call, pc, mask);
                if !is_complete {
                    return Ok(Continuation::Gone);
                }
            }

            Op::Statement(_) => self.totals.statements += 1,
            Op::Load(access) => self.load::<FAST>(access, pc, mask)?,
            Op::Store(access) => self.store::<FAST>(access, pc, mask)?,
            Op::Atomic(atomic) => self.atomic::<FAST>(atomic, pc, mask)?,
            // What an undefined variable holds must not depend on the block that ran before.
            Op::Undefine(regs) => {
                for &reg in regs {
                    self.warp.registers.fill(reg, mask, 0);
                }
            }
            Op::Clear(object) | Op::UndefineMemory(object) => {
                *self.extra_steps += u64::from(self.launch.code.op(pc).extra_steps);
                self.clear(*object, mask);
            }
            Op::Query { query, dst, axis } => self.query::<FAST>(*query, *dst, *axis, pc, mask),
            Op::Print(arguments) => self.print(arguments, mask),
            Op::Assert(test) => self.assert(*test, pc, mask)?,
            // These matter only to the checks.
            Op::Fence(..) | Op::Agree(_) => {}
            _ => self.compute::<FAST>(pc, mask),
        }
        Ok(Continuation::FallThrough)
    }

    /// At the end of the region that began at `start`, takes up the lanes that wait there, and waits for those inside.
    #[inline(always)]
    fn join<const FAST: bool>(&mut self, start: Pc, path: &mut RunningPath) -> Continuation {
        let runs_alone = !FAST && matches!(path.quantum, Quantum::Lane(_));
        if self.warp.paths.is_empty() || runs_alone {
            return Continuation::FallThrough;
        }
        // Lanes that poll are waited for only if they have something new to read.
        self.warp.wake_pollers(*self.memory_changes);
        path.mask |= self.warp.unpark(path.pc);
        if self.warp.has_ready_lanes_in(start, path.pc) {
            return Continuation::Park(PathState::Ready);
        }
        Continuation::FallThrough
    }

    #[inline(always)]
    fn branch(&mut self, test: Reg, target: Pc, path: &mut RunningPath) -> Continuation {
        let staying = self.warp.registers.truths(test) & path.mask;
        if staying == 0 {
            path.pc = target;
            return Continuation::Jumped;
        }
        if staying == path.mask {
            return Continuation::FallThrough;
        }
        self.warp.park(Path::ready(target, path.mask & !staying));
        path.mask = staying;
        // Going forwards, the lanes that stay would be chosen next anyway. Any other schedule makes its own choice.
        if path.quantum == Quantum::Warp(Direction::Forward) {
            return Continuation::FallThrough;
        }
        path.pc += 1;
        Continuation::Park(PathState::Ready)
    }

    fn switch(&mut self, value: Reg, cases: &[(u64, Pc)], default: Pc, mask: Mask) -> Continuation {
        for lane in lanes(mask) {
            let value = self.warp.registers.get(value, lane);
            let target = switch_target(value, cases, default);
            self.warp.park(Path::ready(target, 1 << lane));
        }
        Continuation::Gone
    }

    #[inline(always)]
    fn jump(&mut self, target: Pc, path: &mut RunningPath) -> Continuation {
        path.pc = target;
        if self.warp.paths.is_empty() {
            return Continuation::Jumped;
        }
        // Lanes that land on the end of an outer region must not run ahead of those that wait at an inner one.
        Continuation::Park(PathState::Ready)
    }

    /// Goes back to the top of a loop. Only a loop that polls memory has `deciding` registers.
    #[inline(always)]
    fn repeat(
        &mut self,
        target: Pc,
        deciding: Option<&[Reg]>,
        path: &mut RunningPath,
    ) -> Result<Continuation, Stop> {
        let RunningPath { pc, mask, .. } = *path;
        if self.totals.instructions + *self.extra_steps > self.launch.limits.max_steps {
            return Err(Stop::StepLimit(self.position(pc, lowest_lane(mask))));
        }
        path.pc = target;
        let changes = *self.memory_changes;
        if let Some(deciding) = deciding
            && let Some(waiting) = self.warp.end_polling_iteration(pc, mask, deciding, changes)
        {
            return Ok(Continuation::Park(waiting));
        }
        if self.totals.instructions > path.turn_end {
            return Ok(Continuation::Park(PathState::Ready));
        }
        Ok(Continuation::Jumped)
    }

    #[inline(always)]
    fn exit(&mut self, mask: Mask) -> Continuation {
        self.warp.live &= !mask;
        // Lanes at a warp function may have been waiting for just these.
        if !self.warp.paths.is_empty() {
            self.complete_waiting_collectives();
        }
        Continuation::Gone
    }

    #[inline(always)]
    fn assert(&self, test: Reg, pc: Pc, mask: Mask) -> Result<(), Stop> {
        let failing = mask & !self.warp.registers.truths(test);
        if failing != 0 {
            return Err(Stop::Assertion(self.position(pc, lowest_lane(failing))));
        }
        Ok(())
    }

    #[inline(always)]
    fn compute<const FAST: bool>(&mut self, pc: Pc, mask: Mask) {
        let code = &self.launch.code;
        let compiled = code.op(pc);
        *self.extra_steps += u64::from(compiled.extra_steps);
        let routine = &code.routines[compiled.routine];
        for chunk in self.warp.registers.active_chunks::<FAST>(mask) {
            routine(chunk.registers, &chunk.mask);
        }
    }
}

#[inline(always)]
fn quantum_ends_after(op: &Op, quantum: Quantum) -> bool {
    matches!(quantum, Quantum::Access) && matches!(op, Op::Load(_) | Op::Store(_) | Op::Atomic(_))
}

#[cfg(test)]
mod tests {
    use crate::sim::testing::{LOCKSTEP, TestLaunch};
    use crate::sim::{Limits, Stop};

    /// What each of four lanes leaves in `out[t]`. It must be the same in lockstep and without fast paths.
    fn four_lanes(body: &str) -> Vec<i32> {
        let source = format!("__global__ void k(int* out) {{ int t = threadIdx.x; {body} }}");
        let launch = TestLaunch::cuda(&source).blocks_of(1, 4).zeros(4);
        let result = launch.run().ints(0);
        assert_eq!(launch.clone().arch(LOCKSTEP).run().ints(0), result);
        assert_eq!(launch.without_fast_paths().run().ints(0), result);
        result
    }

    #[test]
    fn a_branch_splits_the_lanes() {
        let masks = four_lanes("if (t & 1) out[t] = __activemask(); else out[t] = __activemask();");
        assert_eq!(masks, [0b0101, 0b1010, 0b0101, 0b1010]);
    }

    #[test]
    fn lanes_reconverge_after_an_if() {
        let masks = four_lanes("if (t & 1) out[t] = 1; out[t] = __activemask();");
        assert_eq!(masks, [0b1111; 4]);
    }

    #[test]
    fn lanes_reconverge_after_a_loop_that_they_leave_at_different_times() {
        let body = "for (int i = 0; ; i++) { if (i == t) break; if (i & 1) continue; out[t]++; }
            out[t] = out[t] * 100 + __activemask();";
        assert_eq!(four_lanes(body), [15, 115, 115, 215]);
    }

    #[test]
    fn lanes_reconverge_at_a_case_that_others_fall_into() {
        let body = "switch (t) {
                case 0: out[t] = 1;
                case 2: out[t] = __activemask(); break;
                default: out[t] = __activemask();
            }";
        assert_eq!(four_lanes(body), [0b0101, 0b1010, 0b0101, 0b1010]);
    }

    #[test]
    fn lanes_that_have_returned_are_not_waited_for() {
        let masks = four_lanes("if (t == 1) return; out[t] = __activemask();");
        assert_eq!(masks, [0b1101, 0, 0b1101, 0b1101]);
    }

    #[test]
    fn a_failed_assertion_names_its_first_thread() {
        let source = "__global__ void k() { assert(blockIdx.x == 0 || threadIdx.x < 37); }";
        let run = TestLaunch::cuda(source).blocks_of(2, 64).run();
        let Stop::Assertion(place) = run.stop() else {
            panic!("{:?}", run.stop());
        };
        assert_eq!([place.block as u32, place.warp, place.lane], [1, 1, 5]);
    }

    #[test]
    fn an_endless_loop_stops_at_the_step_limit_and_sooner_if_it_is_slow() {
        let instructions_until_stop = |expression: &str| {
            let source =
                format!("__global__ void k() {{ for (float x = 1; ; x = {expression}); }}");
            let limits = Limits {
                max_steps: 2000,
                ..Limits::default()
            };
            let run = TestLaunch::cuda(&source).limits(limits).run();
            assert!(matches!(run.stop(), Stop::StepLimit(_)));
            run.outcome.totals.instructions
        };
        assert!((2001..2010).contains(&instructions_until_stop("x + 1")));
        assert!(instructions_until_stop("sinf(x)") < 200);
    }
}
