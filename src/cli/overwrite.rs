//! The rule that no command overwrites a file of another kind than it writes.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use crate::source::{Error, Result};
use crate::trace::is_trace;

/// This much of a file's start tells its kind.
const START_BYTES: usize = 1 << 16;
/// How programs, objects and libraries start: ELF, Mach-O, Windows' PE and COFF, archives, and LLVM's bitcode.
const COMPILED_STARTS: [&[u8]; 10] = [
    b"\x7fELF",
    b"\xcf\xfa\xed\xfe",
    b"\xca\xfe\xba\xbe",
    b"MZ",
    b"\x64\x86",
    b"\x64\xaa",
    b"\0\0\xff\xff",
    b"!<arch>",
    b"BC\xc0\xde",
    b"\xde\xc0\x17\x0b",
];
/// Where a zip archive has the name of its first file.
const ZIP_NAME_OFFSET: usize = 30;

/// What a command writes to a file that the user names.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(test, derive(strum::EnumIter))]
pub enum OutputKind {
    Trace,
    ProgramReport,
    Marks,
    GradescopeResults,
    Autograder,
    GpuDescription,
    Page,
    Svg,
    Gif,
    Cast,
    SpeakerNotes,
    Numbers,
    Npy,
    Png,
    /// A program, an object or a library.
    Compiled,
    /// The preprocessor's output, or its list of dependencies.
    Preprocessed,
}

impl OutputKind {
    /// Fails if writing to `path` would destroy anything but a file of this kind. A command asks before it starts work.
    pub fn check(self, path: &Path) -> Result<()> {
        // A pipe or a device, such as `/dev/stdout`, has nothing to lose.
        if !path.is_file() && !path.is_dir() {
            return Ok(());
        }
        if read_start(path).is_ok_and(|start| start.is_empty() || self.recognises(&start)) {
            return Ok(());
        }
        let name = path.display();
        let (kind, example) = self.description_and_example();
        Err(Error::new(
            format!("`{name}` exists and is not {kind}, so it was left alone"),
            format!("give the output a name of its own, such as `{example}`"),
        ))
    }

    fn recognises(self, start: &[u8]) -> bool {
        let text = String::from_utf8_lossy(start);
        let has_all = |marks: &[&str]| marks.iter().all(|mark| text.contains(mark));
        match self {
            Self::Trace => is_trace(start),
            Self::ProgramReport => text.starts_with("{\"findings\""),
            Self::Marks => text.starts_with("file,points,out_of"),
            Self::GradescopeResults => {
                text.starts_with('{') && has_all(&["\"score\":", "\"output\":"])
            }
            Self::Autograder => {
                let first_name = start.get(ZIP_NAME_OFFSET..).unwrap_or_default();
                start.starts_with(b"PK") && first_name.starts_with(b"setup.sh")
            }
            Self::GpuDescription => has_all(&["\nmultiprocessors = ", "\n[per_cycle]"]),
            Self::Page => {
                text.starts_with("<!doctype html>")
                    && has_all(&["content=\"default-src 'none'; style-src 'unsafe-inline';"])
            }
            Self::Svg => {
                text.starts_with("<svg") && has_all(&["viewBox=\"0 -", "font-size=\"14.5\""])
            }
            Self::Gif => start.starts_with(b"GIF8"),
            Self::Cast => text.starts_with('{') && has_all(&["\"version\":", ",\"o\","]),
            Self::SpeakerNotes => text
                .split_once('\n')
                .is_some_and(|(_title, steps)| steps.starts_with("\n1. ")),
            Self::Numbers => holds_only_numbers(&text),
            Self::Npy => start.starts_with(b"\x93NUMPY"),
            Self::Png => start.starts_with(b"\x89PNG"),
            Self::Compiled => COMPILED_STARTS.iter().any(|magic| start.starts_with(magic)),
            Self::Preprocessed => starts_with_line_marker(&text) || lists_dependencies(&text),
        }
    }

    fn description_and_example(self) -> (&'static str, &'static str) {
        match self {
            Self::Trace => ("a trace", "run.wstrace"),
            Self::ProgramReport => ("a report", "report.json"),
            Self::Marks => ("a table of marks that `grade` wrote", "marks.csv"),
            Self::GradescopeResults => ("a file of Gradescope's results", "results.json"),
            Self::Autograder => ("an autograder", "autograder.zip"),
            Self::GpuDescription => ("a description of a GPU", "lab.toml"),
            Self::Page => ("a page that `export` wrote", "run.html"),
            Self::Svg => ("a picture that `export` wrote", "run.svg"),
            Self::Gif => ("a GIF", "run.gif"),
            Self::Cast => ("a recording for asciinema", "run.cast"),
            Self::SpeakerNotes => ("a lesson's speaker notes", "speaker-notes.txt"),
            Self::Numbers => ("a table of numbers alone", "out.csv"),
            Self::Npy => ("an array of NumPy's", "out.npy"),
            Self::Png => ("a PNG image", "out.png"),
            Self::Compiled => ("a program, an object or a library", "homework"),
            Self::Preprocessed => ("the preprocessor's output", "homework.ii"),
        }
    }
}

fn read_start(path: &Path) -> io::Result<Vec<u8>> {
    let mut start = Vec::new();
    let file = File::open(path)?;
    file.take(START_BYTES as u64).read_to_end(&mut start)?;
    Ok(start)
}

fn holds_only_numbers(start: &str) -> bool {
    let is_separator = |c: char| c.is_whitespace() || ",;\u{FEFF}".contains(c);
    let mut cells: Vec<&str> = start.split(is_separator).collect();
    // The start of a long file may end in the middle of a number.
    if start.len() >= START_BYTES && cells.len() > 1 {
        cells.pop();
    }
    cells.retain(|cell| !cell.is_empty());
    cells.iter().all(|cell| cell.parse::<f64>().is_ok())
}

fn starts_with_line_marker(text: &str) -> bool {
    text.starts_with("# 0 \"") || text.starts_with("# 1 \"")
}

/// A Makefile may start with the same rule, but it has commands too.
fn lists_dependencies(text: &str) -> bool {
    let first_line = text.lines().next().unwrap_or_default();
    let Some((targets, _)) = first_line.split_once(':') else {
        return false;
    };
    let mut targets = targets.split_whitespace();
    targets.any(|target| target.ends_with(".o") || target.ends_with(".d")) && !text.contains("\n\t")
}

#[cfg(test)]
mod tests {
    use strum::IntoEnumIterator;

    use super::OutputKind::*;
    use super::*;

    fn kinds_that_replace(contents: &[u8]) -> Vec<OutputKind> {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("old");
        std::fs::write(&path, contents).unwrap();
        let kinds = OutputKind::iter();
        kinds.filter(|kind| kind.check(&path).is_ok()).collect()
    }

    #[test]
    fn a_users_own_file_is_of_no_kind() {
        for contents in [
            "__global__ void k() {}\n",
            "# 1 thing to do\n",
            "name,id\nfirst,1\n",
            "{\"output\": \"build\", \"version\": 2}",
            "<!doctype html>\n<title>Home</title>",
            "<svg viewBox=\"0 0 9 9\"/>",
            "[package]\nname = \"lab\"\n",
            "main.o: main.cu\n\tnvcc -c main.cu\n",
            "PK\x03\x04",
        ] {
            assert_eq!(kinds_that_replace(contents.as_bytes()), [], "{contents}");
        }
    }

    #[test]
    fn an_output_is_of_its_own_kind_alone() {
        let cut_in_a_number = format!("10,{}", "-1,".repeat(START_BYTES));
        let outputs: [(OutputKind, &[u8]); 9] = [
            (Page, include_bytes!("../../assets/player.html")),
            (GpuDescription, include_bytes!("../../assets/gpus/t4.toml")),
            (ProgramReport, b"{\"findings\":[],\"launches\":[]}"),
            (GradescopeResults, b"{\"score\": 0, \"output\": \"\"}"),
            (Numbers, b"1.5,NaN\n-inf,2e-7\n"),
            (Numbers, cut_in_a_number.as_bytes()),
            (Compiled, b"\x7fELF\x02"),
            (Preprocessed, b"# 0 \"k.cu\"\n"),
            (Preprocessed, b"k.o: k.cu \\\n k.h\n"),
        ];
        for (kind, contents) in outputs {
            assert_eq!(kinds_that_replace(contents), [kind]);
        }
    }

    #[test]
    fn an_empty_or_missing_file_may_be_written_but_not_a_folder() {
        assert_eq!(kinds_that_replace(b"").len(), OutputKind::iter().count());
        let folder = tempfile::tempdir().unwrap();
        assert!(Marks.check(&folder.path().join("new")).is_ok());
        assert!(Marks.check(folder.path()).is_err());
    }
}
