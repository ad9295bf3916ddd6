//! Finds the one line to change so that a kernel takes each thread's index from a table.

use crate::trace::{SiteKind, Trace};

/// The names through which a thread learns where it is.
const INDEX_NAMES: [&str; 5] = [
    "get_global_id",
    "get_local_id",
    "get_group_id",
    "threadIdx",
    "blockIdx",
];
const GLOBAL_ID: &str = "get_global_id(0)";
const LOCAL_IDS: [&str; 2] = ["threadIdx.x", "get_local_id(0)"];

/// A line's number, its text, and its text with the thread's index looked up in `table`.
///
/// `None` unless the launch has one dimension, and one plain statement holds all that a thread asks about its place.
pub fn one_line_edit(trace: &Trace, launch: usize, table: &str) -> Option<(u32, String, String)> {
    let shape = trace.launches[launch].shape;
    let mut asking = trace
        .sites
        .iter()
        .filter(|site| INDEX_NAMES.iter().any(|name| site.text.contains(name)));
    let site = asking.next()?;
    let is_only_one = asking.next().is_none();
    if !is_only_one || site.file != 0 || site.kind != SiteKind::Plain || shape.rank() != 1 {
        return None;
    }
    let mut lines = trace.files[0].text.split('\n');
    let old = lines.nth(site.line as usize - 1)?.trim();
    let index = index_expression(old, shape.grid.count())?;
    let new = old.replace(index, &format!("{table}[{index}]"));
    Some((site.line, old.into(), new))
}

/// The part of a line that gives the thread's index in a grid of so many blocks.
fn index_expression(line: &str, blocks: u64) -> Option<&str> {
    if line.contains(GLOBAL_ID) {
        return Some(GLOBAL_ID);
    }
    let (_, after_equals) = line.split_once('=')?;
    let value = after_equals.split([';', ',']).next()?.trim();
    let is_index_in_only_block = blocks == 1 && LOCAL_IDS.contains(&value);
    if is_index_in_only_block || looks_like_global_index(value) {
        return Some(value);
    }
    None
}

/// Whether it has the form of `blockIdx.x * blockDim.x + threadIdx.x`, in any order and with little else.
fn looks_like_global_index(value: &str) -> bool {
    let has_sum_and_product = value.matches(['+', '*']).count() == 2;
    let is_simple = value.matches(['(', '[', '%', '/', '-']).count() <= 1;
    let names_block_size = value.contains("Dim") || value.contains("size");
    has_sum_and_product && is_simple && names_block_size
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_usual_spellings_of_a_global_index_are_found() {
        assert_eq!(
            index_expression("int i = threadIdx.x + blockDim.x * blockIdx.x, n = 0;", 4),
            Some("threadIdx.x + blockDim.x * blockIdx.x")
        );
        assert_eq!(
            index_expression("out[get_global_id(0)] = 1;", 4),
            Some("get_global_id(0)")
        );
    }

    #[test]
    fn a_local_index_serves_only_in_a_grid_of_one_block() {
        let line = "int t = threadIdx.x;";
        assert_eq!(index_expression(line, 1), Some("threadIdx.x"));
        assert_eq!(index_expression(line, 2), None);
    }
}
