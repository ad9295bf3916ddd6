//! All that `exec` needs from the operating system: a private channel, shared memory, and control of a process.
//!
//! `unix` and `windows` give the same items. `runtime/src/system.h` is the program's side.

#![allow(unsafe_code)]

pub mod driver;
mod peer;
#[cfg(unix)]
mod unix;
#[cfg(windows)]
mod windows;

use std::fs::File;
use std::io;

use memmap2::MmapMut;
pub use peer::Peer;
use signal_hook::consts::{SIGABRT, SIGFPE, SIGSEGV};
#[cfg(unix)]
pub use unix::*;
#[cfg(windows)]
pub use windows::*;

/// Gives a file `length` zeros, and maps them.
fn map_zeros(file: &File, length: u64) -> io::Result<MmapMut> {
    file.set_len(length)?;
    // SAFETY: the program may change these bytes at any time, as it may on a GPU. They are only ever read as plain
    // numbers, and every pointer made from them is checked, so that cannot harm this process.
    unsafe { MmapMut::map_mut(file) }
}

/// What a signal means to someone whose program it ended.
pub fn signal_name(signal: i32) -> String {
    const BAD_ADDRESS: &str = "a bad address (a segmentation fault)";
    match signal {
        SIGSEGV => BAD_ADDRESS.into(),
        #[cfg(unix)]
        signal_hook::consts::SIGBUS => BAD_ADDRESS.into(),
        SIGFPE => "an arithmetic error, such as a division by zero".into(),
        SIGABRT => "an abort, as from a failed `assert` or an uncaught exception".into(),
        _ => signal_hook::low_level::signal_name(signal)
            .map_or(format!("signal {signal}"), String::from),
    }
}
