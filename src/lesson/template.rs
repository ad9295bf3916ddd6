//! Replaces each `{{name}}` in a step's text by its figure.

use super::mistake::StepMistake;

/// `figure` is given each name with its words one space apart, since a name may be wrapped over lines.
pub fn fill(
    text: &str,
    figure: impl Fn(&str) -> Result<String, StepMistake>,
) -> Result<String, StepMistake> {
    let mut pieces = text.split("{{");
    let mut filled = pieces.next().unwrap_or("").to_string();
    for piece in pieces {
        let (name, rest) = piece.split_once("}}").ok_or(StepMistake::UnclosedFigure)?;
        let words: Vec<&str> = name.split_whitespace().collect();
        let starts_line = filled.is_empty() || filled.ends_with('\n');
        filled += &figure(&words.join(" "))?;
        // Markdown would take a line that starts with "4." or "4)" for a list.
        if starts_line && rest.starts_with(['.', ')']) {
            filled.push('\\');
        }
        filled += rest;
    }
    Ok(filled)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn filled(text: &str) -> Result<String, StepMistake> {
        fill(text, |name| Ok(format!("<{name}>")))
    }

    #[test]
    fn a_name_may_be_wrapped_over_lines() {
        assert_eq!(filled("on {{line\n@odd}}.").unwrap(), "on <line @odd>.");
    }

    #[test]
    fn a_figure_that_starts_a_line_does_not_start_a_list() {
        assert_eq!(filled("it is\n{{n}}. So").unwrap(), "it is\n<n>\\. So");
    }

    #[test]
    fn an_unclosed_figure_is_a_mistake() {
        let mistake = filled("{{a} {{b}}").unwrap_err();
        assert_eq!(mistake.to_string(), "a `{{` has no `}}`");
    }
}
