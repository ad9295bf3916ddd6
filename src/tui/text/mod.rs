//! Styled text for the screen: marking it up, measuring it, and fitting it into columns.

mod markdown;
mod spans;
mod wrap;

pub use markdown::markdown;
pub use spans::*;
pub use wrap::{wrap, wrap_hanging};
