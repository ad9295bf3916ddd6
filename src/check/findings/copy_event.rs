//! `race` and `barrier-divergence`: a work-group copy is not waited for as it must be.
//!
//! The simulator makes a copy at once, but a GPU may make it at any time before `wait_group_events`. So this follows
//! each copy's event, through the marks that the library's copies and waits make.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::check::cause::{Cause, Explanation, user_lines};
use crate::check::detector::Detector;
use crate::check::taint::Taint;
use crate::check::wording::{access_verb, thread_name};
use crate::ir::{Op, Pc, Reg};
use crate::sim::{LaunchContext, MemoryView, Pointer, ThreadPosition, Warp, WarpEvent};
use crate::trace::{Kind, Mask, has_lane, lanes, lowest_lane};

/// The high half of a mark's value, as `cl/library/opencl.h` makes it. The low half is an [`Event`].
const COPY_STARTS: u64 = 1;
const COPY_ENDS: u64 = 2;
const WAITS: u64 = 3;

type Event = u32;

pub fn marks_a_wait(mark: u64) -> bool {
    mark >> Event::BITS == WAITS
}

#[derive(Clone, Debug)]
pub struct BadCopyWait {
    /// The thread at the copy, the wait or the access.
    pub thread: ThreadPosition,
    pub misuse: WaitMisuse,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum WaitMisuse {
    /// The block ended with no wait for this copy.
    NeverWaited,
    /// No copy gave the event that is waited for.
    UnknownEvent,
    /// The thread accesses what the copy at `copy` may still be using.
    UsedEarly { copy: Pc, pointer: Pointer },
}

pub struct CopyEventDetector<'a> {
    context: &'a LaunchContext,
    /// By slot.
    blocks: Vec<BlockCopies>,
    /// One for each line.
    found: Vec<BadCopyWait>,
}

#[derive(Default)]
struct BlockCopies {
    /// Those that nothing has waited for.
    pending: BTreeMap<Event, PendingCopy>,
    given: FxHashSet<Event>,
    /// By warp: the lanes that are making a copy, and its event.
    copying: FxHashMap<u32, (Mask, Event)>,
}

struct PendingCopy {
    thread: ThreadPosition,
    /// By the bits of its pointer, whether the copy writes a byte or only reads it.
    bytes: FxHashMap<u64, bool>,
    /// A barrier hides the copy from the detector of races, but does not finish it.
    has_passed_barrier: bool,
}

impl<'a> Detector<'a> for CopyEventDetector<'a> {
    type Found = BadCopyWait;

    fn new(context: &'a LaunchContext) -> Self {
        CopyEventDetector {
            context,
            blocks: Vec::new(),
            found: Vec::new(),
        }
    }

    fn block_started(&mut self, _: u64, slot: usize, _: &[Warp]) {
        if slot >= self.blocks.len() {
            self.blocks.resize_with(slot + 1, BlockCopies::default);
        }
    }

    fn block_ended(&mut self, slot: usize) {
        let block = std::mem::take(&mut self.blocks[slot]);
        for copy in block.pending.into_values() {
            self.report(copy.thread, WaitMisuse::NeverWaited);
        }
    }

    #[inline(always)]
    fn before(&mut self, at: &WarpEvent, _: &Taint) {
        if let Op::Agree(value) = *at.op {
            self.follow_mark(at, value);
        }
    }

    #[inline(always)]
    fn access(&mut self, at: &WarpEvent, pointers: &[u64], _: &MemoryView, _: &Taint) {
        if !self.blocks[at.slot].pending.is_empty() {
            self.follow_access(at, pointers);
        }
    }

    fn barrier(&mut self, slot: usize, _: &[Warp]) {
        for copy in self.blocks[slot].pending.values_mut() {
            copy.has_passed_barrier = true;
        }
    }

    fn has_found_error(&self) -> bool {
        !self.found.is_empty()
    }

    fn finish(self) -> Vec<BadCopyWait> {
        self.found
    }
}

impl CopyEventDetector<'_> {
    /// That all threads give a mark the same value is for the detector of barrier divergence to see.
    fn follow_mark(&mut self, at: &WarpEvent, value: Reg) {
        let lane = lowest_lane(at.mask);
        let value = at.warp.registers.get(value, lane);
        let event = value as Event;
        let thread = at.place(lane);
        let block = &mut self.blocks[at.slot];
        match value >> Event::BITS {
            COPY_STARTS => {
                block.given.insert(event);
                block.pending.entry(event).or_insert_with(|| PendingCopy {
                    thread,
                    bytes: FxHashMap::default(),
                    has_passed_barrier: false,
                });
                let (lanes, copied) = block.copying.entry(at.warp.index).or_default();
                *lanes |= at.mask;
                *copied = event;
            }
            COPY_ENDS => block.copying.entry(at.warp.index).or_default().0 &= !at.mask,
            WAITS if block.given.contains(&event) => {
                block.pending.remove(&event);
            }
            WAITS => self.report(thread, WaitMisuse::UnknownEvent),
            _ => {}
        }
    }

    fn follow_access(&mut self, at: &WarpEvent, pointers: &[u64]) {
        let Some((_, length)) = at.op.access() else {
            return;
        };
        let writes = !matches!(at.op, Op::Load(_));
        for lane in lanes(at.mask) {
            let block = &mut self.blocks[at.slot];
            let bytes = pointers[lane]..pointers[lane] + u64::from(length);
            if let Some(&(copying, event)) = block.copying.get(&at.warp.index)
                && has_lane(copying, lane)
            {
                if let Some(copy) = block.pending.get_mut(&event) {
                    copy.bytes.extend(bytes.map(|byte| (byte, writes)));
                }
                continue;
            }
            let disturbs = |copy: &&PendingCopy| {
                let mut uses = bytes.clone().filter_map(|byte| copy.bytes.get(&byte));
                copy.has_passed_barrier && uses.any(|&is_written| is_written || writes)
            };
            if let Some(copy) = block.pending.values().find(disturbs) {
                let misuse = WaitMisuse::UsedEarly {
                    copy: copy.thread.pc,
                    pointer: Pointer(pointers[lane]),
                };
                self.report(at.place(lane), misuse);
                return;
            }
        }
    }

    fn report(&mut self, thread: ThreadPosition, misuse: WaitMisuse) {
        let line = self.context.line(thread.pc);
        let is_known = |known: &BadCopyWait| self.context.line(known.thread.pc) == line;
        if !self.found.iter().any(is_known) {
            self.found.push(BadCopyWait { thread, misuse });
        }
    }
}

impl Cause for BadCopyWait {
    fn kind(&self) -> Kind {
        match self.misuse {
            WaitMisuse::UsedEarly { .. } => Kind::Race,
            WaitMisuse::NeverWaited | WaitMisuse::UnknownEvent => Kind::BarrierDivergence,
        }
    }

    fn position(&self) -> Option<ThreadPosition> {
        Some(self.thread)
    }

    fn lines(&self, context: &LaunchContext) -> Vec<u32> {
        let mut instructions = vec![self.thread.pc];
        if let WaitMisuse::UsedEarly { copy, .. } = self.misuse {
            instructions.push(copy);
        }
        user_lines(
            context,
            instructions.into_iter().map(|pc| context.kernel.span(pc)),
        )
    }

    fn pointer(&self) -> Option<Pointer> {
        match self.misuse {
            WaitMisuse::UsedEarly { pointer, .. } => Some(pointer),
            _ => None,
        }
    }

    fn explain(&self, context: &LaunchContext) -> Explanation {
        let thread = thread_name(context, self.thread);
        let span = context.kernel.span(self.thread.pc);
        match self.misuse {
            WaitMisuse::NeverWaited => Explanation::new(
                format!(
                    "{thread} starts this work-group copy, and its block ends without waiting for \
                     it"
                ),
                "keep the event that the copy gives, and pass it to `wait_group_events` in every \
                 thread",
            )
            .label(span, "this copy"),
            WaitMisuse::UnknownEvent => Explanation::new(
                format!("{thread} waits for an event that no work-group copy gave"),
                "wait for what `async_work_group_copy` returned, as in `event = \
                 async_work_group_copy(..., 0)`",
            )
            .label(span, "this wait"),
            WaitMisuse::UsedEarly { copy, pointer } => {
                let verb = access_verb(context, self.thread.pc);
                let element =
                    context.layout.allocations[pointer.allocation()].name_at(pointer.offset());
                Explanation::new(
                    format!(
                        "{thread} {verb} `{element}` before the wait for the work-group copy that \
                         uses it"
                    ),
                    "call `wait_group_events` before this access",
                )
                .label(context.kernel.span(copy), "this copy")
                .label(span, "this access")
                .note("a barrier does not finish a copy")
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::check::testing::{TestKernel, facts};

    fn after_copy(rest: &str) -> TestKernel {
        let copy = "local int s[64]; event_t e = async_work_group_copy(s, x, 32, 0);";
        TestKernel::opencl(&format!("{copy}\n {rest}"))
    }

    #[test]
    fn each_event_must_come_from_a_copy_and_be_waited_for() {
        let misuse = |rest: &str| facts!(BadCopyWait, after_copy(rest)).misuse;
        assert_eq!(misuse(""), WaitMisuse::NeverWaited);
        assert_eq!(
            misuse("event_t both[2] = {e, 0}; wait_group_events(2, both);"),
            WaitMisuse::UnknownEvent
        );
        let chained =
            "async_work_group_copy(s + 32, x, 32, e); wait_group_events(1, &e); y[t] = s[t + 32];";
        after_copy(chained).assert_clean();
    }

    #[test]
    fn a_barrier_does_not_finish_a_copy() {
        let before_wait = |statement: &str| {
            after_copy(&format!(
                "barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE); {statement} wait_group_events(1, &e);"
            ))
        };
        for statement in ["y[t] = s[t];", "x[t] = 1;"] {
            assert_eq!(
                before_wait(statement).kinds_and_lines(),
                [(Kind::Race, vec![1, 2])]
            );
        }
        before_wait("s[t + 32] = x[t];").assert_clean();
    }
}
