//! Sizes a launch's `extern __shared__` array, and checks that its blocks fit the machine.

use super::error::{BindError, LaunchMismatch};
use super::shape::GivenShape;
use crate::arch::{Arch, Dim};
use crate::gpu::{LimitViolation, check_residency, check_resources};
use crate::lang::tree::{FunctionId, Program, Variable};
use crate::lang::types::Space;
use crate::launch::buffer::element_bytes;
use crate::launch::host::HostLaunch;
use crate::launch::plan::Launch;

/// A kernel's `extern __shared__` array.
pub struct DynamicSharedArray {
    element_bytes: u64,
}

impl DynamicSharedArray {
    pub fn of(program: &Program, kernel: FunctionId) -> Option<DynamicSharedArray> {
        let array = shared_variables(program, kernel).find(|variable| variable.dynamic)?;
        Some(DynamicSharedArray {
            element_bytes: element_bytes(&array.ty, &program.layouts),
        })
    }

    /// The bytes that the host gives, or else an element for each thread, and never fewer than `least_elements`.
    pub fn guess_bytes(&self, block: Dim, host: &HostLaunch, least_elements: u64) -> u64 {
        let preferred = host
            .dynamic_shared
            .unwrap_or(block.count() * self.element_bytes);
        preferred.max(least_elements * self.element_bytes)
    }
}

/// Checks that a multiprocessor can hold one of the launch's blocks, and the machine all of a grid that syncs.
pub fn check_block_fits(
    launch: &Launch,
    given_shape: &GivenShape,
    program: &Program,
    arch: &Arch,
) -> Result<(), BindError> {
    let shared = launch.shared_memory(program);
    let mut fit = check_resources(launch.shape.block, shared, arch);
    if fit.is_ok() && program.syncs_grid(launch.kernel) {
        fit = check_residency(launch.shape, shared, arch);
    }
    let Err(violation) = fit else {
        return Ok(());
    };
    // No launch can mend arrays of a fixed size, so the error points at the largest of them.
    if matches!(violation, LimitViolation::TooMuchStaticShared { .. })
        && let Some(largest) = shared_variables(program, launch.kernel)
            .max_by_key(|array| program.layouts.size(&array.ty))
    {
        return Err(LaunchMismatch::Limit(violation).at(largest.span));
    }
    Err(given_shape.error(violation))
}

fn shared_variables(program: &Program, kernel: FunctionId) -> impl Iterator<Item = &Variable> {
    let ids = program.variables_used(kernel, Space::Shared);
    ids.into_iter().map(|id| &program.variables[id])
}

#[cfg(test)]
mod tests {
    use crate::launch::testing::plan;

    const KERNEL: &str = "__global__ void k() { extern __shared__ double s[]; s[0] = 1; }\n";

    #[test]
    fn a_complete_shape_gets_no_bytes_that_it_does_not_ask_for() {
        let launch = &plan(&format!("// launch: k<<<1, 32>>>()\n{KERNEL}")).launches[0];
        assert_eq!(launch.dynamic_shared, 0);
        assert!(!launch.guessed_shared);
    }

    #[test]
    fn a_guessed_shape_takes_the_hosts_bytes() {
        let plan = plan(&format!("{KERNEL}int main() {{ k<<<1, 32, 80>>>(); }}"));
        assert_eq!(plan.launches[0].dynamic_shared, 80);
        assert_eq!(plan.guesses, []);
    }

    #[test]
    fn a_host_that_gives_no_bytes_gets_none() {
        let plan = plan(&format!("{KERNEL}int main() {{ k<<<1, 32>>>(); }}"));
        assert_eq!(plan.launches[0].dynamic_shared, 0);
        assert!(!plan.launches[0].guessed_shared);
    }
}
