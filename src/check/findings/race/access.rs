//! What the race detector needs to know of a load, store or atomic: before the launch, and when a warp runs it.

use super::clock::FenceSpace;
use crate::ir::{Op, Pc, Reg};
use crate::lang::builtins::{AtomicOp, FenceScope};
use crate::lang::scalar::BinaryOp;
use crate::sim::{AllocationSet, LaunchContext, MemoryView, Pointer, WarpEvent};
use crate::trace::{AccessKind, Mask, first_lanes, has_lane, lanes, mask_of};

/// A load, store or atomic in the kernel.
#[derive(Clone, Copy)]
pub struct AccessInstruction {
    /// Its place among the kernel's accesses, which takes fewer bits than its program counter.
    pub number: usize,
    /// A load that only tells a compare-and-swap what to look for counts as an atomic: the swap fails if it is stale.
    pub kind: AccessKind,
    pub bytes: u8,
    pub alignment: u8,
}

/// All the loads, stores and atomics of a kernel.
pub struct AccessTable {
    /// By program counter.
    instructions: Vec<Option<AccessInstruction>>,
    /// By number.
    pcs: Vec<Pc>,
}

impl AccessTable {
    pub fn new(context: &LaunchContext) -> AccessTable {
        let kernel = &context.kernel;
        let is_swap = |op: &Op| expected_by_swap(op).is_some();
        let swapped = context.layout.reached_by(kernel, is_swap);
        let mut instructions = vec![None; kernel.ops.len()];
        let mut pcs = Vec::new();
        for (op, pc) in kernel.ops.iter().zip(0..) {
            let Some((_, bytes)) = op.access() else {
                continue;
            };
            let kind = match op {
                Op::Load(_) if !feeds_a_swap(context, pc, swapped) => AccessKind::Load,
                Op::Store(_) => AccessKind::Store,
                _ => AccessKind::Atomic,
            };
            let alignment = match op {
                Op::Load(access) | Op::Store(access) => access.alignment,
                _ => bytes,
            };
            instructions[pc as usize] = Some(AccessInstruction {
                number: pcs.len(),
                kind,
                bytes,
                alignment,
            });
            pcs.push(pc);
        }
        AccessTable { instructions, pcs }
    }

    pub fn count(&self) -> usize {
        self.pcs.len()
    }

    #[inline(always)]
    pub fn at(&self, pc: Pc) -> Option<AccessInstruction> {
        self.instructions[pc as usize]
    }

    pub fn pc_of(&self, number: usize) -> Pc {
        self.pcs[number]
    }
}

/// The register that holds what a compare-and-swap looks for.
fn expected_by_swap(op: &Op) -> Option<Reg> {
    match op {
        Op::Atomic(atomic) => atomic.expected,
        _ => None,
    }
}

/// Whether the load at `pc` reads only `swapped` memory, and its value goes unchanged to a compare-and-swap.
fn feeds_a_swap(context: &LaunchContext, pc: Pc, swapped: AllocationSet) -> bool {
    let reads_only_swapped = swapped.union(context.layout.reach[pc as usize]) == swapped;
    let is_move = |op: &Op| matches!(op, Op::Move { .. });
    reads_only_swapped && context.kernel.load_reaches(pc, is_move, expected_by_swap)
}

/// Whether it is an atomic such as `atomicAdd_block`, which is atomic only to the threads of its own block.
pub fn is_block_atomic(op: &Op) -> bool {
    matches!(op, Op::Atomic(atomic) if atomic.scope == FenceScope::Block)
}

/// Some lanes of a warp are about to access one allocation.
pub struct WarpAccess<'a, 'memory> {
    /// Its mask has only those lanes.
    pub at: WarpEvent<'a>,
    pub instruction: AccessInstruction,
    pub allocation: usize,
    pub space: FenceSpace,
    /// By lane.
    pub pointers: &'a [u64],
    /// As it is before the access.
    pub memory: &'a MemoryView<'memory>,
}

/// The lanes of an access that take part in synchronisation.
#[derive(Default)]
pub struct SyncLanes {
    pub acquiring: Mask,
    pub releasing: Mask,
}

impl WarpAccess<'_, '_> {
    #[inline(always)]
    pub fn pointer(&self, lane: usize) -> Pointer {
        Pointer(self.pointers[lane])
    }

    /// Whether a lane stores the value that is there already, once the lanes before it have stored theirs.
    pub fn stores_same_value(&self, lane: usize) -> bool {
        let Op::Store(store) = self.at.op else {
            return false;
        };
        let registers = &self.at.warp.registers;
        let earlier_writer = self.lanes_at_same_address(lane).next();
        store.parts.iter().all(|&(leaf, reg)| {
            let present = match earlier_writer {
                Some(writer) => registers.get(reg, writer),
                None => {
                    let pointer = Pointer(self.pointers[lane] + leaf.offset);
                    leaf.scalar.read(self.memory.peek(pointer))
                }
            };
            present == registers.get(reg, lane)
        })
    }

    /// The lanes whose compare-and-swap will find another value than it looks for, and so will only read.
    pub fn failing_swaps(&self) -> Mask {
        let Op::Atomic(atomic) = self.at.op else {
            return 0;
        };
        let Some(expected) = atomic.expected else {
            return 0;
        };
        let registers = &self.at.warp.registers;
        let mut failing = 0;
        for lane in lanes(self.at.mask) {
            let last_writer = self
                .lanes_at_same_address(lane)
                .filter(|&other| !has_lane(failing, other))
                .last();
            let present = match last_writer {
                Some(writer) => registers.get(atomic.operand, writer),
                None => atomic.scalar.read(self.memory.peek(self.pointer(lane))),
            };
            if present != registers.get(expected, lane) {
                failing |= 1 << lane;
            }
        }
        failing
    }

    /// The lanes before `lane` that access the same address, in the order in which they do.
    fn lanes_at_same_address(&self, lane: usize) -> impl Iterator<Item = usize> {
        let earlier = lanes(self.at.mask & first_lanes(lane));
        earlier.filter(move |&other| self.pointers[other] == self.pointers[lane])
    }

    /// An atomic acquires, and releases if it writes. So does a `volatile` access: such a flag is itself a race, but
    /// what it guards should not be reported as a second one.
    pub fn sync_lanes(&self) -> SyncLanes {
        let active = self.at.mask;
        let mut sync = SyncLanes::default();
        match self.at.op {
            Op::Load(load) if load.volatile => sync.acquiring = active,
            Op::Store(store) if store.volatile => sync.releasing = active,
            Op::Atomic(atomic) => {
                sync.acquiring = active;
                sync.releasing = match atomic.op {
                    // Adding or or-ing 0 is the usual way to read atomically.
                    AtomicOp::Combine(BinaryOp::Add | BinaryOp::Or) => {
                        let registers = &self.at.warp.registers;
                        let writes = |&lane: &usize| registers.get(atomic.operand, lane) != 0;
                        mask_of(lanes(active).filter(writes))
                    }
                    _ => active & !self.failing_swaps(),
                };
            }
            _ => {}
        }
        sync
    }
}
