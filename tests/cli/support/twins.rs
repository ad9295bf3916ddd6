//! Checks a faulty kernel beside its clean twin, both written as one text.
//!
//! `«a|b»` is `a` in the faulty kernel and `b` in the clean one. `//!` at the end of a line marks it to be blamed.

use serde_json::Value;

use super::json::{array, integer};
use super::process::on;

const SCHEDULES: [&str; 4] = ["in-order", "reverse", "lanes", "random:3"];

pub struct Twins {
    pub faulty: String,
    pub clean: String,
}

impl Twins {
    pub fn parse(source: &str) -> Twins {
        let mut faulty = String::new();
        let mut clean = String::new();
        let mut rest = source;
        while let Some((common, tail)) = rest.split_once('«') {
            let (choice, after) = tail.split_once('»').unwrap();
            let (in_faulty, in_clean) = choice.split_once('|').unwrap();
            faulty += &format!("{common}{in_faulty}");
            clean += &format!("{common}{in_clean}");
            rest = after;
        }
        Twins {
            faulty: faulty + rest,
            clean: clean + rest,
        }
    }
}

/// The numbers of the lines that end in `marker`.
pub fn marked_lines(source: &str, marker: &str) -> Vec<u64> {
    let numbered = (1..).zip(source.lines());
    let marked = numbered.filter(|(_, line)| line.ends_with(marker));
    marked.map(|(number, _)| number).collect()
}

/// Asserts that, under several schedules, the faulty twin has one error of this kind and the clean one no finding.
#[track_caller]
pub fn assert_twins(kind: &str, source: &str) {
    let twins = Twins::parse(source);
    for schedule in SCHEDULES {
        let flags = ["--json", "--schedule", schedule];
        let report = on(&twins.faulty, "check", &flags).exits(1).json();
        let mut errors: Vec<&Value> = array(&report["findings"]).iter().collect();
        errors.retain(|finding| finding["severity"] == "error");
        assert_eq!(errors[0]["kind"], kind, "{schedule}: {report}");
        // Threads that part at one barrier may also part at the next.
        if kind != "barrier-divergence" {
            assert_eq!(errors.len(), 1, "{schedule}: one cause, but {report}");
        }
        let blamed: Vec<u64> = array(&errors[0]["lines"]).iter().map(integer).collect();
        for line in marked_lines(source, "//!") {
            assert!(blamed.contains(&line), "{schedule}: {report}");
        }
        on(&twins.clean, "check", &["--schedule", schedule])
            .exits(0)
            .says("No findings");
    }
}
