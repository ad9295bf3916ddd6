//! Starts a program, serves each of its processes that uses the GPU, and gathers what they leave behind.

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::{Command, ExitStatus};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicI32, Ordering};
use std::thread::JoinHandle;
use std::time::Duration;

use super::channel::Channel;
use super::log::Log;
use super::options::ExecOptions;
use super::report::ProgramReport;
use super::system::{self, Listener, ProcessId, StopRequests, Stream};
use super::{cuda, opencl};
use crate::engine;
use crate::source::{Error, Result};

/// How long a program may take to end by itself once it has been asked to.
const GRACE: Duration = Duration::from_secs(1);
/// A shell adds the number of the signal that ended a program to this.
const SIGNAL_STATUS: i32 = 128;

pub struct Program {
    pub path: PathBuf,
    pub arguments: Vec<OsString>,
    /// What the program takes its own name to be, if not its path.
    pub own_name: Option<OsString>,
    /// A variable whose value is empty is removed.
    pub environment: Vec<(&'static str, OsString)>,
}

impl Program {
    pub fn new(path: PathBuf, arguments: Vec<OsString>) -> Program {
        Program {
            path,
            arguments,
            own_name: None,
            environment: Vec::new(),
        }
    }
}

struct Server {
    stream: Stream,
    thread: JoinHandle<Log>,
}

/// Runs a program to its end. Its standard streams are ours.
pub fn run(program: &Program, options: ExecOptions) -> Result<ProgramReport> {
    let cannot_serve = |cause: std::io::Error| {
        Error::new(
            format!("cannot open a channel to the program: {cause}"),
            "check that the temporary folder can be written, or choose another with `TMPDIR`",
        )
    };
    let listener = Listener::open().map_err(cannot_serve)?;
    let cancelled = options.simulator.limits.cancelled.clone();
    let options = Arc::new(options);

    let mut child = command(program, &listener).spawn().map_err(|cause| {
        Error::new(
            format!("cannot start `{}`: {cause}", program.path.display()),
            "check its name and that it may be run; a program in this folder is `./NAME`",
        )
    })?;
    let stop_signal = Arc::new(AtomicI32::new(0));
    let program_id = ProcessId::of(&child);
    let stop_requests = stop_on_request(program_id, cancelled.clone(), stop_signal.clone())
        .map_err(cannot_serve)?;
    let has_ended = AtomicBool::new(false);
    let (status, servers) = std::thread::scope(|scope| {
        let accepting = scope.spawn(|| accept_all(&listener, &has_ended, &options));
        let status = child.wait();
        has_ended.store(true, Ordering::SeqCst);
        listener.wake();
        (status, accepting.join().unwrap_or_default())
    });

    // The program's number may now be given to another process, which must not get its signals.
    drop(stop_requests);
    // A kernel may still be running for a process that has crashed, or that its parent has left behind.
    cancelled.store(true, Ordering::Relaxed);
    let mut report = ProgramReport::default();
    for server in servers {
        system::hang_up(&server.stream);
        report.add(server.thread.join().map_err(|_| Error::own_bug())?);
    }
    report.findings.sort_by_key(|finding| !finding.is_error());
    report.status = match stop_signal.load(Ordering::Relaxed) {
        0 => shell_status(status.map_err(cannot_serve)?),
        signal => SIGNAL_STATUS + signal,
    };
    Ok(report)
}

fn command(program: &Program, listener: &Listener) -> Command {
    let mut command = Command::new(&program.path);
    command.args(&program.arguments);
    for (name, value) in &program.environment {
        if value.is_empty() {
            command.env_remove(name);
        } else {
            command.env(name, value);
        }
    }
    command.env("WARPSCOPE_SOCKET", listener.path());
    if let Some(name) = &program.own_name {
        system::set_own_name(&mut command, name);
    }
    system::end_with_parent(&mut command);
    command
}

/// Makes Ctrl-C and its like stop the program and not us, so that there is still a report.
fn stop_on_request(
    program: ProcessId,
    cancelled: Arc<AtomicBool>,
    received: Arc<AtomicI32>,
) -> std::io::Result<StopRequests> {
    system::on_stop_request(move |signal| {
        received.store(signal, Ordering::Relaxed);
        program.pass_on(signal);
        cancelled.store(true, Ordering::Relaxed);
        std::thread::sleep(GRACE);
        program.kill();
    })
}

fn accept_all(
    listener: &Listener,
    has_ended: &AtomicBool,
    options: &Arc<ExecOptions>,
) -> Vec<Server> {
    let mut servers = Vec::new();
    while let Ok(stream) = listener.accept()
        && !has_ended.load(Ordering::SeqCst)
    {
        let options = options.clone();
        // A process whose stream is dropped unserved says so and ends.
        if let Ok(served) = stream.try_clone()
            && let Ok(thread) = engine::spawn(move || serve(served, options))
        {
            servers.push(Server { stream, thread });
        }
    }
    servers
}

fn serve(stream: Stream, options: Arc<ExecOptions>) -> Log {
    let Ok((mut channel, greeting)) = Channel::open(stream) else {
        return Log::default();
    };
    match greeting.api.as_str() {
        "cuda" if greeting.is_compatible => return cuda::serve(channel, &greeting, options),
        "opencl" if greeting.is_compatible => return opencl::serve(channel, &greeting, options),
        _ => {}
    }
    let _ = channel.end_process();
    let mut log = Log::default();
    log.failure = Some(Error::new(
        "this program was built by another version of warpscope",
        "build it again",
    ));
    log
}

fn shell_status(status: ExitStatus) -> i32 {
    let by_signal = system::ending_signal(status).map(|signal| SIGNAL_STATUS + signal);
    by_signal.or(status.code()).unwrap_or(1)
}
