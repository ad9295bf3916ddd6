//! The two ways in which a fault is detected: by listening to a run, or from why the simulator stopped.

use super::cause::Cause;
use super::taint::Taint;
use crate::ir::Pc;
use crate::sim::{LaunchContext, Limits, MemoryView, Path, PathState, Stop, Warp, WarpEvent};

/// Listens to one launch for one kind of fault. The events are those of [`Observer`](crate::sim::Observer).
///
/// `before` and `access` are called for nearly every instruction, so they must return at once from those that they
/// do not care about. `taint` tells which registers are undefined before the instruction runs.
#[allow(unused_variables)]
pub trait Detector<'a> {
    type Found: Cause;

    fn new(context: &'a LaunchContext) -> Self;

    fn block_started(&mut self, block: u64, slot: usize, warps: &[Warp]) {}

    /// A block that the launch stopped in never ends.
    fn block_ended(&mut self, slot: usize) {}

    /// Comes before each instruction, but not before the marks that start a statement or end a region.
    fn before(&mut self, at: &WarpEvent, taint: &Taint) {}

    fn access(&mut self, at: &WarpEvent, pointers: &[u64], memory: &MemoryView, taint: &Taint) {}

    fn barrier(&mut self, slot: usize, warps: &[Warp]) {}

    fn named_barrier(&mut self, slot: usize, warp: u32, id: usize, released: Option<&[u32]>) {}

    fn collective(&mut self, at: &WarpEvent, pcs: &[Pc; 64]) {}

    /// It is asked after each turn, so it must answer at once.
    fn has_found_error(&self) -> bool {
        false
    }

    /// Whether it has had to stop looking, as for want of memory.
    fn has_given_up(&self) -> bool {
        false
    }

    /// The faults that it found, one for each cause however many threads met it.
    fn finish(self) -> Vec<Self::Found>;
}

/// A fault at which the simulator itself stops, so that it is found even when no detector listens.
pub trait FromStop: Cause + Sized {
    /// `None` if the launch stopped for another reason.
    fn from_stop(stop: &Stop, context: &LaunchContext, limits: &Limits) -> Option<Self>;
}

/// The paths that a barrier is about to release, each with its warp.
pub fn paths_at_barriers(warps: &[Warp]) -> impl Iterator<Item = (&Warp, &Path)> {
    let paths = warps
        .iter()
        .flat_map(|warp| warp.paths.iter().map(move |path| (warp, path)));
    paths.filter(|(_, path)| path.state == PathState::AtBarrier)
}
