//! Opens a file in the user's own editor, and waits for it.

use std::path::{self, Path};
use std::process::Command;
use std::{env, io};

const DEFAULT_EDITOR: &str = if cfg!(windows) { "notepad" } else { "vi" };

#[derive(Debug, thiserror::Error)]
#[error("Cannot start `{program}`: {cause}. Set `EDITOR`, or press `e`.")]
pub struct EditorFailure {
    program: String,
    cause: io::ErrorKind,
}

pub fn edit(file: &Path) -> Result<(), EditorFailure> {
    let words = command_words(chosen_editor());
    // An absolute path cannot be taken for a flag.
    let file = path::absolute(file).unwrap_or_else(|_| file.into());
    match Command::new(&words[0]).args(&words[1..]).arg(file).status() {
        Ok(_) => Ok(()),
        Err(error) => Err(EditorFailure {
            program: words[0].clone(),
            cause: error.kind(),
        }),
    }
}

fn chosen_editor() -> String {
    ["VISUAL", "EDITOR"]
        .into_iter()
        .filter_map(|name| env::var(name).ok())
        .find(|editor| !editor.trim().is_empty())
        .unwrap_or_else(|| DEFAULT_EDITOR.into())
}

/// The editor may be a command with flags, or a path with spaces in it. There is always at least one word.
fn command_words(editor: String) -> Vec<String> {
    if !Path::new(&editor).is_file()
        && let Some(words) = shlex::split(&editor)
        && !words.is_empty()
    {
        return words;
    }
    vec![editor]
}
