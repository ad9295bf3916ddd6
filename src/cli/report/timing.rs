//! Shows how long a kernel took on a device: one timing, or one for each value of a sweep.

use std::io::{self, Write};

use serde_json::{Value, json};

use crate::engine::Timing;
use crate::source::printable;

/// The length of the bar of a sweep's slowest value.
const BAR_WIDTH: f64 = 24.0;

pub fn write_text(out: &mut dyn Write, timing: &Timing) -> io::Result<()> {
    write_heading(out, timing)?;
    writeln!(out, "{}", describe(timing))?;
    write_ptx_hint(out, timing)
}

pub fn to_json(timing: &Timing) -> Value {
    report_json(timing, None, vec![timing_json(timing, None)])
}

pub struct SweepTimings<'a> {
    /// The argument, macro or size that was varied.
    pub parameter: &'a str,
    /// There is at least one.
    pub timings: Vec<TimedValue<'a>>,
}

pub struct TimedValue<'a> {
    pub value: &'a str,
    pub timing: Timing,
}

impl SweepTimings<'_> {
    pub fn write_text(&self, out: &mut dyn Write) -> io::Result<()> {
        let first = &self.timings[0].timing;
        let medians = self.timings.iter().map(|each| each.timing.median_ms);
        let slowest_ms = medians.fold(f64::MIN_POSITIVE, f64::max);
        write_heading(out, first)?;
        for TimedValue { value, timing } in &self.timings {
            let label = printable(&format!("{} = {value:<7}", self.parameter));
            let slowdown = timing.median_ms / first.median_ms;
            let bar_length = (timing.median_ms / slowest_ms * BAR_WIDTH).ceil();
            let bar = "█".repeat(bar_length as usize);
            writeln!(out, "{label}{}  {slowdown:>5.1}× {bar}", describe(timing))?;
        }
        write_ptx_hint(out, first)
    }

    pub fn to_json(&self) -> Value {
        let mut timings = Vec::new();
        for TimedValue { value, timing } in &self.timings {
            timings.push(timing_json(timing, Some(value)));
        }
        report_json(&self.timings[0].timing, Some(self.parameter), timings)
    }
}

fn write_heading(out: &mut dyn Write, timing: &Timing) -> io::Result<()> {
    let device = printable(&timing.device);
    writeln!(
        out,
        "live on {device}, with no probes: the median after a warm-up, and the range"
    )
}

fn describe(timing: &Timing) -> String {
    let mut text = format!(
        "{:>9.4} ms  ({:.4} to {:.4} in {} runs)",
        timing.median_ms, timing.min_ms, timing.max_ms, timing.runs
    );
    if let Some(registers) = timing.registers {
        text += &format!("  {registers} registers");
    }
    text
}

/// Only NVIDIA's driver counts registers, and only it has PTX to show.
fn write_ptx_hint(out: &mut dyn Write, timing: &Timing) -> io::Result<()> {
    if timing.registers.is_some() {
        writeln!(out, "`--ptx` prints the code that the driver made.")?;
    }
    Ok(())
}

fn report_json(first: &Timing, parameter: Option<&str>, timings: Vec<Value>) -> Value {
    json!({
        "device": first.device,
        "driver": first.driver,
        "parameter": parameter,
        "timings": timings,
    })
}

fn timing_json(timing: &Timing, value: Option<&str>) -> Value {
    json!({
        "value": value,
        "runs": timing.runs,
        "median_ms": timing.median_ms,
        "min_ms": timing.min_ms,
        "max_ms": timing.max_ms,
        "registers": timing.registers,
    })
}
