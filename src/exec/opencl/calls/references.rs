//! Retains and releases objects of every kind.

use super::CallTable;
use super::Handler::Does;
use crate::exec::channel::Request;
use crate::exec::opencl::objects::Kind;
use crate::exec::opencl::refusal::ClRefusal;
use crate::exec::opencl::state::{Answer, OpenCl};

pub const CALLS: CallTable = &[
    (
        "clRetainDevice",
        Does(|cl, call| retain(cl, call, Kind::Device)),
    ),
    (
        "clRetainContext",
        Does(|cl, call| retain(cl, call, Kind::Context)),
    ),
    (
        "clRetainCommandQueue",
        Does(|cl, call| retain(cl, call, Kind::Queue)),
    ),
    (
        "clRetainMemObject",
        Does(|cl, call| retain(cl, call, Kind::Buffer)),
    ),
    (
        "clRetainSampler",
        Does(|cl, call| retain(cl, call, Kind::Sampler)),
    ),
    (
        "clRetainProgram",
        Does(|cl, call| retain(cl, call, Kind::Program)),
    ),
    (
        "clRetainKernel",
        Does(|cl, call| retain(cl, call, Kind::Kernel)),
    ),
    (
        "clRetainEvent",
        Does(|cl, call| retain(cl, call, Kind::Event)),
    ),
    (
        "clReleaseDevice",
        Does(|cl, call| release(cl, call, Kind::Device)),
    ),
    (
        "clReleaseContext",
        Does(|cl, call| release(cl, call, Kind::Context)),
    ),
    (
        "clReleaseCommandQueue",
        Does(|cl, call| release(cl, call, Kind::Queue)),
    ),
    (
        "clReleaseMemObject",
        Does(|cl, call| release(cl, call, Kind::Buffer)),
    ),
    (
        "clReleaseSampler",
        Does(|cl, call| release(cl, call, Kind::Sampler)),
    ),
    (
        "clReleaseProgram",
        Does(|cl, call| release(cl, call, Kind::Program)),
    ),
    (
        "clReleaseKernel",
        Does(|cl, call| release(cl, call, Kind::Kernel)),
    ),
    (
        "clReleaseEvent",
        Does(|cl, call| release(cl, call, Kind::Event)),
    ),
    (
        "clSetMemObjectDestructorCallback",
        Does(|cl, call| on_destruction(cl, call, Kind::Buffer)),
    ),
    (
        "clSetContextDestructorCallback",
        Does(|cl, call| on_destruction(cl, call, Kind::Context)),
    ),
];

fn retain(cl: &mut OpenCl, request: &Request, kind: Kind) -> Answer {
    let [handle] = request.words();
    cl.objects.check(handle, kind)?;
    cl.objects.retain(handle);
    Ok(())
}

fn release(cl: &mut OpenCl, request: &Request, kind: Kind) -> Answer {
    let [handle] = request.words();
    cl.objects.check(handle, kind)?;
    // A program that never waits still sees what its kernels printed, once it tidies up.
    if matches!(kind, Kind::Queue | Kind::Context) {
        cl.show_output()?;
    }
    Ok(cl.release(handle, &request.site)?)
}

fn on_destruction(cl: &mut OpenCl, request: &Request, kind: Kind) -> Answer {
    let [handle, function, data] = request.words();
    cl.objects.check(handle, kind)?;
    if function == 0 {
        return Err(ClRefusal::BadParameter("pfn_notify").into());
    }
    cl.objects
        .on_destruction(handle, [function, handle, data, 0]);
    Ok(())
}
