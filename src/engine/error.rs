//! Why the engine cannot do what it was asked, and the words for each cause.

use std::sync::Arc;

use crate::check::OutOfBounds;
use crate::check::wording::{access_verb, thread_name};
use crate::lang::token::Name;
use crate::launch::Lack;
use crate::sim::{Allocation, LaunchContext, Pick};
use crate::source::{Diagnostic, Error, MAX_FILE_BYTES, Sources, grouped, line_list};
use crate::trace::Finding;

const FORCE: &str = "to send it all the same, pass `--force`; a hung GPU can freeze the display";

pub enum EngineError {
    SourceTooLarge {
        name: String,
    },
    /// A sweep or a lesson gives a setting a value that it cannot have.
    BadValue {
        name: String,
        value: String,
        problem: ValueProblem,
    },
    UnknownSetting {
        name: String,
    },
    /// This pick of a manual schedule names lanes that cannot run.
    BadPick(Pick),
    /// An access left memory whose size was a guess, and no sensible size would hold it.
    GuessOverrun {
        context: Arc<LaunchContext>,
        access: OutOfBounds,
        allocation: Allocation,
        /// The launch that was guessed, in the launch notation.
        launch: String,
    },
    /// The kernel has this fault only because the device lacks something.
    DeviceLacks {
        device: String,
        lack: Lack,
        finding: Finding,
    },
    /// The kernel has a fault that could hang or crash any device.
    UnsafeForDevice {
        device: String,
        finding: Finding,
    },
    /// The simulator stops at this finding, so its run cannot be held against another.
    NothingToCompare(Finding),
    TraceOfAnotherLaunch,
    /// The simulator stops at this finding, so the threads' paths are not whole.
    Unfinished(Finding),
    TooManyToRegroup {
        max_threads: u64,
    },
    ThreadsCooperate(Cooperation),
    /// The reference kernel in this file has a parameter for which the judged launch has no argument.
    NoCounterpart {
        file: String,
        parameter: Name,
    },
    ReferenceFails {
        file: String,
        finding: Finding,
    },
    ReferenceWritesNothing {
        file: String,
    },
}

pub enum ValueProblem {
    NotAWarpSize,
    /// With what the schedule's parser advises.
    NotASchedule(String),
    /// The file defines the macro whatever the command line says.
    MacroIsFixed,
}

/// A way in which a thread depends on which others share its warp or block.
#[derive(Clone, Copy)]
pub enum Cooperation {
    Barriers,
    SharedMemory,
    WarpFunctions,
}

impl From<EngineError> for Error {
    fn from(cause: EngineError) -> Error {
        let sources = match &cause {
            EngineError::GuessOverrun { context, .. } => context.sources(),
            _ => &Sources::default(),
        };
        Error::of(vec![cause.diagnostic()], sources)
    }
}

impl EngineError {
    pub fn diagnostic(&self) -> Diagnostic {
        match self {
            EngineError::SourceTooLarge { name } => Diagnostic::new(format!(
                "`{name}` is larger than the limit of {} MiB for source",
                MAX_FILE_BYTES >> 20
            ))
            .help("move its data into a `.npy` or CSV file"),

            EngineError::BadValue {
                name,
                value,
                problem,
            } => {
                Diagnostic::new(format!("`{name}` cannot be `{value}`")).help(problem.remedy(name))
            }

            EngineError::UnknownSetting { name } => {
                Diagnostic::new(format!("the kernel has no argument or macro `{name}`"))
                    .help("name one of them, `block` or `grid`")
            }

            EngineError::BadPick(pick) => Diagnostic::new(format!(
                "the schedule picks `{pick}`, but no such lanes can run then"
            ))
            .help(
                "they may have ended, or be waiting at a barrier or for other lanes: pick another \
                 warp",
            ),

            EngineError::GuessOverrun {
                context,
                access,
                allocation,
                launch,
            } => guess_overrun(context, access, allocation).help(format!(
                "paste this line into the file, and correct the guess:\n// launch: {launch}"
            )),

            EngineError::DeviceLacks {
                device,
                lack,
                finding,
            } => Diagnostic::new(format!(
                "{device} has no {}, so this kernel was not sent to it",
                what_is_missing(*lack)
            ))
            .help(format!(
                "it needs that on {}: run it on the simulator, or on an NVIDIA GPU from Volta on",
                line_list(&finding.lines)
            ))
            .help(FORCE),

            EngineError::UnsafeForDevice { device, finding } => Diagnostic::new(format!(
                "this kernel was not sent to {device}, which it could hang or crash"
            ))
            .help(format!("{}: {}", finding.headline(), finding.message))
            .help(&finding.fix)
            .help(FORCE),

            EngineError::NothingToCompare(finding) => Diagnostic::new(format!(
                "the simulator stops, so there is nothing to compare: {}",
                finding.message
            ))
            .help(&finding.fix),

            EngineError::TraceOfAnotherLaunch => {
                Diagnostic::new("the trace is of another kernel or launch")
                    .help("record it again, or pass the trace alone")
            }

            EngineError::Unfinished(finding) => Diagnostic::new(format!(
                "the kernel does not run to its end: {}",
                finding.message
            ))
            .help(&finding.fix),

            EngineError::TooManyToRegroup { max_threads } => Diagnostic::new(format!(
                "`regroup` takes launches of up to {} threads",
                grouped(*max_threads)
            ))
            .help("launch fewer blocks"),

            EngineError::NoCounterpart { file, parameter } => Diagnostic::new(format!(
                "the kernel in `{file}` takes `{parameter}`, and this launch has nothing to pass \
                 for it"
            ))
            .help(format!(
                "give both kernels the same parameters, or give `{file}` a `// launch:` line"
            )),

            EngineError::ReferenceFails { file, finding } => Diagnostic::new(format!(
                "the kernel in `{file}` has a fault on these inputs, so its results cannot be \
                 expected"
            ))
            .help(format!("{}: {}", finding.headline(), finding.message))
            .help("mend it, or give it a `// launch:` line for the same sizes"),

            EngineError::ReferenceWritesNothing { file } => Diagnostic::new(format!(
                "the kernel in `{file}` writes none of this launch's outputs"
            ))
            .help(
                "give the outputs of both kernels the same names, or the same places among the \
                 parameters",
            ),

            EngineError::ThreadsCooperate(way) => Diagnostic::new(format!(
                "these threads cooperate through {}, so they cannot be regrouped: a thread that \
                 moved to another warp or block would have other partners",
                way.phrase()
            ))
            .help(
                "regroup the part that diverges as a kernel of its own, or see what `--dynamic` \
                 would gain within each block",
            ),
        }
    }
}

fn guess_overrun(
    context: &LaunchContext,
    access: &OutOfBounds,
    allocation: &Allocation,
) -> Diagnostic {
    let pc = access.thread.pc;
    let message = format!(
        "{} {} `{}`, but the size of `{}`, {}, was only a guess",
        thread_name(context, access.thread),
        access_verb(context, pc),
        allocation.name_at(access.pointer.offset()),
        allocation.name,
        grouped(allocation.bytes / allocation.element_bytes.unwrap_or(1))
    );
    Diagnostic::at(context.kernel.span(pc), message)
}

fn what_is_missing(lack: Lack) -> &'static str {
    match lack {
        Lack::IndependentThreads => {
            "independent thread scheduling, so lanes of a warp cannot wait for each other"
        }
        Lack::ResidentBlocks => {
            "promise that blocks run together, so they cannot wait for each other"
        }
        Lack::WarpsTakingTurns => "scheduler that runs other threads while one spins",
        Lack::BarriersCountingExits => "barrier that lets threads leave before it",
    }
}

impl ValueProblem {
    fn remedy(&self, name: &str) -> String {
        match self {
            ValueProblem::NotAWarpSize => "use 4, 8, 16, 32 or 64".into(),
            ValueProblem::NotASchedule(advice) => advice.clone(),
            ValueProblem::MacroIsFixed => {
                format!("the file defines it itself: put that line inside `#ifndef {name}`")
            }
        }
    }
}

impl Cooperation {
    fn phrase(self) -> &'static str {
        match self {
            Cooperation::Barriers => "barriers",
            Cooperation::SharedMemory => "shared memory",
            Cooperation::WarpFunctions => "shuffles, votes or lane numbers",
        }
    }
}
