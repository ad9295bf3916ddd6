//! The findings that only an OpenCL program can have.

use std::sync::Arc;

use crate::exec::findings::{Explained, ProgramFault};
use crate::exec::site::Site;
use crate::trace::{Finding, Kind, Severity};

const DONE_AT_ONCE: &str =
    "warpscope does the work at once, so the values here may be right; a GPU would still be at it";

/// `race`: a read that does not block, and whose result the host does not wait for.
pub struct UnawaitedRead {
    pub read_at: Site,
    /// The name of the buffer.
    pub buffer: String,
    /// Where the host touched the array, if that was seen.
    pub used_at: Option<Site>,
}

impl ProgramFault for UnawaitedRead {
    fn repeats(&self, earlier: &Self) -> bool {
        self.read_at.line() == earlier.read_at.line()
    }

    fn explain(&self) -> Explained {
        let read = format!(
            "the `{}` of `{}`{}",
            self.read_at.name,
            self.buffer,
            self.read_at.on_line()
        );
        let message = match self.used_at {
            Some(_) => {
                format!("the host uses its array without waiting for {read}, which fills it")
            }
            None => format!(
                "the host never waits for {read}, so it cannot know that its array is filled"
            ),
        };
        let fix = "make it block with `CL_TRUE`, or call `clFinish` before the host uses the array";
        let mut finding = Finding::new(Kind::Race, Severity::Error, message, fix);
        finding.notes.push(DONE_AT_ONCE.into());
        self.read_at
            .label(&mut finding, "this returns before its work is done");
        if let Some(used_at) = &self.used_at {
            used_at.label(&mut finding, "too soon");
        }
        Explained::Finding(finding)
    }
}

/// `race`: the host changes an array that a write has yet to send. Some drivers copy it at once, so this only warns.
pub struct ChangedWhileSent {
    pub written_at: Site,
    pub buffer: String,
    pub noticed_at: Site,
}

impl ProgramFault for ChangedWhileSent {
    fn repeats(&self, earlier: &Self) -> bool {
        self.written_at.line() == earlier.written_at.line()
    }

    fn explain(&self) -> Explained {
        let message = format!(
            "the host changes or frees its array without waiting for the `{}` of `{}`{}, which \
             reads it",
            self.written_at.name,
            self.buffer,
            self.written_at.on_line()
        );
        let fix = "make it block with `CL_TRUE`, or wait for it before the host changes the array";
        let mut finding = Finding::new(Kind::Race, Severity::Warning, message, fix);
        finding.notes.push(DONE_AT_ONCE.into());
        self.written_at
            .label(&mut finding, "this returns before its work is done");
        self.noticed_at
            .label(&mut finding, "by here the array has changed");
        Explained::Finding(finding)
    }
}

/// `wrong-memory`: a kernel is given a buffer that the host has mapped to write. Where both share one memory, it works.
pub struct LaunchedWhileMapped {
    pub launched_at: Site,
    pub mapped_at: Site,
    pub buffer: String,
}

impl ProgramFault for LaunchedWhileMapped {
    fn repeats(&self, earlier: &Self) -> bool {
        Arc::ptr_eq(&self.mapped_at, &earlier.mapped_at)
    }

    fn explain(&self) -> Explained {
        let message = format!(
            "a kernel is given `{}` while the host has it mapped for writing",
            self.buffer
        );
        let fix = "call `clEnqueueUnmapMemObject` before the launch, which sends the host's \
                   changes to the device";
        let mut finding = Finding::new(Kind::WrongMemory, Severity::Warning, message, fix);
        self.mapped_at.label(&mut finding, "mapped here");
        self.launched_at.label(&mut finding, "still mapped");
        Explained::Finding(finding)
    }
}

/// What is worth a sentence, and may be no fault.
pub enum Remark {
    TimeAskedWithoutWait(Site),
    NeverRan(Site),
}

impl ProgramFault for Remark {
    fn repeats(&self, earlier: &Self) -> bool {
        std::mem::discriminant(self) == std::mem::discriminant(earlier)
    }

    fn explain(&self) -> Explained {
        Explained::Note(match self {
            Remark::TimeAskedWithoutWait(site) => format!(
                "A command's time is asked for{} before the host has waited for it. A GPU may \
                 have none to give yet: call `clWaitForEvents` first.",
                site.on_line()
            ),
            Remark::NeverRan(site) => format!(
                "The `{}`{} never ran, because it waits for a user event that was never set.",
                site.name,
                site.on_line()
            ),
        })
    }
}
