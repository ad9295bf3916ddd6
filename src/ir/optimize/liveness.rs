//! Liveness analysis: which registers hold a value that may still be read.

use rustc_hash::{FxHashMap, FxHashSet};

use super::graph::{BlockId, FlowGraph};
use crate::ir::Reg;

/// For each block, the registers that are live at its start, in order. Fixed registers are left out.
pub fn live_at_starts(graph: &FlowGraph) -> Vec<Vec<Reg>> {
    // The blocks that read each register before they write it, and those that write it.
    let mut readers: FxHashMap<Reg, Vec<BlockId>> = FxHashMap::default();
    let mut written: FxHashSet<(Reg, BlockId)> = FxHashSet::default();
    for (id, block) in graph.blocks.iter().enumerate() {
        let mut note_read = |reg: Reg, written: &FxHashSet<(Reg, BlockId)>| {
            if !reg.is_fixed() && !written.contains(&(reg, id)) {
                readers.entry(reg).or_default().push(id);
            }
        };
        for instruction in &block.instructions {
            for reg in instruction.op.reads() {
                note_read(reg, &written);
            }
            written.extend(instruction.results().into_iter().map(|reg| (reg, id)));
        }
        if let Some(reg) = block.terminator.operand() {
            note_read(reg, &written);
        }
    }

    let predecessors = graph.predecessors();
    let mut live = vec![Vec::new(); graph.blocks.len()];
    let mut readers = Vec::from_iter(readers);
    readers.sort_unstable();
    // Each register is followed back from its readers, as far as the blocks that write it.
    for (reg, mut pending) in readers {
        while let Some(id) = pending.pop() {
            if live[id].last() == Some(&reg) {
                continue;
            }
            live[id].push(reg);
            let passes_it_on = |&&source: &&BlockId| !written.contains(&(reg, source));
            pending.extend(predecessors[id].iter().filter(passes_it_on));
        }
    }
    live
}
