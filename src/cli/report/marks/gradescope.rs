//! Writes Gradescope's `results.json`: a test for each goal and each case, and the leaderboard's columns.

use serde_json::{Value, json};

use super::evidence;
use crate::lesson::{CaseMark, Goal, Mark, Visibility};
use crate::source::{Error, printable};

pub fn of_mark(mark: &Mark, seed: u64) -> Value {
    let mut tests: Vec<Value> = mark.goals.iter().map(goal_test).collect();
    for goal in mark.goals.iter().filter(|goal| goal.hidden) {
        let name = format!("{}: the hidden case", goal.description);
        tests.push(test(
            &name,
            false,
            &details(goal),
            hidden_with(goal.visibility),
        ));
    }
    let named_cases = mark.cases.iter().filter(|case| !case.sizes.is_empty());
    tests.extend(named_cases.map(|case| case_test(case, mark.goals[0].visibility)));

    // The seed gives every input, those of hidden cases too.
    let mut output = format!("Marked `{}`", printable(&mark.file));
    if !mark.cases.iter().any(|case| case.hidden) {
        output += &format!(" with seed {seed}");
    }
    json!({
        "score": mark.points,
        "output": output + ".",
        "output_format": "text",
        "stdout_visibility": Visibility::Hidden,
        "tests": tests,
        "leaderboard": leaderboard(mark),
    })
}

/// For a grading that could not start, which is no fault of the student's.
pub fn of_error(error: &Error) -> Value {
    let cause = printable(&error.diagnostics[0].message);
    json!({
        "score": 0,
        "output": format!("Nothing was marked: {cause}. Tell your instructor."),
        "output_format": "text",
        "tests": [],
    })
}

fn goal_test(goal: &Goal) -> Value {
    let output = if goal.hidden {
        "A hidden case fails.".into()
    } else {
        details(goal)
    };
    let mut test = test(&goal.description, goal.passed, &output, goal.visibility);
    test["score"] = goal.points.into();
    test["max_score"] = goal.out_of.into();
    test
}

fn details(goal: &Goal) -> String {
    let mut lines = vec![printable(&goal.message)];
    lines.extend(evidence(goal));
    lines.join("\n")
}

fn case_test(case: &CaseMark, of_results: Visibility) -> Value {
    let visibility = if case.hidden {
        hidden_with(of_results)
    } else {
        of_results
    };
    let name = format!("case {}", case.sizes);
    test(&name, case.passed, &printable(&case.message), visibility)
}

/// A hidden case shows once marks are published, unless its goal never shows.
fn hidden_with(goal: Visibility) -> Visibility {
    match goal {
        Visibility::Hidden => Visibility::Hidden,
        _ => Visibility::AfterPublished,
    }
}

fn test(name: &str, passed: bool, output: &str, visibility: Visibility) -> Value {
    json!({
        "name": name,
        "name_format": "text",
        "status": if passed { "passed" } else { "failed" },
        "output": output,
        "output_format": "text",
        "visibility": visibility,
    })
}

/// Only a solution that is right, whatever it costs, is ranked by its costs.
fn leaderboard(mark: &Mark) -> Vec<Value> {
    let is_shown = |goal: &&Goal| goal.visibility == Visibility::Visible;
    let shown: Vec<&Goal> = mark.goals.iter().filter(is_shown).collect();
    let points: u64 = shown.iter().map(|goal| u64::from(goal.points)).sum();
    let mut columns = vec![json!({"name": "points", "value": points})];
    let is_right = mark
        .goals
        .iter()
        .all(|goal| goal.passed || goal.cost.is_some());
    for goal in shown {
        if is_right && let Some(cost) = goal.cost {
            columns.push(json!({"name": goal.name, "value": cost, "order": "asc"}));
        }
    }
    columns
}
