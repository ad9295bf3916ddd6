//! `misaligned`: an access starts at a byte that is not a multiple of what its type needs.

use crate::check::cause::{Cause, Explanation};
use crate::check::detector::FromStop;
use crate::check::wording::{access_verb, thread_name};
use crate::sim::{LaunchContext, Limits, Pointer, Stop, ThreadPosition};
use crate::trace::Kind;

#[derive(Clone, Debug)]
pub struct Misaligned {
    pub thread: ThreadPosition,
    pub pointer: Pointer,
    pub alignment: u8,
}

impl FromStop for Misaligned {
    fn from_stop(stop: &Stop, _: &LaunchContext, _: &Limits) -> Option<Self> {
        let Stop::Misaligned {
            place,
            pointer,
            alignment,
        } = *stop
        else {
            return None;
        };
        Some(Misaligned {
            thread: place,
            pointer,
            alignment,
        })
    }
}

impl Cause for Misaligned {
    fn kind(&self) -> Kind {
        Kind::Misaligned
    }

    fn position(&self) -> Option<ThreadPosition> {
        Some(self.thread)
    }

    fn pointer(&self) -> Option<Pointer> {
        Some(self.pointer)
    }

    fn explain(&self, context: &LaunchContext) -> Explanation {
        let thread = thread_name(context, self.thread);
        let verb = access_verb(context, self.thread.pc);
        let name = &context.layout.allocations[self.pointer.allocation()].name;
        let offset = self.pointer.offset();
        let alignment = self.alignment;
        Explanation::new(
            format!(
                "{thread} {verb} {alignment} bytes at byte {offset} of `{name}`, which is not a \
                 multiple of {alignment}"
            ),
            "cast only pointers that are aligned for the wider type, or access the elements one \
             by one",
        )
        .label(context.kernel.span(self.thread.pc), "this access")
    }
}

#[cfg(test)]
mod tests {
    use crate::check::testing::{TestKernel, facts};

    #[test]
    fn a_vector_must_start_at_a_multiple_of_its_size() {
        let store_at = |index: u32| {
            TestKernel::cuda(&format!(
                "if (t == 0) *(int4*)(x + {index}) = make_int4(1, 2, 3, 4);"
            ))
        };
        let fault = facts!(Misaligned, store_at(2));
        assert_eq!((fault.pointer.offset(), fault.alignment), (8, 16));
        store_at(4).assert_clean();
    }
}
