//! The rules that choose what a launch leaves out.
//!
//! They go by the host's own launch where there is one ([`from_host`]), then by how the kernel is written
//! ([`reading`], [`implied_guards`]), and last by what its parameters are called ([`names`]). [`shape`], [`numbers`],
//! [`lengths`] and [`values`] each choose one part. An [`inference`] remembers what was chosen. It offers harder
//! [`variations`] and [`second_guesses`], each under a [`condition`], as [`assumptions`] to plan with. It also knows a
//! matrix [`product`] and [`mixed_axes`] by their indices.

mod assumptions;
mod condition;
mod from_host;
mod implied_guards;
mod inference;
mod lengths;
mod mixed_axes;
mod names;
mod note;
mod numbers;
mod product;
mod reading;
mod second_guesses;
mod shape;
mod usage;
mod values;
mod variations;

pub use assumptions::Assumptions;
pub use condition::Condition;
pub use from_host::usable_host_launch;
pub use inference::{FaultSite, Inference, Suspects};
pub use names::guess_template_number;
pub use note::Guess;
pub use numbers::{Numbers, settle};
pub use reading::Reading;
pub use shape::{guess_block, largest_block_dividing};
pub use values::{MAX_GUESSED_BYTES, ValueGuesser};
pub use variations::Variation;
