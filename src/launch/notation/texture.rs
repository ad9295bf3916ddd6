//! The words that may follow the buffer in `texture(buffer, ...)`.

use std::fmt;

use strum::{EnumString, IntoStaticStr};

use crate::lang::texels::{Addressing, Texels};
use crate::lang::types::Type;

#[derive(Clone, Debug, PartialEq, EnumString, IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum TextureOption {
    Point,
    Linear,
    Clamp,
    Border,
    Wrap,
    Mirror,
    /// Coordinates go from 0 to 1.
    Normalized,
    /// An integer is read as a fraction of its largest value.
    Fraction,
    /// The type that texels are stored as, such as `uchar4`.
    #[strum(disabled)]
    Texel(Type),
}

impl TextureOption {
    pub fn parse(word: &str) -> Option<TextureOption> {
        word.parse()
            .ok()
            .or_else(|| Type::from_opencl_name(word).map(TextureOption::Texel))
    }

    pub fn texel_type(&self) -> Option<Type> {
        match self {
            TextureOption::Texel(ty) => Some(ty.clone()),
            _ => None,
        }
    }

    pub fn apply(&self, texels: &mut Texels) {
        let sampling = &mut texels.sampling;
        match self {
            TextureOption::Point => sampling.is_linear = false,
            TextureOption::Linear => sampling.is_linear = true,
            TextureOption::Clamp => sampling.addressing = [Addressing::Clamp; 3],
            TextureOption::Border => sampling.addressing = [Addressing::Border; 3],
            TextureOption::Wrap => sampling.addressing = [Addressing::Wrap; 3],
            TextureOption::Mirror => sampling.addressing = [Addressing::Mirror; 3],
            TextureOption::Normalized => sampling.has_normalized_coordinates = true,
            TextureOption::Fraction => texels.is_normalized = texels.channel_type.size() <= 2,
            // The buffer has been made with this type.
            TextureOption::Texel(_) => {}
        }
    }
}

impl fmt::Display for TextureOption {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            TextureOption::Texel(ty) => ty.fmt(f),
            word => f.write_str(word.into()),
        }
    }
}
