//! Reads a lesson's Markdown: a `#` title, a quoted question, and a `##` heading for each step.

use std::ops::Range;
use std::path::{Path, PathBuf};

use pulldown_cmark::{CodeBlockKind, Event, HeadingLevel, Parser, Tag};
use serde::de::DeserializeOwned;

use super::content::{Lesson, Step};
use super::mistake::FormatMistake;
use super::question::Choice;
use super::scene::Scene;
use crate::source::{Result, Sources};

/// What starts a quotation that is meant for the speaker.
pub const NOTES_PREFIX: &str = "Notes:";

/// A paragraph, a heading or another block of Markdown that is inside no other.
struct MarkdownBlock<'a> {
    kind: MarkdownKind,
    source: &'a str,
    /// Where it is in the file.
    bytes: Range<usize>,
}

/// What a block can mean to a lesson.
#[derive(Clone, Copy, PartialEq)]
enum MarkdownKind {
    Title,
    StepHeading,
    /// Text with a `---` right under it, which Markdown takes for a heading.
    UnderlinedText,
    Quotation,
    Scope,
    Exercise,
    TaskList,
    /// A `---`.
    Rule,
    Prose,
}

impl Lesson {
    /// `name` is the file's path, whose leading digits are the lesson's number.
    pub(super) fn parse(name: &str, text: &str, folder: Option<PathBuf>) -> Result<Lesson> {
        let mut sources = Sources::default();
        sources.add(name, text.into(), false);
        let (number, id) = number_and_id(Path::new(name));
        let mut lesson = Lesson {
            id,
            number,
            title: String::new(),
            question: String::new(),
            steps: Vec::new(),
            is_problem: false,
            folder,
            sources,
        };
        for block in top_level_blocks(text) {
            if let Err(mistake) = lesson.add(&block) {
                return Err(lesson.format_error(block.bytes_at_fault(&mistake), mistake));
            }
        }
        if lesson.title.is_empty() {
            return Err(lesson.format_error(0..0, FormatMistake::NoTitle));
        }
        if lesson.steps.is_empty() {
            return Err(lesson.format_error(0..0, FormatMistake::NoSteps));
        }
        Ok(lesson)
    }

    fn add(&mut self, block: &MarkdownBlock) -> Result<(), FormatMistake> {
        match (block.kind, self.steps.last_mut()) {
            (MarkdownKind::UnderlinedText, _) => return Err(FormatMistake::RuleUnderText),
            (MarkdownKind::StepHeading, _) => self.start_step(block),
            (_, Some(step)) => step.add(block)?,
            (MarkdownKind::Title, None) => self.title = block.heading(),
            (MarkdownKind::Quotation, None) => self.question = block.quoted_text(),
            // Anything else before the first step is not shown.
            (_, None) => {}
        }
        Ok(())
    }

    fn start_step(&mut self, heading: &MarkdownBlock) {
        // A step with no `scope` block keeps the picture.
        let scene = match self.steps.last() {
            Some(before) => before.scene.after_answer(),
            None => Scene::default(),
        };
        self.steps.push(Step {
            title: heading.heading(),
            scene,
            heading: heading.bytes.clone(),
            ..Step::default()
        });
    }
}

impl Step {
    fn add(&mut self, block: &MarkdownBlock) -> Result<(), FormatMistake> {
        match block.kind {
            MarkdownKind::Scope => {
                let scene: Scene = block.toml().map_err(FormatMistake::BadScopeBlock)?;
                if scene
                    .knob
                    .as_ref()
                    .is_some_and(|knob| knob.values.is_empty())
                {
                    return Err(FormatMistake::EmptyKnob);
                }
                self.scene = scene.inheriting_from(&self.scene);
            }
            MarkdownKind::Exercise => {
                self.exercise = Some(block.toml().map_err(FormatMistake::BadExerciseBlock)?);
            }
            MarkdownKind::TaskList => {
                let choices = Choice::from_task_list(block.source);
                self.choices = choices.ok_or(FormatMistake::NotOneRightChoice)?;
            }
            MarkdownKind::Rule => {
                self.reveal.get_or_insert_default();
            }
            MarkdownKind::Quotation => match block.quoted_text().strip_prefix(NOTES_PREFIX) {
                Some(notes) => self.notes += notes.trim(),
                None => self.add_prose(block),
            },
            _ => self.add_prose(block),
        }
        Ok(())
    }

    fn add_prose(&mut self, block: &MarkdownBlock) {
        let text = self.reveal.as_mut().unwrap_or(&mut self.text);
        *text += block.source.trim_end();
        *text += "\n\n";
    }
}

impl MarkdownBlock<'_> {
    fn heading(&self) -> String {
        let first_line = self.source.lines().next().unwrap_or("");
        first_line.trim_matches(['#', ' ']).into()
    }

    /// A quotation's words, on one line.
    fn quoted_text(&self) -> String {
        let lines = self.source.lines();
        let lines: Vec<&str> = lines
            .map(|line| line.trim_start_matches('>').trim())
            .collect();
        lines.join(" ")
    }

    /// Reads what is between a code block's fences.
    fn toml<T: DeserializeOwned>(&self) -> Result<T, toml::de::Error> {
        toml::from_str(self.between_fences())
    }

    fn between_fences(&self) -> &str {
        let inside = &self.source[self.opening_fence_length()..];
        inside.trim_end().trim_end_matches(['`', '~'])
    }

    fn opening_fence_length(&self) -> usize {
        let line_end = self.source.find('\n');
        line_end.map_or(self.source.len(), |end| end + 1)
    }

    /// The whole block, unless the TOML parser can point inside it.
    fn bytes_at_fault(&self, mistake: &FormatMistake) -> Range<usize> {
        match mistake {
            FormatMistake::BadScopeBlock(error) | FormatMistake::BadExerciseBlock(error) => {
                let toml_start = self.bytes.start + self.opening_fence_length();
                let inside = error.span().unwrap_or(0..0);
                toml_start + inside.start..toml_start + inside.end
            }
            _ => self.bytes.clone(),
        }
    }
}

/// The bytes of a lesson's text that hold the TOML of each exercise.
pub(super) fn exercise_blocks(text: &str) -> Vec<Range<usize>> {
    let mut blocks = Vec::new();
    for block in top_level_blocks(text) {
        if block.kind == MarkdownKind::Exercise {
            let start = block.bytes.start + block.opening_fence_length();
            blocks.push(start..start + block.between_fences().len());
        }
    }
    blocks
}

/// `03-divergence.md` has the number 3 and the id `divergence`. A name with no digits has the number 0.
fn number_and_id(path: &Path) -> (usize, String) {
    let stem = path.file_stem().unwrap_or_default().to_string_lossy();
    let digit_count = stem.chars().take_while(char::is_ascii_digit).count();
    let (digits, rest) = stem.split_at(digit_count);
    let words = rest.trim_start_matches(['-', '_', ' ']);
    let id = if words.is_empty() { &stem } else { words };
    (digits.parse().unwrap_or(0), id.into())
}

fn top_level_blocks(text: &str) -> Vec<MarkdownBlock<'_>> {
    let mut blocks = Vec::new();
    let mut depth = 0;
    for (event, bytes) in Parser::new(text).into_offset_iter() {
        if depth == 0 {
            let source = &text[bytes.clone()];
            if let Some(kind) = kind_of_block(&event, source) {
                blocks.push(MarkdownBlock {
                    kind,
                    source,
                    bytes,
                });
            }
        }
        match event {
            Event::Start(_) => depth += 1,
            Event::End(_) => depth -= 1,
            _ => {}
        }
    }
    blocks
}

/// `None` for an event that starts no block.
fn kind_of_block(event: &Event, source: &str) -> Option<MarkdownKind> {
    let tag = match event {
        Event::Start(tag) => tag,
        Event::Rule => return Some(MarkdownKind::Rule),
        _ => return None,
    };
    Some(match tag {
        Tag::Heading { level, .. } => match level {
            HeadingLevel::H1 => MarkdownKind::Title,
            HeadingLevel::H2 if source.starts_with('#') => MarkdownKind::StepHeading,
            HeadingLevel::H2 => MarkdownKind::UnderlinedText,
            _ => MarkdownKind::Prose,
        },
        Tag::CodeBlock(CodeBlockKind::Fenced(language)) => match &**language {
            "scope" => MarkdownKind::Scope,
            "exercise" => MarkdownKind::Exercise,
            _ => MarkdownKind::Prose,
        },
        Tag::BlockQuote(_) => MarkdownKind::Quotation,
        Tag::List(None) if starts_with_check_box(source) => MarkdownKind::TaskList,
        _ => MarkdownKind::Prose,
    })
}

/// Whether a list starts as `- [ ]` or `* [x]` does.
fn starts_with_check_box(list: &str) -> bool {
    matches!(list.as_bytes(), [_, b' ', b'[', _, b']', ..])
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(text: &str) -> Lesson {
        Lesson::parse("t.md", text, None).unwrap()
    }

    /// The error's message, and the text that it points at.
    fn refusal(text: &str) -> (String, String) {
        let error = Lesson::parse("t.md", text, None).err().unwrap();
        let diagnostic = &error.diagnostics[0];
        let at = error.sources.quote(diagnostic.span.unwrap());
        (diagnostic.message.clone(), at)
    }

    #[test]
    fn a_files_name_gives_the_number_and_the_id() {
        let of = |name: &str| number_and_id(Path::new(name));
        assert_eq!(of("course/03-odd-and-even.md"), (3, "odd-and-even".into()));
        assert_eq!(of("intro.md"), (0, "intro".into()));
        assert_eq!(of("7.md"), (7, "7".into()));
    }

    #[test]
    fn a_step_is_split_into_its_text_its_reveal_and_its_notes() {
        let lesson = parse("# T\n> Why\n> so?\n## S\nAsk.\n\n---\n\nTell.\n\n> Notes: Wait.\n");
        let step = &lesson.steps[0];
        assert_eq!(lesson.question, "Why so?");
        assert_eq!(step.text, "Ask.\n\n");
        assert_eq!(step.reveal.as_deref(), Some("Tell.\n\n"));
        assert_eq!(step.notes, "Wait.");
    }

    #[test]
    fn a_step_with_no_scope_block_opens_where_the_last_answer_was_shown() {
        let lesson =
            parse("# T\n## A\n```scope\nat = 'a'\nreveal = 'b'\npredict = 'lanes'\n```\n## B\n");
        let scene = &lesson.steps[1].scene;
        assert_eq!(scene.at.as_deref(), Some("b"));
        assert_eq!(scene.predict, None);
    }

    #[test]
    fn a_mistake_in_toml_points_into_its_block() {
        let (message, at) = refusal("# T\n## S\n```scope\nlane = 1\nkernal = 'a.cl'\n```\n");
        assert!(message.starts_with("unknown field `kernal`"));
        assert_eq!(at, "kernal");
    }

    #[test]
    fn a_rule_that_touches_its_text_is_refused() {
        let (message, at) = refusal("# T\n## S\nAsk.\n---\nTell.\n");
        assert_eq!(message, FormatMistake::RuleUnderText.to_string());
        assert_eq!(at, "Ask. ---");
    }
}
