//! Prints a call of `printf`, which OpenCL restricts more than CUDA does.

use super::literal::string_literal;
use super::printer::call_text;
use super::refusal::{PrintResult, Unprintable};
use crate::lang::tree::{Expr, ExprKind};

/// The length modifiers of `long`, `size_t`, `intmax_t` and `ptrdiff_t`, which all have 64 bits.
const WIDE_MODIFIERS: &[u8] = b"lzjt";
/// The other letters that do not end a conversion: `h` for narrow integers, and OpenCL's `v` for vectors.
const OTHER_MODIFIERS: &[u8] = b"hv";

/// `texts` are the `arguments` as they were printed.
pub fn printf_call(arguments: &[Expr], mut texts: Vec<String>) -> PrintResult<String> {
    let format = &arguments[0];
    let format = literal_bytes(format).ok_or(Unprintable::FormatNotLiteral(format.span))?;
    texts[0] = string_literal(&with_opencl_modifiers(format));
    // OpenCL's `%s` takes only a bare literal, so the casts round one are dropped.
    for (text, argument) in texts.iter_mut().zip(arguments).skip(1) {
        if let Some(bytes) = literal_bytes(argument) {
            *text = string_literal(bytes);
        }
    }
    Ok(call_text("printf", &texts))
}

fn literal_bytes(expr: &Expr) -> Option<&[u8]> {
    match &expr.kind {
        ExprKind::String(bytes) => Some(bytes),
        ExprKind::AddressOf(inner) | ExprKind::Convert(inner) => literal_bytes(inner),
        _ => None,
    }
}

/// Writes every 64-bit length modifier as `l`, which is the only one that OpenCL has.
fn with_opencl_modifiers(format: &[u8]) -> Vec<u8> {
    let mut rewritten = Vec::new();
    let mut in_conversion = false;
    for &byte in format {
        if in_conversion && WIDE_MODIFIERS.contains(&byte) {
            if rewritten.last() != Some(&b'l') {
                rewritten.push(b'l');
            }
            continue;
        }
        rewritten.push(byte);
        if byte == b'%' {
            // The second sign of `%%` ends what the first began.
            in_conversion = !in_conversion;
        } else if byte.is_ascii_alphabetic() && !OTHER_MODIFIERS.contains(&byte) {
            in_conversion = false;
        }
    }
    rewritten
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_length_modifiers_are_rewritten() {
        let rewritten = with_opencl_modifiers(b"all %llu %5zd 100%%ll %hhx tall");
        assert_eq!(rewritten, b"all %lu %5ld 100%%ll %hhx tall");
    }
}
