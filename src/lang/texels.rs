//! How a texture, a surface or an image is described to a kernel.
//!
//! Its texels lie in an ordinary buffer, row after row and then slice after slice. The kernel gets a descriptor, which
//! is `__ws_texels` in `cl/library/texels.h`, and the library samples it in plain C. So every access is checked, and
//! any device can run it.

use strum::FromRepr;

use super::scalar::Scalar;
use super::tree::{Expr, ExprKind, FunctionId, Program, VariableId};
use super::types::Type;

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

/// How a kernel reads or writes a texture, which a texture object's type does not say.
#[derive(Clone, Debug, PartialEq)]
pub struct TextureUse {
    pub texel: Type,
    /// The number of coordinates, without the layer.
    pub axes: usize,
    pub is_layered: bool,
}

impl TextureUse {
    /// Goes by the first access to `texture`. If it is passed on under other names, any access of its type serves.
    pub fn of(program: &Program, kernel: FunctionId, texture: VariableId) -> TextureUse {
        let ty = &program.variables[texture].ty;
        let mut accesses = Vec::new();
        program.walk_reachable(kernel, &mut |call| {
            if let ExprKind::Call(callee, arguments) = &call.kind
                && let Some(argument) = arguments.iter().find(|argument| argument.ty == *ty)
                && program.functions[*callee].built_in
                && let Some(access) =
                    TextureUse::in_call(&program.functions[*callee].name, call, arguments, ty)
            {
                accesses.push((argument.root_variable() != Some(texture), access));
            }
        });
        let first = accesses
            .into_iter()
            .min_by_key(|(is_another, _)| *is_another);
        first.map_or_else(|| TextureUse::usual(ty), |(_, access)| access)
    }

    /// What a texture of this type is taken for if no access tells.
    pub fn usual(ty: &Type) -> TextureUse {
        TextureUse::named(&ty.to_string(), Type::Scalar(Scalar::F32))
    }

    fn in_call(
        function: &str,
        call: &Expr,
        arguments: &[Expr],
        texture: &Type,
    ) -> Option<TextureUse> {
        if function.starts_with("read_image") {
            return Some(TextureUse::named(&texture.to_string(), call.ty.clone()));
        }
        if function.starts_with("write_image") {
            return Some(TextureUse::named(
                &texture.to_string(),
                arguments.last()?.ty.clone(),
            ));
        }
        if !function.starts_with("tex") && !function.starts_with("surf") {
            return None;
        }
        // One that gives nothing takes the texel first, or a pointer to it.
        let texel = match (&call.ty, &arguments[0].ty) {
            (Type::Void, Type::Pointer(texel, _)) => texel,
            (Type::Void, texel) | (texel, _) => texel,
        };
        Some(TextureUse::named(function, texel.clone()))
    }

    /// `name` is like `tex2DLayered` or `image3d_t`.
    fn named(name: &str, texel: Type) -> TextureUse {
        let axes = name.chars().find_map(|letter| letter.to_digit(10));
        TextureUse {
            texel,
            axes: axes.unwrap_or(2).clamp(1, 3) as usize,
            is_layered: ["Layered", "Cubemap", "_array"]
                .iter()
                .any(|word| name.contains(word)),
        }
    }
}
