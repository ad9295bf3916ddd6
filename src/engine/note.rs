//! What the engine adds to a run or to a finding, and the words for each.

use std::fmt;

use crate::lang::token::Name;
use crate::source::{count, grouped, line_list, list, printable};
use crate::trace::Kind;

/// A note on a whole run.
#[derive(Debug, PartialEq)]
pub enum RunNote {
    /// With the launch in the launch notation.
    LaunchGuessed(String),
    /// With the line of the host's launch, and the launch that was made from it.
    HostLaunch(u32, String),
    ReturnBeforeBarrier {
        threads: u64,
        exit_line: u32,
        barrier_line: u32,
    },
    /// Only the first `needed` blocks do anything.
    IdleBlocks {
        needed: u64,
        blocks: u64,
        block_threads: u64,
    },
    /// Floats are added atomically into this buffer.
    FloatSum(Name),
    /// The text is only a launch, and such questions are mostly about where its threads run.
    BlocksStayPut,
    /// A fragment takes each thread's work from this table.
    WorkFromTable(String),
    /// A block takes so many bytes of shared memory, of which the launch asks for `dynamic`.
    SharedNeedsOptIn {
        total: u64,
        dynamic: u64,
    },
    /// With the command that would run it.
    MainNotRun(String),
    PartlyChecked,
    CheckedUntilError,
    NoMemoryToCheck,
    RecordingFull {
        whole_blocks: u64,
        blocks: u64,
    },
    OutputCut,
    /// With what a `printf` gave to which conversion.
    PrintfMisused(String),
    /// A kernel was sent to a device with a fault that can change its results, but not harm the device.
    ResultsMayVary {
        kind: Kind,
        lines: Vec<u32>,
    },
    SentPartlyChecked,
    AsExpected(Name),
    /// The buffer is as expected, but for this relative error.
    OnlyRounding {
        buffer: Name,
        error: f64,
    },
    /// The expected values come from these launches of the kernel in this file.
    ReferenceLaunched {
        file: String,
        launches: Vec<String>,
    },
}

impl fmt::Display for RunNote {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            RunNote::LaunchGuessed(launch) => write!(
                f,
                "warpscope chose this launch. Paste it into the file to edit it:\n// launch: \
                 {launch}"
            ),
            RunNote::HostLaunch(line, launch) => write!(
                f,
                "This is the host's launch on line {line}, with a guess for what constants do not \
                 give. Paste it into the file to edit it:\n// launch: {launch}"
            ),
            RunNote::ReturnBeforeBarrier {
                threads,
                exit_line,
                barrier_line,
            } => write!(
                f,
                "In one block, {} on line {exit_line}, before the barrier on line {barrier_line}. \
                 That is safe in CUDA, where a thread that has exited counts as arrived. In \
                 OpenCL it is undefined.",
                if *threads == 1 {
                    "1 thread returns".into()
                } else {
                    format!("{threads} threads return")
                }
            ),
            RunNote::IdleBlocks {
                needed,
                blocks,
                block_threads,
            } => write!(
                f,
                "{} of {} threads ({} of {} blocks) do no work, so {} would do. A grid counts \
                 blocks of elements, not of bytes.",
                grouped((blocks - needed) * block_threads),
                grouped(blocks * block_threads),
                grouped(blocks - needed),
                grouped(*blocks),
                count(*needed, "block")
            ),
            RunNote::FloatSum(buffer) => write!(
                f,
                "`{buffer}` is a sum of floats, which rounds at every add and so depends on their \
                 order. Its last digits may differ from the exact sum, and from run to run on a \
                 GPU. That is no bug."
            ),
            RunNote::BlocksStayPut => f.write_str(
                "A block stays on one multiprocessor, so its threads can wait for each other. \
                 Different blocks may run anywhere, in any order: see `warpscope lesson \
                 multiprocessors`.",
            ),
            RunNote::WorkFromTable(table) => write!(
                f,
                "Which threads share a warp is fixed, but `{table}` chooses which work does. \
                 `warpscope lesson your-warp` shows how, and `warpscope regroup` finds such a \
                 table."
            ),
            RunNote::SharedNeedsOptIn { total, dynamic } => write!(
                f,
                "This launch needs {} bytes of shared memory. Past 48 KiB, CUDA refuses it unless \
                 the host first calls `cudaFuncSetAttribute(kernel, \
                 cudaFuncAttributeMaxDynamicSharedMemorySize, {dynamic})`.",
                grouped(*total)
            ),
            RunNote::MainNotRun(command) => write!(
                f,
                "This is one kernel, and the file's `main` is not run. `{command}` runs the whole \
                 program."
            ),
            RunNote::PartlyChecked => f.write_str(
                "This launch is long, so it was only partly checked. `warpscope check` goes to \
                 the end.",
            ),
            RunNote::CheckedUntilError => f.write_str(
                "This launch is long, so the checks ended a while after its first error. Mend \
                 that, and check again.",
            ),
            RunNote::NoMemoryToCheck => f.write_str(
                "There was not enough memory to check all of this launch for races, which can \
                 take six times as much as it touches. Check a smaller launch.",
            ),
            RunNote::RecordingFull {
                whole_blocks,
                blocks,
            } => write!(
                f,
                "The recording is full: it holds {} of the {} blocks whole. Choose blocks with \
                 `--blocks`.",
                grouped(*whole_blocks),
                grouped(*blocks)
            ),
            RunNote::OutputCut => {
                f.write_str("The kernel printed more than 16 MiB, and the rest was dropped.")
            }
            RunNote::PrintfMisused(misuse) => write!(
                f,
                "A `printf` gives {}. A GPU would print garbage there, where warpscope is \
                 forgiving.",
                printable(misuse)
            ),
            RunNote::ResultsMayVary { kind, lines } => write!(
                f,
                "The simulator finds `{kind}` on {}, so the results may vary: see `warpscope \
                 check`.",
                line_list(lines)
            ),
            RunNote::AsExpected(buffer) => write!(f, "`{buffer}` is as expected."),
            RunNote::OnlyRounding { buffer, error } => write!(
                f,
                "`{buffer}` is as expected but for rounding, by at most {error:.1e} of a value. \
                 Floats round at every step, so a sum depends on its order, and this is no bug."
            ),
            RunNote::ReferenceLaunched { file, launches } => write!(
                f,
                "The expected values are those of {} in `{file}`, on the same inputs.",
                list(launches.iter().map(|launch| format!("`{launch}`")))
            ),
            RunNote::SentPartlyChecked => f.write_str(
                "The kernel was only partly checked before it was sent: the simulator had not \
                 finished after two seconds.",
            ),
        }
    }
}

/// A note on one finding.
pub enum FindingNote {
    LaunchGuessed,
    InEveryLaunch,
    /// With the launch that comes to the fault, in the launch notation.
    ShownBy(String),
    NoBetterGuess,
    /// Only another schedule comes to the fault. With the command that checks under that schedule.
    OnlyUnderSchedule(String),
    /// The same difference in the output is the witness of another race too.
    WitnessShared,
    TooLongForOtherSchedules,
    /// This many other schedules gave the same output.
    NoWitness(usize),
}

impl fmt::Display for FindingNote {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            FindingNote::LaunchGuessed => f.write_str(
                "warpscope chose this launch, so the fault may be in its guess: add a `// \
                 launch:` line",
            ),
            FindingNote::InEveryLaunch => {
                f.write_str("no plausible launch that warpscope tried is without it")
            }
            FindingNote::ShownBy(launch) => write!(f, "this launch shows it:\n// launch: {launch}"),
            FindingNote::NoBetterGuess => f.write_str(
                "no other guess did better, but the fault may still be in the guess: paste that \
                 line, with real values",
            ),
            FindingNote::OnlyUnderSchedule(command) => {
                write!(f, "the default schedule does not come to it: {command}")
            }
            FindingNote::WitnessShared => {
                f.write_str("the output depends on the schedule, through this race or another")
            }
            FindingNote::TooLongForOtherSchedules => f.write_str(
                "the launch is too long to try other schedules: make it smaller to see the output \
                 change",
            ),
            FindingNote::NoWitness(tried) => write!(
                f,
                "{} gave the same output, which is luck and no promise",
                count(*tried as u64, "other schedule")
            ),
        }
    }
}
