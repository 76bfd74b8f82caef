//! What the start of an array's file says of its values.

use std::io::Read;

use super::element::Element;
use crate::message::problem::Problem;

pub(crate) struct Header {
    pub element: Element,
    pub shape: Vec<usize>,
    pub column_major: bool,
}

pub(crate) fn take_exactly(bytes: &mut dyn Read, count: usize) -> Result<Vec<u8>, Problem> {
    let mut taken = Vec::new();
    match bytes.take(count as u64).read_to_end(&mut taken) {
        Ok(found) if found == count => Ok(taken),
        Ok(_) => Err("the array is cut short: it holds less than its header says".into()),
        Err(error) => Err(error.to_string().into()),
    }
}
