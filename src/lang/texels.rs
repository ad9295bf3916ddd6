//! How a texture, a surface or an image is described to a kernel.
//!
//! Its texels lie in an ordinary buffer, row after row and then slice after slice. The kernel gets a descriptor, which
//! is `__ws_texels` in `cl/library/texels.h`, and the library samples it in plain C. So every access is checked, and
//! any device can run it.

use strum::FromRepr;

use super::scalar::Scalar;

/// The size of a descriptor. Its first 8 bytes are the pointer to the texels.
pub const DESCRIPTOR_BYTES: usize = 32;

/// The types that a channel can have, in the order of `__ws_format`.
const CHANNEL_TYPES: [Scalar; 8] = [
    Scalar::F32,
    Scalar::F16,
    Scalar::U8,
    Scalar::I8,
    Scalar::U16,
    Scalar::I16,
    Scalar::U32,
    Scalar::I32,
];

/// What a coordinate past the edge reads. The numbers are those of `cudaTextureAddressMode`.
#[derive(Clone, Copy, Debug, Default, PartialEq, FromRepr)]
pub enum Addressing {
    Wrap,
    #[default]
    Clamp,
    Mirror,
    Border,
}

/// How CUDA samples a texture. In OpenCL the kernel's sampler says this instead.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Sampling {
    /// For x, y and z.
    pub addressing: [Addressing; 3],
    pub is_linear: bool,
    pub has_normalized_coordinates: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Texels {
    /// The width, the height, and the depth or number of layers. An unused one may be 0.
    pub size: [u32; 3],
    /// The distance between rows. Slices are `height` rows apart.
    pub row_bytes: u32,
    pub channels: u8,
    pub channel_type: Scalar,
    /// Whether an integer of 8 or 16 bits stands for a fraction of its largest value.
    pub is_normalized: bool,
    /// Whether blue comes first in memory, as with `CL_BGRA`.
    pub is_bgra: bool,
    pub sampling: Sampling,
}

impl Texels {
    /// Texels with no padding, which are read as they are.
    pub fn packed(size: [u32; 3], channels: u8, channel_type: Scalar) -> Texels {
        let texel_bytes = u32::from(channels) * channel_type.size() as u32;
        Texels {
            size,
            row_bytes: size[0].saturating_mul(texel_bytes),
            channels,
            channel_type,
            is_normalized: false,
            is_bgra: false,
            sampling: Sampling::default(),
        }
    }

    /// The descriptor of texels that start at `pointer`. `None` if no texture has such channels, or so many slices.
    pub fn descriptor(&self, pointer: u64) -> Option<[u8; DESCRIPTOR_BYTES]> {
        let format = CHANNEL_TYPES
            .iter()
            .position(|&each| each == self.channel_type)?;
        let [width, height, depth] = self.size.map(|length| length.max(1));
        let depth = u16::try_from(depth).ok()?;

        let mut bytes = pointer.to_le_bytes().to_vec();
        for word in [width, height, self.row_bytes] {
            bytes.extend(word.to_le_bytes());
        }
        bytes.extend(depth.to_le_bytes());
        bytes.extend([self.channels, format as u8]);
        bytes.extend(self.sampling.addressing.map(|mode| mode as u8));
        let flags = [
            self.sampling.is_linear,
            self.sampling.has_normalized_coordinates,
            self.is_normalized,
            self.is_bgra,
        ];
        bytes.extend(flags.map(u8::from));
        bytes.resize(DESCRIPTOR_BYTES, 0);
        bytes.try_into().ok()
    }
}
