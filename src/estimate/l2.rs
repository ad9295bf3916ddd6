//! Works out what blocks leave in the caches for each other, and so what reaches DRAM.
//!
//! A grid is like three nested loops. Running a block beside its neighbours along each axis shows how much of each buffer
//! they have in common, and that is a hit if what was brought in between the two fits in L2.

use std::collections::BTreeMap;

use super::l1::{CachedBlock, Line};
use super::pattern::{BURST_BYTES, LINE_BYTES, Words};
use super::record::buffer_of;
use super::sample::{EVEN_BLOCKS, SampledBlock, Sampler};
use crate::gpu::BufferId;

/// Blocks that each use a few bytes of a burst differ only from a neighbour that is far enough away.
const NEIGHBOUR_DISTANCES: [u64; 4] = [1, 2, 4, 16];
/// The blocks that were not sampled may reach a little further than those that were.
const RANGE_MARGIN: f64 = 1.25;
/// Written data stays in L2 when the launch ends, up to this share of its size.
const DIRTY_SHARE: f64 = 0.65;

/// The reads or the writes of one buffer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Stream {
    pub buffer: BufferId,
    pub is_write: bool,
}

/// What the caches do for a stream, over the whole launch.
#[derive(Clone, Copy, Debug, Default)]
pub struct Reuse {
    /// The share of a block's misses in L1 that an earlier block on its multiprocessor has brought in.
    pub l1_inherited: f64,
    /// The share of the bursts that are new to a block which go to DRAM.
    pub dram_share: f64,
    /// The same for those that it used long ago.
    pub stale_dram_share: f64,
    /// For each burst that is written, the sectors that must first be read because only part of them is written.
    pub partial_sectors: f64,
}

/// The sizes that decide what is kept.
pub struct Capacities {
    pub l1_bytes: f64,
    pub l2_bytes: f64,
    pub blocks_per_multiprocessor: f64,
    pub blocks_in_wave: f64,
    /// L2 starts with the buffers in it, as far as they fit.
    pub is_warm: bool,
}

/// A stream as the sampled blocks show it.
#[derive(Clone, Copy, Debug)]
struct Usage {
    /// For the average block.
    bytes: f64,
    partial_sectors: f64,
    /// From its first line to its last.
    span_bytes: f64,
    /// For each axis, the share of a block's bytes that the block before it did not use.
    novelty: [f64; 3],
    buffer_bytes: f64,
}

pub fn reuse(
    sampler: &Sampler,
    blocks: &[SampledBlock],
    capacities: &Capacities,
) -> BTreeMap<Stream, Reuse> {
    let mut usages = usages(sampler, blocks);
    measure_novelty(sampler, blocks, &mut usages);
    let grid = sampler.context.shape().grid.0.map(f64::from);
    reuse_in_grid(&usages, grid, capacities)
}

fn streams(number: u64, line: &Line) -> impl Iterator<Item = (Stream, Words)> {
    let buffer = buffer_of(number);
    let both = [(false, line.read), (true, line.written)].into_iter();
    let used = both.filter(|(_, words)| words.0 != 0);
    used.map(move |(is_write, words)| (Stream { buffer, is_write }, words))
}

fn usages(sampler: &Sampler, blocks: &[SampledBlock]) -> BTreeMap<Stream, Usage> {
    let count = sampler.context.shape().grid.count() as f64;
    let allocations = &sampler.context.layout.allocations;
    let mut usages = BTreeMap::new();
    let mut ranges: BTreeMap<Stream, (u64, u64)> = BTreeMap::new();
    for block in blocks {
        let share = block.weight * block.scale / count;
        let mut spans: BTreeMap<Stream, (u64, u64)> = BTreeMap::new();
        for (&number, line) in &block.cached.footprint {
            for (stream, words) in streams(number, line) {
                let usage = usages.entry(stream).or_insert_with(|| {
                    let bytes = allocations
                        .get(stream.buffer)
                        .map_or(0, |buffer| buffer.bytes);
                    Usage {
                        bytes: 0.0,
                        partial_sectors: 0.0,
                        span_bytes: 0.0,
                        novelty: [1.0; 3],
                        buffer_bytes: bytes.max(1).next_multiple_of(LINE_BYTES) as f64,
                    }
                });
                let (first, last) = spans.entry(stream).or_insert((number, number));
                *first = number.min(*first);
                *last = number.max(*last);
                usage.bytes += share * f64::from(words.bursts().count_ones()) * BURST_BYTES as f64;
                if stream.is_write && line.read.0 == 0 {
                    usage.partial_sectors += share * words.partial_sectors() as f64;
                }
            }
        }
        for (stream, (first, last)) in spans {
            let range = ranges.entry(stream).or_insert((first, last));
            *range = (first.min(range.0), last.max(range.1));
            if let Some(usage) = usages.get_mut(&stream) {
                usage.span_bytes += share * ((last - first + 1) * LINE_BYTES) as f64;
            }
        }
    }
    // A launch may use only part of a large buffer, which enough blocks from all over the grid show.
    if blocks.len() >= EVEN_BLOCKS {
        for (usage, (first, last)) in usages.values_mut().zip(ranges.into_values()) {
            let range_bytes = ((last - first + 1) * LINE_BYTES) as f64;
            usage.buffer_bytes = usage.buffer_bytes.min(RANGE_MARGIN * range_bytes);
        }
    }
    usages
}

fn measure_novelty(
    sampler: &Sampler,
    blocks: &[SampledBlock],
    usages: &mut BTreeMap<Stream, Usage>,
) {
    let grid = sampler.context.shape().grid;
    if grid.count() == 1 {
        return;
    }
    // The first block that is typical, moved to a round place so that it shares bursts with its neighbour if any do.
    let sizes = blocks.iter().map(|block| block.cached.footprint.len());
    let largest = sizes.max().unwrap_or(0);
    let typical = blocks
        .iter()
        .find(|block| 2 * block.cached.footprint.len() >= largest);
    let place = grid.locate(typical.map_or(0, |block| block.index));
    let farthest = NEIGHBOUR_DISTANCES[NEIGHBOUR_DISTANCES.len() - 1];
    let sizes = grid.0.map(u64::from);
    let origin: [u64; 3] = std::array::from_fn(|axis| {
        let latest = sizes[axis].saturating_sub(farthest + 1);
        u64::from(place[axis]).min(latest) / farthest * farthest
    });
    let strides = [1, sizes[0], sizes[0] * sizes[1]];
    let index: u64 = (0..3).map(|axis| origin[axis] * strides[axis]).sum();
    let anchor = sampler.run(index, sampler.effort.probe).cached;

    for axis in 0..3 {
        let mut novelties: BTreeMap<Stream, f64> = BTreeMap::new();
        for distance in NEIGHBOUR_DISTANCES {
            if origin[axis] + distance >= sizes[axis] {
                break;
            }
            let neighbour = sampler.run(index + distance * strides[axis], sampler.effort.probe);
            for (stream, share) in unshared(&neighbour.cached, &anchor) {
                let novelty = novelties.entry(stream).or_default();
                *novelty = novelty.max(share / distance as f64);
            }
            if novelties
                .values()
                .all(|&novelty| novelty * distance as f64 > 0.5)
            {
                break;
            }
        }
        for (stream, usage) in usages.iter_mut() {
            usage.novelty[axis] = novelties.get(stream).copied().unwrap_or(1.0);
        }
    }
}

/// For each stream of `block`, the share of its bursts that `other` does not use.
fn unshared(block: &CachedBlock, other: &CachedBlock) -> impl Iterator<Item = (Stream, f64)> {
    let mut counts: BTreeMap<Stream, (u32, u32)> = BTreeMap::new();
    for (&number, line) in &block.footprint {
        let others = other.footprint.get(&number).copied().unwrap_or_default();
        for (stream, words) in streams(number, line) {
            let known = if stream.is_write {
                others.written
            } else {
                others.read
            };
            let (new, all) = counts.entry(stream).or_default();
            *new += (words.bursts() & !known.bursts()).count_ones();
            *all += words.bursts().count_ones();
        }
    }
    let shares = counts.into_iter();
    shares.map(|(stream, (new, all))| (stream, f64::from(new) / f64::from(all)))
}

impl Usage {
    /// The bytes that a box of blocks uses, if `hits` of what neighbours have in common along each axis is not counted.
    fn bytes_in(&self, sizes: &[f64], hits: [f64; 3]) -> f64 {
        let mut bytes = self.bytes;
        for (axis, size) in sizes.iter().enumerate() {
            let novelty = 1.0 - (1.0 - self.novelty[axis]) * hits[axis];
            bytes *= 1.0 + (size - 1.0) * novelty;
        }
        bytes
    }

    fn distinct_bytes_in(&self, sizes: &[f64]) -> f64 {
        self.bytes_in(sizes, [1.0; 3]).min(self.buffer_bytes)
    }
}

/// The sum over buffers, in which one that is both read and written counts once.
fn working_set(usages: &BTreeMap<Stream, Usage>, bytes: impl Fn(&Usage) -> f64) -> f64 {
    let mut buffers: BTreeMap<BufferId, f64> = BTreeMap::new();
    for (stream, usage) in usages {
        let most = buffers.entry(stream.buffer).or_default();
        *most = most.max(bytes(usage));
    }
    buffers.values().sum()
}

/// Data that is used again in the same order is all lost soon after it outgrows the cache.
fn sweep_hit_rate(bytes: f64, capacity: f64) -> f64 {
    (2.0 - bytes / capacity).clamp(0.0, 1.0)
}

fn random_hit_rate(bytes: f64, capacity: f64) -> f64 {
    (capacity / bytes).min(1.0)
}

fn reuse_in_grid(
    usages: &BTreeMap<Stream, Usage>,
    grid: [f64; 3],
    capacities: &Capacities,
) -> BTreeMap<Stream, Reuse> {
    let blocks: f64 = grid.iter().product();
    let capacity = capacities.l2_bytes;
    let hits: [f64; 3] = std::array::from_fn(|axis| {
        let between = working_set(usages, |usage| usage.distinct_bytes_in(&grid[..axis]));
        // Neighbours in one wave ask for the same bytes at about the same time.
        let distance: f64 = grid[..axis].iter().product();
        sweep_hit_rate(between, capacity).max(1.0 - distance / capacities.blocks_in_wave)
    });
    // Blocks that use more than the buffer holds must share with others than their neighbours. Those lie no further
    // off in the buffer than a block itself reaches.
    let is_revisited = |usage: &Usage| usage.bytes_in(&grid, [1.0; 3]) > 1.5 * usage.buffer_bytes;
    let revisited = working_set(usages, |usage| {
        if is_revisited(usage) {
            usage.span_bytes.min(usage.buffer_bytes)
        } else {
            0.0
        }
    });
    let revisit_hits = random_hit_rate(revisited, capacity);
    let whole = working_set(usages, |usage| usage.distinct_bytes_in(&grid));
    let whole_hits = sweep_hit_rate(whole, capacity);
    let writes = usages.iter().filter(|(stream, _)| stream.is_write);
    let written: f64 = writes
        .map(|(_, usage)| usage.distinct_bytes_in(&grid))
        .sum();
    let kept_dirty = random_hit_rate(written, DIRTY_SHARE * capacity);

    let mut reuses = BTreeMap::new();
    for (&stream, usage) in usages {
        let distinct = usage.distinct_bytes_in(&grid);
        let revisits = 1.0 - distinct / usage.bytes_in(&grid, [1.0; 3]);
        let mut moved =
            (usage.bytes_in(&grid, hits) * (1.0 - revisits * revisit_hits)).max(distinct);
        let mut reuse = Reuse {
            stale_dram_share: (1.0 - whole_hits) * (moved / (usage.bytes * blocks)).min(1.0),
            ..Reuse::default()
        };
        if stream.is_write {
            // Blocks that write the same bursts fill in each other's gaps.
            let alone = distinct / (usage.bytes * blocks);
            reuse.partial_sectors =
                alone.powi(4) * usage.partial_sectors * BURST_BYTES as f64 / usage.bytes;
            // L2 does not keep a sector that it had to complete.
            moved -= distinct * kept_dirty * (1.0 - reuse.partial_sectors).max(0.0);
        } else {
            if capacities.is_warm {
                moved -= distinct * whole_hits;
            }
            let repeats = 1.0 - distinct / (usage.bytes * capacities.blocks_per_multiprocessor);
            reuse.l1_inherited = repeats.max(0.0) * random_hit_rate(distinct, capacities.l1_bytes);
        }
        reuse.dram_share = (moved / (usage.bytes * blocks)).clamp(0.0, 1.0);
        reuses.insert(stream, reuse);
    }
    reuses
}

#[cfg(test)]
mod tests {
    use super::*;

    const MIB: f64 = 1024.0 * 1024.0;
    const READ: Stream = Stream {
        buffer: 0,
        is_write: false,
    };

    /// The mebibytes that come from DRAM when each block reads one, through an L2 of 16.
    fn dram_mib(grid: [f64; 3], novelty: [f64; 3], buffer_mib: f64) -> f64 {
        let usage = Usage {
            bytes: MIB,
            partial_sectors: 0.0,
            span_bytes: buffer_mib * MIB,
            novelty,
            buffer_bytes: buffer_mib * MIB,
        };
        let capacities = Capacities {
            l1_bytes: 1024.0,
            l2_bytes: 16.0 * MIB,
            blocks_per_multiprocessor: 1.0,
            blocks_in_wave: 2.0,
            is_warm: false,
        };
        let reuses = reuse_in_grid(&BTreeMap::from([(READ, usage)]), grid, &capacities);
        reuses[&READ].dram_share * grid.iter().product::<f64>()
    }

    #[test]
    fn what_each_row_of_blocks_reads_again_comes_once_only_if_it_fits() {
        let columns = [1.0, 0.0, 1.0];
        assert_eq!(dram_mib([8.0, 4.0, 1.0], columns, 8.0), 8.0);
        assert_eq!(dram_mib([64.0, 4.0, 1.0], columns, 64.0), 256.0);
    }

    #[test]
    fn a_table_that_is_read_at_random_misses_by_the_share_that_does_not_fit() {
        assert_eq!(dram_mib([128.0, 1.0, 1.0], [1.0; 3], 8.0), 8.0);
        assert_eq!(
            dram_mib([128.0, 1.0, 1.0], [1.0; 3], 32.0),
            32.0 + 96.0 / 2.0
        );
    }
}
