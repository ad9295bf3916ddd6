//! A program's arrays and textures, and the reading of the structs of `cuda_texture_types.h` that describe them.

use std::collections::{HashMap, HashSet};

use super::refusal::{CudaRefusal, TextureMisuse};
use super::state::Failure;
use crate::exec::channel::Channel;
use crate::exec::context::Region;
use crate::lang::scalar::Scalar;
use crate::lang::texels::{Addressing, Sampling, Texels};

const SIGNED: u32 = 0;
const UNSIGNED: u32 = 1;
const FLOAT: u32 = 2;

#[derive(Default)]
pub struct Textures {
    /// By handle.
    pub arrays: HashMap<u64, CudaArray>,
    /// A texture or surface object is the address of its descriptor on the device.
    pub objects: HashSet<u64>,
    /// What each reference is bound to, by its address on the host.
    pub bindings: HashMap<u64, Resource>,
}

impl Textures {
    pub fn array(&self, handle: u64) -> Result<CudaArray, CudaRefusal> {
        let array = self.arrays.get(&handle).copied();
        array.ok_or(TextureMisuse::NoSuchArray.into())
    }
}

/// A `cudaChannelFormatDesc` that a texture can have.
#[derive(Clone, Copy)]
pub struct ChannelFormat {
    /// As the program gave it.
    pub fields: [u32; 5],
    channels: u8,
    channel_type: Scalar,
}

impl ChannelFormat {
    pub fn read(channel: &mut Channel, address: u64) -> Result<ChannelFormat, Failure> {
        let format = ChannelFormat::of(channel.read_ints(address)?);
        Ok(format.ok_or(CudaRefusal::from(TextureMisuse::BadFormat))?)
    }

    fn of(fields: [u32; 5]) -> Option<ChannelFormat> {
        let [bits, y, z, w, kind] = fields;
        let channels = match [y, z, w] {
            [0, 0, 0] => 1,
            rest if rest == [bits, 0, 0] => 2,
            rest if rest == [bits; 3] => 4,
            _ => return None,
        };
        let channel_type = match (kind, bits) {
            (SIGNED, 8) => Scalar::I8,
            (SIGNED, 16) => Scalar::I16,
            (SIGNED, 32) => Scalar::I32,
            (UNSIGNED, 8) => Scalar::U8,
            (UNSIGNED, 16) => Scalar::U16,
            (UNSIGNED, 32) => Scalar::U32,
            (FLOAT, 16) => Scalar::F16,
            (FLOAT, 32) => Scalar::F32,
            _ => return None,
        };
        Some(ChannelFormat {
            fields,
            channels,
            channel_type,
        })
    }

    pub fn texel_bytes(self) -> u64 {
        u64::from(self.channels) * self.channel_type.size()
    }

    pub fn packed(self, size: [u32; 3]) -> Texels {
        Texels::packed(size, self.channels, self.channel_type)
    }
}

/// An array's layout is hidden from a program. Here it is plain rows in an allocation of its own.
#[derive(Clone, Copy)]
pub struct CudaArray {
    pub address: u64,
    pub format: ChannelFormat,
    /// In texels. An axis that it does not have is 0.
    pub size: [u32; 3],
    pub flags: u32,
}

impl CudaArray {
    pub fn row_bytes(self) -> u64 {
        u64::from(self.size[0]) * self.format.texel_bytes()
    }

    pub fn bytes(self) -> u64 {
        let [_, rows, slices] = self.size.map(|length| u64::from(length.max(1)));
        self.row_bytes() * rows * slices
    }

    /// Its rows from byte `x` of row `y` of slice `z`.
    pub fn region_from(self, [x, y, z]: [u64; 3]) -> Region {
        let rows = self.size[1].max(1).into();
        Region::inside(self.address, self.row_bytes(), rows, [x, y, z])
    }

    pub fn resource(self) -> Resource {
        Resource {
            address: self.address,
            texels: self.format.packed(self.size),
        }
    }
}

/// The memory that a texture reads, and its shape.
#[derive(Clone, Copy)]
pub struct Resource {
    pub address: u64,
    pub texels: Texels,
}

/// How a program asks for a texture to be read.
#[derive(Clone, Copy, Default)]
pub struct ReadMode {
    sampling: Sampling,
    is_normalized: bool,
}

impl ReadMode {
    /// From a `cudaTextureDesc`.
    pub fn of_object(channel: &mut Channel, address: u64) -> Result<ReadMode, Failure> {
        let [x, y, z, filter, read, is_srgb, border @ .., normalized] =
            channel.read_ints::<11>(address)?;
        let mode = ReadMode::new([x, y, z], filter, read, normalized)?;
        let has_border = mode.sampling.addressing.contains(&Addressing::Border);
        if is_srgb != 0 || (has_border && border != [0; 4]) {
            return Err(CudaRefusal::from(TextureMisuse::Unsupported).into());
        }
        Ok(mode)
    }

    /// From a `textureReference`.
    pub fn of_reference(channel: &mut Channel, address: u64) -> Result<ReadMode, Failure> {
        let [normalized, filter, x, y, z, read] = channel.read_ints(address)?;
        Ok(ReadMode::new([x, y, z], filter, read, normalized)?)
    }

    fn new(modes: [u32; 3], filter: u32, read: u32, normalized: u32) -> Result<Self, CudaRefusal> {
        let [Some(x), Some(y), Some(z)] = modes.map(|mode| Addressing::from_repr(mode as usize))
        else {
            return Err(TextureMisuse::NotCleared.into());
        };
        if filter > 1 || read > 1 {
            return Err(TextureMisuse::NotCleared.into());
        }
        let sampling = Sampling {
            addressing: [x, y, z],
            is_linear: filter == 1,
            has_normalized_coordinates: normalized != 0,
        };
        Ok(ReadMode {
            sampling,
            is_normalized: read == 1,
        })
    }
}

impl Resource {
    /// What a kernel is given, to read it in this way.
    pub fn descriptor(self, mode: ReadMode) -> Result<Vec<u8>, CudaRefusal> {
        let channel_type = self.texels.channel_type;
        if mode.is_normalized && channel_type.size() == 4 {
            return Err(TextureMisuse::CannotNormalize.into());
        }
        if mode.sampling.is_linear && !channel_type.is_float() && !mode.is_normalized {
            return Err(TextureMisuse::CannotFilter.into());
        }
        let texels = Texels {
            sampling: mode.sampling,
            is_normalized: mode.is_normalized,
            ..self.texels
        };
        let descriptor = texels.descriptor(self.address);
        Ok(descriptor.ok_or(TextureMisuse::BadSize)?.to_vec())
    }
}
