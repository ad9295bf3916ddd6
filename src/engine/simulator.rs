//! The simulator as a [`Gpu`]: global memory, and the observers that listen to each launch.

mod recording;
mod stages;

use std::collections::BTreeSet;
use std::sync::Arc;

use crate::arch::Arch;
use crate::check::{CutShort, Fault, UndefinedBytes};
use crate::gpu::{
    BufferId, BufferInfo, ByteSet, Contents, DeviceAddress, Gpu, Launch, LaunchStatus, Restriction,
    expect_dense_writes,
};
use crate::sim::{
    BlockwideEngine, BufferFootprint, FootprintScope, GlobalMemory, LaunchContext, Limits,
    PrintfBuffer, Schedule, Selection, Stop, Storage, TouchedBytes,
};
use crate::source::Result;
use crate::trace;

/// What listens to a simulation, besides a recording.
#[derive(Clone, Copy, Default)]
pub struct Watch {
    pub checks: bool,
    /// Of the blocks that are recorded, or else of all.
    pub costs: bool,
    pub paths: bool,
    /// Which bytes the checked blocks touch, in the buffers that a launch may write.
    pub outputs: bool,
}

impl Watch {
    pub const CHECKS: Watch = Watch {
        checks: true,
        costs: false,
        paths: false,
        outputs: false,
    };

    pub const CHECKS_AND_COSTS: Watch = Watch {
        costs: true,
        ..Watch::CHECKS
    };
}

/// How the next launches run. A client may change these between launches.
#[derive(Clone, Default)]
pub struct SimulatorOptions {
    pub schedule: Schedule,
    pub limits: Limits,
    pub watch: Watch,
    /// The blocks to record.
    pub selection: Option<Selection>,
    /// This many launches run on past the deadline, because a later one is to be recorded.
    pub uninterrupted_launches: usize,
    /// The buffers in which to note the bytes that each launch touches.
    pub footprints: FootprintScope,
}

impl SimulatorOptions {
    /// The blocks to record, if they are named. Only their costs are then counted.
    fn chosen_blocks(&self) -> Option<&BTreeSet<u64>> {
        self.selection.as_ref()?.blocks.as_ref()
    }
}

/// What the simulator learnt from one launch.
pub struct LaunchReport {
    pub context: Arc<LaunchContext>,
    pub trace: trace::Launch,
    /// One for each cause, in the order in which to report them. `context` gives them their words.
    pub faults: Vec<Fault>,
    /// Faults that share their cause with one of `faults`, and so need no report. They can still endanger a device.
    pub folded_faults: Vec<Fault>,
    /// Why the launch did not run to its end.
    pub stop: Option<Stop>,
    /// The checks ended early, in a way that the user should know of.
    pub is_partly_checked: bool,
    pub cut_short: Option<CutShort>,
    pub footprints: Vec<BufferFootprint>,
    /// It is whole only with [`Watch::outputs`].
    pub touched: TouchedBytes,
}

pub struct Simulator {
    pub options: SimulatorOptions,
    arch: Arc<Arch>,
    memory: GlobalMemory,
    undefined: UndefinedBytes,
    output: PrintfBuffer,
    blockwide: BlockwideEngine,
    launches: usize,
    reports: Vec<LaunchReport>,
}

impl Simulator {
    pub fn new(arch: Arch, options: SimulatorOptions) -> Simulator {
        Simulator {
            options,
            arch: Arc::new(arch),
            memory: GlobalMemory::default(),
            undefined: UndefinedBytes::default(),
            output: PrintfBuffer::default(),
            blockwide: BlockwideEngine::default(),
            launches: 0,
            reports: Vec::new(),
        }
    }

    /// The reports of the launches since the last call, in order.
    pub fn take_reports(&mut self) -> Vec<LaunchReport> {
        std::mem::take(&mut self.reports)
    }

    /// Tells whether the kernels printed too much, or with the wrong conversions.
    pub fn output(&self) -> &PrintfBuffer {
        &self.output
    }

    /// A buffer's own bytes, which spares a large copy a second one.
    pub fn bytes(&self, from: DeviceAddress, length: u64) -> &[u8] {
        self.memory.bytes(from, length as usize)
    }

    /// The same, for a caller that will write them all.
    pub fn bytes_to_write(&mut self, to: DeviceAddress, length: u64) -> &mut [u8] {
        self.undefined.define(to, length);
        let bytes = self.memory.bytes_mut(to, length as usize);
        expect_dense_writes(bytes);
        bytes
    }

    pub fn memory(&self) -> &GlobalMemory {
        &self.memory
    }

    pub fn info_mut(&mut self, buffer: BufferId) -> &mut BufferInfo {
        self.memory.info_mut(buffer)
    }

    /// The bytes of a buffer that nothing has written, if there are any.
    pub fn unwritten_in(&self, buffer: BufferId) -> Option<&ByteSet> {
        self.undefined.unwritten_in(buffer)
    }

    /// The bytes of a buffer in which a kernel has stored an undefined value, if there are any.
    pub fn poisoned_in(&self, buffer: BufferId) -> Option<&ByteSet> {
        self.undefined.poisoned_in(buffer)
    }

    /// Takes a whole buffer as written, so that no later read of it is a fault.
    pub fn take_as_defined(&mut self, buffer: BufferId) {
        self.undefined.forget(buffer);
    }
}

impl Gpu for Simulator {
    fn allocate(&mut self, info: BufferInfo, contents: Contents) -> Result<BufferId> {
        Ok(match contents {
            Contents::Bytes(bytes) => self.memory.allocate(info, bytes),
            Contents::Shared(mapping) => self.memory.allocate(info, Storage::Shared(mapping)),
            Contents::Undefined(length) => {
                let buffer = self.memory.allocate(info, vec![0; length as usize]);
                self.undefined.add(buffer, length);
                buffer
            }
        })
    }

    fn free(&mut self, buffer: BufferId) {
        self.undefined.forget(buffer);
        self.memory.free(buffer);
    }

    fn restrict(&mut self, buffer: BufferId, restriction: Restriction) {
        self.memory.restrictions.push((buffer, restriction));
    }

    fn write(&mut self, to: DeviceAddress, bytes: &[u8]) -> Result<()> {
        let target = self.bytes_to_write(to, bytes.len() as u64);
        target.copy_from_slice(bytes);
        Ok(())
    }

    fn read(&mut self, from: DeviceAddress, bytes: &mut [u8]) -> Result<()> {
        bytes.copy_from_slice(self.bytes(from, bytes.len() as u64));
        Ok(())
    }

    fn copy(&mut self, to: DeviceAddress, from: DeviceAddress, length: u64) -> Result<()> {
        self.memory.copy(to, from, length as usize);
        let buffer_length = self.memory.length(to.buffer);
        self.undefined.copy(to, from, length, buffer_length);
        Ok(())
    }

    fn take(&mut self, buffer: BufferId) -> Result<Vec<u8>> {
        self.undefined.forget(buffer);
        Ok(self.memory.free(buffer))
    }

    /// The launch runs at once, so it has ended when this returns.
    fn launch(&mut self, launch: Launch) -> Result<LaunchStatus> {
        let context = LaunchContext::new(self.launches, launch, self.arch.clone(), &self.memory)?;
        self.launches += 1;
        let report = self.simulate(Arc::new(context));
        let status = match report.stop {
            Some(_) => LaunchStatus::Stopped,
            None => LaunchStatus::Accepted,
        };
        self.reports.push(report);
        Ok(status)
    }

    fn wait(&mut self) -> Result<String> {
        Ok(std::mem::take(&mut self.output.text))
    }
}
