//! The story of the picked cell: what it holds, who wrote it, and from which other cells.

use ratatui::text::Span;

use super::has_happened;
use crate::picture::{ArrayState, CellId, Flaw, Origin, Survey, Thread};
use crate::source::{count, grouped, list};
use crate::tui::pane::context::PaneContext;
use crate::tui::player::{Picture, time_at};
use crate::tui::text::{self, Lines, Spans};
use crate::tui::theme;

/// More cells of one array than this are told by the box round them.
const MOST_NAMED: usize = 2;

pub fn lines(context: &PaneContext, survey: &Survey, rows: usize) -> Lines {
    let picture = &context.player.picture;
    let Some(pick) = picture.pick else {
        return Vec::new();
    };
    let state = picture.state(survey, pick.array, time_at(context.cursor));
    let mut first = contents(picture, state, pick);
    first.push(text::dim(" · "));
    first.extend(text::with_code(
        &writer(context, state, pick.cell),
        theme::PLAIN,
    ));
    let mut lines = text::wrap_hanging(first, context.width, 2);
    if let Some(origin) = picture.origin() {
        let sources = text::with_code(&sources(picture, survey, origin), theme::PLAIN);
        let room = rows.saturating_sub(lines.len());
        let wrapped = text::wrap_hanging(sources.clone(), context.width, 2);
        if wrapped.len() > room {
            lines.push(text::fit_line(sources, context.width));
        } else {
            lines.extend(wrapped);
        }
    }
    lines.truncate(rows);
    lines
}

fn contents(picture: &Picture, state: ArrayState, pick: CellId) -> Spans {
    let mut spans = vec![text::styled(
        picture.name_of(state.survey, pick),
        theme::KEY,
    )];
    if let Some(value) = state.value(pick.cell) {
        spans.push(Span::styled(format!(" = {value}"), theme::BOLD));
    }
    let outcome = state.outcome();
    if outcome.has(Flaw::Wrong, pick.cell)
        && let Some(expected) = state.expected(pick.cell)
    {
        spans.push(Span::styled(format!(", expected {expected}"), theme::ERROR));
    }
    if outcome.has(Flaw::Raced, pick.cell) {
        spans.push(Span::styled(", raced on", theme::ERROR));
    }
    spans
}

fn writer(context: &PaneContext, state: ArrayState, cell: usize) -> String {
    let survey = state.survey;
    if let Some(origin) = context.player.picture.origin() {
        let tense = if has_happened(context, origin) {
            ""
        } else {
            "will be "
        };
        return format!(
            "{tense}written on line {} by {}",
            origin.line,
            name(survey, origin.thread)
        );
    }
    if let Some(thread) = survey.writer(state.index, cell) {
        return format!("written by {}", name(survey, thread));
    }
    let Some(reader) = state.reader(cell) else {
        return "no thread reads or writes it".into();
    };
    let reads = match state.outcome().touches.count(cell) {
        1 => "read once,".into(),
        u16::MAX => "read very often, last".into(),
        reads => format!("read {}, last", count(reads.into(), "time")),
    };
    format!("not written, and {reads} by {}", name(survey, reader))
}

fn name(survey: &Survey, thread: Thread) -> String {
    let shape = survey.shape();
    let in_block = shape.block.name(thread.index.into());
    format!(
        "thread {in_block} of block {}",
        shape.grid.name(thread.block)
    )
}

fn sources(picture: &Picture, survey: &Survey, origin: &Origin) -> String {
    let Some(ancestors) = &origin.ancestors else {
        return "its block does too much for its sources to be followed".into();
    };
    let inputs = ancestors.inputs.iter().copied();
    let (undefined, defined): (Vec<CellId>, Vec<CellId>) =
        inputs.partition(|&id| survey.is_undefined_at_first(id));
    let mut clauses = Vec::new();
    if !undefined.is_empty() {
        clauses.push(format!(
            "from {}, which nothing had written",
            describe(picture, survey, &undefined)
        ));
    }
    if !defined.is_empty() {
        clauses.push(format!("from {}", describe(picture, survey, &defined)));
    }
    if clauses.is_empty() {
        clauses.push("from no cell of any input".into());
    }
    if !ancestors.stored.is_empty() {
        clauses.push(format!(
            "through {}",
            describe(picture, survey, &ancestors.stored)
        ));
    }
    clauses.join(", ")
}

/// `ids` are in order.
fn describe(picture: &Picture, survey: &Survey, ids: &[CellId]) -> String {
    let mut parts = Vec::new();
    for of_array in ids.chunk_by(|first, second| first.array == second.array) {
        if of_array.len() <= MOST_NAMED {
            parts.extend(
                of_array
                    .iter()
                    .map(|&id| format!("`{}`", picture.name_of(survey, id))),
            );
        } else {
            parts.push(describe_box(picture, survey, of_array));
        }
    }
    list(parts)
}

/// "`a[17][0..63]`", or if the cells do not fill that, "5 cells of `a[1..3][1..3]`".
fn describe_box(picture: &Picture, survey: &Survey, ids: &[CellId]) -> String {
    let array = &survey.arrays()[ids[0].array];
    let cells: Vec<usize> = ids.iter().map(|id| id.cell).collect();
    let mut name = array.name.clone();
    let mut volume = 1;
    for range in picture
        .shape(survey, ids[0].array)
        .bounds(&cells, array.cells)
    {
        let (first, last) = range.into_inner();
        volume *= last - first + 1;
        name += &if first == last {
            format!("[{first}]")
        } else {
            format!("[{first}..{last}]")
        };
    }
    if volume == cells.len() {
        return format!("`{name}`");
    }
    format!("{} cells of `{name}`", grouped(cells.len() as u64))
}
