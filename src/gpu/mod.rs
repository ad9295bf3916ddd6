//! What a host program sees of a GPU: memory that it allocates, copies and frees, and kernels that it launches.
//!
//! The simulator and a real device both provide [`Gpu`]. The launch notation is one client, and a user's program is
//! another. A client may assume that:
//!
//! - Memory keeps its contents from one launch to the next, until it is freed.
//! - Calls take effect in the order in which they are made. A launch may still be running when its call returns, but
//!   every copy waits for the launches before it.
//! - A launch says when its kernel is known to have stopped early. Memory can still be read afterwards.
//! - An error means that the work could not be done at all, as when a kernel cannot be built or a driver crashes.
//!
//! In return, a client names only buffers that it has allocated and not freed, keeps each copy inside its buffers, and
//! launches only shapes that the machine allows.

mod byte_set;
mod huge_pages;
mod launch;
mod limits;
mod memory;
mod module;

use crate::source::Result;
pub use byte_set::ByteSet;
pub use huge_pages::expect_dense_writes;
pub use launch::{Argument, Launch};
pub use limits::{
    LimitViolation, SharedMemoryUse, check_residency, check_resources, check_shape,
    grid_for_global_size,
};
pub use memory::{BufferId, BufferInfo, Contents, DeviceAddress, Placement, Restriction};
pub use module::Module;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum LaunchStatus {
    /// The kernel has ended, or is on its way.
    Accepted,
    /// The kernel stopped at a fault, or the run was cancelled.
    Stopped,
}

pub trait Gpu {
    fn allocate(&mut self, info: BufferInfo, contents: Contents) -> Result<BufferId>;

    /// The buffer's id may be given to a later allocation.
    fn free(&mut self, buffer: BufferId);

    /// Only a GPU that checks its kernels holds them to it.
    fn restrict(&mut self, _: BufferId, _: Restriction) {}

    /// Copies from the host to the device.
    fn write(&mut self, to: DeviceAddress, bytes: &[u8]) -> Result<()>;

    /// Copies from the device to the host.
    fn read(&mut self, from: DeviceAddress, bytes: &mut [u8]) -> Result<()>;

    /// Copies within the device. The two ranges may overlap.
    fn copy(&mut self, to: DeviceAddress, from: DeviceAddress, length: u64) -> Result<()>;

    /// Frees a buffer and hands over its bytes, which spares a large result one more copy.
    fn take(&mut self, buffer: BufferId) -> Result<Vec<u8>>;

    fn launch(&mut self, launch: Launch) -> Result<LaunchStatus>;

    /// Returns once every launch has ended, with what the kernels have printed since the last wait.
    fn wait(&mut self) -> Result<String>;
}
