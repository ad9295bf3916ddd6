//! Prints a kernel in PTX's style. It is warpscope's own code, not what NVIDIA's compiler would make.

use std::collections::HashMap;

use super::{Access, Address, BranchKind, Fixed, Kernel, Op, Pc, Reg, uniform};
use crate::lang::builtins::{AtomicOp, FenceScope, Query, WarpOp};
use crate::lang::scalar::{BinaryOp, Scalar, UnaryOp, Value};
use crate::lang::tree::{FunctionId, Program};

/// The most instructions in the arms of an `if` that is shown predicated.
const SHORT_ARMS: usize = 7;

pub struct Printed {
    pub pc: Pc,
    pub label: Option<String>,
    pub text: String,
    /// The guard that it has if short `if`s are predicated, or an empty one for a branch that then goes.
    pub guard: Option<String>,
}

struct Printer<'a> {
    kernel: &'a Kernel,
    program: &'a Program,
    function: FunctionId,
    fixed: HashMap<Reg, &'a Fixed>,
    labels: HashMap<Pc, usize>,
}

/// A line for each instruction that is issued. `space` names the memory that an access reaches.
pub fn print(
    kernel: &Kernel,
    program: &Program,
    function: FunctionId,
    space: impl Fn(Pc) -> &'static str,
) -> Vec<Printed> {
    let mut landings: Vec<Pc> = kernel
        .ops
        .iter()
        .flat_map(targets)
        .map(|pc| kernel.next_instruction(pc))
        .collect();
    landings.sort_unstable();
    landings.dedup();
    let fixed = kernel
        .fixed
        .iter()
        .map(|(reg, fixed)| (*reg, fixed))
        .collect();
    let printer = Printer {
        kernel,
        program,
        function,
        fixed,
        labels: landings.into_iter().zip(0..).collect(),
    };
    let uniform = uniform::uniform_branches(kernel);
    let mut guards = printer.guards(&uniform);
    let issued = kernel.ops.iter().zip(0..).filter(|(op, _)| !op.is_mark());
    let line = |(op, pc): (&Op, Pc)| {
        let (name, operands) = printer.parts(
            op,
            space(pc),
            if uniform[pc as usize] { ".uni" } else { "" },
        );
        let label = printer.labels.get(&pc).map(|number| format!("L{number}"));
        Printed {
            pc,
            label,
            text: format!("{name} {}", operands.join(", ")).trim_end().into(),
            guard: guards.remove(&pc),
        }
    };
    issued.map(line).collect()
}

fn targets(op: &Op) -> Vec<Pc> {
    match op {
        Op::Branch { target, .. } | Op::Jump { target, .. } | Op::Repeat { target, .. } => {
            vec![*target]
        }
        Op::Switch { cases, default, .. } => cases
            .iter()
            .map(|(_, target)| *target)
            .chain([*default])
            .collect(),
        _ => Vec::new(),
    }
}

fn suffix(scalar: Scalar) -> &'static str {
    [
        "u8", "s8", "u8", "s16", "u16", "s32", "u32", "s64", "u64", "f32", "f64",
    ][scalar as usize]
}

fn operation(op: BinaryOp) -> &'static str {
    [
        "add", "sub", "mul", "div", "rem", "and", "or", "xor", "shl", "shr", "shl", "shr", "min",
        "max",
    ][op as usize]
}

impl Printer<'_> {
    fn guards(&self, uniform: &[bool]) -> HashMap<Pc, String> {
        let (ops, mut guards) = (&self.kernel.ops, HashMap::new());
        for (op, end) in ops.iter().zip(0..) {
            let &Op::Join { start } = op else { continue };
            let Op::Branch {
                test,
                target,
                kind: BranchKind::If | BranchKind::Operand,
            } = ops[start as usize]
            else {
                continue;
            };
            let is_over_else = |pc: Pc| pc + 1 == target && target != end;
            let arms =
                (start + 1..end).filter(|&pc| !ops[pc as usize].is_mark() && !is_over_else(pc));
            let arms: Vec<Pc> = arms.take(SHORT_ARMS + 1).collect();
            let is_plain = |&pc: &Pc| {
                let op = &ops[pc as usize];
                targets(op).is_empty()
                    && !matches!(
                        op,
                        Op::Barrier(_) | Op::Collective(_) | Op::Print(_) | Op::Math { .. }
                    )
            };
            if start < end
                && !uniform[start as usize]
                && arms.len() <= SHORT_ARMS
                && arms.iter().all(is_plain)
            {
                // The test's register may be used again inside, so the guard has a name of its own.
                let guard =
                    |pc: Pc| format!("@{}%p{}", if pc < target { "" } else { "!" }, test.index());
                guards.extend(arms.into_iter().map(|pc| (pc, guard(pc))));
                guards.extend(
                    [start]
                        .into_iter()
                        .chain((target != end).then(|| target - 1))
                        .map(|pc| (pc, String::new())),
                );
            }
        }
        guards
    }

    fn value(&self, reg: Reg, scalar: Scalar) -> String {
        let variables = &self.program.variables;
        match self.fixed.get(&reg) {
            None => format!("%r{}{}", if reg.is_wide() { "d" } else { "" }, reg.index()),
            Some(&&Fixed::Bits(bits)) => Value { scalar, bits }.to_string(),
            Some(&&Fixed::Argument { index, offset, .. }) => {
                let name = &variables[self.program.functions[self.function].parameters[index]].name;
                if offset == 0 {
                    name.to_string()
                } else {
                    format!("{name}+{offset}")
                }
            }
            Some(&&Fixed::Variable(id)) => variables[id].name.to_string(),
            Some(&&Fixed::Private(object)) => self.kernel.private[object]
                .variable
                .map_or("temp".into(), |id| variables[id].name.to_string()),
            Some(Fixed::Text(_)) => "text".into(),
        }
    }

    fn reg(&self, reg: Reg) -> String {
        self.value(
            reg,
            if reg.is_wide() {
                Scalar::I64
            } else {
                Scalar::I32
            },
        )
    }

    fn predicate(&self, reg: Reg) -> String {
        if reg.is_fixed() {
            self.reg(reg)
        } else {
            format!("%p{}", reg.index())
        }
    }

    fn label(&self, pc: Pc) -> String {
        format!("L{}", self.labels[&self.kernel.next_instruction(pc)])
    }

    fn address(&self, address: &Address) -> String {
        let index = address.index.map_or(String::new(), |(index, _)| {
            format!("+{}*{}", self.reg(index), address.scale)
        });
        let offset = if address.offset == 0 {
            String::new()
        } else {
            format!("{:+}", address.offset)
        };
        format!("[{}{index}{offset}]", self.reg(address.base))
    }

    fn access(&self, verb: &str, access: &Access, space: &str) -> (String, String) {
        let values: Vec<String> = access
            .parts
            .iter()
            .map(|&(leaf, reg)| self.value(reg, leaf.scalar))
            .collect();
        let (volatile, scalar) = (
            if access.volatile { ".volatile" } else { "" },
            suffix(access.parts[0].0.scalar),
        );
        match values.len() {
            1 => (format!("{verb}{volatile}{space}.{scalar}"), values.concat()),
            length => (
                format!("{verb}{volatile}{space}.v{length}.{scalar}"),
                format!("{{{}}}", values.join(", ")),
            ),
        }
    }

    fn parts(&self, op: &Op, space: &str, uni: &str) -> (String, Vec<String>) {
        let typed = |name: &str, scalar: Scalar, regs: &[Reg]| {
            (
                format!("{name}.{}", suffix(scalar)),
                regs.iter().map(|&reg| self.value(reg, scalar)).collect(),
            )
        };
        let bits = |reg: Reg| if reg.is_wide() { "b64" } else { "b32" };
        match *op {
            Op::Move { dst, src } => (
                format!("mov.{}", bits(dst)),
                vec![self.reg(dst), self.reg(src)],
            ),
            Op::Unary { op, scalar, dst, a } => typed(
                if op == UnaryOp::Negate { "neg" } else { "not" },
                scalar,
                &[dst, a],
            ),
            Op::Binary {
                op,
                scalar,
                dst,
                a,
                b,
            } => typed(operation(op), scalar, &[dst, a, b]),
            Op::Compare {
                op,
                scalar,
                dst,
                a,
                b,
            } => (
                format!(
                    "setp.{}.{}",
                    ["eq", "ne", "lt", "le", "gt", "ge"][op as usize],
                    suffix(scalar)
                ),
                vec![
                    self.predicate(dst),
                    self.value(a, scalar),
                    self.value(b, scalar),
                ],
            ),
            Op::Convert {
                from,
                to: Scalar::Bool,
                dst,
                a,
            } => (
                format!("setp.ne.{}", suffix(from)),
                vec![self.predicate(dst), self.value(a, from), "0".into()],
            ),
            Op::Convert { from, to, dst, a }
            | Op::Round {
                from, to, dst, a, ..
            } => typed(&format!("cvt.{}", suffix(to)), from, &[dst, a]),
            Op::Select { dst, test, yes, no } => (
                format!("selp.{}", bits(dst)),
                vec![
                    self.reg(dst),
                    self.reg(yes),
                    self.reg(no),
                    self.predicate(test),
                ],
            ),
            Op::Math {
                function,
                scalar,
                dst,
                ref arguments,
            } => typed(
                function.name,
                scalar,
                &[&[dst], &arguments[..function.arity]].concat(),
            ),
            Op::Query { query, dst, axis } => (
                "mov.u32".into(),
                vec![self.reg(dst), self.special(query, axis)],
            ),
            Op::Address { dst, ref address } => {
                ("lea.u64".into(), vec![self.reg(dst), self.address(address)])
            }
            Op::Load(ref access) => {
                let (name, values) = self.access("ld", access, space);
                (name, vec![values, self.address(&access.address)])
            }
            Op::Store(ref access) => {
                let (name, values) = self.access("st", access, space);
                (name, vec![self.address(&access.address), values])
            }
            Op::Atomic(ref atomic) => {
                let name = match atomic.op {
                    AtomicOp::Combine(op) => operation(op),
                    AtomicOp::Exchange => "exch",
                    AtomicOp::CompareExchange => "cas",
                    AtomicOp::WrappingIncrement => "inc",
                    AtomicOp::WrappingDecrement => "dec",
                };
                let scope = if atomic.scope == FenceScope::Block {
                    ".cta"
                } else {
                    ""
                };
                let regs: Vec<Reg> = [atomic.dst]
                    .into_iter()
                    .chain(atomic.expected)
                    .chain([atomic.operand])
                    .collect();
                let (name, mut operands): (String, Vec<String>) =
                    typed(&format!("atom{space}{scope}.{name}"), atomic.scalar, &regs);
                operands.insert(1, self.address(&atomic.address));
                (name, operands)
            }
            Op::Collective(ref call) => {
                let name = match call.op {
                    WarpOp::Sync => {
                        return (
                            "bar.warp.sync".into(),
                            call.mask.iter().map(|&mask| self.reg(mask)).collect(),
                        );
                    }
                    WarpOp::Ballot => "vote.sync.ballot".into(),
                    WarpOp::Match => "match.any.sync".into(),
                    WarpOp::Shuffle => "shfl.sync.idx".into(),
                    WarpOp::Reduce(op) => format!("redux.sync.{}", operation(op)),
                    WarpOp::Scan { op, .. } => format!("scan.sync.{}", operation(op)),
                };
                (
                    name,
                    [call.dst, call.value]
                        .into_iter()
                        .chain(call.lane)
                        .chain(call.mask)
                        .map(|reg| self.reg(reg))
                        .collect(),
                )
            }
            Op::Clear(object) => ("clear.local".into(), vec![self.reg(object)]),
            Op::Fence(scope, _) => (
                if scope == FenceScope::Block {
                    "membar.cta"
                } else {
                    "membar.gl"
                }
                .into(),
                Vec::new(),
            ),
            Op::Barrier(ref barrier) => match barrier.count {
                Some((dst, test)) => (
                    "bar.red.popc".into(),
                    vec![self.reg(dst), "0".into(), self.reg(test)],
                ),
                None => ("bar.sync 0".into(), Vec::new()),
            },
            Op::Print(_) => ("call vprintf".into(), Vec::new()),
            Op::Assert(test) => (format!("@!{} trap", self.predicate(test)), Vec::new()),
            Op::Branch { test, target, .. } => (
                format!("@!{} bra{uni}", self.predicate(test)),
                vec![self.label(target)],
            ),
            Op::Switch { value, .. } => (
                format!("brx.idx{uni}"),
                [self.reg(value)]
                    .into_iter()
                    .chain(targets(op).into_iter().map(|pc| self.label(pc)))
                    .collect(),
            ),
            Op::Jump { target, .. } | Op::Repeat { target, .. } => {
                (format!("bra{uni}"), vec![self.label(target)])
            }
            _ => ("exit".into(), Vec::new()),
        }
    }

    fn special(&self, query: Query, axis: Reg) -> String {
        let names = [
            "tid", "ctaid", "ntid", "nctaid", "gid", "ngid", "ndim", "laneid", "warpid",
            "warpsize", "nlaneid", "nwarpid",
        ];
        match self.fixed.get(&axis) {
            _ if !query.has_dimension() => format!("%{}", names[query as usize]),
            Some(&&Fixed::Bits(axis @ 0..3)) => {
                format!(
                    "%{}.{}",
                    names[query as usize],
                    ["x", "y", "z"][axis as usize]
                )
            }
            _ => format!("%{}[{}]", names[query as usize], self.reg(axis)),
        }
    }
}
