//! A pick, which names the lanes that run next in a manual schedule, and its notation.

use std::fmt;
use std::str::FromStr;

use crate::sim::state::registers::MAX_WARP_LANES;

/// One path of a warp runs some statements.
///
/// It is written `w1`, or in full `k0b2w1l16x3` for the launch, the block, the warp, a lane, and the times.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Pick {
    pub launch: usize,
    pub block: u64,
    pub warp: usize,
    /// Any lane of the path. With none, it is the warp's first path that can run.
    pub lane: Option<u32>,
    /// How many statements it runs.
    pub times: u64,
}

#[derive(Debug, PartialEq, thiserror::Error)]
#[error(
    "`{0}` is no pick: write w1 for a statement of warp 1, w1x3 for three, or b2w0l16 to name a \
     block and a lane"
)]
pub struct ParsePickError(String);

impl Pick {
    /// Whether the two differ in nothing but how many statements they run.
    pub fn names_the_same_lanes(&self, other: &Pick) -> bool {
        let with_other_times = Pick {
            times: other.times,
            ..*self
        };
        with_other_times == *other
    }
}

impl fmt::Display for Pick {
    /// Leaves out each part that has its default value.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.launch > 0 {
            write!(f, "k{}", self.launch)?;
        }
        if self.block > 0 {
            write!(f, "b{}", self.block)?;
        }
        write!(f, "w{}", self.warp)?;
        if let Some(lane) = self.lane {
            write!(f, "l{lane}")?;
        }
        if self.times != 1 {
            write!(f, "x{}", self.times)?;
        }
        Ok(())
    }
}

impl FromStr for Pick {
    type Err = ParsePickError;

    fn from_str(text: &str) -> Result<Pick, ParsePickError> {
        let error = || ParsePickError(text.to_string());
        let mut pick = Pick {
            times: 1,
            ..Pick::default()
        };
        let mut rest = text.trim();
        while let Some(letter) = rest.chars().next() {
            rest = &rest[letter.len_utf8()..];
            let digit_count = rest.bytes().take_while(u8::is_ascii_digit).count();
            let number: u32 = rest[..digit_count].parse().map_err(|_| error())?;
            rest = &rest[digit_count..];
            match letter {
                'k' => pick.launch = number as usize,
                'b' => pick.block = number.into(),
                'w' => pick.warp = number as usize,
                'l' if (number as usize) < MAX_WARP_LANES => pick.lane = Some(number),
                'x' => pick.times = number.into(),
                _ => return Err(error()),
            }
        }
        Ok(pick)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_part_is_read_and_written() {
        let pick = Pick {
            launch: 1,
            block: 2,
            warp: 3,
            lane: Some(16),
            times: 4,
        };
        assert_eq!("k1b2w3l16x4".parse(), Ok(pick));
        assert_eq!(pick.to_string(), "k1b2w3l16x4");
    }

    #[test]
    fn default_parts_are_left_out() {
        let pick: Pick = " k0b0w0x1 ".parse().unwrap();
        assert_eq!(pick.to_string(), "w0");
    }

    #[test]
    fn a_malformed_pick_is_refused() {
        for text in ["w", "q1", "w0l64", "é1", "w99999999999"] {
            assert_eq!(text.parse::<Pick>(), Err(ParsePickError(text.into())));
        }
    }
}
