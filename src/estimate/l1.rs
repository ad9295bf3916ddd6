//! Plays one block's accesses through its share of L1, with its warps taking turns.

use rustc_hash::FxHashMap;

use super::compiler::{Code, Role};
use super::pattern::{LINE_BYTES, Memory, Pattern, Words};
use super::record::{Access, BlockRecord};

/// A warp issues about this many accesses before it must wait.
const ACCESSES_IN_TURN: usize = 8;

/// The lines that one block can keep in each cache, beside the other resident blocks.
#[derive(Clone, Copy)]
pub struct CacheShares {
    pub l1_lines: u32,
    pub l2_lines: u32,
}

impl CacheShares {
    pub fn of_bytes(l1_bytes: f64, l2_bytes: f64) -> CacheShares {
        CacheShares {
            l1_lines: (l1_bytes / LINE_BYTES as f64) as u32,
            l2_lines: (l2_bytes / LINE_BYTES as f64) as u32,
        }
    }
}

/// What became of one access.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Outcome {
    /// The lines of which L1 lacked some sectors, and those sectors.
    pub missed_lines: u8,
    pub missed_sectors: u8,
    /// The bursts that the block had never read, or for a store never written.
    pub new_bursts: u8,
    /// Those that it had used so long ago that L2 may have lost them.
    pub stale_bursts: u8,
    /// It hit a line that is still on its way for another warp, so it waits as long as a miss.
    pub hit_in_flight: bool,
}

/// What a block has done with one line.
#[derive(Clone, Copy, Default)]
pub struct Line {
    pub read: Words,
    pub written: Words,
    /// The sectors that L1 holds, if the line has not been evicted.
    present: u8,
    /// How many lines had been brought in when this one was last used.
    last_use: u32,
    /// The place of the access that last missed it. Other warps come to that place at about the same time.
    last_miss: u32,
}

pub struct CachedBlock {
    /// For each access of each warp.
    pub outcomes: Vec<Vec<Outcome>>,
    /// Every line that the block touched.
    pub footprint: FxHashMap<u64, Line>,
}

struct Cache {
    shares: CacheShares,
    lines: FxHashMap<u64, Line>,
    /// A line is evicted once as many others as there is room for have been brought in since its last use.
    fills: u32,
    /// Numbers the current access among those of its warp, from 1.
    place: u32,
}

pub fn simulate(record: &BlockRecord, code: &Code, shares: CacheShares) -> CachedBlock {
    let mut cache = Cache {
        shares,
        lines: FxHashMap::default(),
        fills: 0,
        place: 0,
    };
    let mut outcomes = vec![Vec::new(); record.warps.len()];
    let phases = record.warps.first().map_or(0, |warp| warp.phase_ends.len());
    for phase in 0..phases {
        let mut has_moved = true;
        while std::mem::take(&mut has_moved) {
            for (warp, outcomes) in record.warps.iter().zip(&mut outcomes) {
                let (_, phase_end) = warp.phase_ends[phase];
                let turn = outcomes.len()..phase_end.min(outcomes.len() + ACCESSES_IN_TURN);
                has_moved |= !turn.is_empty();
                for access in &warp.accesses[turn] {
                    cache.place = outcomes.len() as u32 + 1;
                    let role = code.instructions[access.instruction as usize].role;
                    outcomes.push(match access.pattern {
                        Some(pattern) => {
                            cache.serve(access, &record.patterns[pattern as usize], role)
                        }
                        None => Outcome::default(),
                    });
                }
            }
        }
    }
    CachedBlock {
        outcomes,
        footprint: cache.lines,
    }
}

impl Cache {
    fn serve(&mut self, access: &Access, pattern: &Pattern, role: Role) -> Outcome {
        let is_load = matches!(role, Role::Load(_));
        let is_store = matches!(role, Role::Store(_));
        let mut outcome = Outcome::default();
        for request in &pattern.lines {
            let line = self
                .lines
                .entry(access.line.wrapping_add_signed(request.distance))
                .or_default();
            let age = self.fills - line.last_use;
            if age > self.shares.l1_lines {
                line.present = 0;
            }
            self.fills += u32::from(line.present == 0);
            line.last_use = self.fills;

            let missing = request.words.sectors() & !line.present;
            if missing != 0 {
                outcome.missed_lines += 1;
                outcome.missed_sectors += missing.count_ones() as u8;
                line.last_miss = self.place;
            } else if line.last_miss == self.place {
                outcome.hit_in_flight = true;
            }
            // A store goes on to L2 and leaves a copy. An atomic is done in L2 and leaves none.
            if is_load || is_store {
                line.present |= missing;
            }
            if pattern.memory == Memory::Local {
                continue;
            }

            let known = if is_store { line.written } else { line.read };
            let bursts = request.words.bursts();
            outcome.new_bursts += (bursts & !known.bursts()).count_ones() as u8;
            if age > self.shares.l2_lines {
                outcome.stale_bursts += (bursts & known.bursts()).count_ones() as u8;
            }
            if !is_store {
                line.read.0 |= request.words.0;
            }
            if !is_load {
                line.written.0 |= request.words.0;
            }
        }
        outcome
    }
}
