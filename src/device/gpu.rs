//! A device as a [`Gpu`]. Its memory and its programs live in a worker for as long as this does.
//!
//! A launch is built when it comes. A client that knows its launches ahead may prepare them instead, which builds them
//! as one program, and lets it have them timed or recorded.

use std::collections::{HashMap, VecDeque};

use super::abilities::Abilities;
use super::discover::{Device, OpenDevice};
use super::error::{DeviceError, DeviceNote, UnmetNeed};
use super::patience::Patience;
use super::print::{Batch, Extra};
use super::probes::{LaunchLog, LogRoom, Probes};
use super::protocol::{
    Build, BuildCache, Built, Enqueue, Failure, Parameter, Position, ProgramId, Reply, Work,
};
use super::support::check_stored_pointers;
use super::workload::{DeviceSource, Workload};
use crate::gpu::{
    Argument, BufferId, BufferInfo, Contents, DeviceAddress, Gpu, Launch, LaunchStatus,
};
use crate::source::{Error, Result};

pub struct DeviceGpu {
    open: OpenDevice,
    abilities: Abilities,
    warp_size: u32,
    /// The length of each buffer, by its id. `None` where it has been freed.
    lengths: Vec<Option<u64>>,
    programs: HashMap<Build, Built>,
    /// The kernels of the launches that are to come.
    prepared: VecDeque<PreparedKernel>,
    /// The launches that the next wait times.
    launches_to_time: Vec<Enqueue>,
    output: String,
    nanoseconds: Vec<u64>,
    logs: Vec<LaunchLog>,
}

struct PreparedKernel {
    program: ProgramId,
    name: String,
    extras: Vec<Extra>,
    purpose: Purpose,
}

enum Purpose {
    Results,
    Timing,
    Recording(Probes),
}

/// What is known of a program that was built with no probes.
pub struct Compiled {
    /// These two come only from NVIDIA's compiler, and only when it builds for timing.
    pub ptx: Option<String>,
    pub registers: Option<u32>,
    /// Says so if the driver would not take the user's own text.
    pub note: Option<DeviceNote>,
}

impl DeviceGpu {
    /// `warp_size` is the width that kernels are to see. Each call may take as long as `patience` allows.
    pub fn open(
        device: &Device,
        warp_size: u32,
        cache: BuildCache,
        patience: Patience,
    ) -> Result<DeviceGpu> {
        Ok(DeviceGpu {
            abilities: device.abilities(),
            open: device.open(cache, patience)?,
            warp_size,
            lengths: Vec::new(),
            programs: HashMap::new(),
            prepared: VecDeque::new(),
            launches_to_time: Vec::new(),
            output: String::new(),
            nanoseconds: Vec::new(),
            logs: Vec::new(),
        })
    }

    pub fn device(&self) -> &Device {
        &self.open.device
    }

    pub fn length(&self, buffer: BufferId) -> u64 {
        self.lengths[buffer].unwrap_or(0)
    }

    /// Fits one launch of a host program to the device. Such a program may have put anything in memory.
    pub fn fit(&self, launch: &Launch) -> Result<Workload> {
        let device = self.device();
        check_stored_pointers(launch).map_err(|need| DeviceError::Unsupported {
            device: device.name().into(),
            need,
        })?;
        let batch = Batch {
            launches: vec![launch.clone()],
            set_variables: launch.variables.iter().map(|&(id, _)| id).collect(),
        };
        Workload::fit(batch, self.warp_size, device, self.abilities)
    }

    /// The next launches must be the workload's.
    pub fn prepare(&mut self, workload: &Workload) -> Result<Compiled> {
        let wants_ptx = false;
        self.prepare_unprobed(workload, wants_ptx, || Purpose::Results)
    }

    /// The same, but the wait that follows them runs them many times, for [`DeviceGpu::take_nanoseconds`].
    pub fn prepare_timing(&mut self, workload: &Workload) -> Result<Compiled> {
        let wants_ptx = self.device().is_nvidia();
        self.prepare_unprobed(workload, wants_ptx, || Purpose::Timing)
    }

    /// The same, but with probes in these blocks of each launch, for [`DeviceGpu::take_logs`].
    pub fn prepare_recording(
        &mut self,
        workload: &Workload,
        blocks: &[Vec<u64>],
        room: LogRoom,
    ) -> Result<()> {
        let with_probes = true;
        let source = workload.printed(with_probes)?;
        let built = self.build(&source, false)?;
        let purposes = workload
            .batch
            .launches
            .iter()
            .zip(blocks)
            .map(|(launch, blocks)| {
                Purpose::Recording(Probes {
                    blocks: blocks.clone(),
                    block_threads: launch.shape.block.count(),
                    room,
                })
            });
        self.expect(built.program, source, purposes);
        Ok(())
    }

    /// How long the timed launches took together, in each run.
    pub fn take_nanoseconds(&mut self) -> Vec<u64> {
        std::mem::take(&mut self.nanoseconds)
    }

    /// One for each recorded launch.
    pub fn take_logs(&mut self) -> Vec<LaunchLog> {
        std::mem::take(&mut self.logs)
    }

    fn prepare_unprobed(
        &mut self,
        workload: &Workload,
        wants_ptx: bool,
        purpose: fn() -> Purpose,
    ) -> Result<Compiled> {
        let mut note = None;
        let mut source = workload.own_text();
        if let Some(own) = &source {
            match self.build(own, wants_ptx) {
                Ok(_) => {}
                Err(DeviceError::Refused {
                    device,
                    failure: Failure::Build(log),
                }) => {
                    note = Some(DeviceNote::OwnTextRefused { device, log });
                    source = None;
                }
                Err(other) => return Err(other.into()),
            }
        }
        let with_probes = false;
        let source = source.map_or_else(|| workload.printed(with_probes), Ok)?;
        let built = self.build(&source, wants_ptx)?;
        let registers = registers_in_log(&built.log, &source);
        self.expect(built.program, source, std::iter::repeat_with(purpose));
        Ok(Compiled {
            ptx: built.ptx,
            registers,
            note,
        })
    }

    /// A text is built only once.
    fn build(&mut self, source: &DeviceSource, wants_ptx: bool) -> Result<Built, DeviceError> {
        let verbosity = if wants_ptx { " -cl-nv-verbose" } else { "" };
        let build = Build {
            source: source.text.clone(),
            options: format!("{}{verbosity}", source.options),
            wants_ptx,
        };
        if let Some(known) = self.programs.get(&build) {
            return Ok(known.clone());
        }
        let built = self.open.build(build.clone())?;
        self.programs.insert(build, built.clone());
        Ok(built)
    }

    fn expect(
        &mut self,
        program: ProgramId,
        source: DeviceSource,
        purposes: impl Iterator<Item = Purpose>,
    ) {
        self.prepared.clear();
        for ((name, extras), purpose) in source.kernels.into_iter().zip(purposes) {
            self.prepared.push_back(PreparedKernel {
                program,
                name,
                extras,
                purpose,
            });
        }
    }

    /// The buffer starts with `bytes`, and the rest of it is zeros.
    fn new_buffer(&mut self, length: u64, bytes: Vec<u8>) -> Result<BufferId> {
        let free_id = self.lengths.iter().position(Option::is_none);
        let buffer = free_id.unwrap_or(self.lengths.len());
        self.open.perform(Work::Allocate {
            buffer,
            length,
            bytes,
        })?;
        if free_id.is_none() {
            self.lengths.push(None);
        }
        self.lengths[buffer] = Some(length);
        Ok(buffer)
    }

    fn record(&mut self, mut enqueue: Enqueue, probes: &Probes) -> Result<()> {
        let logs = self.new_buffer(probes.log_bytes(), Vec::new())?;
        let list = probes.block_list();
        let block_list = self.new_buffer(list.len() as u64, list)?;
        let number = |value: u32| Parameter::Bytes(value.to_le_bytes().into());
        enqueue.arguments.extend([
            Parameter::Buffer(logs),
            Parameter::Buffer(block_list),
            number(probes.blocks.len() as u32),
            number(probes.room.entries),
        ]);
        self.open.perform(Work::Launch(enqueue))?;
        let logs = self.take(logs)?;
        let block_list = self.take(block_list)?;
        let multiprocessors = self.device().description.compute_units;
        self.logs
            .push(probes.read(&logs, &block_list, multiprocessors));
        Ok(())
    }
}

impl Gpu for DeviceGpu {
    fn allocate(&mut self, _: BufferInfo, contents: Contents) -> Result<BufferId> {
        match contents {
            Contents::Undefined(length) => self.new_buffer(length, Vec::new()),
            Contents::Bytes(bytes) => self.new_buffer(bytes.len() as u64, bytes),
            Contents::Shared(_) => Err(Error::from(DeviceError::Unsupported {
                device: self.device().name().into(),
                need: UnmetNeed::MemorySharedWithHost,
            })),
        }
    }

    fn free(&mut self, buffer: BufferId) {
        self.lengths[buffer] = None;
        // If the worker has failed, the next call says so.
        let _ = self.open.perform(Work::Free(buffer));
    }

    fn write(&mut self, to: DeviceAddress, bytes: &[u8]) -> Result<()> {
        self.open.perform(Work::Write(position(to), bytes.into()))?;
        Ok(())
    }

    fn read(&mut self, from: DeviceAddress, bytes: &mut [u8]) -> Result<()> {
        bytes.copy_from_slice(&self.open.read(position(from), bytes.len() as u64)?);
        Ok(())
    }

    fn copy(&mut self, to: DeviceAddress, from: DeviceAddress, length: u64) -> Result<()> {
        self.open.perform(Work::Copy {
            to: position(to),
            from: position(from),
            length,
        })?;
        Ok(())
    }

    fn take(&mut self, buffer: BufferId) -> Result<Vec<u8>> {
        let length = self.length(buffer);
        let bytes = self.open.read(Position { buffer, offset: 0 }, length)?;
        self.free(buffer);
        Ok(bytes)
    }

    /// A device cannot tell that a kernel has gone wrong, so no launch is ever `Stopped`.
    fn launch(&mut self, launch: Launch) -> Result<LaunchStatus> {
        if self.prepared.is_empty() {
            self.prepare(&self.fit(&launch)?)?;
        }
        let kernel = self.prepared.pop_front().ok_or_else(Error::own_bug)?;
        let enqueue = kernel.enqueue(&launch);
        match &kernel.purpose {
            Purpose::Results => {
                self.open.perform(Work::Launch(enqueue))?;
                self.output += &self.open.output;
            }
            Purpose::Timing => self.launches_to_time.push(enqueue),
            Purpose::Recording(probes) => self.record(enqueue, probes)?,
        }
        Ok(LaunchStatus::Accepted)
    }

    fn wait(&mut self) -> Result<String> {
        if !self.launches_to_time.is_empty() {
            let launches = std::mem::take(&mut self.launches_to_time);
            let Reply::Nanoseconds(times) = self.open.perform(Work::Time(launches))? else {
                return Err(DeviceError::WrongReply.into());
            };
            self.nanoseconds = times;
        }
        Ok(std::mem::take(&mut self.output))
    }
}

fn position(DeviceAddress { buffer, offset }: DeviceAddress) -> Position {
    Position { buffer, offset }
}

impl PreparedKernel {
    fn enqueue(&self, launch: &Launch) -> Enqueue {
        let mut arguments = Vec::new();
        for (index, argument) in launch.arguments.iter().enumerate() {
            let is_pointer = launch.parameter(index).ty.pointee().is_some();
            arguments.push(match argument {
                Argument::Local { .. } => Parameter::Local(argument.shared_bytes()),
                Argument::Value { bytes, .. } if !is_pointer => Parameter::Bytes(bytes.clone()),
                Argument::Value { pointers, .. } => match pointers.first() {
                    Some(&(_, buffer)) => Parameter::Buffer(buffer),
                    None => Parameter::Null,
                },
            });
        }
        for extra in &self.extras {
            arguments.push(match extra {
                Extra::Buffer(buffer) => Parameter::Buffer(*buffer),
                Extra::DynamicShared => Parameter::Local(launch.dynamic_shared),
            });
        }
        let shape = launch.shape;
        Enqueue {
            program: self.program,
            kernel: self.name.clone(),
            rank: shape.rank() as u32,
            global: std::array::from_fn(|axis| shape.extent(axis)),
            local: shape.block.0.map(u64::from),
            arguments,
        }
    }
}

/// The most registers that a launched kernel takes. NVIDIA's log has a part for each kernel in the file.
fn registers_in_log(log: &str, source: &DeviceSource) -> Option<u32> {
    let registers_of = |name: &str| {
        let (_, part) = log.split_once(&format!("Compiling entry function '{name}'"))?;
        let (_, usage) = part.split_once("Used ")?;
        usage.split(' ').next()?.parse().ok()
    };
    let names = source.kernels.iter().map(|(name, _)| name.as_str());
    names.filter_map(registers_of).max()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_launched_kernels_registers_count() {
        let log = "\
ptxas info    : Compiling entry function 'add_all' for 'sm_90'
ptxas info    : Used 64 registers, used 1 barriers
ptxas info    : Compiling entry function 'add' for 'sm_90'
ptxas info    : Used 12 registers";
        let source = DeviceSource {
            text: String::new(),
            options: String::new(),
            kernels: vec![("add".into(), Vec::new())],
        };
        assert_eq!(registers_in_log(log, &source), Some(12));
    }
}
