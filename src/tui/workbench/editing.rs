//! Edits the kernel, in the built-in editor or in another program, and runs each edit.

use std::path::PathBuf;

use crossterm::event::KeyEvent;

use super::document::{Document, SavedElsewhere};
use super::editor::{Editor, EditorEvent};
use super::{Subject, Workbench};
use crate::engine::{Job, Schedule};
use crate::source::{Error, Result, decode};
use crate::tui::task::{TaskOutput, TracedJob};
use crate::tui::ui::Ui;

/// How far an edit has come. A device and the grader wait until it is saved.
#[derive(Clone, Copy, PartialEq)]
pub enum EditState {
    Typing,
    Saved,
}

impl Workbench {
    /// Carries an edit over from the step before, so that it is not lost by turning the page.
    pub fn take_edit_from(&mut self, previous: &mut Workbench) {
        self.document = previous.document.take();
        self.editor = previous.editor.take();
        self.is_warned_of_loss = previous.is_warned_of_loss;
    }

    /// The document of the kernel on the screen, which is made if it has none yet.
    fn document_to_edit(&mut self, ui: &mut Ui) -> Option<&Document> {
        if self.subject.grader().is_some() {
            return self.document.as_ref();
        }
        let Some(job) = self.job() else {
            ui.say("This is a saved trace. Open its kernel to edit it.");
            return None;
        };
        // A lesson's document may be left from a step that had another kernel.
        let is_stale =
            |document: &Document| self.subject.is_step() && document.name() != job.input.name;
        if self.document.as_ref().is_none_or(is_stale) {
            self.document = Some(Document::without_file(&job.input.name, &job.input.text));
        }
        self.is_exploring = true;
        self.document.as_ref()
    }

    /// Opens on the line that has an error, or else on the one that is running.
    pub fn open_editor(&mut self, ui: &mut Ui) {
        let Some(document) = self.document_to_edit(ui) else {
            return;
        };
        let text = document.text().to_string();
        let faulty_line = self.error.as_ref().and_then(line_of_error);
        let running_line = self.player().and_then(|player| player.current_line());
        let line = faulty_line.or(running_line.map(|at| at.line)).unwrap_or(1);
        self.editor = Some(Editor::new(&text, line as usize - 1));

        let Some(viewer) = &mut self.viewer else {
            return;
        };
        viewer.playback.pause();
        viewer.before_edit = Some(viewer.cursor().trace.clone());
        if viewer.cursor().trace.files[0].text != text {
            self.run_edit(EditState::Typing, ui);
        }
    }

    pub fn press_in_editor(&mut self, key: KeyEvent, ui: &mut Ui) {
        let Some(editor) = &mut self.editor else {
            return;
        };
        match editor.press(key) {
            EditorEvent::Unchanged => {}
            EditorEvent::Changed => self.take_typing(ui),
            EditorEvent::Save => self.save_and_run(ui),
            EditorEvent::SaveAndClose => {
                self.editor = None;
                self.save_and_run(ui);
            }
        }
    }

    pub fn paste_in_editor(&mut self, text: &str, ui: &mut Ui) {
        if let Some(editor) = &mut self.editor {
            editor.paste(text);
            self.take_typing(ui);
        }
    }

    fn take_typing(&mut self, ui: &mut Ui) {
        if let (Some(editor), Some(document)) = (&self.editor, &mut self.document) {
            document.edit(editor.text());
            self.run_edit(EditState::Typing, ui);
        }
    }

    fn save_and_run(&mut self, ui: &mut Ui) {
        if self.is_dirty() {
            self.save(ui);
            self.run_edit(EditState::Saved, ui);
        }
    }

    fn save(&mut self, ui: &mut Ui) {
        let Some(document) = &mut self.document else {
            return;
        };
        match document.save() {
            Ok(elsewhere) => ui.message = elsewhere.as_ref().map(SavedElsewhere::sentence),
            Err(error) => {
                let cause = &error.diagnostics[0].message;
                ui.say(format!("Your edit is not saved: {cause}."));
            }
        }
    }

    /// Saves and drops the document. If that would lose an edit, it refuses the first time, and gives `false`.
    pub fn close_document(&mut self, ui: &mut Ui) -> bool {
        if self.is_dirty() {
            self.save(ui);
        }
        if self.is_dirty() && !self.is_warned_of_loss {
            self.is_warned_of_loss = true;
            ui.say("Your edit cannot be saved anywhere. Copy it from the editor, or do that again to drop it.");
            return false;
        }
        self.document = None;
        self.editor = None;
        self.error = None;
        self.is_warned_of_loss = false;
        true
    }

    /// Makes sure that the kernel is in a file, for the user's own editor to open.
    pub fn file_to_edit(&mut self, ui: &mut Ui) -> Option<PathBuf> {
        self.document_to_edit(ui)?;
        self.save(ui);
        self.file().map(PathBuf::from)
    }

    /// Runs what another program has saved, and says whether there was anything.
    pub fn reload_document(&mut self, ui: &mut Ui) -> bool {
        let Some(document) = &mut self.document else {
            return false;
        };
        if !document.reload() {
            return false;
        }
        if let Some(editor) = &mut self.editor {
            editor.replace_text(document.text());
        }
        if self.subject.is_step() {
            self.is_exploring = true;
        }
        self.run_edit(EditState::Saved, ui);
        true
    }

    pub fn run_edit(&self, state: EditState, ui: &mut Ui) {
        let Some(job) = self.edited_job() else {
            return;
        };
        if state == EditState::Typing && job.device.is_some() {
            return;
        }
        let grader = self.subject.grader().cloned();
        let block = self.player().map_or(0, |player| player.bookmark().block);
        ui.start(job, move |mut job| {
            let mut mark = None;
            if let Some(grader) = grader {
                if state == EditState::Saved {
                    mark = Some(grader.mark(&job.input.name, Ok(job.input.clone())));
                }
                job = grader.example_job(job);
            }
            let run = explore_block_or_first(job, block);
            Ok(TaskOutput::Edited { run, mark })
        });
    }

    /// Builds and runs a solution that is a whole program. Only a key may lead here.
    pub fn run_program(&self, ui: &mut Ui) {
        let (Some(job), Some(grader)) = (self.edited_job(), self.subject.grader().cloned()) else {
            return;
        };
        ui.start(job, move |job| {
            let mark =
                grader.run_and_mark(&job.input.name, job.input.clone(), &job.limits.cancelled);
            let run = explore_block_or_first(job, 0);
            Ok(TaskOutput::Edited {
                run,
                mark: Some(mark),
            })
        });
    }

    /// The job that is on the screen, with the document's text in place of its own.
    fn edited_job(&self) -> Option<Job> {
        let document = self.document.as_ref()?;
        let grader = self.subject.grader();
        let mut job = self.job().or(grader.map(|grader| &grader.frame))?.clone();
        if grader.is_some() {
            job.input.name = document.name().to_string();
        }
        let text = document.text();
        job.input.text = decode(&job.input.name, text.as_bytes()).unwrap_or_else(|_| text.into());
        // Picks that were made by hand fit only the text that they were made in.
        if matches!(job.schedule, Schedule::Manual(_)) {
            job.schedule = Schedule::InOrder;
        }
        // A step may override its kernel's launch line, but a learner who edits that line means it.
        if let Subject::Step { original_text, .. } = &self.subject
            && launch_line(original_text) != launch_line(&job.input.text)
        {
            job.request.launches.clear();
        }
        Some(job)
    }
}

/// The line of the kernel's own file that an error points at.
fn line_of_error(error: &Error) -> Option<u32> {
    let span = error.diagnostics[0].span?;
    (span.file == 0).then(|| error.sources.line(span))
}

fn launch_line(text: &str) -> Option<&str> {
    text.lines().find(|line| line.contains("launch:"))
}

/// An edit may have made the grid too small to have `block`.
fn explore_block_or_first(job: Job, block: u64) -> Result<Box<TracedJob>> {
    let run = TracedJob::explore(job, block)?;
    if run
        .trace
        .launches
        .iter()
        .all(|launch| launch.blocks.is_empty())
    {
        return TracedJob::explore(run.job, 0);
    }
    Ok(run)
}
