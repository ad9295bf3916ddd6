//! A kernel as a graph of basic blocks, which stand in the order of its source.

use std::collections::BTreeSet;
use std::ops::Range;

use rustc_hash::FxHashMap;

use crate::ir::{Fixed, Kernel, Op, Pc, Reg, Width};
use crate::lang::builtins::Query;

/// An index into [`FlowGraph::blocks`].
pub type BlockId = usize;

pub struct FlowGraph {
    /// Every edge goes forwards, but for [`Terminator::Repeat`]. The block before a loop's first is its *preheader*:
    /// the only way into the loop, and the place for its invariants.
    pub blocks: Vec<BasicBlock>,
    /// The kernel's own fixed registers, and then the constants that folding has made.
    pub fixed: Vec<(Reg, Fixed)>,
    registers: [u32; 2],
    constants: FxHashMap<Reg, u64>,
    constant_registers: FxHashMap<(u64, Width), Reg>,
}

pub struct BasicBlock {
    /// The plain ops that it stands for, with its terminator. A preheader has none.
    pub plain: Range<Pc>,
    pub instructions: Vec<Instruction>,
    pub terminator: Terminator,
}

/// An op that neither branches nor is a statement, a join or a lap.
pub struct Instruction {
    pub op: Op,
    /// The plain op that it was made from.
    pub pc: Pc,
}

#[derive(Clone)]
pub enum Terminator {
    /// Goes on to the next block.
    Next,
    /// Threads whose `test` is 0 go to `target`, and the others to the next block.
    Branch {
        test: Reg,
        target: BlockId,
    },
    Switch {
        value: Reg,
        cases: Vec<(u64, BlockId)>,
        default: BlockId,
    },
    Jump(BlockId),
    Repeat(BlockId),
    Exit,
}

impl Terminator {
    /// The register that chooses the way.
    pub fn operand(&self) -> Option<Reg> {
        match *self {
            Terminator::Branch { test, .. } => Some(test),
            Terminator::Switch { value, .. } => Some(value),
            _ => None,
        }
    }

    pub(super) fn operand_mut(&mut self) -> Option<&mut Reg> {
        match self {
            Terminator::Branch { test, .. } => Some(test),
            Terminator::Switch { value, .. } => Some(value),
            _ => None,
        }
    }

    /// Where it can send threads, other than on to the next block.
    pub(super) fn targets(&self) -> Vec<BlockId> {
        match *self {
            Terminator::Next | Terminator::Exit => Vec::new(),
            Terminator::Branch { target, .. }
            | Terminator::Jump(target)
            | Terminator::Repeat(target) => vec![target],
            Terminator::Switch {
                ref cases, default, ..
            } => {
                let labels = cases.iter().map(|&(_, target)| target);
                labels.chain([default]).collect()
            }
        }
    }
}

impl Instruction {
    /// The registers that get a new value, which for [`Op::Undefine`] is none at all.
    pub fn results(&self) -> Vec<Reg> {
        match &self.op {
            Op::Undefine(regs) => regs.to_vec(),
            op => op.writes(),
        }
    }
}

impl FlowGraph {
    /// Gives `None` if a loop can be entered other than at its top.
    pub(super) fn of(kernel: &Kernel) -> Option<FlowGraph> {
        let mut graph = FlowGraph {
            blocks: BlockBuilder::new(kernel).build(),
            fixed: kernel.fixed.clone(),
            registers: kernel.registers,
            constants: FxHashMap::default(),
            constant_registers: FxHashMap::default(),
        };
        for (reg, value) in &kernel.fixed {
            if let Fixed::Bits(bits) = *value {
                graph.constants.insert(*reg, bits);
                graph.constant_registers.insert((bits, reg.width()), *reg);
            }
        }
        graph.empty_unreachable_blocks();
        graph.is_reducible().then_some(graph)
    }

    pub fn instructions(&self) -> impl Iterator<Item = &Instruction> {
        self.blocks.iter().flat_map(|block| &block.instructions)
    }

    pub fn successors(&self, id: BlockId) -> Vec<BlockId> {
        let terminator = &self.blocks[id].terminator;
        let mut successors = terminator.targets();
        if matches!(terminator, Terminator::Next | Terminator::Branch { .. }) {
            successors.push(id + 1);
        }
        successors
    }

    /// By block.
    pub(super) fn predecessors(&self) -> Vec<Vec<BlockId>> {
        let mut predecessors = vec![Vec::new(); self.blocks.len()];
        for id in 0..self.blocks.len() {
            for successor in self.successors(id) {
                predecessors[successor].push(id);
            }
        }
        predecessors
    }

    /// The blocks of each loop. An inner loop comes before the one around it.
    pub fn loops(&self) -> impl Iterator<Item = Range<BlockId>> {
        let blocks = self.blocks.iter().enumerate();
        blocks.filter_map(|(id, block)| match block.terminator {
            Terminator::Repeat(top) => Some(top..id + 1),
            _ => None,
        })
    }

    /// The bits of a register that holds a constant.
    pub fn constant(&self, reg: Reg) -> Option<u64> {
        self.constants.get(&reg).copied()
    }

    /// The one register of this width that holds `bits`.
    pub(super) fn constant_register(&mut self, bits: u64, width: Width) -> Reg {
        if let Some(&reg) = self.constant_registers.get(&(bits, width)) {
            return reg;
        }
        let reg = self.new_register(width).into_fixed();
        self.fixed.push((reg, Fixed::Bits(bits)));
        self.constants.insert(reg, bits);
        self.constant_registers.insert((bits, width), reg);
        reg
    }

    pub(super) fn new_register(&mut self, width: Width) -> Reg {
        let count = &mut self.registers[width as usize];
        *count += 1;
        Reg::new(width, *count - 1)
    }

    /// How many instructions write each register that is not fixed.
    pub(super) fn definition_counts(&self) -> FxHashMap<Reg, usize> {
        let mut counts = FxHashMap::default();
        for reg in self.instructions().flat_map(Instruction::results) {
            *counts.entry(reg).or_default() += 1;
        }
        counts
    }

    /// The divisor of an integer division, unless it is known not to be 0.
    pub fn doubtful_divisor(&self, op: &Op) -> Option<Reg> {
        let Op::Binary { op, scalar, b, .. } = *op else {
            return None;
        };
        let may_be_zero = self.constant(b).is_none_or(|bits| bits == 0);
        (op.divides() && !scalar.is_float() && may_be_zero).then_some(b)
    }

    /// Code after a `return` or a `break` must not seem to feed the code that follows it.
    fn empty_unreachable_blocks(&mut self) {
        let mut is_reached = vec![false; self.blocks.len()];
        is_reached[0] = true;
        let mut pending = vec![0];
        while let Some(id) = pending.pop() {
            for successor in self.successors(id) {
                if !std::mem::replace(&mut is_reached[successor], true) {
                    pending.push(successor);
                }
            }
        }
        for (block, is_reached) in self.blocks.iter_mut().zip(is_reached) {
            if !is_reached {
                block.instructions.clear();
                block.terminator = Terminator::Exit;
            }
        }
    }

    fn is_reducible(&self) -> bool {
        let predecessors = self.predecessors();
        self.loops().all(|body| {
            let preheader = body.start - 1;
            let mut sources = predecessors[body].iter().flatten();
            sources.all(|&source| source >= preheader)
        })
    }
}

/// The result of an op that depends on nothing but its operands, and has no other effect.
pub(super) fn pure_result(op: &Op) -> Option<Reg> {
    match op {
        Op::Load(_) => None,
        Op::Query {
            query: Query::Clock,
            ..
        } => None,
        _ => op.clone().result_mut().copied(),
    }
}

/// Cuts a kernel into basic blocks.
struct BlockBuilder<'a> {
    kernel: &'a Kernel,
    /// The plain ops of each block.
    spans: Vec<Range<Pc>>,
    /// Where a forward branch to an op goes.
    entry_at: FxHashMap<Pc, BlockId>,
    /// Where the back edge at an op goes.
    loop_top_of: FxHashMap<Pc, BlockId>,
}

impl<'a> BlockBuilder<'a> {
    fn new(kernel: &'a Kernel) -> BlockBuilder<'a> {
        let mut bounds = BTreeSet::from([0]);
        let mut back_edges_to: FxHashMap<Pc, Vec<Pc>> = FxHashMap::default();
        for (pc, op) in kernel.numbered_ops() {
            if ends_block(op) {
                bounds.insert(pc + 1);
                bounds.extend(op.targets());
            }
            if let Op::Repeat { target, .. } = *op {
                back_edges_to.entry(target).or_default().push(pc);
            }
        }

        let mut builder = BlockBuilder {
            kernel,
            spans: Vec::new(),
            entry_at: FxHashMap::default(),
            loop_top_of: FxHashMap::default(),
        };
        for (&start, &end) in bounds.iter().zip(bounds.iter().skip(1)) {
            builder.entry_at.insert(start, builder.spans.len());
            // Loops may share their first op. The outermost has the last back edge, and gets the first preheader.
            for &back_edge in back_edges_to.get(&start).into_iter().flatten().rev() {
                builder.spans.push(start..start);
                builder.loop_top_of.insert(back_edge, builder.spans.len());
            }
            builder.spans.push(start..end);
        }
        builder
    }

    fn build(&self) -> Vec<BasicBlock> {
        let block = |plain: &Range<Pc>| BasicBlock {
            plain: plain.clone(),

            instructions: plain.clone().flat_map(|pc| self.instructions(pc)).collect(),
            terminator: plain
                .clone()
                .last()
                .map_or(Terminator::Next, |pc| self.terminator(pc)),
        };
        self.spans.iter().map(block).collect()
    }

    fn instructions(&self, pc: Pc) -> Vec<Instruction> {
        let instruction = |op: Op| Instruction { op, pc };
        match self.kernel.op(pc) {
            Op::Statement(_) | Op::Join { .. } | Op::Lap { .. } => Vec::new(),
            op if ends_block(op) => Vec::new(),
            // Each register gets a mark of its own, so that those which nothing reads can go.
            Op::Undefine(regs) => {
                let marks = regs.iter().map(|&reg| Op::Undefine([reg].into()));
                marks.map(instruction).collect()
            }
            Op::Barrier(barrier) => {
                let mut barrier = barrier.clone();
                barrier.laps.clear();
                vec![instruction(Op::Barrier(barrier))]
            }
            op => vec![instruction(op.clone())],
        }
    }

    fn terminator(&self, pc: Pc) -> Terminator {
        let entry = |target: &Pc| self.entry_at[target];
        match self.kernel.op(pc) {
            Op::Branch { test, target, .. } => Terminator::Branch {
                test: *test,
                target: entry(target),
            },
            Op::Switch {
                value,
                cases,
                default,
            } => Terminator::Switch {
                value: *value,
                cases: cases.iter().map(|(bits, to)| (*bits, entry(to))).collect(),
                default: entry(default),
            },
            Op::Jump { target, .. } => Terminator::Jump(entry(target)),
            Op::Repeat { .. } => Terminator::Repeat(self.loop_top_of[&pc]),
            Op::Exit { .. } => Terminator::Exit,
            _ => Terminator::Next,
        }
    }
}

fn ends_block(op: &Op) -> bool {
    matches!(op, Op::Exit { .. }) || !op.targets().is_empty()
}
