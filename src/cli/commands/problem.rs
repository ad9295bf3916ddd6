//! `warpscope problem`: opens one problem in the scope, or prints it to be solved elsewhere.

use std::io::IsTerminal;

use super::Command;
use crate::cli::options::ScreenOptions;
use crate::cli::{Status, output};
use crate::engine::Job;
use crate::lesson::{Course, Lesson, fresh_seed};
use crate::source::Result;

const EXAMPLES: &str = "Examples:
  warpscope problem transpose
  warpscope problem transpose --cuda > mine.cu && warpscope grade transpose mine.cu";

/// Open one problem. Into a file or a pipe, it prints the starter with the task as a comment
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// A problem's name or number
    name: String,

    /// Solve it in CUDA
    #[arg(long)]
    cuda: bool,

    #[command(flatten)]
    screen: ScreenOptions,
}

impl Command for Arguments {
    const NAME: &str = "problem";

    fn run(self) -> Result<Status> {
        let (course, index) = Course::find_problem(&self.name)?;
        if std::io::stdout().is_terminal() {
            let app = self.screen.app(course, Job::default(), self.cuda)?;
            self.screen.show(app.at_lesson(index)?)?;
        } else {
            output::text(&starter_with_task(&course.lessons[index], self.cuda)?)?;
        }
        Ok(Status::Success)
    }
}

fn starter_with_task(problem: &Lesson, cuda: bool) -> Result<String> {
    let task = problem.steps[0].text().trim_end();
    let example = problem.grader(0, fresh_seed())?.example_picture();
    let comment = format!(
        "{}\n\n{task}\n\n{}\n\nMark it with `warpscope grade {} FILE`.",
        problem.title,
        example.unwrap_or_default(),
        problem.id
    );
    let starter = problem.starter(0, cuda)?.input.text;
    Ok(textwrap::indent(&comment, "// ") + "\n" + &starter)
}
