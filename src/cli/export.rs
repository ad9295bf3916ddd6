//! `warpscope export`

use std::path::{Path, PathBuf};

use super::{KernelOptions, Status, output};
use crate::engine::Opened;
use crate::export::{self, Format, Options};
use crate::lesson::Course;
use crate::source::{Error, Result, write_whole};
use crate::tui::{Film, Framing, VIEWS};

#[derive(clap::Args)]
pub struct Arguments {
    /// A kernel, a saved trace, or a lesson's number, name or file
    #[arg(value_name = "FILE|LESSON")]
    what: String,
    /// A .html page, a .svg picture, a .gif, a .cast for asciinema, or a .txt of a lesson's speaker notes
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
    /// Columns and rows
    #[arg(long, value_name = "WxH", default_value = "80x24", value_parser = size)]
    size: (u16, u16),
    /// The view of a kernel or trace
    #[arg(long, default_value = VIEWS[0].0, value_parser = VIEWS.map(|(name, _)| name))]
    view: String,
    /// The warp of a kernel or trace
    #[arg(long, value_name = "N", default_value_t = 0)]
    warp: usize,
    /// Which of its launches, from 1
    #[arg(long, value_name = "N", default_value_t = 1)]
    nth_launch: usize,
    /// The frames to keep, from 1, as 5 or 5-12. An SVG shows the first [default: all, or for an SVG the middle one]
    #[arg(long, value_name = "N[-M]", value_parser = range)]
    frames: Option<(usize, usize)>,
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

fn size(text: &str) -> Result<(u16, u16), String> {
    let size = text
        .split_once(['x', 'X', ','])
        .and_then(|(width, height)| Some((width.parse().ok()?, height.parse().ok()?)));
    size.filter(|(width, height)| (60..=300).contains(width) && (16..=100).contains(height))
        .ok_or_else(|| "write a size from 60x16 to 300x100".into())
}

fn range(text: &str) -> Result<(usize, usize), String> {
    let (first, last) = text.split_once('-').unwrap_or((text, text));
    first
        .parse()
        .ok()
        .zip(last.parse().ok())
        .filter(|&(first, last)| 1 <= first && first <= last)
        .ok_or_else(|| "write a frame or a range from 1 on, such as 5 or 5-12".into())
}

pub fn run(arguments: Arguments) -> Result<Status> {
    let (format, path, (width, height)) = (
        Format::of(&arguments.output)?,
        Path::new(&arguments.what),
        arguments.size,
    );
    if path.canonicalize().is_ok_and(|path| {
        arguments
            .output
            .canonicalize()
            .is_ok_and(|output| output == path)
    }) {
        return Err(Error::new(
            "that would write over the file that is being exported",
            "give `-o` another name",
        ));
    }
    let framing = Framing {
        width,
        height,
        view: VIEWS
            .iter()
            .position(|(name, _)| *name == arguments.view)
            .unwrap_or(0),
        warp: arguments.warp,
        launch: arguments.nth_launch.saturating_sub(1),
        cuda: arguments.cuda,
    };
    let is_lesson = path
        .extension()
        .map_or(!path.is_file() && arguments.what != "-", |ending| {
            ending.eq_ignore_ascii_case("md")
        });
    let mut film = match (
        is_lesson
            .then(|| Course::find(&arguments.what))
            .transpose()?,
        format,
    ) {
        (Some((course, _)), _) if course.is_folder_of_several() => {
            return Err(Error::new(
                format!("`{}` holds several lessons", arguments.what),
                "name one lesson's own file",
            ));
        }
        (Some((course, lesson)), Format::Notes) => {
            let steps = course.lessons[lesson]
                .steps
                .iter()
                .zip(1..)
                .map(|(step, number)| {
                    format!("\n{number}. {}\n{}\n", step.title, step.notes)
                        .trim_end()
                        .to_string()
                        + "\n"
                });
            return write_whole(
                &arguments.output,
                format!(
                    "{}\n{}",
                    course.lessons[lesson].title,
                    steps.collect::<String>()
                )
                .as_bytes(),
            )
            .map(|()| Status::Fine);
        }
        (None, Format::Notes) => {
            return Err(Error::new(
                "only a lesson has speaker notes",
                "print a kernel's lanes with `warpscope trace`",
            ));
        }
        (Some((course, lesson)), _) => Film::of_lesson(course, lesson, framing)?,
        (None, _) => match arguments.kernel.open(path)? {
            Opened::Kernel(job) => job
                .explore(0)
                .and_then(|trace| Film::of_trace(Some(*job), trace, framing))?,
            Opened::Trace(trace) => Film::of_trace(None, *trace, framing)?,
        },
    };
    let count = film.frames.len();
    let (first, last) = arguments.frames.unwrap_or(if format == Format::Svg {
        (count.div_ceil(2), count)
    } else {
        (1, count)
    });
    if first > count {
        return Err(Error::new(
            format!("there is no frame {first}"),
            format!("the frames are numbered from 1 to {count}"),
        ));
    }
    film.frames = film.frames.drain(first - 1..last.min(count)).collect();
    if film.is_cut {
        output::message(&format!("note: only the first {count} frames were drawn"));
    }
    write_whole(
        &arguments.output,
        &export::render(
            &film,
            format,
            Options {
                light: arguments.light,
                notes: arguments.notes,
            },
        )?,
    )
    .map(|()| Status::Fine)
}
