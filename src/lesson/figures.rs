//! Fills in a step's `{{figures}}` from its runs.

use super::Scene;
use super::kernels::Labels;
use super::recordings::Timed;
use crate::analysis::instructions::issues;
use crate::analysis::profile::Profile;
use crate::source::grouped;
use crate::trace::{Cursor, Origin, Timetable, lanes};

#[derive(Clone, Copy)]
pub(super) struct Figures<'a> {
    pub cursor: &'a Cursor,
    pub labels: &'a Labels,
    pub scene: &'a Scene,
    pub knob: Option<usize>,
    pub timetable: Option<&'a Timetable>,
    pub timings: &'a [Timed],
    pub other: Option<(&'a Cursor, &'a Labels)>,
}

impl Figures<'_> {
    pub fn fill(&self, text: &str) -> Result<String, String> {
        let mut parts = text.split("{{");
        let mut filled = parts.next().unwrap_or("").to_string();
        for part in parts {
            let (name, rest) = part.split_once("}}").ok_or("a `{{` has no `}}`")?;
            // Markdown would take a line that starts with "4." for a list.
            let is_like_list =
                (filled.is_empty() || filled.ends_with('\n')) && rest.starts_with(['.', ')']);
            filled += &self.figure(&name.split_whitespace().collect::<Vec<_>>().join(" "))?;
            filled.extend(is_like_list.then_some('\\'));
            filled += rest;
        }
        Ok(filled)
    }

    pub fn figure(&self, name: &str) -> Result<String, String> {
        let (word, argument) = name.split_once(' ').unwrap_or((name, ""));
        let there = match (word, argument.strip_prefix('@'), self.other) {
            ("other", _, Some((cursor, labels))) => {
                return Figures {
                    cursor,
                    labels,
                    other: None,
                    ..*self
                }
                .figure(argument);
            }
            ("line", Some(label), _) => {
                return self.labels.line(label).map(|line| line.to_string());
            }
            (_, Some(moment), _) => self.labels.find(moment, self.cursor)?,
            _ => self.cursor.clone(),
        };
        let found = self
            .count(word, &there)
            .map(grouped)
            .or_else(|| self.words(word, argument, &there));
        found.ok_or_else(|| format!("this step has no figure `{name}`"))
    }

    fn count(&self, word: &str, there: &Cursor) -> Option<u64> {
        let (launch, mask) = (there.launch(), there.step().map_or(0, |step| step.mask));
        let in_block = || {
            there
                .masks_across_block()
                .into_iter()
                .flatten()
                .map(|mask| u64::from(mask.count_ones()))
                .sum::<u64>()
        };
        let accesses = there
            .accesses()
            .take_while(|access| access.step as usize == there.block_step());
        let costliest = |is_shared: bool| {
            let arrays = accesses
                .map(|access| (access, &launch.arrays[access.array as usize]))
                .filter(|(_, array)| array.shared_offset.is_some() == is_shared);
            arrays
                .map(|(access, array)| access.traffic(array).cost)
                .max()
        };
        let room = || Some(self.timetable?.room.as_ref()?.0);
        Some(match word {
            "blocks" => launch.shape.grid.count(),
            "threads" => launch.shape.threads(),
            "block-threads" => launch.shape.block.count(),
            "warps" => there.block().warps.len() as u64,
            "warp-size" => launch.warp_size.into(),
            "warp-threads" => there.threads().len() as u64,
            "spare-lanes" => u64::from(launch.warp_size) - there.threads().len() as u64,
            "active" => mask.count_ones().into(),
            "idle" => (there.present() & !mask).count_ones().into(),
            "block-active" => in_block(),
            "block-idle" => launch.shape.block.count() - in_block(),
            "steps" => there.len() as u64,
            "block-steps" => there.block().steps.len() as u64,
            "issues" => {
                issues(launch, there.block(), there.warp(), self.scene.predicated).len() as u64
            }
            "sectors" => costliest(false)?,
            "wavefronts" => costliest(true)?,
            "multiprocessors" => self.timetable?.multiprocessors.into(),
            "room" => room()?,
            "queued" => launch
                .shape
                .grid
                .count()
                .saturating_sub(room()? * u64::from(self.timetable?.multiprocessors)),
            "cycles" => self.timetable?.length,
            "registers" => self.timing("")?.timing.registers?.into(),
            _ => Profile::of(&there.trace).figure(word)?,
        })
    }

    /// For a value of the knob, or with none for its present one.
    fn timing(&self, value: &str) -> Option<&Timed> {
        if value.is_empty() {
            self.timings.get(self.knob.unwrap_or(0))
        } else {
            self.timings.iter().find(|timed| timed.value == value)
        }
    }

    fn words(&self, word: &str, argument: &str, there: &Cursor) -> Option<String> {
        let percent = |share: f64| format!("{:.0}%", 100.0 * share);
        Some(match (word, &there.trace.origin) {
            ("efficiency", _) => {
                let busy = (0..there.len())
                    .filter_map(|position| there.step_at(position))
                    .flat_map(|step| lanes(step.mask))
                    .count();
                percent(
                    busy as f64 / (there.len().max(1) as f64 * f64::from(there.launch().warp_size)),
                )
            }
            ("mask", _) => format!("{:#010x}", there.step()?.mask),
            ("knob", _) => self.scene.knob_at(self.knob)?.1.into(),
            ("limit", _) => self.timetable?.room.as_ref()?.1.clone(),
            ("busy", _) => self
                .timetable?
                .busy
                .map(|(busy, all)| percent(busy as f64 / all.max(1) as f64))?,
            ("device", Origin::Device { device, .. }) => device.clone(),
            ("device", _) => self.timing("")?.timing.device.clone(),
            ("time", _) => format!("{:.3} ms", self.timing(argument)?.timing.median_ms),
            ("slowdown", _) => {
                format!(
                    "{:.1}",
                    self.timing(argument)?.timing.median_ms
                        / self.timings.first()?.timing.median_ms
                )
            }
            ("speedup", _) => {
                format!(
                    "{:.1}",
                    self.timings.first()?.timing.median_ms
                        / self.timing(argument)?.timing.median_ms
                )
            }
            ("finding", _) => there.trace.findings.first()?.kind.name(),
            ("value", _) => there
                .values(self.scene.lane)
                .into_iter()
                .rfind(|(variable, _)| variable.name == argument)
                .map(|(variable, bits)| variable.number.show(bits))?,
            ("result", _) => {
                let (name, index) = argument.strip_suffix(']')?.split_once('[')?;
                there
                    .trace
                    .buffers
                    .iter()
                    .find(|buffer| buffer.name == name)?
                    .values
                    .get(index.parse::<usize>().ok()?)?
                    .clone()
            }
            _ => return None,
        })
    }
}
