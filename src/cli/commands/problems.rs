//! `warpscope problems`: lists the problems, with the learner's best time for each.

use serde_json::json;

use super::Command;
use crate::cli::{Status, output};
use crate::lesson::{Course, Progress, microseconds};
use crate::source::Result;

/// List the problems, which start from an empty kernel
#[derive(clap::Args)]
pub struct Arguments {
    /// Print the list as JSON
    #[arg(long)]
    json: bool,
}

impl Command for Arguments {
    const NAME: &str = "problems";

    fn run(self) -> Result<Status> {
        let course = Course::built_in()?;
        let record = Progress::load().record;
        let mut lines = Vec::new();
        let mut problems = Vec::new();
        for problem in course.lessons.iter().filter(|each| each.is_problem) {
            let own = record.lessons.get(&problem.progress_key());
            let best = own.and_then(|own| own.best_microseconds);
            let mut line = format!(
                "{:>2}  {:<16} {}",
                problem.number, problem.id, problem.question
            );
            if let Some(best) = best {
                line += &format!("  ✓ {}", microseconds(best));
            }
            lines.push(line);
            problems.push(json!({
                "id": problem.id,
                "number": problem.number,
                "title": problem.title,
                "best_microseconds": best,
            }));
        }
        if self.json {
            output::json(&json!({"problems": problems}))?;
        } else {
            output::text(&lines.join("\n"))?;
        }
        Ok(Status::Success)
    }
}
