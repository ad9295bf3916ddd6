//! `warpscope lessons`: lists the lessons, and gives an author the tools for a course.

use std::path::{Path, PathBuf};

use serde_json::json;

use super::Command;
use crate::cli::options::DeviceOptions;
use crate::cli::overwrite::OutputKind;
use crate::cli::{Status, output};
use crate::engine::DeviceJob;
use crate::exec::Toolkit;
use crate::lesson::{self, Autograder, Course, Settings};
use crate::source::{Result, count, printable};
use crate::tui;

const EXAMPLES: &str = "Examples:
  warpscope lessons new course
  warpscope lessons check course";

/// List the lessons, or make, check and pack your own
#[derive(clap::Args)]
#[command(args_conflicts_with_subcommands = true, after_help = EXAMPLES)]
pub struct Arguments {
    #[command(subcommand)]
    tool: Option<AuthoringTool>,

    /// Print the list as JSON
    #[arg(long)]
    json: bool,
}

#[derive(clap::Subcommand)]
enum AuthoringTool {
    /// Run every step, resolve every label and figure, prove each exercise, and warn of faults that it lets pass
    Check {
        /// A folder of lessons, or one lesson [default: the built-in ones]
        folder: Option<PathBuf>,
    },
    /// Make a folder with a working lesson to edit
    New { folder: PathBuf },
    /// Make the students' copy of a course, without solutions, hidden cases and speaker notes
    Pack {
        folder: PathBuf,

        /// Where to put it [default: FOLDER-students]
        #[arg(short, long, value_name = "OUT")]
        output: Option<PathBuf>,
    },
    /// Make the archive from which Gradescope builds an autograder for an exercise
    Autograder(AutograderArguments),
    /// Record and time the lessons' kernels on a GPU
    Record(RecordArguments),
}

#[derive(clap::Args)]
struct AutograderArguments {
    /// A lesson's or a problem's name, or the path of a lesson's file
    lesson: String,

    /// Which exercise, if the lesson has several
    #[arg(long, value_name = "N", default_value_t = 1)]
    exercise: usize,

    /// The seed that every submission is marked with [default: a fresh one]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,

    /// A build of warpscope for x86-64 Linux [default: this one]
    #[arg(long, value_name = "FILE")]
    binary: Option<PathBuf>,

    /// Where to put it
    #[arg(short, long, value_name = "OUT", default_value = "autograder.zip")]
    output: PathBuf,
}

#[derive(clap::Args)]
struct RecordArguments {
    /// Where to write: `assets/recordings`, or `recordings` inside a course of your own
    folder: PathBuf,

    /// A folder of lessons [default: the built-in ones]
    #[arg(long, value_name = "FOLDER")]
    course: Option<PathBuf>,

    /// Make only those that the folder lacks
    #[arg(long)]
    missing: bool,

    /// The device for steps that show a CPU
    #[arg(long, value_name = "DEVICE", default_value = "cpu")]
    #[arg(help_heading = DeviceOptions::HEADING)]
    cpu: String,

    #[command(flatten)]
    device: DeviceOptions,
}

impl Command for Arguments {
    const NAME: &str = "lessons";

    fn run(self) -> Result<Status> {
        match self.tool {
            None if self.json => list_as_json(&open_course(None)?)?,
            None => list(&open_course(None)?)?,
            Some(AuthoringTool::Check { folder }) => return check(&open_course(folder)?),
            Some(AuthoringTool::New { folder }) => scaffold(&folder)?,
            Some(AuthoringTool::Pack { folder, output }) => pack(&folder, output)?,
            Some(AuthoringTool::Autograder(arguments)) => make_autograder(arguments)?,
            Some(AuthoringTool::Record(arguments)) => record(arguments)?,
        }
        Ok(Status::Success)
    }
}

/// With no path, the built-in lessons without the problems.
fn open_course(path: Option<PathBuf>) -> Result<Course> {
    if let Some(path) = path {
        return Course::at(&path);
    }
    let mut course = Course::built_in()?;
    course.lessons.retain(|lesson| !lesson.is_problem);
    Ok(course)
}

fn list(course: &Course) -> Result<()> {
    output::data(|out| {
        for lesson in &course.lessons {
            let number = lesson.number;
            let line = format!("{number:>2}  {:<16} {}", lesson.id, lesson.question);
            writeln!(out, "{}", printable(&line))?;
        }
        Ok(())
    })
}

fn list_as_json(course: &Course) -> Result<()> {
    let mut lessons = Vec::new();
    for lesson in &course.lessons {
        lessons.push(json!({
            "id": lesson.id,
            "number": lesson.number,
            "title": lesson.title,
            "question": lesson.question,
            "steps": lesson.steps.len(),
        }));
    }
    output::json(&json!({"lessons": lessons}))
}

fn scaffold(folder: &Path) -> Result<()> {
    let written = lesson::scaffold(folder)?;
    let name = folder.display();
    let hint = format!("Open it with `warpscope lesson {name}`. It reloads when you save.");
    output::message(&printable(&hint));
    list_files(&written)
}

fn pack(folder: &Path, destination: Option<PathBuf>) -> Result<()> {
    let destination = destination.unwrap_or_else(|| {
        // A path such as `.` or `course/` has no last name to add to until it is made canonical.
        let folder = folder.canonicalize().unwrap_or(folder.into());
        format!("{}-students", folder.display()).into()
    });
    let written = lesson::pack(folder, &destination)?;
    list_files(&written)
}

fn make_autograder(arguments: AutograderArguments) -> Result<()> {
    OutputKind::Autograder.check(&arguments.output)?;
    let (course, lesson) = Course::find_one(&arguments.lesson)?;
    let seed = arguments.seed.unwrap_or_else(lesson::fresh_seed);
    // An exercise that cannot be marked is found now, and not by the first student.
    let grader = lesson.grader(lesson.exercise(arguments.exercise)?, seed)?;
    let binary = arguments.binary.or_else(|| std::env::current_exe().ok());
    let autograder = Autograder {
        course: &course,
        lesson: &lesson,
        exercise: arguments.exercise,
        seed,
        binary: &binary.unwrap_or_default(),
    };
    autograder.write(&arguments.output)?;
    if !grader.has_hidden_cases() {
        output::note(
            "no case is hidden, so a student who resubmits can learn every input from the feedback",
        );
    }
    output::message(&format!("It marks as `grade --seed {seed}` does."));
    list_files(&[arguments.output])
}

fn list_files(paths: &[PathBuf]) -> Result<()> {
    output::data(|out| {
        for path in paths {
            writeln!(out, "{}", printable(&path.display().to_string()))?;
        }
        Ok(())
    })
}

fn record(arguments: RecordArguments) -> Result<()> {
    let course = open_course(arguments.course)?;
    let gpu = arguments.device.requested_or_auto();
    let cpu = DeviceJob {
        name: arguments.cpu,
        ..gpu.clone()
    };
    let replaces_existing = !arguments.missing;
    course.record(&gpu, &cpu, &arguments.folder, replaces_existing, |name| {
        output::message(&printable(name))
    })?;
    Ok(())
}

fn check(course: &Course) -> Result<Status> {
    let mut all_passed = true;
    for (index, lesson) in course.lessons.iter().enumerate() {
        let mut verdict = "ok";
        for step in 0..lesson.steps.len() {
            if let Err(error) = check_step(course, index, step) {
                output::error(&error);
                verdict = "FAILED";
                all_passed = false;
            }
        }
        let id = printable(&lesson.id);
        let steps = count(lesson.steps.len() as u64, "step");
        output::text(&format!("{verdict:<7}{id} ({steps})"))?;
    }
    Ok(Status::success_if(all_passed))
}

/// Checks one step of the lesson at `index`, in both dialects.
fn check_step(course: &Course, index: usize, step: usize) -> Result<()> {
    let lesson = &course.lessons[index];
    // A whole program has no twin, and proving one takes a compiler.
    if lesson.steps[step].is_program_exercise() {
        if Toolkit::open().is_err() {
            output::note("there is no C++ compiler, so a whole program's exercise is not proved");
            return Ok(());
        }
        return lesson.prove_exercise(step, false);
    }
    for cuda in [false, true] {
        if lesson.steps[step].exercise.is_some() {
            lesson.prove_exercise(step, cuda)?;
        } else {
            check_step_fits(course, index, step, cuda)?;
        }
    }
    if lesson.steps[step].exercise.is_some() {
        for warning in lesson.uncaught_faults(step)? {
            output::warning(warning);
        }
    }
    Ok(())
}

/// Runs a step at each position of its knob, and fails if it is ever too tall for the smallest screen.
fn check_step_fits(course: &Course, index: usize, step: usize, cuda: bool) -> Result<()> {
    let lesson = &course.lessons[index];
    let knob = lesson.steps[step].scene.knob.as_ref();
    let positions = knob.map_or(1, |knob| knob.values.len());
    for position in 0..positions {
        let settings = Settings {
            cuda,
            knob: Some(position),
        };
        let stage = lesson.stage(step, settings)?;
        let excess_rows = tui::excess_rows(course, index, step, stage)?;
        if excess_rows > 0 {
            let rows = count(excess_rows as u64, "row");
            let cause = format!(
                "this step is {rows} too tall for 80 × 24: shorten it, or show fewer panes"
            );
            return Err(lesson.mistake(step, cause));
        }
    }
    Ok(())
}
