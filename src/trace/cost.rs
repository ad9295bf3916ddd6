//! What statements and accesses to memory cost. The rules are NVIDIA's, and were checked against an H200's counters.

use std::ops::AddAssign;

use serde::{Deserialize, Serialize};

use super::detail::{Access, Array};

/// Global memory moves in sectors of this size.
pub const SECTOR_BYTES: u64 = 32;
/// Consecutive words of shared memory are in consecutive banks, each of which serves one word in a wavefront.
pub const BANKS: u64 = 32;
pub const BANK_BYTES: u64 = 4;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Costs {
    /// How many blocks were counted.
    pub blocks: u64,
    /// By site.
    pub sites: Vec<Counters>,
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
}

/// The cost is in sectors for global memory, and in wavefronts for shared memory.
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
            Traffic::shared(self.addresses(array), self.bytes)
        } else {
            Traffic::global(self.addresses(array), self.bytes)
        }
    }
}

impl Traffic {
    /// One request costs the distinct sectors that it touches. At best its distinct bytes would fill them.
    pub fn global(addresses: impl Iterator<Item = u64> + Clone, bytes: u8) -> Traffic {
        let distinct_addresses = units_touched(addresses.clone(), 1, 1).len() as u64;
        let distinct_bytes = distinct_addresses * u64::from(bytes);
        let sectors = units_touched(addresses, bytes.into(), SECTOR_BYTES).len() as u64;
        Traffic {
            requests: 1,
            cost: sectors,
            ideal: distinct_bytes.div_ceil(SECTOR_BYTES).min(sectors),
        }
    }

    /// One request costs the most distinct words that it asks of one bank.
    pub fn shared(addresses: impl Iterator<Item = u64>, bytes: u8) -> Traffic {
        let words = units_touched(addresses, bytes.into(), BANK_BYTES);
        let mut words_in_bank = [0; BANKS as usize];
        for word in &words {
            words_in_bank[(word % BANKS) as usize] += 1;
        }
        // The hardware takes two wavefronts for 16-byte accesses, however few words they touch.
        let fewest_wavefronts = if bytes == 16 { 2 } else { 1 };
        Traffic {
            requests: 1,
            cost: words_in_bank.into_iter().fold(fewest_wavefronts, u64::max),
            ideal: (words.len() as u64).div_ceil(BANKS).max(fewest_wavefronts),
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

/// The numbers of the distinct units of `unit_bytes`, such as sectors, that accesses of `bytes` each touch.
fn units_touched(addresses: impl Iterator<Item = u64>, bytes: u64, unit_bytes: u64) -> Vec<u64> {
    let mut units: Vec<u64> = addresses
        .flat_map(|address| address / unit_bytes..=(address + bytes - 1) / unit_bytes)
        .collect();
    units.sort_unstable();
    units.dedup();
    units
}

#[cfg(test)]
mod tests {
    use super::*;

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
        let wavefronts = |words: u64| Traffic::shared(strided(words * BANK_BYTES), 4).cost;
        assert_eq!([0, 1, 2, 32, 33].map(wavefronts), [1, 1, 2, 32, 1]);
    }
}
