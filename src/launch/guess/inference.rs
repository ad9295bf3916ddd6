//! What was guessed about one launch, and how much of a fault's blame those guesses may bear.

use super::lengths::{NominalLength, nominal_length};
use super::numbers::Numbers;
use super::reading::{Reading, Role};
use crate::arch::Shape;
use crate::lang::tree::Program;
use crate::launch::symbolic::{
    Access, Influence, Memory, Polynomial, SourceId, SourceKind, Symbol, Valuation,
};
use crate::source::Sources;
use crate::trace::Kind;

pub struct Inference {
    pub(in crate::launch) reading: Reading,
    pub(in crate::launch) shape: Shape,
    pub(in crate::launch) numbers: Numbers,
    /// The numbers and the data that neither the user nor the host gives.
    pub(in crate::launch) guessed: Influence,
    /// The numbers and the data that the host gives, with its grid.
    pub(in crate::launch) from_host: Influence,
    /// The buffers whose lengths they do not give.
    pub(in crate::launch) guessed_lengths: Influence,
    pub(in crate::launch) is_block_guessed: bool,
    /// Whether the grid follows the sizes, by a guess or by the host's formula.
    pub(in crate::launch) grid_follows_sizes: bool,
    /// Whether nothing speaks against a single block.
    pub(in crate::launch) is_grid_free: bool,
    /// The host has a launch, but its grid is not used.
    pub(in crate::launch) is_scaled_down: bool,
    pub(in crate::launch) max_threads: Option<u32>,
}

/// Where a fault is, in the terms that the kernel's source has.
pub struct FaultSite<'a> {
    pub kind: Kind,
    pub lines: &'a [u32],
    /// The name of the buffer or the array that it is in.
    pub allocation: Option<&'a str>,
    /// Whether that is one whose length no launch can change, or is in shared memory.
    pub is_in_array: bool,
    pub program: &'a Program,
    pub sources: &'a Sources,
}

/// The guesses that a fault depends on.
#[derive(Clone, Default)]
pub struct Suspects {
    pub(super) sources: Vec<SourceId>,
    /// The names of those that the kernel's code does not pin down.
    pub doubts: Vec<String>,
    /// An address that could not be followed is involved.
    pub is_obscure: bool,
}

/// What the code says about the threads that write a buffer.
#[derive(Clone, Copy, Default)]
pub struct OutputReading {
    /// The bytes that the sizes give it.
    pub nominal_bytes: Option<u64>,
    /// Some write goes to a place that its thread's position gives, whatever the data.
    pub is_written_by_position: bool,
    /// One of those tells blocks apart.
    pub spans_grid: bool,
    /// In one of those, neighbouring threads write neighbouring places.
    pub is_dense: bool,
    /// One of those is moved by a number that the caller chooses, as a column is in `m[row * n + t]`.
    pub is_placed_by_caller: bool,
    /// Each of those is under a test of the position against a constant, as in `i > 0`.
    pub has_position_test: bool,
}

impl Inference {
    pub(super) fn valuation(&self) -> Valuation<'_> {
        Valuation::new(&self.reading.facts, self.shape, self.numbers.clone())
    }

    pub(super) fn nominal_length(&self, buffer: SourceId) -> Option<NominalLength> {
        nominal_length(&self.reading, Memory::Argument(buffer), &self.valuation())
    }

    pub fn output(&self, buffer: &str) -> OutputReading {
        let facts = &self.reading.facts;
        let Some(id) = facts.source(buffer) else {
            return OutputReading::default();
        };
        let data: Influence = self.reading.buffers().collect();
        let is_by_position = |access: &&Access| {
            access.is_write()
                && facts.has_position(&access.offset)
                && !(access.address | access.control).overlaps(data)
        };
        let writes = || facts.accesses_to(id).filter(is_by_position);
        let is_dense = |access: &Access| {
            access.offset.coefficient(Symbol::Thread(0)).as_constant() == Some(access.bytes as i64)
        };
        let has_offset = |access: &Access| {
            let inputs = facts.inputs(&access.offset);
            inputs
                .iter()
                .any(|&input| self.reading.roles[input] == Role::Offset)
        };
        OutputReading {
            nominal_bytes: self.nominal_length(id).map(|length| length.bytes),
            is_written_by_position: writes().next().is_some(),
            spans_grid: writes().any(|access| facts.has_block(&access.offset)),
            is_dense: writes().any(is_dense),
            is_placed_by_caller: writes().any(has_offset),
            has_position_test: writes()
                .all(|access| access.control.overlaps(Influence::POSITION_TEST)),
        }
    }

    /// Whether a thread reads some buffer at its neighbours' places too, as a stencil does.
    pub fn reads_neighbours(&self) -> bool {
        let facts = &self.reading.facts;
        let reads = || {
            facts
                .accesses
                .iter()
                .filter(|access| access.is_read() && facts.has_position(&access.offset))
        };
        let is_beside = |a: &Access, b: &Access| {
            a.memory == b.memory
                && a.offset != b.offset
                && facts.varying_part(&a.offset.minus(&b.offset)).is_zero()
        };
        let is_window = |access: &Access| {
            let symbols = access.offset.symbols().into_iter();
            let mut laps = symbols.filter(|symbol| matches!(symbol, Symbol::Lap(_)));
            laps.any(|lap| {
                access.offset.coefficient(lap) == access.offset.coefficient(Symbol::Thread(0))
            })
        };
        reads().any(|a| is_window(a) || reads().any(|b| is_beside(a, b)))
    }

    /// The most times that a thread runs the body of a loop, if every loop counts towards a known end.
    pub fn most_laps(&self) -> Option<u64> {
        let valuation = self.valuation();
        // A loop comes after the one that it is in.
        let mut laps_in_all: Vec<u64> = Vec::new();
        for (id, bound) in self.reading.facts.loops.iter().enumerate() {
            let bound = bound.as_ref()?;
            if valuation.range(&bound.step)?.low <= 0 {
                return None;
            }
            let last_lap = valuation.range(&Polynomial::symbol(Symbol::Lap(id)))?.high;
            let entries = bound.outer.map_or(1, |outer| laps_in_all[outer]);
            laps_in_all.push(entries.saturating_mul(last_lap.unsigned_abs() + 1));
        }
        laps_in_all.into_iter().max()
    }

    pub fn is_block_guessed(&self) -> bool {
        self.is_block_guessed
    }

    pub fn grid_follows_sizes(&self) -> bool {
        self.grid_follows_sizes
    }

    /// Whether the code tests a thread's position against some size.
    pub fn has_guard(&self) -> bool {
        let mut guards = self.reading.guards.iter();
        guards.any(|guard| !guard.is_implied && self.reading.facts.has_position(&guard.position))
    }

    /// Whether the kernel is told of a size of so many, and its threads are held to that.
    pub fn has_extent(&self, length: u64) -> bool {
        let mut extents = self
            .reading
            .integers()
            .filter(|&id| self.reading.roles[id] == Role::Extent);
        extents.any(|id| self.numbers[id] == Some(length as i64))
    }

    /// A table through which the kernel both reads its input and writes its output.
    pub fn table_of_work(&self) -> Option<&str> {
        let reading = &self.reading;
        let table = reading.buffers().find(|&id| {
            let led = || {
                reading
                    .facts
                    .accesses
                    .iter()
                    .filter(|access| access.address.has(id))
            };
            let mut writes = led().filter(|access| access.is_write());
            writes.any(|write| led().any(|read| read.memory != write.memory))
        });
        table.map(|id| reading.name(id))
    }

    /// The names of the buffers that atomics update.
    pub fn atomic_targets(&self) -> impl Iterator<Item = &str> {
        let is_target = |&id: &SourceId| {
            self.reading
                .facts
                .accesses_to(id)
                .any(|access| !access.is_read() && !access.is_write())
        };
        self.reading
            .buffers()
            .filter(is_target)
            .map(|id| self.reading.name(id))
    }

    /// Every guess that steers an access, for a launch that failed in a way that has no site.
    pub fn all_suspects(&self) -> Suspects {
        let accesses = self.reading.facts.accesses.iter();
        let influence = accesses.fold(Influence::default(), |all, access| {
            all | access.address | access.control
        });
        self.among_guesses(influence, Kind::OutOfBounds)
    }

    pub fn suspects(&self, site: &FaultSite) -> Suspects {
        let facts = &self.reading.facts;
        let is_on_lines =
            |span| !site.sources.is_built_in(span) && site.lines.contains(&site.sources.line(span));
        let data: Influence = self.reading.buffers().collect();
        let mut influence = Influence::default();
        let mut is_obscure = false;
        let mut lap_bounds = Influence::default();
        match site.kind {
            Kind::Race | Kind::OutOfBounds | Kind::Misaligned | Kind::Uninitialized
                if site.allocation.is_some() || site.kind == Kind::OutOfBounds =>
            {
                let is_in_allocation = |access: &&Access| match access.memory {
                    Some(Memory::Argument(id) | Memory::Row(id)) => {
                        Some(self.reading.name(id)) == site.allocation
                    }
                    Some(Memory::Variable(id)) => {
                        Some(&*site.program.variables[id].name) == site.allocation
                    }
                    None => false,
                };
                let mut involved: Vec<&Access> =
                    facts.accesses.iter().filter(is_in_allocation).collect();
                // Whichever write is missing, it is not at the lines of an undefined value.
                if site.kind != Kind::Uninitialized
                    && involved.iter().any(|access| is_on_lines(access.span))
                {
                    involved.retain(|access| is_on_lines(access.span));
                }
                is_obscure = involved.is_empty();
                for access in involved {
                    influence |= access.address;
                    if site.kind == Kind::Misaligned {
                        continue;
                    }
                    lap_bounds |= self.bounds_of_laps(access);
                    // Data decides only whether two threads meet in a tile on this run, and not whether they can.
                    let counts_data = site.kind != Kind::Race || !site.is_in_array;
                    influence |= if counts_data {
                        access.control
                    } else {
                        access.control.without(data)
                    };
                }
            }
            Kind::Uninitialized => {
                for decision in &facts.decisions {
                    influence |= decision.influence.without(data);
                }
            }
            _ => {
                for decision in facts
                    .decisions
                    .iter()
                    .filter(|decision| is_on_lines(decision.span))
                {
                    influence |= decision.influence;
                }
            }
        }
        let mut suspects = self.among_guesses(influence, site.kind);
        suspects.is_obscure = is_obscure;
        // An array of a fixed length says that the loop over it is no longer than that.
        if site.is_in_array && site.kind == Kind::OutOfBounds {
            let bounds = suspects
                .sources
                .iter()
                .filter(|&&id| lap_bounds.has(id) && self.is_pinned_down(id));
            suspects
                .doubts
                .extend(bounds.map(|&id| self.reading.name(id).to_string()));
        }
        suspects
    }

    /// The inputs that say how far the loops go whose counters are in an access's index.
    fn bounds_of_laps(&self, access: &Access) -> Influence {
        let symbols = access.offset.symbols();
        let is_in_index = |lap| symbols.contains(&Symbol::Lap(lap));
        let bounds_a_lap = |&id: &SourceId| {
            self.reading
                .loops_bounded_by(id)
                .any(|guard| guard.of_loop.is_some_and(is_in_index))
        };
        self.reading.integers().filter(bounds_a_lap).collect()
    }

    fn among_guesses(&self, influence: Influence, kind: Kind) -> Suspects {
        let reading = &self.reading;
        let mut sources: Vec<SourceId> = (0..reading.facts.sources.len()).collect();
        sources.retain(|&id| influence.has(id) && self.guessed.has(id));
        // A kernel may ask anything of its sizes, and say so with an assertion, a wait or a wide load.
        let states_a_demand = matches!(
            kind,
            Kind::Assert | Kind::Deadlock | Kind::StepLimit | Kind::DivideByZero | Kind::Misaligned
        );
        let is_doubtful = |&&id: &&SourceId| states_a_demand || !self.is_pinned_down(id);
        let doubts = sources
            .iter()
            .filter(is_doubtful)
            .map(|&id| reading.name(id).into());
        Suspects {
            doubts: doubts.collect(),
            sources,
            is_obscure: false,
        }
    }

    /// Whether the code shows what the source is for well enough that the guess for it is a fair one.
    pub(super) fn is_pinned_down(&self, source: SourceId) -> bool {
        self.reading.facts.sources[source].kind == SourceKind::Integer
            && matches!(
                self.reading.roles[source],
                Role::Extent | Role::LoopBound | Role::Stride
            )
    }
}
