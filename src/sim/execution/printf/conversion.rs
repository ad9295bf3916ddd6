//! One conversion specification of a `printf` format, such as `%-8.3f`: how it is parsed, and what it prints.

use super::WrongArgument;
use crate::lang::scalar::{Scalar, Value};

/// A greater width or precision counts as this, so that one call cannot print without bound.
const MAX_WIDTH: usize = 1000;
/// The flags, the width and the precision are each read up to this many characters.
const MAX_PART_LENGTH: usize = 8;
const DEFAULT_FLOAT_PRECISION: usize = 6;
/// `%g` writes a number with a smaller exponent than this in scientific notation.
const MIN_FIXED_EXPONENT: i32 = -4;

pub struct ConversionSpec<'a> {
    /// As the format has it, from the `%` to the letter.
    pub source: &'a str,
    flags: FormatFlags,
    width: usize,
    precision: Option<usize>,
    /// The size of an integer argument.
    integer_bytes: u64,
    /// The number of components that OpenCL's `v` asks for, or 1.
    components: usize,
    letter: char,
}

struct FormatFlags {
    aligns_left: bool,
    shows_plus: bool,
    leaves_room_for_sign: bool,
    is_alternative_form: bool,
    pads_with_zeros: bool,
}

impl FormatFlags {
    fn parse(text: &str) -> FormatFlags {
        FormatFlags {
            aligns_left: text.contains('-'),
            shows_plus: text.contains('+'),
            leaves_room_for_sign: text.contains(' '),
            is_alternative_form: text.contains('#'),
            pads_with_zeros: text.contains('0'),
        }
    }
}

/// The part of a format that has not been read yet.
struct FormatReader<'a>(&'a str);

impl<'a> FormatReader<'a> {
    /// Reads up to `limit` of the `allowed` characters.
    fn take(&mut self, allowed: &str, limit: usize) -> &'a str {
        let is_allowed = |byte: &u8| allowed.as_bytes().contains(byte);
        let length = self.0.bytes().take(limit).take_while(is_allowed).count();
        let (taken, rest) = self.0.split_at(length);
        self.0 = rest;
        taken
    }

    fn skip(&mut self, expected: &str) -> bool {
        !self.take(expected, 1).is_empty()
    }

    /// Reads a width or a precision, which is 0 if there is none.
    fn number(&mut self, next_star: &mut impl FnMut() -> i128) -> i128 {
        match self.take("0123456789*", MAX_PART_LENGTH) {
            "*" => next_star(),
            digits => digits.parse().unwrap_or(0),
        }
    }

    fn next_char(&mut self) -> Option<char> {
        let mut chars = self.0.chars();
        let next = chars.next();
        self.0 = chars.as_str();
        next
    }
}

/// A converted value in two parts, because zeros that pad it go between them.
struct Converted {
    prefix: &'static str,
    body: String,
}

impl Converted {
    fn new(prefix: &'static str, body: String) -> Converted {
        Converted { prefix, body }
    }
}

impl<'a> ConversionSpec<'a> {
    /// Parses the start of `format`. `next_star` gives the argument that a `*` stands for.
    ///
    /// ```text
    /// spec = "%" flags? width? ("." precision?)? ("v" digits)? length? letter
    /// ```
    pub fn parse(format: &'a str, mut next_star: impl FnMut() -> i128) -> ConversionSpec<'a> {
        let mut reader = FormatReader(format);
        reader.skip("%");
        let mut flags = FormatFlags::parse(reader.take("-+ #0", MAX_PART_LENGTH));
        let width = reader.number(&mut next_star);
        flags.aligns_left |= width < 0;
        let mut precision = None;
        if reader.skip(".") {
            let asked = reader.number(&mut next_star);
            precision = Some(asked.clamp(0, MAX_WIDTH as i128) as usize);
        }
        let mut components = 1;
        if reader.skip("v") {
            components = reader.take("0123456789", 2).parse().unwrap_or(1);
        }
        let integer_bytes = match reader.take("hlLzjt", 2) {
            "hh" => 1,
            "h" => 2,
            "" | "hl" => 4,
            _ => 8,
        };
        let letter = reader.next_char().unwrap_or('%');
        ConversionSpec {
            source: &format[..format.len() - reader.0.len()],
            flags,
            width: (width.unsigned_abs() as usize).min(MAX_WIDTH),
            precision,
            integer_bytes,
            components,
            letter,
        }
    }

    /// Whether it prints a percent sign and takes no argument.
    pub fn is_literal_percent(&self) -> bool {
        self.letter == '%'
    }

    /// What is wrong with giving it `argument`, if anything.
    pub fn mismatch(&self, argument: &[Value]) -> Option<WrongArgument> {
        let scalar = argument.first()?.scalar;
        let wants_64_bits = self.integer_bytes == 8 || matches!(self.letter, 's' | 'p');
        if argument.len() != self.components {
            Some(WrongArgument::Components(argument.len()))
        } else if scalar.is_float() {
            (!self.takes_a_float()).then_some(WrongArgument::Float)
        } else if self.takes_a_float() {
            Some(WrongArgument::Integer)
        } else if scalar.size() == 8 {
            (!wants_64_bits).then_some(WrongArgument::Wide)
        } else {
            wants_64_bits.then_some(WrongArgument::Narrow)
        }
    }

    /// The byte that it prints for `value`, if that is only a part of a character.
    pub fn partial_character(&self, value: Value) -> Option<u8> {
        let byte = value.bits as u8;
        (self.letter == 'c' && !byte.is_ascii()).then_some(byte)
    }

    fn takes_a_float(&self) -> bool {
        matches!(self.lower_letter(), 'a' | 'e' | 'f' | 'g')
    }

    fn lower_letter(&self) -> char {
        self.letter.to_ascii_lowercase()
    }

    /// The text for `value`. `string_at` reads the string that a pointer points to.
    pub fn apply(&self, value: Value, string_at: &mut impl FnMut(Value) -> String) -> String {
        let converted = match self.lower_letter() {
            'd' | 'i' => self.signed(value),
            'u' | 'o' | 'x' => self.unsigned(value),
            'p' => Converted::new("0x", format!("{:x}", value.bits)),
            'c' => Converted::new("", char::from(value.bits as u8).to_string()),
            's' => {
                let limit = self.precision.unwrap_or(usize::MAX);
                Converted::new("", string_at(value).chars().take(limit).collect())
            }
            _ => self.float(value.as_float()),
        };
        let text = self.pad(converted, value);
        if self.letter.is_ascii_uppercase() {
            text.to_uppercase()
        } else {
            text
        }
    }

    fn pad(&self, Converted { prefix, body }: Converted, value: Value) -> String {
        let padding = self
            .width
            .saturating_sub(prefix.len() + body.chars().count());
        // C ignores the `0` flag for an infinity, a NaN, and an integer with a precision.
        let may_have_zeros = if self.takes_a_float() {
            value.as_float().is_finite()
        } else {
            self.precision.is_none()
        };
        if self.flags.aligns_left {
            format!("{prefix}{body}{}", " ".repeat(padding))
        } else if self.flags.pads_with_zeros && may_have_zeros {
            format!("{prefix}{}{body}", "0".repeat(padding))
        } else {
            format!("{}{prefix}{body}", " ".repeat(padding))
        }
    }

    fn sign(&self, is_negative: bool) -> &'static str {
        if is_negative {
            "-"
        } else if self.flags.shows_plus {
            "+"
        } else if self.flags.leaves_room_for_sign {
            " "
        } else {
            ""
        }
    }

    fn signed(&self, value: Value) -> Converted {
        let scalar = Scalar::integer(self.integer_bytes, true);
        let number = value.to(scalar).as_integer();
        let digits = self.with_minimum_digits(number.abs().to_string());
        Converted::new(self.sign(number < 0), digits)
    }

    fn unsigned(&self, value: Value) -> Converted {
        let scalar = Scalar::integer(self.integer_bytes, false);
        let number = value.to(scalar).as_integer();
        let (base_prefix, digits) = match self.lower_letter() {
            'o' => ("0", format!("{number:o}")),
            'x' => ("0x", format!("{number:x}")),
            _ => ("", number.to_string()),
        };
        let shows_base = self.flags.is_alternative_form && value.is_true();
        let digits = self.with_minimum_digits(digits);
        // An octal number needs only to start with a zero, which its precision may have seen to.
        let is_marked = base_prefix == "0" && digits.starts_with('0');
        let prefix = if shows_base && !is_marked {
            base_prefix
        } else {
            ""
        };
        Converted::new(prefix, digits)
    }

    /// An integer's precision is its least number of digits, and with none at all a zero prints as nothing.
    fn with_minimum_digits(&self, digits: String) -> String {
        match self.precision {
            None => digits,
            Some(0) if digits == "0" => String::new(),
            Some(count) => format!("{digits:0>count$}"),
        }
    }

    fn float(&self, value: f64) -> Converted {
        let sign = self.sign(value.is_sign_negative() && !value.is_nan());
        let magnitude = value.abs();
        if !magnitude.is_finite() {
            return Converted::new(sign, magnitude.to_string().to_lowercase());
        }
        if self.lower_letter() == 'a' {
            let prefix = match sign {
                "-" => "-0x",
                "+" => "+0x",
                " " => " 0x",
                _ => "0x",
            };
            return Converted::new(
                prefix,
                self.with_point(hexadecimal(magnitude, self.precision), 'p'),
            );
        }
        let precision = self.precision.unwrap_or(DEFAULT_FLOAT_PRECISION);
        let body = match self.lower_letter() {
            'f' => format!("{magnitude:.precision$}"),
            'g' => self.shortest_form(magnitude, precision.max(1)),
            _ => Scientific::new(magnitude, precision).text(),
        };
        Converted::new(sign, self.with_point(body, 'e'))
    }

    /// The `#` flag keeps the point even if no digit follows it.
    fn with_point(&self, mut number: String, exponent_letter: char) -> String {
        if self.flags.is_alternative_form && !number.contains('.') {
            number.insert(number.find(exponent_letter).unwrap_or(number.len()), '.');
        }
        number
    }

    /// What `%g` prints: scientific notation if the number is very large or small, and no zeros at the end.
    fn shortest_form(&self, magnitude: f64, significant_digits: usize) -> String {
        let mut scientific = Scientific::new(magnitude, significant_digits - 1);
        let fixed_exponents = MIN_FIXED_EXPONENT..significant_digits as i32;
        if fixed_exponents.contains(&scientific.exponent) {
            let decimals = (significant_digits as i32 - 1 - scientific.exponent) as usize;
            return self.without_final_zeros(format!("{magnitude:.decimals$}"));
        }
        scientific.mantissa = self.without_final_zeros(scientific.mantissa);
        scientific.text()
    }

    fn without_final_zeros(&self, number: String) -> String {
        if self.flags.is_alternative_form || !number.contains('.') {
            return number;
        }
        number.trim_end_matches('0').trim_end_matches('.').into()
    }
}

/// What `%a` prints after its `0x`. With no precision, it has just the digits that it needs.
fn hexadecimal(magnitude: f64, precision: Option<usize>) -> String {
    const FRACTION_DIGITS: usize = 13;
    let exponent = if magnitude == 0.0 {
        0
    } else {
        libm::ilogb(magnitude).max(f64::MIN_EXP - 1)
    };
    let kept = precision.unwrap_or(FRACTION_DIGITS).min(FRACTION_DIGITS);
    let significand = libm::ldexp(magnitude, 4 * kept as i32 - exponent).round_ties_even() as u64;
    let digits = format!("{significand:0>length$x}", length = kept + 1);
    let (whole, fraction) = digits.split_at(1);
    let fraction = match precision {
        Some(count) => format!("{fraction:0<count$}"),
        None => fraction.trim_end_matches('0').into(),
    };
    let point = if fraction.is_empty() { "" } else { "." };
    format!("{whole}{point}{fraction}p{exponent:+}")
}

/// A finite number in scientific notation.
struct Scientific {
    mantissa: String,
    exponent: i32,
}

impl Scientific {
    fn new(magnitude: f64, decimals: usize) -> Scientific {
        let text = format!("{magnitude:.decimals$e}");
        let (mantissa, exponent) = text.split_once('e').unwrap_or((&text, "0"));
        Scientific {
            mantissa: mantissa.to_string(),
            exponent: exponent.parse().unwrap_or(0),
        }
    }

    /// C gives the exponent a sign and at least two digits.
    fn text(&self) -> String {
        format!("{}e{:+03}", self.mantissa, self.exponent)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn converted(format: &str, value: Value) -> String {
        let spec = ConversionSpec::parse(format, || 0);
        assert_eq!(spec.source, format);
        spec.apply(value, &mut |_| "héllo".to_string())
    }

    #[test]
    fn integers_print_as_in_c() {
        let cases = [
            ("%d", -42, "-42"),
            ("%+d", 42, "+42"),
            ("% i", 42, " 42"),
            ("%-5d", 42, "42   "),
            ("%05d", -42, "-0042"),
            ("%06.3d", 42, "   042"),
            ("%.0d", 0, ""),
            ("%u", -1, "4294967295"),
            ("%lu", -1, "18446744073709551615"),
            ("%hhd", 200, "-56"),
            ("%hx", -1, "ffff"),
            ("%#06X", 255, "0X00FF"),
            ("%#.3o", 8, "010"),
            ("%#x", 0, "0"),
            ("%#o", 8, "010"),
            ("%3c", 65, "  A"),
        ];
        for (format, number, expected) in cases {
            let value = Value::integer(Scalar::I64, number);
            assert_eq!(converted(format, value), expected, "{format}");
        }
    }

    #[test]
    fn floats_print_as_in_c() {
        let cases = [
            ("%f", 1.5, "1.500000"),
            ("%08.2f", -1.5, "-0001.50"),
            ("%.1f", -0.0, "-0.0"),
            ("%e", 1234.5, "1.234500e+03"),
            ("%.1E", 2.5e-120, "2.5E-120"),
            ("%g", 100000.0, "100000"),
            ("%g", 1000000.0, "1e+06"),
            ("%g", 0.0001, "0.0001"),
            ("%g", 0.000015, "1.5e-05"),
            ("%#.3g", 1.0, "1.00"),
            ("%#.0f", 2.0, "2."),
            ("%#.0e", 2.0, "2.e+00"),
            ("%a", 1.5, "0x1.8p+0"),
            ("%A", 8.0, "0X1P+3"),
            ("%.2a", 1.0 / 3.0, "0x1.55p-2"),
            ("%a", -0.0, "-0x0p+0"),
            ("%05f", f64::NEG_INFINITY, " -inf"),
            ("%F", f64::NAN, "NAN"),
        ];
        for (format, number, expected) in cases {
            let value = Value::float(Scalar::F64, number);
            assert_eq!(converted(format, value), expected, "{format}");
        }
    }

    #[test]
    fn a_string_is_cut_and_padded_by_characters() {
        let pointer = Value::integer(Scalar::U64, 1);
        assert_eq!(converted("%4.2s", pointer), "  hé");
    }

    #[test]
    fn a_width_is_capped() {
        let one = Value::integer(Scalar::I32, 1);
        assert_eq!(converted("%99999999d", one).len(), MAX_WIDTH);
    }
}
