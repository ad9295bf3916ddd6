//! A profile as text: the annotated source of each run, their totals, and advice on their costliest lines.

use std::io::{self, Write};

use super::estimated::Estimated;
use super::{ADVISED_LINES, ProfiledRun, annotated_source};
use crate::analysis::profile::{Profile, advice, spread_divergence};
use crate::cli::report::table::{TextTable, row};
use crate::cli::report::{header_name, percent};
use crate::estimate::{Count, words};
use crate::source::{grouped, printable};
use crate::trace::{Counters, Traffic};

/// What two runs are called when they stand side by side.
const ORDINALS: [&str; 2] = ["first", "second"];
/// A program may launch one kernel thousands of times.
const MOST_LISTED_LAUNCHES: usize = 8;

/// `width` is the terminal's, if the text goes to one.
pub fn write_text(
    out: &mut dyn Write,
    runs: &[ProfiledRun],
    width: Option<usize>,
) -> io::Result<()> {
    for run in runs {
        write_heading(out, run)?;
        for line in annotated_source::lines(run, width) {
            writeln!(out, "{line}")?;
        }
        writeln!(out)?;
    }
    totals(runs).write(out)?;
    write_estimates(out, runs)?;
    for (run, ordinal) in runs.iter().zip(ORDINALS) {
        let basis = if run.estimated.is_some() {
            ", by estimated time"
        } else {
            ""
        };
        if runs.len() == 1 {
            writeln!(out, "\nThe costliest lines{basis}:")?;
        } else {
            writeln!(out, "\nThe costliest lines of the {ordinal}{basis}:")?;
        }
        write_advice(out, run)?;
    }
    Ok(())
}

fn write_heading(out: &mut dyn Write, run: &ProfiledRun) -> io::Result<()> {
    let launches = &run.trace.launches;
    for launch in launches.iter().take(MOST_LISTED_LAUNCHES) {
        writeln!(out, "{}", printable(&launch.text))?;
    }
    let unlisted = launches.len().saturating_sub(MOST_LISTED_LAUNCHES);
    if unlisted > 0 {
        writeln!(out, "and {} more", grouped(unlisted as u64))?;
    }
    write!(out, "{}", printable(&run.trace.origin.label()))?;
    let (counted, all) = run.profile.blocks;
    if counted < all {
        write!(out, " · {} of {} blocks", grouped(counted), grouped(all))?;
    }
    if !run.profile.is_whole {
        write!(out, " · masks tell nothing of memory")?;
    }
    writeln!(out, "\n")
}

fn write_advice(out: &mut dyn Write, run: &ProfiledRun) -> io::Result<()> {
    let profile = &run.profile;
    for ((file, line), share) in ranked_lines(run).into_iter().take(ADVISED_LINES) {
        let counters = profile.lines[&(file, line)];
        write!(out, "  line {line}")?;
        if let Some(name) = header_name(&run.trace, file) {
            write!(out, " of {}", printable(name))?;
        }
        let share = 100.0 * share;
        writeln!(out, " ({share:.0}%): {}", advice(&counters, profile))?;
    }
    if let Some(sentence) = spread_divergence(profile) {
        writeln!(out, "{sentence}")?;
    }
    Ok(())
}

/// Each line's share of the estimated time, or failing that of the counters' weight. The costliest comes first.
fn ranked_lines(run: &ProfiledRun) -> Vec<((u32, u32), f64)> {
    let profile = &run.profile;
    let mut lines = match &run.estimated {
        Some(estimated) => estimated.lines.clone(),
        None => {
            let all = profile.costliest(usize::MAX).into_iter();
            all.map(|(place, counters)| (place, counters.weight() as f64))
                .collect()
        }
    };
    lines.retain(|(place, _)| profile.lines.contains_key(place));
    let whole: f64 = lines.iter().map(|(_, cost)| cost).sum();
    for (_, cost) in &mut lines {
        *cost /= whole.max(f64::MIN_POSITIVE);
    }
    lines
}

/// The labels are Nsight Compute's.
fn write_estimates(out: &mut dyn Write, runs: &[ProfiledRun]) -> io::Result<()> {
    let all: Option<Vec<&Estimated>> = runs.iter().map(|run| run.estimated.as_ref()).collect();
    let Some(all) = all else {
        return Ok(());
    };
    let mut table = TextTable::with_left_aligned(&[0]);
    let mut add_figure = |name: &str, figure: &dyn Fn(&Estimated) -> String| {
        let mut cells = row![name];
        cells.extend(all.iter().map(|estimated| figure(estimated)));
        table.add_row(cells);
    };
    let rate = |rate: Option<f64>| rate.map_or("none".into(), words::percent);
    add_figure("  Duration", &|each| words::duration(each.microseconds));
    add_figure("  L1/TEX Hit Rate", &|each| rate(each.work.l1_hit_rate()));
    add_figure("  L2 Hit Rate", &|each| rate(each.work.l2_hit_rate()));
    add_figure("  dram__bytes_read.sum", &|each| {
        words::bytes(each.work[Count::DramReadBytes])
    });
    add_figure("  dram__bytes_write.sum", &|each| {
        words::bytes(each.work[Count::DramWriteBytes])
    });
    add_figure("  blocks sampled", &|each| {
        format!("{} of {}", grouped(each.blocks.0), grouped(each.blocks.1))
    });
    writeln!(
        out,
        "\nEstimated for {}, from a sample:",
        printable(&all[0].gpu)
    )?;
    table.write(out)
}

/// A row for each figure, and a column for each run.
fn totals(runs: &[ProfiledRun]) -> TextTable {
    let mut table = TextTable::with_left_aligned(&[0]);
    if runs.len() > 1 {
        table.add_header(row!["", ORDINALS[0], ORDINALS[1]]);
    }
    let mut add_figure = |name: &str, figure: &dyn Fn(&Profile) -> String| {
        let mut cells = row![name];
        cells.extend(runs.iter().map(|run| figure(&run.profile)));
        table.add_row(cells);
    };
    add_figure("warp execution efficiency", &|profile| {
        percent(profile.efficiency())
    });
    add_figure("branch efficiency", &|profile| {
        percent(profile.total.branch_efficiency())
    });
    add_figure("warp instructions", &warp_instructions);

    let mut add_traffic = |name: &str, traffic: fn(&Counters) -> Traffic| {
        let is_used = |run: &ProfiledRun| traffic(&run.profile.total).requests > 0;
        if runs.iter().any(is_used) {
            add_figure(name, &|profile| cost_and_ideal(traffic(&profile.total)));
        }
    };
    add_traffic("global load sectors", |total| total.global_load);
    add_traffic("global store sectors", |total| total.global_store);
    add_traffic("global atomic sectors", |total| total.global_atomic);
    add_traffic("constant load addresses", |total| total.constant_load);
    add_traffic("shared load wavefronts", |total| total.shared_load);
    add_traffic("shared store wavefronts", |total| total.shared_store);
    table
}

fn warp_instructions(profile: &Profile) -> String {
    if profile.is_whole {
        grouped(profile.total.instructions)
    } else {
        "unknown".into()
    }
}

fn cost_and_ideal(traffic: Traffic) -> String {
    let cost = grouped(traffic.cost);
    let ideal = grouped(traffic.ideal);
    format!("{cost} (ideal {ideal})")
}
