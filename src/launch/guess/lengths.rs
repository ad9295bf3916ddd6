//! Works out how long a buffer is: how far the threads go in it, and how far the sizes say that it goes.

use super::names::size_axis;
use super::reading::{Guard, Reading};
use crate::launch::symbolic::{
    Access, Memory, Polynomial, SourceId, SourceKind, Symbol, Valuation,
};

/// A stencil reaches this many cells or rows past its own. A larger offset leads to another part of the buffer.
const NEIGHBOURHOOD: i64 = 2;

/// The length that the kernel's sizes give to a buffer, as `n` does to one that holds `x[i]` for each `i < n`.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct NominalLength {
    pub bytes: u64,
    /// How far the launch may go if its threads pass every size, and read their neighbours.
    pub unguarded_bytes: u64,
}

/// The end of the furthest access that can be worked out, as if nothing guarded it.
pub fn reach_in_bytes(memory: Memory, valuation: &Valuation) -> u64 {
    let accesses = valuation.facts.accesses_in(memory);
    let ends = accesses.filter_map(|access| {
        let last = u64::try_from(valuation.range(&access.offset)?.high).ok()?;
        Some(last + access.bytes)
    });
    ends.max().unwrap_or(0)
}

/// For a buffer of pointers to rows, its own bytes and those of a row. `None` unless the sizes explain both.
pub fn nominal_rows(reading: &Reading, table: SourceId, valuation: &Valuation) -> Option<[u64; 2]> {
    let bytes_of = |memory| {
        let length = nominal_length(reading, memory, valuation)?;
        (reach_in_bytes(memory, valuation) <= length.unguarded_bytes).then_some(length.bytes)
    };
    Some([
        bytes_of(Memory::Argument(table))?,
        bytes_of(Memory::Row(table))?,
    ])
}

/// `None` unless the sizes explain every access to the memory.
pub fn nominal_length(
    reading: &Reading,
    memory: Memory,
    valuation: &Valuation,
) -> Option<NominalLength> {
    let facts = &reading.facts;
    let mut all = NominalLength::default();
    let mut has_unshifted_access = false;
    for access in facts.accesses_in(memory) {
        let shift = valuation.value(&facts.uniform_part(&access.offset))?;
        if facts.varying_part(&access.offset).is_zero() {
            continue;
        }
        let shift = shift.min((shift - room_inside_sizes(reading, access, valuation)).max(0));
        let one = length_for_access(reading, access, shift, valuation)?;
        all.bytes = all.bytes.max(one.bytes);
        all.unguarded_bytes = all.unguarded_bytes.max(one.unguarded_bytes);
        has_unshifted_access |= shift < least_step(&access.offset, valuation)?;
    }
    // A buffer whose first cells no thread touches has a border, and so is larger than its sizes.
    (has_unshifted_access && all.bytes > 0).then_some(all)
}

/// How far an access can be moved on and still be inside its sizes: by what its guards leave over, as `i + 1 < n` does,
/// and by what a block's threads leave of its tile, as when each takes two elements.
fn room_inside_sizes(reading: &Reading, access: &Access, valuation: &Valuation) -> i64 {
    let step = |symbol| {
        valuation
            .value(&access.offset.coefficient(symbol))
            .unwrap_or(0)
            .max(0)
    };
    let mut room: i64 = 0;
    for axis in 0..3 {
        let thread = Symbol::Thread(axis);
        let guards = reading
            .guards_along(axis)
            .filter(|guard| guard.position.coefficient(thread).as_constant() == Some(1));
        let slack = guards.map(|guard| guard.slack).max().unwrap_or(0);
        let threads = i64::from(valuation.shape().block.0[axis]);
        let rest_of_tile =
            step(Symbol::Block(axis)).saturating_sub(step(thread).saturating_mul(threads));
        let by_tile = if step(thread) > 0 { rest_of_tile } else { 0 };
        room = room.saturating_add(slack.saturating_mul(step(thread)).max(by_tile));
    }
    room
}

fn length_for_access(
    reading: &Reading,
    access: &Access,
    shift: i64,
    valuation: &Valuation,
) -> Option<NominalLength> {
    let facts = &reading.facts;
    if facts.is_opaque(&access.offset) {
        return None;
    }
    let dominant = valuation.dominant(&access.offset)?;
    let guarded_span = |symbol, step| guarded_span(reading, access, symbol, step, valuation);
    let (mut bytes, row_bytes) = guarded_span(dominant.symbol, dominant.step)?;
    // An element for each block follows the grid, which need not follow the size.
    if row_bytes < access.bytes as i64
        && matches!(dominant.symbol, Symbol::Block(_))
        && !access.offset.symbols().contains(&Symbol::Thread(0))
    {
        return None;
    }
    // A block may be longer than a short row, and then the rows are what spans the buffer.
    for symbol in access.offset.symbols() {
        let step = valuation.value(&access.offset.coefficient(symbol));
        if let Some((span, _)) = step.and_then(|step| guarded_span(symbol, step)) {
            bytes = bytes.max(span);
        }
    }

    bytes = cells_of_swapped_index(reading, access, valuation).unwrap_or(bytes);

    let is_other_loop = |symbol: Symbol| {
        let is_bounded_by_input = |lap: usize| {
            facts.loops[lap]
                .as_ref()
                .is_none_or(|bound| !facts.inputs(&bound.room).is_empty())
        };
        symbol != dominant.symbol && matches!(symbol, Symbol::Lap(lap) if is_bounded_by_input(lap))
    };
    // A window whose width is an input may well slide over a longer buffer, unless it starts before the first cell.
    let has_window = shift >= 0 && access.offset.symbols().into_iter().any(is_other_loop);
    let mut neighbours = if has_window {
        0
    } else {
        (NEIGHBOURHOOD + 1).saturating_mul(row_bytes)
    };
    // Each thread of a table of starts reads the next thread's too.
    let is_table = reading.buffers().any(|id| {
        reading.is_table(id) && facts.accesses_to(id).any(|own| std::ptr::eq(own, access))
    });
    let mut span = dominant.span;
    if shift > 0 && (shift >= neighbours || is_table) {
        let whole_rows = if is_table {
            shift
        } else {
            shift - shift % row_bytes.max(1)
        };
        bytes = bytes.saturating_add(whole_rows);
        span = span.saturating_add(whole_rows);
        neighbours = 0;
    }
    Some(NominalLength {
        bytes: bytes.try_into().ok()?,
        unguarded_bytes: span.saturating_add(neighbours).try_into().ok()?,
    })
}

/// How many bytes an access spans while a guard holds `symbol`, which moves it by `step`, and how many of them each unit
/// of that guard's size stands for.
fn guarded_span(
    reading: &Reading,
    access: &Access,
    symbol: Symbol,
    step: i64,
    valuation: &Valuation,
) -> Option<(i64, i64)> {
    let guards = reading
        .guards
        .iter()
        .filter(|guard| !reading.is_crossed(guard));
    let spans = guards.filter_map(|guard| {
        let is_own_loop = guard.of_loop.map(Symbol::Lap) == Some(symbol);
        let leads_guard = valuation
            .dominant(&guard.position)
            .is_some_and(|own| own.symbol == symbol);
        let unit = valuation.value(&guard.position.coefficient(symbol))?;
        let size = whole_threads(reading, access, guard, valuation.value(&guard.size)?);
        let bytes = step.checked_mul(size)?;
        // A guard that the access stands under says more than one elsewhere in the kernel.
        let is_over_access = reading
            .facts
            .inputs(&guard.size)
            .iter()
            .all(|&input| access.control.has(input));
        ((is_own_loop || leads_guard) && unit > 0)
            .then(|| (is_over_access, (bytes / unit, step / unit)))
    });
    spans.max().map(|(_, span)| span)
}

/// Under `2 * row < size`, a buffer with one row for each thread has a whole last row when the size is odd.
fn whole_threads(reading: &Reading, access: &Access, guard: &Guard, size: i64) -> i64 {
    let Some(thread) = guard.axis(&reading.facts).map(Symbol::Thread) else {
        return size;
    };
    let per_thread = guard
        .position
        .coefficient(thread)
        .as_constant()
        .unwrap_or(1);
    let unit = per_thread.saturating_mul(item_bytes(reading, access));
    if per_thread <= 1
        || access
            .offset
            .coefficient(thread)
            .divided_exactly(unit)
            .is_some()
    {
        return size;
    }
    size.saturating_add((-size).rem_euclid(per_thread))
}

fn item_bytes(reading: &Reading, access: &Access) -> i64 {
    if let Some(Memory::Argument(id)) = access.memory
        && let SourceKind::Buffer { item_bytes } = reading.facts.sources[id].kind
    {
        return item_bytes as i64;
    }
    1
}

/// In `x[row * rows + col]`, the row is multiplied by its own size. The matrix still has `rows * cols` cells.
fn cells_of_swapped_index(
    reading: &Reading,
    access: &Access,
    valuation: &Valuation,
) -> Option<i64> {
    let size_of = |symbol: Symbol| match symbol {
        Symbol::Thread(axis) => reading.guards_along(axis).find_map(|guard| guard.main),
        Symbol::Lap(lap) => {
            let guard = reading
                .guards
                .iter()
                .find(|guard| guard.of_loop == Some(lap))?;
            // A loop may well cover only the start of a row, unless its bound is called a size and is no row's length.
            let bound = *reading.facts.inputs(&guard.size).first()?;
            (size_axis(reading.name(bound)).is_some() && !reading.is_stride(bound)).then_some(bound)
        }
        _ => None,
    };
    let mut counters = Vec::from_iter(access.offset.symbols());
    counters.retain(|symbol| matches!(symbol, Symbol::Thread(_) | Symbol::Lap(_)));
    let cell_bytes = access.bytes as i64;
    counters
        .sort_by_key(|&symbol| access.offset.coefficient(symbol).as_constant() != Some(cell_bytes));
    let [inner, outer] = counters[..] else {
        return None;
    };
    let [columns, rows] = [size_of(inner)?, size_of(outer)?];
    let is_swapped = access.offset.coefficient(inner).as_constant() == Some(cell_bytes)
        && access.offset.coefficient(outer)
            == Polynomial::symbol(Symbol::Input(rows)).scaled(cell_bytes);
    let cells = valuation
        .input(rows)?
        .checked_mul(valuation.input(columns)?)?;
    cells.checked_mul(cell_bytes).filter(|_| is_swapped)
}

/// The bytes between the closest two places that an index reaches.
fn least_step(offset: &Polynomial, valuation: &Valuation) -> Option<i64> {
    let varying = offset
        .symbols()
        .into_iter()
        .filter(|&symbol| valuation.facts.varies(symbol));
    let steps = varying.filter_map(|symbol| valuation.value(&offset.coefficient(symbol)));
    steps.map(i64::saturating_abs).min()
}
