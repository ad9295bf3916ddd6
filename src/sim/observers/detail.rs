//! Records what happens inside statements: instructions, accesses to memory, and values that cross lanes.

use crate::ir::{self, Op, Pc, Reg};
use crate::lang::builtins::{WarpOp, combiner_name};
use crate::lang::scalar::Scalar;
use crate::sim::execution::context::LaunchContext;
use crate::sim::execution::interpreter::collective::collective_at;
use crate::sim::execution::observer::WarpEvent;
use crate::sim::memory::layout::{Backing, Pointer};
use crate::trace::{
    Access, AccessKind, Array, Detail, Exchange, Instruction, Issue, Mask, Number, Predication,
    lanes,
};

const MAX_BYTES: usize = 48 << 20;

pub fn number(scalar: Scalar) -> Number {
    match scalar {
        Scalar::F32 => Number::Float,
        Scalar::F64 => Number::Double,
        _ if scalar.is_signed() => Number::Signed,
        _ => Number::Unsigned,
    }
}

pub struct Detailer {
    pub listing: Vec<Instruction>,
    pub arrays: Vec<Array>,
    /// For each program counter its line of the listing, and for each allocation its array.
    lines: Vec<u32>,
    array_of: Vec<Option<u32>>,
    bytes_left: usize,
}

impl Detailer {
    pub fn new(context: &LaunchContext) -> Detailer {
        let (kernel, layout) = (&*context.kernel, &context.layout);
        let (mut listing, mut lines) = (Vec::new(), vec![0; kernel.ops.len()]);
        for printed in ir::print(kernel, context.program(), context.launch.kernel, |pc| {
            layout.space(pc)
        }) {
            lines[printed.pc as usize] = listing.len() as u32;
            let predication = match printed.guard {
                None => Predication::Unchanged,
                Some(guard) if guard.is_empty() => Predication::Dropped,
                Some(guard) => Predication::Guarded(guard),
            };
            listing.push(Instruction {
                label: printed.label,
                text: printed.text,
                site: kernel.origins[printed.pc as usize].site,
                predication,
            });
        }
        let mut arrays = Vec::new();
        let array_of = layout.allocations.iter().map(|allocation| {
            let shared_offset = match allocation.backing {
                Backing::Shared(start) => Some(start as u64),
                Backing::Buffer(_) => None,
                _ => return None,
            };
            let (bytes, name) = (allocation.bytes, allocation.name.to_string());
            arrays.push(Array {
                name,
                shared_offset,
                bytes,
                element_bytes: allocation.element_bytes.unwrap_or(bytes).max(1),
            });
            Some(arrays.len() as u32 - 1)
        });
        let array_of = array_of.collect();
        Detailer {
            listing,
            arrays,
            lines,
            array_of,
            bytes_left: MAX_BYTES,
        }
    }

    fn has_room(&mut self, detail: &mut Detail, step: u32, bytes: usize) -> bool {
        self.bytes_left = self.bytes_left.saturating_sub(bytes);
        detail.cut_at = detail.cut_at.or((self.bytes_left == 0).then_some(step));
        self.bytes_left > 0
    }

    pub fn issue(&mut self, detail: &mut Detail, step: u32, at: &WarpEvent) {
        if !at.op.is_mark() && self.has_room(detail, step, size_of::<Issue>()) {
            detail.issues.push(Issue {
                step,
                instruction: self.lines[at.pc as usize],
                mask: at.mask,
            });
        }
    }

    pub fn access(&mut self, detail: &mut Detail, step: u32, at: &WarpEvent, pointers: &[u64]) {
        let (Some((kind, scalar, _)), Some((_, bytes)), mut rest) =
            (moved(at.op), at.op.access(), at.mask)
        else {
            return;
        };
        while let Some(first) = lanes(rest).next() {
            let allocation = Pointer(pointers[first]).allocation();
            let mask = lanes(rest)
                .filter(|&lane| Pointer(pointers[lane]).allocation() == allocation)
                .fold(0, |all, lane| all | 1 << lane);
            rest &= !mask;
            if let Some(array) = self.array_of[allocation]
                && self.has_room(detail, step, 128 + 12 * mask.count_ones() as usize)
            {
                let offsets = lanes(mask)
                    .map(|lane| Pointer(pointers[lane]).offset() as u32)
                    .collect();
                detail.accesses.push(Access {
                    step,
                    kind,
                    array,
                    mask,
                    bytes,
                    number: number(scalar),
                    offsets,
                    values: Vec::new(),
                });
            }
        }
    }

    pub fn collective(
        &mut self,
        detail: &mut Detail,
        step: u32,
        at: &WarpEvent,
        pcs: &[Pc; 64],
        context: &LaunchContext,
    ) {
        let Op::Collective(call) = at.op else { return };
        let name = match call.op {
            WarpOp::Sync => return,
            WarpOp::Ballot => "ballot".into(),
            WarpOp::Match => "match".into(),
            WarpOp::Shuffle => "shuffle".into(),
            WarpOp::Reduce(op) => format!("reduce {}", combiner_name(op)),
            WarpOp::Scan { op, .. } => format!("scan {}", combiner_name(op)),
        };
        if self.has_room(detail, step, 800) {
            let calls = || {
                lanes(at.mask)
                    .filter_map(|lane| Some((lane, collective_at(&context.kernel, pcs[lane])?)))
            };
            let given = calls()
                .map(|(lane, call)| {
                    call.scalar.widen(at.warp.registers.get(call.value, lane)) as u64
                })
                .collect();
            let sources = calls()
                .map(|(lane, call)| {
                    call.lane
                        .map(|source| at.warp.registers.get(source, lane) as u32)
                })
                .collect();
            detail.exchanges.push(Exchange {
                step,
                name,
                mask: at.mask,
                number: number(call.scalar),
                given,
                sources,
                results: Vec::new(),
            });
        }
    }

    /// Fills in the values that the instruction has just given.
    pub fn after(&self, detail: &mut Detail, step: u32, at: &WarpEvent) {
        let values = |mask: Mask, scalar: Scalar, reg: Reg| {
            lanes(mask)
                .map(|lane| scalar.widen(at.warp.registers.get(reg, lane)) as u64)
                .collect()
        };
        if let Some((_, scalar, reg)) = moved(at.op) {
            let open = detail
                .accesses
                .iter_mut()
                .rev()
                .take_while(|access| access.step == step && access.values.is_empty());
            open.for_each(|access| access.values = values(access.mask, scalar, reg));
        } else if let Op::Collective(call) = at.op {
            let scalar = if matches!(call.op, WarpOp::Ballot | WarpOp::Match) {
                Scalar::U64
            } else {
                call.scalar
            };
            let open = detail
                .exchanges
                .iter_mut()
                .rev()
                .take_while(|exchange| exchange.step == step && exchange.results.is_empty());
            open.for_each(|exchange| exchange.results = values(exchange.mask, scalar, call.dst));
        }
    }
}

/// The first scalar that an access moves, and its register.
fn moved(op: &Op) -> Option<(AccessKind, Scalar, Reg)> {
    match op {
        Op::Load(access) => access
            .parts
            .first()
            .map(|&(leaf, reg)| (AccessKind::Load, leaf.scalar, reg)),
        Op::Store(access) => access
            .parts
            .first()
            .map(|&(leaf, reg)| (AccessKind::Store, leaf.scalar, reg)),
        Op::Atomic(atomic) => Some((AccessKind::Atomic, atomic.scalar, atomic.dst)),
        _ => None,
    }
}
