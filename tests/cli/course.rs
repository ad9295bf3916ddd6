//! The built-in course: its pages, its exercises and the learner's progress.

use std::path::Path;

use crate::support::terminal::*;
use crate::support::{Folder, case, warpscope};

fn project(path: &str) -> String {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .join(path)
        .display()
        .to_string()
}

/// Each lesson's number and its count of steps.
fn lessons() -> Vec<(u64, u64)> {
    let list = warpscope(&["lessons", "--json"]).json();
    list["lessons"]
        .as_array()
        .unwrap()
        .iter()
        .map(|lesson| {
            (
                lesson["number"].as_u64().unwrap(),
                lesson["steps"].as_u64().unwrap(),
            )
        })
        .collect()
}

#[test]
fn every_step_runs_and_fits_and_every_exercise_is_proved() {
    assert_eq!(
        warpscope(&["lessons", "check"])
            .exits(0)
            .out
            .lines()
            .filter(|line| line.starts_with("ok"))
            .count(),
        18
    );
}

#[test]
fn each_lesson_can_be_walked_from_first_step_to_last() {
    for (number, steps) in lessons() {
        let mut terminal = Terminal::open(&["lesson", &number.to_string()]);
        for step in 1..=steps {
            terminal
                .sees(&format!(" · {step}/{steps}"))
                .press("?")
                .sees("Esc close")
                .press(ESCAPE)
                .sees("? keys");
            if terminal.screen().contains("PgDn skip") {
                terminal.press(PAGE_DOWN).until("the reveal", |terminal| {
                    terminal.screen().contains("? keys") && !terminal.screen().contains("PgDn skip")
                });
            }
            assert!(
                !terminal.screen().contains("{{") && !terminal.screen().contains("error:"),
                "{}",
                terminal.screen()
            );
            terminal.press(PAGE_DOWN);
        }
    }
}

#[test]
fn lessons_3_to_6_are_one_lecture_with_two_keys_and_leave_no_progress() {
    let mut terminal = Terminal::open(&["lesson", "3", "--present"]);
    terminal
        .sees("3 Divergence · 1/9")
        .press(PAGE_DOWN)
        .sees("It takes turns")
        .press(PAGE_UP)
        .sees("What does the warp do?");
    for _ in 0..100_000 {
        let before = terminal.screen();
        assert!(
            !before.contains("Your turn") && !before.contains("Take a vote"),
            "{before}"
        );
        if before.contains("7 Choosing") {
            break;
        }
        terminal
            .press(PAGE_DOWN)
            .until("the click's effect", |terminal| terminal.screen() != before);
    }
    terminal
        .sees("7 Choosing")
        .press("/")
        .sees("Jump to")
        .press(&PAGE_UP.repeat(9))
        .press("\r")
        .sees("1 Threads");
    terminal
        .press("\t")
        .sees("back to the lesson")
        .press(ESCAPE)
        .sees("One function, many threads");
    assert!(!terminal.home.path("data").exists());
}

#[test]
fn each_twin_gives_the_masks_of_its_opencl_kernel() {
    for folder in ["cl/lessons", "cl/exercises"] {
        for path in std::fs::read_dir(project(folder))
            .unwrap()
            .map(|entry| entry.unwrap().path())
            .filter(|path| path.extension().unwrap() == "cl")
        {
            let (name, twin) = (path.display().to_string(), path.with_extension("cu"));
            if ["reference", "welcome", "early_opencl"]
                .iter()
                .all(|word| !name.contains(word))
            {
                let [own, other] = [&path, &twin].map(|path| {
                    let mut steps =
                        warpscope(&["trace", path.to_str().unwrap(), "--json", "--blocks", "0"])
                            .json_lines();
                    // Warps may change over at other points, since CUDA spells out its index.
                    steps.sort_by_key(|step| (step["launch"].as_u64(), step["warp"].as_u64()));
                    steps
                });
                assert!(!own.is_empty() && own == other, "{name}");
            }
        }
    }
}

#[test]
fn tempting_wrong_answers_fail() {
    for entry in std::fs::read_dir(project("lessons")).unwrap() {
        let lesson = entry.unwrap().path();
        let text = std::fs::read_to_string(&lesson).unwrap();
        for (block, number) in text.split("```exercise").skip(1).zip(1..) {
            let value = |key: &str| {
                block
                    .split_once(&format!("{key} = "))
                    .unwrap()
                    .1
                    .split('"')
                    .nth(1)
                    .unwrap()
                    .to_string()
            };
            let [starter, solution] = ["starter", "solution"].map(|key| {
                std::fs::read_to_string(project(&format!("cl/exercises/{}", value(key)))).unwrap()
            });
            let mut folder = Folder::with("in/right.cl", &solution).and("in/starter.cl", &starter);
            for (barrier, index) in solution
                .match_indices("barrier(")
                .map(|(at, _)| solution[..at].rfind('\n').unwrap())
                .zip(0..)
            {
                let end = barrier + 1 + solution[barrier + 1..].find('\n').unwrap();
                folder = folder.and(
                    &format!("in/no-barrier-{index}.cl"),
                    [&solution[..barrier], &solution[end..]].concat(),
                );
            }
            // The right output for the inputs that the learner sees, written out as constants.
            let output = value("outputs");
            let seen =
                folder.run(&["run", "in/right.cl", "--json"]).json()["buffers"][&output].clone();
            let stores: String = seen
                .as_array()
                .unwrap()
                .iter()
                .enumerate()
                .map(|(index, value)| format!("{output}[{index}] = {value};\n"))
                .collect();
            let last = solution
                .rmatch_indices("kernel void")
                .map(|(at, _)| at)
                .find(|&at| {
                    solution[at..]
                        .lines()
                        .next()
                        .unwrap()
                        .contains(&format!("* {output}"))
                })
                .unwrap();
            let folder = folder.and(
                "in/constant.cl",
                format!(
                    "{}{}",
                    &solution[..last],
                    solution[last..].replacen(
                        "{\n",
                        &format!("{{\nif (get_global_linear_id() == 0) {{ {stores} }}\nreturn;\n"),
                        1
                    )
                ),
            );

            let marks = folder
                .run(&[
                    "grade",
                    lesson.to_str().unwrap(),
                    "in",
                    "--exercise",
                    &number.to_string(),
                    "--json",
                ])
                .exits(1)
                .json();
            for mark in marks["submissions"].as_array().unwrap() {
                let (file, goals) = (
                    mark["file"].as_str().unwrap(),
                    mark["goals"].as_array().unwrap(),
                );
                assert_eq!(
                    mark["points"] == mark["out_of"],
                    file.ends_with("right.cl"),
                    "{lesson:?}: {mark}"
                );
                assert!(
                    !file.ends_with("constant.cl")
                        || goals[0]["message"].as_str().unwrap().contains("should be"),
                    "{mark}"
                );
                let is_only_slow = file.ends_with("starter.cl") && goals.len() > 3;
                assert!(
                    !is_only_slow || goals[..3].iter().all(|goal| goal["passed"] == true),
                    "{mark}"
                );
            }
        }
    }
}

#[test]
fn a_stride_that_suits_one_grid_fails() {
    let solution = std::fs::read_to_string(project("cl/exercises/few_blocks.solution.cl")).unwrap();
    let folder = Folder::with("mine.cl", solution.replace("get_global_size(0)", "128"));
    folder
        .run(&["grade", "12", "mine.cl"])
        .exits(1)
        .says("should be");
}

#[test]
fn an_exercise_is_graded_on_save_and_progress_is_kept() {
    let home = Folder::with(
        "data/warpscope/progress.json",
        std::fs::read(case("progress/format-1.json")).unwrap(),
    );
    let (data, work) = (
        home.path("data").display().to_string(),
        home.path("work").display().to_string(),
    );
    let variables = [
        ("XDG_DATA_HOME", data.as_str()),
        ("WARPSCOPE_WORKBOOK", work.as_str()),
    ];
    let (mut first, mut second) = (
        Terminal::open_with(&[], &variables),
        Terminal::open_with(&["lesson", "2"], &variables),
    );
    first
        .sees("✓  1")
        .sees("Barriers · at step 7 of 7")
        .press("\r")
        .sees("should be")
        .press("H")
        .sees("Hint 1 of 3");
    first
        .press("f")
        .sees("race:")
        .sees("back to the lesson")
        .press(ESCAPE)
        .sees("Your turn");
    std::fs::copy(
        project("cl/exercises/smooth.solution.cl"),
        home.path("work/08-smooth.cl"),
    )
    .unwrap();
    first
        .sees("Solved.")
        .press("X")
        .sees("What you had is in")
        .sees("should be");
    assert!(
        std::fs::read_to_string(home.path("work/08-smooth.old.cl"))
            .unwrap()
            .contains("barrier")
    );
    second.sees("1/9").press(PAGE_DOWN).sees("2/9");
    let saved: serde_json::Value =
        serde_json::from_slice(&std::fs::read(home.path("data/warpscope/progress.json")).unwrap())
            .unwrap();
    assert!(
        saved["lessons"]["barriers"]["solved"][0] == "smooth.cl"
            && saved["lessons"]["warps"]["step"] == 1
            && saved["lessons"]["threads"]["finished"] == true
    );
}

#[test]
fn a_damaged_or_unwritable_progress_file_costs_only_the_saving() {
    let home =
        Folder::with("data/warpscope/progress.json", "{\"version\": 1, \"less").and("file", "");
    Terminal::open_with(
        &[],
        &[("XDG_DATA_HOME", &home.path("data").display().to_string())],
    )
    .sees("was damaged");
    assert!(home.path("data/warpscope/progress.damaged.json").exists());
    let nowhere = home.path("file/below").display().to_string();
    let mut terminal = Terminal::open_with(
        &[],
        &[
            ("XDG_DATA_HOME", &nowhere),
            ("WARPSCOPE_WORKBOOK", &nowhere),
        ],
    );
    terminal
        .sees("Enter open")
        .press("\r")
        .sees("cannot be saved")
        .press("/")
        .sees("Jump to")
        .press(&DOWN.repeat(10))
        .press("\r")
        .sees("should be");
}

#[test]
fn a_learner_breaks_the_racy_kernel_by_playing_scheduler() {
    let mut terminal = Terminal::open(&["lesson", "barriers"]);
    terminal
        .sees("1/7")
        .press(&PAGE_DOWN.repeat(4))
        .sees("Who runs next?")
        .sees("0 (×32) 7 (×32)");
    terminal
        .press(DOWN)
        .press(&RIGHT.repeat(4))
        .sees("0 (×64)")
        .press(&LEFT.repeat(4))
        .sees("7 (×32)");
}
