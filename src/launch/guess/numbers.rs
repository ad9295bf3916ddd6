//! Chooses the integers that suit a shape, and the grid that suits the integers.

use super::names::{named_integer, size_axis};
use super::reading::{Guard, Reading, Role};
use crate::arch::{Dim, Shape};
use crate::launch::symbolic::{Polynomial, SourceId, Symbol, Valuation};

/// The blocks along an axis that no size measures.
const DEFAULT_BLOCKS: u32 = 2;
/// The most blocks that every axis of a grid allows.
const MAX_BLOCKS: i64 = 65535;
/// A guessed grid is widened up to this many blocks along an axis, to cover the sizes that were guessed for it.
const MAX_WIDENED_BLOCKS: u32 = 16;
const MAX_SIZE: i64 = 1 << 24;
/// Enough for a loop to repeat, and little enough for an index to stay in bounds.
const SMALL_NUMBER: i64 = 3;
/// A size that nothing ties to the launch, by how many such sizes the kernel has: their product is its work.
const FREE_SIZES: [i64; 4] = [32, 32, 8, 4];

/// By source. A float or a buffer has none.
pub type Numbers = Vec<Option<i64>>;

/// The grid, if none is given, and a value for each integer that `known` lacks.
pub fn settle(reading: &Reading, block: Dim, grid: Option<Dim>, known: &Numbers) -> (Dim, Numbers) {
    let first_grid = grid.unwrap_or_else(|| covering_grid(reading, block, known));
    let numbers = solve(
        reading,
        Shape {
            grid: first_grid,
            block,
        },
        known.clone(),
    );
    if grid.is_some() {
        return (first_grid, numbers);
    }
    // One size may guard two axes, whose blocks differ in length.
    let mut grid = covering_grid(reading, block, &numbers);
    for (blocks, first) in grid.0.iter_mut().zip(first_grid.0) {
        *blocks = first.max(MAX_WIDENED_BLOCKS.min(*blocks));
    }
    if grid == first_grid {
        return (grid, numbers);
    }
    let mut known = known.clone();
    for extent in reading
        .integers()
        .filter(|&id| reading.roles[id] == Role::Extent)
    {
        known[extent] = numbers[extent];
    }
    (grid, solve(reading, Shape { grid, block }, known))
}

/// The fewest blocks that reach the sizes which are known, along the axes that the kernel asks about.
fn covering_grid(reading: &Reading, block: Dim, known: &Numbers) -> Dim {
    let mut grid = Dim([1; 3]);
    for axis in (0..3).filter(|&axis| reading.usage.asks_for_block[axis]) {
        let with_blocks = |blocks: i64| {
            let mut grid = grid;
            grid.0[axis] = blocks as u32;
            Valuation::new(&reading.facts, Shape { grid, block }, known.clone())
        };
        let needed = reading.guards_along(axis).filter_map(|guard| {
            let size = with_blocks(1).value(&guard.size)?;
            let reach = |blocks| span_without_own_laps(guard, &with_blocks(blocks));
            least(MAX_BLOCKS, |blocks| {
                reach(blocks).is_some_and(|span| span >= size)
            })
        });
        grid.0[axis] = needed.max().map_or(DEFAULT_BLOCKS, |blocks| blocks as u32);
    }
    grid
}

/// How far a guard's position goes in the first lap of its loop.
fn span_without_own_laps(guard: &Guard, valuation: &Valuation) -> Option<i64> {
    let own_lap = guard.of_loop.map(Symbol::Lap);
    let position = guard
        .position
        .filter(|product, _| own_lap.is_none_or(|lap| !product.contains(&lap)));
    Some(valuation.dominant(&position)?.span)
}

/// The least number from 1 to `most` that passes `test`, which all greater ones must pass too.
fn least(most: i64, test: impl Fn(i64) -> bool) -> Option<i64> {
    if !test(most) {
        return None;
    }
    let mut failing = 0;
    let mut passing = most;
    while passing - failing > 1 {
        let middle = failing.midpoint(passing);
        if test(middle) {
            passing = middle;
        } else {
            failing = middle;
        }
    }
    Some(passing)
}

fn solve(reading: &Reading, shape: Shape, known: Numbers) -> Numbers {
    let mut solver = Solver {
        reading,
        is_started: vec![false; known.len()],
        valuation: Valuation::new(&reading.facts, shape, known),
    };
    for input in reading.integers() {
        solver.resolve(input);
    }
    solver.valuation.into_inputs()
}

struct Solver<'a> {
    reading: &'a Reading,
    valuation: Valuation<'a>,
    /// By source. Inputs may depend on each other, and then the one that was started first counts as unknown.
    is_started: Vec<bool>,
}

impl Solver<'_> {
    fn resolve(&mut self, input: SourceId) {
        if self.valuation.input(input).is_some()
            || std::mem::replace(&mut self.is_started[input], true)
        {
            return;
        }
        let reading = self.reading;
        let name = reading.name(input);
        let is_size = size_axis(name).is_some();
        let named = named_integer(name, self.valuation.shape());
        let usual = named.unwrap_or(SMALL_NUMBER);
        let value = match reading.roles[input] {
            Role::Extent => self.extent(input).unwrap_or(usual),
            Role::Shift => SMALL_NUMBER,
            Role::LoopBound => {
                let laps = if is_size {
                    self.free_size()
                } else {
                    usual.max(1)
                };
                laps.max(self.row_length(input).unwrap_or(0))
                    .max(2 * self.loop_step(input))
            }
            Role::Factor => self.row_length(input).unwrap_or(self.free_size().min(8)),
            Role::Stride => self.row_length(input).unwrap_or(usual.max(1)),
            Role::Divisor => usual.max(1),
            Role::Offset => named.unwrap_or(0),
            Role::Other => usual,
        };
        self.valuation.set(input, value);
    }

    /// Resolves the inputs of a polynomial, and those that bound its loops.
    fn resolve_all_in(&mut self, polynomial: &Polynomial) {
        let facts = &self.reading.facts;
        let mut inputs = facts.inputs(polynomial);
        for symbol in facts.all_symbols(polynomial) {
            if let Symbol::Lap(id) = symbol
                && let Some(bound) = &facts.loops[id]
            {
                inputs.extend(facts.inputs(&bound.room));
                inputs.extend(facts.inputs(&bound.step));
            }
        }
        for input in inputs {
            self.resolve(input);
        }
    }

    fn free_size(&self) -> i64 {
        let reading = self.reading;
        let is_free = |&id: &SourceId| {
            matches!(reading.roles[id], Role::LoopBound | Role::Factor)
                && size_axis(reading.name(id)).is_some()
        };
        let count = reading.integers().filter(is_free).count();
        FREE_SIZES[count.clamp(1, FREE_SIZES.len()) - 1]
    }

    /// The value with which the guards let every thread work, and no cell go without one.
    fn extent(&mut self, input: SourceId) -> Option<i64> {
        let facts = &self.reading.facts;
        let mut best = None;
        for guard in self
            .reading
            .guards
            .iter()
            .filter(|guard| guard.main == Some(input))
        {
            self.resolve_all_in(&guard.position);
            self.resolve_all_in(&guard.size);
            let Some(mut span) = span_without_own_laps(guard, &self.valuation) else {
                continue;
            };
            let has_block = facts.has_block(&guard.position);
            let is_open_lap = |symbol: Symbol| {
                matches!(symbol, Symbol::Lap(_))
                    && self.valuation.range(&Polynomial::symbol(symbol)).is_none()
            };
            // A block that works through the size in a loop should go round twice.
            if !has_block && guard.position.symbols().into_iter().any(is_open_lap) {
                span = span.saturating_mul(2);
            }
            best = best.max(
                self.fit(input, &guard.size, span)
                    .map(|value| (has_block, value)),
            );
        }
        best.map(|(_, value)| value)
    }

    /// The roundest value of `input` that gives `size` its least value from `target` up.
    fn fit(&self, input: SourceId, size: &Polynomial, target: i64) -> Option<i64> {
        let size_at = |value| {
            let mut valuation = self.valuation.clone();
            valuation.set(input, value);
            valuation.value(size)
        };
        let lowest = least(MAX_SIZE, |value| {
            size_at(value).is_some_and(|size| size >= target)
        })?;
        let mut rounder = (0..=10)
            .rev()
            .map(|bits| (lowest as u64).next_multiple_of(1 << bits) as i64);
        rounder.find(|&value| size_at(value) == size_at(lowest))
    }

    /// The most of `input` that one lap uses up, as 16 in `t < n / 16` and in `k += 16`. It is 0 if that is only 1.
    fn loop_step(&self, input: SourceId) -> i64 {
        let facts = &self.reading.facts;
        let mut longest = 0;
        for guard in self.reading.loops_bounded_by(input) {
            let mut steps = Vec::from_iter(
                guard
                    .of_loop
                    .map(|lap| guard.position.coefficient(Symbol::Lap(lap))),
            );
            let quotients = facts.quotients(&guard.size);
            steps.extend(quotients.map(|(_, _, divisor)| divisor.clone()));
            let known = steps.iter().filter_map(|step| self.valuation.value(step));
            longest = known
                .filter(|step| (2..MAX_SIZE).contains(step))
                .fold(longest, i64::max);
        }
        longest
    }

    /// The least value that keeps apart the rows that `input` multiplies, if it multiplies any.
    fn row_length(&mut self, input: SourceId) -> Option<i64> {
        let facts = &self.reading.facts;
        let own = Symbol::Input(input);
        let mut longest = None;
        for access in &facts.accesses {
            let rows = facts.varying_part(&access.offset.coefficient(own));
            // A number that brings rows closer, as the width of an overlap does, is not their length.
            if is_overlap(&rows, &access.offset, own) {
                continue;
            }
            let Some(level) = rows.symbols().into_iter().filter_map(nesting_level).max() else {
                continue;
            };
            // A term with a stride of its own lies inside the row only if its position is a more inward one.
            let row = facts.varying_part(&access.offset).filter(|product, _| {
                let has_stride = product
                    .iter()
                    .any(|symbol| matches!(symbol, Symbol::Input(_)));
                let is_inward = product
                    .iter()
                    .filter_map(|&symbol| nesting_level(symbol))
                    .all(|other| other < level);
                !product.contains(&own) && (!has_stride || is_inward)
            });
            self.resolve_all_in(&row);
            let steps = rows
                .symbols()
                .into_iter()
                .filter(|&symbol| facts.varies(symbol));
            let unit = steps.filter_map(|symbol| self.valuation.value(&rows.coefficient(symbol)));
            // In `x[2 * y * width + width]`, rows are one `width` apart although a thread steps over two.
            let unit = unit.chain([access.offset.coefficient(own).constant_term()]);
            let unit = unit.map(i64::unsigned_abs).filter(|&unit| unit > 0).min();
            if let (Some(row), Some(unit)) = (self.valuation.dominant(&row), unit) {
                longest = longest.max(Some(
                    row.span.unsigned_abs().div_ceil(unit).min(MAX_SIZE as u64) as i64,
                ));
            }
        }
        longest
    }
}

/// Whether `input` only takes away from steps that `offset` has without it. `rows` is what it multiplies there.
fn is_overlap(rows: &Polynomial, offset: &Polynomial, input: Symbol) -> bool {
    let without_input = offset.filter(|product, _| !product.contains(&input));
    let mut terms = rows.terms();
    terms.all(|(product, coefficient)| {
        coefficient < 0 && without_input.terms().any(|(own, _)| own == product)
    })
}

/// How far out a position usually lies in an index: x, then y, then z, then loops from the innermost.
fn nesting_level(symbol: Symbol) -> Option<usize> {
    match symbol {
        Symbol::Thread(axis) => Some(2 * axis),
        Symbol::Block(axis) => Some(2 * axis + 1),
        Symbol::Derived(_) => Some(1),
        Symbol::Lap(id) => Some(usize::MAX - id),
        Symbol::BlockSize(_) | Symbol::GridSize(_) | Symbol::Input(_) => None,
    }
}

#[cfg(test)]
mod tests {
    use crate::launch::testing::{plan, texts};

    /// The guessed launch of a kernel with a buffer `x` and these integers, in which `i` and `j` are its position.
    fn guessed(integers: &str, body: &str) -> String {
        let mut positions = String::from("int i = blockIdx.x * blockDim.x + threadIdx.x;");
        if body.contains('j') {
            positions += "int j = blockIdx.y * blockDim.y + threadIdx.y;";
        }
        let plan = plan(&format!(
            "__global__ void k(int* x, {integers}) {{ {positions} {body} }}"
        ));
        let text = texts(&plan)[0];
        let (shape, rest) = text.split_once("(x = ").unwrap();
        format!(
            "{shape} {}",
            rest.split_once("), ").unwrap().1.trim_end_matches(')')
        )
    }

    #[test]
    fn a_guard_gives_its_size_whatever_it_is_called() {
        assert_eq!(
            guessed("int q", "if (i >= q) return; x[i] = 0;"),
            "k<<<2, 64>>> q = 128"
        );
        assert_eq!(
            guessed("int q", "if (i < q / 2) x[i] = 0;"),
            "k<<<2, 64>>> q = 256"
        );
        assert_eq!(
            guessed("int p, int q", "if (i < p * q) x[i / p + i % p] = 0;"),
            "k<<<2, 64>>> p = 8, q = 16"
        );
    }

    #[test]
    fn a_stride_is_as_long_as_the_row_inside_it() {
        assert_eq!(
            guessed("int q", "x[j * q + 4 * i] = 0;"),
            "k<<<(2, 2), (16, 16)>>> q = 128"
        );
        assert_eq!(
            guessed(
                "int p, int q",
                "for (int t = 0; t < 3; t++) x[t * q + j * p + i] = 0;"
            ),
            "k<<<(2, 2), (16, 16)>>> p = 32, q = 1024"
        );
    }

    #[test]
    fn an_overlap_of_tiles_is_small() {
        let body = "for (int t = 0; t < q; t++) x[(64 - 2 * q) * blockIdx.x + threadIdx.x] = t;";
        assert!(guessed("int q", body).ends_with("q = 3"));
    }

    #[test]
    fn a_shift_is_small_and_a_divisor_is_not_zero() {
        assert_eq!(guessed("int n", "x[i << n] = 0;"), "k<<<2, 64>>> n = 3");
        assert_eq!(
            guessed("int offset", "x[i] = i % offset;"),
            "k<<<2, 64>>> offset = 1"
        );
    }

    #[test]
    fn a_loop_over_tiles_goes_round_twice() {
        assert_eq!(
            guessed("int q", "for (int t = 0; t < q / 48; t++) x[i] += t;"),
            "k<<<2, 64>>> q = 96"
        );
    }
}
