//! The runtime's calls. Each file answers one family, and lists it in a table.

mod allocation;
mod arrays;
mod copies;
mod devices;
mod kernels;
mod launch;
mod streams;
mod textures;

use std::collections::HashMap;
use std::sync::LazyLock;

use super::state::{Answer, Cuda};
use crate::exec::channel::Request;

/// The name of the request that `<<< >>>` makes.
pub const LAUNCH: &str = "launch";

#[derive(Clone, Copy)]
pub enum Handler {
    /// It fails once a kernel is known to have crashed.
    UsesDevice(fn(&mut Cuda, &Request) -> Answer),
    OnlyAsks(fn(&mut Cuda, &Request) -> Answer),
}

type CallTable = &'static [(&'static str, Handler)];

const FAMILIES: [CallTable; 8] = [
    allocation::CALLS,
    arrays::CALLS,
    copies::CALLS,
    devices::CALLS,
    kernels::CALLS,
    launch::CALLS,
    streams::CALLS,
    textures::CALLS,
];

pub fn handler(name: &str) -> Option<Handler> {
    static BY_NAME: LazyLock<HashMap<&str, Handler>> =
        LazyLock::new(|| FAMILIES.concat().into_iter().collect());
    BY_NAME.get(name).copied()
}

/// Whether a program's source may call a function of this name, and it then comes here.
pub fn is_call(name: &str) -> bool {
    let reads_error = matches!(name, "cudaGetLastError" | "cudaPeekAtLastError");
    reads_error || (name.starts_with("cuda") && handler(name).is_some())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_call_in_the_header_is_answered() {
        let header = include_str!("../../../../runtime/include/warpscope/cuda_calls.h");
        let rows: Vec<_> = header
            .lines()
            .filter_map(|line| line.strip_prefix("CALL("))
            .collect();
        assert!(rows.len() > 80);
        for row in rows {
            assert!(is_call(row.split(',').next().unwrap()), "{row}");
        }
    }
}
