//! Runs the event loop in the terminal, and gives the terminal back however the program ends.

use std::io::{self, IsTerminal, Stdout};
use std::time::{Duration, Instant};
use std::{env, panic, thread};

use crossterm::event::{Event, MouseEventKind};
use ratatui::Terminal;
use ratatui::backend::CrosstermBackend;

use super::app::{App, TerminalRequest};
use super::burst::Events;
#[cfg(unix)]
use super::signals::{self, JobControl};
use super::theme::Theme;
use super::{external_editor, terminal_modes};
use crate::source::{Error, Result};

type Screen = Terminal<CrosstermBackend<Stdout>>;

pub fn has_terminal() -> bool {
    io::stdout().is_terminal() && !is_dumb_terminal()
}

/// terminfo's `dumb` has no escape sequences.
pub fn is_dumb_terminal() -> bool {
    env::var_os("TERM").is_some_and(|name| name == "dumb")
}

pub fn run(mut app: App, theme: Theme) -> Result<()> {
    app.ui.is_ascii = theme.is_ascii;
    app.ui.medium = theme.medium();
    give_back_on_panic();
    let outcome = event_loop(&mut app, theme);
    terminal_modes::give_back();
    // Quitting saves an edit, and may have had to put it somewhere that the learner must be told of.
    if let Some(message) = &app.ui.message {
        eprintln!("{}", crate::source::printable(message));
    }
    outcome.map_err(|cause| {
        Error::new(
            format!("the terminal failed: {cause}"),
            "use another terminal, or `warpscope trace FILE`",
        )
    })
}

fn event_loop(app: &mut App, theme: Theme) -> io::Result<()> {
    #[cfg(unix)]
    let job_control = JobControl::start()?;
    #[cfg(windows)]
    signal_hook::flag::register_conditional_default(
        signal_hook::consts::SIGINT,
        external_editor::IS_INTERRUPTIBLE.clone(),
    )?;
    let mut events = Events::default();
    terminal_modes::take()?;
    let mut screen = blank_screen()?;
    let mut is_stale = true;
    loop {
        #[cfg(unix)]
        if job_control.has_resumed() {
            screen = blank_screen()?;
            is_stale = true;
        }
        is_stale |= app.tick(Instant::now());
        // Keys that are already waiting come first, so that a held key never lags.
        if is_stale && !events.poll(Duration::ZERO)? {
            screen.draw(|frame| {
                app.draw(frame.buffer_mut());
                theme.apply(frame.buffer_mut());
            })?;
            is_stale = false;
        }
        if let Some(wait) = app.until_tick(Instant::now())
            && !events.poll(wait)?
        {
            continue;
        }
        let event = events.read()?;
        is_stale |= !is_hover(&event);
        let Some(request) = app.handle(event) else {
            continue;
        };
        terminal_modes::give_back();
        match request {
            TerminalRequest::Quit => return Ok(()),
            TerminalRequest::Suspend => {
                #[cfg(unix)]
                signals::suspend()?;
            }
            TerminalRequest::Edit(path) => {
                if let Err(failure) = external_editor::edit(&path) {
                    app.ui.say(failure.to_string());
                }
            }
        }
        terminal_modes::take()?;
        screen = blank_screen()?;
    }
}

/// A screen draws only what has changed since its last frame, so one that has been wiped must be replaced.
fn blank_screen() -> io::Result<Screen> {
    Terminal::new(CrosstermBackend::new(io::stdout()))
}

fn is_hover(event: &Event) -> bool {
    matches!(event, Event::Mouse(mouse) if mouse.kind == MouseEventKind::Moved)
}

/// A panic on another thread is reported by the screen that waits for that thread, which must stay up.
fn give_back_on_panic() {
    let report = panic::take_hook();
    let drawing_thread = thread::current().id();
    panic::set_hook(Box::new(move |panic| {
        if thread::current().id() == drawing_thread {
            terminal_modes::give_back();
            report(panic);
        }
    }));
}
