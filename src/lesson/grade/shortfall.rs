//! Why a solution misses a goal, and the words for each cause.

use std::fmt;

use crate::engine::{Job, Schedule};
use crate::lang::scalar::Value;
use crate::source::{Error, grouped};
use crate::trace::Finding;

/// What is known of a goal that is met, or else why it is missed.
pub type GoalVerdict = Result<Success, Box<Shortfall>>;

pub enum Success {
    Plain,
    WithinBudget { cost: u64 },
}

pub struct Shortfall {
    pub cause: ShortfallCause,
    /// The run that shows it, if the solution ran at all.
    pub case: Option<Job>,
}

pub enum ShortfallCause {
    /// An earlier goal is missed, without which this one means nothing.
    NotJudged,
    /// The file could not be read, compiled or launched.
    DoesNotRun(Error),
    ChangesLaunch,
    Finding(Finding),
    MissingBuffer(String),
    WrongLength {
        buffer: String,
        length: usize,
        expected: usize,
    },
    WrongValue {
        buffer: String,
        index: usize,
        value: Value,
        expected: Value,
    },
    OverBudget {
        cost: u64,
    },
}

impl ShortfallCause {
    pub fn in_case(self, case: Job) -> Box<Shortfall> {
        Box::new(Shortfall {
            cause: self,
            case: Some(case),
        })
    }

    pub fn without_case(self) -> Box<Shortfall> {
        Box::new(Shortfall {
            cause: self,
            case: None,
        })
    }
}

pub fn does_not_run(error: Error) -> Box<Shortfall> {
    ShortfallCause::DoesNotRun(error).without_case()
}

impl fmt::Display for Success {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Success::Plain => Ok(()),
            Success::WithinBudget { cost } => write_cost(f, *cost),
        }
    }
}

impl fmt::Display for Shortfall {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(case) = &self.case
            && case.schedule != Schedule::InOrder
        {
            write!(f, "under the schedule `{}`, ", case.schedule)?;
        }
        match &self.cause {
            ShortfallCause::NotJudged => write!(f, "not judged until the results are right"),
            ShortfallCause::DoesNotRun(error) => write_first_diagnostic(f, error),
            ShortfallCause::ChangesLaunch => {
                write!(
                    f,
                    "the file's macros or parameters change the exercise's launch"
                )
            }
            ShortfallCause::Finding(finding) => {
                write!(f, "{}: {}", finding.headline(), finding.message)
            }
            ShortfallCause::MissingBuffer(buffer) => write!(f, "there is no buffer `{buffer}`"),
            ShortfallCause::WrongLength {
                buffer,
                length,
                expected,
            } => write!(f, "`{buffer}` has {length} values, not {expected}"),
            ShortfallCause::WrongValue {
                buffer,
                index,
                value,
                expected,
            } => write!(
                f,
                "`{buffer}[{index}]` is {value}, and should be {expected}"
            ),
            ShortfallCause::OverBudget { cost } => write_cost(f, *cost),
        }
    }
}

fn write_cost(f: &mut fmt::Formatter<'_>, cost: u64) -> fmt::Result {
    write!(f, "it takes {}", grouped(cost))
}

/// An error that points into the solution's own file is the compiler's.
fn write_first_diagnostic(f: &mut fmt::Formatter<'_>, error: &Error) -> fmt::Result {
    let first = &error.diagnostics[0];
    if let Some(span) = first.span
        && span.file == 0
    {
        let line = error.sources.line(span);
        write!(f, "it does not compile, on line {line}: ")?;
    }
    f.write_str(&first.message)
}
