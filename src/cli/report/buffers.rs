//! Shows what a run left in its buffers.

use std::io::{self, Write};

use serde::ser::{Serialize, SerializeMap, Serializer};

use crate::engine::{Job, Run};
use crate::lang::scalar::{Scalar, Value};
use crate::launch::Buffer;
use crate::source::{Error, Result, grouped, list, printable};
use crate::tui::{self, Theme};

const PREVIEWED_VALUES: usize = 32;
/// A terminal that does not tell its width is taken to have this many columns.
const LEAST_PICTURE_WIDTH: u16 = 40;

/// A buffer, with the bytes that it held after the run.
struct ResultBuffer<'a> {
    buffer: &'a Buffer,
    bytes: &'a [u8],
}

impl ResultBuffer<'_> {
    fn name(&self) -> &str {
        &self.buffer.name
    }

    /// Every scalar, so a struct or a vector gives several.
    fn values(&self) -> impl Iterator<Item = Value> {
        self.buffer.values(self.bytes)
    }

    fn value_count(&self) -> usize {
        let elements = self.bytes.len() / self.buffer.element_bytes as usize;
        elements * self.buffer.leaves.len()
    }
}

/// The buffers that the user knows of.
fn shown_buffers(run: &Run) -> Vec<ResultBuffer<'_>> {
    let mut shown = Vec::new();
    for (buffer, bytes) in run.plan.buffers.iter().zip(&run.results) {
        if buffer.shown {
            shown.push(ResultBuffer { buffer, bytes });
        }
    }
    shown
}

fn comma_separated(values: impl IntoIterator<Item = Value>) -> String {
    let texts: Vec<String> = values.into_iter().map(|value| value.to_string()).collect();
    texts.join(", ")
}

/// Writes a line for each buffer, with its first values.
pub fn write_previews(out: &mut dyn Write, run: &Run) -> io::Result<()> {
    let buffers = shown_buffers(run);
    let name_lengths = buffers.iter().map(|buffer| buffer.name().len());
    let name_width = name_lengths.max().unwrap_or(0);
    for buffer in &buffers {
        let name = printable(buffer.name());
        let mut values = comma_separated(buffer.values().take(PREVIEWED_VALUES));
        let hidden = buffer.value_count().saturating_sub(PREVIEWED_VALUES);
        if hidden > 0 {
            values += &format!(", … {} more", grouped(hidden as u64));
        }
        writeln!(out, "{name:name_width$} = [{values}]")?;
    }
    Ok(())
}

/// Draws the run's matrices and images, if standard output is a terminal.
pub fn write_pictures(out: &mut dyn Write, job: &Job, run: &Run) -> io::Result<()> {
    if !tui::has_terminal() {
        return Ok(());
    }
    let (width, _) = crossterm::terminal::size().unwrap_or_default();
    let pictures = tui::thumbnails(
        job,
        run,
        Theme::detect(false, false),
        width.max(LEAST_PICTURE_WIDTH),
    );
    if pictures.is_empty() {
        return Ok(());
    }
    write!(out, "\n{pictures}")
}

/// The line that shows `element`, which is written `x[5]`, or `x` for the whole buffer.
pub fn show_element(run: &Run, element: &str) -> Result<String> {
    let buffers = shown_buffers(run);
    let values = select_values(&buffers, element).unwrap_or_default();
    if values.is_empty() {
        let names = list(buffers.iter().map(|buffer| format!("`{}`", buffer.name())));
        return Err(Error::new(
            format!("there is no `{element}` to show"),
            format!("name a buffer or an element inside one; there are {names}"),
        ));
    }
    let values = comma_separated(values);
    Ok(printable(&format!("{element} = {values}")))
}

fn select_values(buffers: &[ResultBuffer], element: &str) -> Option<Vec<Value>> {
    let named = |name: &str| buffers.iter().find(|buffer| buffer.name() == name);
    let Some((name, index)) = element.trim_end_matches(']').split_once('[') else {
        return Some(named(element)?.values().collect());
    };
    let value = named(name)?.values().nth(index.parse().ok()?)?;
    Some(vec![value])
}

/// An object with an array of numbers for each buffer. It streams them, because there may be millions.
pub struct BuffersJson<'a>(pub &'a Run);

impl Serialize for BuffersJson<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        for buffer in shown_buffers(self.0) {
            map.serialize_entry(buffer.name(), &buffer)?;
        }
        map.end()
    }
}

impl Serialize for ResultBuffer<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.values().map(ValueJson))
    }
}

struct ValueJson(Value);

impl Serialize for ValueJson {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let ValueJson(value) = self;
        // JSON has no numbers for infinity and NaN.
        if value.scalar.is_float() && !value.as_float().is_finite() {
            return serializer.serialize_str(&value.to_string().to_lowercase());
        }
        match value.scalar {
            Scalar::F32 => serializer.serialize_f32(f32::from_bits(value.bits as u32)),
            Scalar::F16 | Scalar::BF16 => serializer.serialize_f32(value.as_float() as f32),
            Scalar::F64 => serializer.serialize_f64(value.as_float()),
            Scalar::U64 => serializer.serialize_u64(value.bits),
            integer => serializer.serialize_i64(integer.widen(value.bits)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn json(scalar: Scalar, bits: u64) -> String {
        serde_json::to_string(&ValueJson(Value { scalar, bits })).unwrap()
    }

    #[test]
    fn numbers_keep_their_type_in_json() {
        assert_eq!(json(Scalar::F32, 0.1f32.to_bits().into()), "0.1");
        assert_eq!(json(Scalar::I32, 0xFFFF_FFFF), "-1");
        assert_eq!(json(Scalar::U64, u64::MAX), "18446744073709551615");
    }

    #[test]
    fn what_json_has_no_number_for_is_a_string() {
        assert_eq!(json(Scalar::F64, f64::NAN.to_bits()), "\"nan\"");
        assert_eq!(json(Scalar::F64, f64::NEG_INFINITY.to_bits()), "\"-inf\"");
    }
}
