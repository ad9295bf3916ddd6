//! The launches that are as plausible as a guessed one, and harder on the kernel.

use super::assumptions::{Assumptions, Data};
use super::condition::Condition;
use super::inference::Inference;
use super::lengths::nominal_rows;
use super::names::size_axis;
use super::reading::{Guard, Role};
use crate::launch::symbolic::{Influence, Polynomial, SourceId, Symbol};
use crate::trace::Kind;

/// A ragged size is this much less than one that fills its blocks.
const SHORTFALL: i64 = 3;
/// A size that stands in for the host's is at most this many blocks long.
const MAX_HOST_BLOCKS: i64 = 2;
const MAX_RAGGED_SIZES: usize = 3;
pub(super) const MAX_SUSPECTS: usize = 4;

pub struct Variation {
    /// What this launch has that the first lacks, or for a simpler launch the other way round.
    pub condition: Condition,
    pub assumptions: Assumptions,
    /// The kernel seems written on the understanding that the condition never holds.
    pub is_ruled_out: bool,
    /// For a size in place of the host's: the like launch without the condition, which must be without the fault.
    pub control: Option<Assumptions>,
    /// The kernel guards the size that is changed, so it is meant to cover all of it.
    pub should_cover: bool,
    /// A fault of any other kind more likely shows that the kernel is not meant for such a launch.
    pub only_kind: Option<Kind>,
}

impl Variation {
    pub(super) fn new(condition: Condition, assumptions: Assumptions) -> Variation {
        Variation {
            condition,
            assumptions,
            is_ruled_out: false,
            control: None,
            should_cover: false,
            only_kind: None,
        }
    }
}

/// Each `base` is what this launch was guessed from.
impl Inference {
    /// Launches that may show a fault which this one hides. `end_of` gives how many bytes of a buffer it used.
    pub fn harder_launches(
        &self,
        base: &Assumptions,
        end_of: impl Fn(&str) -> u64,
    ) -> Vec<Variation> {
        let mut exact = base.clone();
        let mut overruns = false;
        for id in self
            .reading
            .buffers()
            .filter(|&id| self.guessed_lengths.has(id))
        {
            let name = self.reading.name(id);
            if nominal_rows(&self.reading, id, &self.valuation()).is_some() {
                exact.exact_buffers.insert(name.into());
            } else if let Some(length) = self
                .nominal_length(id)
                .filter(|length| end_of(name) <= length.unguarded_bytes)
            {
                exact.exact_buffers.insert(name.into());
                overruns |= end_of(name) > length.bytes;
            }
        }
        let mut variations = Vec::new();
        if overruns {
            variations.push(Variation::new(Condition::ExactLengths, exact.clone()));
            // Every other size would show the same fault, and nothing after it.
            exact.exact_buffers.clear();
        }
        for size in self.sizes() {
            exact
                .numbers
                .extend(self.numbers[size].map(|value| (self.reading.name(size).into(), value)));
        }
        if self.is_scaled_down {
            variations.insert(
                0,
                Variation::new(
                    Condition::HostInSmall,
                    Assumptions {
                        numbers: exact.numbers.clone(),
                        ..base.clone()
                    },
                ),
            );
        }
        // One ragged size also differs from the others, so it would be blamed for what that shows.
        variations.extend(self.not_square(&exact));
        variations.extend(self.ragged(&exact).into_iter().take(MAX_RAGGED_SIZES));
        variations.extend(self.beyond_one_block(&exact));
        variations.extend(self.several_laps(&exact));
        variations.extend(self.within_one_tile(base));
        variations.extend(self.other_data(base));
        variations.extend(self.other_offsets(base));
        variations
    }

    /// The same launch with unsorted numbers in each buffer that steers no access.
    pub fn with_unsorted_values(&self, base: &Assumptions) -> Assumptions {
        let mut assumptions = base.clone();
        for id in self.reading.buffers() {
            if self.guessed.has(id) && !self.reading.steers_accesses(id) {
                let name = self.reading.name(id).into();
                assumptions.data.insert(name, Data::Unsorted);
            }
        }
        assumptions
    }

    pub(super) fn measures_grid(&self, input: SourceId) -> bool {
        let mut guards = self.reading.guards.iter();
        guards.any(|guard| guard.main == Some(input) && guard.axis(&self.reading.facts).is_some())
    }

    /// The guessed inputs that give the size of the problem.
    fn sizes(&self) -> impl Iterator<Item = SourceId> {
        self.sizes_among(self.guessed)
    }

    fn sizes_among(&self, sources: Influence) -> impl Iterator<Item = SourceId> {
        self.reading.integers().filter(move |&id| {
            let is_named_so = size_axis(self.reading.name(id)).is_some();
            let is_size = match self.reading.roles[id] {
                Role::Extent => true,
                Role::LoopBound | Role::Factor => is_named_so,
                _ => false,
            };
            is_size && sources.has(id)
        })
    }

    fn ragged(&self, exact: &Assumptions) -> Vec<Variation> {
        let reading = &self.reading;
        let valuation = self.valuation();
        let mut variations = Vec::new();
        for size in self.sizes_among(self.guessed | self.from_host) {
            let guards = reading
                .guards
                .iter()
                .filter(|guard| guard.main == Some(size));
            let steps = guards
                .chain(reading.loops_bounded_by(size))
                .filter_map(|guard| {
                    let step = valuation.dominant(&guard.position)?;
                    let value = self.numbers[size]?;
                    // The size may be divided before it is compared, as in `t < n / 16`.
                    let per_unit = (value / valuation.value(&guard.size)?.max(1)).max(1);
                    Some(match (step.symbol, guard.axis(&reading.facts)) {
                        (Symbol::Thread(_), _) => step.span,
                        // A quotient such as `i / 32` takes several values in each block.
                        (Symbol::Derived(_), Some(axis)) => {
                            step.span / i64::from(self.shape.grid.0[axis])
                        }
                        _ => step.step.saturating_mul(per_unit),
                    })
                });
            let Some((value, multiple)) = self.numbers[size].zip(steps.max()) else {
                continue;
            };
            // A host that rounds its grid up means to allow other sizes. One that is fewer blocks long shows if it does.
            let is_hosts = self.from_host.has(size);
            let whole = if is_hosts {
                (value / multiple.max(1) - 1).min(MAX_HOST_BLOCKS) * multiple
            } else {
                value
            };
            let shortfall = if multiple > SHORTFALL { SHORTFALL } else { 1 };
            if multiple < 2 || whole <= shortfall + 1 || (is_hosts && value % multiple != 0) {
                continue;
            }
            let name = reading.name(size).to_string();
            let with_size = |value| {
                let mut assumptions = exact.clone();
                assumptions.numbers.insert(name.clone(), value);
                assumptions
            };
            let mut guards = reading.guards.iter();
            variations.push(Variation {
                assumptions: with_size(whole - shortfall),
                only_kind: None,
                control: is_hosts.then(|| with_size(whole)),
                should_cover: !is_hosts
                    && guards.any(|guard| guard.main == Some(size) && !guard.is_implied),
                is_ruled_out: self.is_written_for_whole_tiles(),
                condition: Condition::Ragged {
                    size: name,
                    multiple,
                },
            });
        }
        variations
    }

    /// Threads that work apart, and are held to a size by their place in the block alone, may have forgotten the block.
    fn beyond_one_block(&self, exact: &Assumptions) -> Option<Variation> {
        let reading = &self.reading;
        if !self.is_grid_free || !self.is_block_guessed || reading.usage.cooperates {
            return None;
        }
        let mut guards = reading.guards.iter();
        let (axis, size) = guards.find_map(|guard| {
            let axis =
                (0..3).find(|&axis| guard.position == Polynomial::symbol(Symbol::Thread(axis)))?;
            let size = guard
                .main
                .filter(|&size| size_axis(reading.name(size)).is_some())?;
            (!reading.usage.asks_for_block[axis]).then_some((axis, size))
        })?;
        let name = reading.name(size).to_string();
        let mut grid = self.shape.grid;
        grid.0[axis] = 2;
        let mut assumptions = exact.clone();
        assumptions.grid = Some(grid);
        assumptions
            .numbers
            .insert(name.clone(), 2 * i64::from(self.shape.block.0[axis]));
        Some(Variation {
            should_cover: true,
            ..Variation::new(Condition::BeyondOneBlock(name), assumptions)
        })
    }

    /// A loop that strides over the grid goes round only once in a grid that covers its size.
    fn several_laps(&self, exact: &Assumptions) -> Option<Variation> {
        let strides_over_grid = |guard: &Guard| {
            guard.of_loop.is_some() && guard.position.symbols().contains(&Symbol::GridSize(0))
        };
        let mut grid = self.shape.grid;
        if !self.is_grid_free
            || grid.0[0] == 1
            || !self.reading.guards.iter().any(strides_over_grid)
        {
            return None;
        }
        grid.0[0] = 1;
        let assumptions = Assumptions {
            grid: Some(grid),
            ..exact.clone()
        };
        Some(Variation::new(Condition::SeveralLaps, assumptions))
    }

    /// A cell of a tile that a guard leaves unset still has its last lap's value, unless there is only one lap.
    fn within_one_tile(&self, base: &Assumptions) -> Option<Variation> {
        let side = i64::from(self.shape.block.0[0]);
        let names: Vec<String> = self
            .sizes()
            .map(|id| self.reading.name(id).into())
            .collect();
        if self.reading.usage.tile.is_empty()
            || names.is_empty()
            || side <= 2 * SHORTFALL
            || self.is_written_for_whole_tiles()
        {
            return None;
        }
        let mut assumptions = base.clone();
        assumptions
            .numbers
            .extend(names.iter().map(|name| (name.clone(), side - SHORTFALL)));
        Some(Variation {
            only_kind: Some(Kind::Uninitialized),
            ..Variation::new(Condition::Below { sizes: names, side }, assumptions)
        })
    }

    /// A kernel in two dimensions that works in tiles of its own, and has no guard at all, did not just forget one.
    fn is_written_for_whole_tiles(&self) -> bool {
        let reading = &self.reading;
        let facts = &reading.facts;
        let has_own_tile = reading.guards.iter().any(|guard| {
            guard.axis(facts).is_some_and(|axis| {
                guard.position.coefficient(Symbol::Block(axis))
                    != Polynomial::symbol(Symbol::BlockSize(axis))
            })
        });
        self.shape.rank() > 1 && has_own_tile && !self.has_guard()
    }

    /// Two launches, in which each pair of sizes differs one way round and then the other.
    fn not_square(&self, exact: &Assumptions) -> Vec<Variation> {
        const HALVES: [[i64; 3]; 2] = [[2, 3, 4], [4, 3, 2]];
        let sizes: Vec<SourceId> = self.sizes().take(3).collect();
        if sizes.len() < 2 || !self.grid_follows_sizes {
            return Vec::new();
        }
        let names: Vec<String> = sizes
            .iter()
            .map(|&id| self.reading.name(id).into())
            .collect();
        let scaled = |halves: [i64; 3]| {
            let mut assumptions = exact.clone();
            for ((&id, name), halves) in sizes.iter().zip(&names).zip(halves) {
                // A guessed size is two blocks or two laps long, so half of it is whole.
                let value = self.numbers[id].unwrap_or(1);
                let scaled = if self.measures_grid(id) {
                    value * halves / 2
                } else {
                    value * (halves - 1)
                };
                assumptions.numbers.insert(name.clone(), scaled);
            }
            Variation::new(Condition::NotSquare(names.clone()), assumptions)
        };
        HALVES.map(scaled).into()
    }

    fn other_data(&self, base: &Assumptions) -> Vec<Variation> {
        let reading = &self.reading;
        let facts = &reading.facts;
        let is_open =
            |id: &SourceId| self.guessed.has(*id) && !base.data.contains_key(reading.name(*id));
        let with_data = |buffers: &[String], data| {
            let mut assumptions = base.clone();
            assumptions
                .data
                .extend(buffers.iter().map(|name| (name.clone(), data)));
            assumptions
        };
        let mut variations = Vec::new();
        let decides = |id: &SourceId| {
            !reading.is_table(*id) && facts.decisions.iter().any(|each| each.influence.has(*id))
        };
        let deciding = reading.buffers().filter(is_open).filter(decides);
        let deciding: Vec<String> = deciding.map(|id| reading.name(id).into()).collect();
        if !deciding.is_empty() {
            let assumptions = with_data(&deciding, Data::Unsorted);
            variations.push(Variation::new(Condition::Unsorted(deciding), assumptions));
        }

        // With `iota` each thread has a bin of its own, which hides a missing barrier between clearing and counting.
        let is_bin_table = |id: &SourceId| {
            let mut atomics = facts
                .accesses
                .iter()
                .filter(|access| !access.is_read() && !access.is_write());
            atomics.any(|atomic| {
                atomic.address.has(*id)
                    && facts
                        .accesses
                        .iter()
                        .any(|other| other.memory == atomic.memory && other.kind != atomic.kind)
            })
        };
        if let Some(table) = reading.buffers().filter(is_open).find(is_bin_table) {
            let names = vec![reading.name(table).to_string()];
            let assumptions = with_data(&names, Data::Small);
            variations.push(Variation::new(Condition::Unsorted(names), assumptions));
        }

        // A table that says where to write is a permutation, but one that says what to add to is not.
        let mut updated_by = Influence::default();
        for write in facts.accesses.iter().filter(|access| access.is_write()) {
            let mut reads = facts.accesses.iter().filter(|access| access.is_read());
            if reads.any(|read| read.memory == write.memory && read.offset == write.offset) {
                updated_by |= write.address;
            }
        }
        for table in reading
            .buffers()
            .filter(is_open)
            .filter(|&id| updated_by.has(id) && !facts.loop_tests.has(id))
        {
            let name = reading.name(table).to_string();
            let assumptions = with_data(std::slice::from_ref(&name), Data::Small);
            variations.push(Variation::new(Condition::Repeats(name), assumptions));
        }
        variations
    }

    /// An offset of 0 hides the race between threads that read and write one buffer that far apart.
    fn other_offsets(&self, base: &Assumptions) -> Vec<Variation> {
        let reading = &self.reading;
        let parts_accesses = |input: SourceId| {
            reading.buffers().any(|buffer| {
                let accesses = || reading.facts.accesses_to(buffer);
                let step = |offset: &Polynomial| offset.coefficient(Symbol::Input(input));
                let mut writes = accesses().filter(|access| access.is_write());
                writes
                    .any(|write| accesses().any(|other| step(&other.offset) != step(&write.offset)))
            })
        };
        let offsets = reading.integers().filter(|&id| {
            reading.roles[id] == Role::Offset
                && self.guessed.has(id)
                && self.numbers[id] == Some(0)
                && parts_accesses(id)
        });
        let with_one = |id| {
            let name = reading.name(id).to_string();
            let mut assumptions = base.clone();
            assumptions.numbers.insert(name.clone(), 1);
            Variation::new(Condition::Is { name, value: 1 }, assumptions)
        };
        offsets.take(MAX_SUSPECTS).map(with_one).collect()
    }
}
