//! `unwritten`: a copy brings the host some bytes that nothing on the device ever wrote.

use std::ops::Range;
use std::sync::Arc;

use super::{Explained, ProgramFault, error};
use crate::exec::allocation::Allocation;
use crate::exec::site::Site;
use crate::source::{count, grouped};
use crate::trace::{Kind, Severity};

pub struct Unwritten {
    pub copied_at: Site,
    pub allocation: Allocation,
    /// From the first such byte to the last.
    pub hull: Range<u64>,
    /// How many elements have such a byte, and how many were copied.
    pub elements: u64,
    pub copied_elements: u64,
}

impl ProgramFault for Unwritten {
    fn repeats(&self, earlier: &Self) -> bool {
        Arc::ptr_eq(&self.copied_at, &earlier.copied_at)
    }

    fn explain(&self) -> Explained {
        let allocation = &self.allocation;
        let unit = if allocation.element.is_some() {
            "element"
        } else {
            "byte"
        };
        let first = allocation.describe_byte(self.hull.start as i64);
        let last = allocation.describe_byte(self.hull.end as i64 - 1);
        let message = if self.elements >= self.copied_elements {
            format!(
                "`{}` is copied to the host, but nothing has written it",
                allocation.host_name()
            )
        } else if self.elements == 1 {
            format!("{first} is copied to the host, but nothing has written it")
        } else {
            format!(
                "{} of the {} copied to the host were never written, from {first} to {last}",
                grouped(self.elements),
                count(self.copied_elements, unit)
            )
        };
        let mut finding = error(Kind::Unwritten, message, self.fix());
        finding.severity = Severity::Warning;
        finding
            .notes
            .push("on a GPU they hold whatever was there before".into());
        if let Some(writer) = &allocation.writer {
            let threads = count(writer.threads, "thread");
            writer
                .site
                .label(&mut finding, format!("{threads} could write it"));
        }
        self.copied_at.label(&mut finding, "copied here");
        Explained::Finding(finding)
    }
}

impl Unwritten {
    fn fix(&self) -> &'static str {
        let first_element = self.hull.start / self.allocation.element_bytes();
        let written = self.copied_elements.saturating_sub(self.elements);
        match &self.allocation.writer {
            None => "launch the kernel that fills it first, and check that it is given this buffer",
            Some(writer) if [first_element, written].contains(&writer.threads) => {
                "the grid has too few threads: round the number of blocks up, as in `(n + 255) / \
                 256`, or in OpenCL the global size"
            }
            Some(_) => {
                "check the kernel's index and its guard; if those cells are not meant to be set, \
                 clear the buffer first or copy less"
            }
        }
    }
}
