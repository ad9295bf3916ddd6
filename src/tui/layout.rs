//! Puts the header, the prose, the panes and the footer on the screen.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::text::{Line, Span};

use super::app::App;
use super::keys::{self, Action, Place};
use super::pane::{self, View};
use super::scope::Scope;
use super::{text, theme};
use crate::lesson::Pane;
use crate::source::printable;
use crate::trace::Cursor;

const LEAST: (u16, u16) = (60, 16);
/// Prose is hard to read in longer lines than this.
const PROSE_WIDTH: usize = 100;
/// From this width there is room for a second column of panes.
const TWO_COLUMNS: u16 = 170;
const SIDE_WIDTH: u16 = 66;

pub fn draw(app: &App, buffer: &mut Buffer) {
    let screen = buffer.area;
    if screen.width < LEAST.0 || screen.height < LEAST.1 {
        let plea = format!("Please make the terminal at least {} × {}.", LEAST.0, LEAST.1);
        return put(buffer, screen, text::wrap(vec![Span::raw(plea)], screen.width.into()));
    }
    let margin = if screen.width >= 100 { 2 } else { 1 };
    let body = Rect { x: margin, y: 2, width: screen.width - 2 * margin, height: screen.height - 3 };
    let (width, height) = (usize::from(body.width), usize::from(body.height));
    put(buffer, Rect { y: 0, ..body }, vec![header(app, width)]);
    put(buffer, Rect { y: screen.height - 1, height: 1, ..body }, vec![footer(app, width)]);
    match (&app.sheet, &app.scope) {
        (Some(sheet), _) => put(buffer, body, sheet.lines(width, height - 1)),
        (None, Some(scope)) => draw_scope(app, scope, body, buffer),
        (None, None) => {
            let picture = if width >= 130 {
                64
            } else if width >= 76 {
                32
            } else {
                16
            };
            let list = (body.width - picture - 2).min(64);
            put(buffer, Rect { width: list, ..body }, app.menu.questions(list.into(), height - 1));
            put(
                buffer,
                Rect { x: body.x + list + 2, width: picture, ..body },
                app.menu.waterfall(picture.into(), height - 1),
            );
        }
    }
}

fn put(buffer: &mut Buffer, area: Rect, lines: Vec<Line>) {
    for (line, y) in lines.iter().zip(area.y..area.bottom().min(buffer.area.height)) {
        buffer.set_line(area.x, y, line, area.width);
    }
}

fn draw_scope(app: &App, scope: &Scope, body: Rect, buffer: &mut Buffer) {
    let mut top = match &app.page {
        Some(page) => {
            let title = &app.menu.course.lessons[page.lesson].steps[page.step].title;
            let mut lines = vec![Line::styled(printable(title), theme::BOLD)];
            lines.extend(text::markdown(&page.text, usize::from(body.width).min(PROSE_WIDTH)));
            lines
        }
        None => pane::notices::lines(&scope.cursor.trace, body.width.into()),
    };
    top.extend((!top.is_empty()).then(Line::default));
    let used = (top.len() as u16).min(body.height);
    put(buffer, body, top);
    let mut area = Rect { y: body.y + used, height: body.height - used, ..body };
    if app.page.is_none() && area.width >= TWO_COLUMNS && scope.panes.contains(&Pane::Source) {
        area.width -= SIDE_WIDTH + 2;
        let side = Rect { x: area.right() + 2, width: SIDE_WIDTH, ..area };
        put(
            buffer,
            side,
            stack(&View::new(scope, SIDE_WIDTH.into(), 0), &[Pane::Grid, Pane::Block], side.height.into()),
        );
    }
    put(
        buffer,
        area,
        stack(&View::new(scope, area.width.into(), scope.listing.widest), &scope.panes, area.height.into()),
    );
}

/// Gives each pane the least that it needs, and the rest to those that want more, the first first.
fn stack(view: &View, panes: &[Pane], height: usize) -> Vec<Line<'static>> {
    let wishes: Vec<(usize, usize)> = panes.iter().map(|&pane| view.heights(pane)).collect();
    let mut spare = height.saturating_sub(wishes.iter().map(|(least, _)| least).sum());
    let gap = usize::from(spare >= panes.len());
    spare -= gap * panes.len().saturating_sub(1);
    let mut lines = Vec::new();
    for (&pane, (least, most)) in panes.iter().zip(wishes) {
        let extra = spare.min(most.saturating_sub(least));
        spare -= extra;
        let end = lines.len() + least + extra;
        lines.extend(view.lines(pane, least + extra));
        lines.resize(end, Line::default());
        lines.resize(end + gap, Line::default());
    }
    lines
}

fn header(app: &App, width: usize) -> Line<'static> {
    let Some(scope) = &app.scope else {
        let name = vec![Span::styled("warpscope", theme::KEY), Span::raw("  how a GPU runs a kernel")];
        return text::spread(name, vec![text::dim(app.menu.demo.cursor.trace.origin.label())], width).into();
    };
    let cursor = &scope.cursor;
    let (name, progress) = match &app.page {
        Some(page) => {
            let lesson = &app.menu.course.lessons[page.lesson];
            (format!("{} {}", lesson.number, lesson.title), format!(" · {}/{}", page.step + 1, lesson.steps.len()))
        }
        None => (file_name(cursor), format!(" · {}/{}", (cursor.position() + 1).min(cursor.len()), cursor.len())),
    };
    let left = vec![Span::styled(printable(&name), theme::KEY), text::dim(progress)];
    let launches = cursor.trace.launches.len();
    let launch =
        if launches > 1 { format!(" · launch {}/{launches}", cursor.launch_index() + 1) } else { String::new() };
    let place =
        format!("{launch} · block {} · warp {}", cursor.launch().shape.grid.name(cursor.block().index), cursor.warp());
    // A device's name may be cut, but never the words that say how the figures were made.
    let room = width.saturating_sub(left.iter().map(Span::width).sum::<usize>().min(26) + place.chars().count() + 2);
    let origin = Span::styled(
        printable(&cursor.trace.origin.label_within(room)),
        if cursor.trace.origin.is_simulated() { theme::DIM } else { theme::WAITING },
    );
    text::spread(left, vec![origin, text::dim(place)], width).into()
}

fn file_name(cursor: &Cursor) -> String {
    cursor.trace.files[0].name.rsplit(['/', '\\']).next().unwrap_or("").to_string()
}

fn footer(app: &App, width: usize) -> Line<'static> {
    if let Some((label, time)) = app.activity() {
        let pulse: String = (0..3).map(|dot| if time.as_millis() / 200 % 3 == dot { '●' } else { '·' }).collect();
        return Line::from(vec![
            Span::styled(format!("{pulse} {label}, {} s   ", time.as_secs()), theme::WAITING),
            Span::styled("Esc", theme::KEY),
            text::dim(" stop"),
        ]);
    }
    if let Some(message) = &app.message {
        return Line::from(text::with_code(message, theme::WAITING));
    }
    let place = if app.sheet.is_some() { Place::Sheet } else { app.place() };
    let cursor = app.scope.as_ref().map(|scope| &scope.cursor);
    let matters = |action: Action| match (action, cursor) {
        (Action::Warp(_), Some(cursor)) => cursor.block().warps.len() > 1 && place == Place::Kernel,
        (Action::Block(_), Some(cursor)) => cursor.launch().shape.grid.count() > 1 && place == Place::Kernel,
        (Action::Lane(_) | Action::View, _) => place == Place::Kernel,
        _ => true,
    };
    let is_playing = app.scope.as_ref().is_some_and(Scope::is_playing);
    let mut hints: Vec<[Span; 2]> = keys::bindings(place)
        .filter(|binding| matters(binding.action()))
        .filter_map(|binding| {
            let word = if is_playing && binding.action() == Action::Play { "pause" } else { binding.footer? };
            Some([Span::styled(binding.shown, theme::KEY), text::dim(format!(" {word}  "))])
        })
        .collect();
    // The last, which leads to all the others, always stays.
    while hints.len() > 2 && hints.iter().flatten().map(Span::width).sum::<usize>() > width + 2 {
        hints.remove(hints.len() - 2);
    }
    hints.into_iter().flatten().collect()
}
