//! Why a lane is idle, in words.

use crate::trace::{Cursor, Idle, Reason};

/// A longer condition is called "the test", to keep the sentence on one line.
const MAX_QUOTED_CHARS: usize = 28;

/// The rest of a sentence whose subject is the lane, such as "waits because `i < n` was false on line 4".
pub fn why(cursor: &Cursor, idle: Idle) -> String {
    let site = cursor.site(idle.cause);
    let line = site.line;
    let is_done = idle.at.is_none();
    let waits = if is_done { "is done" } else { "waits" };
    let test = if site.text.chars().count() > MAX_QUOTED_CHARS {
        "the test".into()
    } else {
        format!("`{}`", site.text)
    };
    match idle.reason {
        Reason::ConditionFalse => format!("{waits} because {test} was false on line {line}"),
        Reason::ConditionTrue => format!("{waits} because {test} was true on line {line}"),
        Reason::ShortCircuit => format!("skips a call that other lanes make on line {line}"),
        Reason::LeftLoop => format!("left the loop when {test} was false on line {line}"),
        Reason::OtherCase => format!("{waits} because it chose another case on line {line}"),
        Reason::Broke => format!("{waits} after the `break` on line {line}"),
        Reason::Continued => format!("waits for the next lap, after the `continue` on line {line}"),
        Reason::Returned => format!("{waits} after the `return` on line {line}"),
        Reason::Ahead if is_done => format!("is done: line {line} was its last"),
        Reason::Ahead => format!("has run line {line}, and waits for the other lanes"),
        Reason::Barrier => format!("waits for the block at the barrier on line {line}"),
        Reason::WarpSync => format!("waits for the lanes that line {line} names"),
        Reason::Polling => format!("spins on line {line} until memory changes"),
        Reason::Exited => format!("left the kernel at the `return` on line {line}"),
    }
}
