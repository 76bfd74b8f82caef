//! The header of NumPy's npy format: a Python dictionary of `descr`, `fortran_order` and `shape`.
//! Its three values are picked out directly, as a general parser would trust its length and depth.

use std::io::Read;

use super::element::{Class, Element};
use super::header::{Header, take_exactly};
use crate::message::problem::Problem;
use crate::message::quote::quoted;

/// NumPy's own default limit.
const MOST_HEADER_BYTES: usize = 10_000;

/// `rest` follows the first four bytes.
pub(crate) fn header(rest: &mut dyn Read) -> Result<Header, Problem> {
    let length_bytes = match take_exactly(rest, 4)?[..] {
        [b'P', b'Y', 1, _] => 2,
        [b'P', b'Y', 2 | 3, _] => 4,
        _ => return Err("this version of the npy format is unknown".into()),
    };
    let length = take_exactly(rest, length_bytes)?
        .iter()
        .rfold(0, |length, &byte| length << 8 | usize::from(byte));
    if length > MOST_HEADER_BYTES {
        return Err(format!(
            "the npy header claims {length} bytes, but may have {MOST_HEADER_BYTES}"
        )
        .into());
    }
    let text = String::from_utf8_lossy(&take_exactly(rest, length)?)
        .replace('"', "'")
        .replace(' ', "");
    let damaged = || Problem::from("the npy header is damaged");
    let after = |key: &str| {
        text.split_once(key)
            .map(|(_, value)| value)
            .ok_or_else(damaged)
    };
    let lengths = after("'shape':(")?
        .split_once(')')
        .ok_or_else(damaged)?
        .0
        .split_terminator(',');
    let shape = lengths
        .map(|length| length.trim_end_matches('L').parse().map_err(|_| damaged()))
        .collect::<Result<_, _>>()?;
    let described = after("'descr':")?
        .strip_prefix('\'')
        .and_then(|rest| rest.split('\'').next());
    let element = described.and_then(element).ok_or_else(|| {
        format!(
            "arrays of the type {} are not read; save numbers, or text labels, with `astype`",
            quoted(described.unwrap_or("record"))
        )
    })?;
    Ok(Header {
        element,
        shape,
        column_major: after("'fortran_order':")?.starts_with("True"),
    })
}

pub(super) fn element(described: &str) -> Option<Element> {
    let order = described.get(..1)?;
    let code = described.get(1..2)?;
    let size = described.get(2..)?.parse::<u16>().ok()?.into();
    let (class, size) = match (code, size) {
        ("b", 1) => (Class::Boolean, size),
        ("u", 1 | 2 | 4 | 8) => (Class::Unsigned, size),
        ("i", 1 | 2 | 4 | 8) => (Class::Signed, size),
        ("f", 2 | 4 | 8) => (Class::Float, size),
        ("S", 1..) => (Class::Bytes, size),
        ("U", 1..) => (Class::Unicode, 4 * size),
        _ => return None,
    };
    Some(Element {
        class,
        size,
        big_endian: size > 1 && (order == ">" || (order == "=" && cfg!(target_endian = "big"))),
    })
}
