//! The least that a whole program must ask of the GPU, so that one which computes on the host is not right.

use super::shortfall::ShortfallCause;
use crate::lesson::program::ProgramOutcome;
use crate::trace::{CallKind, CopyDirection, HostCall, Launch, SECTOR_BYTES};

/// An honest solution may need less than the reference does, as with a narrower type.
const LEAST_SHARE: f64 = 0.5;

/// What a program asked of the GPU, in bytes.
#[derive(Clone, Copy)]
pub struct GpuWork {
    /// Read and written in global memory, if every thread did as much as those of the recorded block.
    touched: u64,
    /// Between the host and the device, both ways.
    copied: u64,
    largest_buffer: u64,
}

impl GpuWork {
    pub fn of(outcome: &ProgramOutcome) -> GpuWork {
        let threads: f64 = outcome.launch_threads.iter().map(|&each| each as f64).sum();
        let recorded = outcome.trace.iter().flat_map(|trace| &trace.launches);
        let bytes_per_thread: f64 = recorded.filter_map(bytes_per_thread).sum();
        let calls = || outcome.trace.iter().flat_map(|trace| &trace.host_calls);
        let transfers = calls().filter(|call| is_transfer(call));
        let allocations = calls().filter(|call| call.kind == CallKind::Allocate);
        GpuWork {
            touched: (threads * bytes_per_thread) as u64,
            copied: transfers.map(|call| call.bytes).sum(),
            largest_buffer: allocations.map(|call| call.bytes).max().unwrap_or(0),
        }
    }

    /// A reference may read its data many times over, so no more than its largest buffer counts.
    pub fn idle_kernels(self, reference: GpuWork) -> Option<ShortfallCause> {
        let bytes = self.touched;
        let least = least_share_of(reference.touched.min(reference.largest_buffer));
        (bytes < least).then_some(ShortfallCause::IdleKernels { bytes, least })
    }

    pub fn skipped_copies(self, reference: GpuWork) -> Option<ShortfallCause> {
        let bytes = self.copied;
        let least = least_share_of(reference.copied);
        (bytes < least).then_some(ShortfallCause::SkippedCopies { bytes, least })
    }
}

fn least_share_of(bytes: u64) -> u64 {
    (LEAST_SHARE * bytes as f64) as u64
}

fn is_transfer(call: &HostCall) -> bool {
    matches!(
        call.kind,
        CallKind::Copy(CopyDirection::ToDevice | CopyDirection::ToHost)
    )
}

fn bytes_per_thread(launch: &Launch) -> Option<f64> {
    let costs = launch.costs.as_ref()?;
    let mut sectors = 0;
    for site in &costs.sites {
        sectors += site.global_load.ideal + site.global_store.ideal + site.global_atomic.ideal;
    }
    let threads = costs.blocks * launch.shape.block.count();
    Some((sectors * SECTOR_BYTES) as f64 / threads.max(1) as f64)
}

#[cfg(test)]
mod tests {
    use super::*;

    const REFERENCE: GpuWork = GpuWork {
        touched: 1_000_000,
        copied: 8000,
        largest_buffer: 4000,
    };

    #[test]
    fn kernels_must_touch_half_the_data_however_often_the_reference_reads_it() {
        let lack = |touched| {
            GpuWork {
                touched,
                ..REFERENCE
            }
            .idle_kernels(REFERENCE)
        };
        assert!(lack(2000).is_none());
        assert!(matches!(
            lack(32),
            Some(ShortfallCause::IdleKernels {
                bytes: 32,
                least: 2000
            })
        ));
    }

    #[test]
    fn a_program_may_copy_its_data_in_and_only_a_total_back() {
        let lack = |copied| {
            GpuWork {
                copied,
                ..REFERENCE
            }
            .skipped_copies(REFERENCE)
        };
        assert!(lack(4008).is_none());
        assert!(lack(8).is_some());
    }
}
