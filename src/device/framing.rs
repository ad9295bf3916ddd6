//! Sends messages down a pipe that others print to as well: a driver, a kernel, or a login script.

use std::io::{self, BufRead, Read, Write};

use serde::Serialize;
use serde::de::DeserializeOwned;

/// Starts a message. Its length and its body follow.
const MARK: &[u8] = b"\0\x01warpscope message\x01\0";
/// Ends a message, since `srun` holds back a line until it is whole.
const NEWLINE: &[u8] = b"\n";

pub fn send(stream: &mut impl Write, message: &impl Serialize) -> io::Result<()> {
    let body = postcard::to_stdvec(message).map_err(io::Error::other)?;
    let length = (body.len() as u64).to_le_bytes();
    for part in [MARK, &length, &body, NEWLINE] {
        stream.write_all(part)?;
    }
    stream.flush()
}

/// The next message, or `None` once the stream has ended or makes no sense.
pub fn receive<T: DeserializeOwned>(stream: &mut impl BufRead) -> Option<T> {
    let (message, _) = receive_with_text(stream)?;
    Some(message)
}

/// The same, with the text that came before the message.
pub fn receive_with_text<T: DeserializeOwned>(stream: &mut impl BufRead) -> Option<(T, String)> {
    let mut seen = Vec::new();
    while !seen.ends_with(MARK) {
        let count = stream.read_until(0, &mut seen).ok()?;
        if count == 0 {
            return None;
        }
    }
    let text = String::from_utf8_lossy(&seen[..seen.len() - MARK.len()]);

    let mut length = [0; 8];
    stream.read_exact(&mut length).ok()?;
    let length = u64::from_le_bytes(length).checked_add(NEWLINE.len() as u64)?;
    let mut body = Vec::new();
    stream.take(length).read_to_end(&mut body).ok()?;
    let message = postcard::from_bytes(body.strip_suffix(NEWLINE)?).ok()?;
    Some((message, text.into()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_between_messages_is_kept_apart_from_them() {
        let mut pipe = b"hello\0\n".to_vec();
        send(&mut pipe, &7_u32).unwrap();
        send(&mut pipe, &8_u32).unwrap();
        let mut pipe = &pipe[..];
        let first = receive_with_text(&mut pipe);
        assert_eq!(first, Some((7_u32, "hello\0\n".into())));
        assert_eq!(receive_with_text(&mut pipe), Some((8_u32, String::new())));
        assert_eq!(receive::<u32>(&mut pipe), None);
    }

    #[test]
    fn a_message_that_is_cut_short_is_none() {
        let mut pipe = Vec::new();
        send(&mut pipe, &"some text").unwrap();
        assert_eq!(receive::<String>(&mut &pipe[..pipe.len() - 3]), None);
    }
}
