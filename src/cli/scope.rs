//! `warpscope`, `warpscope FILE` and `warpscope lesson`: the commands that take over the terminal.

use std::path::PathBuf;

use super::options::DeviceOptions;
use super::{KernelOptions, Status, output};
use crate::engine::{Job, Opened};
use crate::lesson::{Course, Progress};
use crate::source::{Error, Result};
use crate::tui::{self, App, Theme};

#[derive(clap::Args)]
pub struct Display {
    /// For a projector: large lanes, high contrast, PgDn and PgUp for everything, and no saved progress
    #[arg(long)]
    present: bool,
    /// Draw with ASCII characters only
    #[arg(long)]
    ascii: bool,
}

#[derive(clap::Args)]
pub struct LessonArguments {
    /// A lesson's number or name, the path of its file, or a folder of lessons
    #[arg(value_name = "NAME|PATH")]
    name: String,
    /// Show kernels in CUDA
    #[arg(long)]
    cuda: bool,
    #[command(flatten)]
    display: Display,
    #[command(flatten)]
    device: DeviceOptions,
}

impl Display {
    fn app(&self, course: Course, options: Job, cuda: bool) -> Result<App> {
        // A password is asked for now, while the terminal is still the user's.
        options
            .device
            .iter()
            .filter(|device| device.host.is_remote())
            .try_for_each(|device| device.host.list().map(drop))?;
        let mut progress = if self.present {
            Progress::default()
        } else {
            Progress::load()
        };
        progress.record.cuda |= cuda;
        App::new(course, options, progress, self.present)
    }

    fn run(&self, app: App) -> Result<Status> {
        tui::run(app, Theme::detect(self.ascii, self.present)).map(|()| Status::Fine)
    }
}

pub fn run(file: Option<PathBuf>, options: KernelOptions, display: Display) -> Result<Status> {
    let (options, is_course) = (options.job(), |path: &PathBuf| {
        path.is_dir() || path.extension().is_some_and(|ending| ending == "md")
    });
    let Some(file) = file.as_ref().filter(|path| !is_course(path)) else {
        let course = file.map_or_else(Course::built_in, |path| Course::at(&path))?;
        need_terminal(
            "list the lessons with `warpscope lessons`, or print a kernel's lanes with `warpscope trace FILE`",
        )?;
        return display.run(display.app(course, options, false)?);
    };
    let opened = crate::engine::open(file, options.clone())?;
    need_terminal(&format!(
        "print the lanes with `warpscope trace {}`",
        file.display()
    ))?;
    let (job, trace) = match opened {
        Opened::Kernel(job) => job.explore(0).map(|trace| (Some(*job), trace))?,
        Opened::Trace(trace) => (None, *trace),
    };
    // These stay in the terminal afterwards, where a guessed launch can be copied.
    output::notes(&trace);
    output::findings(&trace);
    let status = output::status(&trace);
    display
        .run(
            display
                .app(Course::built_in()?, options, false)?
                .at_trace(job, trace)?,
        )
        .map(|_| status)
}

pub fn lesson(arguments: LessonArguments) -> Result<Status> {
    let (course, lesson) = Course::find(&arguments.name)?;
    need_terminal(
        "write it to a page with `warpscope export LESSON -o lesson.html`, or open it in a terminal",
    )?;
    let has_menu = course.is_folder_of_several() && !arguments.display.present;
    let app = arguments.display.app(
        course,
        Job {
            device: arguments.device.job(),
            ..Job::default()
        },
        arguments.cuda,
    )?;
    arguments.display.run(if has_menu {
        app
    } else {
        app.at_lesson(lesson)?
    })
}

fn need_terminal(instead: &str) -> Result<()> {
    if tui::has_terminal() {
        Ok(())
    } else {
        Err(Error::new(
            "the scope needs a terminal, and this is not one",
            instead,
        ))
    }
}
