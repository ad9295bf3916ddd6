//! Writes the launches that a kernel file is run with for one case.

use std::path::Path;

use crate::lang::Input;
use crate::lang::token::{Kind, Token, lex, spell};
use crate::launch::{Lets, Plan, directives, split_launch};

/// What a file's comments say about how to run it.
#[derive(Clone)]
pub struct WrittenLaunches {
    pub lets: Lets,
    launches: Vec<Vec<Token>>,
}

impl WrittenLaunches {
    /// The paths of data files are made whole, since a solution lies in another folder than the exercise.
    pub fn of(input: &Input) -> WrittenLaunches {
        let folder = input.folder.as_deref();
        let mut launches = Vec::new();
        for tokens in directives(&input.text, "launch") {
            // Anything else is prose that only starts with the word.
            if tokens.iter().any(|token| token.text.starts_with("<<")) {
                launches.push(with_whole_paths(&tokens, folder));
            }
        }
        let mut lets = Lets::default();
        for (name, value) in Lets::in_file(&input.text).iter() {
            lets.set(name, with_whole_paths(value, folder));
        }
        WrittenLaunches { lets, launches }
    }

    pub fn count(&self) -> usize {
        self.launches.len()
    }

    /// Whether it names a data file of its own, besides those that the exercise gives.
    pub fn names_a_file(&self, given: &Lets) -> bool {
        let own_lets = self.lets.iter().filter(|(name, _)| !given.has(name));
        let own_tokens = own_lets.flat_map(|(_, value)| value);
        let mut tokens = own_tokens.chain(self.launches.iter().flatten());
        tokens.any(|token| token.kind == Kind::String)
    }

    /// The launches for a case. Its values replace the file's own, and the file's other names follow them.
    pub fn with(&self, given: &Lets) -> Vec<String> {
        let mut lets = given.clone();
        for (name, value) in self.lets.iter() {
            if !given.has(name) {
                lets.set(name, value.to_vec());
            }
        }
        let launches = lets.expand(self.launches.clone());
        launches.iter().map(|tokens| spell(tokens)).collect()
    }
}

pub fn with_whole_paths(tokens: &[Token], folder: Option<&Path>) -> Vec<Token> {
    let mut tokens = tokens.to_vec();
    for token in &mut tokens {
        if token.kind == Kind::String
            && let Some(folder) = folder
            && let Ok(path) = std::path::absolute(folder.join(token.text.trim_matches('"')))
        {
            token.text = format!("\"{}\"", path.display()).into();
        }
    }
    tokens
}

/// A plan's launches with their arguments by position, since a parameter's name means nothing to a caller in C.
pub fn by_position(plan: &Plan) -> Vec<String> {
    let launches = plan.launches.iter();
    launches
        .map(|launch| launch_by_position(&launch.text, launch.arguments.len()))
        .collect()
}

fn launch_by_position(text: &str, parameter_count: usize) -> String {
    let tokens = lex(text, 0, 0);
    let (Ok(parts), Some((head, _))) = (split_launch(&tokens), text.split_once(">>>(")) else {
        return text.into();
    };
    let mut arguments = Vec::new();
    for (index, argument) in parts.arguments.iter().enumerate() {
        // What follows the parameters sets device variables, which only their names can find.
        if index < parameter_count {
            arguments.push(argument_by_position(argument));
        } else {
            arguments.push(spell(argument));
        }
    }
    format!("{head}>>>({})", arguments.join(", "))
}

/// A buffer keeps the name that it had, which decides its random numbers.
fn argument_by_position(argument: &[Token]) -> String {
    match argument {
        [name, equals, value @ ..] if equals.is("=") => {
            let makes_buffer = value.iter().any(|token| token.nesting() > 0);
            let has_label = value.iter().any(|token| token.is("as"));
            if makes_buffer && !has_label {
                format!("{} as {}", spell(value), name.text)
            } else {
                spell(value)
            }
        }
        _ => spell(argument),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn by_position_a_buffer_keeps_its_name_and_a_variable_goes_by_its_own() {
        let text = "k<<<1, (2, 3)>>>(n = -4, x = iota(4), y = x, p = zeros(2) as z, mask = [1])";
        let expected = "k<<<1, (2, 3)>>>(-4, iota(4) as x, x, zeros(2) as z, mask = [1])";
        assert_eq!(launch_by_position(text, 4), expected);
    }

    #[test]
    fn a_case_overrides_the_files_sizes_and_keeps_its_scratch() {
        let file = Input {
            text: "// let: n = 8, part = zeros(n)\n// launch: k<<<n, 1>>>(part)".into(),
            ..Input::default()
        };
        let launches = WrittenLaunches::of(&file).with(&Lets::in_file("// let: n = 3"));
        assert_eq!(launches, ["k<<<3, 1>>>(zeros(3) as part)"]);
    }
}
