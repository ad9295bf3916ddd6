//! The cases in `tests/cases`, whose buffers and masks were recorded on real devices.

use std::collections::BTreeMap;

use serde_json::json;

use crate::support::json::{integer, string};
use crate::support::twins::marked_lines;
use crate::support::{
    assert_recorded_buffers, cases, correct_cases, read, recording, require_device, warpscope,
};

/// The cases that need threads to wait for each other, or to leave before a barrier, which no CPU device allows.
const NEED_A_GPU: [&str; 4] = ["spin_lock", "grid_barrier", "sync_across", "return_before"];
/// The cases whose warp functions cannot be emulated.
const NEED_SUB_GROUPS: [&str; 3] = ["sub_groups", "warp_primitives", "templates"];

/// Compares the masks on the lines that end in `// probe`, by block, warp and line, in any order.
fn assert_recorded_masks(case: &str, flags: &[&str]) {
    let probed_lines = marked_lines(&read(case), "// probe");
    let arguments = [&["trace", case, "--json"], flags].concat();
    let mut masks: BTreeMap<String, Vec<String>> = BTreeMap::new();
    for step in warpscope(&arguments).exits(0).json_lines() {
        if probed_lines.contains(&integer(&step["line"])) {
            let key = format!("{}/{}/{}", step["block"], step["warp"], step["line"]);
            let mask = string(&step["mask"]).to_string();
            masks.entry(key).or_default().push(mask);
        }
    }
    for list in masks.values_mut() {
        list.sort();
    }
    assert_eq!(json!(masks), recording(case)["masks"], "{case}");
}

fn assert_recorded_buffers_and_masks(flags: &[&str]) {
    for case in correct_cases() {
        let arguments = [&["run", &case, "--json"], flags].concat();
        assert_recorded_buffers(&case, warpscope(&arguments));
    }
    for case in cases("masks") {
        assert_recorded_masks(&case, flags);
    }
}

/// Each case gives the right buffers, or is one of `may_refuse` and is refused for something that the device lacks.
fn assert_right_or_refused(device: &str, may_refuse: &[&str]) {
    require_device(device);
    for case in correct_cases() {
        let ran = warpscope(&["run", &case, "--json", "--device", device]);
        if ran.status == 2 && may_refuse.iter().any(|name| case.contains(name)) {
            ran.says(" has no ");
        } else {
            assert_recorded_buffers(&case, ran);
        }
    }
}

#[test]
fn the_simulator_gives_what_the_h200_gave() {
    assert_recorded_buffers_and_masks(&[]);
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn an_nvidia_gpu_gives_the_same() {
    require_device("nvidia");
    assert_recorded_buffers_and_masks(&["--device", "nvidia"]);
}

#[test]
#[ignore = "needs Intel's CPU runtime"]
fn intels_runtime_gives_true_masks_in_one_dimension() {
    require_device("intel");
    for case in cases("masks") {
        if !case.contains("3d") {
            assert_recorded_masks(&case, &["--device", "intel"]);
        }
    }
}

#[test]
#[ignore = "needs Intel's CPU runtime"]
fn intels_runtime_is_right_or_refuses() {
    assert_right_or_refused("intel", &NEED_A_GPU);
}

#[test]
#[ignore = "needs PoCL"]
fn pocl_is_right_or_refuses() {
    let may_refuse = [&NEED_A_GPU[..], &NEED_SUB_GROUPS].concat();
    assert_right_or_refused("pocl", &may_refuse);
}
