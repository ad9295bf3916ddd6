//! Reads the pixels of a PNG, JPEG or PPM file.

use std::io::Cursor;

use image::{DynamicImage, ImageDecoder, ImageReader};

use super::contents::{Doubt, FileContents};
use super::error::DataFileError;
use crate::lang::scalar::{Scalar, Value};
use crate::launch::buffer_shape::BufferShape;

/// A photograph from a phone has about 12 million.
const MAX_PIXELS: u64 = 1 << 24;

pub fn is_image(bytes: &[u8]) -> bool {
    // A PPM file starts with a `P` and a digit, and so may the heading of a table.
    let is_heading = bytes.starts_with(b"P") && !bytes.get(2).is_some_and(u8::is_ascii_whitespace);
    !is_heading && image::guess_format(bytes).is_ok_and(|format| format.reading_enabled())
}

/// Numbers from 0 to 255, by row, column and channel. `channels` is 1, 3 or 4, or else the file decides.
pub fn read_image(bytes: &[u8], channels: Option<u8>) -> Result<FileContents, DataFileError> {
    if is_cut_jpeg(bytes) {
        return Err(DataFileError::ImageCutShort);
    }
    let mut file = Cursor::new(bytes);
    let image = match decode_upright(&mut file) {
        // A PPM file in text that runs out of numbers gives no error of its own kind.
        Err(DataFileError::MalformedImage(_))
            if is_ppm(bytes) && file.position() == bytes.len() as u64 =>
        {
            return Err(DataFileError::ImageCutShort);
        }
        decoded => decoded?,
    };
    let channels = channels.unwrap_or(own_channels(&image));
    let mut shape = vec![image.height().into(), image.width().into()];
    if channels > 1 {
        shape.push(channels.into());
    }
    let is_deep = image.color().bytes_per_pixel() > image.color().channel_count();
    let samples = match channels {
        1 => image.into_luma8().into_raw(),
        3 => image.into_rgb8().into_raw(),
        _ => image.into_rgba8().into_raw(),
    };
    let number = |sample: u8| Value::integer(Scalar::I32, sample.into());
    Ok(FileContents {
        is_image: true,
        doubt: is_deep.then_some(Doubt::DeepSamples),
        ..FileContents::new(
            samples.into_iter().map(number).collect(),
            BufferShape(shape),
        )
    })
}

fn is_ppm(bytes: &[u8]) -> bool {
    image::guess_format(bytes).is_ok_and(|format| format == image::ImageFormat::Pnm)
}

/// The decoder would fill the missing part with grey.
fn is_cut_jpeg(bytes: &[u8]) -> bool {
    const START_OF_SCAN: u8 = 0xDA;
    const END_OF_IMAGE: [u8; 2] = [0xFF, 0xD9];
    let Some(mut rest) = bytes.strip_prefix(b"\xFF\xD8") else {
        return false;
    };
    // The segments before the pixels are skipped, since one may hold a whole thumbnail.
    while let &[0xFF, marker, high, low, ..] = rest
        && marker != START_OF_SCAN
        && marker != 0xFF
    {
        let length = usize::from(u16::from_be_bytes([high, low]));
        rest = rest.get(2 + length..).unwrap_or_default();
    }
    !rest.windows(2).any(|pair| pair == END_OF_IMAGE)
}

/// A camera stores a photograph on its side, with a tag that says how to turn it.
fn decode_upright(file: &mut Cursor<&[u8]>) -> Result<DynamicImage, DataFileError> {
    let reader = ImageReader::new(file).with_guessed_format();
    let reader = reader.map_err(|cause| DataFileError::MalformedImage(cause.into()))?;
    let mut decoder = reader.into_decoder()?;
    let (width, height) = decoder.dimensions();
    if u64::from(width) * u64::from(height) > MAX_PIXELS {
        return Err(DataFileError::ImageTooLarge { width, height });
    }
    let orientation = decoder.orientation()?;
    let mut image = DynamicImage::from_decoder(decoder)?;
    image.apply_orientation(orientation);
    Ok(image)
}

fn own_channels(image: &DynamicImage) -> u8 {
    let colour = image.color();
    if colour.has_alpha() {
        4
    } else if colour.has_color() {
        3
    } else {
        1
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const RED_AND_WHITE: &[u8] = b"P3 2 1 255  255 0 0  255 255 255\n";

    fn samples(channels: Option<u8>) -> (Vec<u64>, Vec<i128>) {
        let image = read_image(RED_AND_WHITE, channels).unwrap();
        let numbers = image.numbers.into_iter().map(Value::as_integer);
        (image.shape.0, numbers.collect())
    }

    #[test]
    fn channels_are_the_files_own_unless_others_are_asked_for() {
        let rgb = vec![255, 0, 0, 255, 255, 255];
        assert_eq!(samples(None), (vec![1, 2, 3], rgb));
        assert_eq!(samples(Some(1)), (vec![1, 2], vec![54, 255]));
        assert_eq!(samples(Some(4)).1[..4], [255, 0, 0, 255]);
    }

    #[test]
    fn deep_samples_are_scaled_and_noticed() {
        let image = read_image(b"P2 1 1 65535 65535\n", None).unwrap();
        assert_eq!(image.numbers[0].as_integer(), 255);
        assert_eq!(image.doubt, Some(Doubt::DeepSamples));
    }

    #[test]
    fn a_huge_or_cut_image_is_refused() {
        let huge = read_image(b"P6 9000 9000 255\n", None);
        assert!(matches!(huge, Err(DataFileError::ImageTooLarge { .. })));
        for cut in ["P6 9 9 255\nabc", "P6 9 9 2", "P3 2 2 255 1 2 3 4\n"] {
            let read = read_image(cut.as_bytes(), None);
            assert!(matches!(read, Err(DataFileError::ImageCutShort)), "{cut}");
        }
    }

    #[test]
    fn a_cut_jpeg_is_not_filled_in() {
        let mut jpeg = Cursor::new(Vec::new());
        let image = DynamicImage::new_rgb8(32, 32);
        image.write_to(&mut jpeg, image::ImageFormat::Jpeg).unwrap();
        let jpeg = jpeg.into_inner();
        assert!(read_image(&jpeg, None).is_ok());
        let cut = read_image(&jpeg[..jpeg.len() - 8], None);
        assert!(matches!(cut, Err(DataFileError::ImageCutShort)));
    }

    #[test]
    fn a_table_whose_heading_starts_like_a_ppm_is_no_image() {
        assert!(is_image(RED_AND_WHITE));
        assert!(!is_image(b"P1,P2\n3,4\n"));
    }
}
