//! Reads and writes the launch notation: `daxpy<<<4, 256>>>(n = 1000, x = iota(1000))`.
//!
//! Numbers are C expressions, which the front end evaluates with the file's macros and constants.

mod directive;
mod error;
mod flags;
mod lets;
mod parse;
mod split;
mod syntax;
mod texture;
mod write;

pub use directive::directives;
pub use error::NotationError;
pub use flags::{parse_setting, parse_size_flag, setting_name};
pub use lets::Lets;
pub use parse::{parse_expectations, parse_launch};
pub use split::{LaunchParts, inside_brackets, split_at_plus, split_dim, split_launch};
pub use syntax::{ArgumentSyntax, ArgumentValue, LaunchSyntax, SpannedDim};
pub use texture::TextureOption;
pub use write::{write_argument, write_kernel, write_launch};
