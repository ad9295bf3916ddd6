//! Runs the real binary, as a user would.

pub mod generator;
pub mod terminal;

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use serde_json::Value;

pub const BINARY: &str = env!("CARGO_BIN_EXE_warpscope");

/// `WARPSCOPE_BINARY` names another, for running these tests on a machine that has no cargo.
fn binary() -> Command {
    Command::new(std::env::var("WARPSCOPE_BINARY").unwrap_or(BINARY.into()))
}

pub struct Ran {
    pub status: i32,
    pub out: String,
    pub err: String,
}

impl Ran {
    #[track_caller]
    pub fn exits(self, status: i32) -> Ran {
        assert_eq!(
            self.status, status,
            "stdout: {:.600}\nstderr: {}",
            self.out, self.err
        );
        self
    }

    #[track_caller]
    pub fn says(self, words: &str) -> Ran {
        assert!(
            self.err.contains(words) || self.out.contains(words),
            "no `{words}` in:\n{:.3000}\n{}",
            self.out,
            self.err
        );
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.out)
            .unwrap_or_else(|error| panic!("{error}: {}\n{}", self.out, self.err))
    }

    pub fn json_lines(&self) -> Vec<Value> {
        self.out
            .lines()
            .map(|line| serde_json::from_str(line).unwrap())
            .collect()
    }

    #[track_caller]
    pub fn buffer(&self, name: &str) -> Vec<f64> {
        let json = self.json();
        json["buffers"][name]
            .as_array()
            .unwrap_or_else(|| panic!("no {name} in {json}"))
            .iter()
            .map(|value| value.as_f64().unwrap())
            .collect()
    }
}

pub fn finish(command: &mut Command) -> Ran {
    let done = command.output().unwrap();
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
    Ran {
        status: done.status.code().unwrap_or(-1),
        out: text(&done.stdout),
        err: text(&done.stderr),
    }
}

pub fn warpscope(arguments: &[&str]) -> Ran {
    finish(binary().args(arguments))
}

/// A temporary folder in which commands run.
pub struct Folder(pub tempfile::TempDir);

impl Folder {
    pub fn with(name: &str, contents: impl AsRef<[u8]>) -> Folder {
        Folder(tempfile::tempdir().unwrap()).and(name, contents)
    }

    pub fn and(self, name: &str, contents: impl AsRef<[u8]>) -> Folder {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), contents).unwrap();
        self
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn run(&self, arguments: &[&str]) -> Ran {
        finish(binary().args(arguments).current_dir(self.0.path()))
    }
}

/// Runs `command` on a file that holds `source`. Its content tells the dialect.
pub fn on(source: &str, command: &str, flags: &[&str]) -> Ran {
    Folder::with("kernel.txt", source).run(&[&[command, "kernel.txt"], flags].concat())
}

/// The kernels in one folder of `tests/cases`.
pub fn cases(folder: &str) -> Vec<String> {
    let entries = std::fs::read_dir(
        Path::new(env!("CARGO_MANIFEST_DIR"))
            .join("tests/cases")
            .join(folder),
    )
    .unwrap();
    let mut paths: Vec<String> = entries
        .map(|entry| entry.unwrap().path().display().to_string())
        .filter(|path| !path.ends_with(".json"))
        .collect();
    paths.sort();
    assert!(!paths.is_empty());
    paths
}

pub fn case(name: &str) -> String {
    format!("{}/tests/cases/{name}", env!("CARGO_MANIFEST_DIR"))
}

/// Whether a device of this platform is here. Where `WARPSCOPE_NEED_DEVICES` is set, it must be.
pub fn has_device(name: &str) -> bool {
    static DEVICES: LazyLock<Value> = LazyLock::new(|| warpscope(&["devices", "--json"]).json());
    let platform = if name == "pocl" {
        "portable computing"
    } else {
        name
    };
    let is_here = DEVICES["devices"].as_array().unwrap().iter().any(|device| {
        device["platform"]
            .as_str()
            .unwrap()
            .to_lowercase()
            .contains(platform)
    });
    if !is_here {
        assert!(
            name == "nvidia" || std::env::var_os("WARPSCOPE_NEED_DEVICES").is_none(),
            "there is no {name} device"
        );
        // Written past the test harness, which hides what a passing test prints.
        let test = std::thread::current()
            .name()
            .unwrap_or("a test")
            .to_string();
        std::io::Write::write_all(
            &mut std::io::stderr(),
            format!("skipped {test}: no {name} device\n").as_bytes(),
        )
        .unwrap();
    }
    is_here
}
