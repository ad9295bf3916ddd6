//! The values and types of number, character and string literals.

use super::scalar::{Scalar, Value};
use super::token::Token;
use crate::source::{Diagnostic, Result};

pub fn number(token: &Token) -> Result<Value, Diagnostic> {
    let text = token.text.to_ascii_lowercase().replace('\'', "");
    let is_float = if text.starts_with("0x") {
        text.contains('p')
    } else {
        text.contains(['.', 'e'])
    };
    let value = if is_float {
        float(&text)
    } else {
        integer(&text)
    };
    value.ok_or_else(|| {
        Diagnostic::at(
            token.span,
            format!("`{}` is not a number that C can read", token.text),
        )
        .help("write it like `12`, `0x1F`, `12u`, `1.5f` or `1e-3`; an integer must fit in 64 bits")
    })
}

fn float(text: &str) -> Option<Value> {
    let scalar = if text.ends_with('f') {
        Scalar::F32
    } else {
        Scalar::F64
    };
    let digits = text.strip_suffix(['f', 'l']).unwrap_or(text);
    let value = match digits.strip_prefix("0x") {
        Some(hex) => {
            let (mantissa, exponent) = hex.split_once('p')?;
            let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
            let mantissa = u128::from_str_radix(&format!("{whole}{fraction}"), 16).ok()?;
            libm::ldexp(
                mantissa as f64,
                exponent
                    .parse::<i32>()
                    .ok()?
                    .saturating_sub(4 * fraction.len() as i32),
            )
        }
        // Parsing as a double first would round twice.
        None if scalar == Scalar::F32 => f64::from(digits.parse::<f32>().ok()?),
        None => digits.parse().ok()?,
    };
    Some(Value::float(scalar, value))
}

fn integer(text: &str) -> Option<Value> {
    let digits = text.trim_end_matches(['u', 'l']);
    let suffix = &text[digits.len()..];
    let (radix, digits) = match digits.as_bytes() {
        [b'0', b'x', ..] => (16, &digits[2..]),
        [b'0', b'b', ..] => (2, &digits[2..]),
        [b'0', _, ..] => (8, digits),
        _ => (10, digits),
    };
    let value = i128::from(u64::from_str_radix(digits, radix).ok()?);
    let (unsigned, long) = (suffix.contains('u'), suffix.contains('l'));
    let allowed = [
        (Scalar::I32, !unsigned && !long),
        (Scalar::U32, !long && (unsigned || radix != 10)),
        (Scalar::I64, !unsigned),
    ];
    let fitting = allowed
        .into_iter()
        .find(|&(scalar, allowed)| allowed && value <= *scalar.range().end());
    Some(Value::integer(
        fitting.map_or(Scalar::U64, |(scalar, _)| scalar),
        value,
    ))
}

pub fn character(token: &Token) -> i128 {
    match string(token)[..] {
        [single] => i128::from(single as i8),
        ref several => i128::from(
            several
                .iter()
                .fold(0i32, |value, &byte| value << 8 | i32::from(byte)),
        ),
    }
}

/// The bytes between the quotes, with escapes resolved.
pub fn string(token: &Token) -> Vec<u8> {
    if let Some((delimiter, rest)) = token
        .text
        .strip_prefix("R\"")
        .and_then(|raw| raw.split_once('('))
    {
        return rest.as_bytes()[..rest.len().saturating_sub(delimiter.len() + 2)].to_vec();
    }
    let mut rest = &token.text.as_bytes()[1..token.text.len() - 1];
    let mut bytes = Vec::new();
    let digits = |text: &[u8], radix: u32, most: usize| {
        let values = text
            .iter()
            .take(most)
            .map_while(|&digit| char::from(digit).to_digit(radix));
        values.fold((0u8, 0), |(value, length), digit| {
            ((u32::from(value) * radix + digit) as u8, length + 1)
        })
    };
    while !rest.is_empty() {
        let (byte, length) = match rest {
            [b'\\', b'\n', tail @ ..] => {
                rest = tail;
                continue;
            }
            [b'\\', b'x', tail @ ..] => (digits(tail, 16, 2).0, digits(tail, 16, 2).1 + 2),
            [b'\\', b'0'..=b'7', ..] => {
                (digits(&rest[1..], 8, 3).0, digits(&rest[1..], 8, 3).1 + 1)
            }
            [b'\\', escape, ..] => (
                b"abtnvfr"
                    .iter()
                    .position(|c| c == escape)
                    .map_or(*escape, |i| 7 + i as u8),
                2,
            ),
            _ => (rest[0], 1),
        };
        bytes.push(byte);
        rest = &rest[length..];
    }
    bytes
}
