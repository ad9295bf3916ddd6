//! Works out what each of a kernel's integers is for, from how the kernel uses it.

use super::names::{is_margin, size_axis};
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

    /// Whether it is the main input of some guard.
    pub(super) fn is_main(&self, input: SourceId) -> bool {
        self.guards.iter().any(|guard| guard.main == Some(input))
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
        if self.is_main(input) {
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

    /// Whether `input` is the divisor of a quotient in `size`, as `pool` is in `width / pool`.
    pub(super) fn divides(&self, input: SourceId, size: &Polynomial) -> bool {
        let mut quotients = self.facts.quotients(size);
        quotients.any(|(_, _, divisor)| self.facts.inputs(divisor).contains(&input))
    }

    /// Whether blocks have several rows of threads, while the grid runs only along x.
    pub fn has_rows_along_x(&self) -> bool {
        self.usage.thread_axes == 2 && !self.usage.asks_for_block[1]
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
