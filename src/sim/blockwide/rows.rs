//! The commonest loads and stores, in which each half of a warp moves a row of words or reads a single one.
//!
//! Their indices are affine, so nothing is worked out for each lane. Whatever is unusual is left to [`super::access`].

use super::doubt::{Doubt, require};
use super::memory::Region;
use super::memory::cells::Rows;
use super::memory::stamps::HARMFUL;
use super::registers::{BlockRegisters, Slot, Target};
use super::steps::{Place, RowIndex, WORD_BYTES};
use super::worker::Worker;
use crate::sim::execution::interpreter::gather::{
    HALF_LANES, HALVES, WHOLE_HALF, blend_half, each_half_lane, halves,
};
use crate::sim::memory::pointer::AllocationId;
use crate::sim::state::registers::each_lane;

/// Rows lie within this many words of the start of their allocation, and of their base, so that no index wraps.
const MAX_WORDS: u32 = 1 << 29;

type Word = [u8; WORD_BYTES];

impl Worker<'_, '_> {
    /// Tells whether it has made the load.
    #[inline(always)]
    pub(super) fn load_rows(
        &mut self,
        place: &Place,
        index: &RowIndex,
        dst: Target,
    ) -> Result<bool, Doubt> {
        let Some(allocation) = self.locate_rows(place, index) else {
            return Ok(false);
        };
        let is_contested = self.is_contested(place, allocation);
        let mut rows = Rows {
            first_words: &self.first_words,
            active: &self.active,
        };
        let bytes: &[u8] = match &mut self.regions[allocation] {
            Region::ReadOnly {
                bytes,
                undefined: [],
            } => bytes,
            Region::Shared(cells) => {
                let may_be_undefined = self.launch.checks && !cells.are_all_defined();
                if (may_be_undefined || is_contested) && (index.is_broadcast || !cells.are_words())
                {
                    return Ok(false);
                }
                if may_be_undefined {
                    cells.check_defined(rows)?;
                }
                if is_contested {
                    cells.stamp_reads(rows, &self.shared_clock)?;
                }
                &cells.bytes
            }
            Region::Written(lines) if !index.is_broadcast && lines.holds_plain_words() => {
                if !lines.place_rows(rows, &mut self.placed_words) {
                    return Ok(false);
                }
                rows.first_words = &self.placed_words;
                if lines.has_undefined_cells {
                    lines.cells.check_defined(rows)?;
                }
                lines.cells.stamp_reads(rows, &self.global_clock)?;
                &lines.cells.bytes
            }
            _ => return Ok(false),
        };
        let (words, _) = bytes.as_chunks();
        if index.is_broadcast {
            read_rows::<true>(words, rows, dst, &mut self.registers);
        } else {
            read_rows::<false>(words, rows, dst, &mut self.registers);
        }
        self.count_rows(place, index, allocation);
        Ok(true)
    }

    /// Tells whether it has made the store. Stamping cells a second time does no harm.
    #[inline(always)]
    pub(super) fn store_rows(
        &mut self,
        place: &Place,
        index: &RowIndex,
        value: Slot,
    ) -> Result<bool, Doubt> {
        let Some(allocation) = self.locate_rows(place, index) else {
            return Ok(false);
        };
        let mut rows = Rows {
            first_words: &self.first_words,
            active: &self.active,
        };
        let (cells, clock) = match &mut self.regions[allocation] {
            Region::Shared(cells) if cells.are_words() => (cells, &self.shared_clock),
            Region::Written(lines) if lines.holds_plain_words() => {
                if !lines.place_rows(rows, &mut self.placed_words) {
                    return Ok(false);
                }
                rows.first_words = &self.placed_words;
                (&mut lines.cells, &self.global_clock)
            }
            _ => return Ok(false),
        };
        let hazards = cells.stamp_writes(rows, clock);
        if hazards != 0 {
            require(hazards & HARMFUL == 0)?;
            return Ok(false);
        }
        write_rows(cells.bytes.as_chunks_mut().0, rows, value, &self.registers);
        self.count_rows(place, index, allocation);
        Ok(true)
    }

    /// Fills in [`Worker::first_words`], if all of each row that has an active thread is in bounds.
    #[inline(always)]
    fn locate_rows(&mut self, place: &Place, index: &RowIndex) -> Option<AllocationId> {
        let layout = &self.launch.context.layout;
        let base = layout
            .placements
            .resolve(self.registers.read::<u64>(place.base, 0)[0]);
        let allocation = base.allocation();
        let words = layout.allocations.get(allocation)?.bytes / WORD_BYTES as u64;
        let row_words = if index.is_broadcast { 1 } else { HALF_LANES };
        let last_start = words.checked_sub(row_words as u64)?.min(MAX_WORDS.into());
        let origin_bytes = base.offset().wrapping_add(place.address.offset);
        let is_usual = origin_bytes % WORD_BYTES as i64 == 0
            && origin_bytes.unsigned_abs() < MAX_WORDS.into()
            && !matches!(self.regions[allocation], Region::Private(_))
            && !self
                .footprints
                .as_ref()
                .is_some_and(|all| all.watches(allocation));
        if !is_usual {
            return None;
        }

        // Every index is read as unsigned. A negative one is then far out of bounds, and so left to the general way.
        let origin = (origin_bytes / WORD_BYTES as i64) as u64;
        let words_per_step = u64::from(index.words_per_step);
        let indices_of = |half| {
            index
                .compact
                .map_or(&[0; _], |slot| self.registers.read::<u32>(slot, half))
        };
        let indices = [indices_of(0), indices_of(1)];
        let mut highest = 0;
        for (warp, mask) in self.active.warps() {
            for (half, first_words) in self.first_words.iter_mut().enumerate() {
                let word = (u64::from(indices[half][warp]) * words_per_step).wrapping_add(origin);
                let is_active = mask >> (half * HALF_LANES) & WHOLE_HALF != 0;
                let word = if is_active { word } else { 0 };
                highest = highest.max(word);
                first_words[warp] = word as u32;
            }
        }
        (highest <= last_start).then_some(allocation)
    }

    #[inline(always)]
    fn count_rows(&mut self, place: &Place, index: &RowIndex, allocation: AllocationId) {
        let Some(patterns) = &mut self.patterns else {
            return;
        };
        let step = u32::from(!index.is_broadcast);
        let [lows, highs] = &self.first_words;
        for (warp, mask) in self.active.warps() {
            // An idle half takes the other's row, so that the pattern does not depend on where in memory it is.
            let low = if mask & WHOLE_HALF != 0 {
                lows[warp]
            } else {
                highs[warp]
            };
            let high = if mask >> HALF_LANES != 0 {
                highs[warp]
            } else {
                low
            };
            let offsets = each_lane(|lane| {
                let first = if lane < HALF_LANES { low } else { high };
                (first + step * (lane % HALF_LANES) as u32).wrapping_mul(WORD_BYTES as u32)
            });
            patterns.count(place.pc, allocation, mask, &offsets);
        }
    }
}

#[inline(always)]
fn read_rows<const BROADCASTS: bool>(
    words: &[Word],
    rows: Rows,
    dst: Target,
    registers: &mut BlockRegisters,
) {
    for (warp, mask) in rows.active.warps() {
        for half in 0..HALVES {
            let first = rows.first_words[half][warp] as usize;
            let values = if BROADCASTS {
                [u32::from_le_bytes(words[first]); HALF_LANES]
            } else {
                let row = &words[first..first + HALF_LANES];
                each_half_lane(|lane| u32::from_le_bytes(row[lane]))
            };
            registers.write_half(dst, warp, half, mask >> (half * HALF_LANES), values);
        }
    }
}

#[inline(always)]
fn write_rows(words: &mut [Word], rows: Rows, value: Slot, registers: &BlockRegisters) {
    for (warp, mask) in rows.active.warps() {
        for (half, &new) in halves(registers.read::<u32>(value, warp))
            .iter()
            .enumerate()
        {
            let mask = mask >> (half * HALF_LANES) & WHOLE_HALF;
            if mask == 0 {
                continue;
            }
            let first = rows.first_words[half][warp] as usize;
            let row = &mut words[first..first + HALF_LANES];
            let values = blend_half(
                mask,
                new,
                each_half_lane(|lane| u32::from_le_bytes(row[lane])),
            );
            for (lane, word) in row.iter_mut().enumerate() {
                *word = values[lane].to_le_bytes();
            }
        }
    }
}
