//! Devices on another machine. One command, such as `ssh host`, starts a relay there, which starts the workers.

mod client;
mod messages;
mod server;

pub use client::{Relay, RemoteWorker};
pub use server::serve;
