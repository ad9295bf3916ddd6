//! `warpscope lessons`

use std::path::PathBuf;

use super::options::DeviceOptions;
use super::{Status, output};
use crate::engine::DeviceJob;
use crate::lesson::{self, Course, Settings};
use crate::source::{Error, Result, count, printable};

#[derive(clap::Args)]
#[command(args_conflicts_with_subcommands = true)]
pub struct Arguments {
    #[command(subcommand)]
    command: Option<Command>,
    /// Print the list as JSON
    #[arg(long)]
    json: bool,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Run every step, resolve every label and figure, and prove that each starter fails and each solution passes
    Check {
        /// A folder of lessons, or one lesson [default: the built-in ones]
        folder: Option<PathBuf>,
    },
    /// Make a folder with a working lesson to edit
    New { folder: PathBuf },
    /// Make the students' copy of a course, without solutions and speaker notes
    Pack {
        folder: PathBuf,
        /// Where to put it [default: FOLDER-students]
        #[arg(short, long, value_name = "OUT")]
        output: Option<PathBuf>,
    },
    /// Record and time the lessons' kernels on a GPU
    Record {
        /// Where to write: `assets/recordings`, or `recordings` inside a course of your own
        folder: PathBuf,
        /// A folder of lessons [default: the built-in ones]
        #[arg(long, value_name = "FOLDER")]
        course: Option<PathBuf>,
        /// Make only those that the folder lacks
        #[arg(long)]
        missing: bool,
        /// The device for steps that show a CPU
        #[arg(
            long,
            value_name = "DEVICE",
            default_value = "cpu",
            help_heading = "Device"
        )]
        cpu: String,
        #[command(flatten)]
        device: DeviceOptions,
    },
}

pub fn run(arguments: Arguments) -> Result<Status> {
    let course =
        |path: Option<PathBuf>| path.map_or_else(Course::built_in, |path| Course::at(&path));
    let written = match arguments.command {
        None => return list(&Course::built_in()?, arguments.json),
        Some(Command::Check { folder }) => return check(&course(folder)?),
        Some(Command::New { folder }) => {
            let written = lesson::scaffold(&folder)?;
            output::message(&printable(&format!(
                "Open it with `warpscope lesson {}`. It reloads when you save.",
                folder.display()
            )));
            written
        }
        Some(Command::Pack { folder, output }) => {
            let beside = || {
                format!(
                    "{}-students",
                    folder.canonicalize().unwrap_or(folder.clone()).display()
                )
                .into()
            };
            lesson::pack(&folder, &output.unwrap_or_else(beside))?
        }
        Some(Command::Record {
            folder,
            course: path,
            missing,
            cpu,
            device,
        }) => {
            let gpu = device.job_or_auto();
            course(path)?.record(
                &gpu,
                &DeviceJob {
                    name: cpu,
                    ..gpu.clone()
                },
                &folder,
                !missing,
                |name| output::message(&printable(name)),
            )?;
            Vec::new()
        }
    };
    output::data(|out| {
        written
            .iter()
            .try_for_each(|path| writeln!(out, "{}", printable(&path.display().to_string())))
    })
    .map(|()| Status::Fine)
}

fn list(course: &Course, json: bool) -> Result<Status> {
    if json {
        let rows = course.lessons.iter().map(|lesson| serde_json::json!({"id": lesson.id, "number": lesson.number, "title": lesson.title, "question": lesson.question, "steps": lesson.steps.len()}));
        output::json(&serde_json::json!({"lessons": rows.collect::<Vec<_>>()}))?;
    } else {
        let mut rows = course.lessons.iter().map(|lesson| {
            format!(
                "{:>2}  {:<16} {}",
                lesson.number, lesson.id, lesson.question
            )
        });
        output::data(|out| rows.try_for_each(|row| writeln!(out, "{}", printable(&row))))?;
    }
    Ok(Status::Fine)
}

fn check_step(course: &Course, index: usize, step: usize) -> Result<()> {
    let lesson = &course.lessons[index];
    for cuda in [false, true] {
        if lesson.steps[step].exercise.is_some() {
            lesson.prove_exercise(step, cuda)?;
            continue;
        }
        for knob in 0..lesson.steps[step]
            .scene
            .knob
            .as_ref()
            .map_or(1, |knob| knob.values.len())
        {
            let stage = lesson.stage(
                step,
                Settings {
                    cuda,
                    knob: Some(knob),
                },
            )?;
            if let rows @ 1.. = crate::tui::overflow(course, index, step, stage) {
                return Err(lesson.mistake(
                    step,
                    format!(
                        "this step is {} too tall for 80 × 24: shorten it, or show fewer panes",
                        count(rows as u64, "row")
                    ),
                ));
            }
        }
    }
    Ok(())
}

fn check(course: &Course) -> Result<Status> {
    let mut status = Status::Fine;
    for (index, lesson) in course.lessons.iter().enumerate() {
        let errors: Vec<Error> = (0..lesson.steps.len())
            .filter_map(|step| check_step(course, index, step).err())
            .collect();
        errors
            .iter()
            .for_each(|error| output::message(&error.render(output::stderr_has_colour())));
        let verdict = if errors.is_empty() { "ok" } else { "FAILED" };
        output::data(|out| {
            writeln!(
                out,
                "{verdict:<7}{} ({})",
                printable(&lesson.id),
                count(lesson.steps.len() as u64, "step")
            )
        })?;
        status = if errors.is_empty() {
            status
        } else {
            Status::Faulty
        };
    }
    Ok(status)
}
