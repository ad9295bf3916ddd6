//! The calls on streams and events.

use super::CallTable;
use super::Handler::UsesDevice;
use super::devices::GREATEST_PRIORITY;
use crate::exec::channel::Request;
use crate::exec::cuda::handles::{CudaEvent, CudaStream};
use crate::exec::cuda::refusal::CudaRefusal;
use crate::exec::cuda::state::{Answer, Cuda};

const NON_BLOCKING: u64 = 1;
const DISABLE_TIMING: u64 = 2;

pub const CALLS: CallTable = &[
    ("cudaStreamCreate", UsesDevice(create_stream)),
    ("cudaStreamCreateWithFlags", UsesDevice(create_stream)),
    ("cudaStreamCreateWithPriority", UsesDevice(create_stream)),
    ("cudaStreamGetFlags", UsesDevice(stream_flags)),
    ("cudaStreamGetPriority", UsesDevice(stream_priority)),
    ("cudaStreamDestroy", UsesDevice(destroy_stream)),
    ("cudaStreamSynchronize", UsesDevice(wait_for_stream)),
    // Work is done at once, so a query finds it done, and the host may then use its results.
    ("cudaStreamQuery", UsesDevice(wait_for_stream)),
    ("cudaLaunchHostFunc", UsesDevice(wait_for_stream)),
    ("cudaStreamAddCallback", UsesDevice(wait_for_stream)),
    ("cudaStreamWaitEvent", UsesDevice(stream_waits_for_event)),
    ("cudaEventCreate", UsesDevice(create_event)),
    ("cudaEventCreateWithFlags", UsesDevice(create_event)),
    ("cudaEventDestroy", UsesDevice(destroy_event)),
    ("cudaEventRecord", UsesDevice(record_event)),
    ("cudaEventRecordWithFlags", UsesDevice(record_event)),
    ("cudaEventSynchronize", UsesDevice(wait_for_event)),
    ("cudaEventQuery", UsesDevice(wait_for_event)),
    ("cudaEventElapsedTime", UsesDevice(elapsed_time)),
];

fn create_stream(cuda: &mut Cuda, request: &Request) -> Answer {
    let [result, flags, priority] = request.words();
    if flags > NON_BLOCKING {
        return Err(CudaRefusal::BadArgument("flag").into());
    }
    let stream = CudaStream {
        id: cuda.gpu.streams.create(flags != NON_BLOCKING),
        flags,
        priority: (priority as i32).clamp(GREATEST_PRIORITY, 0),
    };
    let handle = cuda.handles.next();
    cuda.handles.streams.insert(handle, stream);
    cuda.give_word(result, handle)
}

fn stream_flags(cuda: &mut Cuda, request: &Request) -> Answer {
    let [stream, result] = request.words();
    cuda.give_int(result, cuda.handles.stream(stream)?.flags as i32)
}

fn stream_priority(cuda: &mut Cuda, request: &Request) -> Answer {
    let [stream, result] = request.words();
    cuda.give_int(result, cuda.handles.stream(stream)?.priority)
}

fn destroy_stream(cuda: &mut Cuda, request: &Request) -> Answer {
    let [handle] = request.words();
    let stream = cuda
        .handles
        .streams
        .remove(&handle)
        .ok_or(CudaRefusal::NoSuchStream)?;
    cuda.gpu.streams.destroy(stream.id);
    Ok(())
}

fn wait_for_stream(cuda: &mut Cuda, request: &Request) -> Answer {
    let [stream] = request.words();
    cuda.wait_for_stream(cuda.handles.stream(stream)?.id)
}

fn stream_waits_for_event(cuda: &mut Cuda, request: &Request) -> Answer {
    let [stream, event] = request.words();
    let stream = cuda.handles.stream(stream)?.id;
    if let Some((clock, _)) = &cuda.handles.event(event)?.recorded {
        cuda.gpu.streams.wait_in_stream(stream, clock);
    }
    Ok(())
}

fn create_event(cuda: &mut Cuda, request: &Request) -> Answer {
    let [result, flags] = request.words();
    let event = CudaEvent {
        keeps_time: flags & DISABLE_TIMING == 0,
        recorded: None,
    };
    let handle = cuda.handles.next();
    cuda.handles.events.insert(handle, event);
    cuda.give_word(result, handle)
}

fn destroy_event(cuda: &mut Cuda, request: &Request) -> Answer {
    let [handle] = request.words();
    cuda.handles
        .events
        .remove(&handle)
        .ok_or(CudaRefusal::NoSuchEvent)?;
    Ok(())
}

fn record_event(cuda: &mut Cuda, request: &Request) -> Answer {
    let [event, stream] = request.words();
    let stream = cuda.handles.stream(stream)?.id;
    let clock = cuda.gpu.streams.clock(stream);
    // In the default stream an event is itself a turn, which later work in blocking streams comes after.
    cuda.gpu.streams.wait_in_stream(stream, &clock);
    let microseconds = cuda.gpu.timeline.reached(&clock);
    let event = cuda.handles.event(event)?;
    event.recorded = Some((clock, microseconds));
    cuda.gpu.timeline.is_wanted |= event.keeps_time;
    Ok(())
}

fn wait_for_event(cuda: &mut Cuda, request: &Request) -> Answer {
    let [event] = request.words();
    match cuda.handles.event(event)?.recorded.clone() {
        Some((clock, _)) => cuda.wait_for(&clock),
        None => Ok(()),
    }
}

fn elapsed_time(cuda: &mut Cuda, request: &Request) -> Answer {
    let [result, start, end] = request.words();
    let mut time_of = |handle: u64| {
        let event = cuda.handles.event(handle)?;
        let (_, time) = event
            .recorded
            .as_ref()
            .ok_or(CudaRefusal::EventNotRecorded)?;
        if !event.keeps_time {
            return Err(CudaRefusal::EventNotTimed);
        }
        Ok(*time)
    };
    let start = time_of(start)?;
    let end = time_of(end)?;
    let milliseconds = ((end - start) / 1000.0) as f32;
    cuda.gpu.note_times();
    cuda.give(result, &milliseconds.to_le_bytes())
}
