//! `warpscope grade`: marks solutions to a lesson's exercise.

use std::path::PathBuf;
use std::sync::Arc;

use rayon::ThreadPoolBuilder;
use rayon::prelude::*;
use serde_json::json;

use super::Command;
use crate::cli::report::marks;
use crate::cli::submissions::{Submission, is_missing};
use crate::cli::{Status, output};
use crate::engine;
use crate::lesson::{Course, Grader, Lesson, Mark, fresh_seed};
use crate::source::{Error, Result, write_whole};

const EXAMPLES: &str = "Example:
  warpscope grade barriers submissions/ --csv marks.csv";

/// Mark solutions to a lesson's exercise
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// A lesson's number or name, or the path of its file
    lesson: String,

    /// Solutions, or folders whose .cl and .cu files are solutions
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,

    /// Which exercise, if the lesson has several [default: the one whose kernel the first file has]
    #[arg(long, value_name = "N")]
    exercise: Option<usize>,

    /// Use the inputs and schedules of an earlier grading
    #[arg(long, value_name = "N")]
    seed: Option<u64>,

    /// Print the marks as JSON
    #[arg(long)]
    json: bool,

    /// Also write them as CSV
    #[arg(long, value_name = "OUT")]
    csv: Option<PathBuf>,

    /// Also write Gradescope's results.json, for one submission
    #[arg(long, value_name = "OUT")]
    gradescope: Option<PathBuf>,
}

impl Command for Arguments {
    const NAME: &str = "grade";

    fn run(self) -> Result<Status> {
        let (course, index) = Course::find(&self.lesson)?;
        if course.is_folder_of_several() {
            return Err(Error::new(
                format!("`{}` holds several lessons", self.lesson),
                "name the lesson's own file",
            ));
        }
        let lesson = &course.lessons[index];
        let mut submissions = Vec::new();
        for path in &self.files {
            submissions.extend(Submission::all_at(path));
        }
        let step = self.exercise_step(lesson, &submissions)?;
        self.check_submissions(&submissions)?;

        let seed = self.seed.unwrap_or_else(fresh_seed);
        let grader = Arc::new(lesson.grader(step, seed)?);
        let marks = mark_all(&grader, &submissions)?;
        self.report(lesson, &marks, seed)?;
        Ok(Status::success_if(marks.iter().all(Mark::passed)))
    }
}

impl Arguments {
    /// The step of `lesson` that holds the exercise to mark.
    fn exercise_step(&self, lesson: &Lesson, submissions: &[Submission]) -> Result<usize> {
        let number = self
            .exercise
            .or_else(|| infer_exercise(lesson, submissions))
            .unwrap_or(1);
        lesson.exercise(number).ok_or_else(|| {
            Error::new(
                format!("the lesson `{}` has no exercise {number}", lesson.id),
                "name another lesson, or leave out `--exercise`",
            )
        })
    }

    fn check_submissions(&self, submissions: &[Submission]) -> Result<()> {
        // Gradescope needs its results even if nothing was handed in, so there a missing file gets a mark of 0.
        if self.gradescope.is_none()
            && let Some(missing) = self.files.iter().find(|path| is_missing(path))
        {
            return Err(Error::new(
                format!("there is no `{}`", missing.display()),
                "check the name",
            ));
        }
        if submissions.is_empty() {
            return Err(Error::new(
                "there is nothing to grade",
                "name files, or a folder that holds .cl or .cu files",
            ));
        }
        if self.gradescope.is_some() && submissions.len() > 1 {
            return Err(Error::new(
                "a results.json is for one submission",
                "name one file, or use `--csv` for a class",
            ));
        }
        Ok(())
    }

    fn report(&self, lesson: &Lesson, marks: &[Mark], seed: u64) -> Result<()> {
        if let Some(path) = &self.csv {
            let csv = marks::to_csv(marks, seed).map_err(|_| Error::own_bug())?;
            write_whole(path, &csv)?;
        }
        if let Some(path) = &self.gradescope {
            let results = marks::to_gradescope(&marks[0], seed);
            write_whole(path, results.to_string().as_bytes())?;
        }
        if self.json {
            output::json(&json!({"lesson": lesson.id, "seed": seed, "submissions": marks}))
        } else {
            output::data(|out| marks::write_text(out, marks, seed))
        }
    }
}

/// The number of the exercise whose kernel the first readable file has.
fn infer_exercise(lesson: &Lesson, submissions: &[Submission]) -> Option<usize> {
    // Standard input is left out, because it can be read only once.
    let mut files = submissions.iter().filter(|each| each.path.is_file());
    let first = files.find_map(|file| file.read().ok())?;
    lesson.exercise_of(&first.text)
}

/// Marks one submission on each core at a time. The marks come in the order of the submissions.
fn mark_all(grader: &Arc<Grader>, submissions: &[Submission]) -> Result<Vec<Mark>> {
    // These workers wait for simulations, so they must not be the global pool's, which a simulation may need.
    let pool = ThreadPoolBuilder::new().build().map_err(|cause| {
        Error::new(
            format!("cannot start the threads that mark: {cause}"),
            "raise the limits on threads and on virtual memory",
        )
    })?;
    let one_by_one = submissions.par_iter().with_max_len(1);
    Ok(pool.install(|| one_by_one.map(|each| mark(grader, each)).collect()))
}

/// Marks on a thread of its own, so that even a panic of ours costs only this submission.
fn mark(grader: &Arc<Grader>, submission: &Submission) -> Mark {
    let thread = engine::spawn({
        let grader = Arc::clone(grader);
        let submission = submission.clone();
        move || grader.mark(&submission.name(), submission.read())
    });
    match thread.map(|thread| thread.join()) {
        Ok(Ok(mark)) => mark,
        _ => grader.mark(&submission.name(), Err(Error::own_bug())),
    }
}
