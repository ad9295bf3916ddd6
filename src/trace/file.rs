//! The trace file: a line that names the format and its version, then the trace as gzipped JSON.

use std::io::{BufWriter, Read, Write};
use std::path::Path;

use flate2::Compression;
use flate2::read::GzDecoder;
use flate2::write::GzEncoder;

use super::{Block, Launch, Trace, first_lanes};
use crate::arch::MAX_BLOCK_THREADS;
use crate::source::{Error, Result};

const MAGIC: &str = "warpscope trace ";
const VERSION: u32 = 1;
const MAX_JSON_BYTES: u64 = 2 << 30;

pub fn is_trace(bytes: &[u8]) -> bool {
    bytes.starts_with(MAGIC.as_bytes())
}

impl Trace {
    /// Whatever was at `path` stays whole until the new file is.
    pub fn save(&self, path: &Path) -> Result<()> {
        crate::source::write_with(path, |file| {
            writeln!(file, "{MAGIC}{VERSION}")?;
            let mut json = BufWriter::new(GzEncoder::new(file, Compression::new(4)));
            serde_json::to_writer(&mut json, self)?;
            json.into_inner()?.finish().map(drop)
        })
    }

    pub fn load(name: &str, bytes: &[u8]) -> Result<Trace> {
        let damaged = |cause: &dyn std::fmt::Display| {
            Error::new(
                format!("the trace `{name}` is damaged or cut short: {cause}"),
                "copy it again as a binary file, or record it again",
            )
        };
        let newline = bytes
            .iter()
            .take(40)
            .position(|&byte| byte == b'\n')
            .ok_or_else(|| damaged(&"it has no header"))?;
        let version = String::from_utf8_lossy(&bytes[..newline])
            .strip_prefix(MAGIC)
            .and_then(|digits| digits.parse::<u32>().ok());
        match version.ok_or_else(|| damaged(&"its header has no version"))? {
            VERSION => {}
            0 => return Err(damaged(&"there is no version 0")),
            newer => {
                let cause = format!(
                    "the trace `{name}` is in format {newer}, and this warpscope reads up to {VERSION}"
                );
                return Err(Error::new(cause, "install a newer warpscope to open it"));
            }
        }
        let mut json = Vec::new();
        GzDecoder::new(&bytes[newline + 1..])
            .take(MAX_JSON_BYTES)
            .read_to_end(&mut json)
            .map_err(|cause| damaged(&cause))?;
        let trace: Trace = serde_json::from_slice(&json).map_err(|cause| damaged(&cause))?;
        if trace.is_consistent() {
            Ok(trace)
        } else {
            Err(damaged(&"its parts do not fit together"))
        }
    }

    /// Whether every index is in range, so that views need not check.
    fn is_consistent(&self) -> bool {
        let line_counts: Vec<usize> = self
            .files
            .iter()
            .map(|file| file.text.split('\n').count())
            .collect();
        let sites_fit = self.sites.iter().all(|site| {
            line_counts
                .get(site.file as usize)
                .is_some_and(|&count| (1..=count).contains(&(site.line as usize)))
        });
        let launch_fits = |launch: &Launch| {
            (1..=64).contains(&launch.warp_size)
                && (1..=MAX_BLOCK_THREADS * 8).contains(&launch.shape.block.count())
                && launch.shape.grid.count() > 0
                && launch
                    .blocks
                    .iter()
                    .all(|block| self.block_is_consistent(launch, block))
                && self.streams_are_consistent(launch)
        };
        let labels_fit = self
            .findings
            .iter()
            .flat_map(|finding| &finding.labels)
            .all(|label| label.source.get(label.start..label.end).is_some());
        !self.files.is_empty()
            && !self.launches.is_empty()
            && sites_fit
            && labels_fit
            && self.launches.iter().all(launch_fits)
    }

    fn streams_are_consistent(&self, launch: &Launch) -> bool {
        let is_site = |site: u32| (site as usize) < self.sites.len();
        let detail_fits = |block: &Block| {
            let Some(detail) = &block.detail else {
                return true;
            };
            let fits = |step: u32, mask: u64| {
                (step as usize) < block.steps.len()
                    && mask & !first_lanes(launch.warp_size as usize) == 0
            };
            let access_fits = |access: &super::Access| {
                fits(access.step, access.mask)
                    && (access.array as usize) < launch.arrays.len()
                    && (1..=16).contains(&access.bytes)
                    && !access.offsets.is_empty()
                    && access.offsets.len() == access.mask.count_ones() as usize
            };
            detail.issues.iter().all(|issue| {
                fits(issue.step, issue.mask) && (issue.instruction as usize) < launch.listing.len()
            }) && detail.accesses.iter().all(access_fits)
                && detail
                    .exchanges
                    .iter()
                    .all(|exchange| fits(exchange.step, exchange.mask))
        };
        launch.blocks.iter().all(detail_fits)
            && launch
                .listing
                .iter()
                .all(|instruction| instruction.site.is_none_or(is_site))
            && launch.arrays.iter().all(|array| {
                array.element_bytes > 0 && array.shared_offset.is_none_or(|start| start < 1 << 32)
            })
            && launch
                .costs
                .as_ref()
                .is_none_or(|costs| costs.sites.len() == self.sites.len())
            && launch
                .offer
                .iter()
                .flat_map(|offer| &offer.paths)
                .all(|path| is_site(path.site))
            && launch.timetable.as_ref().is_none_or(|times| {
                (1..=4096).contains(&times.multiprocessors) && times.length < 1 << 48
            })
    }

    fn block_is_consistent(&self, launch: &Launch, block: &Block) -> bool {
        let is_site = |site: u32| (site as usize) < self.sites.len();
        let warp_fits = |threads: &Vec<u32>| {
            (1..=launch.warp_size as usize).contains(&threads.len())
                && threads
                    .iter()
                    .all(|&thread| u64::from(thread) < launch.shape.block.count())
        };
        let step_fits = |step: &super::Step| {
            let present = block
                .warps
                .get(step.warp as usize)
                .map_or(0, |threads| first_lanes(threads.len()));
            is_site(step.site)
                && (step.idle as usize) < block.idle.len()
                && step.mask != 0
                && step.mask & !present == 0
        };
        let write_fits = |write: &super::Write| {
            (write.step as usize) < block.steps.len()
                && (write.variable as usize) < self.variables.len()
                && [1, write.mask.count_ones() as usize].contains(&write.values.len())
        };
        block.index < launch.shape.grid.count()
            && !block.warps.is_empty()
            && block.warps.iter().all(warp_fits)
            && block.steps.iter().all(step_fits)
            && block
                .idle
                .iter()
                .flatten()
                .all(|idle| is_site(idle.cause) && idle.at.is_none_or(is_site))
            && block.writes.iter().flatten().all(write_fits)
            && block
                .formed
                .as_ref()
                .is_none_or(|formed| formed.len() == block.steps.len())
    }
}
