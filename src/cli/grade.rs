//! `warpscope grade`

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::json;

use super::table::{self, row};
use super::{Status, output};
use crate::lang::Input;
use crate::lesson::{Course, Grader, Mark, fresh_seed};
use crate::source::{Error, Result, is_inside, printable, read_text, write_whole};

const DEEPEST: usize = 4;

#[derive(clap::Args)]
pub struct Arguments {
    /// A lesson's number or name, or the path of its file
    lesson: String,
    /// Solutions, or folders whose .cl and .cu files are solutions
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Which exercise, if the lesson has several [default: the one whose kernel the first file has]
    #[arg(long, value_name = "N")]
    exercise: Option<usize>,
    /// Use the inputs and schedules of an earlier grading
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// Print the marks as JSON
    #[arg(long)]
    json: bool,
    /// Also write them as CSV
    #[arg(long, value_name = "OUT")]
    csv: Option<PathBuf>,
    /// Also write Gradescope's results.json, for one submission
    #[arg(long, value_name = "OUT")]
    gradescope: Option<PathBuf>,
}

/// Each with whether it was found in a folder, and not named.
fn submissions(path: &Path, depth: usize) -> Vec<(PathBuf, bool)> {
    let is_hidden = path
        .file_name()
        .is_some_and(|name| name.to_string_lossy().starts_with('.') || name == "__MACOSX");
    let is_kernel = path.extension().is_some_and(|ending| {
        ending.eq_ignore_ascii_case("cl") || ending.eq_ignore_ascii_case("cu")
    });
    match std::fs::read_dir(path) {
        _ if depth > 0 && is_hidden => Vec::new(),
        Ok(entries) if depth == 0 || depth < DEEPEST && !path.is_symlink() => {
            let mut found: Vec<_> = entries
                .flatten()
                .flat_map(|entry| submissions(&entry.path(), depth + 1))
                .collect();
            // A student who handed in no kernel still gets a row.
            found.extend((found.is_empty() && depth == 1).then(|| (path.into(), true)));
            found.sort();
            found
        }
        _ if depth == 1 && !is_kernel => {
            output::message(&format!(
                "note: `{}` is no .cl or .cu file, so it is not graded",
                printable(&path.display().to_string())
            ));
            Vec::new()
        }
        _ => (depth == 0 || is_kernel)
            .then(|| (path.into(), depth > 0))
            .into_iter()
            .collect(),
    }
}

fn read(path: &Path, was_found: bool) -> Result<Input> {
    let folder = path.parent().map_or(PathBuf::new(), Path::to_path_buf);
    if path.is_dir() || !path.exists() && !path.is_symlink() && path != Path::new("-") {
        return Err(Error::new(
            "no .cl or .cu file was handed in",
            "hand in the kernel",
        ));
    } else if (was_found || path.is_symlink()) && !(path.is_file() && is_inside(path, &folder)) {
        return Err(Error::new(
            "this is no plain file inside its folder",
            "hand in the file itself",
        ));
    }
    Ok(Input {
        name: path.display().to_string(),
        text: read_text(path)?,
        folder: Some(folder.clone()),
        confined_to: Some(folder),
        ..Input::default()
    })
}

/// Each file has a thread of its own, so that even a fault of ours stops no other.
fn mark_all(grader: &Arc<Grader>, files: &[(PathBuf, bool)]) -> Vec<Mark> {
    let mark = |(path, was_found): &(PathBuf, bool)| {
        let (own, path, was_found, name) = (
            grader.clone(),
            path.clone(),
            *was_found,
            path.display().to_string(),
        );
        let marked = crate::engine::spawn(move || {
            own.mark(&path.display().to_string(), read(&path, was_found))
        })
        .ok()
        .and_then(|thread| thread.join().ok());
        marked.unwrap_or_else(|| grader.mark(&name, Err(Error::own_bug())))
    };
    let next = AtomicUsize::new(0);
    let work = || {
        std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed))
            .map_while(|index| Some((index, mark(files.get(index)?))))
            .collect::<Vec<_>>()
    };
    let mut marks: Vec<(usize, Mark)> = std::thread::scope(|scope| {
        let threads: Vec<_> = (0..crate::launch::cores(0))
            .map(|_| scope.spawn(work))
            .collect();
        threads
            .into_iter()
            .flat_map(|thread| thread.join().unwrap_or_default())
            .collect()
    });
    marks.sort_by_key(|(index, _)| *index);
    marks.into_iter().map(|(_, mark)| mark).collect()
}

pub fn run(arguments: Arguments) -> Result<Status> {
    let (course, index) = Course::find(&arguments.lesson)?;
    if course.is_folder_of_several() {
        return Err(Error::new(
            format!("`{}` holds several lessons", arguments.lesson),
            "name the lesson's own file",
        ));
    }
    let lesson = &course.lessons[index];
    let files: Vec<_> = arguments
        .files
        .iter()
        .flat_map(|path| submissions(path, 0))
        .collect();
    let first = || {
        files
            .iter()
            .filter(|(path, _)| path.is_file())
            .find_map(|(path, was_found)| read(path, *was_found).ok())
    };
    let number = arguments
        .exercise
        .or_else(|| lesson.exercise_of(&first()?.text))
        .unwrap_or(1);
    let step = lesson.exercise(number).ok_or_else(|| {
        Error::new(
            format!("the lesson `{}` has no exercise {}", lesson.id, number),
            "name another lesson, or leave out `--exercise`",
        )
    })?;
    // Gradescope needs its file even then.
    if let Some(missing) = arguments.files.iter().find(|path| {
        arguments.gradescope.is_none()
            && !path.exists()
            && !path.is_symlink()
            && *path != Path::new("-")
    }) {
        return Err(Error::new(
            format!("there is no `{}`", missing.display()),
            "check the name",
        ));
    }
    match files.len() {
        0 => {
            return Err(Error::new(
                "there is nothing to grade",
                "name files, or a folder that holds .cl or .cu files",
            ));
        }
        2.. if arguments.gradescope.is_some() => {
            return Err(Error::new(
                "a results.json is for one submission",
                "name one file, or use `--csv` for a class",
            ));
        }
        _ => {}
    }
    let seed = arguments.seed.unwrap_or_else(fresh_seed);
    let marks = mark_all(&Arc::new(lesson.grader(step, seed)?), &files);
    arguments.csv.iter().try_for_each(|path| {
        write_whole(path, &as_csv(&marks, seed).map_err(|_| Error::own_bug())?)
    })?;
    arguments
        .gradescope
        .iter()
        .try_for_each(|path| write_whole(path, as_gradescope(&marks[0], seed).as_bytes()))?;
    if arguments.json {
        output::json(&json!({"lesson": lesson.id, "seed": seed, "submissions": marks}))?;
    } else {
        output::data(|out| as_text(out, &marks, seed))?;
    }
    Ok(if marks.iter().all(Mark::passed) {
        Status::Fine
    } else {
        Status::Faulty
    })
}

fn feedback(mark: &Mark) -> Option<String> {
    let goal = mark.goals.iter().find(|goal| !goal.passed)?;
    Some(format!("{}: {}", goal.description, goal.message))
}

fn as_text(out: &mut dyn Write, marks: &[Mark], seed: u64) -> io::Result<()> {
    let head = [
        row!["file", "points"],
        marks[0]
            .goals
            .iter()
            .map(|goal| goal.name.clone())
            .collect(),
    ]
    .concat();
    let line = |mark: &Mark| {
        [
            row![mark.file, format!("{}/{}", mark.points, mark.out_of)],
            mark.goals
                .iter()
                .zip(0..)
                .map(|(goal, index)| {
                    if goal.passed {
                        "ok"
                    } else if mark.is_judged(index) {
                        "FAIL"
                    } else {
                        "-"
                    }
                    .into()
                })
                .collect(),
        ]
        .concat()
    };
    table::write(
        out,
        &[head]
            .into_iter()
            .chain(marks.iter().map(line))
            .collect::<Vec<_>>(),
        1,
        &[0],
    )?;
    for mark in marks.iter().filter(|mark| !mark.passed()) {
        writeln!(out, "\n{}", printable(&mark.file))?;
        for (_, goal) in mark
            .goals
            .iter()
            .enumerate()
            .filter(|(index, goal)| !goal.passed && mark.is_judged(*index))
        {
            writeln!(
                out,
                "  {}",
                printable(&format!("{}: {}", goal.description, goal.message))
            )?;
            goal.command
                .iter()
                .try_for_each(|command| writeln!(out, "    {}", printable(command)))?;
        }
    }
    writeln!(out, "\n`--seed {seed}` gives the same marks again.")
}

fn as_csv(marks: &[Mark], seed: u64) -> csv::Result<Vec<u8>> {
    // A spreadsheet would take these for the start of a formula.
    let inert = |text: &str| {
        format!(
            "{}{}",
            if text.trim_start().starts_with(['=', '+', '-', '@']) {
                "'"
            } else {
                ""
            },
            printable(text)
        )
    };
    let mut csv = csv::Writer::from_writer(Vec::new());
    csv.write_record(
        [
            row!["file", "points", "out_of"],
            marks[0]
                .goals
                .iter()
                .map(|goal| goal.name.clone())
                .collect(),
            row!["seed", "feedback", "command"],
        ]
        .concat(),
    )?;
    for mark in marks {
        let command = mark
            .goals
            .iter()
            .find_map(|goal| goal.command.clone())
            .unwrap_or_default();
        let last = row![
            seed,
            inert(&feedback(mark).unwrap_or_default()),
            inert(&command)
        ];
        csv.write_record(
            [
                row![inert(&mark.file), mark.points, mark.out_of],
                mark.goals
                    .iter()
                    .map(|goal| goal.points.to_string())
                    .collect(),
                last,
            ]
            .concat(),
        )?;
    }
    csv.into_inner()
        .map_err(|failure| failure.into_error().into())
}

fn as_gradescope(mark: &Mark, seed: u64) -> String {
    let tests = mark.goals.iter().map(|goal| {
        let output = printable(&goal.message) + &goal.command.as_ref().map_or(String::new(), |command| format!("\n{}", printable(command)));
        let status = if goal.passed { "passed" } else { "failed" };
        json!({"name": goal.description, "name_format": "text", "score": goal.points, "max_score": goal.out_of, "status": status, "output": output, "output_format": "text"})
    });
    json!({"score": mark.points, "output": format!("Graded with seed {seed}."), "output_format": "text", "tests": tests.collect::<Vec<_>>()}).to_string()
}
