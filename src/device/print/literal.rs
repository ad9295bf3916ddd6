//! Prints numbers and strings so that OpenCL C reads them back with the same type and value.

use crate::lang::scalar::{Scalar, Value};

/// OpenCL keeps `bool` out of buffers and arguments. The tree makes every one 0 or 1, so a `uchar` can stand in.
/// Few devices compute with halves, so those are held as their bits.
pub fn scalar_name(scalar: Scalar) -> &'static str {
    if scalar == Scalar::Bool {
        "uchar"
    } else {
        scalar.storage().name()
    }
}

/// Whether C promotes this type to `int` in an expression.
pub fn is_narrower_than_int(scalar: Scalar) -> bool {
    scalar.size() < Scalar::I32.size()
}

pub fn number_literal(value: Value) -> String {
    let scalar = value.scalar.storage();
    let value = Value { scalar, ..value };
    if scalar.is_float() && !value.as_float().is_finite() {
        let name = non_finite_name(value.as_float());
        return format!("(({}){name})", scalar.name());
    }
    // These types have no suffix.
    if is_narrower_than_int(scalar) {
        return format!("(({}){value})", scalar_name(scalar));
    }
    // C reads the most negative integer as the negation of one that is too large for the type.
    if scalar.is_signed() && value.as_integer() == *scalar.range().start() {
        let next = Value::integer(scalar, value.as_integer() + 1);
        return format!("({} - 1)", number_literal(next));
    }
    let text = format!("{value}{}", suffix(scalar));
    // Without brackets, a negation of this would read as `--`.
    if text.starts_with('-') {
        format!("({text})")
    } else {
        text
    }
}

fn non_finite_name(number: f64) -> &'static str {
    if number.is_nan() {
        "NAN"
    } else if number > 0.0 {
        "INFINITY"
    } else {
        "-INFINITY"
    }
}

fn suffix(scalar: Scalar) -> &'static str {
    match scalar {
        Scalar::U32 => "u",
        Scalar::I64 => "L",
        Scalar::U64 => "UL",
        Scalar::F32 => "f",
        _ => "",
    }
}

pub fn string_literal(bytes: &[u8]) -> String {
    let mut text = String::from('"');
    for &byte in bytes {
        let is_visible = byte.is_ascii_graphic() || byte == b' ';
        // A question mark could start a trigraph.
        let is_special = matches!(byte, b'"' | b'\\' | b'?');
        if is_visible && !is_special {
            text.push(char::from(byte));
        } else {
            // Unlike a hexadecimal escape, three octal digits cannot swallow the character that follows.
            text += &format!("\\{byte:03o}");
        }
    }
    text.push('"');
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    fn integer(scalar: Scalar, number: i128) -> String {
        number_literal(Value::integer(scalar, number))
    }

    fn float(number: f32) -> String {
        number_literal(Value {
            scalar: Scalar::F32,
            bits: number.to_bits().into(),
        })
    }

    #[test]
    fn an_integer_keeps_its_type() {
        assert_eq!(integer(Scalar::U64, 7), "7UL");
        assert_eq!(integer(Scalar::I32, -7), "(-7)");
        assert_eq!(integer(Scalar::I8, -128), "((char)-128)");
        assert_eq!(integer(Scalar::I32, i32::MIN.into()), "((-2147483647) - 1)");
    }

    #[test]
    fn a_float_keeps_its_type() {
        assert_eq!(float(1.0), "1.0f");
        assert_eq!(float(f32::NEG_INFINITY), "((float)-INFINITY)");
    }

    #[test]
    fn a_string_holds_only_plain_characters() {
        assert_eq!(string_literal(b"a \"b\"?\n1"), r#""a \042b\042\077\0121""#);
    }
}
