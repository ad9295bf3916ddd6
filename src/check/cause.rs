//! The questions that the facts of every fault can answer, and the explanation that they give in words.

use std::collections::BTreeSet;

use crate::sim::{LaunchContext, Pointer, ThreadPosition};
use crate::source::Span;
use crate::trace::{Kind, Severity};

/// The facts of one fault. Only [`Cause::explain`] makes words.
pub trait Cause {
    fn kind(&self) -> Kind;

    fn severity(&self) -> Severity {
        Severity::Error
    }

    /// The thread and the moment at which the scope shows the fault.
    fn position(&self) -> Option<ThreadPosition>;

    /// The lines of source that it involves, in order. By default that is the line of its position.
    fn lines(&self, context: &LaunchContext) -> Vec<u32> {
        let span = self.position().map(|thread| context.kernel.span(thread.pc));
        user_lines(context, span)
    }

    /// The place in memory that it concerns.
    fn pointer(&self) -> Option<Pointer> {
        None
    }

    /// Whether a real device that ran the kernel could hang or crash because of it.
    fn endangers_device(&self) -> bool {
        self.severity() == Severity::Error
    }

    fn explain(&self, context: &LaunchContext) -> Explanation;
}

/// The lines on which `spans` start, in order, but for those in text that warpscope wrote itself.
pub fn user_lines(context: &LaunchContext, spans: impl IntoIterator<Item = Span>) -> Vec<u32> {
    let sources = context.sources();
    let lines: BTreeSet<u32> = spans
        .into_iter()
        .filter(|&span| !sources.is_built_in(span))
        .map(|span| sources.line(span))
        .collect();
    lines.into_iter().collect()
}

/// A fault in a teacher's words.
pub struct Explanation {
    pub message: String,
    pub fix: String,
    /// A few words to stand under each piece of source.
    pub labels: Vec<(Span, String)>,
    pub notes: Vec<String>,
}

impl Explanation {
    pub fn new(message: impl Into<String>, fix: impl Into<String>) -> Explanation {
        Explanation {
            message: message.into(),
            fix: fix.into(),
            labels: Vec::new(),
            notes: Vec::new(),
        }
    }

    pub fn label(mut self, span: Span, text: impl Into<String>) -> Explanation {
        self.labels.push((span, text.into()));
        self
    }

    pub fn note(mut self, note: impl Into<String>) -> Explanation {
        self.notes.push(note.into());
        self
    }
}
