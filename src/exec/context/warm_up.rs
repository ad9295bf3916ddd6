//! Tells a warm-up from a mistake. Many correct programs launch a kernel once before filling its input, to keep the
//! first launch's cost out of their timing. That reads undefined memory, and does no harm if the result is replaced
//! before anything reads it.

use super::GpuContext;
use crate::check::Fault;
use crate::engine::LaunchReport;
use crate::exec::findings::{Fate, KernelFault};
use crate::exec::log::FaultId;
use crate::gpu::BufferId;
use crate::ir::Op;
use crate::lang::token::Name;
use crate::trace::Kind;

/// What a launch made from undefined memory, while nothing has read or replaced it.
pub struct UnreadResult {
    kernel: Name,
    /// A later launch with fewer threads may leave some of it.
    threads: u64,
    faults: Vec<FaultId>,
    buffers: Vec<BufferId>,
}

impl GpuContext {
    /// `faults` are the ids of the report's faults.
    pub(super) fn follow_results(&mut self, report: &LaunchReport, faults: Vec<FaultId>) {
        let context = &report.context;
        let kernel = &context.launch.function().name;
        let reads = |op: &Op| matches!(op, Op::Load(_) | Op::Atomic(_));
        let read = context.layout.reached_by(&context.kernel, reads);
        self.settle_results(Fate::Used, |result| {
            result.buffers.iter().any(|&buffer| read.contains(buffer))
        });

        let threads = context.shape().threads();
        let written: Vec<BufferId> = context.buffers_written().collect();
        if !report.faults.iter().any(Fault::is_error) {
            self.settle_results(Fate::Replaced, |result| {
                result.kernel == *kernel && result.buffers == written && result.threads <= threads
            });
            return;
        }

        let only_reads_undefined = report
            .faults
            .iter()
            .all(|each| each.kind() == Kind::Uninitialized);
        let host_can_read = |&buffer: &BufferId| {
            let allocation = self.memory.of_buffer(buffer);
            allocation.is_none_or(|each| each.kind.is_host_visible())
        };
        let has_result_on_device = !written.is_empty() && !written.iter().any(host_can_read);
        let may_be_warm_up = only_reads_undefined && report.stop.is_none() && has_result_on_device;
        self.set_fate(
            &faults,
            if may_be_warm_up {
                Fate::Unknown
            } else {
                Fate::Used
            },
        );
        let is_known = |result: &UnreadResult| {
            result.kernel == *kernel && result.buffers == written && result.threads >= threads
        };
        if may_be_warm_up && !self.unread_results.iter().any(is_known) {
            self.unread_results.push(UnreadResult {
                kernel: kernel.clone(),
                threads,
                faults,
                buffers: written,
            });
        }
    }

    pub(super) fn result_is_copied(&mut self, buffer: BufferId) {
        self.settle_results(Fate::Used, |result| result.buffers.contains(&buffer));
    }

    /// A copy or a fill has covered the whole buffer.
    pub(super) fn result_is_replaced(&mut self, buffer: BufferId) {
        self.settle_results(Fate::Replaced, |result| result.buffers == [buffer]);
    }

    fn settle_results(&mut self, fate: Fate, is_settled: impl Fn(&UnreadResult) -> bool) {
        let settled = self.unread_results.extract_if(.., |each| is_settled(each));
        let faults: Vec<FaultId> = settled.flat_map(|result| result.faults).collect();
        self.set_fate(&faults, fate);
    }

    fn set_fate(&mut self, faults: &[FaultId], fate: Fate) {
        for &id in faults {
            // One use of a result is enough, whatever becomes of that kernel's later ones.
            if let Some(fault) = self.log.fault_mut::<KernelFault>(id)
                && fault.fate != Fate::Used
            {
                fault.fate = fate;
            }
        }
    }
}
