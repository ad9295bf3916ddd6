//! Learns a device's abilities by running kernels whose answers are known. Extension strings mislead both ways.

use std::path::PathBuf;

use etcetera::BaseStrategy;

use super::abilities::{Abilities, Warps};
use super::discover::{Device, OpenDevice};
use super::error::DeviceError;
use super::patience::Patience;
use super::protocol::{Build, BuildCache, Enqueue, Parameter, Position, Work};
use crate::source::{make_folder, write_whole};

const TEST_THREADS: u64 = 128;
const USUAL_WIDTH: u32 = 32;
/// A driver that ignores what it is asked for may happen to have the usual width, so it is asked for two.
const ASKED_WIDTHS: [u32; 2] = [USUAL_WIDTH, 16];
const TEST_SECONDS: u64 = 60;
/// Each thread writes its warp's width, and a mask.
const ANSWER_BYTES: u64 = 16 * TEST_THREADS;
const FIRST_WITH_INDEPENDENT_THREADS: u32 = 70;
const MOST_FILE_NAME_CHARS: usize = 200;

impl Device {
    /// The answer is kept for as long as the driver and warpscope stay the same, since building the tests takes seconds.
    pub fn abilities(&self) -> Abilities {
        if let Some(known) = self.tested() {
            return known;
        }
        let Some(found) = self.run_tests() else {
            return Abilities::NONE;
        };
        // A cache that cannot be written only costs time.
        let _ = self.remember(found);
        found
    }

    /// What an earlier test found.
    pub fn tested(&self) -> Option<Abilities> {
        let json = std::fs::read(self.cache_file()?).ok()?;
        serde_json::from_slice(&json).ok()
    }

    /// What the driver's name and claims suggest, for a listing that cannot wait for the tests.
    pub fn expected(&self) -> Warps {
        let claims = |extension: &str| self.description.extensions.contains(extension);
        // PoCL claims a ballot that does not give true masks.
        let is_pocl = self.description.platform.contains("Portable");
        if self.is_nvidia() {
            Warps::Ptx
        } else if claims("subgroup_ballot") && !is_pocl {
            Warps::Ballot
        } else if claims("_subgroups") {
            Warps::Basic
        } else {
            Warps::None
        }
    }

    fn remember(&self, abilities: Abilities) -> Option<()> {
        let path = self.cache_file()?;
        make_folder(path.parent()?).ok()?;
        write_whole(&path, &serde_json::to_vec(&abilities).ok()?).ok()
    }

    fn cache_file(&self) -> Option<PathBuf> {
        let about = &self.description;
        let version = env!("CARGO_PKG_VERSION");
        let key = format!(
            "{version} {} {} {}",
            about.platform, about.name, about.driver
        );
        let mut name = key.replace(|c: char| !c.is_ascii_alphanumeric(), "-");
        name.truncate(MOST_FILE_NAME_CHARS);
        let cache = etcetera::choose_base_strategy().ok()?.cache_dir();
        Some(cache.join("warpscope/devices").join(name + ".json"))
    }

    /// `None` if the driver never answered, which is no verdict to keep.
    fn run_tests(&self) -> Option<Abilities> {
        let mut verdict = None;
        for candidate in self.candidates() {
            match self.try_candidate(candidate) {
                Ok(Some(found)) => return Some(found),
                Ok(None) | Err(DeviceError::Refused { .. }) => {}
                Err(_) => continue,
            }
            verdict = Some(Abilities::NONE);
        }
        verdict
    }

    /// Each candidate has a worker of its own, since a driver that crashes on one may still pass the next.
    fn try_candidate(&self, candidate: Abilities) -> Result<Option<Abilities>, DeviceError> {
        let mut device = self.open(BuildCache::Used, Patience::seconds(TEST_SECONDS))?;
        let mut found = None;
        for width in ASKED_WIDTHS {
            found = confirm(candidate, width, &run_test(&mut device, candidate, width)?);
            if found.is_none() || candidate.width.is_some() {
                break;
            }
        }
        Ok(found)
    }

    /// The best first. One with a width stands for a device that chooses its own.
    fn candidates(&self) -> Vec<Abilities> {
        let mut candidates = Vec::new();
        if self.is_nvidia() {
            let capability = self.description.compute_capability;
            candidates.push(Abilities {
                warps: Warps::Ptx,
                width: Some(USUAL_WIDTH),
                independent_threads: capability >= FIRST_WITH_INDEPENDENT_THREADS,
                standard: None,
            });
        }
        for warps in [Warps::Ballot, Warps::Basic] {
            for width in [None, Some(Abilities::WHOLE_ROW)] {
                for standard in [Some(3), Some(2)] {
                    candidates.push(Abilities {
                        warps,
                        width,
                        standard,
                        ..Abilities::NONE
                    });
                }
            }
        }
        candidates
    }
}

/// A kernel that gives each thread's width, and the mask that every third lane sees in a branch.
fn test_source(candidate: Abilities, asked_width: u32) -> String {
    let mut prelude = candidate.prelude(asked_width);
    let mut width = "ws_get_sub_group_size()";
    let mut mask = "ws_active()";
    let mut lane = "get_sub_group_local_id()";
    if candidate.warps == Warps::Basic {
        prelude.clear();
        width = "sub_group_reduce_add(1)";
        mask = "0";
    } else if candidate.warps == Warps::Ptx {
        lane = "ws_get_sub_group_local_id()";
    }
    let attribute = candidate.attribute(asked_width);
    format!(
        "{prelude}
        {attribute}kernel void test(global ulong* out) {{
            uint i = get_global_id(0);
            out[2 * i] = {width};
            if ({lane} % 3 == 0) out[2 * i + 1] = {mask};
        }}"
    )
}

fn run_test(
    device: &mut OpenDevice,
    candidate: Abilities,
    asked_width: u32,
) -> Result<Vec<u64>, DeviceError> {
    let built = device.build(Build {
        source: test_source(candidate, asked_width),
        options: candidate.build_options(),
        wants_ptx: false,
    })?;
    let buffer = 0;
    device.perform(Work::Allocate {
        buffer,
        length: ANSWER_BYTES,
        bytes: Vec::new(),
    })?;
    device.perform(Work::Launch(Enqueue {
        program: built.program,
        kernel: "test".into(),
        rank: 1,
        global: [TEST_THREADS, 1, 1],
        local: [TEST_THREADS, 1, 1],
        arguments: vec![Parameter::Buffer(buffer)],
    }))?;
    let bytes = device.read(Position { buffer, offset: 0 }, ANSWER_BYTES)?;
    let (words, _) = bytes.as_chunks();
    Ok(words.iter().map(|&word| u64::from_le_bytes(word)).collect())
}

/// The candidate with its width filled in, if the test's answer bears it out.
fn confirm(candidate: Abilities, asked_width: u32, answer: &[u64]) -> Option<Abilities> {
    let width = *answer.first()?;
    let was_asked_for = candidate.width.is_none();
    if !(1..=TEST_THREADS).contains(&width) || (was_asked_for && width != u64::from(asked_width)) {
        return None;
    }
    let thirds = (0..width.min(64)).step_by(3);
    let mask_of_thirds: u64 = thirds.map(|lane| 1 << lane).sum();
    let (pairs, _) = answer.as_chunks();
    for (&[own_width, mask], thread) in pairs.iter().zip(0..) {
        let is_in_branch = thread % width % 3 == 0;
        let right_mask = if is_in_branch { mask_of_thirds } else { 0 };
        let has_wrong_mask = candidate.warps != Warps::Basic && mask != right_mask;
        if own_width != width || has_wrong_mask {
            return None;
        }
    }
    let own_width = if width == TEST_THREADS {
        Abilities::WHOLE_ROW
    } else {
        width as u32
    };
    Some(Abilities {
        width: (!was_asked_for).then_some(own_width),
        ..candidate
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    const BALLOT_OF_OWN_WIDTH: Abilities = Abilities {
        warps: Warps::Ballot,
        width: Some(Abilities::WHOLE_ROW),
        ..Abilities::NONE
    };

    /// The answer of a device with sub-groups of 8, whose ballot gives `mask` in the branch.
    fn answer(mask: u64) -> Vec<u64> {
        let pair = |thread: u64| {
            [
                8,
                if (thread % 8).is_multiple_of(3) {
                    mask
                } else {
                    0
                },
            ]
        };
        (0..TEST_THREADS).flat_map(pair).collect()
    }

    #[test]
    fn a_ballot_must_name_only_the_lanes_in_the_branch() {
        let found = confirm(BALLOT_OF_OWN_WIDTH, 32, &answer(0b0100_1001));
        assert_eq!(found.unwrap().width, Some(8));
        assert!(confirm(BALLOT_OF_OWN_WIDTH, 32, &answer(0xFF)).is_none());
    }

    #[test]
    fn a_width_that_was_asked_for_must_be_given() {
        let asking = Abilities {
            width: None,
            ..BALLOT_OF_OWN_WIDTH
        };
        assert!(confirm(asking, 32, &answer(0b0100_1001)).is_none());
        assert!(confirm(asking, 8, &answer(0b0100_1001)).is_some());
    }
}
