//! How a command ended, if it could be carried out at all.

use std::process::ExitCode;

use crate::trace::{Finding, Trace};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Status {
    Success,
    /// The kernel has an error-level finding, or a comparison or a grading failed.
    Failure,
    /// Under `exec`, the program's own.
    OfProgram(u8),
}

impl Status {
    pub fn success_if(passed: bool) -> Status {
        if passed {
            Status::Success
        } else {
            Status::Failure
        }
    }

    /// A run fails on an error-level finding, but not on a warning.
    pub fn of_trace(trace: &Trace) -> Status {
        let has_error = trace.findings.iter().any(Finding::is_error);
        Status::success_if(!has_error)
    }

    pub fn exit_code(self) -> ExitCode {
        match self {
            Status::Success => ExitCode::SUCCESS,
            Status::Failure => ExitCode::from(1),
            Status::OfProgram(status) => ExitCode::from(status),
        }
    }
}
