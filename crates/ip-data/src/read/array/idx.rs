//! The IDX format of MNIST: two zero bytes, a type, the number of axes, each axis's length as a
//! big-endian `u32`, and then the values, big-endian too.

use std::io::Read;

use super::element::{Class, Element};
use super::header::{Header, take_exactly};
use crate::message::problem::Problem;

/// `start` is the first four bytes.
pub(crate) fn header(start: &[u8], rest: &mut dyn Read) -> Result<Header, Problem> {
    let (class, size) = match *start {
        [0, 0, 0x08, _] => (Class::Unsigned, 1),
        [0, 0, 0x09, _] => (Class::Signed, 1),
        [0, 0, 0x0B, _] => (Class::Signed, 2),
        [0, 0, 0x0C, _] => (Class::Signed, 4),
        [0, 0, 0x0D, _] => (Class::Float, 4),
        [0, 0, 0x0E, _] => (Class::Float, 8),
        _ => return Err("this is neither an npy nor an IDX array".into()),
    };
    let lengths = take_exactly(rest, 4 * usize::from(start[3]))?;
    let shape = lengths
        .as_chunks()
        .0
        .iter()
        .map(|&length| u32::from_be_bytes(length) as usize)
        .collect();
    Ok(Header {
        element: Element {
            class,
            size,
            big_endian: size > 1,
        },
        shape,
        column_major: false,
    })
}
