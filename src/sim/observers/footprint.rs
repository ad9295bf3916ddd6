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
    All,
}

/// The bytes of one buffer that one line touches in one way.
pub struct BufferFootprint {
    pub buffer: BufferId,
    pub kind: AccessKind,
    /// The first of the line's instructions that did.
    pub pc: Pc,
    pub is_volatile: bool,
    pub bytes: ByteSet,
}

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
        let is_in_scope = |buffer| match scope {
            FootprintScope::None => false,
            FootprintScope::SharedWithHost => memory.is_shared_with_host(buffer),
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

    pub fn finish(self) -> Vec<BufferFootprint> {
        self.footprints
    }

    /// `pointers` are the bits of a run of pointers into one allocation.
    fn add(&mut self, at: &WarpEvent, pointers: Range<u64>) {
        let start = Pointer(pointers.start);
        let buffer = start.allocation();
        if self.is_watched.get(buffer) != Some(&true) {
            return;
        }
        let index = match self.indices.get(&(at.pc, buffer)) {
            Some(&index) => index,
            None => self.footprint_for(at, buffer),
        };
        let offset = start.offset() as u64;
        let length = pointers.end - pointers.start;
        self.footprints[index].bytes.insert(offset..offset + length);
    }

    fn footprint_for(&mut self, at: &WarpEvent, buffer: BufferId) -> usize {
        let (kind, is_volatile) = match at.op {
            Op::Load(access) => (AccessKind::Load, access.volatile),
            Op::Store(access) => (AccessKind::Store, access.volatile),
            _ => (AccessKind::Atomic, false),
        };
        let context = self.context;
        let is_same = |known: &BufferFootprint| {
            let is_same_way = known.kind == kind && known.is_volatile == is_volatile;
            known.buffer == buffer && is_same_way && context.line(known.pc) == context.line(at.pc)
        };
        let known = self.footprints.iter().position(is_same);
        let index = known.unwrap_or(self.footprints.len());
        if known.is_none() {
            self.footprints.push(BufferFootprint {
                buffer,
                kind,
                pc: at.pc,
                is_volatile,
                bytes: ByteSet::new(context.layout.allocations[buffer].bytes),
            });
        }
        self.indices.insert((at.pc, buffer), index);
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
