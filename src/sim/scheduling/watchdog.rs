//! Says when it is time to look at the clock, and how long a launch has gone without getting anywhere.

/// The clock is read after about this many instructions.
const INSTRUCTIONS_PER_CHECK: i64 = 1 << 14;
/// Starting and ending a turn takes about as long as this many instructions.
const INSTRUCTIONS_PER_TURN_CHANGE: i64 = 16;

#[derive(Default)]
pub struct Watchdog {
    instructions_until_check: i64,
    /// The instructions issued since memory last changed or a block last ended.
    fruitless_instructions: u64,
}

impl Watchdog {
    #[inline]
    pub fn note_turn(&mut self, instructions: u64, has_made_progress: bool) {
        self.instructions_until_check -= instructions as i64 + INSTRUCTIONS_PER_TURN_CHANGE;
        if has_made_progress {
            self.fruitless_instructions = 0;
        } else {
            self.fruitless_instructions += instructions;
        }
    }

    /// Tells whether a check is due, and if so starts waiting for the next.
    #[inline]
    pub fn take_due_check(&mut self) -> bool {
        let is_due = self.instructions_until_check < 0;
        if is_due {
            self.instructions_until_check = INSTRUCTIONS_PER_CHECK;
        }
        is_due
    }

    pub fn fruitless_instructions(&self) -> u64 {
        self.fruitless_instructions
    }
}
