//! `warpscope export`: writes a kernel's run or a lesson as a page, a picture or an animation.

use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

use super::Command;
use crate::cli::options::KernelOptions;
use crate::cli::overwrite::OutputKind;
use crate::cli::{Status, output};
use crate::engine::Opened;
use crate::export::{self, Format};
use crate::lesson::{Course, Lesson};
use crate::picture::Colouring;
use crate::source::{Error, Result, printable, write_whole};
use crate::tui::{Handout, Screencast, ScreencastOptions, VIEWS};

const EXAMPLES: &str = "Examples:
  warpscope export divergence -o divergence.html
  warpscope export kernel.cu --view memory --frames 4 --light -o slide.svg";

const WIDTHS: RangeInclusive<u16> = 60..=300;
const HEIGHTS: RangeInclusive<u16> = 16..=100;

/// Write a kernel's run or a lesson as a web page, a picture or an animation
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// A kernel, a saved trace, or a lesson's number, name or file
    #[arg(value_name = "FILE|LESSON")]
    what: String,

    /// A .html page, a .svg picture, a .gif, a .cast for asciinema, or a .txt of a lesson's speaker notes
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,

    /// Columns and rows
    #[arg(long, value_name = "WxH", default_value = "80x24", value_parser = parse_size)]
    size: ScreenSize,

    /// The view of a kernel or trace
    #[arg(long, default_value = VIEWS[0].0, value_parser = VIEWS.map(|(name, _)| name))]
    view: String,

    /// The warp of a kernel or trace
    #[arg(long, value_name = "N", default_value_t = 0)]
    warp: usize,

    /// What the data view's colours tell: value, block, warp, touches or difference
    #[arg(long, value_name = "BY", visible_alias = "color")]
    colour: Option<Colouring>,

    /// The cell that the data view picks, as in 'c[17][41]'. The block that writes it is the one that plays
    #[arg(long)]
    cell: Option<String>,

    /// Which of its launches, from 1
    #[arg(long, value_name = "N", default_value_t = 1)]
    nth_launch: usize,

    /// The frames to keep, from 1, as 5 or 5-12. An SVG shows the first [default: all, or for an SVG the middle one]
    #[arg(long, value_name = "N[-M]", value_parser = parse_frames)]
    frames: Option<RangeInclusive<usize>>,

    /// Dark text on white
    #[arg(long)]
    light: bool,

    /// Print a lesson's speaker notes under the picture of a page
    #[arg(long)]
    notes: bool,

    /// Show a lesson's kernels in CUDA
    #[arg(long)]
    cuda: bool,

    #[command(flatten)]
    kernel: KernelOptions,
}

impl Command for Arguments {
    const NAME: &str = "export";

    fn run(self) -> Result<Status> {
        let format = Format::of(&self.output)?;
        kind_of(format).check(&self.output)?;
        let bytes = if self.names_a_lesson() {
            self.export_lesson(format)?
        } else {
            self.export_kernel(format)?
        };
        write_whole(&self.output, &bytes)?;
        Ok(Status::Success)
    }
}

impl Arguments {
    fn path(&self) -> &Path {
        Path::new(&self.what)
    }

    /// A lesson is a Markdown file, or a bare name or number that no file has.
    fn names_a_lesson(&self) -> bool {
        match self.path().extension() {
            Some(extension) => extension.eq_ignore_ascii_case("md"),
            None => !self.path().is_file() && self.what != "-",
        }
    }

    fn export_lesson(&self, format: Format) -> Result<Vec<u8>> {
        let (course, index) = Course::find(&self.what)?;
        if course.is_folder_of_several() {
            return Err(Error::new(
                format!("`{}` holds several lessons", self.what),
                "name one lesson's own file",
            ));
        }
        if format == Format::Notes {
            return Ok(speaker_notes(&course.lessons[index]).into_bytes());
        }
        // Some of a lesson's frames are no lesson, so those are shown as the terminal draws them.
        if format == Format::Html && self.frames.is_none() {
            let size = (self.size.width, self.size.height).into();
            let handout = Handout::of(course.lessons[index].clone(), size, self.cuda)?;
            return Ok(export::lesson_page(&handout, self.options()).into_bytes());
        }
        let screencast = Screencast::of_lesson(course, index, &self.screencast_options())?;
        self.render(screencast, format)
    }

    fn export_kernel(&self, format: Format) -> Result<Vec<u8>> {
        if format == Format::Notes {
            return Err(Error::new(
                "only a lesson has speaker notes",
                "print a kernel's lanes with `warpscope trace`",
            ));
        }
        let screencast = match self.kernel.open(self.path())? {
            Opened::Kernel(job) => {
                let trace = job.explore(0)?;
                Screencast::of_trace(Some(*job), trace, &self.screencast_options())?
            }
            Opened::Trace(trace) => Screencast::of_trace(None, *trace, &self.screencast_options())?,
        };
        self.render(screencast, format)
    }

    fn screencast_options(&self) -> ScreencastOptions {
        let view = VIEWS.iter().position(|(name, _)| *name == self.view);
        ScreencastOptions {
            width: self.size.width,
            height: self.size.height,
            view: view.unwrap_or(0),
            warp: self.warp,
            launch: self.nth_launch.saturating_sub(1),
            cuda: self.cuda,
            colouring: self.colour,
            cell: self.cell.clone(),
        }
    }

    fn render(&self, mut screencast: Screencast, format: Format) -> Result<Vec<u8>> {
        let frame_count = screencast.frames.len();
        let (first, last) = self.chosen_frames(frame_count, format).into_inner();
        if first > frame_count {
            return Err(Error::new(
                format!("there is no frame {first}"),
                format!("the frames are numbered from 1 to {frame_count}"),
            ));
        }
        screencast.frames.truncate(last);
        screencast.frames.drain(..first - 1);
        if screencast.is_cut {
            output::note(&format!("only the first {frame_count} frames were drawn"));
        }
        export::render(&screencast, format, self.options())
    }

    fn options(&self) -> export::Options {
        export::Options {
            light: self.light,
            notes: self.notes,
        }
    }

    /// The frames to keep, numbered from 1.
    fn chosen_frames(&self, frame_count: usize, format: Format) -> RangeInclusive<usize> {
        if let Some(frames) = &self.frames {
            return frames.clone();
        }
        // An SVG shows only the first frame that is kept, and the middle of a run tells more than its start.
        if format == Format::Svg {
            return frame_count.div_ceil(2)..=frame_count;
        }
        1..=frame_count
    }
}

fn kind_of(format: Format) -> OutputKind {
    match format {
        Format::Html => OutputKind::Page,
        Format::Svg => OutputKind::Svg,
        Format::Gif => OutputKind::Gif,
        Format::Cast => OutputKind::Cast,
        Format::Notes => OutputKind::SpeakerNotes,
    }
}

fn speaker_notes(lesson: &Lesson) -> String {
    let mut text = format!("{}\n", printable(&lesson.title));
    for (number, step) in (1..).zip(&lesson.steps) {
        let entry = format!("{number}. {}\n{}", step.title, step.notes);
        text.push('\n');
        for line in entry.trim_end().lines() {
            text += &format!("{}\n", printable(line));
        }
    }
    text
}

/// In characters.
#[derive(Clone, Copy, Debug, PartialEq)]
struct ScreenSize {
    width: u16,
    height: u16,
}

fn parse_size(text: &str) -> Result<ScreenSize, &'static str> {
    let remedy = "write a size from 60x16 to 300x100";
    let (width, height) = text.split_once(['x', 'X', ',']).ok_or(remedy)?;
    let width = width.parse().map_err(|_| remedy)?;
    let height = height.parse().map_err(|_| remedy)?;
    if !WIDTHS.contains(&width) || !HEIGHTS.contains(&height) {
        return Err(remedy);
    }
    Ok(ScreenSize { width, height })
}

fn parse_frames(text: &str) -> Result<RangeInclusive<usize>, &'static str> {
    let remedy = "write a frame or a range from 1 on, such as 5 or 5-12";
    let (first, last) = text.split_once('-').unwrap_or((text, text));
    let first = first.parse().map_err(|_| remedy)?;
    let last = last.parse().map_err(|_| remedy)?;
    if first == 0 || first > last {
        return Err(remedy);
    }
    Ok(first..=last)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_size_lies_within_the_limits() {
        let size = ScreenSize {
            width: 60,
            height: 100,
        };
        assert_eq!(parse_size("60x100"), Ok(size));
        assert_eq!(parse_size("60,100"), Ok(size));
        for text in ["59x24", "80x101", "80", "80x"] {
            assert!(parse_size(text).is_err(), "{text}");
        }
    }

    #[test]
    fn frames_count_from_one() {
        assert_eq!(parse_frames("5"), Ok(5..=5));
        assert_eq!(parse_frames("5-12"), Ok(5..=12));
        for text in ["0", "0-3", "4-3", "3-"] {
            assert!(parse_frames(text).is_err(), "{text}");
        }
    }
}
