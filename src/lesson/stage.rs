//! Runs a step's kernel, and finds its moments, its figures and the answer to its question.

use std::sync::Arc;

use super::figures::Figures;
use super::kernels::Labels;
use super::recordings::{Timed, recording_of};
use super::{Answer, Lesson, Pane, Scene};
use crate::engine::Job;
use crate::source::Result;
use crate::trace::{Cursor, Timetable};

/// What the learner has chosen.
#[derive(Clone, Copy, Default)]
pub struct Settings {
    pub cuda: bool,
    /// Which of the knob's values, if not the one that it starts at.
    pub knob: Option<usize>,
}

/// A step, ready to show.
#[derive(Clone)]
pub struct Stage {
    pub job: Job,
    pub cursor: Cursor,
    /// Where the step's animation ends.
    pub until: Option<Cursor>,
    pub versus: Option<(Job, Cursor)>,
    pub timetable: Option<Timetable>,
    pub timings: Vec<Timed>,
    pub knob: Option<usize>,
    /// Markdown, with its figures filled in.
    pub text: String,
    pub answer: Option<Answer>,
    /// The text and the moment that follow the answer.
    pub reveal: Option<(String, Cursor)>,
}

impl Lesson {
    fn run(
        &self,
        step: usize,
        scene: &Scene,
        cuda: bool,
        knob: Option<(&str, &str)>,
    ) -> Result<(Job, Cursor, Labels)> {
        let (job, labels) = self.job(step, scene, cuda, knob, None)?;
        let trace = match scene.recorded {
            true => recording_of(&job, scene.on_cpu)
                .ok_or_else(|| self.mistake(step, "no recording matches this kernel and launch"))?,
            false => job.explore_whole(scene.block)?,
        };
        let cursor = Cursor::new(Arc::new(trace), 0, scene.block, scene.warp).filter(|cursor| {
            cursor.warp() == scene.warp && scene.lane < cursor.launch().warp_size as usize
        });
        let lacking = || {
            self.mistake(
                step,
                format!(
                    "the launch has no lane {} in warp {} of block {}",
                    scene.lane, scene.warp, scene.block
                ),
            )
        };
        Ok((job, cursor.ok_or_else(lacking)?, labels))
    }

    pub fn stage(&self, index: usize, settings: Settings) -> Result<Stage> {
        let (step, mistake) = (&self.steps[index], |cause: String| {
            self.mistake(index, cause)
        });
        let (scene, knob) = (
            &step.scene,
            step.scene.knob.as_ref().map(|knob| {
                settings
                    .knob
                    .unwrap_or(knob.first())
                    .min(knob.values.len() - 1)
            }),
        );
        let (job, start, labels) = self.run(index, scene, settings.cuda, scene.knob_at(knob))?;
        let find = |moment: &Option<String>| {
            moment
                .as_deref()
                .map(|moment| labels.find(moment, &start))
                .transpose()
                .map_err(mistake)
        };
        let cursor = find(&scene.at)?.unwrap_or(start.clone());
        let revealed = find(&scene.reveal)?.unwrap_or(cursor.clone());
        let shared_knob = scene.knob_at(knob).filter(|(name, _)| *name != "kernel");
        let other = scene
            .versus
            .as_ref()
            .map(|other| self.run(index, other, settings.cuda, shared_knob))
            .transpose()?;
        let is_modelled = scene.shows(&[Pane::Machine, Pane::Scheduler]) && !scene.recorded;
        let timetable = if is_modelled {
            job.timetable(0)?
        } else {
            start.launch().timetable.clone()
        };
        let timings = self.timings(index, None)?;

        let figures = Figures {
            cursor: &cursor,
            labels: &labels,
            scene,
            knob,
            timetable: timetable.as_ref(),
            timings: &timings,
            other: other.as_ref().map(|(_, cursor, labels)| (cursor, labels)),
        };
        let after = Figures {
            cursor: &revealed,
            ..figures
        };
        let answer = match scene.predict.as_deref() {
            None if step.choices.is_empty() => None,
            None => Some(Answer::Choice(step.choices.clone())),
            Some("lanes") => Some(Answer::Lanes(revealed.clone())),
            Some(name) => {
                let shown = after.figure(name).map_err(mistake)?;
                let value = shown
                    .replace([',', '%'], "")
                    .parse()
                    .map_err(|_| mistake(format!("`{name}` is no number to predict")))?;
                Some(Answer::Number {
                    value,
                    shown,
                    within: scene.within,
                })
            }
        };
        let text = figures.fill(&step.text).map_err(mistake)?;
        let reveal = step
            .reveal
            .as_deref()
            .or(answer.as_ref().map(|_| ""))
            .map(|text| after.fill(text))
            .transpose()
            .map_err(mistake)?;
        let until = find(&scene.until.clone().or(scene.play.then(|| "end".into())))?;
        let (reveal, versus) = (
            reveal.map(|text| (text, revealed)),
            other.map(|(job, cursor, _)| (job, cursor)),
        );
        Ok(Stage {
            job,
            cursor,
            until,
            versus,
            timetable,
            timings,
            knob,
            text,
            answer,
            reveal,
        })
    }
}
