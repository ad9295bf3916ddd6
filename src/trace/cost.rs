//! What statements and accesses to memory cost. The rules are NVIDIA's, and were checked against Hopper's counters.

use std::ops::{AddAssign, Mul};

use serde::{Deserialize, Serialize};

use super::detail::{Access, Array};
use super::mask::{Mask, has_lane, lanes};

/// Global memory moves in sectors of this size.
pub const SECTOR_BYTES: u64 = 32;
/// Consecutive words of shared memory are in consecutive banks, each of which serves one word in a wavefront.
pub const BANKS: u64 = 32;
pub const BANK_BYTES: u64 = 4;

const MAX_LANES: usize = Mask::BITS as usize;
/// An access of 16 bytes that is not aligned touches five words.
const MAX_UNITS: usize = 5 * MAX_LANES;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Costs {
    /// How many blocks were counted.
    pub blocks: u64,
    /// By site.
    pub sites: Vec<Counters>,
    /// Whether `regroup` would take the launch: its threads are not too many, and do not work together.
    #[serde(default)]
    pub can_regroup: bool,
}

/// What one statement cost, summed over warps.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Counters {
    pub executions: u64,
    /// The active lanes of those executions.
    pub threads: u64,
    pub instructions: u64,
    /// The active lanes of those instructions.
    pub thread_instructions: u64,
    pub branches: u64,
    pub divergent_branches: u64,
    pub global_load: Traffic,
    pub global_store: Traffic,
    pub shared_load: Traffic,
    pub shared_store: Traffic,
    pub atomics: u64,
    #[serde(default)]
    pub global_atomic: Traffic,
    #[serde(default)]
    pub constant_load: Traffic,
    /// The sectors of those constant loads that read a buffer, as OpenCL's `constant` arguments do.
    #[serde(default)]
    pub constant_buffer_sectors: u64,
}

/// The cost is in sectors for global memory, in wavefronts for shared memory, and in addresses for constant memory.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Traffic {
    pub requests: u64,
    pub cost: u64,
    /// What the same bytes would cost if they were laid out as well as can be.
    pub ideal: u64,
}

impl Access {
    pub fn traffic(&self, array: &Array) -> Traffic {
        if array.shared_offset.is_some() {
            Traffic::shared(self.mask, self.addresses(array), self.bytes)
        } else {
            Traffic::global(self.addresses(array), self.bytes)
        }
    }
}

impl Traffic {
    /// One request costs the distinct sectors that it touches. At best its distinct bytes would fill them.
    pub fn global(addresses: impl Iterator<Item = u64> + Clone, bytes: u8) -> Traffic {
        let distinct_addresses = with_units_touched(addresses.clone(), 1, 1, <[u64]>::len);
        let distinct_bytes = distinct_addresses as u64 * u64::from(bytes);
        let sectors = with_units_touched(addresses, bytes, SECTOR_BYTES, <[u64]>::len) as u64;
        Traffic {
            requests: 1,
            cost: sectors,
            ideal: distinct_bytes.div_ceil(SECTOR_BYTES).min(sectors),
        }
    }

    /// Each group of lanes costs the most distinct words that it asks of one bank.
    ///
    /// `addresses` has one for each lane in `mask`.
    pub fn shared(mask: Mask, addresses: impl Iterator<Item = u64>, bytes: u8) -> Traffic {
        let mut by_lane = [0; MAX_LANES];
        for (lane, address) in lanes(mask).zip(addresses) {
            by_lane[lane] = address;
        }
        let group_size = lanes_served_together(mask, &by_lane, bytes);
        let mut traffic = Traffic {
            requests: 1,
            ..Traffic::default()
        };
        for first in (0..MAX_LANES).step_by(group_size) {
            let group = mask & (Mask::MAX >> (MAX_LANES - group_size) << first);
            if group != 0 {
                let addresses = lanes(group).map(|lane| by_lane[lane]);
                with_units_touched(addresses, bytes, BANK_BYTES, |words| {
                    traffic.cost += busiest_bank(words);
                    traffic.ideal += (words.len() as u64).div_ceil(BANKS);
                });
            }
        }
        traffic
    }

    /// Constant memory serves one address at a time, to all the lanes that ask for it.
    pub fn constant(addresses: impl Iterator<Item = u64>) -> Traffic {
        Traffic {
            requests: 1,
            cost: with_units_touched(addresses, 1, 1, <[u64]>::len) as u64,
            ideal: 1,
        }
    }

    /// The cost that a better layout would save.
    pub fn excess(self) -> u64 {
        self.cost.saturating_sub(self.ideal)
    }
}

impl AddAssign for Traffic {
    fn add_assign(&mut self, other: Traffic) {
        self.requests = self.requests.saturating_add(other.requests);
        self.cost = self.cost.saturating_add(other.cost);
        self.ideal = self.ideal.saturating_add(other.ideal);
    }
}

impl Mul<u64> for Traffic {
    type Output = Traffic;

    fn mul(self, times: u64) -> Traffic {
        Traffic {
            requests: self.requests * times,
            cost: self.cost * times,
            ideal: self.ideal * times,
        }
    }
}

/// How many lanes of a shared access are served as one group.
///
/// Wide accesses go in parts of a warp. The parts are twice as large if lanes read in pairs, as neighbours or two apart.
fn lanes_served_together(mask: Mask, addresses: &[u64; MAX_LANES], bytes: u8) -> usize {
    let group_size = match bytes {
        ..=4 => return MAX_LANES,
        5..=8 => 16,
        _ => 8,
    };
    let are_paired = |distance: usize| {
        lanes(mask).all(|lane| {
            let partner = lane ^ distance;
            !has_lane(mask, partner) || addresses[lane] == addresses[partner]
        })
    };
    if are_paired(1) || are_paired(2) {
        2 * group_size
    } else {
        group_size
    }
}

/// The most of these distinct words that lie in one bank.
fn busiest_bank(words: &[u64]) -> u64 {
    let mut words_in_bank = [0; BANKS as usize];
    for word in words {
        words_in_bank[(word % BANKS) as usize] += 1;
    }
    words_in_bank.into_iter().fold(0, u64::max)
}

/// Gives `read` the numbers of the distinct units of `unit_bytes`, such as sectors, that accesses of `bytes` each touch.
///
/// They are kept on the stack, since this runs for every access of a profile.
#[inline]
fn with_units_touched<T>(
    addresses: impl Iterator<Item = u64>,
    bytes: u8,
    unit_bytes: u64,
    read: impl FnOnce(&[u64]) -> T,
) -> T {
    let mut units = [0; MAX_UNITS];
    let mut count = 0;
    let mut is_rising = true;
    for address in addresses {
        let last_byte = address + u64::from(bytes.max(1)) - 1;
        for unit in address / unit_bytes..last_byte / unit_bytes + 1 {
            let previous = units[..count].last().copied();
            if previous != Some(unit) && count < MAX_UNITS {
                is_rising &= previous < Some(unit);
                units[count] = unit;
                count += 1;
            }
        }
    }
    if is_rising {
        return read(&units[..count]);
    }
    units[..count].sort_unstable();
    let mut distinct = 1;
    for index in 1..count {
        if units[index] != units[distinct - 1] {
            units[distinct] = units[index];
            distinct += 1;
        }
    }
    read(&units[..distinct])
}

#[cfg(test)]
mod tests {
    use super::*;

    const WARP: Mask = 0xFFFF_FFFF;

    fn strided(stride: u64) -> impl Iterator<Item = u64> + Clone {
        (0..32).map(move |lane| lane * stride)
    }

    #[test]
    fn a_global_access_costs_the_sectors_that_it_touches() {
        let cost_and_ideal = |stride| {
            let traffic = Traffic::global(strided(stride), 4);
            (traffic.cost, traffic.ideal)
        };
        assert_eq!(cost_and_ideal(0), (1, 1));
        assert_eq!(cost_and_ideal(4), (4, 4));
        assert_eq!(cost_and_ideal(8), (8, 4));
        assert_eq!(cost_and_ideal(128), (32, 4));
    }

    #[test]
    fn a_shared_access_costs_its_busiest_bank() {
        let wavefronts = |words: u64| Traffic::shared(WARP, strided(words * BANK_BYTES), 4).cost;
        assert_eq!([0, 1, 2, 32, 33].map(wavefronts), [1, 1, 2, 32, 1]);
    }

    #[test]
    fn a_wide_shared_access_goes_in_groups_that_double_if_lanes_pair_up() {
        let wavefronts = |bytes: u8, index: fn(u64) -> u64| {
            let addresses = (0..32).map(|lane| index(lane) * u64::from(bytes));
            Traffic::shared(WARP, addresses, bytes).cost
        };
        assert_eq!(wavefronts(16, |lane| lane % 4), 4);
        assert_eq!(wavefronts(16, |lane| lane % 2), 2);
        assert_eq!(wavefronts(8, |lane| lane / 2), 1);
        assert_eq!(wavefronts(16, |lane| lane % 8 * 8), 32);
    }

    #[test]
    fn a_constant_access_costs_its_distinct_addresses() {
        assert_eq!(Traffic::constant(strided(0)).cost, 1);
        assert_eq!(Traffic::constant(strided(4)).cost, 32);
        assert_eq!(Traffic::constant([8, 0, 8, 4, 0].into_iter()).cost, 3);
    }
}
