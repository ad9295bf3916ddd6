//! Drives the real binary in a pseudo-terminal.

use std::io::{Read, Write};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::{Duration, Instant};

use portable_pty::{Child, CommandBuilder, ExitStatus, MasterPty, PtySize, native_pty_system};
use vt100::{Color, Parser, Screen};

use super::{BINARY, Folder};

pub const RIGHT: &str = "\x1b[C";
pub const LEFT: &str = "\x1b[D";
pub const DOWN: &str = "\x1b[B";
pub const END: &str = "\x1b[F";
/// A bare escape character could be taken for the start of the key that follows it.
pub const ESCAPE: &str = "\x1b[27u";
pub const HOME: &str = "\x1b[H";
pub const PAGE_DOWN: &str = "\x1b[6~";
pub const PAGE_UP: &str = "\x1b[5~";

const ROWS: u16 = 24;
const COLUMNS: u16 = 80;
const SCROLLBACK_ROWS: usize = 200;
/// Only a failing test waits this long.
const PATIENCE: Duration = Duration::from_secs(40);
const POLL: Duration = Duration::from_millis(5);

pub struct Terminal {
    child: Box<dyn Child + Send + Sync>,
    /// Kept open for as long as the program runs. Only Unix can ask it for the terminal's modes.
    #[cfg_attr(not(unix), expect(dead_code))]
    master: Box<dyn MasterPty + Send>,
    keyboard: Box<dyn Write + Send>,
    emulator: Arc<Mutex<Parser>>,
    /// Holds the program's progress and its workbook, unless the test names others.
    pub home: Folder,
}

impl Terminal {
    pub fn open(arguments: &[&str]) -> Terminal {
        Terminal::open_with(arguments, &[])
    }

    /// With these environment variables set.
    pub fn open_with(arguments: &[&str], variables: &[(&str, &str)]) -> Terminal {
        Terminal::start(BINARY, arguments, variables)
    }

    /// A shell with job control, in which `$WARPSCOPE` is the binary. Its prompt is `ready>`.
    #[cfg(unix)]
    pub fn shell() -> Terminal {
        let variables = [("WARPSCOPE", BINARY), ("PS1", "ready>"), ("ENV", "")];
        Terminal::start("sh", &["-i"], &variables)
    }

    fn start(program: &str, arguments: &[&str], variables: &[(&str, &str)]) -> Terminal {
        let home = Folder::with("empty", "");
        let mut command = isolated_command(program, &home);
        command.args(arguments);
        for (name, value) in variables {
            command.env(name, value);
        }
        let size = PtySize {
            rows: ROWS,
            cols: COLUMNS,
            ..PtySize::default()
        };
        let pty = native_pty_system().openpty(size).unwrap();
        Terminal {
            child: pty.slave.spawn_command(command).unwrap(),
            emulator: emulate(pty.master.try_clone_reader().unwrap()),
            keyboard: pty.master.take_writer().unwrap(),
            master: pty.master,
            home,
        }
    }

    pub fn press(&mut self, keys: &str) -> &mut Terminal {
        self.keyboard.write_all(keys.as_bytes()).unwrap();
        self
    }

    /// Sends text as a terminal does when it is pasted.
    pub fn paste(&mut self, text: &str) -> &mut Terminal {
        self.press(&format!("\x1b[200~{text}\x1b[201~"))
    }

    #[cfg(unix)]
    pub fn process_id(&self) -> u32 {
        self.child.process_id().unwrap()
    }

    fn inspect<T>(&self, look: impl FnOnce(&Screen) -> T) -> T {
        look(self.emulator.lock().unwrap().screen())
    }

    /// The text that is on the screen.
    pub fn screen(&self) -> String {
        let rows: Vec<String> = self.inspect(|screen| screen.rows(0, COLUMNS).collect());
        rows.join("\n")
    }

    pub fn has_colour(&self) -> bool {
        self.inspect(|screen| {
            let is_coloured =
                |row, column| screen.cell(row, column).unwrap().fgcolor() != Color::Default;
            (0..ROWS).any(|row| (0..COLUMNS).any(|column| is_coloured(row, column)))
        })
    }

    /// Whether the program's screen is up, and not the shell's.
    pub fn is_taken_over(&self) -> bool {
        self.inspect(Screen::alternate_screen)
    }

    /// Waits until something holds. `what` names it, in case it never does.
    #[track_caller]
    pub fn until(&mut self, what: &str, holds: impl Fn(&Terminal) -> bool) -> &mut Terminal {
        let start = Instant::now();
        while !holds(self) {
            assert!(
                start.elapsed() < PATIENCE,
                "never saw {what}:\n{}",
                self.screen()
            );
            thread::sleep(POLL);
        }
        self
    }

    #[track_caller]
    pub fn sees(&mut self, text: &str) -> &mut Terminal {
        self.until(text, |terminal| terminal.screen().contains(text))
    }

    /// Waits for text that may since have scrolled off the top.
    #[track_caller]
    pub fn has_printed(&mut self, text: &str) -> &mut Terminal {
        self.until(text, |terminal| {
            let mut screen = terminal.inspect(Screen::clone);
            (0..=SCROLLBACK_ROWS).step_by(ROWS.into()).any(|rows| {
                screen.set_scrollback(rows);
                screen.contents().contains(text)
            })
        })
    }

    /// Waits for the program to end, with the shell's screen, cursor and echo back.
    #[track_caller]
    pub fn ends_cleanly(&mut self) -> ExitStatus {
        let is_restored = |screen: &Screen| {
            !screen.alternate_screen() && !screen.hide_cursor() && !screen.bracketed_paste()
        };
        self.until("the shell's screen", |terminal| {
            terminal.inspect(is_restored)
        });
        let status = self.child.wait().unwrap();
        #[cfg(unix)]
        {
            let flags = self.master.get_termios().unwrap().local_flags;
            assert!(format!("{flags:?}").contains("ICANON"), "still in raw mode");
        }
        status
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        let _ = self.child.kill();
    }
}

/// Sets warpscope to keep its files in `home`, and to ignore the preferences of whoever runs the tests.
fn isolated_command(program: &str, home: &Folder) -> CommandBuilder {
    let mut command = CommandBuilder::new(program);
    command.env("TERM", "xterm-256color");
    command.env_remove("NO_COLOR");
    command.env_remove("VISUAL");
    command.env("XDG_DATA_HOME", home.path("data"));
    command.env("WARPSCOPE_WORKBOOK", home.path("work"));
    command
}

/// Feeds all that the program writes to a terminal emulator, from another thread.
fn emulate(mut output: Box<dyn Read + Send>) -> Arc<Mutex<Parser>> {
    let parser = Parser::new(
        ROWS.try_into().unwrap(),
        COLUMNS.try_into().unwrap(),
        SCROLLBACK_ROWS,
    );
    let emulator = Arc::new(Mutex::new(parser));
    let shared = emulator.clone();
    thread::spawn(move || {
        let mut bytes = [0; 16384];
        while let Ok(length @ 1..) = output.read(&mut bytes) {
            shared.lock().unwrap().process(&bytes[..length]);
        }
    });
    emulator
}
