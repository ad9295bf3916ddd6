//! `warpscope devices`: lists the OpenCL devices, and what each can show.

use std::io::{self, Write};

use serde::Serialize;
use serde_json::json;

use super::Command;
use crate::cli::{Status, output};
use crate::device::{Abilities, Device, Host, Warps, install_advice};
use crate::source::{Error, Result, printable};

const NVIDIA_WARP_SIZE: u32 = 32;

/// List the OpenCL devices and what each can show
#[derive(clap::Args)]
pub struct Arguments {
    /// Print the list as JSON
    #[arg(long)]
    json: bool,

    /// Run the small kernels that make sure of what each device can show, which takes some seconds the first time
    #[arg(long)]
    test: bool,

    /// List another machine's devices, through a command such as 'ssh host'
    #[arg(long, value_name = "COMMAND", value_parser = Host::via)]
    via: Option<Host>,
}

impl Command for Arguments {
    const NAME: &str = "devices";

    fn run(self) -> Result<Status> {
        let host = self.via.unwrap_or_default();
        let (devices, driver_errors) = host.list()?;
        for error in driver_errors {
            output::warning(error);
        }
        let abilities = if self.test {
            test_all(&devices)?
        } else {
            devices.iter().map(Device::tested).collect()
        };
        let mut summaries = Vec::new();
        for (index, device) in devices.iter().enumerate() {
            summaries.push(DeviceSummary::new(index, device, abilities[index]));
        }
        if self.json {
            let advice = summaries.is_empty().then(install_advice);
            output::json(&json!({"devices": summaries, "advice": advice}))?;
        } else {
            output::data(|out| write_list(out, &summaries))?;
        }
        Ok(Status::Success)
    }
}

/// Tests every device at once, since most of the time goes in waiting for each driver's compiler.
fn test_all(devices: &[Device]) -> Result<Vec<Option<Abilities>>> {
    std::thread::scope(|scope| {
        let mut threads = Vec::new();
        for device in devices {
            threads.push(scope.spawn(|| Some(device.abilities())));
        }
        let outcomes = threads.into_iter().map(|thread| thread.join());
        outcomes
            .collect::<Result<_, _>>()
            .map_err(|_panic| Error::own_bug())
    })
}

#[derive(Serialize)]
struct DeviceSummary<'a> {
    index: usize,
    name: &'a str,
    platform: &'a str,
    driver: &'a str,
    kind: &'static str,
    true_masks: bool,
    warp_functions: Warps,
    /// `None` where it depends on the kernel or its launch.
    warp_size: Option<u32>,
    /// False where the abilities are only what the driver's name and claims suggest.
    tested: bool,
}

impl DeviceSummary<'_> {
    fn new(index: usize, device: &Device, tested: Option<Abilities>) -> DeviceSummary<'_> {
        let abilities = tested.unwrap_or(Abilities {
            warps: device.expected(),
            width: device.is_nvidia().then_some(NVIDIA_WARP_SIZE),
            ..Abilities::NONE
        });
        let description = &device.description;
        DeviceSummary {
            index,
            name: &description.name,
            platform: &description.platform,
            driver: &description.driver,
            kind: if description.is_gpu { "gpu" } else { "cpu" },
            true_masks: abilities.true_masks(),
            warp_functions: abilities.warps,
            warp_size: abilities.width.filter(|&width| width > 0),
            tested: tested.is_some(),
        }
    }
}

fn write_list(out: &mut dyn Write, devices: &[DeviceSummary]) -> io::Result<()> {
    if devices.is_empty() {
        let none = "There is no OpenCL device here. The simulator and the lessons need none.";
        return writeln!(out, "{none}\nTo add one, {}.", install_advice());
    }
    for device in devices {
        let heading = format!(
            "{}  {} ({}; {}, driver {})",
            device.index, device.name, device.kind, device.platform, device.driver
        );
        let verb = if device.tested {
            "shows"
        } else {
            "should show"
        };
        writeln!(out, "{}", printable(&heading))?;
        writeln!(out, "   {verb} {}", what_it_shows(device.warp_functions))?;
    }
    if devices.iter().any(|device| !device.tested) {
        let hint = "A device is tested when it is first used, or by `warpscope devices --test`.";
        writeln!(out, "\n{hint}")?;
    }
    Ok(())
}

fn what_it_shows(warps: Warps) -> &'static str {
    match warps {
        Warps::Ptx => "results, true masks and their order; warp functions run as inline PTX",
        Warps::Ballot => "results, true masks and their order; warp functions run as sub-groups",
        Warps::Basic => {
            "results and each thread's path, with warps inferred; only basic sub-group functions"
        }
        Warps::None | Warps::Emulated => {
            "results and each thread's path, with warps inferred; warp functions only by emulation"
        }
    }
}
