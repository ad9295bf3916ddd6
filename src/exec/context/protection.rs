//! Finds a host that does not wait. Memory that both sides share is protected while work on it has not been waited for,
//! so the host's first touch of it faults, and the fault is held against that work.

use std::collections::{BTreeMap, HashSet};
use std::io;
use std::ops::Range;

use super::GpuContext;
use super::streams::{Clock, MemoryAccess, StreamId};
use super::timeline::Cost;
use crate::exec::allocation::{Allocation, MemoryKind};
use crate::exec::calls::CallRecord;
use crate::exec::channel::Protection;
use crate::exec::findings::{HostAccess, MissingWait, StreamRace, Work};
use crate::exec::log::Note;
use crate::exec::site::Site;
use crate::trace::{AccessKind, CallKind};

#[derive(Default)]
pub struct ProtectedPages {
    /// By the address of each allocation that has some.
    allocations: BTreeMap<u64, Hulls>,
    /// Pages that have been opened for reading after a fault. Another fault on one is a write.
    readable: HashSet<u64>,
}

/// The pages that pending work touches, and those that it writes.
#[derive(Clone, Default, PartialEq)]
struct Hulls {
    touched: Range<u64>,
    written: Range<u64>,
}

fn widen(hull: &mut Range<u64>, pages: &Range<u64>) {
    if hull.is_empty() {
        *hull = pages.clone();
    } else if !pages.is_empty() {
        *hull = hull.start.min(pages.start)..hull.end.max(pages.end);
    }
}

impl GpuContext {
    /// Adds work that has just been done to its stream, and reports what it races with.
    pub(super) fn submit(
        &mut self,
        stream: StreamId,
        work: Work,
        accesses: Vec<MemoryAccess>,
        cost: Cost,
    ) -> io::Result<()> {
        let period = self.timeline.schedule(&self.streams.clock(stream), cost);
        self.streams.wait_in_stream(stream, &Clock::at(period.end));
        self.log
            .calls
            .time_latest(&work.site, (period.start, period.end));

        let mut protected = self.protected.allocations.clone();
        for access in &accesses {
            self.add_to_hulls(&mut protected, access);
        }
        for conflict in self.streams.submit(stream, work, accesses) {
            if let Some(allocation) = self.memory.near(conflict.allocation) {
                self.log.report(StreamRace {
                    first: conflict.first,
                    second: conflict.second,
                    allocation: allocation.clone(),
                    offset: conflict.offset,
                    fix: self.advice.order_streams,
                });
            }
        }
        self.protect(protected)
    }

    /// The host waits for all the work in `clock`.
    pub fn wait_for(&mut self, clock: &Clock) -> io::Result<()> {
        let period = self.timeline.host_waits(clock);
        if let Some(site) = &self.latest_call
            && !self.log.calls.ends_at(site)
        {
            self.log.calls.add(|| CallRecord::new(site, CallKind::Wait));
            self.log.calls.time_latest(site, (period.start, period.end));
        }
        self.streams.retire(clock);
        let mut protected = BTreeMap::new();
        for access in self.streams.pending_accesses() {
            self.add_to_hulls(&mut protected, access);
        }
        self.protect(protected)
    }

    fn add_to_hulls(&self, protected: &mut BTreeMap<u64, Hulls>, access: &MemoryAccess) {
        let allocation = self.memory.live_near(access.allocation);
        let Some(allocation) =
            allocation.filter(|each| each.kind.is_host_visible() && !access.is_signal)
        else {
            return;
        };
        let pages = self.pages_to_protect(allocation, access.bytes.hull());
        let hulls = protected.entry(allocation.address).or_default();
        widen(&mut hulls.touched, &pages);
        if access.kind != AccessKind::Load {
            widen(&mut hulls.written, &pages);
        }
    }

    /// A system call on a protected page fails and does not fault. Programs read files into one part of a pinned buffer
    /// while another part is on its way, so there a page that is only partly in use stays open.
    fn pages_to_protect(&self, allocation: &Allocation, bytes: Range<u64>) -> Range<u64> {
        let down = |offset: u64| allocation.address + offset - offset % self.page_bytes;
        let up = |offset: u64| allocation.address + offset.next_multiple_of(self.page_bytes);
        if allocation.kind == MemoryKind::Managed || allocation.bytes <= self.page_bytes {
            return down(bytes.start)..up(bytes.end);
        }
        let end = if bytes.end == allocation.bytes {
            up(bytes.end)
        } else {
            down(bytes.end)
        };
        up(bytes.start)..end
    }

    /// Tells the process what has changed.
    fn protect(&mut self, wanted: BTreeMap<u64, Hulls>) -> io::Result<()> {
        for (address, old) in &self.protected.allocations {
            if wanted.get(address) != Some(old) {
                self.channel
                    .protect(old.touched.clone(), Protection::ReadWrite)?;
            }
        }
        for (address, new) in &wanted {
            if self.protected.allocations.get(address) != Some(new) {
                self.protected
                    .readable
                    .retain(|page| !new.touched.contains(page));
                self.channel
                    .protect(new.touched.clone(), Protection::ReadOnly)?;
                self.channel
                    .protect(new.written.clone(), Protection::NoAccess)?;
            }
        }
        self.protected.allocations = wanted;
        Ok(())
    }

    /// Forgets the protection of an allocation that is being freed.
    pub(super) fn forget_protection(&mut self, address: u64) {
        self.protected.allocations.remove(&address);
    }

    /// The host has taken a signal at `address`. Whether it may try again; if not, it crashes.
    pub(super) fn host_faulted(
        &mut self,
        site: &Site,
        signal: i32,
        address: u64,
    ) -> io::Result<bool> {
        let Some(allocation) = self.memory.near(address).cloned() else {
            let site = site.clone();
            self.log.note(Note::Crashed { signal, site });
            return Ok(false);
        };
        let hulls = self.protected.allocations.get(&allocation.address);
        let Some(hulls) = hulls
            .filter(|hulls| hulls.touched.contains(&address))
            .cloned()
        else {
            self.report_bad_access(site, address, false);
            return Ok(false);
        };

        let page = address - address % self.page_bytes;
        let is_write = !hulls.written.contains(&page) || self.protected.readable.contains(&page);
        let offset = address - allocation.address;
        if self.check_host_access(site, &allocation, offset..offset + 1, is_write) {
            // One report is enough, and the program runs on at full speed.
            self.channel.protect(hulls.touched, Protection::ReadWrite)?;
        } else if is_write {
            self.channel
                .protect(page..page + self.page_bytes, Protection::ReadWrite)?;
        } else {
            self.protected.readable.insert(page);
            self.channel
                .protect(page..page + self.page_bytes, Protection::ReadOnly)?;
        }
        Ok(true)
    }

    /// Reports the host's access if it races with work that has not been waited for. Whether it does.
    fn check_host_access(
        &mut self,
        site: &Site,
        allocation: &Allocation,
        bytes: Range<u64>,
        is_write: bool,
    ) -> bool {
        let offset = bytes.start;
        let Some(pending) = self
            .streams
            .racing_with_host(allocation.address, bytes, is_write)
        else {
            return false;
        };
        self.log.report(MissingWait {
            host: site.clone(),
            is_host_writing: is_write,
            pending,
            allocation: allocation.clone(),
            offset,
            fix: self.advice.wait_on_host,
        });
        true
    }

    /// The host, or the call at `site`, has used an address that crashes it.
    pub(super) fn report_bad_access(&mut self, site: &Site, address: u64, is_in_call: bool) {
        self.log.report(HostAccess {
            site: site.clone(),
            address,
            allocation: self.memory.near(address).cloned(),
            is_in_call,
        });
    }
}
