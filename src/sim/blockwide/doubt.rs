//! Why the block-wide engine leaves a launch to the interpreter.

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Doubt {
    /// The kernel may have a fault.
    Fault,
    /// It does something that only the interpreter can, such as printing or waiting for a flag.
    Unsupported,
    /// A block came to the step limit, and nothing else was wrong.
    StepLimit,
    /// The deadline passed, the run was cancelled, or another core had a doubt.
    Stopped,
}

/// Suspects a fault unless `holds`.
#[inline(always)]
pub fn require(holds: bool) -> Result<(), Doubt> {
    if holds { Ok(()) } else { Err(Doubt::Fault) }
}
