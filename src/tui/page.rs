//! A lesson's step on the screen: its question, its knob, and the way from step to step.

use crossterm::event::KeyCode;

use super::app::App;
use super::exercise::Work;
use super::keys::{Action, Place};
use super::overlay::Overlay;
use super::runs::Arrival;
use super::scope::Scope;
use crate::engine::Job;
use crate::lesson::{Answer, Course, Guess, Scene, Settings, Stage};

/// Which step to show, and how far into it.
#[derive(Clone, Copy, Default)]
pub struct Turn {
    pub lesson: usize,
    pub step: usize,
    pub knob: Option<usize>,
    pub is_revealed: bool,
    /// At the end of its animation, as when a presenter comes back to it.
    pub is_played: bool,
}

#[derive(Default)]
pub struct Page {
    pub lesson: usize,
    pub step: usize,
    /// One of these two is there.
    pub stage: Option<Stage>,
    pub work: Option<Work>,
    pub guess: Guess,
    pub is_revealed: bool,
    pub verdict: Option<(bool, String)>,
    /// The learner is trying something of their own, so the step's text would not fit the picture.
    pub is_off_script: bool,
}

impl Page {
    pub fn question(&self) -> Option<&Answer> {
        self.stage
            .as_ref()?
            .answer
            .as_ref()
            .filter(|_| !self.is_revealed && !self.is_off_script)
    }

    pub fn asking(&self) -> Option<Place> {
        self.question().map(|answer| match answer {
            Answer::Lanes(_) => Place::MarkingLanes,
            Answer::Number { .. } => Place::TypingNumber,
            Answer::Choice(_) => Place::Choosing,
        })
    }

    /// Whether the key was part of a number.
    pub fn type_in_number(&mut self, key: KeyCode) -> bool {
        match key {
            _ if self.asking() != Some(Place::TypingNumber) => return false,
            KeyCode::Char(digit @ ('0'..='9' | '.' | ',')) => self
                .guess
                .digits
                .extend((self.guess.digits.len() < 12).then_some(digit)),
            KeyCode::Backspace => _ = self.guess.digits.pop(),
            _ => return false,
        }
        true
    }

    fn turn(&self) -> Turn {
        Turn {
            lesson: self.lesson,
            step: self.step,
            knob: self.stage.as_ref().and_then(|stage| stage.knob),
            is_revealed: self.is_revealed,
            is_played: false,
        }
    }

    fn is_holding(&self) -> bool {
        !self.is_revealed
            && self
                .stage
                .as_ref()
                .is_some_and(|stage| stage.reveal.is_some())
    }
}

impl App {
    /// Fails where the first step does, before the terminal is taken.
    pub fn at_lesson(mut self, lesson: usize) -> crate::source::Result<App> {
        let step = self.saved_step(lesson);
        match self.menu.course.lessons[lesson].steps[step].exercise {
            Some(_) => self.open_exercise(lesson, step)?,
            None => {
                let stage = self.menu.course.lessons[lesson].stage(
                    step,
                    Settings {
                        cuda: self.progress.record.cuda,
                        knob: None,
                    },
                )?;
                self.show_stage(
                    Turn {
                        lesson,
                        step,
                        ..Turn::default()
                    },
                    stage,
                );
            }
        }
        Ok(self)
    }

    fn saved_step(&self, lesson: usize) -> usize {
        let saved = self
            .progress
            .record
            .lessons
            .get(&self.menu.course.key(lesson))
            .map(|record| record.step);
        saved
            .filter(|&step| step < self.menu.course.lessons[lesson].steps.len())
            .unwrap_or(0)
    }

    pub(super) fn resume(&mut self, lesson: usize) {
        self.turn_to(Turn {
            lesson,
            step: self.saved_step(lesson),
            ..Turn::default()
        });
    }

    pub(super) fn scene(&self) -> Option<&Scene> {
        self.page
            .as_ref()
            .map(|page| &self.menu.course.lessons[page.lesson].steps[page.step].scene)
    }

    /// Whether `action` was the page's.
    pub(super) fn act_on_page(&mut self, action: Action) -> bool {
        if let Action::Dialect = action {
            let cuda = !self.progress.record.cuda;
            self.progress.update(|record| record.cuda = cuda);
            self.page
                .as_ref()
                .map(Page::turn)
                .into_iter()
                .for_each(|turn| self.turn_to(turn));
            self.say(format!(
                "Kernels are now shown in {}.",
                if cuda { "CUDA" } else { "OpenCL C" }
            ));
            return true;
        }
        if let (Action::Page(by), Some(clicks), Some(_)) =
            (action, &mut self.early_clicks, &self.running)
        {
            // A learner would skip a page unseen, and a held key would run on after it is let go.
            clicks.extend((self.presenting && clicks.len() < 3).then_some(by));
            return true;
        }
        let Some(page) = &mut self.page else {
            return false;
        };
        let last = match page.question() {
            Some(Answer::Lanes(cursor)) => Some(cursor.threads().len() - 1),
            Some(Answer::Choice(choices)) => Some(choices.len() - 1),
            answer => answer.map(|_| 0),
        };
        match (action, last) {
            (Action::Select(by), Some(last)) => {
                page.guess.at = page.guess.at.saturating_add_signed(by).min(last)
            }
            (Action::Mark | Action::Choose(_), Some(last)) => {
                page.guess.at = if let Action::Choose(at) = action {
                    at.min(last)
                } else {
                    page.guess.at
                };
                page.guess.mask ^= 1 << (page.guess.at % 64);
                page.guess.at =
                    last.min(page.guess.at + usize::from(matches!(action, Action::Mark)));
            }
            (Action::Open, Some(_))
                if page.asking() == Some(Place::TypingNumber) && page.guess.digits.is_empty() =>
            {
                self.say("Type a number, or press PgDn to skip.")
            }
            (Action::Open, Some(_)) => {
                page.verdict = page.question().map(|answer| answer.judge(&page.guess));
                self.reveal(true);
            }
            (Action::Page(by), _) if by > 0 => self.go_on(),
            (Action::Page(_), _) => self.go_back(),
            (Action::Turn(lesson, step), _) => self.turn_to(Turn {
                lesson,
                step,
                ..Turn::default()
            }),
            (Action::Knob(by), _) => _ = self.turn_knob(by),
            (Action::Contents, _) => {
                let (pages, now) = (
                    self.pages(),
                    self.page.as_ref().map(|page| (page.lesson, page.step)),
                );
                let item = |&(index, step): &(usize, usize)| {
                    let lesson = &self.menu.course.lessons[index];
                    (
                        format!(
                            "`{:>2}.{:<2}` {}: {}",
                            lesson.number,
                            step + 1,
                            lesson.title,
                            lesson.steps[step].title
                        ),
                        Action::Turn(index, step),
                    )
                };
                self.overlay = Some(Overlay::list(
                    "Jump to",
                    pages.iter().map(item).collect(),
                    pages
                        .iter()
                        .position(|&each| Some(each) == now)
                        .unwrap_or(0),
                ));
            }
            _ => return self.act_on_exercise(action),
        }
        true
    }

    /// Every step of the course. A presenter has no use for exercises.
    fn pages(&self) -> Vec<(usize, usize)> {
        let lessons = &self.menu.course.lessons;
        let all = lessons
            .iter()
            .enumerate()
            .flat_map(|(index, lesson)| (0..lesson.steps.len()).map(move |step| (index, step)));
        let is_open = |place: (usize, usize)| {
            self.page
                .as_ref()
                .is_some_and(|page| (page.lesson, page.step) == place)
        };
        all.filter(|&(lesson, step)| {
            !self.presenting
                || lessons[lesson].steps[step].exercise.is_none()
                || is_open((lesson, step))
        })
        .collect()
    }

    /// The first and last step of the animation that a presenter clicks through.
    fn stretch(&self) -> Option<(usize, usize)> {
        let (page, scope) = (
            self.page
                .as_ref()
                .filter(|page| self.presenting && !page.is_holding())?,
            self.scope.as_ref()?,
        );
        let stage = page.stage.as_ref()?;
        Some((
            scope.step_of(
                stage
                    .reveal
                    .as_ref()
                    .map_or(&stage.cursor, |(_, cursor)| cursor),
            ),
            scope.step_of(stage.until.as_ref()?),
        ))
    }

    /// Steps to a click: one, but of the model's many cycles a twelfth.
    fn click_through(&mut self, by: isize) -> bool {
        let Some(((first, last), scope)) = self.stretch().zip(self.scope.as_mut()) else {
            return false;
        };
        let (at, stride) = (
            scope.at(),
            if scope.is_in_time() {
                scope.extent().div_ceil(12)
            } else {
                1
            },
        );
        let next = if by > 0 {
            (at + stride).min(last).max(at)
        } else {
            at.saturating_sub(stride).max(first).min(at)
        };
        scope.pause();
        scope.seek(next);
        next != at
    }

    fn go_on(&mut self) {
        match self
            .page
            .as_ref()
            .map(|page| (page.is_off_script, page.is_holding()))
        {
            Some((true, _)) if self.presenting => self.return_to_script(),
            Some((false, true)) => self.reveal(true),
            _ if self.presenting && (self.click_through(1) || self.turn_knob(1)) => {}
            _ => self.turn(1),
        }
    }

    fn go_back(&mut self) {
        let first_knob = self
            .scene()
            .and_then(|scene| scene.knob.as_ref())
            .map(|knob| knob.first());
        match self
            .page
            .as_ref()
            .map(|page| (page.is_off_script, page.turn()))
        {
            Some((true, _)) if self.presenting => self.return_to_script(),
            Some((_, turn))
                if self.presenting
                    && (self.click_through(-1) || turn.knob > first_knob && self.turn_knob(-1)) => {
            }
            Some((false, turn)) if turn.is_revealed => self.reveal(false),
            _ => self.turn(-1),
        }
    }

    /// Runs on from the end of a lesson into the next, and from the last to the menu.
    fn turn(&mut self, by: isize) {
        let (Some(page), pages) = (&self.page, self.pages()) else {
            return;
        };
        let now = pages
            .iter()
            .position(|&each| each == (page.lesson, page.step));
        let next = now
            .and_then(|now| pages.get(now.checked_add_signed(by)?))
            .copied();
        if by > 0 && next.is_none_or(|(lesson, _)| lesson != page.lesson) {
            let key = self.menu.course.key(page.lesson);
            self.progress.update(|record| {
                let lesson = record.lessons.entry(key.clone()).or_default();
                (lesson.finished, lesson.step) = (true, 0);
            });
        }
        match next {
            Some((lesson, step)) if by < 0 && self.presenting => self.turn_to(Turn {
                lesson,
                step,
                knob: Some(usize::MAX),
                is_revealed: true,
                is_played: true,
            }),
            Some((lesson, step)) => self.turn_to(Turn {
                lesson,
                step,
                ..Turn::default()
            }),
            None if by < 0 => {}
            None => _ = self.act(Action::Menu),
        }
    }

    fn turn_knob(&mut self, by: isize) -> bool {
        let Some((turn, count)) = self.page.as_ref().map(Page::turn).zip(
            self.scene()
                .and_then(|scene| Some(scene.knob.as_ref()?.values.len())),
        ) else {
            return false;
        };
        let next = turn
            .knob
            .and_then(|now| now.checked_add_signed(by))
            .filter(|&next| next < count);
        next.into_iter().for_each(|next| {
            self.turn_to(Turn {
                knob: Some(next),
                is_played: self.presenting,
                ..turn
            })
        });
        next.is_some()
    }

    pub(super) fn turn_to(&mut self, turn: Turn) {
        let (lesson, settings) = (
            self.menu.course.lessons[turn.lesson].clone(),
            Settings {
                cuda: self.progress.record.cuda,
                knob: turn.knob,
            },
        );
        if lesson.steps[turn.step].exercise.is_none() {
            self.start(Job::default(), move |_| {
                lesson
                    .stage(turn.step, settings)
                    .map(|stage| Arrival::Page(turn, stage.into()))
            });
            self.early_clicks = self.running.as_ref().map(|_| Vec::new());
        } else if let Err(error) = self.open_exercise(turn.lesson, turn.step) {
            self.fail(&error);
        }
    }

    pub(super) fn show_stage(&mut self, turn: Turn, stage: Stage) {
        if self.page.as_ref().is_none_or(|page| page.work.is_some()) && !self.close_document() {
            return;
        }
        let is_revealed = turn.is_revealed && stage.reveal.is_some();
        let is_same = |page: &Page| {
            (page.lesson, page.step, page.turn().knob) == (turn.lesson, turn.step, stage.knob)
        };
        let (guess, verdict) = self
            .page
            .take()
            .filter(is_same)
            .map(|page| (page.guess, page.verdict))
            .unwrap_or_default();
        self.enter(Page {
            lesson: turn.lesson,
            step: turn.step,
            stage: Some(stage),
            guess,
            verdict,
            ..Page::default()
        });
        self.reveal(is_revealed);
        if let Some(((_, last), scope)) = self
            .stretch()
            .zip(self.scope.as_mut())
            .filter(|_| turn.is_played)
        {
            scope.seek(last);
        }
    }

    pub(super) fn enter(&mut self, page: Page) {
        let (key, step) = (self.menu.course.key(page.lesson), page.step);
        self.progress.update(|record| {
            record.lessons.entry(key.clone()).or_default().step = step;
            record.last = Some(key.clone());
        });
        (self.menu.selected, self.page, self.error, self.finding) =
            (page.lesson, Some(page), None, None);
    }

    /// Sets the picture as the step has it, before or after its answer.
    fn reveal(&mut self, is_revealed: bool) {
        let (Some(scene), Some(page), presenting) =
            (self.scene().cloned(), self.page.as_mut(), self.presenting)
        else {
            return;
        };
        (page.is_revealed, page.is_off_script) = (is_revealed, false);
        page.verdict.take_if(|_| !is_revealed);
        let Some(stage) = &page.stage else { return };
        let cursor = stage
            .reveal
            .as_ref()
            .filter(|_| is_revealed)
            .map_or(&stage.cursor, |(_, cursor)| cursor);
        let mut scope = Scope::new(Some(stage.job.clone()), cursor.clone());
        scope.versus = stage
            .versus
            .clone()
            .map(|(job, cursor)| Scope::new(Some(job), cursor).into());
        (scope.predicated, scope.hex, scope.timings, scope.timing) = (
            scene.predicated,
            scene.hex,
            stage.timings.clone(),
            stage.knob,
        );
        scope.choose_lane(scene.lane);
        scope.set_timetable(stage.timetable.clone());
        scope.show(if is_revealed && !scene.reveal_show.is_empty() {
            &scene.reveal_show
        } else {
            &scene.show
        });
        scope.seek(scope.step_of(cursor));
        if scene.play && !presenting && !page.is_holding() {
            scope.toggle_play();
            scope.stop_at = stage.until.as_ref().map(|until| scope.step_of(until));
        }
        self.scope = Some(scope);
        if scene.by_hand && !presenting {
            self.vary(Action::PlayScheduler);
        }
    }

    pub(super) fn leave_script(&mut self) {
        self.page
            .iter_mut()
            .for_each(|page| page.is_off_script = true);
    }

    pub(super) fn return_to_script(&mut self) {
        self.error
            .take_if(|_| self.page.as_ref().is_some_and(|page| page.work.is_none()));
        self.reveal(self.page.as_ref().is_some_and(|page| page.is_revealed));
    }

    /// Whether a course from a folder changed, and so was read again.
    pub(super) fn watch_course(&mut self) -> bool {
        let stamp = self.menu.course.stamp();
        let Some(path) = self
            .menu
            .course
            .path
            .clone()
            .filter(|_| std::mem::replace(&mut self.menu.stamp, stamp) != stamp)
        else {
            return false;
        };
        match Course::at(&path) {
            Err(error) => self.fail(&error),
            Ok(course) => {
                let within = |turn: Turn| {
                    let lesson = turn.lesson.min(course.lessons.len() - 1);
                    Turn {
                        lesson,
                        step: turn.step.min(course.lessons[lesson].steps.len() - 1),
                        ..turn
                    }
                };
                let turn = self.page.as_ref().map(|page| within(page.turn()));
                self.page
                    .iter_mut()
                    .zip(turn)
                    .for_each(|(page, turn)| (page.lesson, page.step) = (turn.lesson, turn.step));
                (self.menu.course, self.overlay) = (course, None);
                self.menu.select(0);
                turn.into_iter().for_each(|turn| self.turn_to(turn));
            }
        }
        true
    }
}
