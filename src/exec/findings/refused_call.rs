//! `ignored-error`, and `wrong-memory` in a call's arguments: a call that its API refuses.

use std::sync::Arc;

use super::{Explained, ProgramFault, error};
use crate::exec::site::Site;
use crate::trace::{Kind, Severity};

/// Why an API refuses a call. Each API has an enum of these.
pub trait Refusal: Send {
    /// The API's name for the error, such as `cudaErrorInvalidValue`.
    fn error_name(&self) -> &'static str;

    /// Whether the call was given memory of the wrong side, or memory that has been freed.
    fn is_about_wrong_memory(&self) -> bool;

    fn words(&self) -> RefusalWords;
}

pub struct RefusalWords {
    pub reason: String,
    pub fix: String,
    /// Other places that it concerns, each with a few words.
    pub labels: Vec<(Site, String)>,
}

pub struct RefusedCall {
    pub site: Site,
    /// "`cudaMemcpy`", or "the launch of `add`".
    pub what: String,
    pub refusal: Box<dyn Refusal>,
    /// The program has seen the error, or may have.
    pub is_read: bool,
    /// How the program's API learns of such an error.
    pub how_to_check: &'static str,
}

impl ProgramFault for RefusedCall {
    fn repeats(&self, earlier: &Self) -> bool {
        Arc::ptr_eq(&self.site, &earlier.site)
            && self.refusal.error_name() == earlier.refusal.error_name()
    }

    fn explain(&self) -> Explained {
        let RefusalWords {
            reason,
            fix,
            labels,
        } = self.refusal.words();
        let what = &self.what;
        let name = self.refusal.error_name();
        let is_wrong_memory = self.refusal.is_about_wrong_memory();
        // A program may well try a call to see whether it works.
        if self.is_read && !is_wrong_memory {
            return Explained::Note(format!(
                "{what}{} gave `{name}`: {reason}.",
                self.site.on_line()
            ));
        }
        let kind = if is_wrong_memory {
            Kind::WrongMemory
        } else {
            Kind::IgnoredError
        };
        let mut finding = error(kind, format!("{what} fails: {reason}"), fix);
        if self.is_read {
            finding.severity = Severity::Warning;
            self.site
                .label(&mut finding, format!("this gives `{name}`"));
        } else {
            self.site.label(
                &mut finding,
                format!("this gives `{name}`, and nothing reads that"),
            );
            finding.notes.push(format!(
                "a failed call does nothing and says nothing: {}",
                self.how_to_check
            ));
        }
        for (site, text) in labels {
            site.label(&mut finding, text);
        }
        Explained::Finding(finding)
    }
}
