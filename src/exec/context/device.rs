//! Runs a program's kernels on a real device.
//!
//! The simulator's memory stays the one that every call sees. A launch sends the device the buffers that have changed,
//! and brings back those that the kernel may write.

use std::collections::HashMap;
use std::time::Instant;

use super::timeline::{Cost, Engine};
use super::{Ended, GpuContext};
use crate::engine::DeviceJob;
use crate::exec::allocation::Allocation;
use crate::exec::log::Note;
use crate::gpu::{BufferId, Contents, DeviceAddress, Gpu, Launch};
use crate::source::Result;

pub struct RealDevice {
    gpu: Box<dyn Gpu>,
    /// The device's copy of each of the simulator's buffers that it has been sent.
    mirrors: HashMap<BufferId, BufferId>,
    /// What its kernels have printed.
    pub output: String,
}

impl RealDevice {
    /// The buffer has been written or freed, so the device's copy is of no more use.
    pub fn discard(&mut self, buffer: BufferId) {
        if let Some(mirror) = self.mirrors.remove(&buffer) {
            self.gpu.free(mirror);
        }
    }
}

impl GpuContext {
    pub(super) fn launch_on_device(
        &mut self,
        wanted: &DeviceJob,
        launch: Launch,
    ) -> Result<Cost, Ended> {
        let mut device = match self.device.take() {
            Some(device) => device,
            None => self.open_device(wanted)?,
        };
        let context = self.context_of(&launch)?;
        let allocations = self.reachable(&context);
        for allocation in &allocations {
            self.send(&mut device, allocation)?;
        }
        let started = Instant::now();
        device
            .gpu
            .launch(launch.renumbered(|buffer| device.mirrors[&buffer]))?;
        device.output += &device.gpu.wait()?;
        let microseconds = started.elapsed().as_secs_f64() * 1e6;

        let written: Vec<BufferId> = context.buffers_written().collect();
        for allocation in allocations
            .iter()
            .filter(|each| written.contains(&each.buffer))
        {
            let from = DeviceAddress {
                buffer: device.mirrors[&allocation.buffer],
                offset: 0,
            };
            let bytes = self
                .simulator
                .bytes_to_write(allocation.start(), allocation.bytes);
            device.gpu.read(from, bytes)?;
        }
        self.device = Some(device);
        Ok(Cost::whole(Engine::Multiprocessors, microseconds))
    }

    fn open_device(&mut self, wanted: &DeviceJob) -> Result<RealDevice> {
        let cancelled = self.options.simulator.limits.cancelled.clone();
        let (gpu, name) = wanted.open(&self.options.arch, cancelled)?;
        self.log.note(Note::RanOnDevice(name));
        Ok(RealDevice {
            gpu,
            mirrors: HashMap::new(),
            output: String::new(),
        })
    }

    fn send(&mut self, device: &mut RealDevice, allocation: &Allocation) -> Result<()> {
        // The host's own writes to memory that it shares cannot be seen.
        if allocation.kind.is_host_visible() {
            device.discard(allocation.buffer);
        }
        if device.mirrors.contains_key(&allocation.buffer) {
            return Ok(());
        }
        let mut info = self.simulator.info_mut(allocation.buffer).clone();
        info.placement = None;
        let contents = if self.is_wholly_unwritten(allocation) {
            Contents::Undefined(allocation.bytes)
        } else {
            Contents::Bytes(
                self.simulator
                    .bytes(allocation.start(), allocation.bytes)
                    .to_vec(),
            )
        };
        let mirror = device.gpu.allocate(info, contents)?;
        device.mirrors.insert(allocation.buffer, mirror);
        Ok(())
    }

    /// A call other than a launch has written or freed this buffer.
    pub(super) fn discard_from_device(&mut self, buffer: BufferId) {
        if let Some(device) = &mut self.device {
            device.discard(buffer);
        }
    }
}
