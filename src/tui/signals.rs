//! What a signal does while the scope has the terminal: it never leaves the shell with the scope's screen.

#![allow(unsafe_code)]

use std::io;
use std::sync::atomic::Ordering;
use std::sync::mpsc::{self, Receiver};
use std::thread;

use nix::sys::signal::{SaFlags, SigAction, SigHandler, SigSet, Signal, kill, raise, sigaction};
use nix::unistd::Pid;
use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGTSTP};
use signal_hook::iterator::Signals;
use signal_hook::low_level::emulate_default_handler;

use super::external_editor::IS_INTERRUPTIBLE;
use super::terminal_modes;

/// Hears when the process goes on after it was stopped.
pub struct JobControl {
    resumptions: Receiver<()>,
}

impl JobControl {
    pub fn start() -> io::Result<JobControl> {
        let mut signals = Signals::new([SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGTSTP])?;
        let (resumed, resumptions) = mpsc::channel();
        thread::spawn(move || {
            for signal in &mut signals {
                if matches!(signal, SIGINT | SIGQUIT) && !IS_INTERRUPTIBLE.load(Ordering::SeqCst) {
                    continue;
                }
                // Held to the end, so that no frame is drawn over the shell.
                let _output = io::stdout().lock();
                let was_taken = terminal_modes::give_back();
                if signal != SIGTSTP {
                    let _ = emulate_default_handler(signal);
                    continue;
                }
                let _ = stop_until_continued(Pid::this());
                if was_taken {
                    let _ = terminal_modes::take();
                }
                let _ = resumed.send(());
                // The event loop may be waiting for a key. This wakes it, as a change of size would.
                let _ = raise(Signal::SIGWINCH);
            }
        });
        Ok(JobControl { resumptions })
    }

    /// Whether the process has been stopped from outside since this was last asked, so that its screen is blank.
    pub fn has_resumed(&self) -> bool {
        self.resumptions.try_iter().count() > 0
    }
}

/// Stops the whole job, as a terminal's own Ctrl-Z does, so that a script which started us stops too.
pub fn suspend() -> io::Result<()> {
    const OWN_GROUP: Pid = Pid::from_raw(0);
    Ok(stop_until_continued(OWN_GROUP)?)
}

/// Stops this process, and the others of `job`.
///
/// SIGSTOP would be simpler, but it also stops a process that has no shell to start it again.
fn stop_until_continued(job: Pid) -> nix::Result<()> {
    let stop = SigSet::from(Signal::SIGTSTP);
    let default = SigAction::new(SigHandler::SigDfl, SaFlags::empty(), SigSet::empty());
    // SAFETY: the default action runs no code of ours.
    let handler = unsafe { sigaction(Signal::SIGTSTP, &default) }?;
    // The shell may resume the job as soon as another of its processes stops. That cancels a stop which is pending,
    // but not one which is sent later, so this thread's own is made pending first.
    stop.thread_block()?;
    raise(Signal::SIGTSTP)?;
    kill(job, Signal::SIGTSTP)?;
    stop.thread_unblock()?;
    // SAFETY: this is the handler that was there before.
    unsafe { sigaction(Signal::SIGTSTP, &handler) }?;
    Ok(())
}
