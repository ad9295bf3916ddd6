//! The scope and the lessons, in a pseudo-terminal of 80 × 24.

use std::fs;

use crate::support::terminal::{
    DOWN, END, ESCAPE, HOME, LEFT, PAGE_DOWN, PAGE_UP, RIGHT, Terminal,
};
use crate::support::{Folder, case, warpscope};

const ENTER: &str = "\r";
const TAB: &str = "\t";
const BACKSPACE: &str = "\x7f";
/// The footer's last hint, which shows that the screen is up and takes keys.
const READY: &str = "? keys";
/// A warp whose even lanes are active.
const EVEN: &str = "█·█·█·█·█·█·█·█·█·█·█·█·█·█·█·█·";
const KERNEL: &str = "// launch: mine<<<3, 64>>>(x = iota(192))
kernel void mine(global int* x) {
    int i = get_global_id(0);
    if (i % 2 == 0)
        x[i] = 1;
    x[i] += 2;
}";

fn path(folder: &Folder, name: &str) -> String {
    folder.path(name).display().to_string()
}

fn read(folder: &Folder, name: &str) -> String {
    fs::read_to_string(folder.path(name)).unwrap()
}

/// Opens the scope on `mine.cl`, in a folder of its own.
fn open(kernel: impl AsRef<[u8]>) -> (Folder, Terminal) {
    let folder = Folder::with("mine.cl", kernel);
    let terminal = Terminal::open(&[&path(&folder, "mine.cl")]);
    (folder, terminal)
}

/// The kernel under a comment in GBK, which is not valid UTF-8.
fn with_gbk_comment(kernel: &str) -> Vec<u8> {
    [b"// \xCF\xDF\xB3\xCC\n", kernel.as_bytes()].concat()
}

/// One at a time, since a key that comes while a step is on its way is dropped.
fn turn_pages(terminal: &mut Terminal, steps: std::ops::RangeInclusive<usize>) {
    for step in steps {
        terminal.press(PAGE_DOWN).sees(&format!("{step}/9"));
    }
}

#[test]
fn the_menu_leads_through_a_lesson_forwards_and_back() {
    let mut terminal = Terminal::open(&[]);
    terminal.sees("Is a block 32 threads or 256?").sees("■··■");
    terminal.press(DOWN).press(DOWN).press(ENTER);
    terminal
        .sees("3 Divergence · 1/9")
        .sees("simulated · sm_90");

    terminal.press(ENTER).sees("Not quite").sees("rejoin");
    terminal.sees("lane 3 · i = 3 · waits because i % 2 == 0 was false on line 7");
    terminal.press(RIGHT).sees("lane 3 · i = 3 · runs line 10");
    terminal.press(LEFT).sees("waits because");

    terminal.press(PAGE_DOWN).sees("your prediction");
    terminal.press(&format!("{RIGHT} {RIGHT}").repeat(4));
    terminal.press(ENTER).sees("Right.");

    turn_pages(&mut terminal, 3..=5);
    terminal
        .sees("recorded on NVIDIA H200 with probes")
        .sees(EVEN);
    terminal.press("d").sees("simulated · sm_90");
    terminal.press("c").sees("diverge.cu");

    turn_pages(&mut terminal, 6..=8);
    terminal.sees("8/9").sees("The answer");
    terminal
        .press(&PAGE_UP.repeat(7))
        .sees("3 Divergence · 1/9");
    terminal.press(&PAGE_UP.repeat(2)).sees("2 Warps · 8/9");
    assert!(terminal.press("q").ends_cleanly().success());
}

#[test]
fn a_mistake_in_a_lesson_is_reported_by_file_and_line() {
    let lesson =
        "# Mine\n\n## One\n\nHello.\n\n```scope\nkernel = \"mine.cl\"\nshow = [\"sauce\"]\n```\n";
    let folder = Folder::with("course/1-mine.md", lesson).and("course/mine.cl", KERNEL);
    let check = folder.run(&["lessons", "check", "course"]);
    check.exits(2).says("1-mine.md:9").says("`source`");

    let lesson = lesson.replace("show = [\"sauce\"]", "at = \"nowhere\"");
    let folder = folder.and("course/1-mine.md", lesson);
    let check = folder.run(&["lessons", "check", "course"]);
    check.exits(1).says("1-mine.md:9").says("// @nowhere");
}

#[test]
fn a_kernel_plays_by_itself_and_other_blocks_are_run_on_demand() {
    let (_folder, mut terminal) = open(KERNEL);
    terminal.sees("space pause").press("++++");
    terminal.sees("the warp ends, after 4 steps").sees(EVEN);
    terminal.press("]]").sees("block 2 · warp 0");
    terminal.press(DOWN).press(HOME).press(RIGHT).press(".");
    terminal.sees("lane 1 · i = 161");
    terminal.press(TAB).sees("the grid: 3 blocks of 64 threads");
    terminal.press("?").sees("play slower or faster");
}

#[test]
#[ignore = "needs Intel's CPU runtime"]
fn a_kernel_plays_from_a_device() {
    let folder = Folder::with("mine.cl", KERNEL);
    let mut terminal = Terminal::open(&[&path(&folder, "mine.cl"), "--device", "auto"]);
    terminal.sees("live on").press(END).sees(EVEN);
}

#[test]
fn a_trace_from_a_gpu_plays_with_no_gpu() {
    let mut terminal = Terminal::open(&[&case("traces/format-1.wstrace")]);
    terminal.sees("recorded on NVIDIA H200 with probes");
    terminal.press(END).sees(EVEN);
}

#[test]
fn a_fragment_can_be_pasted_into_the_menu() {
    let mut terminal = Terminal::open(&[]);
    terminal.sees("paste a kernel");
    terminal.paste("if (threadIdx.x % 2 == 0) { ... left ... } else { ... right ... }");
    terminal.sees("guessed: fragment<<<");
    terminal.press(HOME).press(RIGHT).sees(EVEN).sees("waiting");
    terminal.paste("if thread is odd\rthen do A else do B");
    terminal.sees("the nearest lesson is \"Divergence\"");
}

#[test]
fn a_finding_is_one_key_away() {
    let (_folder, mut terminal) = open(KERNEL.replace("iota(192)", "iota(170)"));
    terminal.sees("go there").press("f");
    terminal.sees("block 2 · warp 1").sees("▶ line 5");
    assert_eq!(terminal.press("q").ends_cleanly().exit_code(), 1);
}

#[test]
fn control_characters_never_reach_the_terminal() {
    let leaves_the_screen = "printf(\"\\x1b[?1049l\"); // \x1b[?1049l";
    let (_folder, mut terminal) = open(KERNEL.replace("x[i] = 1;", leaves_the_screen));
    terminal.sees("printed: ␛[?1049l");
    terminal.press("i").sees("The kernel printed");
    assert!(terminal.is_taken_over());
}

#[test]
fn ascii_and_no_colour_are_kept_to() {
    let mut terminal = Terminal::open_with(&["lesson", "3", "--ascii"], &[("NO_COLOR", "1")]);
    terminal.sees(READY).press(PAGE_DOWN).sees("rejoin");
    assert!(terminal.screen().is_ascii());
    assert!(!terminal.has_colour());
}

#[cfg(unix)]
#[test]
fn signals_give_the_terminal_back() {
    for signal in ["-TERM", "-INT", "-HUP"] {
        let mut terminal = Terminal::open(&[]);
        let id = terminal.sees("Enter open").process_id();
        std::process::Command::new("sh")
            .args(["-c", &format!("kill {signal} {id}")])
            .status()
            .unwrap();
        assert!(!terminal.ends_cleanly().success());
    }
}

#[test]
fn without_a_terminal_it_names_another_command() {
    warpscope(&[]).exits(2).says("warpscope lessons");
    let on_kernel = warpscope(&[&case("masks/if_else.cl")]);
    on_kernel.exits(2).says("warpscope trace");
    let misspelt = warpscope(&["lesson", "divergense"]);
    misspelt.exits(2).says("did you mean `divergence`?");
}

#[test]
fn an_edit_runs_at_once_and_an_error_keeps_the_last_good_run() {
    let (folder, mut terminal) = open(KERNEL);
    terminal.sees(READY).press(HOME).press(RIGHT).press(RIGHT);
    terminal.sees("▶ line 5");

    let other_condition = KERNEL.replace("i % 2 == 0", "i < 3");
    let a_line_lower = other_condition.replace("  int i", "\n  int i");
    fs::write(folder.path("mine.cl"), a_line_lower).unwrap();
    terminal.sees("▶ line 6").sees(" 3/32");

    terminal.press("e").sees("save and close");
    terminal.press("oops ").sees("error");
    terminal.press(ESCAPE).sees(READY);
    terminal.sees("error").sees(" 3/32");
    assert!(read(&folder, "mine.cl").contains("oops"));
}

#[test]
fn an_edit_is_never_written_over_a_file_that_changed() {
    let (folder, mut terminal) = open(KERNEL);
    terminal.sees(READY).press("e/* here */").sees("unsaved");
    let draft = terminal.home.path("work/drafts/mine.draft.cl");
    terminal.until("a draft", |_| {
        fs::read_to_string(&draft).is_ok_and(|text| text.contains("/* here */"))
    });

    fs::write(folder.path("mine.cl"), format!("{KERNEL}// elsewhere")).unwrap();
    terminal.press(ESCAPE).sees("changed meanwhile");
    assert!(read(&folder, "mine.cl").ends_with("// elsewhere"));
    assert!(read(&folder, "mine.mine.cl").contains("/* here */"));
}

#[test]
fn an_edit_is_never_written_over_bytes_that_were_not_decoded() {
    let original = with_gbk_comment(KERNEL);
    let (folder, mut terminal) = open(&original);
    terminal.sees(READY).press("e/* here */").sees("unsaved");
    terminal.press(ESCAPE).sees("The file is not UTF-8");
    assert!(terminal.press("q").ends_cleanly().success());
    assert_eq!(fs::read(folder.path("mine.cl")).unwrap(), original);
    assert!(read(&folder, "mine.mine.cl").contains("/* here */"));
}

#[test]
fn starting_an_exercise_again_keeps_bytes_that_were_not_decoded() {
    let solution = with_gbk_comment(KERNEL);
    let workbook = Folder::with("03-odd_even.cl", &solution);
    let variables = [("WARPSCOPE_WORKBOOK", &*path(&workbook, ""))];
    let mut terminal = Terminal::open_with(&["lesson", "3"], &variables);
    terminal.sees(READY).press("/").sees("Jump to");
    terminal.press(&DOWN.repeat(8)).press(ENTER).sees("9/9");
    terminal.press("X").sees("What you had is in");
    assert_eq!(fs::read(workbook.path("03-odd_even.cl")).unwrap(), solution);
}

/// Opens the scope on `mine.cl`, with an editor that changes the kernel's condition to `i < 7`.
#[cfg(unix)]
fn open_with_editor(kernel: impl AsRef<[u8]>) -> (Folder, Terminal) {
    let script = "LC_ALL=C sed 's/i % 2 == 0/i < 7/' \"$1\" > \"$1.new\"; mv \"$1.new\" \"$1\"";
    let folder = Folder::with("mine.cl", kernel).and("edit.sh", script);
    let editor = format!("sh {}", path(&folder, "edit.sh"));
    let terminal = Terminal::open_with(&[&path(&folder, "mine.cl")], &[("EDITOR", &editor)]);
    (folder, terminal)
}

#[cfg(unix)]
#[test]
fn the_users_editor_gets_the_terminal() {
    let (_folder, mut terminal) = open_with_editor(KERNEL);
    terminal.sees(READY).press("E").sees("i < 7");
    terminal.press(END).sees(" 7/32");
}

#[cfg(unix)]
#[test]
fn the_users_editor_gets_bytes_that_were_not_decoded_as_they_are() {
    let kernel = format!("{KERNEL}\n");
    let (folder, mut terminal) = open_with_editor(with_gbk_comment(&kernel));
    terminal.sees(READY).press("E").sees("i < 7");
    assert!(terminal.press("q").ends_cleanly().success());
    let edited = with_gbk_comment(&kernel.replace("i % 2 == 0", "i < 7"));
    assert_eq!(fs::read(folder.path("mine.cl")).unwrap(), edited);
}

#[test]
fn the_launch_and_the_machine_change_in_place() {
    let (_folder, mut terminal) = open(KERNEL);
    terminal.sees(READY).press(END);
    terminal.press("W").sees("Lanes in a warp");
    terminal.press("kk").press(ENTER).sees(" 4/8");

    terminal.press("L").sees("launch: mine");
    terminal.press(BACKSPACE).press("2").press(ENTER);
    terminal.press("2").sees("the grid: 2 blocks");

    terminal.press("1x").sees("Beside this run");
    terminal.press("jj").press(ENTER);
    terminal.sees("simulated · sm_61").sees("simulated · sm_90");
}
