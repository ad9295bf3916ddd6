//! Holds the compiler and the simulator against PoCL on random kernels.
//!
//! `WARPSCOPE_SEEDS=0..5000 cargo test --release random_kernels` tries more.

use crate::support::{generator, has_device, on};

const KERNELS_IN_FILE: u64 = 10;

fn seeds(usual: std::ops::Range<u64>) -> impl Iterator<Item = std::ops::Range<u64>> {
    let chosen = std::env::var("WARPSCOPE_SEEDS").ok().and_then(|range| {
        range
            .split_once("..")
            .map(|(a, b)| a.parse().unwrap()..b.parse().unwrap())
    });
    let all = chosen.unwrap_or(usual);
    all.clone()
        .step_by(KERNELS_IN_FILE as usize)
        .map(move |first| first..all.end.min(first + KERNELS_IN_FILE))
}

#[test]
fn buffers_match_pocl() {
    if !has_device("pocl") {
        return;
    }
    let mut different = Vec::new();
    for seeds in seeds(0..40) {
        let source = generator::file(seeds.clone());
        let simulated = on(&source, "run", &["--json"]).exits(0).json();
        let real = on(&source, "run", &["--json", "--device", "pocl"]).exits(0);
        assert_eq!(real.err, "", "PoCL must build the text as it stands");
        let real = real.json();
        for name in seeds.flat_map(|seed| [format!("out{seed}"), format!("sums{seed}")]) {
            assert!(simulated["buffers"][&name].is_array());
            if simulated["buffers"][&name] != real["buffers"][&name] {
                let kept = std::env::temp_dir().join(format!("{name}.cl"));
                std::fs::write(&kept, &source).unwrap();
                different.push(kept);
            }
        }
    }
    assert!(different.is_empty(), "these differ: {different:#?}");
}
