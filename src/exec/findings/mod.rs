//! The faults of a whole program, as typed facts. Each file holds one kind, with its words.

mod accumulator;
mod host_access;
mod kernel;
mod race;
mod refused_call;
mod unwritten;

use std::any::Any;

pub use accumulator::UnclearedAccumulator;
pub use host_access::HostAccess;
pub use kernel::{Fate, KernelFault, StrayPointer};
pub use race::{MissingWait, StreamRace, Work, WorkAccess};
pub use refused_call::{Refusal, RefusalWords, RefusedCall};
pub use unwritten::Unwritten;

use crate::trace::{Finding, Kind, Severity};

pub trait ProgramFault: Any + Send {
    /// Whether `earlier` has the same cause, so that one report serves both.
    fn repeats(&self, earlier: &Self) -> bool
    where
        Self: Sized;

    fn explain(&self) -> Explained;
}

pub enum Explained {
    Finding(Finding),
    /// Worth a sentence, but no fault of the program's.
    Note(String),
}

fn error(kind: Kind, message: impl Into<String>, fix: impl Into<String>) -> Finding {
    Finding::new(kind, Severity::Error, message.into(), fix)
}
