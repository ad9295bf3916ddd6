//! Starts threads on which kernels may be compiled.

use std::thread::{Builder, JoinHandle};

/// The front end recurses, and its limits on nesting assume a stack of this size.
const STACK_BYTES: usize = 256 << 20;

/// Runs `work` on a thread whose stack is deep enough for the front end.
pub fn spawn<T: Send + 'static>(
    work: impl FnOnce() -> T + Send + 'static,
) -> std::io::Result<JoinHandle<T>> {
    Builder::new().stack_size(STACK_BYTES).spawn(work)
}
