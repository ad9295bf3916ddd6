//! Starts threads on which kernels may be compiled.

use std::thread::{Builder, JoinHandle};

use rayon::ThreadPoolBuilder;

use crate::source::{Error, Result};

/// The front end recurses, and its limits on nesting assume a stack of this size.
const STACK_BYTES: usize = 256 << 20;

/// Runs `work` on a pool of threads whose stacks are deep enough for the front end. Rayon's own are not.
pub fn in_parallel<T: Send>(threads: usize, work: impl FnOnce() -> T + Send) -> Result<T> {
    let builder = ThreadPoolBuilder::new()
        .stack_size(STACK_BYTES)
        .num_threads(threads);
    let pool = builder.build().map_err(|cause| {
        Error::new(
            format!("cannot start a thread: {cause}"),
            "raise the limit on virtual memory to 2 GiB",
        )
    })?;
    Ok(pool.install(work))
}

/// Runs `work` on a thread whose stack is deep enough for the front end.
pub fn spawn<T: Send + 'static>(
    work: impl FnOnce() -> T + Send + 'static,
) -> std::io::Result<JoinHandle<T>> {
    Builder::new().stack_size(STACK_BYTES).spawn(work)
}
