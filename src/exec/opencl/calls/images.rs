//! Makes images and samplers, describes them, and moves texels.

use super::CallTable;
use super::Handler::{Describes, Does, Makes, Maps};
use super::buffers::new_memory;
use super::copies::{Part, check_host_pointer, copy, read_triple, rectangle, transfer};
use super::info::Info::{self, Uint, Word};
use super::info::unknown;
use super::maps::map;
use crate::exec::channel::Request;
use crate::exec::context::{Extent, Region};
use crate::exec::opencl::cl::*;
use crate::exec::opencl::image::{Image, ImageType, Sampler, supported_formats};
use crate::exec::opencl::memory::{Buffer, Flags};
use crate::exec::opencl::objects::{Handle, Kind};
use crate::exec::opencl::queue::Action;
use crate::exec::opencl::refusal::ClRefusal;
use crate::exec::opencl::schedule::Order;
use crate::exec::opencl::state::{Answer, OpenCl};

pub const CALLS: CallTable = &[
    (
        "clCreateImage",
        Makes(Kind::Buffer, |cl, call| described(cl, call, call.words())),
    ),
    (
        "clCreateImageWithProperties",
        Makes(Kind::Buffer, with_properties),
    ),
    ("clCreateImage2D", Makes(Kind::Buffer, plane)),
    ("clCreateImage3D", Makes(Kind::Buffer, volume)),
    ("clGetSupportedImageFormats", Does(list_formats)),
    ("clGetImageInfo", Describes(describe)),
    (
        "clEnqueueReadImage",
        Does(|cl, call| transfer_texels(cl, call, CL_COMMAND_READ_IMAGE)),
    ),
    (
        "clEnqueueWriteImage",
        Does(|cl, call| transfer_texels(cl, call, CL_COMMAND_WRITE_IMAGE)),
    ),
    ("clEnqueueCopyImage", Does(copy_between_images)),
    ("clEnqueueCopyImageToBuffer", Does(copy_to_buffer)),
    ("clEnqueueCopyBufferToImage", Does(copy_from_buffer)),
    ("clEnqueueFillImage", Does(fill)),
    ("clEnqueueMapImage", Maps(map_texels)),
    (
        "clCreateSampler",
        Makes(Kind::Sampler, |cl, call| new_sampler(cl, call.words())),
    ),
    (
        "clCreateSamplerWithProperties",
        Makes(Kind::Sampler, sampler_with_properties),
    ),
    ("clGetSamplerInfo", Describes(describe_sampler)),
];

/// What a `cl_image_desc` says.
struct Description {
    image_type: ImageType,
    /// The width, height, depth and layers.
    size: [u64; 4],
    /// Of the host's rows and slices.
    pitches: [u64; 2],
    buffer: Handle,
}

fn with_properties(cl: &mut OpenCl, request: &Request) -> Answer<Handle> {
    let [context, properties, flags, format, description, host] = request.words();
    cl.read_properties(properties, &[])?;
    described(cl, request, [context, flags, format, description, host])
}

fn described(
    cl: &mut OpenCl,
    request: &Request,
    [context, flags, format, pointer, host]: [u64; 5],
) -> Answer<Handle> {
    if pointer == 0 {
        return Err(ClRefusal::BadParameter("image_desc").into());
    }
    let [image_type, size @ .., row_pitch, slice_pitch, _, buffer] =
        cl.gpu.channel.read_words::<9>(pointer)?;
    let description = Description {
        image_type: ImageType::from_repr(image_type as u32)
            .ok_or(ClRefusal::BadParameter("image_desc"))?,
        size,
        pitches: [row_pitch, slice_pitch],
        buffer,
    };
    new_image(cl, request, [context, flags, format, host], description)
}

fn plane(cl: &mut OpenCl, request: &Request) -> Answer<Handle> {
    let [context, flags, format, width, height, row_pitch, host] = request.words();
    let description = Description {
        image_type: ImageType::Plane,
        size: [width, height, 0, 0],
        pitches: [row_pitch, 0],
        buffer: 0,
    };
    new_image(cl, request, [context, flags, format, host], description)
}

fn volume(cl: &mut OpenCl, request: &Request) -> Answer<Handle> {
    let [
        context,
        flags,
        format,
        width,
        height,
        depth,
        pitches @ ..,
        host,
    ] = request.words::<9>();
    let description = Description {
        image_type: ImageType::Volume,
        size: [width, height, depth, 0],
        pitches,
        buffer: 0,
    };
    new_image(cl, request, [context, flags, format, host], description)
}

fn new_image(
    cl: &mut OpenCl,
    request: &Request,
    [context, flags, format, host]: [u64; 4],
    description: Description,
) -> Answer<Handle> {
    cl.objects.check(context, Kind::Context)?;
    if format == 0 {
        return Err(ClRefusal::BadParameter("image_format").into());
    }
    let [format] = cl.gpu.channel.read_words(format)?;
    let format = [format as u32, (format >> u32::BITS) as u32];
    let mut image = Image::new(description.image_type, format, description.size)?;
    let (_, extent) = image.whole();
    if image.image_type == ImageType::RowInBuffer {
        return in_buffer(cl, request, description.buffer, flags, image);
    }
    let flags = Flags::of_buffer(flags, host)?;
    let [row_pitch, slice_pitch] = description.pitches;
    let on_host = Region {
        address: host,
        ..rectangle(
            [0; 3],
            [row_pitch, if extent.slices > 1 { slice_pitch } else { 0 }],
            extent,
        )?
    };
    if flags.has(CL_MEM_USE_HOST_PTR) {
        // It is laid out as the host's array is, since that is where it will be mapped.
        image.texels.row_bytes = on_host
            .row_pitch
            .try_into()
            .map_err(|_| ClRefusal::BadParameter("row_pitch"))?;
        if image.whole().0.slice_pitch != on_host.slice_pitch {
            return Err(ClRefusal::Lacking(
                "images in the host's memory with gaps between their slices",
            )
            .into());
        }
    }
    let (layout, _) = image.whole();
    let mut buffer = new_memory(cl, &request.site, flags, layout, on_host, extent)?;
    buffer.image = Some(image);
    cl.add(buffer, Some(context))
}

fn in_buffer(
    cl: &mut OpenCl,
    request: &Request,
    handle: Handle,
    flags: u64,
    image: Image,
) -> Answer<Handle> {
    let whole = cl.objects.get::<Buffer>(handle)?;
    let (_, extent) = image.whole();
    let mut view = whole.part(handle, 0, extent.bytes(), flags, &request.site)?;
    view.image = Some(image);
    cl.add(view, Some(handle))
}

fn list_formats(cl: &mut OpenCl, request: &Request) -> Answer {
    let [context, _, _, room, list, count] = request.words();
    cl.objects.check(context, Kind::Context)?;
    let formats = supported_formats().take(room as usize).flatten();
    cl.give(
        list,
        &formats.flat_map(u32::to_le_bytes).collect::<Vec<u8>>(),
    )?;
    Ok(cl.give_count(count, supported_formats().count())?)
}

fn image(cl: &OpenCl, handle: Handle) -> Answer<Image> {
    Ok(cl
        .objects
        .get::<Buffer>(handle)?
        .image
        .ok_or(ClRefusal::NotAnImage)?)
}

fn describe(cl: &mut OpenCl, handle: Handle, query: u32) -> Answer<Info> {
    use ImageType::*;
    let image = image(cl, handle)?;
    let (layout, extent) = image.whole();
    let only_for = |types: &[ImageType], word: u64| {
        Word(if types.contains(&image.image_type) {
            word
        } else {
            0
        })
    };
    let [order, channel_type] = image.format.map(u64::from);
    Ok(match query {
        CL_IMAGE_FORMAT => Word(channel_type << u32::BITS | order),
        CL_IMAGE_ELEMENT_SIZE => Word(image.texel_bytes()),
        CL_IMAGE_ROW_PITCH => Word(layout.row_pitch),
        CL_IMAGE_SLICE_PITCH => only_for(&[Rows, Planes, Volume], layout.slice_pitch),
        CL_IMAGE_WIDTH => Word(image.texels.size[0].into()),
        CL_IMAGE_HEIGHT => only_for(&[Plane, Planes, Volume], extent.rows),
        CL_IMAGE_DEPTH => only_for(&[Volume], extent.slices),
        CL_IMAGE_ARRAY_SIZE => only_for(&[Rows, Planes], extent.slices),
        CL_IMAGE_BUFFER => only_for(&[RowInBuffer], cl.objects.parent(handle).unwrap_or(0)),
        CL_IMAGE_NUM_MIP_LEVELS | CL_IMAGE_NUM_SAMPLES => Uint(0),
        _ => return Err(unknown(query)),
    })
}

/// Takes an image, and the addresses of an origin and a size in it.
fn read_part(cl: &mut OpenCl, [buffer, origin, size]: [u64; 3]) -> Answer<(Part, Extent)> {
    let image = image(cl, buffer)?;
    let origin = read_triple(cl, "origin", origin)?;
    let (region, extent) = image.part(origin, read_triple(cl, "region", size)?)?;
    Ok((Part { buffer, region }, extent))
}

fn transfer_texels(cl: &mut OpenCl, request: &Request, command_type: u32) -> Answer {
    let [
        queue,
        handle,
        blocks,
        origin,
        size,
        row_pitch,
        slice_pitch,
        host,
        events @ ..,
    ] = request.words::<11>();
    let order = Order {
        is_blocking: blocks != 0,
        ..Order::new(queue, command_type, events)
    };
    check_host_pointer(host)?;
    let (part, extent) = read_part(cl, [handle, origin, size])?;
    let on_host = Region {
        address: host,
        ..rectangle([0; 3], [row_pitch, slice_pitch], extent)?
    };
    transfer(cl, request, order, part, on_host, extent)
}

fn copy_between_images(cl: &mut OpenCl, request: &Request) -> Answer {
    let [queue, from, to, from_origin, to_origin, size, events @ ..] = request.words::<9>();
    if image(cl, from)?.format != image(cl, to)?.format {
        return Err(ClRefusal::ImageFormatsDiffer.into());
    }
    let (from, extent) = read_part(cl, [from, from_origin, size])?;
    let (to, _) = read_part(cl, [to, to_origin, size])?;
    copy(
        cl,
        request,
        Order::new(queue, CL_COMMAND_COPY_IMAGE, events),
        to,
        from,
        extent,
    )
}

fn packed(buffer: Handle, offset: u64, extent: Extent) -> Answer<Part> {
    let region = rectangle([offset, 0, 0], [0; 2], extent)?;
    Ok(Part { buffer, region })
}

fn copy_to_buffer(cl: &mut OpenCl, request: &Request) -> Answer {
    let [queue, image, buffer, origin, size, offset, events @ ..] = request.words::<9>();
    let (from, extent) = read_part(cl, [image, origin, size])?;
    let order = Order::new(queue, CL_COMMAND_COPY_IMAGE_TO_BUFFER, events);
    copy(
        cl,
        request,
        order,
        packed(buffer, offset, extent)?,
        from,
        extent,
    )
}

fn copy_from_buffer(cl: &mut OpenCl, request: &Request) -> Answer {
    let [queue, buffer, image, offset, origin, size, events @ ..] = request.words::<9>();
    let (to, extent) = read_part(cl, [image, origin, size])?;
    let order = Order::new(queue, CL_COMMAND_COPY_BUFFER_TO_IMAGE, events);
    copy(
        cl,
        request,
        order,
        to,
        packed(buffer, offset, extent)?,
        extent,
    )
}

fn fill(cl: &mut OpenCl, request: &Request) -> Answer {
    let [queue, handle, colour, origin, size, events @ ..] = request.words::<8>();
    let (part, extent) = read_part(cl, [handle, origin, size])?;
    if colour == 0 {
        return Err(ClRefusal::BadParameter("fill_color").into());
    }
    let mut channels = [[0; 4]; 4];
    cl.gpu.channel.read(colour, channels.as_flattened_mut())?;
    let order = Order {
        action: Action::Fill {
            to: cl
                .objects
                .get::<Buffer>(handle)?
                .locate(part.region, extent)?,
            extent,
            pattern: image(cl, handle)?.texel_of(channels.map(u32::from_le_bytes)),
        },
        buffers: vec![handle],
        ..Order::new(queue, CL_COMMAND_FILL_IMAGE, events)
    };
    cl.enqueue(request, order)
}

fn map_texels(cl: &mut OpenCl, request: &Request) -> Answer<u64> {
    let [
        queue,
        handle,
        blocks,
        flags,
        origin,
        size,
        row_pitch,
        slice_pitch,
        events @ ..,
    ] = request.words::<11>();
    let (part, extent) = read_part(cl, [handle, origin, size])?;
    cl.give_word(row_pitch, part.region.row_pitch)?;
    let has_slices = matches!(
        image(cl, handle)?.image_type,
        ImageType::Rows | ImageType::Planes | ImageType::Volume
    );
    cl.give_word(
        slice_pitch,
        if has_slices {
            part.region.slice_pitch
        } else {
            0
        },
    )?;
    let order = Order {
        is_blocking: blocks != 0,
        ..Order::new(queue, CL_COMMAND_MAP_IMAGE, events)
    };
    map(cl, request, order, flags, part, extent)
}

fn sampler_with_properties(cl: &mut OpenCl, request: &Request) -> Answer<Handle> {
    let [context, list] = request.words();
    let names = [
        CL_SAMPLER_NORMALIZED_COORDS,
        CL_SAMPLER_ADDRESSING_MODE,
        CL_SAMPLER_FILTER_MODE,
    ];
    let pairs = cl.read_properties(list, &names)?;
    let value = |name: u32, default: u32| {
        let given = pairs.iter().find(|[each, _]| *each == u64::from(name));
        given.map_or(default.into(), |&[_, value]| value)
    };
    let is_normalized = value(CL_SAMPLER_NORMALIZED_COORDS, CL_TRUE);
    let addressing = value(CL_SAMPLER_ADDRESSING_MODE, CL_ADDRESS_CLAMP);
    let filter = value(CL_SAMPLER_FILTER_MODE, CL_FILTER_NEAREST);
    new_sampler(cl, [context, is_normalized, addressing, filter])
}

fn new_sampler(
    cl: &mut OpenCl,
    [context, is_normalized, addressing, filter]: [u64; 4],
) -> Answer<Handle> {
    cl.objects.check(context, Kind::Context)?;
    let sampler = Sampler {
        is_normalized: is_normalized != 0,
        addressing: addressing as u32,
        filter: filter as u32,
    };
    if !(CL_ADDRESS_NONE..=CL_ADDRESS_MIRRORED_REPEAT).contains(&sampler.addressing) {
        return Err(ClRefusal::BadParameter("addressing_mode").into());
    }
    if ![CL_FILTER_NEAREST, CL_FILTER_LINEAR].contains(&sampler.filter) {
        return Err(ClRefusal::BadParameter("filter_mode").into());
    }
    cl.add(sampler, Some(context))
}

fn describe_sampler(cl: &mut OpenCl, handle: Handle, query: u32) -> Answer<Info> {
    let sampler = cl.objects.get::<Sampler>(handle)?;
    Ok(match query {
        CL_SAMPLER_REFERENCE_COUNT => Uint(cl.objects.references(handle)),
        CL_SAMPLER_CONTEXT => Word(cl.objects.context_of(handle)),
        CL_SAMPLER_NORMALIZED_COORDS => Uint(sampler.is_normalized.into()),
        CL_SAMPLER_ADDRESSING_MODE => Uint(sampler.addressing),
        CL_SAMPLER_FILTER_MODE => Uint(sampler.filter),
        _ => return Err(unknown(query)),
    })
}
