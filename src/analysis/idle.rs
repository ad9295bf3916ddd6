//! Why a lane is idle, in words.

use crate::trace::{Cursor, Idle, Reason};

pub fn why(cursor: &Cursor, idle: Idle) -> String {
    let site = cursor.site(idle.cause);
    let (line, waits) = (
        site.line,
        if idle.at.is_some() {
            "waits"
        } else {
            "is done"
        },
    );
    let test = if site.text.chars().count() > 28 {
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
        Reason::Ahead if idle.at.is_none() => format!("is done: line {line} was its last"),
        Reason::Ahead => format!("has run line {line}, and waits for the other lanes"),
        Reason::Barrier => format!("waits for the block at the barrier on line {line}"),
        Reason::WarpSync => format!("waits for the lanes that line {line} names"),
        Reason::Polling => format!("spins on line {line} until memory changes"),
        Reason::Exited => format!("left the kernel at the `return` on line {line}"),
    }
}
