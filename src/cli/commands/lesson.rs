//! `warpscope lesson`: opens one lesson in the scope.

use super::Command;
use crate::cli::Status;
use crate::cli::options::{DeviceOptions, ScreenOptions, require_terminal};
use crate::engine::Job;
use crate::lesson::Course;
use crate::source::Result;

const EXAMPLES: &str = "Example:
  warpscope lesson 9 --present";

/// Open one lesson
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// A lesson's number or name, the path of its file, or a folder of lessons
    #[arg(value_name = "NAME|PATH")]
    name: String,

    /// Show kernels in CUDA
    #[arg(long)]
    cuda: bool,

    #[command(flatten)]
    screen: ScreenOptions,
    #[command(flatten)]
    device: DeviceOptions,
}

impl Command for Arguments {
    const NAME: &str = "lesson";

    fn run(self) -> Result<Status> {
        let (course, index) = Course::find(&self.name)?;
        require_terminal(
            "write it to a page with `warpscope export LESSON -o lesson.html`, or open it in a \
             terminal",
        )?;
        let starts_at_menu = course.is_folder_of_several() && !self.screen.present;
        let flags = Job {
            device: self.device.requested(),
            ..Job::default()
        };
        let mut app = self.screen.app(course, flags, self.cuda)?;
        if !starts_at_menu {
            app = app.at_lesson(index)?;
        }
        self.screen.show(app)?;
        Ok(Status::Success)
    }
}
