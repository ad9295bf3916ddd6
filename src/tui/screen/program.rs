//! The timeline of a whole program's calls, from which the learner steps into any launch.

use ratatui::layout::Rect;
use ratatui::text::{Line, Span};

use crate::trace::{CallKind, HostCall};
use crate::tui::action::{Action, Direction};
use crate::tui::call_list::{CallList, HEADING_ROWS, findings_at};
use crate::tui::canvas::{Canvas, Drawing, split_columns, split_rows};
use crate::tui::pane::describe_finding;
use crate::tui::player::Listing;
use crate::tui::program_run::ProgramRun;
use crate::tui::task::{TaskOutput, TracedJob};
use crate::tui::text::{self, Lines};
use crate::tui::theme;
use crate::tui::ui::Ui;

/// The rows under the list, for the chosen call's line and its findings.
const DETAIL_ROWS: usize = 7;
const LEAST_PICTURE_ROWS: u16 = 6;
const SIDE_BY_SIDE_WIDTH: u16 = 110;
const COLUMN_GAP: u16 = 3;

pub fn act(action: Action, ui: &mut Ui) {
    let Some(program) = &mut ui.program else {
        return;
    };
    match action {
        Action::MoveSelection(by) => {
            let last = program.calls.len() - 1;
            program.chosen = program.chosen.saturating_add_signed(by).min(last);
        }
        Action::Choose(index) if index != program.chosen => program.chosen = index,
        Action::Choose(_) | Action::Confirm => step_into_launch(ui),
        Action::MoveLaunch(by) => {
            program.find(by > 0, |_, call| matches!(call.kind, CallKind::Launch(_)));
        }
        Action::GoToFinding(direction) => {
            let has_finding = |program: &ProgramRun, call: &HostCall| {
                findings_at(call, &program.findings).next().is_some()
            };
            if !program.find(direction == Direction::Forward, has_finding) {
                ui.say("No call has a finding.");
            }
        }
        _ => {}
    }
}

fn step_into_launch(ui: &mut Ui) {
    let Some(program) = &ui.program else {
        return;
    };
    let CallKind::Launch(index) = program.chosen_call().kind else {
        return ui.say("Only a launch can be stepped into: `}` goes to the next one.");
    };
    let Some(job) = program.launches.get(index).cloned().flatten() else {
        let number = index + 1;
        return ui.say(format!(
            "This launch's memory was not kept. Run the program again with `--only {number}`."
        ));
    };
    ui.start(*job, |job| {
        Ok(TaskOutput::Opened(TracedJob::explore(job, 0)?))
    });
}

pub fn draw(ui: &Ui, body: Rect, canvas: &mut Canvas) {
    let Some(program) = &ui.program else {
        return;
    };
    let width = usize::from(body.width);
    let height = usize::from(body.height);
    let room = height.saturating_sub(HEADING_ROWS + DETAIL_ROWS.max(height * 2 / 5));
    let shown = text::viewport(program.calls.len(), program.chosen, room);
    let list = CallList::new(&program.calls, &program.findings, width);
    let mut drawing = Drawing::from(list.lines(shown.clone(), Some(program.chosen)));
    for (index, row) in shown.zip(HEADING_ROWS as u16..) {
        drawing.add_target(Rect::new(0, row, body.width, 1), Action::Choose(index));
    }
    let (list_area, below) = split_rows(body, drawing.lines.len());
    canvas.draw(list_area, drawing);
    let rest = canvas.draw_at_top(below, details(program, width));
    if rest.height >= LEAST_PICTURE_ROWS {
        draw_code_and_data(ui, program, rest, canvas);
    }
}

/// The host's code round the chosen call, and what a launch leaves. Where only one fits, it is the picture.
fn draw_code_and_data(ui: &Ui, program: &ProgramRun, mut area: Rect, canvas: &mut Canvas) {
    let rows = usize::from(area.height);
    if area.width >= SIDE_BY_SIDE_WIDTH || program.chosen_launch().is_none() {
        let code_width = if area.width >= SIDE_BY_SIDE_WIDTH {
            area.width / 2
        } else {
            area.width - COLUMN_GAP
        };
        let (code, rest) = split_columns(area, code_width, COLUMN_GAP);
        canvas.draw(code, code_round_call(program, code_width.into(), rows));
        area = rest;
    }
    if let Some(picture) = ui
        .launch_preview
        .draw(ui.medium, area.width.into(), rows - 1)
    {
        let mut drawing = Drawing::from(vec![text::dim("its buffers, after the launch").into()]);
        drawing.append(picture);
        canvas.draw(area, drawing);
    }
}

fn code_round_call(program: &ProgramRun, width: usize, rows: usize) -> Lines {
    let call = program.chosen_call();
    let Some(source) = program.text_of(&call.file) else {
        return Vec::new();
    };
    let last_start = source.lines().count().saturating_sub(rows);
    let start = (call.line as usize)
        .saturating_sub(rows / 2)
        .min(last_start);
    let mut lines = Vec::new();
    for (number, code) in (start as u32 + 1..).zip(Listing::excerpt(source, start..start + rows)) {
        let is_chosen = number == call.line;
        let gutter = format!("{} {number:>5} ", text::pointer(is_chosen));
        let code = code
            .into_iter()
            .map(|span| span.patch_style(theme::bold_if(is_chosen)));
        let spans = text::prefixed(Span::styled(gutter, theme::key_or_dim(is_chosen)), code);
        lines.push(text::fit_line(spans, width));
    }
    lines
}

fn details(program: &ProgramRun, width: usize) -> Lines {
    let call = program.chosen_call();
    let mut lines = vec![Line::default()];
    if call.line > 0 {
        let place = text::dim(format!("{}:{}  ", text::file_name(&call.file), call.line));
        lines.push(text::fit_line(
            [place, text::styled(&call.source, theme::CODE)],
            width,
        ));
    }
    for finding in findings_at(call, &program.findings) {
        lines.extend(describe_finding(finding, width));
    }
    if matches!(call.kind, CallKind::Launch(_)) {
        let invitation = [
            Span::styled("Enter", theme::KEY),
            text::dim(" steps into this launch, with the data that it had"),
        ];
        lines.push(text::fit_line(invitation, width));
    }
    lines
}
