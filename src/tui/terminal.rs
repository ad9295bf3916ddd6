//! Takes over the terminal, runs the event loop, and gives the terminal back however the program ends.

use std::io::{self, IsTerminal, Stdout};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};
use std::{env, panic, thread};

use crossterm::event::{
    self, DisableBracketedPaste, DisableMouseCapture, EnableBracketedPaste, EnableMouseCapture,
    Event, MouseEventKind,
};
use crossterm::terminal::{
    EnterAlternateScreen, LeaveAlternateScreen, disable_raw_mode, enable_raw_mode,
};
use crossterm::{cursor, execute};
use ratatui::Terminal;
use ratatui::backend::CrosstermBackend;

use super::app::{App, TerminalRequest};
use super::external_editor;
use super::theme::Theme;
use crate::source::{Error, Result};

/// A signal, a panic and the event loop may each give the terminal back, and only the first of them must.
static IS_TAKEN: AtomicBool = AtomicBool::new(false);

pub fn has_terminal() -> bool {
    let is_dumb = env::var("TERM").is_ok_and(|term| term == "dumb");
    io::stdout().is_terminal() && !is_dumb
}

pub fn run(mut app: App, theme: Theme) -> Result<()> {
    app.ui.is_ascii = theme.is_ascii;
    app.ui.medium = theme.medium();
    give_back_on_panic();
    let outcome = event_loop(&mut app, theme);
    give_back();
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
    give_back_on_signal()?;
    let mut terminal = take()?;
    let mut is_stale = true;
    loop {
        is_stale |= app.tick(Instant::now());
        // Keys that are already waiting come first, so that a held key never lags.
        if is_stale && !event::poll(Duration::ZERO)? {
            terminal.draw(|frame| {
                app.draw(frame.buffer_mut());
                theme.apply(frame.buffer_mut());
            })?;
            is_stale = false;
        }
        if let Some(wait) = app.until_tick(Instant::now())
            && !event::poll(wait)?
        {
            continue;
        }
        let event = event::read()?;
        is_stale |= !is_hover(&event);
        let Some(request) = app.handle(event) else {
            continue;
        };
        give_back();
        match request {
            TerminalRequest::Quit => return Ok(()),
            TerminalRequest::Suspend => {
                #[cfg(unix)]
                signal_hook::low_level::raise(signal_hook::consts::SIGTSTP)?;
            }
            TerminalRequest::Edit(path) => {
                if let Err(failure) = external_editor::edit(&path) {
                    app.ui.say(failure.to_string());
                }
            }
        }
        // The old one remembers a screen that is gone, and shows the cursor when it is dropped.
        drop(terminal);
        terminal = take()?;
    }
}

fn is_hover(event: &Event) -> bool {
    matches!(event, Event::Mouse(mouse) if mouse.kind == MouseEventKind::Moved)
}

fn take() -> io::Result<Terminal<CrosstermBackend<Stdout>>> {
    IS_TAKEN.store(true, Ordering::SeqCst);
    enable_raw_mode()?;
    execute!(io::stdout(), EnterAlternateScreen, cursor::Hide)?;
    // A console that lacks these loses only pasting and the mouse.
    let _ = execute!(io::stdout(), EnableBracketedPaste);
    let _ = execute!(io::stdout(), EnableMouseCapture);
    Terminal::new(CrosstermBackend::new(io::stdout()))
}

/// Each step is tried whatever became of the last, since there is nobody left to tell of a failure.
fn give_back() {
    if IS_TAKEN.swap(false, Ordering::SeqCst) {
        let _ = execute!(io::stdout(), DisableMouseCapture);
        let _ = execute!(io::stdout(), DisableBracketedPaste);
        let _ = execute!(io::stdout(), LeaveAlternateScreen, cursor::Show);
        let _ = disable_raw_mode();
    }
}

/// A panic on another thread is reported by the screen that waits for that thread, which must stay up.
fn give_back_on_panic() {
    let report = panic::take_hook();
    let drawing_thread = thread::current().id();
    panic::set_hook(Box::new(move |panic| {
        if thread::current().id() == drawing_thread {
            give_back();
            report(panic);
        }
    }));
}

#[cfg(unix)]
fn give_back_on_signal() -> io::Result<()> {
    use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM};
    use signal_hook::iterator::Signals;
    use signal_hook::low_level::emulate_default_handler;

    let mut signals = Signals::new([SIGHUP, SIGINT, SIGQUIT, SIGTERM])?;
    thread::spawn(move || {
        for signal in &mut signals {
            // Held to the end, so that no frame is drawn over the shell.
            let _output = io::stdout().lock();
            give_back();
            let _ = emulate_default_handler(signal);
        }
    });
    Ok(())
}
