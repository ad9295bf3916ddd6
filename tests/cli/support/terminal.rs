//! Drives the real binary in a pseudo-terminal.

use std::io::{Read, Write};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use portable_pty::{Child, CommandBuilder, MasterPty, PtySize, native_pty_system};

pub const RIGHT: &str = "\x1b[C";
pub const LEFT: &str = "\x1b[D";
pub const DOWN: &str = "\x1b[B";
pub const END: &str = "\x1b[F";
pub const ESCAPE: &str = "\x1b[27u";
pub const HOME: &str = "\x1b[H";
pub const PAGE_DOWN: &str = "\x1b[6~";
pub const PAGE_UP: &str = "\x1b[5~";
/// Only a failing test waits this long.
const PATIENCE: Duration = Duration::from_secs(40);

pub struct Terminal {
    pub child: Box<dyn Child + Send + Sync>,
    pub master: Box<dyn MasterPty + Send>,
    keyboard: Box<dyn Write + Send>,
    pub parser: Arc<Mutex<vt100::Parser>>,
    /// Holds its progress and its workbook, unless the test names others.
    pub home: super::Folder,
}

impl Terminal {
    pub fn open(arguments: &[&str]) -> Terminal {
        Terminal::open_with(arguments, &[])
    }

    pub fn open_with(arguments: &[&str], variables: &[(&str, &str)]) -> Terminal {
        let pair = native_pty_system()
            .openpty(PtySize {
                rows: 24,
                cols: 80,
                ..PtySize::default()
            })
            .unwrap();
        let mut command = CommandBuilder::new(super::BINARY);
        command.args(arguments);
        command.env("TERM", "xterm-256color");
        command.env_remove("NO_COLOR");
        command.env_remove("VISUAL");
        let home = super::Folder::with("empty", "");
        command.env("XDG_DATA_HOME", home.path("data"));
        command.env("WARPSCOPE_WORKBOOK", home.path("work"));
        variables
            .iter()
            .for_each(|(name, value)| command.env(name, value));
        let child = pair.slave.spawn_command(command).unwrap();
        let parser = Arc::new(Mutex::new(vt100::Parser::new(
            24.try_into().unwrap(),
            80.try_into().unwrap(),
            0,
        )));
        let (mut output, screen) = (pair.master.try_clone_reader().unwrap(), parser.clone());
        std::thread::spawn(move || {
            let mut bytes = [0; 16384];
            while let Ok(length @ 1..) = output.read(&mut bytes) {
                screen.lock().unwrap().process(&bytes[..length]);
            }
        });
        Terminal {
            child,
            keyboard: pair.master.take_writer().unwrap(),
            master: pair.master,
            parser,
            home,
        }
    }

    pub fn press(&mut self, keys: &str) -> &mut Terminal {
        self.keyboard.write_all(keys.as_bytes()).unwrap();
        self
    }

    pub fn screen(&self) -> String {
        self.parser
            .lock()
            .unwrap()
            .screen()
            .rows(0, 80)
            .collect::<Vec<_>>()
            .join("\n")
    }

    #[track_caller]
    pub fn until(&mut self, what: &str, holds: impl Fn(&Terminal) -> bool) -> &mut Terminal {
        let start = Instant::now();
        while !holds(self) {
            assert!(
                start.elapsed() < PATIENCE,
                "never saw {what}:\n{}",
                self.screen()
            );
            std::thread::sleep(Duration::from_millis(5));
        }
        self
    }

    #[track_caller]
    pub fn sees(&mut self, text: &str) -> &mut Terminal {
        self.until(text, |terminal| terminal.screen().contains(text))
    }

    /// Waits for the program to end, with the shell's screen, cursor and echo back.
    #[track_caller]
    pub fn ends_cleanly(&mut self) -> portable_pty::ExitStatus {
        self.until("the shell's screen", |terminal| {
            let parser = terminal.parser.lock().unwrap();
            !parser.screen().alternate_screen()
                && !parser.screen().hide_cursor()
                && !parser.screen().bracketed_paste()
        });
        let status = self.child.wait().unwrap();
        #[cfg(unix)]
        assert!(
            format!("{:?}", self.master.get_termios().unwrap().local_flags).contains("ICANON"),
            "still in raw mode"
        );
        status
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        let _ = self.child.kill();
    }
}
