//! Follows values through a block's registers, to tell which cells each one was made from.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::ir::{Kernel, Op, Pc, Reg, Width};
use crate::lang::builtins::WarpOp;
use crate::sim::{WarpEvent, collective_at};
use crate::trace::{has_lane, lanes};

/// About 200 MB of them.
const MOST_NODES: usize = 1 << 24;

/// A cell of one of the launch's arrays.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct CellId {
    pub array: usize,
    pub cell: usize,
}

/// The cells that a value was made from, as an index into a [`Lineage`]. The default stands for none.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Ancestry(u32);

#[derive(Clone, Copy)]
enum Node {
    Nothing,
    Both(Ancestry, Ancestry),
    /// A cell that the block had not written when it read it.
    Input {
        array: u16,
        cell: u32,
    },
    /// A cell that the block wrote, and what it wrote there.
    Stored {
        array: u16,
        cell: u32,
        from: Ancestry,
    },
}

/// The cells behind one value. Each list is in order.
#[derive(Default)]
pub struct Ancestors {
    /// Those that the block had not written.
    pub inputs: Vec<CellId>,
    /// Those in which the block kept it on the way.
    pub stored: Vec<CellId>,
}

/// A graph in which ancestries share their parts, so that a sum of a thousand terms costs a thousand nodes.
pub struct Lineage {
    nodes: Vec<Node>,
}

impl Default for Lineage {
    fn default() -> Lineage {
        Lineage {
            nodes: vec![Node::Nothing],
        }
    }
}

impl Lineage {
    /// Once it is, later values seem to come from nowhere.
    pub fn is_full(&self) -> bool {
        self.nodes.len() == MOST_NODES
    }

    fn add(&mut self, node: Node) -> Ancestry {
        if self.is_full() {
            return Ancestry::default();
        }
        self.nodes.push(node);
        Ancestry(self.nodes.len() as u32 - 1)
    }

    pub fn input(&mut self, id: CellId) -> Ancestry {
        self.add(Node::Input {
            array: id.array as u16,
            cell: id.cell as u32,
        })
    }

    pub fn stored(&mut self, id: CellId, from: Ancestry) -> Ancestry {
        self.add(Node::Stored {
            array: id.array as u16,
            cell: id.cell as u32,
            from,
        })
    }

    pub fn both(&mut self, first: Ancestry, second: Ancestry) -> Ancestry {
        if first == Ancestry::default() || first == second {
            second
        } else if second == Ancestry::default() {
            first
        } else {
            self.add(Node::Both(first, second))
        }
    }

    pub fn ancestors(&self, of: Ancestry) -> Ancestors {
        let id = |array: u16, cell: u32| CellId {
            array: array.into(),
            cell: cell as usize,
        };
        let mut ancestors = Ancestors::default();
        let mut seen = FxHashSet::default();
        let mut pending = vec![of];
        while let Some(next) = pending.pop() {
            if !seen.insert(next) {
                continue;
            }
            match self.nodes[next.0 as usize] {
                Node::Nothing => {}
                Node::Both(first, second) => pending.extend([first, second]),
                Node::Input { array, cell } => ancestors.inputs.push(id(array, cell)),
                Node::Stored { array, cell, from } => {
                    ancestors.stored.push(id(array, cell));
                    pending.push(from);
                }
            }
        }
        for cells in [&mut ancestors.inputs, &mut ancestors.stored] {
            cells.sort_unstable();
            cells.dedup();
        }
        ancestors
    }
}

/// The ancestry of what each thread of a block holds, in its registers and its private memory.
pub struct ThreadAncestries<'a> {
    kernel: &'a Kernel,
    warp_size: usize,
    /// For each instruction, the registers that it reads and those that it writes.
    operands: Vec<(Vec<Reg>, Vec<Reg>)>,
    /// By thread, and then by register, the narrow ones first.
    registers: Vec<Ancestry>,
    /// By thread and pointer.
    private: FxHashMap<(usize, u64), Ancestry>,
}

impl<'a> ThreadAncestries<'a> {
    pub fn new(kernel: &'a Kernel, threads: usize, warp_size: usize) -> Self {
        let register_count: u32 = kernel.registers.iter().sum();
        ThreadAncestries {
            kernel,
            warp_size,
            operands: kernel
                .ops
                .iter()
                .map(|op| (op.reads(), op.writes()))
                .collect(),
            registers: vec![Ancestry::default(); threads * register_count as usize],
            private: FxHashMap::default(),
        }
    }

    /// The index in its block of the thread in a lane.
    pub fn thread(&self, at: &WarpEvent, lane: usize) -> usize {
        at.warp.index as usize * self.warp_size + lane
    }

    fn place(&self, thread: usize, reg: Reg) -> usize {
        let narrow = self.kernel.register_count(Width::Narrow) as usize;
        let wide = self.kernel.register_count(Width::Wide) as usize;
        let first = if reg.is_wide() { narrow } else { 0 };
        thread * (narrow + wide) + first + reg.index()
    }

    pub fn get(&self, thread: usize, reg: Reg) -> Ancestry {
        self.registers[self.place(thread, reg)]
    }

    pub fn set(&mut self, thread: usize, reg: Reg, ancestry: Ancestry) {
        let place = self.place(thread, reg);
        self.registers[place] = ancestry;
    }

    /// That of several registers together.
    pub fn of_all(
        &self,
        lineage: &mut Lineage,
        thread: usize,
        regs: impl Iterator<Item = Reg>,
    ) -> Ancestry {
        regs.fold(Ancestry::default(), |all, reg| {
            lineage.both(all, self.get(thread, reg))
        })
    }

    pub fn private(&mut self, thread: usize, pointer: u64) -> &mut Ancestry {
        self.private.entry((thread, pointer)).or_default()
    }

    /// Passes ancestries through an instruction that touches neither memory nor other lanes.
    pub fn compute(&mut self, lineage: &mut Lineage, at: &WarpEvent) {
        let (_, writes) = &self.operands[at.pc as usize];
        let Some(&result) = writes.first() else {
            return;
        };
        if at.op.access().is_some() || matches!(at.op, Op::Collective(_)) {
            return;
        }
        for lane in lanes(at.mask) {
            let thread = self.thread(at, lane);
            let ancestry = match *at.op {
                Op::Select { test, yes, .. } if at.warp.registers.get(test, lane) != 0 => {
                    self.get(thread, yes)
                }
                Op::Select { no, .. } => self.get(thread, no),
                _ => {
                    let (reads, _) = &self.operands[at.pc as usize];
                    self.of_all(lineage, thread, reads.iter().copied())
                }
            };
            self.set(thread, result, ancestry);
        }
    }

    /// Passes ancestries between the lanes of a warp function, each of which is at its own place in `pcs`.
    pub fn exchange(&mut self, lineage: &mut Lineage, at: &WarpEvent, pcs: &[Pc]) {
        let call = |lane: usize| collective_at(self.kernel, pcs[lane]);
        let mut given = vec![Ancestry::default(); self.warp_size];
        // For each lane, that of all the lanes before it.
        let mut earlier = given.clone();
        let mut all = Ancestry::default();
        for lane in lanes(at.mask) {
            let Some(call) = call(lane) else { continue };
            given[lane] = self.get(self.thread(at, lane), call.value);
            earlier[lane] = all;
            if call.op != WarpOp::Shuffle {
                all = lineage.both(all, given[lane]);
            }
        }
        for lane in lanes(at.mask) {
            let Some(call) = call(lane) else { continue };
            let ancestry = match call.op {
                WarpOp::Sync => continue,
                WarpOp::Shuffle => {
                    let source = call
                        .lane
                        .map(|reg| at.warp.registers.get(reg, lane) as usize);
                    let is_present =
                        |&source: &usize| source < self.warp_size && has_lane(at.mask, source);
                    given[source.filter(is_present).unwrap_or(lane)]
                }
                WarpOp::Scan {
                    inclusive: true, ..
                } => lineage.both(earlier[lane], given[lane]),
                WarpOp::Scan { .. } => earlier[lane],
                _ => all,
            };
            self.set(self.thread(at, lane), call.dst, ancestry);
        }
    }
}
