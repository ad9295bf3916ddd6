//! How times combine when they overlap, though not perfectly.

/// With 1 two times would add up, and with infinity the longer would hide the other.
const WAIT_OVERLAP: f64 = 2.0;
const UNIT_OVERLAP: f64 = 4.0;

fn norm(times: &[f64], power: f64) -> f64 {
    let sum: f64 = times.iter().map(|time| time.powf(power)).sum();
    sum.powf(1.0 / power)
}

/// The time of work that keeps several units busy for these times.
pub fn side_by_side(times: &[f64]) -> f64 {
    norm(times, UNIT_OVERLAP)
}

/// The time of `count` warps or blocks that each take `alone` by themselves, and keep a unit `busy` between them.
///
/// Each one must do its own share of the work, and the others' shares fill the time that it waits.
pub fn overlapped(alone: f64, busy: f64, count: f64) -> f64 {
    let own = busy / count.max(1.0);
    own + norm(&[(alone - own).max(0.0), busy - own], WAIT_OVERLAP)
}

/// How much of the blame for a combined time each of `times` takes. The shares add up to 1.
pub fn blame(times: &[f64]) -> Vec<f64> {
    let whole = side_by_side(times).max(f64::MIN_POSITIVE);
    times
        .iter()
        .map(|time| (time / whole).powf(UNIT_OVERLAP))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_warp_takes_its_own_time_and_many_take_the_units() {
        assert!((overlapped(500.0, 10.0, 1.0) - 500.0).abs() < 1e-6);
        assert!((overlapped(500.0, 64_000.0, 64.0) - 64_000.0).abs() < 1.0);
    }

    #[test]
    fn equal_times_take_longer_than_either_and_less_than_both() {
        assert!((101.0..150.0).contains(&side_by_side(&[100.0, 100.0])));
        assert!((blame(&[100.0, 100.0, 0.0])[0] - 0.5).abs() < 1e-9);
    }
}
