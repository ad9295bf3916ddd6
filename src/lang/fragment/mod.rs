//! Makes a kernel from a fragment, such as the few lines in a forum question.
//!
//! The statements are wrapped in a kernel and typed. A meaning is guessed for each name that turns out to be
//! undeclared, and that is tried again. Only tokens are added, so lines and errors stay the user's own.
//!
//! [`completion`] does the same for a whole kernel, and [`mod@extract`] finds the code in a file that is not C.

mod completion;
mod extract;
mod gaps;
mod guess;
mod split;
mod usage;
mod wrapper;

use super::library::{Library, ParsedFile};
use super::parse::syntax::QualifiedName;
use super::token::{Name, Token, synthesize};
use crate::source::{Diagnostic, Sources};
pub use completion::{Completion, Incomplete};
pub use extract::{Container, extract};
pub use gaps::fill_gaps;
use guess::NameGuess;
use split::FragmentParts;
use wrapper::{CUDA_THREAD_INDEX, KERNEL_NAME};

/// How often new guesses are tried. One round may uncover the names that the last one's errors hid.
const MAX_RETRIES: usize = 6;
const MAX_GUESSES: usize = 64;
/// How many tokens may lie between a kernel's name and its `<<<`.
const MAX_NAME_DISTANCE: usize = 64;

#[derive(Clone, Debug)]
pub struct Fragment {
    pub kind: FragmentKind,
    /// What each undeclared name was taken for.
    pub guesses: Vec<NameGuess>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum FragmentKind {
    Statements,
    /// A launch with no kernel, of which only the grid can be drawn.
    Launch,
}

#[derive(Debug)]
pub enum WrapFailure {
    /// There is nothing to put in a kernel.
    NoStatements,
    /// The statements have these errors, even with every guess.
    Invalid(Vec<Diagnostic>),
}

/// Makes a file with a kernel from `tokens`, which have none.
pub fn wrap(
    tokens: &[Token],
    library: &Library,
    sources: &Sources,
) -> Result<(Fragment, ParsedFile), WrapFailure> {
    let mut parts = split::split(tokens, &library.parser, library.dialect);
    if parts.statements.is_empty() {
        return Err(WrapFailure::NoStatements);
    }
    if let Some(name) = launched_name(&parts.statements) {
        return Ok(wrap_launch(name, library));
    }
    parts.statements = gaps::mark_work(&parts.statements, sources);
    if let Some(words) = gaps::condition_in_words(&parts.statements) {
        let diagnostic = Diagnostic::at(words, "this condition is in words, which cannot be run")
            .help(
                "write it in C: `threadIdx.x / 32 == 0` holds in the first warp, and `threadIdx.x \
                 % 2 == 1` in odd threads",
            );
        return Err(WrapFailure::Invalid(vec![diagnostic]));
    }
    end_last_statement(&mut parts.statements);
    wrap_statements(parts, library)
}

/// The kernel that `statements` launch, if they launch one.
fn launched_name(statements: &[Token]) -> Option<&Token> {
    let chevrons = statements.iter().position(|token| token.is("<<<"))?;
    let mut before = statements[..chevrons].iter().rev().take(MAX_NAME_DISTANCE);
    before.find(|token| token.is_word()).or(statements.first())
}

/// A kernel of this name that only works out its thread's index.
fn wrap_launch(name: &Token, library: &Library) -> (Fragment, ParsedFile) {
    let kernel = format!(
        "__global__ void {}() {{ int i = {CUDA_THREAD_INDEX}; }}",
        name.text
    );
    let fragment = Fragment {
        kind: FragmentKind::Launch,
        guesses: Vec::new(),
    };
    (fragment, library.parse_file(synthesize(&kernel, name.span)))
}

/// People who quote a line often leave out its `;`.
fn end_last_statement(statements: &mut Vec<Token>) {
    if let Some(last) = statements.last()
        && !last.is_any(&[";", "}"])
    {
        statements.extend(synthesize(";", last.span));
    }
}

fn wrap_statements(
    mut parts: FragmentParts,
    library: &Library,
) -> Result<(Fragment, ParsedFile), WrapFailure> {
    let name = QualifiedName::plain(KERNEL_NAME, parts.statements[0].span);
    let mut retries = 0;
    loop {
        let kernel = wrapper::kernel(&parts.statements, &parts.guesses, library.dialect);
        let mut file = library.parse_file([parts.declarations.clone(), kernel].concat());
        let typed = file.typer.kernel(&name);
        let more = further_guesses(&file.typer.undeclared, &parts, library);
        let is_settled = more.is_empty() || retries == MAX_RETRIES;
        parts.guesses.extend(more);
        if is_settled {
            typed.map_err(WrapFailure::Invalid)?;
            let fragment = Fragment {
                kind: FragmentKind::Statements,
                guesses: parts.guesses,
            };
            return Ok((fragment, file));
        }
        retries += 1;
    }
}

/// The guesses for those `undeclared` names that have none yet.
fn further_guesses(
    undeclared: &[Name],
    parts: &FragmentParts,
    library: &Library,
) -> Vec<NameGuess> {
    let mut more: Vec<NameGuess> = Vec::new();
    for name in undeclared {
        if parts.guesses.len() + more.len() >= MAX_GUESSES {
            break;
        }
        let is_guessed = parts
            .guesses
            .iter()
            .chain(&more)
            .any(|guess| guess.name == *name);
        if !is_guessed {
            more.extend(usage::guess(name, &parts.statements, library.dialect));
        }
    }
    // An array whose length was missing seems undeclared too, so constants are tried by themselves first.
    if more.iter().any(NameGuess::is_constant) {
        more.retain(NameGuess::is_constant);
    }
    more
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::lang::{Input, Unit};

    fn wrapped(text: &str) -> crate::source::Result<Fragment> {
        let input = Input {
            name: "fragment.cu".into(),
            text: text.into(),
            ..Input::default()
        };
        Ok(Unit::new(&input, 900)?.fragment.unwrap())
    }

    #[test]
    fn an_array_is_not_guessed_at_once_its_length_is() {
        let fragment = wrapped("__shared__ int tile[TILE]; tile[tid] = 1").unwrap();
        let guesses: Vec<String> = fragment.guesses.iter().map(ToString::to_string).collect();
        assert_eq!(guesses, ["`TILE` is 64", "`tid` is the thread's index"]);
    }

    #[test]
    fn a_lone_launch_is_a_fragment_and_prose_is_not() {
        let launch = wrapped("scale<<<4, 64>>>(a);").unwrap();
        assert_eq!(launch.kind, FragmentKind::Launch);
        assert!(wrapped("if even then add").unwrap_err().is_pseudo_code);
    }
}
