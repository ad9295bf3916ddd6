//! The built-in course: its pages, its exercises and the learner's progress.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::support::json::{array, integer, string};
use crate::support::terminal::{DOWN, ESCAPE, LEFT, PAGE_DOWN, PAGE_UP, RIGHT, Terminal};
use crate::support::{Folder, case, project_path, read, warpscope};

const PROGRESS_FILE: &str = "data/warpscope/progress.json";
/// Every exercise starts with these goals: `results`, `schedules` and `findings`. Any others are budgets.
const CORRECTNESS_GOALS: usize = 3;

fn files_in(folder: &str) -> Vec<PathBuf> {
    let entries = fs::read_dir(project_path(folder)).unwrap();
    let paths = entries.map(|entry| entry.unwrap().path());
    paths.filter(|path| path.is_file()).collect()
}

fn exercise_file(name: &str) -> String {
    read(project_path(&format!("cl/exercises/{name}")))
}

#[test]
fn every_step_runs_and_fits_and_every_exercise_is_proved() {
    let report = warpscope(&["lessons", "check"]).exits(0);
    assert!(
        !report.err.contains("if it writes nothing"),
        "{}",
        report.err
    );
    let passed = report.out.lines().filter(|line| line.starts_with("ok"));
    assert_eq!(passed.count(), 30);
}

#[test]
fn each_lesson_can_be_walked_from_first_step_to_last() {
    let listing = warpscope(&["lessons", "--json"]).json();
    for lesson in array(&listing["lessons"]) {
        let steps = integer(&lesson["steps"]);
        let mut terminal = Terminal::open(&["lesson", &lesson["number"].to_string()]);
        for step in 1..=steps {
            terminal.sees(&format!(" · {step}/{steps}"));
            terminal.press("?").sees("Esc close");
            terminal.press(ESCAPE).sees("? keys");
            skip_any_question(&mut terminal);
            let screen = terminal.screen();
            assert!(!screen.contains("{{"), "{screen}");
            assert!(!screen.contains("error:"), "{screen}");
            terminal.press(PAGE_DOWN);
        }
    }
}

fn skip_any_question(terminal: &mut Terminal) {
    if !terminal.screen().contains("PgDn skip") {
        return;
    }
    terminal.press(PAGE_DOWN).until("the reveal", |terminal| {
        let screen = terminal.screen();
        screen.contains("? keys") && !screen.contains("PgDn skip")
    });
}

#[test]
fn lessons_3_to_6_are_one_lecture_with_two_keys_and_leave_no_progress() {
    const MAX_CLICKS: usize = 100_000;
    let mut terminal = Terminal::open(&["lesson", "3", "--present"]);
    terminal.sees("3 Divergence · 1/9");
    terminal.press(PAGE_DOWN).sees("It takes turns");
    terminal.press(PAGE_UP).sees("What does the warp do?");
    for _ in 0..MAX_CLICKS {
        let before = terminal.screen();
        assert!(!before.contains("Your turn"), "{before}");
        assert!(!before.contains("Take a vote"), "{before}");
        if before.contains("7 Choosing") {
            break;
        }
        terminal.press(PAGE_DOWN);
        terminal.until("the click's effect", |terminal| terminal.screen() != before);
    }
    terminal.sees("7 Choosing");
    terminal.press("/").sees("Jump to");
    terminal.press(&PAGE_UP.repeat(9));
    terminal.press("\r").sees("1 Threads");
    terminal.press("\t").sees("back to the lesson");
    terminal.press(ESCAPE).sees("One function, many threads");
    assert!(!terminal.home.has("data"));
}

/// The steps of block 0, warp by warp. CUDA spells out its index, so its warps may change over at other points.
fn steps_by_warp(kernel: &Path) -> Vec<Value> {
    let kernel = kernel.to_str().unwrap();
    let mut steps = warpscope(&["trace", kernel, "--json", "--blocks", "0"]).json_lines();
    steps.sort_by_key(|step| (integer(&step["launch"]), integer(&step["warp"])));
    steps
}

#[test]
fn each_twin_gives_the_masks_of_its_opencl_kernel() {
    let without_twin = ["reference", "welcome", "early_opencl"];
    for path in [files_in("cl/lessons"), files_in("cl/exercises")].concat() {
        let name = path.file_name().unwrap().to_str().unwrap();
        if !name.ends_with(".cl") || without_twin.iter().any(|word| name.contains(word)) {
            continue;
        }
        let opencl = steps_by_warp(&path);
        let cuda = steps_by_warp(&path.with_extension("cu"));
        assert!(!opencl.is_empty(), "{name}");
        assert!(opencl == cuda, "{name}");
    }
}

#[test]
fn tempting_wrong_answers_fail() {
    for lesson in files_in("lessons") {
        let text = read(&lesson);
        let exercises = text.split("```exercise").skip(1);
        for (number, exercise) in (1..).zip(exercises) {
            // The wrong answers are made from OpenCL C. `lessons check` plants faults in the others.
            if !first_string(exercise, "starter").ends_with(".cl") {
                continue;
            }
            let folder = answers_to(exercise);
            let lesson = lesson.to_str().unwrap();
            let number = format!("{number}");
            let report = folder
                .run(&["grade", lesson, "in", "--exercise", &number, "--json"])
                .exits(1)
                .json();
            for mark in array(&report["submissions"]) {
                assert_fairly_marked(lesson, exercise, mark);
            }
        }
    }
}

/// A folder whose `in` holds the solution to an exercise, and the wrong answers that a learner might try.
fn answers_to(exercise: &str) -> Folder {
    let starter = exercise_file(first_string(exercise, "starter"));
    let solution = exercise_file(first_string(exercise, "solution"));
    let folder = Folder::with("in/right.cl", &solution).and("in/starter.cl", starter);
    for (index, line) in solution.lines().enumerate() {
        if line.contains("barrier(") {
            let name = format!("in/no-barrier-{index}.cl");
            folder.write(&name, without_line(&solution, index));
        }
    }
    let output = first_string(exercise, "outputs");
    let report = folder.run_line("run in/right.cl --json").json();
    let values = array(&report["buffers"][output]);
    folder.and(
        "in/constant.cl",
        storing_constants(&solution, output, values),
    )
}

/// The first string in the value of `key` in an exercise's TOML.
fn first_string<'a>(exercise: &'a str, key: &str) -> &'a str {
    let (_, value) = exercise.split_once(&format!("{key} = ")).unwrap();
    value.split('"').nth(1).unwrap()
}

fn without_line(text: &str, index: usize) -> String {
    let mut lines: Vec<&str> = text.lines().collect();
    lines.remove(index);
    lines.join("\n")
}

/// `solution`, changed so that the last kernel which takes `output` only stores `values` in it. That is right for the
/// inputs that the learner sees, and for no others.
fn storing_constants(solution: &str, output: &str, values: &[Value]) -> String {
    let mut stores = String::new();
    for (index, value) in values.iter().enumerate() {
        stores += &format!("{output}[{index}] = {value};\n");
    }
    let takes_output = |&start: &usize| {
        let signature = solution[start..].split('{').next().unwrap();
        signature.contains(&format!("* {output}"))
    };
    let mut kernel_starts = solution
        .rmatch_indices("kernel void")
        .map(|(start, _)| start);
    let (before, kernel) = solution.split_at(kernel_starts.find(takes_output).unwrap());
    let opening = format!("{{\nif (get_global_linear_id() == 0) {{ {stores} }}\nreturn;\n");
    format!("{before}{}", kernel.replacen("{\n", &opening, 1))
}

fn assert_fairly_marked(lesson: &str, exercise: &str, mark: &Value) {
    let file = string(&mark["file"]);
    let goals = array(&mark["goals"]);
    let has_full_marks = mark["points"] == mark["out_of"];
    assert_eq!(
        has_full_marks,
        file.ends_with("right.cl"),
        "{lesson}: {mark}"
    );
    if file.ends_with("constant.cl") {
        // In a smaller case than the learner's, the stores are out of bounds instead.
        let is_wrong_value = |case: &Value| string(&case["message"]).contains("should be");
        assert!(array(&mark["cases"]).iter().any(is_wrong_value), "{mark}");
    }
    // Where an exercise has no reference, its starter is right and only too costly.
    if file.ends_with("starter.cl")
        && goals.len() > CORRECTNESS_GOALS
        && !exercise.contains("reference = ")
    {
        for goal in &goals[..CORRECTNESS_GOALS] {
            assert_eq!(goal["passed"], true, "{mark}");
        }
    }
}

#[test]
fn a_stride_that_suits_one_grid_fails() {
    let solution = exercise_file("few_blocks.solution.cl");
    Folder::with("mine.cl", solution.replace("get_global_size(0)", "128"))
        .run_line("grade 12 mine.cl")
        .exits(1)
        .says("should be");
}

#[test]
fn an_exercise_is_graded_on_save_and_progress_is_kept() {
    let home = Folder::with(PROGRESS_FILE, read(case("progress/format-1.json")));
    let data = home.argument("data");
    let workbook = home.argument("work");
    let variables = [
        ("XDG_DATA_HOME", data.as_str()),
        ("WARPSCOPE_WORKBOOK", workbook.as_str()),
    ];
    // Two are open at once, to show that neither loses what the other saves.
    let mut first = Terminal::open_with(&[], &variables);
    let mut second = Terminal::open_with(&["lesson", "2"], &variables);

    first.sees("✓  1").sees("Barriers · at step 7 of 7");
    first.press("\r").sees("should be");
    first.press("H").sees("Hint 1 of 3");
    first.press("f").sees("race:").sees("back to the lesson");
    first.press(ESCAPE).sees("Your turn");
    home.write("work/08-smooth.cl", exercise_file("smooth.solution.cl"));
    first.sees("Solved.");
    first
        .press("X")
        .sees("What you had is in")
        .sees("should be");
    assert!(home.read("work/08-smooth.old.cl").contains("barrier"));

    second.sees("1/9").press(PAGE_DOWN).sees("2/9");
    let progress: Value = serde_json::from_str(&home.read(PROGRESS_FILE)).unwrap();
    let lessons = &progress["lessons"];
    assert_eq!(lessons["barriers"]["solved"][0], "smooth.cl");
    assert_eq!(lessons["warps"]["step"], 1);
    assert_eq!(lessons["threads"]["finished"], true);
}

#[test]
fn a_damaged_progress_file_is_set_aside() {
    let home = Folder::with(PROGRESS_FILE, r#"{"version": 1, "less"#);
    let data = home.argument("data");
    Terminal::open_with(&[], &[("XDG_DATA_HOME", &data)]).sees("was damaged");
    assert!(home.has("data/warpscope/progress.damaged.json"));
}

#[test]
fn an_unwritable_progress_file_costs_only_the_saving() {
    // Nobody can make a folder inside a file, not even root.
    let home = Folder::with("file", "");
    let nowhere = home.argument("file/below");
    let variables = [
        ("XDG_DATA_HOME", nowhere.as_str()),
        ("WARPSCOPE_WORKBOOK", nowhere.as_str()),
    ];
    let mut terminal = Terminal::open_with(&[], &variables);
    terminal.sees("Enter open");
    terminal.press("\r").sees("cannot be saved");
    terminal.press("/").sees("Jump to");
    terminal.press(&DOWN.repeat(10));
    terminal.press("\r").sees("should be");
}

#[test]
fn a_learner_breaks_the_racy_kernel_by_playing_scheduler() {
    let mut terminal = Terminal::open(&["lesson", "barriers"]);
    terminal.sees("1/7").press(&PAGE_DOWN.repeat(4));
    terminal.sees("Who runs next?").sees("0 (×32) 7 (×32)");
    terminal.press(DOWN).press(&RIGHT.repeat(4)).sees("0 (×64)");
    terminal.press(&LEFT.repeat(4)).sees("7 (×32)");
}

#[test]
fn there_are_24_problems_and_an_empty_kernel_solves_none() {
    let listing = warpscope(&["problems", "--json"]).json();
    let problems = array(&listing["problems"]);
    assert_eq!(problems.len(), 24);
    for problem in problems {
        let id = string(&problem["id"]);
        let starter = warpscope(&["problem", id, "--cuda"]).exits(0).out;
        let folder = Folder::with("mine.cu", starter);
        let report = folder
            .run(&["grade", id, "mine.cu", "--json"])
            .exits(1)
            .json();
        assert_eq!(report["submissions"][0]["points"], 0, "{id}");
    }
}

#[test]
fn a_solved_problem_stands_among_its_three_marks() {
    let solution = read(project_path("lessons/problems/relu/a-thread-each.cu"));
    let folder = Folder::with("mine.cu", solution);
    let report = folder
        .run_line("grade relu mine.cu --seed 1 --json")
        .exits(0)
        .json();
    let goals = array(&report["submissions"][0]["goals"]);
    let estimate = &goals[CORRECTNESS_GOALS]["estimate"];
    let marks = array(&estimate["marks"]);
    assert_eq!(marks.len(), 3);
    let own = marks.iter().find(|mark| mark["name"] == "a thread each");
    assert_eq!(own.unwrap()["microseconds"], estimate["microseconds"]);
}

#[test]
#[ignore = "it runs 72 solutions at their timed sizes, which takes minutes"]
fn each_problems_marks_are_right() {
    let problems = project_path("lessons/problems");
    let report = warpscope(&["lessons", "check", &problems]).exits(0);
    assert!(
        !report.err.contains("if it writes nothing"),
        "{}",
        report.err
    );
    assert_eq!(
        report
            .out
            .lines()
            .filter(|line| line.starts_with("ok"))
            .count(),
        24
    );
}

/// Opens the exercise that is a lesson's eighth step, with `solution` in the workbook. The folder holds both.
fn open_program_exercise(lesson: &str, name: &str, solution: &str) -> (Terminal, Folder) {
    let progress = json!({
        "version": 1,
        "lessons": { lesson: { "step": 7, "finished": false, "solved": [] } },
    });
    let home =
        Folder::with(PROGRESS_FILE, progress.to_string()).and(&format!("work/{name}"), solution);
    let data = home.argument("data");
    let workbook = home.argument("work");
    let variables = [
        ("XDG_DATA_HOME", data.as_str()),
        ("WARPSCOPE_WORKBOOK", workbook.as_str()),
    ];
    let mut terminal = Terminal::open_with(&["lesson", lesson], &variables);
    terminal.sees("it has not been run");
    (terminal, home)
}

#[test]
fn a_program_that_is_not_yet_run_has_no_cross_and_says_why_it_cannot_be_seen() {
    let starter = exercise_file("squares.cu");
    let (mut terminal, _home) = open_program_exercise("host-and-device", "19-squares.cu", &starter);
    terminal.sees("· right output").sees("? keys");
    assert!(!terminal.screen().contains("c CUDA"));
    terminal
        .press("f")
        .sees("no run to see: a block of 5000 threads");
}

#[test]
#[ignore = "needs a C++ compiler"]
fn a_whole_program_must_compute_on_the_gpu_with_any_launch() {
    let solution = exercise_file("squares.solution.cu");
    let launching =
        |launches| solution.replace("square<<<(n + 255) / 256, 256>>>(d_x, n);", launches);
    let on_host = |launches| launching(launches).replace("total += x[i]", "total += x[i] * x[i]");
    let after_a_warm_up = launching("square<<<1, 1>>>(d_x, 0); square<<<157, 32>>>(d_x, n);");
    let striding =
        launching("square<<<1, 64>>>(d_x, n);").replace("if (i < n)", "for (; i < n; i += 64)");
    for (program, words) in [
        (on_host("square<<<1, 1>>>(d_x, 0);"), "10,000"),
        (on_host("square<<<20, 256>>>(d_x, 0);"), "10,000"),
        (after_a_warm_up, "Solved."),
        (striding, "Solved."),
    ] {
        let (mut terminal, _home) =
            open_program_exercise("host-and-device", "19-squares.cu", &program);
        terminal.press("R").sees(words);
    }
}

#[test]
#[ignore = "needs a C++ compiler"]
fn a_timed_program_cannot_leave_out_its_copies() {
    let program = exercise_file("relay.cu")
        .replace(
            "cudaMemcpy(d_x, x, N * sizeof(int), cudaMemcpyHostToDevice)",
            "cudaMemset(d_x, 0, N * sizeof(int))",
        )
        .replace(
            "cudaMemcpy(x, d_x, N * sizeof(int), cudaMemcpyDeviceToHost)",
            "cudaDeviceSynchronize()",
        )
        .replace("total += x[i]", "total += x[i] * x[i] % 1009");
    let (mut terminal, _home) = open_program_exercise("streams", "28-relay.cu", &program);
    terminal.press("R").sees("it copies 0 bytes");
}

#[test]
fn a_consumer_that_loads_its_own_batches_is_over_budget() {
    let solution = exercise_file("conveyor.solution.cu");
    Folder::with("mine.cu", solution)
        .run_line("grade 29 mine.cu")
        .exits(0);
    let without_box = exercise_file("conveyor.cu")
        .replace("box[lane] = x[32 * batch + lane] + batch;", "")
        .replace("box[lane]", "(x[32 * batch + lane] + batch)")
        .replace(
            "box[(lane + 1) % 32]",
            "(x[32 * batch + (lane + 1) % 32] + batch)",
        );
    let report = Folder::with("mine.cu", without_box)
        .run_line("grade 29 mine.cu --json")
        .exits(1)
        .json();
    let goals = array(&report["submissions"][0]["goals"]);
    assert_eq!(goals[0]["passed"], true, "{report}");
    assert_eq!(goals[CORRECTNESS_GOALS]["cost"], 44.0, "{report}");
}

#[test]
fn marking_never_runs_a_whole_program() {
    Folder::with("mine.cu", exercise_file("squares.solution.cu"))
        .run_line("grade 19 mine.cu")
        .exits(2)
        .says("runs no host code");
}
