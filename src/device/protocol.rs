//! What the program and its worker say to each other: one request on standard input, one reply on standard output.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

/// Starts a message. Whatever else is on the stream was printed by the driver or by a kernel.
const MARK: &[u8] = b"\0\x01warpscope message\x01\0";

#[derive(Clone, Serialize, Deserialize)]
pub enum Request {
    List,
    /// On the device with this index in the worker's list.
    Run(usize, Vec<Task>),
}

#[derive(Serialize, Deserialize)]
pub enum Reply {
    Devices(Vec<Description>),
    Ran(Vec<Result<Finished, Failure>>),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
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

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Task {
    pub source: String,
    pub options: String,
    pub buffers: Vec<Vec<u8>>,
    pub launches: Vec<Enqueue>,
    /// Runs the launches again and again from the same buffers, for their times and not their results.
    pub timed: bool,
    /// Asks NVIDIA's compiler for its PTX and its log.
    pub inspected: bool,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Enqueue {
    pub kernel: String,
    pub rank: u32,
    pub global: [u64; 3],
    pub local: [u64; 3],
    pub arguments: Vec<Parameter>,
}

#[derive(Clone, Serialize, Deserialize)]
pub enum Parameter {
    Bytes(Vec<u8>),
    Buffer(usize),
    Null,
    Local(u64),
}

#[derive(Default, Serialize, Deserialize)]
pub struct Finished {
    pub buffers: Vec<Vec<u8>>,
    pub nanoseconds: Vec<u64>,
    pub ptx: Option<String>,
    pub log: String,
}

#[derive(Debug, Serialize, Deserialize)]
pub enum Failure {
    /// With the compiler's log.
    Build(String),
    Run(String),
}

/// It ends in a newline, since `srun` holds back a line until it is whole.
pub fn encode(message: &impl Serialize) -> Vec<u8> {
    let body = postcard::to_stdvec(message).unwrap_or_default();
    [MARK, &(body.len() as u64).to_le_bytes(), &body, b"\n"].concat()
}

/// The message in `stream`, and the text around it.
pub fn decode<T: DeserializeOwned>(stream: &[u8]) -> Option<(T, String)> {
    let start = stream
        .windows(MARK.len())
        .position(|window| window == MARK)?;
    let (length, rest) = stream[start + MARK.len()..].split_first_chunk()?;
    let (body, after) = rest.split_at_checked(u64::from_le_bytes(*length).try_into().ok()?)?;
    let after = after.get(1..)?;
    Some((
        postcard::from_bytes(body).ok()?,
        String::from_utf8_lossy(&[&stream[..start], after].concat()).into(),
    ))
}

/// The next message of a stream that stays open. What comes before it is skipped.
pub fn receive<T: DeserializeOwned>(stream: &mut impl std::io::BufRead) -> Option<T> {
    use std::io::Read;
    let mut seen = Vec::new();
    while !seen.ends_with(MARK) {
        stream
            .read_until(0, &mut seen)
            .ok()
            .filter(|&count| count > 0)?;
    }
    let (mut length, mut body) = ([0; 8], Vec::new());
    stream.read_exact(&mut length).ok()?;
    stream
        .take(u64::from_le_bytes(length))
        .read_to_end(&mut body)
        .ok()?;
    postcard::from_bytes(&body).ok()
}
