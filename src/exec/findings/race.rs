//! `race` beyond one launch: between two streams, and between the host and work that it has not waited for.

use std::sync::Arc;

use super::{Explained, ProgramFault, error};
use crate::exec::allocation::Allocation;
use crate::exec::site::Site;
use crate::gpu::Module;
use crate::lang::token::Name;
use crate::source::Span;
use crate::trace::{AccessKind, Finding, Kind, Label};

/// A launch or a copy, which a stream does in its turn.
#[derive(Clone)]
pub struct Work {
    pub site: Site,
    /// The kernel, if it is a launch.
    pub kernel: Option<(Name, Arc<Module>)>,
}

/// One side of a race.
#[derive(Clone)]
pub struct WorkAccess {
    pub work: Work,
    pub kind: AccessKind,
    /// Where the kernel makes it.
    pub span: Option<Span>,
}

impl WorkAccess {
    fn name(&self) -> String {
        let site = &self.work.site;
        match &self.work.kernel {
            Some((kernel, _)) => format!("the launch of `{kernel}`{}", site.on_line()),
            None => format!("the `{}`{}", site.name, site.on_line()),
        }
    }

    fn verb(&self) -> &'static str {
        match self.kind {
            AccessKind::Load => "reads",
            AccessKind::Store => "writes",
            AccessKind::Atomic => "atomically updates",
        }
    }

    fn label(&self, finding: &mut Finding, text: &str) {
        self.work.site.label(finding, text);
        let Some(((_, module), span)) = self.work.kernel.as_ref().zip(self.span) else {
            return;
        };
        let words = format!("the kernel {} it here", self.verb());
        if let Some(label) = Label::new(&module.sources, span, words)
            && let Err(position) = finding.lines.binary_search(&label.line)
        {
            finding.lines.insert(position, label.line);
            finding.labels.push(label);
        }
    }
}

pub struct StreamRace {
    pub first: WorkAccess,
    pub second: WorkAccess,
    pub allocation: Allocation,
    pub offset: u64,
    /// How the program's API makes one stream wait for another.
    pub fix: &'static str,
}

impl ProgramFault for StreamRace {
    /// One missing wait exposes every pair of calls that follows it on that memory.
    fn repeats(&self, earlier: &Self) -> bool {
        self.allocation.allocated_at.line() == earlier.allocation.allocated_at.line()
    }

    fn explain(&self) -> Explained {
        let message = format!(
            "{} {} {}, and {} {} it, in no fixed order",
            self.first.name(),
            self.first.verb(),
            self.allocation.describe_byte(self.offset as i64),
            self.second.name(),
            self.second.verb()
        );
        let mut finding = error(Kind::Race, message, self.fix);
        finding.notes.push(
            "they are in different streams or queues, or in one that keeps no order, and neither \
             waits"
                .into(),
        );
        self.first.label(&mut finding, "this comes first");
        self.second
            .label(&mut finding, "and this does not wait for it");
        Explained::Finding(finding)
    }
}

pub struct MissingWait {
    pub host: Site,
    pub is_host_writing: bool,
    pub pending: WorkAccess,
    pub allocation: Allocation,
    pub offset: u64,
    /// How the program's API waits.
    pub fix: &'static str,
}

impl ProgramFault for MissingWait {
    fn repeats(&self, earlier: &Self) -> bool {
        self.host.line() == earlier.host.line()
            || Arc::ptr_eq(&self.pending.work.site, &earlier.pending.work.site)
    }

    fn explain(&self) -> Explained {
        let message = format!(
            "the host {} {} without waiting for {}, which {} it",
            if self.is_host_writing {
                "changes"
            } else {
                "uses"
            },
            self.allocation.describe_byte(self.offset as i64),
            self.pending.name(),
            self.pending.verb()
        );
        let mut finding = error(Kind::Race, message, self.fix);
        finding.notes.push(
            "warpscope does the work at once, so the values here may be right; a GPU would still \
             be at it"
                .into(),
        );
        self.pending
            .label(&mut finding, "this returns before its work is done");
        self.host.label(&mut finding, "too soon");
        Explained::Finding(finding)
    }
}
