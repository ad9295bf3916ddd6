//! Copies and fills, in up to three dimensions.

use std::ops::Range;

use super::streams::{MemoryAccess, StreamId, Touched};
use super::timeline::Cost;
use super::{Ended, GpuContext};
use crate::exec::allocation::{Allocation, MemoryKind};
use crate::exec::calls::CallRecord;
use crate::exec::findings::{UnclearedAccumulator, Unwritten, Work};
use crate::exec::site::Site;
use crate::gpu::{ByteSet, Gpu};
use crate::trace::{AccessKind, CallKind, CopyDirection};

/// A copy between two places on the host goes through this many bytes of ours at a time.
const STAGING_BYTES: u64 = 16 << 20;

/// The size of a copy: the bytes in a row, the rows in a slice, and the slices.
#[derive(Clone, Copy, Debug)]
pub struct Extent {
    pub width: u64,
    pub rows: u64,
    pub slices: u64,
}

/// One side of a copy. Its address is the host's own, or else is in one live allocation with all that follows it.
#[derive(Clone, Copy, Debug)]
pub struct Region {
    pub address: u64,
    pub row_pitch: u64,
    pub slice_pitch: u64,
}

impl Extent {
    pub fn linear(bytes: u64) -> Extent {
        Extent {
            width: bytes,
            rows: 1,
            slices: 1,
        }
    }

    pub fn bytes(self) -> u64 {
        self.width
            .saturating_mul(self.rows)
            .saturating_mul(self.slices)
    }

    pub fn is_empty(self) -> bool {
        self.width == 0 || self.rows == 0 || self.slices == 0
    }
}

impl Region {
    pub fn linear(address: u64) -> Region {
        Region::rows(address, 0)
    }

    pub fn rows(address: u64, row_pitch: u64) -> Region {
        Region {
            address,
            row_pitch,
            slice_pitch: 0,
        }
    }

    /// From byte `x` of row `y` of slice `z`, in a volume at `start` whose slices have this many rows.
    pub fn inside(start: u64, row_pitch: u64, rows: u64, [x, y, z]: [u64; 3]) -> Region {
        let slice_pitch = row_pitch.wrapping_mul(rows);
        let skipped = x
            .wrapping_add(y.wrapping_mul(row_pitch))
            .wrapping_add(z.wrapping_mul(slice_pitch));
        Region {
            address: start.wrapping_add(skipped),
            row_pitch,
            slice_pitch,
        }
    }

    /// The bytes from its first to its last, with the gaps between rows.
    pub fn span(self, extent: Extent) -> u64 {
        let before_last_slice = extent
            .slices
            .saturating_sub(1)
            .saturating_mul(self.slice_pitch);
        let before_last_row = extent.rows.saturating_sub(1).saturating_mul(self.row_pitch);
        before_last_slice
            .saturating_add(before_last_row)
            .saturating_add(extent.width)
    }

    /// The address of each row.
    pub fn starts(self, extent: Extent) -> impl Iterator<Item = u64> {
        (0..extent.slices).flat_map(move |slice| {
            let first = self
                .address
                .wrapping_add(slice.wrapping_mul(self.slice_pitch));
            (0..extent.rows).map(move |row| first.wrapping_add(row.wrapping_mul(self.row_pitch)))
        })
    }

    /// Each row, as offsets into its allocation.
    fn runs_in(self, allocation: &Allocation, extent: Extent) -> impl Iterator<Item = Range<u64>> {
        let offsets = self.starts(extent).map(|start| start - allocation.address);
        offsets.map(move |offset| offset..offset + extent.width)
    }
}

impl GpuContext {
    pub fn copy(
        &mut self,
        site: &Site,
        stream: StreamId,
        to: Region,
        from: Region,
        extent: Extent,
    ) -> Result<(), Ended> {
        let target = self.memory.live_near(to.address).cloned();
        let source = self.memory.live_near(from.address).cloned();
        let is_to_host = target
            .as_ref()
            .is_none_or(|target| target.kind.is_host_visible());
        if is_to_host && let Some(source) = &source {
            self.check_written(site, source, from, extent);
            self.check_accumulated(site, source, from, extent);
        }

        let on_device =
            |side: &Option<Allocation>| side.clone().filter(|each| each.kind != MemoryKind::Pinned);
        let (direction, subject) = match (on_device(&target), on_device(&source)) {
            (Some(target), Some(_)) => (CopyDirection::OnDevice, Some(target)),
            (Some(target), None) => (CopyDirection::ToDevice, Some(target)),
            (None, Some(source)) => (CopyDirection::ToHost, Some(source)),
            (None, None) => (CopyDirection::OnHost, None),
        };
        self.list_transfer(
            site,
            stream,
            CallKind::Copy(direction),
            subject.as_ref(),
            extent,
        );

        if let Some(source) = &source {
            self.result_is_copied(source.buffer);
        }
        if let Some(target) = &target {
            self.prepare_to_write(target, extent);
        }
        let width = extent.width;
        for (to, from) in to.starts(extent).zip(from.starts(extent)) {
            match (&target, &source) {
                (Some(target), Some(source)) => {
                    self.simulator
                        .copy(target.locate(to), source.locate(from), width)?
                }
                (Some(target), None) => {
                    let bytes = self.simulator.bytes_to_write(target.locate(to), width);
                    self.channel.read(from, bytes)?;
                }
                (None, Some(source)) => self
                    .channel
                    .write(to, self.simulator.bytes(source.locate(from), width))?,
                (None, None) => self.copy_on_host(to, from, width)?,
            }
        }
        if is_to_host && let Some(target) = &target {
            // The host's writes cannot be seen, so nothing in its memory counts as undefined.
            self.excuse(target.address);
        }

        let is_pinned = target.is_some() && source.is_some();
        let cost = self.copy_cost(direction, extent.bytes(), is_pinned);
        let read =
            source.and_then(|source| self.access(stream, &source, from, extent, AccessKind::Load));
        let written =
            target.and_then(|target| self.access(stream, &target, to, extent, AccessKind::Store));
        self.submit_transfer(
            site,
            stream,
            read.into_iter().chain(written).collect(),
            cost,
        )
    }

    fn prepare_to_write(&mut self, target: &Allocation, extent: Extent) {
        self.discard_from_device(target.buffer);
        if extent.bytes() >= target.bytes {
            self.result_is_replaced(target.buffer);
        }
    }

    fn copy_on_host(&mut self, to: u64, from: u64, length: u64) -> Result<(), Ended> {
        for done in (0..length).step_by(STAGING_BYTES as usize) {
            let bytes = self
                .channel
                .read_bytes(from.wrapping_add(done), STAGING_BYTES.min(length - done))?;
            self.channel.write(to.wrapping_add(done), &bytes)?;
        }
        Ok(())
    }

    /// Repeats `pattern` over a region of a live allocation.
    pub fn fill(
        &mut self,
        site: &Site,
        stream: StreamId,
        to: Region,
        extent: Extent,
        pattern: &[u8],
    ) -> Result<(), Ended> {
        let Some(target) = self.memory.live_near(to.address).cloned() else {
            return Ok(());
        };
        self.list_transfer(site, stream, CallKind::Fill, Some(&target), extent);
        self.prepare_to_write(&target, extent);
        for start in to.starts(extent) {
            let row = self
                .simulator
                .bytes_to_write(target.locate(start), extent.width);
            if let [byte] = pattern {
                row.fill(*byte);
                continue;
            }
            for cell in row.chunks_mut(pattern.len()) {
                cell.copy_from_slice(&pattern[..cell.len()]);
            }
        }
        let written = self.access(stream, &target, to, extent, AccessKind::Store);
        let cost = self.fill_cost(extent.bytes());
        self.submit_transfer(site, stream, Vec::from_iter(written), cost)
    }

    /// Frees an allocation in its stream's turn, which races with any other stream that still uses it.
    pub fn free_in_stream(
        &mut self,
        site: &Site,
        stream: StreamId,
        address: u64,
    ) -> Result<(), Ended> {
        let Some(allocation) = self.memory.live_near(address).cloned() else {
            return Ok(());
        };
        let whole = Extent::linear(allocation.bytes);
        let written = self.access(
            stream,
            &allocation,
            Region::linear(address),
            whole,
            AccessKind::Store,
        );
        self.submit_transfer(site, stream, Vec::from_iter(written), Cost::NONE)?;
        Ok(self.free(site, address)?)
    }

    fn list_transfer(
        &mut self,
        site: &Site,
        stream: StreamId,
        kind: CallKind,
        subject: Option<&Allocation>,
        extent: Extent,
    ) {
        self.log.calls.add(|| CallRecord {
            subject: subject.map_or(String::new(), Allocation::host_name),
            bytes: extent.bytes(),
            stream: Some(stream),
            ..CallRecord::new(site, kind)
        });
    }

    fn submit_transfer(
        &mut self,
        site: &Site,
        stream: StreamId,
        accesses: Vec<MemoryAccess>,
        cost: Cost,
    ) -> Result<(), Ended> {
        let work = Work {
            site: site.clone(),
            kernel: None,
        };
        Ok(self.submit(stream, work, accesses, cost)?)
    }

    /// `None` where nothing could race with it.
    fn access(
        &self,
        stream: StreamId,
        allocation: &Allocation,
        region: Region,
        extent: Extent,
        kind: AccessKind,
    ) -> Option<MemoryAccess> {
        let can_race = self.streams.can_overlap(stream) || allocation.kind.is_host_visible();
        if !can_race || !self.options.checks() {
            return None;
        }
        let start = region.address - allocation.address;
        let span = region.span(extent);
        let bytes = if span == extent.bytes() {
            Touched::Run(start..start + span)
        } else {
            let mut bytes = ByteSet::new(allocation.bytes);
            for run in region.runs_in(allocation, extent) {
                bytes.insert(run);
            }
            Touched::Scattered(bytes)
        };
        Some(MemoryAccess {
            allocation: allocation.address,
            kind,
            span: None,
            is_signal: false,
            bytes,
        })
    }

    /// Reports a copy to the host of what atomics have made from undefined bytes.
    fn check_accumulated(
        &mut self,
        site: &Site,
        source: &Allocation,
        from: Region,
        extent: Extent,
    ) {
        let update = source
            .writer
            .as_ref()
            .and_then(|writer| writer.atomic.as_ref());
        if let Some(update) = update
            && let Some(poisoned) = self.simulator.poisoned_in(source.buffer)
            && let Some(offset) = from
                .runs_in(source, extent)
                .find_map(|row| poisoned.first_in(row))
        {
            self.log.report(UnclearedAccumulator {
                copied_at: site.clone(),
                allocation: source.clone(),
                update: update.clone(),
                offset,
            });
        }
    }

    /// Reports the bytes of a copy to the host that nothing has written, padding aside.
    fn check_written(&mut self, site: &Site, source: &Allocation, from: Region, extent: Extent) {
        let Some(undefined) = self.simulator.unwritten_in(source.buffer) else {
            return;
        };
        let element_bytes = source.element_bytes();
        let mut hull: Option<Range<u64>> = None;
        let mut elements = 0;
        for run in from
            .runs_in(source, extent)
            .flat_map(|row| undefined.runs_in(row))
        {
            let Some(first) = run.clone().find(|&offset| !source.is_padding(offset)) else {
                continue;
            };
            let last = run
                .clone()
                .rfind(|&offset| !source.is_padding(offset))
                .unwrap_or(first);
            // An element may have several fields that were left out.
            let counted = hull
                .as_ref()
                .map_or(0, |hull| hull.end.div_ceil(element_bytes));
            elements +=
                (last / element_bytes + 1).saturating_sub(counted.max(first / element_bytes));
            hull = Some(hull.map_or(first, |hull| hull.start)..last + 1);
        }
        if let Some(hull) = hull {
            self.log.report(Unwritten {
                copied_at: site.clone(),
                allocation: source.clone(),
                hull,
                elements,
                copied_elements: extent.bytes().div_ceil(element_bytes),
            });
        }
    }
}
