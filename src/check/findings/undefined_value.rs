//! `uninitialized`, and `sync-mask` for a value read from an absent lane: an undefined value has an effect.
//!
//! Copying such a value, or computing with it, does no harm, and [`Taint`] follows it that far. This watches the
//! sinks, where it starts to matter.

use crate::check::cause::{Cause, Explanation, user_lines};
use crate::check::detector::Detector;
use crate::check::taint::{Provenance, Taint, TaintSource};
use crate::check::wording::{in_dialect, thread_name};
use crate::ir::{Op, Reg};
use crate::sim::{Backing, LaunchContext, MemoryView, Pointer, ThreadPosition, WarpEvent};
use crate::trace::{Kind, Mask, lanes};

#[derive(Clone, Debug)]
pub struct UndefinedValue {
    pub source: TaintSource,
    /// The thread that uses the value, at the instruction that does.
    pub user: ThreadPosition,
    pub sink: Sink,
}

/// What an undefined value is used for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Sink {
    Branch,
    Print,
    /// The mask of a warp function.
    Mask,
    Address,
    /// The value that a compare-and-swap looks for.
    Swap,
    GlobalStore,
}

pub struct UndefinedValueDetector<'a> {
    context: &'a LaunchContext,
    /// The first use of each source, and its first use in an address if that came later.
    found: Vec<UndefinedValue>,
}

impl<'a> Detector<'a> for UndefinedValueDetector<'a> {
    type Found = UndefinedValue;

    fn new(context: &'a LaunchContext) -> Self {
        UndefinedValueDetector {
            context,
            found: Vec::new(),
        }
    }

    #[inline(always)]
    fn before(&mut self, at: &WarpEvent, taint: &Taint) {
        if taint.has_undefined_registers(at) {
            self.check_operands(at, taint);
        }
    }

    #[inline(always)]
    fn access(&mut self, at: &WarpEvent, pointers: &[u64], _: &MemoryView, taint: &Taint) {
        if taint.has_undefined_registers(at) {
            self.check_stored_values(at, pointers, taint);
        }
    }

    fn has_found_error(&self) -> bool {
        self.found
            .iter()
            .any(|value| !value.source.is_second_hand())
    }

    fn finish(self) -> Vec<UndefinedValue> {
        self.found
    }
}

impl UndefinedValueDetector<'_> {
    fn check_operands(&mut self, at: &WarpEvent, taint: &Taint) {
        if let Some((address, _)) = at.op.access() {
            for reg in address.registers() {
                self.check(at, at.mask, reg, Sink::Address, taint);
            }
            return;
        }
        let sink = match at.op {
            Op::Branch { .. } | Op::Switch { .. } | Op::Assert(_) | Op::Barrier(_) => Sink::Branch,
            Op::Print(_) => Sink::Print,
            Op::Collective(call) => {
                if let Some(mask) = call.mask {
                    self.check(at, at.mask, mask, Sink::Mask, taint);
                }
                return;
            }
            _ => return,
        };
        for &reg in taint.registers_read(at.pc) {
            self.check(at, at.mask, reg, sink, taint);
        }
    }

    /// A value that goes to shared or private memory has no effect yet. One that goes to a buffer is a result.
    fn check_stored_values(&mut self, at: &WarpEvent, pointers: &[u64], taint: &Taint) {
        let allocations = &self.context.layout.allocations;
        let goes_to_buffer = |&lane: &usize| {
            let allocation = &allocations[Pointer(pointers[lane]).allocation()];
            matches!(allocation.backing, Backing::Buffer(_))
        };
        match at.op {
            Op::Store(store) => {
                for &(_, reg) in &store.parts {
                    let undefined = at.mask & taint.undefined_lanes(at, reg);
                    for lane in lanes(undefined).filter(goes_to_buffer) {
                        self.check(at, 1 << lane, reg, Sink::GlobalStore, taint);
                    }
                }
            }
            Op::Atomic(atomic) => {
                for lane in lanes(at.mask) {
                    if let Some(expected) = atomic.expected {
                        self.check(at, 1 << lane, expected, Sink::Swap, taint);
                    }
                    if goes_to_buffer(&lane) {
                        self.check(at, 1 << lane, atomic.operand, Sink::GlobalStore, taint);
                    }
                }
            }
            _ => {}
        }
    }

    /// The lanes of `mask` use `reg` for `sink`.
    fn check(&mut self, at: &WarpEvent, mask: Mask, reg: Reg, sink: Sink, taint: &Taint) {
        for lane in lanes(mask & taint.undefined_lanes(at, reg)) {
            let source = taint.source(at, reg, lane);
            // An address decides whether the kernel may go to a device, so no earlier use of another kind hides it.
            let covers_this = |known: &UndefinedValue| {
                known.source == source && (known.sink == Sink::Address || sink != Sink::Address)
            };
            if !self.found.iter().any(covers_this) {
                let user = at.place(lane);
                self.found.push(UndefinedValue { source, user, sink });
            }
        }
    }
}

impl Cause for UndefinedValue {
    fn kind(&self) -> Kind {
        match self.source.provenance {
            Provenance::AbsentLane { .. } => Kind::SyncMask,
            _ => Kind::Uninitialized,
        }
    }

    fn position(&self) -> Option<ThreadPosition> {
        Some(self.user)
    }

    fn lines(&self, context: &LaunchContext) -> Vec<u32> {
        let instructions = [self.source.pc, self.user.pc];
        user_lines(context, instructions.map(|pc| context.kernel.span(pc)))
    }

    fn pointer(&self) -> Option<Pointer> {
        match self.source.provenance {
            Provenance::Unwritten(pointer) | Provenance::Poisoned(pointer) => Some(pointer),
            Provenance::Variable | Provenance::AbsentLane { .. } => None,
        }
    }

    /// A wild address can crash a device, and a warp function with absent lanes can hang it.
    fn endangers_device(&self) -> bool {
        self.sink == Sink::Address || self.kind() == Kind::SyncMask
    }

    fn explain(&self, context: &LaunchContext) -> Explanation {
        let provenance = self.source.provenance;
        let message = format!(
            "{} {} an undefined value: it comes from {}",
            thread_name(context, self.user),
            sink_verb(self.sink),
            describe_source(context, provenance)
        );
        let source_label = match provenance {
            Provenance::Variable => "it starts with no value",
            Provenance::Unwritten(_) | Provenance::Poisoned(_) => "read here",
            Provenance::AbsentLane { .. } => "this reads an absent lane",
        };
        Explanation::new(message, fix(context, provenance))
            .label(context.kernel.span(self.source.pc), source_label)
            .label(context.kernel.span(self.user.pc), "used here")
    }
}

fn sink_verb(sink: Sink) -> &'static str {
    match sink {
        Sink::Branch => "decides a branch with",
        Sink::Print => "prints",
        Sink::Mask => "makes a mask from",
        Sink::Address => "makes an address from",
        Sink::Swap => "decides a swap with",
        Sink::GlobalStore => "stores to global memory",
    }
}

fn describe_source(context: &LaunchContext, provenance: Provenance) -> String {
    let element = |pointer: Pointer| {
        context.layout.allocations[pointer.allocation()].name_at(pointer.offset())
    };
    match provenance {
        Provenance::Variable => "a variable that was given no value".into(),
        Provenance::Unwritten(pointer) => {
            format!("`{}`, which nothing had written", element(pointer))
        }
        Provenance::Poisoned(pointer) => {
            format!("`{}`, where a kernel had stored one", element(pointer))
        }
        Provenance::AbsentLane { reader, absent } => format!(
            "the value that lane {reader} read from lane {absent}, which took no part in the \
             shuffle"
        ),
    }
}

fn fix(context: &LaunchContext, provenance: Provenance) -> &'static str {
    let backing = |pointer: Pointer| context.layout.allocations[pointer.allocation()].backing;
    match provenance {
        Provenance::Unwritten(pointer) if matches!(backing(pointer), Backing::Buffer(_)) => {
            in_dialect(
                context,
                "a new buffer holds whatever was there before: fill it first, with \
                 `clEnqueueFillBuffer` or `clEnqueueWriteBuffer`",
                "`cudaMalloc` does not clear memory: fill it first, with `cudaMemset` or \
                 `cudaMemcpy`",
            )
        }
        Provenance::Variable => "give it a value on every path, or where it is declared",
        Provenance::Unwritten(_) => {
            "write it first: shared and private memory start with whatever was there before"
        }
        Provenance::Poisoned(_) => "give a value to what is stored there",
        Provenance::AbsentLane { .. } => {
            "use the result only in lanes whose source takes part, or let every lane make the call"
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::check::Fault;
    use crate::check::testing::{TestKernel, facts};

    #[test]
    fn each_sink_is_told_apart() {
        let cases = [
            ("if (u) x[t] = 1;", Sink::Branch),
            ("printf(\"%d\", u);", Sink::Print),
            ("__syncwarp(u | ~0);", Sink::Mask),
            ("x[t + u * 0] = 1;", Sink::Address),
            ("atomicCAS(x, u, 1);", Sink::Swap),
            ("x[t] = u;", Sink::GlobalStore),
        ];
        for (statement, sink) in cases {
            let kernel = TestKernel::cuda(&format!("int u;\n {statement}"));
            assert_eq!(facts!(UndefinedValue, kernel).sink, sink, "{statement}");
        }
    }

    #[test]
    fn copying_and_computing_are_no_use() {
        TestKernel::cuda("__shared__ int s[32]; int u, a[1]; a[0] = u * 2; s[t] = a[0] + 1;")
            .assert_clean();
    }

    #[test]
    fn it_gives_the_buffer_that_the_value_was_read_from() {
        let report = TestKernel::cuda("y[t] = x[t + 3];")
            .with_unwritten_x()
            .report();
        let fault = &report.faults[0];
        assert_eq!(fault.buffer(&report.context), Some(0));
        assert_eq!(fault.pointer().map(Pointer::offset), Some(12));
    }

    #[test]
    fn a_later_use_in_an_address_is_kept_but_not_reported() {
        let report = TestKernel::cuda("int u;\n if (u == 0)\n x[t + u] = 1;").report();
        let dangers = |faults: &[Fault]| Vec::from_iter(faults.iter().map(Fault::endangers_device));
        assert_eq!(dangers(&report.faults), [false]);
        assert_eq!(dangers(&report.folded_faults), [true]);
    }
}
