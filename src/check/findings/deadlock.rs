//! `deadlock`: threads are left, and none of them can go on.

use std::collections::{BTreeMap, BTreeSet};

use crate::check::cause::{Cause, Explanation, user_lines};
use crate::check::detector::FromStop;
use crate::check::wording::{ALL_LANES_MUST_CALL, has_written_mask, thread_name};
use crate::ir::Op;
use crate::lang::builtins::Party;
use crate::sim::{LaunchContext, Limits, Path, PathState, Stop, ThreadPosition, collective_at};
use crate::source::{Span, count, grouped};
use crate::trace::{Kind, Mask, lane_list};

/// A finding shows at most this many places where threads are stuck.
const MAX_GROUPS: usize = 5;

#[derive(Clone, Debug)]
pub struct Deadlock {
    /// Where threads are stuck. The first group is the one that the others wait for.
    pub groups: Vec<StuckGroup>,
    /// Why the first group cannot go on. `None` if there is no group, because no block could even start.
    pub obstacle: Option<Obstacle>,
    /// If nothing spins, who must take part in the warp function at which lanes wait.
    stuck_call: Option<Party>,
    /// It is reported as the misuse of that warp function.
    blames_call: bool,
}

/// The threads that are stuck at one instruction in one way.
#[derive(Clone, Copy, Debug)]
pub struct StuckGroup {
    /// One of them, and its path.
    pub thread: ThreadPosition,
    pub path: Path,
    pub threads: u64,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Obstacle {
    /// It spins, and in lockstep these lanes of its warp cannot run until it stops.
    Lockstep { held_lanes: Mask },
    /// It spins, and the blocks that it may wait for have no room to start.
    GpuFull { resident: u64, queued: u64 },
    /// It spins for a value that no thread is left to write.
    NoWriter,
    /// It is at a warp function that other lanes never call.
    AbsentLanes { has_mask: bool },
    /// It is at a named barrier that too few warps come to.
    AbsentWarps,
}

impl FromStop for Deadlock {
    fn from_stop(stop: &Stop, context: &LaunchContext, _: &Limits) -> Option<Self> {
        let Stop::Deadlock { paths, queued } = stop else {
            return None;
        };
        let groups = stuck_groups(context, paths);
        let obstacle = groups
            .first()
            .map(|first| obstacle(context, first, paths, *queued));
        Some(Deadlock {
            groups,
            obstacle,
            stuck_call: stuck_call(context, paths),
            blames_call: false,
        })
    }
}

fn is_spinning(path: &Path) -> bool {
    matches!(path.state, PathState::Polling { .. })
}

fn is_at_named_barrier(context: &LaunchContext, path: &Path) -> bool {
    let op = context.kernel.op(path.pc);
    path.state == PathState::AtBarrier
        && matches!(op, Op::Barrier(barrier) if barrier.named.is_some())
}

fn stuck_groups(context: &LaunchContext, paths: &[(ThreadPosition, Path)]) -> Vec<StuckGroup> {
    // Of the warps that spin at one place, one that holds back lanes of its own shows the cause.
    let ready = paths
        .iter()
        .filter(|(_, path)| path.state == PathState::Ready);
    let holding: BTreeSet<_> = ready
        .map(|(thread, _)| (thread.block, thread.warp))
        .collect();
    let mut paths = paths.to_vec();
    paths.sort_by_key(|(thread, _)| !holding.contains(&(thread.block, thread.warp)));
    let mut groups = BTreeMap::new();
    for (thread, path) in paths {
        // Each state waits for those that rank before it.
        let rank = match path.state {
            PathState::Polling { .. } => 0,
            PathState::AtCollective => 1,
            PathState::AtBarrier if is_at_named_barrier(context, &path) => 2,
            PathState::AtBarrier => 3,
            PathState::Ready => 4,
        };
        let group = groups.entry((rank, path.pc)).or_insert(StuckGroup {
            thread,
            path,
            threads: 0,
        });
        group.threads += u64::from(path.mask.count_ones());
    }
    groups.into_values().take(MAX_GROUPS).collect()
}

fn obstacle(
    context: &LaunchContext,
    first: &StuckGroup,
    paths: &[(ThreadPosition, Path)],
    queued: u64,
) -> Obstacle {
    if is_at_named_barrier(context, &first.path) {
        return Obstacle::AbsentWarps;
    }
    if !is_spinning(&first.path) {
        let has_mask = has_written_mask(context, first.path.pc);
        return Obstacle::AbsentLanes { has_mask };
    }
    let held = paths.iter().find(|(thread, path)| {
        let is_same_warp = thread.block == first.thread.block && thread.warp == first.thread.warp;
        is_same_warp && path.state == PathState::Ready
    });
    if let Some((_, held)) = held {
        let has_left_the_loop = matches!(
            context.kernel.ops[held.pc as usize],
            Op::Join { start } if start >= first.path.pc
        );
        // Lanes that only wait for the end of an outer branch are less likely to be the cause than queued blocks.
        if has_left_the_loop || queued == 0 {
            let held_lanes = held.mask;
            return Obstacle::Lockstep { held_lanes };
        }
    }
    if queued == 0 {
        return Obstacle::NoWriter;
    }
    let blocks = paths.chunk_by(|(a, _), (b, _)| a.block == b.block);
    let resident = blocks.count() as u64;
    Obstacle::GpuFull { resident, queued }
}

fn stuck_call(context: &LaunchContext, paths: &[(ThreadPosition, Path)]) -> Option<Party> {
    if paths.iter().any(|(_, path)| is_spinning(path)) {
        return None;
    }
    let (_, waiting) = paths
        .iter()
        .find(|(_, path)| path.state == PathState::AtCollective)?;
    Some(collective_at(&context.kernel, waiting.pc)?.party)
}

impl Deadlock {
    /// A deadlock in which nothing spins comes from a warp function that names the wrong lanes. When warp functions
    /// are checked it is reported as that, so that it has the same kind on a machine where it would not hang.
    pub fn blame_warp_call(&mut self) {
        self.blames_call = self.stuck_call.is_some();
    }
}

impl Cause for Deadlock {
    fn kind(&self) -> Kind {
        if !self.blames_call {
            return Kind::Deadlock;
        }
        match self.stuck_call {
            Some(Party::Masked) => Kind::SyncMask,
            _ => Kind::BarrierDivergence,
        }
    }

    fn position(&self) -> Option<ThreadPosition> {
        self.groups.first().map(|group| group.thread)
    }

    fn lines(&self, context: &LaunchContext) -> Vec<u32> {
        let spans = self.groups.iter().map(|group| group.span(context));
        user_lines(context, spans)
    }

    fn explain(&self, context: &LaunchContext) -> Explanation {
        let Some(obstacle) = self.obstacle else {
            return Explanation::new("no block fits", "launch smaller blocks");
        };
        let message = obstacle.message(context, &self.groups[0]);
        let mut explanation = Explanation::new(message, obstacle.fix());
        for group in &self.groups {
            explanation = explanation.label(group.span(context), group.label());
        }
        if self.blames_call {
            explanation = explanation.note("here that is a deadlock: no thread can go on");
        }
        explanation
    }
}

impl StuckGroup {
    /// Lanes that are ready stand at the end of a region, so the statement that they come to next shows them best.
    fn span(&self, context: &LaunchContext) -> Span {
        if self.path.state == PathState::Ready
            && let Some(site) = context.kernel.site_at(self.path.pc)
        {
            return context.program().sites[site as usize].span;
        }
        context.kernel.span(self.path.pc)
    }

    fn label(&self) -> String {
        let doing = match self.path.state {
            PathState::Polling { .. } => "spinning",
            PathState::AtCollective => "waiting for other lanes",
            PathState::AtBarrier => "waiting at the barrier",
            PathState::Ready => "waiting for the rest of the warp",
        };
        format!("{} {doing}", count(self.threads, "thread"))
    }
}

impl Obstacle {
    fn message(self, context: &LaunchContext, first: &StuckGroup) -> String {
        let line = context.line(first.path.pc);
        let lanes = lane_list(first.path.mask);
        let warp = first.thread.warp;
        match self {
            Obstacle::Lockstep { held_lanes } => format!(
                "warp {warp} spins on line {line} in {lanes}, and in lockstep {} cannot run until \
                 that ends",
                lane_list(held_lanes)
            ),
            Obstacle::GpuFull { resident, queued } => format!(
                "the GPU is full with {}, spinning on line {line}, so {} of the {} can never start",
                count(resident, "block"),
                grouped(queued),
                context.shape().grid.count()
            ),
            Obstacle::NoWriter => format!(
                "{} spins on line {line} for a value that no thread is left to write",
                thread_name(context, first.thread)
            ),
            Obstacle::AbsentWarps => format!(
                "warp {warp} waits at the named barrier on line {line}, and fewer threads come to \
                 it than it counts"
            ),
            Obstacle::AbsentLanes { .. } => format!(
                "the call on line {line}, by {lanes} of warp {warp}, waits for other lanes that \
                 never make it"
            ),
        }
    }

    fn fix(self) -> &'static str {
        match self {
            Obstacle::Lockstep { .. } => {
                "in lockstep, lanes of one warp cannot wait for each other: do the locked work \
                 inside the loop, or let one lane of each warp take the lock"
            }
            Obstacle::GpuFull { .. } => {
                "a block may wait only for blocks that are resident with it: split the kernel into \
                 two launches, or launch fewer blocks"
            }
            Obstacle::NoWriter => {
                "make sure that the thread which writes it gets there: it must not exit first, or \
                 wait at a barrier for this one"
            }
            Obstacle::AbsentWarps => {
                "count 32 for each warp that waits or arrives there, and let each come as often as \
                 the others. A warp that has ended does not count"
            }
            Obstacle::AbsentLanes { has_mask: true } => {
                "name in the mask only the lanes that come here, or move the call out of the branch"
            }
            Obstacle::AbsentLanes { has_mask: false } => ALL_LANES_MUST_CALL,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::check::testing::{TestKernel, facts};

    const SPIN_LOCK: &str = "while (atomicCAS(x, 0, 1)) {}\n atomicExch(x, 0);";

    #[test]
    fn a_spin_lock_within_a_warp_hangs_only_in_lockstep() {
        let deadlock = facts!(Deadlock, TestKernel::cuda(SPIN_LOCK).in_lockstep());
        assert_eq!(
            deadlock.obstacle,
            Some(Obstacle::Lockstep { held_lanes: 1 })
        );
        let sizes: Vec<u64> = deadlock.groups.iter().map(|group| group.threads).collect();
        assert_eq!(sizes, [31, 1]);
        TestKernel::cuda(SPIN_LOCK).shape(1, 4).assert_clean();
    }

    #[test]
    fn a_spin_for_a_value_that_nobody_writes_has_no_writer() {
        let kernel = TestKernel::cuda("while (atomicAdd(x, 0) == 0) {}");
        assert_eq!(facts!(Deadlock, kernel).obstacle, Some(Obstacle::NoWriter));
    }

    #[test]
    fn blocks_that_wait_for_more_blocks_than_fit_fill_the_gpu() {
        let mut kernel =
            TestKernel::cuda("atomicAdd(x, 1); while (atomicAdd(x, 0) < 40) {}").shape(40, 1);
        kernel.job.request.multiprocessors = Some(1);
        let full = Obstacle::GpuFull {
            resident: 32,
            queued: 8,
        };
        assert_eq!(facts!(Deadlock, kernel).obstacle, Some(full));
    }

    #[test]
    fn a_named_barrier_that_counts_too_many_lacks_warps() {
        let counting = |threads: u32| {
            let body = format!("if (t < 64) {{ __ws_barrier_sync(1, {threads}); }}");
            TestKernel::cuda(&body).shape(1, 96)
        };
        assert_eq!(
            facts!(Deadlock, counting(96)).obstacle,
            Some(Obstacle::AbsentWarps)
        );
        counting(64).assert_clean();
    }

    #[test]
    fn a_hang_at_a_warp_function_is_blamed_on_its_mask() {
        let kernel = TestKernel::cuda("if (t < 16) __syncwarp(0xffffffff);\n __syncthreads();");
        let deadlock = facts!(Deadlock, kernel);
        assert_eq!(
            deadlock.obstacle,
            Some(Obstacle::AbsentLanes { has_mask: true })
        );
        assert_eq!(deadlock.kind(), Kind::SyncMask);
    }

    #[test]
    fn only_a_mask_that_the_user_wrote_is_blamed() {
        let headers = "#include <mma.h>\n#include <cooperative_groups.h>\n\
            using namespace nvcuda::wmma;\nusing namespace cooperative_groups;\n";
        for (call, has_mask) in [
            ("x[t] = __shfl_sync(0xffffffff, t, 0)", true),
            ("__syncwarp()", false),
            ("tiled_partition<32>(this_thread_block()).sync()", false),
            ("store_matrix_sync(x, sum, 16, mem_row_major)", false),
        ] {
            let mut kernel = TestKernel::cuda(&format!(
                "fragment<accumulator, 16, 16, 16, int> sum; fill_fragment(sum, 0);
                if (t < 16) {call};
                __syncthreads();"
            ));
            kernel.job.input.text.insert_str(0, headers);
            let obstacle = facts!(Deadlock, kernel).obstacle;
            assert_eq!(obstacle, Some(Obstacle::AbsentLanes { has_mask }), "{call}");
        }
    }
}
