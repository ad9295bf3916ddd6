//! The values and types of number, character and string literals.

use crate::lang::scalar::{Scalar, Value};

/// `None` if `text` is no valid number.
pub fn number(text: &str) -> Option<Value> {
    let text = text.to_ascii_lowercase().replace('\'', "");
    let is_float = if text.starts_with("0x") {
        text.contains('p')
    } else {
        text.contains(['.', 'e'])
    };
    if is_float {
        floating_literal(&text)
    } else {
        integer_literal(&text)
    }
}

/// floating-literal = (decimal-float | "0x" hexadecimal-float) ("f" | "h" | "l")?
fn floating_literal(text: &str) -> Option<Value> {
    let scalar = if text.ends_with('f') {
        Scalar::F32
    } else if text.ends_with('h') {
        Scalar::F16
    } else {
        Scalar::F64
    };
    let digits = text.strip_suffix(['f', 'h', 'l']).unwrap_or(text);
    let value = if let Some(digits) = digits.strip_prefix("0x") {
        hexadecimal_float(digits)?
    } else if scalar == Scalar::F32 {
        // Parsing it as a double first would round twice.
        f64::from(digits.parse::<f32>().ok()?)
    } else {
        digits.parse().ok()?
    };
    Some(Value::float(scalar, value))
}

/// hexadecimal-float = hex-digit* ("." hex-digit*)? "p" exponent
fn hexadecimal_float(text: &str) -> Option<f64> {
    let (significand, exponent) = text.split_once('p')?;
    let (whole, fraction) = significand.split_once('.').unwrap_or((significand, ""));
    let all_digits = u128::from_str_radix(&format!("{whole}{fraction}"), 16).ok()?;
    let fraction_bits = 4 * fraction.len() as i32;
    let exponent = exponent.parse::<i32>().ok()?.saturating_sub(fraction_bits);
    Some(libm::ldexp(all_digits as f64, exponent))
}

/// integer-literal = ("0x" | "0b" | "0")? digit+ ("u" | "l")*
///
/// Its type is the first that its suffix allows and that holds its value.
fn integer_literal(text: &str) -> Option<Value> {
    let digits = text.trim_end_matches(['u', 'l']);
    let suffix = &text[digits.len()..];
    let (radix, digits) = match digits.as_bytes() {
        [b'0', b'x', ..] => (16, &digits[2..]),
        [b'0', b'b', ..] => (2, &digits[2..]),
        [b'0', _, ..] => (8, digits),
        _ => (10, digits),
    };
    let value = i128::from(u64::from_str_radix(digits, radix).ok()?);

    let is_unsigned = suffix.contains('u');
    let is_long = suffix.contains('l');
    let fits = |scalar: Scalar| scalar.range().contains(&value);
    let scalar = if !is_long && !is_unsigned && fits(Scalar::I32) {
        Scalar::I32
    } else if !is_long && (is_unsigned || radix != 10) && fits(Scalar::U32) {
        Scalar::U32
    } else if !is_unsigned && fits(Scalar::I64) {
        Scalar::I64
    } else {
        Scalar::U64
    };
    Some(Value::integer(scalar, value))
}

/// The value of a character literal. One with several characters packs them into an `int`, as compilers do.
pub fn character(text: &str) -> i128 {
    let bytes = string(text);
    if let [single] = bytes[..] {
        return i128::from(single as i8);
    }
    let mut packed = 0i32;
    for byte in bytes {
        packed = (packed << 8) | i32::from(byte);
    }
    packed.into()
}

/// The bytes between a literal's quotes, with escape sequences resolved.
pub fn string(text: &str) -> Vec<u8> {
    if let Some(contents) = raw_string(text) {
        return contents.to_vec();
    }
    let mut rest = &text.as_bytes()[1..text.len() - 1];
    let mut bytes = Vec::new();
    loop {
        rest = match rest {
            [] => return bytes,
            [b'\\', b'\n', after @ ..] => after,
            [b'\\', escape @ ..] if !escape.is_empty() => {
                let (byte, after) = escape_sequence(escape);
                bytes.push(byte);
                after
            }
            [byte, after @ ..] => {
                bytes.push(*byte);
                after
            }
        };
    }
}

/// raw-string = 'R"' delimiter "(" contents ")" delimiter '"'
fn raw_string(text: &str) -> Option<&[u8]> {
    let (delimiter, rest) = text.strip_prefix("R\"")?.split_once('(')?;
    let ending = ")".len() + delimiter.len() + "\"".len();
    Some(&rest.as_bytes()[..rest.len().saturating_sub(ending)])
}

/// escape-sequence = "\" ("x" hex-digit hex-digit? | octal-digit octal-digit? octal-digit? | character)
///
/// `text` starts after the backslash. Gives the byte, and what is left of `text`.
fn escape_sequence(text: &[u8]) -> (u8, &[u8]) {
    let byte = match text[0] {
        b'x' => return numeric_escape(&text[1..], 16, 2),
        b'0'..=b'7' => return numeric_escape(text, 8, 3),
        b'a' => 0x07,
        b'b' => 0x08,
        b't' => b'\t',
        b'n' => b'\n',
        b'v' => 0x0B,
        b'f' => 0x0C,
        b'r' => b'\r',
        other => other,
    };
    (byte, &text[1..])
}

fn numeric_escape(mut text: &[u8], radix: u32, max_digits: usize) -> (u8, &[u8]) {
    let mut value = 0;
    for _ in 0..max_digits {
        let Some(digit) = text
            .first()
            .and_then(|&byte| char::from(byte).to_digit(radix))
        else {
            break;
        };
        value = value * radix + digit;
        text = &text[1..];
    }
    (value as u8, text)
}

#[cfg(test)]
mod tests {
    use super::*;
    use Scalar::*;

    #[test]
    fn an_integer_has_the_first_type_that_holds_it() {
        let rows = [
            ("2147483647", I32, 2_147_483_647),
            ("2147483648", I64, 2_147_483_648),
            ("0x80000000", U32, 2_147_483_648),
            ("18446744073709551615", U64, u64::MAX.into()),
            ("1u", U32, 1),
            ("1LL", I64, 1),
            ("1lu", U64, 1),
            ("017", I32, 15),
            ("0b101", I32, 5),
            ("0x1E", I32, 30),
            ("1'000", I32, 1000),
        ];
        for (text, scalar, value) in rows {
            assert_eq!(number(text), Some(Value::integer(scalar, value)), "{text}");
        }
    }

    #[test]
    fn a_float_is_a_double_unless_it_ends_with_f() {
        assert_eq!(number("1e3"), Some(Value::float(F64, 1000.0)));
        assert_eq!(number(".5F"), Some(Value::float(F32, 0.5)));
        assert_eq!(number("0x1.8p-1f"), Some(Value::float(F32, 0.75)));
    }

    #[test]
    fn a_float_is_rounded_once() {
        // This is just above halfway between two floats, and exactly halfway once it is a double.
        let value = number("16777217.000000001f").unwrap();
        assert_eq!(value.as_float(), 16_777_218.0);
    }

    #[test]
    fn a_malformed_number_has_no_value() {
        for text in ["09", "1e", "0x", "1f", "1.2.3", "18446744073709551616"] {
            assert_eq!(number(text), None, "{text}");
        }
    }

    #[test]
    fn escapes_are_resolved_except_in_a_raw_string() {
        assert_eq!(string(r#""a\n\x41\1012\0\"""#), b"a\nAA2\0\"");
        assert_eq!(string("\"a\\\nb\""), b"ab");
        assert_eq!(string(r#"R"x(\n)")x""#), br#"\n)""#);
    }

    #[test]
    fn a_character_is_signed_and_several_are_packed() {
        assert_eq!(character(r"'\xFF'"), -1);
        assert_eq!(character("'ab'"), 0x6162);
    }
}
