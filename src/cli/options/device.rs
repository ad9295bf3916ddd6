//! The flags that choose a real device.

use std::time::Duration;

use clap::value_parser;

use crate::engine::{DeviceJob, Host};

const SECONDS_IN_A_DAY: u64 = 86_400;

#[derive(clap::Args)]
pub struct DeviceOptions {
    /// Run on an OpenCL device: an index, part of its name, or auto
    #[arg(long, value_name = "DEVICE", help_heading = Self::HEADING)]
    device: Option<String>,

    /// Reach the device through a command, such as 'ssh host' or 'srun --gres=gpu:1'
    #[arg(long, value_name = "COMMAND", help_heading = Self::HEADING)]
    #[arg(value_parser = Host::via)]
    via: Option<Host>,

    /// Send the kernel even if it could hang or crash the device
    #[arg(long, help_heading = Self::HEADING)]
    force: bool,

    /// Stop a device that takes longer
    #[arg(long, value_name = "SECONDS", help_heading = Self::HEADING)]
    #[arg(default_value_t = DeviceJob::DEFAULT_SECONDS)]
    #[arg(value_parser = value_parser!(u64).range(1..=SECONDS_IN_A_DAY))]
    time_limit: u64,
}

impl DeviceOptions {
    /// A command lists its own flags about devices under this heading too.
    pub const HEADING: &str = "Device";

    /// The device to run on, or `None` if no flag asks for one.
    pub fn requested(&self) -> Option<DeviceJob> {
        let is_requested = self.device.is_some() || self.via.is_some();
        is_requested.then(|| self.requested_or_auto())
    }

    pub fn requested_or_auto(&self) -> DeviceJob {
        DeviceJob {
            name: self.device.clone().unwrap_or("auto".into()),
            host: self.via.clone().unwrap_or_default(),
            force: self.force,
            time_limit: Duration::from_secs(self.time_limit),
        }
    }
}
