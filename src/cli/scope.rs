//! `warpscope`, `warpscope FILE` and `warpscope lesson`: the commands that take over the terminal.

use std::path::PathBuf;

use super::{KernelOptions, Status, output};
use crate::engine::Opened;
use crate::lesson::Course;
use crate::source::{Error, Result};
use crate::tui::{self, App, Theme};

#[derive(clap::Args)]
pub struct Display {
    /// Draw with ASCII characters only
    #[arg(long)]
    ascii: bool,
}

#[derive(clap::Args)]
pub struct LessonArguments {
    /// A lesson's number or name, or the path of its file
    #[arg(value_name = "NAME|PATH")]
    name: String,
    #[command(flatten)]
    display: Display,
}

pub fn run(file: Option<PathBuf>, options: KernelOptions, display: Display) -> Result<Status> {
    let theme = Theme::detect(display.ascii);
    let Some(file) = file else {
        need_terminal(
            "list the lessons with `warpscope lessons`, or print a kernel's lanes with `warpscope trace FILE`",
        )?;
        return tui::run(App::at_menu(Course::built_in()?, options.job())?, theme).map(|()| Status::Fine);
    };
    let opened = options.open(&file)?;
    need_terminal(&format!("print the lanes with `warpscope trace {}`", file.display()))?;
    let (job, trace) = match opened {
        Opened::Kernel(job) => job.explore(0).map(|trace| (Some(*job), trace))?,
        Opened::Trace(trace) => (None, *trace),
    };
    // These stay in the terminal afterwards, where a guessed launch can be copied.
    output::notes(&trace);
    output::findings(&trace);
    let status = output::status(&trace);
    tui::run(App::at_trace(job, trace)?, theme).map(|()| status)
}

pub fn lesson(arguments: LessonArguments) -> Result<Status> {
    let (course, lesson) = Course::find(&arguments.name)?;
    need_terminal("list the lessons with `warpscope lessons`, or open this one in a terminal")?;
    tui::run(App::at_lesson(course, lesson)?, Theme::detect(arguments.display.ascii)).map(|()| Status::Fine)
}

fn need_terminal(instead: &str) -> Result<()> {
    if tui::has_terminal() {
        Ok(())
    } else {
        Err(Error::new("the scope needs a terminal, and this is not one", instead))
    }
}
