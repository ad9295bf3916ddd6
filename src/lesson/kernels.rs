//! Finds a lesson's kernels, and makes the job that runs a scene.

use std::path::PathBuf;

use include_dir::{Dir, include_dir};

use super::content::Lesson;
use super::course::{LESSONS, PROBLEMS_FOLDER};
use super::labels::Labels;
use super::mistake::StepMistake;
use super::scene::{KnobSetting, Scene, TomlText};
use crate::engine::Job;
use crate::source::{Result, read_text};

static BUILT_IN_FOLDERS: [Dir; 2] = [
    include_dir!("$CARGO_MANIFEST_DIR/cl/lessons"),
    include_dir!("$CARGO_MANIFEST_DIR/cl/exercises"),
];

/// A job for a lesson's kernel, and the labels that were taken out of its text.
pub struct LabelledJob {
    pub job: Job,
    pub labels: Labels,
}

/// A job for one of the kernels in `cl/lessons`, `cl/exercises` or `lessons/problems`.
pub fn built_in_job(name: &str) -> Option<Job> {
    let mut folders = BUILT_IN_FOLDERS.iter();
    let of_problem = || LESSONS.get_file(format!("{PROBLEMS_FOLDER}/{name}"));
    let file = folders
        .find_map(|folder| folder.get_file(name))
        .or_else(of_problem)?;
    let mut job = Job::default();
    job.input.name = name.into();
    // A checkout on Windows may have changed the line endings, and recordings are found by their kernel's text.
    job.input.text = file.contents_utf8()?.replace("\r\n", "\n");
    Some(job)
}

impl Lesson {
    /// The kernel of this name beside the lesson, or else the built-in one. With `cuda`, its `.cu` twin if it has one.
    pub(super) fn kernel(&self, step: usize, name: &str, cuda: bool) -> Result<LabelledJob> {
        let twin = if cuda { self.cuda_twin(name) } else { None };
        let name = twin.as_deref().unwrap_or(name);
        let mut job = if let Some(path) = self.file_beside(name) {
            let mut job = Job::default();
            job.input.name = name.into();
            job.input.text = read_text(&path)?;
            job.input.folder = path.parent().map(PathBuf::from);
            job
        } else {
            let missing = || self.step_error(step, StepMistake::MissingKernel(name.into()));
            built_in_job(name).ok_or_else(missing)?
        };
        let labels = Labels::take_from(&mut job.input.text);
        Ok(LabelledJob { job, labels })
    }

    /// Whether what a step shows is in both languages.
    pub fn has_twin(&self, step: usize) -> bool {
        let step = &self.steps[step];
        let starter = step.exercise.as_ref().map(|exercise| &*exercise.starter);
        let knob = step.scene.knob_at(Some(0));
        let chosen = knob
            .filter(KnobSetting::chooses_kernel)
            .map(|knob| knob.value);
        let name = starter.or(chosen).or(step.scene.kernel.as_deref());
        name.is_some_and(|name| self.cuda_twin(name).is_some())
    }

    /// A built-in `.cu` file is no twin of an author's own kernel that happens to have its name.
    fn cuda_twin(&self, name: &str) -> Option<String> {
        let twin = format!("{}.cu", name.strip_suffix(".cl")?);
        let is_beside = self.file_beside(&twin).is_some();
        let both_built_in = self.file_beside(name).is_none() && built_in_job(&twin).is_some();
        (is_beside || both_built_in).then_some(twin)
    }

    fn file_beside(&self, name: &str) -> Option<PathBuf> {
        let path = self.folder.as_ref()?.join(name);
        path.exists().then_some(path)
    }

    /// The job that runs `scene`, which is `step`'s own or is made from it.
    pub(super) fn job(
        &self,
        step: usize,
        scene: &Scene,
        cuda: bool,
        knob: Option<KnobSetting>,
    ) -> Result<LabelledJob> {
        let mut kernel = scene.kernel.as_deref();
        let mut values: Vec<(&str, &str)> = Vec::new();
        for (name, TomlText(value)) in &scene.set {
            values.push((name, value));
        }
        if let Some(schedule) = &scene.schedule {
            values.push(("schedule", schedule));
        }
        // The knob comes last, so that it overrides the rest.
        if let Some(knob) = knob {
            if knob.chooses_kernel() {
                kernel = Some(knob.value);
            } else {
                values.push((knob.name, knob.value));
            }
        }

        let kernel = kernel.ok_or_else(|| self.step_error(step, StepMistake::NoKernel))?;
        let LabelledJob { mut job, labels } = self.kernel(step, kernel, cuda)?;
        job.request.launches.extend(scene.launch.clone());
        scene.machine().apply_to(&mut job);
        for (name, value) in values {
            job =
                with_value(&job, name, value).map_err(|mistake| self.step_error(step, mistake))?;
        }
        Ok(LabelledJob { job, labels })
    }
}

fn with_value(job: &Job, name: &str, value: &str) -> Result<Job, StepMistake> {
    // The engine learns what a name is by planning the launch, which takes long at the sizes that are timed.
    if let Some(changed) = with_evident_value(job, name, value) {
        return Ok(changed);
    }
    let changed = job.with_value(name, value);
    changed.map_err(|error| StepMistake::RefusedSetting {
        name: name.into(),
        value: value.into(),
        reason: error.diagnostics[0].message.clone(),
    })
}

/// `None` unless the text shows that `name` is a macro or an argument.
fn with_evident_value(job: &Job, name: &str, value: &str) -> Option<Job> {
    let is_macro = job
        .input
        .text
        .lines()
        .any(|line| line.strip_prefix("#ifndef ") == Some(name));
    let is_argument = job
        .request
        .launches
        .iter()
        .any(|launch| launch.contains(&format!(", {name} = ")));
    let mut changed = job.clone();
    let setting = format!("{name}={value}");
    if is_macro {
        changed
            .input
            .defines
            .retain(|define| define.split('=').next() != Some(name));
        changed.input.defines.push(setting);
    } else if is_argument {
        changed.request.settings.push(setting);
    } else {
        return None;
    }
    Some(changed)
}
