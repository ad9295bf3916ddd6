//! Orders threads so that those with like paths share a warp.

use std::cmp::Reverse;
use std::collections::HashSet;

use crate::trace::PathSummary;

/// Orders worth trying: by the length of the path, and by the statements on it. The longest come first, so that
/// they do not end last and alone. Threads with the same path have the same hash, and so end up side by side.
pub fn candidates(threads: &[PathSummary]) -> Vec<Vec<u32>> {
    let by_length = descending(threads, |path| (path.length, path.hash));
    let by_statements = descending(threads, |path| {
        let statement_count = path.visited.count_ones();
        (statement_count, path.visited, path.length, path.hash)
    });
    let mut orders = vec![by_length, by_statements];
    orders.dedup();
    orders
}

fn descending<K: Ord>(threads: &[PathSummary], key: impl Fn(PathSummary) -> K) -> Vec<u32> {
    let mut order: Vec<u32> = (0..threads.len() as u32).collect();
    order.sort_by_key(|&thread| Reverse(key(threads[thread as usize])));
    order
}

pub fn distinct_paths(threads: &[PathSummary]) -> usize {
    let paths: HashSet<_> = threads
        .iter()
        .map(|path| (path.length, path.hash))
        .collect();
    paths.len()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn path(visited: u64, length: u32) -> PathSummary {
        PathSummary {
            visited,
            length,
            hash: length,
        }
    }

    #[test]
    fn like_paths_come_together_with_the_longest_first() {
        let threads = [path(0b1, 2), path(0b1, 9), path(0b1, 2), path(0b1, 9)];
        assert_eq!(candidates(&threads), [[1, 3, 0, 2]]);
        assert_eq!(distinct_paths(&threads), 2);
    }

    #[test]
    fn a_second_order_goes_by_the_statements_that_were_run() {
        let threads = [path(0b01, 9), path(0b10, 8), path(0b01, 7)];
        assert_eq!(candidates(&threads), [[0, 1, 2], [1, 0, 2]]);
    }
}
