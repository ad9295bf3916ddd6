//! `uninitialized`: the host fetches a total that atomics have added to memory which nothing had cleared.
//!
//! The kernel never looks at the value, so only the copy to the host shows that it matters.

use std::sync::Arc;

use super::{Explained, ProgramFault, error};
use crate::exec::allocation::{Allocation, AtomicUpdate};
use crate::exec::site::Site;
use crate::trace::{Kind, Label};

pub struct UnclearedAccumulator {
    pub copied_at: Site,
    pub allocation: Allocation,
    pub update: AtomicUpdate,
    /// The first such byte.
    pub offset: u64,
}

impl ProgramFault for UnclearedAccumulator {
    fn repeats(&self, earlier: &Self) -> bool {
        Arc::ptr_eq(
            &self.allocation.allocated_at,
            &earlier.allocation.allocated_at,
        )
    }

    fn explain(&self) -> Explained {
        let allocation = &self.allocation;
        let element = allocation.describe_byte(self.offset as i64);
        let mut finding = error(
            Kind::Uninitialized,
            format!(
                "{element} is copied to the host, but atomics built it on memory that nothing had \
                 written"
            ),
            "new device memory holds garbage: give it its starting value, usually zero, before \
             the launch",
        );
        let AtomicUpdate { module, span } = &self.update;
        let label = "this starts from whatever was there".to_string();
        finding.add_label(Label::new(&module.sources, *span, label));
        allocation
            .allocated_at
            .label(&mut finding, allocation.origin_label());
        self.copied_at.label(&mut finding, "copied here");
        Explained::Finding(finding)
    }
}
