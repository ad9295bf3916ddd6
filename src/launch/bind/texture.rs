//! Makes the argument for a texture, a surface or an image: a buffer of texels, and its descriptor.

use super::buffers::BufferTable;
use super::encode::encode_argument;
use super::error::LaunchMismatch;
use crate::arch::Shape;
use crate::gpu::Argument;
use crate::lang::scalar::Scalar;
use crate::lang::texels::{DESCRIPTOR_BYTES, Texels, TextureUse};
use crate::lang::types::{Layouts, Qualifiers, Type};
use crate::launch::buffer::Buffer;
use crate::launch::buffer_shape::BufferShape;
use crate::launch::members::ArgumentPart;
use crate::launch::notation::{ArgumentValue, TextureOption};

/// The bounds of a guessed plane's sides, and of a volume's.
const PLANE_SIDES: (u64, u64) = (32, 512);
const VOLUME_SIDES: (u64, u64) = (8, 32);

/// A shape with a texel for each thread, within bounds, and with at least `least_texels` in all.
pub fn guess_texture_shape(usage: &TextureUse, launch: Shape, least_texels: u64) -> BufferShape {
    let rank = usage.axes + usize::from(usage.is_layered);
    if rank == 1 {
        return BufferShape::from(launch.threads().max(least_texels));
    }
    let (shortest, longest) = if rank == 2 { PLANE_SIDES } else { VOLUME_SIDES };
    let side = |axis| launch.extent(axis).clamp(shortest, longest);
    let mut shape = BufferShape((0..rank.min(3)).rev().map(side).collect());
    while shape.count() < least_texels {
        for side in &mut shape.0 {
            *side *= 2;
        }
    }
    shape
}

/// `value` is a buffer, or `texture(buffer, options...)`.
pub fn encode_texture(
    name: &str,
    usage: &TextureUse,
    value: &ArgumentValue,
    layouts: &Layouts,
    buffers: &mut BufferTable,
) -> Result<Argument, LaunchMismatch> {
    let (mut contents, mut options) = match value {
        ArgumentValue::Texture { texels, options } => {
            (ArgumentValue::clone(texels), options.clone())
        }
        plain => (plain.clone(), Vec::new()),
    };
    let leaves = layouts.leaves(&usage.texel);
    let stated_type = options.iter().find_map(TextureOption::texel_type);
    let mut texel = stated_type.clone().unwrap_or(usage.texel.clone());
    if let ArgumentValue::Image { channels, .. } = &mut contents {
        // A picture is bytes, which a kernel that reads floats sees as 0 to 1.
        if stated_type.is_none() && leaves.iter().any(|leaf| leaf.scalar.is_float()) {
            texel = Type::of_length(Scalar::U8, leaves.len());
            options.push(TextureOption::Fraction);
        }
        channels.get_or_insert(layouts.leaves(&texel).len() as u8);
    }

    let pointer = ArgumentPart::whole(name, &texel.pointer(Qualifiers::default()));
    let targets = encode_argument(&pointer, &contents, layouts, buffers)?.targets();
    let not_a_texture = || LaunchMismatch::ExpectedTexture {
        parameter: name.into(),
    };
    let (buffer, offset) = match targets[..] {
        [(_, buffer, offset)] => (buffer, offset),
        // A null texture has no texels.
        _ => {
            return Ok(Argument::Value {
                bytes: vec![0; DESCRIPTOR_BYTES],
                pointers: Vec::new(),
            });
        }
    };
    let mut texels = texels_of(&buffers.since(buffer)[0], usage)
        .filter(|_| offset == 0)
        .ok_or_else(not_a_texture)?;
    for option in &options {
        option.apply(&mut texels);
    }
    Ok(Argument::Value {
        bytes: texels.descriptor(0).ok_or_else(not_a_texture)?.to_vec(),
        pointers: vec![(0, buffer)],
    })
}

/// `None` if no texture has the buffer's elements or its shape.
fn texels_of(buffer: &Buffer, usage: &TextureUse) -> Option<Texels> {
    let channel_type = buffer.leaves.first()?.scalar;
    let mut channels = buffer.leaves.len() as u64;
    let is_uniform = buffer.leaves.iter().all(|leaf| leaf.scalar == channel_type);
    let is_packed = buffer.element_bytes == channels * channel_type.size();

    let mut lengths = buffer.shape.0.clone();
    let rank = usage.axes + usize::from(usage.is_layered);
    if channels == 1 && lengths.len() == 3 && rank == 2 {
        channels = lengths.pop()?;
    }
    let size = match lengths[..] {
        _ if rank == 1 => [lengths.iter().product(), 1, 1],
        [width] => [width, 1, 1],
        [layers, width] if usage.axes == 1 => [width, 1, layers],
        [height, width] => [width, height, 1],
        [depth, height, width] => [width, height, depth],
        _ => return None,
    };
    let fits = (1..=4).contains(&channels) && !size.contains(&0);
    (is_uniform && is_packed && fits).then(|| {
        Texels::packed(
            size.map(|length| length as u32),
            channels as u8,
            channel_type,
        )
    })
}
