//! Child processes that take messages: a worker on this machine, or the command that leads to another.

use std::io::{self, BufReader, Read};
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::Duration;

use serde::Serialize;
use tempfile::TempDir;

use super::driver::Driver;
use super::error::WorkerFailure;
use super::framing;
use super::patience::Patience;
use super::protocol::{BuildCache, Request, Response};

/// How long a process that has closed its output may take to close its errors too.
const LAST_WORDS_TIME: Duration = Duration::from_secs(1);

/// It is killed when it is dropped.
pub struct PipedProcess {
    child: Child,
    input: ChildStdin,
    errors: Receiver<String>,
}

impl PipedProcess {
    /// Gives its output apart, for a thread to read.
    pub fn start(command: &mut Command) -> io::Result<(PipedProcess, BufReader<ChildStdout>)> {
        command.stdin(Stdio::piped());
        command.stdout(Stdio::piped());
        command.stderr(Stdio::piped());
        let mut child = command.spawn()?;
        let input = child.stdin.take().ok_or(io::ErrorKind::BrokenPipe)?;
        let output = child.stdout.take().ok_or(io::ErrorKind::BrokenPipe)?;
        let mut error_pipe = child.stderr.take().ok_or(io::ErrorKind::BrokenPipe)?;
        let (sender, errors) = mpsc::channel();
        std::thread::spawn(move || {
            let mut bytes = Vec::new();
            let _ = error_pipe.read_to_end(&mut bytes);
            sender.send(String::from_utf8_lossy(&bytes).into_owned())
        });
        let process = PipedProcess {
            child,
            input,
            errors,
        };
        Ok((process, BufReader::new(output)))
    }

    pub fn send(&mut self, message: &impl Serialize) -> io::Result<()> {
        framing::send(&mut self.input, message)
    }

    /// The lines that it wrote to standard error, blank ones aside. Only for a process that has ended.
    pub fn error_lines(&self) -> Vec<String> {
        let text = self
            .errors
            .recv_timeout(LAST_WORDS_TIME)
            .unwrap_or_default();
        let lines = text.lines().filter(|line| !line.trim().is_empty());
        lines.map(String::from).collect()
    }

    /// Gives its status, if it had ended by itself.
    pub fn kill(&mut self) -> Option<i32> {
        let _ = self.child.kill();
        self.child.wait().ok()?.code()
    }
}

impl Drop for PipedProcess {
    fn drop(&mut self) {
        self.kill();
    }
}

pub struct WorkerProcess {
    driver: Driver,
    process: PipedProcess,
    responses: Receiver<Response>,
    /// Holds the `.icd` file for as long as the loader may read it.
    _vendors: TempDir,
}

impl WorkerProcess {
    pub fn start(driver: &Driver, cache: BuildCache) -> Result<WorkerProcess, WorkerFailure> {
        Self::spawn(driver, cache).map_err(|cause| WorkerFailure::CannotStart(cause.to_string()))
    }

    fn spawn(driver: &Driver, cache: BuildCache) -> io::Result<WorkerProcess> {
        let vendors = tempfile::tempdir()?;
        let mut command = Command::new(std::env::current_exe()?);
        command.arg("device-worker");
        driver.isolate(&mut command, vendors.path())?;
        if cache == BuildCache::Bypassed {
            command.env("CUDA_CACHE_DISABLE", "1");
        }
        let (process, mut pipe) = PipedProcess::start(&mut command)?;
        let (sender, responses) = mpsc::channel();
        std::thread::spawn(move || {
            while let Some((answer, output)) = framing::receive_with_text(&mut pipe) {
                let _ = sender.send(Response { answer, output });
            }
        });
        Ok(WorkerProcess {
            driver: driver.clone(),
            process,
            responses,
            _vendors: vendors,
        })
    }

    /// A worker that fails once fails from then on.
    pub fn ask(
        &mut self,
        request: &Request,
        patience: &Patience,
    ) -> Result<Response, WorkerFailure> {
        // A worker that cannot be written to has ended, which the wait finds out.
        let _ = self.process.send(request);
        patience.wait(&self.responses).map_err(|cause| {
            self.process.kill();
            let driver = self.driver.name().into();
            match cause {
                RecvTimeoutError::Timeout => WorkerFailure::TimedOut {
                    driver,
                    after: patience.time,
                },
                RecvTimeoutError::Disconnected => WorkerFailure::Crashed {
                    driver,
                    last_words: self.process.error_lines().pop(),
                },
            }
        })
    }
}
