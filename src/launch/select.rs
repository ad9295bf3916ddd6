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
    let mut launches = written_launches(unit, input, request)?;
    if launches.is_empty() {
        launches.push(LaunchSyntax {
            kernel: chosen_kernel(unit, request),
            ..LaunchSyntax::default()
        });
    }
    for launch in &mut launches {
        if launch.kernel.is_empty() {
            launch.kernel = default_kernel(unit, guesses);
        }
    }
    Ok(launches)
}

/// The launches that the request gives, or else the file's own.
pub fn written_launches(
    unit: &mut Unit,
    input: &Input,
    request: &Request,
) -> Result<Vec<LaunchSyntax>> {
    let chosen = chosen_kernel(unit, request);
    let parsed = if request.launches.is_empty() {
        launches_in_file(unit, &input.text, &lets_in_use(input, request), &chosen)
    } else {
        launches_in_flags(unit, &request.launches)
    };
    let mut launches = parsed.map_err(|error| unit.fail(error.into_diagnostic()))?;
    for launch in launches
        .iter_mut()
        .filter(|launch| launch.kernel.is_empty())
    {
        launch.kernel = chosen.clone();
    }
    Ok(launches)
}

/// The file's `// let:` names, with the request's settings. Only the file's own launches use them.
pub fn lets_in_use(input: &Input, request: &Request) -> Lets {
    if !request.launches.is_empty() {
        return Lets::default();
    }
    let mut lets = Lets::in_file(&input.text);
    for setting in &request.settings {
        lets.apply_setting(setting);
    }
    lets
}

fn chosen_kernel(unit: &mut Unit, request: &Request) -> Vec<Token> {
    match &request.kernel {
        Some(name) => unit.add_text("--kernel", name),
        None => Vec::new(),
    }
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
    lets: &Lets,
    chosen_kernel: &[Token],
) -> Result<Vec<LaunchSyntax>, NotationError> {
    let has_template_arguments = chosen_kernel.len() > 1;
    let mut launches = Vec::new();
    for tokens in lets.expand(directives(text, "launch")) {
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

/// The kernels in the order in which the host launches them, and then in the file's. Those in headers come last.
pub fn kernels_in_order(unit: &Unit) -> Vec<Name> {
    let mut kernels: Vec<_> = unit.kernels().iter().collect();
    kernels.sort_by_cached_key(|kernel| {
        let is_in_header = kernel.span.file != 0;
        let launched_at = find_launch(&unit.tokens, &kernel.name).unwrap_or(usize::MAX);
        (is_in_header, launched_at)
    });
    let mut names = Vec::new();
    for kernel in kernels {
        // Overloads share a name.
        if !names.contains(&kernel.name) {
            names.push(kernel.name.clone());
        }
    }
    names
}

fn default_kernel(unit: &Unit, guesses: &mut Vec<Guess>) -> Vec<Token> {
    let names = kernels_in_order(unit);
    let Some((chosen, others)) = names.split_first() else {
        return Vec::new();
    };
    if !others.is_empty() {
        guesses.push(Guess::Kernel {
            chosen: chosen.clone(),
            others: others.to_vec(),
        });
    }
    let kernel = unit.kernels().iter().find(|kernel| kernel.name == *chosen);
    synthesize(chosen, kernel.map(|kernel| kernel.span).unwrap_or_default())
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
