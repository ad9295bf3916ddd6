//! Why a solution misses a goal, and the words for each cause.

use std::fmt;

use super::timing::{self, EstimatedTime};
use crate::engine::{Job, Pattern, Schedule};
use crate::lang::scalar::{Scalar, Value};
use crate::source::{Error, grouped};
use crate::trace::Finding;

/// What is known of a goal that is met, or else why it is missed.
pub type GoalVerdict = Result<Success, Box<Shortfall>>;

pub enum Success {
    Plain,
    WithinBudget { cost: u64 },
    InTime(EstimatedTime),
    ProgramInTime { microseconds: f64 },
}

#[derive(Clone)]
pub struct Shortfall {
    pub cause: ShortfallCause,
    /// The run that shows it, if the solution ran at all.
    pub job: Option<Job>,
    /// The sizes of that run's case. Empty if it has none.
    pub sizes: String,
    pub is_hidden: bool,
    /// The share of the goal's points that is earned all the same.
    pub credit: f64,
}

#[derive(Clone)]
pub enum ShortfallCause {
    /// An earlier goal is missed, without which this one means nothing.
    NotJudged,
    /// The file could not be read, compiled or launched.
    DoesNotRun(Error),
    /// A parameter gets no argument, or a launch has no shape.
    IncompleteLaunch,
    TooManyLaunches {
        most: usize,
    },
    TooManyThreads {
        threads: u64,
        most: u64,
    },
    ReadsFile,
    /// Its launch makes this buffer of the exercise's with other values.
    ReplacesBuffer(String),
    OutOfTime {
        seconds: u32,
    },
    Finding(Finding),
    MissingBuffer(String),
    WrongType {
        buffer: String,
        expected: Scalar,
    },
    WrongLength {
        buffer: String,
        length: usize,
        expected: usize,
    },
    WrongValue(Box<WrongValues>),
    TooSlow(EstimatedTime),
    /// A whole program waits for its learner's key.
    NotRun,
    /// A whole program's kernels touch too little of the data to have computed what it prints.
    IdleKernels {
        bytes: u64,
        least: u64,
    },
    /// A whole program that is timed leaves out the copies that take the time.
    SkippedCopies {
        bytes: u64,
        least: u64,
    },
    ProgramTooSlow {
        microseconds: f64,
    },
    /// `None` stands for the end of the output.
    WrongLine {
        printed: Option<String>,
        expected: Option<String>,
    },
    OverBudget {
        /// Of the case that is named.
        cost: u64,
        /// Of all the cases.
        highest: u64,
    },
}

#[derive(Clone)]
pub struct WrongValues {
    /// The first that is wrong.
    pub cell: String,
    pub value: Value,
    pub expected: Value,
    /// What they have in common, if there are several.
    pub pattern: Option<Pattern>,
    pub picture: String,
    /// The whole buffer as it should be, in the launch notation.
    pub expectation: Option<String>,
}

impl ShortfallCause {
    pub fn without_case(self) -> Box<Shortfall> {
        Box::new(Shortfall {
            cause: self,
            job: None,
            sizes: String::new(),
            is_hidden: false,
            credit: 0.0,
        })
    }
}

impl Shortfall {
    pub fn wrong_values(&self) -> Option<&WrongValues> {
        match &self.cause {
            ShortfallCause::WrongValue(wrong) => Some(wrong),
            _ => None,
        }
    }

    pub fn cost(&self) -> Option<f64> {
        match self.cause {
            ShortfallCause::OverBudget { highest, .. } => Some(highest as f64),
            ShortfallCause::TooSlow(ref time) => Some(time.microseconds),
            _ => None,
        }
    }
}

impl Success {
    pub fn cost(&self) -> Option<f64> {
        match *self {
            Success::Plain => None,
            Success::ProgramInTime { microseconds } => Some(microseconds),
            Success::InTime(ref time) => Some(time.microseconds),
            Success::WithinBudget { cost } => Some(cost as f64),
        }
    }
}

impl fmt::Display for Success {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Success::Plain => Ok(()),
            Success::ProgramInTime { microseconds } => write_time(f, *microseconds),
            Success::InTime(time) => write!(f, "with {}, {time}", time.sizes),
            Success::WithinBudget { cost } => write_cost(f, *cost),
        }
    }
}

impl fmt::Display for Shortfall {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.sizes.is_empty() {
            write!(f, "with {}, ", self.sizes)?;
        }
        if let Some(job) = &self.job
            && job.schedule != Schedule::InOrder
        {
            write!(f, "under the schedule `{}`, ", job.schedule)?;
        }
        self.cause.fmt(f)
    }
}

impl fmt::Display for ShortfallCause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NotJudged => write!(f, "not judged until the results are right"),
            Self::DoesNotRun(error) => write_first_diagnostic(f, error),
            Self::IncompleteLaunch => write!(
                f,
                "the launch does not fit the kernel: it must give the blocks, the threads, and \
                 one argument for each parameter"
            ),
            Self::TooManyLaunches { most } => write!(f, "it has more than {most} launches"),
            Self::TooManyThreads { threads, most } => write!(
                f,
                "it launches {} threads, and this case allows {}",
                grouped(*threads),
                grouped(*most)
            ),
            Self::ReadsFile => write!(f, "its launch reads a file, which only the exercise may do"),
            Self::ReplacesBuffer(buffer) => write!(
                f,
                "its launch makes a `{buffer}` of its own: pass the exercise's, by its name alone"
            ),
            Self::OutOfTime { seconds } => write!(
                f,
                "it was still running when its {seconds} seconds of simulation were up"
            ),
            Self::Finding(finding) => write!(f, "{}: {}", finding.headline(), finding.message),
            Self::MissingBuffer(buffer) => write!(f, "no launch passes `{buffer}` to a kernel"),
            Self::WrongType { buffer, expected } => write!(
                f,
                "`{buffer}` holds `{}`, and its parameter points to another type: keep the \
                 starter's, and cast inside the kernel",
                expected.name()
            ),
            Self::WrongLength {
                buffer,
                length,
                expected,
            } => write!(f, "`{buffer}` has {length} values, not {expected}"),
            Self::WrongValue(wrong) => {
                let WrongValues {
                    cell,
                    value,
                    expected,
                    ..
                } = &**wrong;
                write!(f, "`{cell}` is {value}, and should be {expected}")?;
                match &wrong.pattern {
                    Some(pattern) => write!(f, "; {pattern}"),
                    None => Ok(()),
                }
            }
            Self::TooSlow(time) => time.fmt(f),
            Self::NotRun => write!(f, "it has not been run since it was saved"),
            Self::IdleKernels { bytes, least } => write!(
                f,
                "its kernels read and write about {} bytes, and the task takes at least {}: \
                 compute it on the GPU",
                grouped(*bytes),
                grouped(*least)
            ),
            Self::SkippedCopies { bytes, least } => write!(
                f,
                "it copies {} bytes to and from the GPU, and the task takes at least {}: copy all \
                 the data",
                grouped(*bytes),
                grouped(*least)
            ),
            Self::ProgramTooSlow { microseconds } => write_time(f, *microseconds),
            Self::WrongLine { printed, expected } => {
                let quoted = |line: &Option<String>| match line {
                    Some(line) => format!("`{line}`"),
                    None => "nothing more".into(),
                };
                write!(
                    f,
                    "it prints {}, and should print {}",
                    quoted(printed),
                    quoted(expected)
                )
            }
            Self::OverBudget { cost, highest } => {
                write_cost(f, *cost)?;
                if highest > cost {
                    f.write_str(", and a hidden case takes more")?;
                }
                Ok(())
            }
        }
    }
}

fn write_time(f: &mut fmt::Formatter<'_>, microseconds: f64) -> fmt::Result {
    write!(f, "it takes {}", timing::microseconds(microseconds))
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
