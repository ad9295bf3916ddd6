//! What kernels print with `printf`.

mod conversion;

use std::fmt;

use crate::lang::scalar::Value;
use conversion::ConversionSpec;

const MAX_OUTPUT_BYTES: usize = 16 << 20;

/// The components of one argument. Only a vector has more than one.
pub type PrintfArgument = Vec<Value>;

#[derive(Clone, Default)]
pub struct PrintfBuffer {
    /// What has been printed. A client may take it between launches.
    pub text: String,
    /// So much was printed in all that the rest was dropped.
    pub is_cut: bool,
    /// The first conversion that did not suit its argument.
    pub first_misuse: Option<PrintfMisuse>,
    /// `first_misuse` in words.
    pub misuse: Option<String>,
    /// This also counts the text that a client has taken.
    printed_bytes: usize,
    partial_character: Vec<u8>,
}

/// A conversion that does not suit its argument, for which a GPU would print garbage.
#[derive(Clone, Debug, PartialEq)]
pub struct PrintfMisuse {
    /// As the format has it, such as `%5d`.
    pub conversion: String,
    pub given: WrongArgument,
}

#[derive(Clone, Copy, Debug, PartialEq, strum::Display)]
pub enum WrongArgument {
    #[strum(to_string = "no argument")]
    Missing,
    #[strum(to_string = "a float")]
    Float,
    #[strum(to_string = "an integer")]
    Integer,
    #[strum(to_string = "a pointer or an integer of 64 bits")]
    Wide,
    #[strum(to_string = "an integer of 32 bits")]
    Narrow,
    #[strum(to_string = "a value whose number of components is {0}")]
    Components(usize),
}

impl fmt::Display for PrintfMisuse {
    /// Ends the sentence "A `printf` gives ...".
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "`{}` {}", self.conversion, self.given)
    }
}

impl PrintfBuffer {
    /// Does one thread's call. `string_at` reads the string that a pointer points to.
    pub(super) fn print(
        &mut self,
        format: &str,
        arguments: &[PrintfArgument],
        mut string_at: impl FnMut(Value) -> String,
    ) {
        self.is_cut |= self.printed_bytes > MAX_OUTPUT_BYTES;
        if self.is_cut {
            return;
        }
        let mut arguments = arguments.iter();
        let mut rest = format;
        while let Some(percent) = rest.find('%') {
            self.push(&rest[..percent]);
            let next_star = || arguments.next().map_or(0, |star| star[0].as_integer());
            let spec = ConversionSpec::parse(&rest[percent..], next_star);
            rest = &rest[percent + spec.source.len()..];
            if spec.is_literal_percent() {
                self.push("%");
            } else {
                self.convert(&spec, arguments.next(), &mut string_at);
            }
        }
        self.push(rest);
    }

    fn convert(
        &mut self,
        spec: &ConversionSpec,
        argument: Option<&PrintfArgument>,
        string_at: &mut impl FnMut(Value) -> String,
    ) {
        let Some(components) = argument else {
            self.note_misuse(spec, WrongArgument::Missing);
            self.push(spec.source);
            return;
        };
        if let Some(given) = spec.mismatch(components) {
            self.note_misuse(spec, given);
        }
        for (index, &value) in components.iter().enumerate() {
            if index > 0 {
                self.push(",");
            }
            match spec.partial_character(value) {
                Some(byte) => self.push_byte(byte),
                None => self.push(&spec.apply(value, string_at)),
            }
        }
    }

    /// `%c` prints one byte, so a character outside ASCII comes in several.
    fn push_byte(&mut self, byte: u8) {
        self.partial_character.push(byte);
        let is_unfinished =
            str::from_utf8(&self.partial_character).is_err_and(|error| error.error_len().is_none());
        if !is_unfinished {
            self.push_partial_character();
        }
    }

    fn push_partial_character(&mut self) {
        self.text += &String::from_utf8_lossy(&self.partial_character);
        self.printed_bytes += self.partial_character.len();
        self.partial_character.clear();
    }

    fn push(&mut self, text: &str) {
        if !text.is_empty() {
            self.push_partial_character();
        }
        self.text += text;
        self.printed_bytes += text.len();
    }

    fn note_misuse(&mut self, spec: &ConversionSpec, given: WrongArgument) {
        if self.first_misuse.is_some() {
            return;
        }
        let misuse = PrintfMisuse {
            conversion: spec.source.to_string(),
            given,
        };
        self.misuse = Some(misuse.to_string());
        self.first_misuse = Some(misuse);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::lang::scalar::Scalar;

    fn int(value: i128) -> PrintfArgument {
        vec![Value::integer(Scalar::I32, value)]
    }

    fn float(value: f64) -> PrintfArgument {
        vec![Value::float(Scalar::F64, value)]
    }

    fn printed(format: &str, arguments: &[PrintfArgument]) -> PrintfBuffer {
        let mut buffer = PrintfBuffer::default();
        buffer.print(format, arguments, |_| String::new());
        buffer
    }

    #[test]
    fn a_star_takes_an_argument_and_a_percent_sign_takes_none() {
        let buffer = printed("%*d%% of %.*f%", &[int(-4), int(7), int(1), float(2.25)]);
        assert_eq!(buffer.text, "7   % of 2.2%");
        assert_eq!(buffer.first_misuse, None);
    }

    #[test]
    fn bytes_join_into_a_character() {
        let bytes = [int(0xc3), int(0xa9), int(0xc3)];
        assert_eq!(printed("%c%c %c.", &bytes).text, "é \u{fffd}.");
    }

    #[test]
    fn a_vector_prints_with_commas() {
        let vector = [int(1), int(22)].concat();
        assert_eq!(printed("(%2v2hld)", &[vector]).text, "( 1,22)");
    }

    #[test]
    fn the_first_misuse_is_kept_with_its_cause() {
        let cases = [
            (printed("%3d %f", &[float(1.0), int(1)]), "`%3d` a float"),
            (printed("%f", &[int(1)]), "`%f` an integer"),
            (printed("%d %s", &[int(1)]), "`%s` no argument"),
            (printed("%lld", &[int(1)]), "`%lld` an integer of 32 bits"),
            (
                printed("%d", &[vec![Value::integer(Scalar::U64, 1)]]),
                "`%d` a pointer or an integer of 64 bits",
            ),
            (
                printed("%v2hlf", &[float(1.0)]),
                "`%v2hlf` a value whose number of components is 1",
            ),
        ];
        for (buffer, words) in cases {
            assert_eq!(buffer.first_misuse.unwrap().to_string(), words);
        }
    }

    #[test]
    fn the_cap_counts_text_that_has_been_taken() {
        let mebibyte = "x".repeat(1 << 20);
        let mut buffer = PrintfBuffer::default();
        let mut taken = 0;
        for _ in 0..20 {
            buffer.print(&mebibyte, &[], |_| String::new());
            taken += std::mem::take(&mut buffer.text).len();
        }
        assert!(buffer.is_cut);
        // The call that passes the cap is still printed whole.
        assert_eq!(taken, MAX_OUTPUT_BYTES + mebibyte.len());
    }
}
