//! Gives each *web* a register of its own. A web is the writes and reads of a register that are linked by its values.
//!
//! Lowering uses a register again for unrelated values. Afterwards most registers are written once, and such a write
//! dominates every read, as in static single assignment.

use rustc_hash::FxHashMap;

use super::graph::{FlowGraph, Instruction};
use super::liveness::live_at_starts;
use super::rename::{operands_mut, results_mut};
use crate::ir::{Op, Reg};

pub fn split(graph: &mut FlowGraph) {
    let live = live_at_starts(graph);
    undefine_at_entry(graph, &live[0]);

    // First each write gets a new register, and so does each value that enters a block.
    let mut entering = Vec::new();
    for regs in &live {
        let renamed = regs
            .iter()
            .map(|&reg| (reg, graph.new_register(reg.width())));
        entering.push(FxHashMap::from_iter(renamed));
    }
    let mut webs = Webs::default();
    for id in 0..graph.blocks.len() {
        let leaving = rename_block(graph, id, entering[id].clone());
        for successor in graph.successors(id) {
            for reg in &live[successor] {
                webs.join(leaving[reg], entering[successor][reg]);
            }
        }
    }

    // Then those that meet on an edge become one.
    for block in &mut graph.blocks {
        for instruction in &mut block.instructions {
            webs.rename(operands_mut(&mut instruction.op));
            webs.rename(results_mut(&mut instruction.op));
        }
        webs.rename(block.terminator.operand_mut());
    }
}

/// A `switch` can jump past a declaration, and so to a read that no write comes before.
fn undefine_at_entry(graph: &mut FlowGraph, regs: &[Reg]) {
    let marks = regs.iter().map(|&reg| Instruction {
        op: Op::Undefine([reg].into()),
        pc: 0,
    });
    graph.blocks[0].instructions.splice(0..0, marks);
}

/// `names` has the new name of each register that is live at the block's start. This gives them as they are at its end.
fn rename_block(
    graph: &mut FlowGraph,
    id: usize,
    mut names: FxHashMap<Reg, Reg>,
) -> FxHashMap<Reg, Reg> {
    let mut instructions = std::mem::take(&mut graph.blocks[id].instructions);
    for instruction in &mut instructions {
        for reg in operands_mut(&mut instruction.op) {
            *reg = names.get(reg).copied().unwrap_or(*reg);
        }
        for reg in results_mut(&mut instruction.op) {
            let name = graph.new_register(reg.width());
            names.insert(*reg, name);
            *reg = name;
        }
    }
    let block = &mut graph.blocks[id];
    block.instructions = instructions;
    if let Some(reg) = block.terminator.operand_mut() {
        *reg = names.get(reg).copied().unwrap_or(*reg);
    }
    names
}

/// A union-find structure. A register with no parent stands for its web.
#[derive(Default)]
struct Webs {
    parents: FxHashMap<Reg, Reg>,
}

impl Webs {
    fn root(&mut self, reg: Reg) -> Reg {
        let mut root = reg;
        while let Some(&parent) = self.parents.get(&root) {
            root = parent;
        }
        if root != reg {
            self.parents.insert(reg, root);
        }
        root
    }

    fn join(&mut self, one: Reg, other: Reg) {
        let one = self.root(one);
        let other = self.root(other);
        if one != other {
            self.parents.insert(one.max(other), one.min(other));
        }
    }

    fn rename<'a>(&mut self, regs: impl IntoIterator<Item = &'a mut Reg>) {
        for reg in regs {
            *reg = self.root(*reg);
        }
    }
}
