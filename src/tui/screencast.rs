//! Drives the program with no terminal, and keeps what it draws, frame by frame.

use std::sync::Arc;

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;

use super::action::{Action, Direction};
use super::app::App;
use super::screen::Screen;
use super::view::{self, VIEWS};
use super::viewer::Viewer;
use crate::engine::Job;
use crate::lesson::{Course, Lesson, Progress, Settings};
use crate::picture::Colouring;
use crate::source::{Error, Result};
use crate::trace::Trace;

const MOST_FRAMES: usize = 2000;
/// A timetable has too many steps for a frame each, so it gets about this many.
const FRAMES_PER_TIMETABLE: usize = 100;
const SECONDS_PER_STEP: f64 = 0.7;
const SECONDS_AT_END: f64 = 2.0;
const SECONDS_TO_READ: f64 = 5.0;

pub struct Screenshot {
    pub buffer: Buffer,
    /// For the speaker.
    pub notes: String,
    has_new_text: bool,
}

pub struct Screencast {
    pub title: String,
    /// Never empty.
    pub frames: Vec<Screenshot>,
    /// There were more frames than it holds.
    pub is_cut: bool,
}

/// The view, the launch and the warp matter only for a trace, and the dialect only for a lesson.
pub struct ScreencastOptions {
    pub width: u16,
    pub height: u16,
    /// An index into the views, in the order of their tabs.
    pub view: usize,
    pub launch: usize,
    pub warp: usize,
    pub cuda: bool,
    /// Of the data picture. With a cell, the run is that of the block which writes it.
    pub colouring: Option<Colouring>,
    pub cell: Option<String>,
}

impl Screencast {
    /// One warp of a run, from its start to its end.
    pub fn of_trace(
        job: Option<Job>,
        trace: Trace,
        options: &ScreencastOptions,
    ) -> Result<Screencast> {
        let title = trace.files[0].name.clone();
        let is_presenting = false;
        let mut app = App::new(
            Course::built_in()?,
            Job::default(),
            Progress::default(),
            is_presenting,
        )?;
        app.ui.is_exporting = true;
        app.show_kernel(job, trace)?;
        let saturated = |index: usize| isize::try_from(index).unwrap_or(isize::MAX);
        app.perform(Action::MoveLaunch(saturated(options.launch)));
        app.perform(Action::MoveWarp(saturated(options.warp)));
        // A kernel may open in a view of its own, which asking for the default leaves alone.
        if options.view != view::DEFAULT {
            app.perform(Action::ShowView(options.view.min(VIEWS.len() - 1)));
        }

        frame_picture(&mut app, options)?;
        let step_count = app.screen.viewer().map_or(0, Viewer::step_count);
        let stride = if app.screen.viewer().is_some_and(Viewer::steps_in_time) {
            step_count.div_ceil(FRAMES_PER_TIMETABLE).max(1)
        } else {
            1
        };
        let steps = (0..step_count).step_by(stride).chain([step_count]);
        let mut frames = Vec::new();
        for step in steps.take(MOST_FRAMES) {
            app.perform(Action::Seek(step));
            frames.push(screenshot(&mut app, options));
        }
        Ok(Screencast {
            title,
            frames,
            is_cut: step_count / stride >= MOST_FRAMES,
        })
    }

    /// What a presenter would see of a lesson, click by click.
    pub fn of_lesson(
        course: Course,
        lesson: usize,
        options: &ScreencastOptions,
    ) -> Result<Screencast> {
        let lesson = &course.lessons[lesson];
        let mut app = presenting_only(lesson, options.cuda)?;
        let mut frames = Vec::new();
        let mut last_text = None;
        // The click after the last step leads to the menu, and an error covers the screen.
        while let Screen::Lesson(screen) = &app.screen
            && app.ui.overlay.is_none()
            && frames.len() < MOST_FRAMES
        {
            let step = screen.id.step;
            let text = Some((step, screen.is_revealed));
            frames.push(Screenshot {
                notes: lesson.steps[step].notes.clone(),
                has_new_text: text != last_text,
                ..screenshot(&mut app, options)
            });
            last_text = text;
            app.perform(Action::TurnPage(Direction::Forward));
        }
        Ok(Screencast {
            title: lesson.title.clone(),
            frames,
            is_cut: matches!(app.screen, Screen::Lesson(_)),
        })
    }

    /// The size of every frame.
    pub fn area(&self) -> Rect {
        self.frames[0].buffer.area
    }

    /// Each frame, with the seconds for which it stays.
    pub fn timed_frames(&self) -> impl Iterator<Item = (&Screenshot, f64)> {
        self.frames.iter().enumerate().map(|(index, frame)| {
            let seconds = if frame.has_new_text {
                SECONDS_TO_READ
            } else if index + 1 == self.frames.len() {
                SECONDS_AT_END
            } else {
                SECONDS_PER_STEP
            };
            (frame, seconds)
        })
    }
}

fn frame_picture(app: &mut App, options: &ScreencastOptions) -> Result<()> {
    if options.cell.is_some() {
        // Only once it has been drawn does the picture know its arrays.
        screenshot(app, options);
    }
    let workbench = app.screen.workbench_mut();
    let Some(viewer) = workbench.and_then(|workbench| workbench.viewer.as_mut()) else {
        return Ok(());
    };
    let picture = &mut viewer.player.picture;
    picture.colouring = options.colouring.unwrap_or(picture.colouring);
    if let Some(cell) = &options.cell {
        if picture.pick_by_text(cell).is_err() || picture.pick.is_none() {
            return Err(Error::new(
                format!("the picture has no cell `{cell}`"),
                "add `--view data`, and name a cell with a subscript for each dimension, as in \
                 `c[17][41]`",
            ));
        }
        app.settle();
        app.perform(Action::GoToPickedWrite);
    }
    Ok(())
}

fn screenshot(app: &mut App, options: &ScreencastOptions) -> Screenshot {
    let mut buffer = Buffer::empty(Rect::new(0, 0, options.width, options.height));
    app.draw_settled(&mut buffer);
    Screenshot {
        buffer,
        notes: String::new(),
        has_new_text: false,
    }
}

/// The program at the first step of a course that has this one lesson.
fn presenting_only(lesson: &Arc<Lesson>, cuda: bool) -> Result<App> {
    // A step that fails must fail here, and not be drawn as an error.
    for (index, step) in lesson.steps.iter().enumerate() {
        if step.exercise.is_none() {
            lesson.stage(index, Settings::default())?;
        }
    }
    if lesson.steps[0].exercise.is_some() {
        return Err(Error::new(
            "this lesson starts with an exercise, which has no picture",
            "export a lesson that has steps",
        ));
    }
    let course = Course {
        lessons: vec![lesson.clone()],
        path: None,
    };
    let mut progress = Progress::default();
    progress.record.cuda = cuda;
    let is_presenting = true;
    let mut app = App::new(course, Job::default(), progress, is_presenting)?;
    app.ui.is_exporting = true;
    app.at_lesson(0)
}
