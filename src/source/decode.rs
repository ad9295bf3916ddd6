//! Turns files, as people save them, into plain text with `\n` line ends.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use super::{Error, Result};

pub const MAX_FILE_BYTES: u64 = 8 << 20;

/// The text of a file.
#[derive(Debug, PartialEq)]
pub struct Decoded {
    pub text: String,
    /// Some bytes were not valid and became U+FFFD, so writing `text` back would destroy them.
    pub is_lossy: bool,
}

/// Reads at most `limit` bytes, so that a huge file or an endless pipe is refused early.
pub fn read_limited(path: &Path, limit: u64) -> Result<Vec<u8>> {
    let name = path.display();
    if path.is_dir() {
        let message = format!("`{name}` is a folder");
        return Err(Error::new(message, "name a file inside it"));
    }
    let too_large = || {
        let message = format!("`{name}` is larger than the limit of {} MiB", limit >> 20);
        Error::new(message, "check that this is the right file, or cut it down")
    };
    if path.metadata().is_ok_and(|file| file.len() > limit) {
        return Err(too_large());
    }
    let mut bytes = Vec::new();
    let read = if path == Path::new("-") {
        std::io::stdin().take(limit + 1).read_to_end(&mut bytes)
    } else {
        File::open(path).and_then(|file| file.take(limit + 1).read_to_end(&mut bytes))
    };
    if let Err(cause) = read {
        let message = format!("cannot read `{name}`: {cause}");
        return Err(Error::new(message, "check the path and its permissions"));
    }
    if bytes.len() as u64 > limit {
        return Err(too_large());
    }
    Ok(bytes)
}

pub fn read_text(path: &Path) -> Result<String> {
    read_decoded(path).map(|decoded| decoded.text)
}

/// Like [`read_text`], for a caller that may write the text back.
pub fn read_decoded(path: &Path) -> Result<Decoded> {
    let bytes = read_limited(path, MAX_FILE_BYTES)?;
    Decoded::from_bytes(&path.display().to_string(), &bytes)
}

pub fn decode(name: &str, bytes: &[u8]) -> Result<String> {
    Decoded::from_bytes(name, bytes).map(|decoded| decoded.text)
}

impl Decoded {
    /// Reads UTF-8, or UTF-16 that starts with a byte-order mark.
    fn from_bytes(name: &str, bytes: &[u8]) -> Result<Decoded> {
        let (text, _, is_lossy) = encoding_rs::UTF_8.decode(bytes);
        // Old editors end a file with Ctrl-Z, and some tools with a NUL.
        let text = text.trim_end_matches(['\0', '\u{1A}']);
        if text.contains('\0') {
            return Err(Error::new(
                format!("`{name}` is not a text file"),
                "give a kernel's source or a saved trace; if it is text, save it as UTF-8",
            ));
        }
        let text = with_plain_line_ends(text);
        Ok(Decoded { text, is_lossy })
    }
}

pub fn with_plain_line_ends(text: &str) -> String {
    text.replace("\r\r\n", "\n")
        .replace("\r\n", "\n")
        .replace('\r', "\n")
}

/// Whether `path` leads into `folder`, once links and `..` are followed.
pub fn is_inside(path: &Path, folder: &Path) -> bool {
    // An empty path means the current folder, but cannot be made canonical as it is.
    let folder = folder.join(".");
    match (path.canonicalize(), folder.canonicalize()) {
        (Ok(path), Ok(folder)) => path.starts_with(folder),
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mark_chooses_utf16() {
        let decoded = Decoded::from_bytes("k", b"\xFF\xFEa\0\r\0\n\0").unwrap();
        assert_eq!(decoded.text, "a\n");
        assert!(!decoded.is_lossy);
    }

    #[test]
    fn bytes_of_another_encoding_are_marked_as_lost() {
        let decoded = Decoded::from_bytes("k", b"// \xCF\xDF\n").unwrap();
        assert_eq!(decoded.text, "// \u{FFFD}\u{FFFD}\n");
        assert!(decoded.is_lossy);
    }

    #[test]
    fn utf16_with_no_mark_is_refused_with_the_remedy() {
        let error = decode("k", b"i\0n\0t\0").unwrap_err();
        assert!(error.to_string().contains("save it as UTF-8"));
    }
}
