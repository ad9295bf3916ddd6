//! Shows estimates: of one kernel file, or of two with a verdict between them.

mod json;
mod text;

pub use json::to_json;
pub use text::to_text;

use crate::estimate::{Estimate, Verdict, verdict, words};

/// An estimate, and the file that it is of.
pub struct Named {
    pub file: String,
    pub estimate: Estimate,
}

/// Which of two is faster, and the same in words. They are called by whatever tells them apart.
fn compared(sides: [&Named; 2]) -> (Verdict, String) {
    let kernel = |side: &Named| match &side.estimate.launches[..] {
        [only] => only.kernel.clone(),
        _ => side.file.clone(),
    };
    let choices = [sides.map(|side| side.file.clone()), sides.map(kernel)];
    let names = match choices.into_iter().find(|[first, second]| first != second) {
        Some(names) => names.map(|name| format!("`{name}`")),
        None => ["the first".into(), "the second".into()],
    };
    let verdict = verdict(sides.map(|side| &side.estimate));
    (verdict, words::verdict(verdict, [&names[0], &names[1]]))
}
