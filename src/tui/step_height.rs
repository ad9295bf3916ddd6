//! Measures whether a lesson's step fits a small terminal, for its author.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;

use super::app::App;
use super::curriculum::{StepId, StepRequest};
use super::screen::{Judgement, Screen};
use crate::engine::Job;
use crate::lesson::{Course, Progress, Stage};
use crate::source::Result;

/// Every step of a lesson must fit a terminal of this size.
const SMALLEST_USUAL_SCREEN: Rect = Rect::new(0, 0, 80, 24);

/// The rows by which a step is too tall for 80 × 24, before its answer or after a wrong one.
pub fn excess_rows(course: &Course, lesson: usize, step: usize, stage: Stage) -> Result<usize> {
    let is_presenting = false;
    let mut app = App::new(
        course.clone(),
        Job::default(),
        Progress::default(),
        is_presenting,
    )?;
    let mut most = 0;
    for is_revealed in [false, true] {
        let request = StepRequest {
            is_revealed,
            ..StepRequest::start_of(StepId { lesson, step })
        };
        app.show_step(request, stage.clone());
        app.settle();
        if let Screen::Lesson(screen) = &mut app.screen
            && screen.is_revealed
        {
            // As long as what is said of a wrong answer is likely to be.
            screen.judgement = Some(Judgement {
                is_right: false,
                sentence: "word ".repeat(20),
            });
        }
        app.draw_settled(&mut Buffer::empty(SMALLEST_USUAL_SCREEN));
        most = most.max(app.excess_rows);
    }
    Ok(most)
}
