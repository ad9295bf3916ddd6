//! warpscope's end of its channel to one process of a program. `runtime/src/channel.h` is the other end.
//!
//! Every message is made of 64-bit words. The process sends a request: which function was called, where, and with
//! which arguments. warpscope answers with instructions, such as to send or fill some of the process's memory, and the
//! last instruction gives the call its result.

use std::collections::HashMap;
use std::io::{self, BufReader, BufWriter, Read, Write};
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use rayon::prelude::*;

use super::site::{CallSite, HostLine, Site, StackFrame};
use super::system::{Peer, Stream};

/// Changes whenever the messages or the arguments of a call do, since a program keeps the runtime that it was built with.
const PROTOCOL: u64 = 1;
/// The most that a request, or a text in the program's memory, may take.
const MOST_BYTES: u64 = 64 << 20;
/// A longer copy is cut into pieces of this size, which all cores share.
const PIECE_BYTES: usize = 1 << 20;
/// A shorter write costs least as part of the answer.
const LEAST_DIRECT_WRITE: usize = 4096;
/// The name of the request that a signal handler makes.
pub const HOST_FAULT: &str = "hostFault";
/// The request with which OpenCL's handler first asks whether the fault comes from a read that is in flight.
pub const TOUCHED_MEMORY: &str = "touchedMemory";
/// The name of the request that follows a call in which the process could not send or fill some of its memory.
pub const BAD_HOST_ADDRESS: &str = "badHostAddress";

#[derive(Clone, Copy)]
enum Instruction {
    Done,
    SendBytes,
    SendText,
    ReceiveBytes,
    Print,
    MapSharedMemory,
    Unmap,
    Protect,
    End,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Protection {
    NoAccess,
    ReadOnly,
    ReadWrite,
}

#[derive(Clone, Copy)]
pub enum StandardStream {
    Output = 1,
    Error = 2,
}

/// What a process says when it connects.
pub struct Greeting {
    /// Whether it was built with a runtime that this warpscope understands.
    pub is_compatible: bool,
    pub api: String,
    /// Addresses that the process has set aside for the GPU's memory.
    pub reserved: Range<u64>,
    pub page_bytes: u64,
}

pub struct Request {
    pub site: Site,
    /// Numbers the process's threads.
    pub thread: u64,
    /// How long that thread has worked since its last call.
    pub host_time: Duration,
    words: Vec<u64>,
    pub bytes: Vec<u8>,
}

impl Request {
    /// The call's first arguments. An `int` has been widened with its sign.
    pub fn words<const N: usize>(&self) -> [u64; N] {
        std::array::from_fn(|index| self.words.get(index).copied().unwrap_or(0))
    }
}

pub struct Channel {
    input: BufReader<Stream>,
    output: BufWriter<Stream>,
    peer: Peer,
    /// The program's string literals, by their addresses.
    literals: HashMap<u64, Arc<str>>,
    /// By the words that describe each.
    sites: HashMap<Vec<u64>, Site>,
}

impl Channel {
    pub fn open(stream: Stream) -> io::Result<(Channel, Greeting)> {
        let mut channel = Channel {
            peer: Peer::of(&stream),
            output: BufWriter::new(stream.try_clone()?),
            input: BufReader::new(stream),
            literals: HashMap::new(),
            sites: HashMap::new(),
        };
        let [protocol] = channel.receive_words()?;
        let api = channel.receive_text()?;
        let [start, length, page_bytes] = channel.receive_words()?;
        let greeting = Greeting {
            is_compatible: protocol == PROTOCOL,
            api,
            reserved: start..start.saturating_add(length),
            page_bytes: page_bytes.max(1),
        };
        Ok((channel, greeting))
    }

    /// Waits for the next call. An error means that the process has ended.
    pub fn request(&mut self) -> io::Result<Request> {
        let [name, thread, file, line, is_discarded] = self.receive_words()?;
        let [frames, words, bytes, host_nanoseconds] = self.receive_words()?;
        let mut description = vec![name, file, line, is_discarded];
        description.extend(self.receive_list(frames.saturating_mul(2))?);
        let words = self.receive_list(words)?;
        let bytes = self.receive_bytes(bytes)?;
        Ok(Request {
            site: self.site(description)?,
            thread,
            host_time: Duration::from_nanos(host_nanoseconds),
            words,
            bytes,
        })
    }

    fn site(&mut self, description: Vec<u64>) -> io::Result<Site> {
        if let Some(known) = self.sites.get(&description) {
            return Ok(known.clone());
        }
        let [name, file, line, is_discarded, ref frames @ ..] = description[..] else {
            return Err(io::ErrorKind::InvalidData.into());
        };
        let name = self.literal(name)?;
        let site = if file == 0 {
            let stack = self.stack(frames, matches!(&*name, HOST_FAULT | TOUCHED_MEMORY))?;
            CallSite::in_stack(name, stack)
        } else {
            let line = HostLine::new(self.literal(file)?.as_ref().into(), line as u32);
            CallSite::at_line(name, line, is_discarded != 0)
        };
        self.sites.insert(description, site.clone());
        Ok(site)
    }

    fn stack(&mut self, frames: &[u64], is_in_handler: bool) -> io::Result<Vec<StackFrame>> {
        let frames = frames.as_chunks::<2>().0;
        // Under a handler's own frames lies the system's, and under that the instruction that faulted.
        let handler_frames = frames
            .iter()
            .take_while(|[binary, _]| *binary == frames[0][0])
            .count();
        let mut stack = Vec::new();
        for (depth, &[binary, offset]) in frames.iter().enumerate() {
            // Any other frame holds the address after its call, which may be on the next line.
            let is_exact = is_in_handler && depth == handler_frames + 1;
            stack.push(StackFrame {
                binary: self.literal(binary)?,
                offset: offset.saturating_sub(u64::from(!is_exact)),
            });
        }
        Ok(stack)
    }

    /// Ends the call in hand.
    pub fn finish(&mut self, result: u64) -> io::Result<()> {
        self.instruct(Instruction::Done, 0, 0, result)?;
        self.output.flush()
    }

    /// Ends the process, once it has written out what it has printed.
    pub fn end_process(&mut self) -> io::Result<()> {
        self.instruct(Instruction::End, 0, 0, 0)?;
        self.output.flush()
    }

    /// Copies out of the process's memory. At a bad address the bytes mean nothing, and the process then crashes.
    pub fn read(&mut self, address: u64, bytes: &mut [u8]) -> io::Result<()> {
        let peer = &self.peer;
        let read_piece = |(index, piece): (usize, &mut [u8])| {
            peer.read(address.wrapping_add((index * PIECE_BYTES) as u64), piece)
        };
        let is_read = if bytes.len() <= PIECE_BYTES {
            peer.read(address, bytes)
        } else {
            bytes
                .par_chunks_mut(PIECE_BYTES)
                .enumerate()
                .all(read_piece)
        };
        if is_read {
            return Ok(());
        }
        self.instruct(Instruction::SendBytes, address, bytes.len() as u64, 0)?;
        self.output.flush()?;
        self.input.read_exact(bytes)
    }

    pub fn read_words<const N: usize>(&mut self, address: u64) -> io::Result<[u64; N]> {
        let mut words = [[0; 8]; N];
        self.read(address, words.as_flattened_mut())?;
        Ok(words.map(u64::from_le_bytes))
    }

    pub fn read_ints<const N: usize>(&mut self, address: u64) -> io::Result<[u32; N]> {
        let mut ints = [[0; 4]; N];
        self.read(address, ints.as_flattened_mut())?;
        Ok(ints.map(u32::from_le_bytes))
    }

    pub fn read_bytes(&mut self, address: u64, length: u64) -> io::Result<Vec<u8>> {
        let mut bytes = buffer_of(length)?;
        self.read(address, &mut bytes)?;
        Ok(bytes)
    }

    /// Reads some bytes that the process may have freed. `None` if it has, or the system will not say.
    pub fn peek(&self, address: u64, length: u64) -> Option<Vec<u8>> {
        let mut bytes = buffer_of(length).ok()?;
        self.peer.read(address, &mut bytes).then_some(bytes)
    }

    /// A string that ends in a zero.
    pub fn read_text(&mut self, address: u64) -> io::Result<String> {
        self.instruct(Instruction::SendText, address, 0, 0)?;
        self.output.flush()?;
        self.receive_text()
    }

    /// A string that never changes, and so is read only once.
    pub fn literal(&mut self, address: u64) -> io::Result<Arc<str>> {
        if let Some(known) = self.literals.get(&address) {
            return Ok(known.clone());
        }
        let text: Arc<str> = self.read_text(address)?.into();
        self.literals.insert(address, text.clone());
        Ok(text)
    }

    /// Copies into the process's memory. At a bad address the process crashes.
    pub fn write(&mut self, address: u64, bytes: &[u8]) -> io::Result<()> {
        let peer = &self.peer;
        let write_piece = |(index, piece): (usize, &[u8])| {
            peer.write(address.wrapping_add((index * PIECE_BYTES) as u64), piece)
        };
        if bytes.len() >= LEAST_DIRECT_WRITE
            && bytes.par_chunks(PIECE_BYTES).enumerate().all(write_piece)
        {
            return Ok(());
        }
        self.instruct(Instruction::ReceiveBytes, address, bytes.len() as u64, 0)?;
        self.output.write_all(bytes)
    }

    pub fn print(&mut self, stream: StandardStream, text: &str) -> io::Result<()> {
        self.instruct(Instruction::Print, 0, text.len() as u64, stream as u64)?;
        self.output.write_all(text.as_bytes())
    }

    /// Has the process map a file at `addresses`. False if it cannot.
    pub fn map(&mut self, addresses: Range<u64>, file: &Path) -> io::Result<bool> {
        let path = file.as_os_str().as_encoded_bytes();
        let length = addresses.end - addresses.start;
        self.instruct(
            Instruction::MapSharedMemory,
            addresses.start,
            length,
            path.len() as u64,
        )?;
        self.output.write_all(path)?;
        self.output.flush()?;
        Ok(self.receive_words()? != [0])
    }

    pub fn unmap(&mut self, addresses: Range<u64>) -> io::Result<()> {
        self.instruct(
            Instruction::Unmap,
            addresses.start,
            addresses.end - addresses.start,
            0,
        )
    }

    pub fn protect(&mut self, pages: Range<u64>, protection: Protection) -> io::Result<()> {
        if pages.is_empty() {
            return Ok(());
        }
        self.instruct(
            Instruction::Protect,
            pages.start,
            pages.end - pages.start,
            protection as u64,
        )
    }

    fn instruct(
        &mut self,
        instruction: Instruction,
        address: u64,
        length: u64,
        detail: u64,
    ) -> io::Result<()> {
        let words = [instruction as u64, address, length, detail];
        self.output
            .write_all(words.map(u64::to_le_bytes).as_flattened())
    }

    fn receive_words<const N: usize>(&mut self) -> io::Result<[u64; N]> {
        let mut words = [[0; 8]; N];
        self.input.read_exact(words.as_flattened_mut())?;
        Ok(words.map(u64::from_le_bytes))
    }

    fn receive_list(&mut self, count: u64) -> io::Result<Vec<u64>> {
        let bytes = self.receive_bytes(count.saturating_mul(8))?;
        Ok(bytes
            .as_chunks()
            .0
            .iter()
            .map(|&word| u64::from_le_bytes(word))
            .collect())
    }

    fn receive_bytes(&mut self, length: u64) -> io::Result<Vec<u8>> {
        let mut bytes = buffer_of(length)?;
        self.input.read_exact(&mut bytes)?;
        Ok(bytes)
    }

    fn receive_text(&mut self) -> io::Result<String> {
        let [length] = self.receive_words()?;
        Ok(String::from_utf8_lossy(&self.receive_bytes(length)?).into())
    }
}

/// A program with a stray pointer can garble its own requests, so no length is taken on trust.
fn buffer_of(length: u64) -> io::Result<Vec<u8>> {
    if length > MOST_BYTES {
        return Err(io::ErrorKind::InvalidData.into());
    }
    Ok(vec![0; length as usize])
}
