//! Finds what some launches need that a device does not have.

use super::abilities::{Abilities, Warps};
use super::error::{UnmetNeed, WarpLack};
use super::print::Batch;
use super::protocol::Description;
use crate::arch::Dim;
use crate::gpu::Launch;
use crate::lang::Dialect;
use crate::lang::builtins::{Intrinsic, Party};
use crate::lang::types::{Layouts, Space, Type};

/// How the kernels of a batch depend on warps.
#[derive(Clone, Copy, Default)]
pub struct WarpUse {
    pub calls_functions: bool,
    /// Some call may involve only part of a warp.
    pub needs_masks: bool,
    /// They ask how threads are cut into warps.
    pub queries: bool,
}

impl WarpUse {
    pub fn of(batch: &Batch) -> WarpUse {
        let uses = |test: fn(Intrinsic) -> bool| {
            let mut launches = batch.launches.iter();
            launches.any(|launch| launch.module.program.uses(launch.kernel, test))
        };
        let is_cuda = batch.launches[0].module.program.dialect == Dialect::Cuda;
        let has_partial_calls =
            uses(|each| matches!(each, Intrinsic::Warp(_, party) if party != Party::Whole));
        WarpUse {
            calls_functions: uses(|each| matches!(each, Intrinsic::Warp(..))),
            needs_masks: is_cuda || has_partial_calls,
            queries: uses(|each| matches!(each, Intrinsic::Query(query) if query.concerns_warps())),
        }
    }

    /// Whether the results depend on how threads are cut into warps.
    pub fn any(self) -> bool {
        self.calls_functions || self.queries
    }
}

pub fn check_limits(launch: &Launch, device: &Description) -> Result<(), UnmetNeed> {
    let threads = launch.shape.block.count();
    if threads > device.max_block_threads {
        return Err(UnmetNeed::Threads {
            allowed: device.max_block_threads,
            wanted: threads,
        });
    }
    let shared_bytes = launch.shared_bytes();
    if shared_bytes > device.local_bytes {
        return Err(UnmetNeed::LocalMemory {
            allowed: device.local_bytes,
            wanted: shared_bytes,
        });
    }
    Ok(())
}

/// Refuses a launch that reaches memory in which a host program may have stored addresses. They are the host's idea of
/// where the buffers are, and only a pointer in an argument can be turned into the device's.
pub fn check_stored_pointers(launch: &Launch) -> Result<(), UnmetNeed> {
    let program = &launch.module.program;
    let layouts = &program.layouts;
    let parameters = launch.function().parameters.iter().copied();
    let mut holders: Vec<_> = parameters
        .filter(|&id| leads_to_pointer(&program.variables[id].ty, layouts))
        .collect();
    for space in [Space::Global, Space::Constant] {
        let variables = program.variables_used(launch.kernel, space).into_iter();
        holders.extend(variables.filter(|&id| layouts.holds_pointer(&program.variables[id].ty)));
    }
    match holders.first() {
        Some(&id) => Err(UnmetNeed::StoredPointers {
            kernel: launch.function().name.clone(),
            holder: program.variables[id].name.clone(),
        }),
        None => Ok(()),
    }
}

/// Whether a value of `ty` has a pointer to memory that holds more pointers.
fn leads_to_pointer(ty: &Type, layouts: &Layouts) -> bool {
    match ty {
        Type::Pointer(pointee, _) => layouts.holds_pointer(pointee),
        Type::Array(element, _) => leads_to_pointer(element, layouts),
        _ => {
            let mut fields = layouts.fields(ty).iter();
            fields.any(|field| leads_to_pointer(&field.ty, layouts))
        }
    }
}

/// Why the device's own warps would not give what the simulator's do, if they would not.
pub fn warp_lack(
    abilities: Abilities,
    usage: WarpUse,
    block: Dim,
    warp_size: u32,
) -> Option<WarpLack> {
    // With no true masks, the queries are answered by arithmetic of our own, which is right for any width.
    let relies_on_device = usage.calls_functions || (usage.queries && abilities.true_masks());
    if !relies_on_device {
        return None;
    }
    if abilities.warps == Warps::None {
        return Some(WarpLack::SubGroups);
    }
    if abilities.warps == Warps::Basic && usage.needs_masks {
        return Some(WarpLack::Masks);
    }
    let row = block.0[0];
    let width = match abilities.width {
        None => warp_size,
        Some(Abilities::WHOLE_ROW) => row,
        Some(width) => width,
    };
    if width != warp_size {
        return Some(WarpLack::Width {
            wanted: warp_size,
            own: width,
        });
    }
    let spans_rows = block.rank() > 1 && !row.is_multiple_of(width);
    (spans_rows && abilities.warps != Warps::Ptx).then_some(WarpLack::SpanningRows { block, width })
}

#[cfg(test)]
mod tests {
    use super::*;

    const SHUFFLES: WarpUse = WarpUse {
        calls_functions: true,
        needs_masks: true,
        queries: false,
    };

    fn lack(warps: Warps, width: Option<u32>, block: [u32; 3]) -> Option<WarpLack> {
        let abilities = Abilities {
            warps,
            width,
            ..Abilities::NONE
        };
        warp_lack(abilities, SHUFFLES, Dim(block), 32)
    }

    #[test]
    fn warp_functions_need_masks_of_the_right_width() {
        let row = [64, 1, 1];
        assert_eq!(lack(Warps::Ballot, None, row), None);
        assert_eq!(lack(Warps::None, None, row), Some(WarpLack::SubGroups));
        assert_eq!(lack(Warps::Basic, None, row), Some(WarpLack::Masks));
        let too_wide = WarpLack::Width {
            wanted: 32,
            own: 64,
        };
        assert_eq!(
            lack(Warps::Ballot, Some(Abilities::WHOLE_ROW), row),
            Some(too_wide)
        );
    }

    #[test]
    fn only_nvidias_warps_span_a_blocks_rows() {
        assert_eq!(lack(Warps::Ptx, Some(32), [16, 16, 1]), None);
        let on_sub_groups = lack(Warps::Ballot, None, [16, 16, 1]);
        assert!(matches!(on_sub_groups, Some(WarpLack::SpanningRows { .. })));
    }

    #[test]
    fn a_kernel_that_ignores_warps_runs_anywhere() {
        let found = warp_lack(Abilities::NONE, WarpUse::default(), Dim([5, 5, 1]), 32);
        assert_eq!(found, None);
    }
}
