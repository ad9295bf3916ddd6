//! The rules that choose what a launch leaves out.
//!
//! They go by the host's own launch where there is one ([`from_host`]), then by how the kernel is written
//! ([`reading`]), and last by what its parameters are called ([`names`]). [`shape`], [`numbers`], [`lengths`] and
//! [`values`] each choose one part. An [`inference`] remembers what was chosen, and offers [`variations`] of it as
//! [`assumptions`] to plan with. It also knows a matrix [`product`] and [`mixed_axes`] by their indices.

mod assumptions;
mod from_host;
mod inference;
mod lengths;
mod mixed_axes;
mod names;
mod note;
mod numbers;
mod product;
mod reading;
mod shape;
mod usage;
mod values;
mod variations;

pub use assumptions::Assumptions;
pub use from_host::usable_host_launch;
pub use inference::{FaultSite, Inference, Suspects};
pub use names::guess_template_number;
pub use note::Guess;
pub use numbers::{Numbers, settle};
pub use reading::Reading;
pub use shape::{guess_block, largest_block_dividing};
pub use values::{MAX_GUESSED_BYTES, ValueGuesser};
pub use variations::{Condition, Variation};
