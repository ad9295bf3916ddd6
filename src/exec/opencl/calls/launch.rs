//! Checks a launch, and enqueues it.

use std::sync::Arc;

use super::CallTable;
use super::Handler::Does;
use super::device::local_memory_bytes;
use crate::arch::Shape;
use crate::exec::channel::Request;
use crate::exec::opencl::cl::*;
use crate::exec::opencl::error::ClError;
use crate::exec::opencl::faults::LaunchedWhileMapped;
use crate::exec::opencl::memory::Buffer;
use crate::exec::opencl::objects::{Handle, Kind};
use crate::exec::opencl::program::{Kernel, KernelArgument};
use crate::exec::opencl::queue::Action;
use crate::exec::opencl::range::{Numbering, Range};
use crate::exec::opencl::refusal::ClRefusal;
use crate::exec::opencl::schedule::Order;
use crate::exec::opencl::state::{Answer, Failure, OpenCl, Renumbered};
use crate::exec::site::Site;
use crate::gpu::{Module, check_resources};

pub const CALLS: CallTable = &[
    ("clEnqueueNDRangeKernel", Does(over_range)),
    ("clEnqueueTask", Does(as_task)),
];

const MOST_RENUMBERED: usize = 16;

fn over_range(cl: &mut OpenCl, request: &Request) -> Answer {
    let [queue, kernel, range @ .., waits, wait_list, event] = request.words::<9>();
    let order = Order::new(queue, CL_COMMAND_NDRANGE_KERNEL, [waits, wait_list, event]);
    let range = read_range(cl, range);
    launch(cl, request, order, kernel, range)
}

fn as_task(cl: &mut OpenCl, request: &Request) -> Answer {
    let [queue, kernel, events @ ..] = request.words::<5>();
    let range = Range {
        dimensions: 1,
        offset: [0; 3],
        global: [1; 3],
        local: Some([1; 3]),
    };
    launch(
        cl,
        request,
        Order::new(queue, CL_COMMAND_TASK, events),
        kernel,
        Ok(range),
    )
}

fn read_range(cl: &mut OpenCl, [dimensions, offset, global, local]: [u64; 4]) -> Answer<Range> {
    if !(1..=3).contains(&dimensions) {
        return Err(ClRefusal::Dimensions(dimensions).into());
    }
    let mut read = |address: u64, unused: u64| -> Answer<Option<[u64; 3]>> {
        if address == 0 {
            return Ok(None);
        }
        let sizes = cl.read_list("work_size", address, dimensions)?;
        Ok(Some(std::array::from_fn(|axis| {
            sizes.get(axis).copied().unwrap_or(unused)
        })))
    };
    Ok(Range {
        dimensions: dimensions as u32,
        offset: read(offset, 0)?.unwrap_or_default(),
        global: read(global, 1)?.ok_or(ClRefusal::GlobalSize(0))?,
        local: read(local, 1)?,
    })
}

fn launch(
    cl: &mut OpenCl,
    request: &Request,
    order: Order,
    handle: Handle,
    range: Answer<Range>,
) -> Answer {
    let kernel = cl.objects.get::<Kernel>(handle).cloned();
    let kernel = kernel.inspect_err(|_| cl.excuse_all())?;
    let outcome = range.and_then(|range| {
        cl.objects.check(order.queue, Kind::Queue)?;
        cl.check_context(order.queue, handle, Kind::Kernel)?;
        enqueue(cl, request, order, &kernel, &range)
    });
    match outcome {
        Ok(()) => {}
        Err(Failure::Follows(..)) => cl.excuse_all(),
        Err(_) => cl.excuse_launch(&kernel),
    }
    outcome
}

fn enqueue(
    cl: &mut OpenCl,
    request: &Request,
    mut order: Order,
    kernel: &Kernel,
    range: &Range,
) -> Answer {
    order.buffers = buffers_of(cl, kernel)?;
    let shape = range.shape(kernel.definition())?;
    check_local_memory(cl, kernel, shape)?;
    for &buffer in &order.buffers {
        check_unmapped(cl, &request.site, buffer)?;
    }
    let module = &kernel.executable.module;
    order.action = Action::Launch {
        module: match range.numbering(shape, module, kernel.function) {
            Some(numbering) => renumbered(cl, module, numbering),
            None => module.clone(),
        },
        kernel: kernel.clone(),
        shape,
    };
    cl.enqueue(request, order)
}

/// The live buffers among its arguments, which must all be set. The kernel's use of a released one is found as it runs.
fn buffers_of(cl: &OpenCl, kernel: &Kernel) -> Answer<Vec<Handle>> {
    let mut buffers = Vec::new();
    for (index, argument) in kernel.arguments.iter().enumerate() {
        match *argument {
            KernelArgument::Unset => {
                return Err(ClRefusal::ArgumentNotSet(kernel.parameter(index)).into());
            }
            KernelArgument::Refused(cause) => {
                return Err(Failure::Follows(ClError::InvalidKernelArgs, Some(cause)));
            }
            KernelArgument::Buffer { handle, .. }
                if cl.objects.kind_of(handle) == Some(Kind::Buffer) =>
            {
                buffers.push(handle);
            }
            _ => {}
        }
    }
    Ok(buffers)
}

fn check_local_memory(cl: &OpenCl, kernel: &Kernel, shape: Shape) -> Result<(), ClRefusal> {
    let arch = &cl.gpu.options.arch;
    let memory = kernel.local_memory();
    let bytes = memory.total();
    let limit = local_memory_bytes(arch);
    if bytes > limit {
        return Err(ClRefusal::LocalMemory { bytes, limit });
    }
    check_resources(shape.block, memory, arch).map_err(ClRefusal::Launch)
}

fn check_unmapped(cl: &mut OpenCl, site: &Site, handle: Handle) -> Answer {
    let buffer = cl.objects.get::<Buffer>(handle)?;
    if let Some(mapping) = buffer
        .mappings
        .iter()
        .find(|mapping| mapping.is_for_writing)
        && let Some(allocation) = cl.gpu.memory.live_near(buffer.address)
        && cl.gpu.options.checks()
    {
        cl.gpu.log.report(LaunchedWhileMapped {
            launched_at: site.clone(),
            mapped_at: mapping.made_at.clone(),
            buffer: allocation.host_name(),
        });
    }
    Ok(())
}

fn renumbered(cl: &mut OpenCl, module: &Arc<Module>, numbering: Numbering) -> Arc<Module> {
    let is_same =
        |known: &&Renumbered| Arc::ptr_eq(&known.original, module) && known.numbering == numbering;
    if let Some(known) = cl.renumbered.iter().find(is_same) {
        return known.copy.clone();
    }
    let copy = Arc::new(numbering.apply(module));
    cl.renumbered.truncate(MOST_RENUMBERED - 1);
    cl.renumbered.push_front(Renumbered {
        original: module.clone(),
        numbering,
        copy: copy.clone(),
    });
    copy
}
