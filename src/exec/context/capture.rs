//! Takes a launch together with the memory that it starts from, to run it elsewhere or to look at it later.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use super::GpuContext;
use crate::engine::Job;
use crate::exec::allocation::Allocation;
use crate::exec::options::KeptLaunches;
use crate::gpu::{Argument, BufferId, Launch, Placement};
use crate::lang::scalar::Scalar;
use crate::lang::types::Leaf;
use crate::launch::{Replay, ReplayBuffer};
use crate::sim::LaunchContext;
use crate::source::Result;

/// Once the kept launches hold this much, no more are kept.
const MOST_KEPT_BYTES: usize = 1 << 30;

#[derive(Default)]
pub struct Captures {
    /// The latest bytes taken of each buffer. A later launch shares them if they have not changed.
    latest: HashMap<BufferId, Arc<[u8]>>,
    copied_bytes: usize,
    has_kept_an_error: bool,
}

impl GpuContext {
    /// The launch of this index, which is about to run, if it may have to be kept.
    pub(super) fn capture_to_keep(&mut self, index: usize, launch: &Launch) -> Result<Option<Job>> {
        let inspection = self.options.inspection;
        let may_keep = match inspection.keeps {
            KeptLaunches::None => false,
            KeptLaunches::MostTelling => !self.captures.has_kept_an_error,
            KeptLaunches::All => self.captures.copied_bytes < MOST_KEPT_BYTES,
        };
        if !may_keep || !inspection.includes(index) {
            return Ok(None);
        }
        self.capture(launch).map(Some)
    }

    /// Keeps the latest launch, now that it is known whether it has an error.
    pub(super) fn keep(&mut self, mut job: Job, has_error: bool) {
        let launches = &mut self.log.launches;
        if self.options.inspection.keeps == KeptLaunches::MostTelling {
            if let Some(first) = launches.iter_mut().find(|launch| launch.job.is_some()) {
                if !has_error {
                    return;
                }
                first.job = None;
            }
            self.captures.has_kept_an_error = has_error;
        }
        // The program's end cancels its own launches, and must not cancel this one's later runs.
        job.limits.cancelled = Arc::default();
        if let Some(latest) = launches.last_mut() {
            latest.job = Some(Box::new(job));
        }
    }

    /// The launch as a job of its own, on copies of the buffers that it can reach.
    pub(super) fn capture(&mut self, launch: &Launch) -> Result<Job> {
        let allocations = self.reachable(&self.context_of(launch)?);
        let position = |buffer| allocations.partition_point(|each| each.buffer < buffer);
        let launch = launch.clone().renumbered(position);
        let buffers = allocations.iter().map(|each| self.copy_of(each)).collect();
        let replay = Replay { launch, buffers };

        let mut job = self.options.flags.clone();
        job.input = replay.input();
        job.path = job.input.name.clone();
        job.request.replay = Some(Arc::new(replay));
        Ok(job)
    }

    /// What the simulator can tell of a launch before it runs.
    pub(super) fn context_of(&self, launch: &Launch) -> Result<LaunchContext> {
        let arch = Arc::new(self.options.arch.clone());
        LaunchContext::new(0, launch.clone(), arch, self.simulator.memory())
    }

    /// In the order of their buffers. A kernel that loads a pointer from memory can reach them all.
    pub(super) fn reachable(&self, context: &LaunchContext) -> Vec<Allocation> {
        let launch = &context.launch;
        let reached = context.layout.reached_by(&context.kernel, |_| true);
        let targets = launch.arguments.iter().flat_map(Argument::targets);
        let mut named: BTreeSet<BufferId> = targets.map(|(_, buffer, _)| buffer).collect();
        named.extend(launch.variables.iter().map(|&(_, buffer)| buffer));
        let is_used =
            |each: &&Allocation| reached.contains(each.buffer) || named.contains(&each.buffer);
        self.memory.live().filter(is_used).cloned().collect()
    }

    fn copy_of(&mut self, allocation: &Allocation) -> ReplayBuffer {
        let current = self.simulator.bytes(allocation.start(), allocation.bytes);
        let latest = self.captures.latest.entry(allocation.buffer).or_default();
        if **latest != *current {
            *latest = current.into();
            self.captures.copied_bytes += current.len();
        }
        let bytes = latest.clone();
        let mut leaves = allocation
            .element
            .as_ref()
            .map_or(Vec::new(), |element| element.leaves.to_vec());
        if leaves.is_empty() {
            leaves.push(Leaf {
                offset: 0,
                scalar: Scalar::U8,
            });
        }
        ReplayBuffer {
            name: allocation
                .name
                .clone()
                .unwrap_or_else(|| allocation.host_name().into()),
            element_bytes: allocation.element_bytes(),
            leaves,
            bytes,
            placement: Placement {
                address: allocation.address,
                guard: self.memory.guard,
            },
            is_undefined: self.is_wholly_unwritten(allocation),
        }
    }
}
