//! Builds a lesson's whole program with NVIDIA's own compiler, and records what it prints on a real GPU.

use std::process::Command;

use super::timings::Measurement;
use crate::engine::Timing;
use crate::lang::Input;
use crate::lesson::program::{ProgramError, ProgramFolder, first_error, printed_milliseconds};
use crate::source::{Error, Result};

const BINARY: &str = "program";
/// How often a program that prints a time is run.
const TIMED_RUNS: usize = 3;

pub struct NativeProgram(ProgramFolder);

impl NativeProgram {
    pub fn build(input: &Input) -> Result<NativeProgram> {
        let folder = ProgramFolder::of(input)?;
        let mut nvcc = Command::new("nvcc");
        nvcc.args(["-arch=native", "-o", BINARY]);
        let mut nvcc = folder.building(nvcc);
        let built = nvcc.output().map_err(ProgramError::of_starting(&nvcc))?;
        if !built.status.success() {
            let messages = String::from_utf8_lossy(&built.stderr);
            return Err(ProgramError::DoesNotBuild(first_error(&messages).into()).into_error());
        }
        Ok(NativeProgram(folder))
    }

    /// What the run with the middle time printed.
    pub fn measure(&self) -> Result<Measurement> {
        let mut runs = vec![self.run()?];
        while runs[0].0 > 0.0 && runs.len() < TIMED_RUNS {
            runs.push(self.run()?);
        }
        runs.sort_by(|(one, _), (other, _)| one.total_cmp(other));
        let (median_ms, printed) = runs[runs.len() / 2].clone();
        let (device, driver) = gpu_and_driver()?;
        let timing = Timing {
            device,
            driver,
            date: jiff::Timestamp::now().strftime("%Y-%m-%d").to_string(),
            runs: runs.len(),
            median_ms,
            min_ms: runs[0].0,
            max_ms: runs[runs.len() - 1].0,
            registers: None,
            ptx: None,
        };
        Ok(Measurement {
            timing,
            printed: Some(printed),
        })
    }

    /// The time that it printed, or else 0, and all that it printed.
    fn run(&self) -> Result<(f64, String)> {
        let mut program = Command::new(self.0.path_of(BINARY));
        // Otherwise a kernel is loaded by its first launch, inside the time that is measured.
        program.env("CUDA_MODULE_LOADING", "EAGER");
        let printed = output_of(program)?;
        Ok((printed_milliseconds(&printed).unwrap_or(0.0), printed))
    }
}

fn gpu_and_driver() -> Result<(String, String)> {
    let mut query = Command::new("nvidia-smi");
    query.args([
        "--id=0",
        "--query-gpu=name,driver_version",
        "--format=csv,noheader",
    ]);
    let answer = output_of(query)?;
    let Some((gpu, driver)) = answer.trim().rsplit_once(", ") else {
        return Err(Error::new(
            "`nvidia-smi` names no GPU",
            "record on a machine with an NVIDIA GPU",
        ));
    };
    Ok((gpu.into(), driver.into()))
}

fn output_of(mut command: Command) -> Result<String> {
    let output = command
        .output()
        .map_err(ProgramError::of_starting(&command))?;
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}
