//! The child process, and the only user of `ocl`. It knows nothing of kernels: it builds and runs what it is sent.

#![allow(unsafe_code)]

use std::ffi::CString;
use std::io::{Read, Write};
use std::time::{Duration, Instant};

use ocl::core::{
    self, ArgVal, DeviceId, DeviceInfo, DeviceInfoResult, Event, MemFlags, PlatformId, PlatformInfo,
};

use super::protocol::{
    self, Description, Enqueue, Failure, Finished, Parameter, Reply, Request, Task,
};

const CAPABILITY_MAJOR_NV: u32 = 0x4000;
const WARM_UP: usize = 2;
const LEAST_RUNS: usize = 5;
const MOST_RUNS: usize = 21;
const TIMING_BUDGET: Duration = Duration::from_secs(2);

/// Answers one request.
pub fn serve() -> std::io::Result<()> {
    let request =
        protocol::receive(&mut std::io::stdin().lock()).ok_or(std::io::ErrorKind::InvalidData)?;
    // The program keeps the pipe open for as long as it wants the answer, so a worker never outlives it.
    std::thread::spawn(|| {
        let _ = std::io::stdin().read_to_end(&mut Vec::new());
        std::process::abort();
    });
    let devices = devices();
    let reply = match request {
        Request::List => Reply::Devices(
            devices
                .into_iter()
                .map(|(platform, device)| describe(platform, device))
                .collect(),
        ),
        Request::Run(index, tasks) => {
            let gone = || Failure::Run("the device is no longer there".into());
            Reply::Ran(
                tasks
                    .into_iter()
                    .map(|task| run(devices.get(index).ok_or_else(gone)?, task))
                    .collect(),
            )
        }
    };
    let mut output = std::io::stdout().lock();
    output
        .write_all(&protocol::encode(&reply))
        .and_then(|()| output.flush())
}

fn devices() -> Vec<(PlatformId, DeviceId)> {
    #[cfg(not(target_os = "macos"))]
    if !super::loader::is_available() {
        return Vec::new();
    }
    let mut count = 0;
    // With no platform, `ocl` would wait ten seconds for one to appear.
    // SAFETY: asks only for the count, into a variable that outlives the call.
    if unsafe { ocl::ffi::clGetPlatformIDs(0, std::ptr::null_mut(), &mut count) } != 0 || count == 0
    {
        return Vec::new();
    }
    let of_platform = |platform: PlatformId| {
        core::get_device_ids(platform, None, None)
            .unwrap_or_default()
            .into_iter()
            .map(move |device| (platform, device))
    };
    core::get_platform_ids()
        .unwrap_or_default()
        .into_iter()
        .flat_map(of_platform)
        .collect()
}

fn describe(platform: PlatformId, device: DeviceId) -> Description {
    let text = |what: DeviceInfo| {
        core::get_device_info(device, what)
            .map_or(String::new(), |answer| answer.to_string().trim().into())
    };
    let kind = core::get_device_info(device, DeviceInfo::Type);
    let nvidia = |what: u32| {
        core::get_device_info_raw(device, what)
            .ok()
            .and_then(|bytes| bytes.first().copied())
            .map_or(0, u32::from)
    };
    Description {
        compute_capability: 10 * nvidia(CAPABILITY_MAJOR_NV) + nvidia(CAPABILITY_MAJOR_NV + 1),
        name: text(DeviceInfo::Name),
        extensions: text(DeviceInfo::Extensions),
        platform: core::get_platform_info(platform, PlatformInfo::Name)
            .map_or(String::new(), |name| name.to_string()),
        driver: text(DeviceInfo::DriverVersion),
        is_gpu: matches!(kind, Ok(DeviceInfoResult::Type(kind)) if kind.contains(core::DeviceType::GPU)),
        compute_units: text(DeviceInfo::MaxComputeUnits).parse().unwrap_or(1),
        max_block_threads: text(DeviceInfo::MaxWorkGroupSize).parse().unwrap_or(1),
        local_bytes: text(DeviceInfo::LocalMemSize).parse().unwrap_or(0),
    }
}

fn failed(error: impl std::fmt::Display) -> Failure {
    // `ocl` wraps the function and the status in a banner.
    let text = error.to_string();
    let facts: Vec<&str> = text
        .lines()
        .filter_map(|line| {
            line.strip_prefix("Error executing function: ")
                .or(line.strip_prefix("Status error code: "))
        })
        .map(str::trim)
        .collect();
    Failure::Run(if facts.is_empty() {
        text
    } else {
        facts.join(" gave ")
    })
}

fn run(&(platform, device): &(PlatformId, DeviceId), task: Task) -> Result<Finished, Failure> {
    let properties = core::ContextProperties::new().platform(platform);
    let context = core::create_context(Some(&properties), &[device], None, None).map_err(failed)?;
    let queue = core::create_command_queue(
        &context,
        device,
        task.timed
            .then_some(core::CommandQueueProperties::PROFILING_ENABLE),
    )
    .map_err(failed)?;
    let program =
        core::create_program_with_source(&context, &[CString::new(task.source).map_err(failed)?])
            .map_err(failed)?;
    if let Err(error) = core::build_program(
        &program,
        Some(&[device]),
        &CString::new(task.options).map_err(failed)?,
        None,
        None,
    ) {
        let log = core::get_program_build_info(&program, device, core::ProgramBuildInfo::BuildLog);
        return Err(Failure::Build(
            log.map_or(error.to_string(), |log| log.to_string()),
        ));
    }
    let mut finished = Finished::default();
    if task.inspected
        && let Ok(core::ProgramInfoResult::Binaries(binaries)) =
            core::get_program_info(&program, core::ProgramInfo::Binaries)
    {
        finished.ptx = binaries.first().map(|text| {
            String::from_utf8_lossy(text)
                .trim_end_matches(['\0', '\n', ' '])
                .into()
        });
        finished.log =
            core::get_program_build_info(&program, device, core::ProgramBuildInfo::BuildLog)
                .map_or(String::new(), |log| log.to_string());
    }
    let upload = |bytes: &Vec<u8>| {
        let bytes = if bytes.is_empty() { &[0][..] } else { bytes };
        // SAFETY: the driver copies exactly these bytes before it returns.
        unsafe {
            core::create_buffer(
                &context,
                MemFlags::READ_WRITE | MemFlags::COPY_HOST_PTR,
                bytes.len(),
                Some(bytes),
            )
        }
    };
    let memory: Vec<core::Mem> = task
        .buffers
        .iter()
        .map(upload)
        .collect::<Result<_, _>>()
        .map_err(failed)?;
    let run_all = || {
        task.launches
            .iter()
            .map(|launch| enqueue(&queue, &program, &memory, launch))
            .collect::<core::Result<Vec<Event>>>()
    };
    if task.timed {
        let restore = |(bytes, buffer): (&Vec<u8>, &core::Mem)| {
            // SAFETY: the write blocks, and `bytes` is as long as the buffer.
            unsafe {
                core::enqueue_write_buffer(
                    &queue,
                    buffer,
                    true,
                    0,
                    bytes,
                    None::<Event>,
                    None::<&mut Event>,
                )
            }
        };
        let start = Instant::now();
        while finished.nanoseconds.len()
            < WARM_UP
                + if start.elapsed() < TIMING_BUDGET {
                    MOST_RUNS
                } else {
                    LEAST_RUNS
                }
        {
            // A lock or a counter must start afresh each time.
            task.buffers
                .iter()
                .zip(&memory)
                .filter(|(bytes, _)| !bytes.is_empty())
                .try_for_each(restore)
                .map_err(failed)?;
            finished.nanoseconds.push(
                run_all()
                    .and_then(|events| events.iter().map(duration).sum())
                    .map_err(failed)?,
            );
        }
        finished.nanoseconds.drain(..WARM_UP);
        return Ok(finished);
    }
    run_all().map_err(failed)?;
    let mut buffers = task.buffers;
    for (bytes, buffer) in buffers
        .iter_mut()
        .zip(&memory)
        .filter(|(bytes, _)| !bytes.is_empty())
    {
        // SAFETY: the read blocks, and `bytes` is as long as the buffer.
        unsafe {
            core::enqueue_read_buffer(
                &queue,
                buffer,
                true,
                0,
                bytes,
                None::<Event>,
                None::<&mut Event>,
            )
        }
        .map_err(failed)?;
    }
    Ok(Finished {
        buffers,
        ..finished
    })
}

fn duration(event: &Event) -> core::Result<u64> {
    let time = |what| core::get_event_profiling_info(event, what)?.time();
    Ok(time(core::ProfilingInfo::End)?.saturating_sub(time(core::ProfilingInfo::Start)?))
}

fn enqueue(
    queue: &core::CommandQueue,
    program: &core::Program,
    memory: &[core::Mem],
    launch: &Enqueue,
) -> core::Result<Event> {
    let kernel = core::create_kernel(program, &launch.kernel)?;
    for (argument, index) in launch.arguments.iter().zip(0..) {
        let local_bytes = if let Parameter::Local(bytes) = argument {
            (*bytes).max(1) as usize
        } else {
            0
        };
        let value = match argument {
            // SAFETY: the driver copies the bytes while the argument is set, and they outlive that.
            Parameter::Bytes(bytes) => unsafe {
                ArgVal::from_raw(bytes.len(), bytes.as_ptr().cast(), false)
            },
            Parameter::Buffer(buffer) => ArgVal::mem(&memory[*buffer]),
            Parameter::Null => ArgVal::mem_null(),
            Parameter::Local(_) => ArgVal::local::<u8>(&local_bytes),
        };
        core::set_kernel_arg(&kernel, index, value)?;
    }
    let [global, local] =
        [launch.global, launch.local].map(|sizes| sizes.map(|size| size as usize));
    let mut event = Event::null();
    // SAFETY: a kernel can do anything to its device and to this process, which is why this is a process of its own.
    unsafe {
        core::enqueue_kernel(
            queue,
            &kernel,
            launch.rank,
            None,
            &global,
            Some(local),
            None::<Event>,
            Some(&mut event),
        )
    }?;
    core::finish(queue).map(|()| event)
}
