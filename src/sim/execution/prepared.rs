//! A launch that is ready to run: its compiled code, and all else that is worked out once for all its blocks.

use super::code::CompiledKernel;
use super::context::LaunchContext;
use super::limits::Limits;
use crate::arch::{Arch, Dim, Shape};
use crate::ir::{Kernel, Op, Pc};
use crate::lang::builtins::Query;
use crate::lang::types::Space;
use crate::sim::memory::layout::MemoryLayout;
use crate::sim::state::block::BlockTemplate;
use crate::sim::state::registers::MAX_WARP_LANES;
use crate::sim::state::scoreboard::OpTiming;
use crate::sim::state::warp::ReconvergenceRules;

/// It repeats some of the [`LaunchContext`], so that the interpreter need not follow pointers to reach that.
pub struct PreparedLaunch<'a> {
    /// How many launches came before this one on its GPU.
    pub index: usize,
    pub kernel: &'a Kernel,
    pub code: CompiledKernel,
    pub layout: &'a MemoryLayout,
    pub arch: &'a Arch,
    pub shape: Shape,
    pub warp_size: usize,
    pub independent_threads: bool,
    /// How many blocks one multiprocessor holds.
    pub blocks_per_multiprocessor: u64,
    /// The resource that allows it no more.
    pub limiting_resource: &'static str,
    /// One of the kernel's loops may wait for memory to change.
    pub polls: bool,
    pub has_named_barriers: bool,
    /// The [timings](Self::timings), if the kernel reads the clock.
    pub clock_timings: Option<Vec<OpTiming>>,
    pub uses_fast_paths: bool,
    pub limits: Limits,
    pub geometry: Geometry,
}

/// What answers a thread's questions about its place in the launch.
pub struct Geometry {
    pub shape: Shape,
    pub warp_size: usize,
    pub multiprocessors: u32,
    /// For each axis, the coordinate of each thread in its block.
    pub thread_coordinates: [Vec<u32>; 3],
}

impl Geometry {
    pub fn of(context: &LaunchContext) -> Geometry {
        let shape = context.shape();
        Geometry {
            shape,
            warp_size: context.arch.warp_size as usize,
            multiprocessors: context.arch.multiprocessors,
            thread_coordinates: thread_coordinates(shape.block),
        }
    }
}

impl<'a> PreparedLaunch<'a> {
    pub fn new(context: &'a LaunchContext, limits: Limits) -> PreparedLaunch<'a> {
        let kernel = &*context.kernel;
        let arch = &*context.arch;
        let shape = context.shape();
        let uses_fast_paths = !limits.plain;
        let (blocks_per_multiprocessor, limiting_resource) =
            arch.occupancy(shape.block.count(), context.launch.shared_bytes());
        let mut launch = PreparedLaunch {
            index: context.index,
            kernel,
            code: CompiledKernel::new(kernel, &context.layout, uses_fast_paths),
            layout: &context.layout,
            arch,
            shape,
            warp_size: arch.warp_size as usize,
            independent_threads: arch.independent_threads,
            blocks_per_multiprocessor,
            limiting_resource,
            polls: kernel.polls(),
            has_named_barriers: kernel.ops.iter().any(is_named_barrier),
            clock_timings: None,
            uses_fast_paths,
            limits,
            geometry: Geometry::of(context),
        };
        let reads_clock = |op: &Op| {
            matches!(
                op,
                Op::Query {
                    query: Query::Clock,
                    ..
                }
            )
        };
        launch.clock_timings = kernel.ops.iter().any(reads_clock).then(|| launch.timings());
        launch
    }

    /// For each op, the timing of the next instruction that a path there issues.
    pub fn timings(&self) -> Vec<OpTiming> {
        let kernel = self.kernel;
        let timing = |(pc, _)| {
            let pc = kernel.next_instruction(pc);
            OpTiming::new(kernel, kernel.op(pc), self.latency(pc))
        };
        kernel.numbered_ops().map(timing).collect()
    }

    fn latency(&self, pc: Pc) -> u64 {
        let latencies = self.arch.latencies;
        match self.kernel.op(pc) {
            Op::Load(_) | Op::Atomic(_) => match self.layout.sole_space(pc) {
                Some(Space::Shared | Space::Private) => latencies.shared,
                _ => latencies.global,
            },
            Op::Collective(_) | Op::Math { .. } => latencies.shared,
            Op::Binary { op, .. } if op.divides() => latencies.shared,
            _ => latencies.arithmetic,
        }
    }

    #[inline(always)]
    pub fn rules(&self) -> ReconvergenceRules<'a> {
        ReconvergenceRules {
            kernel: self.kernel,
            independent_threads: self.independent_threads,
        }
    }

    pub fn block_template(&self) -> BlockTemplate<'a> {
        BlockTemplate {
            kernel: self.kernel,
            fixed_registers: &self.layout.fixed,
            threads: self.shape.block.count() as usize,
            warp_size: self.warp_size,
            shared_bytes: self.layout.shared_bytes,
            private_bytes: self.layout.private_bytes,
        }
    }
}

fn is_named_barrier(op: &Op) -> bool {
    matches!(op, Op::Barrier(barrier) if barrier.named.is_some())
}

/// The lists run on past the last thread, so that a last warp that is not full can still read a value for each lane.
fn thread_coordinates(block: Dim) -> [Vec<u32>; 3] {
    let length = block.count() as usize + MAX_WARP_LANES;
    let mut lists = [(); 3].map(|()| Vec::with_capacity(length));
    let mut coordinates = [0; 3];
    for _ in 0..length {
        for (list, coordinate) in lists.iter_mut().zip(coordinates) {
            list.push(coordinate);
        }
        // Counting with a carry is much quicker than dividing, which shows in a small launch.
        for (coordinate, size) in coordinates.iter_mut().zip(block.0) {
            *coordinate += 1;
            if *coordinate < size {
                break;
            }
            *coordinate = 0;
        }
    }
    lists
}
