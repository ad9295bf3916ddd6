//! What the tests share: running the real binary as a user would, and the inputs to run it on.

mod cases;
mod devices;
pub mod generator;
pub mod json;
mod process;
pub mod terminal;
pub mod twins;

pub use cases::{
    assert_recorded_buffers, case, cases, correct_cases, project_path, read, recording,
};
pub use devices::require_device;
pub use process::{BINARY, Folder, Ran, finish, on, warpscope};
