//! An exercise: the learner's file, its mark, and the hints.

use std::path::Path;
use std::sync::Arc;

use super::app::App;
use super::document::Document;
use super::keys::Action;
use super::page::Page;
use super::runs::{Arrival, explored};
use super::scope::Spot;
use crate::lesson::{Grader, Mark, fresh_seed, keep_copy, workbook};
use crate::source::{Result, read_text, write_whole};

pub struct Work {
    pub grader: Arc<Grader>,
    starter: String,
    pub mark: Option<Mark>,
    /// How many have been asked for.
    pub hints: usize,
}

impl App {
    pub(super) fn open_exercise(&mut self, index: usize, step: usize) -> Result<()> {
        let (lesson, key) = (
            self.menu.course.lessons[index].clone(),
            self.menu.course.key(index),
        );
        let (starter, grader) = (
            lesson.starter(step, self.progress.record.cuda)?.input,
            lesson.grader(step, fresh_seed())?,
        );
        if !self.close_document() {
            return Ok(());
        }
        let folder = workbook().join(Path::new(&key).parent().unwrap_or("".as_ref()));
        let path = folder.join(format!(
            "{:02}-{}",
            lesson.number,
            Path::new(&starter.name)
                .file_name()
                .unwrap_or_default()
                .to_string_lossy()
        ));
        // Without a file the exercise can still be done here.
        if !path.exists() && std::fs::create_dir_all(&folder).is_ok() {
            let _ = write_whole(&path, starter.text.as_bytes());
        }
        let text = if path.exists() {
            read_text(&path)?
        } else {
            starter.text.clone()
        };
        (self.document, self.scope) = (Some(Document::of_file(&path, &text)), None);
        self.enter(Page {
            lesson: index,
            step,
            work: Some(Work {
                grader: grader.into(),
                starter: starter.text,
                mark: None,
                hints: 0,
            }),
            ..Page::default()
        });
        self.run_edit(true);
        Ok(())
    }

    /// Whether `action` was the exercise's.
    pub(super) fn act_on_exercise(&mut self, action: Action) -> bool {
        let Some(work) = self
            .page
            .as_mut()
            .filter(|page| !page.is_off_script)
            .and_then(|page| page.work.as_mut())
        else {
            return false;
        };
        match (action, &mut self.document) {
            (Action::Hint, _) => work.hints += 1,
            (Action::Reset, Some(document)) if document.text != work.starter => {
                match keep_copy(
                    document.path.as_deref().unwrap_or(document.name.as_ref()),
                    "old",
                    &document.text,
                ) {
                    Ok(copy) => {
                        document.edit(work.starter.clone());
                        let _ = document.save();
                        self.run_edit(true);
                        self.say(format!(
                            "What you had is in `{}`.",
                            super::text::short_path(&copy)
                        ));
                    }
                    Err(error) => self.fail(&error),
                }
            }
            (Action::Finding(_), _) => {
                let failed = work
                    .mark
                    .iter()
                    .flat_map(|mark| &mark.goals)
                    .find_map(|goal| goal.case.clone());
                let Some(case) = failed.or(self.scope.as_ref().and_then(|scope| scope.job.clone()))
                else {
                    return true;
                };
                self.leave_script();
                self.start(case, |case| {
                    let run = explored(case.clone(), 0)?;
                    let spot = run
                        .1
                        .findings
                        .iter()
                        .find_map(|finding| finding.moment)
                        .map_or(Spot::default(), Spot::from);
                    Ok(Arrival::Rerun(
                        if spot.block == 0 {
                            run
                        } else {
                            explored(case, spot.block)?
                        },
                        spot,
                    ))
                });
            }
            _ => {}
        }
        true
    }

    pub(super) fn take_mark(&mut self, mark: Mark) {
        let Some(page) = &mut self.page else { return };
        let (key, exercise) = (
            self.menu.course.key(page.lesson),
            &self.menu.course.lessons[page.lesson].steps[page.step].exercise,
        );
        if let Some(exercise) = exercise.as_ref().filter(|_| mark.passed()) {
            self.progress.update(|record| {
                _ = record
                    .lessons
                    .entry(key.clone())
                    .or_default()
                    .solved
                    .insert(exercise.starter.clone())
            });
        }
        page.work
            .iter_mut()
            .for_each(|work| work.mark = Some(mark.clone()));
    }
}
