//! A warp: its paths, and the rules by which they wait for each other and reconverge.

use super::hash::mix;
use super::path::{Direction, Path, PathState};
use super::polling::SpinDetector;
use super::registers::Registers;
use super::scoreboard::WarpClock;
use crate::ir::{Kernel, Op, Pc, Reg};
use crate::trace::{Mask, lanes};

#[derive(Clone)]
pub struct Warp {
    /// Its place in its block.
    pub index: u32,
    /// The lanes that have a thread. A block's last warp may have fewer than the others.
    pub present: Mask,
    /// The lanes whose thread has not exited.
    pub live: Mask,
    /// The parked paths, which are all but the one that is running.
    pub paths: Vec<Path>,
    pub registers: Registers,
    /// Each lane's private memory, one after the other.
    pub private: Vec<u8>,
    pub spin_detector: SpinDetector,
    pub clock: Option<Box<WarpClock>>,
}

/// What decides whether a parked path may run.
#[derive(Clone, Copy)]
pub struct ReconvergenceRules<'a> {
    pub kernel: &'a Kernel,
    /// Each thread has its own program counter. Otherwise a warp runs in lockstep.
    pub independent_threads: bool,
}

impl Warp {
    pub fn new(index: u32, present: Mask, registers: Registers, private: Vec<u8>) -> Warp {
        Warp {
            index,
            present,
            live: 0,
            paths: Vec::new(),
            registers,
            private,
            spin_detector: SpinDetector::default(),
            clock: None,
        }
    }

    /// Puts every thread at the start of the kernel.
    pub fn start(&mut self) {
        self.live = self.present;
        self.spin_detector.forget_loops();
        self.clock = None;
        self.paths.clear();
        self.paths.push(Path::ready(0, self.present));
    }

    /// Sets a path aside. It merges with one that is at the same place in the same state.
    #[inline]
    pub fn park(&mut self, path: Path) {
        let is_alike = |other: &&mut Path| other.pc == path.pc && other.state == path.state;
        match self.paths.iter_mut().find(is_alike) {
            Some(other) => other.mask |= path.mask,
            None => self.paths.push(path),
        }
    }

    /// Takes the lanes that are ready at `pc` out of the parked paths.
    #[inline]
    pub fn unpark(&mut self, pc: Pc) -> Mask {
        let is_wanted = |path: &Path| path.pc == pc && path.is_ready();
        match self.paths.iter().position(is_wanted) {
            Some(index) => self.paths.swap_remove(index).mask,
            None => 0,
        }
    }

    pub fn ready_lanes_at(&self, pc: Pc) -> Mask {
        let is_wanted = |path: &&Path| path.pc == pc && path.is_ready();
        let found = self.paths.iter().find(is_wanted);
        found.map_or(0, |path| path.mask)
    }

    /// Where the warp is, if all its live lanes are together and ready.
    #[inline(always)]
    pub fn converged_pc(&self) -> Option<Pc> {
        match self.paths[..] {
            [path] if path.is_ready() => Some(path.pc),
            _ => None,
        }
    }

    /// Whether all its lanes have exited, or all that are left wait together at a barrier.
    #[inline(always)]
    pub fn has_exited_or_is_at_barrier(&self) -> bool {
        match self.paths[..] {
            [] => true,
            [path] => path.is_at_barrier(),
            _ => false,
        }
    }

    /// Whether lanes that can run are still inside a region, so that those at its end must wait for them.
    #[inline]
    pub fn has_ready_lanes_in(&self, start: Pc, end: Pc) -> bool {
        let is_inside = |path: &Path| path.is_ready() && (start..end).contains(&path.pc);
        self.paths.iter().any(is_inside)
    }

    /// Where the paths are that may run now.
    #[inline]
    pub fn runnable<'a>(&'a self, rules: ReconvergenceRules<'a>) -> impl Iterator<Item = Pc> + 'a {
        // In lockstep, one path that waits holds up the whole warp.
        let is_held_up = !rules.independent_threads && !self.paths.iter().all(Path::is_ready);
        let waits_to_reconverge = move |pc: Pc| match rules.kernel.ops[pc as usize] {
            Op::Join { start } => self.has_ready_lanes_in(start, pc),
            _ => false,
        };
        self.paths
            .iter()
            .filter(move |path| !is_held_up && path.is_ready() && !waits_to_reconverge(path.pc))
            .map(|path| path.pc)
    }

    /// Wakes the paths that have missed a change to memory, and gives the place of the path that runs first.
    #[inline(always)]
    pub fn first_runnable(
        &mut self,
        rules: ReconvergenceRules,
        direction: Direction,
        memory_changes: u64,
    ) -> Option<Pc> {
        // These two cases are by far the commonest, and need no search.
        if let Some(pc) = self.converged_pc() {
            return Some(pc);
        }
        if self.has_exited_or_is_at_barrier() {
            return None;
        }
        self.wake_pollers(memory_changes);
        direction.first(self.runnable(rules))
    }

    /// Makes ready the polling paths that have missed a change to memory.
    #[inline]
    pub fn wake_pollers(&mut self, memory_changes: u64) {
        if self.spin_detector.has_seen_a_loop() {
            self.wake(|path| path.has_missed_a_change(memory_changes));
        }
    }

    /// Makes ready the waiting paths that pass `test`, and tells whether there were any.
    pub fn wake(&mut self, test: impl Fn(&Path) -> bool) -> bool {
        let mut has_woken = false;
        while let Some(index) = self.paths.iter().position(&test) {
            let path = self.paths.swap_remove(index);
            self.park(Path::ready(path.pc, path.mask));
            has_woken = true;
        }
        has_woken
    }

    /// Moves the paths that wait at a barrier past it.
    #[inline]
    pub fn leave_barrier(&mut self) {
        // A warp is nearly always whole at a barrier, and then there is nothing to merge with.
        if let [path] = &mut self.paths[..]
            && path.is_at_barrier()
        {
            *path = Path::ready(path.pc + 1, path.mask);
            return;
        }
        while let Some(index) = self.paths.iter().position(Path::is_at_barrier) {
            let path = self.paths.swap_remove(index);
            self.park(Path::ready(path.pc + 1, path.mask));
        }
    }

    /// Ends an iteration of a polling loop, and gives how the lanes in `mask` should wait, if they should.
    ///
    /// `deciding` are the registers that decide what the loop does. A counter that it only adds to is not among them.
    pub fn end_polling_iteration(
        &mut self,
        pc: Pc,
        mask: Mask,
        deciding: &[Reg],
        memory_changes: u64,
    ) -> Option<PathState> {
        let hash_state = || {
            let mut hash = mask;
            for &reg in deciding {
                for lane in lanes(mask) {
                    hash = mix(hash, self.registers.get(reg, lane));
                }
            }
            for &byte in &self.private {
                hash = mix(hash, byte.into());
            }
            hash
        };
        self.spin_detector
            .end_iteration(pc, memory_changes, hash_state)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const REGION_START: Pc = 1;
    const JOIN: Pc = 4;

    /// A kernel with one region. Only its join matters to these rules.
    fn kernel() -> Kernel {
        let mut ops = vec![Op::Exit { early: false }; 6];
        ops[JOIN as usize] = Op::Join {
            start: REGION_START,
        };
        Kernel {
            ops,
            ..Kernel::default()
        }
    }

    fn warp_of(paths: &[Path]) -> Warp {
        let registers = Registers::new(&kernel(), 32);
        let mut warp = Warp::new(0, 0b1111, registers, Vec::new());
        for &path in paths {
            warp.park(path);
        }
        warp
    }

    fn runnable(warp: &Warp, independent_threads: bool) -> Vec<Pc> {
        let kernel = kernel();
        let rules = ReconvergenceRules {
            kernel: &kernel,
            independent_threads,
        };
        warp.runnable(rules).collect()
    }

    fn waiting(pc: Pc, mask: Mask, state: PathState) -> Path {
        Path { pc, mask, state }
    }

    #[test]
    fn paths_merge_only_at_one_place_in_one_state() {
        let at_barrier = waiting(2, 0b0100, PathState::AtBarrier);
        let warp = warp_of(&[Path::ready(2, 0b0001), at_barrier, Path::ready(2, 0b0010)]);
        assert_eq!(warp.paths, [Path::ready(2, 0b0011), at_barrier]);
    }

    #[test]
    fn lanes_at_a_join_wait_for_lanes_inside_its_region() {
        let warp = warp_of(&[Path::ready(JOIN, 0b0011), Path::ready(2, 0b1100)]);
        assert_eq!(runnable(&warp, true), [2]);
    }

    #[test]
    fn lanes_at_a_join_do_not_wait_for_lanes_outside_its_region() {
        let warp = warp_of(&[Path::ready(JOIN, 0b0011), Path::ready(0, 0b1100)]);
        assert_eq!(runnable(&warp, true), [JOIN, 0]);
    }

    #[test]
    fn only_independent_lanes_leave_blocked_lanes_behind() {
        let blocked = waiting(2, 0b1100, PathState::AtBarrier);
        let warp = warp_of(&[Path::ready(JOIN, 0b0011), blocked]);
        assert_eq!(runnable(&warp, true), [JOIN]);
        assert!(runnable(&warp, false).is_empty());
    }

    #[test]
    fn a_polling_path_wakes_only_when_memory_changes() {
        let mut warp = warp_of(&[]);
        let mut state = None;
        while state.is_none() {
            warp.spin_detector.note_read(42);
            state = warp.end_polling_iteration(3, 0b0001, &[], 7);
        }
        warp.park(waiting(2, 0b0001, state.unwrap()));

        warp.wake_pollers(7);
        assert!(warp.paths[0].is_polling());
        warp.wake_pollers(8);
        assert_eq!(warp.paths, [Path::ready(2, 0b0001)]);
    }
}
