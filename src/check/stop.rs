//! Puts into words why a launch stopped.

use std::collections::BTreeMap;

use crate::ir::{Op, Pc};
use crate::sim::{
    Backing, LaunchContext, Path, PathState, Pointer, Stop, ThreadPosition, collective_at,
};
use crate::source::{count, grouped};
use crate::trace::{Finding, Kind, Moment, lane_list};

impl LaunchContext {
    pub fn thread(&self, place: ThreadPosition) -> String {
        self.shape()
            .thread_name(place.block, place.warp * self.arch.warp_size + place.lane)
    }

    /// Leaves out the block if it is that of `other`.
    pub fn thread_within(&self, place: ThreadPosition, other: ThreadPosition) -> String {
        let name = self.thread(place);
        if place.block == other.block {
            name.split(" of ").next().unwrap_or("").into()
        } else {
            name
        }
    }

    pub fn finding(
        &self,
        kind: Kind,
        place: ThreadPosition,
        message: impl Into<String>,
        fix: impl Into<String>,
    ) -> Finding {
        let moment = Moment {
            launch: self.index,
            block: place.block,
            warp: place.warp,
            step: place.statements.saturating_sub(1),
        };
        Finding::new(kind, message, fix, Some(moment))
    }

    pub fn label(&self, finding: Finding, pc: Pc, text: impl Into<String>) -> Finding {
        finding.label(self.sources(), self.kernel.span(pc), text)
    }

    pub fn verb(&self, pc: Pc) -> &'static str {
        match self.kernel.ops[pc as usize] {
            Op::Load(_) => "reads",
            Op::Store(_) => "writes",
            _ => "atomically updates",
        }
    }

    /// `None` if the kernel is not at fault.
    pub fn explain(&self, stop: &Stop, max_steps: u64) -> Option<Finding> {
        let (place, finding, label) = match *stop {
            Stop::OutOfTime | Stop::BadPick(_) => return None,
            Stop::Deadlock { ref paths, queued } => return Some(self.deadlock(paths, queued)),
            Stop::OutOfBounds {
                place,
                pointer,
                bytes,
            } => (
                place,
                self.out_of_bounds(place, pointer, bytes),
                "this access",
            ),
            Stop::Misaligned {
                place,
                pointer,
                alignment,
            } => {
                let name = &self.layout.allocations[pointer.allocation()].name;
                let message = format!(
                    "{} {} {alignment} bytes at byte {} of `{name}`, which is not a multiple of {alignment}",
                    self.thread(place),
                    self.verb(place.pc),
                    pointer.offset()
                );
                (
                    place,
                    self.finding(
                        Kind::Misaligned,
                        place,
                        message,
                        "cast only pointers that are aligned for the wider type, or access the elements one by one",
                    ),
                    "this access",
                )
            }
            Stop::Assertion(place) => {
                let message = format!("an assertion fails in {}", self.thread(place));
                (
                    place,
                    self.finding(
                        Kind::Assert,
                        place,
                        message,
                        "open the file in the scope to see that thread's values",
                    ),
                    "this is false",
                )
            }
            Stop::StepLimit(place) => {
                let message = format!(
                    "{} is still in this loop after {} steps",
                    self.thread(place),
                    grouped(max_steps)
                );
                (
                    place,
                    self.finding(
                        Kind::StepLimit,
                        place,
                        message,
                        "check that the loop can end; if it is only long, raise `--max-steps`",
                    ),
                    "still going round",
                )
            }
        };
        Some(self.label(finding, place.pc, label))
    }

    fn out_of_bounds(&self, place: ThreadPosition, pointer: Pointer, bytes: u8) -> Finding {
        let (thread, verb) = (self.thread(place), self.verb(place.pc));
        let Some(allocation) = self.layout.allocations.get(pointer.allocation()) else {
            let message =
                format!("{thread} {verb} through a pointer that is null or points to nothing");
            return self.finding(
                Kind::OutOfBounds,
                place,
                message,
                "give the pointer a buffer or an array before it is used",
            );
        };
        // An access that starts inside goes wrong at its last byte.
        let offset = if (0..allocation.bytes as i64).contains(&pointer.offset()) {
            pointer.offset() + i64::from(bytes) - 1
        } else {
            pointer.offset()
        };
        let (target, name) = (allocation.name_at(offset), &allocation.name);
        let message = match allocation.element_bytes {
            Some(size) => {
                format!(
                    "{thread} {verb} `{target}`, but `{name}` has {}",
                    count(allocation.bytes / size, "element")
                )
            }
            None => format!(
                "{thread} {verb} byte {offset} of `{name}`, which has {}",
                count(allocation.bytes, "byte")
            ),
        };
        let fix = match allocation.backing {
            _ if offset < 0 => "guard the access, so that the index never goes below 0",
            _ if offset >> 32 != 0 => {
                "an unsigned index has wrapped below 0: guard the access, or use `int`"
            }
            Backing::Buffer(_) => {
                "guard the access, as in `if (i < n)`, or make the buffer larger in the launch"
            }
            Backing::Shared(_) if allocation.bytes == 0 => {
                "give the size in bytes as the launch's third parameter: `<<<blocks, threads, bytes>>>`"
            }
            Backing::Shared(_) => {
                "make the array as large as the block needs, or launch smaller blocks"
            }
            _ => "check the index against the array's length",
        };
        self.finding(Kind::OutOfBounds, place, message, fix)
    }

    fn deadlock(&self, paths: &[(ThreadPosition, Path)], queued: u64) -> Finding {
        let rank = |path: &Path| match path.state {
            PathState::Polling { .. } => 0,
            PathState::AtCollective => 1,
            PathState::AtBarrier => 2,
            PathState::Ready => 3,
        };
        let mut groups: BTreeMap<(u8, Pc), (ThreadPosition, Path, u64)> = BTreeMap::new();
        for &(place, path) in paths {
            groups
                .entry((rank(&path), path.pc))
                .or_insert((place, path, 0))
                .2 += u64::from(path.mask.count_ones());
        }
        let Some(&(place, path, _)) = groups.values().next() else {
            return Finding::new(
                Kind::Deadlock,
                "no block fits",
                "launch smaller blocks",
                None,
            );
        };
        let held = paths.iter().find(|(other, held)| {
            held.state == PathState::Ready && (other.block, other.warp) == (place.block, place.warp)
        });
        let (thread, line) = (self.thread(place), self.line(path.pc));
        // Lanes that merely wait for the end of a branch are not what the spinning ones wait for, if blocks are queued.
        let is_in_loop = |held: &Path| matches!(self.kernel.ops[held.pc as usize], Op::Join { start } if start >= path.pc);
        let (message, fix) = match (
            path.state,
            held.filter(|(_, held)| queued == 0 || is_in_loop(held)),
        ) {
            (PathState::Polling { .. }, Some((_, held))) => (
                format!(
                    "warp {} spins on line {line} in {}, and in lockstep {} cannot run until that ends",
                    place.warp,
                    lane_list(path.mask),
                    lane_list(held.mask)
                ),
                "in lockstep, lanes of one warp cannot wait for each other: do the locked work inside the loop, or let one lane of each warp take the lock",
            ),
            (PathState::Polling { .. }, _) if queued > 0 => {
                let total = self.shape().grid.count();
                let resident = paths.chunk_by(|a, b| a.0.block == b.0.block).count() as u64;
                (
                    format!(
                        "the GPU is full with {}, spinning on line {line}, so {} of the {total} can never start",
                        count(resident, "block"),
                        grouped(queued)
                    ),
                    "a block may wait only for blocks that are resident with it: split the kernel into two launches, or launch fewer blocks",
                )
            }
            (PathState::Polling { .. }, _) => (
                format!(
                    "{thread} spins on line {line} for a value that no thread is left to write"
                ),
                "make sure that the thread which writes it gets there: it must not exit first, or wait at a barrier for this one",
            ),
            _ => (
                format!(
                    "the call on line {line}, by {} of warp {}, waits for other lanes that never make it",
                    lane_list(path.mask),
                    place.warp
                ),
                match collective_at(&self.kernel, path.pc).and_then(|call| call.mask) {
                    Some(_) => {
                        "name in the mask only the lanes that come here, or move the call out of the branch"
                    }
                    None => "every lane must make this call: move it out of the branch",
                },
            ),
        };
        groups.values().take(5).fold(
            self.finding(Kind::Deadlock, place, message, fix),
            |finding, (_, path, threads)| {
                let (doing, span) = match path.state {
                    PathState::Polling { .. } => ("spinning", None),
                    PathState::AtCollective => ("waiting for other lanes", None),
                    PathState::AtBarrier => ("waiting at the barrier", None),
                    PathState::Ready => (
                        "waiting for the rest of the warp",
                        self.kernel
                            .site_at(path.pc)
                            .map(|site| self.program().sites[site as usize].span),
                    ),
                };
                finding.label(
                    self.sources(),
                    span.unwrap_or(self.kernel.span(path.pc)),
                    format!("{} {doing}", count(*threads, "thread")),
                )
            },
        )
    }
}
