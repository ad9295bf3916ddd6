//! Takes the numbers out of a list, and converts them to the types that will hold them.

use super::error::FillError;
use crate::lang::scalar::{Scalar, Value};
use crate::launch::notation::ArgumentValue;

/// The numbers in a list, however it is nested.
pub fn flatten_numbers(value: &ArgumentValue) -> Result<Vec<Value>, FillError> {
    let mut numbers = Vec::new();
    collect_numbers(value, &mut numbers)?;
    Ok(numbers)
}

fn collect_numbers(value: &ArgumentValue, numbers: &mut Vec<Value>) -> Result<(), FillError> {
    if let Some(number) = value.as_number() {
        numbers.push(number);
        return Ok(());
    }
    let ArgumentValue::List(items) = value else {
        return Err(FillError::NotANumber(value.clone()));
    };
    for item in items {
        collect_numbers(item, numbers)?;
    }
    Ok(())
}

/// Converts `value`, unless an integer type would silently hold something else.
///
/// An integer's bits may be given signed or unsigned, so that both `-1` and `0xFFFFFFFF` suit an `int`.
pub fn convert_exactly(value: Value, scalar: Scalar) -> Result<Value, FillError> {
    if scalar.is_float() {
        return Ok(value.to(scalar));
    }
    let has_fraction = value.scalar.is_float() && value.as_float().fract() != 0.0;
    let least = *Scalar::integer(scalar.size(), true).range().start();
    let greatest = *Scalar::integer(scalar.size(), false).range().end();
    let integer = value.as_integer();
    if has_fraction || integer < least || integer > greatest {
        return Err(FillError::Inexact { value, scalar });
    }
    Ok(Value::integer(scalar, integer))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn as_char(value: f64) -> Option<i128> {
        let converted = convert_exactly(Value::float(Scalar::F64, value), Scalar::I8);
        converted.ok().map(Value::as_integer)
    }

    #[test]
    fn an_integer_takes_its_bits_signed_or_unsigned() {
        assert_eq!(as_char(-128.0), Some(-128));
        assert_eq!(as_char(255.0), Some(-1));
    }

    #[test]
    fn an_integer_refuses_what_it_would_change() {
        for value in [-129.0, 256.0, 0.5, f64::NAN] {
            assert_eq!(as_char(value), None);
        }
    }
}
