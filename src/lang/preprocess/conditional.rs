//! Conditional inclusion: follows which branch of each `#if` is the one that counts.

use strum::EnumString;

use super::error::{PreprocessError, PreprocessResult};
use super::{Directive, Preprocessor};
use crate::lang::cause::ErrorCause;
use crate::source::Span;

#[derive(Clone, Copy, PartialEq, EnumString)]
#[strum(serialize_all = "lowercase")]
pub enum ConditionalDirective {
    If,
    Ifdef,
    Ifndef,
    Elif,
    Elifdef,
    Elifndef,
    Else,
    Endif,
}

/// An `#if` whose `#endif` is still to come.
pub struct IfSection {
    pub span: Span,
    state: SectionState,
}

#[derive(Clone, Copy, PartialEq)]
enum SectionState {
    /// No condition has held yet.
    Searching,
    /// The current branch is the one that counts.
    Active,
    /// An earlier branch counted, or the whole section lies in one that does not.
    Finished,
}

impl IfSection {
    pub fn is_active(&self) -> bool {
        self.state == SectionState::Active
    }
}

impl Preprocessor {
    /// if-section = ("#if" | "#ifdef" | "#ifndef") group ("#elif" group)* ("#else" group)? "#endif"
    pub(super) fn conditional_directive(
        &mut self,
        kind: ConditionalDirective,
        directive: Directive,
        sections: &mut Vec<IfSection>,
    ) -> PreprocessResult<()> {
        use ConditionalDirective::*;
        let span = directive.name.span;
        if matches!(kind, If | Ifdef | Ifndef) {
            let state = if sections.last().is_none_or(IfSection::is_active) {
                SectionState::Searching
            } else {
                SectionState::Finished
            };
            sections.push(IfSection { span, state });
        }
        let Some(section) = sections.last_mut() else {
            return Err(PreprocessError::UnmatchedDirective(directive.name.text.clone()).at(span));
        };
        if kind == Endif {
            sections.pop();
        } else if section.state != SectionState::Searching {
            section.state = SectionState::Finished;
        } else if self.branch_is_taken(kind, directive)? {
            section.state = SectionState::Active;
        }
        Ok(())
    }

    fn branch_is_taken(
        &mut self,
        kind: ConditionalDirective,
        directive: Directive,
    ) -> PreprocessResult<bool> {
        use ConditionalDirective::*;
        let operand = directive.operands.first();
        let is_defined = operand.is_some_and(|name| self.macros.contains_key(&name.text));
        match kind {
            If | Elif => self.condition(directive),
            Ifdef | Elifdef => Ok(is_defined),
            Ifndef | Elifndef => Ok(!is_defined),
            Else | Endif => Ok(true),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::lang::preprocess::tests::{errors, output};

    #[test]
    fn only_the_first_branch_that_holds_counts() {
        let text = "#if 0\na\n#elif 1\nb\n#elif 1\nc\n#else\nd\n#endif";
        assert_eq!(output(text), "b");
        assert_eq!(output("#ifdef A\na\n#elifndef A\nb\n#endif"), "b");
    }

    #[test]
    fn nothing_in_a_skipped_branch_is_obeyed_or_evaluated() {
        let text = "#if 0\n#error\n#if 1 / 0\n#else\na\n#endif\n#endif\nb";
        assert_eq!(output(text), "b");
    }

    #[test]
    fn each_if_needs_its_endif() {
        assert_eq!(errors("#if 1"), [PreprocessError::UnclosedIf]);
        let unmatched = PreprocessError::UnmatchedDirective("else".into());
        assert_eq!(errors("#else"), [unmatched]);
    }
}
