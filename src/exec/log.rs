//! What one process of a program leaves behind: its faults, its launches, and what else is worth a word.

use std::any::Any;
use std::fmt;
use std::sync::Arc;

use super::calls::CallList;
use super::findings::{Explained, ProgramFault};
use super::site::Site;
use super::system::signal_name;
use crate::arch::Shape;
use crate::engine::Job;
use crate::estimate::{Estimate, GpuModel};
use crate::gpu::Module;
use crate::lang::token::Name;
use crate::lang::tree::FunctionId;
use crate::source::{Error, grouped, printable};
use crate::trace::{Finding, Trace};

#[derive(Default)]
pub struct Log {
    faults: Vec<LoggedFault>,
    pub launches: Vec<LaunchRecord>,
    pub calls: CallList,
    pub profiles: Vec<KernelProfile>,
    notes: Vec<Note>,
    /// Set if the process was stopped in a kernel: what its kernels have printed, which it can no longer show.
    pub stranded_output: Option<String>,
    /// Why warpscope ended the process.
    pub failure: Option<Error>,
}

struct LoggedFault {
    fault: Box<dyn ProgramFault>,
    times: u64,
}

/// Names a fault in its log.
#[derive(Clone, Copy)]
pub struct FaultId(usize);

pub struct LaunchRecord {
    pub kernel: Name,
    pub shape: Shape,
    pub site: Site,
    pub has_error: bool,
    /// Runs it again, if it was kept.
    pub job: Option<Box<Job>>,
}

/// The costs of all the launches of one kernel from one place.
pub struct KernelProfile {
    pub site: Site,
    pub module: Arc<Module>,
    pub kernel: FunctionId,
    pub trace: Trace,
    pub estimate: Estimate,
    /// The one that the estimate is for.
    pub gpu: GpuModel,
}

pub enum Note {
    /// The name of the GPU.
    TimesAreEstimates(String),
    TimesIncludeTransfers,
    /// What a kernel launched here printed was still on the device when the program ended.
    OutputNeverShown(Site),
    OutputCut,
    /// The kernel.
    NoMemoryToCheck(Name),
    /// The name of the device.
    RanOnDevice(String),
    PrintfMisuse(String),
    Crashed {
        signal: i32,
        site: Site,
    },
    StoppedInKernel {
        kernel: Name,
        site: Site,
    },
}

impl Log {
    /// Adds a fault, or counts it where an earlier one has the same cause.
    pub fn report<F: ProgramFault>(&mut self, fault: F) -> FaultId {
        let is_repeated = |known: &LoggedFault| {
            let known: &dyn Any = &*known.fault;
            known
                .downcast_ref()
                .is_some_and(|earlier| fault.repeats(earlier))
        };
        if let Some(index) = self.faults.iter().position(is_repeated) {
            self.faults[index].times += 1;
            return FaultId(index);
        }
        self.faults.push(LoggedFault {
            fault: Box::new(fault),
            times: 1,
        });
        FaultId(self.faults.len() - 1)
    }

    pub fn has_faults(&self) -> bool {
        !self.faults.is_empty()
    }

    pub fn fault_mut<F: ProgramFault>(&mut self, id: FaultId) -> Option<&mut F> {
        let fault: &mut dyn Any = &mut *self.faults[id.0].fault;
        fault.downcast_mut()
    }

    /// Adds a note, unless one of its kind is there.
    pub fn note(&mut self, note: Note) {
        let kind = std::mem::discriminant(&note);
        if !self
            .notes
            .iter()
            .any(|known| std::mem::discriminant(known) == kind)
        {
            self.notes.push(note);
        }
    }

    /// Puts it all into words: the findings, and the notes.
    pub fn explain(&self) -> (Vec<Finding>, Vec<String>) {
        let mut findings = Vec::new();
        let mut notes = Vec::new();
        for LoggedFault { fault, times } in &self.faults {
            match fault.explain() {
                Explained::Finding(mut finding) => {
                    if *times > 1 {
                        finding
                            .notes
                            .push(format!("this came up {} times", grouped(*times)));
                    }
                    findings.push(finding);
                }
                Explained::Note(note) => notes.push(note),
            }
        }
        notes.extend(self.notes.iter().map(Note::to_string));
        (findings, notes)
    }
}

impl fmt::Display for Note {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Note::TimesAreEstimates(gpu) => write!(
                f,
                "Event times are estimates for the {}, not measurements.",
                printable(gpu)
            ),
            Note::TimesIncludeTransfers => f.write_str(
                "Event times are not the device's own: a kernel's includes sending it there, and \
                 a copy's is an estimate. `warpscope compare` times a kernel alone.",
            ),
            Note::OutputNeverShown(site) => write!(
                f,
                "The kernel launched{} printed, but the program ended without waiting for it, so \
                 as on a GPU nothing is shown. Call `cudaDeviceSynchronize()` after the launch.",
                site.on_line()
            ),
            Note::RanOnDevice(name) => write!(
                f,
                "The kernels ran on {}. Only the simulator checks them in full: run it again \
                 without `--device` for that.",
                printable(name)
            ),
            Note::NoMemoryToCheck(kernel) => write!(
                f,
                "There was not enough memory to check all of `{kernel}` for races. Check it on a \
                 smaller input."
            ),
            Note::OutputCut => {
                f.write_str("The kernels printed more than 16 MiB, and the rest was dropped.")
            }
            Note::PrintfMisuse(misuse) => write!(
                f,
                "A kernel's `printf` gives {}. A GPU would print garbage there, where warpscope \
                 is forgiving.",
                printable(misuse)
            ),
            Note::Crashed { signal, site } => write!(
                f,
                "The program's own code crashed{} with {}.",
                site.on_line(),
                signal_name(*signal)
            ),
            Note::StoppedInKernel { kernel, site } => write!(
                f,
                "The program was stopped while `{kernel}`, launched{}, was running. One of its \
                 loops may never end: `warpscope exec --max-steps 1000000` stops it, and shows \
                 which. If the kernel can end, try a smaller size, since a simulator is far \
                 slower than a GPU.",
                site.on_line()
            ),
        }
    }
}
