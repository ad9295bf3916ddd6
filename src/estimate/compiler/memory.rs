//! Compiles loads, stores and atomics, and leaves out those whose result is already in a register.

use super::code::{AccessPlan, InstructionId, Role};
use super::graph::Operation;
use super::prices::{self, FREE};
use super::sum::Value;
use super::walk::{Compiler, Location};
use crate::ir::{Access, Address, Atomic, Pc, Reg};
use crate::lang::builtins::AtomicOp;
use crate::lang::scalar::{BinaryOp, Scalar};
use crate::lang::types::Space;
use crate::sim::{Backing, LaunchContext};

/// A larger array stays in memory, since a thread has only 255 registers.
const MAX_BYTES_IN_REGISTERS: u64 = 800;
/// How many stores a load is moved up past, at most.
const MAX_STORES_PASSED: usize = 64;

/// Memory in which a store may change what a load gives.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum AliasClass {
    /// All that plain pointers reach: the compiler must assume that two arguments overlap.
    Global,
    /// An allocation that no other name reaches.
    Own(usize),
}

/// A store, as later loads see it.
pub struct EarlierStore {
    base: Value,
    offset: i64,
    bytes: u8,
    /// The value, if it was one scalar.
    scalar: Option<Value>,
    /// The state of memory before it.
    before: Value,
}

/// A load from shared memory, which may be joined with its neighbours.
pub struct SharedLoad {
    pub id: InstructionId,
    /// The same for loads that have only a constant between their addresses, and no store between them.
    pub family: (Value, Value),
    pub offset: i64,
    /// The address without the offset is a multiple of 2 to this power.
    pub low_zero_bits: u32,
}

/// The buffers that the kernel takes as `restrict` or as `constant`.
pub fn unaliased_buffers(context: &LaunchContext) -> Vec<usize> {
    let launch = &context.launch;
    let mut buffers = Vec::new();
    for (index, argument) in launch.arguments.iter().enumerate() {
        let parameter = launch.parameter(index);
        // The front end drops the qualifier, since it changes no result.
        let text = &context.sources().file(parameter.span.file).text;
        let before_name = text.get(..parameter.span.start as usize).unwrap_or("");
        let is_restrict = before_name
            .trim_end()
            .trim_end_matches('_')
            .ends_with("restrict");
        let pointee = parameter.ty.pointee();
        if is_restrict || pointee.is_some_and(|(_, qualifiers)| qualifiers.space == Space::Constant)
        {
            buffers.extend(argument.targets().iter().map(|&(_, buffer, _)| buffer));
        }
    }
    buffers
}

impl Compiler<'_> {
    pub fn address(&mut self, address: &Address) -> Value {
        let mut total = self.read(address.base);
        if let Some((index, scalar)) = address.index {
            let mut index = self.read(index);
            // Only global addresses have 64 bits.
            if matches!(self.backing(total), None | Some(Backing::Buffer(_))) {
                index = self.convert(scalar, Scalar::I64, index);
            }
            total = self.graph.add_scaled(total, index, address.scale);
        }
        let offset = self.graph.constant(address.offset);
        self.graph.add_scaled(total, offset, 1)
    }

    fn backing(&self, address: Value) -> Option<Backing> {
        let allocation = self.graph.allocation_of(address)?;
        Some(self.context.layout.allocations.get(allocation)?.backing)
    }

    pub fn alias_class(&self, allocation: Option<usize>) -> AliasClass {
        let Some(id) = allocation else {
            return AliasClass::Global;
        };
        let allocation = &self.context.layout.allocations[id];
        let is_buffer = matches!(allocation.backing, Backing::Buffer(_)) && !allocation.is_constant;
        if is_buffer && !self.unaliased_buffers.contains(&id) {
            AliasClass::Global
        } else {
            AliasClass::Own(id)
        }
    }

    /// Whether an allocation is a private one that has so far been kept in registers.
    pub fn is_in_registers(&self, id: usize) -> bool {
        let allocation = &self.context.layout.allocations[id];
        matches!(allocation.backing, Backing::Private(_))
            && allocation.bytes <= MAX_BYTES_IN_REGISTERS
            && !self.arrays_in_memory.contains(&id)
    }

    /// The array and offset of an address, if that names a register.
    fn cell(&mut self, address: Value) -> Option<(usize, i64)> {
        let id = self.graph.allocation_of(address)?;
        if !self.is_in_registers(id) {
            return None;
        }
        let (base, offset) = self.graph.split(address);
        let is_start = |id: InstructionId| self.graph.instructions[id].inputs.is_empty();
        if self.graph.as_result(base).is_some_and(is_start) {
            return Some((id, offset));
        }
        self.arrays_in_memory.push(id);
        None
    }

    pub fn compile_load(&mut self, access: &Access) {
        let address = self.address(&access.address);
        if let Some((array, offset)) = self.cell(address) {
            for (leaf, reg) in &access.parts {
                let cell = Location::Cell(array, offset + leaf.offset as i64);
                self.write(*reg, self.state.get(cell));
            }
            return;
        }
        let loaded = self.load(access, address);
        if let [(_, reg)] = access.parts[..] {
            return self.write(reg, loaded);
        }
        for (leaf, reg) in &access.parts {
            let part = self
                .graph
                .compute(Operation::Part(leaf.offset), &[loaded], FREE);
            self.write(*reg, part);
        }
    }

    fn load(&mut self, access: &Access, address: Value) -> Value {
        let allocation = self.graph.allocation_of(address);
        let (base, offset) = self.graph.split(address);
        let operation = Operation::Load(access.bytes);
        let is_constant =
            allocation.is_some_and(|id| self.context.layout.allocations[id].is_constant);
        if is_constant && self.graph.sum(base).terms.len() == 1 {
            // An instruction can take its operand straight from a fixed place in constant memory.
            let operand = self.graph.compute(operation, &[base, address], FREE);
            self.constant_operands.extend(self.graph.as_result(operand));
            return operand;
        }

        let mut memory = self
            .state
            .get(Location::Memory(self.alias_class(allocation)));
        let role = Role::Load(plan(access.bytes));
        if access.volatile {
            let inputs = self.access_inputs(&[base, memory]);
            let id = self.graph.emit(role, prices::ACCESS, inputs);
            return self.note_access(id, access.bytes);
        }
        for _ in 0..MAX_STORES_PASSED {
            let Some(store) = self.stores.get(&memory).filter(|store| store.base == base) else {
                break;
            };
            let is_same = store.offset == offset && store.bytes == access.bytes;
            if let Some(stored) = store.scalar.filter(|_| is_same && access.parts.len() == 1) {
                return stored;
            }
            let distance = offset.wrapping_sub(store.offset);
            if -i64::from(access.bytes) < distance && distance < store.bytes.into() {
                break;
            }
            memory = store.before;
        }
        if let Some(id) = self.graph.find(operation, &[address, memory]) {
            return self.graph.result_of(id);
        }
        let inputs = self.access_inputs(&[base, memory]);
        let id = self
            .graph
            .emit_pure(operation, &[address, memory], role, prices::ACCESS, inputs);
        if matches!(self.backing(address), Some(Backing::Shared(_))) {
            self.shared_loads.push(SharedLoad {
                id,
                family: (base, memory),
                offset,
                low_zero_bits: self.graph.low_zero_bits(base),
            });
        }
        self.note_access(id, access.bytes)
    }

    pub fn compile_store(&mut self, access: &Access) {
        let address = self.address(&access.address);
        if let Some((array, offset)) = self.cell(address) {
            for (leaf, reg) in &access.parts {
                let cell = Location::Cell(array, offset + leaf.offset as i64);
                self.state.set(cell, self.read(*reg));
            }
            return;
        }
        let location = Location::Memory(self.alias_class(self.graph.allocation_of(address)));
        let before = self.state.get(location);
        let (base, offset) = self.graph.split(address);
        let values: Vec<Value> = access
            .parts
            .iter()
            .map(|(_, reg)| self.read(*reg))
            .collect();
        let mut inputs = self.access_inputs(&[base, before]);
        inputs.extend(self.graph.in_registers(&values));
        let id = self
            .graph
            .emit(Role::Store(plan(access.bytes)), prices::ACCESS, inputs);
        self.addresses.extend(self.graph.in_register(base));
        let after = self.note_access(id, 0);
        self.state.set(location, after);
        let store = EarlierStore {
            base,
            offset,
            bytes: access.bytes,
            scalar: values.first().copied().filter(|_| values.len() == 1),
            before,
        };
        self.stores.insert(after, store);
    }

    pub fn compile_atomic(&mut self, atomic: &Atomic) {
        let address = self.address(&atomic.address);
        let location = Location::Memory(self.alias_class(self.graph.allocation_of(address)));
        let (base, _) = self.graph.split(address);
        let operand = self.read(atomic.operand);
        let combines = matches!(atomic.op, AtomicOp::Combine(_));
        let is_float = atomic.scalar.is_float() && combines;
        let plan = AccessPlan {
            bytes: atomic.scalar.size() as u8,
            is_aggregated: combines && !is_float && !self.graph.varies(address),
            is_increment: atomic.op == AtomicOp::Combine(BinaryOp::Add)
                && atomic.dropped
                && self.graph.as_constant(operand) == Some(1),
            is_float,
        };
        let price = if plan.is_aggregated {
            prices::AGGREGATED_ATOMIC
        } else {
            prices::ACCESS
        };
        let mut inputs = self.access_inputs(&[base, self.state.get(location), operand]);
        if let Some(expected) = atomic.expected {
            inputs.extend(self.graph.in_register(self.read(expected)));
        }
        // Later accesses wait until the atomic has been issued, but not for its result.
        let issued = self.graph.emit(Role::Compute, FREE, inputs);
        self.graph.instructions[issued].words = 0;
        let after = self.graph.result_of(issued);
        self.state.set(location, after);
        self.addresses.extend(self.graph.in_register(base));
        let id = self.graph.emit(Role::Atomic(plan), price, vec![issued]);
        self.graph.facts[id].varies = true;
        let old = self.note_access(id, plan.bytes);
        self.write(atomic.dst, old);
    }

    /// Zeroes a private array. One in memory costs nothing here, since the simulator announces no access for it.
    pub fn compile_clear(&mut self, pointer: Reg) {
        if let Some(array) = self.graph.allocation_of(self.read(pointer)) {
            self.state.clear_array(array);
        }
    }

    /// The state of each kind of memory that the access at `pc` may write, and each register that may stand for it.
    pub fn locations_written(&self, pc: Pc) -> Vec<Location> {
        let layout = &self.context.layout;
        let mut locations = Vec::new();
        for (id, allocation) in layout.allocations.iter().enumerate() {
            if !layout.reach[pc as usize].contains(id) {
                continue;
            }
            if self.is_in_registers(id) {
                let offsets = (0..allocation.bytes as i64).step_by(4);
                locations.extend(offsets.map(|offset| Location::Cell(id, offset)));
            } else {
                locations.push(Location::Memory(self.alias_class(Some(id))));
            }
        }
        locations
    }

    /// The memory that other threads may have changed by the time that a barrier opens.
    pub fn locations_shared(&self) -> Vec<Location> {
        let mut locations = vec![Location::Memory(AliasClass::Global)];
        for (id, allocation) in self.context.layout.allocations.iter().enumerate() {
            if matches!(allocation.backing, Backing::Shared(_)) {
                locations.push(Location::Memory(AliasClass::Own(id)));
            }
        }
        locations
    }

    /// An access waits for its operands, and for the condition that it is under.
    fn access_inputs(&mut self, operands: &[Value]) -> Vec<InstructionId> {
        let mut inputs = self.graph.in_registers(operands);
        inputs.extend(self.guard());
        inputs
    }

    /// Links the current op to the instruction that does its access, and gives that instruction's result.
    fn note_access(&mut self, id: InstructionId, result_bytes: u8) -> Value {
        let instruction = &mut self.graph.instructions[id];
        instruction.words = result_bytes.div_ceil(4);
        if matches!(instruction.role, Role::Load(_)) {
            self.addresses.extend(instruction.inputs.first());
        }
        let pc = self.graph.pc;
        self.graph.blocks[self.graph.block].accesses.push((pc, id));
        self.graph.result_of(id)
    }
}

fn plan(bytes: u8) -> AccessPlan {
    AccessPlan {
        bytes,
        ..AccessPlan::default()
    }
}
