//! The trace of a whole run, which holds all the other parts.

use serde::{Deserialize, Serialize};

use super::finding::Finding;
use super::host::HostCall;
use super::launch::Launch;
use super::origin::Origin;
use super::program::{Site, SourceFile, Variable};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Trace {
    pub origin: Origin,
    /// The kernel's file first, then the headers that hold statements.
    pub files: Vec<SourceFile>,
    pub sites: Vec<Site>,
    pub variables: Vec<Variable>,
    pub launches: Vec<Launch>,
    pub findings: Vec<Finding>,
    /// What the kernel printed.
    pub output: String,
    /// What was guessed, and what was left out of the recording.
    pub notes: Vec<String>,
    /// The source is a launch with no kernel, so only the grid means anything.
    pub is_lone_launch: bool,
    /// The macros that it was compiled with.
    #[serde(default)]
    pub defines: Vec<String>,
    /// The bytes of each buffer afterwards, if they are few.
    #[serde(default)]
    pub results: Option<Vec<Vec<u8>>>,
    /// The start of each buffer afterwards, if the run came to its end.
    #[serde(default)]
    pub buffers: Vec<Preview>,
    /// If the launch was one of a whole program's, all the calls that the program made.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub host_calls: Vec<HostCall>,
    /// Time ran out before the checks had seen every block. A saved trace has only the note that says so.
    #[serde(skip)]
    pub is_partly_checked: bool,
}

/// A buffer's first values, as text.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Preview {
    pub name: String,
    /// How many values the whole buffer has.
    pub length: u64,
    pub values: Vec<String>,
}
