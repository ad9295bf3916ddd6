//! Works out what each of a kernel's integers is for, from how the kernel uses it.

use super::names::{counts_blocks, is_margin, is_row_pitch, is_step, size_axis};
use super::usage::KernelUsage;
use crate::lang::tree::{FunctionId, Program};
use crate::launch::symbolic::{
    Comparison, Derived, Facts, Polynomial, SourceId, SourceKind, Symbol,
};

/// All that a kernel's code says about its launch.
pub struct Reading {
    pub usage: KernelUsage,
    pub facts: Facts,
    pub guards: Vec<Guard>,
    /// By source.
    pub roles: Vec<Role>,
}

/// Work is done for each `position` below `size`.
pub struct Guard {
    pub position: Polynomial,
    pub size: Polynomial,
    /// How far short of `size` the position stops, as by 1 in `i + 1 < n`.
    pub slack: i64,
    /// The input that is chosen to make `size` fit the launch.
    pub main: Option<SourceId>,
    pub of_loop: Option<usize>,
    /// The code has no such test. An input's name says that it is the size.
    pub is_implied: bool,
}

/// The first that applies is an input's role.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Role {
    /// It says how far the threads reach, as in `i < n`.
    Extent,
    /// The count of a shift.
    Shift,
    /// It says how many laps a loop has, in all threads alike.
    LoopBound,
    /// It splits a position into two, as in `i / width`, or is one factor of an extent.
    Factor,
    /// It multiplies a position in an index, as in `row * pitch`.
    Stride,
    Divisor,
    /// It is added to an index.
    Offset,
    Other,
}

impl Reading {
    pub fn new(program: &Program, kernel: FunctionId) -> Reading {
        let facts = Facts::of(program, kernel);
        let guards = facts
            .comparisons
            .iter()
            .filter_map(|each| Guard::of(each, &facts));
        let mut reading = Reading {
            usage: KernelUsage::of(program, kernel),
            guards: guards.collect(),
            roles: Vec::new(),
            facts,
        };
        reading.choose_mains();
        reading.assign_roles();
        let parameters = program.functions[kernel].parameters.iter();
        let unused = parameters.filter(|&&id| !reading.usage.is_mentioned(id));
        let unused: Vec<SourceId> = unused
            .filter_map(|&id| reading.facts.source(&program.variables[id].name))
            .collect();
        for axis in 0..reading.usage.block_axes {
            reading.imply_guard(axis, &unused);
        }
        reading.assign_roles();
        reading
    }

    pub fn name(&self, source: SourceId) -> &str {
        &self.facts.sources[source].path
    }

    pub fn integers(&self) -> impl Iterator<Item = SourceId> {
        let sources = 0..self.facts.sources.len();
        sources.filter(|&id| self.facts.sources[id].kind == SourceKind::Integer)
    }

    pub fn buffers(&self) -> impl Iterator<Item = SourceId> {
        let sources = 0..self.facts.sources.len();
        sources.filter(|&id| matches!(self.facts.sources[id].kind, SourceKind::Buffer { .. }))
    }

    /// Whether an integer grows with the problem.
    pub fn is_size(&self, source: SourceId) -> bool {
        let has_size_role = matches!(
            self.roles[source],
            Role::Extent | Role::Factor | Role::Stride
        );
        self.facts.sources[source].kind == SourceKind::Integer
            && (has_size_role || size_axis(self.name(source)).is_some())
    }

    /// Whether a buffer's values decide addresses or the laps of loops.
    pub fn is_table(&self, buffer: SourceId) -> bool {
        let mut accesses = self.facts.accesses.iter();
        self.facts.loop_tests.has(buffer) || accesses.any(|access| access.address.has(buffer))
    }

    /// Whether a source decides where, or whether, any access is made.
    pub fn steers_accesses(&self, source: SourceId) -> bool {
        let mut accesses = self.facts.accesses.iter();
        accesses.any(|access| (access.address | access.control).has(source))
    }

    pub fn is_stride(&self, input: SourceId) -> bool {
        let mut accesses = self.facts.accesses.iter();
        accesses.any(|access| {
            let multiplied = access.offset.coefficient(Symbol::Input(input));
            !self.facts.varying_part(&multiplied).is_zero()
        })
    }

    /// The loops that all threads go round alike, and whose laps `input` decides.
    pub fn loops_bounded_by(&self, input: SourceId) -> impl Iterator<Item = &Guard> {
        self.guards.iter().filter(move |guard| {
            guard.of_loop.is_some()
                && !self.facts.has_position(&guard.position)
                && self.facts.inputs(&guard.size).contains(&input)
        })
    }

    /// The guards that say how many blocks are needed along an axis.
    pub fn guards_along(&self, axis: usize) -> impl Iterator<Item = &Guard> {
        self.guards
            .iter()
            .filter(move |guard| guard.axis(&self.facts) == Some(axis))
    }

    /// Whether a guard holds its axis to the size of another, although it has one of its own, as `min(y, width - 1)` does.
    pub fn is_crossed(&self, guard: &Guard) -> bool {
        let Some(axis) = guard.axis(&self.facts) else {
            return false;
        };
        let guards_another = |main| {
            (0..3).any(|other| {
                other != axis && self.guards_along(other).any(|each| each.main == main)
            })
        };
        guards_another(guard.main)
            && self
                .guards_along(axis)
                .any(|own| own.main.is_some() && !guards_another(own.main))
    }

    /// Every index, and every side of a comparison.
    pub fn polynomials(&self) -> impl Iterator<Item = &Polynomial> {
        let offsets = self.facts.accesses.iter().map(|access| &access.offset);
        offsets.chain(self.facts.comparisons.iter().map(|each| &each.margin))
    }

    /// An input that is a guard's whole size is its main one. In a product, that is one which has no other job.
    fn choose_mains(&mut self) {
        let mut order: Vec<usize> = (0..self.guards.len()).collect();
        order.retain(|&index| self.facts.has_position(&self.guards[index].position));
        order.sort_by_key(|&index| self.facts.inputs(&self.guards[index].size).len());
        for index in order {
            let guard = &self.guards[index];
            let mut inputs = self.facts.inputs(&guard.size);
            if inputs.len() > 1 {
                let is_taken = |input: &SourceId| {
                    let mut others = self.guards.iter();
                    others.any(|other| other.main == Some(*input) && other.size != guard.size)
                };
                inputs.retain(|input| !is_taken(input));
            }
            // In `x < width / pool`, only the width grows with the grid.
            inputs.retain(|&input| !self.divides(input, &guard.size));
            let has_no_job =
                |input: &SourceId| !self.splits_position(*input) && !self.is_stride(*input);
            self.guards[index].main = inputs.into_iter().max_by_key(has_no_job);
        }
    }

    fn splits_position(&self, input: SourceId) -> bool {
        self.facts.derived.iter().any(|derived| {
            matches!(derived, Derived::Quotient(dividend, divisor)
                if self.facts.has_position(dividend) && self.facts.inputs(divisor).contains(&input))
        })
    }

    fn assign_roles(&mut self) {
        self.roles = (0..self.facts.sources.len())
            .map(|id| self.role(id))
            .collect();
    }

    fn role(&self, input: SourceId) -> Role {
        let facts = &self.facts;
        let is_in = |polynomial: &Polynomial| facts.inputs(polynomial).contains(&input);
        let is_shift = |derived: &Derived| matches!(derived, Derived::PowerOfTwo(count) if count.symbols().contains(&Symbol::Input(input)));
        let is_divisor = |derived: &Derived| matches!(derived, Derived::Quotient(_, divisor) | Derived::Remainder(_, divisor) if is_in(divisor));
        if self.guards.iter().any(|guard| guard.main == Some(input)) {
            Role::Extent
        } else if facts.derived.iter().any(is_shift) {
            Role::Shift
        } else if self.loops_bounded_by(input).next().is_some() {
            Role::LoopBound
        } else if self.splits_position(input)
            || self
                .guards
                .iter()
                .any(|guard| is_in(&guard.size) && guard.main.is_some())
        {
            Role::Factor
        } else if self.is_stride(input) {
            Role::Stride
        } else if facts.derived.iter().any(is_divisor) {
            Role::Divisor
        } else if facts.accesses.iter().any(|access| is_in(&access.offset)) {
            Role::Offset
        } else {
            Role::Other
        }
    }

    /// An axis that the code does not guard may still have a size among the parameters.
    fn imply_guard(&mut self, axis: usize, unused: &[SourceId]) {
        if self.guards_along(axis).next().is_some() {
            return;
        }
        if let Some(guard) = self.guard_of_written_rows(axis) {
            self.guards.push(guard);
            return;
        }
        // Whatever it is called, a number that the kernel never uses may be the size that its guard was to test.
        let is_free = |id: &SourceId| {
            unused.contains(id)
                && !counts_blocks(self.name(*id))
                && self.guards.iter().all(|guard| guard.main != Some(*id))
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
        self.guards.extend(position.map(|position| Guard {
            position,
            size: Polynomial::symbol(Symbol::Input(input)),
            slack: 0,
            main: Some(input),
            of_loop: None,
            is_implied: true,
        }));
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
        let is_taken = self.guards.iter().any(|guard| guard.main == Some(main));
        if is_taken || is_row_pitch(self.name(main)) || is_step(self.name(main)) {
            return None;
        }
        Some(Guard {
            position: self
                .block_span(axis)
                .times(&Polynomial::symbol(Symbol::Block(axis)))?,
            size,
            slack: 0,
            main: Some(main),
            of_loop: None,
            is_implied: true,
        })
    }

    /// Whether `input` is the divisor of a quotient in `size`, as `pool` is in `width / pool`.
    fn divides(&self, input: SourceId, size: &Polynomial) -> bool {
        let mut quotients = self.facts.quotients(size);
        quotients.any(|(_, _, divisor)| self.facts.inputs(divisor).contains(&input))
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
        let is_free = |id: &SourceId| self.guards.iter().all(|guard| guard.main != Some(*id));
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

    /// Whether blocks have several rows of threads, while the grid runs only along x.
    pub fn has_rows_along_x(&self) -> bool {
        self.usage.thread_axes == 2 && !self.usage.asks_for_block[1]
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

    /// How many positions along an axis one block covers.
    pub fn block_span(&self, axis: usize) -> Polynomial {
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
}

impl Guard {
    /// `None` unless it compares a position or a lap with something that inputs decide.
    fn of(comparison: &Comparison, facts: &Facts) -> Option<Guard> {
        let varying = facts.varying_part(&comparison.margin);
        if facts.is_opaque(&varying) {
            return None;
        }
        let rank = |product: &[Symbol]| {
            let term = Polynomial::from_iter([(product.to_vec(), 1)]);
            let is_own_lap = comparison
                .of_loop
                .is_some_and(|lap| product.contains(&Symbol::Lap(lap)));
            (
                is_own_lap,
                facts.has_block(&term),
                facts.has_position(&term),
            )
        };
        let (_, leading) = varying.terms().max_by_key(|(product, _)| rank(product))?;
        let is_upper_bound = leading < 0;
        let sign = if is_upper_bound { 1 } else { -1 };

        let bound = facts.uniform_part(&comparison.margin).scaled(sign);
        // `i < n % 4` picks the few threads for a tail, and says nothing of the grid.
        let is_remainder = |symbol| matches!(symbol, Symbol::Derived(id) if matches!(facts.derived[id], Derived::Remainder(..)));
        if bound
            .terms()
            .all(|(product, _)| product.iter().copied().any(is_remainder))
        {
            return None;
        }
        let terms_that = |test: &dyn Fn(&str) -> bool| {
            bound.filter(|product, coefficient| {
                let inputs = facts.inputs(&Polynomial::from_iter([(product.to_vec(), 1)]));
                coefficient > 0 && inputs.iter().any(|&id| test(&facts.sources[id].path))
            })
        };
        let mut size = terms_that(&|name| size_axis(name).is_some());
        // `if (i >= n)` may lead to the work for the threads outside, but only a name tells it from `i >= first`.
        if size.is_zero() && is_upper_bound {
            size = terms_that(&|name| !is_margin(name));
        }
        (!size.is_zero()).then(|| Guard {
            position: varying.scaled(-sign),
            size,
            slack: if is_upper_bound {
                (-bound.constant_term()).max(0)
            } else {
                0
            },
            main: None,
            of_loop: comparison.of_loop,
            is_implied: false,
        })
    }

    /// The last axis of the grid that its position runs along.
    pub fn axis(&self, facts: &Facts) -> Option<usize> {
        let symbols = facts.all_symbols(&self.position);
        (0..3).rfind(|&axis| symbols.contains(&Symbol::Block(axis)))
    }
}
