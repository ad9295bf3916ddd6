//! Decides how much of the host's own launch to use.

use super::names::size_axis;
use super::note::Guess;
use super::usage::KernelUsage;
use crate::arch::Shape;
use crate::lang::tree::{FunctionId, Program};
use crate::lang::{FragmentKind, Unit};
use crate::launch::host::{HostLaunch, Unknowns, read_launch};

/// A host's launch past any of these limits is scaled down, since nobody asked to wait for it.
const MAX_HOST_THREADS: u64 = 1 << 21;
const MAX_HOST_BUFFER_BYTES: u64 = 16 << 20;
const MAX_HOST_ELEMENTS: i128 = 4 << 20;

/// The size of a problem that the host learns only when it runs.
const ASSUMED_VECTOR_LENGTH: u32 = 1000;
const ASSUMED_MATRIX_SIDE: u32 = 64;

/// The parts of the host's launch that are known and small enough to run. It is empty if the host has none.
pub fn usable_host_launch(
    unit: &mut Unit,
    kernel: FunctionId,
    usage: &KernelUsage,
    guesses: &mut Vec<Guess>,
) -> HostLaunch {
    let fragment = unit.fragment.as_ref().map(|fragment| fragment.kind);
    let is_lone_launch = fragment == Some(FragmentKind::Launch);
    let unknowns = Unknowns {
        problem_size: assumed_problem_size(usage),
        assume_all: is_lone_launch,
    };
    let name = unit.program().functions[kernel].name.clone();
    let Some(host) = read_launch(unit, &name, unknowns) else {
        return HostLaunch::default();
    };

    // A lone launch is there to show its grid, so that keeps its size.
    if !is_lone_launch && let Some(guess) = reason_to_scale_down(&host, unit.program(), kernel) {
        guesses.push(guess);
    } else if host_shape(&host).is_some() {
        if !host.assumed.is_empty() {
            guesses.push(Guess::HostVariables(host.assumed.clone()));
        }
        return host;
    }
    if host.has_zero_size {
        guesses.push(Guess::NonEmptyGrid);
    }
    // The host's arguments belong to a grid that is not being used.
    HostLaunch {
        block: host.block,
        dynamic_shared: host.dynamic_shared,
        ..HostLaunch::default()
    }
}

fn assumed_problem_size(usage: &KernelUsage) -> u32 {
    if usage.rank() == 1 {
        ASSUMED_VECTOR_LENGTH
    } else {
        ASSUMED_MATRIX_SIDE
    }
}

fn host_shape(host: &HostLaunch) -> Option<Shape> {
    Some(Shape {
        grid: host.grid?,
        block: host.block?,
    })
}

fn reason_to_scale_down(host: &HostLaunch, program: &Program, kernel: FunctionId) -> Option<Guess> {
    let host_threads = host_shape(host).map_or(0, Shape::threads);
    if host_threads > MAX_HOST_THREADS {
        return Some(Guess::SmallerGrid { host_threads });
    }
    let parameters = &program.functions[kernel].parameters;
    for (argument, &parameter) in host.arguments.iter().zip(parameters) {
        let bytes = argument.allocated_bytes.unwrap_or(0);
        let number = argument.number.map_or(0, |number| number.as_integer());
        let is_size = size_axis(&program.variables[parameter].name).is_some();
        if bytes > MAX_HOST_BUFFER_BYTES || (is_size && number > MAX_HOST_ELEMENTS) {
            return Some(Guess::SmallerBuffers);
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::launch::plan::Plan;
    use crate::launch::testing::{plan, texts};

    fn plan_for_host(statements: &str) -> Plan {
        let kernel = "__global__ void k(int n) { int i = blockIdx.x + threadIdx.x; }";
        plan(&format!("{kernel}\nint main() {{ {statements} }}"))
    }

    #[test]
    fn a_modest_launch_is_used_as_it_is() {
        let plan = plan_for_host("k<<<5, 32>>>(150);");
        assert_eq!(texts(&plan), ["k<<<5, 32>>>(n = 150)"]);
        assert_eq!(plan.guesses, []);
    }

    #[test]
    fn a_launch_that_cannot_be_used_keeps_only_its_block() {
        let host_threads = 32 << 20;
        let rows = [
            (
                "k<<<1 << 20, 32>>>(150);",
                Guess::SmallerGrid { host_threads },
            ),
            ("k<<<5, 32>>>(1 << 28);", Guess::SmallerBuffers),
            ("k<<<10 / 32, 32>>>(10);", Guess::NonEmptyGrid),
        ];
        for (launch, guess) in rows {
            let plan = plan_for_host(launch);
            assert_eq!(texts(&plan), ["k<<<2, 32>>>(n = 64)"]);
            assert_eq!(plan.guesses, [guess]);
        }
    }
}
