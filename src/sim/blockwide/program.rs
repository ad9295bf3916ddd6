//! Compiles the optimised IR to [steps](super::steps).

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use super::predicates::{Predicate, Truth, find_predicates};
use super::registers::{Expansion, ForBlock, SlotTable, Target};
use super::stall::Deciding;
use super::steps::{
    AtomicStep, CollectiveStep, CompiledBlock, Exit, LoadStep, Place, PredicateStep, RowIndex,
    Step, StoreStep, WORD_BYTES,
};
use super::usage::{AccessSite, SiteKind, Sites};
use crate::arch::Dim;
use crate::ir::optimize::{
    self, BlockId, FlowGraph, Instruction, RegisterUse, Strides, Terminator,
};
use crate::ir::{Access, Address, Atomic, Barrier, Fixed, Kernel, Op, Pc, Reg};
use crate::lang::builtins::{AtomicOp, Query};
use crate::lang::scalar::{BinaryOp, Scalar};
use crate::lang::types::Leaf;
use crate::sim::execution::code::{extra_steps, routine};
use crate::sim::execution::interpreter::gather::HALF_LANES;
use crate::sim::state::registers::CHUNK_LANES;
use crate::trace::Totals;

/// What a program depends on, besides its kernel.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct BlockShape {
    warps: u32,
    /// The threads in each half of a warp differ only in their index along x.
    has_rows: bool,
}

impl BlockShape {
    pub fn of(block: Dim) -> BlockShape {
        let width = u64::from(block.0[0]);
        BlockShape {
            warps: block.count().div_ceil(CHUNK_LANES as u64) as u32,
            has_rows: width == block.count() || width.is_multiple_of(HALF_LANES as u64),
        }
    }
}

pub struct Program {
    pub blocks: Vec<CompiledBlock>,
    pub slots: SlotTable,
    /// The constants that folding has added to the kernel's own fixed registers.
    pub constants: Vec<(Reg, u64)>,
    pub sites: Sites,
    /// How many registers may be read while they are undefined.
    pub watched_registers: usize,
}

impl Program {
    /// Gives `None` if the kernel cannot be optimised.
    pub fn new(kernel: &Kernel, shape: BlockShape) -> Option<Program> {
        let graph = optimize::optimize(kernel)?;
        let usage = RegisterUse::of(&graph);
        let slots = SlotTable::new(&graph, &usage, shape.warps);
        let strides = if shape.has_rows {
            Strides::new(&graph, &usage)
        } else {
            Strides::without_rows(&graph, &usage)
        };
        let mut compiler = Compiler {
            kernel,
            graph: &graph,
            usage: &usage,
            slots: &slots,
            predicates: find_predicates(&graph, &strides),
            strides,
            expanded: FxHashSet::default(),
            read: registers_read(&graph),
            watched: watched_registers(&graph),
            sites: Vec::new(),
            waiting_places: Vec::new(),
            is_in_loop: false,
            instruction: 0,
        };
        compiler.expanded = compiler.registers_read_by_lane();
        let blocks = (0..graph.blocks.len())
            .map(|id| compiler.block(id))
            .collect();
        let folded = graph.fixed[kernel.fixed.len()..].iter();
        let constants = folded.filter_map(|(reg, value)| match value {
            Fixed::Bits(bits) => Some((*reg, *bits)),
            _ => None,
        });
        Some(Program {
            blocks,
            constants: constants.collect(),
            watched_registers: compiler.watched.len(),
            sites: Sites::new(&graph, compiler.sites),
            slots,
        })
    }
}

fn registers_read(graph: &FlowGraph) -> FxHashSet<Reg> {
    let operands = graph.instructions().flat_map(|each| each.op.reads());
    let tests = graph
        .blocks
        .iter()
        .filter_map(|block| block.terminator.operand());
    operands.chain(tests).collect()
}

/// Numbers the registers that are declared with no value. The mark is gone if no read could see that.
fn watched_registers(graph: &FlowGraph) -> FxHashMap<Reg, usize> {
    let marks = graph
        .instructions()
        .filter(|each| matches!(each.op, Op::Undefine(_)));
    let mut watched = FxHashMap::default();
    for reg in marks.flat_map(Instruction::results) {
        let number = watched.len();
        watched.entry(reg).or_insert(number);
    }
    watched
}

struct Compiler<'a> {
    kernel: &'a Kernel,
    graph: &'a FlowGraph,
    usage: &'a RegisterUse,
    slots: &'a SlotTable,
    strides: Strides<'a>,
    predicates: FxHashSet<Reg>,
    /// The registers whose lanes are needed, even if they have a compact form.
    expanded: FxHashSet<Reg>,
    read: FxHashSet<Reg>,
    watched: FxHashMap<Reg, usize>,
    sites: Vec<AccessSite>,
    /// The blocks at which threads may wait while the present one runs.
    waiting_places: Vec<BlockId>,
    is_in_loop: bool,
    /// The number of the present instruction among all of the graph's.
    instruction: usize,
}

impl Compiler<'_> {
    fn block(&mut self, id: BlockId) -> CompiledBlock {
        let block = &self.graph.blocks[id];
        self.waiting_places = self.usage.waiting_places(id);
        self.is_in_loop = self.graph.loops().any(|body| body.contains(&id));
        let mut steps = Vec::new();
        for instruction in &block.instructions {
            self.add_steps(instruction, &mut steps);
            self.instruction += 1;
        }
        steps.extend(
            self.watched(block.terminator.operand())
                .map(Step::CheckDefined),
        );

        let mut totals = Totals::default();
        let mut weight = 0;
        for op in block.plain.clone().map(|pc| self.kernel.op(pc)) {
            totals.statements += u64::from(matches!(op, Op::Statement(_)));
            totals.instructions += u64::from(!op.is_mark());
            weight += u64::from(extra_steps(self.kernel, op));
        }
        CompiledBlock {
            steps,
            exit: self.exit(id),
            plain: block.plain.clone(),
            weight: weight + totals.instructions,
            totals,
        }
    }

    fn watched(&self, regs: impl IntoIterator<Item = Reg>) -> impl Iterator<Item = usize> {
        let regs = regs.into_iter();
        regs.filter_map(|reg| self.watched.get(&reg).copied())
    }

    fn add_steps(&mut self, instruction: &Instruction, steps: &mut Vec<Step>) {
        let op = &instruction.op;
        if let Op::Undefine(regs) = op {
            steps.extend(regs.iter().filter_map(|&reg| self.zero(reg)));
            steps.extend(self.watched(instruction.results()).map(Step::Undefine));
            return;
        }
        // A fence orders accesses only together with an atomic whose result is used.
        if let Op::Fence(..) = op {
            return;
        }
        steps.extend(self.watched(op.reads()).map(Step::CheckDefined));
        if let Some(divisor) = self.graph.doubtful_divisor(op) {
            steps.push(Step::CheckDivisor(self.slots.slot(divisor)));
        }
        steps.push(self.step(instruction).unwrap_or(Step::Unsupported));
        let needed = op
            .writes()
            .into_iter()
            .filter(|reg| self.expanded.contains(reg));
        steps.extend(
            needed
                .filter_map(|reg| self.expansion(reg))
                .map(Step::Expand),
        );
        steps.extend(self.watched(instruction.results()).map(Step::Define));
    }

    /// `None` unless the register has a compact form.
    fn expansion(&self, reg: Reg) -> Option<Expansion> {
        let stride = self.strides.of(reg)?;
        (!self.usage.is_uniform(reg)).then(|| Expansion {
            compact: self.slots.compact(reg),
            stride,
            lanes: self.slots.slot(reg),
        })
    }

    fn is_compact(&self, reg: Reg) -> bool {
        self.expansion(reg).is_some()
    }

    fn truth(&self, test: Reg) -> Truth {
        if self.predicates.contains(&test) {
            Truth::Masks(self.slots.compact(test))
        } else if self.strides.of(test) == Some(0) {
            Truth::Compact(self.slots.compact(test))
        } else {
            Truth::Lanes(self.slots.slot(test))
        }
    }

    /// The predicate that `op` writes, if it writes one.
    fn predicate(&self, op: &Op) -> Option<(Reg, Predicate<Reg, Reg>)> {
        let dst = op
            .writes()
            .into_iter()
            .find(|reg| self.predicates.contains(reg))?;
        Some((dst, Predicate::of(op, self.graph, &self.strides)?))
    }

    fn registers_read_by_lane(&self) -> FxHashSet<Reg> {
        let mut read = FxHashSet::default();
        let needs_lanes = |test: &Reg| matches!(self.truth(*test), Truth::Lanes(_));
        for Instruction { op, .. } in self.graph.instructions() {
            if let Some((_, predicate)) = self.predicate(op) {
                read.extend(predicate.tests().into_iter().filter(needs_lanes));
                continue;
            }
            match op {
                Op::Load(access) if self.row_index(access, SiteKind::Load).is_some() => {}
                Op::Store(access) if self.row_index(access, SiteKind::Store).is_some() => {
                    read.extend(access.parts.iter().map(|&(_, value)| value));
                }
                _ if op.writes().into_iter().any(|reg| self.is_compact(reg)) => {
                    read.extend(self.graph.doubtful_divisor(op));
                }
                _ => read.extend(op.reads()),
            }
        }
        for block in &self.graph.blocks {
            match block.terminator {
                Terminator::Branch { test, .. } if !needs_lanes(&test) => {}
                ref other => read.extend(other.operand()),
            }
        }
        read
    }

    fn row_index(&self, access: &Access, kind: SiteKind) -> Option<RowIndex> {
        let address = &access.address;
        let is_word = matches!(access.parts[..], [(leaf, _)] if leaf.scalar.size() == WORD_BYTES as u64)
            && usize::from(access.bytes) == WORD_BYTES
            && usize::from(access.alignment) == WORD_BYTES;
        if !is_word || !self.usage.is_uniform(address.base) || address.member.is_some() {
            return None;
        }
        let index = address.index.map(|(index, _)| index);
        let scale = u32::try_from(address.scale).ok()?;
        if index.is_some_and(Reg::is_wide) || !scale.is_multiple_of(WORD_BYTES as u32) {
            return None;
        }
        let words_per_step = scale / WORD_BYTES as u32;
        let stride = index.map_or(Some(0), |index| self.strides.of(index))?;
        let is_broadcast = stride == 0 && kind == SiteKind::Load;
        let is_row = stride == 1 && words_per_step == 1;
        (is_broadcast || is_row).then(|| RowIndex {
            compact: index.map(|index| self.slots.compact(index)),
            is_broadcast,
            words_per_step,

            expansion: index.and_then(|index| self.expansion(index)),
        })
    }

    /// Undefined registers read as 0.
    fn zero(&self, reg: Reg) -> Option<Step> {
        let op = Op::Binary {
            op: BinaryOp::Xor,
            scalar: if reg.is_wide() {
                Scalar::U64
            } else {
                Scalar::U32
            },
            dst: reg,
            a: reg,
            b: reg,
        };
        self.compute(&op)
    }

    fn step(&mut self, instruction: &Instruction) -> Option<Step> {
        let slot = |reg: Reg| self.slots.slot(reg);
        let pc = instruction.pc;
        if let Some((dst, predicate)) = self.predicate(&instruction.op) {
            let compact = |reg| self.slots.compact(reg);
            return Some(Step::Predicate(Box::new(PredicateStep {
                predicate: predicate.compile(compact, |test| self.truth(test)),
                dst: compact(dst),
            })));
        }
        Some(match &instruction.op {
            Op::Query {
                query: Query::Clock,
                ..
            } => return None,
            &Op::Query { query, dst, axis } if self.is_compact(dst) => Step::CompactIndex {
                query,
                axis: self.graph.constant(axis)? as usize,
                dst: self.slots.compact_target(dst),
            },
            &Op::Query { query, dst, axis } => Step::Query {
                query,
                axis: self.graph.constant(axis)? as usize,
                dst: self.target(dst),
            },
            Op::Load(access) => {
                let parts = access.parts.iter();
                Step::Load(Box::new(LoadStep {
                    parts: parts.map(|&(leaf, reg)| (leaf, self.target(reg))).collect(),
                    place: self.plain_access(access, pc, SiteKind::Load)?,
                }))
            }
            Op::Store(access) => {
                let parts = access.parts.iter();
                Step::Store(Box::new(StoreStep {
                    parts: parts.map(|&(leaf, reg)| (leaf, slot(reg))).collect(),
                    place: self.plain_access(access, pc, SiteKind::Store)?,
                }))
            }
            Op::Atomic(atomic) => self.atomic(atomic, pc)?,
            op @ (Op::Clear(object) | Op::UndefineMemory(object)) => Step::Clear {
                object: slot(*object),
                defines: !op.is_mark(),
            },
            Op::Barrier(barrier) => self.barrier(barrier)?,
            Op::Collective(call) => Step::Collective(Box::new(CollectiveStep {
                call: (**call).clone(),
                // The lanes of one warp may meet in several groups, each of which must spare the others.
                dst: self.slots.target(call.dst, true),
                mask: call.mask.map(slot),
                value: slot(call.value),
                lane: call.lane.map(slot),
            })),
            Op::Assert(test) => Step::Assert(slot(*test)),
            Op::Print(_) => Step::Print,
            op => self.compute(op)?,
        })
    }

    fn compute(&self, op: &Op) -> Option<Step> {
        let dst = *op.writes().first()?;
        let maker = ForBlock {
            slots: self.slots,
            spares_idle_threads: self.usage.is_live_at_any(dst, &self.waiting_places),
            is_compact: self.is_compact(dst),
        };
        let routine = routine::compile(&maker, op, true)?;
        Some(if self.usage.is_uniform(dst) {
            Step::ComputeUniform(routine)
        } else if maker.is_compact {
            Step::ComputeCompact(routine)
        } else {
            Step::Compute(routine)
        })
    }

    fn target(&self, reg: Reg) -> Target {
        let spares_idle_threads = self.usage.is_live_at_any(reg, &self.waiting_places);
        self.slots.target(reg, spares_idle_threads)
    }

    /// Gives `None` for a load that a loop waits on, and for a scalar of a packed struct.
    fn plain_access(&mut self, access: &Access, pc: Pc, kind: SiteKind) -> Option<Place> {
        let leaves = access.parts.iter().map(|(leaf, _)| leaf);
        let is_aligned = |leaf: &Leaf| {
            let size = leaf.scalar.size();
            size <= access.alignment.into() && leaf.offset.is_multiple_of(size)
        };
        if access.polled || !leaves.clone().all(is_aligned) {
            return None;
        }
        let sizes = leaves.map(|leaf| leaf.scalar.size() as u8);
        let site = self.add_site(kind, sizes.clone().min()?, sizes.max()?);
        if let (SiteKind::Store, &[(_, value)]) = (kind, &access.parts[..]) {
            self.sites[site].is_steady = value.is_fixed() || !self.is_in_loop;
        }
        Some(Place {
            rows: self.row_index(access, kind),
            ..self.place(site, pc, access.address, access.bytes, access.alignment)
        })
    }

    /// Gives `None` unless the atomics of many threads can be done in any order, or at worst differ in rounding.
    fn atomic(&mut self, atomic: &Atomic, pc: Pc) -> Option<Step> {
        let AtomicOp::Combine(op) = atomic.op else {
            return None;
        };
        if self.read.contains(&atomic.dst) {
            return None;
        }
        let Atomic { scalar, scope, .. } = *atomic;
        let bytes = scalar.size() as u8;
        let site = self.add_site(SiteKind::atomic(op, scalar, scope), bytes, bytes);
        Some(Step::Atomic(Box::new(AtomicStep {
            place: self.place(site, pc, atomic.address, bytes, bytes),
            op,
            scalar,
            operand: self.slots.slot(atomic.operand),
        })))
    }

    fn add_site(&mut self, kind: SiteKind, smallest_part: u8, largest_part: u8) -> usize {
        self.sites.push(AccessSite {
            instruction: self.instruction,
            kind,
            is_steady: false,
            smallest_part,
            largest_part,
        });
        self.sites.len() - 1
    }

    fn place(&self, site: usize, pc: Pc, address: Address, bytes: u8, alignment: u8) -> Place {
        let index = address.index;
        Place {
            site,
            pc,
            address,
            base: self.slots.slot(address.base),
            index: index.map(|(reg, scalar)| (self.slots.slot(reg), scalar)),
            bytes,
            alignment,
            rows: None,
        }
    }

    fn barrier(&self, barrier: &Barrier) -> Option<Step> {
        if barrier.named.is_some() {
            return None;
        }
        let count = barrier.count;
        Some(Step::Barrier {
            flags: self.graph.constant(barrier.flags)?,
            count: count.map(|(dst, predicate)| (self.target(dst), self.slots.slot(predicate))),
        })
    }

    fn deciding(&self, body: Range<BlockId>) -> Option<Vec<Deciding>> {
        let mut registers = optimize::deciding_registers(self.graph, body.clone())?;
        registers.retain(|&reg| self.usage.is_live_at_any(reg, &[body.start]));
        let place = |reg| {
            if self.is_compact(reg) {
                return Some(Deciding::Compact(self.slots.compact(reg)));
            }
            (!self.predicates.contains(&reg)).then(|| Deciding::Lanes(self.slots.slot(reg)))
        };
        registers.into_iter().map(place).collect()
    }

    fn exit(&self, id: BlockId) -> Exit {
        match self.graph.blocks[id].terminator.clone() {
            Terminator::Repeat(top) if optimize::is_endless(self.graph, top..id + 1) => {
                Exit::RepeatForEver
            }
            Terminator::Next => Exit::Next,
            Terminator::Branch { test, target } => Exit::Branch {
                test: self.truth(test),
                target,
            },
            Terminator::Switch {
                value,
                cases,
                default,
            } => Exit::Switch {
                value: self.slots.slot(value),
                cases,
                default,
            },
            Terminator::Jump(target) => Exit::Jump(target),
            Terminator::Repeat(top) => Exit::Repeat {
                top,
                deciding: self.deciding(top..id + 1),
            },
            Terminator::Exit => Exit::Return,
        }
    }
}
