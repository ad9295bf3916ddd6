//! The rules that choose what a launch leaves out.
//!
//! They go by the host's own launch where there is one, and otherwise by how the kernel is written and what its
//! parameters are called.

mod from_host;
mod names;
mod note;
mod shape;
mod usage;
mod values;

pub use from_host::usable_host_launch;
pub use names::{guess_template_arguments, size_axis};
pub use note::Guess;
pub use shape::{ProblemSize, guess_block, guess_grid, largest_block_dividing};
pub use usage::KernelUsage;
pub use values::{MAX_GUESSED_BYTES, ValueGuesser};
