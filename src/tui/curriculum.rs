//! The course that is open, and how far the learner has come in it.

use std::sync::Arc;
use std::time::SystemTime;

use crate::lesson::{Course, Lesson, Progress, Record, Step};
use crate::source::Result;

/// Names one step of a course. Both parts are indices.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct StepId {
    pub lesson: usize,
    pub step: usize,
}

/// Which step to show, and how far into it.
#[derive(Clone, Copy, Default)]
pub struct StepRequest {
    pub id: StepId,
    /// Which of its knob's values, if not the one that it starts at.
    pub knob: Option<usize>,
    pub is_revealed: bool,
    /// At the end of its animation, as when a presenter comes back to it.
    pub is_played: bool,
}

impl StepRequest {
    pub fn start_of(id: StepId) -> StepRequest {
        StepRequest {
            id,
            ..StepRequest::default()
        }
    }

    /// The step as a presenter leaves it, after its last click.
    pub fn end_of(id: StepId) -> StepRequest {
        StepRequest {
            id,
            // The lesson brings this down to the knob's last value.
            knob: Some(usize::MAX),
            is_revealed: true,
            is_played: true,
        }
    }
}

/// How far the learner has come in one lesson.
#[derive(Clone, Copy, Default)]
pub struct LessonProgress {
    /// Where they left off.
    pub step: usize,
    pub is_finished: bool,
    pub has_unsolved_exercise: bool,
    pub best_microseconds: Option<f64>,
}

impl LessonProgress {
    pub fn is_done(self) -> bool {
        self.is_finished && !self.has_unsolved_exercise
    }
}

pub struct Curriculum {
    course: Course,
    /// What each lesson's progress is saved under. They are kept, since finding one resolves a path on disk.
    keys: Vec<String>,
    /// Of the course's folder, when it was read.
    stamp: Option<(SystemTime, u64)>,
    progress: Progress,
    /// The lesson that the menu points at.
    pub selected: usize,
}

impl Curriculum {
    pub fn new(course: Course, progress: Progress) -> Curriculum {
        let keys = progress_keys(&course);
        let mut curriculum = Curriculum {
            selected: 0,
            stamp: course.stamp(),
            course,
            keys,
            progress,
        };
        curriculum.selected = curriculum.suggestion().unwrap_or(0);
        curriculum
    }

    /// What to take next: the lesson that was open last, or if that is done the first after it that is not.
    pub fn suggestion(&self) -> Option<usize> {
        let last = self.record().last.as_ref();
        let last = self
            .keys
            .iter()
            .position(|key| Some(key) == last)
            .unwrap_or(0);
        let mut from_last = (last..self.keys.len()).chain(0..last);
        from_last.find(|&lesson| !self.progress_in(lesson).is_done())
    }

    /// Never empty.
    pub fn lessons(&self) -> &[Arc<Lesson>] {
        &self.course.lessons
    }

    pub fn lesson(&self, id: StepId) -> &Arc<Lesson> {
        &self.lessons()[id.lesson]
    }

    pub fn step(&self, id: StepId) -> &Step {
        &self.lesson(id).steps[id.step]
    }

    pub fn is_exercise(&self, id: StepId) -> bool {
        self.step(id).exercise.is_some()
    }

    /// Every step of every lesson, in order.
    pub fn step_ids(&self) -> Vec<StepId> {
        let mut ids = Vec::new();
        for (lesson, each) in self.lessons().iter().enumerate() {
            ids.extend((0..each.steps.len()).map(|step| StepId { lesson, step }));
        }
        ids
    }

    /// The nearest step that exists, for an id from before the course was read again.
    pub fn clamp(&self, id: StepId) -> StepId {
        let lesson = id.lesson.min(self.lessons().len() - 1);
        let step = id.step.min(self.lessons()[lesson].steps.len() - 1);
        StepId { lesson, step }
    }

    pub fn move_selection(&mut self, by: isize) {
        let last = self.lessons().len() - 1;
        self.selected = self.selected.saturating_add_signed(by).min(last);
    }

    fn record(&self) -> &Record {
        &self.progress.record
    }

    pub fn progress_key(&self, lesson: usize) -> &str {
        &self.keys[lesson]
    }

    pub fn progress_in(&self, lesson: usize) -> LessonProgress {
        let steps = &self.lessons()[lesson].steps;
        let exercises = steps.iter().filter(|step| step.exercise.is_some()).count();
        let Some(record) = self.record().lessons.get(&self.keys[lesson]) else {
            return LessonProgress::default();
        };
        LessonProgress {
            step: record.step,
            is_finished: record.finished,
            has_unsolved_exercise: record.solved.len() < exercises,
            best_microseconds: record.best_microseconds,
        }
    }

    /// Where the learner left a lesson, or its start if it has since become shorter than that.
    pub fn resume_point(&self, lesson: usize) -> StepId {
        let saved = self.progress_in(lesson).step;
        let exists = saved < self.lessons()[lesson].steps.len();
        let step = if exists { saved } else { 0 };
        StepId { lesson, step }
    }

    pub fn record_visit(&mut self, id: StepId) {
        self.selected = id.lesson;
        let key = &self.keys[id.lesson];
        self.progress.update(|record| {
            record.lessons.entry(key.clone()).or_default().step = id.step;
            record.last = Some(key.clone());
        });
    }

    pub fn record_finished(&mut self, lesson: usize) {
        let key = &self.keys[lesson];
        self.progress.update(|record| {
            let lesson = record.lessons.entry(key.clone()).or_default();
            lesson.finished = true;
            lesson.step = 0;
        });
    }

    pub fn record_solved(&mut self, id: StepId, microseconds: Option<f64>) {
        let lesson = &self.course.lessons[id.lesson];
        self.progress.record_solved(lesson, id.step, microseconds);
    }

    pub fn shows_cuda(&self) -> bool {
        self.record().cuda
    }

    pub fn toggle_dialect(&mut self) {
        let cuda = !self.shows_cuda();
        self.progress.update(|record| record.cuda = cuda);
    }

    /// What went wrong with the file of progress, to be told once.
    pub fn take_notice(&mut self) -> Option<String> {
        self.progress.notice.take()
    }

    /// Whether it was read from disk, where its author may be changing it.
    pub fn is_on_disk(&self) -> bool {
        self.course.path.is_some()
    }

    /// Reads the course again if a file in its folder has changed, and says whether one had.
    pub fn reload(&mut self) -> Result<bool> {
        let Some(path) = &self.course.path else {
            return Ok(false);
        };
        let stamp = self.course.stamp();
        if stamp == self.stamp {
            return Ok(false);
        }
        // Set first, so that a mistake in the course is reported only once.
        self.stamp = stamp;
        self.course = Course::at(path)?;
        self.keys = progress_keys(&self.course);
        self.selected = self.selected.min(self.lessons().len() - 1);
        Ok(true)
    }
}

fn progress_keys(course: &Course) -> Vec<String> {
    course
        .lessons
        .iter()
        .map(|lesson| lesson.progress_key())
        .collect()
}
