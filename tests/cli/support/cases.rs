//! The project's own files, and the reference cases in `tests/cases` with what real devices gave for them.

use std::fs;
use std::path::Path;

use serde_json::Value;

use super::json::{array, number};
use super::process::Ran;

const RELATIVE_TOLERANCE: f64 = 1e-4;
const ABSOLUTE_TOLERANCE: f64 = 1e-5;

pub fn project_path(name: &str) -> String {
    format!("{}/{name}", env!("CARGO_MANIFEST_DIR"))
}

pub fn read(path: impl AsRef<Path>) -> String {
    fs::read_to_string(path).unwrap()
}

/// The path of a file in `tests/cases`.
pub fn case(name: &str) -> String {
    project_path(&format!("tests/cases/{name}"))
}

/// The paths of the kernels in one folder of `tests/cases`.
pub fn cases(folder: &str) -> Vec<String> {
    let mut paths = Vec::new();
    for entry in fs::read_dir(case(folder)).unwrap() {
        let path = entry.unwrap().path().display().to_string();
        if !path.ends_with(".json") {
            paths.push(path);
        }
    }
    paths.sort();
    assert!(!paths.is_empty());
    paths
}

/// The kernels that have no fault, and whose buffers were recorded.
pub fn correct_cases() -> Vec<String> {
    [cases("masks"), cases("results")].concat()
}

/// The buffers and masks that a real device gave for `case`.
pub fn recording(case: &str) -> Value {
    let text = read(Path::new(case).with_extension("json"));
    serde_json::from_str(&text).unwrap()
}

/// Asserts that `run --json` succeeded, and gave the buffers that were recorded for `case`.
#[track_caller]
pub fn assert_recorded_buffers(case: &str, ran: Ran) {
    let report = ran.exits(0).json();
    for (name, recorded) in recording(case)["buffers"].as_object().unwrap() {
        let recorded = array(recorded);
        let found = array(&report["buffers"][name]);
        assert_eq!(recorded.len(), found.len(), "{case}: {name}");
        for (index, (want, got)) in recorded.iter().zip(found).enumerate() {
            let is_right = want == got || (want.is_f64() && is_close(number(want), number(got)));
            assert!(is_right, "{case}: {name}[{index}] is {got}, not {want}");
        }
    }
}

fn is_close(want: f64, got: f64) -> bool {
    let tolerance = ABSOLUTE_TOLERANCE.max(RELATIVE_TOLERANCE * want.abs());
    (want - got).abs() <= tolerance
}
