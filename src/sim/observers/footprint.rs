//! Notes which bytes of global memory a launch touches, so that they can be held against other streams and the host.

use std::ops::Range;

use rustc_hash::FxHashMap;

use crate::gpu::{BufferId, ByteSet};
use crate::ir::{Op, Pc};
use crate::sim::execution::context::LaunchContext;
use crate::sim::execution::observer::{Observer, WarpEvent};
use crate::sim::memory::global::GlobalMemory;
use crate::sim::memory::pointer::Pointer;
use crate::sim::memory::view::MemoryView;
use crate::sim::state::warp::Warp;
use crate::trace::{AccessKind, lanes};

/// The buffers to watch.
#[derive(Clone, Copy, Default)]
pub enum FootprintScope {
    #[default]
    None,
    SharedWithHost,
    /// Those that the kernel may write.
    Written,
    All,
}

/// The bytes of one buffer that one line touches in one way.
#[derive(Clone)]
pub struct BufferFootprint {
    pub buffer: BufferId,
    pub kind: AccessKind,
    /// The first in the kernel of the line's instructions that did.
    pub pc: Pc,
    pub is_volatile: bool,
    pub bytes: ByteSet,
}

#[derive(Clone)]
pub struct FootprintRecorder<'a> {
    context: &'a LaunchContext,
    /// By buffer.
    is_watched: Vec<bool>,
    footprints: Vec<BufferFootprint>,
    /// The index of the footprint that an instruction adds to.
    indices: FxHashMap<(Pc, BufferId), usize>,
}

impl<'a> FootprintRecorder<'a> {
    /// `None` if the kernel can reach no buffer in `scope`.
    pub fn new(
        context: &'a LaunchContext,
        memory: &GlobalMemory,
        scope: FootprintScope,
    ) -> Option<Self> {
        let reached = context.layout.reached_by(&context.kernel, |_| true);
        let written = context.layout.written_by(&context.kernel);
        let is_in_scope = |buffer| match scope {
            FootprintScope::None => false,
            FootprintScope::SharedWithHost => memory.is_shared_with_host(buffer),
            FootprintScope::Written => written.contains(buffer),
            FootprintScope::All => true,
        };
        let buffers = 0..memory.buffers().count();
        let is_watched: Vec<bool> = buffers
            .map(|buffer| reached.contains(buffer) && is_in_scope(buffer))
            .collect();
        is_watched.contains(&true).then(|| FootprintRecorder {
            context,
            is_watched,
            footprints: Vec::new(),
            indices: FxHashMap::default(),
        })
    }

    /// In an order that does not depend on how the blocks were shared among cores.
    pub fn finish(mut self) -> Vec<BufferFootprint> {
        self.footprints.sort_by_key(|each| (each.pc, each.buffer));
        self.footprints
    }

    /// Adds what another recorder of the same launch has noted.
    pub fn add_all(&mut self, footprints: Vec<BufferFootprint>) {
        for footprint in footprints {
            let Some(bytes) = self.bytes_touched(footprint.pc, footprint.buffer) else {
                continue;
            };
            bytes.insert_all(&footprint.bytes);
        }
    }

    #[inline]
    pub fn watches(&self, buffer: BufferId) -> bool {
        self.is_watched.get(buffer) == Some(&true)
    }

    /// The set in which to note what the access at `pc` touches of an allocation, if that is watched.
    #[inline]
    pub fn bytes_touched(&mut self, pc: Pc, buffer: BufferId) -> Option<&mut ByteSet> {
        if !self.watches(buffer) {
            return None;
        }
        let index = match self.indices.get(&(pc, buffer)) {
            Some(&index) => index,
            None => self.footprint_for(pc, buffer),
        };
        Some(&mut self.footprints[index].bytes)
    }

    /// `pointers` are the bits of a run of pointers into one allocation.
    fn add(&mut self, at: &WarpEvent, pointers: Range<u64>) {
        let start = Pointer(pointers.start);
        if let Some(bytes) = self.bytes_touched(at.pc, start.allocation()) {
            let offset = start.offset() as u64;
            bytes.insert(offset..offset + (pointers.end - pointers.start));
        }
    }

    fn footprint_for(&mut self, pc: Pc, buffer: BufferId) -> usize {
        let context = self.context;
        let (kind, is_volatile) = match context.kernel.op(pc) {
            Op::Load(access) => (AccessKind::Load, access.volatile),
            Op::Store(access) => (AccessKind::Store, access.volatile),
            _ => (AccessKind::Atomic, false),
        };
        let is_same = |known: &BufferFootprint| {
            let is_same_way = known.kind == kind && known.is_volatile == is_volatile;
            known.buffer == buffer && is_same_way && context.line(known.pc) == context.line(pc)
        };
        let known = self.footprints.iter().position(is_same);
        let index = known.unwrap_or(self.footprints.len());
        if known.is_none() {
            self.footprints.push(BufferFootprint {
                buffer,
                kind,
                pc,
                is_volatile,
                bytes: ByteSet::new(context.layout.allocations[buffer].bytes),
            });
        }
        let first_pc = &mut self.footprints[index].pc;
        *first_pc = pc.min(*first_pc);
        self.indices.insert((pc, buffer), index);
        index
    }
}

impl Observer for FootprintRecorder<'_> {
    fn block_started(&mut self, _: u64, _: usize, _: &[Warp]) -> bool {
        true
    }

    fn access(&mut self, at: WarpEvent, pointers: &[u64], _: &MemoryView) {
        let Some((_, bytes)) = at.op.access() else {
            return;
        };
        // Neighbouring lanes mostly touch neighbouring bytes, which are noted as one run.
        let mut run = 0..0;
        for lane in lanes(at.mask) {
            let pointer = pointers[lane];
            if !(run.start..=run.end).contains(&pointer) {
                self.add(&at, run);
                run = pointer..pointer;
            }
            run.end = run.end.max(pointer + u64::from(bytes));
        }
        self.add(&at, run);
    }
}
