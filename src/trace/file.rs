//! The trace file: a line that names the format and its version, then the trace as gzipped JSON.

use std::io::{self, BufWriter, Read};
use std::path::Path;

use flate2::Compression;
use flate2::read::GzDecoder;
use flate2::write::GzEncoder;

use super::run::Trace;
use super::validate::is_consistent;
use crate::source::{Error, Result, write_whole};

const MAGIC: &str = "warpscope trace ";
const VERSION: u32 = 1;
const MAX_HEADER_BYTES: usize = 40;
const MAX_JSON_BYTES: u64 = 2 << 30;
const COMPRESSION_LEVEL: u32 = 4;

/// Why a trace file cannot be read.
#[derive(Debug, thiserror::Error)]
enum Unreadable {
    #[error("it has no header")]
    NoHeader,
    #[error("its header has no version")]
    NoVersion,
    #[error("there is no version 0")]
    VersionZero,
    #[error("is in format {0}, and this warpscope reads up to {VERSION}")]
    NewerFormat(u32),
    #[error(transparent)]
    Gzip(#[from] io::Error),
    #[error(transparent)]
    Json(#[from] serde_json::Error),
    #[error("its parts do not fit together")]
    Inconsistent,
}

impl Unreadable {
    fn into_error(self, name: &str) -> Error {
        match self {
            Unreadable::NewerFormat(_) => Error::new(
                format!("the trace `{name}` {self}"),
                "install a newer warpscope to open it",
            ),
            _ => Error::new(
                format!("the trace `{name}` is damaged or cut short: {self}"),
                "copy it again as a binary file, or record it again",
            ),
        }
    }
}

pub fn is_trace(bytes: &[u8]) -> bool {
    bytes.starts_with(MAGIC.as_bytes())
}

impl Trace {
    /// Whatever was at `path` stays whole until the new file is.
    pub fn save(&self, path: &Path) -> Result<()> {
        // The slow part comes first, so that Ctrl-C is unlikely to find a file half written.
        let bytes = self.to_bytes().map_err(|_| Error::own_bug())?;
        write_whole(path, &bytes)
    }

    fn to_bytes(&self) -> io::Result<Vec<u8>> {
        let header = format!("{MAGIC}{VERSION}\n").into_bytes();
        let gzip = GzEncoder::new(header, Compression::new(COMPRESSION_LEVEL));
        let mut json = BufWriter::new(gzip);
        serde_json::to_writer(&mut json, self)?;
        json.into_inner()?.finish()
    }

    /// `name` is what an error calls the file.
    pub fn load(name: &str, bytes: &[u8]) -> Result<Trace> {
        parse(bytes).map_err(|cause| cause.into_error(name))
    }
}

fn parse(bytes: &[u8]) -> Result<Trace, Unreadable> {
    let mut json = Vec::new();
    let gzip = GzDecoder::new(after_header(bytes)?);
    gzip.take(MAX_JSON_BYTES).read_to_end(&mut json)?;
    let trace = serde_json::from_slice(&json)?;
    if !is_consistent(&trace) {
        return Err(Unreadable::Inconsistent);
    }
    Ok(trace)
}

/// The bytes after the first line, if that names this format.
fn after_header(bytes: &[u8]) -> Result<&[u8], Unreadable> {
    let mut start = bytes.iter().take(MAX_HEADER_BYTES);
    let newline = start.position(|&byte| byte == b'\n');
    let newline = newline.ok_or(Unreadable::NoHeader)?;
    let header = String::from_utf8_lossy(&bytes[..newline]);
    let digits = header.strip_prefix(MAGIC).ok_or(Unreadable::NoVersion)?;
    match digits.parse() {
        Ok(VERSION) => Ok(&bytes[newline + 1..]),
        Ok(0) => Err(Unreadable::VersionZero),
        Ok(newer) => Err(Unreadable::NewerFormat(newer)),
        Err(_) => Err(Unreadable::NoVersion),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::Value;

    use super::*;
    use crate::source::mutants::samples;

    /// The path of the first part of `old` that `new` lacks or has changed.
    fn first_loss(old: &Value, new: &Value) -> Option<String> {
        let inside = |key: &dyn ToString, old, new| {
            first_loss(old, new).map(|rest| format!("/{}{rest}", key.to_string()))
        };
        match old {
            Value::Object(fields) => fields
                .iter()
                .find_map(|(name, old)| inside(name, old, &new[name])),
            Value::Array(items) => {
                (0..items.len()).find_map(|index| inside(&index, &items[index], &new[index]))
            }
            _ => (old != new).then(String::new),
        }
    }

    #[test]
    fn nothing_that_a_release_stored_is_dropped() {
        for file in samples("tests/cases/stored/traces", &["wstrace"]) {
            let gzip = GzDecoder::new(after_header(&file).unwrap());
            let stored: Value = serde_json::from_reader(gzip).unwrap();
            let loaded = serde_json::to_value(parse(&file).unwrap()).unwrap();
            assert_eq!(first_loss(&stored, &loaded), None);
        }
    }
}
