//! Fills in a step's `{{figures}}` from its trace.

use super::stage::Labels;
use crate::source::grouped;
use crate::trace::{Cursor, Origin, lanes};

pub fn fill(text: &str, cursor: &Cursor, lane: usize, labels: &Labels) -> Result<String, String> {
    let mut parts = text.split("{{");
    let mut filled = parts.next().unwrap_or("").to_string();
    for part in parts {
        let (name, rest) = part.split_once("}}").ok_or("a `{{` has no `}}`")?;
        filled += &figure(name.trim(), cursor, lane, labels)?;
        filled += rest;
    }
    Ok(filled)
}

fn figure(name: &str, cursor: &Cursor, lane: usize, labels: &Labels) -> Result<String, String> {
    let (word, argument) = name.split_once(' ').unwrap_or((name, ""));
    let (launch, mut there) = (cursor.launch(), cursor.clone());
    if let Some(moment) = argument.strip_prefix('@') {
        there.seek(labels.position(moment, cursor)?);
    }
    let mask = there.step().map_or(0, |step| step.mask);
    let masks = || (0..cursor.len()).filter_map(|position| cursor.step_at(position)).map(|step| step.mask);
    let in_block =
        || there.masks_across_block().into_iter().flatten().map(|mask| u64::from(mask.count_ones())).sum::<u64>();
    let number = match (word, &cursor.trace.origin) {
        ("blocks", _) => launch.shape.grid.count(),
        ("threads", _) => launch.shape.threads(),
        ("block-threads", _) => launch.shape.block.count(),
        ("warps", _) => cursor.block().warps.len() as u64,
        ("warp-size", _) => launch.warp_size.into(),
        ("warp-threads", _) => cursor.threads().len() as u64,
        ("spare-lanes", _) => u64::from(launch.warp_size) - cursor.threads().len() as u64,
        ("active", _) => mask.count_ones().into(),
        ("idle", _) => (cursor.present() & !mask).count_ones().into(),
        ("block-active", _) => in_block(),
        ("block-idle", _) => launch.shape.block.count() - in_block(),
        ("steps", _) => cursor.len() as u64,
        ("efficiency", _) => {
            let busy =
                masks().flat_map(lanes).count() as f64 / (cursor.len().max(1) as f64 * f64::from(launch.warp_size));
            return Ok(format!("{:.0}%", 100.0 * busy));
        }
        ("line", _) => return labels.line(argument.trim_start_matches('@')).map(|line| line.to_string()),
        ("device", Origin::Device { device, .. }) => return Ok(device.clone()),
        ("value", _) => {
            let found = cursor.values(lane).into_iter().rfind(|(variable, _)| variable.name == argument);
            return found
                .map(|(variable, bits)| variable.number.show(bits))
                .ok_or(format!("lane {lane} has no `{argument}` at this moment"));
        }
        _ => return Err(format!("this step has no figure `{name}`")),
    };
    Ok(grouped(number))
}
