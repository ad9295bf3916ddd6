//! The scope and the lessons, in a pseudo-terminal of 80 × 24.

use crate::support::terminal::*;
use crate::support::{Folder, case, has_device, warpscope};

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

#[test]
fn the_menu_leads_through_a_lesson_forwards_and_back() {
    let mut terminal = Terminal::open(&[]);
    terminal.sees("Is a block 32 threads or 256?").sees("■··■");
    terminal
        .press(DOWN)
        .press(DOWN)
        .press("\r")
        .sees("3 Divergence · 1/9")
        .sees("simulated · sm_90");
    terminal
        .press("\r")
        .sees("Not quite")
        .sees("lane 3 · i = 3 · waits because i % 2 == 0 was false on line 7")
        .sees("rejoin");
    terminal
        .press(RIGHT)
        .sees("lane 3 · i = 3 · runs line 10")
        .press(LEFT)
        .sees("waits because");
    terminal
        .press(PAGE_DOWN)
        .sees("your prediction")
        .press(&format!("{RIGHT} ").repeat(4))
        .press("\r")
        .sees("Right.");
    terminal
        .press(&PAGE_DOWN.repeat(3))
        .sees("5/9")
        .sees("recorded on NVIDIA H200 with probes")
        .sees(EVEN);
    terminal
        .press("d")
        .sees("simulated · sm_90")
        .press("c")
        .sees("diverge.cu");
    terminal
        .press(&PAGE_DOWN.repeat(3))
        .sees("8/9")
        .sees("The answer");
    terminal
        .press(&PAGE_UP.repeat(7))
        .sees("3 Divergence · 1/9")
        .press(&PAGE_UP.repeat(2))
        .sees("2 Warps · 8/9");
    assert!(terminal.press("q").ends_cleanly().success());
}

#[test]
fn a_mistake_in_a_lesson_is_reported_by_file_and_line() {
    let lesson =
        "# Mine\n\n## One\n\nHello.\n\n```scope\nkernel = \"mine.cl\"\nshow = [\"sauce\"]\n```\n";
    let folder = Folder::with("course/1-mine.md", lesson).and("course/mine.cl", KERNEL);
    folder
        .run(&["lessons", "check", "course"])
        .exits(2)
        .says("1-mine.md:9")
        .says("`source`");
    let folder = folder.and(
        "course/1-mine.md",
        lesson.replace("show = [\"sauce\"]", "at = \"nowhere\""),
    );
    folder
        .run(&["lessons", "check", "course"])
        .exits(1)
        .says("1-mine.md:9")
        .says("// @nowhere");
}

#[test]
fn a_kernel_plays_by_itself_and_other_blocks_are_run_on_demand() {
    let folder = Folder::with("mine.cl", KERNEL);
    let mut terminal = Terminal::open(&[&path(&folder, "mine.cl")]);
    terminal
        .press("")
        .sees("space pause")
        .press("++++")
        .sees("the warp ends, after 4 steps")
        .sees(EVEN);
    terminal
        .press("]]")
        .sees("block 2 · warp 0")
        .press(DOWN)
        .press(HOME)
        .press(RIGHT)
        .press(".")
        .sees("lane 1 · i = 161");
    terminal
        .press("\t")
        .sees("the grid: 3 blocks of 64 threads")
        .press("?")
        .sees("play slower or faster");
}

#[test]
fn a_kernel_plays_from_a_device() {
    if has_device("intel") {
        let folder = Folder::with("mine.cl", KERNEL);
        Terminal::open(&[&path(&folder, "mine.cl"), "--device", "auto"])
            .sees("live on")
            .press(END)
            .sees(EVEN);
    }
}

#[test]
fn a_trace_from_a_gpu_plays_with_no_gpu() {
    Terminal::open(&[&case("traces/format-1.wstrace")])
        .sees("recorded on NVIDIA H200 with probes")
        .press(END)
        .sees(EVEN);
}

#[test]
fn a_fragment_can_be_pasted_into_the_menu() {
    let mut terminal = Terminal::open(&[]);
    terminal.sees("paste a kernel").press(
        "\x1b[200~if (threadIdx.x % 2 == 0) { ... left ... } else { ... right ... }\x1b[201~",
    );
    terminal
        .sees("guessed: fragment<<<")
        .press(HOME)
        .press(RIGHT)
        .sees(EVEN)
        .sees("waiting");
    terminal
        .press("\x1b[200~if thread is odd\rthen do A else do B\x1b[201~")
        .sees("the nearest lesson is \"Divergence\"");
}

#[test]
fn a_finding_is_one_key_away() {
    let folder = Folder::with("mine.cl", KERNEL.replace("iota(192)", "iota(170)"));
    let mut terminal = Terminal::open(&[&path(&folder, "mine.cl")]);
    terminal
        .sees("go there")
        .press("f")
        .sees("block 2 · warp 1")
        .sees("▶ line 5");
    assert_eq!(terminal.press("q").ends_cleanly().exit_code(), 1);
}

#[test]
fn control_characters_never_reach_the_terminal() {
    let folder = Folder::with(
        "mine.cl",
        KERNEL.replace("x[i] = 1;", "printf(\"\\x1b[?1049l\"); // \x1b[?1049l"),
    );
    let mut terminal = Terminal::open(&[&path(&folder, "mine.cl")]);
    terminal
        .sees("printed: ␛[?1049l")
        .press("i")
        .sees("The kernel printed");
    assert!(terminal.parser.lock().unwrap().screen().alternate_screen());
}

#[test]
fn ascii_and_no_colour_are_kept_to() {
    let mut terminal = Terminal::open_with(&["lesson", "3", "--ascii"], &[("NO_COLOR", "1")]);
    assert!(
        terminal
            .sees("? keys")
            .press(PAGE_DOWN)
            .sees("rejoin")
            .screen()
            .is_ascii()
    );
    let screen = terminal.parser.lock().unwrap().screen().clone();
    assert!(
        (0..24 * 80)
            .all(|cell| screen.cell(cell / 80, cell % 80).unwrap().fgcolor()
                == vt100::Color::Default)
    );
}

#[cfg(unix)]
#[test]
fn signals_give_the_terminal_back() {
    for signal in ["-TERM", "-INT", "-HUP"] {
        let mut terminal = Terminal::open(&[]);
        let id = terminal.sees("Enter open").child.process_id().unwrap();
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
    warpscope(&[&case("masks/if_else.cl")])
        .exits(2)
        .says("warpscope trace");
    warpscope(&["lesson", "divergense"])
        .exits(2)
        .says("did you mean `divergence`?");
}

#[test]
fn an_edit_runs_at_once_and_an_error_keeps_the_last_good_run() {
    let folder = Folder::with("mine.cl", KERNEL);
    let mut terminal = Terminal::open(&[&path(&folder, "mine.cl")]);
    terminal
        .sees("? keys")
        .press(HOME)
        .press(RIGHT)
        .press(RIGHT)
        .sees("▶ line 5");
    std::fs::write(
        folder.path("mine.cl"),
        KERNEL
            .replace("i % 2 == 0", "i < 3")
            .replace("  int i", "\n  int i"),
    )
    .unwrap();
    terminal.sees("▶ line 6").sees(" 3/32");
    terminal
        .press("e")
        .sees("save and close")
        .press("oops ")
        .sees("error")
        .press(ESCAPE)
        .sees("? keys")
        .sees("error")
        .sees(" 3/32");
    assert!(
        std::fs::read_to_string(folder.path("mine.cl"))
            .unwrap()
            .contains("oops")
    );
}

#[test]
fn an_edit_is_never_written_over_a_file_that_changed() {
    let folder = Folder::with("mine.cl", KERNEL);
    let mut terminal = Terminal::open(&[&path(&folder, "mine.cl")]);
    terminal.sees("? keys").press("e/* here */").sees("unsaved");
    terminal.until("a draft", |terminal| {
        std::fs::read_to_string(terminal.home.path("work/drafts/mine.draft.cl"))
            .is_ok_and(|text| text.contains("/* here */"))
    });
    std::fs::write(folder.path("mine.cl"), format!("{KERNEL}// elsewhere")).unwrap();
    terminal.press(ESCAPE).sees("changed meanwhile");
    assert!(
        std::fs::read_to_string(folder.path("mine.cl"))
            .unwrap()
            .ends_with("// elsewhere")
    );
    assert!(
        std::fs::read_to_string(folder.path("mine.mine.cl"))
            .unwrap()
            .contains("/* here */")
    );
}

#[cfg(unix)]
#[test]
fn the_users_editor_gets_the_terminal() {
    let folder = Folder::with("mine.cl", KERNEL).and(
        "edit.sh",
        "sed 's/i % 2 == 0/i < 7/' \"$1\" > \"$1.new\"; mv \"$1.new\" \"$1\"",
    );
    let mut terminal = Terminal::open_with(
        &[&path(&folder, "mine.cl")],
        &[("EDITOR", &format!("sh {}", path(&folder, "edit.sh")))],
    );
    terminal
        .sees("? keys")
        .press("E")
        .sees("i < 7")
        .press(END)
        .sees(" 7/32");
}

#[test]
fn the_launch_and_the_machine_change_in_place() {
    let folder = Folder::with("mine.cl", KERNEL);
    let mut terminal = Terminal::open(&[&path(&folder, "mine.cl")]);
    terminal
        .sees("? keys")
        .press(END)
        .press("W")
        .sees("Lanes in a warp")
        .press("kk\r")
        .sees(" 4/8");
    terminal
        .press("L")
        .sees("launch: mine")
        .press("\x7f2\r2")
        .sees("the grid: 2 blocks");
    terminal
        .press("1x")
        .sees("Beside this run")
        .press("jj\r")
        .sees("simulated · sm_61")
        .sees("simulated · sm_90");
}
