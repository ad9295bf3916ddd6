//! The data picture: what each cell of a launch's arrays holds, who wrote it, and from which other cells.
//!
//! Runs are deterministic, so nothing of this is kept in a trace. The launch runs again from a `snapshot`:
//!
//! | Run | Learns | With |
//! |---|---|---|
//! | A [`Survey`], of the whole launch | Each buffer's results, writers and flaws, and every array's [`Shape`] | `touches`, `races`, `infer` |
//! | A [`Replay`], of one block | Each of its writes, when it came and what it was made from | `lineage` |
//!
//! An [`ArrayState`] joins the two into one array at one time. A [`Viewport`] chooses a part of that, a [`Raster`]
//! colours it, and [`Glyphs`] are the characters that show it.

mod array;
pub mod colour;
mod element;
mod framing;
mod glyphs;
mod infer;
mod lineage;
mod outcome;
mod races;
mod raster;
mod replay;
mod shape;
mod snapshot;
mod state;
mod survey;
#[cfg(test)]
mod tests;
mod touches;
mod viewport;

pub use framing::{Colouring, Framing};
pub use glyphs::{Glyph, Glyphs, Medium, within};
pub use lineage::CellId;
pub use outcome::Flaw;
pub use raster::{Mark, Raster, Subject};
pub use replay::{Origin, Replay};
pub use shape::{Position, Shape};
pub use state::{ArrayState, Time};
pub use survey::{Overrun, Survey, Thread};
pub use viewport::{Axis, Room, Scale, Viewport};
