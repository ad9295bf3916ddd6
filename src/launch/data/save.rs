//! Writes a buffer as a `.npy`, CSV or PNG file, in forms that `file` and `image` read back.

use std::io::{self, Cursor};
use std::path::Path;

use image::{ColorType, ImageFormat};
use npyz::{AutoSerialize, WriteOptions, WriterBuilder};

use crate::lang::scalar::{Scalar, Value};
use crate::launch::buffer::Buffer;
use crate::source::{Error, Result, write_whole};

const WHITE: f64 = 255.0;

/// Each is named for its file extension.
#[derive(Clone, Copy, Debug, PartialEq, strum::EnumString)]
#[strum(ascii_case_insensitive)]
pub enum SaveFormat {
    Npy,
    Csv,
    Png,
}

impl SaveFormat {
    pub fn of(path: &Path) -> Option<SaveFormat> {
        path.extension()?.to_str()?.parse().ok()
    }
}

impl Buffer {
    /// Saves `bytes`, which are laid out like this buffer's.
    pub fn save(&self, bytes: &[u8], path: &Path, format: SaveFormat) -> Result<()> {
        let values: Vec<Value> = self.values(bytes).collect();
        let mut shape = self.shape.0.clone();
        if self.leaves.len() > 1 {
            shape.push(self.leaves.len() as u64);
        }
        let encoded = match format {
            SaveFormat::Npy => to_npy(&values, &shape).map_err(|_| Error::own_bug())?,
            SaveFormat::Csv => to_csv(&values, &shape),
            SaveFormat::Png => to_png(&values, &shape).ok_or_else(|| self.is_no_image())?,
        };
        write_whole(path, &encoded)
    }

    fn is_no_image(&self) -> Error {
        Error::new(
            format!(
                "`{}` has the shape {}, which is no image's",
                self.name, self.shape
            ),
            "give it one in the launch, as `zeros((rows, columns))` or `zeros((rows, columns, 3))`",
        )
    }
}

/// A struct whose fields differ in type is saved in the type that C would convert them all to.
fn to_npy(values: &[Value], shape: &[u64]) -> io::Result<Vec<u8>> {
    let widest = values.iter().map(|value| value.scalar).max();
    let integers = values.iter().map(|value| value.as_integer());
    let floats = values.iter().map(|value| value.as_float());
    match widest.unwrap_or(Scalar::U8) {
        Scalar::F64 => write_npy(floats, shape),
        Scalar::F16 => write_halves(values, shape),
        scalar if scalar.is_float() => write_npy(floats.map(|x| x as f32), shape),
        Scalar::Bool => write_npy(integers.map(|x| x != 0), shape),
        Scalar::I8 => write_npy(integers.map(|x| x as i8), shape),
        Scalar::U8 => write_npy(integers.map(|x| x as u8), shape),
        Scalar::I16 => write_npy(integers.map(|x| x as i16), shape),
        Scalar::U16 => write_npy(integers.map(|x| x as u16), shape),
        Scalar::I32 => write_npy(integers.map(|x| x as i32), shape),
        Scalar::U32 => write_npy(integers.map(|x| x as u32), shape),
        Scalar::U64 => write_npy(integers.map(|x| x as u64), shape),
        _ => write_npy(integers.map(|x| x as i64), shape),
    }
}

/// Writes their bits as integers, and then corrects the type in the header.
fn write_halves(values: &[Value], shape: &[u64]) -> io::Result<Vec<u8>> {
    let bits = values.iter().map(|value| value.to(Scalar::F16).bits as u16);
    let mut bytes = write_npy(bits, shape)?;
    if let Some(at) = bytes.windows(3).position(|text| text == b"u2'") {
        bytes[at] = b'f';
    }
    Ok(bytes)
}

fn write_npy<T: AutoSerialize>(
    numbers: impl Iterator<Item = T>,
    shape: &[u64],
) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let mut writer = WriteOptions::new()
        .default_dtype()
        .shape(shape)
        .writer(&mut bytes)
        .begin_nd()?;
    writer.extend(numbers)?;
    writer.finish()?;
    Ok(bytes)
}

/// A line for each index along the first axis.
fn to_csv(values: &[Value], shape: &[u64]) -> Vec<u8> {
    let columns: u64 = shape[1..].iter().product();
    let mut text = String::new();
    for row in values.chunks(columns.max(1) as usize) {
        let cells: Vec<String> = row.iter().map(Value::to_string).collect();
        text += &cells.join(",");
        text.push('\n');
    }
    text.into_bytes()
}

/// `None` unless the shape is of rows, columns and perhaps channels.
fn to_png(values: &[Value], shape: &[u64]) -> Option<Vec<u8>> {
    let (height, width, colour) = match *shape {
        [height, width] | [height, width, 1] => (height, width, ColorType::L8),
        [height, width, 3] => (height, width, ColorType::Rgb8),
        [height, width, 4] => (height, width, ColorType::Rgba8),
        _ => return None,
    };
    let width = width.try_into().ok()?;
    let height = height.try_into().ok()?;
    let mut png = Cursor::new(Vec::new());
    let samples = to_samples(values);
    image::write_buffer_with_format(&mut png, &samples, width, height, colour, ImageFormat::Png)
        .ok()?;
    Some(png.into_inner())
}

/// Numbers from 0 to 255 stay as they are. Floats from 0 to 1, and any wider range, are stretched over that.
fn to_samples(values: &[Value]) -> Vec<u8> {
    let numbers = || values.iter().map(|value| value.as_float());
    let finite = || numbers().filter(|number| number.is_finite());
    // Rounding in a filter may leave a pixel just outside its range.
    let lowest = finite().fold(0.0, f64::min);
    let highest = finite().fold(0.0, f64::max);
    let has_floats = values.iter().any(|value| value.scalar.is_float());
    let (black, white) = if has_floats && lowest > -1e-3 && highest < 1.001 {
        (0.0, 1.0)
    } else if lowest > -0.5 && highest < WHITE + 0.5 {
        (0.0, WHITE)
    } else {
        (lowest, highest)
    };
    let sample = |number: f64| ((number - black) / (white - black) * WHITE).round() as u8;
    numbers().map(sample).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn samples(scalar: Scalar, numbers: &[f64]) -> Vec<u8> {
        let values: Vec<Value> = numbers.iter().map(|&x| Value::float(scalar, x)).collect();
        to_samples(&values)
    }

    #[test]
    fn only_numbers_that_are_no_samples_yet_are_stretched() {
        assert_eq!(samples(Scalar::I32, &[0.0, 1.0]), [0, 1]);
        assert_eq!(samples(Scalar::F32, &[3.0, 200.4]), [3, 200]);
        assert_eq!(samples(Scalar::F32, &[0.2, 1.0]), [51, 255]);
        assert_eq!(samples(Scalar::I32, &[-100.0, 0.0, 400.0]), [0, 51, 255]);
    }
}
