//! Sets of lanes, as the bits of an integer.

use crate::source::list;

/// A set of lanes: bit 0 is lane 0.
pub type Mask = u64;

/// A list in words names at most this many runs of lanes.
const MAX_RUNS_NAMED: usize = 4;

/// The lanes of `mask`, from the lowest.
#[inline]
pub fn lanes(mut mask: Mask) -> impl Iterator<Item = usize> + Clone {
    std::iter::from_fn(move || {
        if mask == 0 {
            return None;
        }
        let lane = lowest_lane(mask);
        mask &= mask - 1;
        Some(lane)
    })
}

/// For an empty mask it is 64, which is no lane.
#[inline]
pub fn lowest_lane(mask: Mask) -> usize {
    mask.trailing_zeros() as usize
}

#[inline]
pub fn has_lane(mask: Mask, lane: usize) -> bool {
    mask >> lane & 1 == 1
}

pub fn mask_of(lanes: impl IntoIterator<Item = usize>) -> Mask {
    lanes.into_iter().fold(0, |mask, lane| mask | 1 << lane)
}

/// The lanes from 0 up to, but not including, `count`.
#[inline]
pub fn first_lanes(count: usize) -> Mask {
    if count >= Mask::BITS as usize {
        Mask::MAX
    } else {
        (1 << count) - 1
    }
}

/// The entry for `lane` in a list that has one for each lane of `mask`.
pub fn of_lane<T: Copy>(entries: &[T], mask: Mask, lane: usize) -> Option<T> {
    if !has_lane(mask, lane) {
        return None;
    }
    let lanes_before = (mask & first_lanes(lane)).count_ones();
    entries.get(lanes_before as usize).copied()
}

/// "lane 3", "lanes 0–15 and 31"
pub fn lane_list(mask: Mask) -> String {
    let all: Vec<usize> = lanes(mask).collect();
    let runs: Vec<String> = all.chunk_by(|a, b| a + 1 == *b).map(name_run).collect();
    if runs.len() > MAX_RUNS_NAMED {
        let first_runs = runs[..MAX_RUNS_NAMED - 1].join(", ");
        return format!("lanes {first_runs}, … ({} in all)", all.len());
    }
    let noun = if all.len() == 1 { "lane" } else { "lanes" };
    format!("{noun} {}", list(runs))
}

fn name_run(run: &[usize]) -> String {
    match run {
        [first, .., last] => format!("{first}–{last}"),
        _ => run[0].to_string(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mask_and_its_lanes_give_each_other() {
        let mask = 1 << 63 | 0b1001;
        assert_eq!(Vec::from_iter(lanes(mask)), [0, 3, 63]);
        assert_eq!(mask_of(lanes(mask)), mask);
        assert_eq!(first_lanes(3), 0b111);
        assert_eq!(first_lanes(64), Mask::MAX);
    }

    #[test]
    fn a_list_has_entries_only_for_the_lanes_of_its_mask() {
        assert_eq!(of_lane(&[10, 30], 0b1010, 3), Some(30));
        assert_eq!(of_lane(&[10, 30], 0b1010, 2), None);
    }

    #[test]
    fn lanes_are_named_in_runs_and_a_long_list_is_cut() {
        assert_eq!(lane_list(0b1000), "lane 3");
        assert_eq!(lane_list(0x8000_FFFF), "lanes 0–15 and 31");
        assert_eq!(lane_list(0x5555), "lanes 0, 2, 4, … (8 in all)");
    }
}
