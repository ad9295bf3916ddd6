//! Compares a solution's output buffers with the reference's.

use super::shortfall::ShortfallCause;
use crate::engine::Run;
use crate::lang::scalar::Value;

/// The first way in which the buffer of this name differs between the runs.
pub fn difference(name: &str, run: &Run, reference: &Run) -> Option<ShortfallCause> {
    let expected = final_values(reference, name)?;
    let Some(values) = final_values(run, name) else {
        return Some(ShortfallCause::MissingBuffer(name.into()));
    };
    if values.len() != expected.len() {
        return Some(ShortfallCause::WrongLength {
            buffer: name.into(),
            length: values.len(),
            expected: expected.len(),
        });
    }
    let mut pairs = values.iter().zip(&expected);
    let index = pairs.position(|(value, expected)| !expected.is_close_to(*value))?;
    Some(ShortfallCause::WrongValue {
        buffer: name.into(),
        index,
        value: values[index],
        expected: expected[index],
    })
}

/// `None` if the run has no such buffer.
fn final_values(run: &Run, name: &str) -> Option<Vec<Value>> {
    let mut buffers = run.plan.buffers.iter().zip(&run.results);
    let (buffer, bytes) = buffers.find(|(buffer, _)| buffer.name == name)?;
    Some(buffer.values(bytes).collect())
}
