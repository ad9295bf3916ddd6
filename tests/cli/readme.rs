//! The README's commands work as they are written, and the manual's first walk goes as it says.

use crate::support::terminal::Terminal;
use crate::support::{Folder, require_device};

const README: &str = include_str!("../../README.md");
const START: &str = include_str!("../../docs/start.md");
const HOMEWORK: &str = include_str!("../../examples/homework.cu");

/// The contents of the fenced blocks in one language.
fn code_blocks(page: &'static str, language: &str) -> Vec<&'static str> {
    let opening = format!("```{language}\n");
    let after_openings = page.split(&opening).skip(1);
    after_openings
        .map(|text| text.split("```").next().unwrap())
        .collect()
}

/// The arguments of each `warpscope` command, in order.
fn commands() -> Vec<Vec<String>> {
    let mut commands = Vec::new();
    for line in code_blocks(README, "sh").into_iter().flat_map(str::lines) {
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
    let folder = Folder::with("kernel.cu", code_blocks(README, "cuda")[0]);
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
    // `exec` needs a compiler, and the first walk tries it.
    commands.retain(|arguments| !needs_device(arguments) && arguments[0] != "exec");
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

fn patched(source: &str, diff: &str) -> String {
    let side = |sign: char| -> String {
        let lines = diff.split_inclusive('\n');
        lines.filter_map(|line| line.strip_prefix(sign)).collect()
    };
    assert!(source.contains(&side('-')), "{diff}");
    source.replace(&side('-'), &side('+'))
}

#[test]
#[ignore = "needs a C++ compiler"]
fn the_first_walk_leads_from_a_failing_homework_to_a_faster_one() {
    let run =
        |source: &str| Folder::with("homework.cu", source).run_line("exec homework.cu --profile");
    let rate = |printed: &str| -> f64 { printed.split(' ').nth(3).unwrap().parse().unwrap() };

    let mut source = HOMEWORK.to_string();
    let mut printed = Vec::new();
    for (quotation, diff) in code_blocks(START, "text")
        .into_iter()
        .zip(code_blocks(START, "diff"))
    {
        let ran = run(&source);
        printed.push(ran.out.clone());
        ran.says(quotation.trim());
        source = patched(&source, diff);
    }
    let last = run(&source).exits(0).out;
    assert!(printed[0].starts_with("FAIL") && printed[2].starts_with("PASS"));
    assert!(last.starts_with("PASS"));
    assert!(rate(&last) > 3.0 * rate(&printed[2]), "{last}");
}
