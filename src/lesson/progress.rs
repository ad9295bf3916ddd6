//! How far the learner has come. It is kept in a JSON file in the platform's data folder.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::path::{Path, PathBuf};

use etcetera::BaseStrategy;
use etcetera::base_strategy::choose_native_strategy;
use serde::{Deserialize, Serialize};

use super::content::Lesson;
use super::workbook::unused_name;
use crate::source::write_whole;

/// Of the file's format. A file of a later version is neither read nor written.
const VERSION: u32 = 1;

const NEWER_NOTICE: &str = "A newer warpscope saved your progress, so this one leaves it alone.";
const DAMAGED_NOTICE: &str =
    "Your progress file was damaged. It is kept, and progress starts anew.";
const UNSAVED_NOTICE: &str = "Progress cannot be saved here, so it lasts only until you quit.";

/// What the file holds.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Record {
    version: u32,
    /// The learner prefers CUDA to OpenCL.
    pub cuda: bool,
    /// The lesson that was open last.
    pub last: Option<String>,
    /// By the key that the course gives each lesson.
    pub lessons: BTreeMap<String, LessonRecord>,
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct LessonRecord {
    pub step: usize,
    pub finished: bool,
    /// The starters of the exercises that have been passed.
    pub solved: BTreeSet<String>,
    /// The least estimated time of a solution that has passed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub best_microseconds: Option<f64>,
}

#[derive(Default)]
pub struct Progress {
    pub record: Record,
    /// `None` where nothing is to be saved.
    path: Option<PathBuf>,
    /// Something to tell the learner, once.
    pub notice: Option<String>,
}

/// What reading the file finds.
enum StoredRecord {
    Whole(Record),
    Damaged,
    Newer,
}

impl Progress {
    pub fn load() -> Progress {
        match data_folder() {
            Some(folder) => Progress::load_from(folder.join("warpscope/progress.json")),
            None => Progress::default(),
        }
    }

    fn load_from(path: PathBuf) -> Progress {
        let mut progress = Progress::default();
        match read(&path) {
            StoredRecord::Whole(record) => {
                progress.record = record;
                progress.path = Some(path);
            }
            StoredRecord::Newer => progress.notice = Some(NEWER_NOTICE.into()),
            StoredRecord::Damaged => {
                progress.notice = Some(DAMAGED_NOTICE.into());
                // Nothing is saved unless the damaged file could be moved out of the way.
                if std::fs::rename(&path, unused_name(&path, "damaged")).is_ok() {
                    progress.path = Some(path);
                }
            }
        }
        progress
    }

    /// Notes that the exercise in a lesson's step has been passed, and how fast.
    pub fn record_solved(&mut self, lesson: &Lesson, step: usize, microseconds: Option<f64>) {
        let Some(exercise) = &lesson.steps[step].exercise else {
            return;
        };
        let key = lesson.progress_key();
        self.update(|record| {
            let own = record.lessons.entry(key.clone()).or_default();
            own.solved.insert(exercise.starter.clone());
            own.finished |= lesson.steps.len() == 1;
            let times = own.best_microseconds.into_iter().chain(microseconds);
            own.best_microseconds = times.reduce(f64::min);
        });
    }

    /// Makes the change here, and to what is in the file now, so that another instance's changes stay.
    pub fn update(&mut self, change: impl Fn(&mut Record)) {
        change(&mut self.record);
        let Some(path) = &self.path else { return };
        if let Some(mut saved) = self.update_file(path, change) {
            // Another instance's choice of language must not change this one's screen.
            saved.cuda = self.record.cuda;
            self.record = saved;
        } else {
            self.notice = Some(UNSAVED_NOTICE.into());
            self.path = None;
        }
    }

    /// Gives what the file then holds, or `None` if it could not be written.
    fn update_file(&self, path: &Path, change: impl Fn(&mut Record)) -> Option<Record> {
        std::fs::create_dir_all(path.parent()?).ok()?;
        let lock = File::create(path.with_extension("lock")).ok()?;
        // Some network drives have no locks, which risks only the other instance's last change.
        let _ = lock.lock();
        let mut record = match read(path) {
            StoredRecord::Whole(record) => record,
            StoredRecord::Damaged => self.record.clone(),
            StoredRecord::Newer => return None,
        };
        change(&mut record);
        record.version = VERSION;
        let json = serde_json::to_vec_pretty(&record).ok()?;
        write_whole(path, &json).ok()?;
        Some(record)
    }
}

/// `XDG_DATA_HOME` is obeyed on every platform.
fn data_folder() -> Option<PathBuf> {
    if let Some(chosen) = std::env::var_os("XDG_DATA_HOME")
        && Path::new(&chosen).is_absolute()
    {
        return Some(chosen.into());
    }
    Some(choose_native_strategy().ok()?.data_dir())
}

/// A file that is not there yet counts as an empty record.
fn read(path: &Path) -> StoredRecord {
    let Ok(bytes) = std::fs::read(path) else {
        return StoredRecord::Whole(Record::default());
    };
    let Ok(json) = serde_json::from_slice::<serde_json::Value>(&bytes) else {
        return StoredRecord::Damaged;
    };
    // The version is looked at first, since a later format may not parse as this one.
    let version = json["version"].as_u64().unwrap_or(0);
    if version > VERSION.into() {
        return StoredRecord::Newer;
    }
    serde_json::from_value(json).map_or(StoredRecord::Damaged, StoredRecord::Whole)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn finish(progress: &mut Progress, lesson: &str) {
        progress.update(|record| record.lessons.entry(lesson.into()).or_default().finished = true);
    }

    #[test]
    fn two_instances_keep_each_others_progress() {
        let folder = tempfile::tempdir().unwrap();
        let load = || Progress::load_from(folder.path().join("progress.json"));
        let mut first = load();
        let mut second = load();
        finish(&mut first, "a");
        finish(&mut second, "b");
        assert_eq!(
            Vec::from_iter(load().record.lessons.into_keys()),
            ["a", "b"]
        );
    }

    #[test]
    fn a_later_versions_file_is_left_alone() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("progress.json");
        let newer = r#"{"version": 2, "lessons": []}"#;
        std::fs::write(&path, newer).unwrap();
        let mut progress = Progress::load_from(path.clone());
        finish(&mut progress, "a");
        assert_eq!(progress.notice.as_deref(), Some(NEWER_NOTICE));
        assert_eq!(std::fs::read_to_string(path).unwrap(), newer);
    }
}
