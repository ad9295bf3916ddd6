//! How far the learner has come. It is a JSON file in the platform's data folder.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::path::{Path, PathBuf};

use etcetera::BaseStrategy;
use serde::{Deserialize, Serialize};

use crate::source::write_whole;

const VERSION: u32 = 1;

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Record {
    version: u32,
    pub cuda: bool,
    /// The lesson that was open last.
    pub last: Option<String>,
    pub lessons: BTreeMap<String, LessonRecord>,
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct LessonRecord {
    pub step: usize,
    pub finished: bool,
    /// The starters of the exercises that have been passed.
    pub solved: BTreeSet<String>,
}

#[derive(Default)]
pub struct Progress {
    pub record: Record,
    /// `None` where nothing is to be saved.
    path: Option<PathBuf>,
    /// Something to tell the learner, once.
    pub notice: Option<String>,
}

enum Stored {
    Whole(Record),
    Damaged,
    Newer,
}

fn read(path: &Path) -> Stored {
    let Ok(bytes) = std::fs::read(path) else {
        return Stored::Whole(Record::default());
    };
    match serde_json::from_slice::<serde_json::Value>(&bytes) {
        Ok(json) if json["version"].as_u64() > Some(VERSION.into()) => Stored::Newer,
        json => json
            .and_then(serde_json::from_value)
            .map_or(Stored::Damaged, Stored::Whole),
    }
}

impl Progress {
    pub fn load() -> Progress {
        let chosen = std::env::var_os("XDG_DATA_HOME")
            .map(PathBuf::from)
            .filter(|folder| folder.is_absolute());
        let folder = chosen.or_else(|| {
            etcetera::base_strategy::choose_native_strategy()
                .ok()
                .map(|folders| folders.data_dir())
        });
        let Some(path) = folder.map(|folder| folder.join("warpscope/progress.json")) else {
            return Progress::default();
        };
        match read(&path) {
            Stored::Whole(record) => Progress {
                record,
                path: Some(path),
                notice: None,
            },
            Stored::Newer => Progress {
                notice: Some(
                    "A newer warpscope saved your progress, so this one leaves it alone.".into(),
                ),
                ..Progress::default()
            },
            Stored::Damaged => {
                let is_kept =
                    std::fs::rename(&path, super::workbook::unused(&path, "damaged")).is_ok();
                Progress {
                    path: is_kept.then_some(path),
                    notice: Some(
                        "Your progress file was damaged. It is kept, and progress starts anew."
                            .into(),
                    ),
                    ..Progress::default()
                }
            }
        }
    }

    /// Makes the change to what is in the file now, so that another instance's changes stay.
    pub fn update(&mut self, change: impl Fn(&mut Record)) {
        change(&mut self.record);
        let Some(path) = &self.path else { return };
        let save = || {
            std::fs::create_dir_all(path.parent()?).ok()?;
            let lock = File::create(path.with_extension("lock")).ok()?;
            // Some network drives have no locks, which risks only the other instance's last change.
            let _ = lock.lock();
            let mut record = match read(path) {
                Stored::Whole(record) => record,
                Stored::Damaged => self.record.clone(),
                Stored::Newer => return None,
            };
            change(&mut record);
            record.version = VERSION;
            write_whole(path, &serde_json::to_vec_pretty(&record).ok()?)
                .ok()
                .map(|()| record)
        };
        match save() {
            Some(record) => {
                self.record = Record {
                    cuda: self.record.cuda,
                    ..record
                }
            }
            None => {
                (self.notice, self.path) = (
                    Some("Progress cannot be saved here, so it lasts only until you quit.".into()),
                    None,
                )
            }
        }
    }
}
