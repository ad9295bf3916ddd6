//! The foot of the screen: a prompt, a task's progress, a message, or else the keys that matter just now.

use std::time::Duration;

use ratatui::layout::Rect;
use ratatui::text::{Line, Span};
use ratatui::widgets::Clear;

use super::App;
use crate::tui::action::{Action, Direction};
use crate::tui::binding::{KeyBinding, KeyContext};
use crate::tui::canvas::{Canvas, Drawing};
use crate::tui::curriculum::StepId;
use crate::tui::overlay::Overlay;
use crate::tui::task::BackgroundTask;
use crate::tui::text::{self, Spans};
use crate::tui::workbench::{EDITOR_HINTS, Workbench};
use crate::tui::{keymap, theme};

/// A long message takes rows from the body, since it may hold a path that must be seen whole.
const MOST_MESSAGE_ROWS: usize = 4;
/// A task that ends sooner than this would only make the footer flicker.
const PROGRESS_DELAY: Duration = Duration::from_millis(100);
const PULSE_MILLISECONDS: u128 = 200;
const PULSE: [&str; 3] = ["●··", "·●·", "··●"];
const HINT_GAP: &str = "  ";

/// Draws on `row`, and above it if need be. Gives the top row that it took.
pub fn draw(app: &App, row: Rect, canvas: &mut Canvas) -> u16 {
    if let Some(Overlay::Prompt(prompt)) = &app.ui.overlay {
        prompt.draw(row, canvas);
        return row.y;
    }
    let Some(status) = status(app) else {
        canvas.draw(
            row,
            hints_drawing(hints(app), app.ui.is_ascii, row.width.into()),
        );
        return row.y;
    };
    let lines = text::wrap(status, row.width.into());
    let height = lines.len().clamp(1, MOST_MESSAGE_ROWS) as u16;
    let area = Rect {
        y: row.bottom() - height,
        height,
        ..row
    };
    canvas.render(area, Clear);
    canvas.draw(area, lines);
    area.y
}

fn status(app: &App) -> Option<Spans> {
    // In the editor every key starts a task, and Esc does not stop it.
    if let Some(task) = &app.ui.task
        && task.started.elapsed() > PROGRESS_DELAY
        && !app.screen.is_editing()
    {
        return Some(progress(task));
    }
    let message = app.ui.message.as_ref()?;
    Some(text::with_code(message, theme::WAITING))
}

fn progress(task: &BackgroundTask) -> Spans {
    let elapsed = task.started.elapsed();
    let pulse = PULSE[(elapsed.as_millis() / PULSE_MILLISECONDS) as usize % PULSE.len()];
    let doing = if task.is_on_device {
        "running on the device"
    } else {
        "simulating"
    };
    let mut words = format!("{pulse} {doing}, {} s", elapsed.as_secs());
    if task.percent_done() > 0 {
        words += &format!(", {}%", task.percent_done());
    }
    vec![
        Span::styled(words, theme::WAITING),
        text::blank(3),
        Span::styled("Esc", theme::KEY),
        text::dim(" stop"),
    ]
}

/// A key and its word.
struct KeyHint {
    label: &'static str,
    word: &'static str,
    /// What a click on it does.
    action: Option<Action>,
}

/// The hints that matter, with the ways out of a mode first.
fn hints(app: &App) -> Vec<KeyHint> {
    if app.is_typing() {
        let hint = |(label, word)| KeyHint {
            label,
            word,
            action: None,
        };
        return EDITOR_HINTS.map(hint).into();
    }
    let mut ways_out = Vec::new();
    let mut others = Vec::new();
    for binding in reachable_bindings(&app.key_contexts()) {
        let action = binding.main_action();
        let hint = |word| KeyHint {
            label: binding.label,
            word,
            action: Some(action),
        };
        if !matters(app, action) {
            continue;
        }
        if let Some(word) = way_out_word(app, action) {
            ways_out.push(hint(word));
        } else if !binding.hint.is_empty() {
            others.push(hint(changed_word(app, action).unwrap_or(binding.hint)));
        }
    }
    ways_out.extend(others);
    ways_out
}

/// The bindings whose main key no earlier context has taken.
fn reachable_bindings(contexts: &[KeyContext]) -> Vec<&'static KeyBinding> {
    let mut reachable = Vec::new();
    for (rank, &context) in contexts.iter().enumerate() {
        let is_free =
            |binding: &&KeyBinding| keymap::action(&contexts[..rank], binding.main_key()).is_none();
        reachable.extend(keymap::bindings(context).filter(is_free));
    }
    reachable
}

/// Whether a key is worth naming just now.
fn matters(app: &App, action: Action) -> bool {
    if let Some(overlay) = &app.ui.overlay {
        let can_confirm = matches!(overlay, Overlay::Picker(_));
        return can_confirm || !matches!(action, Action::Confirm);
    }
    let context = app.screen.key_context();
    if context == KeyContext::Program {
        return !matches!(action, Action::ShowGlossary);
    }
    if app.ui.is_presenting && context == KeyContext::Lesson {
        return matches!(action, Action::ShowHelp | Action::Back);
    }
    if app.screen.question_context().is_some() {
        return matches!(
            action,
            Action::MoveSelection(_)
                | Action::MarkLane
                | Action::MarkLaneAndMove
                | Action::Confirm
                | Action::TurnPage(_)
                | Action::Quit
                | Action::ShowHelp
        ) || is_pause(app, action);
    }
    match action {
        Action::ShowGlossary => context == KeyContext::Menu,
        Action::ToggleDialect => {
            let has_twin = |id: StepId| app.ui.curriculum.lesson(id).has_twin(id.step);
            app.screen.step_id().is_none_or(has_twin)
        }
        _ if app.screen.is_exploring() => matters_when_exploring(app, action),
        _ => matters_in_step(app, action),
    }
}

fn matters_when_exploring(app: &App, action: Action) -> bool {
    let cursor = app.screen.viewer().map(|viewer| viewer.cursor());
    match action {
        Action::TurnKnob(_) => false,
        Action::MoveWarp(_) => cursor.is_some_and(|cursor| cursor.block().warps.len() > 1),
        Action::MoveBlock(_) => cursor.is_some_and(|cursor| cursor.launch().shape.grid.count() > 1),
        Action::MoveLaunch(_) => cursor.is_some_and(|cursor| cursor.trace.launches.len() > 1),
        _ => true,
    }
}

/// While a lesson decides the picture, the keys for exploring still work, but they are not put forward.
fn matters_in_step(app: &App, action: Action) -> bool {
    let scene = app
        .screen
        .step_id()
        .map(|id| &app.ui.curriculum.step(id).scene);
    match action {
        Action::TurnKnob(_) => scene.is_some_and(|scene| scene.knob.is_some()),
        Action::ToggleDevice => scene.is_some_and(|scene| scene.has_hardware()),
        Action::ToggleManualSchedule => is_scheduling(app),
        Action::MoveLane(_)
        | Action::MoveWarp(_)
        | Action::MoveBlock(_)
        | Action::MoveLaunch(_)
        | Action::CycleView(_)
        | Action::FindEvent(..)
        | Action::ToggleBreakpoint(_)
        | Action::AskLaunch
        | Action::AskComparison => false,
        _ => true,
    }
}

fn is_scheduling(app: &App) -> bool {
    app.screen.workbench().is_some_and(Workbench::is_scheduling)
}

fn is_pause(app: &App, action: Action) -> bool {
    let is_playing = app
        .screen
        .viewer()
        .is_some_and(|viewer| viewer.playback.is_playing());
    is_playing && matches!(action, Action::TogglePlay)
}

/// The word for a key that ends the mode that the learner is in.
fn way_out_word(app: &App, action: Action) -> Option<&'static str> {
    let is_in_launch = app.ui.program.is_some() && app.screen.key_context() == KeyContext::Kernel;
    let has_left_step = app.screen.is_exploring() && app.screen.step_id().is_some();
    match action {
        Action::Back if has_left_step && app.ui.overlay.is_none() => Some("back to the lesson"),
        Action::Back if is_in_launch && app.ui.overlay.is_none() => Some("back to the calls"),
        Action::ToggleManualSchedule if is_scheduling(app) => Some("stop"),
        _ => None,
    }
}

/// The word for a key that just now does something other than its usual word says.
fn changed_word(app: &App, action: Action) -> Option<&'static str> {
    let is_asking = app.screen.question_context().is_some();
    match action {
        Action::TogglePlay if is_pause(app, action) => Some("pause"),
        Action::TurnPage(Direction::Forward) if is_asking => Some("skip"),
        Action::ToggleDialect if app.ui.curriculum.shows_cuda() => Some("OpenCL"),
        _ => None,
    }
}

/// As many hints as fit. The last, which leads to all the others, always stays.
fn hints_drawing(mut hints: Vec<KeyHint>, is_ascii: bool, width: usize) -> Drawing {
    let width_of = |hint: &KeyHint| text::width(&hint_spans(hint, is_ascii));
    let room = width + HINT_GAP.len();
    while hints.len() > 2 && hints.iter().map(width_of).sum::<usize>() > room {
        hints.remove(hints.len() - 2);
    }
    let mut drawing = Drawing::default();
    let mut line = Line::default();
    for hint in &hints {
        if let Some(action) = hint.action {
            let place = Rect::new(line.width() as u16, 0, width_of(hint) as u16, 1);
            drawing.add_target(place, action);
        }
        line.extend(hint_spans(hint, is_ascii));
    }
    drawing.lines.push(line);
    drawing
}

fn hint_spans(hint: &KeyHint, is_ascii: bool) -> Spans {
    let mut label = hint.label.to_string();
    // The usual stand-ins for arrows, `<`, `>` and `v`, are keys of their own.
    if is_ascii {
        for (arrow, name) in [('←', "Left"), ('→', "Right"), ('↑', "Up"), ('↓', "Down")] {
            label = label.replace(arrow, name);
        }
    }
    let word = text::dim(format!(" {}{HINT_GAP}", hint.word));
    vec![Span::styled(label, theme::KEY), word]
}
