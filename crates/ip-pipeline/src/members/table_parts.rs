//! A table's coder and networks in a pipeline and in its file.

use ip_nn::{ColumnCoder, Lookups, TableCoder, TableNetwork};
use ndarray::{Array1, Array2, aview1};

use super::dense;
use crate::batch::Batch;
use crate::member::Shape;
use crate::tensors::{RestoreError, Tensors};

/// The same rows, with their codes as the vectors.
pub(crate) fn coded<'a>(coder: &'a TableCoder, batch: &'a Batch) -> Batch<'a> {
    Batch::of_table(batch.columns(), coder.codes(batch.columns()))
}

pub(crate) fn store_network(network: &TableNetwork, tensors: &mut Tensors) {
    let (columns, table) = network.lookups().parts();
    tensors.put("embedding.columns", columns.view());
    tensors.put("embedding.table", table);
    dense::store(network.top(), tensors);
}

/// A network that gives so many latent means.
pub(crate) fn restore_network(
    tensors: &Tensors,
    shape: &Shape,
    latent: usize,
) -> Result<TableNetwork, RestoreError> {
    let columns: Array2<u32> = tensors.get("embedding.columns")?;
    let lookups = Lookups::from_parts(columns.view(), tensors.get("embedding.table")?)?;
    let top = dense::restore(tensors, lookups.output_width(), latent + 1)?;
    Ok(TableNetwork::new(shape.columns, lookups, top)?)
}

pub(crate) fn store_coder(coder: &TableCoder, tensors: &mut Tensors) {
    let mut lengths = Vec::new();
    let mut all_knots = Vec::<f32>::new();
    let mut all_slots = Vec::<u32>::new();
    for column in coder.columns() {
        match column {
            ColumnCoder::Knots(knots) => {
                lengths.push(knots.len() as u32);
                all_knots.extend(knots);
            }
            ColumnCoder::Slots(slots) => {
                lengths.push(slots.len() as u32);
                all_slots.extend(slots);
            }
        }
    }
    tensors.put("coder.lengths", aview1(&lengths));
    tensors.put("coder.knots", aview1(&all_knots));
    tensors.put("coder.slots", aview1(&all_slots));
}

pub(crate) fn restore_coder(tensors: &Tensors, shape: &Shape) -> Result<TableCoder, RestoreError> {
    let lengths: Array1<u32> = tensors.get("coder.lengths")?;
    let all_knots: Array1<f32> = tensors.get("coder.knots")?;
    let all_slots: Array1<u32> = tensors.get("coder.slots")?;
    ip_prob::Error::check_count("coded columns", shape.columns, lengths.len())?;
    let mut knots = all_knots.as_slice().expect("one axis");
    let mut slots = all_slots.as_slice().expect("one axis");
    let mut columns = Vec::new();
    for (place, &length) in lengths.iter().enumerate() {
        let own = ..length as usize;
        columns.push(if shape.categorical_columns.binary_search(&place).is_ok() {
            ColumnCoder::Slots(slots.split_off(own).ok_or("too few slots")?.to_vec())
        } else {
            ColumnCoder::Knots(knots.split_off(own).ok_or("too few knots")?.to_vec())
        });
    }
    Ok(TableCoder::new(columns))
}
