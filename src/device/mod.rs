//! Real OpenCL devices. Each driver runs in a child process, so that one which crashes, hangs or prints does no harm.

mod abilities;
mod client;
mod discover;
#[cfg(not(target_os = "macos"))]
mod loader;
mod logs;
mod print;
mod protocol;
mod task;
mod worker;

pub use abilities::{Abilities, Warps};
pub use client::Patience;
pub use discover::{Device, choose, install_advice, list};
pub use logs::Recording;
pub use task::Session;
pub use worker::serve;
