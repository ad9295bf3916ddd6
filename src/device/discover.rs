//! Finds the devices on this machine, and picks one.

use std::path::{Path, PathBuf};

use super::client::Driver;
use super::client::Patience;
use super::protocol::{Description, Failure, Finished, Reply, Request, Task};
use super::relay::Host;
use crate::source::{self, Error, Result};

const NVIDIA: &str = "libnvidia-opencl.so.1";
const PATIENCE_SECONDS: u64 = 10;

#[derive(Clone)]
pub struct Device {
    host: Host,
    pub description: Description,
    driver: Driver,
    /// Its place in its driver's own list.
    index: usize,
}

impl Device {
    /// The outcome of each task, and what their kernels printed.
    pub(super) fn run(
        &self,
        tasks: Vec<Task>,
        patience: &Patience,
    ) -> Result<(Vec<Result<Finished, Failure>>, String)> {
        let (reply, output) =
            self.host
                .ask(&self.driver, Request::Run(self.index, tasks), patience)?;
        Ok((
            if let Reply::Ran(outcomes) = reply {
                outcomes
            } else {
                Vec::new()
            },
            output,
        ))
    }

    pub fn is_nvidia(&self) -> bool {
        self.description.platform.contains("NVIDIA")
    }
}

/// The drivers that `.icd` files name. Containers often have NVIDIA's without such a file, so it is always tried.
pub fn local_drivers() -> Vec<Driver> {
    if !cfg!(target_os = "linux") {
        return vec![Driver(None)];
    }
    let chosen = std::env::var_os("OCL_ICD_VENDORS")
        .filter(|value| !value.is_empty())
        .map(PathBuf::from);
    let conda = std::env::var_os("CONDA_PREFIX")
        .map(|prefix| Path::new(&prefix).join("etc/OpenCL/vendors"));
    let places: Vec<PathBuf> = chosen.clone().map_or_else(
        || {
            std::iter::once("/etc/OpenCL/vendors".into())
                .chain(conda)
                .collect()
        },
        |place| vec![place],
    );
    let mut files: Vec<PathBuf> = places
        .iter()
        .flat_map(std::fs::read_dir)
        .flatten()
        .flatten()
        .map(|entry| entry.path())
        .chain(places.clone())
        .collect();
    files.retain(|file| file.extension().is_some_and(|ending| ending == "icd"));
    files.sort();
    let mut libraries: Vec<String> = files
        .iter()
        .filter_map(|file| {
            Some(
                std::fs::read_to_string(file)
                    .ok()?
                    .lines()
                    .next()?
                    .trim()
                    .into(),
            )
        })
        .collect();
    libraries.extend(
        std::env::var("OCL_ICD_FILENAMES")
            .unwrap_or_default()
            .split(':')
            .map(String::from),
    );
    if chosen.is_none()
        && !libraries
            .iter()
            .any(|library| library.contains("nvidia-opencl"))
    {
        libraries.push(NVIDIA.into());
    }
    let mut seen = std::collections::HashSet::new();
    libraries
        .into_iter()
        .filter(|library| !library.is_empty() && seen.insert(library.clone()))
        .map(|library| Driver(Some(library)))
        .collect()
}

impl Host {
    /// Every device, GPUs first, and the errors of the drivers that failed.
    pub fn list(&self) -> Result<(Vec<Device>, Vec<Error>)> {
        let drivers = self.drivers()?;
        let answers: Vec<_> = std::thread::scope(|scope| {
            let asked: Vec<_> = drivers
                .iter()
                .map(|driver| {
                    scope.spawn(move || {
                        (
                            driver,
                            self.ask(driver, Request::List, &Patience::seconds(PATIENCE_SECONDS)),
                        )
                    })
                })
                .collect();
            asked
                .into_iter()
                .filter_map(|thread| thread.join().ok())
                .collect()
        });
        let (mut devices, mut errors) = (Vec::new(), Vec::new());
        for (driver, answer) in answers {
            match answer {
                Ok((Reply::Devices(found), _)) => {
                    devices.extend(found.into_iter().enumerate().map(|(index, description)| {
                        Device {
                            description,
                            driver: driver.clone(),
                            host: self.clone(),
                            index,
                        }
                    }));
                }
                Ok(_) => {}
                Err(error) => errors.push(Error::new(
                    &error.diagnostics[0].message,
                    "reinstall that driver, or remove its `.icd` file",
                )),
            }
        }
        // Two `.icd` files may name one driver by different paths.
        let mut seen = std::collections::HashSet::new();
        devices.retain(
            |Device {
                 description: about,
                 index,
                 ..
             }| {
                seen.insert((
                    about.platform.clone(),
                    about.name.clone(),
                    about.driver.clone(),
                    *index,
                ))
            },
        );
        // Intel's runtime gives true masks, so it comes before other CPU drivers.
        devices.sort_by_key(|device| {
            (
                !device.description.is_gpu,
                !device.is_nvidia(),
                !device.description.platform.contains("Intel"),
            )
        });
        Ok((devices, errors))
    }

    /// `wanted` is an index, `auto`, or part of a device's or platform's name.
    pub fn choose(&self, wanted: &str) -> Result<Device> {
        let (devices, _) = self.list()?;
        let machine = if self.is_remote() {
            "the other machine"
        } else {
            "this machine"
        };
        if devices.is_empty() {
            return Err(Error::new(
                format!("there is no OpenCL device on {machine}"),
                format!(
                    "leave out `--device` to use the simulator, or {}",
                    install_advice()
                ),
            ));
        }
        let lower = wanted.to_lowercase();
        let has = |text: &str| text.to_lowercase().contains(&lower);
        let platform = |device: &&Device| {
            has(&device.description.platform.replace(
                "Portable Computing Language",
                "Portable Computing Language (PoCL)",
            ))
        };
        let by_name = || {
            devices
                .iter()
                .find(platform)
                .or(devices.iter().find(|device| {
                    has(&device.description.name)
                        || has(if device.description.is_gpu {
                            "gpu"
                        } else {
                            "cpu"
                        })
                }))
        };
        let found = match wanted.parse::<usize>() {
            _ if lower == "auto" => devices.first(),
            Ok(index) if index < 100 => devices.get(index),
            _ => by_name(),
        };
        found.cloned().ok_or_else(|| {
            let names = devices.iter().enumerate().map(|(index, device)| {
                format!(
                    "{index} ({}, {})",
                    device.description.name, device.description.platform
                )
            });
            Error::new(
                format!("no device matches `{wanted}`"),
                format!("{machine} has {}", source::list(names)),
            )
        })
    }
}

pub fn install_advice() -> &'static str {
    match std::env::consts::OS {
        "linux" => {
            "install your GPU's driver and an OpenCL loader; for the CPU, `sudo apt install pocl-opencl-icd` or `sudo dnf install pocl`"
        }
        "windows" => {
            "install your GPU's driver from its maker, or Intel's CPU Runtime for OpenCL Applications"
        }
        "macos" => "update macOS, which has OpenCL built in",
        _ => "install an OpenCL driver such as PoCL",
    }
}
