//! Lists the calls of a process, for the timeline.

use std::collections::HashMap;
use std::path::PathBuf;

use super::site::{Site, short_path};
use crate::source::read_text;
use crate::trace::{CallKind, HostCall};

/// The timeline leaves out the calls after this many.
const MOST_CALLS: usize = 100_000;

#[derive(Default)]
pub struct CallList {
    pub is_wanted: bool,
    calls: Vec<CallRecord>,
}

pub struct CallRecord {
    pub site: Site,
    pub kind: CallKind,
    pub subject: String,
    pub bytes: u64,
    pub stream: Option<u64>,
    pub microseconds: Option<(f64, f64)>,
}

impl CallRecord {
    pub fn new(site: &Site, kind: CallKind) -> CallRecord {
        CallRecord {
            site: site.clone(),
            kind,
            subject: String::new(),
            bytes: 0,
            stream: None,
            microseconds: None,
        }
    }
}

impl CallList {
    /// `record` is called only if the list is wanted, since naming a buffer reads the host's source.
    pub fn add(&mut self, record: impl FnOnce() -> CallRecord) {
        if self.is_wanted && self.calls.len() < MOST_CALLS {
            self.calls.push(record());
        }
    }

    /// Gives the latest call its time, if it was made at `site` and has none.
    pub fn time_latest(&mut self, site: &Site, microseconds: (f64, f64)) {
        if self.ends_at(site)
            && let Some(latest) = self.calls.last_mut()
        {
            latest.microseconds.get_or_insert(microseconds);
        }
    }

    /// Whether the latest call in the list is one that waits by itself, such as a copy, made at `site`.
    pub fn ends_at(&self, site: &Site) -> bool {
        self.calls
            .last()
            .is_some_and(|last| Site::ptr_eq(&last.site, site))
    }

    /// `first_launch` is the index that this process's first launch has in the whole program.
    pub fn into_host_calls(self, first_launch: usize) -> Vec<HostCall> {
        let mut files: HashMap<PathBuf, Vec<String>> = HashMap::new();
        let mut calls = Vec::new();
        for record in self.calls {
            let mut call = HostCall {
                name: record.site.name.to_string(),
                kind: record.kind,
                subject: record.subject,
                bytes: record.bytes,
                stream: record.stream,
                file: String::new(),
                line: 0,
                source: String::new(),
                microseconds: record.microseconds,
            };
            if let CallKind::Launch(index) = &mut call.kind {
                *index += first_launch;
            }
            if let Some(place) = record.site.line() {
                let lines = files.entry(place.file.clone()).or_insert_with(|| {
                    let text = read_text(&place.file).unwrap_or_default();
                    text.lines().map(|line| line.trim().into()).collect()
                });
                let index = (place.line as usize).saturating_sub(1);
                call.file = short_path(&place.file);
                call.line = place.line;
                call.source = lines.get(index).cloned().unwrap_or_default();
            }
            calls.push(call);
        }
        calls
    }
}
