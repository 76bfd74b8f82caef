//! The text of a pipe, as it arrives.

use std::io::{self, Read};
use std::sync::mpsc::{Receiver, TryRecvError, sync_channel};

use super::bytes::Bytes;

/// What a pipe usually holds.
const CHUNK_BYTES: usize = 64 << 10;

/// Enough for a whole batch to gather while the last one is worked on.
const MOST_WAITING_CHUNKS: usize = 128;

/// Reads on a thread of its own, since only that tells what has arrived without waiting for more.
/// Once this is dropped, the thread ends with its next read.
pub(crate) struct Arrivals(Receiver<io::Result<Vec<u8>>>);

pub(crate) enum Arrival {
    Text(Vec<u8>),
    NothingYet,
    End,
}

impl Arrivals {
    pub fn of(mut text: Bytes) -> io::Result<Self> {
        let (sender, receiver) = sync_channel(MOST_WAITING_CHUNKS);
        let forward = move || {
            let mut buffer = vec![0; CHUNK_BYTES];
            loop {
                let chunk = read_once(&mut text, &mut buffer);
                if chunk.as_ref().is_ok_and(|chunk| chunk.is_empty()) {
                    return;
                }
                let has_failed = chunk.is_err();
                if sender.send(chunk.map(Vec::from)).is_err() || has_failed {
                    return;
                }
            }
        };
        std::thread::Builder::new().spawn(forward)?;
        Ok(Self(receiver))
    }

    /// The next chunk, if it is there already.
    pub fn poll(&self) -> io::Result<Arrival> {
        match self.0.try_recv() {
            Ok(chunk) => chunk.map(Arrival::Text),
            Err(TryRecvError::Empty) => Ok(Arrival::NothingYet),
            Err(TryRecvError::Disconnected) => Ok(Arrival::End),
        }
    }

    /// The next chunk, however long that takes.
    pub fn wait(&self) -> io::Result<Arrival> {
        match self.0.recv() {
            Ok(chunk) => chunk.map(Arrival::Text),
            Err(_) => Ok(Arrival::End),
        }
    }
}

/// What one read gives, which is nothing only at the end.
pub(crate) fn read_once<'b>(bytes: &mut Bytes, buffer: &'b mut [u8]) -> io::Result<&'b [u8]> {
    loop {
        match bytes.read(buffer) {
            Ok(count) => return Ok(&buffer[..count]),
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            Err(error) => return Err(error),
        }
    }
}
