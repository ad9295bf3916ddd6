//! One sentence on the chosen lane: its values, and why it is idle.

use ratatui::text::{Line, Span};

use super::View;
use crate::analysis::idle::why;
use crate::trace::{Ending, LaneState};
use crate::tui::{text, theme};

pub fn height(view: &View) -> usize {
    if view.width < 70 { 2 } else { 1 }
}

pub fn lines(view: &View) -> Vec<Line<'static>> {
    let (cursor, lane) = (view.cursor, view.scope.lane);
    let (doing, cause) = match cursor.lane(lane) {
        LaneState::Running => cursor
            .step()
            .map(|step| cursor.site(step.site))
            .map_or_else(Default::default, |site| {
                (format!("runs line {}", site.line), site.text.as_str())
            }),
        LaneState::Idle(idle) => (why(cursor, idle), cursor.site(idle.cause).text.as_str()),
        LaneState::Ended if cursor.block().ending == Ending::Finished => {
            ("has finished".into(), "")
        }
        LaneState::Absent => ("has no thread, and stays off".into(), ""),
        LaneState::Ended | LaneState::Unknown => ("is not recorded here".into(), ""),
    };
    let doing = text::with_code(&doing, theme::PLAIN);
    let mut spans = vec![
        Span::styled(format!("lane {lane}"), theme::BOLD),
        text::dim(" · "),
    ];
    let mut room = (view.width * height(view)).saturating_sub(
        8 * (height(view) - 1) + spans.iter().chain(&doing).map(Span::width).sum::<usize>(),
    );
    // Where not all fit, those that the statement names come first, and then the newest.
    let mut values: Vec<_> = cursor.values(lane).into_iter().enumerate().collect();
    values.sort_by_key(|(order, (variable, _))| {
        (
            !cause
                .split(|c: char| !c.is_alphanumeric() && c != '_')
                .any(|word| word == variable.name),
            !order,
        )
    });
    let mut shown: Vec<(usize, String)> = values
        .into_iter()
        .map(|(order, (variable, bits))| {
            (
                order,
                format!("{} = {}", variable.name, variable.number.show(bits)),
            )
        })
        .collect();
    shown.retain(|(_, value)| {
        room.checked_sub(value.len() + 3)
            .map(|left| room = left)
            .is_some()
    });
    shown.sort();
    spans.extend(shown.into_iter().flat_map(|(_, value)| {
        [
            Span::raw(crate::source::printable(&value)),
            text::dim(" · "),
        ]
    }));
    spans.extend(doing);
    if height(view) > 1 {
        text::wrap(spans, view.width)
    } else {
        vec![text::fit(spans, view.width).into()]
    }
}
