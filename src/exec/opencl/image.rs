//! Images, which are buffers with a shape and a format, and samplers.

use super::cl::*;
use super::objects::{Kind, Object};
use super::refusal::ClRefusal;
use crate::arch::Dim;
use crate::exec::context::{Extent, Region};
use crate::lang::scalar::Scalar;
use crate::lang::texels::Texels;
use crate::lang::types::Type;

pub const MOST_2D_TEXELS: u64 = 16384;
/// Also the most layers in an array.
pub const MOST_3D_TEXELS: u64 = 2048;
pub const MOST_BUFFER_TEXELS: u64 = 1 << 27;

/// Each order of channels, and how many it has.
const ORDERS: [(u32, u8); 4] = [(CL_R, 1), (CL_RG, 2), (CL_RGBA, 4), (CL_BGRA, 4)];
/// Each type of channel, how it is stored, and whether it stands for a fraction.
const CHANNEL_TYPES: [(u32, Scalar, bool); 12] = [
    (CL_UNORM_INT8, Scalar::U8, true),
    (CL_UNORM_INT16, Scalar::U16, true),
    (CL_SNORM_INT8, Scalar::I8, true),
    (CL_SNORM_INT16, Scalar::I16, true),
    (CL_UNSIGNED_INT8, Scalar::U8, false),
    (CL_UNSIGNED_INT16, Scalar::U16, false),
    (CL_UNSIGNED_INT32, Scalar::U32, false),
    (CL_SIGNED_INT8, Scalar::I8, false),
    (CL_SIGNED_INT16, Scalar::I16, false),
    (CL_SIGNED_INT32, Scalar::I32, false),
    (CL_HALF_FLOAT, Scalar::F16, false),
    (CL_FLOAT, Scalar::F32, false),
];

/// Each variant has the number of its `CL_MEM_OBJECT_...`, and the name of its type in a kernel.
#[derive(Clone, Copy, Debug, PartialEq, strum::FromRepr, strum::Display, strum::EnumString)]
#[repr(u32)]
pub enum ImageType {
    #[strum(serialize = "image1d_t")]
    Row = CL_MEM_OBJECT_IMAGE1D,
    #[strum(serialize = "image1d_buffer_t")]
    RowInBuffer = CL_MEM_OBJECT_IMAGE1D_BUFFER,
    #[strum(serialize = "image1d_array_t")]
    Rows = CL_MEM_OBJECT_IMAGE1D_ARRAY,
    #[strum(serialize = "image2d_t")]
    Plane = CL_MEM_OBJECT_IMAGE2D,
    #[strum(serialize = "image2d_array_t")]
    Planes = CL_MEM_OBJECT_IMAGE2D_ARRAY,
    #[strum(serialize = "image3d_t")]
    Volume = CL_MEM_OBJECT_IMAGE3D,
}

#[derive(Clone, Copy)]
pub struct Image {
    pub image_type: ImageType,
    /// The order and the type of its channels.
    pub format: [u32; 2],
    pub texels: Texels,
}

pub struct Sampler {
    pub is_normalized: bool,
    pub addressing: u32,
    pub filter: u32,
}

impl Object for Sampler {
    const KIND: Kind = Kind::Sampler;
}

pub fn supported_formats() -> impl Iterator<Item = [u32; 2]> {
    let all = ORDERS
        .into_iter()
        .flat_map(|(order, _)| CHANNEL_TYPES.map(|(channel_type, ..)| [order, channel_type]));
    all.filter(|&format| texels_of(format, [1; 3]).is_some())
}

fn texels_of([order, channel_type]: [u32; 2], size: [u32; 3]) -> Option<Texels> {
    let (_, channels) = ORDERS.into_iter().find(|each| each.0 == order)?;
    let (_, scalar, is_normalized) = CHANNEL_TYPES
        .into_iter()
        .find(|each| each.0 == channel_type)?;
    let is_bgra = order == CL_BGRA;
    (!is_bgra || scalar.size() == 1).then(|| Texels {
        is_normalized,
        is_bgra,
        ..Texels::packed(size, channels, scalar)
    })
}

impl ImageType {
    /// Of a kernel's parameter.
    pub fn of(ty: &Type) -> Option<ImageType> {
        ty.to_string().parse().ok()
    }
}

impl Image {
    pub fn new(
        image_type: ImageType,
        format: [u32; 2],
        [width, height, depth, layers]: [u64; 4],
    ) -> Result<Image, ClRefusal> {
        let (size, limits) = match image_type {
            ImageType::Row => ([width, 1, 1], [MOST_2D_TEXELS; 3]),
            ImageType::RowInBuffer => ([width, 1, 1], [MOST_BUFFER_TEXELS; 3]),
            ImageType::Rows => ([width, 1, layers], [MOST_2D_TEXELS, 1, MOST_3D_TEXELS]),
            ImageType::Plane => ([width, height, 1], [MOST_2D_TEXELS; 3]),
            ImageType::Planes => (
                [width, height, layers],
                [MOST_2D_TEXELS, MOST_2D_TEXELS, MOST_3D_TEXELS],
            ),
            ImageType::Volume => ([width, height, depth], [MOST_3D_TEXELS; 3]),
        };
        for (length, limit) in size.into_iter().zip(limits) {
            if !(1..=limit).contains(&length) {
                return Err(ClRefusal::ImageSize { length, limit });
            }
        }
        let texels = texels_of(format, size.map(|length| length as u32));
        Ok(Image {
            image_type,
            format,
            texels: texels.ok_or(ClRefusal::ImageFormat)?,
        })
    }

    pub fn texel_bytes(&self) -> u64 {
        u64::from(self.texels.channels) * self.texels.channel_type.size()
    }

    /// All of it, from its start.
    pub fn whole(&self) -> (Region, Extent) {
        let [width, rows, slices] = self.texels.size.map(u64::from);
        let row_pitch = self.texels.row_bytes.into();
        let region = Region {
            address: 0,
            row_pitch,
            slice_pitch: row_pitch * rows,
        };
        let width = width * self.texel_bytes();
        (
            region,
            Extent {
                width,
                rows,
                slices,
            },
        )
    }

    /// The bytes of some texels, from its start.
    pub fn part(
        &self,
        mut origin: [u64; 3],
        mut size: [u64; 3],
    ) -> Result<(Region, Extent), ClRefusal> {
        if self.image_type == ImageType::Rows {
            // The host gives the layer second, and here each layer is a slice.
            origin.swap(1, 2);
            size.swap(1, 2);
        }
        let whole = self.texels.size;
        if (0..3).any(|axis| {
            size[axis] == 0 || origin[axis].saturating_add(size[axis]) > whole[axis].into()
        }) {
            return Err(ClRefusal::OutsideImage { size: Dim(whole) });
        }
        let (mut region, _) = self.whole();
        region.address = origin[0] * self.texel_bytes()
            + origin[1] * region.row_pitch
            + origin[2] * region.slice_pitch;
        let extent = Extent {
            width: size[0] * self.texel_bytes(),
            rows: size[1],
            slices: size[2],
        };
        Ok((region, extent))
    }

    /// A texel of the colour that `clEnqueueFillImage` is given: floats, or integers for channels that hold those.
    pub fn texel_of(&self, mut colour: [u32; 4]) -> Vec<u8> {
        let Texels {
            channel_type: scalar,
            is_normalized,
            ..
        } = self.texels;
        if self.texels.is_bgra {
            colour.swap(0, 2);
        }
        let is_signed = matches!(scalar, Scalar::I8 | Scalar::I16 | Scalar::I32);
        let largest: i64 = (1 << (8 * scalar.size() - u64::from(is_signed))) - 1;
        let least = if is_signed { -largest - 1 } else { 0 };
        let mut texel = Vec::new();
        for &bits in &colour[..self.texels.channels.into()] {
            let float = f32::from_bits(bits);
            let stored = match scalar {
                Scalar::F32 => bits.into(),
                Scalar::F16 => half::f16::from_f32(float).to_bits().into(),
                _ if is_normalized => {
                    ((float * largest as f32).round_ties_even() as i64).clamp(least, largest)
                }
                _ if is_signed => i64::from(bits as i32).clamp(least, largest),
                _ => i64::from(bits).min(largest),
            };
            texel.extend(&stored.to_le_bytes()[..scalar.size() as usize]);
        }
        texel
    }
}

impl Sampler {
    /// The `CLK_...` flags that a kernel takes it for.
    pub fn flags(&self) -> u32 {
        let addressing = (self.addressing - CL_ADDRESS_NONE) << 1;
        let filter = 0x10 << (self.filter - CL_FILTER_NEAREST);
        u32::from(self.is_normalized) | addressing | filter
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_colour_is_scaled_clamped_and_put_in_the_order_of_memory() {
        let image = Image::new(ImageType::Plane, [CL_BGRA, CL_UNORM_INT8], [2, 2, 0, 0])
            .ok()
            .unwrap();
        assert_eq!(
            image.texel_of([1.5, 0.5, -1.0, 0.2].map(f32::to_bits)),
            [0, 128, 255, 51]
        );
    }

    #[test]
    fn the_second_coordinate_in_an_array_of_rows_is_the_layer() {
        let image = Image::new(ImageType::Rows, [CL_R, CL_FLOAT], [10, 0, 0, 3])
            .ok()
            .unwrap();
        let (region, extent) = image.part([1, 1, 0], [4, 2, 1]).ok().unwrap();
        assert_eq!((region.address, extent.width, extent.slices), (44, 16, 2));
        assert!(image.part([0, 2, 0], [1, 2, 1]).is_err());
    }
}
