//! Reads a file as people find it: inside Python or a question, and without all its declarations.

use std::borrow::Cow;

use super::bind::resolve_kernel;
use super::guess::Guess;
use super::host::has_main;
use super::notation::LaunchSyntax;
use super::request::Request;
use super::select::select_launches;
use crate::arch::Arch;
use crate::lang::fragment::{Completion, Container, Incomplete, extract};
use crate::lang::{Input, Unit};
use crate::source::{Error, Result, Sources};

/// One round of guesses may uncover the names that the last one's errors hid.
const MAX_ROUNDS: usize = 6;

/// The file's C, and what it was found in, if the file is anything else.
pub fn code_of(input: &Input) -> Result<(Cow<'_, Input>, Option<Container>)> {
    let found = extract(&input.name, &input.text);
    match found.map_err(|cause| Error::of(vec![cause.to_diagnostic()], &Sources::default()))? {
        None => Ok((Cow::Borrowed(input), None)),
        Some(found) => {
            let code = Input {
                text: found.code,
                ..input.clone()
            };
            Ok((Cow::Owned(code), Some(found.container)))
        }
    }
}

/// The file as it is if its kernel compiles, or if no guess makes it compile.
pub fn compile(
    input: &Input,
    request: &Request,
    arch: &Arch,
    guesses: &mut Vec<Guess>,
) -> Result<Unit> {
    let mut unit = Unit::new(input, arch.cuda_arch())?;
    // A whole program leaves nothing out.
    if unit.fragment.is_some() || has_main(&unit.tokens) {
        return Ok(unit);
    }
    let [launch] = &select_launches(&mut unit, input, request, &mut Vec::new())?[..] else {
        return Ok(unit);
    };
    let Err(error) = resolve_kernel(&mut unit, &launch.kernel) else {
        return Ok(unit);
    };
    let (unit, completion) = complete(unit, input, request, arch, launch).ok_or(error)?;
    guesses.push(Guess::Undeclared {
        meanings: completion.meanings(),
    });
    Ok(unit)
}

fn complete(
    mut unit: Unit,
    input: &Input,
    request: &Request,
    arch: &Arch,
    launch: &LaunchSyntax,
) -> Option<(Unit, Completion)> {
    let kernel = &launch.kernel.first()?.text;
    let tokens = unit.tokens.clone();
    let mut completion = Completion::default();
    for _ in 0..MAX_ROUNDS {
        let file = Incomplete {
            tokens: &tokens,
            dialect: unit.program().dialect,
            kernel,
            undeclared: unit.undeclared(),
            has_headers: input.text.contains("include \""),
        };
        if !completion.extend(&file) {
            return None;
        }
        let edit = |tokens, dialect| completion.apply(tokens, kernel, dialect);
        unit = Unit::edited(input, arch.cuda_arch(), edit).ok()?;
        let launches = select_launches(&mut unit, input, request, &mut Vec::new()).ok()?;
        if resolve_kernel(&mut unit, &launches[0].kernel).is_ok() {
            return suits(&completion, launch).then_some((unit, completion));
        }
    }
    None
}

/// Someone who writes the launch has the whole kernel, unless the launch is one that names a guessed parameter.
fn suits(completion: &Completion, launch: &LaunchSyntax) -> bool {
    let mut names = launch
        .arguments
        .iter()
        .filter_map(|argument| argument.name.as_ref());
    launch.arguments.is_empty()
        || !completion.guesses_names()
        || names.any(|name| completion.adds(&name.text))
}

#[cfg(test)]
mod tests {
    use crate::launch::Request;
    use crate::launch::testing::{plan, plan_with, texts};

    const SCALE: &str =
        "__global__ void k(float* x) { int i = threadIdx.x; if (i < n) x[i] *= 2; }";

    #[test]
    fn the_launch_of_a_completed_kernel_can_be_pasted() {
        let launch = "k<<<1, 64>>>(x = iota(64), n = 64)";
        assert_eq!(texts(&plan(SCALE)), [launch]);
        assert_eq!(
            texts(&plan(&format!("// launch: {launch}\n{SCALE}"))),
            [launch]
        );
    }

    #[test]
    fn nothing_is_declared_for_a_whole_program_or_a_launch_of_the_users() {
        for more in ["int main() {}", "// launch: k<<<1, 8>>>(zeros(8))"] {
            assert!(plan_with(&format!("{SCALE}\n{more}"), &Request::default()).is_err());
        }
    }
}
