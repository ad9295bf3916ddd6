//! Stands in for a timing that no GPU has recorded, with one that says that it is an estimate.

use std::collections::BTreeMap;
use std::sync::{Mutex, PoisonError};

use super::store::recorded_program;
use super::timings::Measurement;
use crate::engine::{Job, Timing};
use crate::estimate::{DEFAULT_GPU, GpuModel, estimate_job};
use crate::lesson::program::printed_milliseconds;
use crate::source::Result;

/// By the command and the kernel's text. Every turn of a knob asks for all its values again.
static KNOWN: Mutex<BTreeMap<(String, String), Timing>> = Mutex::new(BTreeMap::new());

pub fn of_kernel(job: &Job) -> Result<Measurement> {
    let known = || KNOWN.lock().unwrap_or_else(PoisonError::into_inner);
    let key = (job.command(""), job.input.text.clone());
    let found = known().get(&key).cloned();
    let timing = match found {
        Some(timing) => timing,
        None => {
            let estimate = estimate_job(&GpuModel::named(DEFAULT_GPU)?, job)?;
            let registers = estimate.launches.last().map(|launch| launch.registers);
            timing_of_no_runs(estimate.microseconds / 1000.0, registers)
        }
    };
    known().insert(key, timing.clone());
    Ok(Measurement {
        timing,
        printed: None,
    })
}

/// What it printed under `exec`, where its events' times are estimates.
pub fn of_program(job: &Job) -> Option<Measurement> {
    let output = recorded_program(job)?.output;
    Some(Measurement {
        timing: timing_of_no_runs(printed_milliseconds(&output).unwrap_or(0.0), None),
        printed: Some(output),
    })
}

/// The device's name says that it is an estimate, wherever a lesson's text quotes it.
fn timing_of_no_runs(milliseconds: f64, registers: Option<u32>) -> Timing {
    Timing {
        device: format!("{} (estimated)", DEFAULT_GPU.to_uppercase()),
        driver: String::new(),
        date: String::new(),
        runs: 0,
        median_ms: milliseconds,
        min_ms: milliseconds,
        max_ms: milliseconds,
        registers,
        ptx: None,
    }
}
