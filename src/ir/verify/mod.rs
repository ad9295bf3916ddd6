//! The verifier, which holds a kernel to the rules on the [`ir`](super) module's page.
//!
//! The simulator relies on those rules without checking them. So debug builds run this after lowering, and whatever
//! rewrites a kernel should run it afterwards. A failure is a bug in warpscope, never in the user's code.

mod control_flow;
mod error;
mod registers;
mod signature;
#[cfg(test)]
mod tests;

use super::kernel::Kernel;
use super::op::{Access, Op};
use control_flow::RegionTree;
use error::{OpFault, VerifyError};
use registers::RegisterTable;

/// Gives the first rule that `kernel` breaks, if any.
pub fn verify(kernel: &Kernel) -> Result<(), VerifyError> {
    if kernel.origins.len() != kernel.ops.len() {
        return Err(VerifyError::OriginsOutOfStep {
            ops: kernel.ops.len(),
            origins: kernel.origins.len(),
        });
    }
    if !matches!(kernel.ops.last(), Some(Op::Exit { .. })) {
        return Err(VerifyError::NoFinalExit);
    }
    let registers = RegisterTable::of(kernel)?;
    let regions = RegionTree::of(kernel)?;
    for (pc, op) in kernel.numbered_ops() {
        let here = |fault| VerifyError::Op { pc, fault };
        regions.check_targets(pc).map_err(here)?;
        registers.check_operands(pc).map_err(here)?;
        signature::check(op).map_err(here)?;
        if let Op::Load(access) | Op::Store(access) = op {
            check_access(access).map_err(here)?;
        }
    }
    Ok(())
}

fn check_access(access: &Access) -> Result<(), OpFault> {
    let bytes = u64::from(access.bytes);
    if !(1..=Access::MAX_BYTES).contains(&bytes) {
        return Err(OpFault::AccessSize { bytes });
    }
    if !access.alignment.is_power_of_two() {
        return Err(OpFault::AccessAlignment(access.alignment));
    }
    if access.parts.is_empty() {
        return Err(OpFault::AccessWithoutParts);
    }
    for (leaf, _) in &access.parts {
        let end = leaf.offset.saturating_add(leaf.scalar.size());
        if end > bytes {
            return Err(OpFault::PartOutsideAccess { end, bytes });
        }
    }
    Ok(())
}
