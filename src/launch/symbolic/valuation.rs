//! Turns a kernel's polynomials into numbers, for one shape and the inputs that are known so far.

use std::cell::RefCell;
use std::collections::BTreeMap;

use super::facts::{Derived, Facts, SourceId};
use super::polynomial::{Polynomial, Symbol};
use crate::arch::Shape;

const MAX_EXPONENT: i64 = 40;

#[derive(Clone)]
pub struct Valuation<'a> {
    pub facts: &'a Facts,
    shape: Shape,
    /// By source.
    inputs: Vec<Option<i64>>,
    /// Derived symbols share their operands, so without this the work could double with each one.
    known_ranges: RefCell<BTreeMap<Symbol, Option<Range>>>,
}

/// The least and the greatest value, over all threads and laps.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Range {
    pub low: i64,
    pub high: i64,
}

/// The term of an index that moves it furthest.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Dominant {
    pub symbol: Symbol,
    /// How far one step of the symbol moves the index.
    pub step: i64,
    /// How far all its steps do.
    pub span: i64,
}

impl Range {
    fn of(value: i64) -> Range {
        Range {
            low: value,
            high: value,
        }
    }

    fn below(count: i64) -> Range {
        Range {
            low: 0,
            high: count.saturating_sub(1).max(0),
        }
    }

    fn times(self, other: Range) -> Range {
        let corners =
            [self.low, self.high].map(|a| [other.low, other.high].map(|b| a.saturating_mul(b)));
        let corners = corners.as_flattened().iter().copied();
        Range {
            low: corners.clone().min().unwrap_or(0),
            high: corners.max().unwrap_or(0),
        }
    }
}

impl<'a> Valuation<'a> {
    pub fn new(facts: &'a Facts, shape: Shape, inputs: Vec<Option<i64>>) -> Valuation<'a> {
        Valuation {
            facts,
            shape,
            inputs,
            known_ranges: RefCell::default(),
        }
    }

    pub fn shape(&self) -> Shape {
        self.shape
    }

    pub fn input(&self, source: SourceId) -> Option<i64> {
        self.inputs[source]
    }

    pub fn set(&mut self, source: SourceId, value: i64) {
        self.inputs[source] = Some(value);
        self.known_ranges.get_mut().clear();
    }

    pub fn into_inputs(self) -> Vec<Option<i64>> {
        self.inputs
    }

    /// `None` unless it is known, and the same everywhere.
    pub fn value(&self, polynomial: &Polynomial) -> Option<i64> {
        let range = self.range(polynomial)?;
        (range.low == range.high).then_some(range.low)
    }

    pub fn range(&self, polynomial: &Polynomial) -> Option<Range> {
        let mut sum = Range::of(0);
        for (product, coefficient) in polynomial.terms() {
            let mut term = Range::of(coefficient);
            for &symbol in product {
                term = term.times(self.range_of_symbol(symbol)?);
            }
            sum.low = sum.low.saturating_add(term.low);
            sum.high = sum.high.saturating_add(term.high);
        }
        Some(sum)
    }

    /// Terms whose size is not known yet are passed over. Of two that go equally far, a block's comes first.
    pub fn dominant(&self, polynomial: &Polynomial) -> Option<Dominant> {
        let symbols = polynomial.symbols().into_iter();
        let varying = symbols.filter(|&symbol| self.facts.varies(symbol));
        let terms = varying.filter_map(|symbol| {
            let coefficient = self.range(&polynomial.coefficient(symbol))?;
            let step = coefficient.high.max(coefficient.low.saturating_neg());
            let count = self.range_of_symbol(symbol)?.high.saturating_add(1);
            let span = step.saturating_mul(count);
            Some(Dominant { symbol, step, span })
        });
        terms.max_by_key(|term| {
            (
                term.span,
                matches!(term.symbol, Symbol::Block(_)),
                term.symbol,
            )
        })
    }

    fn range_of_symbol(&self, symbol: Symbol) -> Option<Range> {
        if let Some(&known) = self.known_ranges.borrow().get(&symbol) {
            return known;
        }
        // A loop's bound may be derived from its own laps, and then it is unknown.
        self.known_ranges.borrow_mut().insert(symbol, None);
        let range = match symbol {
            Symbol::Thread(axis) => Some(Range::below(self.shape.block.0[axis].into())),
            Symbol::Block(axis) => Some(Range::below(self.shape.grid.0[axis].into())),
            Symbol::BlockSize(axis) => Some(Range::of(self.shape.block.0[axis].into())),
            Symbol::GridSize(axis) => Some(Range::of(self.shape.grid.0[axis].into())),
            Symbol::Input(source) => self.inputs[source].map(Range::of),
            Symbol::Lap(id) => self.range_of_laps(id),
            Symbol::Derived(id) => self.range_of_derived(&self.facts.derived[id]),
        };
        self.known_ranges.borrow_mut().insert(symbol, range);
        range
    }

    fn range_of_laps(&self, id: usize) -> Option<Range> {
        let bound = self.facts.loops[id].as_ref()?;
        let room = self.range(&bound.room)?.high.max(0) as u64;
        let step = self.range(&bound.step)?.low.max(1) as u64;
        Some(Range::below(room.div_ceil(step) as i64))
    }

    fn range_of_derived(&self, derived: &Derived) -> Option<Range> {
        match derived {
            Derived::Quotient(dividend, divisor) => {
                let dividend = self.range(dividend)?;
                let divisor = self.range(divisor).filter(|divisor| divisor.low > 0)?;
                Some(Range {
                    low: dividend.low / divisor.high,
                    high: dividend.high / divisor.low,
                })
            }
            Derived::Remainder(dividend, divisor) => {
                let divisor = self.range(divisor).filter(|divisor| divisor.low > 0)?;
                let count = match self.range(dividend) {
                    Some(Range { low, high }) if low == high => {
                        return Some(Range::of(low % divisor.high));
                    }
                    Some(dividend) => divisor.high.min(dividend.high.saturating_add(1)),
                    None => divisor.high,
                };
                Some(Range::below(count))
            }
            Derived::PowerOfTwo(exponent) => {
                let exponent = self.range(exponent)?;
                Some(Range {
                    low: 1 << exponent.low.clamp(0, MAX_EXPONENT),
                    high: 1 << exponent.high.clamp(0, MAX_EXPONENT),
                })
            }
            Derived::AtMost(most) => Some(Range::below(self.range(most)?.high.saturating_add(1))),
            Derived::Loaded(..) | Derived::Unknown => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::launch::testing::plan;

    /// The range of the offset of the last access, in a launch of 3 blocks of 8 threads with `n` = 100.
    fn last_offsets(body: &str) -> Option<(i64, i64)> {
        let plan = plan(&format!(
            "// launch: k<<<3, 8>>>(zeros(1), 100)
            struct At {{ int row, column; }};
            __device__ int twice(int v) {{ return 2 * v; }}
            __global__ void k(char* x, int n) {{ int i = blockIdx.x * blockDim.x + threadIdx.x; {body} }}"
        ));
        let facts = Facts::of(&plan.program, plan.launches[0].kernel);
        let valuation = Valuation::new(&facts, plan.launches[0].shape, vec![None, Some(100)]);
        let range = valuation.range(&facts.accesses.last()?.offset)?;
        Some((range.low, range.high))
    }

    #[test]
    fn an_index_is_followed_through_calls_structs_and_division() {
        assert_eq!(last_offsets("x[twice(i) + n] = 0;"), Some((100, 146)));
        assert_eq!(
            last_offsets("At at = {i / 4, i & 3}; x[at.row * n + at.column] = 0;"),
            Some((0, 503))
        );
        assert_eq!(last_offsets("x[x[i]] = 0;"), None);
    }

    #[test]
    fn a_loop_moves_its_counter_and_its_pointers_by_its_laps() {
        assert_eq!(
            last_offsets("for (int k = 0; k < n; k += 10) x[k] = 0;"),
            Some((0, 90))
        );
        assert_eq!(
            last_offsets("for (int k = 4; k > 0; k--) { *x = 0; x += n; }"),
            Some((0, 300))
        );
        assert_eq!(
            last_offsets("for (int s = n; s > 0; s /= 2) x[s] = 0;"),
            Some((0, 100))
        );
    }
}
