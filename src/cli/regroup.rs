//! `warpscope regroup`

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use super::table::{self, row};
use super::{KernelOptions, Recording, Status, output};
use crate::analysis::formation::Packing;
use crate::engine::{Job, Regrouping};
use crate::lang::Dialect;
use crate::source::{Error, Result, count, grouped, printable, write_whole};

/// Unless blocks are chosen, the what-if takes as many as this many steps hold.
const FORMED_STEPS: usize = 200_000;

#[derive(clap::Args)]
pub struct Arguments {
    /// The kernel; `-` for standard input
    file: PathBuf,
    /// Write the index table to a .npy or .csv file, which a launch can read with file("...")
    #[arg(short, long, value_name = "OUT", conflicts_with = "dynamic")]
    output: Option<PathBuf>,
    /// Ask instead what hardware that forms warps anew would gain (Fung et al., 2007)
    #[arg(long)]
    dynamic: bool,
    /// Save that what-if as a trace, which `warpscope OUT` plays
    #[arg(long, value_name = "OUT", requires = "dynamic")]
    record: Option<PathBuf>,
    /// In the trace, let threads change lanes
    #[arg(long, requires = "record")]
    any_lane: bool,
    /// Print the order and the figures as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    recording: Recording,
    #[command(flatten)]
    kernel: KernelOptions,
}

pub fn run(arguments: Arguments) -> Result<Status> {
    let job = arguments.kernel.open_kernel(&arguments.file)?;
    if arguments.dynamic {
        arguments
            .record
            .iter()
            .try_for_each(|out| output::may_record_to(out))?;
        let mut selection = arguments.recording.selection(false);
        selection.max_steps = if selection.blocks.is_some() {
            selection.max_steps
        } else {
            FORMED_STEPS
        };
        let (trace, counts) = job.form_warps(
            &selection,
            if arguments.any_lane {
                Packing::AnyLane
            } else {
                Packing::KeepLanes
            },
        )?;
        arguments.recording.check(&trace)?;
        arguments
            .record
            .iter()
            .try_for_each(|out| trace.save(out))?;
        output::notes(&trace);
        if arguments.json {
            return output::json(&serde_json::json!({"issues": counts})).map(|()| Status::Fine);
        }
        let ways = [
            ("no reconvergence", counts.no_reconvergence),
            ("reconvergence, as GPUs have it", counts.reconvergence),
            (
                "warps formed anew, each thread in its own lane",
                counts.formation_keeping_lanes,
            ),
            (
                "warps formed anew, in any lane",
                counts.formation_in_any_lane,
            ),
        ];
        let rows = ways.map(|(way, issues)| {
            row![
                way,
                grouped(issues),
                format!("{:.2}×", issues as f64 / counts.reconvergence.max(1) as f64)
            ]
        });
        return output::data(|out| {
            writeln!(
                out,
                "{}: statements issued, with the lowest program counter first\n",
                trace.origin.label()
            )?;
            table::write(out, &rows, 0, &[0])
        })
        .map(|()| Status::Fine);
    }
    arguments
        .output
        .iter()
        .try_for_each(|path| table_bytes(path, &[]).map(drop))?;
    let found = output::with_progress(job, Job::regroup)?;
    output::notes(&found.trace);
    arguments
        .output
        .iter()
        .try_for_each(|path| write_whole(path, &table_bytes(path, &found.order)?))?;
    if arguments.json {
        let ([before, after], time) = (&found.profiles, |side: usize| {
            found.times.as_ref().map(|times| times[side].median_ms)
        });
        output::json(&serde_json::json!({
            "order": *found.order, "launch": found.launch, "results_match": found.results_match,
            "efficiency_before": before.efficiency(), "efficiency_after": after.efficiency(),
            "sectors_before": before.total.sectors(), "sectors_after": after.total.sectors(),
            "time_before_ms": time(0), "time_after_ms": time(1),
        }))?;
    } else {
        output::data(|out| summary(out, &found, arguments.output.as_deref()))?;
    }
    Ok(if found.results_match {
        Status::Fine
    } else {
        Status::Faulty
    })
}

fn table_bytes(path: &Path, order: &[u32]) -> Result<Vec<u8>> {
    use npyz::WriterBuilder;
    match path.extension().map(|ending| ending.to_ascii_lowercase()) {
        Some(ending) if ending == "csv" => Ok(order
            .iter()
            .flat_map(|thread| format!("{thread}\n").into_bytes())
            .collect()),
        Some(ending) if ending == "npy" => {
            let mut bytes = Vec::new();
            let written = npyz::WriteOptions::new()
                .default_dtype()
                .shape(&[order.len() as u64])
                .writer(&mut bytes)
                .begin_nd()
                .and_then(|mut writer| {
                    writer.extend(order.iter().copied())?;
                    writer.finish()
                });
            written.map(|()| bytes).map_err(|_| Error::own_bug())
        }
        _ => Err(Error::new(
            format!("cannot tell what `{}` should hold", path.display()),
            "end its name in `.npy` or `.csv`",
        )),
    }
}

fn summary(out: &mut dyn Write, found: &Regrouping, path: Option<&Path>) -> io::Result<()> {
    let (launch, [before, after]) = (&found.trace.launches[found.launch], &found.profiles);
    writeln!(
        out,
        "{}\n{} · {} take {}\n",
        printable(&launch.text),
        found.trace.origin.label(),
        count(launch.shape.threads(), "thread"),
        count(found.distinct_paths as u64, "distinct path")
    )?;
    if !found.gains() {
        return writeln!(
            out,
            "No order that was tried does better than the present one, at {} efficiency.",
            output::percent(before.efficiency())
        );
    }
    let mut rows = vec![
        row!["", "before", "after"],
        row![
            "warp execution efficiency",
            output::percent(before.efficiency()),
            output::percent(after.efficiency())
        ],
        row![
            "warp instructions",
            grouped(before.total.instructions),
            grouped(after.total.instructions)
        ],
        row![
            "global sectors",
            grouped(before.total.sectors()),
            grouped(after.total.sectors())
        ],
    ];
    rows.extend(found.times.iter().map(|[before, after]| {
        row![
            format!("ms, live on {}", before.device),
            format!("{:.4}", before.median_ms),
            format!("{:.4}", after.median_ms)
        ]
    }));
    table::write(out, &rows, 1, &[0])?;
    writeln!(
        out,
        "\n{}",
        if found.results_match {
            "The results are the same in that order."
        } else {
            "The results DIFFER in that order, so they depend on who runs when: see `warpscope check`."
        }
    )?;
    let first: Vec<String> = found.order.iter().take(8).map(u32::to_string).collect();
    let kept = path.map_or("`-o order.npy` writes it".into(), |path| {
        format!("it is in `{}`", printable(&path.display().to_string()))
    });
    writeln!(
        out,
        "The table starts {}, and {kept}. Pass it as a buffer of unsigned integers, `{}`,",
        first.join(", "),
        found.table
    )?;
    match &found.change {
        Some((line, old, new)) => {
            writeln!(
                out,
                "and change line {line}:\n  - {}\n  + {}",
                printable(old),
                printable(new)
            )
        }
        None => {
            writeln!(
                out,
                "and take the thread's place from it, wherever the kernel asks for that:\n{}",
                lookup(found)
            )
        }
    }
}

/// Code that gives the block and the thread whose work this thread does.
fn lookup(found: &Regrouping) -> String {
    let shape = found.trace.launches[found.launch].shape;
    let name = |is_block: bool, axis: usize| match found.dialect {
        Dialect::Cuda => format!(
            "{}Idx.{}",
            if is_block { "block" } else { "thread" },
            ["x", "y", "z"][axis]
        ),
        Dialect::OpenCl => format!(
            "get_{}_id({axis})",
            if is_block { "group" } else { "local" }
        ),
    };
    let (mut terms, mut lines, mut stride) = (Vec::new(), String::new(), 1);
    for (is_block, sizes) in [(false, shape.block), (true, shape.grid)] {
        for (axis, size) in sizes
            .0
            .into_iter()
            .enumerate()
            .filter(|(_, size)| *size > 1)
        {
            let scaled = |symbol: char| {
                if stride > 1 {
                    format!(" {symbol} {stride}")
                } else {
                    String::new()
                }
            };
            terms.push(name(is_block, axis) + &scaled('*'));
            lines += &format!(
                "\n    for {}, use id{} % {size}",
                name(is_block, axis),
                scaled('/')
            );
            stride *= u64::from(size);
        }
    }
    format!(
        "  + unsigned id = {}[{}];{lines}",
        found.table,
        terms.join(" + ")
    )
}
