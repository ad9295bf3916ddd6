//! The system's part of `exec`, for Linux and macOS.

#![allow(unsafe_code)]

use std::ffi::OsStr;
use std::fs::{File, Permissions};
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::net::{UnixListener, UnixStream};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus};

use memmap2::MmapMut;
use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM};
use signal_hook::iterator::Signals;
use tempfile::TempDir;

pub type Stream = UnixStream;

/// Where a program's processes connect. It is in a folder that only this user may enter, which goes when it does.
pub struct Listener {
    socket: UnixListener,
    folder: TempDir,
}

impl Listener {
    pub fn open() -> io::Result<Listener> {
        // A socket's path may have only about a hundred bytes, which a deep `TMPDIR` does not leave.
        Self::open_in(&std::env::temp_dir()).or_else(|_| Self::open_in(Path::new("/tmp")))
    }

    fn open_in(parent: &Path) -> io::Result<Listener> {
        let folder = tempfile::Builder::new()
            .prefix("warpscope-")
            .permissions(Permissions::from_mode(0o700))
            .tempdir_in(parent)?;
        let socket = UnixListener::bind(folder.path().join("socket"))?;
        Ok(Listener { socket, folder })
    }

    pub fn path(&self) -> PathBuf {
        self.folder.path().join("socket")
    }

    pub fn accept(&self) -> io::Result<Stream> {
        self.socket.accept().map(|(stream, _)| stream)
    }

    /// Makes a thread that waits in `accept` return.
    pub fn wake(&self) {
        let _ = UnixStream::connect(self.path());
    }
}

/// The process at the other end of a stream.
pub struct Peer(Option<Pid>);

impl Peer {
    #[cfg(target_os = "linux")]
    pub fn of(stream: &Stream) -> Peer {
        use nix::sys::socket::{getsockopt, sockopt::PeerCredentials};
        let credentials = getsockopt(stream, PeerCredentials).ok();
        Peer(credentials.map(|credentials| Pid::from_raw(credentials.pid())))
    }

    #[cfg(not(target_os = "linux"))]
    pub fn of(_: &Stream) -> Peer {
        Peer(None)
    }

    /// Copies straight out of the peer's memory, which is as quick as `memcpy`. False where the system will not.
    #[cfg(target_os = "linux")]
    pub fn read(&self, address: u64, bytes: &mut [u8]) -> bool {
        use nix::sys::uio::{RemoteIoVec, process_vm_readv};
        let len = bytes.len();
        let remote = [RemoteIoVec {
            base: address as usize,
            len,
        }];
        let local = &mut [io::IoSliceMut::new(bytes)];
        self.0
            .is_some_and(|pid| process_vm_readv(pid, local, &remote) == Ok(len))
    }

    /// The same in the other direction.
    #[cfg(target_os = "linux")]
    pub fn write(&self, address: u64, bytes: &[u8]) -> bool {
        use nix::sys::uio::{RemoteIoVec, process_vm_writev};
        let len = bytes.len();
        let remote = [RemoteIoVec {
            base: address as usize,
            len,
        }];
        let local = &[io::IoSlice::new(bytes)];
        self.0
            .is_some_and(|pid| process_vm_writev(pid, local, &remote) == Ok(len))
    }

    #[cfg(not(target_os = "linux"))]
    pub fn read(&self, _: u64, _: &mut [u8]) -> bool {
        false
    }

    #[cfg(not(target_os = "linux"))]
    pub fn write(&self, _: u64, _: &[u8]) -> bool {
        false
    }
}

/// A file for two processes to map. Its path can be opened for as long as this is kept, and the mappings outlive it.
pub struct SharedFile {
    #[cfg(target_os = "linux")]
    file: File,
    #[cfg(not(target_os = "linux"))]
    file: tempfile::NamedTempFile,
}

impl SharedFile {
    /// This kind of file is never written to a disk.
    #[cfg(target_os = "linux")]
    pub fn new() -> io::Result<SharedFile> {
        use nix::sys::memfd::{MFdFlags, memfd_create};
        let file = memfd_create("warpscope", MFdFlags::MFD_CLOEXEC)?.into();
        Ok(SharedFile { file })
    }

    #[cfg(target_os = "linux")]
    pub fn path(&self) -> PathBuf {
        use std::os::fd::AsRawFd;
        format!("/proc/{}/fd/{}", std::process::id(), self.file.as_raw_fd()).into()
    }

    #[cfg(not(target_os = "linux"))]
    pub fn new() -> io::Result<SharedFile> {
        tempfile::NamedTempFile::new().map(|file| SharedFile { file })
    }

    #[cfg(not(target_os = "linux"))]
    pub fn path(&self) -> PathBuf {
        self.file.path().into()
    }

    /// Gives the file `length` zeros, and maps them.
    pub fn map(&self, length: u64) -> io::Result<MmapMut> {
        #[cfg(target_os = "linux")]
        let file: &File = &self.file;
        #[cfg(not(target_os = "linux"))]
        let file: &File = self.file.as_file();
        file.set_len(length)?;
        // SAFETY: the program may change these bytes at any time, as it may on a GPU. They are only ever read as plain
        // numbers, and every pointer made from them is checked, so that cannot harm this process.
        unsafe { MmapMut::map_mut(file) }
    }
}

pub fn link(target: &Path, link: &Path) -> io::Result<()> {
    std::os::unix::fs::symlink(target, link)
}

/// Sets the name that a program sees as its own.
pub fn set_own_name(command: &mut Command, name: &OsStr) {
    command.arg0(name);
}

/// Calls `on_signal` from another thread for each request to stop, such as Ctrl-C, which then no longer ends us.
pub fn on_stop_request(on_signal: impl Fn(i32) + Send + 'static) -> io::Result<()> {
    let mut signals = Signals::new([SIGINT, SIGTERM, SIGHUP, SIGQUIT])?;
    std::thread::spawn(move || {
        for signal in signals.forever() {
            on_signal(signal);
        }
    });
    Ok(())
}

/// Makes the program end if warpscope is killed beneath it, where the system can.
pub fn end_with_parent(command: &mut Command) {
    #[cfg(target_os = "linux")]
    // SAFETY: the closure makes one system call, which is allowed between fork and exec.
    unsafe {
        command.pre_exec(|| Ok(nix::sys::prctl::set_pdeathsig(Signal::SIGKILL)?));
    }
    #[cfg(not(target_os = "linux"))]
    let _ = command;
}

/// A program that has been started, which another thread can signal while one waits for it.
#[derive(Clone, Copy)]
pub struct ProcessId(Pid);

impl ProcessId {
    pub fn of(child: &Child) -> ProcessId {
        ProcessId(Pid::from_raw(child.id() as i32))
    }

    pub fn pass_on(self, signal: i32) {
        let _ = kill(self.0, Signal::try_from(signal).ok());
    }

    pub fn kill(self) {
        let _ = kill(self.0, Signal::SIGKILL);
    }
}

/// The signal that ended a process, if one did.
pub fn ending_signal(status: ExitStatus) -> Option<i32> {
    status.signal()
}

/// What a signal means to someone whose program it ended.
pub fn signal_name(signal: i32) -> String {
    match Signal::try_from(signal) {
        Ok(Signal::SIGSEGV | Signal::SIGBUS) => "a bad address (a segmentation fault)".into(),
        Ok(Signal::SIGFPE) => "an arithmetic error, such as a division by zero".into(),
        Ok(Signal::SIGABRT) => {
            "an abort, as from a failed `assert` or an uncaught exception".into()
        }
        Ok(other) => other.to_string(),
        Err(_) => format!("signal {signal}"),
    }
}
