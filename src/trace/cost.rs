//! What one warp's access to memory costs. The rules are NVIDIA's, and were checked against an H200's counters.

use super::{Access, Array, Traffic};

pub const SECTOR_BYTES: u64 = 32;
pub const BANKS: u64 = 32;
pub const BANK_BYTES: u64 = 4;

/// The distinct units that accesses of `bytes` bytes touch, in order.
fn units(addresses: impl Iterator<Item = u64>, bytes: u64, unit: u64) -> Vec<u64> {
    let mut units: Vec<u64> = addresses
        .flat_map(|address| address / unit..=(address + bytes - 1) / unit)
        .collect();
    units.sort_unstable();
    units.dedup();
    units
}

impl Access {
    /// Where each active lane's bytes start: in the block's shared memory, or in the buffer.
    pub fn addresses(&self, array: &Array) -> impl Iterator<Item = u64> + Clone {
        self.offsets
            .iter()
            .map(move |&offset| array.shared_offset.unwrap_or(0) + u64::from(offset))
    }

    pub fn traffic(&self, array: &Array) -> Traffic {
        if array.shared_offset.is_some() {
            Traffic::shared(self.addresses(array), self.bytes)
        } else {
            Traffic::global(self.addresses(array), self.bytes)
        }
    }
}

impl Traffic {
    /// Costs the distinct sectors that it touches. At best its distinct bytes would fill them.
    pub fn global(addresses: impl Iterator<Item = u64> + Clone, bytes: u8) -> Traffic {
        let distinct = units(addresses.clone(), 1, 1).len() as u64 * u64::from(bytes);
        let cost = units(addresses, bytes.into(), SECTOR_BYTES).len() as u64;
        Traffic {
            requests: 1,
            cost,
            ideal: distinct.div_ceil(SECTOR_BYTES).min(cost),
        }
    }

    /// Costs the most distinct words that it asks of one bank.
    pub fn shared(addresses: impl Iterator<Item = u64>, bytes: u8) -> Traffic {
        let (words, mut asked) = (
            units(addresses, bytes.into(), BANK_BYTES),
            [0; BANKS as usize],
        );
        words
            .iter()
            .for_each(|word| asked[(word % BANKS) as usize] += 1);
        let least = if bytes == 16 { 2 } else { 1 };
        Traffic {
            requests: 1,
            cost: asked.into_iter().fold(least, u64::max),
            ideal: (words.len() as u64).div_ceil(BANKS).max(least),
        }
    }

    pub fn excess(self) -> u64 {
        self.cost.saturating_sub(self.ideal)
    }
}

impl std::ops::AddAssign for Traffic {
    fn add_assign(&mut self, other: Traffic) {
        self.requests = self.requests.saturating_add(other.requests);
        self.cost = self.cost.saturating_add(other.cost);
        self.ideal = self.ideal.saturating_add(other.ideal);
    }
}
