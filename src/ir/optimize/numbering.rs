//! Value numbering: propagates copies and constants, and reuses an expression that has been computed already.
//!
//! A register that is written once holds the same value wherever it is read. One that is written in several places
//! has a *version*, which changes at each write and wherever paths meet. What is known of an op holds for as long as
//! its operands keep their versions.

use rustc_hash::FxHashMap;

use super::graph::{BlockId, FlowGraph, Instruction, pure_result};
use super::rename::operands_mut;
use super::simplify::simplify;
use crate::ir::{Op, Reg};

type Version = usize;

/// The op that wrote a register, with the versions that its operands had.
struct Definition {
    op: Op,
    block: BlockId,
    operands: Vec<(Reg, Version)>,
}

struct Numbering {
    definition_counts: FxHashMap<Reg, usize>,
    /// By block. The first block is its own.
    dominators: Vec<BlockId>,
    /// Of the registers that are written once, by an op that only computes.
    definitions: FxHashMap<Reg, Definition>,
    /// Those registers again, by the operands of their definitions.
    computed_from: FxHashMap<Vec<(Reg, Version)>, Vec<Reg>>,
    /// Of the registers that have been written since paths last met. The others have `version_at_meeting`.
    versions: FxHashMap<Reg, Version>,
    version_at_meeting: Version,
    last_version: Version,
}

pub fn reuse_values(graph: &mut FlowGraph) {
    let predecessors = graph.predecessors();
    let mut numbering = Numbering {
        definition_counts: graph.definition_counts(),
        dominators: immediate_dominators(&predecessors),
        definitions: FxHashMap::default(),
        computed_from: FxHashMap::default(),
        versions: FxHashMap::default(),
        version_at_meeting: 0,
        last_version: 0,
    };
    for (id, sources) in predecessors.iter().enumerate() {
        let only_follows_on = matches!(sources[..], [source] if source + 1 == id);
        if !only_follows_on {
            numbering.forget_versions();
        }
        let mut instructions = std::mem::take(&mut graph.blocks[id].instructions);
        for instruction in &mut instructions {
            numbering.visit(graph, id, instruction);
        }
        let block = &mut graph.blocks[id];
        block.instructions = instructions;
        if let Some(reg) = block.terminator.operand_mut() {
            *reg = numbering.original(*reg);
        }
    }
}

impl Numbering {
    fn visit(&mut self, graph: &mut FlowGraph, block: BlockId, instruction: &mut Instruction) {
        for reg in operands_mut(&mut instruction.op) {
            *reg = self.original(*reg);
        }
        if let Some(dst) = pure_result(&instruction.op) {
            let op = &mut instruction.op;
            if let Some(simpler) = simplify(op, dst, graph, |reg| self.current_definition(reg)) {
                *op = simpler;
            }
            if let Some(src) = self.earlier_result(op, block) {
                *op = Op::Move { dst, src };
            }
            if self.is_written_once(dst) {
                self.define(dst, op, block);
            }
        }
        for reg in instruction.results() {
            self.last_version += 1;
            self.versions.insert(reg, self.last_version);
        }
    }

    fn forget_versions(&mut self) {
        self.versions.clear();
        self.last_version += 1;
        self.version_at_meeting = self.last_version;
    }

    fn is_written_once(&self, reg: Reg) -> bool {
        reg.is_fixed() || self.definition_counts.get(&reg) == Some(&1)
    }

    fn version(&self, reg: Reg) -> Version {
        if self.is_written_once(reg) {
            return 0;
        }
        let written = self.versions.get(&reg).copied();
        written.unwrap_or(self.version_at_meeting)
    }

    fn operands_of(&self, op: &Op) -> Vec<(Reg, Version)> {
        let regs = op.reads().into_iter();
        regs.map(|reg| (reg, self.version(reg))).collect()
    }

    fn define(&mut self, dst: Reg, op: &Op, block: BlockId) {
        let operands = self.operands_of(op);
        if !matches!(op, Op::Move { .. }) {
            let results = self.computed_from.entry(operands.clone()).or_default();
            results.push(dst);
        }
        let op = op.clone();
        self.definitions.insert(
            dst,
            Definition {
                op,
                block,
                operands,
            },
        );
    }

    /// The op that wrote `reg`, if it would still give the same value.
    fn current_definition(&self, reg: Reg) -> Option<&Op> {
        let definition = self.definitions.get(&reg)?;
        let mut operands = definition.operands.iter();
        let is_current = operands.all(|&(operand, version)| self.version(operand) == version);
        is_current.then_some(&definition.op)
    }

    /// The register that `reg` is a copy of, or else itself.
    fn original(&self, reg: Reg) -> Reg {
        match self.current_definition(reg) {
            Some(&Op::Move { src, .. }) => src,
            _ => reg,
        }
    }

    /// A register that holds what `op` would compute, on every path to `block`.
    fn earlier_result(&self, op: &Op, block: BlockId) -> Option<Reg> {
        let candidates = self.computed_from.get(&self.operands_of(op))?;
        candidates.iter().copied().rfind(|&candidate| {
            let definition = &self.definitions[&candidate];
            let mut same_result = op.clone();
            if let Some(dst) = same_result.result_mut() {
                *dst = candidate;
            }
            same_result == definition.op && self.dominates(definition.block, block)
        })
    }

    fn dominates(&self, earlier: BlockId, mut block: BlockId) -> bool {
        while block > earlier {
            block = self.dominators[block];
        }
        block == earlier
    }
}

/// A loop is entered only at its top, so back edges change no dominator and one pass is enough.
fn immediate_dominators(predecessors: &[Vec<BlockId>]) -> Vec<BlockId> {
    let mut dominators = vec![0; predecessors.len()];
    for (id, sources) in predecessors.iter().enumerate() {
        let common_dominator = |mut one: BlockId, mut other: BlockId| {
            while one != other {
                if one > other {
                    one = dominators[one];
                } else {
                    other = dominators[other];
                }
            }
            one
        };
        let earlier = sources.iter().copied().filter(|&source| source < id);
        dominators[id] = earlier.reduce(common_dominator).unwrap_or(0);
    }
    dominators
}
