//! `// expect:`, `--expect`, `--against` and `--save`.
