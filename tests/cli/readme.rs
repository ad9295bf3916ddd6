//! The README's commands work as they are written, on the README's kernel.

use crate::support::terminal::Terminal;
use crate::support::{Folder, require_device};

const README: &str = include_str!("../../README.md");

/// The contents of the fenced blocks in one language.
fn code_blocks(language: &str) -> Vec<&'static str> {
    let opening = format!("```{language}\n");
    let after_openings = README.split(&opening).skip(1);
    after_openings
        .map(|text| text.split("```").next().unwrap())
        .collect()
}

/// The arguments of each `warpscope` command, in order.
fn commands() -> Vec<Vec<String>> {
    let mut commands = Vec::new();
    for line in code_blocks("sh").into_iter().flat_map(str::lines) {
        if let Some(arguments) = line.strip_prefix("warpscope") {
            commands.push(shlex::split(arguments).unwrap());
        }
    }
    commands
}

fn needs_device(arguments: &[String]) -> bool {
    arguments.iter().any(|argument| argument == "--device")
}

/// Runs the commands in one folder, so that each finds what those before it made.
fn assert_all_work(commands: &[Vec<String>]) {
    let folder = Folder::with("kernel.cu", code_blocks("cuda")[0]);
    for command in commands {
        let arguments: Vec<&str> = command.iter().map(String::as_str).collect();
        let ran = folder.run(&arguments);
        if ran.err.contains("needs a terminal") {
            assert_opens_and_quits(&folder, arguments);
        } else {
            ran.exits(0);
        }
    }
}

fn assert_opens_and_quits(folder: &Folder, arguments: Vec<&str>) {
    // The terminal does not start in the folder, so it needs the kernel's whole path.
    let kernel = folder.argument("kernel.cu");
    let locate = |argument| {
        if argument == "kernel.cu" {
            kernel.as_str()
        } else {
            argument
        }
    };
    let arguments: Vec<&str> = arguments.into_iter().map(locate).collect();
    let mut terminal = Terminal::open(&arguments);
    terminal.sees("? keys").press("q");
    assert!(terminal.ends_cleanly().success());
}

#[test]
fn the_readmes_commands_work() {
    let mut commands = commands();
    assert!(commands.len() >= 8);
    commands.retain(|arguments| !needs_device(arguments));
    assert_all_work(&commands);
}

#[test]
#[ignore = "needs PoCL"]
fn the_readmes_commands_for_a_device_work() {
    require_device("pocl");
    let mut commands = commands();
    commands.retain(|arguments| needs_device(arguments));
    assert!(!commands.is_empty());
    assert_all_work(&commands);
}
