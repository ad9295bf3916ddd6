//! `warpscope lessons`

use std::path::PathBuf;

use super::{Status, output};
use crate::engine::DeviceJob;
use crate::lesson::Course;
use crate::source::{Result, count, printable};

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
    /// Run every step of every lesson, and resolve every label and figure
    Check {
        /// A folder of lessons [default: the built-in ones]
        folder: Option<PathBuf>,
    },
    /// Record the built-in lessons' kernels on a GPU, as `assets/recordings` holds them
    Record {
        /// Where to write the traces
        folder: PathBuf,
        /// An index, part of the device's name, or auto
        #[arg(long, default_value = "auto")]
        device: String,
    },
}

pub fn run(arguments: Arguments) -> Result<Status> {
    match arguments.command {
        None => list(&Course::built_in()?, arguments.json),
        Some(Command::Check { folder }) => {
            check(&folder.map_or_else(Course::built_in, |folder| Course::in_folder(&folder))?)
        }
        Some(Command::Record { folder, device }) => {
            let written = Course::built_in()?.record(&DeviceJob { name: device, ..DeviceJob::default() }, &folder)?;
            output::data(|out| written.iter().try_for_each(|path| writeln!(out, "{}", path.display())))
        }
        .map(|()| Status::Fine),
    }
}

fn list(course: &Course, json: bool) -> Result<Status> {
    if json {
        let rows = course.lessons.iter().map(|lesson| serde_json::json!({"id": lesson.id, "number": lesson.number, "title": lesson.title, "question": lesson.question}));
        output::json(&serde_json::json!({"lessons": rows.collect::<Vec<_>>()}))?;
    } else {
        let mut rows =
            course.lessons.iter().map(|lesson| format!("{:>2}  {:<12} {}", lesson.number, lesson.id, lesson.question));
        output::data(|out| rows.try_for_each(|row| writeln!(out, "{}", printable(&row))))?;
    }
    Ok(Status::Fine)
}

fn check(course: &Course) -> Result<Status> {
    let mut status = Status::Fine;
    for lesson in &course.lessons {
        let errors: Vec<_> = (0..lesson.steps.len()).filter_map(|step| lesson.stage(step).err()).collect();
        errors.iter().for_each(|error| output::message(&error.render(output::stderr_has_colour())));
        let verdict = if errors.is_empty() { "ok" } else { "FAILED" };
        output::data(|out| {
            writeln!(out, "{verdict:<7}{} ({})", printable(&lesson.id), count(lesson.steps.len() as u64, "step"))
        })?;
        status = if errors.is_empty() { status } else { Status::Faulty };
    }
    Ok(status)
}
