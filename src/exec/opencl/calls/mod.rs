//! OpenCL's calls. Each file answers one family, and lists it in a table.

mod buffers;
mod copies;
mod device;
mod events;
mod images;
mod info;
mod kernels;
mod lacking;
mod launch;
mod maps;
mod programs;
mod queues;
mod references;

use std::collections::HashMap;
use std::sync::LazyLock;

use super::objects::{Handle, Kind};
use super::state::{Answer, OpenCl};
use crate::exec::channel::Request;
use info::Describe;
pub use info::describe;

#[derive(Clone, Copy)]
pub enum Handler {
    /// It gives a status.
    Does(fn(&mut OpenCl, &Request) -> Answer),
    /// It gives a new object.
    Makes(Kind, fn(&mut OpenCl, &Request) -> Answer<Handle>),
    /// It gives a status, and writes handles of this kind.
    Finds(Kind, fn(&mut OpenCl, &Request) -> Answer),
    /// It gives a pointer.
    Maps(fn(&mut OpenCl, &Request) -> Answer<u64>),
    /// It answers a query about one object.
    Describes(Describe),
    /// It belongs to this part of OpenCL, which the platform does not have.
    Lacks(&'static str),
}

type CallTable = &'static [(&'static str, Handler)];

const FAMILIES: &[CallTable] = &[
    buffers::CALLS,
    copies::CALLS,
    device::CALLS,
    events::CALLS,
    images::CALLS,
    kernels::CALLS,
    launch::CALLS,
    maps::CALLS,
    programs::CALLS,
    queues::CALLS,
    references::CALLS,
];

pub fn handler(name: &str) -> Option<Handler> {
    static BY_NAME: LazyLock<HashMap<&str, Handler>> = LazyLock::new(|| {
        FAMILIES
            .concat()
            .into_iter()
            .chain(lacking::calls())
            .collect()
    });
    BY_NAME.get(name).copied()
}

/// Whether a program's source may call a function of this name, and it then comes here.
pub fn is_call(name: &str) -> bool {
    name.starts_with("cl") && handler(name).is_some()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_call_in_the_header_is_answered() {
        let header = include_str!("../../../../runtime/include/CL/cl_calls.h");
        let is_forwarded =
            |line: &&str| line.starts_with("WS_CALL(") || line.starts_with("WS_CREATE(");
        let rows: Vec<&str> = header.lines().filter(is_forwarded).collect();
        assert!(rows.len() > 100);
        for row in rows {
            let (before_parameters, _) = row.split_once(", (").unwrap();
            assert!(
                is_call(before_parameters.rsplit(' ').next().unwrap()),
                "{row}"
            );
        }
    }
}
