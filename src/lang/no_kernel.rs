//! Why a file has no kernel.

use super::Dialect;
use super::cause::{ErrorCause, Spanned, explain};
use super::token::{Kind, Name, Token, closing};
use crate::source::Diagnostic;

/// Each function is compared with the whole file, so only this many are.
const MAX_FUNCTIONS_EXAMINED: usize = 200;

#[derive(Clone, Debug, PartialEq)]
pub enum NoKernel {
    /// An OpenCL host program holds its kernel as text.
    InString,
    /// This function is meant as a kernel, and lacks `__global__`.
    NotMarked(Name),
    /// The file has only this kernel's prototype.
    OnlyDeclared(Name),
    /// Nothing in the file looks like a kernel or like part of one.
    Absent {
        dialect: Dialect,
        missing_headers: Vec<String>,
    },
}

impl ErrorCause for NoKernel {
    fn describe(&self) -> Diagnostic {
        match self {
            Self::InString => explain(
                "this kernel is inside a string of the host's",
                "copy its text, without the quotes, into a `.cl` file",
            ),
            Self::NotMarked(name) => explain(
                format!("`{name}` is not marked as a kernel"),
                "start it with `__global__`, which has two underscores on each side",
            ),
            Self::OnlyDeclared(name) => explain(
                format!("the kernel `{name}` is declared, but its body is not in this file"),
                "open the file that has it",
            ),
            Self::Absent {
                dialect,
                missing_headers,
            } => {
                let headers = missing_headers.join(" or ");
                let mut message = "there is no kernel in this file".to_string();
                if !missing_headers.is_empty() {
                    message +=
                        &format!(", and {} could not be read", missing_headers.join(" and "));
                }
                let diagnostic = explain(
                    message,
                    format!(
                        "a kernel starts with `{} void name(...)`",
                        dialect.kernel_keyword()
                    ),
                );
                if missing_headers.is_empty() {
                    return diagnostic;
                }
                diagnostic.help(format!(
                    "it may be in {headers}, which could not be found: add the folder with `-I \
                     FOLDER`"
                ))
            }
        }
    }
}

/// Looks for a kernel that is in the file, but not as one.
pub fn find_misplaced_kernel(tokens: &[Token]) -> Option<Spanned<NoKernel>> {
    let holds_kernel =
        |token: &&Token| token.kind == Kind::String && token.text.contains("kernel void");
    if let Some(string) = tokens.iter().find(holds_kernel) {
        return Some(NoKernel::InString.at(string.span));
    }
    let is_void_function =
        |&at: &usize| tokens[at].is("void") && tokens.get(at + 2).is_some_and(|open| open.is("("));
    let functions = (0..tokens.len()).filter(is_void_function);
    for at in functions.take(MAX_FUNCTIONS_EXAMINED) {
        let name = &tokens[at + 1];
        if at > 0
            && tokens[at - 1].is("__global__")
            && closing(tokens, at + 2)
                .and_then(|end| tokens.get(end + 1))
                .is_some_and(|next| next.is(";"))
        {
            return Some(NoKernel::OnlyDeclared(name.text.clone()).at(name.span));
        }
        let has_misspelt_marker = at > 0 && tokens[at - 1].text.trim_matches('_') == "global";
        if has_misspelt_marker || is_launched(name, tokens) {
            return Some(NoKernel::NotMarked(name.text.clone()).at(name.span));
        }
    }
    None
}

fn is_launched(name: &Token, tokens: &[Token]) -> bool {
    let mut pairs = tokens.windows(2);
    pairs.any(|pair| pair[0].text == name.text && pair[1].is("<<<"))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::lang::token::lex;

    fn cause(text: &str) -> Option<NoKernel> {
        Some(*find_misplaced_kernel(&lex(text, 0, 0))?.cause)
    }

    #[test]
    fn a_function_is_meant_as_a_kernel_if_it_is_launched_or_nearly_marked() {
        let unmarked = Some(NoKernel::NotMarked("k".into()));
        assert_eq!(cause("_global_ void k() {}"), unmarked);
        assert_eq!(cause("void f() {} void k() {} k<<<1, 1>>>();"), unmarked);
        assert_eq!(cause("void k() {}"), None);
    }

    #[test]
    fn a_kernel_in_a_string_is_found() {
        let host = r#"const char* source = "__kernel void k() {}";"#;
        assert_eq!(cause(host), Some(NoKernel::InString));
    }
}
