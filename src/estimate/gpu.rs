//! The description of a real GPU, which is read from a file in `assets/gpus` or from one that `calibrate` wrote.

use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::arch::Arch;
use crate::engine::Job;
use crate::launch::Request;
use crate::source::{Error, Result, list, read_text};

pub const DEFAULT_GPU: &str = "h100";

const BUILT_IN: [&str; 5] = [
    include_str!("../../assets/gpus/h100.toml"),
    include_str!("../../assets/gpus/h200.toml"),
    include_str!("../../assets/gpus/a100.toml"),
    include_str!("../../assets/gpus/t4.toml"),
    include_str!("../../assets/gpus/rtx4090.toml"),
];
const MAX_MULTIPROCESSORS: u32 = 4096;
/// Every figure of a description lies in this range, so that no time can be infinite.
const FIGURES: std::ops::RangeInclusive<f64> = 1e-6..=1e9;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct GpuModel {
    pub name: String,
    pub title: String,
    pub basis: Basis,
    /// The generation whose limits decide occupancy.
    pub arch: String,
    pub multiprocessors: u32,
    pub clock_mhz: f64,
    pub per_cycle: Rates,
    pub latency_cycles: Latencies,
    pub cache_kib: Caches,
    pub gb_per_second: Bandwidths,
    pub nanoseconds: Delays,
}

/// Where a description's figures come from.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Basis {
    /// Its estimates were held against kernels' times on that hardware.
    Checked,
    /// From micro-benchmarks alone.
    Calibrated,
    /// From its maker's figures.
    Published,
}

/// What one multiprocessor can do in a cycle. Instructions are counted by the warp.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Rates {
    pub issued: f64,
    pub float: f64,
    pub integer: f64,
    pub double: f64,
    pub special: f64,
    pub shuffles: f64,
    /// Of L1 and shared memory together, which are one array of banks.
    pub wavefronts: f64,
    pub constant_reads: f64,
    pub shared_atomics: f64,
    /// What its link to L2 carries.
    pub l2_sectors: f64,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Latencies {
    pub shared: f64,
    pub l1: f64,
    pub l2: f64,
    pub dram: f64,
    pub barrier: f64,
    /// From the end of a block to the first instruction of the one that takes its place.
    pub block_start: f64,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Caches {
    /// With the shared memory that is carved out of it.
    pub l1: f64,
    /// What it holds of data that every multiprocessor reads. Where L2 has two halves, each keeps its own copy.
    pub l2: f64,
}

/// A scattered access takes one sector of each line, and the whole sector counts.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Bandwidths {
    pub dram: f64,
    pub l2_read: f64,
    pub l2_scattered_read: f64,
    pub l2_write: f64,
    pub l2_scattered_write: f64,
    pub l2_atomic: f64,
    pub pinned_copy: f64,
    pub pageable_copy: f64,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Delays {
    /// Of an empty kernel.
    pub launch: f64,
    /// Between the starts of two blocks, anywhere on the GPU.
    pub block: f64,
    /// Between two atomics on one address.
    pub integer_atomic: f64,
    pub float_atomic: f64,
    /// Of the shortest copy between the host and the device.
    pub copy: f64,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Direction {
    ToDevice,
    ToHost,
    OnDevice,
}

#[derive(Debug, thiserror::Error)]
enum GpuError {
    #[error("there is no GPU named `{0}`")]
    UnknownName(String),
    #[error("`{path}` does not describe a GPU: {cause}")]
    BadFile { path: String, cause: FileFault },
    #[error("`{flag}` conflicts with the GPU `{gpu}`, which has {own}")]
    Conflict {
        flag: String,
        gpu: String,
        own: String,
    },
}

#[derive(Debug, thiserror::Error)]
enum FileFault {
    #[error("{}", .0.message())]
    Syntax(#[from] toml::de::Error),
    #[error("there is no architecture named `{0}`")]
    UnknownArch(String),
    #[error("`{0}` is out of range")]
    OutOfRange(String),
}

impl From<GpuError> for Error {
    fn from(error: GpuError) -> Error {
        let remedy = match error {
            GpuError::UnknownName(_) => {
                let names = list(GpuModel::all().map(|gpu| gpu.name));
                format!(
                    "choose from {names}, or give a .toml file that `warpscope calibrate` wrote"
                )
            }
            GpuError::BadFile { .. } => {
                "mend it, or write a new one with `warpscope calibrate`".into()
            }
            GpuError::Conflict { .. } => {
                "leave that flag out, or choose another GPU with `--gpu`".into()
            }
        };
        Error::new(error.to_string(), remedy)
    }
}

impl GpuModel {
    pub fn all() -> impl Iterator<Item = GpuModel> {
        let parse = |text| GpuModel::parse(text).expect("the file is part of the build");
        BUILT_IN.into_iter().map(parse)
    }

    /// Takes `rtx4090`, `RTX 4090` and `rtx-4090` alike, or the path of a `.toml` file.
    pub fn named(name: &str) -> Result<GpuModel> {
        if name.to_lowercase().ends_with(".toml") {
            let text = read_text(Path::new(name))?;
            let path = name.into();
            return Ok(GpuModel::parse(&text).map_err(|cause| GpuError::BadFile { path, cause })?);
        }
        let mut plain = name.to_lowercase();
        plain.retain(char::is_alphanumeric);
        let found = GpuModel::all().find(|gpu| gpu.name == plain);
        Ok(found.ok_or_else(|| GpuError::UnknownName(name.into()))?)
    }

    fn parse(text: &str) -> Result<GpuModel, FileFault> {
        let gpu: GpuModel = toml::from_str(text)?;
        check_figures(&toml::from_str(text)?)?;
        if gpu.multiprocessors > MAX_MULTIPROCESSORS {
            return Err(FileFault::OutOfRange("multiprocessors".into()));
        }
        if Arch::named(&gpu.arch).is_none() {
            return Err(FileFault::UnknownArch(gpu.arch));
        }
        Ok(gpu)
    }

    /// As [`GpuModel::named`] reads it, with three significant digits in each figure.
    pub fn to_toml(&self) -> Result<String> {
        let text = toml::to_string(self).map_err(|_| Error::own_bug())?;
        let mut rounded = String::new();
        for line in text.lines() {
            let figure = line
                .split_once(" = ")
                .filter(|(_, value)| value.contains('.'));
            rounded += &match figure.map(|(key, value)| (key, value.parse::<f64>())) {
                Some((key, Ok(value))) => format!("{key} = {:?}\n", three_digits(value)),
                _ => format!("{line}\n"),
            };
        }
        Ok(rounded)
    }

    /// The built-in GPU of a machine's generation, or else the default one if its warps are as wide.
    pub fn nearest_to(arch: &Arch) -> Option<GpuModel> {
        let mut gpus = Vec::from_iter(GpuModel::all());
        gpus.retain(|gpu| gpu.machine().warp_size == arch.warp_size);
        gpus.sort_by_key(|gpu| gpu.arch != arch.name);
        gpus.into_iter().next()
    }

    /// The machine that the simulator stands in with.
    pub fn machine(&self) -> Arch {
        let mut arch = Arch::named(&self.arch).expect("the name was checked when it was read");
        arch.multiprocessors = self.multiprocessors;
        arch
    }

    /// Whether a driver's name for a device, such as `NVIDIA H100 80GB HBM3`, is of this GPU.
    pub fn describes(&self, device: &str) -> bool {
        let words = Vec::from_iter(device.split([' ', '-']).map(str::to_lowercase));
        let mut runs = words.windows(1).chain(words.windows(2));
        device == self.title || runs.any(|run| run.concat() == self.name)
    }

    /// The same job on this GPU, whatever machine it asked for.
    pub fn adopt(&self, job: &Job) -> Job {
        let mut job = job.clone();
        job.request.arch = Some(self.arch.clone());
        job.request.multiprocessors = Some(self.multiprocessors);
        job.request.warp_size = None;
        job
    }

    /// Makes a request ask for this GPU's machine, unless it asks for another.
    pub fn apply_to(&self, request: &mut Request) -> Result<()> {
        let own = self.machine();
        let conflict = |flag: String, own: String| {
            let gpu = self.name.clone();
            Err(GpuError::Conflict { flag, gpu, own }.into())
        };
        if let Some(name) = &request.arch
            && Arch::named(name).is_none_or(|asked| asked.name != own.name)
        {
            return conflict(
                format!("--arch {name}"),
                format!("the architecture {}", own.name),
            );
        }
        if let Some(count) = request
            .multiprocessors
            .filter(|&count| count != own.multiprocessors)
        {
            return conflict(
                format!("--sms {count}"),
                format!("{} multiprocessors", own.multiprocessors),
            );
        }
        if let Some(lanes) = request.warp_size.filter(|&lanes| lanes != own.warp_size) {
            return conflict(
                format!("--warp-size {lanes}"),
                format!("warps of {}", own.warp_size),
            );
        }
        request.arch = Some(own.name);
        request.multiprocessors = Some(own.multiprocessors);
        Ok(())
    }

    pub fn copy_microseconds(&self, bytes: u64, direction: Direction, is_pinned: bool) -> f64 {
        let rates = &self.gb_per_second;
        let (delay, rate) = match direction {
            // Each byte is both read and written.
            Direction::OnDevice => (self.nanoseconds.launch, rates.dram / 2.0),
            _ if is_pinned => (self.nanoseconds.copy, rates.pinned_copy),
            _ => (self.nanoseconds.copy, rates.pageable_copy),
        };
        (delay + bytes as f64 / rate) / 1000.0
    }

    /// The part of every launch's time that an empty kernel takes too.
    pub fn launch_microseconds(&self) -> f64 {
        self.nanoseconds.launch / 1000.0
    }

    pub fn microseconds(&self, cycles: f64) -> f64 {
        cycles / self.clock_mhz
    }

    pub fn cycles(&self, nanoseconds: f64) -> f64 {
        nanoseconds * self.clock_mhz / 1000.0
    }

    /// The billions of operations in a second if every instruction of a pipe is a fused multiply-add.
    pub fn peak_gflops(&self, instructions_per_cycle: f64) -> f64 {
        let lanes = f64::from(self.multiprocessors * self.machine().warp_size);
        2.0 * instructions_per_cycle * lanes * self.clock_mhz / 1000.0
    }
}

fn three_digits(figure: f64) -> f64 {
    let figure = figure.clamp(*FIGURES.start(), *FIGURES.end());
    format!("{figure:.2e}").parse().unwrap_or(figure)
}

fn check_figures(table: &toml::Table) -> Result<(), FileFault> {
    for (key, value) in table {
        let figure = match value {
            toml::Value::Table(inner) => {
                check_figures(inner)?;
                continue;
            }
            toml::Value::Float(figure) => *figure,
            toml::Value::Integer(figure) => *figure as f64,
            _ => continue,
        };
        if !FIGURES.contains(&figure) {
            return Err(FileFault::OutOfRange(key.clone()));
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_gpu_is_found_however_its_name_is_spelt() {
        for name in ["rtx4090", "RTX 4090", "rtx-4090"] {
            assert_eq!(GpuModel::named(name).unwrap().multiprocessors, 128);
        }
        assert!(GpuModel::named("h1000").is_err());
    }

    #[test]
    fn a_description_is_read_back_as_it_was_written_but_for_rounding() {
        let mut gpu = GpuModel::named("h100").unwrap();
        gpu.clock_mhz = 1976.543;
        gpu.title = "a = 1.5".into();
        let read = GpuModel::parse(&gpu.to_toml().unwrap()).unwrap();
        assert_eq!((read.clock_mhz, read.title), (1980.0, gpu.title));
    }

    #[test]
    fn a_device_is_known_by_whole_words_of_its_name() {
        let describes = |gpu, device| GpuModel::named(gpu).unwrap().describes(device);
        assert!(describes("a100", "NVIDIA A100-SXM4-40GB"));
        assert!(describes("rtx4090", "NVIDIA GeForce RTX 4090"));
        assert!(!describes("t4", "NVIDIA T400"));
    }

    #[test]
    fn only_a_gpu_with_measured_times_claims_to_have_been_checked() {
        for gpu in GpuModel::all() {
            assert_eq!(
                gpu.basis == Basis::Checked,
                ["h100", "h200"].contains(&&*gpu.name)
            );
        }
    }

    #[test]
    fn a_figure_that_would_make_a_time_infinite_is_refused() {
        for figure in ["0", "-1.0", "nan", "inf"] {
            let text = BUILT_IN[0].replace("issued = ", &format!("issued = {figure} #"));
            let fault = GpuModel::parse(&text).unwrap_err();
            assert!(matches!(fault, FileFault::OutOfRange(key) if key == "issued"));
        }
    }

    #[test]
    fn a_gpu_sets_the_machine_unless_another_was_asked_for() {
        let gpu = GpuModel::named("t4").unwrap();
        let mut request = Request::default();
        gpu.apply_to(&mut request).unwrap();
        assert_eq!(request.arch.as_deref(), Some("sm_75"));
        assert_eq!(request.multiprocessors, Some(40));
        assert!(
            GpuModel::named("h100")
                .unwrap()
                .apply_to(&mut request)
                .is_err()
        );
    }

    #[test]
    fn pinned_memory_is_copied_faster_and_the_device_is_faster_still() {
        let gpu = GpuModel::named("h100").unwrap();
        let time = |direction, is_pinned| gpu.copy_microseconds(1 << 28, direction, is_pinned);
        assert!(time(Direction::ToHost, true) < time(Direction::ToDevice, false) / 2.0);
        assert!(time(Direction::OnDevice, false) < time(Direction::ToHost, true) / 10.0);
    }
}
