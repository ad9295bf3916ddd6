//! What a device's warps can do, and the OpenCL C that makes use of it.

use serde::{Deserialize, Serialize};

const NVIDIA_WARPS: &str = include_str!("../../cl/device/nvidia.cl");
const SUB_GROUP_WARPS: &str = include_str!("../../cl/device/sub_groups.cl");
const PLAIN_WARPS: &str = include_str!("../../cl/device/plain.cl");
const EMULATED_WARPS: &str = include_str!("../../cl/device/emulated.cl");

/// How a device's threads work together below the block.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Warps {
    /// NVIDIA's, through inline PTX.
    Ptx,
    /// Sub-groups with a ballot that gives true masks.
    Ballot,
    /// Sub-groups with only the functions that need every lane.
    Basic,
    /// Through local memory, where the kernel allows it. No device has this by itself.
    Emulated,
    None,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Abilities {
    pub warps: Warps,
    /// `None` where a kernel may ask for any width, or there are no warps. It may be [`Abilities::WHOLE_ROW`].
    pub width: Option<u32>,
    /// Whether lanes can wait for each other.
    pub independent_threads: bool,
    /// The major version of OpenCL C to ask for, to get sub-groups.
    pub standard: Option<u8>,
}

impl Abilities {
    pub const NONE: Abilities = Abilities {
        warps: Warps::None,
        width: None,
        independent_threads: false,
        standard: None,
    };

    /// The width of sub-groups that are as long as a block's row, whatever that is.
    pub const WHOLE_ROW: u32 = 0;

    pub fn true_masks(&self) -> bool {
        matches!(self.warps, Warps::Ptx | Warps::Ballot)
    }

    /// What comes before a kernel that needs the warp operations.
    pub(super) fn prelude(&self, warp_size: u32) -> String {
        let plain = || format!("#define WS_WARP_SIZE {warp_size}\n{PLAIN_WARPS}");
        match self.warps {
            Warps::Ptx => NVIDIA_WARPS.into(),
            Warps::Ballot => SUB_GROUP_WARPS.into(),
            Warps::Emulated => plain() + EMULATED_WARPS,
            Warps::Basic | Warps::None => plain(),
        }
    }

    /// What goes before `kernel` to get this width.
    pub(super) fn attribute(&self, warp_size: u32) -> String {
        let has_sub_groups = matches!(self.warps, Warps::Ballot | Warps::Basic);
        if has_sub_groups && self.width.is_none() {
            format!("__attribute__((intel_reqd_sub_group_size({warp_size}))) ")
        } else {
            String::new()
        }
    }

    pub(super) fn build_options(&self) -> String {
        match self.standard {
            Some(major) => format!("-cl-std=CL{major}.0"),
            None => String::new(),
        }
    }
}
