//! Records what happens inside statements: instructions, accesses to memory, and values that cross lanes.

use crate::ir::{self, Collective, Op, Pc, Reg};
use crate::lang::builtins::{WarpOp, combiner_name};
use crate::lang::scalar::Scalar;
use crate::sim::execution::context::LaunchContext;
use crate::sim::execution::interpreter::collective_at;
use crate::sim::execution::observer::WarpEvent;
use crate::sim::memory::allocation::{Allocation, Backing};
use crate::sim::memory::pointer::Pointer;
use crate::sim::state::path::{lanes_where, lowest_lane};
use crate::sim::state::registers::MAX_WARP_LANES;
use crate::sim::state::warp::Warp;
use crate::trace::{
    self, Access, AccessKind, Array, Detail, Exchange, Instruction, Issue, Mask, Number,
    Predication, lanes,
};

/// All the detail of a launch takes about this much of the host's memory at most.
const MAX_BYTES: usize = 48 << 20;
/// About what each kind of entry takes.
const BYTES_PER_ACCESS: usize = 128;
const BYTES_PER_ACCESSING_LANE: usize = 12;
const BYTES_PER_EXCHANGE: usize = 800;

/// How a trace reads the bits of a scalar.
pub fn number(scalar: Scalar) -> Number {
    match scalar {
        Scalar::F16 => Number::Half,
        Scalar::BF16 => Number::Bfloat16,
        Scalar::F32 => Number::Float,
        Scalar::F64 => Number::Double,
        _ if scalar.is_signed() => Number::Signed,
        _ => Number::Unsigned,
    }
}

/// What one lane holds in `reg`, extended to the 64 bits that a trace keeps.
pub(super) fn traced_value(warp: &Warp, reg: Reg, scalar: Scalar, lane: usize) -> u64 {
    scalar.widen(warp.registers.get(reg, lane)) as u64
}

pub(super) fn traced_values(warp: &Warp, reg: Reg, scalar: Scalar, mask: Mask) -> Vec<u64> {
    let value = |lane: usize| traced_value(warp, reg, scalar, lane);
    lanes(mask).map(value).collect()
}

/// What the detail of every block refers to, and how much room is left for it.
pub(super) struct DetailTables {
    listing: Vec<Instruction>,
    /// For each instruction, its line of the listing.
    line_of: Vec<u32>,
    arrays: Vec<Array>,
    /// For each allocation, its place among the arrays. Strings and private memory have none.
    array_of: Vec<Option<u32>>,
    bytes_left: usize,
}

impl DetailTables {
    pub fn new(context: &LaunchContext) -> DetailTables {
        let mut tables = DetailTables {
            listing: Vec::new(),
            line_of: vec![0; context.kernel.ops.len()],
            arrays: Vec::new(),
            array_of: Vec::new(),
            bytes_left: MAX_BYTES,
        };
        tables.list_instructions(context);
        for allocation in &context.layout.allocations {
            let array = tables.add_array(allocation);
            tables.array_of.push(array);
        }
        tables
    }

    pub fn finish(self, launch: &mut trace::Launch) {
        launch.listing = self.listing;
        launch.arrays = self.arrays;
    }

    fn list_instructions(&mut self, context: &LaunchContext) {
        let kernel = &*context.kernel;
        let space = |pc: Pc| context.layout.space(pc);
        for printed in ir::print(kernel, context.program(), context.launch.kernel, space) {
            let predication = match printed.guard {
                None => Predication::Unchanged,
                Some(guard) if guard.is_empty() => Predication::Dropped,
                Some(guard) => Predication::Guarded(guard),
            };
            self.line_of[printed.pc as usize] = self.listing.len() as u32;
            self.listing.push(Instruction {
                label: printed.label,
                text: printed.text,
                site: kernel.origins[printed.pc as usize].site,
                predication,
            });
        }
    }

    fn add_array(&mut self, allocation: &Allocation) -> Option<u32> {
        let shared_offset = match allocation.backing {
            Backing::Shared(start) => Some(start as u64),
            Backing::Buffer(_) => None,
            Backing::Text(_) | Backing::Private(_) => return None,
        };
        // What is not an array is shown as an array of one element.
        let element_bytes = allocation.element_bytes.unwrap_or(allocation.bytes);
        self.arrays.push(Array {
            name: allocation.name.to_string(),
            shared_offset,
            bytes: allocation.bytes,
            element_bytes: element_bytes.max(1),
        });
        Some(self.arrays.len() as u32 - 1)
    }
}

/// Adds the events of one step to the detail of its block.
pub(super) struct DetailRecorder<'a> {
    pub context: &'a LaunchContext,
    pub tables: &'a mut DetailTables,
    pub detail: &'a mut Detail,
    pub step: u32,
}

impl DetailRecorder<'_> {
    /// Tells whether there is room for `bytes` more. The first time there is not, it marks where the detail ends.
    fn take_room(&mut self, bytes: usize) -> bool {
        self.tables.bytes_left = self.tables.bytes_left.saturating_sub(bytes);
        if self.tables.bytes_left > 0 {
            return true;
        }
        self.detail.cut_at.get_or_insert(self.step);
        false
    }

    pub fn issue(&mut self, at: &WarpEvent) {
        if at.op.is_mark() || !self.take_room(size_of::<Issue>()) {
            return;
        }
        self.detail.issues.push(Issue {
            step: self.step,
            instruction: self.tables.line_of[at.pc as usize],
            mask: at.mask,
        });
    }

    /// Records one access for each array that the lanes point into. Their values follow in [`Self::fill_in_values`].
    pub fn access(&mut self, at: &WarpEvent, pointers: &[u64]) {
        let Some(moved) = MovedScalar::of(at.op) else {
            return;
        };
        let pointer = |lane: usize| Pointer(pointers[lane]);
        let mut rest = at.mask;
        while rest != 0 {
            let allocation = pointer(lowest_lane(rest)).allocation();
            let mask = lanes_where(rest, |lane| pointer(lane).allocation() == allocation);
            rest &= !mask;
            let Some(array) = self.tables.array_of[allocation] else {
                continue;
            };
            let lane_count = mask.count_ones() as usize;
            if !self.take_room(BYTES_PER_ACCESS + BYTES_PER_ACCESSING_LANE * lane_count) {
                continue;
            }
            let offsets = lanes(mask).map(|lane| pointer(lane).offset() as u32);
            self.detail.accesses.push(Access {
                step: self.step,
                kind: moved.kind,
                array,
                mask,
                bytes: moved.access_bytes,
                number: number(moved.scalar),
                offsets: offsets.collect(),
                values: Vec::new(),
            });
        }
    }

    /// Records what each lane gives to a warp function. Their results follow in [`Self::fill_in_values`].
    pub fn collective(&mut self, at: &WarpEvent, pcs: &[Pc; MAX_WARP_LANES]) {
        let Op::Collective(call) = at.op else {
            return;
        };
        let Some(name) = exchange_name(call.op) else {
            return;
        };
        if !self.take_room(BYTES_PER_EXCHANGE) {
            return;
        }
        let mut given = Vec::new();
        let mut sources = Vec::new();
        for lane in lanes(at.mask) {
            let own_call = collective_at(&self.context.kernel, pcs[lane]).unwrap_or(call);
            given.push(traced_value(at.warp, own_call.value, own_call.scalar, lane));
            let source_lane = |reg: Reg| at.warp.registers.get(reg, lane) as u32;
            sources.push(own_call.lane.map(source_lane));
        }
        self.detail.exchanges.push(Exchange {
            step: self.step,
            name,
            mask: at.mask,
            number: number(call.scalar),
            given,
            sources: sources.into_iter().collect(),
            results: Vec::new(),
        });
    }

    /// Completes the entries of an instruction that has just run, with the values that are in its registers.
    pub fn fill_in_values(&mut self, at: &WarpEvent) {
        if let Some(moved) = MovedScalar::of(at.op) {
            self.fill_in_accesses(at.warp, moved);
        } else if let Op::Collective(call) = at.op {
            self.fill_in_exchanges(at.warp, call);
        }
    }

    fn fill_in_accesses(&mut self, warp: &Warp, moved: MovedScalar) {
        for access in self.detail.accesses.iter_mut().rev() {
            if access.step != self.step || !access.values.is_empty() {
                break;
            }
            access.values = traced_values(warp, moved.reg, moved.scalar, access.mask);
        }
    }

    fn fill_in_exchanges(&mut self, warp: &Warp, call: &Collective) {
        let result_scalar = match call.op {
            WarpOp::Ballot | WarpOp::Match => Scalar::U64,
            _ => call.scalar,
        };
        for exchange in self.detail.exchanges.iter_mut().rev() {
            if exchange.step != self.step || !exchange.results.is_empty() {
                break;
            }
            exchange.results = traced_values(warp, call.dst, result_scalar, exchange.mask);
        }
    }
}

/// Gives `None` for a function that passes no values.
fn exchange_name(op: WarpOp) -> Option<String> {
    Some(match op {
        WarpOp::Sync => return None,
        WarpOp::Ballot => "ballot".into(),
        WarpOp::Match => "match".into(),
        WarpOp::Shuffle => "shuffle".into(),
        WarpOp::Reduce(op) => format!("reduce {}", combiner_name(op)),
        WarpOp::Scan { op, .. } => format!("scan {}", combiner_name(op)),
    })
}

/// The first scalar that an access moves, which is the one that a trace shows.
struct MovedScalar {
    kind: AccessKind,
    scalar: Scalar,
    reg: Reg,
    /// The size of the whole access.
    access_bytes: u8,
}

impl MovedScalar {
    fn of(op: &Op) -> Option<MovedScalar> {
        let (kind, access) = match op {
            Op::Load(access) => (AccessKind::Load, access),
            Op::Store(access) => (AccessKind::Store, access),
            Op::Atomic(atomic) => {
                return Some(MovedScalar {
                    kind: AccessKind::Atomic,
                    scalar: atomic.scalar,
                    reg: atomic.dst,
                    access_bytes: atomic.scalar.size() as u8,
                });
            }
            _ => return None,
        };
        let &(leaf, reg) = access.parts.first()?;
        Some(MovedScalar {
            kind,
            scalar: leaf.scalar,
            reg,
            access_bytes: access.bytes,
        })
    }
}
