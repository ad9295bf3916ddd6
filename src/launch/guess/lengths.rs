//! Works out how long a buffer is: how far the threads go in it, and how far the sizes say that it goes.

use super::reading::Reading;
use crate::launch::symbolic::{Access, Polynomial, SourceId, Symbol, Valuation};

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
pub fn reach_in_bytes(buffer: SourceId, valuation: &Valuation) -> u64 {
    let accesses = valuation.facts.accesses_to(buffer);
    let ends = accesses.filter_map(|access| {
        let last = u64::try_from(valuation.range(&access.offset)?.high).ok()?;
        Some(last + access.bytes)
    });
    ends.max().unwrap_or(0)
}

/// `None` unless the sizes explain every access to the buffer.
pub fn nominal_length(
    reading: &Reading,
    buffer: SourceId,
    valuation: &Valuation,
) -> Option<NominalLength> {
    let facts = &reading.facts;
    let mut all = NominalLength::default();
    let mut has_unshifted_access = false;
    for access in facts.accesses_to(buffer) {
        let shift = valuation.value(&facts.uniform_part(&access.offset))?;
        if facts.varying_part(&access.offset).is_zero() {
            continue;
        }
        let one = length_for_access(reading, access, shift, valuation)?;
        all.bytes = all.bytes.max(one.bytes);
        all.unguarded_bytes = all.unguarded_bytes.max(one.unguarded_bytes);
        has_unshifted_access |= shift < least_step(&access.offset, valuation)?;
    }
    // A buffer whose first cells no thread touches has a border, and so is larger than its sizes.
    (has_unshifted_access && all.bytes > 0).then_some(all)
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
    let guarded_span = |symbol: Symbol, step: i64| {
        let by_guard = reading.guards.iter().filter_map(|guard| {
            let is_own_loop = guard.of_loop.map(Symbol::Lap) == Some(symbol);
            let leads_guard = valuation
                .dominant(&guard.position)
                .is_some_and(|own| own.symbol == symbol);
            let unit = valuation.value(&guard.position.coefficient(symbol))?;
            let bytes = step.checked_mul(valuation.value(&guard.size)?)?;
            ((is_own_loop || leads_guard) && unit > 0).then(|| (bytes / unit, step / unit))
        });
        by_guard.max()
    };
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

    let is_other_loop = |symbol: Symbol| {
        let is_bounded_by_input = |lap: usize| {
            facts.loops[lap]
                .as_ref()
                .is_none_or(|bound| !facts.inputs(&bound.room).is_empty())
        };
        symbol != dominant.symbol && matches!(symbol, Symbol::Lap(lap) if is_bounded_by_input(lap))
    };
    // A window whose width is an input may well slide over a longer buffer.
    let has_window = access.offset.symbols().into_iter().any(is_other_loop);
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

/// The bytes between the closest two places that an index reaches.
fn least_step(offset: &Polynomial, valuation: &Valuation) -> Option<i64> {
    let varying = offset
        .symbols()
        .into_iter()
        .filter(|&symbol| valuation.facts.varies(symbol));
    let steps = varying.filter_map(|symbol| valuation.value(&offset.coefficient(symbol)));
    steps.map(i64::saturating_abs).min()
}
