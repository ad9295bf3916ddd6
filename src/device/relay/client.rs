//! This machine's end of a relay.

use std::process::Command;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, mpsc};
use std::time::{Duration, Instant};

use super::messages::{Order, Outcome, VERSION, WorkerId};
use crate::device::driver::Driver;
use crate::device::error::{DeviceError, RelayFailure};
use crate::device::framing;
use crate::device::patience::Patience;
use crate::device::process::PipedProcess;
use crate::device::protocol::{BuildCache, Request, Response};

/// A cluster's queue may be long, and a password slow to type.
const CONNECTING_SECONDS: u64 = 900;
/// A command that takes longer to fail has waited in a queue, and is not made to wait in it twice.
const RETRY_TIME: Duration = Duration::from_secs(5);
/// What the way there and back may add to a worker's own time.
const TRANSFER_TIME: Duration = Duration::from_secs(30);
const QUOTED_LINES: usize = 3;

pub struct Relay {
    /// The command that runs another on the other machine. It has at least one word.
    words: Vec<String>,
    /// Made when first needed, and kept, so that a queue is waited in only once.
    connection: Mutex<Option<Connection>>,
    workers_started: AtomicU64,
}

struct Connection {
    process: PipedProcess,
    outcomes: mpsc::Receiver<Outcome>,
    drivers: Vec<Driver>,
}

/// How a relay starts.
enum Greeting {
    Drivers(Vec<Driver>),
    OtherVersion(String),
}

/// It is stopped when it is dropped.
pub struct RemoteWorker {
    relay: Arc<Relay>,
    id: WorkerId,
}

impl Relay {
    /// `None` if `command` is empty, or its quotes do not match.
    pub fn new(command: &str) -> Option<Relay> {
        Some(Relay {
            words: shlex::split(command).filter(|words| !words.is_empty())?,
            connection: Mutex::default(),
            workers_started: AtomicU64::new(0),
        })
    }

    pub fn drivers(&self) -> Result<Vec<Driver>, DeviceError> {
        self.with_connection(|connection| Some(connection.drivers.clone()))
    }

    pub fn start_worker(
        self: &Arc<Self>,
        driver: &Driver,
        cache: BuildCache,
    ) -> Result<RemoteWorker, DeviceError> {
        let id = self.workers_started.fetch_add(1, Ordering::Relaxed);
        let order = Order::Start(id, driver.clone(), cache);
        self.with_connection(|connection| connection.process.send(&order).ok())?;
        let relay = self.clone();
        Ok(RemoteWorker { relay, id })
    }

    fn lock(&self) -> MutexGuard<'_, Option<Connection>> {
        self.connection
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
    }

    /// If `work` fails the connection is closed, which ends whatever runs at the other end.
    fn with_connection<T>(
        &self,
        work: impl FnOnce(&mut Connection) -> Option<T>,
    ) -> Result<T, DeviceError> {
        let mut kept = self.lock();
        let mut connection = match kept.take() {
            Some(connection) => connection,
            None => self.connect().map_err(DeviceError::Relay)?,
        };
        let done = work(&mut connection).ok_or_else(|| self.lost())?;
        *kept = Some(connection);
        Ok(done)
    }

    fn lost(&self) -> DeviceError {
        let command = self.words.join(" ");
        DeviceError::Relay(RelayFailure::Lost { command })
    }

    fn connect(&self) -> Result<Connection, RelayFailure> {
        let (likelier, other) = self.likely_programs();
        let start = Instant::now();
        let first_attempt = self.connect_to(&likelier);
        let may_retry = matches!(first_attempt, Err(RelayFailure::NotStarted { .. }))
            && start.elapsed() < RETRY_TIME;
        match other
            .filter(|_| may_retry)
            .map(|program| self.connect_to(&program))
        {
            None | Some(Err(RelayFailure::NotStarted { .. })) => first_attempt,
            Some(second_attempt) => second_attempt,
        }
    }

    /// Behind `ssh`, warpscope is likelier to be on the path. Behind others it is at the same place as here.
    fn likely_programs(&self) -> (String, Option<String>) {
        if let Ok(chosen) = std::env::var("WARPSCOPE_REMOTE") {
            return (chosen, None);
        }
        let on_path = "warpscope".to_string();
        let Ok(own_path) = std::env::current_exe() else {
            return (on_path, None);
        };
        let as_here = own_path.display().to_string();
        if !self.words[0].ends_with("ssh") {
            return (as_here, Some(on_path));
        }
        // `ssh` joins its arguments into one line for the other side's shell.
        let quoted = shlex::try_quote(&as_here).ok().map(String::from);
        (on_path, quoted)
    }

    fn connect_to(&self, program: &str) -> Result<Connection, RelayFailure> {
        let mut command = Command::new(&self.words[0]);
        command.args(&self.words[1..]);
        command.args([program, "device-relay"]);
        let (process, mut pipe) = PipedProcess::start(&mut command).map_err(|cause| {
            let program = self.words[0].clone();
            RelayFailure::CannotRun { program, cause }
        })?;

        let (greeting_sender, greeting) = mpsc::channel();
        let (outcome_sender, outcomes) = mpsc::channel();
        std::thread::spawn(move || -> Option<()> {
            greeting_sender.send(Greeting::receive(&mut pipe)?).ok()?;
            loop {
                outcome_sender.send(framing::receive(&mut pipe)?).ok()?;
            }
        });
        match Patience::seconds(CONNECTING_SECONDS).wait(&greeting) {
            Ok(Greeting::Drivers(drivers)) => Ok(Connection {
                process,
                outcomes,
                drivers,
            }),
            Ok(Greeting::OtherVersion(theirs)) => Err(RelayFailure::OtherVersion {
                theirs,
                ours: VERSION,
            }),
            Err(_) => Err(self.not_started(process)),
        }
    }

    fn not_started(&self, mut process: PipedProcess) -> RelayFailure {
        let mut lines = process.error_lines();
        // Warnings and banners come first, and the cause last.
        let last_lines = lines.split_off(lines.len().saturating_sub(QUOTED_LINES));
        RelayFailure::NotStarted {
            command: self.words.join(" "),
            status: process.kill(),
            last_lines,
            version: VERSION,
        }
    }
}

impl Greeting {
    fn receive(pipe: &mut impl std::io::BufRead) -> Option<Greeting> {
        let version: String = framing::receive(pipe)?;
        if version != VERSION {
            return Some(Greeting::OtherVersion(version));
        }
        framing::receive(pipe).map(Greeting::Drivers)
    }
}

impl RemoteWorker {
    pub fn ask(&self, request: Request, patience: &Patience) -> Result<Response, DeviceError> {
        let order = Order::Ask(self.id, request, patience.time);
        let with_transfer = Patience {
            time: patience.time + TRANSFER_TIME,
            cancelled: patience.cancelled.clone(),
        };
        let outcome = self.relay.with_connection(|connection| {
            connection.process.send(&order).ok()?;
            with_transfer.wait(&connection.outcomes).ok()
        })?;
        let response = outcome.ok_or_else(|| self.relay.lost())?;
        response.map_err(DeviceError::Worker)
    }
}

impl Drop for RemoteWorker {
    fn drop(&mut self) {
        // If the connection is gone, so is the worker.
        if let Some(connection) = self.relay.lock().as_mut() {
            let _ = connection.process.send(&Order::Stop(self.id));
        }
    }
}
