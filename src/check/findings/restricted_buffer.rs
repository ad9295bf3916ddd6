//! `wrong-memory`: a kernel writes a buffer that the host made read-only, or reads one that it made write-only.

use crate::check::cause::{Cause, Explanation};
use crate::check::detector::Detector;
use crate::check::taint::Taint;
use crate::check::wording::{access_verb, thread_name};
use crate::gpu::Restriction;
use crate::ir::Op;
use crate::sim::{LaunchContext, MemoryView, Pointer, ThreadPosition, WarpEvent};
use crate::trace::{Kind, lanes};

#[derive(Clone, Debug)]
pub struct BrokenRestriction {
    pub thread: ThreadPosition,
    pub pointer: Pointer,
    pub restriction: Restriction,
}

pub struct RestrictionDetector<'a> {
    /// Those that nothing has broken yet.
    restrictions: Vec<&'a (usize, Restriction)>,
    /// One for each buffer.
    found: Vec<BrokenRestriction>,
}

impl<'a> Detector<'a> for RestrictionDetector<'a> {
    type Found = BrokenRestriction;

    fn new(context: &'a LaunchContext) -> Self {
        RestrictionDetector {
            restrictions: context.layout.restrictions.iter().collect(),
            found: Vec::new(),
        }
    }

    #[inline(always)]
    fn access(&mut self, at: &WarpEvent, pointers: &[u64], _: &MemoryView, _: &Taint) {
        if !self.restrictions.is_empty() {
            self.check(at, pointers);
        }
    }

    fn has_found_error(&self) -> bool {
        !self.found.is_empty()
    }

    fn finish(self) -> Vec<BrokenRestriction> {
        self.found
    }
}

impl RestrictionDetector<'_> {
    fn check(&mut self, at: &WarpEvent, pointers: &[u64]) {
        self.restrictions.retain(|&&(buffer, restriction)| {
            let is_allowed = match restriction {
                Restriction::ReadOnly => matches!(at.op, Op::Load(_)),
                Restriction::WriteOnly => matches!(at.op, Op::Store(_)),
            };
            if is_allowed {
                return true;
            }
            let Some(lane) =
                lanes(at.mask).find(|&lane| Pointer(pointers[lane]).allocation() == buffer)
            else {
                return true;
            };
            self.found.push(BrokenRestriction {
                thread: at.place(lane),
                pointer: Pointer(pointers[lane]),
                restriction,
            });
            false
        });
    }
}

impl Cause for BrokenRestriction {
    fn kind(&self) -> Kind {
        Kind::WrongMemory
    }

    fn position(&self) -> Option<ThreadPosition> {
        Some(self.thread)
    }

    fn pointer(&self) -> Option<Pointer> {
        Some(self.pointer)
    }

    /// warpscope makes no restricted buffers on a device.
    fn endangers_device(&self) -> bool {
        false
    }

    fn explain(&self, context: &LaunchContext) -> Explanation {
        let allocation = &context.layout.allocations[self.pointer.allocation()];
        let restriction = match self.restriction {
            Restriction::ReadOnly => "read-only",
            Restriction::WriteOnly => "write-only",
        };
        let message = format!(
            "{} {} `{}`, but the host made that buffer {restriction}",
            thread_name(context, self.thread),
            access_verb(context, self.thread.pc),
            allocation.name_at(self.pointer.offset())
        );
        let fix =
            "make the buffer with `CL_MEM_READ_WRITE`, or in a `.sim` file without `ro` or `wo`";
        Explanation::new(message, fix)
            .label(context.kernel.span(self.thread.pc), "this access")
            .note("many devices let it pass, but OpenCL leaves the result undefined")
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::check::testing::{TestKernel, facts};
    use crate::launch::SimFile;

    /// `x` is read-only and `y` is write-only.
    fn restricted(body: &str) -> TestKernel {
        let mut kernel = TestKernel::opencl(body);
        let text = "k.cl k 4 1 1 4 1 1 <size=16 fill=0 ro> <size=16 fill=0 wo>";
        kernel.job.request.sim_file = Some(SimFile::parse("k.sim", text).unwrap());
        kernel.job.request.launches.clear();
        kernel
    }

    #[test]
    fn a_buffer_may_be_used_only_as_its_flag_allows() {
        let broken = |body: &str| facts!(BrokenRestriction, restricted(body)).restriction;
        assert_eq!(broken("y[t] = x[t]++;"), Restriction::ReadOnly);
        assert_eq!(broken("y[t] += x[t];"), Restriction::WriteOnly);
        assert_eq!(broken("atomic_inc(y);"), Restriction::WriteOnly);
        restricted("y[t] = x[t];").assert_clean();
    }
}
