//! Registers every finding, as a variant of [`Fault`] and, if it listens to the run, as one of the [`Detectors`].

use super::cause::Cause;
use super::detector::{Detector, FromStop};
use super::findings;
use super::taint::Taint;
use crate::gpu::BufferId;
use crate::ir::Pc;
use crate::sim::{Backing, LaunchContext, Limits, MemoryView, Pointer, Stop, Warp, WarpEvent};
use crate::trace::{Finding, Fingerprint, Kind, Label, Moment, Severity};

/// Makes [`Fault`] and [`Detectors`] from the table below.
///
/// The detectors are fields of one struct, and not a list of trait objects, so that the compiler inlines their hooks
/// and an empty hook costs nothing.
macro_rules! register {
    (
        detected { $($file:ident::$detected:ident by $detector:ident,)* }
        stops { $($stop_file:ident::$stop:ident,)* }
    ) => {
        /// Something wrong with a launch: its cause, and the facts of it.
        #[derive(Clone, Debug)]
        pub enum Fault {
            $($detected(findings::$file::$detected),)*
            $($stop(findings::$stop_file::$stop),)*
        }

        impl Fault {
            /// The fault at which a launch stopped. `None` if the kernel is not to blame, as when time ran out.
            pub fn from_stop(stop: &Stop, context: &LaunchContext, limits: &Limits) -> Option<Fault> {
                $(if let Some(facts) = FromStop::from_stop(stop, context, limits) {
                    return Some(Fault::$stop(facts));
                })*
                None
            }

            fn cause(&self) -> &dyn Cause {
                match self {
                    $(Fault::$detected(facts) => facts,)*
                    $(Fault::$stop(facts) => facts,)*
                }
            }
        }

        /// Every detector. Each method hands one event to them all.
        pub struct Detectors<'a> {
            $($file: findings::$file::$detector<'a>,)*
        }

        impl<'a> Detectors<'a> {
            pub fn new(context: &'a LaunchContext) -> Self {
                Detectors { $($file: Detector::new(context),)* }
            }

            pub fn block_started(&mut self, block: u64, slot: usize, warps: &[Warp]) {
                $(self.$file.block_started(block, slot, warps);)*
            }

            pub fn block_ended(&mut self, slot: usize) {
                $(self.$file.block_ended(slot);)*
            }

            #[inline(always)]
            pub fn before(&mut self, at: &WarpEvent, taint: &Taint) {
                $(self.$file.before(at, taint);)*
            }

            #[inline(always)]
            pub fn access(&mut self, at: &WarpEvent, pointers: &[u64], memory: &MemoryView, taint: &Taint) {
                $(self.$file.access(at, pointers, memory, taint);)*
            }

            pub fn barrier(&mut self, slot: usize, warps: &[Warp]) {
                $(self.$file.barrier(slot, warps);)*
            }

            pub fn named_barrier(&mut self, slot: usize, warp: u32, id: usize, released: Option<&[u32]>) {
                $(self.$file.named_barrier(slot, warp, id, released);)*
            }

            pub fn collective(&mut self, at: &WarpEvent, pcs: &[Pc; 64]) {
                $(self.$file.collective(at, pcs);)*
            }

            pub fn has_found_error(&self) -> bool {
                $(self.$file.has_found_error())||*
            }

            pub fn has_given_up(&self) -> bool {
                $(self.$file.has_given_up())||*
            }

            pub fn finish(self) -> Vec<Fault> {
                let mut faults = Vec::new();
                $(faults.extend(self.$file.finish().into_iter().map(Fault::$detected));)*
                faults
            }
        }
    };
}

// Each row names a file in `findings` and the type of its facts. Faults are reported in the order of the rows, so a
// likely cause stands above what may follow from it.
register! {
    detected {
        barrier_divergence::BarrierDivergence by BarrierDetector,
        copy_event::BadCopyWait by CopyEventDetector,
        member_overrun::MemberOverrun by MemberDetector,
        restricted_buffer::BrokenRestriction by RestrictionDetector,
        warp_call::BadWarpCall by WarpCallDetector,
        race::Race by RaceDetector,
        undefined_value::UndefinedValue by UndefinedValueDetector,
        divide_by_zero::DivideByZero by DivisionDetector,
    }
    stops {
        out_of_bounds::OutOfBounds,
        misaligned::Misaligned,
        assertion::FailedAssertion,
        step_limit::StepLimit,
        deadlock::Deadlock,
    }
}

/// Each `context` is that of the launch in which the fault was found.
impl Fault {
    pub fn kind(&self) -> Kind {
        self.cause().kind()
    }

    pub fn is_error(&self) -> bool {
        self.cause().severity() == Severity::Error
    }

    /// Whether a real device that ran the kernel could hang or crash because of it.
    pub fn endangers_device(&self) -> bool {
        self.cause().endangers_device()
    }

    /// The place in memory that it concerns: where a bad or racing access went, or where an undefined value was read.
    /// That of an access out of bounds may point into no allocation at all.
    pub fn pointer(&self) -> Option<Pointer> {
        self.cause().pointer()
    }

    /// The buffer in global memory that [`Fault::pointer`] belongs to.
    pub fn buffer(&self, context: &LaunchContext) -> Option<BufferId> {
        let allocations = &context.layout.allocations;
        match allocations.get(self.pointer()?.allocation())?.backing {
            Backing::Buffer(buffer) => Some(buffer),
            _ => None,
        }
    }

    /// Tells whether a fault has been reported before, in this launch or another.
    pub fn fingerprint(&self, context: &LaunchContext) -> Fingerprint {
        let cause = self.cause();
        Fingerprint {
            kind: cause.kind(),
            severity: cause.severity(),
            lines: cause.lines(context),
        }
    }

    /// Puts the fault into words.
    pub fn to_finding(&self, context: &LaunchContext) -> Finding {
        let cause = self.cause();
        let explanation = cause.explain(context);
        let labels = explanation
            .labels
            .into_iter()
            .filter_map(|(span, text)| Label::new(context.sources(), span, text));
        let moment = cause.position().map(|thread| Moment {
            launch: context.index,
            block: thread.block,
            warp: thread.warp,
            step: thread.statements.saturating_sub(1),
        });
        let mut finding = Finding {
            kind: cause.kind(),
            severity: cause.severity(),
            lines: cause.lines(context),
            message: explanation.message,
            labels: labels.collect(),
            notes: explanation.notes,
            fix: explanation.fix,
            moment,
            witness: Vec::new(),
            cell: None,
        };
        if let Some(pointer) = self.pointer()
            && let Some(allocation) = context.layout.allocations.get(pointer.allocation())
        {
            finding.set_cell(&allocation.name, pointer.offset());
        }
        finding
    }
}
