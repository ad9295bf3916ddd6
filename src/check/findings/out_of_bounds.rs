//! `out-of-bounds`: an access leaves its allocation, or goes through a pointer that has none.

use crate::check::cause::{Cause, Explanation};
use crate::check::detector::FromStop;
use crate::check::wording::{access_verb, thread_name};
use crate::sim::{
    Allocation, Backing, LaunchContext, LaunchSize, Limits, Pointer, Stop, ThreadPosition,
};
use crate::source::count;
use crate::trace::Kind;

#[derive(Clone, Debug)]
pub struct OutOfBounds {
    pub thread: ThreadPosition,
    /// As the kernel made it, so it may be null or a host's.
    pub pointer: Pointer,
    /// How many bytes the access moves.
    pub bytes: u8,
}

impl FromStop for OutOfBounds {
    fn from_stop(stop: &Stop, _: &LaunchContext, _: &Limits) -> Option<Self> {
        let Stop::OutOfBounds {
            place,
            pointer,
            bytes,
        } = *stop
        else {
            return None;
        };
        Some(OutOfBounds {
            thread: place,
            pointer,
            bytes,
        })
    }
}

impl OutOfBounds {
    /// The allocation that the access left. `None` if the pointer never had one.
    pub fn allocation<'a>(&self, context: &'a LaunchContext) -> Option<&'a Allocation> {
        context.layout.allocations.get(self.pointer.allocation())
    }

    /// The offset of a byte that is outside. An access that starts inside goes wrong at its last byte.
    fn offset_outside(&self, allocation: &Allocation) -> i64 {
        let start = self.pointer.offset();
        if (0..allocation.bytes as i64).contains(&start) {
            start + i64::from(self.bytes) - 1
        } else {
            start
        }
    }
}

impl Cause for OutOfBounds {
    fn kind(&self) -> Kind {
        Kind::OutOfBounds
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
        let explanation = match self.allocation(context) {
            Some(allocation) => {
                let offset = self.offset_outside(allocation);
                let target = describe_target(allocation, offset);
                Explanation::new(format!("{thread} {verb} {target}"), fix(allocation, offset))
            }
            None => Explanation::new(
                format!("{thread} {verb} through a pointer that is null or points to nothing"),
                "give the pointer a buffer or an array before it is used",
            ),
        };
        explanation.label(context.kernel.span(self.thread.pc), "this access")
    }
}

/// "`x[64]`, but `x` has 64 elements"
fn describe_target(allocation: &Allocation, offset: i64) -> String {
    let name = &allocation.name;
    let Some(element_bytes) = allocation.element_bytes else {
        let size = count(allocation.bytes, "byte");
        return format!("byte {offset} of `{name}`, which has {size}");
    };
    let element = allocation.name_at(offset);
    let length = count(allocation.bytes / element_bytes, "element");
    format!("`{element}`, but `{name}` has {length}")
}

fn fix(allocation: &Allocation, offset: i64) -> &'static str {
    if offset < 0 {
        return "guard the access, so that the index never goes below 0";
    }
    if offset > i64::from(u32::MAX) {
        return "an unsigned index has wrapped below 0: guard the access, or use `int`";
    }
    match allocation.backing {
        Backing::Buffer(_) => {
            "guard the access, as in `if (i < n)`, or make the buffer larger in the launch"
        }
        Backing::Shared(_) if allocation.bytes == 0 => {
            "give the size in bytes as the launch's third parameter: `<<<blocks, threads, bytes>>>`"
        }
        Backing::Shared(_) if allocation.sized_by == Some(LaunchSize::DynamicShared) => {
            "raise the launch's third parameter, which counts bytes: `<<<blocks, threads, n * \
             sizeof(type)>>>`"
        }
        Backing::Shared(_) => {
            "make the array as large as the block needs, or launch smaller blocks"
        }
        Backing::Private(_) | Backing::Text(_) => "check the index against the array's length",
    }
}

#[cfg(test)]
mod tests {
    use crate::check::testing::TestKernel;
    use crate::sim::Pointer;

    #[test]
    fn it_gives_the_buffer_and_the_pointer_that_left_it() {
        let report = TestKernel::cuda("y[t + 225] = 1;").report();
        let fault = &report.faults[0];
        assert_eq!(fault.buffer(&report.context), Some(1));
        assert_eq!(fault.pointer().map(Pointer::offset), Some(256 * 4));
        TestKernel::cuda("y[t + 224] = 1;").assert_clean();
    }

    #[test]
    fn a_pointer_into_no_allocation_is_kept_as_it_is() {
        let report = TestKernel::cuda("*(int*)0x7f001000 = 1;").report();
        let fault = &report.faults[0];
        assert_eq!(fault.pointer(), Some(Pointer(0x7f00_1000)));
        assert_eq!(fault.buffer(&report.context), None);
    }

    #[test]
    fn the_fix_suits_the_way_in_which_the_index_went_wrong() {
        let fix = |body: &str| {
            let report = TestKernel::cuda(body).report();
            report.faults[0].to_finding(&report.context).fix
        };
        assert!(fix("x[t - 1] = 1;").contains("never goes below 0"));
        assert!(fix("x[t - 1u] = 1;").contains("has wrapped"));
        assert!(fix("__shared__ int s[8]; s[t] = 1;").contains("as large as the block needs"));
    }
}
