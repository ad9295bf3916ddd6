//! What an instructor uses: writing and packing lessons, grading, exporting, and the README's commands.

use crate::support::terminal::*;
use crate::support::{Folder, case, warpscope};

fn course() -> Folder {
    let folder = Folder::with("empty", "");
    folder.run(&["lessons", "new", "course"]).exits(0);
    folder
}

fn read(folder: &Folder, name: &str) -> String {
    std::fs::read_to_string(folder.path(name)).unwrap()
}

const LESSON: &str = "course/01-odd-and-even.md";

#[test]
fn a_new_lesson_works_reloads_on_save_and_is_packed_without_its_secrets() {
    let folder = course();
    folder.run(&["lessons", "check", "course"]).exits(0);
    folder
        .run(&["lessons", "new", "course"])
        .exits(2)
        .says("nothing was written");
    let mut terminal = Terminal::open(&["lesson", folder.path("course").to_str().unwrap()]);
    terminal.sees("A question first");
    std::fs::write(
        folder.path(LESSON),
        read(&folder, LESSON).replace("A question first", "Edited title"),
    )
    .unwrap();
    terminal.sees("Edited title");

    let folder = folder
        .and("course/odd.solution.cl.bak", "secret")
        .and("course/marks.csv", "secret");
    folder.run(&["lessons", "pack", "course"]).exits(0);
    assert!(
        !folder.path("course-students/odd.solution.cl.bak").exists()
            && !folder.path("course-students/marks.csv").exists()
    );
    let packed = read(&folder, "course-students/01-odd-and-even.md");
    assert!(
        !packed.contains("solution")
            && !packed.contains("show of hands")
            && !folder.path("course-students/odd.solution.cl").exists()
    );
    folder
        .run(&[
            "grade",
            "course-students/01-odd-and-even.md",
            "course/odd.solution.cl",
        ])
        .exits(0)
        .says("7/7");
}

#[test]
fn a_class_is_graded_whatever_its_files_hold() {
    let folder = course();
    let right = read(&folder, "course/odd.solution.cl");
    let utf16: Vec<u8> = format!("\u{FEFF}{right}")
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    let mut folder = folder
        .and("class/a-empty.cl", "")
        .and("class/b-endless.cl", right.replace("x[i] *= 2;", "for (;;) x[i]++;"))
        .and("class/c-utf16.cl", utf16)
        .and("class/d-outside.cl", "#include \"../course/odd.solution.cl\"")
        .and("class/e-own-launch.cl", "// arch: whiteboard\n// launch: odd<<<1, 1>>>(x = zeros(1), every = 1)\nkernel void odd(global int* x, int every) {}")
        .and("class/f-macro.cl", format!("#define random(n, a, b) zeros(n)\n{right}").replace("x[i] *= 2;", ""))
        .and("class/g-nothing/essay.pdf", "").and("class/h-slow/odd.cl", std::fs::read(concat!(env!("CARGO_MANIFEST_DIR"), "/assets/template/odd.cl")).unwrap());
    for student in 0..23 {
        folder = folder.and(&format!("class/student-{student:02}.cl"), &right);
    }
    let marks = folder
        .run(&["grade", LESSON, "class", "--json"])
        .exits(1)
        .json();
    let points: Vec<u64> = marks["submissions"]
        .as_array()
        .unwrap()
        .iter()
        .map(|mark| mark["points"].as_u64().unwrap())
        .collect();
    assert_eq!(
        points,
        [vec![0, 0, 7, 0, 0, 0, 0, 4], vec![7; 23]].concat(),
        "{marks}"
    );
    assert_eq!(
        folder
            .run(&[
                "grade",
                LESSON,
                "class",
                "--json",
                "--seed",
                &marks["seed"].to_string()
            ])
            .json(),
        marks
    );

    let folder = folder.and("=1+1<b>.cl", right.replace("*= 2", "*= 3"));
    folder
        .run(&[
            "grade",
            LESSON,
            "=1+1<b>.cl",
            "--csv",
            "marks.csv",
            "--gradescope",
            "results.json",
        ])
        .exits(1)
        .says("--input-seed");
    assert!(
        read(&folder, "marks.csv")
            .lines()
            .nth(1)
            .unwrap()
            .starts_with("'=1+1")
    );
    let results: serde_json::Value = serde_json::from_str(&read(&folder, "results.json")).unwrap();
    assert!(
        results["score"] == 0
            && results["tests"][0]["max_score"] == 2
            && results["tests"][0]["output_format"] == "text"
    );
}

#[test]
fn every_format_is_exported_and_text_stays_text() {
    let source = std::fs::read_to_string(case("masks/if_else.cl"))
        .unwrap()
        .replace("// probe", "// </svg><script>@@frames@@\u{1b}");
    let folder = course().and("k.cl", source);
    for (what, name) in ["k.cl", LESSON]
        .into_iter()
        .flat_map(|what| ["o.html", "o.svg", "o.gif", "o.cast"].map(|name| (what, name)))
    {
        folder
            .run(&["export", what, "-o", name, "--size", "140x24"])
            .exits(0);
        let bytes = std::fs::read(folder.path(name)).unwrap();
        let text = String::from_utf8_lossy(&bytes);
        match name {
            "o.html" => assert!(
                text.matches("<script>").count() == 1
                    && !text.contains("src=")
                    && !text.contains("show of hands")
            ),
            "o.svg" => {
                assert!(
                    text.matches("</svg>").count() == 1
                        && !text.contains('\u{1b}')
                        && text.contains("simulated")
                )
            }
            "o.gif" => assert!(
                gif::DecodeOptions::new()
                    .read_info(&bytes[..])
                    .unwrap()
                    .into_iter()
                    .count()
                    > 3
            ),
            _ => assert!(
                text.lines()
                    .skip(1)
                    .all(|line| serde_json::from_str::<(f64, String, String)>(line).is_ok())
            ),
        }
    }
    folder.run(&["export", LESSON, "-o", "notes.txt"]).exits(0);
    assert!(read(&folder, "notes.txt").contains("show of hands"));
    folder
        .run(&["export", "k.cl", "-o", "o.png"])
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

#[test]
fn the_readmes_commands_work() {
    let readme = include_str!("../../README.md");
    let kernel = readme
        .split("```cuda\n")
        .nth(1)
        .unwrap()
        .split("```")
        .next()
        .unwrap();
    let folder = Folder::with("kernel.cu", kernel);
    let commands: Vec<Vec<String>> = readme
        .split("```sh")
        .skip(1)
        .flat_map(|block| block.split("```").next().unwrap().lines())
        .filter_map(|line| shlex::split(line.strip_prefix("warpscope")?))
        .collect();
    assert!(commands.len() >= 8);
    for words in commands {
        let words: Vec<&str> = words.iter().map(String::as_str).collect();
        let ran = folder.run(&words);
        if ran.err.contains("needs a terminal") {
            let file = folder.path("kernel.cu").display().to_string();
            let words: Vec<&str> = words
                .iter()
                .map(|&word| if word == "kernel.cu" { &file } else { word })
                .collect();
            assert!(
                Terminal::open(&words)
                    .sees("? keys")
                    .press("q")
                    .ends_cleanly()
                    .success()
            );
        } else if !ran.err.contains("no OpenCL device") {
            ran.exits(0);
        }
    }
}
