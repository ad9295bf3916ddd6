//! Learns what a device can show by running kernels whose answers are known. Extension strings mislead both ways.

use std::path::PathBuf;

use etcetera::BaseStrategy;
use serde::{Deserialize, Serialize};

use super::Device;
use super::client::Patience;
use super::protocol::{Enqueue, Parameter, Task};

const THREADS: u32 = 128;
const PATIENCE_SECONDS: u64 = 60;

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
    /// `None` where a kernel may ask for any width, or there are no warps. 0 where a sub-group is a block's whole row.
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

    pub fn true_masks(&self) -> bool {
        matches!(self.warps, Warps::Ptx | Warps::Ballot)
    }

    /// What comes before a kernel that needs the warp operations.
    pub(super) fn prelude(&self, warp_size: u32) -> String {
        match self.warps {
            Warps::Ptx => include_str!("../../cl/device/nvidia.cl").into(),
            Warps::Ballot => include_str!("../../cl/device/sub_groups.cl").into(),
            warps => {
                let emulation = if warps == Warps::Emulated {
                    include_str!("../../cl/device/emulated.cl")
                } else {
                    ""
                };
                format!(
                    "#define WS_WARP_SIZE {warp_size}\n{}{emulation}",
                    include_str!("../../cl/device/plain.cl")
                )
            }
        }
    }

    /// What goes before `kernel` to get this width.
    pub(super) fn attribute(&self, warp_size: u32) -> String {
        let may_choose = self.width.is_none() && matches!(self.warps, Warps::Ballot | Warps::Basic);
        if may_choose {
            format!("__attribute__((intel_reqd_sub_group_size({warp_size}))) ")
        } else {
            String::new()
        }
    }

    pub(super) fn options(&self) -> String {
        self.standard
            .map_or(String::new(), |major| format!("-cl-std=CL{major}.0"))
    }

    /// A kernel that gives each thread's width, and the mask that every third lane sees in a branch.
    fn test(&self) -> Task {
        let (prelude, width, mask) = match self.warps {
            Warps::Basic => (String::new(), "sub_group_reduce_add(1)", "0"),
            _ => (self.prelude(32), "ws_get_sub_group_size()", "ws_active()"),
        };
        let lane = if self.warps == Warps::Ptx {
            "ws_get_sub_group_local_id()"
        } else {
            "get_sub_group_local_id()"
        };
        let source = format!(
            "{prelude}\n{}kernel void test(global ulong* out) {{
                uint i = get_global_id(0);
                out[2 * i] = {width};
                if ({lane} % 3 == 0) out[2 * i + 1] = {mask};
            }}",
            self.attribute(32)
        );
        let sizes = [THREADS.into(), 1, 1];
        let launch = Enqueue {
            kernel: "test".into(),
            rank: 1,
            global: sizes,
            local: sizes,
            arguments: vec![Parameter::Buffer(0)],
        };
        Task {
            source,
            options: self.options(),
            buffers: vec![vec![0; THREADS as usize * 16]],
            launches: vec![launch],
            ..Task::default()
        }
    }

    /// These abilities with their width filled in, if the test's answer bears them out.
    fn confirm(self, answer: &[u8]) -> Option<Abilities> {
        let words: Vec<u64> = answer
            .as_chunks()
            .0
            .iter()
            .map(|&word| u64::from_le_bytes(word))
            .collect();
        let width = *words.first().filter(|&&width| {
            (1..=THREADS.into()).contains(&width) && (self.width.is_some() || width == 32)
        })?;
        let thirds = (0..width.min(64))
            .step_by(3)
            .fold(0, |mask, lane| mask | 1 << lane);
        let is_right = |(pair, thread): (&[u64], u64)| {
            pair[0] == width
                && (self.warps == Warps::Basic
                    || pair[1] == if thread % width % 3 == 0 { thirds } else { 0 })
        };
        let found = Abilities {
            width: self.width.map(|_| (width % u64::from(THREADS)) as u32),
            ..self
        };
        words.chunks(2).zip(0..).all(is_right).then_some(found)
    }
}

impl Device {
    /// The answer is kept for as long as the driver and warpscope stay the same, since building the tests takes seconds.
    pub fn abilities(&self) -> Abilities {
        if let Some(known) = self.tested() {
            return known;
        }
        let (found, is_certain) = self.examine();
        let path = self.cache_file().filter(|_| is_certain);
        if let (Some(path), Ok(json)) = (path, serde_json::to_vec(&found)) {
            // A cache that cannot be written only costs time.
            let _ = path.parent().map(std::fs::create_dir_all);
            let _ = std::fs::write(path, json);
        }
        found
    }

    /// What an earlier test found.
    pub fn tested(&self) -> Option<Abilities> {
        serde_json::from_slice(&std::fs::read(self.cache_file()?).ok()?).ok()
    }

    /// What the driver's name and claims suggest, for a listing that cannot wait for the tests.
    pub fn expected(&self) -> Warps {
        let claims = |extension: &str| self.description.extensions.contains(extension);
        match self.description.platform.as_str() {
            _ if self.is_nvidia() => Warps::Ptx,
            platform if claims("subgroup_ballot") && !platform.contains("Portable") => {
                Warps::Ballot
            }
            _ if claims("_subgroups") => Warps::Basic,
            _ => Warps::None,
        }
    }

    fn cache_file(&self) -> Option<PathBuf> {
        let about = &self.description;
        let key = format!(
            "{} {} {} {}",
            env!("CARGO_PKG_VERSION"),
            about.platform,
            about.name,
            about.driver
        );
        let name: String = key
            .chars()
            .map(|c| if c.is_ascii_alphanumeric() { c } else { '-' })
            .take(200)
            .collect();
        Some(
            etcetera::choose_base_strategy()
                .ok()?
                .cache_dir()
                .join("warpscope/devices")
                .join(name + ".json"),
        )
    }

    /// Also whether the driver answered at all, without which the verdict is not worth keeping.
    fn examine(&self) -> (Abilities, bool) {
        let (mut candidates, mut answered) = (Vec::new(), false);
        if self.is_nvidia() {
            let independent_threads = self.description.compute_capability >= 70;
            candidates.push(vec![Abilities {
                warps: Warps::Ptx,
                width: Some(32),
                independent_threads,
                standard: None,
            }]);
        }
        for (warps, width) in [
            (Warps::Ballot, None),
            (Warps::Ballot, Some(0)),
            (Warps::Basic, None),
            (Warps::Basic, Some(0)),
        ] {
            candidates.push(
                [Some(3), Some(2)]
                    .map(|standard| Abilities {
                        warps,
                        width,
                        standard,
                        ..Abilities::NONE
                    })
                    .into(),
            );
        }
        for group in candidates {
            // A driver that crashes on one test may still pass the next.
            let Ok((answers, _)) = self.run(
                group.iter().map(Abilities::test).collect(),
                &Patience::seconds(PATIENCE_SECONDS),
            ) else {
                continue;
            };
            answered = true;
            if let Some(found) = group
                .iter()
                .zip(answers)
                .find_map(|(candidate, answer)| candidate.confirm(&answer.ok()?.buffers[0]))
            {
                return (found, true);
            }
        }
        (Abilities::NONE, answered)
    }
}
