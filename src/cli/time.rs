//! `warpscope run --time`

use super::{Status, output};
use crate::engine::{Job, Timing};
use crate::source::{Error, Result, printable};

const BAR_WIDTH: f64 = 24.0;

pub fn run(job: &Job, sweep: Option<&str>, json: bool) -> Result<Status> {
    let device = job.device.as_ref().ok_or_else(|| {
        Error::new(
            "only a device can be timed: the simulator counts, and measures no time",
            "add `--device auto`, or use `warpscope profile`",
        )
    })?;
    let (name, values) = match sweep.map(|sweep| sweep.split_once('=')) {
        None => ("", ""),
        Some(parts) => parts.ok_or_else(|| {
            Error::new(
                "`--sweep` needs a name and values",
                "write it as `--sweep ways=1,2,4`",
            )
        })?,
    };
    let (mut rows, mut told): (Vec<(&str, Timing)>, Vec<String>) = Default::default();
    for value in values.split(',').map(str::trim) {
        let (timing, notes) = match name.trim() {
            _ if sweep.is_none() => job.time(device)?,
            "block" => job.with_block_over_same_threads(value)?.time(device)?,
            name => job.with_value(name, value)?.time(device)?,
        };
        for note in notes {
            if !told.contains(&note) {
                output::message(&format!("note: {}", printable(&note)));
                told.push(note);
            }
        }
        rows.push((
            value,
            Timing {
                ptx: None,
                ..timing
            },
        ));
    }
    if json {
        let row = |(value, timing): &(&str, Timing)| serde_json::json!({"value": sweep.map(|_| value), "runs": timing.runs, "median_ms": timing.median_ms, "min_ms": timing.min_ms, "max_ms": timing.max_ms, "registers": timing.registers});
        let report = serde_json::json!({"device": rows[0].1.device, "driver": rows[0].1.driver, "parameter": sweep.map(|_| name), "timings": rows.iter().map(row).collect::<Vec<_>>()});
        return output::json(&report).map(|()| Status::Fine);
    }
    let (first, longest) = (
        &rows[0].1,
        rows.iter()
            .map(|(_, timing)| timing.median_ms)
            .fold(f64::MIN_POSITIVE, f64::max),
    );
    output::data(|out| {
        writeln!(
            out,
            "live on {}, with no probes: the median after a warm-up, and the range",
            printable(&first.device)
        )?;
        for (value, timing) in &rows {
            let label = if sweep.is_some() {
                printable(&format!("{name} = {value:<7}"))
            } else {
                String::new()
            };
            write!(
                out,
                "{label}{:>9.4} ms  ({:.4} to {:.4} in {} runs)",
                timing.median_ms, timing.min_ms, timing.max_ms, timing.runs
            )?;
            timing
                .registers
                .iter()
                .try_for_each(|registers| write!(out, "  {registers} registers"))?;
            if sweep.is_some() {
                write!(
                    out,
                    "  {:>5.1}× {}",
                    timing.median_ms / first.median_ms,
                    "█".repeat((timing.median_ms / longest * BAR_WIDTH).ceil() as usize)
                )?;
            }
            writeln!(out)?;
        }
        timing_hint(out, first)
    })?;
    Ok(Status::Fine)
}

fn timing_hint(out: &mut dyn std::io::Write, timing: &Timing) -> std::io::Result<()> {
    timing
        .registers
        .iter()
        .try_for_each(|_| writeln!(out, "`--ptx` prints the code that the driver made."))
}
