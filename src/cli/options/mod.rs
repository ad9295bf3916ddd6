//! The groups of flags that several commands share. A command takes one with `#[command(flatten)]`.

mod device;
mod kernel;
mod launch;
mod machine;
mod recording;
mod results;
mod save;
mod screen;

pub use device::DeviceOptions;
pub use kernel::KernelOptions;
pub use machine::MachineOptions;
pub use recording::RecordingOptions;
pub use save::SaveOptions;
pub use screen::{ScreenOptions, require_terminal};
