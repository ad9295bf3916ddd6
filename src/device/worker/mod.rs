//! The child process in which one driver runs. It knows nothing of kernels: it builds and runs what it is sent.

#![allow(unsafe_code)]

mod devices;
#[cfg(not(target_os = "macos"))]
mod loader;
mod session;

use std::ffi::{c_int, c_void};
use std::io;
use std::sync::mpsc;

use super::framing;
use super::protocol::{Answer, Failure, Reply, Request};
use session::Session;

/// Answers requests until the program closes the pipe.
pub fn serve() -> io::Result<()> {
    let first = framing::receive(&mut io::stdin().lock()).ok_or(io::ErrorKind::InvalidData)?;
    let mut session = None;
    for request in std::iter::once(first).chain(later_requests()) {
        let answer = answer(&mut session, request);
        flush_what_the_driver_printed();
        framing::send(&mut io::stdout().lock(), &answer)?;
    }
    Ok(())
}

/// A thread of its own watches the pipe, so that a worker never outlives the program, even inside a kernel that hangs.
fn later_requests() -> mpsc::Receiver<Request> {
    let (sender, requests) = mpsc::channel();
    std::thread::spawn(move || {
        while let Some(request) = framing::receive(&mut io::stdin().lock()) {
            let _ = sender.send(request);
        }
        // A plain exit would run the driver's own handlers, which may wait for that kernel.
        signal_hook::low_level::exit(0);
    });
    requests
}

fn answer(session: &mut Option<Session>, request: Request) -> Answer {
    let gone = || Failure::Run("the device is no longer there".into());
    match request {
        Request::List => {
            let descriptions = devices::all().iter().map(devices::describe).collect();
            Ok(Reply::Devices(descriptions))
        }
        Request::Open(index) => {
            let device = *devices::all().get(index).ok_or_else(gone)?;
            *session = Some(Session::open(device)?);
            Ok(Reply::Done)
        }
        Request::Work(work) => session.as_mut().ok_or_else(gone)?.perform(work),
    }
}

/// A driver prints a kernel's output through C's own buffer, and it must come before the answer.
fn flush_what_the_driver_printed() {
    unsafe extern "C" {
        fn fflush(stream: *mut c_void) -> c_int;
    }
    // SAFETY: a null stream stands for all of them.
    unsafe { fflush(std::ptr::null_mut()) };
}
