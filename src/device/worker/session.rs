//! One open device: its queue, and the programs and buffers that outlive each request.

use std::collections::HashMap;
use std::ffi::CString;
use std::fmt::Display;
use std::time::{Duration, Instant};

use ocl::core::{self, ArgVal, CommandQueueProperties, Event, MemFlags, ProfilingInfo};

use super::devices::DeviceHandle;
use crate::device::protocol::{
    Answer, Build, Built, Enqueue, Failure, Parameter, Position, Reply, Work,
};
use crate::gpu::BufferId;

const WARM_UP_RUNS: usize = 2;
const LEAST_TIMED_RUNS: usize = 5;
const MOST_TIMED_RUNS: usize = 21;
/// Once this has passed, the least number of runs is enough.
const TIMING_BUDGET: Duration = Duration::from_secs(2);

const BLOCKING: bool = true;
const NO_WAIT_LIST: Option<Event> = None;

pub struct Session {
    device: core::DeviceId,
    context: core::Context,
    queue: core::CommandQueue,
    programs: Vec<core::Program>,
    buffers: HashMap<BufferId, Buffer>,
}

struct Buffer {
    memory: core::Mem,
    length: u64,
}

impl Session {
    pub fn open(DeviceHandle { platform, device }: DeviceHandle) -> Result<Session, Failure> {
        let properties = core::ContextProperties::new().platform(platform);
        let context = core::create_context(Some(&properties), &[device], None, None);
        let context = context.map_err(failure)?;
        let with_times = Some(CommandQueueProperties::PROFILING_ENABLE);
        let queue = core::create_command_queue(&context, device, with_times).map_err(failure)?;
        Ok(Session {
            device,
            context,
            queue,
            programs: Vec::new(),
            buffers: HashMap::new(),
        })
    }

    pub fn perform(&mut self, work: Work) -> Answer {
        match work {
            Work::Build(build) => return self.build(build).map(Reply::Built),
            Work::Read(from, length) => return self.read(from, length).map(Reply::Bytes),
            Work::Time(launches) => return self.time(&launches).map(Reply::Nanoseconds),
            Work::Allocate {
                buffer,
                length,
                bytes,
            } => self.allocate(buffer, length, bytes)?,
            Work::Free(buffer) => drop(self.buffers.remove(&buffer)),
            Work::Write(to, bytes) => self.write(to, &bytes)?,
            // OpenCL's own copy refuses ranges that overlap.
            Work::Copy { to, from, length } => self.write(to, &self.read(from, length)?)?,
            Work::Launch(launch) => drop(self.launch(&launch)?),
        }
        Ok(Reply::Done)
    }

    fn build(&mut self, build: Build) -> Result<Built, Failure> {
        let source = CString::new(build.source).map_err(failure)?;
        let options = CString::new(build.options).map_err(failure)?;
        let program = core::create_program_with_source(&self.context, &[source]);
        let program = program.map_err(failure)?;
        let outcome = core::build_program(&program, Some(&[self.device]), &options, None, None);
        let log =
            core::get_program_build_info(&program, self.device, core::ProgramBuildInfo::BuildLog);
        let log = log.ok().map(|log| log.to_string());
        if let Err(error) = outcome {
            return Err(Failure::Build(log.unwrap_or_else(|| error.to_string())));
        }
        let built = Built {
            program: self.programs.len(),
            ptx: build.wants_ptx.then(|| binary_as_text(&program)).flatten(),
            log: log.unwrap_or_default(),
        };
        self.programs.push(program);
        Ok(built)
    }

    fn allocate(&mut self, id: BufferId, length: u64, mut bytes: Vec<u8>) -> Result<(), Failure> {
        // OpenCL has no empty buffers.
        bytes.resize(length.max(1) as usize, 0);
        let flags = MemFlags::READ_WRITE | MemFlags::COPY_HOST_PTR;
        // SAFETY: the driver copies exactly these bytes before it returns.
        let memory =
            unsafe { core::create_buffer(&self.context, flags, bytes.len(), Some(&bytes)) };
        let memory = memory.map_err(failure)?;
        self.buffers.insert(id, Buffer { memory, length });
        Ok(())
    }

    fn memory(&self, id: BufferId) -> Result<&core::Mem, Failure> {
        let buffer = self.buffers.get(&id);
        let buffer = buffer.ok_or_else(|| Failure::Run("a buffer has been freed".into()))?;
        Ok(&buffer.memory)
    }

    fn write(&self, to: Position, bytes: &[u8]) -> Result<(), Failure> {
        if bytes.is_empty() {
            return Ok(());
        }
        let memory = self.memory(to.buffer)?;
        let offset = to.offset as usize;
        let no_event = None::<&mut Event>;
        // SAFETY: the write blocks, so `bytes` outlives it.
        unsafe {
            core::enqueue_write_buffer(
                &self.queue,
                memory,
                BLOCKING,
                offset,
                bytes,
                NO_WAIT_LIST,
                no_event,
            )
        }
        .map_err(failure)
    }

    fn read(&self, from: Position, length: u64) -> Result<Vec<u8>, Failure> {
        let mut bytes = vec![0; length as usize];
        if bytes.is_empty() {
            return Ok(bytes);
        }
        let memory = self.memory(from.buffer)?;
        let offset = from.offset as usize;
        let no_event = None::<&mut Event>;
        // SAFETY: the read blocks, so `bytes` outlives it.
        unsafe {
            core::enqueue_read_buffer(
                &self.queue,
                memory,
                BLOCKING,
                offset,
                &mut bytes,
                NO_WAIT_LIST,
                no_event,
            )
        }
        .map_err(failure)?;
        Ok(bytes)
    }

    /// Returns when the kernel has ended.
    fn launch(&self, launch: &Enqueue) -> Result<Event, Failure> {
        let program = &self.programs[launch.program];
        let kernel = core::create_kernel(program, &launch.kernel).map_err(failure)?;
        for (argument, index) in launch.arguments.iter().zip(0..) {
            self.set_argument(&kernel, index, argument)?;
        }
        let global = launch.global.map(|size| size as usize);
        let local = launch.local.map(|size| size as usize);
        let mut event = Event::null();
        // SAFETY: a kernel can do anything to its device and to this process, which is why this is a process of its own.
        unsafe {
            core::enqueue_kernel(
                &self.queue,
                &kernel,
                launch.rank,
                None,
                &global,
                Some(local),
                NO_WAIT_LIST,
                Some(&mut event),
            )
        }
        .map_err(failure)?;
        core::finish(&self.queue).map_err(failure)?;
        Ok(event)
    }

    fn set_argument(
        &self,
        kernel: &core::Kernel,
        index: u32,
        argument: &Parameter,
    ) -> Result<(), Failure> {
        let set = |value: ArgVal| core::set_kernel_arg(kernel, index, value).map_err(failure);
        match argument {
            // SAFETY: the driver copies the bytes while the argument is set, and they outlive that.
            Parameter::Bytes(bytes) => {
                set(unsafe { ArgVal::from_raw(bytes.len(), bytes.as_ptr().cast(), false) })
            }
            Parameter::Buffer(buffer) => set(ArgVal::mem(self.memory(*buffer)?)),
            Parameter::Null => set(ArgVal::mem_null()),
            Parameter::Local(bytes) => set(ArgVal::local::<u8>(&(*bytes as usize).max(1))),
        }
    }

    /// The nanoseconds that the launches took together, in each of several runs.
    fn time(&self, launches: &[Enqueue]) -> Result<Vec<u64>, Failure> {
        let mut first_contents = Vec::new();
        for (&buffer, Buffer { length, .. }) in &self.buffers {
            let start = Position { buffer, offset: 0 };
            first_contents.push((start, self.read(start, *length)?));
        }
        let started = Instant::now();
        let mut times = Vec::new();
        while times.len() < WARM_UP_RUNS + runs_wanted(started.elapsed()) {
            // A lock or a counter must start afresh each time.
            for (start, bytes) in &first_contents {
                self.write(*start, bytes)?;
            }
            let mut total = 0;
            for launch in launches {
                total += nanoseconds(&self.launch(launch)?).map_err(failure)?;
            }
            times.push(total);
        }
        Ok(times.split_off(WARM_UP_RUNS))
    }
}

fn runs_wanted(elapsed: Duration) -> usize {
    if elapsed < TIMING_BUDGET {
        MOST_TIMED_RUNS
    } else {
        LEAST_TIMED_RUNS
    }
}

fn nanoseconds(event: &Event) -> core::Result<u64> {
    let start = core::get_event_profiling_info(event, ProfilingInfo::Start)?.time()?;
    let end = core::get_event_profiling_info(event, ProfilingInfo::End)?.time()?;
    Ok(end.saturating_sub(start))
}

fn binary_as_text(program: &core::Program) -> Option<String> {
    let info = core::get_program_info(program, core::ProgramInfo::Binaries);
    let Ok(core::ProgramInfoResult::Binaries(binaries)) = info else {
        return None;
    };
    let text = String::from_utf8_lossy(binaries.first()?);
    Some(text.trim_end_matches(['\0', '\n', ' ']).into())
}

/// `ocl` wraps the function that failed and its status in a banner. This keeps only those two.
fn failure(error: impl Display) -> Failure {
    let text = error.to_string();
    let mut facts = Vec::new();
    for line in text.lines() {
        for label in ["Error executing function: ", "Status error code: "] {
            facts.extend(line.strip_prefix(label).map(str::trim));
        }
    }
    if facts.is_empty() {
        return Failure::Run(text);
    }
    Failure::Run(facts.join(" gave "))
}
