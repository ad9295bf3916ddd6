//! `warpscope grade`: marks solutions to a lesson's exercise.

use std::cmp::Reverse;
use std::path::PathBuf;
use std::sync::Arc;

use rayon::ThreadPoolBuilder;
use rayon::prelude::*;
use serde_json::json;

use super::Command;
use crate::cli::overwrite::OutputKind;
use crate::cli::report::marks::{self, gradescope};
use crate::cli::submissions::{Submission, is_missing};
use crate::cli::{Status, output};
use crate::engine;
use crate::lesson::{Course, Grader, Lesson, Mark, Progress, fresh_seed};
use crate::source::{Error, Result, write_whole};

/// How many of the files in one student's folder are marked, of which the best counts.
const MOST_FILES_OF_ONE_STUDENT: usize = 4;

const EXAMPLES: &str = "Examples:
  warpscope grade transpose mine.cu
  warpscope grade barriers submissions/ --csv marks.csv";

/// Mark solutions to a problem, or to a lesson's exercise
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// A problem's name, a lesson's number or name, or the path of a lesson's file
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

    /// Also write Gradescope's results.json, for one student's file or folder
    #[arg(long, value_name = "OUT")]
    gradescope: Option<PathBuf>,
}

impl Command for Arguments {
    const NAME: &str = "grade";

    fn run(self) -> Result<Status> {
        if let Some(path) = &self.csv {
            OutputKind::Marks.check(path)?;
        }
        if let Some(path) = &self.gradescope {
            OutputKind::GradescopeResults.check(path)?;
        }
        let outcome = self.grade();
        // With no results, Gradescope tells the student only that the autograder failed.
        if let (Err(error), Some(path)) = (&outcome, &self.gradescope) {
            write_whole(path, gradescope::of_error(error).to_string().as_bytes())?;
        }
        let Grading {
            lesson,
            marks,
            seed,
        } = outcome?;
        self.report(&lesson, &marks, seed)?;
        Ok(Status::success_if(marks.iter().all(Mark::passed)))
    }
}

struct Grading {
    lesson: Arc<Lesson>,
    marks: Vec<Mark>,
    seed: u64,
}

impl Arguments {
    fn grade(&self) -> Result<Grading> {
        let (_, lesson) = Course::find_one(&self.lesson)?;
        let mut submissions = self.submissions()?;
        let number = self
            .exercise
            .or_else(|| infer_exercise(&lesson, &submissions));
        let step = lesson.exercise(number.unwrap_or(1))?;
        if self.gradescope.is_some() {
            submissions = likeliest(submissions, &lesson, step);
        }

        let seed = self.seed.unwrap_or_else(fresh_seed);
        let grader = Arc::new(lesson.grader(step, seed)?);
        let mut marks = mark_all(&grader, &submissions)?;
        if let [mark] = &marks[..]
            && self.is_learners_own(&lesson)
            && mark.passed()
        {
            Progress::load().record_solved(&lesson, step, mark.microseconds());
        }
        if self.gradescope.is_some() {
            marks.sort_by_key(|mark| Reverse(mark.points));
            marks.truncate(1);
        }
        Ok(Grading {
            lesson,
            marks,
            seed,
        })
    }

    /// An instructor's marking, with a seed or a report, is no progress of theirs.
    fn is_learners_own(&self, lesson: &Lesson) -> bool {
        let is_for_a_class = self.seed.is_some() || self.csv.is_some() || self.gradescope.is_some();
        lesson.is_problem && !is_for_a_class
    }

    /// Never empty.
    fn submissions(&self) -> Result<Vec<Submission>> {
        if self.gradescope.is_some() {
            let [path] = &self.files[..] else {
                return Err(Error::new(
                    "a results.json is for one submission",
                    "name one file or one student's folder, or use `--csv` for a class",
                ));
            };
            return Ok(Submission::of_one_student(path));
        }
        if let Some(missing) = self.files.iter().find(|path| is_missing(path)) {
            return Err(Error::new(
                format!("there is no `{}`", missing.display()),
                "check the name",
            ));
        }
        let submissions = Submission::of_class(&self.files);
        if submissions.is_empty() {
            return Err(Error::new(
                "there is nothing to grade",
                "name files, or a folder that holds .cl or .cu files",
            ));
        }
        Ok(submissions)
    }

    fn report(&self, lesson: &Lesson, marks: &[Mark], seed: u64) -> Result<()> {
        if let Some(path) = &self.gradescope {
            let results = gradescope::of_mark(&marks[0], seed);
            write_whole(path, results.to_string().as_bytes())?;
        }
        if let Some(path) = &self.csv {
            let csv = marks::to_csv(marks, seed).map_err(|_| Error::own_bug())?;
            write_whole(path, &csv)?;
        }
        if self.json {
            output::json(&json!({"lesson": lesson.id, "seed": seed, "submissions": marks}))
        } else {
            output::data(|out| marks::write_text(out, marks, seed))
        }
    }
}

/// Of one student's files, those that have the exercise's kernel, or failing that any.
fn likeliest(mut files: Vec<Submission>, lesson: &Lesson, step: usize) -> Vec<Submission> {
    if files.len() == 1 {
        return files;
    }
    // A student may upload the whole pack, whose reference is right but is not theirs.
    let reference = lesson.steps[step]
        .exercise
        .as_ref()
        .and_then(|exercise| exercise.reference.as_ref());
    let is_own = |file: &Submission| reference.is_none_or(|name| !file.path.ends_with(name));
    if files.iter().any(is_own) {
        files.retain(is_own);
    }
    let has_kernel = |file: &Submission| {
        let input = file.read();
        input.is_ok_and(|input| lesson.has_kernel_of(step, &input.text))
    };
    if files.iter().any(has_kernel) {
        files.retain(has_kernel);
    }
    files.truncate(MOST_FILES_OF_ONE_STUDENT);
    files
}

/// The number of the exercise whose kernel is the first that a file has.
fn infer_exercise(lesson: &Lesson, submissions: &[Submission]) -> Option<usize> {
    // Standard input is left out, because it can be read only once.
    let mut files = submissions.iter().filter(|each| each.path.is_file());
    files.find_map(|file| lesson.exercise_of(&file.read().ok()?.text))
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
