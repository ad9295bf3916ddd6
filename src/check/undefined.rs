//! `uninitialized`, and `sync-mask` for a value read from an absent lane: follows undefined values until one is used.

use std::collections::HashSet;

use super::defined::UndefinedBytes;
use crate::gpu::DeviceAddress;
use crate::ir::{Access, Atomic, Op, Pc, Reg};
use crate::lang::builtins::{AtomicOp, WarpOp};
use crate::sim::{Backing, LaunchContext, Pointer, ThreadPosition, Warp, WarpEvent, collective_at};
use crate::trace::{Finding, Kind, Mask, first_lanes, lanes};

/// Says where an undefined value came from: an index into the origins, from [`FIRST_ORIGIN`] on.
type Tag = u8;
const DEFINED: Tag = 0;
/// Memory that nothing has written. Reading it is an origin.
const UNWRITTEN: Tag = 1;
const FIRST_ORIGIN: usize = 2;

struct Origin {
    pc: Pc,
    /// What was read there, the first time.
    what: String,
}

#[derive(Clone)]
struct WarpTags {
    /// For each register, the lanes in which it is undefined, and their tags.
    undefined: Vec<Mask>,
    tags: Vec<[Tag; 64]>,
    /// How many registers are undefined in some lane. With none, arithmetic needs no attention.
    tainted: usize,
    private: Vec<Tag>,
}

impl WarpTags {
    fn index(reg: Reg) -> usize {
        reg.index() * 2 + usize::from(reg.is_wide())
    }

    fn get(&self, reg: Reg, lane: usize) -> Tag {
        if self.undefined[Self::index(reg)] >> lane & 1 == 1 {
            self.tags[Self::index(reg)][lane]
        } else {
            DEFINED
        }
    }

    fn define(&mut self, reg: Reg, mask: Mask) {
        let undefined = &mut self.undefined[Self::index(reg)];
        self.tainted -= usize::from(*undefined != 0 && *undefined & !mask == 0);
        *undefined &= !mask;
    }

    fn set(&mut self, reg: Reg, lane: usize, tag: Tag) {
        if tag == DEFINED {
            return self.define(reg, 1 << lane);
        }
        self.tainted += usize::from(self.undefined[Self::index(reg)] == 0);
        self.undefined[Self::index(reg)] |= 1 << lane;
        self.tags[Self::index(reg)][lane] = tag;
    }
}

#[derive(Default)]
struct BlockTags {
    warps: Vec<WarpTags>,
    shared: Vec<Tag>,
    /// How many bytes of `shared` are undefined. With none, reading it needs no attention.
    undefined_shared: usize,
}

impl BlockTags {
    /// `None` for global memory.
    fn bytes(
        &mut self,
        context: &LaunchContext,
        warp: usize,
        lane: usize,
        pointer: Pointer,
    ) -> Option<&mut [Tag]> {
        let offset = pointer.offset() as usize;
        match context.layout.allocations[pointer.allocation()].backing {
            Backing::Shared(start) => Some(&mut self.shared[start + offset..]),
            Backing::Private(start) => Some(
                &mut self.warps[warp].private
                    [lane * context.layout.private_bytes + start + offset..],
            ),
            _ => None,
        }
    }

    fn write(
        &mut self,
        context: &LaunchContext,
        warp: usize,
        lane: usize,
        pointer: Pointer,
        size: usize,
        tag: Tag,
    ) {
        let Some(bytes) = self.bytes(context, warp, lane, pointer) else {
            return;
        };
        let were_undefined = bytes[..size].iter().filter(|&&tag| tag != DEFINED).count();
        bytes[..size].fill(tag);
        if matches!(
            context.layout.allocations[pointer.allocation()].backing,
            Backing::Shared(_)
        ) {
            self.undefined_shared =
                self.undefined_shared - were_undefined + if tag == DEFINED { 0 } else { size };
        }
    }
}

/// Buffers come first among the allocations, so the allocation's number is the buffer's.
fn address_of(pointer: Pointer) -> DeviceAddress {
    DeviceAddress {
        buffer: pointer.allocation(),
        offset: pointer.offset() as u64,
    }
}

pub struct Undefined<'a> {
    context: &'a LaunchContext,
    /// For each instruction, the registers that it reads and writes, and the memory that it reaches.
    operands: Vec<(Vec<Reg>, Vec<Reg>, &'static str)>,
    blocks: Vec<BlockTags>,
    global: &'a mut UndefinedBytes,
    origins: Vec<Origin>,
    /// The first use of each origin.
    uses: Vec<(Tag, ThreadPosition, &'static str)>,
}

impl<'a> Undefined<'a> {
    pub fn new(context: &'a LaunchContext, global: &'a mut UndefinedBytes) -> Self {
        let operands = |(op, pc): (&Op, Pc)| {
            (
                op.reads(),
                op.writes(),
                op.access().map_or("", |_| context.layout.space(pc)),
            )
        };
        let operands = context.kernel.ops.iter().zip(0..).map(operands).collect();
        Undefined {
            context,
            operands,
            global,
            blocks: Vec::new(),
            origins: Vec::new(),
            uses: Vec::new(),
        }
    }

    pub fn start(&mut self, slot: usize, warps: &[Warp]) {
        let (layout, registers) = (
            &self.context.layout,
            self.context.kernel.registers.into_iter().max().unwrap_or(0) as usize * 2,
        );
        self.blocks
            .resize_with(self.blocks.len().max(slot + 1), BlockTags::default);
        let block = &mut self.blocks[slot];
        let fresh = |warp: &Warp| WarpTags {
            undefined: vec![0; registers],
            tags: vec![[DEFINED; 64]; registers],
            tainted: 0,
            private: vec![UNWRITTEN; warp.private.len()],
        };
        if block.warps.is_empty() {
            block.warps = warps.iter().map(fresh).collect();
        }
        for warp in &mut block.warps {
            warp.undefined.fill(0);
            warp.private.fill(UNWRITTEN);
            warp.tainted = 0;
        }
        block.shared.clear();
        block.shared.resize(layout.shared_bytes, UNWRITTEN);
        block.undefined_shared = layout
            .allocations
            .iter()
            .filter(|each| matches!(each.backing, Backing::Shared(_)))
            .map(|each| each.bytes as usize)
            .sum();
    }

    pub fn lanes_without_value(&self, at: &WarpEvent, reg: Reg) -> Mask {
        self.blocks[at.slot].warps[at.warp.index as usize].undefined[WarpTags::index(reg)]
    }

    fn warp(&mut self, at: &WarpEvent) -> &mut WarpTags {
        &mut self.blocks[at.slot].warps[at.warp.index as usize]
    }

    /// Past the last tag, origins share it.
    fn origin(&mut self, pc: Pc, what: impl FnOnce() -> String) -> Tag {
        let index = self
            .origins
            .iter()
            .position(|origin| origin.pc == pc)
            .unwrap_or_else(|| {
                self.origins.extend(
                    (self.origins.len() + FIRST_ORIGIN <= Tag::MAX.into())
                        .then(|| Origin { pc, what: what() }),
                );
                self.origins.len() - 1
            });
        (index + FIRST_ORIGIN) as Tag
    }

    fn use_of(&mut self, at: &WarpEvent, mask: Mask, reg: Reg, purpose: &'static str) {
        for lane in lanes(mask & self.lanes_without_value(at, reg)) {
            let tag = self.warp(at).get(reg, lane);
            if self.uses.iter().all(|&(known, ..)| known != tag) {
                self.uses.push((tag, at.place(lane), purpose));
            }
        }
    }

    #[inline]
    pub fn before(&mut self, at: &WarpEvent) {
        match at.op {
            Op::Undefine(regs) => {
                let tag = self.origin(at.pc, || "a variable that was given no value".into());
                regs.iter().for_each(|&reg| {
                    lanes(at.mask).for_each(|lane| self.warp(at).set(reg, lane, tag))
                });
            }
            Op::Clear(object) | Op::UndefineMemory(object) => {
                let (pointer, tag) = (
                    Pointer(at.warp.registers.get(*object, 0)),
                    if matches!(at.op, Op::Clear(_)) {
                        DEFINED
                    } else {
                        UNWRITTEN
                    },
                );
                let size = self.context.layout.allocations[pointer.allocation()].bytes as usize;
                lanes(at.mask).for_each(|lane| {
                    self.blocks[at.slot].write(
                        self.context,
                        at.warp.index as usize,
                        lane,
                        pointer,
                        size,
                        tag,
                    )
                });
            }
            _ if self.warp(at).tainted == 0 => {}
            _ => self.follow(at),
        }
    }

    fn follow(&mut self, at: &WarpEvent) {
        let purpose = match at.op {
            Op::Branch { .. } | Op::Switch { .. } | Op::Assert(_) | Op::Barrier(_) => {
                "decides a branch with"
            }
            Op::Print(_) => "prints",
            Op::Collective(call) => {
                return call
                    .mask
                    .into_iter()
                    .for_each(|mask| self.use_of(at, at.mask, mask, "makes a mask from"));
            }
            op => match op.access() {
                Some((address, _)) => {
                    return address
                        .registers()
                        .for_each(|reg| self.use_of(at, at.mask, reg, "makes an address from"));
                }
                None => "",
            },
        };
        if !purpose.is_empty() {
            self.operands[at.pc as usize]
                .0
                .clone()
                .into_iter()
                .for_each(|reg| self.use_of(at, at.mask, reg, purpose));
        }
        let ((reads, writes, _), warp) = (
            &self.operands[at.pc as usize],
            &mut self.blocks[at.slot].warps[at.warp.index as usize],
        );
        let Some(&dst) = writes.first() else { return };
        let doubtful = reads
            .iter()
            .fold(0, |all, &reg| all | warp.undefined[WarpTags::index(reg)])
            & at.mask;
        for lane in lanes(doubtful) {
            let tag = match *at.op {
                Op::Select { test, yes, no, .. } => warp.get(test, lane).max(warp.get(
                    if at.warp.registers.get(test, lane) != 0 {
                        yes
                    } else {
                        no
                    },
                    lane,
                )),
                _ => reads
                    .iter()
                    .map(|&reg| warp.get(reg, lane))
                    .max()
                    .unwrap_or(DEFINED),
            };
            warp.set(dst, lane, tag);
        }
        warp.define(dst, at.mask & !doubtful);
    }

    pub fn access(&mut self, at: &WarpEvent, pointers: &[u64]) {
        let space = self.operands[at.pc as usize].2;
        let is_all_defined = space == ".global" && self.global.is_empty()
            || space == ".shared" && self.blocks[at.slot].undefined_shared == 0;
        match at.op {
            _ if is_all_defined && self.warp(at).tainted == 0 => {}
            Op::Load(access) if is_all_defined => access
                .parts
                .iter()
                .for_each(|&(_, reg)| self.warp(at).define(reg, at.mask)),
            Op::Load(access) => self.load(at, access, pointers),
            Op::Store(access) => self.store(at, access, pointers),
            Op::Atomic(atomic) => lanes(at.mask)
                .for_each(|lane| self.atomic(at, atomic, lane, Pointer(pointers[lane]))),
            _ => {}
        }
    }

    fn read(&mut self, at: &WarpEvent, lane: usize, pointer: Pointer, size: u64) -> Tag {
        let (context, warp) = (self.context, at.warp.index as usize);
        let tag = match self.blocks[at.slot].bytes(context, warp, lane, pointer) {
            Some(bytes) => bytes[..size as usize].iter().copied().max(),
            None => self
                .global
                .any(address_of(pointer), size)
                .then_some(UNWRITTEN),
        };
        match tag {
            Some(UNWRITTEN) => self.origin(at.pc, || {
                format!(
                    "`{}`, which nothing had written",
                    context.layout.allocations[pointer.allocation()].name_at(pointer.offset())
                )
            }),
            tag => tag.unwrap_or(DEFINED),
        }
    }

    fn load(&mut self, at: &WarpEvent, access: &Access, pointers: &[u64]) {
        for &(leaf, reg) in &access.parts {
            for lane in lanes(at.mask) {
                let tag = self.read(
                    at,
                    lane,
                    Pointer(pointers[lane] + leaf.offset),
                    leaf.scalar.size(),
                );
                self.warp(at).set(reg, lane, tag);
            }
        }
    }

    fn write(
        &mut self,
        at: &WarpEvent,
        lane: usize,
        pointer: Pointer,
        size: u64,
        reg: Reg,
        tag: Tag,
    ) {
        match self.context.layout.allocations[pointer.allocation()].backing {
            Backing::Buffer(_) => {
                self.global.define(address_of(pointer), size);
                self.use_of(at, 1 << lane, reg, "stores to global memory")
            }
            _ => self.blocks[at.slot].write(
                self.context,
                at.warp.index as usize,
                lane,
                pointer,
                size as usize,
                tag,
            ),
        }
    }

    fn store(&mut self, at: &WarpEvent, access: &Access, pointers: &[u64]) {
        for &(leaf, reg) in &access.parts {
            for lane in lanes(at.mask) {
                let tag = self.warp(at).get(reg, lane);
                self.write(
                    at,
                    lane,
                    Pointer(pointers[lane] + leaf.offset),
                    leaf.scalar.size(),
                    reg,
                    tag,
                );
            }
        }
    }

    fn atomic(&mut self, at: &WarpEvent, atomic: &Atomic, lane: usize, pointer: Pointer) {
        let (old, operand) = (
            self.read(at, lane, pointer, atomic.scalar.size()),
            self.warp(at).get(atomic.operand, lane),
        );
        let new = if atomic.op == AtomicOp::Exchange {
            operand
        } else {
            operand.max(old)
        };
        atomic
            .expected
            .into_iter()
            .for_each(|expected| self.use_of(at, 1 << lane, expected, "decides a swap with"));
        self.write(at, lane, pointer, atomic.scalar.size(), atomic.operand, new);
        self.warp(at).set(atomic.dst, lane, old);
    }

    pub fn collective(&mut self, at: &WarpEvent, pcs: &[Pc; 64]) {
        let kernel = &*self.context.kernel;
        let calls =
            || lanes(at.mask).filter_map(|lane| Some((lane, collective_at(kernel, pcs[lane])?)));
        let mut given = [DEFINED; 64];
        calls().for_each(|(lane, call)| given[lane] = self.warp(at).get(call.value, lane));
        let among = |mask: Mask| lanes(mask).map(|lane| given[lane]).max().unwrap_or(DEFINED);
        let anyone = among(at.mask);
        for (lane, call) in calls() {
            let tag = match (
                call.op,
                call.lane.map(|source| (self.warp(at).get(source, lane), at.warp.registers.get(source, lane))),
            ) {
                (WarpOp::Sync, _) => continue,
                (_, Some((DEFINED, source))) if source < 64 && at.mask >> source & 1 == 1 => given[source as usize],
                (_, Some((DEFINED, source))) => self.origin(pcs[lane], || {
                    format!("the value that lane {lane} read from lane {source}, which took no part in the shuffle")
                }),
                (_, Some((tag, _))) => tag,
                (WarpOp::Scan { inclusive, .. }, _) => among(at.mask & first_lanes(lane + usize::from(inclusive))),
                _ => anyone,
            };
            self.warp(at).set(call.dst, lane, tag);
        }
    }

    /// Leaves out the origins that `is_explained` says another finding covers.
    pub fn finish(self, is_explained: impl Fn(Pc) -> bool) -> Vec<Finding> {
        let (context, mut lines, mut uses) = (self.context, HashSet::new(), HashSet::new());
        let finding = |&(tag, place, purpose): &(Tag, ThreadPosition, &str)| {
            let Origin { pc, what } = &self.origins[usize::from(tag) - FIRST_ORIGIN];
            let (kind, label, fix) = match context.kernel.ops[*pc as usize] {
                Op::Collective(_) => (
                    Kind::SyncMask,
                    "this reads an absent lane",
                    "use the result only in lanes whose source takes part, or let every lane make the call",
                ),
                Op::Undefine(_) => (
                    Kind::Uninitialized,
                    "it starts with no value",
                    "give it a value on every path, or where it is declared",
                ),
                _ => (
                    Kind::Uninitialized,
                    "read here",
                    "write it first: shared and private memory start with whatever was there before",
                ),
            };
            let message = format!(
                "{} {purpose} an undefined value: it comes from {what}",
                context.thread(place)
            );
            let finding = context.label(context.finding(kind, place, message, fix), *pc, label);
            let is_new = !is_explained(*pc)
                && lines.insert(context.line(*pc))
                && uses.insert((place.pc, label));
            is_new.then(|| context.label(finding, place.pc, "used here"))
        };
        self.uses.iter().filter_map(finding).collect()
    }
}
