//! What the program and a relay say to each other.
//!
//! The relay speaks first, with its [`VERSION`] and then its drivers. After that it only obeys orders.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::device::driver::Driver;
use crate::device::error::WorkerFailure;
use crate::device::protocol::{BuildCache, Request, Response};

/// Both ends must have the same. The number after the version changes whenever these messages or a worker's do.
pub const VERSION: &str = concat!(env!("CARGO_PKG_VERSION"), " (protocol 2)");

/// The program numbers its workers, and never uses a number twice.
pub type WorkerId = u64;

#[derive(Serialize, Deserialize)]
pub enum Order {
    Start(WorkerId, Driver, BuildCache),
    /// With how long the worker may take. Only this order is answered, with an [`Outcome`].
    Ask(WorkerId, Request, Duration),
    Stop(WorkerId),
}

/// `None` if the relay has no such worker, because that was started over an earlier connection.
pub type Outcome = Option<Result<Response, WorkerFailure>>;
