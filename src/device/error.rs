//! Why a device cannot do some work, what is worth a note when it can, and the words for each.

use std::fmt;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::protocol::{Description, Failure};
use crate::arch::Dim;
use crate::lang::token::Name;
use crate::source::{Diagnostic, Error, Sources, count, grouped, list, printable, printable_lines};

const MOST_QUOTED_ERRORS: usize = 5;
const MOST_QUOTED_LINES: usize = 10;
/// The status with which a shell ends when it has no such program.
const COMMAND_NOT_FOUND: i32 = 127;

#[derive(Debug)]
pub enum DeviceError {
    Worker(WorkerFailure),
    Relay(RelayFailure),
    /// A driver could not even list its devices.
    BrokenDriver(Box<DeviceError>),
    NoDevice {
        is_remote: bool,
    },
    NoMatch {
        wanted: String,
        is_remote: bool,
        devices: Vec<Description>,
    },
    /// The worker gave an answer of the wrong kind.
    WrongReply,
    Refused {
        device: String,
        failure: Failure,
    },
    Unsupported {
        device: String,
        need: UnmetNeed,
    },
    NoPtx {
        device: String,
    },
    ContradictoryLogs {
        device: String,
    },
}

/// Why a worker gives no answer. A relay passes these on.
#[derive(Debug, Serialize, Deserialize)]
pub enum WorkerFailure {
    CannotStart(String),
    TimedOut {
        driver: String,
        after: Duration,
    },
    Crashed {
        driver: String,
        last_words: Option<String>,
    },
}

#[derive(Debug)]
pub enum RelayFailure {
    CannotRun {
        program: String,
        cause: std::io::Error,
    },
    /// The command ended with no relay's greeting.
    NotStarted {
        command: String,
        status: Option<i32>,
        last_lines: Vec<String>,
        version: &'static str,
    },
    OtherVersion {
        theirs: String,
        ours: &'static str,
    },
    Lost {
        command: String,
    },
}

/// What a launch needs and a device does not have.
#[derive(Debug, PartialEq)]
pub enum UnmetNeed {
    Threads {
        allowed: u64,
        wanted: u64,
    },
    LocalMemory {
        allowed: u64,
        wanted: u64,
    },
    /// The kernel's warp functions cannot be emulated either.
    Warps(WarpLack),
    MemorySharedWithHost,
    /// The host may have stored addresses in this parameter's buffer, or in this variable.
    StoredPointers {
        kernel: Name,
        holder: Name,
    },
}

/// Why a device's own warps cannot serve a kernel.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum WarpLack {
    SubGroups,
    Masks,
    Width {
        wanted: u32,
        own: u32,
    },
    /// Its sub-groups stop at the end of each row of a block.
    SpanningRows {
        block: Dim,
        width: u32,
    },
}

/// A device has run a kernel, but not in the plainest way.
pub enum DeviceNote {
    WarpsEmulated {
        device: String,
        lack: WarpLack,
        warp_size: u32,
    },
    OwnTextRefused {
        device: String,
        log: String,
    },
    OtherWarpSize {
        device: String,
        own: u32,
        usual: u32,
    },
    FirstBlocksOnly {
        recorded: u64,
        blocks: u64,
    },
    LogFull,
}

impl From<DeviceError> for Error {
    fn from(cause: DeviceError) -> Error {
        Error::of(vec![cause.diagnostic()], &Sources::default())
    }
}

impl DeviceError {
    fn diagnostic(&self) -> Diagnostic {
        match self {
            DeviceError::Worker(failure) => failure.diagnostic(),
            DeviceError::Relay(failure) => failure.diagnostic(),
            DeviceError::BrokenDriver(cause) => Diagnostic::new(cause.diagnostic().message)
                .help("reinstall that driver, or remove its `.icd` file"),
            DeviceError::NoDevice { is_remote } => {
                let machine = machine_name(*is_remote);
                let advice = install_advice();
                Diagnostic::new(format!("there is no OpenCL device on {machine}")).help(format!(
                    "leave out `--device` to use the simulator, or {advice}"
                ))
            }
            DeviceError::NoMatch {
                wanted,
                is_remote,
                devices,
            } => {
                let machine = machine_name(*is_remote);
                let mut names = Vec::new();
                for (index, device) in devices.iter().enumerate() {
                    names.push(format!("{index} ({}, {})", device.name, device.platform));
                }
                Diagnostic::new(format!("no device matches `{wanted}`"))
                    .help(format!("{machine} has {}", list(names)))
            }
            DeviceError::WrongReply => {
                Diagnostic::new("the device worker gave the wrong kind of answer")
                    .help("please report it, with the file that caused it")
            }
            DeviceError::Refused { device, failure } => refusal(device, failure),
            DeviceError::Unsupported { device, need } => need.diagnostic(device),
            DeviceError::NoPtx { device } => Diagnostic::new(format!(
                "{device} has no PTX: only NVIDIA's driver makes it"
            ))
            .help("see warpscope's own instructions with `warpscope trace FILE --instructions`"),
            DeviceError::ContradictoryLogs { device } => Diagnostic::new(format!(
                "the lanes' logs from {device} contradict each other, so there is no trace to show"
            ))
            .help("record this kernel on another device, or simulate it"),
        }
    }
}

fn machine_name(is_remote: bool) -> &'static str {
    if is_remote {
        "the other machine"
    } else {
        "this machine"
    }
}

fn refusal(device: &str, failure: &Failure) -> Diagnostic {
    match failure {
        Failure::Run(cause) => {
            Diagnostic::new(format!("{device} could not run the kernel: {cause}"))
                .help("try smaller blocks or buffers, or run it on the simulator")
        }
        Failure::Build(log) => {
            let mut quoted: Vec<&str> = error_lines(log).take(MOST_QUOTED_ERRORS).collect();
            if quoted.is_empty() {
                quoted = log.lines().take(MOST_QUOTED_LINES).collect();
            }
            let said = printable_lines(&quoted.join("\n"));
            Diagnostic::new(format!("{device} cannot build this kernel"))
                .help(format!("its compiler says:\n{said}"))
                .help("run it on the simulator, or on another device")
        }
    }
}

fn error_lines(log: &str) -> impl Iterator<Item = &str> {
    log.lines().filter(|line| line.contains("error"))
}

impl WorkerFailure {
    fn diagnostic(&self) -> Diagnostic {
        match self {
            WorkerFailure::CannotStart(cause) => Diagnostic::new(format!(
                "cannot start the device worker: {cause}"
            ))
            .help("check that the program may run itself, and write to the temporary folder"),
            WorkerFailure::TimedOut { driver, after } => Diagnostic::new(format!(
                "the driver `{driver}` gave no answer within {} seconds, and was stopped",
                after.as_secs_f64()
            ))
            .help("check the kernel for an endless loop; if it is only long, raise `--time-limit`"),
            WorkerFailure::Crashed { driver, last_words } => {
                let mut message = format!("the driver `{driver}` crashed");
                if let Some(words) = last_words {
                    message += &format!(", saying: {}", printable(words));
                }
                Diagnostic::new(message).help(
                    "run the kernel on the simulator to look for a bad address, or try another \
                     device",
                )
            }
        }
    }
}

impl RelayFailure {
    fn diagnostic(&self) -> Diagnostic {
        match self {
            RelayFailure::CannotRun { program, cause } => {
                Diagnostic::new(format!("cannot run `{program}`: {cause}"))
                    .help("give `--via` a command that runs another, such as 'ssh host'")
            }
            RelayFailure::NotStarted {
                command,
                status,
                last_lines,
                version,
            } => {
                let mut message = format!("`{command}` did not start warpscope");
                if !last_lines.is_empty() {
                    message += &format!(": {}", printable(&last_lines.join(" / ")));
                }
                let remedy = match status {
                    Some(COMMAND_NOT_FOUND) | None => format!(
                        "install warpscope {version} there, on the path or where \
                         `WARPSCOPE_REMOTE` says"
                    ),
                    Some(status) => format!(
                        "it ended with status {status}: see whether `{command} warpscope \
                         --version` works by itself"
                    ),
                };
                Diagnostic::new(message).help(remedy)
            }
            RelayFailure::OtherVersion { theirs, ours } => Diagnostic::new(format!(
                "the other machine has warpscope {}, and this one has {ours}",
                printable(theirs)
            ))
            .help("install the same version on both"),
            RelayFailure::Lost { command } => {
                Diagnostic::new(format!("the connection through `{command}` was lost"))
                    .help("try again")
            }
        }
    }
}

impl UnmetNeed {
    fn diagnostic(&self, device: &str) -> Diagnostic {
        match self {
            UnmetNeed::Threads { allowed, wanted } => Diagnostic::new(format!(
                "{device} allows {allowed} threads in a block, not {wanted}"
            ))
            .help("launch smaller blocks"),
            UnmetNeed::LocalMemory { allowed, wanted } => Diagnostic::new(format!(
                "{device} has {} bytes of local memory, and a block needs {}",
                grouped(*allowed),
                grouped(*wanted)
            ))
            .help("use smaller tiles"),
            UnmetNeed::Warps(lack) => Diagnostic::new(format!(
                "{device} {lack}, which this kernel's warp functions need"
            ))
            .help("they cannot be emulated, since some threads of a block may miss a call")
            .help(lack.remedy()),
            UnmetNeed::MemorySharedWithHost => Diagnostic::new(format!(
                "{device} has no memory that it shares with the host"
            ))
            .help(
                "use `cudaMalloc` and `cudaMemcpy`, or leave out `--device` to use the simulator",
            ),
            UnmetNeed::StoredPointers { kernel, holder } => Diagnostic::new(format!(
                "`{kernel}` uses pointers stored in memory, in `{holder}`, which {device} cannot \
                 follow"
            ))
            .help(
                "an OpenCL buffer has no address that the host can store: keep indices there, or \
                 pass each pointer as an argument",
            )
            .help("or leave out `--device` to use the simulator"),
        }
    }
}

impl WarpLack {
    fn remedy(self) -> String {
        match self {
            WarpLack::SubGroups | WarpLack::Masks => {
                "run it on the simulator, on an NVIDIA GPU, or on Intel's CPU runtime".into()
            }
            WarpLack::Width { own, .. } => {
                format!("its own have {own}: if that is what you want, pass `--warp-size {own}`")
            }
            WarpLack::SpanningRows { width, .. } => {
                format!("make the block's x a multiple of {width}")
            }
        }
    }
}

/// What follows the device's name in a sentence.
impl fmt::Display for WarpLack {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            WarpLack::SubGroups => f.write_str("has no sub-groups"),
            WarpLack::Masks => f.write_str("has no working ballot or shuffle"),
            WarpLack::Width { wanted, .. } => write!(f, "has no warps of {wanted} lanes"),
            WarpLack::SpanningRows { block, .. } => {
                write!(
                    f,
                    "has no sub-groups that span the rows of a block of {block}"
                )
            }
        }
    }
}

impl fmt::Display for DeviceNote {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            DeviceNote::WarpsEmulated {
                device,
                lack,
                warp_size,
            } => write!(
                f,
                "{device} {lack}, so warps of {warp_size} are emulated through local memory. The \
                 results are the same, but not the time."
            ),
            DeviceNote::OwnTextRefused { device, log } => write!(
                f,
                "{device} would not build the file as it is written ({}), so it ran warpscope's \
                 own rendering of it.",
                error_lines(log).next().unwrap_or("no reason given").trim()
            ),
            DeviceNote::OtherWarpSize { device, own, usual } => {
                write!(f, "The warps of {device} have {own} lanes, not {usual}.")
            }
            DeviceNote::FirstBlocksOnly { recorded, blocks } => write!(
                f,
                "Only the first {} of {} were recorded. Choose others with `--blocks`.",
                count(*recorded, "block"),
                grouped(*blocks)
            ),
            DeviceNote::LogFull => f.write_str(
                "A thread's log was full, so the recording ends early. Record fewer blocks with \
                 `--blocks`.",
            ),
        }
    }
}

pub fn install_advice() -> &'static str {
    match std::env::consts::OS {
        "linux" => {
            "install your GPU's driver and an OpenCL loader; for the CPU, `sudo apt install \
             pocl-opencl-icd` or `sudo dnf install pocl`"
        }
        "windows" => {
            "install your GPU's driver from its maker, or Intel's CPU Runtime for OpenCL \
             Applications"
        }
        "macos" => "update macOS, which has OpenCL built in",
        _ => "install an OpenCL driver such as PoCL",
    }
}
