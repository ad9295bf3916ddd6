//! Holds the compiler and the simulator against PoCL on random kernels.
//!
//! `WARPSCOPE_SEEDS=0..5000 cargo test --release random_kernels -- --ignored` tries more.

use std::ops::Range;

use crate::support::{generator, on, require_device};

const USUAL_SEEDS: Range<u64> = 0..40;
/// Kernels share a file, because PoCL takes long to start each build.
const KERNELS_IN_FILE: u64 = 10;

fn chosen_seeds() -> Range<u64> {
    let Ok(range) = std::env::var("WARPSCOPE_SEEDS") else {
        return USUAL_SEEDS;
    };
    let (start, end) = range.split_once("..").expect("a range such as 0..5000");
    start.parse().unwrap()..end.parse().unwrap()
}

/// The names of the buffers on which the simulator and PoCL disagree.
fn differing_buffers(source: &str, seeds: Range<u64>) -> Vec<String> {
    let simulated = on(source, "run", &["--json"]).exits(0).json();
    let ran = on(source, "run", &["--json", "--device", "pocl"]).exits(0);
    // On a busy machine the gate runs out of time, and says so. Any other note means that PoCL refused the text.
    let mut notes = ran.err.lines();
    let other_note = notes.find(|note| !note.contains("only partly checked"));
    assert_eq!(other_note, None, "PoCL must build the text as it stands");
    let real = ran.json();
    let mut differing = Vec::new();
    for seed in seeds {
        for name in [format!("out{seed}"), format!("sums{seed}")] {
            assert!(simulated["buffers"][&name].is_array());
            if simulated["buffers"][&name] != real["buffers"][&name] {
                differing.push(name);
            }
        }
    }
    differing
}

#[test]
#[ignore = "needs PoCL"]
fn buffers_match_pocl() {
    require_device("pocl");
    let all = chosen_seeds();
    let mut kept_files = Vec::new();
    for first in all.clone().step_by(KERNELS_IN_FILE as usize) {
        let seeds = first..all.end.min(first + KERNELS_IN_FILE);
        let source = generator::file(seeds.clone());
        for buffer in differing_buffers(&source, seeds) {
            let path = std::env::temp_dir().join(format!("{buffer}.cl"));
            std::fs::write(&path, &source).unwrap();
            kept_files.push(path);
        }
    }
    assert!(kept_files.is_empty(), "these differ: {kept_files:#?}");
}
