//! Takes over the terminal, runs the event loop, and gives the terminal back however the program ends.

use std::io::{self, IsTerminal};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use crossterm::event::{
    self, DisableBracketedPaste, DisableMouseCapture, EnableBracketedPaste, EnableMouseCapture,
    Event, MouseEvent, MouseEventKind,
};
use crossterm::terminal::{
    EnterAlternateScreen, LeaveAlternateScreen, disable_raw_mode, enable_raw_mode,
};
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
    // A console that lacks these loses only pasting and the mouse.
    let _ = execute!(io::stdout(), EnableBracketedPaste);
    let _ = execute!(io::stdout(), EnableMouseCapture);
    Ok(())
}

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
        Error::new(
            format!("the terminal failed: {cause}"),
            "use another terminal, or `warpscope trace FILE`",
        )
    })
}

fn event_loop(mut app: App, theme: Theme) -> io::Result<()> {
    #[cfg(unix)]
    give_back_on_signal()?;
    take()?;
    let mut terminal = Terminal::new(CrosstermBackend::new(io::stdout()))?;
    app.is_ascii = theme.ascii;
    let mut is_stale = true;
    loop {
        is_stale |= app.tick(Instant::now());
        // Keys that are already waiting come first, so that a held key never lags.
        if is_stale && !event::poll(Duration::ZERO)? {
            terminal.draw(|frame| {
                layout::draw(&app, frame.buffer_mut());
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
        is_stale |= !matches!(
            event,
            Event::Mouse(MouseEvent {
                kind: MouseEventKind::Moved,
                ..
            })
        );
        match app.handle(event) {
            Flow::Go => continue,
            Flow::Quit => return Ok(()),
            Flow::Suspend => {
                give_back();
                #[cfg(unix)]
                signal_hook::low_level::raise(signal_hook::consts::SIGTSTP)?;
            }
            Flow::Edit(path) => {
                give_back();
                edit(&path)
                    .err()
                    .into_iter()
                    .for_each(|sentence| app.say(sentence));
            }
        }
        take()?;
        terminal = Terminal::new(CrosstermBackend::new(io::stdout()))?;
        execute!(io::stdout(), cursor::Hide)?;
    }
}

fn edit(path: &std::path::Path) -> Result<(), String> {
    let chosen = ["VISUAL", "EDITOR"].into_iter().find_map(|name| {
        std::env::var(name)
            .ok()
            .filter(|value| !value.trim().is_empty())
    });
    let editor = chosen.unwrap_or(if cfg!(windows) { "notepad" } else { "vi" }.into());
    let words = shlex::split(&editor)
        .filter(|words| !words.is_empty() && !std::path::Path::new(&editor).is_file())
        .unwrap_or(vec![editor]);
    let file = std::path::absolute(path).unwrap_or(path.into());
    let ran = std::process::Command::new(&words[0])
        .args(&words[1..])
        .arg(file)
        .status();
    ran.map(drop).map_err(|cause| {
        format!(
            "Cannot start `{}`: {}. Set `EDITOR`, or press `e`.",
            words[0],
            cause.kind()
        )
    })
}
