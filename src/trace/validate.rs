//! Checks that every index and size in a loaded trace is in range, so that views need not.

use std::ops::RangeInclusive;

use super::block::{Block, Step, Write};
use super::detail::{Access, Array, Detail, Issue};
use super::finding::Label;
use super::idle::Idle;
use super::launch::Launch;
use super::mask::{Mask, first_lanes};
use super::run::Trace;
use super::timetable::Timetable;
use crate::arch::MAX_BLOCK_THREADS;

const WARP_SIZES: RangeInclusive<u32> = 1..=Mask::BITS;
/// A CPU device allows larger blocks than a GPU does.
const BLOCK_SIZES: RangeInclusive<u64> = 1..=8 * MAX_BLOCK_THREADS;
const ACCESS_BYTES: RangeInclusive<u8> = 1..=16;
const MULTIPROCESSORS: RangeInclusive<u32> = 1..=4096;
/// These two leave room for the sums and products that views make.
const SHARED_OFFSET_LIMIT: u64 = 1 << 32;
const TIME_LIMIT: u64 = 1 << 48;

pub fn is_consistent(trace: &Trace) -> bool {
    let mut labels = trace.findings.iter().flat_map(|finding| &finding.labels);
    let mut launches = trace.launches.iter();
    !trace.files.is_empty()
        && !trace.launches.is_empty()
        && sites_fit(trace)
        && labels.all(label_fits)
        && launches.all(|launch| LaunchValidator { trace, launch }.launch_fits())
}

/// Whether each site is on a line of a file.
fn sites_fit(trace: &Trace) -> bool {
    let files = trace.files.iter();
    let line_counts: Vec<usize> = files.map(|file| file.text.split('\n').count()).collect();
    trace.sites.iter().all(|site| {
        let lines = line_counts.get(site.file as usize).copied().unwrap_or(0);
        (1..=lines).contains(&(site.line as usize))
    })
}

fn label_fits(label: &Label) -> bool {
    label.source.get(label.start..label.end).is_some()
}

fn array_fits(array: &Array) -> bool {
    array.element_bytes > 0 && array.shared_offset.unwrap_or(0) < SHARED_OFFSET_LIMIT
}

fn timetable_fits(timetable: &Timetable) -> bool {
    MULTIPROCESSORS.contains(&timetable.multiprocessors) && timetable.length < TIME_LIMIT
}

fn is_index<T>(index: u32, list: &[T]) -> bool {
    (index as usize) < list.len()
}

/// Holds the parts of one launch against that launch and its trace.
struct LaunchValidator<'a> {
    trace: &'a Trace,
    launch: &'a Launch,
}

impl LaunchValidator<'_> {
    fn launch_fits(&self) -> bool {
        let launch = self.launch;
        let mut listed_sites = launch.listing.iter().filter_map(|line| line.site);
        let mut offered = launch.offer.iter().flat_map(|offer| &offer.paths);
        let costs = launch.costs.as_ref();
        WARP_SIZES.contains(&launch.warp_size)
            && BLOCK_SIZES.contains(&launch.shape.block.count())
            && launch.shape.grid.count() > 0
            && launch.blocks.iter().all(|block| self.block_fits(block))
            && listed_sites.all(|site| self.is_site(site))
            && launch.arrays.iter().all(array_fits)
            && costs.is_none_or(|costs| costs.sites.len() == self.trace.sites.len())
            && offered.all(|path| self.is_site(path.site))
            && launch.timetable.as_ref().is_none_or(timetable_fits)
    }

    fn is_site(&self, site: u32) -> bool {
        is_index(site, &self.trace.sites)
    }

    fn block_fits(&self, block: &Block) -> bool {
        let mut idle = block.idle.iter().flatten();
        let mut writes = block.writes.iter().flatten();
        let formed = block.formed.as_ref();
        let detail = block.detail.as_ref();
        block.index < self.launch.shape.grid.count()
            && !block.warps.is_empty()
            && block.warps.iter().all(|threads| self.warp_fits(threads))
            && block.steps.iter().all(|step| self.step_fits(block, step))
            && idle.all(|idle| self.idle_fits(idle))
            && writes.all(|write| self.write_fits(block, write))
            && formed.is_none_or(|formed| formed.len() == block.steps.len())
            && detail.is_none_or(|detail| self.detail_fits(block, detail))
    }

    fn warp_fits(&self, threads: &[u32]) -> bool {
        let block_size = self.launch.shape.block.count();
        (1..=self.launch.warp_size as usize).contains(&threads.len())
            && threads.iter().all(|&thread| u64::from(thread) < block_size)
    }

    fn step_fits(&self, block: &Block, step: &Step) -> bool {
        let Some(threads) = block.warps.get(step.warp as usize) else {
            return false;
        };
        self.is_site(step.site)
            && is_index(step.idle, &block.idle)
            && step.mask != 0
            && step.mask & !first_lanes(threads.len()) == 0
    }

    fn idle_fits(&self, idle: &Idle) -> bool {
        self.is_site(idle.cause) && idle.at.is_none_or(|site| self.is_site(site))
    }

    fn write_fits(&self, block: &Block, write: &Write) -> bool {
        let values = write.values.len();
        is_index(write.step, &block.steps)
            && is_index(write.variable, &self.trace.variables)
            && (values == 1 || values == write.mask.count_ones() as usize)
    }

    fn detail_fits(&self, block: &Block, detail: &Detail) -> bool {
        let warp = first_lanes(self.launch.warp_size as usize);
        let event_fits = |step: u32, mask: Mask| is_index(step, &block.steps) && mask & !warp == 0;
        let issue_fits = |issue: &Issue| {
            event_fits(issue.step, issue.mask) && is_index(issue.instruction, &self.launch.listing)
        };
        let access_fits = |access: &Access| {
            event_fits(access.step, access.mask)
                && is_index(access.array, &self.launch.arrays)
                && ACCESS_BYTES.contains(&access.bytes)
                && !access.offsets.is_empty()
                && access.offsets.len() == access.mask.count_ones() as usize
        };
        let mut exchanges = detail.exchanges.iter();
        detail.issues.iter().all(issue_fits)
            && detail.accesses.iter().all(access_fits)
            && exchanges.all(|exchange| event_fits(exchange.step, exchange.mask))
    }
}
