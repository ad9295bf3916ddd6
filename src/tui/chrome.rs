//! What surrounds the picture: the header, the views' tabs, the scrubber and the footer.

use ratatui::layout::Rect;
use ratatui::text::{Line, Span};
use ratatui::widgets::Widget;

use super::app::App;
use super::keys::{self, Action, Place, Setting};
use super::layout::Canvas;
use super::overlay::Overlay;
use super::scope::{Scope, VIEWS};
use super::{text, theme};
use crate::lesson::{Pane, Scene};
use crate::source::{grouped, printable};

/// Gives the room that is left.
pub fn draw(app: &App, screen: Rect, canvas: &mut Canvas) -> Rect {
    let (row, width) = (
        |y: u16| Rect {
            y,
            height: 1,
            ..screen
        },
        usize::from(screen.width),
    );
    let mut body = Rect {
        y: 2,
        height: screen.height - 3,
        ..screen
    };
    canvas.put(row(0), &[header(app, width)]);
    let is_free = app.is_free()
        && app.editor.is_none()
        && matches!(app.overlay, None | Some(Overlay::Prompt(..)));
    if let Some(scope) = app.scope.as_ref().filter(|_| is_free && !app.is_filmed) {
        if !app.presenting {
            tabs(scope, row(1), canvas);
            (body.y, body.height) = (body.y + 1, body.height - 1);
        }
        scrubber(scope, row(screen.height - 2), canvas);
        body.height -= 1;
    }
    if let Some(page) = app
        .page
        .as_ref()
        .filter(|_| !is_free && app.overlay.is_none() && app.editor.is_none())
    {
        let lesson = &app.menu.course.lessons[page.lesson];
        if page.step == 0 || lesson.steps[page.step].title == "The answer" {
            canvas.put(
                row(1),
                &[text::fit(text::with_code(&lesson.question, theme::DIM), width).into()],
            );
        }
    }
    let foot = row(screen.height - 1);
    match &app.overlay {
        Some(Overlay::Prompt(setting, line)) => {
            let word = if *setting == Setting::Launch {
                "launch: "
            } else {
                "breakpoint on line: "
            };
            canvas.put(foot, &[Line::styled(word, theme::KEY)]);
            line.render(
                Rect {
                    x: foot.x + word.len() as u16,
                    width: foot.width - word.len() as u16,
                    ..foot
                },
                canvas.buffer,
            );
        }
        _ if app.is_filmed => body.height += 1,
        _ => {
            // A long message takes rows from the picture, since it may hold a path that must be seen whole.
            let lines = status(app).map_or_else(
                || vec![hints(app, foot, canvas)],
                |spans| text::wrap(spans, width),
            );
            let extra = (lines.len().clamp(1, 4) - 1) as u16;
            let area = Rect {
                y: foot.y - extra,
                height: extra + 1,
                ..foot
            };
            ratatui::widgets::Clear.render(area, canvas.buffer);
            canvas.put(area, &lines);
            body.height = body.height.min(area.y - body.y);
        }
    }
    body
}

fn header(app: &App, width: usize) -> Line<'static> {
    let (name, progress) = match (&app.page, &app.scope) {
        (Some(page), _) => {
            let lesson = &app.menu.course.lessons[page.lesson];
            (
                format!("{} {}", lesson.number, lesson.title),
                format!(" · {}/{}", page.step + 1, lesson.steps.len()),
            )
        }
        (None, Some(scope)) => {
            // An edit that could not go to its own file has another.
            let saved = app
                .document
                .as_ref()
                .and_then(|document| document.path.as_ref())
                .map(|path| path.display().to_string());
            (
                text::file_name(saved.as_ref().unwrap_or(&scope.cursor.trace.files[0].name)).into(),
                String::new(),
            )
        }
        (None, None) => {
            let name = vec![
                Span::styled("warpscope", theme::KEY),
                Span::raw("  how a GPU runs a kernel"),
            ];
            return text::spread(
                name,
                vec![text::dim(app.menu.demo.cursor.trace.origin.label())],
                width,
            )
            .into();
        }
    };
    let is_dirty = app
        .document
        .as_ref()
        .is_some_and(|document| document.is_dirty());
    let after = [
        text::dim(progress),
        Span::styled(if is_dirty { " · unsaved" } else { "" }, theme::WAITING),
    ];
    let (name, after_width) = (
        Span::styled(printable(&name), theme::KEY),
        after.iter().map(Span::width).sum::<usize>(),
    );
    // Where room is short, the name gives way.
    let line = |right: Vec<Span<'static>>| -> Line<'static> {
        let room =
            width.saturating_sub(right.iter().map(Span::width).sum::<usize>() + after_width + 1);
        let left = [
            text::fit([name.clone()], name.width().min(room)),
            after.to_vec(),
        ]
        .concat();
        text::spread(left, right, width).into()
    };
    let is_pictured = |scope: &&Scope| {
        app.place() != Place::Exercise
            && scope.panes().iter().any(|pane| !Pane::TIMED.contains(pane))
    };
    let Some(scope) = app.scope.as_ref().filter(is_pictured) else {
        return line(Vec::new());
    };
    let (cursor, launches) = (&scope.cursor, scope.cursor.trace.launches.len());
    let launch = if launches > 1 {
        format!(" · launch {}/{launches}", cursor.launch_index() + 1)
    } else {
        String::new()
    };
    let place = format!(
        "{launch} · block {} · warp {}",
        cursor.launch().shape.grid.name(cursor.block().index),
        cursor.warp()
    );
    if scope.versus.is_some() {
        return line(vec![text::dim(place.trim_start_matches([' ', '·']))]);
    }
    // A device's name may be cut, and the place left out, but never the words that say how the figures were made.
    let room = width.saturating_sub((name.width() + after_width).min(40) + 2);
    let label = printable(
        &cursor
            .trace
            .origin
            .label_within(room.saturating_sub(place.chars().count())),
    );
    // The warp's number may be the answer.
    let is_asking = app.page.as_ref().and_then(|page| page.asking()) == Some(Place::TypingNumber);
    let fits = |place: &String| {
        label.chars().count() + place.chars().count() <= room && !scope.is_in_time() && !is_asking
    };
    let place = [place, format!(" · warp {}", cursor.warp())]
        .into_iter()
        .find(fits)
        .unwrap_or_default();
    line(vec![
        Span::styled(
            label,
            if cursor.trace.origin.is_simulated() {
                theme::DIM
            } else {
                theme::WAITING
            },
        ),
        text::dim(place),
    ])
}

fn tabs(scope: &Scope, area: Rect, canvas: &mut Canvas) {
    let (mut spans, mut x) = (Vec::new(), area.x);
    for (index, (name, _)) in VIEWS.iter().enumerate() {
        let digit = if area.width >= 76 {
            format!(
                "{}{}",
                (index + 1) % 10,
                if area.width >= 78 { " " } else { "" }
            )
        } else {
            String::new()
        };
        let style = if scope.view() == Some(index) {
            theme::KEY.add_modifier(ratatui::style::Modifier::REVERSED)
        } else {
            theme::DIM
        };
        let tab = [
            Span::styled(
                digit,
                if scope.view() == Some(index) {
                    style
                } else {
                    theme::RUNNING
                },
            ),
            Span::styled(*name, style),
            Span::raw(if area.width >= 96 { "  " } else { " " }),
        ];
        let width = tab.iter().map(Span::width).sum::<usize>() as u16;
        canvas
            .targets
            .push((Rect { x, width, ..area }, Action::Show(index)));
        spans.extend(tab);
        x += width;
    }
    canvas.put(area, &[spans.into()]);
}

fn scrubber(scope: &Scope, area: Rect, canvas: &mut Canvas) {
    let (extent, all) = (scope.extent(), grouped(scope.extent() as u64));
    let tally = format!(
        " {:>digits$}/{all}",
        grouped((scope.at() + 1).min(extent) as u64),
        digits = all.len()
    );
    let last = usize::from(area.width)
        .saturating_sub(tally.len() + 1)
        .max(1);
    let done = (scope.at() * last / extent.max(1)).min(last);
    let line = vec![
        Span::styled("━".repeat(done), theme::RUNNING),
        Span::styled("●", theme::KEY),
        text::dim("─".repeat(last - done) + &tally),
    ];
    canvas.put(area, &[line.into()]);
    canvas.targets.extend((0..=last).map(|x| {
        (
            Rect {
                x: area.x + x as u16,
                width: 1,
                ..area
            },
            Action::Seek((x * extent + last / 2) / last),
        )
    }));
}

fn status(app: &App) -> Option<Vec<Span<'static>>> {
    let Some(running) = app
        .running
        .as_ref()
        .filter(|running| running.started.elapsed().as_millis() > 100 && app.editor.is_none())
    else {
        return app
            .message
            .as_ref()
            .map(|message| text::with_code(message, theme::WAITING));
    };
    let time = running.started.elapsed();
    let pulse: String = (0..3)
        .map(|dot| {
            if time.as_millis() / 200 % 3 == dot {
                '●'
            } else {
                '·'
            }
        })
        .collect();
    let percent = if running.percent() > 0 {
        format!(", {}%", running.percent())
    } else {
        String::new()
    };
    Some(vec![
        Span::styled(
            format!(
                "{pulse} {}, {} s{percent}   ",
                running.label,
                time.as_secs()
            ),
            theme::WAITING,
        ),
        Span::styled("Esc", theme::KEY),
        text::dim(" stop"),
    ])
}

/// The word for a key in the footer, if the key matters now.
fn word(app: &App, action: Action, usual: &'static str) -> Option<&'static str> {
    let (place, page, scope) = (app.place(), app.page.as_ref(), app.scope.as_ref());
    let (is_free, is_asking) = (
        app.is_free(),
        page.is_some_and(|page| page.question().is_some()),
    );
    let matters = match action {
        Action::Back if page.is_some() && is_free && app.overlay.is_none() => {
            return Some("back to the lesson");
        }
        Action::Help => true,
        Action::Back => app.overlay.is_some(),
        _ if app.presenting && place == Place::Lesson && app.overlay.is_none() => false,
        Action::Play if scope.is_some_and(Scope::is_playing) => return Some("pause"),
        Action::Page(1) if is_asking => return Some("skip"),
        Action::Dialect if app.progress.record.cuda && !is_asking => return Some("OpenCL"),
        Action::Open if app.overlay.is_some() => matches!(app.overlay, Some(Overlay::List { .. })),
        Action::Select(_) | Action::Open | Action::Mark | Action::Quit => true,
        _ if is_asking => false,
        Action::Knob(_) => !is_free && app.scene().is_some_and(|scene| scene.knob.is_some()),
        Action::Warp(_) => {
            is_free && scope.is_some_and(|scope| scope.cursor.block().warps.len() > 1)
        }
        Action::Block(_) => {
            is_free && scope.is_some_and(|scope| scope.cursor.launch().shape.grid.count() > 1)
        }
        Action::Launch(_) => {
            is_free && scope.is_some_and(|scope| scope.cursor.trace.launches.len() > 1)
        }
        Action::PlayScheduler if scope.is_some_and(|scope| scope.offer().is_some()) => {
            return Some("stop");
        }
        Action::Lane(_)
        | Action::View(_)
        | Action::Find(..)
        | Action::Breakpoint(_)
        | Action::Ask(_)
        | Action::PlayScheduler => is_free,
        Action::Device if !is_free => app.scene().is_some_and(Scene::has_hardware),
        Action::Glossary => place == Place::Menu,
        _ => true,
    };
    Some(usual).filter(|usual| matters && !usual.is_empty())
}

fn hints(app: &App, area: Rect, canvas: &mut Canvas) -> Line<'static> {
    let (places, mut all) = (app.places(), Vec::new());
    for (rank, &place) in places.iter().enumerate() {
        let free = keys::bindings(place).filter(|binding| {
            places[..rank]
                .iter()
                .all(|&above| keys::action(above, binding.key()).is_none())
        });
        all.extend(free.filter_map(|binding| {
            Some((
                binding.shown,
                word(app, binding.action(), binding.footer)?,
                Some(binding.action()),
            ))
        }));
    }
    all.sort_by_key(|(_, word, _)| !word.starts_with("back to") && *word != "stop");
    if app.editor.is_some() && app.overlay.is_none() {
        all = vec![
            ("Esc", "save and close", None),
            ("Ctrl-S", "save", None),
            ("Ctrl-Z", "undo", None),
            ("Ctrl-Y", "redo", None),
        ];
    }
    if app.is_ascii {
        // `<`, `>` and `v` are keys of their own.
        for (key, ..) in &mut all {
            *key = [
                ("← →", "Left Right"),
                ("↑ ↓", "Up Down"),
                ("←", "Left"),
                ("→", "Right"),
            ]
            .into_iter()
            .find(|(arrows, _)| arrows == key)
            .map_or(*key, |(_, words)| words);
        }
    }
    let width = |(key, word, _): &(&str, &str, _)| (key.chars().count() + word.len() + 3) as u16;
    // The last, which leads to all the others, always stays.
    while all.len() > 2 && all.iter().map(width).sum::<u16>() > area.width + 2 {
        all.remove(all.len() - 2);
    }
    all.iter().fold(area.x, |x, hint| {
        canvas.targets.extend(hint.2.map(|action| {
            (
                Rect {
                    x,
                    width: width(hint),
                    ..area
                },
                action,
            )
        }));
        x + width(hint)
    });
    all.into_iter()
        .flat_map(|(key, word, _)| {
            [
                Span::styled(key, theme::KEY),
                text::dim(format!(" {word}  ")),
            ]
        })
        .collect()
}
