//! The flags of the commands that take over the terminal, and how those commands start the scope.

use std::io::{self, IsTerminal};

use crate::engine::Job;
use crate::lesson::{Course, Progress};
use crate::source::{Error, Result};
use crate::tui::{self, App, Theme};

#[derive(clap::Args)]
pub struct ScreenOptions {
    /// For a projector: large lanes, high contrast, PgDn and PgUp for everything, and no saved progress
    #[arg(long)]
    pub present: bool,

    /// Draw with ASCII characters only
    #[arg(long)]
    ascii: bool,
}

impl ScreenOptions {
    /// The learner's saved progress. A presentation neither reads nor saves any.
    fn progress(&self) -> Progress {
        if self.present {
            Progress::default()
        } else {
            Progress::load()
        }
    }

    /// The scope at its menu. `flags` is a job with no file, and `cuda` shows the lessons' kernels in CUDA.
    pub fn app(&self, course: Course, flags: Job, cuda: bool) -> Result<App> {
        // Connecting may ask for a password, which it can do only before the scope has the terminal.
        if let Some(device) = &flags.device
            && device.host.is_remote()
        {
            device.host.list()?;
        }
        let mut progress = self.progress();
        progress.record.cuda |= cuda;
        App::new(course, flags, progress, self.present)
    }

    /// Gives the terminal to `app` until the user quits.
    pub fn show(&self, app: App) -> Result<()> {
        tui::run(app, Theme::detect(self.ascii, self.present))
    }
}

/// Fails if there is no terminal. `remedy` names a command that needs none.
pub fn require_terminal(remedy: &str) -> Result<()> {
    let cause = if !io::stdout().is_terminal() {
        "the scope needs a terminal, and this is not one"
    } else if tui::is_dumb_terminal() {
        "the scope needs a terminal that can move its cursor, and `TERM` is `dumb`"
    } else {
        return Ok(());
    };
    Err(Error::new(cause, remedy))
}
