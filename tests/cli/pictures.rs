//! The data picture, as a learner meets it in a terminal, and exported pages.

use std::process::Command;

use crate::support::Folder;
use crate::support::terminal::{DOWN, END, PAGE_DOWN, Terminal};

const ENTER: &str = "\r";
const CONTROL_C: &str = "\x03";

/// The tile is turned, and the blocks are not.
const UNSWAPPED_TRANSPOSE: &str =
    "// launch: k<<<(4, 4), (8, 8)>>>(in = iota(1024), out = zeros(1024))
__global__ void k(const float* in, float* out) {
    __shared__ float tile[8][9];
    int x = blockIdx.x * 8 + threadIdx.x, y = blockIdx.y * 8 + threadIdx.y;
    tile[threadIdx.y][threadIdx.x] = in[y * 32 + x];
    __syncthreads();
    out[y * 32 + x] = tile[threadIdx.x][threadIdx.y];
}";

const BLUR_WITH_NO_HALO: &str =
    "// launch: k<<<(4, 4), (8, 8)>>>(in = iota((32, 32)), out = zeros((32, 32)))
__global__ void k(const float* in, float* out) {
    __shared__ float tile[10][10];
    int x = threadIdx.x, y = threadIdx.y, at = (blockIdx.y * 8 + y) * 32 + blockIdx.x * 8 + x;
    tile[y + 1][x + 1] = in[at];
    __syncthreads();
    out[at] = tile[y + 1][x] + tile[y + 1][x + 1] + tile[y + 1][x + 2];
}";

const MISSES_A_CELL: &str = "// launch: k<<<4, 16>>>(x = zeros((8, 8)))
// expect: x = iota((8, 8))
__global__ void k(int* x) {
    int i = blockIdx.x * 16 + threadIdx.x;
    x[i] = i == 42 ? -1 : i;
}";

fn open(kernel: &str, before_file: &[&str], variables: &[(&str, &str)]) -> (Folder, Terminal) {
    let folder = Folder::with("k.cu", kernel);
    let file = folder.argument("k.cu");
    let terminal = Terminal::open_with(&[before_file, &[&file]].concat(), variables);
    (folder, terminal)
}

#[test]
fn a_cell_of_an_unswapped_transpose_comes_from_its_own_tile() {
    let (_folder, mut terminal) = open(UNSWAPPED_TRANSPOSE, &[], &[]);
    terminal.sees("? keys").press("D").sees("out 32×32");
    terminal.press(&format!("@out[2][27]{ENTER}"));
    terminal.sees("from in[3][26], through tile[3][2]");
    terminal
        .press(ENTER)
        .sees("block (3, 0) · warp 0")
        .sees("▶ 7");
}

#[test]
fn the_edge_of_a_blur_comes_from_a_halo_that_nothing_wrote() {
    let (_folder, mut terminal) = open(BLUR_WITH_NO_HALO, &[], &[]);
    terminal.sees("? keys").press("D").sees("out 32×32");
    terminal.press(&format!("@out[9][16]{ENTER}"));
    terminal.sees("from tile[2][0], which nothing had written");
}

#[test]
fn a_wrong_result_opens_at_its_first_cell_and_reads_in_ascii() {
    let (_folder, mut terminal) = open(MISSES_A_CELL, &["--ascii"], &[("NO_COLOR", "1")]);
    terminal.sees("x[5][2] = -1, expected 42").sees("X 1 wrong");
    terminal.press(DOWN).sees("x[6][2] = 50").sees("XX");
    assert!(terminal.screen().is_ascii() && !terminal.has_colour());
}

#[test]
fn run_and_check_draw_a_picture_only_on_a_terminal() {
    for command in ["run", "check"] {
        let (folder, mut terminal) = open(MISSES_A_CELL, &[command], &[]);
        terminal.has_printed("x difference");
        assert!(!folder.run(&[command, "k.cu"]).out.contains("x difference"));
    }
}

#[test]
fn a_long_report_scrolls() {
    let printer = "// launch: k<<<1, 64>>>()\n__global__ void k() { printf(\"thread %d.\\n\", threadIdx.x); }";
    let (_folder, mut terminal) = open(printer, &[], &[]);
    terminal.sees("? keys").press("0").sees("↓ more");
    terminal.press(PAGE_DOWN).sees("thread 25.");
    terminal.press(END).sees("thread 63.");
}

#[test]
fn the_jump_list_finds_a_step_by_its_words() {
    let mut terminal = Terminal::open(&["lesson", "1"]);
    terminal.sees("? keys").press("/").sees("type to search");
    terminal.press("hiding lat").sees("▶ 12.").press(ENTER);
    terminal
        .sees("12 Blocks on multiprocessors")
        .sees("Hiding latency");
}

#[test]
fn quitting_says_where_an_edit_had_to_go() {
    let (folder, mut terminal) = open(UNSWAPPED_TRANSPOSE, &[], &[]);
    terminal.sees("? keys").press("e  ").sees("unsaved");
    folder.write("k.cu", MISSES_A_CELL);
    terminal.press(CONTROL_C).sees("The file changed meanwhile");
    assert!(terminal.ends_cleanly().success() && folder.has("k.mine.cu"));
}

#[test]
fn typing_in_a_lesson_that_was_never_closed_is_told_of() {
    let workbook = Folder::empty();
    let variables = [("WARPSCOPE_WORKBOOK", &*workbook.argument("work"))];
    let mut first = Terminal::open_with(&["lesson", "2"], &variables);
    first.sees("? keys").press("e  ").sees("unsaved");
    Terminal::open_with(&["lesson", "2"], &variables).sees("Typing that was never saved");
}

fn lesson_page(folder: &Folder, lesson: &str) -> String {
    folder.run(&["export", lesson, "-o", "page.html"]).exits(0);
    folder.read("page.html")
}

#[test]
fn a_lessons_page_has_its_prose_in_html_and_names_no_key_that_it_lacks() {
    let page = lesson_page(&Folder::empty(), "3");
    assert!(page.contains("<p>Imagine a warp of only 8 lanes."));
    assert!(page.contains(r##"<a href="#5">On a real GPU</a>"##));
    assert!(!page.contains("Press"));
}

#[test]
fn an_exercise_on_a_page_lacks_the_knob_of_the_step_before_it() {
    let page = lesson_page(&Folder::empty(), "6");
    let (steps, exercise) = page.split_once("<h2>Your turn</h2>").unwrap();
    assert!(steps.contains(r#"class="knob""#) && !exercise.contains(r#"class="knob""#));
}

/// Answers the first two questions of lesson 3, one wrongly and one rightly, and notes what the page then shows.
const READER: &str = r#"<script>
const inSight = (selector) => all(document, selector).filter((each) => !each.closest("[hidden]"));
const seen = [];
inSight(".choices button")[0].click();
seen.push(inSight(".verdict b")[0].textContent);
location.hash = "2";
onhashchange();
for (const lane of [1, 3, 5, 7]) inSight(".lanes input")[lane].click();
inSight(".lanes button")[0].click();
seen.push(inSight(".verdict b")[0].textContent);
const picture = inSight("svg")[0];
const typeSize = 14.5 * picture.clientWidth / picture.viewBox.baseVal.width;
seen.push(typeSize > 12 ? "legible" : "tiny", document.documentElement.scrollWidth > innerWidth ? "too wide" : "fits");
parent.postMessage(seen.join(" "), "*");
</script>"#;

#[test]
#[ignore = "needs Chromium"]
fn a_lessons_page_can_be_read_and_answered_on_a_phone_and_a_desktop() {
    let folder = Folder::empty();
    folder.write("read.html", lesson_page(&folder, "3") + READER);
    // A headless window cannot be as narrow as a phone, and a frame can.
    folder.write(
        "frames.html",
        r#"<script>onmessage = (event) => document.body.append(`[${event.data}]`)</script>
        <iframe src="read.html" width="390" height="1200"></iframe>
        <iframe src="read.html" width="1280" height="1200"></iframe>"#,
    );
    let mut browser = Command::new("chromium");
    browser.args([
        "--headless",
        "--disable-gpu",
        "--no-first-run",
        "--disable-background-networking",
    ]);
    browser.args([
        "--disable-component-update",
        "--virtual-time-budget=5000",
        "--dump-dom",
    ]);
    // Chromium's sandbox does not start as root or in most containers, and the only page is the one made above.
    browser.arg("--no-sandbox");
    browser.arg(format!("--user-data-dir={}", folder.argument("profile")));
    let page = browser
        .arg(folder.path("frames.html"))
        .output()
        .unwrap()
        .stdout;
    let page = String::from_utf8(page).unwrap();
    assert_eq!(
        page.matches("[✗ Not quite. ✓ Right. legible fits]").count(),
        2,
        "{page}"
    );
}
