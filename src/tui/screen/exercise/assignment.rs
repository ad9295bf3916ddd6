//! What an exercise hands the learner: a starter, a grader, and a file in the workbook.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::lesson::{Grader, fresh_seed, workbook};
use crate::source::{Result, read_text, write_whole};
use crate::tui::curriculum::{Curriculum, StepId};
use crate::tui::workbench::Document;

pub struct Assignment {
    pub(super) starter: String,
    pub(super) grader: Arc<Grader>,
    /// Where the learner's solution is kept.
    path: PathBuf,
}

impl Assignment {
    pub fn of(id: StepId, curriculum: &Curriculum) -> Result<Assignment> {
        let lesson = curriculum.lesson(id);
        let starter = lesson.starter(id.step, curriculum.shows_cuda())?.input;
        let grader = lesson.grader(id.step, fresh_seed())?;
        // A course from a folder has that folder's name in its keys, and gets a folder of its own in the workbook.
        let key = Path::new(curriculum.progress_key(id.lesson));
        let folder = workbook().join(key.parent().unwrap_or(Path::new("")));
        let name = Path::new(&starter.name).file_name().unwrap_or_default();
        Ok(Assignment {
            path: folder.join(format!("{:02}-{}", lesson.number, name.to_string_lossy())),
            starter: starter.text,
            grader: Arc::new(grader),
        })
    }

    /// Opens the learner's solution, which begins as a copy of the starter.
    pub(super) fn open_solution(&self) -> Result<Document> {
        if self.path.exists() {
            return Ok(Document::of_file(&self.path, &read_text(&self.path)?));
        }
        // If the file cannot be made, the exercise can still be done in the built-in editor.
        if let Some(folder) = self.path.parent()
            && fs::create_dir_all(folder).is_ok()
        {
            let _ = write_whole(&self.path, self.starter.as_bytes());
        }
        Ok(Document::of_file(&self.path, &self.starter))
    }
}
