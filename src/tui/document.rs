//! A kernel's text and its file. An edit is never lost, and never written over a file that changed meanwhile.

use std::path::{Path, PathBuf};
use std::time::SystemTime;

use crate::lesson::{keep_copy, workbook};
use crate::source::{Result, read_decoded, read_text, write_whole};

pub struct Document {
    /// The kernel's name, as its job has it.
    pub name: String,
    pub text: String,
    /// `None` until a text that had no file is first saved.
    pub path: Option<PathBuf>,
    /// What was last read or written.
    saved: String,
    stamp: Option<(SystemTime, u64)>,
    /// Holds what is not yet saved, in case the program is killed.
    draft: Option<PathBuf>,
}

fn stamp(path: &Path) -> Option<(SystemTime, u64)> {
    path.metadata()
        .ok()
        .and_then(|file| Some((file.modified().ok()?, file.len())))
}

impl Document {
    pub fn unfiled(name: &str, text: &str) -> Document {
        Document {
            name: name.into(),
            text: text.into(),
            path: None,
            saved: text.into(),
            stamp: None,
            draft: None,
        }
    }

    pub fn of_file(path: &Path, text: &str) -> Document {
        // A pipe cannot be read again.
        Document {
            path: path.is_file().then(|| path.into()),
            ..Document::unfiled(&path.display().to_string(), text)
        }
    }

    pub fn is_dirty(&self) -> bool {
        self.text != self.saved
    }

    fn in_workbook(&self, folder: &str) -> PathBuf {
        let name = Path::new(&self.name)
            .file_name()
            .filter(|_| self.name.contains('.'));
        workbook()
            .join(folder)
            .join(name.unwrap_or("kernel.txt".as_ref()))
    }

    /// Tells of typing that a killed program left, if it is newer than the file.
    pub fn left_draft(&self) -> Option<String> {
        let (own, (saved, _)) = (self.in_workbook("drafts"), stamp(self.path.as_ref()?)?);
        let start = format!("{}.draft", own.file_stem()?.to_string_lossy());
        let drafts = std::fs::read_dir(own.parent()?)
            .ok()?
            .flatten()
            .filter(|entry| entry.file_name().to_string_lossy().starts_with(&start));
        let (_, newest) = drafts
            .filter_map(|entry| Some((stamp(&entry.path())?.0, entry.path())))
            .filter(|(time, _)| *time > saved)
            .max()?;
        Some(format!(
            "Typing that was never saved is in `{}`.",
            super::text::short_path(&newest)
        ))
    }

    pub fn edit(&mut self, text: String) {
        self.text = text;
        // Without a draft the edit is still in memory, and saving says what is wrong.
        match &self.draft {
            Some(draft) => _ = std::fs::write(draft, &self.text),
            None => self.draft = keep_copy(&self.in_workbook("drafts"), "draft", &self.text).ok(),
        }
    }

    /// Takes in what another program has saved, unless there are edits here. Whether the text changed.
    pub fn reload(&mut self) -> bool {
        let Some(path) = self
            .path
            .as_ref()
            .filter(|path| !self.is_dirty() && stamp(path) != self.stamp)
        else {
            return false;
        };
        self.stamp = stamp(path);
        let Some(text) = read_text(path).ok().filter(|text| *text != self.saved) else {
            return false;
        };
        (self.text, self.saved) = (text.clone(), text);
        true
    }

    /// Gives a sentence if the text went somewhere other than its own file.
    pub fn save(&mut self) -> Result<Option<String>> {
        let is_changed = |path: &Path| {
            path.exists()
                && !read_text(path).is_ok_and(|text| text == self.saved || text == self.text)
        };
        let in_workbook = || keep_copy(&self.in_workbook("edits"), "mine", &self.text);
        let (path, reason) = match &self.path {
            None => (in_workbook()?, Some("Your edit is")),
            Some(_) if !self.is_dirty() => (self.path.clone().unwrap_or_default(), None),
            Some(path) if is_changed(path) => (
                keep_copy(path, "mine", &self.text).or_else(|_| in_workbook())?,
                Some("The file changed meanwhile, so your edit is"),
            ),
            Some(path) if read_decoded(path).is_ok_and(|file| file.is_lossy) => (
                keep_copy(path, "mine", &self.text).or_else(|_| in_workbook())?,
                Some("The file is not UTF-8, and saving would garble it, so your edit is"),
            ),
            Some(path) => match self.write(path) {
                Ok(()) => (path.clone(), None),
                Err(_) => (
                    in_workbook()?,
                    Some("The file cannot be written, so your edit is"),
                ),
            },
        };
        let sentence =
            reason.map(|reason| format!("{reason} in `{}`.", super::text::short_path(&path)));
        (self.saved, self.stamp, self.path) = (self.text.clone(), None, Some(path));
        self.draft
            .take()
            .into_iter()
            .for_each(|draft| _ = std::fs::remove_file(draft));
        Ok(sentence)
    }

    /// Keeps the file's kind of line ending.
    fn write(&self, path: &Path) -> Result<()> {
        if path
            .metadata()
            .is_ok_and(|file| file.permissions().readonly())
        {
            return Err(crate::source::Error::new(
                "the file is read-only",
                "save it elsewhere",
            ));
        }
        let has_returns = std::fs::read(path).is_ok_and(|bytes| bytes.contains(&b'\r'));
        write_whole(
            path,
            if has_returns {
                self.text.replace("\r\n", "\n").replace('\n', "\r\n")
            } else {
                self.text.clone()
            }
            .as_bytes(),
        )
    }
}
