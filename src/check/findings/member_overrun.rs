//! `out-of-bounds`: an index leaves an array inside a struct, though the access stays in its allocation.

use crate::check::cause::{Cause, Explanation};
use crate::check::detector::Detector;
use crate::check::taint::Taint;
use crate::check::wording::{access_verb, thread_name};
use crate::sim::{LaunchContext, MemoryView, Pointer, ThreadPosition, WarpEvent, extended_index};
use crate::source::count;
use crate::trace::{Kind, lanes};

#[derive(Clone, Debug)]
pub struct MemberOverrun {
    pub thread: ThreadPosition,
    pub pointer: Pointer,
    pub element: i64,
    pub length: u32,
}

pub struct MemberDetector<'a> {
    context: &'a LaunchContext,
    /// One for each line.
    found: Vec<MemberOverrun>,
}

impl<'a> Detector<'a> for MemberDetector<'a> {
    type Found = MemberOverrun;

    fn new(context: &'a LaunchContext) -> Self {
        MemberDetector {
            context,
            found: Vec::new(),
        }
    }

    #[inline(always)]
    fn access(&mut self, at: &WarpEvent, pointers: &[u64], _: &MemoryView, taint: &Taint) {
        if let Some(overrun) = first_overrun(at, pointers, taint) {
            let line = self.context.line(at.pc);
            let is_known = |known: &MemberOverrun| self.context.line(known.thread.pc) == line;
            if !self.found.iter().any(is_known) {
                self.found.push(overrun);
            }
        }
    }

    fn has_found_error(&self) -> bool {
        !self.found.is_empty()
    }

    fn finish(self) -> Vec<MemberOverrun> {
        self.found
    }
}

#[inline(always)]
fn first_overrun(at: &WarpEvent, pointers: &[u64], taint: &Taint) -> Option<MemberOverrun> {
    let (address, bytes) = at.op.access()?;
    let member = address.member?;
    // An undefined index is reported as an undefined value, whatever the simulator holds for it.
    let undefined = address
        .index
        .map_or(0, |(index, _)| taint.undefined_lanes(at, index));
    lanes(at.mask & !undefined).find_map(|lane| {
        let index = address
            .index
            .map(|(index, scalar)| extended_index(at.warp.registers.get(index, lane), scalar));
        Some(MemberOverrun {
            element: address.element_outside_member(index.unwrap_or(0), bytes)?,
            thread: at.place(lane),
            pointer: Pointer(pointers[lane]),
            length: member.length,
        })
    })
}

impl Cause for MemberOverrun {
    fn kind(&self) -> Kind {
        Kind::OutOfBounds
    }

    fn position(&self) -> Option<ThreadPosition> {
        Some(self.thread)
    }

    fn pointer(&self) -> Option<Pointer> {
        Some(self.pointer)
    }

    /// The access stays in memory that the kernel may use.
    fn endangers_device(&self) -> bool {
        false
    }

    fn explain(&self, context: &LaunchContext) -> Explanation {
        let message = format!(
            "{} {} element {} of an array inside `{}`, but that array has {}",
            thread_name(context, self.thread),
            access_verb(context, self.thread.pc),
            self.element,
            context.layout.allocations[self.pointer.allocation()].name,
            count(u64::from(self.length), "element")
        );
        Explanation::new(message, "check the index against the array's length")
            .label(context.kernel.span(self.thread.pc), "this access")
            .note("a GPU does not stop here: the access goes to whatever lies beside the array")
    }
}

#[cfg(test)]
mod tests {
    use crate::check::testing::{TestKernel, facts};

    fn with_struct(body: &str) -> TestKernel {
        TestKernel::cuda(&format!(
            "struct S {{ int a, b[2], grid[3][2], c; }}; S* s = (S*)x; {body}"
        ))
    }

    #[test]
    fn an_index_may_not_leave_a_member_for_its_neighbour() {
        let rows = [
            ("y[t] = s->b[t % 3];", 2),
            ("y[t] = s[t % 4].b[t % 2 - 1];", -1),
            ("y[t] = s[t % 4].b[2];", 2),
            ("y[t] = s->grid[t % 4][0];", 3),
            ("S own = {}; own.b[t % 3] = 1;", 2),
        ];
        for (body, element) in rows {
            assert_eq!(
                facts!(MemberOverrun, with_struct(body)).element,
                element,
                "{body}"
            );
        }
    }

    #[test]
    fn a_cast_a_pointer_to_the_end_and_an_open_ended_member_are_no_fault() {
        with_struct("y[t] = s[t % 4].b[t % 2] + s[t % 4].grid[2][t % 2] + ((char*)s->b)[t];")
            .assert_clean();
        with_struct("int* end = &s->b[2]; y[t] = end[-1];").assert_clean();
        with_struct("struct List { int n, items[1]; }; y[t] = ((List*)x)->items[t];")
            .assert_clean();
    }
}
