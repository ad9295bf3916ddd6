//! Makes buffers and sub-buffers, and describes them.

use super::CallTable;
use super::Handler::{Describes, Does, Makes};
use super::copies::host_region;
use super::info::Info::{self, Uint, Word};
use super::info::unknown;
use crate::exec::allocation::MemoryKind;
use crate::exec::channel::Request;
use crate::exec::context::{AddressSpace, Extent, NewAllocation, Region};
use crate::exec::opencl::cl::*;
use crate::exec::opencl::memory::{Buffer, Flags, HostCopy};
use crate::exec::opencl::objects::{Handle, Kind};
use crate::exec::opencl::refusal::{ClRefusal, SUB_BUFFER_ALIGNMENT};
use crate::exec::opencl::schedule::Order;
use crate::exec::opencl::state::{Answer, OpenCl};
use crate::exec::site::Site;

pub const CALLS: CallTable = &[
    ("clCreateBuffer", Makes(Kind::Buffer, without_properties)),
    (
        "clCreateBufferWithProperties",
        Makes(Kind::Buffer, with_properties),
    ),
    ("clCreateSubBuffer", Makes(Kind::Buffer, new_sub_buffer)),
    ("clGetMemObjectInfo", Describes(describe)),
    ("clEnqueueMigrateMemObjects", Does(migrate)),
];

fn without_properties(cl: &mut OpenCl, request: &Request) -> Answer<Handle> {
    new_buffer(cl, &request.site, request.words())
}

fn with_properties(cl: &mut OpenCl, request: &Request) -> Answer<Handle> {
    let [context, properties, flags, size, host] = request.words();
    cl.read_properties(properties, &[])?;
    new_buffer(cl, &request.site, [context, flags, size, host])
}

fn new_buffer(
    cl: &mut OpenCl,
    site: &Site,
    [context, flags, size, host]: [u64; 4],
) -> Answer<Handle> {
    cl.objects.check(context, Kind::Context)?;
    let flags = Flags::of_buffer(flags, host)?;
    let buffer = new_memory(
        cl,
        site,
        flags,
        Region::linear(0),
        Region::linear(host),
        Extent::linear(size),
    )?;
    cl.add(buffer, Some(context))
}

/// Memory for `extent` with the pitches of `layout`, which starts as `host` if the flags say so.
pub fn new_memory(
    cl: &mut OpenCl,
    site: &Site,
    flags: Flags,
    layout: Region,
    host: Region,
    extent: Extent,
) -> Answer<Buffer> {
    let size = layout.span(extent);
    if size == 0 || size > AddressSpace::DEVICE_BYTES {
        return Err(ClRefusal::BufferSize(size).into());
    }
    if host.address != 0 {
        host_region(cl, host, extent)?;
    }
    if cl.gpu.memory.has_most_allocations() {
        return Err(ClRefusal::TooManyBuffers.into());
    }
    let new = NewAllocation::of(size, MemoryKind::Device);
    let address = cl
        .gpu
        .allocate(site, new)?
        .ok_or(ClRefusal::OutOfMemory(size))?;
    let mut on_host = HostCopy::None;
    if flags.has(CL_MEM_COPY_HOST_PTR) {
        cl.initialize(site, Region { address, ..layout }, host, extent)?;
    } else if flags.has(CL_MEM_USE_HOST_PTR) {
        on_host = HostCopy::Own {
            address: host.address,
            is_sent: false,
        };
    }
    Ok(Buffer {
        address,
        size,
        flags,
        made_at: site.clone(),
        part_of: None,
        on_host,
        mappings: Vec::new(),
        image: None,
    })
}

fn new_sub_buffer(cl: &mut OpenCl, request: &Request) -> Answer<Handle> {
    let [handle, flags, create_type, region] = request.words();
    let whole = cl.objects.get::<Buffer>(handle)?;
    if whole.part_of.is_some() {
        return Err(ClRefusal::SubBufferOfSubBuffer.into());
    }
    if create_type != u64::from(CL_BUFFER_CREATE_TYPE_REGION) || region == 0 {
        return Err(ClRefusal::BadParameter("buffer_create_info").into());
    }
    let [origin, size] = cl.gpu.channel.read_words(region)?;
    if size == 0 {
        return Err(ClRefusal::BufferSize(size).into());
    }
    let part = whole.part(handle, origin, size, flags, &request.site)?;
    if !origin.is_multiple_of(SUB_BUFFER_ALIGNMENT) {
        return Err(ClRefusal::MisalignedSubBuffer(origin).into());
    }
    cl.add(part, Some(handle))
}

fn describe(cl: &mut OpenCl, handle: Handle, query: u32) -> Answer<Info> {
    let buffer = cl.objects.get::<Buffer>(handle)?;
    let (whole, origin) = buffer.part_of.unwrap_or((handle, 0));
    Ok(match query {
        CL_MEM_TYPE => Uint(
            buffer
                .image
                .map_or(CL_MEM_OBJECT_BUFFER, |image| image.image_type as u32),
        ),
        CL_MEM_FLAGS => Word(buffer.flags.0),
        CL_MEM_SIZE => Word(buffer.size),
        CL_MEM_HOST_PTR => match cl.objects.get::<Buffer>(whole)?.on_host {
            HostCopy::Own { address, .. } => Word(address + origin),
            _ => Word(0),
        },
        CL_MEM_MAP_COUNT => Uint(buffer.mappings.len() as u32),
        CL_MEM_REFERENCE_COUNT => Uint(cl.objects.references(handle)),
        CL_MEM_CONTEXT => Word(cl.objects.context_of(handle)),
        CL_MEM_ASSOCIATED_MEMOBJECT => Word(buffer.part_of.map_or(0, |(whole, _)| whole)),
        CL_MEM_OFFSET => Word(origin),
        _ => return Err(unknown(query)),
    })
}

/// With one device, nothing has to move.
fn migrate(cl: &mut OpenCl, request: &Request) -> Answer {
    let [queue, count, list, _, events @ ..] = request.words::<7>();
    let buffers = cl.read_list("mem_objects", list, count)?;
    for &buffer in &buffers {
        cl.objects.check(buffer, Kind::Buffer)?;
    }
    let order = Order {
        buffers,
        ..Order::new(queue, CL_COMMAND_MIGRATE_MEM_OBJECTS, events)
    };
    cl.enqueue(request, order)
}
