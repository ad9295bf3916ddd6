//! Chooses the launches to run, and the kernel of each.

use super::guess::Guess;
use super::host::find_launch;
use super::notation::{LaunchSyntax, Lets, NotationError, directives, parse_launch};
use super::request::Request;
use crate::lang::token::{Name, Token, synthesize};
use crate::lang::{Input, Unit};
use crate::source::Result;

/// The launches that the request gives, or else the file's own, or else one that is left wholly to be guessed.
pub fn select_launches(
    unit: &mut Unit,
    input: &Input,
    request: &Request,
    guesses: &mut Vec<Guess>,
) -> Result<Vec<LaunchSyntax>> {
    let chosen_kernel = match &request.kernel {
        Some(name) => unit.add_text("--kernel", name),
        None => Vec::new(),
    };
    let parsed = if request.launches.is_empty() {
        launches_in_file(unit, &input.text, &chosen_kernel)
    } else {
        launches_in_flags(unit, &request.launches)
    };
    let mut launches = parsed.map_err(|error| unit.fail(error.into_diagnostic()))?;
    if launches.is_empty() {
        launches.push(LaunchSyntax::default());
    }
    for launch in &mut launches {
        if launch.kernel.is_empty() {
            launch.kernel = chosen_kernel.clone();
        }
        if launch.kernel.is_empty() {
            launch.kernel = default_kernel(unit, guesses);
        }
    }
    Ok(launches)
}

fn launches_in_flags(
    unit: &mut Unit,
    texts: &[String],
) -> Result<Vec<LaunchSyntax>, NotationError> {
    let mut launches = Vec::new();
    for text in texts {
        let tokens = unit.add_text("--launch", text);
        launches.push(parse_launch(&tokens, unit)?);
    }
    Ok(launches)
}

/// The file's `// launch:` comments, without those of a kernel other than the chosen one.
fn launches_in_file(
    unit: &mut Unit,
    text: &str,
    chosen_kernel: &[Token],
) -> Result<Vec<LaunchSyntax>, NotationError> {
    let has_template_arguments = chosen_kernel.len() > 1;
    let mut launches = Vec::new();
    for tokens in Lets::in_file(text).expand(directives(text, "launch")) {
        if !is_launch(&tokens, unit) || names_another_kernel(&tokens, chosen_kernel) {
            continue;
        }
        let mut launch = parse_launch(&tokens, unit)?;
        if has_template_arguments {
            launch.kernel = chosen_kernel.to_vec();
        }
        launches.push(launch);
    }
    Ok(launches)
}

/// Tells a launch from a comment in prose that only starts with the word.
fn is_launch(tokens: &[Token], unit: &Unit) -> bool {
    let Some(first) = tokens.first() else {
        return false;
    };
    let has_chevrons = tokens.iter().any(|token| token.text.starts_with("<<"));
    let names_a_kernel = unit.kernels().iter().any(|kernel| first.is(&kernel.name));
    let looks_like_a_call = tokens
        .get(1)
        .is_some_and(|open| open.is("(") && !open.after_space);
    has_chevrons || names_a_kernel || looks_like_a_call
}

fn names_another_kernel(launch: &[Token], chosen_kernel: &[Token]) -> bool {
    match (launch.first(), chosen_kernel.first()) {
        (Some(name), Some(chosen)) => name.is_word() && name.text != chosen.text,
        _ => false,
    }
}

/// The first kernel that the host launches, or else the first in the file. Those in headers come last.
fn default_kernel(unit: &Unit, guesses: &mut Vec<Guess>) -> Vec<Token> {
    let kernels = unit.kernels();
    let first = kernels.iter().min_by_key(|kernel| {
        let is_in_header = kernel.span.file != 0;
        let launched_at = find_launch(&unit.tokens, &kernel.name).unwrap_or(usize::MAX);
        (is_in_header, launched_at)
    });
    let Some(chosen) = first else {
        return Vec::new();
    };
    let mut others: Vec<Name> = kernels
        .iter()
        .map(|kernel| kernel.name.clone())
        .filter(|name| *name != chosen.name)
        .collect();
    // Overloads share a name.
    others.dedup();
    if !others.is_empty() {
        let chosen = chosen.name.clone();
        guesses.push(Guess::Kernel { chosen, others });
    }
    synthesize(&chosen.name, chosen.span)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::launch::testing::{plan, plan_with, texts};

    const KERNELS: &str = "__global__ void a() {}\n__global__ void b() {}\n";

    #[test]
    fn the_kernel_that_the_host_launches_comes_first() {
        let plan = plan(&format!("{KERNELS}int main() {{ b<<<3, 8>>>(); }}"));
        assert_eq!(texts(&plan), ["b<<<3, 8>>>()"]);
        let expected = Guess::Kernel {
            chosen: "b".into(),
            others: vec!["a".into()],
        };
        assert_eq!(plan.guesses, [expected]);
    }

    #[test]
    fn a_chosen_kernel_keeps_only_its_own_launches() {
        let source = format!("// launch: a<<<1, 2>>>()\n// launch: b<<<3, 4>>>()\n{KERNELS}");
        let request = Request {
            kernel: Some("b".into()),
            ..Request::default()
        };
        let plan = plan_with(&source, &request).unwrap();
        assert_eq!(texts(&plan), ["b<<<3, 4>>>()"]);
    }

    #[test]
    fn prose_that_starts_with_the_word_is_no_launch() {
        let source = "// Launch: one thread (or two) for each cell\n__global__ void a() {}";
        assert_eq!(texts(&plan(source)), ["a<<<1, 64>>>()"]);
    }
}
