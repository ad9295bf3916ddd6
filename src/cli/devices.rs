//! `warpscope devices`

use serde::Serialize;

use super::{Status, output};
use crate::device::{self, Abilities, Device, Warps};
use crate::source::{Result, printable};

#[derive(clap::Args)]
pub struct Arguments {
    /// Print the list as JSON
    #[arg(long)]
    json: bool,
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
}

pub fn run(arguments: Arguments) -> Result<Status> {
    let (devices, failures) = device::list();
    failures.into_iter().for_each(|mut failure| {
        output::message(&failure.diagnostics.remove(0).warning().render(&failure.sources, output::stderr_has_colour()))
    });
    let abilities: Vec<Abilities> = std::thread::scope(|scope| {
        let threads: Vec<_> = devices.iter().map(|device| scope.spawn(|| device.abilities())).collect();
        threads.into_iter().filter_map(|thread| thread.join().ok()).collect()
    });
    let rows: Vec<Row> = devices
        .iter()
        .zip(abilities)
        .enumerate()
        .map(|(index, (device, abilities))| row(index, device, abilities))
        .collect();
    if arguments.json {
        let advice = rows.is_empty().then(device::install_advice);
        return output::json(&serde_json::json!({"devices": rows, "advice": advice})).map(|()| Status::Fine);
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
                Warps::Ptx => "results, true masks and their order; warp functions run as inline PTX",
                Warps::Ballot => "results, true masks and their order; warp functions run as sub-groups",
                Warps::Basic => "results and each thread's path, with warps inferred; only basic sub-group functions",
                Warps::None => "results and each thread's path, with warps inferred; no warp functions",
            };
            writeln!(
                out,
                "{}\n   shows {shows}",
                printable(&format!(
                    "{}  {} ({}; {}, driver {})",
                    row.index, row.name, row.kind, row.platform, row.driver
                ))
            )?;
        }
        Ok(())
    })?;
    Ok(Status::Fine)
}

fn row(index: usize, device: &Device, abilities: Abilities) -> Row<'_> {
    let about = &device.description;
    Row {
        index,
        name: &about.name,
        platform: &about.platform,
        driver: &about.driver,
        kind: if about.is_gpu { "gpu" } else { "cpu" },
        true_masks: abilities.true_masks(),
        warp_functions: abilities.warps,
        warp_size: abilities.width.filter(|&width| width > 0),
    }
}
