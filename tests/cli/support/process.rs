//! Runs the binary, and makes assertions on how it ended.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

use super::json::number;

pub const BINARY: &str = env!("CARGO_BIN_EXE_warpscope");

/// `WARPSCOPE_BINARY` names another, for running these tests on a machine that has no cargo.
fn binary() -> Command {
    Command::new(std::env::var("WARPSCOPE_BINARY").unwrap_or(BINARY.into()))
}

/// A process that has ended.
pub struct Ran {
    /// -1 if a signal ended it.
    pub status: i32,
    pub out: String,
    pub err: String,
}

impl Ran {
    #[track_caller]
    pub fn exits(self, status: i32) -> Ran {
        let Ran { out, err, .. } = &self;
        assert_eq!(self.status, status, "stdout: {out:.600}\nstderr: {err}");
        self
    }

    /// Asserts that `words` are in standard output or standard error.
    #[track_caller]
    pub fn says(self, words: &str) -> Ran {
        let Ran { out, err, .. } = &self;
        let is_said = err.contains(words) || out.contains(words);
        assert!(is_said, "no `{words}` in:\n{out:.3000}\n{err}");
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        match serde_json::from_str(&self.out) {
            Ok(value) => value,
            Err(error) => panic!("{error}: {}\n{}", self.out, self.err),
        }
    }

    pub fn json_lines(&self) -> Vec<Value> {
        let parse = |line| serde_json::from_str(line).unwrap();
        self.out.lines().map(parse).collect()
    }

    /// The values of one buffer in the output of `run --json`.
    #[track_caller]
    pub fn buffer(&self, name: &str) -> Vec<f64> {
        let json = self.json();
        let Some(values) = json["buffers"][name].as_array() else {
            panic!("no {name} in {json}");
        };
        values.iter().map(number).collect()
    }
}

pub fn finish(command: &mut Command) -> Ran {
    let output = command.output().unwrap();
    Ran {
        status: output.status.code().unwrap_or(-1),
        out: String::from_utf8_lossy(&output.stdout).into_owned(),
        err: String::from_utf8_lossy(&output.stderr).into_owned(),
    }
}

pub fn warpscope(arguments: &[&str]) -> Ran {
    finish(binary().args(arguments))
}

/// Runs `command` on a file that holds `source`. The file's name tells no dialect, so its content must.
pub fn on(source: &str, command: &str, flags: &[&str]) -> Ran {
    let mut arguments = vec![command, "kernel.txt"];
    arguments.extend(flags);
    Folder::with("kernel.txt", source).run(&arguments)
}

/// A temporary folder in which commands run.
pub struct Folder(pub TempDir);

impl Folder {
    pub fn empty() -> Folder {
        Folder(tempfile::tempdir().unwrap())
    }

    pub fn with(name: &str, contents: impl AsRef<[u8]>) -> Folder {
        Folder::empty().and(name, contents)
    }

    pub fn and(self, name: &str, contents: impl AsRef<[u8]>) -> Folder {
        self.write(name, contents);
        self
    }

    /// Writes a file, and makes the folders that lead to it.
    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, contents).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn has(&self, name: &str) -> bool {
        self.path(name).exists()
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    /// The whole path of a file, as an argument for a command that runs elsewhere.
    pub fn argument(&self, name: &str) -> String {
        self.path(name).display().to_string()
    }

    pub fn run(&self, arguments: &[&str]) -> Ran {
        finish(binary().args(arguments).current_dir(self.0.path()))
    }

    /// Like [`Folder::run`], with the arguments written as in a shell.
    pub fn run_line(&self, line: &str) -> Ran {
        let arguments = shlex::split(line).unwrap();
        finish(binary().args(arguments).current_dir(self.0.path()))
    }
}
