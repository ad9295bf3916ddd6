//! Carries the tags of undefined values along with each instruction that a warp runs.

use super::global::UndefinedBytes;
use super::tags::{BlockTags, RegisterTags, Tag, TagAddress};
use crate::gpu::DeviceAddress;
use crate::ir::{Access, Atomic, Op, Pc, Reg};
use crate::lang::builtins::{AtomicOp, WarpOp};
use crate::lang::types::Space;
use crate::sim::{Backing, LaunchContext, Pointer, Warp, WarpEvent, collective_at};
use crate::trace::{Mask, first_lanes, has_lane, lanes};

/// An instruction that gives an undefined value.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct TaintSource {
    pub pc: Pc,
    /// What it read, the first time that it gave one.
    pub provenance: Provenance,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Provenance {
    /// A variable that was declared with no value.
    Variable,
    /// Memory that nothing had written.
    Unwritten(Pointer),
    /// A buffer in which a kernel had stored an undefined value.
    Poisoned(Pointer),
    /// A shuffle in which the lane `reader` asked for a lane that took no part.
    AbsentLane { reader: usize, absent: u64 },
}

impl TaintSource {
    /// Whether it only reads back a value from another source, which was reported when it was stored.
    pub fn is_second_hand(self) -> bool {
        matches!(self.provenance, Provenance::Poisoned(_))
    }
}

/// What the tracker needs of an instruction, worked out once for the launch.
struct Operands {
    reads: Vec<Reg>,
    result: Option<Reg>,
    /// The one kind of memory that it can reach, or else `Generic`.
    space: Space,
}

/// Where the tags of some bytes of memory are kept.
enum TagLocation {
    Block(TagAddress),
    Buffer(DeviceAddress),
    /// A string literal, which is always defined.
    Nowhere,
}

pub struct Taint<'a> {
    context: &'a LaunchContext,
    /// By instruction.
    operands: Vec<Operands>,
    /// By slot.
    blocks: Vec<BlockTags>,
    global: &'a mut UndefinedBytes,
    /// By [`Tag::source_index`].
    sources: Vec<TaintSource>,
    /// The first read of poisoned bytes, which stands for all values tagged [`Tag::POISONED`].
    poisoned_read: Option<TaintSource>,
}

/// What detectors may ask. Each question is about the warp of `at`.
impl Taint<'_> {
    #[inline(always)]
    pub fn has_undefined_registers(&self, at: &WarpEvent) -> bool {
        !self.registers(at).are_all_defined()
    }

    #[inline]
    pub fn undefined_lanes(&self, at: &WarpEvent, reg: Reg) -> Mask {
        self.registers(at).undefined_lanes(reg)
    }

    /// Where the value came from, in one of a register's [undefined lanes](Self::undefined_lanes).
    pub fn source(&self, at: &WarpEvent, reg: Reg, lane: usize) -> TaintSource {
        match self.registers(at).get(reg, lane).source_index() {
            Some(index) => self.sources[index],
            None => self.poisoned_read.expect("the register is undefined"),
        }
    }

    /// What [`Op::reads`] gives for the instruction at `pc`, without making the list again.
    pub fn registers_read(&self, pc: Pc) -> &[Reg] {
        &self.operands[pc as usize].reads
    }
}

impl<'a> Taint<'a> {
    pub fn new(context: &'a LaunchContext, global: &'a mut UndefinedBytes) -> Self {
        let operands = context.kernel.ops.iter().zip(0..).map(|(op, pc)| Operands {
            reads: op.reads(),
            result: op.writes().first().copied(),
            space: match op.access() {
                Some(_) => space_reached(context, pc),
                None => Space::Generic,
            },
        });
        Taint {
            context,
            operands: operands.collect(),
            blocks: Vec::new(),
            global,
            sources: Vec::new(),
            poisoned_read: None,
        }
    }

    pub fn block_started(&mut self, slot: usize, warps: &[Warp]) {
        if slot >= self.blocks.len() {
            self.blocks.resize_with(slot + 1, BlockTags::default);
        }
        self.blocks[slot].reset(self.context, warps);
    }

    #[inline(always)]
    fn registers(&self, at: &WarpEvent) -> &RegisterTags {
        &self.blocks[at.slot].registers[at.warp.index as usize]
    }

    #[inline(always)]
    fn registers_mut(&mut self, at: &WarpEvent) -> &mut RegisterTags {
        &mut self.blocks[at.slot].registers[at.warp.index as usize]
    }

    /// The tag of the source at `pc`. When the tags run out, further sources share the last.
    fn tag_of_source(&mut self, pc: Pc, provenance: Provenance) -> Tag {
        if let Some(index) = self.sources.iter().position(|source| source.pc == pc) {
            return Tag::of_source(index);
        }
        if self.sources.len() < Tag::MAX_SOURCES {
            self.sources.push(TaintSource { pc, provenance });
        }
        Tag::of_source(self.sources.len() - 1)
    }

    #[inline(always)]
    pub fn before(&mut self, at: &WarpEvent) {
        match at.op {
            Op::Undefine(regs) => self.undefine(at, regs),
            Op::UndefineMemory(object) => self.tag_private_object(at, *object, Tag::UNWRITTEN),
            Op::Clear(object) => self.tag_private_object(at, *object, Tag::DEFINED),
            _ => {
                if self.has_undefined_registers(at) {
                    self.propagate(at);
                }
            }
        }
    }

    fn undefine(&mut self, at: &WarpEvent, regs: &[Reg]) {
        let tag = self.tag_of_source(at.pc, Provenance::Variable);
        let registers = self.registers_mut(at);
        for &reg in regs {
            for lane in lanes(at.mask) {
                registers.set(reg, lane, tag);
            }
        }
    }

    /// Gives one tag to the whole of the private array or struct that `object` points to.
    fn tag_private_object(&mut self, at: &WarpEvent, object: Reg, tag: Tag) {
        let pointer = Pointer(at.warp.registers.get(object, 0));
        let length = self.context.layout.allocations[pointer.allocation()].bytes;
        for lane in lanes(at.mask) {
            self.write(at, lane, pointer, length, tag);
        }
    }

    /// The result of an instruction that only computes is undefined in the lanes where an operand is.
    fn propagate(&mut self, at: &WarpEvent) {
        // These get their results from events of their own.
        if matches!(at.op, Op::Load(_) | Op::Atomic(_) | Op::Collective(_)) {
            return;
        }
        let operands = &self.operands[at.pc as usize];
        let Some(result) = operands.result else {
            return;
        };
        let registers = &mut self.blocks[at.slot].registers[at.warp.index as usize];
        let mut tainted = 0;
        for &reg in &operands.reads {
            tainted |= at.mask & registers.undefined_lanes(reg);
        }
        for lane in lanes(tainted) {
            let tag = if let Op::Select { test, yes, no, .. } = *at.op {
                // The operand that is not chosen has no effect.
                let is_true = at.warp.registers.get(test, lane) != 0;
                let chosen = if is_true { yes } else { no };
                greatest_tag(registers, &[test, chosen], lane)
            } else {
                greatest_tag(registers, &operands.reads, lane)
            };
            registers.set(result, lane, tag);
        }
        registers.define(result, at.mask & !tainted);
    }

    #[inline(always)]
    pub fn access(&mut self, at: &WarpEvent, pointers: &[u64]) {
        let is_memory_defined = match self.operands[at.pc as usize].space {
            Space::Global => self.global.is_empty(),
            Space::Shared => self.blocks[at.slot].is_shared_memory_defined(),
            _ => false,
        };
        if is_memory_defined && !self.has_undefined_registers(at) {
            return;
        }
        match at.op {
            Op::Load(load) if is_memory_defined => {
                for &(_, reg) in &load.parts {
                    self.registers_mut(at).define(reg, at.mask);
                }
            }
            Op::Load(load) => self.load(at, load, pointers),
            Op::Store(store) => self.store(at, store, pointers),
            Op::Atomic(atomic) => self.atomic(at, atomic, pointers),
            _ => {}
        }
    }

    fn load(&mut self, at: &WarpEvent, load: &Access, pointers: &[u64]) {
        for &(leaf, reg) in &load.parts {
            for lane in lanes(at.mask) {
                let pointer = Pointer(pointers[lane] + leaf.offset);
                let tag = self.read(at, lane, pointer, leaf.scalar.size());
                self.registers_mut(at).set(reg, lane, tag);
            }
        }
    }

    fn store(&mut self, at: &WarpEvent, store: &Access, pointers: &[u64]) {
        for &(leaf, reg) in &store.parts {
            for lane in lanes(at.mask) {
                let pointer = Pointer(pointers[lane] + leaf.offset);
                let tag = self.registers(at).get(reg, lane);
                self.write(at, lane, pointer, leaf.scalar.size(), tag);
            }
        }
    }

    fn atomic(&mut self, at: &WarpEvent, atomic: &Atomic, pointers: &[u64]) {
        let length = atomic.scalar.size();
        for lane in lanes(at.mask) {
            let pointer = Pointer(pointers[lane]);
            let old = self.read(at, lane, pointer, length);
            let operand = self.registers(at).get(atomic.operand, lane);
            let new = match atomic.op {
                AtomicOp::Exchange => operand,
                _ => operand.max(old),
            };
            self.write(at, lane, pointer, length, new);
            self.registers_mut(at).set(atomic.dst, lane, old);
        }
    }

    #[inline(always)]
    fn locate(&self, at: &WarpEvent, lane: usize, pointer: Pointer) -> TagLocation {
        let layout = &self.context.layout;
        let offset = pointer.offset() as usize;
        match layout.allocations[pointer.allocation()].backing {
            Backing::Shared(start) => TagLocation::Block(TagAddress::Shared {
                offset: start + offset,
            }),
            Backing::Private(start) => TagLocation::Block(TagAddress::Private {
                warp: at.warp.index as usize,
                offset: lane * layout.private_bytes + start + offset,
            }),
            Backing::Buffer(buffer) => TagLocation::Buffer(DeviceAddress {
                buffer,
                offset: offset as u64,
            }),
            Backing::Text(_) => TagLocation::Nowhere,
        }
    }

    /// The tag that a lane's register gets from `length` bytes of memory.
    #[inline(always)]
    fn read(&mut self, at: &WarpEvent, lane: usize, pointer: Pointer, length: u64) -> Tag {
        let tag = match self.locate(at, lane, pointer) {
            TagLocation::Block(address) => self.blocks[at.slot].read(address, length as usize),
            TagLocation::Buffer(address) => self.global.tag(address, length),
            TagLocation::Nowhere => Tag::DEFINED,
        };
        if tag == Tag::UNWRITTEN {
            return self.tag_of_source(at.pc, Provenance::Unwritten(pointer));
        }
        if tag == Tag::POISONED {
            self.poisoned_read.get_or_insert(TaintSource {
                pc: at.pc,
                provenance: Provenance::Poisoned(pointer),
            });
        }
        tag
    }

    #[inline(always)]
    fn write(&mut self, at: &WarpEvent, lane: usize, pointer: Pointer, length: u64, tag: Tag) {
        match self.locate(at, lane, pointer) {
            TagLocation::Block(address) => {
                self.blocks[at.slot].write(address, length as usize, tag);
            }
            TagLocation::Buffer(address) => {
                self.global.define(address, length);
                if tag != Tag::DEFINED {
                    let buffer_length = self.context.layout.allocations[pointer.allocation()].bytes;
                    self.global.poison(address, length, buffer_length);
                }
            }
            TagLocation::Nowhere => {}
        }
    }

    /// The lanes of `at` complete a warp function, each through the call at its place in `pcs`.
    pub fn collective(&mut self, at: &WarpEvent, pcs: &[Pc; 64]) {
        let kernel = &*self.context.kernel;
        let calls =
            lanes(at.mask).filter_map(|lane| Some((lane, collective_at(kernel, pcs[lane])?)));
        let mut given = [Tag::DEFINED; Mask::BITS as usize];
        for (lane, call) in calls.clone() {
            given[lane] = self.registers(at).get(call.value, lane);
        }
        let greatest_among = |mask: Mask| {
            let tags = lanes(mask).map(|lane| given[lane]);
            tags.max().unwrap_or(Tag::DEFINED)
        };
        let greatest_of_all = greatest_among(at.mask);
        for (lane, call) in calls {
            let tag = match (call.op, call.lane) {
                (WarpOp::Sync, _) => continue,
                (_, Some(selector)) => self.shuffled_tag(at, lane, pcs[lane], selector, &given),
                (WarpOp::Scan { inclusive, .. }, None) => {
                    greatest_among(at.mask & first_lanes(lane + usize::from(inclusive)))
                }
                (_, None) => greatest_of_all,
            };
            self.registers_mut(at).set(call.dst, lane, tag);
        }
    }

    /// The tag of what `reader` gets from the shuffle at `pc`, in which `selector` holds the lane that it reads.
    fn shuffled_tag(
        &mut self,
        at: &WarpEvent,
        reader: usize,
        pc: Pc,
        selector: Reg,
        given: &[Tag],
    ) -> Tag {
        let selector_tag = self.registers(at).get(selector, reader);
        if selector_tag != Tag::DEFINED {
            return selector_tag;
        }
        let selected = at.warp.registers.get(selector, reader);
        if selected < Mask::BITS.into() && has_lane(at.mask, selected as usize) {
            return given[selected as usize];
        }
        let absent = selected;
        self.tag_of_source(pc, Provenance::AbsentLane { reader, absent })
    }
}

fn greatest_tag(registers: &RegisterTags, regs: &[Reg], lane: usize) -> Tag {
    let tags = regs.iter().map(|&reg| registers.get(reg, lane));
    tags.max().unwrap_or(Tag::DEFINED)
}

/// The one kind of memory that the access at `pc` can reach, or `Generic` if it can reach several.
fn space_reached(context: &LaunchContext, pc: Pc) -> Space {
    let layout = &context.layout;
    let allocations = layout.allocations.iter().enumerate();
    let mut spaces = allocations
        .filter(|&(index, _)| layout.reach[pc as usize].contains(index))
        .map(|(_, allocation)| match allocation.backing {
            Backing::Shared(_) => Space::Shared,
            Backing::Private(_) => Space::Private,
            Backing::Buffer(_) | Backing::Text(_) => Space::Global,
        });
    let first = spaces.next().unwrap_or(Space::Generic);
    if spaces.all(|space| space == first) {
        first
    } else {
        Space::Generic
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::check::testing::{TestKernel, facts};

    /// The source of the undefined value that a kernel uses, and the first lane that uses it.
    #[track_caller]
    fn provenance_and_lane(kernel: TestKernel) -> (Provenance, u32) {
        let value = facts!(UndefinedValue, kernel);
        (value.source.provenance, value.user.lane)
    }

    #[test]
    fn each_lane_of_a_register_has_its_own_taint() {
        let kernel = TestKernel::cuda("int u; if (t < 9) u = 1; int v = u + 2; x[t] = v;");
        assert_eq!(provenance_and_lane(kernel), (Provenance::Variable, 9));
        TestKernel::cuda("int u; int v = u + 2; v = 3; x[t] = v;").assert_clean();
    }

    #[test]
    fn a_choice_takes_the_taint_of_the_chosen_operand_only() {
        let kernel = TestKernel::opencl("int u; x[t] = select(1, u, t > 20);");
        assert_eq!(provenance_and_lane(kernel), (Provenance::Variable, 21));
    }

    #[test]
    fn taint_goes_through_shared_memory_to_another_thread() {
        let kernel = TestKernel::cuda(
            "__shared__ int s[32]; int u; if (t != 1) u = 0; s[t] = u; __syncthreads(); x[t] = s[31 - t];",
        );
        assert_eq!(provenance_and_lane(kernel), (Provenance::Variable, 30));
    }

    #[test]
    fn each_byte_of_private_memory_has_its_own_taint() {
        let read = |index: u32| {
            TestKernel::cuda(&format!(
                "int a[2]; a[0] = 1; *(char*)(a + 1) = 1; x[t] = a[{index}];"
            ))
        };
        read(0).assert_clean();
        let (provenance, _) = provenance_and_lane(read(1));
        assert!(matches!(provenance, Provenance::Unwritten(pointer) if pointer.offset() == 4));
    }

    #[test]
    fn each_block_starts_with_undefined_shared_memory() {
        let body = "__shared__ int s; if (b == 0) s = 1; x[b] = s;";
        let value = facts!(UndefinedValue, TestKernel::cuda(body).shape(2, 1));
        assert_eq!(value.user.block, 1);
    }

    #[test]
    fn a_store_defines_bytes_of_a_buffer() {
        let kernel = TestKernel::cuda("if (t < 5) x[t] = 1; y[t] = x[t];").with_unwritten_x();
        let (_, lane) = provenance_and_lane(kernel);
        assert_eq!(lane, 5);
    }

    #[test]
    fn an_exchange_defines_memory_and_an_addition_does_not() {
        let after = |atomic: &str| {
            TestKernel::cuda(&format!("__shared__ int s; {atomic}(&s, 1); x[0] = s;")).shape(1, 1)
        };
        after("atomicExch").assert_clean();
        let (provenance, _) = provenance_and_lane(after("atomicAdd"));
        assert!(matches!(provenance, Provenance::Unwritten(_)));
    }

    #[test]
    fn a_shuffle_carries_taint_and_makes_it_from_an_absent_lane() {
        let carried =
            TestKernel::cuda("int u; if (t != 7) u = 0; x[t] = __shfl_down_sync(~0, u, 2);");
        assert_eq!(provenance_and_lane(carried), (Provenance::Variable, 5));
        let made = TestKernel::cuda("if (t < 16) x[t] = __shfl_down_sync(0xffff, t, 4);");
        let absent_lane = Provenance::AbsentLane {
            reader: 12,
            absent: 16,
        };
        assert_eq!(provenance_and_lane(made), (absent_lane, 12));
    }
}
