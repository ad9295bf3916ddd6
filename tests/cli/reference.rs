//! The cases in `tests/cases`, whose buffers and masks were recorded on real devices.

use std::collections::BTreeMap;

use serde_json::Value;

use crate::support::{Ran, cases, has_device, warpscope};

fn expected(case: &str) -> Value {
    serde_json::from_slice(
        &std::fs::read(std::path::Path::new(case).with_extension("json")).unwrap(),
    )
    .unwrap()
}

pub fn assert_buffers(case: &str, ran: Ran) {
    let ran = ran.exits(0);
    for (name, values) in expected(case)["buffers"].as_object().unwrap() {
        let (values, found) = (
            values.as_array().unwrap(),
            ran.json()["buffers"][name].as_array().unwrap().clone(),
        );
        assert_eq!(values.len(), found.len(), "{case}: {name}");
        for (index, (want, got)) in values.iter().zip(&found).enumerate() {
            let is_close = want.is_f64()
                && (want.as_f64().unwrap() - got.as_f64().unwrap()).abs()
                    <= 1e-5f64.max(1e-4 * want.as_f64().unwrap().abs());
            assert!(
                want == got || is_close,
                "{case}: {name}[{index}] is {got}, not {want}"
            );
        }
    }
}

fn assert_masks(case: &str, flags: &[&str]) {
    let text = std::fs::read_to_string(case).unwrap();
    let probes: Vec<u64> = text
        .lines()
        .zip(1..)
        .filter(|(line, _)| line.ends_with("// probe"))
        .map(|(_, number)| number)
        .collect();
    let mut found: BTreeMap<String, Vec<String>> = BTreeMap::new();
    for step in warpscope(&[&["trace", case, "--json"], flags].concat())
        .exits(0)
        .json_lines()
    {
        if probes.contains(&step["line"].as_u64().unwrap()) {
            found
                .entry(format!(
                    "{}/{}/{}",
                    step["block"], step["warp"], step["line"]
                ))
                .or_default()
                .push(step["mask"].as_str().unwrap().into());
        }
    }
    found.values_mut().for_each(|masks| masks.sort());
    assert_eq!(
        serde_json::to_value(found).unwrap(),
        expected(case)["masks"],
        "{case}"
    );
}

fn assert_all(flags: &[&str]) {
    for case in [cases("masks"), cases("results")].concat() {
        assert_buffers(
            &case,
            warpscope(&[&["run", &case, "--json"], flags].concat()),
        );
    }
    cases("masks")
        .iter()
        .for_each(|case| assert_masks(case, flags));
}

/// Each case gives the right buffers, or is refused for something that the device lacks.
fn assert_right_or_refused(device: &str, may_refuse: &[&str]) {
    for case in [cases("masks"), cases("results")].concat() {
        let ran = warpscope(&["run", &case, "--json", "--device", device]);
        if ran.status == 2 && may_refuse.iter().any(|name| case.contains(name)) {
            ran.says(" has no ");
        } else {
            assert_buffers(&case, ran);
        }
    }
}

#[test]
fn the_simulator_gives_what_the_h200_gave() {
    assert_all(&[]);
}

#[test]
fn an_nvidia_gpu_gives_the_same() {
    if has_device("nvidia") {
        assert_all(&["--device", "nvidia"]);
    }
}

#[test]
fn intels_runtime_gives_true_masks_in_one_dimension() {
    if has_device("intel") {
        cases("masks")
            .iter()
            .filter(|case| !case.contains("3d"))
            .for_each(|case| assert_masks(case, &["--device", "intel"]));
    }
}

#[test]
fn intels_runtime_is_right_or_refuses() {
    if has_device("intel") {
        assert_right_or_refused(
            "intel",
            &["spin_lock", "grid_barrier", "sync_across", "return_before"],
        );
    }
}

#[test]
fn pocl_is_right_or_refuses() {
    if has_device("pocl") {
        assert_right_or_refused(
            "pocl",
            &[
                "spin_lock",
                "grid_barrier",
                "sync_across",
                "return_before",
                "sub_groups",
                "warp_primitives",
                "templates",
            ],
        );
    }
}
