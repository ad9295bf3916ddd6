//! Runs a launch, and ties what is found in it to the host's code.

use std::sync::Arc;

use super::streams::{MemoryAccess, StreamId, Touched};
use super::timeline::Cost;
use super::{Ended, GpuContext};
use crate::check::{CutShort, Fault};
use crate::engine::{LaunchReport, showing_progress};
use crate::exec::allocation::{AtomicUpdate, Writer};
use crate::exec::calls::CallRecord;
use crate::exec::findings::{Fate, KernelFault, StrayPointer, Work};
use crate::exec::log::{FaultId, LaunchRecord, Note};
use crate::exec::site::Site;
use crate::gpu::{Argument, BufferId, Gpu, Launch};
use crate::ir::Op;
use crate::lang::token::Name;
use crate::sim::{BufferFootprint, FootprintScope, LaunchContext, Stop, ThreadPosition};
use crate::trace::CallKind;

/// Why a kernel did not run to its end.
pub enum KernelFailure {
    BadAddress,
    Misaligned,
    Assertion(Arc<LaunchContext>, ThreadPosition),
    /// It would never end.
    Hang,
}

impl GpuContext {
    /// `shadow_at` gives the device variable whose twin on the host is at an address.
    pub fn launch(
        &mut self,
        site: &Site,
        stream: StreamId,
        launch: Launch,
        shadow_at: impl Fn(u64) -> Option<Name>,
    ) -> Result<Option<KernelFailure>, Ended> {
        let kernel = launch.function().name.clone();
        let work = Work {
            site: site.clone(),
            kernel: Some((kernel.clone(), launch.module.clone())),
        };
        let index = self.log.launches.len();
        let shape = launch.shape;
        self.log.launches.push(LaunchRecord {
            kernel: kernel.clone(),
            shape,
            site: site.clone(),
            has_error: false,
            job: None,
        });
        self.log.calls.add(|| CallRecord {
            subject: format!("{kernel}<<<{}, {}>>>", shape.grid, shape.block),
            stream: Some(stream),
            ..CallRecord::new(site, CallKind::Launch(index))
        });
        let kept = self.capture_to_keep(index, &launch)?;
        let profiled = self.estimate_for_profile(index, &launch)?;
        if let Some(wanted) = self.options.flags.device.clone() {
            if let Some(job) = kept {
                self.keep(job, false);
            }
            if let Some(estimate) = profiled {
                self.profile_on_device(site, &launch, estimate)?;
            }
            let cost = self.launch_on_device(&wanted, launch)?;
            self.submit(stream, work, Vec::new(), cost)?;
            return Ok(None);
        }
        let forecast = self.forecast(&launch);
        self.simulator.options.footprints = self.footprint_scope(stream);
        self.simulator.options.watch.costs = profiled.is_some();
        let progress = self.simulator.options.limits.progress.clone();
        showing_progress(&progress, || self.simulator.launch(launch))?;
        let report = self.simulator.take_reports().pop().ok_or(Ended::Gone)?;

        if let Some(estimate) = profiled {
            self.profile_simulated(site, &report, estimate);
        }
        if report.cut_short == Some(CutShort::OutOfMemory) {
            self.log.note(Note::NoMemoryToCheck(kernel.clone()));
        }
        let has_error = report.faults.iter().any(Fault::is_error);
        self.log.launches[index].has_error = has_error;
        if let Some(job) = kept {
            self.keep(job, has_error);
        }
        let faults = self.report_faults(site, &report, shadow_at);
        self.follow_results(&report, faults);
        self.note_writer(site, &report);
        let accesses = report
            .footprints
            .into_iter()
            .filter_map(|each| self.kernel_access(&report.context, each));
        let accesses = accesses.collect();
        let instructions = report.trace.totals.unwrap_or_default().instructions;
        let cost = forecast.map_or(Cost::NONE, |known| self.launch_cost(known, instructions));
        self.submit(stream, work, accesses, cost)?;
        Ok(match report.stop {
            None => None,
            Some(Stop::OutOfBounds { .. }) => Some(KernelFailure::BadAddress),
            Some(Stop::Misaligned { .. }) => Some(KernelFailure::Misaligned),
            Some(Stop::Assertion(thread)) => Some(KernelFailure::Assertion(report.context, thread)),
            Some(Stop::StepLimit(_) | Stop::Deadlock { .. }) => Some(KernelFailure::Hang),
            Some(Stop::OutOfTime | Stop::BadPick(_)) => {
                let site = site.clone();
                self.log.note(Note::StoppedInKernel { kernel, site });
                self.log.stranded_output = Some(self.take_output()?);
                return Err(Ended::Gone);
            }
        })
    }

    /// Watching which bytes a kernel touches costs time, so it is done only for memory that others could touch meanwhile.
    fn footprint_scope(&self, stream: StreamId) -> FootprintScope {
        if !self.options.checks() {
            FootprintScope::None
        } else if self.streams.can_overlap(stream) {
            FootprintScope::All
        } else {
            FootprintScope::SharedWithHost
        }
    }

    fn kernel_access(
        &self,
        context: &LaunchContext,
        footprint: BufferFootprint,
    ) -> Option<MemoryAccess> {
        Some(MemoryAccess {
            allocation: self.memory.of_buffer(footprint.buffer)?.address,
            kind: footprint.kind,
            span: Some(context.kernel.span(footprint.pc)),
            is_signal: footprint.is_volatile,
            bytes: Touched::Scattered(footprint.bytes),
        })
    }

    fn report_faults(
        &mut self,
        site: &Site,
        report: &LaunchReport,
        shadow_at: impl Fn(u64) -> Option<Name>,
    ) -> Vec<FaultId> {
        let context = &report.context;
        let mut ids = Vec::new();
        for fault in &report.faults {
            let allocation = fault
                .buffer(context)
                .and_then(|buffer| self.memory.of_buffer(buffer));
            let stray = match fault {
                Fault::OutOfBounds(access) if access.allocation(context).is_none() => {
                    let address = access.pointer.0;
                    let freed = self.memory.near(address).cloned().map(StrayPointer::Freed);
                    let shadow = || shadow_at(address).map(StrayPointer::Shadow);
                    Some(
                        freed
                            .or_else(shadow)
                            .unwrap_or(StrayPointer::Elsewhere(address)),
                    )
                }
                _ => None,
            };
            let id = self.log.report(KernelFault {
                fault: fault.clone(),
                context: context.clone(),
                launched_at: site.clone(),
                allocation: allocation.cloned(),
                stray,
                fate: Fate::Unknown,
            });
            ids.push(id);
        }
        ids
    }

    fn note_writer(&mut self, site: &Site, report: &LaunchReport) {
        for buffer in report.context.buffers_written() {
            if report.faults.iter().any(Fault::is_error) || report.stop.is_some() {
                // What it left undefined follows from a fault that has been reported.
                self.simulator.take_as_defined(buffer);
            }
            if let Some(allocation) = self.memory.of_buffer_mut(buffer) {
                allocation.writer = Some(Writer {
                    site: site.clone(),
                    threads: report.context.shape().threads(),
                    atomic: sole_atomic_update(&report.context, buffer),
                });
            }
        }
    }

    /// Takes the buffers of a launch that was refused as written, since what it left undone follows from that.
    pub fn excuse_launch(&mut self, arguments: &[Argument]) {
        for (_, buffer, _) in arguments.iter().flat_map(Argument::targets) {
            self.simulator.take_as_defined(buffer);
        }
    }

    /// What the kernels have printed since the last call.
    pub fn take_output(&mut self) -> Result<String, Ended> {
        if let Some(device) = &mut self.device {
            return Ok(std::mem::take(&mut device.output));
        }
        let output = self.simulator.output();
        if output.is_cut {
            self.log.note(Note::OutputCut);
        }
        if let Some(misuse) = &output.misuse {
            self.log.note(Note::PrintfMisuse(misuse.to_string()));
        }
        Ok(self.simulator.wait()?)
    }
}

/// The first atomic that can reach a buffer, unless a plain store can too.
fn sole_atomic_update(context: &LaunchContext, buffer: BufferId) -> Option<AtomicUpdate> {
    let kernel = &context.kernel;
    let stored = context
        .layout
        .reached_by(kernel, |op| matches!(op, Op::Store(_)));
    if stored.contains(buffer) {
        return None;
    }
    let pc = context.layout.first_write_to(kernel, buffer)?;
    Some(AtomicUpdate {
        module: context.launch.module.clone(),
        span: kernel.span(pc),
    })
}
