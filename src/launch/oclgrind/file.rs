//! Parses a `.sim` file: a kernel's file and name, its sizes, and a `<header>` with data for each argument.

use super::argument::SimArgument;
use super::error::SimFileError;
use crate::arch::Dim;
use crate::gpu::Restriction;
use crate::lang::tree::{FunctionId, Program};
use crate::launch::notation::ArgumentSyntax;
use crate::source::{Error, Result, Sources};

#[derive(Clone, Debug)]
pub struct SimFile {
    /// The name of the `.sim` file itself.
    name: String,
    /// The path of the file that holds the kernel.
    pub program: String,
    pub kernel: String,
    /// The threads in all.
    pub global: Dim,
    /// The threads in a block.
    pub local: Dim,
    arguments: Vec<SimArgument>,
}

impl SimFile {
    pub fn parse(name: &str, text: &str) -> Result<SimFile> {
        parse_file(name, &without_comments(text))
            .map_err(|error| Error::of(vec![error.into_diagnostic()], &Sources::default()))
    }

    /// One for each argument.
    pub(in crate::launch) fn restrictions(&self) -> impl Iterator<Item = Option<Restriction>> {
        self.arguments.iter().map(SimArgument::restriction)
    }

    /// The file's arguments, as the launch notation would give them. What they mean depends on the kernel's types.
    pub(in crate::launch) fn arguments(
        &self,
        program: &Program,
        kernel: FunctionId,
    ) -> Result<Vec<ArgumentSyntax>, SimFileError> {
        let parameters = &program.functions[kernel].parameters;
        if parameters.len() != self.arguments.len() {
            return Err(SimFileError::ArgumentCount {
                file: self.name.clone(),
                kernel: self.kernel.clone(),
                arguments: self.arguments.len(),
                parameters: parameters.len(),
            });
        }
        let mut arguments = Vec::new();
        for (&id, argument) in parameters.iter().zip(&self.arguments) {
            let parameter = &program.variables[id];
            let value = argument
                .value(&parameter.ty, &program.layouts)
                .map_err(|cause| SimFileError::Argument {
                    file: self.name.clone(),
                    parameter: parameter.name.clone(),
                    cause,
                })?;
            arguments.push(ArgumentSyntax {
                name: None,
                value,
                label: None,
                span: parameter.span,
            });
        }
        Ok(arguments)
    }
}

fn without_comments(text: &str) -> String {
    let lines: Vec<&str> = text
        .lines()
        .map(|line| line.split_once('#').map_or(line, |(code, _)| code))
        .collect();
    lines.join("\n")
}

/// file = path kernel size size size size size size ("<" header ">" data)*
fn parse_file(name: &str, text: &str) -> Result<SimFile, SimFileError> {
    let bad_start = || SimFileError::BadStart { file: name.into() };
    let mut sections = text.split('<');
    let start = sections.next().unwrap_or_default();
    let words: Vec<&str> = start.split_whitespace().collect();
    let [program, kernel, ref sizes @ ..] = words[..] else {
        return Err(bad_start());
    };
    let (global, local) = sizes.split_at_checked(3).ok_or_else(bad_start)?;
    let mut file = SimFile {
        name: name.into(),
        program: program.into(),
        kernel: kernel.into(),
        global: parse_dim(global).ok_or_else(bad_start)?,
        local: parse_dim(local).ok_or_else(bad_start)?,
        arguments: Vec::new(),
    };
    for section in sections {
        let Some((header, data)) = section.split_once('>') else {
            return Err(SimFileError::UnclosedHeader { file: name.into() });
        };
        file.arguments.push(SimArgument::new(header, data));
    }
    Ok(file)
}

fn parse_dim(words: &[&str]) -> Option<Dim> {
    let [x, y, z] = words else {
        return None;
    };
    let dim = Dim([x.parse().ok()?, y.parse().ok()?, z.parse().ok()?]);
    (dim.count() > 0).then_some(dim)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::launch::request::Request;
    use crate::launch::testing::{plan_with, texts};

    #[test]
    fn a_file_gives_the_shape_and_the_arguments() {
        let text = "k.cl # <ignored>\nk\n8 2 1\n4 1 1\n<size=4> 5\n<size=8 fill=1>";
        let request = Request {
            sim_file: Some(SimFile::parse("k.sim", text).unwrap()),
            ..Request::default()
        };
        let plan = plan_with("kernel void k(int n, global int* x) {}", &request).unwrap();
        assert_eq!(texts(&plan), ["k<<<(2, 2), 4>>>(n = 5, x = fill(2, 1))"]);
    }

    #[test]
    fn a_file_starts_with_two_names_and_six_sizes_above_zero() {
        for text in [
            "",
            "k.cl k 1 1 1",
            "k.cl k 1 1 1 1 1 0",
            "k.cl k 1 1 1 1 1 1 1",
        ] {
            let error = parse_file("k.sim", text).unwrap_err();
            assert!(matches!(error, SimFileError::BadStart { .. }), "{text}");
        }
    }
}
