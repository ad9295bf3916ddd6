//! Reads a lesson's Markdown: a `#` title, a quoted question, and a `##` heading for each step.

use std::ops::Range;
use std::path::PathBuf;

use pulldown_cmark::{CodeBlockKind, Event, HeadingLevel, Parser, Tag};

use super::question::Choice;
use super::{Lesson, Scene, Step, error_in};
use crate::source::{Result, Sources};

impl Lesson {
    /// `name` is the file's path, whose leading digits are the lesson's number.
    pub(super) fn parse(name: &str, text: &str, folder: Option<PathBuf>) -> Result<Lesson> {
        let mut sources = Sources::default();
        sources.add(name, text.into(), false);
        let stem = std::path::Path::new(name)
            .file_stem()
            .unwrap_or_default()
            .to_string_lossy();
        let id = stem.trim_start_matches(|c: char| c.is_ascii_digit());
        let mut lesson = Lesson {
            number: stem[..stem.len() - id.len()].parse().unwrap_or(0),
            id: Some(id.trim_start_matches(['-', '_', ' ']))
                .filter(|id| !id.is_empty())
                .unwrap_or(&stem)
                .into(),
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

    fn add(&mut self, tag: Option<Tag>, source: &str, place: Range<usize>) -> Result<()> {
        let heading = || {
            source
                .lines()
                .next()
                .unwrap_or("")
                .trim_matches(['#', ' '])
                .to_string()
        };
        let quoted = || {
            source
                .lines()
                .map(|line| line.trim_start_matches('>').trim())
                .collect::<Vec<_>>()
                .join(" ")
        };
        match (tag, self.steps.last_mut()) {
            (
                Some(Tag::Heading {
                    level: HeadingLevel::H1,
                    ..
                }),
                None,
            ) => self.title = heading(),
            (Some(Tag::BlockQuote(_)), None) => self.question = quoted(),
            (
                Some(Tag::Heading {
                    level: HeadingLevel::H2,
                    ..
                }),
                last,
            ) if source.starts_with('#') => {
                // A step without a `scope` block keeps the picture.
                let scene = last.map(|last| last.scene.settled()).unwrap_or_default();
                self.steps.push(Step {
                    title: heading(),
                    scene,
                    heading: place,
                    ..Step::default()
                });
            }
            (
                Some(Tag::Heading {
                    level: HeadingLevel::H2,
                    ..
                }),
                _,
            ) => {
                return Err(error_in(
                    &self.sources,
                    place,
                    "a `---` right under text makes it a heading",
                    "leave an empty line above the `---`",
                ));
            }
            (Some(Tag::CodeBlock(CodeBlockKind::Fenced(language))), Some(step))
                if &*language == "scope" =>
            {
                let scene: Scene = block(
                    &self.sources,
                    source,
                    &place,
                    "a `scope` block holds lines such as `kernel = \"diverge.cl\"` and `show = [\"source\"]`",
                )?;
                if scene
                    .knob
                    .as_ref()
                    .is_some_and(|knob| knob.values.is_empty())
                {
                    return Err(error_in(
                        &self.sources,
                        place,
                        "this knob has no values",
                        "list some, as in `values = [1, 2, 4]`",
                    ));
                }
                step.scene = scene.after(&step.scene);
            }
            (Some(Tag::CodeBlock(CodeBlockKind::Fenced(language))), Some(step))
                if &*language == "exercise" =>
            {
                step.exercise = Some(block(
                    &self.sources,
                    source,
                    &place,
                    "an `exercise` block holds lines such as `starter = \"mine.cl\"` and `outputs = [\"y\"]`",
                )?);
            }
            (Some(Tag::BlockQuote(_)), Some(step)) if quoted().starts_with("Notes:") => {
                step.notes += quoted()["Notes:".len()..].trim()
            }
            (Some(Tag::List(None)), Some(step))
                if source.get(1..3) == Some(" [") && source.get(4..5) == Some("]") =>
            {
                step.choices = Choice::list(source).ok_or_else(|| {
                    error_in(
                        &self.sources,
                        place,
                        "exactly one choice must be right",
                        "write it as `- [x] text`, and the others as `- [ ] text (why not)`",
                    )
                })?;
            }
            (None, Some(step)) => step.reveal = Some(step.reveal.take().unwrap_or_default()),
            (_, Some(step)) => {
                *step.reveal.as_mut().unwrap_or(&mut step.text) +=
                    &format!("{}\n\n", source.trim_end())
            }
            (_, None) => {}
        }
        Ok(())
    }
}

/// The TOML inside a fenced block.
fn block<T: serde::de::DeserializeOwned>(
    sources: &Sources,
    source: &str,
    place: &Range<usize>,
    remedy: &str,
) -> Result<T> {
    let start = source.find('\n').map_or(source.len(), |end| end + 1);
    toml::from_str(source[start..].trim_end().trim_end_matches(['`', '~'])).map_err(|error| {
        let (inside, offset) = (error.span().unwrap_or(0..0), place.start + start);
        error_in(
            sources,
            offset + inside.start..offset + inside.end,
            error.message(),
            remedy,
        )
    })
}

/// `None` stands for a `---`.
fn top_level_blocks(text: &str) -> impl Iterator<Item = (Option<Tag<'_>>, Range<usize>)> {
    let mut depth = 0;
    Parser::new(text)
        .into_offset_iter()
        .filter_map(move |(event, place)| {
            depth += i32::from(matches!(event, Event::Start(_)))
                - i32::from(matches!(event, Event::End(_)));
            match event {
                Event::Start(tag) if depth == 1 => Some((Some(tag), place)),
                Event::Rule if depth == 0 => Some((None, place)),
                _ => None,
            }
        })
}
