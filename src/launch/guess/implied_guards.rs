//! Finds the size that an axis is meant to be held to, in a kernel that has no test for it.

use super::names::{counts_blocks, is_row_pitch, is_step, size_axis};
use super::reading::{Guard, Reading, Role};
use crate::launch::symbolic::{Polynomial, SourceId, Symbol};

fn implied_guard(position: Polynomial, size: Polynomial, main: SourceId) -> Guard {
    Guard {
        position,
        size,
        slack: 0,
        main: Some(main),
        of_loop: None,
        is_implied: true,
    }
}

impl Reading {
    /// An axis that the code does not guard may still have a size among the parameters.
    pub(super) fn imply_guard(&mut self, axis: usize, unused: &[SourceId]) {
        if self.guards_along(axis).next().is_some() {
            return;
        }
        if let Some(guard) = self.guard_of_written_rows(axis) {
            self.guards.push(guard);
            return;
        }
        // Whatever it is called, a number that the kernel never uses may be the size that its guard was to test.
        let is_free = |id: &SourceId| {
            unused.contains(id) && !counts_blocks(self.name(*id)) && !self.is_main(*id)
        };
        let Some(input) = self
            .implied_size(axis)
            .or_else(|| self.integers().find(is_free))
        else {
            return;
        };
        let unit = self
            .block_span(axis)
            .scaled(self.cells_per_thread(input, axis).unwrap_or(1));
        let position = self
            .split_position(axis)
            .or_else(|| unit.times(&Polynomial::symbol(Symbol::Block(axis))));
        let size = Polynomial::symbol(Symbol::Input(input));
        let guard = position.map(|position| implied_guard(position, size, input));
        self.guards.extend(guard);
    }

    /// A kernel that guards the number of the rows that it writes was also to guard their length, whatever that is called.
    fn guard_of_written_rows(&self, axis: usize) -> Option<Guard> {
        let facts = &self.facts;
        let row_axis = axis + 1;
        if self.guards_along(row_axis).all(|guard| guard.is_implied) {
            return None;
        }
        let mut writes = facts.accesses.iter().filter(|access| access.is_write());
        let size = writes.find_map(|write| {
            let cell = Polynomial::constant(write.bytes as i64);
            let is_dense = write.offset.coefficient(Symbol::Thread(axis)) == cell;
            let row = write.offset.coefficient(Symbol::Thread(row_axis));
            let length = row.divided_exactly(write.bytes as i64)?;
            let is_one_number = length
                .symbols()
                .into_iter()
                .any(|symbol| length == Polynomial::symbol(symbol));
            (is_dense && is_one_number).then_some(length)
        })?;
        let mut inputs = facts.inputs(&size).into_iter();
        let main = inputs.find(|&input| !self.divides(input, &size))?;
        if self.is_main(main) || is_row_pitch(self.name(main)) || is_step(self.name(main)) {
            return None;
        }
        let block = Polynomial::symbol(Symbol::Block(axis));
        let position = self.block_span(axis).times(&block)?;
        Some(implied_guard(position, size, main))
    }

    /// The quotient that stands for an axis in every index, as `i / 32` does where each warp has a row.
    fn split_position(&self, axis: usize) -> Option<Polynomial> {
        let facts = &self.facts;
        let offsets = facts.accesses.iter().map(|access| &access.offset);
        let symbols = Vec::from_iter(offsets.flat_map(Polynomial::symbols));
        if symbols.contains(&Symbol::Block(axis)) {
            return None;
        }
        let mut quotients = facts
            .accesses
            .iter()
            .flat_map(|access| facts.quotients(&access.offset));
        let (split, ..) = quotients.find(|(_, whole, parts)| {
            whole.symbols().contains(&Symbol::Block(axis)) && parts.as_constant().is_some()
        })?;
        Some(Polynomial::symbol(split))
    }

    fn implied_size(&self, axis: usize) -> Option<SourceId> {
        let mut sizes: Vec<SourceId> = self.integers().collect();
        sizes.retain(|&id| {
            size_axis(self.name(id)).is_some()
                && !is_row_pitch(self.name(id))
                && self.roles[id] != Role::Shift
        });
        let is_free = |id: &SourceId| !self.is_main(*id);
        let has_no_job = |id: &SourceId| {
            is_free(id) && matches!(self.roles[*id], Role::Other | Role::Offset | Role::Divisor)
        };
        let all = || sizes.iter().copied();

        // The grid follows the rows in which each thread has the fewest cells, as the output's are in a pooling.
        let row_lengths = all()
            .filter(is_free)
            .filter_map(|id| Some((self.cells_per_thread(id, axis)?, id)));
        let row_length = row_lengths.min().map(|(_, id)| id);
        let row_length_of_other = |id: &SourceId| {
            (0..3).any(|other| other != axis && self.cells_per_thread(*id, other).is_some())
        };
        let named_for_axis = all()
            .filter(has_no_job)
            .find(|&id| size_axis(self.name(id)) == Some(axis));
        // One size may serve every axis, as `n` does for a square matrix.
        let only_size = match sizes[..] {
            [id] if self.usage.block_axes > 1 => row_length_of_other(&id).then_some(id),
            [id] if self.name(id).eq_ignore_ascii_case("n") || self.loops_over_threads_data(id) => {
                Some(id)
            }
            // It counts the rows of a square matrix, and is their length too.
            [id] if size_axis(self.name(id)) == Some(1) && self.is_stride(id) => Some(id),
            _ => None,
        };
        row_length
            .or(named_for_axis)
            .or(all().find(has_no_job))
            .or(only_size)
    }

    /// Whether a loop that `input` bounds goes through a buffer in which each thread has an element of its own.
    fn loops_over_threads_data(&self, input: SourceId) -> bool {
        let laps: Vec<Symbol> = self
            .loops_bounded_by(input)
            .filter_map(|guard| guard.of_loop.map(Symbol::Lap))
            .collect();
        self.buffers().any(|buffer| {
            let offsets = || self.facts.accesses_to(buffer).map(|access| &access.offset);
            let is_by_lap = |offset: &Polynomial| {
                !self.facts.has_block(offset)
                    && laps.iter().any(|lap| offset.symbols().contains(lap))
            };
            offsets().any(is_by_lap) && offsets().any(|offset| self.facts.has_block(offset))
        })
    }

    /// If `input` is the length of rows along which `axis` runs, how many of their cells lie between two threads.
    fn cells_per_thread(&self, input: SourceId, axis: usize) -> Option<i64> {
        self.facts.accesses.iter().find_map(|access| {
            let rows = self
                .facts
                .varying_part(&access.offset.coefficient(Symbol::Input(input)));
            let cell_bytes = rows
                .terms()
                .map(|(_, coefficient)| coefficient.saturating_abs())
                .min()?;
            let in_row = access
                .offset
                .filter(|product, _| !product.contains(&Symbol::Input(input)));
            let block_step = in_row.coefficient(Symbol::Block(axis));
            if block_step.is_zero() || !self.facts.inputs(&block_step).is_empty() {
                return None;
            }
            let thread_step = in_row.coefficient(Symbol::Thread(axis)).as_constant()?;
            Some((thread_step / cell_bytes).max(1))
        })
    }

    /// How many positions along an axis one block covers.
    fn block_span(&self, axis: usize) -> Polynomial {
        let is_beside_row = |polynomial: &Polynomial| {
            let symbols = polynomial.symbols();
            symbols.contains(&Symbol::Block(0)) && symbols.contains(&Symbol::Thread(1))
        };
        let steps_by_rows =
            axis == 0 && self.has_rows_along_x() && self.polynomials().any(is_beside_row);
        let thread_axis = if steps_by_rows { 1 } else { axis };
        let block_size = Polynomial::symbol(Symbol::BlockSize(thread_axis));
        let mut spans = self.polynomials().filter_map(|polynomial| {
            let by_block = polynomial.coefficient(Symbol::Block(axis));
            let by_thread = polynomial.coefficient(Symbol::Thread(thread_axis));
            let blocks = by_block.ratio_to(&by_thread.times(&block_size)?);
            let tile = by_block
                .ratio_to(&by_thread)
                .filter(|&tile| tile > 0)
                .map(Polynomial::constant);
            blocks
                .filter(|&blocks| blocks > 0)
                .map(|blocks| block_size.scaled(blocks))
                .or(tile)
        });
        let span = spans.next().or_else(|| self.groups_in_block(axis));
        span.unwrap_or_else(|| {
            let has_block =
                |polynomial: &Polynomial| polynomial.symbols().contains(&Symbol::Block(axis));
            // Each block has a row or an element to itself.
            if self.polynomials().any(has_block) {
                Polynomial::constant(1)
            } else {
                block_size.clone()
            }
        })
    }

    /// Where each warp has a row, as in `blockIdx.x * (blockDim.x / 32) + threadIdx.x / 32`, how many a block has.
    fn groups_in_block(&self, axis: usize) -> Option<Polynomial> {
        let facts = &self.facts;
        self.polynomials().find_map(|polynomial| {
            let mut quotients = facts.quotients(polynomial);
            let (group, ..) = quotients.find(|(_, dividend, _)| {
                facts.has_position(dividend) && !facts.has_block(dividend)
            })?;
            let by_block = polynomial.coefficient(Symbol::Block(axis));
            let mut counts = facts.quotients(&by_block).map(|(count, ..)| count);
            let count = counts
                .find(|&count| by_block.coefficient(count) == polynomial.coefficient(group))?;
            Some(Polynomial::symbol(count))
        })
    }
}
