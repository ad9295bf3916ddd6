//! Damages good inputs at random, for the tests that no parser panics.
//!
//! Each mutant comes from a seed, so a failure can be had again. `WARPSCOPE_SEEDS=0..100000` tries more than the usual.

use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;

use fastrand::Rng;

const MOST_CHANGES: usize = 4;
/// What tends to upset a parser: brackets that do not match, extreme numbers, and letters of more than one byte.
const INSERTIONS: &str = "( ) [ ] { } < > <<< >>> , ; : :: = . * & # % \\ \" ' /* // \n \r \0 é \
                          日 \u{FEFF} \u{A0} 0 -1 255 65536 2147483648 4294967296 \
                          18446744073709551615 1e999";

/// The contents of the project's files in `folder` that have one of these endings.
pub fn samples(folder: &str, endings: &[&str]) -> Vec<Vec<u8>> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join(folder);
    let entries = std::fs::read_dir(folder).unwrap();
    let mut paths: Vec<_> = entries.map(|entry| entry.unwrap().path()).collect();
    paths.retain(|path| {
        endings
            .iter()
            .any(|ending| path.extension() == Some(ending.as_ref()))
    });
    paths.sort();
    assert!(!paths.is_empty());
    paths
        .iter()
        .map(|path| std::fs::read(path).unwrap())
        .collect()
}

/// Runs `test` on `count` mutants of the samples, and fails with the seeds of those on which it panics.
#[track_caller]
pub fn assert_survives(samples: &[impl AsRef<[u8]>], count: u64, test: impl Fn(&[u8])) {
    let mut failures = Vec::new();
    for seed in chosen_seeds().unwrap_or(0..count) {
        let mutant = mutant(samples, &mut Rng::with_seed(seed));
        if catch_unwind(AssertUnwindSafe(|| test(&mutant))).is_err() {
            eprintln!("seed {seed} gives:\n{}\n", String::from_utf8_lossy(&mutant));
            failures.push(seed);
        }
    }
    assert!(failures.is_empty(), "these seeds fail: {failures:?}");
}

fn chosen_seeds() -> Option<Range<u64>> {
    let range = std::env::var("WARPSCOPE_SEEDS").ok()?;
    let (start, end) = range.split_once("..").expect("a range such as 0..5000");
    Some(start.parse().unwrap()..end.parse().unwrap())
}

fn mutant(samples: &[impl AsRef<[u8]>], random: &mut Rng) -> Vec<u8> {
    let mut bytes = random.choice(samples).unwrap().as_ref().to_vec();
    let insertions: Vec<&str> = INSERTIONS.split(' ').collect();
    for _ in 0..random.usize(1..=MOST_CHANGES) {
        let place = piece(&bytes, random);
        let replacement = match random.u8(0..8) {
            0 | 1 => Vec::new(),
            2 | 3 => random.choice(&insertions).unwrap().as_bytes().into(),
            4 => bytes[place.clone()].repeat(random.usize(2..40)),
            5 => place.clone().map(|_| random.u8(1..)).collect(),
            _ => {
                let other = random.choice(samples).unwrap().as_ref();
                other[piece(other, random)].into()
            }
        };
        bytes.splice(place, replacement);
    }
    bytes
}

/// A few whole words and signs, so that what is left often still parses.
fn piece(bytes: &[u8], random: &mut Rng) -> Range<usize> {
    let is_in_word = |byte: u8| byte.is_ascii_alphanumeric() || byte == b'_';
    let mut edges = vec![0];
    for token in bytes.chunk_by(|&before, &after| is_in_word(before) && is_in_word(after)) {
        edges.push(edges[edges.len() - 1] + token.len());
    }
    let first = random.usize(..edges.len());
    let length = random.choice([0, 1, 1, 1, 2, 3, 8]).unwrap();
    edges[first]..edges[(first + length).min(edges.len() - 1)]
}
