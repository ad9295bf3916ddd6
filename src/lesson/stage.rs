//! Runs a step's kernel, and finds its moment.

use std::collections::HashMap;
use std::sync::Arc;

use include_dir::{Dir, include_dir};

use super::{Lesson, error_in, figures, recording_of};
use crate::engine::Job;
use crate::source::{Error, Result, read_text};
use crate::trace::Cursor;

static KERNELS: Dir = include_dir!("$CARGO_MANIFEST_DIR/cl/lessons");

/// A step, ready to show.
pub struct Stage {
    pub job: Job,
    pub cursor: Cursor,
    /// Markdown, with its figures filled in.
    pub text: String,
}

/// The line of each `// @label` in a kernel.
pub(super) struct Labels(HashMap<String, u32>);

impl Labels {
    /// Takes the labels out of `text`, so that learners do not see them.
    fn take(text: &mut String) -> Labels {
        let mut labels = HashMap::new();
        let lines = text.split('\n').zip(1..).map(|(line, number)| match line.rsplit_once("// @") {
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
        self.0.get(label).copied().ok_or_else(|| format!("the kernel has no line that ends in `// @{label}`"))
    }

    /// The cursor's position at `start`, `end`, `label`, or `label#2` for the second time there.
    pub fn position(&self, moment: &str, cursor: &Cursor) -> Result<usize, String> {
        let (label, visit) = moment.split_once('#').unwrap_or((moment, "1"));
        let line = match label {
            "start" => return Ok(0),
            "end" => return Ok(cursor.len()),
            _ => self.line(label)?,
        };
        let is_there = |&position: &usize| {
            cursor
                .step_at(position)
                .map(|step| cursor.site(step.site))
                .is_some_and(|site| (site.file, site.line) == (0, line))
        };
        let earlier = visit.parse::<usize>().ok().and_then(|visit| visit.checked_sub(1));
        earlier
            .and_then(|earlier| (0..cursor.len()).filter(is_there).nth(earlier))
            .ok_or_else(|| format!("warp {} never comes to `{moment}`", cursor.warp()))
    }
}

/// A job for one of the kernels in `cl/lessons`.
pub fn built_in_job(name: &str) -> Option<Job> {
    let mut job = Job::default();
    (job.input.name, job.input.text) = (name.into(), KERNELS.get_file(name)?.contents_utf8()?.replace("\r\n", "\n"));
    Some(job)
}

impl Lesson {
    fn mistake(&self, step: usize, cause: impl Into<String>) -> Error {
        error_in(&self.sources, self.steps[step].heading.clone(), cause, "mend this step's text or its `scope` block")
    }

    pub(super) fn job(&self, step: usize) -> Result<(Job, Labels)> {
        let scene = &self.steps[step].scene;
        let name = scene.kernel.as_ref().ok_or_else(|| self.mistake(step, "this step names no `kernel`"))?;
        let mut job = match self.folder.as_ref().map(|folder| folder.join(name)).filter(|path| path.exists()) {
            Some(path) => {
                let mut job = Job::default();
                (job.input.name, job.input.text) = (name.clone(), read_text(&path)?);
                job.input.folder = path.parent().map(Into::into);
                job
            }
            None => built_in_job(name)
                .ok_or_else(|| self.mistake(step, format!("there is no kernel `{name}` beside the lesson")))?,
        };
        job.request.launches.extend(scene.launch.clone());
        (job.request.arch, job.request.warp_size) = (scene.arch.clone(), scene.warp_size);
        let labels = Labels::take(&mut job.input.text);
        Ok((job, labels))
    }

    pub fn stage(&self, step: usize) -> Result<Stage> {
        let (scene, (job, labels)) = (&self.steps[step].scene, self.job(step)?);
        let trace = match scene.recorded {
            true => {
                recording_of(&job).ok_or_else(|| self.mistake(step, "no recording matches this kernel and launch"))?
            }
            false => job.explore(scene.block)?,
        };
        let mut cursor = Cursor::new(Arc::new(trace), 0, scene.block, scene.warp)
            .filter(|cursor| cursor.warp() == scene.warp && scene.lane < cursor.launch().warp_size as usize)
            .ok_or_else(|| {
                self.mistake(
                    step,
                    format!("the launch has no lane {} in warp {} of block {}", scene.lane, scene.warp, scene.block),
                )
            })?;
        let moment = labels.position(scene.at.as_deref().unwrap_or("start"), &cursor);
        cursor.seek(moment.map_err(|cause| self.mistake(step, cause))?);
        let text = figures::fill(&self.steps[step].text, &cursor, scene.lane, &labels)
            .map_err(|cause| self.mistake(step, cause))?;
        Ok(Stage { job, cursor, text })
    }
}
