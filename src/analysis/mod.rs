//! Pure functions of traces.

mod advice;
pub mod barrier;
pub mod compare;
pub mod events;
pub mod formation;
pub mod idle;
pub mod instructions;
pub mod profile;
pub mod regroup;
pub mod stack;

use crate::trace::{Block, lanes};

/// The sites that each thread of a block ran, by its number in the block.
pub fn thread_paths(block: &Block) -> Vec<Vec<u32>> {
    let mut paths = vec![
        Vec::new();
        block
            .warps
            .iter()
            .flatten()
            .max()
            .map_or(0, |&last| last as usize + 1)
    ];
    for step in &block.steps {
        lanes(step.mask)
            .for_each(|lane| paths[block.warps[step.warp as usize][lane] as usize].push(step.site));
    }
    paths
}
