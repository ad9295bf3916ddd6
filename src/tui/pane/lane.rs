//! One sentence on the chosen lane: its values, and why it is idle.

use ratatui::text::{Line, Span};

use super::View;
use crate::trace::{Cursor, Ending, Idle, LaneState, Reason};
use crate::tui::{text, theme};

pub fn line(view: &View) -> Line<'static> {
    let (cursor, lane) = (view.cursor, view.scope.lane);
    let (doing, cause) = match cursor.lane(lane) {
        LaneState::Running => cursor
            .step()
            .map(|step| cursor.site(step.site))
            .map_or_else(Default::default, |site| (format!("runs line {}", site.line), site.text.as_str())),
        LaneState::Idle(idle) => (why(cursor, idle), cursor.site(idle.cause).text.as_str()),
        LaneState::Ended if cursor.block().ending == Ending::Finished => ("has finished".into(), ""),
        LaneState::Absent => ("has no thread, and stays off".into(), ""),
        LaneState::Ended | LaneState::Unknown => ("is not recorded here".into(), ""),
    };
    let doing = text::with_code(&doing, theme::PLAIN);
    let mut spans = vec![Span::styled(format!("lane {lane}"), theme::BOLD), text::dim(" · ")];
    let mut room = view.width.saturating_sub(spans.iter().chain(&doing).map(Span::width).sum());
    // Where not all fit, those that the statement names come first, and then the newest.
    let mut values: Vec<_> = cursor.values(lane).into_iter().enumerate().collect();
    values.sort_by_key(|(order, (variable, _))| {
        (!cause.split(|c: char| !c.is_alphanumeric() && c != '_').any(|word| word == variable.name), !order)
    });
    let mut shown: Vec<(usize, String)> = values
        .into_iter()
        .map(|(order, (variable, bits))| (order, format!("{} = {}", variable.name, variable.number.show(bits))))
        .collect();
    shown.retain(|(_, value)| room.checked_sub(value.len() + 3).map(|left| room = left).is_some());
    shown.sort();
    spans.extend(
        shown.into_iter().flat_map(|(_, value)| [Span::raw(crate::source::printable(&value)), text::dim(" · ")]),
    );
    text::fit(spans.into_iter().chain(doing), view.width).into()
}

fn why(cursor: &Cursor, idle: Idle) -> String {
    let site = cursor.site(idle.cause);
    let (line, waits) = (site.line, if idle.at.is_some() { "waits" } else { "is done" });
    let test = if site.text.chars().count() > 28 { "the test".into() } else { format!("`{}`", site.text) };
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
