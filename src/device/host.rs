//! The machine that has the devices, and a worker on it. Those who use these need not know which machine that is.

use std::sync::Arc;

use super::driver::{Driver, local_drivers};
use super::error::DeviceError;
use super::patience::Patience;
use super::process::WorkerProcess;
use super::protocol::{BuildCache, Request, Response};
use super::relay::{Relay, RemoteWorker};

#[derive(Clone, Default)]
pub struct Host {
    /// `None` for this machine.
    relay: Option<Arc<Relay>>,
}

pub enum Worker {
    Local(WorkerProcess),
    Remote(RemoteWorker),
}

impl Host {
    /// The machine on which `command` runs another. This parses `--via`, so its error is advice for that flag.
    pub fn via(command: &str) -> Result<Host, &'static str> {
        let advice = "write a command, such as 'ssh host' or 'srun --gres=gpu:1'";
        let relay = Relay::new(command).ok_or(advice)?;
        Ok(Host {
            relay: Some(relay.into()),
        })
    }

    pub fn is_remote(&self) -> bool {
        self.relay.is_some()
    }

    pub(super) fn drivers(&self) -> Result<Vec<Driver>, DeviceError> {
        match &self.relay {
            Some(relay) => relay.drivers(),
            None => Ok(local_drivers()),
        }
    }

    pub(super) fn start_worker(
        &self,
        driver: &Driver,
        cache: BuildCache,
    ) -> Result<Worker, DeviceError> {
        match &self.relay {
            Some(relay) => relay.start_worker(driver, cache).map(Worker::Remote),
            None => {
                let process = WorkerProcess::start(driver, cache).map_err(DeviceError::Worker)?;
                Ok(Worker::Local(process))
            }
        }
    }
}

impl Worker {
    pub fn ask(&mut self, request: Request, patience: &Patience) -> Result<Response, DeviceError> {
        match self {
            Worker::Local(process) => process.ask(&request, patience).map_err(DeviceError::Worker),
            Worker::Remote(worker) => worker.ask(request, patience),
        }
    }
}
