//! One access: its lanes mapped to the sectors of global memory, or to the banks of shared memory.

use std::collections::BTreeMap;

use ratatui::text::{Line, Span};

use super::{Lines, View};
use crate::source::count;
use crate::trace::{Access, AccessKind, Array, BANK_BYTES, BANKS, SECTOR_BYTES, lanes};
use crate::tui::{text, theme};

/// Of the warp's latest statement that touched memory, the access that wasted most.
pub fn lines(view: &View, height: usize) -> Lines {
    let (cursor, arrays) = (view.cursor, &view.cursor.launch().arrays);
    let Some(latest) = cursor.accesses().next().filter(|_| cursor.has_detail()) else {
        return if cursor.has_detail() {
            vec![view.caption("memory: this warp has not touched any yet")]
        } else {
            view.not_recorded("memory")
        };
    };
    let traffic = |access: &Access| access.traffic(&arrays[access.array as usize]);
    let accesses = cursor.accesses().take_while(|access| access.step == latest.step).take(64);
    let access = accesses
        .max_by_key(|access| (traffic(access).excess(), arrays[access.array as usize].shared_offset.is_some()))
        .unwrap_or(latest);
    let (array, cost) = (&arrays[access.array as usize], traffic(access));
    let verb = match access.kind {
        AccessKind::Load => "reads",
        AccessKind::Store => "writes",
        AccessKind::Atomic => "updates",
    };
    let unit = if array.shared_offset.is_some() { "wavefront" } else { "sector" };
    let caption = vec![
        text::dim(format!("line {} {verb} ", cursor.site(cursor.block().steps[access.step as usize].site).line)),
        Span::styled(crate::source::printable(&array.name), theme::CODE),
        text::dim(" in "),
        Span::styled(
            count(cost.cost, unit),
            if cost.excess() > 0 { theme::WAITING } else { theme::RUNNING }.patch(theme::BOLD),
        ),
        text::dim(if cost.excess() > 0 {
            format!(", where {} would do", cost.ideal)
        } else {
            ", the least that it can".into()
        }),
    ];
    let picture =
        if array.shared_offset.is_some() { banks } else { sectors }(view, access, array, height.saturating_sub(1));
    [Line::from(text::fit(caption, view.width))].into_iter().chain(picture).collect()
}

/// Each sector that is moved, as its eight words. A word that is asked for shows its lane.
fn sectors(view: &View, access: &Access, array: &Array, height: usize) -> Lines {
    let mut sectors: BTreeMap<u64, [Option<usize>; 8]> = BTreeMap::new();
    for (lane, address) in lanes(access.mask).zip(access.addresses(array)) {
        for word in address / 4..=(address + u64::from(access.bytes) - 1) / 4 {
            sectors.entry(word * 4 / SECTOR_BYTES).or_default()[word as usize % 8].get_or_insert(lane);
        }
    }
    let rows = height.saturating_sub(1).max(1);
    let pitch = [3, 1]
        .into_iter()
        .find(|pitch| sectors.len().div_ceil((view.width / (8 * pitch + 2)).max(1)) <= rows)
        .unwrap_or(1);
    let cell = |lane: &Option<usize>| match (lane, pitch) {
        (Some(lane), 3) => Span::styled(format!("{lane:>2} "), theme::KEY),
        (Some(_), _) => Span::styled("█", theme::RUNNING),
        _ => Span::styled(if pitch == 3 { " ░ " } else { "░" }, theme::WAITING),
    };
    let boxes: Vec<Vec<Span>> = sectors
        .values()
        .map(|words| [text::dim("[")].into_iter().chain(words.iter().map(cell)).chain([text::dim("]")]).collect())
        .collect();
    let across = (view.width / (8 * pitch + 2)).max(1);
    let more = Some(boxes.len().saturating_sub(across * rows))
        .filter(|&more| more > 0)
        .map_or(String::new(), |more| format!(" · {more} more"));
    let legend = format!(
        "[ ] is 32 bytes · {} · ░ is moved for nothing{more}",
        if pitch == 3 { "a number is the lane that asked" } else { "█ is asked for" }
    );
    boxes.chunks(across).take(rows).map(|row| Line::from(row.concat())).chain([view.caption(legend)]).collect()
}

/// A column for each bank and a row for each wavefront. A cell shows the first lane that asks for its word.
fn banks(view: &View, access: &Access, array: &Array, height: usize) -> Lines {
    let mut banks: Vec<BTreeMap<u64, Vec<usize>>> = vec![BTreeMap::new(); BANKS as usize];
    for (lane, address) in lanes(access.mask).zip(access.addresses(array)) {
        for word in address / BANK_BYTES..=(address + u64::from(access.bytes) - 1) / BANK_BYTES {
            banks[(word % BANKS) as usize].entry(word).or_default().push(lane);
        }
    }
    let (pitch, depth) = (
        (view.width.saturating_sub(7) / BANKS as usize).clamp(1, 3),
        banks.iter().map(BTreeMap::len).max().unwrap_or(0),
    );
    let ruler: String = (0..BANKS)
        .step_by(4)
        .map(|bank| format!("{:<width$}", format!("{bank:>digits$}", digits = pitch.min(2)), width = 4 * pitch))
        .collect();
    let row = |turn: usize| {
        let cell = |(bank, words): (usize, &BTreeMap<u64, Vec<usize>>)| {
            let style = if turn > 0 {
                theme::WAITING
            } else if bank % 2 == 0 || pitch > 2 {
                theme::KEY
            } else {
                theme::REJOIN
            };
            let shown = match words.values().nth(turn).map(Vec::as_slice) {
                None => return text::dim(format!("{:<pitch$}", if pitch > 1 { " ·" } else { "·" })),
                Some(_) if pitch == 1 => "█".into(),
                Some([lane]) => format!("{lane:>2}"),
                Some(_) => "██".into(),
            };
            Span::styled(format!("{shown:<pitch$}"), style)
        };
        [text::dim(format!("pass {:<2}", turn + 1))]
            .into_iter()
            .chain(banks.iter().enumerate().map(cell))
            .collect::<Line>()
    };
    let rows = depth.min(height.saturating_sub(2).max(1));
    let more = if depth > rows { format!("and {} more · ", depth - rows) } else { String::new() };
    let legend = format!("{more}a number is the lane served · ██ is a broadcast");
    [view.caption(format!("bank   {ruler}"))]
        .into_iter()
        .chain((0..rows).map(row))
        .chain([view.caption(legend)])
        .collect()
}
