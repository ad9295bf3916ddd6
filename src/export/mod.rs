//! Writes a screencast of the scope into a file: a web page, a picture or an animation.

mod cast;
mod gif;
mod glyph;
mod html;
mod palette;
mod svg;
mod text_run;

use std::path::Path;

use strum::EnumString;

use crate::source::{Error, Result};
use crate::tui::Screencast;
pub use html::lesson_page;
use palette::Palette;

/// A kind of file. Each is named as the file's extension is.
#[derive(Clone, Copy, Debug, PartialEq, EnumString)]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
pub enum Format {
    #[strum(serialize = "html", serialize = "htm")]
    Html,
    Svg,
    Gif,
    Cast,
    /// A lesson's speaker notes.
    #[strum(serialize = "txt")]
    Notes,
}

#[derive(Clone, Copy, Default)]
pub struct Options {
    /// Dark text on white.
    pub light: bool,
    /// A web page shows the speaker notes under the picture.
    pub notes: bool,
}

impl Options {
    fn palette(self) -> Palette {
        if self.light {
            Palette::Light
        } else {
            Palette::Dark
        }
    }
}

impl Format {
    pub fn of(path: &Path) -> Result<Format> {
        let extension = path.extension().unwrap_or_default().to_string_lossy();
        extension.parse().map_err(|_| {
            Error::new(
                format!("cannot tell what `{}` should hold", path.display()),
                "end its name in `.html`, `.svg`, `.gif` or `.cast`, or `.txt` for a lesson's \
                 speaker notes",
            )
        })
    }
}

/// The bytes of the file. An SVG shows only the first frame.
pub fn render(screencast: &Screencast, format: Format, options: Options) -> Result<Vec<u8>> {
    let palette = options.palette();
    match format {
        Format::Html => Ok(html::page(screencast, palette, options.notes).into_bytes()),
        Format::Svg => Ok(svg::first_frame(screencast, palette).into_bytes()),
        Format::Cast => Ok(cast::recording(screencast).into_bytes()),
        Format::Gif => gif::animation(screencast, palette).map_err(|cause| {
            Error::new(
                format!("cannot make the GIF: {cause}"),
                "use a smaller `--size`",
            )
        }),
        // Notes are text from the lesson itself, so nothing is drawn for them.
        Format::Notes => Err(Error::own_bug()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_extension_names_the_format_in_any_case() {
        let format_of = |name: &str| Format::of(Path::new(name)).ok();
        assert_eq!(format_of("talk.HTM"), Some(Format::Html));
        assert_eq!(format_of("talk.Gif"), Some(Format::Gif));
        assert_eq!(format_of("talk.txt"), Some(Format::Notes));
        assert_eq!(format_of("talk.notes"), None);
        assert_eq!(format_of("talk"), None);
    }
}
