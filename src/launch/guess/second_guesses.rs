//! The launches that a kernel may have been written for, when the guessed one has a fault or does nothing.

use super::assumptions::{Assumptions, Data};
use super::condition::Condition;
use super::inference::{Inference, Suspects};
use super::reading::Role;
use super::shape::other_blocks;
use super::variations::{MAX_SUSPECTS, Variation};
use crate::arch::Dim;
use crate::launch::symbolic::{Memory, SourceId, SourceKind, Symbol};

/// A stride that may be too short is tried at least this long.
const LONG_STRIDE: i64 = 128;
/// What a size that must fit an array of the kernel's is tried as.
const SMALL_SIZE: i64 = 4;

/// Each `base` is what this launch was guessed from.
impl Inference {
    /// Launches that a kernel with a fault in this one may have been written for.
    pub fn simpler_launches(&self, base: &Assumptions) -> Vec<Variation> {
        let one = Some(Dim([1; 3]));
        let mut variations = Vec::new();
        if self.is_grid_free && self.shape.grid.count() > 1 {
            let assumptions = Assumptions {
                grid: one,
                ..base.clone()
            };
            variations.push(Variation::new(Condition::SeveralBlocks, assumptions));
        }
        if self.is_block_guessed
            && !self.reading.usage.asks_for_thread
            && self.shape.block.count() > 1
        {
            let assumptions = Assumptions {
                block: one,
                ..base.clone()
            };
            variations.push(Variation::new(Condition::SeveralThreads, assumptions));
        }
        variations.extend(self.lines_of_threads(base));
        variations
    }

    /// A kernel whose shared memory leaves out one of its two axes may be meant for blocks of one row, or one column.
    fn lines_of_threads(&self, base: &Assumptions) -> Vec<Variation> {
        let [columns, rows, _] = self.shape.block.0;
        let facts = &self.reading.facts;
        let usage = &self.reading.usage;
        if !self.is_block_guessed
            || usage.thread_axes != 2
            || usage.tile.len() > 1
            || !usage.cooperates
        {
            return Vec::new();
        }
        let is_in_array_index = |axis| {
            let mut in_arrays = facts
                .accesses
                .iter()
                .filter(|access| matches!(access.memory, Some(Memory::Variable(_))));
            in_arrays.any(|access| {
                facts
                    .all_symbols(&access.offset)
                    .contains(&Symbol::Thread(axis))
            })
        };
        let lines = [(1, Dim([columns, 1, 1])), (0, Dim([1, rows, 1]))];
        let fitting = lines
            .into_iter()
            .filter(|&(axis, _)| !is_in_array_index(axis));
        fitting
            .map(|(_, block)| self.with_block(base, block))
            .collect()
    }

    /// For a launch that wrote nothing, although the code writes: each guessed integer in turn made small.
    pub fn smaller_numbers(&self, base: &Assumptions) -> Vec<Assumptions> {
        let reading = &self.reading;
        let writes = || {
            reading
                .buffers()
                .flat_map(|id| reading.facts.accesses_to(id))
                .filter(|access| !access.is_read())
        };
        let is_large = |&id: &SourceId| self.guessed.has(id) && self.numbers[id] > Some(SMALL_SIZE);
        let steers_a_write = |&id: &SourceId| writes().any(|write| write.control.has(id));
        let made_small = |id| {
            let mut assumptions = base.clone();
            assumptions
                .numbers
                .insert(reading.name(id).into(), SMALL_SIZE);
            assumptions
        };
        reading
            .integers()
            .filter(is_large)
            .filter(steers_a_write)
            .take(MAX_SUSPECTS)
            .map(made_small)
            .collect()
    }

    /// Other guesses for what a fault depends on, likeliest first. Each condition is what this launch has instead.
    pub fn second_guesses(
        &self,
        base: &Assumptions,
        suspects: &Suspects,
        overflows_array: bool,
    ) -> Vec<Variation> {
        let reading = &self.reading;
        let is_kind = |id: SourceId, kind| reading.facts.sources[id].kind == kind;
        let mut variations = Vec::new();
        let mut tables = suspects.sources.clone();
        tables.retain(|&id| !is_kind(id, SourceKind::Integer) && !is_kind(id, SourceKind::Float));
        let names: Vec<String> = tables.iter().map(|&id| reading.name(id).into()).collect();
        for data in [Data::Small, Data::Zeros]
            .into_iter()
            .filter(|_| !names.is_empty())
        {
            let mut assumptions = base.clone();
            assumptions
                .data
                .extend(names.iter().map(|name| (name.clone(), data)));
            variations.push(Variation::new(
                Condition::AsGuessed(names.clone()),
                assumptions,
            ));
        }

        let mut integers = suspects.sources.clone();
        integers.retain(|&id| {
            let may_size_array = overflows_array
                && (!self.measures_grid(id) || reading.loops_bounded_by(id).next().is_some());
            is_kind(id, SourceKind::Integer) && (may_size_array || !self.is_pinned_down(id))
        });
        let with_values = |inputs: &[SourceId], value: i64| {
            let mut assumptions = base.clone();
            assumptions
                .numbers
                .extend(inputs.iter().map(|&id| (reading.name(id).into(), value)));
            let condition = match *inputs {
                [id] => Condition::Is {
                    name: reading.name(id).into(),
                    value: self.numbers[id].unwrap_or(0),
                },
                _ => {
                    Condition::AsGuessed(inputs.iter().map(|&id| reading.name(id).into()).collect())
                }
            };
            let is_new = inputs.iter().any(|&id| self.numbers[id] != Some(value));
            is_new.then(|| Variation::new(condition, assumptions))
        };
        let block_width = self.shape.block.0[0].into();
        for value in [SMALL_SIZE, 1, block_width, self.shape.extent(0) as i64] {
            if integers.len() > 1 {
                variations.extend(with_values(&integers, value));
            }
            variations.extend(
                integers
                    .iter()
                    .take(MAX_SUSPECTS)
                    .filter_map(|&id| with_values(&[id], value)),
            );
        }
        variations
    }

    /// Threads that meet in a buffer may do so only because its rows were guessed too short.
    pub fn longer_strides(&self, base: &Assumptions, suspects: &Suspects) -> Option<Variation> {
        let mut assumptions = base.clone();
        let mut names = Vec::new();
        for &id in &suspects.sources {
            let name = self.reading.name(id).to_string();
            if self.reading.is_stride(id)
                && !base.numbers.contains_key(&name)
                && let Some(value) = self.numbers[id]
            {
                assumptions
                    .numbers
                    .insert(name.clone(), LONG_STRIDE.max(2 * value));
                names.push(name);
            }
        }
        (!names.is_empty()).then(|| Variation::new(Condition::AsGuessed(names), assumptions))
    }

    pub fn other_blocks(&self, base: &Assumptions) -> Vec<Variation> {
        if !self.is_block_guessed || !self.reading.usage.asks_for_thread {
            return Vec::new();
        }
        other_blocks(&self.reading, self.shape.block, self.max_threads)
            .into_iter()
            .map(|block| self.with_block(base, block))
            .collect()
    }

    fn with_block(&self, base: &Assumptions, block: Dim) -> Variation {
        let assumptions = Assumptions {
            block: Some(block),
            ..base.clone()
        };
        Variation::new(Condition::Block(self.shape.block), assumptions)
    }

    /// Whether a condition is about a number that is added to an index. Its value is the caller's free choice.
    pub fn is_offset(&self, condition: &Condition) -> bool {
        let Condition::Is { name, .. } = condition else {
            return false;
        };
        self.reading
            .facts
            .source(name)
            .is_some_and(|id| self.reading.roles[id] == Role::Offset)
    }
}
