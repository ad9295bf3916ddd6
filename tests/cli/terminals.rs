//! The scope among a shell's jobs and signals, and terminals that can do less.

#![cfg(unix)]

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;

use crate::support::Folder;
use crate::support::terminal::Terminal;

const MENU: &str = "Enter open";
const CONTROL_C: &str = "\x03";
const CONTROL_Z: &str = "\x1a";
const KERNEL: &str =
    "// launch: k<<<1, 2>>>(x = zeros(2))\n__global__ void k(int* x) { x[0] = 1; }\n";

#[track_caller]
fn stops_and_goes_on(terminal: &mut Terminal) {
    terminal.until("the shell's screen", |terminal| !terminal.is_taken_over());
    terminal.sees("Stopped").press("fg\r").sees(MENU);
    terminal.press("q");
    terminal.until("the shell's screen", |terminal| !terminal.is_taken_over());
}

#[test]
fn suspending_stops_the_script_that_started_it() {
    let mut terminal = Terminal::shell();
    terminal.sees("ready>");
    terminal.press("sh -c '\"$WARPSCOPE\"; echo script ends $?'\r");
    terminal.sees(MENU).press(CONTROL_Z);
    stops_and_goes_on(&mut terminal);
    terminal.sees("script ends 0");
}

/// The shell hears only of the script's stop, so its `fg` may come before the scope has stopped too.
#[test]
fn a_job_that_is_resumed_at_once_goes_on() {
    for _ in 0..20 {
        let mut terminal = Terminal::shell();
        let stop_file = terminal.home.path("stopped");
        terminal.sees("ready>");
        terminal.press(&format!(
            "sh -c '\"$WARPSCOPE\"; echo script ends $?'; : > {}; fg\r",
            stop_file.display()
        ));
        terminal.sees(MENU).press(CONTROL_Z);
        terminal.until("the stop", |_| stop_file.exists());
        terminal.press("q").sees("script ends 0");
    }
}

#[test]
fn a_stop_from_outside_gives_the_terminal_back() {
    let mut terminal = Terminal::shell();
    let id_file = terminal.home.argument("id");
    terminal.sees("ready>");
    terminal.press(&format!(
        "sh -c 'echo $$ > {id_file}; exec \"$WARPSCOPE\"'\r"
    ));
    let id = terminal.sees(MENU).home.read("id");
    kill(Pid::from_raw(id.trim().parse().unwrap()), Signal::SIGTSTP).unwrap();
    stops_and_goes_on(&mut terminal);
}

#[test]
fn with_no_shell_to_go_back_to_it_does_not_stop() {
    let mut terminal = Terminal::open(&[]);
    terminal.sees(MENU).press(CONTROL_Z).press("q");
    assert!(terminal.ends_cleanly().success());
}

#[test]
fn an_interrupt_in_the_users_editor_ends_only_the_editor() {
    let folder = Folder::with("k.cu", KERNEL);
    let editor = ("EDITOR", "sh -c 'echo editing; exec sleep 60'");
    let mut terminal = Terminal::open_with(&[&folder.argument("k.cu")], &[editor]);
    terminal.sees("x[0] = 1").press("E");
    terminal.sees("editing").press(CONTROL_C);
    terminal.sees("x[0] = 1").press("q");
    assert!(terminal.ends_cleanly().success());
}

#[test]
fn a_dumb_terminal_gets_no_colour_and_is_named() {
    let mut terminal = Terminal::open_with(&[], &[("TERM", "dumb")]);
    terminal.sees("`TERM` is `dumb`").sees("help:");
    assert!(!terminal.has_colour());
}
