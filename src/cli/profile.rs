//! `warpscope profile`

use std::io::{self, IsTerminal, Write};
use std::path::PathBuf;

use serde_json::{Value, json};

use super::table::{self, row};
use super::{KernelOptions, Status, output};
use crate::analysis::profile::{Profile, advice};
use crate::engine::{self, Opened};
use crate::source::{Result, grouped, printable};
use crate::trace::{Counters, Trace, Traffic};

const COSTLIEST: usize = 3;
/// Lines of source shown around those that ran.
const CONTEXT: u32 = 2;
/// The columns of figures on threads, on global memory, on shared memory, and on atomics.
const TOPICS: [std::ops::Range<usize>; 4] = [1..4, 4..6, 6..10, 10..11];
const LEAST_SOURCE_WIDTH: usize = 24;

#[derive(clap::Args)]
pub struct Arguments {
    /// The kernel or saved trace; `-` for standard input
    file: PathBuf,
    /// A second one, to show beside it
    other: Option<PathBuf>,
    /// A second launch, to show beside the first
    #[arg(long, value_name = "TEXT")]
    versus: Option<String>,
    /// Print the counters as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    kernel: KernelOptions,
}

pub fn run(arguments: Arguments) -> Result<Status> {
    let flags = arguments.kernel.job();
    let mut opened = vec![engine::open(&arguments.file, flags.clone())?];
    match (&arguments.other, &opened[0]) {
        (Some(other), _) => opened.push(engine::open(other, flags)?),
        (None, Opened::Kernel(job)) if arguments.versus.is_some() => {
            opened.push(Opened::Kernel(job.clone()))
        }
        _ => {}
    }
    if let (Some(Opened::Kernel(job)), Some(launch)) = (opened.get_mut(1), arguments.versus) {
        job.request.launches = vec![launch];
    }
    let count = |opened: Opened| match opened {
        Opened::Kernel(job) => output::with_progress(*job, engine::Job::profile),
        Opened::Trace(trace) => Ok(*trace),
    };
    let traces: Vec<Trace> = opened.into_iter().map(count).collect::<Result<_>>()?;
    let sides: Vec<(&Trace, Profile)> = traces
        .iter()
        .map(|trace| (trace, Profile::of(trace)))
        .collect();
    traces.iter().for_each(output::notes);
    if arguments.json {
        let mut report = as_json(sides[0].0, &sides[0].1);
        sides
            .get(1)
            .into_iter()
            .for_each(|(trace, profile)| report["versus"] = as_json(trace, profile));
        output::json(&report)?;
    } else {
        output::data(|out| as_text(out, &sides))?;
    }
    traces.iter().for_each(output::findings);
    Ok(traces
        .iter()
        .map(output::status)
        .find(|status| matches!(status, Status::Faulty))
        .unwrap_or(Status::Fine))
}

fn counters_json(counters: &Counters, profile: &Profile) -> Value {
    let mut fields = json!({
        "executions": counters.executions,
        "active_threads": counters.active_threads(),
        "branches": counters.branches,
        "divergent_branches": counters.divergent_branches,
        "warp_execution_efficiency": counters.efficiency(profile.warp_size),
        "branch_efficiency": counters.branch_efficiency(),
    });
    let mut add =
        |name: String, number: u64| fields[name] = json!(profile.is_whole.then_some(number));
    add("instructions".into(), counters.instructions);
    add("atomics".into(), counters.atomics);
    let all = [
        ("global_load", counters.global_load),
        ("global_store", counters.global_store),
        ("shared_load", counters.shared_load),
        ("shared_store", counters.shared_store),
    ];
    for (name, traffic) in all {
        let unit = if name.starts_with("global") {
            "sectors"
        } else {
            "wavefronts"
        };
        add(format!("{name}_requests"), traffic.requests);
        add(format!("{name}_{unit}"), traffic.cost);
        add(format!("{name}_{unit}_ideal"), traffic.ideal);
        if unit == "wavefronts" {
            add(format!("{name}_bank_conflicts"), traffic.excess());
        }
    }
    fields
}

fn as_json(trace: &Trace, profile: &Profile) -> Value {
    let line = |(&(file, line), counters): (&(u32, u32), &Counters)| {
        let mut fields = counters_json(counters, profile);
        fields["line"] = json!(line);
        if file > 0 {
            fields["file"] = json!(trace.files[file as usize].name);
        }
        fields
    };
    let advised = profile
        .costliest(COSTLIEST)
        .into_iter()
        .map(|((_, line), counters)| json!({"line": line, "advice": advice(&counters, profile)}));
    json!({
        "origin": trace.origin,
        "blocks_counted": profile.blocks.0,
        "lines": profile.lines.iter().map(line).collect::<Vec<_>>(),
        "totals": counters_json(&profile.total, profile),
        "costliest": advised.collect::<Vec<_>>(),
    })
}

fn as_text(out: &mut dyn Write, sides: &[(&Trace, Profile)]) -> io::Result<()> {
    for (trace, profile) in sides {
        trace
            .launches
            .iter()
            .try_for_each(|launch| writeln!(out, "{}", printable(&launch.text)))?;
        let part = if profile.blocks.0 < profile.blocks.1 {
            format!(
                " · {} of {} blocks",
                grouped(profile.blocks.0),
                grouped(profile.blocks.1)
            )
        } else {
            String::new()
        };
        writeln!(
            out,
            "{}{part}{}\n",
            printable(&trace.origin.label()),
            if profile.is_whole {
                ""
            } else {
                " · masks tell nothing of memory"
            }
        )?;
        fitted(&by_line(trace, profile))
            .iter()
            .try_for_each(|line| writeln!(out, "{line}"))?;
        writeln!(out)?;
    }
    table::write(out, &totals(sides), usize::from(sides.len() > 1), &[0])?;
    for (index, (trace, profile)) in sides.iter().enumerate() {
        writeln!(
            out,
            "\nThe costliest lines{}:",
            if sides.len() == 1 {
                ""
            } else {
                [" of the first", " of the second"][index]
            }
        )?;
        for ((file, line), counters) in profile.costliest(COSTLIEST) {
            let place = if file > 0 {
                format!(" of {}", printable(&trace.files[file as usize].name))
            } else {
                String::new()
            };
            let share = 100.0 * counters.weight() as f64 / profile.total.weight().max(1) as f64;
            writeln!(
                out,
                "  line {line}{place} ({share:.0}%): {}",
                advice(&counters, profile)
            )?;
        }
        crate::analysis::profile::spread_divergence(profile)
            .iter()
            .try_for_each(|sentence| writeln!(out, "{sentence}"))?;
    }
    Ok(())
}

/// In a terminal the source is cut at the edge, and figures that would crowd it out get a table for each topic.
fn fitted(rows: &[Vec<String>]) -> Vec<String> {
    let mut lines = table::lines(rows, 2, &[12]);
    let Some((width, _)) = crossterm::terminal::size()
        .ok()
        .filter(|&(width, _)| width > 0 && io::stdout().is_terminal())
    else {
        return lines;
    };
    if lines
        .iter()
        .filter_map(|line| line.find('│'))
        .any(|start| start + LEAST_SOURCE_WIDTH > width.into())
    {
        let topic = |columns: std::ops::Range<usize>| {
            let has_figures = |row: &&Vec<String>| {
                columns.start == 1 || row[columns.clone()].iter().any(|cell| !cell.is_empty())
            };
            let own = rows[..2].iter().chain(rows[2..].iter().filter(has_figures));
            let own: Vec<_> = own
                .map(|row| [&row[..1], &row[columns.clone()], &row[11..]].concat())
                .collect();
            (own.len() > 2).then(|| table::lines(&own, 2, &[columns.len() + 2]))
        };
        lines = TOPICS
            .into_iter()
            .filter_map(topic)
            .collect::<Vec<_>>()
            .join(&String::new());
    }
    let cut = |line: String| match line.chars().count() > width.into() {
        true => line
            .chars()
            .take(usize::from(width) - 1)
            .chain(['…'])
            .collect(),
        false => line,
    };
    lines.into_iter().map(cut).collect()
}

fn by_line(trace: &Trace, profile: &Profile) -> Vec<Vec<String>> {
    let mut rows = vec![
        row![
            "",
            "",
            "active",
            "divergent",
            "load",
            "store",
            "load",
            "bank",
            "store",
            "bank",
            "",
            "",
            ""
        ],
        row![
            "line",
            "executions",
            "threads",
            "branches",
            "sectors/req",
            "sectors/req",
            "wavefronts",
            "conflicts",
            "wavefronts",
            "conflicts",
            "atomics",
            "",
            ""
        ],
    ];
    let sectors = |traffic: Traffic| match traffic.requests as f64 {
        0.0 => String::new(),
        requests => format!(
            "{:.1} (ideal {:.1})",
            traffic.cost as f64 / requests,
            traffic.ideal as f64 / requests
        ),
    };
    let some = |is_shown: bool, number: u64| {
        if is_shown {
            grouped(number)
        } else {
            String::new()
        }
    };
    for (source, file) in trace.files.iter().zip(0..) {
        for (text, line) in source.text.lines().zip(1u32..) {
            let text: String = text.trim_end().chars().take(100).collect();
            if let Some(each) = profile.lines.get(&(file, line)) {
                let (load, store) = (each.shared_load, each.shared_store);
                rows.push(row![
                    line,
                    grouped(each.executions),
                    format!("{:.1}", each.active_threads()),
                    some(each.branches > 0, each.divergent_branches),
                    sectors(each.global_load),
                    sectors(each.global_store),
                    some(load.requests > 0, load.cost),
                    some(load.requests > 0, load.excess()),
                    some(store.requests > 0, store.cost),
                    some(store.requests > 0, store.excess()),
                    some(each.atomics > 0, each.atomics),
                    "│",
                    text
                ]);
            } else if profile
                .lines
                .range((file, line.saturating_sub(CONTEXT))..=(file, line + CONTEXT))
                .next()
                .is_some()
            {
                rows.push([row![line], vec![String::new(); 10], row!["│", text]].concat());
            }
        }
    }
    rows
}

fn totals(sides: &[(&Trace, Profile)]) -> Vec<Vec<String>> {
    type Figure = fn(&Profile) -> String;
    let with_ideal = |traffic: Traffic| {
        format!(
            "{} (ideal {})",
            grouped(traffic.cost),
            grouped(traffic.ideal)
        )
    };
    let always: [(&str, Figure); 3] = [
        ("warp execution efficiency", |profile| {
            output::percent(profile.efficiency())
        }),
        ("branch efficiency", |profile| {
            output::percent(profile.total.branch_efficiency())
        }),
        ("warp instructions", |profile| {
            if profile.is_whole {
                grouped(profile.total.instructions)
            } else {
                "unknown".into()
            }
        }),
    ];
    let mut rows: Vec<Vec<String>> = (sides.len() > 1)
        .then(|| row!["", "first", "second"])
        .into_iter()
        .collect();
    rows.extend(always.map(|(name, figure)| {
        [name.into()]
            .into_iter()
            .chain(sides.iter().map(|(_, profile)| figure(profile)))
            .collect()
    }));
    for (index, name) in [
        "global load sectors",
        "global store sectors",
        "shared load wavefronts",
        "shared store wavefronts",
    ]
    .into_iter()
    .enumerate()
    {
        let each = sides.iter().map(|(_, Profile { total, .. })| {
            [
                total.global_load,
                total.global_store,
                total.shared_load,
                total.shared_store,
            ][index]
        });
        rows.extend(each.clone().any(|traffic| traffic.requests > 0).then(|| {
            [name.into()]
                .into_iter()
                .chain(each.map(with_ideal))
                .collect()
        }));
    }
    rows
}
