//! Devices on another machine. One command, such as `ssh host`, starts a relay there, which starts the workers.

use std::io::{BufReader, Write};
use std::process::{ChildStdin, Command, Stdio};
use std::sync::{Arc, Mutex, PoisonError, mpsc};
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use super::client::{Driver, KillOnDrop, Patience, drain};
use super::discover::local_drivers;
use super::protocol::{self, Reply, Request};
use crate::source::{Error, Result, printable};

/// Both ends must have the same. The number after the version changes whenever the messages do.
const VERSION: &str = concat!(env!("CARGO_PKG_VERSION"), " (protocol 1)");
/// A cluster's queue may be long, and a password slow to type.
const CONNECTING_SECONDS: u64 = 900;
const RETRY_TIME: Duration = Duration::from_secs(5);
const TRANSFER_TIME: Duration = Duration::from_secs(30);

#[derive(Serialize, Deserialize)]
struct Question(Driver, Request, Duration);

/// A failure is its cause and its remedy.
type Answer = Result<(Reply, String), (String, String)>;

/// The machine that has the devices.
#[derive(Clone, Default)]
pub struct Host(Option<Arc<Via>>);

struct Via {
    words: Vec<String>,
    /// Made when first needed, and kept, so that a queue is waited in only once.
    connection: Mutex<Option<Connection>>,
}

struct Connection {
    input: ChildStdin,
    answers: mpsc::Receiver<Answer>,
    drivers: Vec<Driver>,
    _child: KillOnDrop,
}

impl Host {
    pub fn via(command: &str) -> Result<Host, String> {
        let words = shlex::split(command)
            .filter(|words| !words.is_empty())
            .ok_or("write a command, such as 'ssh host' or 'srun --gres=gpu:1'")?;
        Ok(Host(Some(Arc::new(Via {
            words,
            connection: Mutex::default(),
        }))))
    }

    pub fn is_remote(&self) -> bool {
        self.0.is_some()
    }

    pub(super) fn drivers(&self) -> Result<Vec<Driver>> {
        self.0.as_ref().map_or_else(
            || Ok(local_drivers()),
            |via| via.with(|connection| Some(connection.drivers.clone())),
        )
    }

    pub(super) fn ask(
        &self,
        driver: &Driver,
        request: Request,
        patience: &Patience,
    ) -> Result<(Reply, String)> {
        let Some(via) = &self.0 else {
            return driver.ask(&request, patience);
        };
        let answer = via.with(|connection| {
            connection
                .input
                .write_all(&protocol::encode(&Question(
                    driver.clone(),
                    request,
                    patience.time,
                )))
                .ok()?;
            Patience {
                time: patience.time + TRANSFER_TIME,
                ..patience.clone()
            }
            .wait(&connection.answers)
        });
        answer?.map_err(|(cause, remedy)| Error::new(cause, remedy))
    }
}

impl Via {
    /// A connection that fails is closed, which ends whatever runs at the other end.
    fn with<T>(&self, work: impl FnOnce(&mut Connection) -> Option<T>) -> Result<T> {
        let mut kept = self
            .connection
            .lock()
            .unwrap_or_else(PoisonError::into_inner);
        let mut connection = kept.take().map_or_else(|| self.connect(), Ok)?;
        let done = work(&mut connection).ok_or_else(|| {
            Error::new(
                format!("the connection through `{}` was lost", self.words.join(" ")),
                "try again",
            )
        })?;
        *kept = Some(connection);
        Ok(done)
    }

    /// Behind `ssh` the program is likelier to be on the path, and behind others at the same place as here.
    fn connect(&self) -> Result<Connection> {
        let own =
            std::env::current_exe().map_or("warpscope".into(), |path| path.display().to_string());
        let programs = match std::env::var("WARPSCOPE_REMOTE") {
            Ok(program) => vec![program],
            _ if self.words[0].ends_with("ssh") => vec!["warpscope".into(), own],
            _ => vec![own, "warpscope".into()],
        };
        let mut said = None;
        for program in programs {
            let start = Instant::now();
            match self.start(&program)? {
                Ok(connection) => return Ok(connection),
                Err(words) => said = said.or(Some(words)),
            }
            // A queue is not waited in twice.
            if start.elapsed() > RETRY_TIME {
                break;
            }
        }
        Err(Error::new(
            format!(
                "`{}` did not start warpscope{}",
                self.words.join(" "),
                said.unwrap_or_default()
            ),
            format!(
                "install warpscope {VERSION} there, on the path or where `WARPSCOPE_REMOTE` says"
            ),
        ))
    }

    /// The inner error is what the command said when it found no program.
    fn start(&self, program: &str) -> Result<Result<Connection, String>> {
        let mut command = Command::new(&self.words[0]);
        command
            .args(&self.words[1..])
            .args([program, "device-relay"])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        let cannot_run = |cause: std::io::Error| {
            Error::new(
                format!("cannot run `{}`: {cause}", self.words[0]),
                "give `--via` a command that runs another, such as 'ssh host'",
            )
        };
        let mut child = KillOnDrop(command.spawn().map_err(cannot_run)?);
        let (input, output) = child
            .0
            .stdin
            .take()
            .zip(child.0.stdout.take())
            .ok_or_else(Error::own_bug)?;
        let (errors, (greet, greeting), (answer, answers)) = (
            drain(child.0.stderr.take()),
            mpsc::channel(),
            mpsc::channel(),
        );
        std::thread::spawn(move || {
            let mut output = BufReader::new(output);
            let version: String = protocol::receive(&mut output)?;
            let drivers: Option<Vec<Driver>> = if version == VERSION {
                protocol::receive(&mut output)
            } else {
                None
            };
            greet.send((version, drivers)).ok()?;
            std::iter::from_fn(|| protocol::receive::<Answer>(&mut output))
                .try_for_each(|each| answer.send(each))
                .ok()
        });
        match Patience::seconds(CONNECTING_SECONDS).wait(&greeting) {
            Some((_, Some(drivers))) => Ok(Ok(Connection {
                input,
                answers,
                drivers,
                _child: child,
            })),
            Some((version, None)) => Err(Error::new(
                format!(
                    "the other machine has warpscope {}, and this one has {VERSION}",
                    printable(&version)
                ),
                "install the same version on both",
            )),
            None => {
                let said = errors
                    .recv_timeout(Duration::from_secs(1))
                    .unwrap_or_default();
                Ok(Err(String::from_utf8_lossy(&said)
                    .lines()
                    .find(|line| !line.trim().is_empty())
                    .map_or(String::new(), |line| format!(": {line}"))))
            }
        }
    }
}

/// Answers questions until the other end closes, which also ends a worker that is still running.
pub fn serve() -> std::io::Result<()> {
    let send = |bytes: Vec<u8>| {
        std::io::stdout()
            .write_all(&bytes)
            .and_then(|()| std::io::stdout().flush())
    };
    send(
        [
            protocol::encode(&VERSION),
            protocol::encode(&local_drivers()),
        ]
        .concat(),
    )?;
    while let Some(Question(driver, request, time)) =
        protocol::receive(&mut std::io::stdin().lock())
    {
        std::thread::spawn(move || {
            let flatten = |error: Error| {
                (
                    error.diagnostics[0].message.clone(),
                    error.diagnostics[0].help.join("; "),
                )
            };
            let answer: Answer = driver
                .ask(
                    &request,
                    &Patience {
                        time,
                        cancelled: Arc::default(),
                    },
                )
                .map_err(flatten);
            send(protocol::encode(&answer))
        });
    }
    Ok(())
}
