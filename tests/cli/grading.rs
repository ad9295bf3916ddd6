//! Marks that an instructor can defend: cases, tolerances, launches of the student's own, and Gradescope.

use serde_json::Value;

use crate::support::json::{array, integer, number, string};
use crate::support::{Folder, case, read, warpscope};

fn products() -> String {
    case("grading/course/01-products.md")
}

fn submission(name: &str) -> String {
    case(&format!("grading/submissions/{name}"))
}

fn points_for(name: &str, seed: &str) -> u64 {
    let report = warpscope(&[
        "grade",
        &products(),
        &submission(name),
        "--seed",
        seed,
        "--json",
    ]);
    integer(&report.json()["submissions"][0]["points"])
}

#[test]
fn every_launch_counts_and_a_parameters_name_does_not() {
    assert_eq!(points_for("sizes_one_block.cu", "1"), 0);
    assert_eq!(points_for("sizes_square_only.cu", "1"), 0);
    assert_eq!(points_for("sizes_renamed.cu", "1"), 3);
}

#[test]
fn the_tolerance_passes_another_order_and_fails_a_missing_term_or_tiny_outputs() {
    for right in ["deep_fmaf.cu", "deep_double.cu", "deep_partial_sums.cu"] {
        assert_eq!(points_for(right, "1"), 3, "{right}");
    }
    assert_eq!(points_for("deep_one_term_short.cu", "1"), 0);
    assert_eq!(points_for("force_empty.cu", "1"), 0);
}

#[test]
fn loading_with_atomics_does_not_evade_a_budget_of_sectors() {
    let file = submission("tiles_atomic_loads.cl");
    let report = warpscope(&["grade", "18", &file, "--json"]).json();
    let goals = array(&report["submissions"][0]["goals"]);
    let sectors = goals.iter().find(|goal| goal["name"] == "total-sectors");
    assert_eq!(sectors.unwrap()["passed"], false);
}

fn gradescope_results(folder: &Folder, lesson: &str, handed_in: &str) -> Value {
    folder.run(&[
        "grade",
        lesson,
        handed_in,
        "--exercise",
        "1",
        "--gradescope",
        "results.json",
    ]);
    serde_json::from_str(&folder.read("results.json")).unwrap()
}

#[test]
fn gradescope_always_gets_its_results() {
    let results =
        |lesson: &str, name| gradescope_results(&Folder::empty(), lesson, &submission(name));
    assert_eq!(results(&products(), "as_cpp")["score"], 3);
    assert_eq!(results(&products(), "two_files")["score"], 3);
    let empty = results(&products(), "empty");
    assert_eq!(empty["score"], 0);
    assert!(string(&empty["tests"][0]["output"]).contains("no .cl or .cu file was handed in"));
    assert!(string(&results("lost.md", "empty")["output"]).contains("Nothing was marked"));
}

const LESSON: &str = "course/01-sum.md";
const SUM_EXERCISE: &str = r#"# Sum
## Add them up
```exercise
starter = "sum.cu"
solution = "sum.solution.cu"
reference = "sum.reference.cu"
outputs = ["total"]
own-launch = true
partial = true
cases = [{ n = 1 }, { n = 300 }, { n = 777, hidden = true }]
budget = { atomics = [13, 33] }
points = { results = 8, atomics = 10 }
```
"#;
const LETS: &str = "// let: n = 8, x = random(n, 1, 100), total = zeros(1)\n";
const SIGNATURE: &str = "__global__ void sum(const int* x, int* total, int n)";
const INDEX: &str = "int i = blockIdx.x * blockDim.x + threadIdx.x;";
const SERIAL_SUM: &str = "for (i = 0; i < n; i++) *total += x[i];";
const TWO_KERNELS: &str = "// let: blocks = (n + 63) / 64, parts = zeros(blocks)
// launch: part<<<blocks, 1>>>(x, parts, n, 64)
// launch: part<<<1, 1>>>(parts, total, blocks, blocks)
__global__ void part(const int* in, int* out, int count, int each) {
  for (int i = blockIdx.x * each; i < min(count, (blockIdx.x + 1) * each); i++) out[blockIdx.x] += in[i];
}";

fn sum_kernel(shape: &str, body: &str) -> String {
    format!("{LETS}// launch: sum<<<{shape}>>>(x, total, n)\n{SIGNATURE} {{ {INDEX} {body} }}")
}

fn with_sum_course() -> Folder {
    Folder::with(LESSON, SUM_EXERCISE)
        .and("course/sum.cu", sum_kernel("1, 1", ""))
        .and("course/sum.reference.cu", sum_kernel("1, 1", SERIAL_SUM))
        .and("course/sum.solution.cu", TWO_KERNELS)
}

fn mark_of(folder: &Folder, source: &str) -> Value {
    folder.write("mine.cu", source);
    folder.run(&["grade", LESSON, "mine.cu", "--json"]).json()["submissions"][0].clone()
}

const ATOMIC_SUM: &str = "if (i < n) atomicAdd(total, x[i]);";

#[test]
fn a_student_chooses_the_launch_with_several_kernels_and_scratch() {
    let folder = with_sum_course();
    assert_eq!(mark_of(&folder, TWO_KERNELS)["points"], 20);
    // The largest case has 25 warps, which is 12 atomics over the budget and 8 short of its end.
    let costly = mark_of(&folder, &sum_kernel("(n + 31) / 32, 32", ATOMIC_SUM));
    assert_eq!(costly["goals"][3]["points"], 4, "{costly}");
}

#[test]
fn feedback_names_the_smallest_failing_case_and_its_command_runs_it() {
    let folder = with_sum_course();
    let mark = mark_of(&folder, &sum_kernel("1, 256", ATOMIC_SUM));
    assert_eq!(mark["points"], 4);
    let results = &mark["goals"][0];
    assert!(string(&results["message"]).starts_with("with n = 300, `total[0]` is"));
    assert!(string(&results["picture"]).contains("should be"));
    let command = string(&results["command"]).replacen("warpscope ", "", 1);
    let total = folder
        .run_line(&format!("{command} --json"))
        .buffer("total")[0];
    assert!(string(&results["message"]).contains(&format!("is {total},")));
}

#[test]
fn a_hidden_case_stays_out_of_the_pack_and_out_of_sight_on_gradescope() {
    let folder = with_sum_course().and("mine.cu", sum_kernel("1, 512", ATOMIC_SUM));
    folder.run_line("lessons pack course").exits(0);
    assert!(!folder.read("course-students/01-sum.md").contains("777"));
    let packed = folder.run_line("grade course-students/01-sum.md mine.cu --json");
    assert_eq!(packed.json()["submissions"][0]["goals"][0]["passed"], true);

    let results = gradescope_results(&folder, LESSON, "mine.cu");
    assert_eq!(results["score"], 6);
    let tests = array(&results["tests"]).iter();
    let telling: Vec<&Value> = tests
        .filter(|test| test.to_string().contains("n = 777"))
        .collect();
    assert_eq!(telling.len(), 2);
    assert!(
        telling
            .iter()
            .all(|test| test["visibility"] == "after_published")
    );
    assert!(!string(&results["output"]).contains("seed"));
}

#[test]
fn a_sly_launch_gets_nothing() {
    let folder = with_sum_course().and(LESSON, SUM_EXERCISE.replace("partial = true", ""));
    let sly = [
        (
            TWO_KERNELS.replace("zeros(blocks)", "file(\"x.csv\")"),
            "reads a file",
        ),
        (
            TWO_KERNELS.replace("parts, total,", "parts, zeros(1),"),
            "no launch passes `total`",
        ),
        (
            TWO_KERNELS.replace("const int* in", "const char* in"),
            "another type",
        ),
        (
            sum_kernel("100000, 1024", "if (x[0] < 0) *total = i;"),
            "this case allows",
        ),
        (
            sum_kernel("1, 1", "").replace("(x, total,", "(zeros(n) as x, total,"),
            "makes a `x` of its own",
        ),
    ];
    for (source, reason) in sly {
        let mark = mark_of(&folder, &source);
        assert_eq!(mark["points"], 0);
        assert!(
            string(&mark["goals"][0]["message"]).contains(reason),
            "{mark}"
        );
    }
}

/// The estimated time of a right solution, on a case of 20,000 numbers.
fn microseconds_of(source: &str) -> f64 {
    let timed = SUM_EXERCISE.replace("partial = true", "timed = { n = 20000 }");
    let mark = mark_of(&with_sum_course().and(LESSON, timed), source);
    number(&mark["goals"][4]["cost"])
}

#[test]
fn work_in_one_block_of_many_takes_as_long_as_it_does_alone() {
    let alone = microseconds_of(&sum_kernel("1, 1", SERIAL_SUM));
    let hidden = microseconds_of(&sum_kernel(
        "500, 1",
        &format!("if (i == 137) {SERIAL_SUM}"),
    ));
    assert!(hidden > 0.9 * alone, "{hidden} against {alone}");
}

#[test]
fn a_submission_cannot_choose_the_machine_that_is_timed() {
    let plain = sum_kernel("(n + 255) / 256, 256", ATOMIC_SUM);
    let choosing = format!("// arch: whiteboard\n{plain}");
    assert_eq!(microseconds_of(&choosing), microseconds_of(&plain));
}

#[test]
fn a_missed_budget_names_a_shown_case_and_is_marked_by_the_costliest() {
    let mark = mark_of(
        &with_sum_course(),
        &sum_kernel("(n + 7) / 8, 8", ATOMIC_SUM),
    );
    let atomics = &mark["goals"][3];
    assert_eq!(
        atomics["message"],
        "with n = 300, it takes 38, and a hidden case takes more"
    );
    assert_eq!(atomics["hidden"], false);
    assert_eq!(atomics["cost"], 98.0);
}

#[test]
fn the_scope_opens_a_small_wrong_case_with_what_was_expected() {
    let mark = mark_of(&with_sum_course(), &sum_kernel("1, 256", ATOMIC_SUM));
    let results = &mark["goals"][0];
    let (_, total) = string(&results["message"])
        .split_once("should be ")
        .unwrap();
    let words = shlex::split(string(&results["scope_command"])).unwrap();
    assert_eq!(words[words.len() - 2], "--expect");
    assert_eq!(words[words.len() - 1], format!("total = [{total}]"));
}

#[test]
fn the_reference_in_an_uploaded_pack_earns_nothing() {
    let folder = with_sum_course();
    folder.run_line("lessons pack course").exits(0);
    assert!(folder.has("course-students/sum.reference.cu"));
    let score = || gradescope_results(&folder, LESSON, "course-students")["score"].clone();
    assert_eq!(score(), 0);
    folder.write("course-students/sum.cu", sum_kernel("1, 1", SERIAL_SUM));
    assert_eq!(score(), 20);
}

#[test]
fn check_warns_if_writing_nothing_earns_points() {
    let with_zeros = SUM_EXERCISE.replace("{ n = 1 }", r#"{ n = 1, x = "zeros(n)" }"#);
    with_sum_course()
        .and(LESSON, with_zeros)
        .run_line("lessons check course")
        .exits(0)
        .says("still gets 2 of 20 if it writes nothing");
}

#[test]
fn a_solution_that_outlasts_its_time_gets_nothing() {
    let folder = with_sum_course().and(
        LESSON,
        SUM_EXERCISE.replace("partial = true", "max-seconds = 0"),
    );
    let mark = mark_of(
        &folder,
        &sum_kernel("60000, 32", "for (i = 0; i < 500000; i++) total[0] ^= i;"),
    );
    assert!(
        string(&mark["goals"][0]["message"]).contains("still running"),
        "{mark}"
    );
}

#[test]
fn one_submission_cannot_include_another() {
    let right = read(submission("sizes_renamed.cu"));
    let folder =
        Folder::with("class/a.cu", right).and("class/b.cu", "#define A \"a.cu\"\n#include A\n");
    let report = folder
        .run(&["grade", &products(), "class", "--json"])
        .json();
    assert_eq!(report["submissions"][0]["points"], 3);
    assert_eq!(report["submissions"][1]["points"], 0);
}

#[test]
fn a_report_is_never_written_over_a_submission() {
    let folder = Folder::with("a.cu", "mine").and("b.cu", "theirs");
    for flag in ["--csv", "--gradescope"] {
        folder
            .run(&["grade", &products(), flag, "a.cu", "b.cu"])
            .exits(2)
            .says("left alone");
    }
    assert_eq!(folder.read("a.cu"), "mine");
}

#[test]
fn check_warns_of_a_fault_that_no_case_catches() {
    let solution = sum_kernel("(n + 31) / 32, 32", ATOMIC_SUM);
    let folder = with_sum_course().and("course/sum.solution.cu", solution);
    let without_budget = SUM_EXERCISE.replace("[13, 33]", "99");
    folder.write(LESSON, &without_budget);
    assert!(
        !folder
            .run_line("lessons check course")
            .exits(0)
            .err
            .contains("full marks")
    );
    folder.write(
        LESSON,
        without_budget.replace("300", "30").replace("777", "7"),
    );
    folder
        .run_line("lessons check course")
        .exits(0)
        .says("full marks if it ignores which block");
}

#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
#[test]
fn the_autograders_archive_marks_as_gradescope_would_run_it() {
    // The real binary is slow to compress, so only the start of it is packed.
    let binary = crate::support::BINARY;
    let folder = with_sum_course().and("stub", &std::fs::read(binary).unwrap()[..64]);
    folder
        .run(&["lessons", "autograder", LESSON, "--binary", "stub"])
        .exits(0);
    let mut archive =
        zip::ZipArchive::new(std::fs::File::open(folder.path("autograder.zip")).unwrap()).unwrap();
    archive.extract(folder.path("box/source")).unwrap();
    std::fs::remove_file(folder.path("box/source/warpscope")).unwrap();
    std::os::unix::fs::symlink(binary, folder.path("box/source/warpscope")).unwrap();
    folder.write(
        "box/run_autograder",
        folder.read("box/source/run_autograder"),
    );
    folder.write("box/submission/mine.cu", TWO_KERNELS);
    folder.write("box/results/.keep", "");

    let mut script = std::process::Command::new("bash");
    assert!(
        script
            .arg(folder.path("box/run_autograder"))
            .status()
            .unwrap()
            .success()
    );
    let results: Value = serde_json::from_str(&folder.read("box/results/results.json")).unwrap();
    assert_eq!(results["score"], 20, "{results}");
    assert_eq!(results["leaderboard"][1]["name"], "atomics");
}
