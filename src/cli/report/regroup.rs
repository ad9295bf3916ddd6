//! Shows what another order of threads gains and how to use it, and what dynamic warp formation would gain.

use std::io::{self, Write};
use std::path::Path;

use serde_json::{Value, json};

use super::table::{TextTable, row};
use super::{percent, ratio};
use crate::analysis::formation::IssueCounts;
use crate::arch::Shape;
use crate::engine::Regrouping;
use crate::lang::Dialect;
use crate::source::{count, grouped, printable};
use crate::trace::Origin;

/// How many entries of the order the text quotes.
const QUOTED_ENTRIES: usize = 8;

pub fn to_json(regrouping: &Regrouping) -> Value {
    let [before, after] = &regrouping.profiles;
    let times = regrouping.times.as_ref();
    json!({
        "order": *regrouping.order,
        "launch": regrouping.launch,
        "results_match": regrouping.results_match,
        "efficiency_before": before.efficiency(),
        "efficiency_after": after.efficiency(),
        "sectors_before": before.total.sectors(),
        "sectors_after": after.total.sectors(),
        "time_before_ms": times.map(|[before, _]| before.median_ms),
        "time_after_ms": times.map(|[_, after]| after.median_ms),
    })
}

/// `saved_to` is the file that the order was written to, if any.
pub fn write_text(
    out: &mut dyn Write,
    regrouping: &Regrouping,
    saved_to: Option<&Path>,
) -> io::Result<()> {
    let launch = &regrouping.trace.launches[regrouping.launch];
    let origin = regrouping.trace.origin.label();
    let threads = count(launch.shape.threads(), "thread");
    let paths = count(regrouping.distinct_paths as u64, "distinct path");
    writeln!(out, "{}", printable(&launch.text))?;
    writeln!(out, "{origin} · {threads} take {paths}\n")?;
    if !regrouping.gains() {
        let [before, _] = &regrouping.profiles;
        let efficiency = percent(before.efficiency());
        return writeln!(
            out,
            "No order that was tried does better than the present one, at {efficiency} efficiency."
        );
    }
    before_and_after(regrouping).write(out)?;
    let verdict = if regrouping.results_match {
        "The results are the same in that order."
    } else {
        "The results DIFFER in that order, so they depend on who runs when: see `warpscope check`."
    };
    writeln!(out, "\n{verdict}")?;
    write_where_the_order_is(out, regrouping, saved_to)?;
    write_launch_change(out, regrouping, saved_to)?;
    write_source_change(out, regrouping, launch.shape)
}

fn before_and_after(regrouping: &Regrouping) -> TextTable {
    let [before, after] = &regrouping.profiles;
    let mut table = TextTable::with_left_aligned(&[0]);
    table.add_header(row!["", "before", "after"]);
    table.add_row(row![
        "warp execution efficiency",
        percent(before.efficiency()),
        percent(after.efficiency())
    ]);
    table.add_row(row![
        "warp instructions",
        grouped(before.total.instructions),
        grouped(after.total.instructions)
    ]);
    table.add_row(row![
        "global sectors",
        grouped(before.total.sectors()),
        grouped(after.total.sectors())
    ]);
    if let Some([before, after]) = &regrouping.times {
        table.add_row(row![
            format!("ms, live on {}", before.device),
            format!("{:.4}", before.median_ms),
            format!("{:.4}", after.median_ms)
        ]);
    }
    table
}

fn write_where_the_order_is(
    out: &mut dyn Write,
    regrouping: &Regrouping,
    saved_to: Option<&Path>,
) -> io::Result<()> {
    let entries = regrouping.order.iter().take(QUOTED_ENTRIES);
    let start = entries.map(u32::to_string).collect::<Vec<_>>().join(", ");
    let location = match saved_to {
        Some(path) => format!("it is in `{}`", printable(&path.display().to_string())),
        None => "`-o order.npy` writes it".into(),
    };
    writeln!(out, "The table starts {start}, and {location}.")
}

/// The kernel takes the table as one more parameter, and the launch passes the file.
fn write_launch_change(
    out: &mut dyn Write,
    regrouping: &Regrouping,
    saved_to: Option<&Path>,
) -> io::Result<()> {
    let name = regrouping.table;
    let space = if regrouping.dialect == Dialect::OpenCl {
        "global "
    } else {
        ""
    };
    writeln!(
        out,
        "Give the kernel a last parameter, `{space}const unsigned* {name}`, pass the table in its \
         launch,"
    )?;
    let launch = &regrouping.trace.launches[regrouping.launch].text;
    let open = launch.strip_suffix(')').unwrap_or(launch);
    let comma = if open.ends_with('(') { "" } else { ", " };
    let file = saved_to.map_or("order.npy".into(), |path| path.display().to_string());
    writeln!(
        out,
        "  {}",
        printable(&format!("// launch: {open}{comma}{name} = file({file:?}))"))
    )
}

fn write_source_change(
    out: &mut dyn Write,
    regrouping: &Regrouping,
    shape: Shape,
) -> io::Result<()> {
    if let Some((line, old, new)) = &regrouping.change {
        writeln!(out, "and change line {line}:")?;
        writeln!(out, "  - {}", printable(old))?;
        return writeln!(out, "  + {}", printable(new));
    }
    let lookup = lookup_code(regrouping.table, shape, regrouping.dialect);
    writeln!(
        out,
        "and take the thread's place from it, wherever the kernel asks for that:\n{lookup}"
    )
}

/// Code that looks up whose work a thread does, and how to get each of that thread's indices from the answer.
fn lookup_code(table: &str, shape: Shape, dialect: Dialect) -> String {
    let index_names = match dialect {
        Dialect::Cuda => [
            "threadIdx.x",
            "threadIdx.y",
            "threadIdx.z",
            "blockIdx.x",
            "blockIdx.y",
            "blockIdx.z",
        ],
        Dialect::OpenCl => [
            "get_local_id(0)",
            "get_local_id(1)",
            "get_local_id(2)",
            "get_group_id(0)",
            "get_group_id(1)",
            "get_group_id(2)",
        ],
    };
    let sizes = shape.block.0.into_iter().chain(shape.grid.0);
    let mut terms = Vec::new();
    let mut replacements = String::new();
    let mut stride = 1;
    for (name, size) in index_names.into_iter().zip(sizes) {
        if size <= 1 {
            continue;
        }
        if stride == 1 {
            terms.push(name.to_string());
            replacements += &format!("\n    for {name}, use id % {size}");
        } else {
            terms.push(format!("{name} * {stride}"));
            replacements += &format!("\n    for {name}, use id / {stride} % {size}");
        }
        stride *= u64::from(size);
    }
    let slot = terms.join(" + ");
    format!("  + unsigned id = {table}[{slot}];{replacements}")
}

/// Writes how many statements are issued under each way of handling divergence.
pub fn write_issue_counts(
    out: &mut dyn Write,
    origin: &Origin,
    counts: &IssueCounts,
) -> io::Result<()> {
    let ways = [
        ("no reconvergence", counts.no_reconvergence),
        ("reconvergence, as GPUs have it", counts.reconvergence),
        (
            "warps formed anew, each thread in its own lane",
            counts.formation_keeping_lanes,
        ),
        (
            "warps formed anew, in any lane",
            counts.formation_in_any_lane,
        ),
    ];
    let mut table = TextTable::with_left_aligned(&[0]);
    for (way, issues) in ways {
        let relative = ratio(issues, counts.reconvergence);
        table.add_row(row![way, grouped(issues), format!("{relative:.2}×")]);
    }
    let origin = origin.label();
    writeln!(
        out,
        "{origin}: statements issued, with the lowest program counter first\n"
    )?;
    table.write(out)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::arch::Dim;

    #[test]
    fn the_lookup_leaves_out_axes_of_size_one() {
        let shape = Shape {
            grid: Dim([1, 3, 1]),
            block: Dim([8, 4, 1]),
        };
        let code = lookup_code("order", shape, Dialect::Cuda);
        let expected = [
            "  + unsigned id = order[threadIdx.x + threadIdx.y * 8 + blockIdx.y * 32];",
            "    for threadIdx.x, use id % 8",
            "    for threadIdx.y, use id / 8 % 4",
            "    for blockIdx.y, use id / 32 % 3",
        ];
        assert_eq!(code, expected.join("\n"));
    }
}
