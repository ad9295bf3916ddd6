//! Spells one instruction: its opcode, and its operands in PTX's order.

use super::mnemonic::{self, bits_suffix, type_suffix};
use super::operand::OperandNames;
use crate::ir::{Access, Atomic, Barrier, Collective, Op, Reg};
use crate::lang::builtins::{FenceScope, WarpOp};
use crate::lang::scalar::Scalar;

pub struct InstructionPrinter<'a> {
    pub names: &'a OperandNames<'a>,
    /// The memory that the instruction reaches, as in `.global`.
    pub space: &'a str,
    /// It is a branch that never splits a warp.
    pub is_uniform: bool,
}

impl InstructionPrinter<'_> {
    pub fn text(&self, op: &Op) -> String {
        let names = self.names;
        let uni = if self.is_uniform { ".uni" } else { "" };
        match *op {
            Op::Move { dst, src } => {
                let opcode = format!("mov.{}", bits_suffix(dst));
                assemble(&opcode, [names.untyped(dst), names.untyped(src)])
            }
            Op::Unary { op, scalar, dst, a } => self.typed(mnemonic::unary(op), scalar, &[dst, a]),
            Op::Binary {
                op,
                scalar,
                dst,
                a,
                b,
            } => self.typed(mnemonic::binary(op), scalar, &[dst, a, b]),
            Op::Compare {
                op,
                scalar,
                dst,
                a,
                b,
            } => {
                let b = names.typed(b, scalar);
                self.set_predicate(mnemonic::comparison(op), scalar, dst, a, b)
            }
            Op::Convert {
                from,
                to: Scalar::Bool,
                dst,
                a,
            } => self.set_predicate("ne", from, dst, a, "0".into()),
            Op::Convert { from, to, dst, a }
            | Op::Round {
                from, to, dst, a, ..
            } => self.typed(&format!("cvt.{}", type_suffix(to)), from, &[dst, a]),
            Op::Select { dst, test, yes, no } => {
                let opcode = format!("selp.{}", bits_suffix(dst));
                let values = [dst, yes, no].map(|reg| names.untyped(reg));
                assemble(&opcode, values.into_iter().chain([names.predicate(test)]))
            }
            Op::Math {
                function,
                scalar,
                dst,
                ..
            } => self.typed(function.name, scalar, &[vec![dst], op.reads()].concat()),
            Op::Query { query, dst, axis } => {
                let source = names.special_register(query, axis);
                assemble("mov.u32", [names.untyped(dst), source])
            }
            Op::Address { dst, ref address } => {
                assemble("lea.u64", [names.untyped(dst), names.address(address)])
            }
            Op::Load(ref access) => {
                let operands = [self.values(access), names.address(&access.address)];
                assemble(&self.access_opcode("ld", access), operands)
            }
            Op::Store(ref access) => {
                let operands = [names.address(&access.address), self.values(access)];
                assemble(&self.access_opcode("st", access), operands)
            }
            Op::Clear(object) => assemble("clear.local", [names.untyped(object)]),
            Op::Atomic(ref atomic) => self.atomic(atomic),
            Op::Fence(FenceScope::Block, _) => "membar.cta".into(),
            Op::Fence(FenceScope::Device, _) => "membar.gl".into(),
            Op::Barrier(ref barrier) => self.barrier(barrier),
            Op::Collective(ref call) => self.collective(call),
            Op::Print(_) => "call vprintf".into(),
            Op::Assert(test) => format!("@!{} trap", names.predicate(test)),
            Op::Branch { test, target, .. } => {
                let test = names.predicate(test);
                format!("@!{test} bra{uni} {}", names.target(target))
            }
            Op::Switch { value, .. } => {
                let mut operands = vec![names.untyped(value)];
                operands.extend(op.targets().into_iter().map(|pc| names.target(pc)));
                assemble(&format!("brx.idx{uni}"), operands)
            }
            Op::Jump { target, .. } | Op::Repeat { target, .. } => {
                format!("bra{uni} {}", names.target(target))
            }
            Op::Exit { .. } => "exit".into(),
            // Marks are not issued, so a listing leaves them out.
            Op::Statement(_)
            | Op::Join { .. }
            | Op::Undefine(_)
            | Op::UndefineMemory(_)
            | Op::Agree(_)
            | Op::Lap { .. } => String::new(),
        }
    }

    /// An instruction whose operands all have one type.
    fn typed(&self, name: &str, scalar: Scalar, regs: &[Reg]) -> String {
        let opcode = format!("{name}.{}", type_suffix(scalar));
        let operands = regs.iter().map(|&reg| self.names.typed(reg, scalar));
        assemble(&opcode, operands)
    }

    fn set_predicate(&self, relation: &str, scalar: Scalar, dst: Reg, a: Reg, b: String) -> String {
        let opcode = format!("setp.{relation}.{}", type_suffix(scalar));
        let operands = [self.names.predicate(dst), self.names.typed(a, scalar), b];
        assemble(&opcode, operands)
    }

    /// Such as `ld.volatile.global.v2.f32`.
    fn access_opcode(&self, verb: &str, access: &Access) -> String {
        let mut opcode = verb.to_string();
        if access.volatile {
            opcode += ".volatile";
        }
        opcode += self.space;
        if access.parts.len() > 1 {
            opcode += &format!(".v{}", access.parts.len());
        }
        let (first, _) = access.parts[0];
        format!("{opcode}.{}", type_suffix(first.scalar))
    }

    /// What an access loads or stores: one register, or several in braces.
    fn values(&self, access: &Access) -> String {
        let parts = access.parts.iter();
        let values: Vec<String> = parts
            .map(|&(leaf, reg)| self.names.typed(reg, leaf.scalar))
            .collect();
        match &values[..] {
            [only] => only.clone(),
            several => format!("{{{}}}", several.join(", ")),
        }
    }

    fn atomic(&self, atomic: &Atomic) -> String {
        let scope = match atomic.scope {
            FenceScope::Block => ".cta",
            FenceScope::Device => "",
        };
        let operation = mnemonic::atomic(atomic.op);
        let suffix = type_suffix(atomic.scalar);
        let opcode = format!("atom{}{scope}.{operation}.{suffix}", self.space);
        let value = |reg: Reg| self.names.typed(reg, atomic.scalar);
        let mut operands = vec![value(atomic.dst), self.names.address(&atomic.address)];
        operands.extend(atomic.expected.map(value));
        operands.push(value(atomic.operand));
        assemble(&opcode, operands)
    }

    fn barrier(&self, barrier: &Barrier) -> String {
        if let Some(named) = barrier.named {
            let mnemonic = if named.waits {
                "bar.sync"
            } else {
                "bar.arrive"
            };
            return assemble(
                mnemonic,
                [named.id, named.threads].map(|reg| self.names.untyped(reg)),
            );
        }
        let Some((dst, predicate)) = barrier.count else {
            return "bar.sync 0".into();
        };
        let dst = self.names.untyped(dst);
        let predicate = self.names.untyped(predicate);
        format!("bar.red.popc {dst}, 0, {predicate}")
    }

    fn collective(&self, call: &Collective) -> String {
        let mut regs = Vec::new();
        if call.op != WarpOp::Sync {
            regs.extend([call.dst, call.value]);
            regs.extend(call.lane);
        }
        regs.extend(call.mask);
        let operands = regs.into_iter().map(|reg| self.names.untyped(reg));
        assemble(&mnemonic::warp_function(call.op), operands)
    }
}

fn assemble(opcode: &str, operands: impl IntoIterator<Item = String>) -> String {
    let operands: Vec<String> = operands.into_iter().collect();
    let text = format!("{opcode} {}", operands.join(", "));
    text.trim_end().into()
}
