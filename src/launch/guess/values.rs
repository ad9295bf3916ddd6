//! Guesses the sizes and the contents of what a kernel is given.

use super::assumptions::{Assumptions, Data};
use super::lengths::{nominal_length, nominal_rows, reach_in_bytes};
use super::names::guess_number;
use super::reading::Reading;
use crate::lang::scalar::{Scalar, Value};
use crate::lang::tree::{Variable, VariableId};
use crate::lang::types::{Layouts, POINTER_BYTES, Type};
use crate::launch::buffer::element_bytes;
use crate::launch::buffer_shape::BufferShape;
use crate::launch::notation::ArgumentValue;
use crate::launch::symbolic::{Derived, Memory, SourceId, Symbol, Valuation};

/// The most that a first guess gives to one buffer.
pub const MAX_GUESSED_BYTES: u64 = 64 << 20;
/// An index that seems to go further is more likely held back by a test that was not understood.
const MAX_FORESEEN_BYTES: u64 = 1 << 20;
const SMALL_NUMBERS: (i128, i128) = (1, 4);
const UNSORTED_INTEGERS: (i128, i128) = (1, 100);
const UNSORTED_FLOATS: (i128, i128) = (-100, 100);

/// Guesses values for a launch whose shape and integers are settled.
pub struct ValueGuesser<'a> {
    pub reading: &'a Reading,
    pub valuation: Valuation<'a>,
    pub assumptions: &'a Assumptions,
    /// Whether buffers hold small random numbers in place of `iota`.
    pub small_data: bool,
}

impl ValueGuesser<'_> {
    /// `path` is a variable's name, or a field's as in `matrix.width`.
    pub fn number(&self, path: &str, scalar: Scalar) -> ArgumentValue {
        let settled = self
            .reading
            .facts
            .source(path)
            .and_then(|id| self.valuation.input(id));
        ArgumentValue::Number(match settled {
            Some(value) => Value::integer(scalar, i128::from(value).min(*scalar.range().end())),
            None => guess_number(path, scalar, self.valuation.shape()),
        })
    }

    /// A buffer has an item for each thread, or as many as its indices are seen to need.
    pub fn buffer_length(&self, path: &str, item_bytes: u64) -> u64 {
        let mut bytes = 0;
        if let Some(id) = self.reading.facts.source(path) {
            let memory = Memory::Argument(id);
            let nominal =
                nominal_length(self.reading, memory, &self.valuation).map(|length| length.bytes);
            let reach = Some(reach_in_bytes(memory, &self.valuation))
                .filter(|&reach| reach <= MAX_FORESEEN_BYTES);
            bytes = nominal.max(reach).unwrap_or(0);
        }
        let length = self
            .valuation
            .shape()
            .threads()
            .max(bytes.div_ceil(item_bytes));
        length.min(MAX_GUESSED_BYTES / item_bytes)
    }

    /// The length of a buffer that is assumed to be no longer than the sizes say.
    pub fn exact_length(&self, path: &str, item_bytes: u64) -> Option<u64> {
        let memory = Memory::Argument(self.exact_source(path)?);
        let bytes = nominal_length(self.reading, memory, &self.valuation)?.bytes;
        (bytes <= MAX_GUESSED_BYTES).then(|| bytes.div_ceil(item_bytes))
    }

    /// The same for the rows that a buffer of pointers leads to.
    pub fn exact_rows(&self, path: &str, item_bytes: u64) -> Option<BufferShape> {
        let table = self.exact_source(path)?;
        let [table_bytes, row_bytes] = nominal_rows(self.reading, table, &self.valuation)?;
        let rows = table_bytes.div_ceil(POINTER_BYTES);
        let fits = rows.saturating_mul(row_bytes) <= MAX_GUESSED_BYTES;
        fits.then(|| BufferShape(vec![rows, row_bytes.div_ceil(item_bytes)]))
    }

    fn exact_source(&self, path: &str) -> Option<SourceId> {
        let is_exact = self.assumptions.exact_buffers.contains(path);
        self.reading.facts.source(path).filter(|_| is_exact)
    }

    /// Data that is not all zero, unless the kernel only writes it. There is no `parameter` for a pointer in a struct.
    pub fn buffer_contents(
        &self,
        path: &str,
        parameter: Option<VariableId>,
        item: &Type,
        shape: BufferShape,
    ) -> ArgumentValue {
        if parameter.is_some_and(|id| self.reading.usage.only_writes_through(id)) {
            return ArgumentValue::Zeros(shape);
        }
        let assumed = self.assumptions.data.get(path).copied();
        match assumed.or(self.small_data.then_some(Data::Small)) {
            Some(Data::Zeros) => ArgumentValue::Zeros(shape),
            Some(Data::Small) => random(shape, SMALL_NUMBERS),
            Some(Data::Unsorted) if item.element().is_some_and(Scalar::is_float) => {
                random(shape, UNSORTED_FLOATS)
            }
            Some(Data::Unsorted) => random(shape, UNSORTED_INTEGERS),
            None => {
                let step = self
                    .reading
                    .facts
                    .source(path)
                    .and_then(|id| self.step_of_starts(id));
                ArgumentValue::Iota {
                    shape,
                    step: step.unwrap_or(1),
                }
            }
        }
    }

    /// If a table says where runs of cells start, as in `x[starts[block] + thread]`, the length of those runs.
    fn step_of_starts(&self, table: SourceId) -> Option<u64> {
        let facts = &self.reading.facts;
        if facts.loop_tests.has(table) {
            return None;
        }
        let is_entry = |symbol: &Symbol| matches!(symbol, Symbol::Derived(id) if matches!(facts.derived[*id], Derived::Loaded(source, _) if source == table));
        let writes = facts.accesses.iter().filter(|access| access.is_write());
        let steps = writes.filter_map(|access| {
            let entry = access.offset.symbols().into_iter().find(is_entry)?;
            let unit = self.valuation.value(&access.offset.coefficient(entry))?;
            let run = self
                .valuation
                .dominant(&access.offset)
                .filter(|run| !matches!(run.symbol, Symbol::Block(_)))?;
            u64::try_from(run.span.checked_div(unit)?).ok()
        });
        steps.max().filter(|&step| step > 1)
    }

    /// A value for a variable in constant memory, unless it holds pointers.
    pub fn constant(&self, variable: &Variable, layouts: &Layouts) -> Option<ArgumentValue> {
        if layouts.holds_pointer(&variable.ty) {
            return None;
        }
        if let Type::Scalar(scalar) = variable.ty {
            return Some(self.number(&variable.name, scalar));
        }
        let length = layouts.size(&variable.ty) / element_bytes(&variable.ty, layouts);
        Some(random(length.into(), SMALL_NUMBERS))
    }
}

fn random(shape: BufferShape, (low, high): (i128, i128)) -> ArgumentValue {
    ArgumentValue::Random {
        shape,
        low: Value::integer(Scalar::I32, low),
        high: Value::integer(Scalar::I32, high),
    }
}
