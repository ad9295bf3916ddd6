//! Decides how much of the host's own launch to use.

use super::note::Guess;
use super::reading::Reading;
use crate::arch::Shape;
use crate::lang::tree::FunctionId;
use crate::lang::{FragmentKind, Unit};
use crate::launch::host::{HostArgument, HostLaunch, Unknowns, read_launch};

/// A host's launch past any of these limits is scaled down, since nobody asked to wait for it.
const MAX_HOST_THREADS: u64 = 1 << 21;
const MAX_HOST_BUFFER_BYTES: u64 = 16 << 20;
const MAX_HOST_ELEMENTS: i128 = 4 << 20;

/// The size of a problem that the host learns only when it runs, by the launch's number of axes.
const ASSUMED_SIZES: [u32; 3] = [1000, 64, 16];
/// Where several launches are tried, the first fills its blocks.
const FILLING_LENGTH: u32 = 1024;
/// A launch of more threads is read again with the size for one more axis, since it is a product of sizes.
const MAX_ASSUMED_THREADS: u64 = 1 << 16;
/// A number up to this is kept from a launch that is scaled down, unless it is a size.
const MAX_KEPT_NUMBER: i128 = 64;

/// The parts of the host's launch that are known and small enough to run. It is empty if the host has none.
///
/// `given` has the integers that replace the host's, by parameter.
pub fn usable_host_launch(
    unit: &mut Unit,
    kernel: FunctionId,
    reading: &Reading,
    given: &[Option<i64>],
    is_trial: bool,
    guesses: &mut Vec<Guess>,
) -> HostLaunch {
    let fragment = unit.fragment.as_ref().map(|fragment| fragment.kind);
    let is_lone_launch = fragment == Some(FragmentKind::Launch);
    let name = unit.program().functions[kernel].name.clone();
    let mut host = HostLaunch::default();
    for axes in reading.usage.rank()..=ASSUMED_SIZES.len() {
        let unknowns = Unknowns {
            problem_size: if is_trial && axes == 1 {
                FILLING_LENGTH
            } else {
                ASSUMED_SIZES[axes - 1]
            },
            assume_all: is_lone_launch,
            given,
        };
        host = read_launch(unit, &name, unknowns).unwrap_or_default();
        let threads = host_shape(&host).map_or(0, Shape::threads);
        if is_lone_launch || host.assumed.is_empty() || threads <= MAX_ASSUMED_THREADS {
            break;
        }
    }

    // A lone launch is there to show its grid, so that keeps its size.
    let parameters = &unit.program().functions[kernel].parameters;
    let is_size = |index: usize| {
        let source = parameters
            .get(index)
            .and_then(|&id| reading.facts.source(&unit.program().variables[id].name));
        source.is_some_and(|id| reading.is_size(id))
    };
    if !is_lone_launch && let Some(guess) = reason_to_scale_down(&host, is_size) {
        guesses.push(guess);
    } else if host_shape(&host).is_some() {
        // The host's grid is for the host's sizes, and a formula that names none of the new ones does not follow them.
        let mut arguments = host.arguments.iter().enumerate();
        if arguments.any(|(index, argument)| argument.ignores_given && is_size(index)) {
            return HostLaunch::default();
        }
        if !host.assumed.is_empty() {
            guesses.push(Guess::HostVariables(host.assumed.clone()));
        }
        return host;
    }
    if host.has_zero_size && (is_lone_launch || host.assumed.is_empty()) {
        guesses.extend(host.span.map(Guess::NonEmptyGrid));
    }
    // The host's sizes and buffers belong to a grid that is not being used.
    let kept = |(index, argument): (usize, &HostArgument)| HostArgument {
        number: argument.number.filter(|number| {
            number.scalar.is_float()
                || (!is_size(index) && number.as_integer().abs() <= MAX_KEPT_NUMBER)
        }),
        ..HostArgument::default()
    };
    HostLaunch {
        block: host.block,
        dynamic_shared: host.dynamic_shared,
        arguments: host.arguments.iter().enumerate().map(kept).collect(),
        span: host.span,
        ..HostLaunch::default()
    }
}

fn host_shape(host: &HostLaunch) -> Option<Shape> {
    Some(Shape {
        grid: host.grid?,
        block: host.block?,
    })
}

fn reason_to_scale_down(host: &HostLaunch, is_size: impl Fn(usize) -> bool) -> Option<Guess> {
    let host_threads = host_shape(host).map_or(0, Shape::threads);
    if host_threads > MAX_HOST_THREADS {
        return Some(Guess::SmallerGrid { host_threads });
    }
    for (index, argument) in host.arguments.iter().enumerate() {
        let bytes = argument.allocation.map_or(0, |allocation| allocation.bytes);
        let number = argument.number.map_or(0, |number| number.as_integer());
        if bytes > MAX_HOST_BUFFER_BYTES || (is_size(index) && number > MAX_HOST_ELEMENTS) {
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
        ];
        for (launch, guess) in rows {
            let plan = plan_for_host(launch);
            assert_eq!(texts(&plan), ["k<<<2, 32>>>(n = 64)"]);
            assert_eq!(plan.guesses, [guess]);
        }
    }
}
