//! Takes over the terminal, runs the event loop, and gives the terminal back however the program ends.

use std::io::{self, IsTerminal};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use crossterm::event::{self, DisableBracketedPaste, EnableBracketedPaste, Event, KeyEventKind};
use crossterm::terminal::{EnterAlternateScreen, LeaveAlternateScreen, disable_raw_mode, enable_raw_mode};
use crossterm::{cursor, execute};
use ratatui::Terminal;
use ratatui::backend::CrosstermBackend;

use super::app::{App, Flow};
use super::{Theme, layout};
use crate::source::{Error, Result};

static IS_TAKEN: AtomicBool = AtomicBool::new(false);

pub fn has_terminal() -> bool {
    io::stdout().is_terminal() && std::env::var("TERM").map_or(true, |term| term != "dumb")
}

fn take() -> io::Result<()> {
    IS_TAKEN.store(true, Ordering::SeqCst);
    enable_raw_mode()?;
    execute!(io::stdout(), EnterAlternateScreen, cursor::Hide)?;
    // Old Windows consoles lack it, which costs only pasting.
    let _ = execute!(io::stdout(), EnableBracketedPaste);
    Ok(())
}

fn give_back() {
    if IS_TAKEN.swap(false, Ordering::SeqCst) {
        let _ = execute!(io::stdout(), DisableBracketedPaste);
        let _ = execute!(io::stdout(), LeaveAlternateScreen, cursor::Show);
        let _ = disable_raw_mode();
    }
}

/// A panic on another thread is reported by the screen that waits for that thread, which must stay up.
fn give_back_on_panic() {
    let (report, drawing) = (std::panic::take_hook(), std::thread::current().id());
    std::panic::set_hook(Box::new(move |panic| {
        if std::thread::current().id() == drawing {
            give_back();
            report(panic);
        }
    }));
}

#[cfg(unix)]
fn give_back_on_signal() -> io::Result<()> {
    use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM};
    let mut signals = signal_hook::iterator::Signals::new([SIGHUP, SIGINT, SIGQUIT, SIGTERM])?;
    std::thread::spawn(move || {
        for signal in &mut signals {
            // Held to the end, so that no frame is drawn over the shell.
            let _output = io::stdout().lock();
            give_back();
            let _ = signal_hook::low_level::emulate_default_handler(signal);
        }
    });
    Ok(())
}

pub fn run(app: App, theme: Theme) -> Result<()> {
    give_back_on_panic();
    let outcome = event_loop(app, theme);
    give_back();
    outcome.map_err(|cause| {
        Error::new(format!("the terminal failed: {cause}"), "use another terminal, or `warpscope trace FILE`")
    })
}

fn event_loop(mut app: App, theme: Theme) -> io::Result<()> {
    #[cfg(unix)]
    give_back_on_signal()?;
    take()?;
    let mut terminal = Terminal::new(CrosstermBackend::new(io::stdout()))?;
    loop {
        app.tick(Instant::now());
        // Keys that are already waiting come first, so that a held key never lags.
        if !event::poll(Duration::ZERO)? {
            terminal.draw(|frame| {
                layout::draw(&app, frame.buffer_mut());
                theme.apply(frame.buffer_mut());
            })?;
        }
        if let Some(wait) = app.until_tick(Instant::now())
            && !event::poll(wait)?
        {
            continue;
        }
        match event::read()? {
            Event::Key(key) if key.kind != KeyEventKind::Release => match app.press(key) {
                Flow::Go => {}
                Flow::Quit => return Ok(()),
                Flow::Suspend => {
                    give_back();
                    #[cfg(unix)]
                    signal_hook::low_level::raise(signal_hook::consts::SIGTSTP)?;
                    take()?;
                    terminal = Terminal::new(CrosstermBackend::new(io::stdout()))?;
                    execute!(io::stdout(), cursor::Hide)?;
                }
            },
            Event::Paste(text) => app.paste(&text),
            _ => {}
        }
    }
}
