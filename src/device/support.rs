//! Decides how a device can run a plan's warp functions, and refuses what it would run differently or not at all.

use super::{Abilities, Session, Warps};
use crate::arch::Dim;
use crate::lang::Dialect;
use crate::lang::builtins::{Intrinsic, Party};
use crate::launch::Plan;
use crate::source::{Error, Result, grouped};

pub fn calls_warp_functions(plan: &Plan) -> bool {
    plan.uses(|intrinsic| matches!(intrinsic, Intrinsic::Warp(..)))
}

/// Whether the results depend on how threads are cut into warps.
pub fn uses_warps(plan: &Plan) -> bool {
    calls_warp_functions(plan)
        || plan.uses(
            |intrinsic| matches!(intrinsic, Intrinsic::Query(query) if query.concerns_warps()),
        )
}

impl Session<'_> {
    /// The abilities to use, and a note if they are not the device's own. `is_together` says that whole blocks make
    /// each warp call together.
    pub fn support(&self, is_together: bool) -> Result<(Abilities, Option<String>)> {
        let (about, name) = (&self.device.description, &self.device.description.name);
        let mut obstacle = None;
        for (index, launch) in self.plan.launches.iter().enumerate() {
            let (block, shared) = (launch.shape.block, self.plan.shared_bytes(index));
            if block.count() > about.max_block_threads {
                return Err(Error::new(
                    format!(
                        "{name} allows {} threads in a block, not {}",
                        about.max_block_threads,
                        block.count()
                    ),
                    "launch smaller blocks",
                ));
            }
            if shared > about.local_bytes {
                let cause = format!(
                    "{name} has {} bytes of local memory, and a block needs {}",
                    grouped(about.local_bytes),
                    grouped(shared)
                );
                return Err(Error::new(cause, "use smaller tiles"));
            }
            obstacle = obstacle.or(self.obstacle(block));
        }
        match obstacle {
            None => Ok((self.abilities, None)),
            Some((cause, _)) if is_together => Ok((
                Abilities {
                    warps: Warps::Emulated,
                    independent_threads: self.abilities.independent_threads,
                    ..Abilities::NONE
                },
                Some(format!(
                    "{name} {cause}, so warps of {} are emulated through local memory. The results are the same, but not the time.",
                    self.plan.arch.warp_size
                )),
            )),
            Some((cause, remedy)) => {
                let mut error = Error::new(
                    format!("{name} {cause}, which this kernel's warp functions need"),
                    "they cannot be emulated, since some threads of a block may miss a call",
                );
                error.diagnostics[0].help.push(remedy);
                Err(error)
            }
        }
    }

    /// What the device lacks for this plan's warps, and the remedy.
    fn obstacle(&self, block: Dim) -> Option<(String, String)> {
        let (plan, warp_size) = (self.plan, self.plan.arch.warp_size);
        let elsewhere = "run it on the simulator, on an NVIDIA GPU, or on Intel's CPU runtime";
        let width =
            self.abilities.width.map_or(
                warp_size,
                |width| if width == 0 { block.0[0] } else { width },
            );
        let needs_masks = plan.program.dialect == Dialect::Cuda
            || plan.uses(
                |intrinsic| matches!(intrinsic, Intrinsic::Warp(_, party) if party != Party::Whole),
            );
        Some(match self.abilities.warps {
            _ if !(calls_warp_functions(plan)
                || uses_warps(plan) && self.abilities.true_masks()) =>
            {
                return None;
            }
            Warps::None => ("has no sub-groups".into(), elsewhere.into()),
            Warps::Basic if needs_masks => {
                ("has no working ballot or shuffle".into(), elsewhere.into())
            }
            _ if width != warp_size => (
                format!("has no warps of {warp_size} lanes"),
                format!(
                    "its own have {width}: if that is what you want, pass `--warp-size {width}`"
                ),
            ),
            warps
                if warps != Warps::Ptx && block.rank() > 1 && !block.0[0].is_multiple_of(width) =>
            {
                (
                    format!("has no sub-groups that span the rows of a block of {block}"),
                    format!("make the block's x a multiple of {width}"),
                )
            }
            _ => return None,
        })
    }
}
