//! Lays the whole screen out: the header, the tabs, the body, the scrubber and the footer.

use std::time::Duration;

use ratatui::buffer::Buffer;
use ratatui::layout::{Margin, Rect};
use ratatui::text::Span;

use super::{App, controls, footer, header};
use crate::tui::canvas::{Canvas, split_rows};
use crate::tui::overlay::Overlay;
use crate::tui::text;
use crate::tui::viewer::Viewer;

const LEAST_WIDTH: u16 = 60;
const LEAST_HEIGHT: u16 = 16;
/// From this width the margins at the sides are two columns, and not one.
const ROOMY_WIDTH: u16 = 100;

impl App {
    pub(in crate::tui) fn draw(&mut self, buffer: &mut Buffer) {
        self.are_panes_waiting = false;
        self.update_panes(Duration::ZERO);
        let mut canvas = Canvas::new(buffer);
        let area = canvas.area();
        if area.width < LEAST_WIDTH || area.height < LEAST_HEIGHT {
            let plea = format!("Please make the terminal at least {LEAST_WIDTH} × {LEAST_HEIGHT}.");
            canvas.draw(area, text::wrap(vec![Span::raw(plea)], area.width.into()));
        } else {
            let margin = if area.width >= ROOMY_WIDTH { 2 } else { 1 };
            let body = self.draw_surroundings(area.inner(Margin::new(margin, 0)), &mut canvas);
            match &self.ui.overlay {
                Some(Overlay::Pager(pager)) => pager.draw(body, &mut canvas),
                Some(Overlay::Picker(picker)) => picker.draw(body, &mut canvas),
                Some(Overlay::Prompt(_)) | None => self.screen.draw(&self.ui, body, &mut canvas),
            }
        }
        self.targets = canvas.targets;
        // Only drawing tells which extra panes there is room for, and they may need a run too.
        self.are_panes_waiting |= self
            .screen
            .viewer()
            .is_some_and(Viewer::awaits_extra_picture);
        self.excess_rows = canvas.overflow;
    }

    /// Like [`Self::draw`], once every pane has what it needs, for a caller that has no terminal.
    pub(in crate::tui) fn draw_settled(&mut self, buffer: &mut Buffer) {
        loop {
            self.settle();
            self.draw(buffer);
            if !self.are_panes_waiting {
                return;
            }
            buffer.reset();
        }
    }

    /// Draws everything but the body, and gives the room that is left for it.
    fn draw_surroundings(&self, area: Rect, canvas: &mut Canvas) -> Rect {
        let width = usize::from(area.width);
        let (title_row, below_title) = split_rows(area, 1);
        let (second_row, mut body) = split_rows(below_title, 1);
        canvas.draw_line(title_row, header::title_line(&self.screen, &self.ui, width));

        let is_covered = self.ui.overlay.as_ref().is_some_and(Overlay::covers_body);
        let is_in_full_view = !is_covered && !self.screen.is_editing();
        let is_exploring = self.screen.is_exploring();
        if is_in_full_view
            && !is_exploring
            && self.ui.overlay.is_none()
            && let Some(question) = header::question_line(&self.screen, &self.ui, width)
        {
            canvas.draw_line(second_row, question);
        }
        if self.ui.is_exporting {
            return body;
        }

        let footer_row = take_last_row(&mut body);
        if is_in_full_view
            && is_exploring
            && let Some(viewer) = self.screen.viewer()
        {
            if !self.ui.is_presenting {
                controls::draw_tabs(viewer, second_row, canvas);
                (_, body) = split_rows(body, 1);
            }
            controls::draw_scrubber(viewer, take_last_row(&mut body), canvas);
        }
        let footer_top = footer::draw(self, footer_row, canvas);
        body.height = body.height.min(footer_top - body.y);
        body
    }
}

fn take_last_row(area: &mut Rect) -> Rect {
    let (rest, last) = split_rows(*area, usize::from(area.height) - 1);
    *area = rest;
    last
}
