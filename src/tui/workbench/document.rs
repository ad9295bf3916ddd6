//! A kernel's text and its file. An edit is never lost, and never written over anything that it did not come from.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use super::draft::{self, Draft};
use crate::lesson::{keep_copy, workbook};
use crate::source::{Result, read_decoded, read_text, write_whole};
use crate::tui::text::short_path;

/// Folders of the workbook.
const DRAFTS: &str = "drafts";
const EDITS: &str = "edits";
/// What goes before the extension of a copy: `a.cl` becomes `a.mine.cl`.
const COPY_INFIX: &str = "mine";

/// Changes whenever a file does.
#[derive(Clone, Copy, PartialEq)]
struct FileStamp {
    modified: SystemTime,
    length: u64,
}

impl FileStamp {
    fn of(path: &Path) -> Option<FileStamp> {
        let metadata = path.metadata().ok()?;
        Some(FileStamp {
            modified: metadata.modified().ok()?,
            length: metadata.len(),
        })
    }
}

/// Why a text could not be saved in its own file.
#[derive(Clone, Copy, Debug, PartialEq)]
enum SaveObstacle {
    NoFile,
    ChangedMeanwhile,
    /// The file holds bytes that the text has only as U+FFFD.
    Undecodable,
    Unwritable,
}

/// A text that was saved somewhere other than its own file.
#[derive(Debug, PartialEq)]
pub struct SavedElsewhere {
    obstacle: SaveObstacle,
    path: PathBuf,
}

impl SavedElsewhere {
    pub fn sentence(&self) -> String {
        let opening = match self.obstacle {
            SaveObstacle::NoFile => "Your edit",
            SaveObstacle::ChangedMeanwhile => "The file changed meanwhile, so your edit",
            SaveObstacle::Undecodable => {
                "The file is not UTF-8, and saving would garble it, so your edit"
            }
            SaveObstacle::Unwritable => "The file cannot be written, so your edit",
        };
        format!("{opening} is in `{}`.", short_path(&self.path))
    }
}

pub struct Document {
    /// The kernel's name, as its job has it.
    name: String,
    text: String,
    /// `None` until a text that had no file is first saved.
    path: Option<PathBuf>,
    /// What was last read or written.
    saved_text: String,
    /// The file's, when it was last read.
    stamp: Option<FileStamp>,
    /// Holds what is not yet saved, in case the program is killed.
    draft: Option<Draft>,
}

impl Document {
    pub fn without_file(name: &str, text: &str) -> Document {
        Document {
            name: name.into(),
            text: text.into(),
            path: None,
            saved_text: text.into(),
            stamp: None,
            draft: None,
        }
    }

    pub fn of_file(path: &Path, text: &str) -> Document {
        let mut document = Document::without_file(&path.display().to_string(), text);
        // A pipe cannot be read again, so it does not count as a file.
        if path.is_file() {
            document.path = Some(path.into());
        }
        document
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn path(&self) -> Option<&Path> {
        self.path.as_deref()
    }

    pub fn is_dirty(&self) -> bool {
        self.text != self.saved_text
    }

    /// The path that the document would have in one of the workbook's folders.
    fn in_workbook(&self, folder: &str) -> PathBuf {
        let folder = workbook().join(folder);
        match Path::new(&self.name).file_name() {
            Some(name) if self.name.contains('.') => folder.join(name),
            _ => folder.join("kernel.txt"),
        }
    }

    /// Tells it from other kernels of the same name.
    fn identity(&self) -> String {
        let whole_path = self.path().and_then(|path| path.canonicalize().ok());
        whole_path.map_or(self.name.clone(), |path| path.display().to_string())
    }

    /// The newest draft that a killed program left, if it is newer than the file.
    fn abandoned_draft(&self) -> Option<PathBuf> {
        let stamp = self.path().and_then(FileStamp::of);
        let saved_at = stamp.map_or(SystemTime::UNIX_EPOCH, |stamp| stamp.modified);
        draft::abandoned(&workbook().join(DRAFTS), &self.identity(), saved_at)
    }

    /// Says where the typing is that a killed program left, if it left any.
    pub fn word_of_draft(&self) -> Option<String> {
        let draft = short_path(&self.abandoned_draft()?);
        Some(format!("Typing that was never saved is in `{draft}`."))
    }

    /// Takes a new text, and keeps a draft of it in a file that nothing else has used.
    pub fn edit(&mut self, text: String) {
        self.text = text;
        if let Some(draft) = &self.draft {
            draft.update(&self.text);
        } else {
            self.draft = Draft::new(&self.in_workbook(DRAFTS), &self.identity(), &self.text);
        }
    }

    /// Takes in what another program has saved, unless there are edits here. Says whether the text changed.
    pub fn reload(&mut self) -> bool {
        let Some(path) = &self.path else { return false };
        let stamp = FileStamp::of(path);
        if self.is_dirty() || stamp == self.stamp {
            return false;
        }
        self.stamp = stamp;
        let Ok(text) = read_text(path) else {
            return false;
        };
        if text == self.saved_text {
            return false;
        }
        self.saved_text.clone_from(&text);
        self.text = text;
        true
    }

    /// If the text has to go to a copy, that copy is the document's file from then on.
    pub fn save(&mut self) -> Result<Option<SavedElsewhere>> {
        let mut elsewhere = None;
        if let Err(obstacle) = self.save_in_place() {
            let path = self.save_copy(obstacle)?;
            // A text with no file has no date to show that its old drafts are out of date.
            if obstacle == SaveObstacle::NoFile {
                draft::disown(&workbook().join(DRAFTS), &self.identity());
            }
            self.path = Some(path.clone());
            elsewhere = Some(SavedElsewhere { obstacle, path });
        }
        self.saved_text.clone_from(&self.text);
        self.stamp = None;
        if let Some(draft) = self.draft.take() {
            draft.discard();
        }
        Ok(elsewhere)
    }

    /// The only code that writes over a user's file.
    fn save_in_place(&self) -> Result<(), SaveObstacle> {
        let path = self.path().ok_or(SaveObstacle::NoFile)?;
        if !self.is_dirty() {
            return Ok(());
        }
        if path.exists() {
            self.check_replaceable(path)?;
        }
        let text = with_line_ends_of(path, &self.text);
        write_whole(path, text.as_bytes()).map_err(|_| SaveObstacle::Unwritable)
    }

    fn check_replaceable(&self, path: &Path) -> Result<(), SaveObstacle> {
        let on_disk = read_decoded(path).map_err(|_| SaveObstacle::ChangedMeanwhile)?;
        if on_disk.text != self.saved_text && on_disk.text != self.text {
            return Err(SaveObstacle::ChangedMeanwhile);
        }
        if on_disk.is_lossy {
            return Err(SaveObstacle::Undecodable);
        }
        // Saving replaces the file, which its folder would allow even though the file itself is protected.
        if path
            .metadata()
            .is_ok_and(|file| file.permissions().readonly())
        {
            return Err(SaveObstacle::Unwritable);
        }
        Ok(())
    }

    /// Beside the file if that can be done, and otherwise in the workbook.
    fn save_copy(&self, obstacle: SaveObstacle) -> Result<PathBuf> {
        if obstacle != SaveObstacle::Unwritable
            && let Some(path) = self.path()
            && let Ok(copy) = keep_copy(path, COPY_INFIX, &self.text)
        {
            return Ok(copy);
        }
        keep_copy(&self.in_workbook(EDITS), COPY_INFIX, &self.text)
    }
}

/// A file that was saved on Windows keeps its kind of line end.
fn with_line_ends_of(path: &Path, text: &str) -> String {
    if fs::read(path).is_ok_and(|bytes| bytes.contains(&b'\r')) {
        text.replace("\r\n", "\n").replace('\n', "\r\n")
    } else {
        text.to_string()
    }
}

#[cfg(test)]
mod tests {
    use tempfile::TempDir;

    use super::*;

    /// Opens a file that holds `bytes` and adds a line, with no draft in the real workbook.
    fn edited(bytes: &[u8]) -> (TempDir, Document) {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("k.cu");
        fs::write(&path, bytes).unwrap();
        let mut document = Document::of_file(&path, &read_text(&path).unwrap());
        document.text += "int y;\n";
        (folder, document)
    }

    fn contents(folder: &TempDir, name: &str) -> Vec<u8> {
        fs::read(folder.path().join(name)).unwrap()
    }

    #[test]
    fn bytes_that_were_not_decoded_are_never_written_over() {
        let gbk = b"// \xCF\xDF\xB3\xCC\n";
        let (folder, mut document) = edited(gbk);
        let elsewhere = document.save().unwrap().unwrap();
        assert_eq!(elsewhere.obstacle, SaveObstacle::Undecodable);
        assert!(contents(&folder, "k.mine.cu").ends_with(b"\nint y;\n"));

        document.text += "int z;\n";
        assert_eq!(document.save().unwrap(), None);
        assert!(contents(&folder, "k.mine.cu").ends_with(b"\nint z;\n"));
        assert_eq!(contents(&folder, "k.cu"), gbk);
    }

    #[test]
    fn a_replacement_character_that_is_really_there_is_no_obstacle() {
        let (folder, mut document) = edited("// \u{FFFD}\n".as_bytes());
        assert_eq!(document.save().unwrap(), None);
        assert_eq!(
            contents(&folder, "k.cu"),
            "// \u{FFFD}\nint y;\n".as_bytes()
        );
    }

    #[test]
    fn a_file_that_changed_meanwhile_is_left_alone() {
        let (folder, mut document) = edited(b"int x;\n");
        fs::write(folder.path().join("k.cu"), "int theirs;\n").unwrap();
        let elsewhere = document.save().unwrap().unwrap();
        assert_eq!(elsewhere.obstacle, SaveObstacle::ChangedMeanwhile);
        assert_eq!(contents(&folder, "k.cu"), b"int theirs;\n");
        assert_eq!(contents(&folder, "k.mine.cu"), b"int x;\nint y;\n");
    }

    #[test]
    fn windows_line_ends_are_kept() {
        let (folder, mut document) = edited(b"int x;\r\n");
        assert_eq!(document.save().unwrap(), None);
        assert_eq!(contents(&folder, "k.cu"), b"int x;\r\nint y;\r\n");
    }
}
