//! An array's values, as they come from its file.

use std::io::{Cursor, Read};

use ndarray::{ArrayView, IxDyn, ShapeBuilder};

use super::element::Element;
use super::header::{Header, take_exactly};
use super::idx;
use super::npy;
use crate::message::problem::Problem;

/// A header that claims more is damaged.
const MOST_ARRAY_BYTES: usize = 1 << 48;

/// An array whose values are still to be read, in row-major order.
pub(crate) struct Array<'a> {
    pub element: Element,
    pub shape: Vec<usize>,
    pub values: Box<dyn Read + 'a>,
}

impl<'a> Array<'a> {
    pub fn open(mut values: Box<dyn Read + 'a>) -> Result<Self, Problem> {
        let start = take_exactly(&mut values, 4)?;
        let Header {
            element,
            shape,
            column_major,
        } = if start == b"\x93NUM" {
            npy::header(&mut values)?
        } else {
            idx::header(&start, &mut values)?
        };
        let size = shape.iter().try_fold(element.size, |size, &length| {
            size.checked_mul(length.max(1))
        });
        if shape.is_empty()
            || shape[1..].contains(&0)
            || size.is_none_or(|size| size > MOST_ARRAY_BYTES)
        {
            return Err(format!("an array of the shape {shape:?} cannot hold samples").into());
        }
        let mut array = Self {
            element,
            shape,
            values,
        };
        if column_major && array.shape.len() > 1 {
            let bytes = array.take_rows(array.shape[0])?;
            // A value's bytes are the axis that changes fastest, before and after.
            let axes = [&[element.size], &array.shape[..]].concat();
            let view = ArrayView::from_shape(IxDyn(&axes).f(), &bytes)
                .map_err(|error| error.to_string())?;
            let order = Vec::from_iter((1..axes.len()).chain([0]));
            let row_major = Vec::from_iter(view.permuted_axes(order).iter().copied());
            array.values = Box::new(Cursor::new(row_major));
        }
        Ok(array)
    }

    /// The values in a row.
    pub fn width(&self) -> usize {
        self.shape[1..].iter().product()
    }

    pub fn take_rows(&mut self, rows: usize) -> Result<Vec<u8>, Problem> {
        let count = rows * self.width() * self.element.size;
        take_exactly(&mut self.values, count)
    }

    /// Reading to the end also has an archive check its sum.
    pub fn check_end(&mut self) -> Result<(), Problem> {
        match self.values.read(&mut [0]) {
            Ok(0) => Ok(()),
            Ok(_) => Err("the file holds more than its header says".into()),
            Err(error) => Err(error.to_string().into()),
        }
    }

    pub fn take_all(&mut self) -> Result<Vec<u8>, Problem> {
        let bytes = self.take_rows(self.shape[0])?;
        self.check_end()?;
        Ok(bytes)
    }
}
