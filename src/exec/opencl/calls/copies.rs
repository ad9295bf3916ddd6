//! Reads, writes, copies and fills buffers, as runs of bytes or as rectangles.

use super::CallTable;
use super::Handler::Does;
use crate::exec::channel::Request;
use crate::exec::context::{Extent, Region};
use crate::exec::opencl::cl::*;
use crate::exec::opencl::memory::{Buffer, overlap};
use crate::exec::opencl::objects::Handle;
use crate::exec::opencl::queue::Action;
use crate::exec::opencl::refusal::ClRefusal;
use crate::exec::opencl::schedule::Order;
use crate::exec::opencl::state::{Answer, OpenCl};

pub const CALLS: CallTable = &[
    (
        "clEnqueueReadBuffer",
        Does(|cl, call| transfer_run(cl, call, CL_COMMAND_READ_BUFFER)),
    ),
    (
        "clEnqueueWriteBuffer",
        Does(|cl, call| transfer_run(cl, call, CL_COMMAND_WRITE_BUFFER)),
    ),
    (
        "clEnqueueReadBufferRect",
        Does(|cl, call| transfer_rectangle(cl, call, CL_COMMAND_READ_BUFFER_RECT)),
    ),
    (
        "clEnqueueWriteBufferRect",
        Does(|cl, call| transfer_rectangle(cl, call, CL_COMMAND_WRITE_BUFFER_RECT)),
    ),
    ("clEnqueueCopyBuffer", Does(copy_run)),
    ("clEnqueueCopyBufferRect", Does(copy_rectangle)),
    ("clEnqueueFillBuffer", Does(fill)),
];

/// The largest of OpenCL's types, `double16`.
const MOST_PATTERN_BYTES: u64 = 128;

/// Some bytes of a buffer. The region counts from the buffer's start.
#[derive(Clone, Copy)]
pub struct Part {
    pub buffer: Handle,
    pub region: Region,
}

impl Part {
    pub fn run(buffer: Handle, offset: u64) -> Part {
        Part {
            buffer,
            region: Region::linear(offset),
        }
    }
}

/// Checks the host's side of a copy. Where that is its own memory, a bad address crashes it, as with any driver.
pub fn host_region(cl: &OpenCl, region: Region, extent: Extent) -> Result<Region, ClRefusal> {
    if cl.objects.kind_of(region.address).is_some() {
        return Err(ClRefusal::HandleAsHostPointer);
    }
    if let Some(mapping) = cl.gpu.memory.near(region.address) {
        let inside = mapping.addresses();
        let end = region.address.saturating_add(region.span(extent));
        if mapping.freed_at.is_some() || region.address < inside.start || end > inside.end {
            return Err(ClRefusal::OutsideMapping);
        }
    }
    Ok(region)
}

fn transfer_run(cl: &mut OpenCl, request: &Request, command_type: u32) -> Answer {
    let [queue, buffer, blocks, offset, size, host, events @ ..] = request.words::<9>();
    let order = Order {
        is_blocking: blocks != 0,
        ..Order::new(queue, command_type, events)
    };
    check_host_pointer(host)?;
    transfer(
        cl,
        request,
        order,
        Part::run(buffer, offset),
        Region::linear(host),
        Extent::linear(size),
    )
}

fn transfer_rectangle(cl: &mut OpenCl, request: &Request, command_type: u32) -> Answer {
    let [
        queue,
        buffer,
        blocks,
        geometry @ ..,
        host,
        waits,
        wait_list,
        event,
    ] = request.words::<14>();
    let order = Order {
        is_blocking: blocks != 0,
        ..Order::new(queue, command_type, [waits, wait_list, event])
    };
    check_host_pointer(host)?;
    let ([region, mut on_host], extent) = read_rectangles(cl, geometry)?;
    on_host.address = on_host.address.wrapping_add(host);
    transfer(cl, request, order, Part { buffer, region }, on_host, extent)
}

pub fn check_host_pointer(host: u64) -> Result<(), ClRefusal> {
    if host == 0 {
        return Err(ClRefusal::BadParameter("ptr"));
    }
    Ok(())
}

/// Copies between a buffer and the host, in the direction that the order's type says.
pub fn transfer(
    cl: &mut OpenCl,
    request: &Request,
    mut order: Order,
    part: Part,
    host: Region,
    extent: Extent,
) -> Answer {
    let is_write = matches!(
        order.command_type,
        CL_COMMAND_WRITE_BUFFER | CL_COMMAND_WRITE_BUFFER_RECT | CL_COMMAND_WRITE_IMAGE
    );
    let buffer = cl.objects.get::<Buffer>(part.buffer)?;
    let sides = buffer.flags.check_host_access(is_write).and_then(|()| {
        Ok((
            buffer.locate(part.region, extent)?,
            host_region(cl, host, extent)?,
        ))
    });
    if sides.is_err() && is_write {
        cl.gpu.excuse(buffer.address);
    }
    let (device, host) = sides?;
    let (to, from) = if is_write {
        (device, host)
    } else {
        (host, device)
    };
    order.buffers = vec![part.buffer];
    // Drivers take a copy of no bytes, though the specification does not.
    if !extent.is_empty() {
        order.action = Action::Copy { to, from, extent };
    }
    cl.enqueue(request, order)
}

fn copy_run(cl: &mut OpenCl, request: &Request) -> Answer {
    let [queue, from, to, from_offset, to_offset, size, events @ ..] = request.words::<9>();
    let order = Order::new(queue, CL_COMMAND_COPY_BUFFER, events);
    copy(
        cl,
        request,
        order,
        Part::run(to, to_offset),
        Part::run(from, from_offset),
        Extent::linear(size),
    )
}

fn copy_rectangle(cl: &mut OpenCl, request: &Request) -> Answer {
    let [queue, from, to, geometry @ .., waits, wait_list, event] = request.words::<13>();
    let order = Order::new(
        queue,
        CL_COMMAND_COPY_BUFFER_RECT,
        [waits, wait_list, event],
    );
    let ([source, target], extent) = read_rectangles(cl, geometry)?;
    let [to, from] = [(to, target), (from, source)].map(|(buffer, region)| Part { buffer, region });
    copy(cl, request, order, to, from, extent)
}

pub fn copy(
    cl: &mut OpenCl,
    request: &Request,
    mut order: Order,
    to: Part,
    from: Part,
    extent: Extent,
) -> Answer {
    order.buffers = vec![to.buffer, from.buffer];
    let from = cl
        .objects
        .get::<Buffer>(from.buffer)?
        .locate(from.region, extent)?;
    let to = cl
        .objects
        .get::<Buffer>(to.buffer)?
        .locate(to.region, extent)?;
    if !extent.is_empty() {
        if overlap(to, from, extent) {
            return Err(ClRefusal::Overlap.into());
        }
        order.action = Action::Copy { to, from, extent };
    }
    cl.enqueue(request, order)
}

/// Takes the two origins, the size, and the row and slice pitch of each side. Each region counts from its side's start.
fn read_rectangles(cl: &mut OpenCl, geometry: [u64; 7]) -> Answer<([Region; 2], Extent)> {
    let [
        first_origin,
        second_origin,
        size,
        first_row,
        first_slice,
        second_row,
        second_slice,
    ] = geometry;
    let [width, rows, slices] = read_triple(cl, "region", size)?;
    let extent = Extent {
        width,
        rows,
        slices,
    };
    if extent.is_empty() {
        return Err(ClRefusal::BadParameter("region").into());
    }
    let first = rectangle(
        read_triple(cl, "origin", first_origin)?,
        [first_row, first_slice],
        extent,
    )?;
    let second = rectangle(
        read_triple(cl, "origin", second_origin)?,
        [second_row, second_slice],
        extent,
    )?;
    Ok(([first, second], extent))
}

pub fn read_triple(cl: &mut OpenCl, name: &'static str, address: u64) -> Answer<[u64; 3]> {
    if address == 0 {
        return Err(ClRefusal::BadParameter(name).into());
    }
    Ok(cl.gpu.channel.read_words(address)?)
}

/// A pitch of 0 stands for the least that holds the extent.
pub fn rectangle(
    [x, y, z]: [u64; 3],
    [row, slice]: [u64; 2],
    extent: Extent,
) -> Result<Region, ClRefusal> {
    let pitch = |name, given: u64, least: u64| match given {
        0 => Ok(least),
        enough if enough >= least => Ok(enough),
        _ => Err(ClRefusal::BadParameter(name)),
    };
    let row_pitch = pitch("row_pitch", row, extent.width)?;
    let slice_pitch = pitch("slice_pitch", slice, row_pitch.saturating_mul(extent.rows))?;
    let before_row = z
        .saturating_mul(slice_pitch)
        .saturating_add(y.saturating_mul(row_pitch));
    Ok(Region {
        address: before_row.saturating_add(x),
        row_pitch,
        slice_pitch,
    })
}

fn fill(cl: &mut OpenCl, request: &Request) -> Answer {
    let [
        queue,
        buffer,
        pattern,
        pattern_size,
        offset,
        size,
        events @ ..,
    ] = request.words::<9>();
    let extent = Extent::linear(size);
    let to = cl
        .objects
        .get::<Buffer>(buffer)?
        .locate(Region::linear(offset), extent)?;
    if pattern == 0 {
        return Err(ClRefusal::BadParameter("pattern").into());
    }
    let is_whole = offset.is_multiple_of(pattern_size) && size.is_multiple_of(pattern_size);
    if !pattern_size.is_power_of_two() || pattern_size > MOST_PATTERN_BYTES || !is_whole {
        return Err(ClRefusal::BadParameter("pattern_size").into());
    }
    let pattern = cl.gpu.channel.read_bytes(pattern, pattern_size)?;
    let order = Order {
        action: Action::Fill {
            to,
            extent,
            pattern,
        },
        buffers: vec![buffer],
        ..Order::new(queue, CL_COMMAND_FILL_BUFFER, events)
    };
    cl.enqueue(request, order)
}
