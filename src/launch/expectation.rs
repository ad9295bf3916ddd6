//! What a buffer should hold afterwards, as `// expect:` and `--expect` say.

use super::buffer::Buffer;
use super::data::{DataNote, FillError, FillOptions, fill};
use super::guess::Guess;
use super::notation::{
    ArgumentSyntax, ArgumentValue, NotationError, directives, parse_expectations,
};
use super::request::Request;
use crate::gpu::BufferId;
use crate::lang::token::{Name, Token};
use crate::lang::{Input, Unit};
use crate::source::{Diagnostic, Result, Span, closest, count, list};

/// Expected values are held beside the buffers, and have a limit of their own.
const MAX_EXPECTED_BYTES: u64 = 2 << 30;

#[derive(Clone)]
pub struct Expectation {
    pub buffer: BufferId,
    /// As many as the buffer has, and laid out like them.
    pub bytes: Vec<u8>,
    /// Where it is written. `None` for what another kernel gave.
    pub span: Option<Span>,
}

enum ExpectationError {
    Notation(NotationError),
    Fill(Span, FillError),
    NoName(Span),
    UnknownBuffer {
        name: Token,
        known: Vec<Name>,
    },
    WrongLength {
        span: Span,
        buffer: Name,
        values: usize,
        expected: usize,
    },
}

/// The file's expectations and the request's, which replace the file's for the same buffer.
pub fn bind_expectations(
    unit: &mut Unit,
    input: &Input,
    request: &Request,
    buffers: &[Buffer],
    notes: &mut Vec<Guess>,
) -> Result<Vec<Expectation>> {
    let written = read_all(unit, input, request);
    let written = written.map_err(|error| unit.fail(error.into_diagnostic()))?;
    let options = FillOptions {
        item_bytes: 0,
        max_bytes: MAX_EXPECTED_BYTES,
        seed: request.input_seed,
        folder: input.folder.as_deref(),
    };
    // The file's expectations are of its own launches, and need not suit those that the flags make.
    let changes_launch =
        !request.launches.is_empty() || !request.settings.is_empty() || request.kernel.is_some();
    let mut expectations: Vec<Expectation> = Vec::new();
    for syntax in written {
        let is_in_file = syntax.span.file == 0;
        match bind(syntax, buffers, &options, notes) {
            Ok(expectation) => {
                expectations.retain(|earlier| earlier.buffer != expectation.buffer);
                expectations.push(expectation);
            }
            Err(ExpectationError::UnknownBuffer { .. } | ExpectationError::WrongLength { .. })
                if is_in_file && changes_launch => {}
            Err(error) => return Err(unit.fail(error.into_diagnostic())),
        }
    }
    Ok(expectations)
}

fn read_all(
    unit: &mut Unit,
    input: &Input,
    request: &Request,
) -> Result<Vec<ArgumentSyntax>, ExpectationError> {
    let mut texts = Vec::new();
    if !request.skips_file_expectations {
        texts = directives(&input.text, "expect");
        // A comment in prose may start with the word too.
        texts.retain(
            |tokens| matches!(&tokens[..], [name, equals, ..] if name.is_word() && equals.is("=")),
        );
    }
    for flag in &request.expectations {
        texts.push(unit.add_text("--expect", flag));
    }
    let mut written = Vec::new();
    for tokens in texts {
        written.extend(parse_expectations(&tokens, unit).map_err(ExpectationError::Notation)?);
    }
    Ok(written)
}

fn bind(
    syntax: ArgumentSyntax,
    buffers: &[Buffer],
    options: &FillOptions,
    notes: &mut Vec<Guess>,
) -> Result<Expectation, ExpectationError> {
    let span = syntax.span;
    let name = syntax.name.ok_or(ExpectationError::NoName(span))?;
    let find = |name: &str| buffers.iter().position(|buffer| buffer.name == name);
    let Some(id) = find(&name.text) else {
        let shown = buffers.iter().filter(|buffer| buffer.shown);
        let known = shown.map(|buffer| buffer.name.clone()).collect();
        return Err(ExpectationError::UnknownBuffer { name, known });
    };
    let buffer = &buffers[id];
    let mut expected = buffer.emptied();
    let options = FillOptions {
        item_bytes: buffer.element_bytes,
        ..*options
    };

    let mut value = syntax.value;
    if let ArgumentValue::Named { name, .. } = &value
        && let Some(other) = find(name)
    {
        let numbers = buffers[other].values(&buffers[other].bytes);
        value = ArgumentValue::List(numbers.map(ArgumentValue::Number).collect());
    } else if let Some(number) = value.as_number() {
        value = ArgumentValue::Fill {
            shape: buffer.shape.clone(),
            value: number,
        };
    }
    let mut data_notes = fill(&mut expected, &value, &options)
        .map_err(|cause| ExpectationError::Fill(span, cause))?;
    // Expected values are often worked out more exactly than the buffer holds them, so another type is no surprise.
    data_notes.retain(|note| !matches!(note, DataNote::Converted { .. }));
    if expected.bytes.len() != buffer.bytes.len() {
        return Err(ExpectationError::WrongLength {
            span,
            buffer: buffer.name.clone(),
            values: buffer.value_count(),
            expected: expected.value_count(),
        });
    }
    if let ArgumentValue::File(path) | ArgumentValue::Image { path, .. } = value
        && expected.shape.has_other_rows_than(&buffer.shape)
    {
        data_notes.push(DataNote::OtherShape {
            path,
            shape: expected.shape,
            buffer: buffer.name.clone(),
            buffer_shape: buffer.shape.clone(),
        });
    }
    notes.extend(data_notes.into_iter().map(Guess::Data));
    Ok(Expectation {
        buffer: id,
        bytes: expected.bytes,
        span: Some(span),
    })
}

impl ExpectationError {
    fn into_diagnostic(self) -> Diagnostic {
        match self {
            ExpectationError::Notation(error) => error.into_diagnostic(),
            ExpectationError::Fill(span, error) => Diagnostic {
                span: Some(span),
                ..error.into_diagnostic()
            },
            ExpectationError::NoName(span) => Diagnostic::at(
                span,
                "this does not say which buffer it expects something of",
            )
            .help("write its name first, as in `sum = [64]` or `c = file(\"c.npy\")`"),
            ExpectationError::UnknownBuffer { name, known } => {
                let help = match closest(&name.text, known.iter().map(Name::as_str)) {
                    Some(near) => format!("did you mean `{near}`?"),
                    None if known.is_empty() => "pass the kernel a buffer for its result".into(),
                    None => format!(
                        "it has {}",
                        list(known.iter().map(|name| format!("`{name}`")))
                    ),
                };
                let message = format!("the launch has no buffer named `{}`", name.text);
                Diagnostic::at(name.span, message).help(help)
            }
            ExpectationError::WrongLength {
                span,
                buffer,
                values,
                expected,
            } => {
                let values = count(values as u64, "value");
                let expected = count(expected as u64, "value");
                Diagnostic::at(
                    span,
                    format!("`{buffer}` holds {values}, but this expects {expected}"),
                )
                .help("give the buffer that size in the launch, or expect as many as it holds")
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::launch::request::Request;
    use crate::launch::testing::{plan_with, refusal};

    fn source(expectation: &str) -> String {
        format!(
            "// launch: k<<<1, 1>>>(x = [4, 5], y = zeros(2))\n// expect: {expectation}\n\
             __global__ void k(char* x, char* y) {{}}"
        )
    }

    fn expected(expectation: &str, request: &Request) -> Vec<Vec<u8>> {
        let plan = plan_with(&source(expectation), request).unwrap();
        let expectations = plan.expectations.into_iter();
        expectations.map(|each| each.bytes).collect()
    }

    #[test]
    fn an_expectation_takes_what_an_argument_takes() {
        let request = Request::default();
        assert_eq!(expected("y = iota(2), x = 7", &request), [[0, 1], [7, 7]]);
        assert_eq!(expected("y = x", &request), [[4, 5]]);
        assert!(expected("the sum of x", &request).is_empty());
    }

    #[test]
    fn a_flag_replaces_the_files_expectation() {
        let request = Request {
            expectations: vec!["y=[8, 9]".into()],
            ..Request::default()
        };
        assert_eq!(expected("y = x", &request), [[8, 9]]);
    }

    #[test]
    fn a_wrong_name_or_length_is_refused() {
        assert_eq!(
            refusal(&source("z = 1")),
            "the launch has no buffer named `z`"
        );
        assert_eq!(
            refusal(&source("y = iota(3)")),
            "`y` holds 2 values, but this expects 3 values"
        );
    }
}
