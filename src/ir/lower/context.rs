//! The state of lowering, and the means to emit an op, take a register and keep within the limits.

use std::collections::{HashMap, HashSet};

use super::error::{LowerCause, Lowered};
use super::limits::{
    MAX_DEPTH, MAX_INSTRUCTIONS, MAX_NODES, MAX_PRIVATE_KIB, MAX_REGISTERS, MAX_VALUE_KIB,
};
use super::registers::RegisterAllocator;
use crate::ir::{Address, Fixed, Kernel, Op, OpOrigin, Pc, PrivateObject, Reg};
use crate::lang::scalar::Scalar;
use crate::lang::tree::{ExprKind, FunctionId, LabelId, Program, SiteId, VariableId};
use crate::lang::types::{Leaf, Type};
use crate::source::Span;

/// Checking the limits sums the private objects, so it is done only once in this many nodes.
const NODES_BETWEEN_CHECKS: usize = 1024;

pub struct Lowering<'a> {
    pub program: &'a Program,
    pub kernel: Kernel,
    pub registers: RegisterAllocator,
    pub usage: VariableUsage,
    /// Where each private variable lives. Inlining a function again gives its variables new locations.
    pub locations: HashMap<VariableId, Location>,
    /// The regions that jumps can leave from here, innermost last.
    pub regions: Vec<OpenRegion>,
    /// The origin of the next op.
    pub span: Span,
    pub site: Option<SiteId>,
    /// Inside the built-in library, whose ops are charged to the user's call.
    pub in_library: bool,
    depth: usize,
    nodes_visited: usize,
}

/// Where a value lives.
#[derive(Clone)]
pub enum Location {
    Registers {
        /// One for each leaf.
        regs: Vec<Reg>,
        /// Set if they are the whole of a variable.
        variable: Option<VariableId>,
    },
    Memory(MemoryLocation),
    /// The components that a swizzle picks from a vector in memory.
    Components(Vec<Location>),
}

#[derive(Clone, Copy)]
pub struct MemoryLocation {
    pub address: Address,
    pub alignment: u64,
    pub volatile: bool,
}

/// A region whose join has not been emitted yet.
pub struct OpenRegion {
    pub kind: RegionKind,
    pub start: Pc,
    /// The jumps and loop tests that go to its join.
    pub exits: Vec<Pc>,
}

pub enum RegionKind {
    /// A whole loop, with the register that counts its iterations if it holds a barrier.
    Loop {
        counter: Option<Reg>,
    },
    /// One iteration's body.
    LoopBody,
    Switch,
    /// The statements before a label, which a `goto` leaves to get there.
    BeforeLabel(LabelId),
    /// One pass over a block in which a `goto` leads back. It puts in `resume_at` its label's place in `labels`, plus 1.
    Pass {
        labels: Vec<LabelId>,
        resume_at: Reg,
    },
    /// All the passes over such a block.
    Passes,
    /// An inlined function, with the registers of its result.
    Call {
        result: Vec<Reg>,
    },
}

/// What a kernel, and the functions that it reaches, do with their variables.
#[derive(Default)]
pub struct VariableUsage {
    /// These need an address, and so cannot live in registers.
    pub addressed: HashSet<VariableId>,
    pub assigned: HashSet<VariableId>,
}

impl VariableUsage {
    fn of(program: &Program, kernel: FunctionId) -> VariableUsage {
        let mut usage = VariableUsage::default();
        program.walk_reachable(kernel, &mut |expr| match &expr.kind {
            ExprKind::AddressOf(target) => usage.addressed.extend(target.root_variable()),
            // A union's members overlap, which only memory can show.
            ExprKind::Member(whole, _) if program.layouts.is_union(&whole.ty) => {
                usage.addressed.extend(whole.root_variable())
            }
            ExprKind::Assign(target, _) | ExprKind::Update { target, .. } => {
                usage.assigned.extend(target.root_variable())
            }
            _ => {}
        });
        usage
    }
}

/// The type of each component of a number or a vector. A pointer counts as a `ulong`.
pub fn component_type(ty: &Type) -> Scalar {
    ty.element().unwrap_or(Scalar::U64)
}

impl<'a> Lowering<'a> {
    pub fn new(program: &'a Program, kernel: FunctionId) -> Lowering<'a> {
        Lowering {
            program,
            kernel: Kernel::default(),
            registers: RegisterAllocator::default(),
            usage: VariableUsage::of(program, kernel),
            locations: HashMap::new(),
            regions: Vec::new(),
            span: program.functions[kernel].span,
            site: None,
            in_library: false,
            depth: 0,
            nodes_visited: 0,
        }
    }

    pub fn finish(mut self) -> Kernel {
        self.registers.declare_in(&mut self.kernel);
        self.kernel
    }

    /// The program counter of the next op.
    pub fn pc(&self) -> Pc {
        self.kernel.ops.len() as Pc
    }

    pub fn emit(&mut self, op: Op) -> Pc {
        let pc = self.pc();
        self.kernel.ops.push(op);
        self.kernel.origins.push(OpOrigin {
            span: self.span,
            site: self.site,
            assigns: None,
        });
        pc
    }

    /// Emits an op that is charged to `span`.
    pub fn emit_at(&mut self, span: Span, op: Op) -> Lowered<Pc> {
        self.with_span(span, |this| Ok(this.emit(op)))
    }

    /// Emits the instruction that `op` makes for a new register, and gives that register.
    pub fn compute(&mut self, result: Scalar, op: impl FnOnce(Reg) -> Op) -> Reg {
        let dst = self.registers.allocate(result);
        self.emit(op(dst));
        dst
    }

    pub fn constant(&mut self, scalar: Scalar, bits: u64) -> Reg {
        self.registers.fixed(Fixed::Bits(scalar.wrap(bits)), scalar)
    }

    /// The address of an object that exists before the kernel starts.
    pub fn fixed_address(&mut self, object: Fixed) -> Address {
        Address::of(self.registers.fixed(object, Scalar::U64))
    }

    /// Gives each thread memory for a value of `ty`.
    pub fn private_object(&mut self, variable: Option<VariableId>, ty: &Type) -> Address {
        let index = self.kernel.private.len();
        let bytes = self.program.layouts.size(ty);
        self.kernel.private.push(PrivateObject { variable, bytes });
        self.fixed_address(Fixed::Private(index))
    }

    /// The scalars of a type whose values are to be held in registers.
    pub fn leaves(&self, ty: &Type) -> Lowered<Vec<Leaf>> {
        if self.program.layouts.size(ty) > MAX_VALUE_KIB * 1024 {
            return Err(LowerCause::ValueTooLarge(ty.clone()).at(self.span));
        }
        let mut leaves = self.program.layouts.leaves(ty);
        for leaf in &mut leaves {
            leaf.scalar = leaf.scalar.storage();
        }
        Ok(leaves)
    }

    /// A register for each leaf of `ty`.
    pub fn registers_for(&mut self, ty: &Type) -> Lowered<Vec<Reg>> {
        let mut regs = Vec::new();
        for leaf in self.leaves(ty)? {
            regs.push(self.registers.allocate(leaf.scalar));
        }
        Ok(regs)
    }

    /// The same for a variable, or for a result that several instructions write.
    pub fn pinned_registers_for(&mut self, ty: &Type) -> Lowered<Vec<Reg>> {
        let regs = self.registers_for(ty)?;
        self.registers.pin(&regs);
        Ok(regs)
    }

    /// Runs `lower`, and frees the registers that it took.
    pub fn with_scope<T>(&mut self, lower: impl FnOnce(&mut Self) -> Lowered<T>) -> Lowered<T> {
        let scope = self.registers.open_scope();
        let result = lower(self);
        self.registers.close_scope(scope);
        result
    }

    /// Runs `lower` with its ops charged to `span`. Every node of the tree passes through here, so this is also where
    /// the limits are watched.
    pub fn with_span<T>(
        &mut self,
        span: Span,
        lower: impl FnOnce(&mut Self) -> Lowered<T>,
    ) -> Lowered<T> {
        let outer_span = self.span;
        if !self.in_library && span != Span::default() {
            self.span = span;
        }
        self.depth += 1;
        self.nodes_visited += 1;
        if self.depth > MAX_DEPTH || self.nodes_visited.is_multiple_of(NODES_BETWEEN_CHECKS) {
            self.check_limits()?;
        }
        let result = lower(self);
        self.depth -= 1;
        self.span = outer_span;
        result
    }

    pub fn check_limits(&self) -> Lowered<()> {
        self.check_private_memory()?;
        let is_too_large = self.kernel.ops.len() > MAX_INSTRUCTIONS
            || self.nodes_visited > MAX_NODES
            || self.registers.count() > MAX_REGISTERS
            || self.depth > MAX_DEPTH;
        if is_too_large {
            return Err(LowerCause::KernelTooLarge.at(self.span));
        }
        Ok(())
    }

    fn check_private_memory(&self) -> Lowered<()> {
        let objects = &self.kernel.private;
        let bytes: u64 = objects.iter().map(|object| object.bytes).sum();
        let kib = bytes.div_ceil(1024);
        // Each object's address takes a register.
        if kib <= MAX_PRIVATE_KIB && objects.len() <= MAX_REGISTERS {
            return Ok(());
        }
        let largest = objects.iter().max_by_key(|object| object.bytes);
        let span = match largest.and_then(|object| object.variable) {
            Some(id) => self.program.variables[id].span,
            None => self.span,
        };
        Err(LowerCause::TooMuchPrivateMemory { kib }.at(span))
    }
}
