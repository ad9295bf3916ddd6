//! The bytes that move between the threads, the caches and DRAM, and how busy each level is.

use super::{Figure, Tone};
use crate::estimate::gpu::GpuModel;
use crate::estimate::launch::LaunchEstimate;
use crate::estimate::waves::Bound;
use crate::estimate::words::{bytes, percent};
use crate::estimate::work::{Count, Unit};
use crate::trace::{BANK_BYTES, BANKS, SECTOR_BYTES};

const ROWS_WITH_SHARED: usize = 9;
const BOX_WIDTH: usize = 11;
const LINK_WIDTH: usize = 10;
const STEP: usize = BOX_WIDTH + LINK_WIDTH;
const BOX_ROWS: usize = 5;

/// A level of memory, and the link that joins it to the one nearer the threads.
struct Level {
    name: &'static str,
    bound: Bound,
    read_bytes: f64,
    written_bytes: f64,
    hit_rate: Option<f64>,
    /// The share of the launch's time for which it works.
    busy: f64,
}

pub fn hierarchy(gpu: &GpuModel, launch: &LaunchEstimate, width: usize) -> Figure {
    let [shared, caches @ ..] = levels(gpu, launch);
    let mut figure = Figure::new(width);
    if width < caches.len() * STEP + BOX_WIDTH {
        return hierarchy_list(gpu, launch, width);
    }
    let has_shared = shared.read_bytes > 0.0;
    let rows = if has_shared {
        ROWS_WITH_SHARED
    } else {
        BOX_ROWS
    };
    let tone = tone_of(launch, Bound::Arithmetic);
    draw_box(
        &mut figure,
        [0, 0],
        rows,
        &["threads".into(), String::new(), "estimated".into()],
        tone,
    );
    for (index, level) in caches.iter().enumerate() {
        let link = index * STEP + BOX_WIDTH;
        let tone = tone_of(launch, level.bound);
        let hits = level
            .hit_rate
            .map_or(String::new(), |rate| format!("{} hit", percent(rate)));
        let labels = [
            level.name.into(),
            hits,
            format!("{} busy", percent(level.busy)),
        ];
        draw_box(&mut figure, [0, link + LINK_WIDTH], BOX_ROWS, &labels, tone);
        figure.write(
            0,
            link,
            &format!("{:^LINK_WIDTH$}", bytes(level.read_bytes)),
            Tone::Text,
        );
        figure.write(1, link, &arrow("←", "", level.read_bytes), tone);
        figure.write(3, link, &arrow("", "→", level.written_bytes), tone);
        figure.write(
            4,
            link,
            &format!("{:^LINK_WIDTH$}", bytes(level.written_bytes)),
            Tone::Text,
        );
    }
    if has_shared {
        let tone = tone_of(launch, shared.bound);
        let labels = [shared.name.into(), format!("{} busy", percent(shared.busy))];
        draw_box(
            &mut figure,
            [BOX_ROWS, STEP],
            rows - BOX_ROWS,
            &labels,
            tone,
        );
        figure.write(
            BOX_ROWS + 1,
            BOX_WIDTH,
            &arrow("←", "→", shared.read_bytes),
            tone,
        );
        figure.write(
            BOX_ROWS + 2,
            BOX_WIDTH,
            &format!("{:^LINK_WIDTH$}", bytes(shared.read_bytes)),
            Tone::Text,
        );
    }
    figure
}

fn levels(gpu: &GpuModel, launch: &LaunchEstimate) -> [Level; 4] {
    let work = &launch.work;
    let sector = SECTOR_BYTES as f64;
    let written = (work[Count::L2WriteSectors] + work[Count::L2AtomicSectors]) * sector;
    let busy = |cycles: f64| (gpu.microseconds(cycles) / launch.microseconds).min(1.0);
    let multiprocessors = f64::from(gpu.multiprocessors);
    let shared_cycles = work.shared_cycles(gpu);
    let wavefronts = work[Count::SharedWavefronts] + work[Count::SharedAtomicPasses];
    [
        Level {
            name: "shared",
            bound: Bound::SharedMemory,
            read_bytes: wavefronts * (BANKS * BANK_BYTES) as f64,
            written_bytes: 0.0,
            hit_rate: None,
            busy: busy(shared_cycles / multiprocessors),
        },
        Level {
            name: "L1",
            bound: Bound::L1,
            read_bytes: (work[Count::Sectors] * sector - written).max(0.0),
            written_bytes: written,
            hit_rate: work.l1_hit_rate(),
            busy: busy((work.cycles(Unit::Banks, gpu) - shared_cycles).max(0.0) / multiprocessors),
        },
        Level {
            name: "L2",
            bound: Bound::L2,
            read_bytes: work[Count::L2ReadSectors] * sector,
            written_bytes: written,
            hit_rate: work.l2_hit_rate(),
            busy: busy(work.cycles(Unit::L2, gpu)),
        },
        Level {
            name: "DRAM",
            bound: Bound::Dram,
            read_bytes: work[Count::DramReadBytes],
            written_bytes: work[Count::DramWriteBytes],
            hit_rate: None,
            busy: busy(work.cycles(Unit::Dram, gpu)),
        },
    ]
}

fn tone_of(launch: &LaunchEstimate, bound: Bound) -> Tone {
    if launch.bound_by == bound {
        Tone::Bottleneck
    } else {
        Tone::Use
    }
}

/// A link that carries nothing has no arrow.
fn arrow(left: &str, right: &str, bytes: f64) -> String {
    if bytes < 1.0 {
        return String::new();
    }
    let shaft = LINK_WIDTH - left.chars().count() - right.chars().count();
    format!("{left}{}{right}", "─".repeat(shaft))
}

fn draw_box(
    figure: &mut Figure,
    [top, left]: [usize; 2],
    rows: usize,
    labels: &[String],
    tone: Tone,
) {
    let inside = BOX_WIDTH - 2;
    let edge = "─".repeat(inside);
    figure.write(top, left, &format!("╭{edge}╮"), tone);
    for row in 1..rows - 1 {
        figure.write(top + row, left, &format!("│{:inside$}│", ""), tone);
    }
    figure.write(top + rows - 1, left, &format!("╰{edge}╯"), tone);
    for (row, label) in (top + 1..).zip(labels) {
        figure.write(row, left + 1, &format!("{label:^inside$}"), Tone::Text);
    }
}

/// The same figures, where there is no room for boxes.
pub fn hierarchy_list(gpu: &GpuModel, launch: &LaunchEstimate, width: usize) -> Figure {
    let mut figure = Figure::new(width);
    figure.write(0, 0, "est.      read written  hit busy", Tone::Frame);
    for (row, level) in (1..).zip(levels(gpu, launch)) {
        let text = format!(
            "{:<6}{:>8}{:>8}{:>5}{:>5}",
            level.name,
            bytes(level.read_bytes),
            bytes(level.written_bytes),
            level.hit_rate.map_or(String::new(), percent),
            percent(level.busy)
        );
        figure.write(row, 0, &text, tone_of(launch, level.bound));
    }
    figure
}
