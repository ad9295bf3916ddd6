//! The system's part of `exec`, for Windows with MinGW's compiler.

use std::ffi::{OsStr, c_void};
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::os::windows::ffi::OsStrExt;
use std::os::windows::fs::OpenOptionsExt;
use std::os::windows::io::{AsRawHandle, FromRawHandle, HandleOrInvalid, OwnedHandle};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus};
use std::ptr::{null, null_mut};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

use memmap2::MmapMut;
use signal_hook::consts::{SIGFPE, SIGINT, SIGSEGV};
use tempfile::NamedTempFile;
use windows_sys::Win32::Foundation::{
    ERROR_NO_DATA, ERROR_PIPE_CONNECTED, STATUS_ACCESS_VIOLATION, STATUS_CONTROL_C_EXIT,
    STATUS_INTEGER_DIVIDE_BY_ZERO, STATUS_STACK_OVERFLOW,
};
use windows_sys::Win32::Storage::FileSystem::{
    FILE_ATTRIBUTE_TEMPORARY, FILE_FLAG_DELETE_ON_CLOSE, FILE_FLAG_FIRST_PIPE_INSTANCE,
    PIPE_ACCESS_DUPLEX,
};
use windows_sys::Win32::System::Console::SetConsoleCtrlHandler;
use windows_sys::Win32::System::IO::CancelIoEx;
use windows_sys::Win32::System::JobObjects::{
    AssignProcessToJobObject, CreateJobObjectW, JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE,
    JOBOBJECT_EXTENDED_LIMIT_INFORMATION, JobObjectExtendedLimitInformation,
    SetInformationJobObject,
};
use windows_sys::Win32::System::Pipes::{
    ConnectNamedPipe, CreateNamedPipeW, DisconnectNamedPipe, PIPE_REJECT_REMOTE_CLIENTS,
    PIPE_UNLIMITED_INSTANCES,
};
use windows_sys::Win32::System::Threading::{
    GetCurrentProcess, OpenProcess, PROCESS_TERMINATE, TerminateProcess,
};
use windows_sys::core::BOOL;

/// nvcc's headers bring `M_PI` and its like, and MinGW's hide them under a `-std` flag.
pub const COMPILER_FLAGS: &[&str] = &["-D_USE_MATH_DEFINES"];
/// A program needs none of MinGW's DLLs beside it, and has as deep a stack as on Linux.
pub const LINKER_FLAGS: &[&str] = &["-pthread", "-static", "-Wl,--stack,8388608"];
/// What nvcc names a program if it is not told.
pub const DEFAULT_PROGRAM: &str = "a.exe";

/// The system holds what is written to a pipe in memory that it cannot page out, so no more goes in one call.
const PIPE_BYTES: usize = 1 << 20;

/// One instance of the named pipe, with a process at its other end.
#[derive(Clone)]
pub struct Stream {
    pipe: Arc<File>,
    is_hung_up: Arc<AtomicBool>,
}

impl Stream {
    pub fn try_clone(&self) -> io::Result<Stream> {
        Ok(self.clone())
    }
}

impl Read for Stream {
    fn read(&mut self, bytes: &mut [u8]) -> io::Result<usize> {
        if self.is_hung_up.load(Ordering::SeqCst) {
            return Ok(0);
        }
        let length = bytes.len().min(PIPE_BYTES);
        self.pipe.read(&mut bytes[..length])
    }
}

impl Write for Stream {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.pipe.write(&bytes[..bytes.len().min(PIPE_BYTES)])
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Makes a thread that waits on the stream return, and the process at the other end see that it is closed.
pub fn hang_up(stream: &Stream) {
    stream.is_hung_up.store(true, Ordering::SeqCst);
    let pipe = stream.pipe.as_raw_handle();
    // SAFETY: the handle is open for as long as `stream` is.
    unsafe {
        CancelIoEx(pipe, null());
        DisconnectNamedPipe(pipe);
    }
}

/// Where a program's processes connect.
///
/// A pipe's default permissions let no other user write to it, and nothing is sent to a process that has not written.
pub struct Listener {
    path: PathBuf,
    /// The instance that the next process gets. There is always one, so that the name is never free for another.
    waiting: Mutex<File>,
}

impl Listener {
    pub fn open() -> io::Result<Listener> {
        let path = PathBuf::from(format!(r"\\.\pipe\warpscope-{:x}", fastrand::u64(..)));
        let waiting = create_pipe(&path, FILE_FLAG_FIRST_PIPE_INSTANCE)?.into();
        Ok(Listener { path, waiting })
    }

    pub fn path(&self) -> PathBuf {
        self.path.clone()
    }

    pub fn accept(&self) -> io::Result<Stream> {
        let mut waiting = self.waiting.lock().unwrap_or_else(PoisonError::into_inner);
        // SAFETY: the handle is an open pipe's.
        if unsafe { ConnectNamedPipe(waiting.as_raw_handle(), null_mut()) } == 0 {
            let cause = io::Error::last_os_error();
            // A process may have come before this call, and may even have gone again.
            let code = cause.raw_os_error().map(i32::cast_unsigned);
            if !matches!(code, Some(ERROR_PIPE_CONNECTED | ERROR_NO_DATA)) {
                return Err(cause);
            }
        }
        let connected = std::mem::replace(&mut *waiting, create_pipe(&self.path, 0)?);
        Ok(Stream {
            pipe: connected.into(),
            is_hung_up: Arc::default(),
        })
    }

    /// Makes a thread that waits in `accept` return.
    pub fn wake(&self) {
        let _ = File::options().read(true).write(true).open(&self.path);
    }
}

fn create_pipe(path: &Path, flags: u32) -> io::Result<File> {
    let name: Vec<u16> = path.as_os_str().encode_wide().chain([0]).collect();
    // SAFETY: the name ends in a zero, and the handle is new, so it has no other owner.
    let handle = unsafe {
        HandleOrInvalid::from_raw_handle(CreateNamedPipeW(
            name.as_ptr(),
            PIPE_ACCESS_DUPLEX | flags,
            PIPE_REJECT_REMOTE_CLIENTS,
            PIPE_UNLIMITED_INSTANCES,
            PIPE_BYTES as u32,
            PIPE_BYTES as u32,
            0,
            null(),
        ))
    };
    let handle = OwnedHandle::try_from(handle).map_err(|_| io::Error::last_os_error())?;
    Ok(handle.into())
}

/// A file for two processes to map. Its path can be opened for as long as this is kept, and the mappings outlive it.
pub struct SharedFile(NamedTempFile);

impl SharedFile {
    /// Windows keeps such a file in memory if it can, and removes it once it is no longer mapped, however we end.
    pub fn new() -> io::Result<SharedFile> {
        let mut options = File::options();
        options.read(true).write(true).create_new(true);
        options.attributes(FILE_ATTRIBUTE_TEMPORARY);
        options.custom_flags(FILE_FLAG_DELETE_ON_CLOSE);
        let mut builder = tempfile::Builder::new();
        builder.prefix("warpscope-").disable_cleanup(true);
        builder.make(|path| options.open(path)).map(SharedFile)
    }

    pub fn path(&self) -> PathBuf {
        self.0.path().into()
    }

    /// Gives the file `length` zeros, and maps them.
    pub fn map(&self, length: u64) -> io::Result<MmapMut> {
        super::map_zeros(self.0.as_file(), length)
    }
}

/// Makes `path` a command that runs `warpscope nvcc`, for `cmd` and for the shell that `make` uses.
pub fn add_nvcc_command(warpscope: &Path, path: &Path) -> io::Result<()> {
    let warpscope = warpscope.to_string_lossy();
    let batch = format!("@\"{}\" nvcc %*\r\n", warpscope.replace('%', "%%"));
    fs::write(path.with_extension("cmd"), batch)?;
    let quoted = shlex::try_quote(&warpscope).map_err(io::Error::other)?;
    fs::write(path, format!("#!/bin/sh\nexec {quoted} nvcc \"$@\"\n"))
}

/// Gives a folder a second name. Windows lets only some users do so, and no build of warpscope's own needs one.
pub fn link(target: &Path, link: &Path) -> io::Result<()> {
    let _ = std::os::windows::fs::symlink_dir(target, link);
    Ok(())
}

/// `Command` always gives a program its path as its name here.
pub fn set_own_name(_: &mut Command, _: &OsStr) {}

type StopHandler = Box<dyn Fn(i32) + Send>;
static STOP_HANDLER: Mutex<Option<StopHandler>> = Mutex::new(None);

/// While this is kept, a request to stop no longer ends us.
pub struct StopRequests;

/// Calls `on_signal` from another thread for each request to stop, such as Ctrl-C.
pub fn on_stop_request(on_signal: impl Fn(i32) + Send + 'static) -> io::Result<StopRequests> {
    *STOP_HANDLER.lock().unwrap_or_else(PoisonError::into_inner) = Some(Box::new(on_signal));
    // SAFETY: the handler is a function, so it lives as long as the process.
    if unsafe { SetConsoleCtrlHandler(Some(handle_console_event), 1) } == 0 {
        return Err(io::Error::last_os_error());
    }
    Ok(StopRequests)
}

impl Drop for StopRequests {
    fn drop(&mut self) {
        // SAFETY: this only takes the handler off the console's list.
        unsafe { SetConsoleCtrlHandler(Some(handle_console_event), 0) };
    }
}

extern "system" fn handle_console_event(_event: u32) -> BOOL {
    let handler = STOP_HANDLER.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some(on_signal) = &*handler {
        on_signal(SIGINT);
    }
    handler.is_some().into()
}

/// Makes the program end if warpscope is killed beneath it.
///
/// This process joins a job, and so does each that it starts. The job's one handle is never closed, so it goes when
/// we do, and the job's processes with it.
pub fn end_with_parent(_: &mut Command) {
    let mut limits = JOBOBJECT_EXTENDED_LIMIT_INFORMATION::default();
    limits.BasicLimitInformation.LimitFlags = JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE;
    let information: *const c_void = (&raw const limits).cast();
    let size = size_of_val(&limits) as u32;
    // SAFETY: `information` points to `size` bytes of the kind that is named. Each call checks its own handle.
    unsafe {
        let job = CreateJobObjectW(null(), null());
        SetInformationJobObject(job, JobObjectExtendedLimitInformation, information, size);
        AssignProcessToJobObject(job, GetCurrentProcess());
    }
}

/// A program that has been started, which another thread can end while one waits for it.
#[derive(Clone, Copy)]
pub struct ProcessId(u32);

impl ProcessId {
    pub fn of(child: &Child) -> ProcessId {
        ProcessId(child.id())
    }

    /// A console has already told each of its processes.
    pub fn pass_on(self, _signal: i32) {}

    pub fn kill(self) {
        // SAFETY: the handle is used only if it is valid, and it is new, so it has no other owner.
        unsafe {
            let process = OpenProcess(PROCESS_TERMINATE, 0, self.0);
            if !process.is_null() {
                let process = OwnedHandle::from_raw_handle(process);
                TerminateProcess(process.as_raw_handle(), 1);
            }
        }
    }
}

/// The signal that Unix has for the exception that ended a process, if one did.
pub fn ending_signal(status: ExitStatus) -> Option<i32> {
    match status.code()? {
        STATUS_ACCESS_VIOLATION | STATUS_STACK_OVERFLOW => Some(SIGSEGV),
        STATUS_INTEGER_DIVIDE_BY_ZERO => Some(SIGFPE),
        STATUS_CONTROL_C_EXIT => Some(SIGINT),
        _ => None,
    }
}
