//! The calls that a whole program made to its GPU, in the order in which it made them.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct HostCall {
    /// The function's name. A launch with `<<< >>>` has its kernel's.
    pub name: String,
    pub kind: CallKind,
    /// The buffer or the launch that it concerns, as the host's code names it.
    pub subject: String,
    /// What it allocates, copies or fills.
    pub bytes: u64,
    /// Numbers the streams from 0, which is the default one. `None` for a call that is not in a stream.
    pub stream: Option<u64>,
    /// Empty where the program was built without line numbers.
    pub file: String,
    pub line: u32,
    /// The text of that line.
    pub source: String,
    /// When the GPU would do it, in microseconds from the first call. It is an estimate.
    pub microseconds: Option<(f64, f64)>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum CallKind {
    Allocate,
    Free,
    Copy(CopyDirection),
    Fill,
    /// The program's launch with this index.
    Launch(usize),
    Wait,
    /// It gave the error of this name.
    Refused(String),
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum CopyDirection {
    ToDevice,
    ToHost,
    OnDevice,
    OnHost,
}
