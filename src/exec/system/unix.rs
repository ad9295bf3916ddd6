//! The system's part of `exec`, for Linux and macOS.

use std::ffi::OsStr;
use std::fs::{File, Permissions};
use std::io;
use std::net::Shutdown;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::net::{UnixListener, UnixStream};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus};

use memmap2::MmapMut;
use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM};
use signal_hook::iterator::{Handle, Signals};
use tempfile::TempDir;

/// What every program is compiled with, and linked with.
pub const COMPILER_FLAGS: &[&str] = &[];
pub const LINKER_FLAGS: &[&str] = &["-pthread", "-ldl"];
/// What nvcc names a program if it is not told.
pub const DEFAULT_PROGRAM: &str = "a.out";

pub type Stream = UnixStream;

/// Makes a thread that waits on the stream return, and the process at the other end see that it is closed.
pub fn hang_up(stream: &Stream) {
    let _ = stream.shutdown(Shutdown::Both);
}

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
        super::map_zeros(file, length)
    }
}

/// Makes `path` a command that runs `warpscope nvcc`.
pub fn add_nvcc_command(warpscope: &Path, path: &Path) -> io::Result<()> {
    link(warpscope, path)
}

pub fn link(target: &Path, link: &Path) -> io::Result<()> {
    std::os::unix::fs::symlink(target, link)
}

/// Sets the name that a program sees as its own.
pub fn set_own_name(command: &mut Command, name: &OsStr) {
    command.arg0(name);
}

/// Requests to stop are heard for as long as this is kept.
pub struct StopRequests(Handle);

/// Calls `on_signal` from another thread for each request to stop, such as Ctrl-C, which then no longer ends us.
pub fn on_stop_request(on_signal: impl Fn(i32) + Send + 'static) -> io::Result<StopRequests> {
    let mut signals = Signals::new([SIGINT, SIGTERM, SIGHUP, SIGQUIT])?;
    let requests = StopRequests(signals.handle());
    std::thread::spawn(move || {
        for signal in signals.forever() {
            on_signal(signal);
        }
    });
    Ok(requests)
}

impl Drop for StopRequests {
    fn drop(&mut self) {
        self.0.close();
    }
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
