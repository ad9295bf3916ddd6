//! Points a fault in a buffer at the host's `cudaMalloc`, where that is its cause.

use super::simulation::LaunchFault;
use crate::launch::Plan;
use crate::source::count;
use crate::trace::{Finding, Kind, Label};

pub fn blame_allocation(plan: &Plan, fault: &LaunchFault, finding: &mut Finding) {
    let buffer = fault
        .fault
        .buffer(&fault.context)
        .map(|id| &plan.buffers[id]);
    let Some((buffer, allocation)) = buffer.and_then(|buffer| Some((buffer, buffer.allocation?)))
    else {
        return;
    };
    let size = plan.sources.quote(allocation.span);
    let label = match finding.kind {
        Kind::OutOfBounds => {
            // The kernel's sizes count as many elements as the host has allocated bytes.
            let launch = &plan.launches[fault.context.index];
            let needed = launch
                .inference
                .as_ref()
                .and_then(|each| each.output(&buffer.name).nominal_bytes);
            let needed = needed.unwrap_or(launch.shape.threads() * buffer.element_bytes);
            if buffer.element_bytes > 1 && needed == allocation.bytes * buffer.element_bytes {
                let element = element_name(plan, fault, &buffer.name);
                let count = if size.contains(['+', '-', '<', '>']) {
                    format!("({size})")
                } else {
                    size
                };
                finding.fix = format!(
                    "`cudaMalloc` counts bytes, not elements: allocate `{count} * \
                     sizeof({element})`"
                );
            }
            format!("the host allocates {}", count(allocation.bytes, "byte"))
        }
        Kind::Uninitialized => "nothing fills this allocation before the launch".into(),
        _ => return,
    };
    finding.add_label(Label::new(&plan.sources, allocation.span, label));
}

/// The type that the parameter of this name points to.
fn element_name(plan: &Plan, fault: &LaunchFault, buffer: &str) -> String {
    let launch = fault.context.index;
    let parameters =
        (0..plan.launches[launch].arguments.len()).map(|index| plan.parameter(launch, index));
    let mut pointees = parameters
        .filter(|parameter| parameter.name == buffer)
        .filter_map(|parameter| parameter.ty.pointee());
    pointees
        .next()
        .map_or(format!("*{buffer}"), |(element, _)| element.to_string())
}
