//! Styled text for the screen: marking it up, measuring it, and fitting it into columns.

mod banner;
mod keys;
mod markdown;
mod spans;
mod wrap;

pub use banner::banner;
pub use keys::{keys_in, without_sentences_on_keys};
pub use markdown::markdown;
pub use spans::*;
pub use wrap::{wrap, wrap_hanging};
