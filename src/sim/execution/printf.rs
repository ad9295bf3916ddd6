//! `printf`, with OpenCL's vector conversions.

use crate::ir::Reg;
use crate::lang::scalar::{Scalar, Value};
use crate::lang::types::Type;
use crate::sim::execution::interpreter::dispatch::Turn;
use crate::sim::memory::layout::Pointer;
use crate::trace::{Mask, lanes};

const MAX_OUTPUT_BYTES: usize = 16 << 20;
const MAX_WIDTH: usize = 1000;

/// What kernels have printed.
#[derive(Default)]
pub struct PrintfBuffer {
    pub text: String,
    pub is_cut: bool,
    /// The first conversion that did not suit its argument, as in "`%d` a float".
    pub misuse: Option<String>,
}

/// One `%...`.
#[derive(Default)]
struct Conversion {
    flags: String,
    width: usize,
    precision: Option<usize>,
    /// The size in bytes that `hh`, `h` or `l` asks for.
    size: Option<u64>,
    letter: char,
}

impl Turn<'_> {
    #[inline(never)]
    pub(in crate::sim) fn print(&mut self, arguments: &[(Type, Vec<Reg>)], mask: Mask) {
        for lane in lanes(mask) {
            self.output.is_cut |= self.output.text.len() > MAX_OUTPUT_BYTES;
            if self.output.is_cut {
                return;
            }
            let value = |(ty, regs): &(Type, Vec<Reg>)| -> Vec<Value> {
                regs.iter()
                    .map(|&reg| Value {
                        scalar: ty.element().unwrap_or(Scalar::U64),
                        bits: self.warp.registers.get(reg, lane),
                    })
                    .collect()
            };
            let values: Vec<Vec<Value>> = arguments.iter().map(value).collect();
            let mut text_at = |pointer: Value| match self.memory.tail(
                &mut self.warp.private,
                Pointer(pointer.bits),
                lane,
            ) {
                Some(bytes) => String::from_utf8_lossy(
                    bytes.split(|&byte| byte == 0).next().unwrap_or_default(),
                )
                .into_owned(),
                None => "(null)".into(),
            };
            let format = text_at(values[0][0]);
            self.output.text +=
                &format_with(&format, &values[1..], &mut self.output.misuse, text_at);
        }
    }
}

fn format_with(
    format: &str,
    values: &[Vec<Value>],
    misuse: &mut Option<String>,
    mut text_at: impl FnMut(Value) -> String,
) -> String {
    let mut values = values.iter();
    let (mut output, mut rest) = (String::new(), format);
    while let Some((plain, after)) = rest.split_once('%') {
        output += plain;
        let (conversion, tail) = parse(after, || {
            values.next().map_or(0, |star| star[0].as_integer())
        });
        let written = &rest[plain.len()..rest.len() - tail.len()];
        match (conversion.letter != '%').then(|| values.next()) {
            None => output.push('%'),
            Some(None) => {
                misuse.get_or_insert_with(|| format!("`{written}` no argument"));
                output += written
            }
            Some(Some(components)) => {
                let is_float = components.iter().any(|value| value.scalar.is_float());
                if is_float != "aefg".contains(conversion.letter.to_ascii_lowercase()) {
                    misuse.get_or_insert_with(|| {
                        format!(
                            "`{written}` {}",
                            if is_float { "a float" } else { "an integer" }
                        )
                    });
                }
                output += &components
                    .iter()
                    .map(|&value| conversion.apply(value, &mut text_at))
                    .collect::<Vec<_>>()
                    .join(",")
            }
        }
        rest = tail;
    }
    output + rest
}

fn parse(mut text: &str, mut star: impl FnMut() -> i128) -> (Conversion, &str) {
    let mut take = |allowed: &str, most: usize| {
        let (taken, rest) = text.split_at(
            text.bytes()
                .take(most)
                .take_while(|&byte| allowed.contains(char::from(byte)))
                .count(),
        );
        text = rest;
        taken
    };
    let mut flags = take("-+ #0", 8).to_string();
    let mut number = |digits: &str| {
        if digits == "*" {
            star()
        } else {
            digits.parse().unwrap_or(0)
        }
    };
    let width = number(take("0123456789*", 8));
    flags += if width < 0 { "-" } else { "" };
    let precision = (take(".", 1) == ".")
        .then(|| number(take("0123456789*", 8)).clamp(0, MAX_WIDTH as i128) as usize);
    if take("v", 1) == "v" {
        take("0123456789", 2);
    }
    let size = match take("hlLzjt", 2) {
        "" | "hl" => None,
        "hh" => Some(1),
        "h" => Some(2),
        _ => Some(8),
    };
    let letter = text.chars().next().unwrap_or('%');
    (
        Conversion {
            flags,
            width: (width.unsigned_abs() as usize).min(MAX_WIDTH),
            precision,
            size,
            letter,
        },
        text.get(letter.len_utf8()..).unwrap_or(""),
    )
}

impl Conversion {
    fn apply(&self, value: Value, text_at: &mut impl FnMut(Value) -> String) -> String {
        let has = |flag: char| self.flags.contains(flag);
        let sign = |negative: bool| {
            if negative {
                "-"
            } else if has('+') {
                "+"
            } else if has(' ') {
                " "
            } else {
                ""
            }
        };
        let integer = |signed: bool| {
            value
                .to(Scalar::integer(self.size.unwrap_or(4), signed))
                .as_integer()
        };
        let digits = |text: String| {
            if self.precision == Some(0) && text == "0" {
                String::new()
            } else {
                format!("{text:0>0$}", self.precision.unwrap_or(0))
            }
        };
        let letter = self.letter.to_ascii_lowercase();
        let (prefix, body) = match letter {
            'd' | 'i' => (
                sign(integer(true) < 0),
                digits(integer(true).abs().to_string()),
            ),
            'u' => ("", digits(integer(false).to_string())),
            'o' => (
                if has('#') && value.is_true() { "0" } else { "" },
                digits(format!("{:o}", integer(false))),
            ),
            'x' => (
                if has('#') && value.is_true() {
                    "0x"
                } else {
                    ""
                },
                digits(format!("{:x}", integer(false))),
            ),
            'p' => ("0x", format!("{:x}", value.bits)),
            'c' => ("", char::from(value.bits as u8).to_string()),
            's' => (
                "",
                text_at(value)
                    .chars()
                    .take(self.precision.unwrap_or(usize::MAX))
                    .collect(),
            ),
            _ => (
                sign(value.as_float().is_sign_negative() && !value.as_float().is_nan()),
                self.float(letter, value.as_float().abs()),
            ),
        };
        let pads_with_zeros = has('0')
            && if "feg".contains(letter) {
                value.as_float().is_finite()
            } else {
                self.precision.is_none()
            };
        let text = match self.width {
            width if has('-') => format!("{:<width$}", format!("{prefix}{body}")),
            width if pads_with_zeros => {
                format!("{prefix}{body:0>0$}", width.saturating_sub(prefix.len()))
            }
            width => format!("{:>width$}", format!("{prefix}{body}")),
        };
        if self.letter.is_ascii_uppercase() {
            text.to_uppercase()
        } else {
            text
        }
    }

    fn float(&self, letter: char, value: f64) -> String {
        let precision = self.precision.unwrap_or(6);
        let scientific = |precision: usize| {
            let text = format!("{value:.precision$e}");
            text.split_once('e')
                .map_or((text.clone(), 0), |(mantissa, exponent)| {
                    (mantissa.to_string(), exponent.parse::<i32>().unwrap_or(0))
                })
        };
        let suffix = |exponent: i32| {
            format!(
                "e{}{:02}",
                if exponent < 0 { '-' } else { '+' },
                exponent.abs()
            )
        };
        let trim = |text: String| {
            if text.contains('.') && !self.flags.contains('#') {
                text.trim_end_matches('0').trim_end_matches('.').into()
            } else {
                text
            }
        };
        match letter {
            _ if !value.is_finite() => value.to_string().to_lowercase(),
            'f' => format!("{value:.precision$}"),
            'g' => match scientific(precision.max(1) - 1) {
                (mantissa, exponent) if exponent < -4 || exponent >= precision.max(1) as i32 => {
                    trim(mantissa) + &suffix(exponent)
                }
                (_, exponent) => trim(format!(
                    "{value:.0$}",
                    (precision.max(1) as i32 - 1 - exponent) as usize
                )),
            },
            _ => scientific(precision).0 + &suffix(scientific(precision).1),
        }
    }
}
