//! All that stays the same while one launch runs, which the simulator and its observers share.

use std::sync::Arc;

use crate::arch::{Arch, Shape};
use crate::gpu::{BufferId, Launch};
use crate::ir::{Kernel, Pc};
use crate::lang::tree::Program;
use crate::sim::memory::allocation::Backing;
use crate::sim::memory::global::GlobalMemory;
use crate::sim::memory::layout::MemoryLayout;
use crate::source::{Result, Sources};

pub struct LaunchContext {
    /// How many launches came before this one on its GPU.
    pub index: usize,
    pub launch: Launch,
    pub arch: Arc<Arch>,
    pub kernel: Arc<Kernel>,
    pub layout: MemoryLayout,
}

impl LaunchContext {
    pub fn new(
        index: usize,
        launch: Launch,
        arch: Arc<Arch>,
        memory: &GlobalMemory,
    ) -> Result<LaunchContext> {
        let kernel = launch.module.lowered(launch.kernel)?;
        let layout = MemoryLayout::new(memory, &launch, &kernel);
        Ok(LaunchContext {
            index,
            launch,
            arch,
            kernel,
            layout,
        })
    }

    pub fn program(&self) -> &Program {
        &self.launch.module.program
    }

    pub fn sources(&self) -> &Sources {
        &self.launch.module.sources
    }

    pub fn shape(&self) -> Shape {
        self.launch.shape
    }

    /// The buffers that the kernel may write. It may name too many, but never too few.
    pub fn buffers_written(&self) -> impl Iterator<Item = BufferId> {
        let written = self.layout.written_by(&self.kernel);
        let allocations = self.layout.allocations.iter();
        allocations.filter_map(move |allocation| match allocation.backing {
            Backing::Buffer(buffer) if written.contains(buffer) => Some(buffer),
            _ => None,
        })
    }

    /// The line of source that an instruction came from.
    pub fn line(&self, pc: Pc) -> u32 {
        self.sources().line(self.kernel.span(pc))
    }
}
