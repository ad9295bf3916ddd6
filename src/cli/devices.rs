//! `warpscope devices`

use serde::Serialize;

use super::{Status, output};
use crate::device::{self, Abilities, Device, Host, Warps};
use crate::source::{Result, printable};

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

#[derive(Serialize)]
struct Row<'a> {
    index: usize,
    name: &'a str,
    platform: &'a str,
    driver: &'a str,
    kind: &'static str,
    true_masks: bool,
    warp_functions: Warps,
    /// `None` where it depends on the kernel or its launch.
    warp_size: Option<u32>,
    /// False where the rest is only what the driver's name and claims suggest.
    tested: bool,
}

pub fn run(arguments: Arguments) -> Result<Status> {
    let (devices, failures) = arguments.via.unwrap_or_default().list()?;
    failures.into_iter().for_each(|mut failure| {
        output::message(
            &failure
                .diagnostics
                .remove(0)
                .warning()
                .render(&failure.sources, output::stderr_has_colour()),
        )
    });
    let abilities: Vec<Option<Abilities>> = std::thread::scope(|scope| {
        let threads: Vec<_> = devices
            .iter()
            .map(|device| {
                scope.spawn(|| {
                    if arguments.test {
                        Some(device.abilities())
                    } else {
                        device.tested()
                    }
                })
            })
            .collect();
        threads
            .into_iter()
            .filter_map(|thread| thread.join().ok())
            .collect()
    });
    let rows: Vec<Row> = devices
        .iter()
        .zip(abilities)
        .enumerate()
        .map(|(index, (device, abilities))| row(index, device, abilities))
        .collect();
    if arguments.json {
        let advice = rows.is_empty().then(device::install_advice);
        return output::json(&serde_json::json!({"devices": rows, "advice": advice}))
            .map(|()| Status::Fine);
    }
    output::data(|out| {
        if rows.is_empty() {
            writeln!(
                out,
                "There is no OpenCL device here. The simulator and the lessons need none.\nTo add one, {}.",
                device::install_advice()
            )?;
        }
        for row in &rows {
            let shows = match row.warp_functions {
                Warps::Ptx => {
                    "results, true masks and their order; warp functions run as inline PTX"
                }
                Warps::Ballot => {
                    "results, true masks and their order; warp functions run as sub-groups"
                }
                Warps::Basic => {
                    "results and each thread's path, with warps inferred; only basic sub-group functions"
                }
                Warps::None | Warps::Emulated => {
                    "results and each thread's path, with warps inferred; warp functions only by emulation"
                }
            };
            writeln!(
                out,
                "{}\n   {} {shows}",
                printable(&format!(
                    "{}  {} ({}; {}, driver {})",
                    row.index, row.name, row.kind, row.platform, row.driver
                )),
                if row.tested { "shows" } else { "should show" }
            )?;
        }
        if rows.iter().any(|row| !row.tested) {
            writeln!(
                out,
                "\nA device is tested when it is first used, or by `warpscope devices --test`."
            )?;
        }
        Ok(())
    })?;
    Ok(Status::Fine)
}

fn row(index: usize, device: &Device, tested: Option<Abilities>) -> Row<'_> {
    let abilities = tested.unwrap_or(Abilities {
        warps: device.expected(),
        width: device.is_nvidia().then_some(32),
        ..Abilities::NONE
    });
    let about = &device.description;
    Row {
        index,
        name: &about.name,
        platform: &about.platform,
        driver: &about.driver,
        kind: if about.is_gpu { "gpu" } else { "cpu" },
        true_masks: abilities.true_masks(),
        tested: tested.is_some(),
        warp_functions: abilities.warps,
        warp_size: abilities.width.filter(|&width| width > 0),
    }
}
