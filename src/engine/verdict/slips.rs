//! Slips that show in how an index is written, although a run may find nothing wrong with it.

use crate::arch::Dim;
use crate::lang::Dialect;
use crate::launch::{Inference, Plan};
use crate::trace::{Finding, Kind, Label, Severity};

fn inferences(plan: &Plan) -> impl Iterator<Item = &Inference> {
    let launches = plan.launches.iter();
    launches.filter_map(|launch| launch.inference.as_deref())
}

pub fn transposed_product(plan: &Plan) -> Option<Finding> {
    let (buffer, store) = inferences(plan).find_map(Inference::transposed_product)?;
    let message = format!(
        "`{buffer}` gets the transpose of the product, which is wrong unless that is meant"
    );
    let fix = "swap the row and the column in this index. If it is meant, say what is right with \
               `// expect:`";
    let mut finding = Finding::new(Kind::WrongResult, Severity::Warning, message, fix);
    let label = "its row here is the second matrix's column";
    finding.add_label(Label::new(&plan.sources, store, label.into()));
    Some(finding)
}

/// Names the slip as the likely cause of what a run has found, or else in a warning of its own.
pub fn add_mixed_axes(plan: &Plan, findings: &mut Vec<Finding>) {
    let Some(mixed) = inferences(plan).find_map(Inference::mixed_axes) else {
        return;
    };
    let dialect = plan.program.dialect;
    let block = block_index(dialect, mixed.block_axis);
    let written = thread_index(dialect, mixed.thread_axis);
    let meant = thread_index(dialect, mixed.block_axis);
    let slip =
        format!("a position takes its block from `{block}`, but its thread from `{written}`");
    let fix = format!("write `{meant}` there, which the kernel never reads");

    let may_follow = |finding: &&mut Finding| {
        matches!(
            finding.kind,
            Kind::Race | Kind::OutOfBounds | Kind::Unwritten | Kind::WrongResult
        )
    };
    if let Some(finding) = findings.iter_mut().find(may_follow) {
        finding.notes.push(format!("{slip}: {fix}"));
        return;
    }
    let message = format!("{slip}, so most cells get no thread");
    let mut finding = Finding::new(Kind::Unwritten, Severity::Warning, message, fix);
    let label = "this index has that position";
    finding.add_label(Label::new(&plan.sources, mixed.access, label.into()));
    findings.push(finding);
}

fn block_index(dialect: Dialect, axis: usize) -> String {
    match dialect {
        Dialect::Cuda => format!("blockIdx.{}", Dim::AXES[axis]),
        Dialect::OpenCl => format!("get_group_id({axis})"),
    }
}

fn thread_index(dialect: Dialect, axis: usize) -> String {
    match dialect {
        Dialect::Cuda => format!("threadIdx.{}", Dim::AXES[axis]),
        Dialect::OpenCl => format!("get_local_id({axis})"),
    }
}
