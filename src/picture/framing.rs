//! What a lesson can say about how the picture is drawn.

use serde::Deserialize;
use strum::{Display, EnumString, VariantArray};

/// What the colour of a cell tells.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Deserialize, Display, EnumString, VariantArray,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Colouring {
    #[default]
    Value,
    /// The block that wrote it, or in an array that nothing writes, that read it.
    Block,
    Warp,
    /// How often it was read and written.
    Touches,
    /// From what was expected.
    Difference,
}

/// The `data` table of a lesson's step.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Framing {
    /// The arrays to draw, if not all that the launch touches.
    pub arrays: Vec<String>,
    pub colour: Option<Colouring>,
    /// The cell to pick, such as `c[17][41]`.
    pub cell: Option<String>,
}
