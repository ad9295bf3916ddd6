//! Spells operands: registers, constants, addresses and labels.

use std::collections::{BTreeSet, HashMap};

use super::mnemonic;
use crate::ir::{Address, Fixed, Kernel, Op, Pc, Reg};
use crate::lang::builtins::Query;
use crate::lang::scalar::{Scalar, Value};
use crate::lang::tree::{FunctionId, Program, VariableId};

pub struct OperandNames<'a> {
    kernel: &'a Kernel,
    program: &'a Program,
    parameters: &'a [VariableId],
    fixed: HashMap<Reg, &'a Fixed>,
    /// The number of each instruction that a branch can land on.
    labels: HashMap<Pc, usize>,
}

impl<'a> OperandNames<'a> {
    pub fn new(kernel: &'a Kernel, program: &'a Program, function: FunctionId) -> Self {
        // Marks are not printed, so a branch to one is shown as going to the instruction after it.
        let targets = kernel.ops.iter().flat_map(Op::targets);
        let labelled: BTreeSet<Pc> = targets.map(|pc| kernel.next_instruction(pc)).collect();
        let fixed = kernel.fixed.iter().map(|(reg, value)| (*reg, value));
        OperandNames {
            kernel,
            program,
            parameters: &program.functions[function].parameters,
            fixed: fixed.collect(),
            labels: labelled.into_iter().zip(0..).collect(),
        }
    }

    pub fn label_at(&self, pc: Pc) -> Option<String> {
        self.labels.get(&pc).map(|number| format!("L{number}"))
    }

    /// The label by which a branch names `target`.
    pub fn target(&self, target: Pc) -> String {
        let instruction = self.kernel.next_instruction(target);
        self.label_at(instruction).unwrap_or_default()
    }

    /// A register that is read as `scalar`. A fixed one is shown as what it holds.
    pub fn typed(&self, reg: Reg, scalar: Scalar) -> String {
        let Some(&fixed) = self.fixed.get(&reg) else {
            return reg.to_string();
        };
        match *fixed {
            Fixed::Bits(bits) => Value { scalar, bits }.to_string(),
            Fixed::Argument {
                index, offset: 0, ..
            } => self.variable(self.parameters[index]),
            Fixed::Argument { index, offset, .. } => {
                format!("{}+{offset}", self.variable(self.parameters[index]))
            }
            Fixed::Variable(id) => self.variable(id),
            Fixed::Private(object) => match self.kernel.private[object].variable {
                Some(id) => self.variable(id),
                None => "temp".into(),
            },
            Fixed::Text(_) => "text".into(),
        }
    }

    /// A register whose type the instruction does not tell. A constant is shown as a signed integer.
    pub fn untyped(&self, reg: Reg) -> String {
        if reg.is_wide() {
            self.typed(reg, Scalar::I64)
        } else {
            self.typed(reg, Scalar::I32)
        }
    }

    /// A register that holds a condition.
    pub fn predicate(&self, reg: Reg) -> String {
        if reg.is_fixed() {
            self.untyped(reg)
        } else {
            format!("%p{}", reg.index())
        }
    }

    pub fn address(&self, address: &Address) -> String {
        let mut sum = self.untyped(address.base);
        if let Some((index, _)) = address.index {
            sum += &format!("+{}*{}", self.untyped(index), address.scale);
        }
        if address.offset != 0 {
            sum += &format!("{:+}", address.offset);
        }
        format!("[{sum}]")
    }

    pub fn special_register(&self, query: Query, axis: Reg) -> String {
        let name = mnemonic::special_register(query);
        if !query.has_dimension() {
            return name.into();
        }
        match self.fixed.get(&axis) {
            Some(Fixed::Bits(0)) => format!("{name}.x"),
            Some(Fixed::Bits(1)) => format!("{name}.y"),
            Some(Fixed::Bits(2)) => format!("{name}.z"),
            _ => format!("{name}[{}]", self.untyped(axis)),
        }
    }

    fn variable(&self, id: VariableId) -> String {
        self.program.variables[id].name.to_string()
    }
}
