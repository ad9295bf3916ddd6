//! Real OpenCL devices. Each driver runs in a child process, so that one which crashes, hangs or prints does no harm.

mod abilities;
mod client;
mod discover;
#[cfg(not(target_os = "macos"))]
mod loader;
mod logs;
mod print;
mod protocol;
mod relay;
mod support;
mod task;
mod worker;

pub use abilities::{Abilities, Warps};
pub use client::Patience;
pub use discover::{Device, install_advice};
pub use logs::Recording;
pub use relay::{Host, serve as relay};
pub use task::{Session, portable_source};
pub use worker::serve;
