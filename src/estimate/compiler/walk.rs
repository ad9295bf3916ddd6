//! Walks a kernel's ops in order, keeping the value of each register, and makes the blocks of its machine code.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;

use rustc_hash::FxHashMap;

use super::code::{BlockId, CodeMap, Entry, InstructionId, LoopCopy, Position, Role};
use super::graph::Graph;
use super::loops::{Constants, Loop, Loops, Unrolling};
use super::memory::{AliasClass, EarlierStore, SharedLoad, unaliased_buffers};
use super::prices::{self, FREE, Price};
use super::sum::Value;
use crate::ir::{BranchKind, Collective, Fixed, JumpKind, Kernel, Op, Pc, Reg};
use crate::lang::builtins::WarpOp;
use crate::sim::{Backing, LaunchContext, Pointer};

/// Once the code is this long, no more loops are unrolled.
const MAX_INSTRUCTIONS: usize = 60_000;
/// A buffer or an array starts on at least 16 bytes.
const ALLOCATION_ZERO_BITS: u32 = 4;

/// Something that holds a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Location {
    Register(Reg),
    /// The scalar at an offset in a private array that is kept in registers.
    Cell(usize, i64),
    /// Its value is the last instruction that may have changed that memory.
    Memory(AliasClass),
}

/// The values at one place in the code. What is not listed is 0.
#[derive(Clone, Default)]
pub struct State(BTreeMap<Location, Value>);

impl State {
    pub fn get(&self, location: Location) -> Value {
        self.0.get(&location).copied().unwrap_or_default()
    }

    pub fn set(&mut self, location: Location, value: Value) {
        self.0.insert(location, value);
    }

    pub fn clear_array(&mut self, array: usize) {
        self.0
            .retain(|location, _| !matches!(location, Location::Cell(id, _) if *id == array));
    }
}

/// A way into a block: where it comes from, and the values there.
struct Edge {
    from: BlockId,
    state: State,
}

/// An `if` or a `?:`, which may turn out short enough to be predicated.
pub struct Conditional {
    pub branch: InstructionId,
    pub test: Option<InstructionId>,
    join: Pc,
    /// The last block of its arms. The first follows the branch's own.
    pub last_block: BlockId,
    pub has_else: bool,
}

pub struct Compiler<'a> {
    pub context: &'a LaunchContext,
    pub graph: Graph,
    pub map: CodeMap,
    pub state: State,
    fixed: FxHashMap<Reg, Value>,
    loops: Loops<'a>,
    position: Position,
    /// Whether the op that is being compiled can be reached from the one before.
    falls_through: bool,
    /// The branches that lead to each later op.
    pending: BTreeMap<Pc, Vec<Edge>>,
    /// The ways into the block that starts next, and the tests that choose between them.
    arriving: Vec<Edge>,
    choosing: Vec<InstructionId>,
    /// The loop test that is left out, in the later copies of a loop that is unrolled in part.
    skipped_exit: Option<Pc>,
    open_conditionals: Vec<Conditional>,
    /// Inner ones come before those around them.
    pub conditionals: Vec<Conditional>,
    /// The blocks of each loop that is left.
    pub loop_blocks: Vec<RangeInclusive<BlockId>>,

    pub unaliased_buffers: Vec<usize>,
    pub arrays_in_memory: Vec<usize>,
    /// By the state of memory that each leaves.
    pub stores: FxHashMap<Value, EarlierStore>,
    pub shared_loads: Vec<SharedLoad>,
    /// The instructions that give an access its address.
    pub addresses: Vec<InstructionId>,
    /// Reads of constant memory that need no load.
    pub constant_operands: Vec<InstructionId>,
}

impl<'a> Compiler<'a> {
    pub fn new(context: &'a LaunchContext, arrays_in_memory: Vec<usize>) -> Compiler<'a> {
        let kernel = &*context.kernel;
        let whole_kernel = LoopCopy {
            ops: 0..=Pc::MAX,
            outer: Position::default(),
            next: Position::default(),
        };
        Compiler {
            context,
            graph: Graph::new(),
            map: CodeMap {
                starts_block: block_starts(kernel),
                copies: vec![whole_kernel],
                entries: FxHashMap::default(),
            },
            state: State::default(),
            fixed: FxHashMap::default(),
            loops: Loops::of(kernel, context.sources()),
            position: Position::default(),
            falls_through: true,
            pending: BTreeMap::new(),
            arriving: Vec::new(),
            choosing: Vec::new(),
            skipped_exit: None,
            open_conditionals: Vec::new(),
            conditionals: Vec::new(),
            loop_blocks: Vec::new(),
            unaliased_buffers: unaliased_buffers(context),
            arrays_in_memory,
            stores: FxHashMap::default(),
            shared_loads: Vec::new(),
            addresses: Vec::new(),
            constant_operands: Vec::new(),
        }
    }

    /// Block 0 is the prologue, which every warp runs before it enters the map.
    pub fn walk_kernel(&mut self) {
        self.graph.emit(Role::Effect, prices::PROLOGUE, Vec::new());
        let context = self.context;
        let bits: FxHashMap<Reg, u64> = context.layout.fixed.iter().copied().collect();
        for (reg, fixed) in &context.kernel.fixed {
            let value = self.fixed_value(*reg, fixed, bits[reg]);
            self.fixed.insert(*reg, value);
        }
        let end = context.kernel.ops.len() as Pc;
        self.walk(0..=end - 1, end);
    }

    fn fixed_value(&mut self, reg: Reg, fixed: &Fixed, bits: u64) -> Value {
        let launch = &self.context.launch;
        let buffer = match *fixed {
            Fixed::Bits(bits) => return self.constant_in(reg, bits),
            Fixed::Variable(variable) => launch.buffer_of(variable),
            Fixed::Argument { index, offset, .. } => {
                let mut targets = launch.arguments[index].targets().into_iter();
                let target = targets.find(|&(at, ..)| at == offset);
                target.map(|(_, buffer, _)| buffer)
            }
            _ => None,
        };
        let allocations = &self.context.layout.allocations;
        let on_chip = Some(Pointer(bits).allocation()).filter(|&id| {
            let backing = allocations.get(id).map(|allocation| allocation.backing);
            matches!(backing, Some(Backing::Shared(_) | Backing::Private(_)))
        });
        let price = match fixed {
            Fixed::Argument { .. } => prices::PARAMETER,
            _ => FREE,
        };
        let id = self.graph.emit(Role::Compute, price, Vec::new());
        self.graph.facts[id].allocation = buffer.or(on_chip);
        if buffer.or(on_chip).is_some() {
            self.graph.facts[id].low_zero_bits = ALLOCATION_ZERO_BITS;
        }
        self.graph.instructions[id].words = if buffer.is_some() { 2 } else { 1 };
        self.graph.result_of(id)
    }

    pub fn read(&self, reg: Reg) -> Value {
        match self.fixed.get(&reg) {
            Some(&value) => value,
            None => self.state.get(Location::Register(reg)),
        }
    }

    pub fn write(&mut self, reg: Reg, value: Value) {
        if let Some(id) = self.graph.as_result(value)
            && self.graph.instructions[id].mix.double > 0.0
        {
            self.graph.instructions[id].words = if reg.is_wide() { 2 } else { 1 };
        }
        self.state.set(Location::Register(reg), value);
    }

    /// A narrow constant is kept with its sign extended, so that a negative offset stays one in an address.
    pub fn constant_in(&mut self, reg: Reg, bits: u64) -> Value {
        let extended = if reg.is_wide() {
            bits as i64
        } else {
            i64::from(bits as i32)
        };
        self.graph.constant(extended)
    }

    pub fn known_bits(&self, reg: Reg) -> Option<u64> {
        let constant = self.graph.as_constant(self.read(reg))?;
        Some(if reg.is_wide() {
            constant as u64
        } else {
            u64::from(constant as u32)
        })
    }

    /// The test of the innermost `if` around the current op.
    pub fn guard(&self) -> Option<InstructionId> {
        self.open_conditionals.last()?.test
    }

    /// Adds an instruction that is kept even if nothing uses its result.
    pub fn effect(&mut self, price: Price, operands: &[Value]) -> Value {
        let mut inputs = self.graph.in_registers(operands);
        inputs.extend(self.guard());
        let id = self.graph.emit(Role::Effect, price, inputs);
        self.graph.result_of(id)
    }

    /// Compiles some ops, and the loops among them that end before `end`.
    fn walk(&mut self, ops: RangeInclusive<Pc>, end: Pc) {
        let kernel = &*self.context.kernel;
        let mut pc = *ops.start();
        while pc <= *ops.end() {
            self.graph.pc = pc;
            self.arriving
                .extend(self.pending.remove(&pc).unwrap_or_default());
            self.close_conditionals(pc);
            if self.map.starts_block[pc as usize] {
                self.start_block();
            }
            if let Some(inner) = self
                .loops
                .starting_at(pc, end)
                .filter(|_| self.falls_through)
            {
                self.walk_loop(inner);
                pc = inner.back_edge + 1;
                continue;
            }
            if self.falls_through {
                if self.map.starts_block[pc as usize] {
                    self.map
                        .entries
                        .insert((self.position, pc), Entry::Block(self.graph.block));
                }
                self.compile(kernel.op(pc));
            }
            pc += 1;
        }
    }

    fn close_conditionals(&mut self, pc: Pc) {
        while let Some(mut ended) = self.open_conditionals.pop_if(|open| open.join <= pc) {
            ended.last_block = self.graph.blocks.len() - 1;
            self.choosing.extend(ended.test);
            self.conditionals.push(ended);
        }
    }

    fn edge(&self) -> Edge {
        Edge {
            from: self.graph.block,
            state: self.state.clone(),
        }
    }

    /// Starts a block with all the edges that lead to it, if any do.
    fn start_block(&mut self) {
        let choosing = std::mem::take(&mut self.choosing);
        if self.arriving.is_empty() {
            if self.falls_through {
                self.graph.add_block(self.graph.block);
            }
            return;
        }
        let mut edges = std::mem::take(&mut self.arriving);
        if self.falls_through {
            edges.push(self.edge());
        }
        self.falls_through = true;
        let sources = edges.iter().map(|edge| edge.from);
        let dominator = sources.reduce(|a, b| self.graph.common_dominator(a, b));
        let block = self.graph.add_block(dominator.unwrap_or(0));
        self.state = edges[0].state.clone();
        let locations = edges.iter().flat_map(|edge| edge.state.0.keys().copied());
        for location in locations.collect::<BTreeSet<Location>>() {
            let first = self.state.get(location);
            if edges.iter().all(|edge| edge.state.get(location) == first) {
                continue;
            }
            let mut inputs = Vec::new();
            for edge in &edges {
                self.graph.block = edge.from;
                inputs.extend(self.graph.in_register(edge.state.get(location)));
            }
            self.graph.block = block;
            if !matches!(location, Location::Memory(_)) {
                inputs.extend(&choosing);
            }
            self.merge(location, inputs);
        }
    }

    /// Gives a location a value that is one of several.
    fn merge(&mut self, location: Location, inputs: Vec<InstructionId>) -> InstructionId {
        let allocation = self.graph.allocation_of(self.state.get(location));
        let widest = inputs
            .iter()
            .map(|&id| self.graph.instructions[id].words)
            .max();
        let id = self.graph.emit(Role::Merge, FREE, inputs);
        self.graph.instructions[id].words = match location {
            Location::Memory(_) => 0,
            Location::Register(reg) if reg.is_wide() => 2,
            Location::Register(_) => 1,
            Location::Cell(..) => widest.unwrap_or(1).clamp(1, 2),
        };
        // A narrow register that merges with an old pointer is only being reused.
        if !matches!(location, Location::Register(reg) if !reg.is_wide()) {
            self.graph.facts[id].allocation = allocation;
        }
        let merged = self.graph.result_of(id);
        self.state.set(location, merged);
        id
    }

    fn walk_loop(&mut self, the_loop: Loop) {
        let outer = self.position;
        let first = Position(self.map.copies.len());
        let preheader = self.graph.block;
        self.map
            .entries
            .insert((outer, the_loop.top), Entry::Loop { preheader, first });
        let outer_exit = self.skipped_exit.take();
        let unrolling = if self.graph.instructions.len() < MAX_INSTRUCTIONS {
            self.loops.unrolling(the_loop, &self.constants())
        } else {
            Unrolling::None
        };
        match unrolling {
            Unrolling::Whole { iterations } => {
                self.walk_copies(the_loop, iterations + 1, false);
            }
            _ => self.walk_repeated(the_loop, unrolling),
        }
        self.position = outer;
        self.skipped_exit = outer_exit;
        self.falls_through = false;
    }

    fn constants(&self) -> Constants {
        let variables = self.state.0.keys().filter_map(|location| match location {
            Location::Register(reg) => Some(reg),
            _ => None,
        });
        let registers = variables.chain(self.fixed.keys());
        registers
            .filter_map(|&reg| Some((reg, self.known_bits(reg)?)))
            .collect()
    }

    /// Compiles a loop's body several times over, and gives the last copy.
    fn walk_copies(&mut self, the_loop: Loop, copies: usize, tests_once: bool) -> Position {
        let outer = self.position;
        let mut previous: Option<Position> = None;
        for _ in 0..copies {
            let copy = Position(self.map.copies.len());
            self.map.copies.push(LoopCopy {
                ops: the_loop.ops(),
                outer,
                next: copy,
            });
            if let Some(previous) = previous.replace(copy) {
                self.map.copies[previous.0].next = copy;
                self.skipped_exit = tests_once.then_some(the_loop.back_edge + 1);
            }
            self.position = copy;
            self.walk(the_loop.ops(), the_loop.back_edge);
        }
        self.position
    }

    /// Compiles a loop that is still a loop in the machine code.
    fn walk_repeated(&mut self, the_loop: Loop, unrolling: Unrolling) {
        let (copies, counter) = match unrolling {
            Unrolling::InPart { copies, counter } => (copies, Some(counter)),
            _ => (1, None),
        };
        if let Some(counter) = counter {
            self.effect(prices::UNROLLING, &[]);
            if counter.step.is_none() {
                self.effect(prices::WIDE_QUOTIENT, &[]);
            }
        }
        let preheader = self.graph.block;
        let changing = self.locations_changed(the_loop);
        let initial: Vec<Value> = changing.iter().map(|&each| self.state.get(each)).collect();
        let inputs: Vec<_> = initial
            .iter()
            .map(|&each| self.graph.in_register(each))
            .collect();

        // The merges go in the first copy's first block, which the walk is about to start.
        let header = self.graph.add_block(preheader);
        self.graph.preheaders.push(preheader);
        let mut merges = Vec::new();
        for ((&location, input), initial) in changing.iter().zip(inputs).zip(initial) {
            let id = self.merge(location, Vec::from_iter(input));
            let own_counter = counter.filter(|each| location == Location::Register(each.register));
            self.graph.facts[id].varies |= own_counter.is_none();
            if let Some(step) = own_counter.and_then(|counter| counter.step) {
                let of_step = step.trailing_zeros() + copies.trailing_zeros();
                self.graph.facts[id].low_zero_bits = of_step.min(self.graph.low_zero_bits(initial));
            }
            merges.push(id);
        }
        let first = Position(self.map.copies.len());
        let last = self.walk_copies(the_loop, copies, true);
        self.map.copies[last.0].next = first;
        self.move_merges(header);

        if self.falls_through {
            for (location, id) in changing.into_iter().zip(merges) {
                let carried = self.graph.in_register(self.state.get(location));
                self.graph.instructions[id].inputs.extend(carried);
            }
            // The compiler turns the loop round, so that its test is its one branch.
            self.graph.blocks[self.graph.block].ends_in_branch = true;
        }
        self.graph.preheaders.pop();
        self.loop_blocks.push(header..=self.graph.blocks.len() - 1);
    }

    /// No op starts the block that holds a loop's merges, so they move to the front of the one after it.
    fn move_merges(&mut self, header: BlockId) {
        let merges = std::mem::take(&mut self.graph.blocks[header].instructions);
        for &id in &merges {
            self.graph.instructions[id].block = header + 1;
        }
        self.graph.blocks[header + 1]
            .instructions
            .splice(..0, merges);
    }

    fn locations_changed(&self, the_loop: Loop) -> Vec<Location> {
        let registers = self.loops.registers_written(the_loop.ops());
        let mut locations: BTreeSet<Location> =
            registers.into_iter().map(Location::Register).collect();
        for pc in the_loop.ops() {
            match self.context.kernel.op(pc) {
                Op::Store(_) | Op::Atomic(_) => locations.extend(self.locations_written(pc)),
                Op::Barrier(_) | Op::Fence(..) => locations.extend(self.locations_shared()),
                Op::Collective(call) if call.op == WarpOp::Sync => {
                    locations.extend(self.locations_shared());
                }
                _ => {}
            }
        }
        Vec::from_iter(locations)
    }

    fn compile(&mut self, op: &Op) {
        match op {
            Op::Load(access) => self.compile_load(access),
            Op::Store(access) => self.compile_store(access),
            Op::Atomic(atomic) => self.compile_atomic(atomic),
            Op::Clear(pointer) | Op::UndefineMemory(pointer) => self.compile_clear(*pointer),
            Op::Collective(call) => self.compile_warp_function(call),
            Op::Barrier(_) => {
                let result = self.order_memory(Role::Barrier, prices::ACCESS);
                for dst in op.writes() {
                    self.write(dst, result);
                }
            }
            Op::Fence(..) => {
                self.order_memory(Role::Effect, prices::FENCE);
            }
            Op::Print(_) => {
                self.effect(prices::PRINT, &[]);
            }
            Op::Assert(test) => {
                self.effect(prices::BRANCH, &[self.read(*test)]);
            }
            Op::Branch { test, target, kind } => self.compile_branch(*test, *target, *kind),
            Op::Switch { value, .. } => self.compile_switch(*value, op.targets()),
            Op::Jump { target, kind } => self.compile_jump(*target, *kind),
            Op::Exit { .. } => {
                self.effect(prices::BRANCH, &[]);
                self.falls_through = false;
            }
            Op::Repeat { .. } => {}
            _ if op.is_mark() => {}
            _ => self.compile_computation(op),
        }
    }

    /// Adds an instruction that no access to memory which others can see may cross.
    fn order_memory(&mut self, role: Role, price: Price) -> Value {
        let locations = self.locations_shared();
        let before: Vec<Value> = locations.iter().map(|&each| self.state.get(each)).collect();
        let inputs = self.graph.in_registers(&before);
        let id = self.graph.emit(role, price, inputs);
        self.graph.instructions[id].words = 0;
        let after = self.graph.result_of(id);
        for location in locations {
            self.state.set(location, after);
        }
        after
    }

    /// The hardware works out a shuffle's lane itself, so the library's arithmetic for that is dropped.
    fn compile_warp_function(&mut self, call: &Collective) {
        let value = self.read(call.value);
        let result = match call.op {
            WarpOp::Sync => self.order_memory(Role::Effect, prices::ACCESS),
            WarpOp::Ballot => self.effect(prices::VOTE, &[value]),
            WarpOp::Shuffle => self.effect(prices::SHUFFLE, &[value]),
            // These take a shuffle for each halving of the warp.
            _ => (0..5).fold(value, |value, _| self.effect(prices::SHUFFLE, &[value])),
        };
        if let Some(id) = self.graph.as_result(result) {
            self.graph.facts[id].varies = true;
        }
        self.write(call.dst, result);
    }

    fn branch_to(&mut self, target: Pc) {
        let edge = self.edge();
        self.pending.entry(target).or_default().push(edge);
    }

    fn compile_branch(&mut self, test: Reg, target: Pc, kind: BranchKind) {
        if let Some(bits) = self.known_bits(test) {
            if bits == 0 {
                self.branch_to(target);
                self.falls_through = false;
            }
            return;
        }
        if kind == BranchKind::Loop {
            if self.skipped_exit != Some(target) {
                self.effect(prices::BRANCH, &[self.read(test)]);
                self.branch_to(target);
            }
            return;
        }
        let value = self.read(test);
        let price = if self.graph.varies(value) {
            prices::SPLITTING_BRANCH
        } else {
            prices::BRANCH
        };
        let test = self.graph.in_register(value);
        // It becomes an effect only if it is not predicated.
        let branch = self.graph.emit(Role::Compute, price, Vec::from_iter(test));
        let join = match *self.context.kernel.op(target - 1) {
            Op::Jump {
                target: join,
                kind: JumpKind::OverElse,
            } => join,
            _ => target,
        };
        self.open_conditionals.push(Conditional {
            branch,
            test,
            join,
            last_block: 0,
            has_else: join != target,
        });
        self.branch_to(target);
    }

    fn compile_switch(&mut self, value: Reg, targets: Vec<Pc>) {
        self.effect(prices::SWITCH, &[self.read(value)]);
        self.graph.blocks[self.graph.block].ends_in_branch = true;
        for target in BTreeSet::from_iter(targets) {
            self.branch_to(target);
        }
        self.falls_through = false;
    }

    fn compile_jump(&mut self, target: Pc, kind: JumpKind) {
        // A `break` under a test is that test's own branch, and the other jumps only go round code.
        if kind == JumpKind::Break && self.guard().is_some() {
            self.graph.blocks[self.graph.block].ends_in_branch = true;
        }
        self.branch_to(target);
        self.falls_through = false;
    }
}

/// For each op, whether a block starts at it. None starts at a join, since lanes may be announced there several times.
fn block_starts(kernel: &Kernel) -> Vec<bool> {
    let mut starts = vec![false; kernel.ops.len() + 1];
    starts[0] = true;
    for (pc, op) in kernel.numbered_ops() {
        let targets = op.targets();
        if !targets.is_empty() || matches!(op, Op::Join { .. } | Op::Barrier(_) | Op::Exit { .. }) {
            starts[pc as usize + 1] = true;
        }
        for target in targets {
            starts[target as usize] = true;
        }
    }
    for (start, op) in starts.iter_mut().zip(&kernel.ops) {
        *start &= !matches!(op, Op::Join { .. });
    }
    starts
}
