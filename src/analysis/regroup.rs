//! Orders threads so that those with like paths share a warp.

use std::cmp::Reverse;

use crate::trace::PathSummary;

/// Orders worth trying: by the length of the path, and by the statements on it. The longest come first, so that
/// they do not end last and alone.
pub fn candidates(threads: &[PathSummary]) -> Vec<Vec<u32>> {
    let order = |by_statements: bool| {
        let mut order: Vec<u32> = (0..threads.len() as u32).collect();
        order.sort_by_key(|&thread| {
            let path = threads[thread as usize];
            Reverse((
                if by_statements {
                    (path.visited.count_ones(), path.visited)
                } else {
                    (0, 0)
                },
                path.length,
                path.hash,
            ))
        });
        order
    };
    let mut orders = vec![order(false), order(true)];
    orders.dedup();
    orders
}

pub fn distinct_paths(threads: &[PathSummary]) -> usize {
    threads
        .iter()
        .map(|path| (path.length, path.hash))
        .collect::<std::collections::HashSet<_>>()
        .len()
}
