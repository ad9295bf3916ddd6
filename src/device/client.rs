//! Starts a worker for one driver, asks it one thing, and ends it.

use std::io::{Read, Write};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

use super::protocol::{self, Reply, Request};
use crate::source::{Error, Result, printable};

/// The library of one OpenCL driver, or `None` for whatever the system's loader finds.
#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Driver(pub Option<String>);

/// How long to wait for a driver.
#[derive(Clone)]
pub struct Patience {
    pub time: Duration,
    /// Another thread sets this to stop waiting.
    pub cancelled: Arc<AtomicBool>,
}

impl Patience {
    pub fn seconds(seconds: u64) -> Patience {
        Patience {
            time: Duration::from_secs(seconds),
            cancelled: Arc::default(),
        }
    }

    pub(super) fn wait<T>(&self, receiver: &mpsc::Receiver<T>) -> Option<T> {
        let start = Instant::now();
        while start.elapsed() < self.time && !self.cancelled.load(Ordering::Relaxed) {
            match receiver.recv_timeout(Duration::from_millis(50)) {
                Err(mpsc::RecvTimeoutError::Timeout) => {}
                answer => return answer.ok(),
            }
        }
        None
    }
}

pub struct KillOnDrop(pub Child);

impl Drop for KillOnDrop {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

impl Driver {
    pub fn name(&self) -> &str {
        self.0.as_deref().unwrap_or("OpenCL")
    }

    /// The reply, and whatever the kernels printed.
    pub fn ask(&self, request: &Request, patience: &Patience) -> Result<(Reply, String)> {
        let cannot_start = |cause: std::io::Error| {
            Error::new(
                format!("cannot start the device worker: {cause}"),
                "check that the program may run itself, and write to the temporary folder",
            )
        };
        let vendors = tempfile::tempdir().map_err(cannot_start)?;
        let mut command = self.command(vendors.path()).map_err(cannot_start)?;
        if matches!(request, Request::Run(_, tasks) if tasks.iter().any(|task| task.inspected)) {
            // A build that comes from NVIDIA's cache has no log.
            command.env("CUDA_CACHE_DISABLE", "1");
        }
        let mut child = KillOnDrop(
            command
                .stdin(Stdio::piped())
                .stdout(Stdio::piped())
                .stderr(Stdio::piped())
                .spawn()
                .map_err(cannot_start)?,
        );
        let (output, errors) = (drain(child.0.stdout.take()), drain(child.0.stderr.take()));
        let (message, input) = (protocol::encode(request), child.0.stdin.take());
        // Joining this thread would close the pipe, which tells the worker to stop.
        let _open_pipe = std::thread::spawn(move || {
            let mut input = input?;
            input.write_all(&message).ok().map(|()| input)
        });
        let Some(output) = patience.wait(&output) else {
            let cause = format!(
                "the driver `{}` gave no answer within {} seconds, and was stopped",
                self.name(),
                patience.time.as_secs_f64()
            );
            return Err(Error::new(
                cause,
                "check the kernel for an endless loop; if it is only long, raise `--time-limit`",
            ));
        };
        protocol::decode(&output).ok_or_else(|| {
            let said = errors
                .recv_timeout(Duration::from_secs(1))
                .unwrap_or_default();
            let last_words = String::from_utf8_lossy(&said)
                .lines()
                .rfind(|line| !line.trim().is_empty())
                .map(|line| format!(", saying: {}", printable(line)));
            Error::new(
                format!(
                    "the driver `{}` crashed{}",
                    self.name(),
                    last_words.unwrap_or_default()
                ),
                "run the kernel on the simulator to look for a bad address, or try another device",
            )
        })
    }

    /// Shows the loader this driver alone, so that another's faults cannot reach it.
    fn command(&self, vendors: &Path) -> std::io::Result<Command> {
        let mut command = Command::new(std::env::current_exe()?);
        command.arg("device-worker");
        let Some(library) = &self.0 else {
            return Ok(command);
        };
        std::fs::write(vendors.join("driver.icd"), format!("{library}\n"))?;
        command
            .env("OCL_ICD_VENDORS", vendors.join(""))
            .env_remove("OCL_ICD_FILENAMES");
        // A driver from conda-forge needs the C++ library that came with it.
        let own = Path::new(library)
            .ancestors()
            .skip(1)
            .take(2)
            .find(|folder| folder.is_absolute() && folder.join("libstdc++.so.6").exists());
        if let Some(own) = own.filter(|folder| !folder.starts_with("/usr/lib")) {
            let inherited = std::env::var_os("LD_LIBRARY_PATH").unwrap_or_default();
            let folders = std::iter::once(own.to_path_buf()).chain(
                std::env::split_paths(&inherited).filter(|folder| !folder.as_os_str().is_empty()),
            );
            command.env(
                "LD_LIBRARY_PATH",
                std::env::join_paths(folders).map_err(std::io::Error::other)?,
            );
        }
        Ok(command)
    }
}

pub fn drain(stream: Option<impl Read + Send + 'static>) -> mpsc::Receiver<Vec<u8>> {
    let (sender, receiver) = mpsc::channel();
    std::thread::spawn(move || {
        let mut bytes = Vec::new();
        let _ = stream.map(|mut stream| stream.read_to_end(&mut bytes));
        let _ = sender.send(bytes);
    });
    receiver
}
