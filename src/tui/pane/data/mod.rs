//! The data picture: the launch's arrays as they are at this moment, and the story of the picked cell.

mod story;

use ratatui::text::{Line, Span};

use super::context::PaneContext;
use super::spec::{Growth, PaneSpec, SizeHint};
use crate::lesson::Pane;
use crate::picture::{CellId, Colouring, Mark, Origin, Survey, Time};
use crate::trace::AccessKind;
use crate::tui::canvas::Drawing;
use crate::tui::gallery::{self, Exhibit, Gallery};
use crate::tui::player::{StepUnit, time_at};
use crate::tui::text::{self, Spans};
use crate::tui::theme;

pub const PANE: PaneSpec = PaneSpec {
    unit: StepUnit::BlockStatement,
    needs_simulator: true,
    needs_survey: true,
    is_main_picture: true,
    ..PaneSpec::new(Pane::Data, size, draw)
};

/// The heading, and one low panel.
const LEAST_ROWS: usize = 5;
/// What is left for the source, where that stands in the same column.
const SOURCE_ROWS: usize = 6;
/// In less room than this, the picked cell's story takes three rows, and not two.
const TWO_ROWS_WIDTH: usize = 100;

fn story_rows(context: &PaneContext) -> usize {
    match context.player.picture.pick {
        None => 0,
        Some(_) if context.width < TWO_ROWS_WIDTH => 3,
        Some(_) => 2,
    }
}

fn size(context: &PaneContext) -> SizeHint {
    let Some(survey) = survey(context) else {
        return SizeHint::exactly(1);
    };
    let text_rows = 1 + story_rows(context);
    let source_rows = if context.neighbours.has_source {
        SOURCE_ROWS
    } else {
        0
    };
    let room = context.height.saturating_sub(text_rows + source_rows);
    let most = text_rows + gallery(context, survey, false).height(context.width, room);
    SizeHint::between(LEAST_ROWS + story_rows(context), most).growing(Growth::First)
}

fn survey<'a>(context: &PaneContext<'a>) -> Option<&'a Survey> {
    context.player.picture.survey()
}

fn draw(context: &PaneContext, height: usize) -> Drawing {
    let picture = &context.player.picture;
    let Some(survey) = survey(context) else {
        return context.no_survey("the data");
    };
    let gallery = gallery(context, survey, true);
    if gallery.exhibits.is_empty() {
        return context.placeholder("the data: this launch touches no array");
    }
    let rows = height.saturating_sub(1 + story_rows(context));
    picture.drawn.set(gallery.scales(context.width, rows));
    let mut drawing = Drawing::from(vec![heading(context, survey, &gallery)]);
    drawing.append(gallery.draw(context.width, rows));
    drawing
        .lines
        .extend(story::lines(context, survey, story_rows(context)));
    drawing
}

/// Its size does not depend on its marks, so those are left out where only that is wanted.
fn gallery<'a>(context: &PaneContext<'a>, survey: &'a Survey, has_marks: bool) -> Gallery<'a> {
    let picture = &context.player.picture;
    let time = time_at(context.cursor);
    let mut arrays = picture.arrays(survey);
    arrays.extend(
        picture
            .pick
            .map(|pick| pick.array)
            .filter(|array| !arrays.contains(array)),
    );
    let exhibit = |array: usize| {
        let mut marks = Vec::new();
        if has_marks {
            marks.extend(sources(context, survey, array));
            marks.extend(touched_now(context, survey, array));
        }
        Exhibit {
            state: picture.state(survey, array, time),
            shape: picture.shape(survey, array),
            marks,
        }
    };
    Gallery {
        exhibits: arrays.into_iter().map(exhibit).collect(),
        colouring: picture.colouring,
        medium: context.medium,
        pick: picture.pick,
        zoom: picture.zoom,
    }
}

/// Whether a write has been made by the moment on the screen.
fn has_happened(context: &PaneContext, origin: &Origin) -> bool {
    match time_at(context.cursor) {
        Time::End => true,
        Time::During { block, steps } => {
            (origin.thread.block, origin.step as usize) < (block, steps)
        }
    }
}

/// The cells of one array that the picked cell's value was made from.
fn sources(context: &PaneContext, survey: &Survey, array: usize) -> Vec<(usize, Mark)> {
    let picture = &context.player.picture;
    let origin = picture
        .origin()
        .filter(|origin| has_happened(context, origin));
    let Some((origin, Some(ancestors))) = origin.map(|origin| (origin, &origin.ancestors)) else {
        return Vec::new();
    };
    if survey.arrays()[array].is_shared() && origin.thread.block != picture.tile_block {
        return Vec::new();
    }
    let mark = |id: &CellId| {
        if survey.is_undefined_at_first(*id) {
            Mark::UndefinedSource
        } else {
            Mark::Source
        }
    };
    let is_here = |id: &&CellId| id.array == array;
    let inputs = ancestors
        .inputs
        .iter()
        .filter(is_here)
        .map(|id| (id.cell, mark(id)));
    let stored = ancestors
        .stored
        .iter()
        .filter(is_here)
        .map(|id| (id.cell, Mark::Source));
    inputs.chain(stored).collect()
}

/// The cells of one array that the warp's present statement reads and writes.
fn touched_now(context: &PaneContext, survey: &Survey, array: usize) -> Vec<(usize, Mark)> {
    let cursor = context.cursor;
    let mut marks = Vec::new();
    let accesses = cursor
        .accesses()
        .take_while(|access| access.step as usize == cursor.block_step());
    for access in accesses.filter(|access| access.array as usize == array) {
        let mark = if access.kind == AccessKind::Load {
            Mark::Read
        } else {
            Mark::Written
        };
        for &offset in &access.offsets {
            let cells = survey.arrays()[array].cells_at(offset as usize, access.bytes.into());
            marks.extend(cells.map(|cell| (cell, mark)));
        }
    }
    marks
}

/// The moment that is shown, and a key to the marks that it has.
fn heading(context: &PaneContext, survey: &Survey, gallery: &Gallery) -> Line<'static> {
    let mut key = Vec::new();
    for (mark, words) in [
        (Mark::Read, "read"),
        (Mark::Written, "written"),
        (Mark::Source, "its sources"),
        (Mark::UndefinedSource, "never written"),
    ] {
        let mut marks = gallery.exhibits.iter().flat_map(|exhibit| &exhibit.marks);
        if marks.any(|&(_, each)| each == mark) {
            key.extend([
                text::blank(1),
                gallery::span(context.medium.key(mark)),
                text::dim(format!(" {words} ")),
            ]);
        }
    }
    if gallery.colouring == Colouring::Touches {
        key.push(text::dim(" touches in the whole launch"));
    }
    text::spread(moment(context, survey), key, context.width).into()
}

fn moment(context: &PaneContext, survey: &Survey) -> Spans {
    let player = context.player;
    let colouring = match player.picture.colouring {
        // Touches are of no one moment, so the key names them.
        Colouring::Touches => Span::default(),
        colouring => text::dim(format!(" · coloured by {colouring}")),
    };
    if time_at(context.cursor) == Time::End {
        let when = if survey.is_stopped {
            "where the launch stopped"
        } else {
            "after the whole launch"
        };
        return vec![text::dim(when), colouring];
    }
    let Some(step) = context.cursor.step() else {
        return vec![text::dim("after this warp has ended"), colouring];
    };
    let row = player.listing.row_of(step.site);
    if context.neighbours.has_source {
        return vec![text::dim(format!("after line {}", row.at.line)), colouring];
    }
    let code = row
        .code
        .iter()
        .skip_while(|span| span.content.trim().is_empty());
    let number = Span::styled(format!("▶ {} ", row.at.line), theme::KEY);
    text::prefixed(number, code.cloned())
}
