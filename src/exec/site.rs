//! Where in the host's code a call was made, or a fault taken.

use std::cell::RefCell;
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use addr2line::Loader;

use crate::source::{Diagnostic, Error, Sources, Span, read_text};
use crate::trace::{Finding, Label};

/// Code in these files is a library's, so the user's own line is further up the stack.
const LIBRARY_HEADERS: [&str; 4] = ["cl.hpp", "cl2.hpp", "opencl.hpp", "cuda_overloads.h"];
const SYSTEM_FOLDERS: [&str; 5] = [
    "/usr/include",
    "/usr/lib",
    "/lib",
    "/Library",
    "/Applications",
];

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct HostLine {
    pub file: PathBuf,
    pub line: u32,
}

/// An address in a program's code, as its own file numbers it. On Windows it counts from the image's base.
#[derive(Debug)]
pub struct StackFrame {
    pub binary: Arc<str>,
    pub offset: u64,
}

/// One place in a program. Each is made once, so two are the same place if they are the same value.
#[derive(Debug)]
pub struct CallSite {
    /// The function that is called there.
    pub name: Arc<str>,
    pub is_result_discarded: bool,
    /// Innermost first. It is empty where the source gave its line.
    stack: Vec<StackFrame>,
    line: OnceLock<Option<HostLine>>,
}

pub type Site = Arc<CallSite>;

/// A path as the user would type it: from the current folder, where it is inside that.
pub fn short_path(path: &Path) -> String {
    let here = std::env::current_dir().unwrap_or_default();
    path.strip_prefix(here)
        .unwrap_or(path)
        .display()
        .to_string()
}

impl HostLine {
    pub fn new(file: PathBuf, line: u32) -> HostLine {
        HostLine { file, line }
    }

    /// The file's text, and the code on this line: from `word` to its closing bracket, or else all of it.
    fn span(&self, word: &str) -> Option<(Sources, Span)> {
        let text = read_text(&self.file).ok()?;
        let earlier = text
            .split_inclusive('\n')
            .take(self.line.checked_sub(1)? as usize);
        let line_start: usize = earlier.map(str::len).sum();
        let line = text[line_start..].lines().next()?;
        let code = line.split("//").next().unwrap_or(line).trim_end();
        let part = call_in(code, word).unwrap_or(code.len() - code.trim_start().len()..code.len());
        let mut sources = Sources::default();
        let span = Span {
            file: sources.add(&short_path(&self.file), text, false),
            start: (line_start + part.start) as u32,
            end: (line_start + part.end) as u32,
        };
        Some((sources, span))
    }

    /// An error that points at this line.
    pub fn error(&self, message: String, remedy: &str) -> Error {
        match self.span("") {
            Some((sources, span)) => {
                Error::of(vec![Diagnostic::at(span, message).help(remedy)], &sources)
            }
            None => Error::new(message, remedy),
        }
    }
}

/// The bytes of `name(...)` in a line, if it is there just once.
fn call_in(code: &str, name: &str) -> Option<std::ops::Range<usize>> {
    let opening = format!("{name}(");
    let start = code
        .find(&opening)
        .filter(|_| !name.is_empty() && code.matches(&opening).count() == 1)?;
    let mut depth = 0;
    for (index, c) in code[start..].char_indices() {
        depth += i32::from(c == '(') - i32::from(c == ')');
        if c == ')' && depth == 0 {
            return Some(start..start + index + 1);
        }
    }
    Some(start..code.len())
}

/// The variable that a line sets or constructs, as the `x` of `cl_mem x = ...` or of `cl::Buffer x(...)`.
fn assigned_in(code: &str) -> Option<&str> {
    let (target, _) = code.split_once(['=', '('])?;
    let is_assignment = code[target.len()..].starts_with('=');
    let (ty, name) = target
        .trim_end()
        .rsplit_once(' ')
        .unwrap_or(("", target.trim_end()));
    (is_assignment || ty.ends_with("Buffer")).then(|| name.trim_start_matches('*'))
}

impl CallSite {
    pub fn at_line(name: Arc<str>, line: HostLine, is_result_discarded: bool) -> Site {
        Arc::new(CallSite {
            name,
            is_result_discarded,
            stack: Vec::new(),
            line: Some(line).into(),
        })
    }

    pub fn in_stack(name: Arc<str>, stack: Vec<StackFrame>) -> Site {
        Arc::new(CallSite {
            name,
            is_result_discarded: false,
            stack,
            line: OnceLock::new(),
        })
    }

    /// The innermost line of the user's own. A stack is looked up only when a report needs it, since that is slow.
    pub fn line(&self) -> Option<&HostLine> {
        self.line
            .get_or_init(|| self.stack.iter().find_map(users_line))
            .as_ref()
    }

    /// Adds this place to a finding, with a few words under it.
    pub fn label(&self, finding: &mut Finding, text: impl Into<String>) {
        let Some(line) = self.line() else {
            return;
        };
        if let Err(position) = finding.lines.binary_search(&line.line) {
            finding.lines.insert(position, line.line);
        }
        match line.span(&self.name) {
            Some((sources, span)) => finding
                .labels
                .extend(Label::new(&sources, span, text.into())),
            // The source has been moved since the program was built.
            None => {
                let file = short_path(&line.file);
                finding
                    .notes
                    .push(format!("{file}:{}: {}", line.line, text.into()));
            }
        }
    }

    /// "on line 12", or nothing where the line is not known. It starts with a space.
    pub fn on_line(&self) -> String {
        self.line()
            .map_or(String::new(), |line| format!(" on line {}", line.line))
    }

    /// The variable that gets what the call makes: the `x` of `cudaMalloc((void**)&x, n)` or `x = clCreateBuffer(...)`.
    pub fn first_variable(&self) -> Option<String> {
        if self.name.starts_with("cl") {
            let (sources, span) = self.line()?.span("")?;
            return assigned_in(sources.text(span)).map(String::from);
        }
        let (sources, span) = self.line()?.span(&self.name)?;
        let arguments = sources.text(span).strip_prefix(&*self.name)?;
        let (_, variable) = arguments.split(',').next()?.rsplit_once('&')?;
        Some(variable.trim_matches([' ', '(', ')']).into())
    }
}

fn users_line(frame: &StackFrame) -> Option<HostLine> {
    thread_local! {
        static LOADERS: RefCell<HashMap<Arc<str>, Option<Loader>>> = RefCell::default();
    }
    let is_systems = |path: &str| SYSTEM_FOLDERS.iter().any(|folder| path.starts_with(folder));
    if is_systems(&frame.binary) {
        return None;
    }
    LOADERS.with_borrow_mut(|loaders| {
        let loader = loaders.entry(frame.binary.clone());
        let loader = loader
            .or_insert_with(|| Loader::new(&*frame.binary).ok())
            .as_ref()?;
        // One address is in several functions where they were inlined.
        let mut inlined = loader
            .find_frames(loader.relative_address_base() + frame.offset)
            .ok()?;
        while let Some(function) = inlined.next().ok()? {
            let Some((file, line)) = function.location.and_then(|at| at.file.zip(at.line)) else {
                continue;
            };
            let is_library = is_systems(file)
                || LIBRARY_HEADERS
                    .iter()
                    .any(|name| Path::new(file).ends_with(name));
            if !is_library && Path::new(file).exists() {
                return Some(HostLine::new(std::path::absolute(file).ok()?, line));
            }
        }
        None
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_buffer_is_named_after_the_variable_that_gets_it() {
        assert_eq!(
            assigned_in("cl_mem d_a = clCreateBuffer(c, 0, n, 0, &e);"),
            Some("d_a")
        );
        assert_eq!(assigned_in("self.a=cl.Buffer(c, size=n)"), Some("self.a"));
        assert_eq!(assigned_in("cl::Buffer a(context, 0, n);"), Some("a"));
        assert_eq!(assigned_in("return clCreateBuffer(c, 0, n, 0, &e);"), None);
    }

    #[test]
    fn a_call_is_found_inside_a_macro() {
        let code = "CHECK(cudaMalloc((void**)&x, f(n)));";
        assert_eq!(
            &code[call_in(code, "cudaMalloc").unwrap()],
            "cudaMalloc((void**)&x, f(n))"
        );
        assert_eq!(call_in("cudaFree(a); cudaFree(b);", "cudaFree"), None);
    }
}
