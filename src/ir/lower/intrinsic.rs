//! Lowers the built-ins that the simulator implements itself. [`Intrinsic`] says which arguments each takes.

use super::context::{Location, Lowering, MemoryLocation, component_type};
use super::error::Lowered;
use crate::ir::{Atomic, Barrier, Collective, NamedBarrier, Op, Reg};
use crate::lang::builtins::{
    AtomicOp, FenceScope, GLOBAL_FENCE, Intrinsic, LOCAL_FENCE, Party, Query, Rounding, WarpOp,
};
use crate::lang::math::{MathFunction, Yields};
use crate::lang::scalar::{BinaryOp, CompareOp, Scalar};
use crate::lang::tree::Expr;
use crate::lang::types::Type;

impl Lowering<'_> {
    /// `ty` is the type of the result.
    pub fn intrinsic(
        &mut self,
        intrinsic: Intrinsic,
        arguments: &[Expr],
        ty: &Type,
    ) -> Lowered<Vec<Reg>> {
        match intrinsic {
            Intrinsic::Math(function) => self.math(function, arguments, ty),
            Intrinsic::Query(query) => self.query(query, arguments, ty),
            Intrinsic::Convert { saturate, rounding } => {
                self.rounding_conversion(saturate, rounding, &arguments[0], ty)
            }
            Intrinsic::Select => self.select(arguments, ty),
            Intrinsic::Atomic(op, scope) => self.atomic(op, scope, arguments),
            Intrinsic::VectorLoad => {
                let location = self.unaligned_vector(&arguments[0])?;
                self.read(&location, ty)
            }
            Intrinsic::VectorStore => self.vector_store(&arguments[0], &arguments[1]),
            Intrinsic::Barrier { counts: false } => self.barrier(&arguments[0]),
            Intrinsic::Barrier { counts: true } => self.counting_barrier(&arguments[0]),
            Intrinsic::NamedBarrier { waits } => self.named_barrier(arguments, waits),
            Intrinsic::Warp(op, party) => self.warp_function(op, party, arguments, ty),
            Intrinsic::Printf => self.printf(arguments),
            Intrinsic::Fence(scope) => self.effect(&arguments[0], |flags| Op::Fence(scope, flags)),
            Intrinsic::Agree => self.effect(&arguments[0], Op::Agree),
            Intrinsic::Assert | Intrinsic::Require(_) => self.effect(&arguments[0], Op::Assert),
        }
    }

    /// Emits an op that takes one scalar and gives nothing.
    fn effect(&mut self, argument: &Expr, op: impl FnOnce(Reg) -> Op) -> Lowered<Vec<Reg>> {
        let operand = self.scalar_value(argument)?;
        self.emit(op(operand));
        Ok(Vec::new())
    }

    fn math(
        &mut self,
        function: &'static MathFunction,
        arguments: &[Expr],
        ty: &Type,
    ) -> Lowered<Vec<Reg>> {
        let values = self.values(arguments)?;
        let scalar = component_type(&arguments[0].ty);
        // `Op::Math` always has three operands, so the last argument stands in for any that are missing.
        let padded = [0, 1, 2].map(|argument: usize| &values[argument.min(function.arity - 1)]);
        let mut results = Vec::new();
        for component in 0..ty.components() {
            let operands = padded.map(|argument| argument[component]);
            let mut result = self.math_on_scalars(function, scalar, operands);
            if function.result == Yields::Truth {
                result = self.truth_value(result, ty);
            }
            results.push(result);
        }
        Ok(results)
    }

    fn math_on_scalars(
        &mut self,
        function: &'static MathFunction,
        scalar: Scalar,
        arguments: [Reg; 3],
    ) -> Reg {
        let [a, b, _] = arguments;
        match function.name {
            // A GPU does these in one ordinary instruction.
            "min" | "fmin" => self.binary(BinaryOp::Min, scalar, a, b),
            "max" | "fmax" => self.binary(BinaryOp::Max, scalar, a, b),
            _ => self.compute(function.result_scalar(scalar, false), |dst| Op::Math {
                function,
                scalar,
                dst,
                arguments,
            }),
        }
    }

    fn query(&mut self, query: Query, arguments: &[Expr], ty: &Type) -> Lowered<Vec<Reg>> {
        let values = self.values(arguments)?;
        let first_axis = self.constant(Scalar::U32, 0);
        let axis = values.first().map_or(first_axis, |axis| axis[0]);
        let result = self.compute(component_type(ty), |dst| Op::Query { query, dst, axis });
        Ok(vec![result])
    }

    fn rounding_conversion(
        &mut self,
        saturate: bool,
        rounding: Rounding,
        source: &Expr,
        ty: &Type,
    ) -> Lowered<Vec<Reg>> {
        let from = component_type(&source.ty);
        let to = component_type(ty);
        let mut results = Vec::new();
        for a in self.value(source)? {
            results.push(self.compute(to, |dst| Op::Round {
                from,
                to,
                saturate,
                rounding,
                dst,
                a,
            }));
        }
        Ok(results)
    }

    fn select(&mut self, arguments: &[Expr], ty: &Type) -> Lowered<Vec<Reg>> {
        let if_false = self.value(&arguments[0])?;
        let if_true = self.value(&arguments[1])?;
        let conditions = self.value(&arguments[2])?;
        let condition_bytes = component_type(&arguments[2].ty).size();
        let mut results = Vec::new();
        for component in 0..ty.components() {
            let mut test = conditions[component];
            if ty.is_vector() {
                test = self.top_bit_is_set(test, condition_bytes);
            }
            results.push(self.compute(component_type(ty), |dst| Op::Select {
                dst,
                test,
                yes: if_true[component],
                no: if_false[component],
            }));
        }
        Ok(results)
    }

    /// A test for less than zero would not do, since a narrow unsigned integer's top bit is not its register's.
    fn top_bit_is_set(&mut self, integer: Reg, bytes: u64) -> Reg {
        let scalar = Scalar::integer(bytes, true).promoted();
        let top_bit = self.constant(scalar, 1 << (bytes * 8 - 1));
        let zero = self.constant(scalar, 0);
        let masked = self.binary(BinaryOp::And, scalar, integer, top_bit);
        self.compare(CompareOp::NotEqual, scalar, masked, zero)
    }

    fn atomic(&mut self, op: AtomicOp, scope: FenceScope, arguments: &[Expr]) -> Lowered<Vec<Reg>> {
        let address = self.address(&arguments[0])?;
        let scalar = pointee_component(&arguments[0]);
        let expected = match arguments {
            [_, expected, _] => Some(self.scalar_value(expected)?),
            _ => None,
        };
        let operand = self.scalar_value(&arguments[arguments.len() - 1])?;
        let dst = self.registers.allocate(scalar);
        self.emit(Op::Atomic(Box::new(Atomic {
            op,
            scope,
            scalar,
            address,
            dst,
            operand,
            expected,
            polled: false,
            dropped: false,
        })));
        Ok(vec![dst])
    }

    /// What `vload` and `vstore` reach: a vector that is aligned only as its components are.
    fn unaligned_vector(&mut self, pointer: &Expr) -> Lowered<Location> {
        Ok(Location::Memory(MemoryLocation {
            address: self.address(pointer)?,
            alignment: pointee_component(pointer).size(),
            volatile: false,
        }))
    }

    fn vector_store(&mut self, vector: &Expr, pointer: &Expr) -> Lowered<Vec<Reg>> {
        let location = self.unaligned_vector(pointer)?;
        let value = self.value(vector)?;
        self.write(&location, &vector.ty, value)?;
        Ok(Vec::new())
    }

    fn barrier(&mut self, flags: &Expr) -> Lowered<Vec<Reg>> {
        let flags = self.scalar_value(flags)?;
        self.emit_barrier(flags, None);
        Ok(Vec::new())
    }

    /// `__syncthreads_count` and its like, which order all memory.
    fn counting_barrier(&mut self, predicate: &Expr) -> Lowered<Vec<Reg>> {
        let predicate = self.scalar_value(predicate)?;
        let dst = self.registers.allocate(Scalar::I32);
        let flags = self.constant(Scalar::U32, (LOCAL_FENCE | GLOBAL_FENCE).into());
        self.emit_barrier(flags, Some((dst, predicate)));
        Ok(vec![dst])
    }

    fn named_barrier(&mut self, arguments: &[Expr], waits: bool) -> Lowered<Vec<Reg>> {
        let id = self.scalar_value(&arguments[0])?;
        let threads = self.scalar_value(&arguments[1])?;
        let flags = self.constant(Scalar::U32, (LOCAL_FENCE | GLOBAL_FENCE).into());
        self.emit(Op::Barrier(Box::new(Barrier {
            flags,
            count: None,
            laps: Vec::new(),
            named: Some(NamedBarrier { id, threads, waits }),
        })));
        Ok(Vec::new())
    }

    fn emit_barrier(&mut self, flags: Reg, count: Option<(Reg, Reg)>) {
        let laps = self.iteration_counters();
        self.emit(Op::Barrier(Box::new(Barrier {
            flags,
            count,
            laps,
            named: None,
        })));
    }

    /// A vector is exchanged one component at a time.
    fn warp_function(
        &mut self,
        op: WarpOp,
        party: Party,
        mut arguments: &[Expr],
        ty: &Type,
    ) -> Lowered<Vec<Reg>> {
        let mut mask = None;
        if party == Party::Masked {
            mask = Some(self.scalar_value(&arguments[0])?);
            arguments = &arguments[1..];
        }
        let scalar = component_type(&arguments[0].ty).storage();
        let components = self.value(&arguments[0])?;
        let lane = match arguments.get(1) {
            Some(lane) => Some(self.scalar_value(lane)?),
            None => None,
        };
        let mut results = Vec::new();
        for value in components {
            let dst = self.registers.allocate(component_type(ty));
            self.emit(Op::Collective(Box::new(Collective {
                op,
                party,
                scalar,
                dst,
                mask,
                value,
                lane,
            })));
            if *ty != Type::Void {
                results.push(dst);
            }
        }
        Ok(results)
    }

    fn printf(&mut self, arguments: &[Expr]) -> Lowered<Vec<Reg>> {
        let values = self.values(arguments)?;
        let types = arguments.iter().map(|argument| argument.ty.clone());
        self.emit(Op::Print(types.zip(values).collect()));
        Ok(vec![self.constant(Scalar::I32, 0)])
    }
}

/// The type of each component of what `pointer` points to.
fn pointee_component(pointer: &Expr) -> Scalar {
    match pointer.ty.pointee() {
        Some((pointee, _)) => component_type(pointee),
        None => Scalar::I32,
    }
}
