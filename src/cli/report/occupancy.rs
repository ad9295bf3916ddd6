//! Shows the occupancy of one kind of block, beside that of other block sizes and other architectures.

use std::io::{self, Write};

use serde::Serialize;
use serde_json::{Value, json};

use super::percent;
use super::table::{TextTable, row};
use crate::arch::{Arch, MAX_BLOCK_THREADS};
use crate::source::{count, grouped};

/// The chart's block sizes are a warp apart, but never closer than this.
const MIN_SIZE_STEP: u64 = 32;
const CHART_ROWS: usize = 8;
const CHART_WIDTH: usize = 64;
/// The number of block sizes that are written under the chart.
const AXIS_LABELS: u64 = 8;
/// A cell of a bar, filled by 0 to 8 eighths.
const BAR_CELLS: [char; 9] = [' ', '▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];
const EIGHTHS_IN_CELL: usize = 8;

/// What each block of a launch needs, besides registers.
#[derive(Clone, Copy)]
pub struct BlockDemand {
    pub threads: u64,
    pub shared_bytes: u64,
    /// How many such blocks there are, if that is known.
    pub grid_blocks: Option<u64>,
}

/// Its fields are those of the JSON.
#[derive(Serialize)]
struct Occupancy {
    arch: String,
    block: u64,
    registers: u32,
    shared_bytes: u64,
    blocks_per_sm: u64,
    warps_per_sm: u64,
    max_warps_per_sm: u32,
    occupancy: f64,
    limited_by: &'static str,
    multiprocessors: u32,
    /// How many times the grid fills the GPU.
    waves: Option<f64>,
}

impl Occupancy {
    fn of(arch: &Arch, demand: BlockDemand) -> Occupancy {
        let (blocks_per_sm, limited_by) = arch.occupancy(demand.threads, demand.shared_bytes);
        let warps_per_sm = blocks_per_sm * demand.threads.div_ceil(arch.warp_size.into());
        let blocks_per_wave = blocks_per_sm * u64::from(arch.multiprocessors);
        let waves = match demand.grid_blocks {
            Some(blocks) if blocks_per_sm > 0 => Some(blocks as f64 / blocks_per_wave as f64),
            _ => None,
        };
        Occupancy {
            arch: arch.name.clone(),
            block: demand.threads,
            registers: arch.registers,
            shared_bytes: demand.shared_bytes,
            blocks_per_sm,
            warps_per_sm,
            max_warps_per_sm: arch.warps,
            occupancy: warps_per_sm as f64 / f64::from(arch.warps),
            limited_by,
            multiprocessors: arch.multiprocessors,
            waves,
        }
    }
}

pub struct OccupancyReport<'a> {
    arch: &'a Arch,
    chosen: Occupancy,
    by_block_size: Vec<Occupancy>,
    /// In the order of [`Arch::all`].
    by_arch: Vec<Occupancy>,
}

impl OccupancyReport<'_> {
    pub fn new(arch: &Arch, demand: BlockDemand) -> OccupancyReport<'_> {
        let step = u64::from(arch.warp_size).max(MIN_SIZE_STEP);
        let mut by_block_size = Vec::new();
        for threads in (step..=MAX_BLOCK_THREADS).step_by(step as usize) {
            let resized = BlockDemand {
                threads,
                grid_blocks: None,
                ..demand
            };
            by_block_size.push(Occupancy::of(arch, resized));
        }
        let mut by_arch = Vec::new();
        for mut other in Arch::all().iter().cloned() {
            other.registers = arch.registers;
            by_arch.push(Occupancy::of(&other, demand));
        }
        OccupancyReport {
            arch,
            chosen: Occupancy::of(arch, demand),
            by_block_size,
            by_arch,
        }
    }

    pub fn to_json(&self) -> Value {
        let mut report = json!(self.chosen);
        report["by_block_size"] = json!(self.by_block_size);
        report["by_arch"] = json!(self.by_arch);
        report
    }

    pub fn write_summary(&self, out: &mut dyn Write, assumes_registers: bool) -> io::Result<()> {
        let chosen = &self.chosen;
        let threads = count(chosen.block, "thread");
        let mut registers = format!("{} registers each", chosen.registers);
        if assumes_registers {
            registers += " (assumed: pass `--registers`)";
        }
        let shared = count(chosen.shared_bytes, "byte");
        let arch = &chosen.arch;
        writeln!(
            out,
            "{arch}: blocks of {threads}, {registers}, {shared} of shared memory\n"
        )?;
        writeln!(out, "{}", describe_residency(chosen))?;
        writeln!(out, "Blocks that each resource allows: {}.", self.limits())?;
        for rounding in [self.register_rounding(), self.shared_rounding()]
            .into_iter()
            .flatten()
        {
            writeln!(out, "{rounding}")?;
        }
        if let Some(waves) = chosen.waves {
            let multiprocessors = count(chosen.multiprocessors.into(), "multiprocessor");
            let waves = describe_waves(waves);
            writeln!(out, "The grid is {waves} waves on {multiprocessors}.")?;
        }
        Ok(())
    }

    /// The arithmetic, if the registers allow no more blocks.
    fn register_rounding(&self) -> Option<String> {
        let Occupancy {
            block,
            registers,
            blocks_per_sm,
            ..
        } = self.chosen;
        let allotment = self.arch.allot_registers();
        let warps = block.div_ceil(self.arch.warp_size.into());
        if blocks_per_sm == 0 || allotment.resident_warps / warps != blocks_per_sm {
            return None;
        }
        let mut text = format!(
            "A warp's {registers} × {} = {} registers",
            self.arch.warp_size,
            grouped(allotment.used_by_warp)
        );
        if allotment.allotted_to_warp > allotment.used_by_warp {
            text += &format!(
                " are rounded up to {}, and",
                grouped(allotment.allotted_to_warp)
            );
        }
        text += &format!(
            " lie in one quarter of the register file. A quarter, {}, holds {}. That is {} in \
             all, or {} of {warps}",
            grouped(allotment.partition),
            count(allotment.warps_in_partition, "warp"),
            count(allotment.resident_warps, "warp"),
            count(blocks_per_sm, "block"),
        );
        let by_division =
            u64::from(self.arch.register_file) / (block * u64::from(registers)).max(1);
        if by_division > blocks_per_sm {
            text += &format!(", and not the {by_division} that dividing gives");
        }
        Some(text + ".")
    }

    /// The arithmetic, if the shared memory allows no more blocks.
    fn shared_rounding(&self) -> Option<String> {
        let Occupancy {
            shared_bytes,
            blocks_per_sm,
            ..
        } = self.chosen;
        if blocks_per_sm == 0 || shared_bytes == 0 {
            return None;
        }
        let allotted = self.arch.allot_shared_memory(shared_bytes);
        let available = self.arch.shared_kib * 1024;
        (available / allotted == blocks_per_sm && allotted > shared_bytes).then(|| {
            format!(
                "With rounding and what the driver reserves, a block takes {} of the {} bytes of \
                 shared memory.",
                grouped(allotted),
                grouped(available)
            )
        })
    }

    /// "warps 8, blocks 32, registers 8"
    fn limits(&self) -> String {
        let chosen = &self.chosen;
        let mut limits = Vec::new();
        for (resource, blocks) in self.arch.block_limits(chosen.block, chosen.shared_bytes) {
            let is_unlimited = blocks == u64::MAX;
            if !is_unlimited {
                limits.push(format!("{resource} {}", grouped(blocks)));
            }
        }
        limits.join(", ")
    }

    /// Draws occupancy against block size, with a marker under the chosen size.
    pub fn write_chart(&self, out: &mut dyn Write) -> io::Result<()> {
        let sizes = &self.by_block_size;
        let pitch = CHART_WIDTH / sizes.len();
        writeln!(out)?;
        for row in (0..CHART_ROWS).rev() {
            let mut bars = String::new();
            for size in sizes {
                bars += &format!("{:pitch$}", bar_cell(size.occupancy, row));
            }
            writeln!(out, "{:>4} │{}", row_label(row), bars.trim_end())?;
        }

        let threads = self.chosen.block;
        let marked = sizes.iter().position(|size| size.block >= threads);
        write!(out, "     └")?;
        for index in 0..sizes.len() {
            let tick = if marked == Some(index) { '▲' } else { '─' };
            write!(out, "{tick:─<pitch$}")?;
        }

        write!(out, "\n      ")?;
        let label_width = CHART_WIDTH / AXIS_LABELS as usize;
        for label in 1..=AXIS_LABELS {
            let threads = label * MAX_BLOCK_THREADS / AXIS_LABELS;
            write!(out, "{threads:>label_width$}")?;
        }
        writeln!(out, "  threads in a block")
    }

    pub fn write_other_archs(&self, out: &mut dyn Write) -> io::Result<()> {
        let mut table = TextTable::with_left_aligned(&[0, 1, 5]);
        table.add_header(row!["", "", "blocks", "warps", "occupancy", "limited by"]);
        for (arch, figures) in Arch::all().iter().zip(&self.by_arch) {
            table.add_row(row![
                arch.name,
                arch.description,
                figures.blocks_per_sm,
                figures.warps_per_sm,
                percent(figures.occupancy),
                figures.limited_by
            ]);
        }
        writeln!(out)?;
        table.write(out)
    }
}

fn describe_residency(figures: &Occupancy) -> String {
    let resource = figures.limited_by;
    if figures.blocks_per_sm == 0 {
        return format!("Such a block does not fit: it needs more {resource} than one may have.");
    }
    format!(
        "A multiprocessor holds {}: {} of {} warps, or {} occupancy. The limit is {resource}.",
        count(figures.blocks_per_sm, "block"),
        figures.warps_per_sm,
        figures.max_warps_per_sm,
        percent(figures.occupancy),
    )
}

fn describe_waves(waves: f64) -> String {
    if waves < 0.01 {
        "less than 0.01".into()
    } else {
        format!("{waves:.2}")
    }
}

/// The part of a bar that lies in `row`, which counts from the bottom.
fn bar_cell(occupancy: f64, row: usize) -> char {
    let full_height = CHART_ROWS * EIGHTHS_IN_CELL;
    let height = (occupancy * full_height as f64).round() as usize;
    let height_in_row = height.saturating_sub(row * EIGHTHS_IN_CELL);
    BAR_CELLS[height_in_row.min(EIGHTHS_IN_CELL)]
}

/// Every second row is labelled with the occupancy at its top.
fn row_label(row: usize) -> String {
    if row % 2 == 1 {
        format!("{}%", (row + 1) * 100 / CHART_ROWS)
    } else {
        String::new()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn waves_count_how_often_the_grid_fills_the_gpu() {
        let arch = Arch::named("sm_90").unwrap();
        let mut demand = BlockDemand {
            threads: 1024,
            shared_bytes: 0,
            grid_blocks: Some(396),
        };
        assert_eq!(Occupancy::of(&arch, demand).waves, Some(1.5));
        demand.threads = 2048;
        assert_eq!(Occupancy::of(&arch, demand).waves, None);
    }

    #[test]
    fn a_bar_ends_in_a_part_of_a_cell() {
        let bar: String = (0..4).map(|row| bar_cell(0.3125, row)).collect();
        assert_eq!(bar, "██▄ ");
    }
}
