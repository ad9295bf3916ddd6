//! Lowers the built-ins that the simulator implements itself.

use super::expression::element;
use super::place::Place;
use super::{Lowered, Lowering};
use crate::ir::{Atomic, Barrier, Collective, Op, Reg};
use crate::lang::builtins::{GLOBAL_FENCE, Intrinsic, LOCAL_FENCE, Party};
use crate::lang::math::Yields;
use crate::lang::scalar::{BinaryOp, CompareOp, Scalar};
use crate::lang::tree::Expr;
use crate::lang::types::Type;

impl Lowering<'_> {
    pub(super) fn intrinsic(
        &mut self,
        intrinsic: Intrinsic,
        arguments: &[Expr],
        ty: &Type,
    ) -> Lowered<Vec<Reg>> {
        let result = element(ty);
        if matches!(
            intrinsic,
            Intrinsic::Atomic(..) | Intrinsic::VectorLoad | Intrinsic::VectorStore
        ) {
            return self.memory_intrinsic(intrinsic, arguments, ty);
        }
        let values: Vec<Vec<Reg>> = arguments
            .iter()
            .map(|argument| self.value(argument))
            .collect::<Lowered<_>>()?;
        let first = arguments.first().map_or(result, |first| element(&first.ty));
        let each = 0..ty.components();
        Ok(match intrinsic {
            Intrinsic::Math(function) => {
                let apply = |i: usize| {
                    let arguments: [Reg; 3] =
                        std::array::from_fn(|argument| values[argument.min(function.arity - 1)][i]);
                    let value = match function.name {
                        "min" | "fmin" => {
                            self.binary(BinaryOp::Min, first, arguments[0], arguments[1])
                        }
                        "max" | "fmax" => {
                            self.binary(BinaryOp::Max, first, arguments[0], arguments[1])
                        }
                        _ => self.compute(function.result_scalar(first, false), |dst| Op::Math {
                            function,
                            scalar: first,
                            dst,
                            arguments,
                        }),
                    };
                    if function.result == Yields::Truth {
                        self.truth(value, ty)
                    } else {
                        value
                    }
                };
                each.map(apply).collect()
            }
            Intrinsic::Query(query) => {
                let axis = values
                    .first()
                    .map_or(self.constant(Scalar::U32, 0), |axis| axis[0]);
                vec![self.compute(result, |dst| Op::Query { query, dst, axis })]
            }
            Intrinsic::Convert { saturate, rounding } => each
                .map(|i| {
                    self.compute(result, |dst| Op::Round {
                        from: first,
                        to: result,
                        saturate,
                        rounding,
                        dst,
                        a: values[0][i],
                    })
                })
                .collect(),
            Intrinsic::Select => {
                let signed = Scalar::integer(element(&arguments[2].ty).size(), true);
                let select = |i: usize| {
                    let mut test = values[2][i];
                    if ty.is_vector() {
                        // Unsigned components narrower than a register have their top bit lower down.
                        let (top, zero) = (
                            self.constant(signed.promoted(), 1 << (signed.size() * 8 - 1)),
                            self.constant(signed, 0),
                        );
                        let bit = self.binary(BinaryOp::And, signed.promoted(), test, top);
                        test = self.compare(CompareOp::NotEqual, signed, bit, zero);
                    }
                    self.compute(result, |dst| Op::Select {
                        dst,
                        test,
                        yes: values[1][i],
                        no: values[0][i],
                    })
                };
                each.map(select).collect()
            }
            Intrinsic::Barrier { counts } => {
                let count = counts.then(|| (self.register(Scalar::I32), values[0][0]));
                let flags = if counts {
                    self.constant(Scalar::U32, (LOCAL_FENCE | GLOBAL_FENCE).into())
                } else {
                    values[0][0]
                };
                self.emit(Op::Barrier(
                    Barrier {
                        flags,
                        count,
                        laps: self.laps(),
                    }
                    .into(),
                ));
                count.map(|(dst, _)| dst).into_iter().collect()
            }
            Intrinsic::Warp(op, party) => {
                let (mask, rest) = if party == Party::Masked {
                    (Some(values[0][0]), 1)
                } else {
                    (None, 0)
                };
                let (scalar, lane) = (
                    element(&arguments[rest].ty),
                    values.get(rest + 1).map(|lane| lane[0]),
                );
                let results = values[rest].iter().map(|&value| {
                    self.compute(result, |dst| {
                        Op::Collective(
                            Collective {
                                op,
                                party,
                                scalar,
                                dst,
                                mask,
                                value,
                                lane,
                            }
                            .into(),
                        )
                    })
                });
                results
                    .collect::<Vec<_>>()
                    .into_iter()
                    .filter(|_| *ty != Type::Void)
                    .collect()
            }
            Intrinsic::Printf => {
                self.emit(Op::Print(
                    arguments
                        .iter()
                        .map(|argument| argument.ty.clone())
                        .zip(values)
                        .collect(),
                ));
                vec![self.constant(Scalar::I32, 0)]
            }
            Intrinsic::Fence(scope) => self.effect(Op::Fence(scope, values[0][0])),
            Intrinsic::Agree => self.effect(Op::Agree(values[0][0])),
            _ => self.effect(Op::Assert(values[0][0])),
        })
    }

    fn effect(&mut self, op: Op) -> Vec<Reg> {
        self.emit(op);
        Vec::new()
    }

    fn memory_intrinsic(
        &mut self,
        intrinsic: Intrinsic,
        arguments: &[Expr],
        ty: &Type,
    ) -> Lowered<Vec<Reg>> {
        let pointer = &arguments[usize::from(intrinsic == Intrinsic::VectorStore)];
        let address = self.address(pointer)?;
        let scalar = pointer
            .ty
            .pointee()
            .map_or(Scalar::I32, |(to, _)| element(to));
        let vector = Place::Memory {
            address,
            alignment: scalar.size(),
            volatile: false,
        };
        match intrinsic {
            Intrinsic::Atomic(op, scope) => {
                let operands: Vec<Reg> = arguments[1..]
                    .iter()
                    .map(|operand| self.scalar(operand))
                    .collect::<Lowered<_>>()?;
                let (operand, expected) = (
                    operands[operands.len() - 1],
                    (operands.len() == 2).then_some(operands[0]),
                );
                Ok(vec![self.compute(scalar, |dst| {
                    Op::Atomic(
                        Atomic {
                            op,
                            scope,
                            scalar,
                            address,
                            dst,
                            operand,
                            expected,
                            polled: false,
                            dropped: false,
                        }
                        .into(),
                    )
                })])
            }
            Intrinsic::VectorLoad => self.read(&vector, ty),
            _ => self
                .value(&arguments[0])
                .and_then(|regs| self.write(&vector, &arguments[0].ty, regs))
                .map(|_| Vec::new()),
        }
    }
}
