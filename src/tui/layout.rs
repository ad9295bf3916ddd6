//! Puts the prose, the panes and the editor on the screen.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::text::{Line, Span};
use ratatui::widgets::Widget;

use super::app::App;
use super::keys::{Action, Place};
use super::overlay::Overlay;
use super::pane::{self, View};
use super::scope::Scope;
use super::{chrome, prose, sheet, text, theme};
use crate::lesson::Pane;

const LEAST: (u16, u16) = (60, 16);
/// From this width there is room for a second column of panes.
const TWO_COLUMNS: u16 = 170;
const SIDE_WIDTH: u16 = 72;
const SOURCE_WIDTH: u16 = 90;
const ERROR_ROWS: usize = 7;

/// The screen while it is being drawn.
pub struct Canvas<'a> {
    pub buffer: &'a mut Buffer,
    pub targets: Vec<(Rect, Action)>,
    /// The most rows by which something did not fit.
    overflow: usize,
}

impl Canvas<'_> {
    pub fn put(&mut self, area: Rect, lines: &[Line]) {
        self.overflow = self
            .overflow
            .max(lines.len().saturating_sub(area.height.into()));
        for (line, y) in lines
            .iter()
            .zip(area.y..area.bottom().min(self.buffer.area.height))
        {
            self.buffer.set_line(area.x, y, line, area.width);
        }
    }

    /// Puts `lines` and a gap at the top of `area`, and gives what is left.
    fn top(&mut self, area: Rect, lines: &[Line]) -> Rect {
        self.put(area, lines);
        let used = (lines.len() + usize::from(!lines.is_empty())).min(area.height.into()) as u16;
        Rect {
            y: area.y + used,
            height: area.height - used,
            ..area
        }
    }

    /// `targets` count from the corner of `area`.
    fn offer(&mut self, area: Rect, targets: impl IntoIterator<Item = (Rect, Action)>) {
        self.targets
            .extend(targets.into_iter().map(|(place, action)| {
                (
                    Rect {
                        x: area.x + place.x,
                        y: area.y + place.y,
                        ..place
                    }
                    .intersection(area),
                    action,
                )
            }));
    }
}

/// Gives the rows by which something did not fit.
pub fn draw(app: &App, buffer: &mut Buffer) -> usize {
    let (screen, mut canvas) = (
        buffer.area,
        Canvas {
            buffer,
            targets: Vec::new(),
            overflow: 0,
        },
    );
    if screen.width < LEAST.0 || screen.height < LEAST.1 {
        let plea = format!(
            "Please make the terminal at least {} × {}.",
            LEAST.0, LEAST.1
        );
        canvas.put(
            screen,
            &text::wrap(vec![Span::raw(plea)], screen.width.into()),
        );
    } else {
        let margin = if screen.width >= 100 { 2 } else { 1 };
        let body = chrome::draw(
            app,
            Rect {
                x: margin,
                width: screen.width - 2 * margin,
                ..screen
            },
            &mut canvas,
        );
        draw_body(app, body, &mut canvas);
    }
    app.targets.replace(canvas.targets);
    canvas.overflow
}

fn draw_body(app: &App, body: Rect, canvas: &mut Canvas) {
    let (width, height) = (usize::from(body.width), usize::from(body.height));
    match (&app.overlay, &app.page) {
        (Some(Overlay::Sheet(sheet)), _) => canvas.put(body, &sheet.lines(width, height - 1)),
        (
            Some(Overlay::List {
                title,
                items,
                selected,
            }),
            _,
        ) => {
            let (area, shown) = (
                canvas.top(body, &[Line::styled(*title, theme::BOLD)]),
                pane::page(items.len(), *selected, height - 3),
            );
            let row = |index: usize| {
                Line::from(
                    [
                        vec![Span::styled(
                            if index == *selected { "▶ " } else { "  " },
                            theme::KEY,
                        )],
                        text::with_code(
                            &items[index].0,
                            if index == *selected {
                                theme::BOLD
                            } else {
                                theme::PLAIN
                            },
                        ),
                    ]
                    .concat(),
                )
            };
            canvas.put(area, &shown.clone().map(row).collect::<Vec<_>>());
            canvas.offer(
                area,
                shown
                    .zip(0..)
                    .map(|(index, y)| (Rect::new(0, y, area.width, 1), Action::Choose(index))),
            );
        }
        _ if app.editor.is_some() => draw_editor(app, body, canvas),
        _ if app.place() == Place::Menu => {
            let picture = if width >= 150 {
                64
            } else if width >= 116 {
                32
            } else {
                16
            };
            let list = Rect {
                width: (body.width - picture - 2).min(96),
                ..body
            };
            let (lines, rows) = app
                .menu
                .questions(&app.progress.record, list.width.into(), height);
            canvas.put(list, &lines);
            canvas.offer(
                list,
                rows.into_iter().map(|(y, lesson)| {
                    (
                        Rect::new(0, y as u16, list.width, 1),
                        Action::Choose(lesson),
                    )
                }),
            );
            canvas.put(
                Rect {
                    x: list.right() + 2,
                    width: picture,
                    ..body
                },
                &app.menu.waterfall(picture.into(), height - 1),
            );
        }
        (_, Some(page)) if !page.is_off_script => {
            let (lines, targets) = prose::lines(app, page, width);
            canvas.offer(body, targets);
            let rest = canvas.top(body, &lines);
            app.scope
                .iter()
                .filter(|_| page.work.is_none())
                .for_each(|scope| draw_scope(app, scope, rest, canvas));
        }
        _ => {
            let rest = canvas.top(body, &notices(app, width));
            app.scope
                .iter()
                .for_each(|scope| draw_with_side(app, scope, rest, canvas));
        }
    }
}

/// Why the text does not run, or else what there is to know about the run.
fn notices(app: &App, width: usize) -> Vec<Line<'static>> {
    match (&app.error, &app.scope) {
        (Some(error), _) => {
            let report = sheet::report(&error.diagnostics[0].render(&error.sources, false));
            let is_filler = |line: &Line| {
                line.to_string().trim() == "|" || line.to_string().trim_start().starts_with("-->")
            };
            report
                .into_iter()
                .flat_map(|spans| text::wrap(spans, width))
                .filter(|line| !is_filler(line))
                .take(ERROR_ROWS)
                .collect()
        }
        (None, Some(scope)) if !scope.panes().contains(&Pane::Findings) => pane::notices::lines(
            &scope.cursor.trace,
            app.finding,
            width,
            app.editor.is_none() && !app.is_filmed,
            scope.view() == Some(0),
        ),
        _ => Vec::new(),
    }
}

fn draw_editor(app: &App, body: Rect, canvas: &mut Canvas) {
    let Some(editor) = &app.editor else { return };
    let (own, other) = if body.width >= 140 {
        let width = body.width * 9 / 20;
        (
            Rect { width, ..body },
            Rect {
                x: body.x + width + 2,
                width: body.width - width - 2,
                ..body
            },
        )
    } else {
        let height = (editor.lines().len() as u16)
            .saturating_add(1)
            .clamp(body.height / 3, body.height - ERROR_ROWS as u16 - 1);
        canvas.put(
            Rect {
                y: body.y + height,
                height: 1,
                ..body
            },
            &[Line::styled("─".repeat(body.width.into()), theme::DIM)],
        );
        (
            Rect { height, ..body },
            Rect {
                y: body.y + height + 1,
                height: body.height - height - 1,
                ..body
            },
        )
    };
    editor.render(own, canvas.buffer);
    let mark = app
        .page
        .as_ref()
        .and_then(|page| page.work.as_ref()?.mark.as_ref());
    let is_graded = app.error.is_none()
        && app
            .document
            .as_ref()
            .is_some_and(|document| !document.is_dirty());
    let rest = canvas.top(
        other,
        &mark.filter(|_| is_graded).map_or_else(
            || notices(app, other.width.into()),
            |mark| prose::goals(mark, other.width.into()),
        ),
    );
    match &app.scope {
        Some(scope) if rest.height >= 14 => draw_scope(app, scope, rest, canvas),
        Some(scope) if rest.height >= 4 => stack(
            &View::new(scope, rest.width.into(), false),
            &[Pane::Timeline, Pane::Totals],
            rest,
            canvas,
        ),
        _ => {}
    }
}

/// A wide screen also shows what the view leaves out.
fn draw_with_side(app: &App, scope: &Scope, mut area: Rect, canvas: &mut Canvas) {
    if area.width >= TWO_COLUMNS
        && scope.versus.is_none()
        && scope.panes().contains(&Pane::Source)
        && !app.presenting
    {
        area.width -= SIDE_WIDTH + 3;
        let others = [
            Pane::Grid,
            Pane::Block,
            Pane::Stack,
            Pane::Variables,
            Pane::Memory,
        ]
        .into_iter()
        .filter(|pane| !scope.panes().contains(pane));
        let others: Vec<Pane> = others.take(usize::from(area.height / 8)).collect();
        stack(
            &View::new(scope, SIDE_WIDTH.into(), false).beside(),
            &others,
            Rect {
                x: area.right() + 3,
                width: SIDE_WIDTH,
                ..area
            },
            canvas,
        );
    } else if area.width >= TWO_COLUMNS
        && scope.versus.is_none()
        && !scope.is_in_time()
        && !app.presenting
    {
        area.width -= SOURCE_WIDTH + 3;
        let side = Rect {
            x: area.right() + 3,
            width: SOURCE_WIDTH,
            ..area
        };
        stack(
            &View::new(scope, SOURCE_WIDTH.into(), false),
            &[Pane::Source, Pane::Timeline],
            side,
            canvas,
        );
    }
    draw_scope(app, scope, area, canvas);
}

fn draw_scope(app: &App, scope: &Scope, mut area: Rect, canvas: &mut Canvas) {
    if scope.offer().is_some() {
        let (lines, targets) = pane::offer::lines(
            &View::new(scope, area.width.into(), false),
            usize::from(area.height / 3),
        );
        canvas.offer(area, targets);
        area = canvas.top(area, &lines);
    }
    let Some(other) = &scope.versus else {
        return stack(
            &View::new(scope, area.width.into(), app.presenting),
            scope.panes(),
            area,
            canvas,
        );
    };
    let width = (area.width - 2) / 2;
    let label = |side: &Scope| {
        let before = if side.job.is_none() && scope.job.is_some() {
            " · before the edit"
        } else {
            ""
        };
        let label = side.cursor.trace.origin.label_within(width.into()) + before;
        text::wrap(
            vec![Span::styled(crate::source::printable(&label), theme::KEY)],
            width.into(),
        )
    };
    if app.is_free() {
        area = canvas.top(
            area,
            &[pane::notices::difference(&scope.cursor, &other.cursor)],
        );
    }
    let rows = (label(scope).len().max(label(other).len()) as u16).min(area.height);
    for (side, x) in [(scope, area.x), (other, area.x + width + 2)] {
        let half = Rect { x, width, ..area };
        canvas.put(half, &label(side));
        stack(
            &View::new(side, width.into(), false),
            scope.panes(),
            Rect {
                y: half.y + rows,
                height: half.height - rows,
                ..half
            },
            canvas,
        );
    }
}

/// Gives each pane the least that it needs, and shares the rest among those that want more.
fn stack(view: &View, panes: &[Pane], area: Rect, canvas: &mut Canvas) {
    let mut wishes: Vec<(Pane, usize, usize)> = panes
        .iter()
        .map(|&pane| (pane, view.heights(pane)))
        .map(|(pane, (least, most))| (pane, least, most))
        .collect();
    wishes.retain(|&(.., most)| most > 0);
    let (least, gaps): (usize, usize) = (
        wishes.iter().map(|(_, least, _)| least).sum(),
        wishes.len().saturating_sub(1),
    );
    canvas.overflow = canvas
        .overflow
        .max(least.saturating_sub(area.height.into()));
    let mut spare = usize::from(area.height).saturating_sub(least);
    let gap = usize::from(spare >= gaps);
    spare -= gap * gaps;
    // The timeline has no end to its wishes, so it takes what the others leave.
    for takes_rest in [false, true] {
        while spare > 0
            && let Some(wish) = wishes
                .iter_mut()
                .filter(|(pane, rows, most)| rows < most && (takes_rest || *pane != Pane::Timeline))
                .min_by_key(|(pane, rows, _)| match pane {
                    Pane::Source if view.is_source_first() => rows / 2,
                    Pane::Source | Pane::Buffers => rows * 3 / 2,
                    Pane::Barrier => rows * 4,
                    _ => *rows,
                })
        {
            (wish.1, spare) = (wish.1 + 1, spare - 1);
        }
    }
    let mut y = area.y;
    for (pane, rows, _) in wishes {
        let place = Rect {
            y,
            height: rows as u16,
            ..area
        }
        .intersection(area);
        canvas.put(
            place,
            &view
                .lines(pane, rows)
                .into_iter()
                .take(rows)
                .collect::<Vec<_>>(),
        );
        canvas.offer(place, view.targets(pane, rows));
        y = y.saturating_add((rows + gap) as u16);
    }
}
