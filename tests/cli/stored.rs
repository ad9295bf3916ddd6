//! What an earlier release stored still opens whole. `tests/cases/stored/README.md` says how each file was made.

use std::fs;
use std::path::Path;

use crate::support::terminal::Terminal;
use crate::support::{Folder, case, read, warpscope};

const TRACES: [&str; 4] = [
    "missing_barrier",
    "on_a_device",
    "two_launches",
    "warp_primitives",
];
const HOME_FILES: [&str; 3] = [
    "data/warpscope/progress.json",
    "work/03-odd_even.cl",
    "work/pack/01-odd.cl",
];

fn stored(name: &str) -> String {
    case(&format!("stored/{name}"))
}

/// The scope, for a learner who has the stored progress and workbook. The folder holds copies of those.
fn open_as_that_learner(arguments: &[&str]) -> (Folder, Terminal) {
    let home = Folder::empty();
    for name in HOME_FILES {
        home.write(
            name,
            fs::read(Path::new(&stored("home")).join(name)).unwrap(),
        );
    }
    let data = home.argument("data");
    let workbook = home.argument("work");
    let variables = [
        ("XDG_DATA_HOME", data.as_str()),
        ("WARPSCOPE_WORKBOOK", workbook.as_str()),
    ];
    let terminal = Terminal::open_with(arguments, &variables);
    (home, terminal)
}

#[test]
fn a_trace_gives_the_steps_that_it_gave() {
    for name in TRACES {
        let trace = stored(&format!("traces/{name}.wstrace"));
        let steps = warpscope(&["trace", &trace, "--json"]).out;
        assert_eq!(
            steps,
            read(stored(&format!("traces/{name}.jsonl"))),
            "{name}"
        );
    }
}

#[test]
fn a_trace_plays_with_its_finding() {
    let mut terminal = Terminal::open(&[&stored("traces/missing_barrier.wstrace")]);
    terminal.sees("missing_barrier.cl").sees("race");
}

#[test]
fn progress_leads_back_to_the_same_step() {
    let (_home, mut terminal) = open_as_that_learner(&[]);
    terminal.sees("Barriers · at step").press("\r");
    terminal.sees("It works without one");
}

#[test]
fn a_solved_exercise_is_still_solved() {
    let pack = stored("pack");
    for (lesson, solution) in [("divergence", HOME_FILES[1]), (&pack, HOME_FILES[2])] {
        let (home, mut terminal) = open_as_that_learner(&["lesson", lesson]);
        terminal.sees("Your turn").sees("Solved.");
        assert_eq!(
            home.read(solution),
            read(stored(&format!("home/{solution}")))
        );
    }
}

#[test]
fn a_course_pack_plays_and_grades() {
    let lesson = stored("pack/01-odd-and-even.md");
    Terminal::open(&["lesson", &lesson]).sees("This warp has 8 lanes");
    warpscope(&["grade", &lesson, &stored("home/work/pack/01-odd.cl")]).exits(0);
    warpscope(&["grade", &lesson, &stored("pack/odd.cl")]).exits(1);
}
