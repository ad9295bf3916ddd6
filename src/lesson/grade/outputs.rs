//! Compares a solution's output buffers with the reference's.

use super::buffer_text;
use super::case::Case;
use super::shortfall::{ShortfallCause, WrongValues};
use crate::engine::{Pattern, Run, differing};
use crate::lang::scalar::Value;
use crate::launch::{Buffer, Plan};

const MOST_EXPECTED_VALUES: usize = 20_000;

/// The buffers that a plan makes under `name`. The second launch to make one calls it `name_2`.
pub fn made_under<'a>(plan: &'a Plan, name: &str) -> Vec<&'a str> {
    let is_parameter = |name: &str| plan.program.variables.iter().any(|each| each.name == name);
    let is_remade = |other: &str| {
        let number = other
            .strip_prefix(name)
            .and_then(|rest| rest.strip_prefix('_'));
        number.is_some_and(|number| number.parse::<u32>().is_ok()) && !is_parameter(other)
    };
    let names = plan.buffers.iter().map(|buffer| buffer.name.as_str());
    names
        .filter(|&each| each == name || is_remade(each))
        .collect()
}

/// The first way in which a run's buffers differ from the case's answer.
pub fn difference(run: &Run, case: &Case, tolerance: Option<f64>) -> Option<ShortfallCause> {
    let mut given = case.answer.plan.buffers.iter();
    let retyped = given.find_map(|expected| difference_in_type(run, expected, case));
    let mut outputs = case.outputs.iter();
    retyped.or_else(|| outputs.find_map(|name| difference_in(name, run, &case.answer, tolerance)))
}

/// A buffer takes its type from the parameter that first gets it, so another type would mean other data.
fn difference_in_type(run: &Run, expected: &Buffer, case: &Case) -> Option<ShortfallCause> {
    let is_given =
        case.lets.has(&expected.name) || case.outputs.iter().any(|name| expected.name == name);
    let (buffer, _) = buffer_of(run, &expected.name).filter(|_| is_given)?;
    (!has_type_of(buffer, expected)).then(|| ShortfallCause::WrongType {
        buffer: expected.name.to_string(),
        expected: expected.leaves[0].scalar,
    })
}

/// Whether an integer is signed makes no difference to its bits.
pub fn has_type_of(buffer: &Buffer, expected: &Buffer) -> bool {
    let is_float = |buffer: &Buffer| buffer.leaves[0].scalar.is_float();
    buffer.element_bytes == expected.element_bytes && is_float(buffer) == is_float(expected)
}

fn difference_in(
    name: &str,
    run: &Run,
    answer: &Run,
    tolerance: Option<f64>,
) -> Option<ShortfallCause> {
    let (buffer, expected_bytes) = buffer_of(answer, name)?;
    let Some((_, bytes)) = buffer_of(run, name) else {
        return Some(ShortfallCause::MissingBuffer(name.into()));
    };
    if bytes == expected_bytes {
        return None;
    }
    let expected: Vec<Value> = buffer.values(expected_bytes).collect();
    let values: Vec<Value> = buffer.values(bytes).collect();
    if values.len() != expected.len() {
        return Some(ShortfallCause::WrongLength {
            buffer: name.into(),
            length: values.len(),
            expected: expected.len(),
        });
    }
    let tolerance = tolerance.unwrap_or(default_tolerance(buffer));
    let wrong = differing(&values, &expected, Some(tolerance));
    let &first = wrong.first()?;
    let mut shape = buffer.shape.clone();
    if buffer.leaves.len() > 1 {
        shape.0.push(buffer.leaves.len() as u64);
    }
    Some(ShortfallCause::WrongValue(Box::new(WrongValues {
        cell: buffer.name_of((first / buffer.leaves.len()) as u64),
        value: values[first],
        expected: expected[first],
        pattern: (wrong.len() > 1).then(|| Pattern::of(&values, &expected, &wrong, &shape)),
        picture: buffer_text::difference(buffer, &values, &expected, &wrong),
        expectation: expectation(name, &expected),
    })))
}

/// Wider than that of `check`, since a mark must not hang on the order of a sum or on a fast `exp`.
fn default_tolerance(buffer: &Buffer) -> f64 {
    let is_half = buffer.leaves[0].scalar.size() < 4;
    if is_half { 1e-2 } else { 1e-4 }
}

/// `None` if the values are too many to write out, or if the notation has no word for one.
fn expectation(name: &str, expected: &[Value]) -> Option<String> {
    let is_finite = |value: &Value| value.as_float().is_finite();
    if expected.len() > MOST_EXPECTED_VALUES || !expected.iter().all(is_finite) {
        return None;
    }
    let values: Vec<String> = expected.iter().map(Value::to_string).collect();
    Some(format!("{name} = [{}]", values.join(", ")))
}

/// A buffer of the run, and its bytes at the end.
pub fn buffer_of<'a>(run: &'a Run, name: &str) -> Option<(&'a Buffer, &'a [u8])> {
    let mut buffers = run.plan.buffers.iter().zip(&run.results);
    let (buffer, bytes) = buffers.find(|(buffer, _)| buffer.name == name)?;
    Some((buffer, bytes))
}
