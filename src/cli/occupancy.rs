//! `warpscope occupancy`

use std::io::{self, Write};
use std::path::PathBuf;

use serde::Serialize;

use super::table::{self, row};
use super::{KernelOptions, Status, output};
use crate::arch::{Arch, MAX_BLOCK_THREADS};
use crate::launch::{Plan, choose_arch};
use crate::source::{Error, Result, count, grouped};

#[derive(clap::Args)]
pub struct Arguments {
    /// A kernel, whose launch gives the block, the grid and the shared memory
    file: Option<PathBuf>,
    /// Bytes of shared memory for each block
    #[arg(long, value_name = "BYTES")]
    shared: Option<u64>,
    /// Print the figures as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    kernel: KernelOptions,
}

#[derive(Serialize)]
struct Occupancy {
    arch: String,
    block: u64,
    registers: u32,
    shared_bytes: u64,
    blocks_per_sm: u64,
    warps_per_sm: u64,
    max_warps_per_sm: u32,
    occupancy: f64,
    limited_by: &'static str,
    multiprocessors: u32,
    /// How many times the grid fills the GPU.
    waves: Option<f64>,
}

#[derive(Clone, Copy)]
struct Demand {
    threads: u64,
    shared_bytes: u64,
    blocks: Option<u64>,
}

fn occupancy(arch: &Arch, demand: Demand) -> Occupancy {
    let (blocks, limited_by) = arch.occupancy(demand.threads, demand.shared_bytes);
    let warps = blocks * demand.threads.div_ceil(arch.warp_size.into());
    Occupancy {
        arch: arch.name.clone(),
        block: demand.threads,
        registers: arch.registers,
        shared_bytes: demand.shared_bytes,
        blocks_per_sm: blocks,
        warps_per_sm: warps,
        max_warps_per_sm: arch.warps,
        occupancy: warps as f64 / f64::from(arch.warps),
        limited_by,
        multiprocessors: arch.multiprocessors,
        waves: demand
            .blocks
            .filter(|_| blocks > 0)
            .map(|grid| grid as f64 / (blocks * u64::from(arch.multiprocessors)) as f64),
    }
}

/// The product of sizes such as `256`, `16,16` or `16x16`.
fn size(flag: &str, text: &Option<String>) -> Result<Option<u64>> {
    let product = |text: &String| {
        text.trim_matches(['(', ')'])
            .split([',', 'x', 'X'])
            .try_fold(1u64, |all, each| {
                all.checked_mul(each.trim().parse().ok().filter(|&size| size > 0)?)
            })
    };
    text.as_ref()
        .map(|text| {
            product(text).ok_or_else(|| {
                Error::new(
                    format!("`{text}` is no size for `{flag}`"),
                    "give it one such as `256` or `16,16`",
                )
            })
        })
        .transpose()
}

pub fn run(arguments: Arguments) -> Result<Status> {
    let (mut job, demand) = match &arguments.file {
        Some(file) => {
            let job = arguments.kernel.open_kernel(file)?;
            let plan = Plan::new(&job.input, &job.request)?;
            let shape = plan.launches[0].shape;
            (
                job,
                Demand {
                    threads: shape.block.count(),
                    shared_bytes: plan.shared_bytes(0),
                    blocks: Some(shape.grid.count()),
                },
            )
        }
        None => {
            let job = arguments.kernel.job();
            let threads = size("--block", &job.request.block)?.ok_or_else(|| {
                Error::new(
                    "occupancy depends on the size of a block",
                    "pass `--block 256`, or a kernel file",
                )
            })?;
            let blocks =
                size("--grid", &job.request.grid)?
                    .or(size("--global", &job.request.global)?.map(|all| all.div_ceil(threads)));
            (
                job,
                Demand {
                    threads,
                    shared_bytes: 0,
                    blocks,
                },
            )
        }
    };
    let demand = Demand {
        shared_bytes: arguments.shared.unwrap_or(demand.shared_bytes),
        ..demand
    };
    if let (Some(device), Some(_), None) = (&job.device, &arguments.file, job.request.registers) {
        job.request.registers = job.compiled(device)?.1;
    }
    let arch = choose_arch(&job.input, &job.request)?;
    let on_each = |each: &Arch| {
        let mut each = each.clone();
        each.registers = arch.registers;
        occupancy(&each, demand)
    };
    let (found, others): (_, Vec<_>) = (
        occupancy(&arch, demand),
        Arch::all().iter().map(on_each).collect(),
    );
    let step = u64::from(arch.warp_size).max(32);
    let sizes: Vec<_> = (1..=MAX_BLOCK_THREADS / step)
        .map(|warps| {
            occupancy(
                &arch,
                Demand {
                    threads: warps * step,
                    blocks: None,
                    ..demand
                },
            )
        })
        .collect();
    if arguments.json {
        let mut report = serde_json::json!(found);
        (report["by_block_size"], report["by_arch"]) =
            (serde_json::json!(sizes), serde_json::json!(others));
        return output::json(&report).map(|()| Status::Fine);
    }
    output::data(|out| {
        summary(out, &arch, &found, job.request.registers.is_none())?;
        chart(out, &sizes, found.block)?;
        if job.request.arch.is_some() {
            return Ok(());
        }
        let line = |(each, arch): (&Occupancy, &Arch)| {
            row![
                each.arch,
                arch.description,
                each.blocks_per_sm,
                each.warps_per_sm,
                output::percent(each.occupancy),
                each.limited_by
            ]
        };
        let rows = [row!["", "", "blocks", "warps", "occupancy", "limited by"]]
            .into_iter()
            .chain(others.iter().zip(Arch::all()).map(line));
        writeln!(out).and_then(|()| table::write(out, &rows.collect::<Vec<_>>(), 1, &[0, 1, 5]))
    })?;
    Ok(Status::Fine)
}

fn summary(
    out: &mut dyn Write,
    arch: &Arch,
    found: &Occupancy,
    is_assumed: bool,
) -> io::Result<()> {
    let assumed = if is_assumed {
        " (assumed: pass `--registers`)"
    } else {
        ""
    };
    writeln!(
        out,
        "{}: blocks of {}, {} registers each{assumed}, {} of shared memory\n",
        arch.name,
        count(found.block, "thread"),
        arch.registers,
        count(found.shared_bytes, "byte")
    )?;
    match found.blocks_per_sm {
        0 => writeln!(
            out,
            "Such a block does not fit: it needs more {} than one may have.",
            found.limited_by
        )?,
        blocks => writeln!(
            out,
            "A multiprocessor holds {}: {} of {} warps, or {} occupancy. The limit is {}.",
            count(blocks, "block"),
            found.warps_per_sm,
            arch.warps,
            output::percent(found.occupancy),
            found.limited_by
        )?,
    }
    let limits = arch
        .block_limits(found.block, found.shared_bytes)
        .into_iter()
        .filter(|&(_, blocks)| blocks < u64::MAX);
    writeln!(
        out,
        "Blocks that each resource allows: {}.",
        limits
            .map(|(resource, blocks)| format!("{resource} {}", grouped(blocks)))
            .collect::<Vec<_>>()
            .join(", ")
    )?;
    found.waves.iter().try_for_each(|waves| {
        let waves = if *waves < 0.01 {
            "less than 0.01".into()
        } else {
            format!("{waves:.2}")
        };
        writeln!(
            out,
            "The grid is {waves} waves on {}.",
            count(arch.multiprocessors.into(), "multiprocessor")
        )
    })
}

fn chart(out: &mut dyn Write, sizes: &[Occupancy], block: u64) -> io::Result<()> {
    const ROWS: usize = 8;
    let (pitch, chosen) = (
        64 / sizes.len(),
        sizes.iter().position(|size| size.block >= block),
    );
    writeln!(out)?;
    for row in (0..ROWS).rev() {
        let bar = |size: &Occupancy| {
            [' ', '▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'][((size.occupancy * (8 * ROWS) as f64)
                .round() as usize)
                .saturating_sub(8 * row)
                .min(8)]
        };
        let label = if row % 2 == 1 {
            format!("{}%", (row + 1) * 100 / ROWS)
        } else {
            String::new()
        };
        writeln!(
            out,
            "{label:>4} │{}",
            sizes
                .iter()
                .map(|size| format!("{:pitch$}", bar(size)))
                .collect::<String>()
                .trim_end()
        )?;
    }
    writeln!(
        out,
        "     └{}",
        (0..sizes.len())
            .map(|index| format!("{:─<pitch$}", if chosen == Some(index) { '▲' } else { '─' }))
            .collect::<String>()
    )?;
    writeln!(
        out,
        "      {}  threads in a block",
        (1..=8)
            .map(|eighth| format!("{:>8}", eighth * MAX_BLOCK_THREADS / 8))
            .collect::<String>()
    )
}
