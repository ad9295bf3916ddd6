//! Launches that have been fitted to a device, and the OpenCL C that it is sent for them.

use super::abilities::{Abilities, Warps};
use super::discover::Device;
use super::error::{DeviceError, DeviceNote, UnmetNeed};
use super::print::{self, Batch, Extra, Target};
use super::support::{WarpUse, check_limits, warp_lack};
use crate::gpu::Argument;
use crate::ir;
use crate::lang::{Dialect, Input};
use crate::source::Result;

const NVIDIA_SUB_GROUP_NAMES: &str = include_str!("../../cl/device/nvidia_names.cl");

pub struct Workload {
    pub batch: Batch,
    /// The device's own, unless its warps are to be emulated.
    pub abilities: Abilities,
    /// Says so if they are.
    pub note: Option<DeviceNote>,
    /// The file that holds the kernels just as they are to run, if there is one.
    pub file: Option<Input>,
    warp_size: u32,
    warp_use: WarpUse,
}

/// A program for a driver to build.
pub struct DeviceSource {
    pub text: String,
    pub options: String,
    /// For each launch, the name of its kernel and the arguments that it takes after its own.
    pub kernels: Vec<(String, Vec<Extra>)>,
}

impl Workload {
    /// For a device that has sub-groups of any width, and no limits.
    pub fn portable(batch: Batch, warp_size: u32) -> Workload {
        Workload {
            warp_use: WarpUse::of(&batch),
            batch,
            abilities: Abilities {
                warps: Warps::Ballot,
                ..Abilities::NONE
            },
            note: None,
            file: None,
            warp_size,
        }
    }

    /// Refuses launches that the device would run differently from the simulator, or not at all.
    pub fn fit(
        batch: Batch,
        warp_size: u32,
        device: &Device,
        abilities: Abilities,
    ) -> Result<Workload> {
        let unsupported = |need| DeviceError::Unsupported {
            device: device.name().into(),
            need,
        };
        let mut workload = Workload {
            abilities,
            ..Workload::portable(batch, warp_size)
        };
        let mut kernels = Vec::new();
        let mut lack = None;
        for launch in &workload.batch.launches {
            kernels.push(launch.module.lowered(launch.kernel)?);
            check_limits(launch, &device.description).map_err(unsupported)?;
            lack = lack.or(warp_lack(
                abilities,
                workload.warp_use,
                launch.shape.block,
                warp_size,
            ));
        }
        let Some(lack) = lack else {
            return Ok(workload);
        };
        // The emulation waits at barriers, which every thread of a block must reach.
        if !kernels
            .iter()
            .all(|kernel| ir::warp_calls_are_block_wide(kernel))
        {
            return Err(unsupported(UnmetNeed::Warps(lack)).into());
        }
        workload.abilities = Abilities {
            warps: Warps::Emulated,
            independent_threads: abilities.independent_threads,
            ..Abilities::NONE
        };
        workload.note = Some(DeviceNote::WarpsEmulated {
            device: device.name().into(),
            lack,
            warp_size,
        });
        Ok(workload)
    }

    /// The text that a device is sent first.
    pub fn source(&self, with_probes: bool) -> Result<String> {
        match self.own_text() {
            Some(own) if !with_probes => Ok(own.text),
            _ => Ok(self.printed(with_probes)?.text),
        }
    }

    /// The kernels as warpscope's printer renders them.
    pub(super) fn printed(&self, with_probes: bool) -> Result<DeviceSource> {
        let needs_warps = with_probes || self.warp_use.any() || self.abilities.warps == Warps::Ptx;
        let abilities = if needs_warps {
            self.abilities
        } else {
            Abilities::NONE
        };
        let target = Target {
            prelude: abilities.prelude(self.warp_size),
            attribute: abilities.attribute(self.warp_size),
            options: abilities.build_options(),
            probes: with_probes,
            warps: abilities.warps,
        };
        let module = &self.batch.launches[0].module;
        let printed =
            print::print_batch(&self.batch, &target).map_err(|cause| module.error(cause))?;
        Ok(DeviceSource {
            text: printed.source,
            options: target.options,
            kernels: printed.kernels,
        })
    }

    /// An OpenCL kernel is built from the user's own text where it can be, so that the device checks our compiler too.
    pub(super) fn own_text(&self) -> Option<DeviceSource> {
        let file = self.file.as_ref().filter(|_| self.can_use_own_text())?;
        let mut text = String::new();
        let mut options = String::new();
        if self.warp_use.any() {
            text = self.sub_group_preamble();
            options = self.abilities.build_options();
        }
        for define in &file.defines {
            let (name, value) = define.split_once('=').unwrap_or((define, "1"));
            text += &format!("#define {name} {value}\n");
        }
        let code = file.text.replace(is_unusual_space, " ");
        text += &format!("#line 1 {:?}\n{code}\n", file.name);
        options += &include_options(file);

        let mut kernels = Vec::new();
        for launch in &self.batch.launches {
            kernels.push((launch.function().name.to_string(), Vec::new()));
        }
        Some(DeviceSource {
            text,
            options,
            kernels,
        })
    }

    fn can_use_own_text(&self) -> bool {
        let launches = &self.batch.launches;
        let is_opencl = launches[0].module.program.dialect == Dialect::OpenCl;
        let arguments = launches.iter().flat_map(|launch| &launch.arguments);
        let mut targets = arguments.flat_map(Argument::targets);
        let has_offsets = targets.any(|(_, _, skipped_bytes)| skipped_bytes > 0);
        let only_queries = self.warp_use.queries && !self.warp_use.calls_functions;
        let needs_our_warps = self.abilities.warps == Warps::Emulated
            || (only_queries && !self.abilities.true_masks());
        is_opencl && self.batch.set_variables.is_empty() && !has_offsets && !needs_our_warps
    }

    /// What makes the sub-group functions in the user's own text work, and at the right width.
    fn sub_group_preamble(&self) -> String {
        if self.abilities.warps == Warps::Ptx {
            let prelude = self.abilities.prelude(self.warp_size);
            return [print::EXTENSIONS, &prelude, NVIDIA_SUB_GROUP_NAMES].concat();
        }
        let attribute = self.abilities.attribute(self.warp_size);
        format!("#define __kernel {attribute}__kernel\n#define kernel __kernel\n")
    }
}

/// Text from a web page has these, and a driver would not take them.
fn is_unusual_space(c: char) -> bool {
    let has_no_width = matches!(c, '\u{200B}' | '\u{FEFF}');
    has_no_width || (c.is_whitespace() && !c.is_ascii())
}

fn include_options(file: &Input) -> String {
    // Some drivers stumble over a folder's name, so the file's own is named only where it may be needed.
    let own_folder = file.folder.iter().filter(|_| file.text.contains("include"));
    let mut options = String::new();
    for folder in own_folder.chain(&file.include_folders) {
        let Ok(folder) = std::path::absolute(folder.join(".")) else {
            continue;
        };
        let folder = folder.display().to_string();
        let quote = if folder.contains(' ') { "\"" } else { "" };
        options += &format!(" -I {quote}{folder}{quote}");
    }
    options
}
