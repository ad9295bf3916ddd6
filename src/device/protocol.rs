//! What the program and a worker say to each other. Each request on standard input has one answer on standard output.

use serde::{Deserialize, Serialize};

use crate::gpu::BufferId;

/// Numbers the programs that a worker has built.
pub type ProgramId = usize;

#[derive(Serialize, Deserialize)]
pub enum Request {
    /// Gives [`Reply::Devices`].
    List,
    /// Chooses the device with this index in that list, for all the work that follows.
    Open(usize),
    Work(Work),
}

#[derive(Serialize, Deserialize)]
pub enum Work {
    /// Gives [`Reply::Built`].
    Build(Build),
    /// The buffer starts with `bytes`, and is filled up to `length` with zeros.
    Allocate {
        buffer: BufferId,
        length: u64,
        bytes: Vec<u8>,
    },
    Free(BufferId),
    Write(Position, Vec<u8>),
    /// Gives this many [`Reply::Bytes`].
    Read(Position, u64),
    Copy {
        to: Position,
        from: Position,
        length: u64,
    },
    /// Runs a kernel to its end.
    Launch(Enqueue),
    /// Runs these again and again, each time from the same memory. Gives [`Reply::Nanoseconds`].
    Time(Vec<Enqueue>),
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Position {
    pub buffer: BufferId,
    pub offset: u64,
}

#[derive(Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Build {
    pub source: String,
    pub options: String,
    /// Asks for the compiler's log and its output as text, which only NVIDIA's driver gives.
    pub wants_ptx: bool,
}

/// Whether a driver may use the programs that it has built in earlier runs. One from NVIDIA's cache has no log.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum BuildCache {
    Used,
    Bypassed,
}

#[derive(Serialize, Deserialize)]
pub struct Enqueue {
    pub program: ProgramId,
    pub kernel: String,
    pub rank: u32,
    pub global: [u64; 3],
    pub local: [u64; 3],
    pub arguments: Vec<Parameter>,
}

#[derive(Serialize, Deserialize)]
pub enum Parameter {
    Bytes(Vec<u8>),
    Buffer(BufferId),
    Null,
    /// This many bytes of local memory.
    Local(u64),
}

pub type Answer = Result<Reply, Failure>;

#[derive(Serialize, Deserialize)]
pub enum Reply {
    Done,
    Devices(Vec<Description>),
    Built(Built),
    Bytes(Vec<u8>),
    Nanoseconds(Vec<u64>),
}

/// The driver has refused a request. The worker can go on.
#[derive(Debug, Serialize, Deserialize)]
pub enum Failure {
    /// With the compiler's log.
    Build(String),
    /// With the call that failed and its status.
    Run(String),
}

/// An answer, with what the driver and its kernels printed on the way to it.
#[derive(Serialize, Deserialize)]
pub struct Response {
    pub answer: Answer,
    pub output: String,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Built {
    pub program: ProgramId,
    pub ptx: Option<String>,
    pub log: String,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Description {
    pub name: String,
    pub platform: String,
    pub driver: String,
    pub is_gpu: bool,
    pub compute_units: u32,
    pub max_block_threads: u64,
    pub local_bytes: u64,
    /// On NVIDIA, 90 for `sm_90`. Otherwise 0.
    pub compute_capability: u32,
    pub extensions: String,
}
