//! Draws the screen off screen, frame by frame.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;

use super::app::App;
use super::keys::Action;
use super::layout;
use super::page::Turn;
use super::scope::VIEWS;
use crate::engine::Job;
use crate::lesson::{Course, Progress, Stage};
use crate::source::{Error, Result};
use crate::trace::Trace;

const MAX_FRAMES: usize = 2000;

pub struct Screenshot {
    pub buffer: Buffer,
    /// For the speaker.
    pub notes: String,
    /// It has new text, so it needs time to be read.
    pub is_new_page: bool,
}

pub struct Screencast {
    pub title: String,
    pub frames: Vec<Screenshot>,
    /// Whether there was more than fits.
    pub is_cut: bool,
}

/// How to draw it. The view and the warp matter only for a trace, and the dialect only for a lesson.
#[derive(Clone, Copy)]
pub struct ScreencastOptions {
    pub width: u16,
    pub height: u16,
    pub view: usize,
    pub launch: usize,
    pub warp: usize,
    pub cuda: bool,
}

fn shoot(app: &App, width: u16, height: u16) -> (Buffer, usize) {
    let mut buffer = Buffer::empty(Rect::new(0, 0, width, height));
    let overflow = layout::draw(app, &mut buffer);
    (buffer, overflow)
}

impl Screencast {
    /// The size of every frame.
    pub fn area(&self) -> Rect {
        self.frames[0].buffer.area
    }

    /// Each frame, with the seconds for which it stays.
    pub fn timed_frames(&self) -> impl Iterator<Item = (&Screenshot, f64)> {
        self.frames.iter().enumerate().map(|(index, frame)| {
            let seconds = if frame.is_new_page {
                5.0
            } else if index + 1 == self.frames.len() {
                2.0
            } else {
                0.7
            };
            (frame, seconds)
        })
    }

    pub fn of_trace(
        job: Option<Job>,
        trace: Trace,
        framing: ScreencastOptions,
    ) -> Result<Screencast> {
        let title = trace.files[0].name.clone();
        let mut app = App::new(
            Course::built_in()?,
            Job::default(),
            Progress::default(),
            false,
        )?;
        app.open(job, trace)?;
        app.is_filmed = true;
        app.act(Action::Launch(framing.launch.min(1 << 20) as isize));
        app.settle();
        app.scope
            .iter_mut()
            .for_each(|scope| scope.choose_warp(framing.warp));
        if framing.view > 0 {
            app.act(Action::Show(framing.view.min(VIEWS.len() - 1)));
        }
        app.settle();
        let (extent, stride) = app.scope.as_ref().map_or((0, 1), |scope| {
            (
                scope.extent(),
                if scope.is_in_time() {
                    scope.extent().div_ceil(100).max(1)
                } else {
                    1
                },
            )
        });
        let frame = |step: usize| {
            app.act(Action::Seek(step));
            Screenshot {
                buffer: shoot(&app, framing.width, framing.height).0,
                notes: String::new(),
                is_new_page: false,
            }
        };
        let frames = (0..extent)
            .step_by(stride)
            .chain([extent])
            .take(MAX_FRAMES)
            .map(frame)
            .collect();
        Ok(Screencast {
            title,
            frames,
            is_cut: extent / stride >= MAX_FRAMES,
        })
    }

    /// What a presenter would see, click by click.
    pub fn of_lesson(
        course: Course,
        lesson: usize,
        framing: ScreencastOptions,
    ) -> Result<Screencast> {
        let (own, mut progress) = (course.lessons[lesson].clone(), Progress::default());
        progress.record.cuda = framing.cuda;
        // A step that fails must fail here, and not be drawn as an error.
        for step in (0..own.steps.len()).filter(|&step| own.steps[step].exercise.is_none()) {
            own.stage(step, Default::default())?;
        }
        if own.steps[0].exercise.is_some() {
            return Err(Error::new(
                "this lesson starts with an exercise, which has no picture",
                "export a lesson that has steps",
            ));
        }
        let mut app = App::new(
            Course {
                lessons: vec![own.clone()],
                path: None,
            },
            Job::default(),
            progress,
            true,
        )?
        .at_lesson(0)?;
        app.is_filmed = true;
        let (mut frames, mut last) = (Vec::new(), None);
        while let Some(page) = app
            .page
            .as_ref()
            .filter(|_| frames.len() < MAX_FRAMES && app.overlay.is_none())
        {
            let is_new_page =
                last.replace((page.step, page.is_revealed)) != Some((page.step, page.is_revealed));
            frames.push(Screenshot {
                buffer: shoot(&app, framing.width, framing.height).0,
                notes: own.steps[page.step].notes.clone(),
                is_new_page,
            });
            app.act(Action::Page(1));
            app.settle();
        }
        Ok(Screencast {
            title: own.title.clone(),
            is_cut: app.page.is_some(),
            frames,
        })
    }
}

/// The rows by which a step is too tall for 80 × 24, before its answer or after a wrong one.
pub fn overflow(course: &Course, lesson: usize, step: usize, stage: Stage) -> usize {
    let Ok(mut app) = App::new(course.clone(), Job::default(), Progress::default(), false) else {
        return 0;
    };
    let measure = |is_revealed: bool| {
        app.show_stage(
            Turn {
                lesson,
                step,
                is_revealed,
                ..Turn::default()
            },
            stage.clone(),
        );
        app.settle();
        app.page
            .iter_mut()
            .filter(|page| page.is_revealed)
            .for_each(|page| page.verdict = Some((false, "word ".repeat(20))));
        shoot(&app, 80, 24).1
    };
    [false, true].map(measure).into_iter().fold(0, usize::max)
}
