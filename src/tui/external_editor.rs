//! Opens a file in the user's own editor, and waits for it.

use std::path::{self, Path};
use std::process::Command;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock};
use std::time::Duration;
use std::{env, io, thread};

const DEFAULT_EDITOR: &str = if cfg!(windows) { "notepad" } else { "vi" };
/// The Ctrl-C that ends an editor reaches the thread that handles our signals a moment later.
const SIGNAL_DELAY: Duration = Duration::from_millis(50);

/// It is false while an editor is open. Ctrl-C then reaches the editor and this process alike, and is the editor's.
pub static IS_INTERRUPTIBLE: LazyLock<Arc<AtomicBool>> = LazyLock::new(|| Arc::new(true.into()));

#[derive(Debug, thiserror::Error)]
#[error("Cannot start `{program}`: {cause}. Set `EDITOR`, or press `e`.")]
pub struct EditorFailure {
    program: String,
    cause: io::ErrorKind,
}

pub fn edit(file: &Path) -> Result<(), EditorFailure> {
    let words = command_words(&chosen_editor(), path::MAIN_SEPARATOR);
    let failure = |cause| EditorFailure {
        program: words[0].clone(),
        cause,
    };
    // On Windows `Command` would try only `.exe`, where a shell also finds `code.cmd`.
    let program = which::which(&words[0]).map_err(|_| failure(io::ErrorKind::NotFound))?;
    // An absolute path cannot be taken for a flag.
    let file = path::absolute(file).unwrap_or_else(|_| file.into());
    IS_INTERRUPTIBLE.store(false, Ordering::SeqCst);
    let status = Command::new(program).args(&words[1..]).arg(file).status();
    thread::sleep(SIGNAL_DELAY);
    IS_INTERRUPTIBLE.store(true, Ordering::SeqCst);
    status.map(drop).map_err(|error| failure(error.kind()))
}

fn chosen_editor() -> String {
    ["VISUAL", "EDITOR"]
        .into_iter()
        .filter_map(|name| env::var(name).ok())
        .find(|editor| !editor.trim().is_empty())
        .unwrap_or_else(|| DEFAULT_EDITOR.into())
}

/// The editor may be a command with flags, or a path with spaces in it. There is always at least one word.
fn command_words(editor: &str, path_separator: char) -> Vec<String> {
    // Where a backslash separates folders it escapes nothing, and a slash does as well.
    let command = editor.replace(path_separator, "/");
    if !Path::new(editor).is_file()
        && let Some(words) = shlex::split(&command)
        && !words.is_empty()
    {
        return words;
    }
    vec![editor.into()]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_backslash_is_an_escape_only_where_it_is_no_part_of_a_path() {
        assert_eq!(command_words(r"my\ vim -n", '/'), ["my vim", "-n"]);
        assert_eq!(
            command_words(r"C:\tools\vim.exe -n", '\\'),
            ["C:/tools/vim.exe", "-n"]
        );
        assert_eq!(
            command_words(r#""C:\Program Files\code" --wait"#, '\\'),
            ["C:/Program Files/code", "--wait"]
        );
    }
}
