//! Lowers the typed tree to instructions.

mod control;
mod expression;
mod intrinsic;
mod place;
mod polling;

use std::collections::{HashMap, HashSet};

use super::{Fixed, Kernel, Op, Origin, Pc, PrivateObject, Reg};
use crate::lang::scalar::Scalar;
use crate::lang::tree::{ExprKind, FunctionId, Program, SiteId, StmtKind, VariableId};
use crate::lang::types::{Leaf, Type};
use crate::source::{Diagnostic, Span};
use place::Place;

type Lowered<T> = Result<T, Diagnostic>;

const MAX_INSTRUCTIONS: usize = 1_000_000;
const MAX_REGISTERS: u32 = 30_000;
const MAX_DEPTH: usize = 12_000;
const MAX_PRIVATE_BYTES: u64 = 512 << 10;
const MAX_VALUE_BYTES: u64 = 16 << 10;

struct Lowering<'a> {
    program: &'a Program,
    kernel: Kernel,
    /// Private variables whose address is needed. All others live in registers.
    in_memory: HashSet<VariableId>,
    assigned: HashSet<VariableId>,
    homes: HashMap<VariableId, Place>,
    fixed: HashMap<(Fixed, bool), Reg>,
    /// The registers in use, newest last, and those of each width that are free again.
    live: Vec<Reg>,
    free: [Vec<Reg>; 2],
    /// Registers that belong to a variable or hold a result that several instructions write.
    pinned: HashSet<Reg>,
    targets: Vec<control::Target>,
    span: Span,
    site: Option<SiteId>,
    /// Inside the library, where instructions are charged to the user's call.
    in_library: bool,
    depth: usize,
    work: usize,
}

pub fn lower(program: &Program, kernel: FunctionId) -> Lowered<Kernel> {
    let function = &program.functions[kernel];
    let mut lowering = Lowering {
        program,
        kernel: Kernel::default(),
        in_memory: HashSet::new(),
        assigned: HashSet::new(),
        homes: HashMap::new(),
        fixed: HashMap::new(),
        live: Vec::new(),
        free: Default::default(),
        pinned: HashSet::new(),
        targets: Vec::new(),
        span: function.span,
        site: None,
        in_library: false,
        depth: 0,
        work: 0,
    };
    program.walk_reachable(kernel, &mut |expr| match &expr.kind {
        ExprKind::AddressOf(target) => lowering.in_memory.extend(target.root_variable()),
        ExprKind::Member(whole, _) if program.layouts.is_union(&whole.ty) => {
            lowering.in_memory.extend(whole.root_variable())
        }
        ExprKind::Assign(target, _) | ExprKind::Update { target, .. } => {
            lowering.assigned.extend(target.root_variable())
        }
        _ => {}
    });
    for (index, &parameter) in function.parameters.iter().enumerate() {
        let leaves = lowering.leaves(&program.variables[parameter].ty)?;
        let argument = |leaf: &Leaf| {
            lowering.fixed(
                Fixed::Argument {
                    index,
                    offset: leaf.offset,
                    scalar: leaf.scalar,
                },
                leaf.scalar,
            )
        };
        let regs = leaves.iter().map(argument).collect();
        lowering.bind_parameter(parameter, regs, true)?;
    }
    // A `return` at the very end leaves nothing out.
    let ending = function
        .body
        .last()
        .filter(|last| matches!(last.kind, StmtKind::Return(None)));
    lowering.block(&function.body[..function.body.len() - usize::from(ending.is_some())])?;
    lowering.begin(ending.and_then(|ending| ending.site));
    lowering.emit(Op::Exit { early: false });
    lowering.check_limits()?;
    Ok(lowering.kernel)
}

impl Lowering<'_> {
    fn pc(&self) -> Pc {
        self.kernel.ops.len() as Pc
    }

    fn emit(&mut self, op: Op) -> Pc {
        self.kernel.ops.push(op);
        self.kernel.origins.push(Origin {
            span: self.span,
            site: self.site,
            assigns: None,
        });
        self.pc() - 1
    }

    /// Emits an instruction whose result goes to a new register.
    fn compute(&mut self, scalar: Scalar, op: impl FnOnce(Reg) -> Op) -> Reg {
        let dst = self.register(scalar);
        self.emit(op(dst));
        dst
    }

    fn new_register(&mut self, wide: bool) -> Reg {
        let count = &mut self.kernel.registers[usize::from(wide)];
        *count += 1;
        Reg((*count - 1) | if wide { Reg::WIDE } else { 0 })
    }

    fn register(&mut self, scalar: Scalar) -> Reg {
        let wide = scalar.size() == 8;
        let reg = self.free[usize::from(wide)]
            .pop()
            .unwrap_or_else(|| self.new_register(wide));
        self.live.push(reg);
        reg
    }

    fn pinned_registers(&mut self, ty: &Type) -> Lowered<Vec<Reg>> {
        let regs: Vec<Reg> = self
            .leaves(ty)?
            .iter()
            .map(|leaf| self.register(leaf.scalar))
            .collect();
        self.pinned.extend(&regs);
        Ok(regs)
    }

    /// Frees the registers that `work` takes. Lanes share nothing, so that is safe whatever other paths are parked.
    fn scoped<T>(&mut self, work: impl FnOnce(&mut Self) -> Lowered<T>) -> Lowered<T> {
        let mark = self.live.len();
        let result = work(self);
        for reg in self.live.split_off(mark).into_iter().rev() {
            self.pinned.remove(&reg);
            self.free[usize::from(reg.is_wide())].push(reg);
        }
        result
    }

    fn fixed(&mut self, value: Fixed, scalar: Scalar) -> Reg {
        let key = (value, scalar.size() == 8);
        if let Some(&reg) = self.fixed.get(&key) {
            return reg;
        }
        let reg = Reg(self.new_register(key.1).0 | Reg::FIXED);
        self.kernel.fixed.push((reg, key.0.clone()));
        self.fixed.insert(key, reg);
        reg
    }

    fn constant(&mut self, scalar: Scalar, bits: u64) -> Reg {
        self.fixed(Fixed::Bits(scalar.wrap(bits)), scalar)
    }

    /// Gives each thread memory for a value of `ty`, and a register that points to it.
    fn private_object(&mut self, variable: Option<VariableId>, ty: &Type) -> Reg {
        self.kernel.private.push(PrivateObject {
            variable,
            bytes: self.program.layouts.size(ty),
        });
        self.fixed(Fixed::Private(self.kernel.private.len() - 1), Scalar::U64)
    }

    fn leaves(&self, ty: &Type) -> Lowered<Vec<Leaf>> {
        if self.program.layouts.size(ty) > MAX_VALUE_BYTES {
            let error = Diagnostic::at(
                self.span,
                format!("a `{ty}` is too large to copy as a whole: the limit is 16 KiB"),
            );
            return Err(error.help("pass a pointer to it, or copy it in a loop"));
        }
        Ok(self.program.layouts.leaves(ty))
    }

    /// Runs `work` with its instructions charged to `span`.
    fn at<T>(&mut self, span: Span, work: impl FnOnce(&mut Self) -> Lowered<T>) -> Lowered<T> {
        let outer = self.span;
        self.span = if self.in_library || span == Span::default() {
            outer
        } else {
            span
        };
        (self.depth, self.work) = (self.depth + 1, self.work + 1);
        if self.depth > MAX_DEPTH || self.work.is_multiple_of(1024) {
            self.check_limits()?;
        }
        let result = work(self);
        (self.depth, self.span) = (self.depth - 1, outer);
        result
    }

    fn check_limits(&self) -> Lowered<()> {
        let private: u64 = self.kernel.private.iter().map(|object| object.bytes).sum();
        if private > MAX_PRIVATE_BYTES || self.kernel.private.len() > MAX_REGISTERS as usize {
            let largest = self
                .kernel
                .private
                .iter()
                .max_by_key(|object| object.bytes)
                .and_then(|object| object.variable);
            let span = largest.map_or(self.span, |id| self.program.variables[id].span);
            let error = Diagnostic::at(
                span,
                format!(
                    "each thread would need {} KiB of its own memory, and the limit is 512",
                    private.div_ceil(1024)
                ),
            );
            return Err(error.help("make its arrays smaller, or pass a buffer from the launch"));
        }
        let registers = self.kernel.registers[0] + self.kernel.registers[1];
        if self.kernel.ops.len().max(self.work / 4) > MAX_INSTRUCTIONS
            || registers > MAX_REGISTERS
            || self.depth > MAX_DEPTH
        {
            let error = Diagnostic::at(
                self.span,
                "the kernel is too large once its calls are inlined",
            );
            return Err(error.help("the limits are a million instructions and 30,000 values and constants; use loops and `constant` arrays"));
        }
        Ok(())
    }
}
