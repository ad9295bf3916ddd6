//! Turns files, as people save them, into plain text with `\n` line ends.

use std::io::Read;
use std::path::Path;

use super::{Error, Result};

pub const MAX_FILE_BYTES: u64 = 8 << 20;

/// Reads at most `limit` bytes, so that a huge file or an endless pipe is refused early.
pub fn read_limited(path: &Path, limit: u64) -> Result<Vec<u8>> {
    let name = path.display();
    let mut bytes = Vec::new();
    let read = if path == Path::new("-") {
        std::io::stdin().take(limit + 1).read_to_end(&mut bytes)
    } else if path.is_dir() {
        return Err(Error::new(
            format!("`{name}` is a folder"),
            "name a file inside it",
        ));
    } else {
        std::fs::File::open(path).and_then(|file| file.take(limit + 1).read_to_end(&mut bytes))
    };
    read.map_err(|cause| {
        Error::new(
            format!("cannot read `{name}`: {cause}"),
            "check the path and its permissions",
        )
    })?;
    if bytes.len() as u64 > limit {
        let message = format!("`{name}` is larger than the limit of {} MiB", limit >> 20);
        return Err(Error::new(
            message,
            "check that this is the right file, or cut it down",
        ));
    }
    Ok(bytes)
}

pub fn read_text(path: &Path) -> Result<String> {
    decode(
        &path.display().to_string(),
        &read_limited(path, MAX_FILE_BYTES)?,
    )
}

pub fn decode(name: &str, bytes: &[u8]) -> Result<String> {
    let text = match bytes {
        [0xFF, 0xFE, ..] | [1..=0x7F, 0, 1..=0x7F, 0, ..] => utf16(bytes, u16::from_le_bytes),
        [0xFE, 0xFF, ..] | [0, 1..=0x7F, 0, 1..=0x7F, ..] => utf16(bytes, u16::from_be_bytes),
        _ => utf8_or_windows_1252(bytes),
    };
    // Old editors end a file with Ctrl-Z, and some tools with a NUL.
    let text = text
        .trim_start_matches('\u{FEFF}')
        .trim_end_matches(['\0', '\u{1A}']);
    if text.contains('\0') {
        return Err(Error::new(
            format!("`{name}` is not a text file"),
            "give a kernel's source or a saved trace",
        ));
    }
    Ok(text
        .replace("\r\r\n", "\n")
        .replace("\r\n", "\n")
        .replace('\r', "\n"))
}

fn utf16(bytes: &[u8], unit: fn([u8; 2]) -> u16) -> String {
    let units = bytes.as_chunks().0.iter().map(|&pair| unit(pair));
    char::decode_utf16(units)
        .map(|c| c.unwrap_or(char::REPLACEMENT_CHARACTER))
        .collect()
}

/// Decides byte by byte, since files that several editors have touched mix the two.
fn utf8_or_windows_1252(bytes: &[u8]) -> String {
    let legacy = |&byte: &u8| match byte {
        0x85 => '…',
        0x91 => '‘',
        0x92 => '’',
        0x93 => '“',
        0x94 => '”',
        0x96 => '–',
        0x97 => '—',
        0x80..=0x9F => char::REPLACEMENT_CHARACTER,
        _ => char::from(byte),
    };
    bytes
        .utf8_chunks()
        .flat_map(|chunk| {
            chunk
                .valid()
                .chars()
                .chain(chunk.invalid().iter().map(legacy))
        })
        .collect()
}

/// Whether `path` leads into `folder`, once links and `..` are followed.
pub fn is_inside(path: &Path, folder: &Path) -> bool {
    path.canonicalize()
        .and_then(|path| Ok(path.starts_with(folder.join(".").canonicalize()?)))
        .unwrap_or(false)
}
