//! All that `exec` needs from the operating system: a private channel, shared memory, and control of a process.

pub mod driver;
#[cfg(unix)]
mod unix;
#[cfg(unix)]
pub use unix::*;
