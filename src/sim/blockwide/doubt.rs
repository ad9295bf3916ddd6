//! Why the block-wide engine leaves a launch to the interpreter.

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Doubt {
    /// The kernel may have a fault.
    Fault,
    /// It does something that only the interpreter can, such as waiting for a flag.
    Unsupported,
    /// A block came to the step limit, and nothing else was wrong.
    StepLimit,
    /// A block is in a loop that it can never leave, and nothing else was wrong.
    Endless,
    /// The deadline passed, the run was cancelled, or there was a doubt in an earlier block.
    Stopped,
}

/// The first block that the engine could not finish.
#[derive(Clone, Copy, Debug)]
pub struct DoubtedBlock {
    pub doubt: Doubt,
    pub block: u64,
    /// About how many steps the blocks before it took.
    pub earlier_steps: u64,
    /// The most steps that any block took, this one included.
    pub longest_steps: u64,
}

impl From<Doubt> for DoubtedBlock {
    /// For a doubt about the whole launch.
    fn from(doubt: Doubt) -> DoubtedBlock {
        DoubtedBlock {
            doubt,
            block: 0,
            earlier_steps: 0,
            longest_steps: 0,
        }
    }
}

/// Suspects a fault unless `holds`.
#[inline(always)]
pub fn require(holds: bool) -> Result<(), Doubt> {
    if holds { Ok(()) } else { Err(Doubt::Fault) }
}
