//! Turns a kernel file and a [`Request`] into a [`Plan`]: compiled kernels, shapes, arguments and buffers.
//!
//! `planner` takes the steps in order, and is the place to start reading.
//!
//! | Part | Its job |
//! |---|---|
//! | `compile` | Reads the file as people find it: inside Python or a question, and with names left undeclared |
//! | `architecture` | Chooses the machine |
//! | `survey` | Lists a file's kernels and host code, for a check that is to cover them |
//! | `select` | Chooses the launches, from the flags or the file's comments |
//! | `notation`, `oclgrind` | Read a launch as the user wrote it |
//! | `host` | Reads the launch in the file's own host code |
//! | `symbolic` | Reads what the kernel's indices and tests are, in terms of the launch |
//! | `guess` | The rules that choose what a launch leaves out |
//! | `bind` | Completes each launch, and makes its arguments and buffers |
//! | `data` | Fills a buffer, from a generator, a list or a file, and saves one |
//! | `room` | Asks whether the system has memory for a buffer |
//! | `expectation` | Reads what the buffers should hold afterwards |
//! | `work_dim` | Makes `get_work_dim()` give what each launch was written with |
//! | `replay` | Makes a plan from one launch of a whole program |
//! | `reorder` | Changes a finished plan so that its threads swap work |
//! | `client` | Runs a finished plan on a [`Gpu`](crate::gpu::Gpu) |

mod architecture;
mod bind;
mod buffer;
mod buffer_shape;
mod client;
mod compile;
mod data;
mod expectation;
mod guess;
mod host;
mod members;
mod notation;
mod oclgrind;
mod plan;
mod planner;
mod reorder;
mod replay;
mod request;
mod room;
mod select;
mod survey;
mod symbolic;
#[cfg(test)]
pub mod testing;
mod work_dim;

pub use architecture::choose_arch;
pub use buffer::Buffer;
pub use buffer_shape::BufferShape;
pub use compile::code_of;
pub use data::SaveFormat;
pub use expectation::Expectation;
pub use guess::{Assumptions, Condition, FaultSite, Guess, Inference, Suspects, Variation};
pub use host::has_main;
pub use notation::{ArgumentValue, Lets, directives, split_launch};
pub use oclgrind::SimFile;
pub use plan::{Launch, Plan};
pub use replay::{Replay, ReplayBuffer};
pub use request::{Guessable, Lack, Request};
pub use room::has_room_for;
pub use survey::Survey;
