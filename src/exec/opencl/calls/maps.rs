//! Maps buffers into the host's memory. As on a GPU with memory of its own, a map and an unmap are copies.

use super::CallTable;
use super::Handler::{Does, Maps};
use super::copies::Part;
use crate::exec::allocation::MemoryKind;
use crate::exec::channel::Request;
use crate::exec::context::{Extent, NewAllocation, Region};
use crate::exec::opencl::cl::*;
use crate::exec::opencl::memory::{Buffer, HostCopy, Mapping};
use crate::exec::opencl::objects::Handle;
use crate::exec::opencl::queue::Action;
use crate::exec::opencl::refusal::ClRefusal;
use crate::exec::opencl::schedule::Order;
use crate::exec::opencl::state::{Answer, OpenCl};

pub const CALLS: CallTable = &[
    ("clEnqueueMapBuffer", Maps(map_buffer)),
    ("clEnqueueUnmapMemObject", Does(unmap)),
];

fn map_buffer(cl: &mut OpenCl, request: &Request) -> Answer<u64> {
    let [queue, buffer, blocks, flags, offset, size, events @ ..] = request.words::<9>();
    let order = Order {
        is_blocking: blocks != 0,
        ..Order::new(queue, CL_COMMAND_MAP_BUFFER, events)
    };
    map(
        cl,
        request,
        order,
        flags,
        Part::run(buffer, offset),
        Extent::linear(size),
    )
}

pub fn map(
    cl: &mut OpenCl,
    request: &Request,
    mut order: Order,
    flags: u64,
    part: Part,
    extent: Extent,
) -> Answer<u64> {
    let handle = part.buffer;
    let buffer = cl.objects.get::<Buffer>(handle)?;
    let discards = flags == CL_MAP_WRITE_INVALIDATE_REGION;
    if !discards && flags & !(CL_MAP_READ | CL_MAP_WRITE) != 0 {
        return Err(ClRefusal::BadParameter("map_flags").into());
    }
    if extent.is_empty() {
        return Err(ClRefusal::BadParameter("size").into());
    }
    let is_for_writing = flags != CL_MAP_READ;
    if flags & CL_MAP_READ != 0 {
        buffer.flags.check_host_access(false)?;
    }
    if is_for_writing {
        buffer.flags.check_host_access(true)?;
    }
    let from = buffer.locate(part.region, extent)?;
    // Programs map a new buffer to fill it, or to have pinned memory, and neither is a use of its garbage.
    let allocation = cl.gpu.memory.live_near(from.address);
    let is_new = allocation.is_some_and(|allocation| allocation.writer.is_none());
    if !discards
        && (flags == CL_MAP_WRITE
            || is_new && (is_for_writing || buffer.flags.has(CL_MEM_ALLOC_HOST_PTR)))
    {
        cl.gpu.excuse(from.address);
    }

    let pointer = host_copy(cl, handle)? + part.region.address;
    order.buffers = vec![handle];
    if !discards {
        let to = Region {
            address: pointer,
            ..from
        };
        order.action = Action::Copy { to, from, extent };
    }
    cl.enqueue(request, order)?;
    cl.objects
        .get_mut::<Buffer>(handle)?
        .mappings
        .push(Mapping {
            pointer,
            region: from,
            extent,
            is_for_writing,
            made_at: request.site.clone(),
        });
    Ok(pointer)
}

/// Where the buffer starts in the host's memory.
fn host_copy(cl: &mut OpenCl, handle: Handle) -> Answer<u64> {
    let buffer = cl.objects.get_mut::<Buffer>(handle)?;
    if let Some((whole, origin)) = buffer.part_of {
        return Ok(host_copy(cl, whole)? + origin);
    }
    if let HostCopy::Own { address, .. } | HostCopy::Pinned(address) = buffer.on_host {
        return Ok(address);
    }
    let new = NewAllocation::of(buffer.size, MemoryKind::Pinned);
    let address = cl.gpu.allocate(&buffer.made_at, new)?;
    let address = address.ok_or(ClRefusal::NoRoomToMap(buffer.size))?;
    buffer.on_host = HostCopy::Pinned(address);
    Ok(address)
}

fn unmap(cl: &mut OpenCl, request: &Request) -> Answer {
    let [queue, handle, pointer, events @ ..] = request.words::<6>();
    let buffer = cl.objects.get::<Buffer>(handle)?;
    let position = buffer
        .mappings
        .iter()
        .rposition(|each| each.pointer == pointer);
    let position = position.ok_or(ClRefusal::NotMapped)?;
    let Mapping {
        region,
        extent,
        is_for_writing,
        ..
    } = buffer.mappings[position];
    let mut order = Order::new(queue, CL_COMMAND_UNMAP_MEM_OBJECT, events);
    order.buffers = vec![handle];
    if is_for_writing {
        order.action = Action::Copy {
            to: region,
            from: Region {
                address: pointer,
                ..region
            },
            extent,
        };
    }
    cl.enqueue(request, order)?;
    cl.objects
        .get_mut::<Buffer>(handle)?
        .mappings
        .remove(position);
    Ok(())
}
