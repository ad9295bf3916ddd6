//! Values, kept as sums so that `a[i + 1]` is seen to lie beside `a[i]`. A sum costs nothing until it is needed.

use super::code::{InstructionId, Role};
use super::graph::{Graph, Operation};
use super::prices::{FREE, Price, SUM};

/// A longer sum is computed, and its result stands for it.
const MAX_TERMS: usize = 8;

/// Names a [`Sum`]. Equal sums have the same name.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Value(usize);

/// Instructions' results, each times a factor, plus a constant. A float is one result, or a constant's bits.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Sum {
    /// In the order of their ids.
    pub terms: Vec<(InstructionId, i64)>,
    pub constant: i64,
}

impl Graph {
    pub fn sum(&self, value: Value) -> &Sum {
        &self.sums[value.0]
    }

    fn name(&mut self, sum: Sum) -> Value {
        *self.values.entry(sum).or_insert_with_key(|sum| {
            self.sums.push(sum.clone());
            Value(self.sums.len() - 1)
        })
    }

    pub fn constant(&mut self, constant: i64) -> Value {
        let terms = Vec::new();
        self.name(Sum { terms, constant })
    }

    pub fn result_of(&mut self, id: InstructionId) -> Value {
        self.name(Sum {
            terms: vec![(id, 1)],
            constant: 0,
        })
    }

    pub fn as_constant(&self, value: Value) -> Option<i64> {
        let sum = self.sum(value);
        sum.terms.is_empty().then_some(sum.constant)
    }

    /// The instruction whose result the value is, with nothing added.
    pub fn as_result(&self, value: Value) -> Option<InstructionId> {
        let sum = self.sum(value);
        match sum.terms[..] {
            [(id, 1)] if sum.constant == 0 => Some(id),
            _ => None,
        }
    }

    /// The value without its constant, and that constant.
    pub fn split(&mut self, value: Value) -> (Value, i64) {
        let Sum { terms, constant } = self.sum(value).clone();
        (self.name(Sum { terms, constant: 0 }), constant)
    }

    /// `first + second * factor`
    pub fn add_scaled(&mut self, first: Value, second: Value, factor: i64) -> Value {
        let mut total = self.sum(first).clone();
        let second = self.sum(second);
        let added = second.constant.wrapping_mul(factor);
        total.constant = total.constant.wrapping_add(added);
        for &(id, own_factor) in &second.terms {
            let added = own_factor.wrapping_mul(factor);
            match total.terms.binary_search_by_key(&id, |term| term.0) {
                Ok(at) => total.terms[at].1 = total.terms[at].1.wrapping_add(added),
                Err(at) => total.terms.insert(at, (id, added)),
            }
        }
        total.terms.retain(|&(_, factor)| factor != 0);
        let is_too_long = total.terms.len() > MAX_TERMS;
        let value = self.name(total);
        if is_too_long {
            self.computed_value(value)
        } else {
            value
        }
    }

    /// `(a + c)(b + d)` is kept as `ab + ad + cb + cd`, so that the copies of an unrolled loop share one product.
    pub fn multiply(&mut self, first: Value, second: Value, price: Price) -> Value {
        let (a, c) = self.split(first);
        let (b, d) = self.split(second);
        let zero = Value::default();
        let mut total = self.add_scaled(zero, first, d);
        total = self.add_scaled(total, b, c);
        if a != zero && b != zero {
            let product = self.compute(Operation::Product, &[a.min(b), a.max(b)], price);
            total = self.add_scaled(total, product, 1);
        }
        total
    }

    pub fn allocation_of(&self, value: Value) -> Option<usize> {
        let mut terms = self.sum(value).terms.iter();
        terms.find_map(|&(id, factor)| self.facts[id].allocation.filter(|_| factor == 1))
    }

    pub fn varies(&self, value: Value) -> bool {
        let mut terms = self.sum(value).terms.iter();
        terms.any(|&(id, _)| self.facts[id].varies)
    }

    /// The value is a multiple of 2 to this power.
    pub fn low_zero_bits(&self, value: Value) -> u32 {
        let sum = self.sum(value);
        let of_term =
            |&(id, factor): &(usize, i64)| self.facts[id].low_zero_bits + factor.trailing_zeros();
        let of_terms = sum.terms.iter().map(of_term);
        of_terms.fold(sum.constant.trailing_zeros(), u32::min)
    }

    /// The same value as one register, whose parts can no longer be seen.
    pub fn computed_value(&mut self, value: Value) -> Value {
        match self.in_register(value) {
            Some(id) => self.result_of(id),
            None => value,
        }
    }

    /// The instructions that hold the values. A constant needs none.
    pub fn in_registers(&mut self, values: &[Value]) -> Vec<InstructionId> {
        let values = values.iter();
        values
            .filter_map(|&value| self.in_register(value))
            .collect()
    }

    /// Adds a sum up. What changes least is added first, so that it can be shared and hoisted.
    pub fn in_register(&mut self, value: Value) -> Option<InstructionId> {
        let Sum {
            mut terms,
            constant,
        } = self.sum(value).clone();
        terms.sort_by_key(|&(id, _)| (self.loop_level(id), self.facts[id].allocation.is_some()));
        let (&(mut total, mut scale), rest) = terms.split_first()?;
        for &(term, factor) in rest {
            // A common factor is left for a later multiply-add, which applies it for nothing.
            let common = greatest_common_divisor(scale, factor);
            let operands = [total, term].map(|id| self.result_of(id));
            total = self.sum_step(Operation::Sum(scale / common, factor / common), &operands);
            scale = common;
        }
        if scale != 1 || constant != 0 {
            let operand = self.result_of(total);
            total = self.sum_step(Operation::Sum(scale, constant), &[operand]);
        }
        Some(total)
    }

    fn sum_step(&mut self, operation: Operation, operands: &[Value]) -> InstructionId {
        if let Some(id) = self.find(operation, operands) {
            return id;
        }
        let inputs: Vec<_> = operands
            .iter()
            .filter_map(|&each| self.as_result(each))
            .collect();
        // The addition after a product is part of the same instruction.
        let level = inputs.iter().map(|&id| self.loop_level(id)).max();
        let is_product = |&id: &InstructionId| {
            self.facts[id].operation == Some(Operation::Product)
                && Some(self.loop_level(id)) == level
        };
        let is_fused = operation == Operation::Sum(1, 1) && inputs.iter().any(is_product);
        let price = if is_fused { FREE } else { SUM };
        let allocation = inputs.iter().find_map(|&id| self.facts[id].allocation);
        let words = inputs.iter().map(|&id| self.instructions[id].words).max();
        let id = self.emit_pure(operation, operands, Role::Sum, price, inputs);
        self.facts[id].allocation = allocation;
        self.instructions[id].words = words.unwrap_or(1);
        id
    }
}

/// At least 1.
fn greatest_common_divisor(first: i64, second: i64) -> i64 {
    let mut larger = first.unsigned_abs();
    let mut smaller = second.unsigned_abs();
    while smaller != 0 {
        (larger, smaller) = (smaller, larger % smaller);
    }
    i64::try_from(larger).unwrap_or(1).max(1)
}
