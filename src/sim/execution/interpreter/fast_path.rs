//! The interpreter's inner loop for a path that nobody watches. It takes only the common cases, and leaves each of the
//! others untouched for [`Turn`]'s own loop, which says what they mean.

use crate::ir::Pc;
use crate::sim::execution::code::basic_block::{Cells, Finish};
use crate::sim::execution::interpreter::dispatch::Turn;
use crate::sim::execution::interpreter::load_store::are_spaced;
use crate::sim::memory::view::Buffers;
use crate::sim::state::registers::{BANK_LANES, Word, each_lane};
use crate::trace::lanes;

/// Half a bank is often a row of a tile, or one cell of it.
const HALF: usize = BANK_LANES / 2;

type Row = [u32; BANK_LANES];

impl Turn<'_> {
    /// Runs from `pc`, and gives the first instruction that it has counted but not run. No loop goes round after `end`.
    #[inline(always)]
    pub(in crate::sim) fn sprint(&mut self, mut pc: Pc, mask: u32, end: u64) -> Pc {
        let (code, is_alone) = (&*self.setting.code, self.warp.paths.is_empty());
        let stretches = &code.stretches[usize::from(is_alone)][..];
        let room = end
            .min(
                self.setting
                    .limits
                    .max_steps
                    .saturating_sub(*self.extra_steps),
            )
            .saturating_sub(self.totals.instructions);
        let (mut statements, mut instructions) = (0, 0);
        let bank = &mut self.warp.registers.0[0];
        let memory = &mut self.memory;
        loop {
            let stretch = &stretches[pc as usize];
            for routine in &code.routines[stretch.routines.clone()] {
                routine(bank, mask);
            }
            statements += u64::from(stretch.statements);
            instructions += u64::from(stretch.instructions);
            pc = stretch.end;
            let is_done = match &stretch.finish {
                &Finish::Branch { test, target } => match bank.truths(test) & mask {
                    0 => {
                        pc = target;
                        continue;
                    }
                    stay => stay == mask,
                },
                &Finish::Jump(target) if instructions <= room || target > pc => {
                    pc = target;
                    continue;
                }
                Finish::Load(cells) => {
                    let words = memory
                        .bytes(&[], cells.allocation)
                        .map(|(bytes, _)| cells.within(bytes));
                    let values =
                        words.and_then(|words| load(words, u32::row(bank, cells.index), mask));
                    values
                        .map(
                            #[inline(always)]
                            |values| bank.write(cells.value, mask, values),
                        )
                        .is_some()
                }
                Finish::Store(cells) => {
                    let (indices, values) =
                        (u32::row(bank, cells.index), u32::row(bank, cells.value));
                    let is_done = match memory.bytes_mut(&mut [], cells.allocation) {
                        Some((bytes, _)) => store(cells.within_mut(bytes), indices, values, mask),
                        None => store_ahead(&mut memory.buffers, cells, indices, values, mask),
                    };
                    *self.version += u64::from(is_done);
                    is_done
                }
                Finish::Count(cells) => {
                    let (indices, amounts) =
                        (u32::row(bank, cells.index), u32::row(bank, cells.value));
                    let is_done = memory.bytes_mut(&mut [], cells.allocation).is_some_and(
                        #[inline(always)]
                        |(bytes, _)| count(cells.within_mut(bytes), indices, amounts, mask),
                    );
                    *self.version += u64::from(is_done && bank.truths(cells.value) != 0);
                    is_done
                }
                _ => false,
            };
            if !is_done {
                break;
            }
            pc += 1;
        }
        self.totals.statements += statements;
        self.totals.instructions += instructions;
        self.totals.thread_instructions += instructions * u64::from(mask.count_ones());
        pc
    }
}

#[inline(always)]
fn load(words: &[[u8; 4]], indices: &Row, mask: u32) -> Option<Row> {
    let mut values = [0; BANK_LANES];
    if mask != u32::MAX {
        for lane in lanes(mask.into()).map(|lane| lane % BANK_LANES) {
            values[lane] = u32::from_le_bytes(*words.get(indices[lane] as usize)?);
        }
        return Some(values);
    }
    for (values, indices) in values
        .as_chunks_mut::<HALF>()
        .0
        .iter_mut()
        .zip(indices.as_chunks::<HALF>().0)
    {
        let run = words.get(indices[0] as usize..)?;
        // One comparison tells which of the two patterns is worth testing for.
        let step = usize::from(indices[1] != indices[0]);
        match are_spaced(indices, step) {
            true if step == 0 => *values = [u32::from_le_bytes(*run.first()?); HALF],
            true => {
                for (value, word) in values.iter_mut().zip(run.first_chunk::<HALF>()?) {
                    *value = u32::from_le_bytes(*word);
                }
            }
            false => {
                for (value, &index) in values.iter_mut().zip(indices) {
                    *value = u32::from_le_bytes(*words.get(index as usize)?);
                }
            }
        }
    }
    Some(values)
}

#[inline(always)]
fn all_below(length: usize, indices: &Row, mask: u32) -> bool {
    let active = each_lane(|lane| indices[lane] & crate::sim::state::registers::spread(mask, lane));
    (active.into_iter().fold(0, u32::max) as usize) < length
}

#[inline(always)]
fn store(words: &mut [[u8; 4]], indices: &Row, values: &Row, mask: u32) -> bool {
    if mask == u32::MAX
        && are_spaced(indices, 1)
        && let Some(run) = words
            .get_mut(indices[0] as usize..)
            .and_then(|run| run.first_chunk_mut::<BANK_LANES>())
    {
        *run = each_lane(|lane| values[lane].to_le_bytes());
        return true;
    }
    let fits = all_below(words.len(), indices, mask);
    for lane in lanes(if fits { mask.into() } else { 0 }).map(|lane| lane % BANK_LANES) {
        words[indices[lane] as usize] = values[lane].to_le_bytes();
    }
    fits
}

/// Into a journal, where each half of the warp writes a row.
#[inline(always)]
fn store_ahead(
    buffers: &mut Buffers,
    cells: &Cells,
    indices: &Row,
    values: &Row,
    mask: u32,
) -> bool {
    let (Buffers::Ahead(buffers, journal), halves) = (buffers, indices.as_chunks::<HALF>().0)
    else {
        return false;
    };
    let length = cells.within(&buffers[cells.allocation]).len();
    if mask != u32::MAX
        || !all_below(length, indices, mask)
        || !halves.iter().all(|half| are_spaced(half, 1))
    {
        return false;
    }
    let words = each_lane(|lane| values[lane].to_le_bytes());
    for (indices, words) in halves.iter().zip(words.as_chunks::<HALF>().0) {
        journal.write_run(
            cells.allocation,
            (cells.range.start + indices[0] as usize) * 4,
            words.as_flattened(),
        );
    }
    true
}

#[inline(always)]
fn count(words: &mut [[u8; 4]], indices: &Row, amounts: &Row, mask: u32) -> bool {
    let fits = mask == u32::MAX && all_below(words.len(), indices, mask);
    if fits {
        for (&index, &amount) in indices.iter().zip(amounts) {
            let word = &mut words[index as usize];
            *word = u32::from_le_bytes(*word).wrapping_add(amount).to_le_bytes();
        }
    }
    fits
}
