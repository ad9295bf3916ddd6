//! Makes a step ready to show: runs its kernel, and finds its moments, its figures and the answer to its question.

use std::sync::Arc;

use super::content::{Lesson, Step};
use super::figures::{Figures, LabelledCursor};
use super::kernels::LabelledJob;
use super::labels::Labels;
use super::mistake::StepMistake;
use super::pane::Pane;
use super::question::Answer;
use super::recordings::{Timed, recorded_program, recording_of};
use super::scene::{KnobSetting, Scene};
use super::template::fill;
use crate::engine::Job;
use crate::source::Result;
use crate::trace::{Cursor, Timetable};

/// What the learner has chosen.
#[derive(Clone, Copy, Default)]
pub struct Settings {
    /// Shows a kernel's CUDA twin, where it has one.
    pub cuda: bool,
    /// The position of the knob, if not the one that it starts at.
    pub knob: Option<usize>,
}

/// A step, ready to show.
#[derive(Clone)]
pub struct Stage {
    pub job: Job,
    /// The moment at which the step opens.
    pub cursor: Cursor,
    /// Where the step's animation ends.
    pub until: Option<Cursor>,
    /// The second run, at the moment that it names, or else at its start.
    pub versus: Option<(Job, Cursor)>,
    pub timetable: Option<Timetable>,
    pub timings: Vec<Timed>,
    /// The position of the knob, if there is one.
    pub knob: Option<usize>,
    /// Markdown, with its figures filled in.
    pub text: String,
    pub answer: Option<Answer>,
    /// The text and the moment that follow the answer.
    pub reveal: Option<(String, Cursor)>,
}

/// A scene that has been simulated, or whose recording has been loaded.
struct SceneRun {
    job: Job,
    labels: Labels,
    /// At the first step of the warp that the scene looks at.
    start: Cursor,
}

impl Lesson {
    pub fn stage(&self, index: usize, settings: Settings) -> Result<Stage> {
        let step = &self.steps[index];
        let scene = &step.scene;
        let in_step = |mistake| self.step_error(index, mistake);
        let knob = knob_position(scene, settings);

        let run = self.run_scene(index, scene, settings.cuda, scene.knob_at(knob))?;
        let at = run.seek(scene.at.as_deref()).map_err(in_step)?;
        let cursor = at.unwrap_or_else(|| run.start.clone());
        let revealed = run.seek(scene.reveal.as_deref()).map_err(in_step)?;
        let revealed = revealed.unwrap_or_else(|| cursor.clone());
        let mut versus = None;
        if let Some(other) = &scene.versus {
            versus =
                Some(self.run_scene(index, other, settings.cuda, scene.versus_knob_at(knob))?);
        }
        let versus_at = scene.versus.as_ref().and_then(|other| other.at.as_deref());
        let versus_moment = versus.as_ref().map(|other| other.seek(versus_at));
        let versus_moment = versus_moment.transpose().map_err(in_step)?.flatten();
        let timetable = run.timetable(scene)?;
        let timings = self.timings(index, settings.cuda, None)?;

        let before = Figures {
            run: run.at(&cursor),
            versus: versus.as_ref().map(|other| other.at(&other.start)),
            scene,
            knob_position: knob,
            timetable: timetable.as_ref(),
            timings: &timings,
        };
        let after = Figures {
            run: run.at(&revealed),
            ..before
        };
        let answer = answer(step, &after).map_err(in_step)?;
        let text = fill(&step.text, |name| before.figure(name)).map_err(in_step)?;
        // A question moves on to the revealed moment even if it has no text to reveal.
        let mut reveal = None;
        if step.reveal.is_some() || answer.is_some() {
            let template = step.reveal.as_deref().unwrap_or("");
            let text = fill(template, |name| after.figure(name)).map_err(in_step)?;
            reveal = Some((text, revealed));
        }
        let until = run.seek(last_moment(scene)).map_err(in_step)?;
        Ok(Stage {
            job: run.job,
            cursor,
            until,
            versus: versus.map(|other| (other.job, versus_moment.unwrap_or(other.start))),
            timetable,
            timings,
            knob,
            text,
            answer,
            reveal,
        })
    }

    fn run_scene(
        &self,
        step: usize,
        scene: &Scene,
        cuda: bool,
        knob: Option<KnobSetting>,
    ) -> Result<SceneRun> {
        let &Scene {
            block, warp, lane, ..
        } = scene;
        let LabelledJob { job, labels } = self.job(step, scene, cuda, knob)?;
        let trace = if scene.program {
            recorded_program(&job).ok_or_else(|| self.step_error(step, StepMistake::NoRecording))?
        } else if scene.recorded {
            let recording = recording_of(&job, scene.on_cpu);
            recording.ok_or_else(|| self.step_error(step, StepMistake::NoRecording))?
        } else {
            job.explore_whole(block)?
        };
        // A cursor that is asked for a warp past the last goes to the last.
        if let Some(start) = Cursor::new(Arc::new(trace), scene.launch_index(), block, warp)
            && start.warp() == warp
            && lane < start.launch().warp_size as usize
        {
            return Ok(SceneRun { job, labels, start });
        }
        Err(self.step_error(step, StepMistake::NoSuchLane { block, warp, lane }))
    }
}

impl SceneRun {
    /// The cursor at a moment that the scene may have left out.
    fn seek(&self, moment: Option<&str>) -> Result<Option<Cursor>, StepMistake> {
        let found = moment.map(|moment| self.labels.seek(&self.start, moment));
        found.transpose()
    }

    fn at<'a>(&'a self, cursor: &'a Cursor) -> LabelledCursor<'a> {
        let labels = &self.labels;
        LabelledCursor { cursor, labels }
    }

    /// The latency model takes a run of its own, so that is made only for the panes that show it.
    fn timetable(&self, scene: &Scene) -> Result<Option<Timetable>> {
        if scene.shows(&[Pane::Machine, Pane::Scheduler, Pane::Resources]) && !scene.recorded {
            return self.job.timetable(scene.launch_index());
        }
        Ok(self.start.launch().timetable.clone())
    }
}

fn knob_position(scene: &Scene, settings: Settings) -> Option<usize> {
    let knob = scene.knob.as_ref()?;
    let position = settings.knob.unwrap_or(knob.first());
    Some(position.min(knob.values.len() - 1))
}

/// The moment to which the scene plays, if it plays at all.
fn last_moment(scene: &Scene) -> Option<&str> {
    let by_default = scene.play.then_some("end");
    scene.until.as_deref().or(by_default)
}

/// `revealed` are the figures at the moment that the question asks about. `None` if the step asks nothing.
fn answer(step: &Step, revealed: &Figures) -> Result<Option<Answer>, StepMistake> {
    let answer = match step.scene.predict.as_deref() {
        None if step.choices.is_empty() => return Ok(None),
        None => Answer::Choice(step.choices.clone()),
        Some("lanes") => Answer::Lanes(revealed.run.cursor.clone()),
        Some(name) => {
            let shown = revealed.figure(name)?;
            let Ok(value) = shown.replace([',', '%'], "").parse() else {
                return Err(StepMistake::FigureIsNoNumber(name.into()));
            };
            Answer::Number {
                value,
                shown,
                within: step.scene.within,
            }
        }
    };
    Ok(Some(answer))
}
