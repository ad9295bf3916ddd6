//! Edits the kernel: in the built-in editor, in the user's own, from another window, or by pasting one.

use std::path::PathBuf;

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};
use ratatui_textarea::{CursorMove, TextArea};

use super::app::App;
use super::document::Document;
use super::keys::Place;
use super::overlay::Overlay;
use super::runs::{Arrival, explored};
use super::theme;
use crate::engine::{Job, Schedule};
use crate::lesson::point_to_nearest;
use crate::source::decode;

fn text_area(text: &str, line: usize) -> TextArea<'static> {
    let mut area = TextArea::from(text.split('\n'));
    area.set_line_number_style(theme::DIM);
    area.set_cursor_line_style(theme::BOLD);
    area.set_tab_length(2);
    area.move_cursor(CursorMove::Jump(line.min(u16::MAX.into()) as u16, 0));
    area
}

impl App {
    /// The document of the kernel on the screen, which is made if it has none yet.
    fn document(&mut self) -> Option<&mut Document> {
        if self.page.as_ref().is_none_or(|page| page.work.is_none()) {
            let Some(job) = self.scope.as_ref().and_then(|scope| scope.job.as_ref()) else {
                self.say("This is a saved trace. Open its kernel to edit it.");
                return None;
            };
            if self
                .document
                .as_ref()
                .is_none_or(|document| document.name != job.input.name && self.page.is_some())
            {
                self.document = Some(Document::unfiled(&job.input.name, &job.input.text));
            }
            self.leave_script();
        }
        self.document.as_mut()
    }

    pub(super) fn open_editor(&mut self) {
        let Some(text) = self.document().map(|document| document.text.clone()) else {
            return;
        };
        let here = self
            .scope
            .as_ref()
            .and_then(|scope| Some(scope.cursor.site(scope.cursor.step()?.site).line));
        let fault = self.error.as_ref().and_then(|error| {
            Some(
                error
                    .sources
                    .line(error.diagnostics[0].span.filter(|span| span.file == 0)?),
            )
        });
        self.editor = Some(text_area(&text, fault.or(here).unwrap_or(1) as usize - 1));
        if let Some(scope) = &mut self.scope {
            scope.pause();
            scope.before_edit = Some(scope.cursor.trace.clone());
            if scope.cursor.trace.files[0].text != text {
                self.run_edit(false);
            }
        }
    }

    pub(super) fn type_in_editor(&mut self, key: KeyEvent) {
        let Some(editor) = &mut self.editor else {
            return;
        };
        let changed = match (key.code, key.modifiers == KeyModifiers::CONTROL) {
            (KeyCode::Esc, _) | (KeyCode::Char('s'), true) => {
                self.editor.take_if(|_| key.code == KeyCode::Esc);
                if self.document.as_ref().is_some_and(Document::is_dirty) {
                    self.save();
                    self.run_edit(true);
                }
                return;
            }
            (KeyCode::Char('z'), true) => editor.undo(),
            (KeyCode::Char('y'), true) => editor.redo(),
            (KeyCode::Enter, _) => {
                let line = &editor.lines()[editor.cursor().0];
                editor.insert_str(format!(
                    "\n{}",
                    line.chars()
                        .take(editor.cursor().1)
                        .take_while(|c| c.is_whitespace())
                        .collect::<String>()
                ))
            }
            _ => editor.input(key),
        };
        if changed {
            self.take_typing();
        }
    }

    fn take_typing(&mut self) {
        if let Some((editor, document)) = self.editor.as_ref().zip(self.document.as_mut()) {
            document.edit(editor.lines().join("\n"));
            self.run_edit(false);
        }
    }

    pub(super) fn paste(&mut self, text: &str) {
        if let Some(Overlay::Prompt(_, line)) = &mut self.overlay {
            line.insert_str(text.replace('\n', " "));
        } else if let Some(editor) = &mut self.editor {
            editor.insert_str(text);
            self.take_typing();
        } else if self.place() != Place::Exercise && self.close_document() {
            let (job, text) = (self.options.clone(), text.to_string());
            self.overlay = None;
            self.start(job, move |mut job| {
                (job.input.name, job.input.text) =
                    ("pasted".into(), decode("pasted", text.as_bytes())?);
                explored(job, 0)
                    .map(Arrival::Opened)
                    .map_err(point_to_nearest)
            });
        }
    }

    /// Whether it worked.
    fn save(&mut self) -> bool {
        match self.document.as_mut().map(Document::save).transpose() {
            Ok(sentence) => self.message = sentence.flatten(),
            Err(error) => self.say(format!(
                "Your edit is not saved: {}.",
                error.diagnostics[0].message
            )),
        }
        self.document
            .as_ref()
            .is_none_or(|document| !document.is_dirty())
    }

    /// False, once, if an edit would be lost.
    pub(super) fn close_document(&mut self) -> bool {
        if self.document.as_ref().is_some_and(Document::is_dirty)
            && !self.save()
            && !std::mem::replace(&mut self.is_warned, true)
        {
            self.say("Your edit cannot be saved anywhere. Copy it from the editor, or do that again to drop it.");
            return false;
        }
        (self.document, self.editor, self.error, self.is_warned) = (None, None, None, false);
        true
    }

    pub(super) fn file_to_edit(&mut self) -> Option<PathBuf> {
        self.document()?;
        self.save();
        self.document.as_ref()?.path.clone()
    }

    /// Whether the file changed.
    pub(super) fn watch_document(&mut self) -> bool {
        let Some(document) = self
            .document
            .as_mut()
            .and_then(|document| document.reload().then_some(document))
        else {
            return false;
        };
        self.editor = self
            .editor
            .take()
            .map(|editor| text_area(&document.text, editor.cursor().0));
        if self.page.as_ref().is_some_and(|page| page.work.is_none()) {
            self.leave_script();
        }
        self.run_edit(true);
        true
    }

    /// A device, and the grader, wait until the text is saved.
    pub(super) fn run_edit(&mut self, is_saved: bool) {
        let Some(document) = &self.document else {
            return;
        };
        let grader = self
            .page
            .as_ref()
            .and_then(|page| page.work.as_ref())
            .map(|work| work.grader.clone());
        let (own, block) = self
            .scope
            .as_ref()
            .map_or((None, 0), |scope| (scope.job.clone(), scope.spot().block));
        let Some(mut job) = own.or(grader.as_ref().map(|grader| grader.frame.clone())) else {
            return;
        };
        job.input.name = if grader.is_some() {
            document.name.clone()
        } else {
            job.input.name
        };
        job.input.text =
            decode(&job.input.name, document.text.as_bytes()).unwrap_or(document.text.clone());
        job.schedule = if matches!(job.schedule, Schedule::Manual(_)) {
            Schedule::InOrder
        } else {
            job.schedule
        };
        if let Some(page) = self.page.as_ref().filter(|page| page.work.is_none()) {
            // A learner who edits the launch line means it.
            let launch_line = |text: &str| {
                text.lines()
                    .find(|line| line.contains("launch:"))
                    .map(String::from)
            };
            if page.stage.as_ref().is_some_and(|stage| {
                launch_line(&stage.job.input.text) != launch_line(&job.input.text)
            }) {
                job.request.launches.clear();
            }
        }
        if is_saved || job.device.is_none() {
            self.start(job, move |job: Job| {
                let mark = grader
                    .filter(|_| is_saved)
                    .map(|grader| grader.mark(&job.input.name, Ok(job.input.clone())));
                let run = explored(job.clone(), block).and_then(|run| {
                    if run.1.launches.iter().all(|launch| launch.blocks.is_empty()) {
                        explored(job, 0)
                    } else {
                        Ok(run)
                    }
                });
                Ok(Arrival::Edited(run, mark))
            });
        }
    }
}
