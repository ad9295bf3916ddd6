//! A roofline: the most arithmetic that a GPU can do for each byte from DRAM, and where the launches lie under it.

use super::{Figure, Tone};
use crate::estimate::gpu::GpuModel;
use crate::estimate::launch::LaunchEstimate;
use crate::estimate::words::{bytes, percent, rounded};
use crate::estimate::work::Count;

/// The room for the labels of the vertical axis.
const MARGIN: usize = 8;
/// The title, the horizontal axis and its labels.
const OTHER_ROWS: usize = 3;
const LEAST_PLOT_ROWS: usize = 4;
const MEASURED_MARK: char = '×';
const MARKS: &str = "123456789abcdefghijklmnopqrstuvwxyz";

/// A logarithmic axis, which runs between two powers of ten.
struct Axis {
    first: i32,
    last: i32,
    cells: usize,
}

impl Axis {
    /// Goes from at most `usual[0]` to at least `usual[1]`, and two more powers of ten each way if `values` need them.
    fn holding(usual: [f64; 2], values: impl Iterator<Item = f64> + Clone, cells: usize) -> Axis {
        let least = values
            .clone()
            .fold(usual[0], f64::min)
            .max(usual[0] / 100.0);
        let most = values.fold(usual[1], f64::max).min(usual[1] * 100.0);
        Axis {
            first: least.log10().floor() as i32,
            last: most.log10().ceil() as i32,
            cells,
        }
    }

    /// In cells from the low end. It may lie outside the axis.
    fn place(&self, value: f64) -> f64 {
        let share = (value.log10() - f64::from(self.first)) / f64::from(self.last - self.first);
        share * (self.cells - 1) as f64
    }

    fn cell(&self, value: f64) -> usize {
        (self.place(value).round() as usize).min(self.cells - 1)
    }

    fn value_at(&self, cell: usize) -> f64 {
        let share = cell as f64 / (self.cells - 1) as f64;
        10_f64.powf(f64::from(self.first) + share * f64::from(self.last - self.first))
    }

    fn ticks(&self) -> impl Iterator<Item = (usize, String)> {
        (self.first..=self.last).map(|power| {
            let value = 10_f64.powi(power);
            (
                self.cell(value),
                format!("{value:.*}", (-power).max(0) as usize),
            )
        })
    }
}

/// Operations for each byte of DRAM.
fn intensity(launch: &LaunchEstimate) -> f64 {
    launch.work[Count::Flops] / launch.work.dram_bytes().max(1.0)
}

fn is_mostly_double(launch: &LaunchEstimate) -> bool {
    launch.work[Count::DoubleFlops] > launch.work[Count::Flops] / 2.0
}

/// A launch to put on the chart.
pub struct Point<'a> {
    pub name: String,
    pub launch: &'a LaunchEstimate,
    /// What a real GPU took for it.
    pub measured_microseconds: Option<f64>,
    pub is_chosen: bool,
}

impl<'a> Point<'a> {
    pub fn of(launch: &'a LaunchEstimate) -> Point<'a> {
        Point {
            name: launch.kernel.clone(),
            launch,
            measured_microseconds: None,
            is_chosen: true,
        }
    }

    fn is_plotted(&self) -> bool {
        self.launch.work[Count::Flops] > 0.0
    }

    fn measured_gflops(&self) -> Option<f64> {
        Some(self.launch.work[Count::Flops] / self.measured_microseconds? / 1000.0)
    }
}

/// `rows` is for the chart. A line for each point follows it.
pub fn roofline(gpu: &GpuModel, points: &[Point], width: usize, rows: usize) -> Figure {
    let peak = gpu.peak_gflops(gpu.per_cycle.float);
    let plotted = || {
        points
            .iter()
            .filter(|point| point.is_plotted())
            .map(|point| point.launch)
    };
    let across = Axis::holding(
        [0.1, 1000.0],
        plotted().map(intensity),
        width.saturating_sub(MARGIN + 4).max(8),
    );
    let plot_rows = rows.saturating_sub(OTHER_ROWS).max(LEAST_PLOT_ROWS);
    let up = Axis::holding(
        [peak / 100.0, peak],
        plotted().map(LaunchEstimate::gflops),
        plot_rows,
    );

    let mut figure = Figure::new(width);
    figure.write(0, 0, "GFLOP/s", Tone::Frame);
    draw_axes(&mut figure, &across, &up);
    let dram = gpu.gb_per_second.dram;
    if plotted().any(is_mostly_double) {
        let peak = gpu.peak_gflops(gpu.per_cycle.double);
        draw_roof(&mut figure, [&across, &up], dram, peak, Tone::Frame);
    }
    draw_roof(&mut figure, [&across, &up], dram, peak, Tone::Capacity);
    let roof = format!(
        "{}: DRAM {}/s, float {} TFLOP/s",
        gpu.name,
        bytes(dram * 1e9),
        rounded(peak / 1000.0)
    );
    figure.write(0, MARGIN + 1, &roof, Tone::Capacity);

    for (point, mark) in points.iter().zip(MARKS.chars()) {
        let mark = if points.len() == 1 { '●' } else { mark };
        let tone = if point.is_chosen {
            Tone::Bottleneck
        } else {
            Tone::Use
        };
        if point.is_plotted() {
            let column = MARGIN + across.cell(intensity(point.launch));
            put_mark(
                &mut figure,
                [up.cells - up.cell(point.launch.gflops()), column],
                mark,
                tone,
            );
            if let Some(gflops) = point.measured_gflops() {
                put_mark(
                    &mut figure,
                    [up.cells - up.cell(gflops), column],
                    MEASURED_MARK,
                    tone,
                );
            }
        }
        let row = figure.rows.len();
        figure.write(row, 0, &mark.to_string(), tone);
        figure.write(
            row,
            2,
            &caption(gpu, point),
            if point.is_chosen {
                Tone::Text
            } else {
                Tone::Frame
            },
        );
    }
    figure
}

/// Marks that fall in one cell stand side by side.
fn put_mark(figure: &mut Figure, [row, mut column]: [usize; 2], mark: char, tone: Tone) {
    let is_mark = |&(_, tone): &(char, Tone)| matches!(tone, Tone::Use | Tone::Bottleneck);
    while figure.rows[row].get(column).is_some_and(is_mark) {
        column += 1;
    }
    figure.write(row, column, &mark.to_string(), tone);
}

fn draw_axes(figure: &mut Figure, across: &Axis, up: &Axis) {
    let bottom = up.cells + 1;
    for row in 1..bottom {
        figure.write(row, MARGIN - 1, "│", Tone::Frame);
    }
    for (cell, label) in up.ticks() {
        figure.write(
            up.cells - cell,
            0,
            &format!("{label:>0$}│", MARGIN - 1),
            Tone::Frame,
        );
    }
    figure.write(
        bottom,
        MARGIN - 1,
        &format!("╰{}", "─".repeat(across.cells)),
        Tone::Frame,
    );
    figure.write(bottom + 1, 0, "FLOP/B", Tone::Frame);
    let mut free = 0;
    for (cell, label) in across.ticks() {
        figure.write(bottom, MARGIN + cell, "┬", Tone::Frame);
        let column = MARGIN + cell - label.len() / 2;
        if column >= free {
            figure.write(bottom + 1, column, &label, Tone::Frame);
            free = column + label.len() + 1;
        }
    }
}

fn draw_roof(figure: &mut Figure, [across, up]: [&Axis; 2], bandwidth: f64, peak: f64, tone: Tone) {
    for cell in 0..across.cells {
        let height = up.place(peak.min(bandwidth * across.value_at(cell)));
        if height > -0.5 {
            let row = (height.round() as usize).min(up.cells - 1);
            let half = if height < row as f64 { "▄" } else { "▀" };
            figure.write(up.cells - row, MARGIN + cell, half, tone);
        }
    }
}

fn caption(gpu: &GpuModel, point: &Point) -> String {
    let Point { name, launch, .. } = point;
    if launch.work[Count::Flops] == 0.0 {
        let share = percent(launch.dram_gb_per_second() / gpu.gb_per_second.dram);
        return format!("{name}: no floating-point work, and {share} of DRAM's bandwidth");
    }
    let (pipe, roof_name) = if is_mostly_double(launch) {
        (gpu.per_cycle.double, "the roof for doubles")
    } else {
        (gpu.per_cycle.float, "the roof")
    };
    let roof = gpu
        .peak_gflops(pipe)
        .min(gpu.gb_per_second.dram * intensity(launch));
    let measured = point
        .measured_gflops()
        .map(|gflops| format!("; {MEASURED_MARK} {} measured", rounded(gflops)));
    format!(
        "{name}: est. {} GFLOP/s, {} FLOP/B, {} of {roof_name}{}",
        rounded(launch.gflops()),
        rounded(intensity(launch)),
        percent(launch.gflops() / roof),
        measured.unwrap_or_default()
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_axis_grows_to_hold_a_value_but_not_without_end() {
        let axis = |value| Axis::holding([0.1, 1000.0], [value].into_iter(), 41);
        assert_eq!([axis(1.0).first, axis(1.0).last], [-1, 3]);
        assert_eq!(axis(1.0).cell(10.0), 20);
        assert_eq!(axis(5000.0).last, 4);
        assert_eq!([axis(1e12).cell(1e12), axis(1e-12).cell(1e-12)], [40, 0]);
    }
}
