//! The `// @label` comments in a lesson's kernel, and the moments of a run that they name.

use std::collections::HashMap;

use super::mistake::StepMistake;
use crate::trace::Cursor;

/// The line of each label.
pub struct Labels(HashMap<String, u32>);

impl Labels {
    /// Takes the labels out of `text`, so that learners do not see them.
    pub fn take_from(text: &mut String) -> Labels {
        let mut labels = HashMap::new();
        let mut lines = Vec::new();
        for (number, line) in (1..).zip(text.split('\n')) {
            if let Some((code, label)) = line.rsplit_once("// @") {
                labels.insert(label.trim().to_string(), number);
                lines.push(code.trim_end());
            } else {
                lines.push(line);
            }
        }
        *text = lines.join("\n");
        Labels(labels)
    }

    pub fn line(&self, label: &str) -> Result<u32, StepMistake> {
        let line = self.0.get(label).copied();
        line.ok_or_else(|| StepMistake::NoSuchLabel(label.into()))
    }

    /// A cursor on the same warp at a moment: `start`, `end`, `label`, or `label#2` for the second time there.
    /// `finish` is the end of the whole launch.
    pub fn seek(&self, cursor: &Cursor, moment: &str) -> Result<Cursor, StepMistake> {
        if moment == "finish" && !self.0.contains_key(moment) {
            return Ok(end_of_block(cursor));
        }
        let (label, visit) = moment.split_once('#').unwrap_or((moment, "1"));
        let position = match label {
            "start" => Some(0),
            "end" => Some(cursor.len()),
            _ => position_of_visit(cursor, self.line(label)?, visit),
        };
        let Some(position) = position else {
            return Err(StepMistake::MomentNeverComes {
                warp: cursor.warp(),
                moment: moment.into(),
            });
        };
        let mut there = cursor.clone();
        there.seek(position);
        Ok(there)
    }
}

/// The end of the warp that takes its block's last step.
fn end_of_block(cursor: &Cursor) -> Cursor {
    let block = cursor.block();
    let last_warp = block.steps.last().map_or(0, |step| step.warp as usize);
    let there = Cursor::new(
        cursor.trace.clone(),
        cursor.launch_index(),
        block.index,
        last_warp,
    );
    let mut there = there.unwrap_or_else(|| cursor.clone());
    there.seek(there.len());
    there
}

/// Where the cursor's warp starts a statement on `line` of the kernel's own file. `visit` is a number, from 1.
fn position_of_visit(cursor: &Cursor, line: u32, visit: &str) -> Option<usize> {
    let earlier_visits = visit.parse::<usize>().ok()?.checked_sub(1)?;
    let is_on_line = |&position: &usize| {
        let site = cursor.step_at(position).map(|step| cursor.site(step.site));
        site.is_some_and(|site| site.file == 0 && site.line == line)
    };
    (0..cursor.len()).filter(is_on_line).nth(earlier_visits)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn labels_are_taken_out_and_other_comments_stay() {
        let mut text = "a; // first\nb; // second // @here\n".to_string();
        let labels = Labels::take_from(&mut text);
        assert_eq!(text, "a; // first\nb; // second\n");
        assert_eq!(labels.line("here"), Ok(2));
        let unknown = StepMistake::NoSuchLabel("first".into());
        assert_eq!(labels.line("first"), Err(unknown));
    }
}
