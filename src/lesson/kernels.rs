//! Finds a lesson's kernels, and the labels in them.

use std::collections::HashMap;

use include_dir::{Dir, include_dir};

use super::{Lesson, Scene};
use crate::engine::Job;
use crate::source::{Result, read_text};
use crate::trace::Cursor;

static FOLDERS: [Dir; 2] = [
    include_dir!("$CARGO_MANIFEST_DIR/cl/lessons"),
    include_dir!("$CARGO_MANIFEST_DIR/cl/exercises"),
];

/// The line of each `// @label` in a kernel.
pub(super) struct Labels(HashMap<String, u32>);

impl Labels {
    /// Takes the labels out of `text`, so that learners do not see them.
    fn take(text: &mut String) -> Labels {
        let mut labels = HashMap::new();
        let lines =
            text.split('\n')
                .zip(1..)
                .map(|(line, number)| match line.rsplit_once("// @") {
                    Some((code, label)) => {
                        labels.insert(label.trim().to_string(), number);
                        code.trim_end()
                    }
                    None => line,
                });
        *text = lines.collect::<Vec<_>>().join("\n");
        Labels(labels)
    }

    pub fn line(&self, label: &str) -> Result<u32, String> {
        self.0
            .get(label)
            .copied()
            .ok_or_else(|| format!("the kernel has no line that ends in `// @{label}`"))
    }

    /// The cursor at `start`, `end`, `label`, or `label#2` for the second time there.
    pub fn find(&self, moment: &str, cursor: &Cursor) -> Result<Cursor, String> {
        let ((label, visit), mut there) = (
            moment.split_once('#').unwrap_or((moment, "1")),
            cursor.clone(),
        );
        let position = match label {
            "start" => Some(0),
            "end" => Some(cursor.len()),
            _ => {
                let line = self.line(label)?;
                let is_there = |&position: &usize| {
                    cursor
                        .step_at(position)
                        .map(|step| cursor.site(step.site))
                        .is_some_and(|site| (site.file, site.line) == (0, line))
                };
                visit.parse::<usize>().ok().and_then(|visit| {
                    (0..cursor.len())
                        .filter(is_there)
                        .nth(visit.checked_sub(1)?)
                })
            }
        };
        there.seek(
            position.ok_or_else(|| format!("warp {} never comes to `{moment}`", cursor.warp()))?,
        );
        Ok(there)
    }
}

/// A job for one of the kernels in `cl/lessons` or `cl/exercises`.
pub fn built_in_job(name: &str) -> Option<Job> {
    let mut job = Job::default();
    (job.input.name, job.input.text) = (
        name.into(),
        FOLDERS
            .iter()
            .find_map(|folder| folder.get_file(name))?
            .contents_utf8()?
            .replace("\r\n", "\n"),
    );
    Some(job)
}

impl Lesson {
    /// With `cuda`, the `.cu` twin if there is one.
    pub(super) fn kernel(&self, step: usize, name: &str, cuda: bool) -> Result<(Job, Labels)> {
        let beside = |name: &str| {
            self.folder
                .as_ref()
                .map(|folder| folder.join(name))
                .filter(|path| path.exists())
        };
        let has_twin = |twin: &String| {
            beside(twin).is_some() || beside(name).is_none() && built_in_job(twin).is_some()
        };
        let name = name
            .strip_suffix(".cl")
            .map(|stem| format!("{stem}.cu"))
            .filter(|twin| cuda && has_twin(twin))
            .unwrap_or(name.into());
        let mut job = match beside(&name) {
            Some(path) => {
                let mut job = Job::default();
                (job.input.name, job.input.text, job.input.folder) =
                    (name, read_text(&path)?, path.parent().map(Into::into));
                job
            }
            None => built_in_job(&name).ok_or_else(|| {
                self.mistake(
                    step,
                    format!("there is no kernel `{name}` beside the lesson"),
                )
            })?,
        };
        let labels = Labels::take(&mut job.input.text);
        Ok((job, labels))
    }

    /// `knob` is a name and its value, and `launch` stands in for the scene's own.
    pub(super) fn job(
        &self,
        step: usize,
        scene: &Scene,
        cuda: bool,
        knob: Option<(&str, &str)>,
        launch: Option<&String>,
    ) -> Result<(Job, Labels)> {
        let name = knob
            .filter(|(name, _)| *name == "kernel")
            .map(|(_, file)| file)
            .or(scene.kernel.as_deref());
        let (mut job, labels) = self.kernel(
            step,
            name.ok_or_else(|| self.mistake(step, "this step names no `kernel`"))?,
            cuda,
        )?;
        job.request
            .launches
            .extend(launch.or(scene.launch.as_ref()).cloned());
        scene.machine().apply_to(&mut job);
        let settings = scene
            .set
            .iter()
            .map(|(name, value)| (name.as_str(), value.0.as_str()))
            .chain(scene.schedule.as_deref().map(|name| ("schedule", name)));
        for (name, value) in settings.chain(knob.filter(|(name, _)| *name != "kernel")) {
            job = job
                .with_value(name, value)
                .map_err(|error| self.mistake(step, error.diagnostics[0].message.clone()))?;
        }
        Ok((job, labels))
    }
}
