//! The top of the screen: what is open, where its figures come from, and where in the run the picture is.

use ratatui::text::{Line, Span};

use crate::lesson::Pane;
use crate::source::printable;
use crate::tui::binding::KeyContext;
use crate::tui::curriculum::StepId;
use crate::tui::player::Player;
use crate::tui::screen::Screen;
use crate::tui::text::{self, Spans};
use crate::tui::theme;
use crate::tui::ui::Ui;
use crate::tui::viewer::Viewer;
use crate::tui::workbench::Workbench;

/// A title that is longer than this gives way to the run's origin.
const MOST_TITLE_WIDTH: usize = 40;
const STEP_TITLE_WIDTH: usize = 140;
const LEAST_GAP: usize = 2;
/// By convention, the step that answers a lesson's question has this title.
const ANSWER_TITLE: &str = "The answer";

/// What is open. Where room is short, only the name is cut.
struct Title {
    name: Span<'static>,
    suffix: Spans,
}

pub fn title_line(screen: &Screen, ui: &Ui, width: usize) -> Line<'static> {
    let mut title = match screen {
        Screen::Menu(menu) => return menu_line(&menu.demo, width),
        Screen::Program => return program_line(ui, width),
        Screen::Kernel(kernel) => kernel_title(&kernel.workbench),
        Screen::Lesson(lesson) => step_title(lesson.id, ui),
        Screen::Exercise(exercise) => step_title(exercise.id, ui),
    };
    // A presenter's step may have its title only in large letters, which a screen reader cannot read.
    if let Some(id) = screen
        .step_id()
        .filter(|_| ui.is_presenting && width >= STEP_TITLE_WIDTH)
    {
        title
            .suffix
            .push(text::dim(format!(" · {}", ui.curriculum.step(id).title)));
    }
    if screen.workbench().is_some_and(Workbench::is_dirty) {
        title
            .suffix
            .push(Span::styled(" · unsaved", theme::WAITING));
    }
    let suffix_width = text::width(&title.suffix);
    let title_width = (title.name.width() + suffix_width).min(MOST_TITLE_WIDTH);
    let right = about_run(screen, width.saturating_sub(title_width + LEAST_GAP));

    let room_for_name = width.saturating_sub(text::width(&right) + suffix_width + 1);
    let name_width = title.name.width().min(room_for_name);
    let mut left = text::fit([title.name], name_width);
    left.extend(title.suffix);
    text::spread(left, right, width).into()
}

/// The lesson's question, on the step that asks it and on the one that answers it.
pub fn question_line(screen: &Screen, ui: &Ui, width: usize) -> Option<Line<'static>> {
    let id = screen.step_id()?;
    if id.step != 0 && ui.curriculum.step(id).title != ANSWER_TITLE {
        return None;
    }
    let question = text::with_code(&ui.curriculum.lesson(id).question, theme::DIM);
    Some(text::fit_line(question, width))
}

fn menu_line(demo: &Viewer, width: usize) -> Line<'static> {
    let name = vec![
        Span::styled("warpscope", theme::KEY),
        Span::raw("  how a GPU runs a kernel"),
    ];
    let origin = text::dim(demo.cursor().trace.origin.label());
    text::spread(name, vec![origin], width).into()
}

fn program_line(ui: &Ui, width: usize) -> Line<'static> {
    let Some(program) = &ui.program else {
        return Line::default();
    };
    let name = text::styled(&program.name, theme::KEY);
    let position = format!(
        "simulated · call {} of {}",
        program.chosen + 1,
        program.calls.len()
    );
    text::spread(vec![name], vec![text::dim(position)], width).into()
}

fn kernel_title(workbench: &Workbench) -> Title {
    // The document comes first, since an edit that could not go to its own file has another.
    let path = match (workbench.file(), workbench.player()) {
        (Some(file), _) => file.display().to_string(),
        (None, Some(player)) => player.cursor.trace.files[0].name.clone(),
        (None, None) => String::new(),
    };
    Title {
        name: text::styled(text::file_name(&path), theme::KEY),
        suffix: Vec::new(),
    }
}

fn step_title(id: StepId, ui: &Ui) -> Title {
    let lesson = ui.curriculum.lesson(id);
    let progress = format!(" · {}/{}", id.step + 1, lesson.steps.len());
    Title {
        name: text::styled(format!("{} {}", lesson.number, lesson.title), theme::KEY),
        suffix: vec![text::dim(progress)],
    }
}

/// A device's name may be cut, and the position left out, but never the words that say how the figures were made.
fn about_run(screen: &Screen, room: usize) -> Spans {
    let Some(viewer) = screen.viewer() else {
        return Vec::new();
    };
    // Measured times carry their own origin, and an exercise's task shows no run.
    let shows_only_times = viewer.panes().iter().all(|pane| Pane::TIMED.contains(pane));
    if shows_only_times || screen.key_context() == KeyContext::Exercise {
        return Vec::new();
    }
    let player = &viewer.player;
    let position = position(player);
    // Each of two runs has its origin above it.
    if viewer.versus().is_some() {
        return vec![text::dim(position)];
    }
    let whole_position = format!(" · {position}");
    let room_for_origin = room.saturating_sub(whole_position.chars().count());
    let origin = printable(&player.cursor.trace.origin.label_within(room_for_origin));
    let room_for_position = room.saturating_sub(origin.chars().count());
    let style = if player.is_simulated() {
        theme::DIM
    } else {
        theme::WAITING
    };
    let mut spans = vec![Span::styled(origin, style)];

    // The warp's number may be the very answer that is asked for, and a timetable is of no one warp.
    let asks_for_number = screen.question_context() == Some(KeyContext::NumberQuestion);
    if asks_for_number || viewer.steps_in_time() {
        return spans;
    }
    let warp_only = format!(" · warp {}", player.cursor.warp());
    let fits = |position: &String| position.chars().count() <= room_for_position;
    if let Some(position) = [whole_position, warp_only].into_iter().find(fits) {
        spans.push(text::dim(position));
    }
    spans
}

fn position(player: &Player) -> String {
    let cursor = &player.cursor;
    let block = cursor.launch().shape.grid.name(cursor.block().index);
    let in_launch = format!("block {block} · warp {}", cursor.warp());
    match cursor.trace.launches.len() {
        1 => in_launch,
        launches => format!(
            "launch {}/{launches} · {in_launch}",
            cursor.launch_index() + 1
        ),
    }
}
