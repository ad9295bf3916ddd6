//! Looks over a file for what a check has to cover, before any launch is planned.

use super::architecture::choose_arch;
use super::bind::resolve_kernel;
use super::compile::code_of;
use super::host::find_launch;
use super::notation::{LaunchSyntax, directives};
use super::request::Request;
use super::select::{kernels_in_order, written_launches};
use crate::lang::token::Name;
use crate::lang::{FragmentKind, Input, Unit};
use crate::source::Result;

pub struct Survey {
    /// Those of the file itself, and those in headers that its host code launches. The default one is first.
    pub kernels: Vec<Name>,
    /// Nothing that the user says is for one kernel more than another.
    pub leaves_kernel_open: bool,
    /// There is one launch, and the user does not give all of it.
    pub has_one_open_launch: bool,
    pub has_host_launch: bool,
}

impl Survey {
    pub fn of(input: &Input, request: &Request) -> Result<Survey> {
        let (input, _) = code_of(input)?;
        let input = &*input;
        let arch = choose_arch(input, request)?;
        let mut unit = Unit::new(input, arch.cuda_arch())?;
        let written = written_launches(&mut unit, input, request)?;
        let is_lone_launch = unit
            .fragment
            .as_ref()
            .is_some_and(|fragment| fragment.kind == FragmentKind::Launch);
        let is_launched = |name: &str| find_launch(&unit.tokens, name).is_some();

        let mut kernels = kernels_in_order(&unit);
        let is_own = |name: &Name| {
            is_launched(name)
                || unit
                    .kernels()
                    .iter()
                    .any(|kernel| kernel.name == *name && kernel.span.file == 0)
        };
        if kernels.iter().any(is_own) {
            kernels.retain(is_own);
        }
        let flags = [
            &request.kernel,
            &request.grid,
            &request.block,
            &request.global,
        ];
        let says_nothing = flags.iter().all(|flag| flag.is_none())
            && request.settings.is_empty()
            && request.expectations.is_empty()
            && directives(&input.text, "expect").is_empty();
        Ok(Survey {
            leaves_kernel_open: written.is_empty() && says_nothing,
            has_one_open_launch: match &written[..] {
                [] => request.sim_file.is_none() && !is_lone_launch,
                [launch] => {
                    launch.grid.is_none()
                        || launch.arguments.len() < parameter_count(&mut unit, launch)
                }
                _ => false,
            },
            has_host_launch: !is_lone_launch
                && kernels
                    .iter()
                    .any(|name| find_launch(&unit.tokens, name).is_some()),
            kernels,
        })
    }
}

/// It is 0 for a kernel that does not compile, which planning then says.
fn parameter_count(unit: &mut Unit, launch: &LaunchSyntax) -> usize {
    let kernel = resolve_kernel(unit, &launch.kernel);
    kernel.map_or(0, |kernel| {
        unit.program().functions[kernel.id].parameters.len()
    })
}
