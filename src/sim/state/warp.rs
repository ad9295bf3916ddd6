//! A warp: its paths, and the rules by which they wait for each other.

use crate::ir::{Kernel, Op, Pc};
use crate::sim::state::registers::Registers;
use crate::trace::{Mask, lanes};

/// Lanes that are at one place together.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Path {
    /// A path that waits at an instruction has not yet left it.
    pub pc: Pc,
    pub mask: Mask,
    pub state: PathState,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum PathState {
    Ready,
    AtBarrier,
    /// At a warp function, for the other lanes that it names.
    AtCollective,
    /// Going round a loop that waits for memory to change. It wakes when memory is newer than `version`.
    Polling {
        version: u64,
        /// Its last lap changed nothing, so without help it will never leave.
        stuck: bool,
    },
}

/// What a polling loop's last lap was like.
#[derive(Clone, Copy, Default)]
struct Lap {
    pc: Pc,
    count: u32,
    reads_so_far: u64,
    reads: u64,
    version: u64,
    state: u64,
}

/// A loop that polls while it changes memory lets others run after this many laps.
const TIME_SLICE: u32 = 1024;

#[derive(Clone)]
pub struct Warp {
    pub index: u32,
    /// The lanes that have a thread, and those whose thread has not exited.
    pub present: Mask,
    pub live: Mask,
    /// Every path but the one that is running.
    pub paths: Vec<Path>,
    pub registers: Registers,
    /// Each lane's private memory, one after the other.
    pub private: Vec<u8>,
    /// A running sum over the addresses and values of polled reads.
    pub polled: u64,
    laps: Vec<Lap>,
}

pub fn mix(a: u64, b: u64) -> u64 {
    let product = u128::from(a ^ 0x9E37_79B9_7F4A_7C15) * u128::from(b ^ 0xD1B5_4A32_D192_ED03);
    product as u64 ^ (product >> 64) as u64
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
            polled: 0,
            laps: Vec::new(),
        }
    }

    pub fn start(&mut self) {
        self.live = self.present;
        self.laps.clear();
        self.paths.clear();
        self.paths.push(Path {
            pc: 0,
            mask: self.present,
            state: PathState::Ready,
        });
    }

    #[inline]
    pub fn park(&mut self, path: Path) {
        match self
            .paths
            .iter_mut()
            .find(|other| other.pc == path.pc && other.state == path.state)
        {
            Some(other) => other.mask |= path.mask,
            None => self.paths.push(path),
        }
    }

    /// Takes the lanes that are ready at `pc`.
    #[inline]
    pub fn take(&mut self, pc: Pc) -> Mask {
        let found = self
            .paths
            .iter()
            .position(|path| path.pc == pc && path.state == PathState::Ready);
        found.map_or(0, |index| self.paths.swap_remove(index).mask)
    }

    /// Whether lanes at the end of this region must wait for some that are inside it and can run.
    #[inline]
    pub fn awaits(&self, start: Pc, end: Pc) -> bool {
        self.paths
            .iter()
            .any(|path| path.state == PathState::Ready && (start..end).contains(&path.pc))
    }

    /// Where the paths are that may run now. In lockstep, one path that waits holds up the whole warp.
    #[inline]
    pub fn runnable<'a>(
        &'a self,
        kernel: &'a Kernel,
        independent: bool,
    ) -> impl Iterator<Item = Pc> + 'a {
        let is_held = !independent && self.paths.iter().any(|path| path.state != PathState::Ready);
        let ready = self
            .paths
            .iter()
            .filter(move |path| !is_held && path.state == PathState::Ready)
            .map(|path| path.pc);
        ready.filter(
            |&pc| !matches!(kernel.ops[pc as usize], Op::Join { start } if self.awaits(start, pc)),
        )
    }

    /// Makes ready the paths for which `wakes` gives a place to go on from. Whether there were any.
    pub fn wake(&mut self, wakes: impl Fn(&Path) -> Option<Pc>) -> bool {
        let mut woke = false;
        while let Some((index, pc)) = self
            .paths
            .iter()
            .enumerate()
            .find_map(|(index, path)| Some((index, wakes(path)?)))
        {
            let mask = self.paths.swap_remove(index).mask;
            self.park(Path {
                pc,
                mask,
                state: PathState::Ready,
            });
            woke = true;
        }
        woke
    }

    #[inline]
    pub fn wake_pollers(&mut self, now: u64) {
        if !self.laps.is_empty() {
            self.wake(|path| {
                matches!(path.state, PathState::Polling { version, .. } if version < now)
                    .then_some(path.pc)
            });
        }
    }

    /// Ends a lap of a polling loop, and says how the path should wait, if it should.
    pub fn end_lap(
        &mut self,
        pc: Pc,
        mask: Mask,
        deciding: &[crate::ir::Reg],
        version: u64,
    ) -> Option<PathState> {
        let index = self
            .laps
            .iter()
            .position(|lap| lap.pc == pc)
            .unwrap_or_else(|| {
                self.laps.push(Lap {
                    pc,
                    ..Lap::default()
                });
                self.laps.len() - 1
            });
        let last = self.laps[index];
        let reads = self.polled.wrapping_sub(last.reads_so_far);
        let mut lap = Lap {
            pc,
            count: last.count.wrapping_add(1),
            reads_so_far: self.polled,
            reads,
            version,
            state: 0,
        };
        let repeats = reads != 0 && reads == last.reads && version == last.version;
        if repeats {
            let values = deciding
                .iter()
                .flat_map(|&reg| lanes(mask).map(move |lane| (reg, lane)))
                .map(|(reg, lane)| self.registers.get(reg, lane));
            lap.state = values
                .chain(self.private.iter().map(|&byte| byte.into()))
                .fold(mask, mix);
        }
        self.laps[index] = lap;
        match repeats {
            true => Some(PathState::Polling {
                version,
                stuck: lap.state == last.state,
            }),
            false => lap
                .count
                .is_multiple_of(TIME_SLICE)
                .then_some(PathState::Polling {
                    version: u64::MAX,
                    stuck: false,
                }),
        }
    }
}
