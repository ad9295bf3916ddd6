//! The figures that a step's text can quote, and how each is read from the step's runs.
//!
//! To add one, add a variant to [`FigureName`], its arm to [`Figures::read`], and its name to `docs/lessons.md`.

use super::labels::Labels;
use super::mistake::StepMistake;
use super::recordings::Timed;
use super::scene::Scene;
use crate::analysis::instructions::issues;
use crate::analysis::profile::{Metric, Profile};
use crate::arch::Arch;
use crate::engine::Timing;
use crate::source::grouped;
use crate::trace::{Cursor, Mask, Origin, Timetable};

/// The generation of the GPUs that the built-in course is recorded on.
const RECORDED_ARCH: &str = "sm_90";

/// The first word of a figure, which a lesson spells in kebab case. The name of any [`Metric`] is one too.
#[derive(Clone, Copy, strum::EnumString)]
#[strum(serialize_all = "kebab-case")]
enum FigureName {
    // Of the launch.
    Blocks,
    Threads,
    BlockThreads,
    Warps,
    WarpSize,
    WarpThreads,
    SpareLanes,
    Knob,
    // Of the moment.
    Active,
    Idle,
    Mask,
    BlockActive,
    BlockIdle,
    Sectors,
    Wavefronts,
    Value,
    // Of the whole run of a warp or a block.
    Steps,
    Issues,
    Efficiency,
    BlockSteps,
    // Of the end.
    Result,
    Finding,
    // Of the latency model.
    Multiprocessors,
    Room,
    Queued,
    Limit,
    Cycles,
    Busy,
    // Of a device.
    Device,
    Registers,
    ResidentWarps,
    Time,
    Slowdown,
    Speedup,
    Printed,
}

/// A moment in a run, and the labels that name its other moments.
#[derive(Clone, Copy)]
pub struct LabelledCursor<'a> {
    pub cursor: &'a Cursor,
    pub labels: &'a Labels,
}

/// Everything that a step's figures are read from.
#[derive(Clone, Copy)]
pub struct Figures<'a> {
    pub run: LabelledCursor<'a>,
    pub versus: Option<LabelledCursor<'a>>,
    pub scene: &'a Scene,
    pub knob_position: Option<usize>,
    pub timetable: Option<&'a Timetable>,
    /// One for each position of the knob.
    pub timings: &'a [Timed],
}

impl Figures<'_> {
    /// `name` is what stands between `{{` and `}}`: a word, and perhaps an argument or a `@moment`.
    pub fn figure(&self, name: &str) -> Result<String, StepMistake> {
        let (word, argument) = name.split_once(' ').unwrap_or((name, ""));
        if word == "other"
            && let Some(versus) = self.versus
        {
            let of_versus = Figures {
                run: versus,
                versus: None,
                ..*self
            };
            return of_versus.figure(argument);
        }
        let LabelledCursor { cursor, labels } = self.run;
        let at = match argument.strip_prefix('@') {
            Some(label) if word == "line" => return Ok(labels.line(label)?.to_string()),
            Some(moment) => labels.seek(cursor, moment)?,
            None => cursor.clone(),
        };
        if let Ok(metric) = word.parse::<Metric>() {
            return Ok(grouped(metric.of(&Profile::of(&at.trace))));
        }
        let known = word.parse::<FigureName>().ok();
        let figure = known.and_then(|known| self.read(known, argument, &at));
        figure.ok_or_else(|| StepMistake::NoSuchFigure(name.into()))
    }

    /// `None` if the step has nothing to read it from.
    fn read(&self, name: FigureName, argument: &str, at: &Cursor) -> Option<String> {
        let launch = at.launch();
        let shape = launch.shape;
        let warp_threads = at.threads().len() as u64;
        let active = at.step().map_or(0, |step| step.mask);
        Some(match name {
            FigureName::Blocks => grouped(shape.grid.count()),
            FigureName::Threads => grouped(shape.threads()),
            FigureName::BlockThreads => grouped(shape.block.count()),
            FigureName::Warps => grouped(at.block().warps.len() as u64),
            FigureName::WarpSize => grouped(launch.warp_size.into()),
            FigureName::WarpThreads => grouped(warp_threads),
            FigureName::SpareLanes => grouped(u64::from(launch.warp_size) - warp_threads),
            FigureName::Knob => self.scene.knob_at(self.knob_position)?.value.into(),

            FigureName::Active => grouped(lane_count(active)),
            FigureName::Idle => grouped(lane_count(at.present() & !active)),
            FigureName::Mask => format!("{:#010x}", at.step()?.mask),
            FigureName::BlockActive => grouped(active_in_block(at)),
            FigureName::BlockIdle => grouped(shape.block.count() - active_in_block(at)),
            FigureName::Sectors => grouped(costliest_access(at, false)?),
            FigureName::Wavefronts => grouped(costliest_access(at, true)?),
            FigureName::Value => variable_value(at, self.scene.lane, argument)?,

            FigureName::Steps => grouped(at.len() as u64),
            FigureName::Issues => {
                let issues = issues(launch, at.block(), at.warp(), self.scene.predicated);
                grouped(issues.len() as u64)
            }
            FigureName::Efficiency => percent(warp_efficiency(at)),
            FigureName::BlockSteps => grouped(at.block().steps.len() as u64),

            FigureName::Result => final_element(at, argument)?,
            FigureName::Finding => at.trace.findings.first()?.kind.name().to_string(),

            FigureName::Multiprocessors => grouped(self.timetable?.multiprocessors.into()),
            FigureName::Room => grouped(self.blocks_per_multiprocessor()?),
            FigureName::Queued => {
                let multiprocessors = u64::from(self.timetable?.multiprocessors);
                let resident = self.blocks_per_multiprocessor()? * multiprocessors;
                grouped(shape.grid.count().saturating_sub(resident))
            }
            FigureName::Limit => {
                let (_, resource) = self.timetable?.room.as_ref()?;
                resource.clone()
            }
            FigureName::Cycles => grouped(self.timetable?.length),
            FigureName::Busy => {
                let (busy_cycles, all_cycles) = self.timetable?.busy?;
                percent(busy_cycles as f64 / all_cycles.max(1) as f64)
            }

            FigureName::Device => match &at.trace.origin {
                Origin::Device { device, .. } => device.clone(),
                Origin::Simulated { .. } => self.present_timing()?.device.clone(),
            },
            FigureName::Registers => grouped(self.present_timing()?.registers?.into()),
            FigureName::ResidentWarps => grouped(self.resident_warps(at)?),
            FigureName::Printed => self
                .present()?
                .printed
                .as_ref()?
                .lines()
                .next()?
                .trim()
                .into(),
            FigureName::Time => format!("{:.3} ms", self.median_ms(argument)?),
            FigureName::Slowdown => format!("{:.1}", self.median_ms(argument)? / self.first_ms()?),
            FigureName::Speedup => format!("{:.1}", self.first_ms()? / self.median_ms(argument)?),
        })
    }

    fn blocks_per_multiprocessor(&self) -> Option<u64> {
        let (blocks, _) = self.timetable?.room.as_ref()?;
        Some(*blocks)
    }

    /// As many as one multiprocessor has room for, by the registers that the compiler really took.
    fn resident_warps(&self, at: &Cursor) -> Option<u64> {
        let mut arch = Arch::named(RECORDED_ARCH)?;
        arch.registers = self.present_timing()?.registers?;
        let (blocks, _) = arch.occupancy(at.launch().shape.block.count(), 0);
        Some(blocks * at.block().warps.len() as u64)
    }

    fn present(&self) -> Option<&Timed> {
        self.timings.get(self.knob_position.unwrap_or(0))
    }

    fn present_timing(&self) -> Option<&Timing> {
        Some(&self.present()?.timing)
    }

    /// The time at a value of the knob, or at its present one if `knob_value` is empty.
    fn median_ms(&self, knob_value: &str) -> Option<f64> {
        if knob_value.is_empty() {
            return Some(self.present_timing()?.median_ms);
        }
        let timed = self
            .timings
            .iter()
            .find(|timed| timed.value == knob_value)?;
        Some(timed.timing.median_ms)
    }

    /// The time at the knob's first value, which the others are compared with.
    fn first_ms(&self) -> Option<f64> {
        Some(self.timings.first()?.timing.median_ms)
    }
}

fn lane_count(mask: Mask) -> u64 {
    mask.count_ones().into()
}

fn percent(share: f64) -> String {
    format!("{:.0}%", 100.0 * share)
}

/// The threads of the whole block that run the cursor's statement.
fn active_in_block(at: &Cursor) -> u64 {
    let masks = at.masks_across_block().unwrap_or_default();
    masks.into_iter().map(lane_count).sum()
}

/// The share of the warp's lanes that are active, over all its steps.
fn warp_efficiency(at: &Cursor) -> f64 {
    let steps = (0..at.len()).filter_map(|position| at.step_at(position));
    let active: u64 = steps.map(|step| lane_count(step.mask)).sum();
    let possible = at.len().max(1) as f64 * f64::from(at.launch().warp_size);
    active as f64 / possible
}

/// The highest cost among the step's accesses to shared memory, or among those to global memory.
fn costliest_access(at: &Cursor, in_shared_memory: bool) -> Option<u64> {
    let mut highest = None;
    for access in at.accesses() {
        if access.step as usize != at.block_step() {
            break;
        }
        let array = &at.launch().arrays[access.array as usize];
        if array.shared_offset.is_some() == in_shared_memory {
            highest = highest.max(Some(access.traffic(array).cost));
        }
    }
    highest
}

/// Of several variables with this name, the innermost.
fn variable_value(at: &Cursor, lane: usize, name: &str) -> Option<String> {
    let mut values = at.values(lane).into_iter();
    let (variable, bits) = values.rfind(|(variable, _)| variable.name == name)?;
    Some(variable.number.show(bits))
}

/// What an element such as `x[3]` holds after the run.
fn final_element(at: &Cursor, element: &str) -> Option<String> {
    let (name, index) = element.strip_suffix(']')?.split_once('[')?;
    let index: usize = index.parse().ok()?;
    let buffer = at.trace.buffers.iter().find(|buffer| buffer.name == name)?;
    buffer.values.get(index).cloned()
}
