//! `warpscope` and `warpscope FILE`: open the scope on the lessons, on a kernel or on a saved trace.

use std::path::{Path, PathBuf};

use super::Command;
use crate::cli::options::{KernelOptions, ScreenOptions, require_terminal};
use crate::cli::{Status, output};
use crate::engine::Opened;
use crate::lesson::Course;
use crate::source::Result;
use crate::tui::App;

const EXAMPLES: &str = "Examples:
  warpscope                          open the lessons
  warpscope kernel.cu                watch a kernel's lanes
  warpscope kernel.cl --device auto  watch them as a real device ran them
  warpscope run kernel.cl --launch 'scale<<<4, 256>>>(x = iota(1024))'";

/// See how a GPU runs a kernel: which threads run, which wait, and why.
#[derive(clap::Args)]
#[command(version, args_conflicts_with_subcommands = true, after_help = EXAMPLES)]
pub struct Arguments {
    /// A kernel, a fragment of one or a saved trace to open in the scope; `-` for standard input
    file: Option<PathBuf>,

    #[command(flatten)]
    kernel: KernelOptions,
    #[command(flatten)]
    screen: ScreenOptions,
}

impl Command for Arguments {
    const NAME: &str = "warpscope";

    fn run(self) -> Result<Status> {
        match &self.file {
            None => self.open_course(Course::built_in()?),
            Some(path) if holds_lessons(path) => self.open_course(Course::at(path)?),
            Some(path) => self.open_file(path),
        }
    }
}

impl Arguments {
    fn open_course(&self, course: Course) -> Result<Status> {
        require_terminal(
            "list the lessons with `warpscope lessons`, or print a kernel's lanes with `warpscope \
             trace FILE`",
        )?;
        self.screen.show(self.app(course)?)?;
        Ok(Status::Success)
    }

    fn open_file(&self, path: &Path) -> Result<Status> {
        let opened = self.kernel.open(path)?;
        let name = path.display();
        require_terminal(&format!("print the lanes with `warpscope trace {name}`"))?;
        let (job, trace) = match opened {
            Opened::Kernel(job) => {
                let trace = job.explore(0)?;
                (Some(*job), trace)
            }
            Opened::Trace(trace) => (None, *trace),
        };
        // These stay in the terminal after the scope closes, where a guessed launch can be copied.
        output::notes(&trace.notes);
        output::findings(&trace.findings);
        let status = Status::of_trace(&trace);
        let app = self.app(Course::built_in()?)?.at_trace(job, trace)?;
        self.screen.show(app)?;
        Ok(status)
    }

    fn app(&self, course: Course) -> Result<App> {
        let cuda = false;
        self.screen.app(course, self.kernel.job(), cuda)
    }
}

fn holds_lessons(path: &Path) -> bool {
    path.is_dir() || path.extension().is_some_and(|extension| extension == "md")
}
