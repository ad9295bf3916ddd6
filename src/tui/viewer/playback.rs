//! The clock of an animation: whether it plays, how fast, and when its next step is due.

use std::time::{Duration, Instant};

/// In steps a second.
const SPEEDS: [f64; 9] = [0.5, 1.0, 1.5, 3.0, 6.0, 12.0, 30.0, 120.0, 1200.0];
const USUAL_SPEED: usize = 2;
/// The screen is never drawn more often than this.
const FRAME_TIME: Duration = Duration::from_millis(16);
/// After a stall, as under an overlay, only this part of a second is made up, so the picture does not leap.
const CATCH_UP_DIVISOR: usize = 20;

pub struct Playback {
    /// While it plays, when it last moved.
    last_step: Option<Instant>,
    /// An index into [`SPEEDS`].
    speed: usize,
    /// Playing stops at this step, once.
    pub stop_at: Option<usize>,
    /// It starts again when it comes to the end.
    pub loops: bool,
}

impl Default for Playback {
    fn default() -> Playback {
        Playback {
            last_step: None,
            speed: USUAL_SPEED,
            stop_at: None,
            loops: false,
        }
    }
}

impl Playback {
    pub fn is_playing(&self) -> bool {
        self.last_step.is_some()
    }

    /// Plays, with the next step due one interval after `now`.
    pub fn play_from(&mut self, now: Instant) {
        self.last_step = Some(now);
    }

    pub fn pause(&mut self) {
        self.last_step = None;
    }

    pub fn steps_per_second(&self) -> f64 {
        SPEEDS[self.speed]
    }

    pub fn change_speed(&mut self, by: isize) {
        self.speed = self.speed.saturating_add_signed(by).min(SPEEDS.len() - 1);
        if self.is_playing() {
            self.play_from(Instant::now());
        }
    }

    /// `None` while it is paused.
    pub fn until_next_step(&self, now: Instant, steps_per_second: f64) -> Option<Duration> {
        let due = self.last_step? + Duration::from_secs_f64(1.0 / steps_per_second);
        Some(due.saturating_duration_since(now).max(FRAME_TIME))
    }

    pub fn steps_due(&self, now: Instant, steps_per_second: f64) -> usize {
        let Some(last_step) = self.last_step else {
            return 0;
        };
        let elapsed = now.saturating_duration_since(last_step);
        let due = (elapsed.as_secs_f64() * steps_per_second) as usize;
        due.min(1 + steps_per_second as usize / CATCH_UP_DIVISOR)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_stall_is_not_made_up() {
        let start = Instant::now();
        let mut playback = Playback::default();
        playback.play_from(start);
        let after = |milliseconds: u64| start + Duration::from_millis(milliseconds);
        assert_eq!(playback.steps_due(after(25), 120.0), 3);
        assert_eq!(playback.steps_due(after(60_000), 120.0), 7);
        playback.pause();
        assert_eq!(playback.steps_due(after(60_000), 120.0), 0);
    }
}
