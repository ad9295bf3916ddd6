//! Watches the host's own arrays while copies that do not block have not been waited for.
//!
//! The whole pages of an array that is being filled are protected, so the host's first touch of one faults. Other data
//! may share the pages at its ends, so those stay open. Of an array that is being sent, the first bytes are compared.

use std::collections::VecDeque;
use std::io;
use std::ops::Range;

use super::faults::{ChangedWhileSent, UnawaitedRead};
use super::queue::Completion;
use crate::exec::allocation::Allocation;
use crate::exec::channel::Protection;
use crate::exec::context::{Clock, GpuContext};
use crate::exec::site::Site;

const COMPARED_BYTES: u64 = 4096;
/// Older copies are forgotten, so that a program which never waits is not slowed without end.
const MOST_WATCHED: usize = 64;

/// A copy between a buffer and an array of the host's.
pub struct HostTransfer {
    pub site: Site,
    pub buffer: Allocation,
    pub array: Range<u64>,
    pub is_to_host: bool,
    /// It copies every byte of `array`, where a rectangle leaves gaps.
    pub is_dense: bool,
}

struct Watched {
    transfer: HostTransfer,
    completion: Completion,
    protected: Range<u64>,
    sent: Vec<u8>,
}

#[derive(Default)]
pub struct InFlight {
    /// 0 where the runtime does not catch faults.
    pub page_bytes: u64,
    watched: VecDeque<Watched>,
}

impl InFlight {
    /// The copy has just been done.
    pub fn watch(
        &mut self,
        gpu: &mut GpuContext,
        transfer: HostTransfer,
        completion: Completion,
    ) -> io::Result<()> {
        let Range { start, end } = transfer.array;
        let mut protected = 0..0;
        let mut sent = Vec::new();
        if transfer.is_dense && !transfer.is_to_host {
            sent = gpu
                .channel
                .peek(start, COMPARED_BYTES.min(end - start))
                .unwrap_or_default();
        } else if transfer.is_dense && self.page_bytes > 0 {
            protected = start.next_multiple_of(self.page_bytes)..end - end % self.page_bytes;
            gpu.channel
                .protect(protected.clone(), Protection::NoAccess)?;
        }
        self.watched.push_back(Watched {
            transfer,
            completion,
            protected,
            sent,
        });
        if self.watched.len() > MOST_WATCHED
            && let Some(oldest) = self.watched.pop_front()
        {
            gpu.channel
                .protect(oldest.protected, Protection::ReadWrite)?;
        }
        Ok(())
    }

    /// The call at `site` has waited for the work in `clock`.
    pub fn waited(&mut self, gpu: &mut GpuContext, site: &Site, clock: &Clock) -> io::Result<()> {
        self.end(gpu, site, |each| {
            clock.has_reached(&each.completion.clock, each.completion.stream)
        })
    }

    /// The call at `site` is about to copy from or to `array`, which its queue may well order after the earlier copies.
    pub fn make_way(
        &mut self,
        gpu: &mut GpuContext,
        site: &Site,
        array: &Range<u64>,
    ) -> io::Result<()> {
        self.end(gpu, site, |each| {
            each.transfer.array.start < array.end && array.start < each.transfer.array.end
        })
    }

    fn end(
        &mut self,
        gpu: &mut GpuContext,
        site: &Site,
        has_ended: impl Fn(&Watched) -> bool,
    ) -> io::Result<()> {
        let (ended, others): (VecDeque<_>, _) = self.watched.drain(..).partition(has_ended);
        self.watched = others;
        for Watched {
            transfer,
            protected,
            sent,
            ..
        } in ended
        {
            gpu.channel.protect(protected, Protection::ReadWrite)?;
            if sent.is_empty() {
                continue;
            }
            if gpu.channel.peek(transfer.array.start, sent.len() as u64) != Some(sent) {
                gpu.log.report(ChangedWhileSent {
                    written_at: transfer.site,
                    buffer: transfer.buffer.host_name(),
                    noticed_at: site.clone(),
                });
            }
        }
        Ok(())
    }

    /// The host has faulted at `address`. Whether that came from the protection here, which is then lifted.
    pub fn touched(&mut self, gpu: &mut GpuContext, site: &Site, address: u64) -> io::Result<bool> {
        let position = self
            .watched
            .iter()
            .position(|each| each.protected.contains(&address));
        let Some(watched) = position.and_then(|index| self.watched.remove(index)) else {
            return Ok(false);
        };
        gpu.channel
            .protect(watched.protected, Protection::ReadWrite)?;
        report_read(gpu, watched.transfer, Some(site.clone()));
        Ok(true)
    }

    /// The process has ended. The first read that it never waited for stands for them all.
    pub fn report_unawaited(&mut self, gpu: &mut GpuContext) {
        if let Some(read) = self.watched.drain(..).find(|each| each.transfer.is_to_host) {
            report_read(gpu, read.transfer, None);
        }
    }
}

fn report_read(gpu: &mut GpuContext, read: HostTransfer, used_at: Option<Site>) {
    gpu.log.report(UnawaitedRead {
        read_at: read.site,
        buffer: read.buffer.host_name(),
        used_at,
    });
}
