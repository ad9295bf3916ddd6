//! One access: its lanes mapped to the sectors of global memory, or to the banks of shared memory.

use std::collections::BTreeMap;

use ratatui::text::{Line, Span};

use super::{Lines, View};
use crate::source::count;
use crate::trace::{Access, AccessKind, Array, BANK_BYTES, BANKS, SECTOR_BYTES, lanes};
use crate::tui::{text, theme};

const LABEL_WIDTH: usize = 7;

/// Of the warp's latest statement that touched memory, the access to each kind of memory that wasted most.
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
    let is_shared = |access: &Access| arrays[access.array as usize].shared_offset.is_some();
    let mut accesses: Vec<&Access> = cursor
        .accesses()
        .take_while(|access| access.step == latest.step)
        .take(64)
        .collect();
    accesses.sort_by_key(|access| (traffic(access).excess(), is_shared(access)));
    let worst = accesses.pop().unwrap_or(latest);
    let other = accesses
        .into_iter()
        .rfind(|access| is_shared(access) != is_shared(worst));
    let mut lines = picture(
        view,
        worst,
        height - usize::from(other.is_some() && height > 5),
    );
    let left = height.saturating_sub(lines.len());
    lines.extend(
        other
            .into_iter()
            .flat_map(|other| picture(view, other, left))
            .take(if left < 4 { 1 } else { left }),
    );
    lines
}

fn picture(view: &View, access: &Access, height: usize) -> Lines {
    let (cursor, array) = (
        view.cursor,
        &view.cursor.launch().arrays[access.array as usize],
    );
    let cost = access.traffic(array);
    let verb = match access.kind {
        AccessKind::Load => "reads",
        AccessKind::Store => "writes",
        AccessKind::Atomic => "updates",
    };
    let unit = if array.shared_offset.is_some() {
        "wavefront"
    } else {
        "sector"
    };
    let caption = vec![
        text::dim(format!(
            "line {} {verb} ",
            cursor
                .site(cursor.block().steps[access.step as usize].site)
                .line
        )),
        Span::styled(crate::source::printable(&array.name), theme::CODE),
        text::dim(" in "),
        Span::styled(
            count(cost.cost, unit),
            if cost.excess() > 0 {
                theme::WAITING
            } else {
                theme::RUNNING
            }
            .patch(theme::BOLD),
        ),
        text::dim(if cost.excess() > 0 {
            format!(", where {} would do", cost.ideal)
        } else {
            ", the least that it can".into()
        }),
    ];
    let picture = if array.shared_offset.is_some() {
        banks
    } else {
        sectors
    }(view, access, array, height.saturating_sub(1));
    [Line::from(text::fit(caption, view.width))]
        .into_iter()
        .chain(picture)
        .collect()
}

/// Each sector that is moved, as its eight words. A word that is asked for shows its lane.
fn sectors(view: &View, access: &Access, array: &Array, height: usize) -> Lines {
    let mut sectors: BTreeMap<u64, [Option<usize>; 8]> = BTreeMap::new();
    for (lane, address) in lanes(access.mask).zip(access.addresses(array)) {
        for word in address / 4..=(address + u64::from(access.bytes) - 1) / 4 {
            sectors.entry(word * 4 / SECTOR_BYTES).or_default()[word as usize % 8]
                .get_or_insert(lane);
        }
    }
    let rows = height.saturating_sub(1).max(1);
    let pitch = [3, 1]
        .into_iter()
        .find(|pitch| {
            sectors
                .len()
                .div_ceil((view.width / (8 * pitch + 2)).max(1))
                <= rows
        })
        .unwrap_or(1);
    let cell = |lane: &Option<usize>| match (lane, pitch) {
        (Some(lane), 3) => Span::styled(format!("{lane:>2} "), theme::KEY),
        (Some(_), _) => Span::styled("█", theme::RUNNING),
        _ => Span::styled(if pitch == 3 { " ░ " } else { "░" }, theme::WAITING),
    };
    let boxes: Vec<Vec<Span>> = sectors
        .values()
        .map(|words| {
            [text::dim("[")]
                .into_iter()
                .chain(words.iter().map(cell))
                .chain([text::dim("]")])
                .collect()
        })
        .collect();
    let across = (view.width / (8 * pitch + 2)).max(1);
    let more = Some(boxes.len().saturating_sub(across * rows))
        .filter(|&more| more > 0)
        .map_or(String::new(), |more| format!(" · {more} more"));
    let legend = format!(
        "[ ] is 32 bytes · {} · ░ is wasted{more}",
        if pitch == 3 {
            "a number is the lane that asked"
        } else {
            "█ is asked for"
        }
    );
    boxes
        .chunks(across)
        .take(rows)
        .map(|row| Line::from(row.concat()))
        .chain([view.caption(legend)])
        .collect()
}

/// A column for each bank and a row for each wavefront. A cell shows the first lane that asks for its word.
fn banks(view: &View, access: &Access, array: &Array, height: usize) -> Lines {
    let mut banks: Vec<BTreeMap<u64, Vec<usize>>> = vec![BTreeMap::new(); BANKS as usize];
    for (lane, address) in lanes(access.mask).zip(access.addresses(array)) {
        for word in address / BANK_BYTES..=(address + u64::from(access.bytes) - 1) / BANK_BYTES {
            banks[(word % BANKS) as usize]
                .entry(word)
                .or_default()
                .push(lane);
        }
    }
    let depth = banks.iter().map(BTreeMap::len).max().unwrap_or(0);
    let served = |bank: usize, turn: usize| banks[bank].values().nth(turn).map(Vec::as_slice);
    // Numbers must not touch, so where they would the banks are drawn in two halves, or else as marks.
    let touch = |turn: usize| {
        (1..banks.len()).any(|bank| {
            served(bank - 1, turn).is_some() && matches!(served(bank, turn), Some([10..64]))
        })
    };
    let room = view.width.saturating_sub(LABEL_WIDTH);
    let (across, pitch, has_numbers) = match room / banks.len() {
        3.. => (banks.len(), 3, true),
        2 if !(0..depth).any(touch) => (banks.len(), 2, true),
        2 if 2 * (depth + 1) < height => (banks.len() / 2, 4, true),
        pitch => (banks.len(), pitch.max(1), false),
    };
    let (rows, every) = (
        depth.min(height.saturating_sub(2).max(1)),
        if pitch > 2 { 1 } else { 4 },
    );
    let digits = pitch.min(2);
    let cell = |bank: usize, turn: usize| {
        let (shown, style) = match (
            served(bank, turn),
            if turn > 0 { theme::WAITING } else { theme::KEY },
        ) {
            (None, _) => ("·".into(), theme::DIM),
            (Some([lane]), style) if has_numbers => (lane.to_string(), style),
            (Some([_]), style) => ("■".into(), style),
            (Some(_), style) => ("◆".into(), style),
        };
        Span::styled(format!("{:<pitch$}", format!("{shown:>digits$}")), style)
    };
    let mut lines = Vec::new();
    for first in (0..banks.len()).step_by(across) {
        let ruler: String = (first..first + across)
            .step_by(every)
            .map(|bank| {
                format!(
                    "{:<width$}",
                    format!("{bank:>digits$}"),
                    width = every * pitch
                )
            })
            .collect();
        lines.push(view.caption(format!("bank   {}", ruler.trim_end())));
        let row = |turn: usize| {
            [text::dim(if turn < 9 {
                format!("pass {} ", turn + 1)
            } else {
                format!("{:>6} ", turn + 1)
            })]
            .into_iter()
            .chain((first..first + across).map(|bank| cell(bank, turn)))
            .collect::<Line>()
        };
        lines.extend((0..rows).map(row));
    }
    let more = if depth > rows {
        format!("and {} more · ", depth - rows)
    } else {
        String::new()
    };
    lines.push(view.caption(format!(
        "{more}{} · ◆ is a broadcast",
        if has_numbers {
            "a number is the lane served"
        } else {
            "■ is a lane served"
        }
    )));
    lines
}
