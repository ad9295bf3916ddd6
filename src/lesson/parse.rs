//! Reads a lesson's Markdown: a `#` title, a quoted question, and a `##` heading for each step.

use std::ops::Range;
use std::path::PathBuf;

use pulldown_cmark::{CodeBlockKind, Event, HeadingLevel, Parser, Tag};

use super::{Lesson, Pane, Scene, Step, error_in};
use crate::source::{Result, Sources};

impl Lesson {
    /// `name` is the file's path, whose leading digits are the lesson's number.
    pub(super) fn parse(name: &str, text: &str, folder: Option<PathBuf>) -> Result<Lesson> {
        let mut sources = Sources::default();
        sources.add(name, text.into(), false);
        let stem = std::path::Path::new(name).file_stem().unwrap_or_default().to_string_lossy();
        let id = stem.trim_start_matches(|c: char| c.is_ascii_digit());
        let mut lesson = Lesson {
            number: stem[..stem.len() - id.len()].parse().unwrap_or(0),
            id: Some(id.trim_start_matches(['-', '_', ' '])).filter(|id| !id.is_empty()).unwrap_or(&stem).into(),
            title: String::new(),
            question: String::new(),
            steps: Vec::new(),
            folder,
            sources,
        };
        for (tag, place) in top_level_blocks(text) {
            lesson.add(tag, &text[place.clone()], place)?;
        }
        match &lesson.steps[..] {
            _ if lesson.title.is_empty() => Err(error_in(
                &lesson.sources,
                0..0,
                "this lesson has no title",
                "start it with a line such as `# Divergence`",
            )),
            [] => Err(error_in(
                &lesson.sources,
                0..0,
                "this lesson has no steps",
                "start each with a line such as `## Both sides`",
            )),
            _ => Ok(lesson),
        }
    }

    fn add(&mut self, tag: Tag, source: &str, place: Range<usize>) -> Result<()> {
        let heading = || source.lines().next().unwrap_or("").trim_matches(['#', ' ']).to_string();
        match (tag, self.steps.last_mut()) {
            (Tag::Heading { level: HeadingLevel::H1, .. }, None) => self.title = heading(),
            (Tag::BlockQuote(_), None) => {
                self.question =
                    source.lines().map(|line| line.trim_start_matches('>').trim()).collect::<Vec<_>>().join(" ");
            }
            (Tag::Heading { level: HeadingLevel::H2, .. }, last) => {
                // A step without a `scope` block keeps the picture.
                let scene = last.map(|last| last.scene.clone()).unwrap_or_default();
                self.steps.push(Step { title: heading(), text: String::new(), scene, heading: place });
            }
            (Tag::CodeBlock(CodeBlockKind::Fenced(language)), Some(step)) if &*language == "scope" => {
                let start = source.find('\n').map_or(source.len(), |end| end + 1);
                let scene: Scene =
                    toml::from_str(source[start..].trim_end().trim_end_matches(['`', '~'])).map_err(|error| {
                        let (inside, offset) = (error.span().unwrap_or(0..0), place.start + start);
                        let remedy =
                            "a `scope` block holds lines such as `kernel = \"diverge.cl\"` and `show = [\"source\"]`";
                        error_in(&self.sources, offset + inside.start..offset + inside.end, error.message(), remedy)
                    })?;
                step.scene = scene.after(&step.scene);
            }
            (_, Some(step)) => step.text += &format!("{}\n\n", source.trim_end()),
            (_, None) => {}
        }
        Ok(())
    }
}

impl Scene {
    /// A step that names no kernel goes on with the last one's kernel, launch and machine.
    fn after(mut self, last: &Scene) -> Scene {
        if self.kernel.is_none() {
            self.kernel.clone_from(&last.kernel);
            self.launch = self.launch.or(last.launch.clone());
            self.arch = self.arch.or(last.arch.clone());
            self.warp_size = self.warp_size.or(last.warp_size);
        }
        if self.show.is_empty() {
            self.show = vec![Pane::Source, Pane::Timeline, Pane::Lane];
        }
        self
    }
}

fn top_level_blocks(text: &str) -> impl Iterator<Item = (Tag<'_>, Range<usize>)> {
    let mut depth = 0;
    Parser::new(text).into_offset_iter().filter_map(move |(event, place)| {
        depth += i32::from(matches!(event, Event::Start(_))) - i32::from(matches!(event, Event::End(_)));
        match event {
            Event::Start(tag) if depth == 1 => Some((tag, place)),
            _ => None,
        }
    })
}
