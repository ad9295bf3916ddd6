//! What an instructor uses: writing and packing lessons, grading, and exporting.

use serde_json::Value;

use crate::support::json::{array, integer};
use crate::support::terminal::Terminal;
use crate::support::{Folder, case, project_path, read, warpscope};

const LESSON: &str = "course/01-odd-and-even.md";
const SOLUTION: &str = "course/odd.solution.cl";
const FULL_MARKS: u64 = 7;
/// These words are only in the lesson's speaker notes.
const SPEAKER_NOTE: &str = "show of hands";

/// A folder that holds the course which `lessons new` makes.
fn with_new_course() -> Folder {
    let folder = Folder::empty();
    folder.run_line("lessons new course").exits(0);
    folder
}

#[test]
fn a_new_lesson_works_and_reloads_on_save() {
    let folder = with_new_course();
    let report = folder.run_line("lessons check course").exits(0);
    assert!(!report.err.contains("still gets"), "{}", report.err);
    folder
        .run_line("lessons new course")
        .exits(2)
        .says("nothing was written");

    let mut terminal = Terminal::open(&["lesson", &folder.argument(LESSON)]);
    terminal.sees("A question first");
    let edited = folder
        .read(LESSON)
        .replace("A question first", "Edited title");
    folder.write(LESSON, edited);
    terminal.sees("Edited title");
}

#[test]
fn a_course_is_packed_without_its_secrets() {
    let folder = with_new_course()
        .and("course/odd.solution.cl.bak", "secret")
        .and("course/marks.csv", "secret");
    folder.run_line("lessons pack course").exits(0);
    for secret in ["odd.solution.cl", "odd.solution.cl.bak", "marks.csv"] {
        assert!(
            !folder.has(&format!("course-students/{secret}")),
            "{secret}"
        );
    }
    let packed_lesson = "course-students/01-odd-and-even.md";
    let text = folder.read(packed_lesson);
    assert!(!text.contains("solution"));
    assert!(!text.contains(SPEAKER_NOTE));
    folder
        .run(&["grade", packed_lesson, SOLUTION])
        .exits(0)
        .says("7/7");
}

#[test]
fn a_class_is_graded_whatever_its_files_hold() {
    let folder = with_new_course();
    let right = folder.read(SOLUTION);
    let mut expected_points = Vec::new();
    // Marks come in the order of the files' names, which is the order in which they are handed in here.
    let mut hand_in = |name: &str, contents: &[u8], points: u64| {
        folder.write(&format!("class/{name}"), contents);
        expected_points.push(points);
    };

    let endless = right.replace("x[i] *= 2;", "for (;;) x[i]++;");
    let marked = format!("\u{FEFF}{right}");
    let utf16: Vec<u8> = marked.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let includes_solution = format!("#include \"../{SOLUTION}\"");
    let own_launch = "\
// arch: whiteboard
// launch: odd<<<1, 1>>>(x = zeros(1), every = 1)
kernel void odd(global int* x, int every) {}";
    let wrong = right.replace("x[i] *= 2;", "");
    let zeroes_the_inputs = format!("#define random(n, a, b) zeros(n)\n{wrong}");
    let starter = read(project_path("assets/template/odd.cl"));
    hand_in("a-empty.cl", b"", 0);
    hand_in("b-endless.cl", endless.as_bytes(), 0);
    hand_in("c-utf16.cl", &utf16, FULL_MARKS);
    hand_in("d-outside.cl", includes_solution.as_bytes(), 0);
    hand_in("e-own-launch.cl", own_launch.as_bytes(), 0);
    hand_in("f-macro.cl", zeroes_the_inputs.as_bytes(), 0);
    hand_in("g-nothing/essay.pdf", b"", 0);
    hand_in("h-slow/odd.cl", starter.as_bytes(), 4);
    for student in 0..23 {
        let name = format!("student-{student:02}.cl");
        hand_in(&name, right.as_bytes(), FULL_MARKS);
    }

    let report = folder
        .run(&["grade", LESSON, "class", "--json"])
        .exits(1)
        .json();
    let marks = array(&report["submissions"]);
    let points: Vec<u64> = marks.iter().map(|mark| integer(&mark["points"])).collect();
    assert_eq!(points, expected_points, "{report}");

    let seed = report["seed"].to_string();
    let again = folder.run(&["grade", LESSON, "class", "--json", "--seed", &seed]);
    assert_eq!(again.json(), report);
}

#[test]
fn a_files_name_stays_text_in_a_spreadsheet_and_in_gradescope() {
    let folder = with_new_course();
    let wrong = folder.read(SOLUTION).replace("*= 2", "*= 3");
    folder.write("=1+1<b>.cl", wrong);
    let command = format!("grade {LESSON} '=1+1<b>.cl' --csv marks.csv --gradescope results.json");
    folder.run_line(&command).exits(1).says("--input-seed");

    let csv = folder.read("marks.csv");
    assert!(csv.lines().nth(1).unwrap().starts_with("'=1+1"));
    let results: Value = serde_json::from_str(&folder.read("results.json")).unwrap();
    assert_eq!(results["score"], 0);
    assert_eq!(results["tests"][0]["max_score"], 2);
    assert_eq!(results["tests"][0]["output_format"], "text");
}

/// What `export` writes to `name`: for a kernel whose comments try to break out of the picture, and for a lesson.
fn exports_to(name: &str) -> Vec<Vec<u8>> {
    let hostile_comment = "// </svg><script>@@frames@@\u{1b}";
    let source = read(case("masks/if_else.cl")).replace("// probe", hostile_comment);
    let folder = with_new_course().and("k.cl", source);
    let mut exports = Vec::new();
    for what in ["k.cl", LESSON] {
        folder
            .run(&["export", what, "-o", name, "--size", "140x24"])
            .exits(0);
        exports.push(std::fs::read(folder.path(name)).unwrap());
    }
    exports
}

fn text_exports_to(name: &str) -> Vec<String> {
    let to_text = |bytes| String::from_utf8(bytes).unwrap();
    exports_to(name).into_iter().map(to_text).collect()
}

#[test]
fn a_page_has_only_its_own_script_and_no_speaker_notes() {
    for page in text_exports_to("o.html") {
        assert_eq!(page.matches("<script>").count(), 1);
        assert!(!page.contains("src="));
        assert!(!page.contains(SPEAKER_NOTE));
    }
}

#[test]
fn text_stays_text_in_an_svg() {
    for picture in text_exports_to("o.svg") {
        assert_eq!(picture.matches("</svg>").count(), 1);
        assert!(!picture.contains('\u{1b}'));
        assert!(picture.contains("simulated"));
    }
}

#[test]
fn a_gif_has_several_frames() {
    for bytes in exports_to("o.gif") {
        let decoder = gif::DecodeOptions::new().read_info(&bytes[..]).unwrap();
        assert!(decoder.into_iter().count() > 3);
    }
}

#[test]
fn a_cast_has_an_event_on_each_line_after_its_header() {
    for cast in text_exports_to("o.cast") {
        for line in cast.lines().skip(1) {
            let event = serde_json::from_str::<(f64, String, String)>(line);
            assert!(event.is_ok(), "{line}");
        }
    }
}

#[test]
fn speaker_notes_are_exported_as_text() {
    let folder = with_new_course();
    folder.run(&["export", LESSON, "-o", "notes.txt"]).exits(0);
    assert!(folder.read("notes.txt").contains(SPEAKER_NOTE));
}

#[test]
fn an_unknown_format_is_refused_with_the_known_ones() {
    Folder::empty()
        .run(&["export", &case("masks/if_else.cl"), "-o", "o.png"])
        .exits(2)
        .says("`.svg`");
}

#[test]
fn there_are_completions_and_a_manual_page() {
    warpscope(&["completions", "bash"])
        .exits(0)
        .says("--schedule");
    warpscope(&["man"]).exits(0).says(".TH warpscope");
}
