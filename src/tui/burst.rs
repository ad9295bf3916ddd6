//! Reads the terminal's events. Windows delivers pasted text as keys, so there a burst of keys becomes one paste.

use std::collections::VecDeque;
use std::io;
use std::time::Duration;

use crossterm::event::{self, Event, KeyCode, KeyEvent, KeyEventKind, KeyModifiers};

/// Nobody types this many characters while one frame is drawn.
const LEAST_PASTED_CHARS: usize = 8;
/// A console hands over a long paste in pieces, with shorter pauses than this between them.
const PAUSE_IN_PASTE: Duration = Duration::from_millis(25);
/// The reader that macOS needs does not look at the terminal at all when it is given no time.
const SHORTEST_WAIT: Duration = Duration::from_micros(100);

#[derive(Default)]
pub struct Events {
    waiting: VecDeque<Event>,
}

impl Events {
    /// Whether an event comes within `wait`.
    pub fn poll(&self, wait: Duration) -> io::Result<bool> {
        Ok(!self.waiting.is_empty() || event::poll(wait.max(SHORTEST_WAIT))?)
    }

    pub fn read(&mut self) -> io::Result<Event> {
        if let Some(event) = self.waiting.pop_front() {
            return Ok(event);
        }
        let first = event::read()?;
        if !cfg!(windows) || typed(&first).is_none() {
            return Ok(first);
        }
        let burst = read_burst(first)?;
        if let Some(text) = pasted_text(&burst) {
            return Ok(Event::Paste(text));
        }
        self.waiting = burst.into();
        self.read()
    }
}

fn read_burst(first: Event) -> io::Result<Vec<Event>> {
    let mut burst = vec![first];
    let mut chars = 1;
    loop {
        // A key that comes alone is not held up.
        let wait = if chars > 1 {
            PAUSE_IN_PASTE
        } else {
            Duration::ZERO
        };
        if !event::poll(wait)? {
            return Ok(burst);
        }
        let event = event::read()?;
        // A held key repeats for as long as it is held, and must take effect meanwhile.
        let is_repeat = chars == 1 && typed(&event) == typed(&burst[0]);
        chars += usize::from(typed(&event).is_some() && !is_repeat);
        burst.push(event);
    }
}

/// The character that an event puts in a text.
fn typed(event: &Event) -> Option<char> {
    let Event::Key(KeyEvent {
        code,
        modifiers,
        kind: KeyEventKind::Press,
        ..
    }) = event
    else {
        return None;
    };
    // Ctrl and Alt together are AltGr, which makes characters. Either alone makes a command.
    let is_command =
        modifiers.contains(KeyModifiers::CONTROL) != modifiers.contains(KeyModifiers::ALT);
    match code {
        KeyCode::Char(character) if !is_command => Some(*character),
        KeyCode::Enter => Some('\n'),
        KeyCode::Tab => Some('\t'),
        _ => None,
    }
}

/// `None` if the burst could be typing, or a held key.
fn pasted_text(burst: &[Event]) -> Option<String> {
    let mut text = Vec::new();
    for event in burst {
        if event.is_key_press() {
            text.push(typed(event)?);
        }
    }
    let is_one_key = text.iter().all(|&character| character == text[0]);
    (text.len() >= LEAST_PASTED_CHARS && !is_one_key).then(|| String::from_iter(text))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The events that Windows makes of a text, on a keyboard that needs AltGr for braces.
    fn keys(text: &str) -> Vec<Event> {
        let mut events = Vec::new();
        for character in text.chars() {
            let (code, modifiers) = match character {
                '\n' => (KeyCode::Enter, KeyModifiers::NONE),
                '\x1b' => (KeyCode::Esc, KeyModifiers::NONE),
                '{' | '}' => (
                    KeyCode::Char(character),
                    KeyModifiers::CONTROL | KeyModifiers::ALT,
                ),
                _ => (KeyCode::Char(character), KeyModifiers::NONE),
            };
            for kind in [KeyEventKind::Press, KeyEventKind::Release] {
                events.push(Event::Key(KeyEvent::new_with_kind(code, modifiers, kind)));
            }
        }
        events
    }

    #[test]
    fn a_burst_of_text_is_a_paste() {
        let kernel = "void k() {\n  quit();\n}";
        assert_eq!(pasted_text(&keys(kernel)).unwrap(), kernel);
    }

    #[test]
    fn quick_typing_a_held_key_and_commands_are_not() {
        for typing in ["jjk", "nnnnnnnnnnnnnnnnnnnn", "eint x = 1;\x1b"] {
            assert_eq!(pasted_text(&keys(typing)), None, "{typing}");
        }
    }
}
