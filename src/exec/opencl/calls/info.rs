//! What all the `clGet...Info` calls share: an answer of some type, and how it is handed over.

use crate::exec::channel::Request;
use crate::exec::opencl::objects::Handle;
use crate::exec::opencl::refusal::ClRefusal;
use crate::exec::opencl::state::{Answer, Failure, OpenCl};

pub enum Info {
    /// `cl_uint`, `cl_bool`, or one of the choices.
    Uint(u32),
    Int(i32),
    /// `size_t`, `cl_ulong`, a set of flags or a handle.
    Word(u64),
    Words(Vec<u64>),
    Text(String),
}

pub type Describe = fn(&mut OpenCl, Handle, u32) -> Answer<Info>;

impl Info {
    fn into_bytes(self) -> Vec<u8> {
        match self {
            Info::Uint(number) => number.to_le_bytes().into(),
            Info::Int(number) => number.to_le_bytes().into(),
            Info::Word(word) => word.to_le_bytes().into(),
            Info::Words(words) => words.into_iter().flat_map(u64::to_le_bytes).collect(),
            Info::Text(text) => (text + "\0").into(),
        }
    }

    /// The array holds the call's last three arguments.
    pub fn give(self, cl: &mut OpenCl, [room, answer, length]: [u64; 3]) -> Answer {
        let bytes = self.into_bytes();
        let size = bytes.len() as u64;
        cl.give_word(length, size)?;
        if answer != 0 && room < size {
            return Err(ClRefusal::AnswerTooLong { bytes: size, room }.into());
        }
        Ok(cl.give(answer, &bytes)?)
    }
}

pub fn unknown(query: u32) -> Failure {
    ClRefusal::UnknownQuery(query.into()).into()
}

pub fn describe(cl: &mut OpenCl, request: &Request, answer: Describe) -> Answer {
    let [handle, query, output @ ..] = request.words::<5>();
    answer(cl, handle, query as u32)?.give(cl, output)
}
