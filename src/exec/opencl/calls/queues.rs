//! Contexts and queues, with the commands that only keep an order.

use super::CallTable;
use super::Handler::{Describes, Does, Makes};
use super::device::{QUEUE_PROPERTIES, check_device_type, check_platform};
use super::info::Info::{self, Uint, Word, Words};
use super::info::unknown;
use crate::exec::channel::Request;
use crate::exec::context::Streams;
use crate::exec::opencl::cl::*;
use crate::exec::opencl::objects::{Handle, Kind};
use crate::exec::opencl::queue::{Context, Queue};
use crate::exec::opencl::refusal::ClRefusal;
use crate::exec::opencl::schedule::{Order, Ordering};
use crate::exec::opencl::state::{Answer, OpenCl};

pub const CALLS: CallTable = &[
    ("clCreateContext", Makes(Kind::Context, context_of_devices)),
    (
        "clCreateContextFromType",
        Makes(Kind::Context, context_of_type),
    ),
    ("clGetContextInfo", Describes(describe_context)),
    (
        "clCreateCommandQueue",
        Makes(Kind::Queue, |cl, request| new_queue(cl, request.words())),
    ),
    (
        "clCreateCommandQueueWithProperties",
        Makes(Kind::Queue, queue_with_properties),
    ),
    ("clGetCommandQueueInfo", Describes(describe_queue)),
    ("clFlush", Does(flush)),
    ("clFinish", Does(finish)),
    (
        "clEnqueueMarkerWithWaitList",
        Does(|cl, call| keep_order(cl, call, Ordering::Marker, call.words())),
    ),
    (
        "clEnqueueBarrierWithWaitList",
        Does(|cl, call| keep_order(cl, call, Ordering::Barrier, call.words())),
    ),
    // These two take only the first few of the same arguments.
    (
        "clEnqueueBarrier",
        Does(|cl, call| keep_order(cl, call, Ordering::Barrier, call.words())),
    ),
    (
        "clEnqueueWaitForEvents",
        Does(|cl, call| keep_order(cl, call, Ordering::Barrier, call.words())),
    ),
    ("clEnqueueMarker", Does(old_marker)),
];

/// Two commands of an out-of-order queue that are this many apart share a stream, so a race between them is missed.
const UNORDERED_STREAMS: usize = 31;

fn context_of_devices(cl: &mut OpenCl, request: &Request) -> Answer<Handle> {
    let [properties, count, devices] = request.words();
    if count == 0 {
        return Err(ClRefusal::BadParameter("num_devices").into());
    }
    cl.check_devices(devices, count)?;
    new_context(cl, properties)
}

fn context_of_type(cl: &mut OpenCl, request: &Request) -> Answer<Handle> {
    let [properties, device_type] = request.words();
    check_device_type(device_type)?;
    new_context(cl, properties)
}

fn new_context(cl: &mut OpenCl, address: u64) -> Answer<Handle> {
    let pairs = cl.read_properties(
        address,
        &[CL_CONTEXT_PLATFORM, CL_CONTEXT_INTEROP_USER_SYNC],
    )?;
    for &[name, value] in &pairs {
        if name == u64::from(CL_CONTEXT_PLATFORM) {
            check_platform(cl, value)?;
        }
    }
    let mut properties = pairs.into_flattened();
    if address != 0 {
        properties.push(0);
    }
    cl.add(Context { properties }, None)
}

fn describe_context(cl: &mut OpenCl, handle: Handle, query: u32) -> Answer<Info> {
    let context = cl.objects.get::<Context>(handle)?;
    Ok(match query {
        CL_CONTEXT_REFERENCE_COUNT => Uint(cl.objects.references(handle)),
        CL_CONTEXT_NUM_DEVICES => Uint(1),
        CL_CONTEXT_DEVICES => Word(cl.objects.device()),
        CL_CONTEXT_PROPERTIES => Words(context.properties.clone()),
        _ => return Err(unknown(query)),
    })
}

/// The call is OpenCL 2.0's, but programs for 1.2 use it because headers warn against the older one.
fn queue_with_properties(cl: &mut OpenCl, request: &Request) -> Answer<Handle> {
    let [context, device, list] = request.words();
    let pairs = cl.read_properties(list, &[CL_QUEUE_PROPERTIES])?;
    new_queue(
        cl,
        [
            context,
            device,
            pairs.first().map_or(0, |&[_, value]| value),
        ],
    )
}

fn new_queue(cl: &mut OpenCl, [context, device, properties]: [u64; 3]) -> Answer<Handle> {
    cl.objects.check(context, Kind::Context)?;
    cl.objects.check(device, Kind::Device)?;
    if properties & !QUEUE_PROPERTIES != 0 {
        return Err(ClRefusal::BadParameter("properties").into());
    }
    cl.gpu.timeline.is_wanted |= properties & CL_QUEUE_PROFILING_ENABLE != 0;
    let mut queue = Queue {
        properties,
        streams: Vec::new(),
        enqueued: 0,
        barrier: None,
    };
    if !cl.is_default_stream_taken {
        cl.is_default_stream_taken = true;
        queue.streams.push(Streams::DEFAULT);
    }
    let streams = if queue.is_in_order() {
        1
    } else {
        UNORDERED_STREAMS
    };
    queue
        .streams
        .resize_with(streams, || cl.gpu.streams.create(false));
    cl.add(queue, Some(context))
}

fn describe_queue(cl: &mut OpenCl, handle: Handle, query: u32) -> Answer<Info> {
    let queue = cl.objects.get::<Queue>(handle)?;
    Ok(match query {
        CL_QUEUE_CONTEXT => Word(cl.objects.context_of(handle)),
        CL_QUEUE_DEVICE => Word(cl.objects.device()),
        CL_QUEUE_REFERENCE_COUNT => Uint(cl.objects.references(handle)),
        CL_QUEUE_PROPERTIES => Word(queue.properties),
        _ => return Err(unknown(query)),
    })
}

/// Every command has been handed over already.
fn flush(cl: &mut OpenCl, request: &Request) -> Answer {
    let [queue] = request.words();
    cl.objects.check(queue, Kind::Queue)?;
    Ok(cl.show_output()?)
}

fn finish(cl: &mut OpenCl, request: &Request) -> Answer {
    let [queue] = request.words();
    let order = Order {
        ordering: Ordering::Marker,
        is_blocking: true,
        ..Order::new(queue, CL_COMMAND_MARKER, [0; 3])
    };
    cl.enqueue(request, order)
}

fn old_marker(cl: &mut OpenCl, request: &Request) -> Answer {
    let [queue, event] = request.words();
    keep_order(cl, request, Ordering::Marker, [queue, 0, 0, event])
}

fn keep_order(
    cl: &mut OpenCl,
    request: &Request,
    ordering: Ordering,
    [queue, events @ ..]: [u64; 4],
) -> Answer {
    let command_type = if ordering == Ordering::Barrier {
        CL_COMMAND_BARRIER
    } else {
        CL_COMMAND_MARKER
    };
    let order = Order {
        ordering,
        ..Order::new(queue, command_type, events)
    };
    cl.enqueue(request, order)
}
