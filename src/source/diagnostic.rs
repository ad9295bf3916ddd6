//! Messages that name a cause and a remedy, with a caret where there is a place to point at.

use std::fmt;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};

use super::{Sources, Span, printable, printable_lines};

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Clone, Debug, PartialEq)]
pub struct Diagnostic {
    pub message: String,
    pub span: Option<Span>,
    pub help: Vec<String>,
    pub is_warning: bool,
}

impl Diagnostic {
    pub fn new(message: impl Into<String>) -> Self {
        Diagnostic {
            message: message.into(),
            span: None,
            help: Vec::new(),
            is_warning: false,
        }
    }

    pub fn at(span: Span, message: impl Into<String>) -> Self {
        Diagnostic {
            span: Some(span),
            ..Self::new(message)
        }
    }

    pub fn help(mut self, help: impl Into<String>) -> Self {
        self.help.push(help.into());
        self
    }

    pub fn warning(self) -> Self {
        Diagnostic {
            is_warning: true,
            ..self
        }
    }

    pub fn render(&self, sources: &Sources, colour: bool) -> String {
        let level = if self.is_warning {
            Level::WARNING
        } else {
            Level::ERROR
        };
        let mut group = Group::with_title(level.primary_title(printable(&self.message)));
        if let Some(span) = self.span.filter(|&span| !sources.is_built_in(span)) {
            let file = sources.file(span.file);
            let start = span.start as usize;
            let line_end = file.text[start..]
                .find('\n')
                .map_or(file.text.len(), |length| start + length);
            let caret = AnnotationKind::Primary.span(start..line_end.min(span.end as usize));
            group = group.element(
                Snippet::source(&file.text)
                    .path(printable(&file.name))
                    .annotation(caret),
            );
        }
        for help in &self.help {
            group = group.element(Level::HELP.message(printable_lines(help)));
        }
        render(group, colour)
    }
}

pub fn render(group: Group, colour: bool) -> String {
    let renderer = if colour {
        Renderer::styled()
    } else {
        Renderer::plain()
    };
    // The renderer replaces the ASCII controls in quoted source, but not the eight-bit ones.
    renderer
        .render(&[group])
        .replace(|c| ('\u{80}'..='\u{9F}').contains(&c), "\u{FFFD}")
}

/// Why something could not be done: one or more diagnostics, with the text that they point into.
#[derive(Clone, Debug)]
pub struct Error {
    pub diagnostics: Vec<Diagnostic>,
    pub sources: Sources,
    /// File 0 holds no kernel, and none could be made from it.
    pub is_pseudo_code: bool,
}

impl Error {
    pub fn new(cause: impl Into<String>, remedy: impl Into<String>) -> Self {
        Error::of(
            vec![Diagnostic::new(cause).help(remedy)],
            &Sources::default(),
        )
    }

    /// For what cannot happen, whatever the user does.
    pub fn own_bug() -> Self {
        Error::new(
            "warpscope has hit a bug of its own",
            "please report it, with the file that caused it",
        )
    }

    pub fn of(diagnostics: Vec<Diagnostic>, sources: &Sources) -> Self {
        Error {
            diagnostics,
            sources: sources.clone(),
            is_pseudo_code: false,
        }
    }

    pub fn render(&self, colour: bool) -> String {
        let rendered: Vec<_> = self
            .diagnostics
            .iter()
            .map(|each| each.render(&self.sources, colour))
            .collect();
        rendered.join("\n\n")
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.render(false))
    }
}

impl std::error::Error for Error {}
