//! Lists a machine's devices, picks one, and opens it.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::thread::ScopedJoinHandle;

use super::driver::Driver;
use super::error::DeviceError;
use super::host::{Host, Worker};
use super::patience::Patience;
use super::protocol::{Build, BuildCache, Built, Description, Position, Reply, Request, Work};
use crate::source::{Error, Result};

const LISTING_SECONDS: u64 = 10;
/// A larger number is part of a name, as in `--device 4090`.
const MOST_DEVICES: usize = 100;
const POCL_PLATFORM: &str = "Portable Computing Language";

#[derive(Clone)]
pub struct Device {
    pub description: Description,
    host: Host,
    driver: Driver,
    /// Its place in its driver's own list.
    index: usize,
}

/// A worker that has opened a device.
pub struct OpenDevice {
    pub device: Device,
    worker: Worker,
    patience: Patience,
    /// What was printed during the latest request.
    pub output: String,
}

impl Device {
    pub fn name(&self) -> &str {
        &self.description.name
    }

    pub fn is_nvidia(&self) -> bool {
        self.description.platform.contains("NVIDIA")
    }

    /// Each request that follows may take as long as `patience` allows.
    pub(super) fn open(
        &self,
        cache: BuildCache,
        patience: Patience,
    ) -> Result<OpenDevice, DeviceError> {
        let mut open = OpenDevice {
            device: self.clone(),
            worker: self.host.start_worker(&self.driver, cache)?,
            patience,
            output: String::new(),
        };
        open.ask(Request::Open(self.index))?;
        Ok(open)
    }
}

impl OpenDevice {
    fn ask(&mut self, request: Request) -> Result<Reply, DeviceError> {
        let response = self.worker.ask(request, &self.patience)?;
        self.output = response.output;
        response.answer.map_err(|failure| DeviceError::Refused {
            device: self.device.name().into(),
            failure,
        })
    }

    pub fn perform(&mut self, work: Work) -> Result<Reply, DeviceError> {
        self.ask(Request::Work(work))
    }

    pub fn build(&mut self, build: Build) -> Result<Built, DeviceError> {
        match self.perform(Work::Build(build))? {
            Reply::Built(built) => Ok(built),
            _ => Err(DeviceError::WrongReply),
        }
    }

    pub fn read(&mut self, from: Position, length: u64) -> Result<Vec<u8>, DeviceError> {
        match self.perform(Work::Read(from, length))? {
            Reply::Bytes(bytes) if bytes.len() as u64 == length => Ok(bytes),
            _ => Err(DeviceError::WrongReply),
        }
    }
}

impl Host {
    /// Every device, the best first, and the errors of the drivers that failed.
    pub fn list(&self) -> Result<(Vec<Device>, Vec<Error>)> {
        let mut devices = Vec::new();
        let mut errors = Vec::new();
        for listing in self.ask_every_driver()? {
            match listing {
                Ok(found) => devices.extend(found),
                Err(cause) => errors.push(DeviceError::BrokenDriver(cause.into()).into()),
            }
        }
        // Two `.icd` files may name one driver by different paths.
        let mut seen = HashSet::new();
        devices.retain(|device| {
            let Description {
                platform,
                name,
                driver,
                ..
            } = device.description.clone();
            seen.insert((platform, name, driver, device.index))
        });
        // Intel's runtime gives true masks, so it comes before other CPU drivers.
        devices.sort_by_key(|device| {
            let is_intel = device.description.platform.contains("Intel");
            Reverse((device.description.is_gpu, device.is_nvidia(), is_intel))
        });
        Ok((devices, errors))
    }

    /// Asks them all at once, since each may be slow to start.
    fn ask_every_driver(&self) -> Result<Vec<Result<Vec<Device>, DeviceError>>> {
        let drivers = self.drivers()?;
        std::thread::scope(|scope| {
            let mut threads = Vec::new();
            for driver in &drivers {
                threads.push(scope.spawn(|| self.devices_of(driver)));
            }
            let join =
                |thread: ScopedJoinHandle<_>| thread.join().map_err(|_panic| Error::own_bug());
            threads.into_iter().map(join).collect()
        })
    }

    fn devices_of(&self, driver: &Driver) -> Result<Vec<Device>, DeviceError> {
        let mut worker = self.start_worker(driver, BuildCache::Used)?;
        let response = worker.ask(Request::List, &Patience::seconds(LISTING_SECONDS))?;
        let Ok(Reply::Devices(descriptions)) = response.answer else {
            return Err(DeviceError::WrongReply);
        };
        let device = |(index, description)| Device {
            description,
            host: self.clone(),
            driver: driver.clone(),
            index,
        };
        Ok(descriptions.into_iter().enumerate().map(device).collect())
    }

    /// `wanted` is an index, `auto`, or part of a device's or platform's name.
    pub fn choose(&self, wanted: &str) -> Result<Device> {
        let (mut devices, _) = self.list()?;
        let is_remote = self.is_remote();
        if devices.is_empty() {
            return Err(DeviceError::NoDevice { is_remote }.into());
        }
        let descriptions: Vec<_> = devices
            .iter()
            .map(|each| each.description.clone())
            .collect();
        match position_of(wanted, &descriptions) {
            Some(index) => Ok(devices.swap_remove(index)),
            None => Err(Error::from(DeviceError::NoMatch {
                wanted: wanted.into(),
                is_remote,
                devices: descriptions,
            })),
        }
    }
}

fn position_of(wanted: &str, devices: &[Description]) -> Option<usize> {
    let wanted = wanted.to_lowercase();
    if wanted == "auto" {
        return Some(0);
    }
    if let Ok(index @ ..MOST_DEVICES) = wanted.parse() {
        return (index < devices.len()).then_some(index);
    }
    let is_in = |text: &str| text.to_lowercase().contains(&wanted);
    let names_platform = |device: &Description| {
        let with_short_name = format!("{POCL_PLATFORM} (PoCL)");
        is_in(&device.platform.replace(POCL_PLATFORM, &with_short_name))
    };
    let names_device = |device: &Description| {
        let kind = if device.is_gpu { "gpu" } else { "cpu" };
        is_in(&device.name) || is_in(kind)
    };
    // PoCL names its device after the processor, so `intel` must find Intel's platform before that.
    let by_platform = devices.iter().position(names_platform);
    by_platform.or_else(|| devices.iter().position(names_device))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_device_is_named_by_its_index_its_platform_or_itself() {
        let names = [
            ("NVIDIA CUDA", "GeForce RTX 4090"),
            (POCL_PLATFORM, "pthread-Intel Xeon"),
            ("Intel(R) OpenCL", "Xeon"),
        ];
        let devices = names.map(|(platform, name)| Description {
            platform: platform.into(),
            name: name.into(),
            is_gpu: platform.contains("NVIDIA"),
            ..Description::default()
        });
        let cases = [
            ("auto", Some(0)),
            ("2", Some(2)),
            ("3", None),
            ("4090", Some(0)),
            ("PoCL", Some(1)),
            ("intel", Some(2)),
            ("cpu", Some(1)),
            ("radeon", None),
        ];
        for (wanted, position) in cases {
            assert_eq!(position_of(wanted, &devices), position, "{wanted}");
        }
    }
}
