//! A trained encoder of a table.

use ip_prob::simd::LaneMatrix;
use ip_prob::{Inputs, InvalidSetting};
use ndarray::{Array2, ArrayView2};

use super::lookup::Lookups;
use crate::encoder::{Encoder, Learner, gather};
use crate::error::Error;
use crate::mlp::Mlp;

/// Embeddings and dense layers. It takes the codes of a [`TableCoder`](crate::TableCoder), and gives
/// the means and then the log-variances of a round Gaussian.
#[derive(Debug, Clone, PartialEq)]
pub struct TableNetwork {
    columns: usize,
    lookups: Lookups,
    /// Gives the means, and one log-variance for them all.
    top: Mlp,
}

impl TableNetwork {
    /// A network from its parts, for rows of so many columns.
    ///
    /// # Errors
    /// If they do not fit each other.
    pub fn new(columns: usize, lookups: Lookups, top: Mlp) -> Result<Self, Error> {
        ip_prob::Error::check_count("embedded values", top.input_width(), lookups.output_width())?;
        for lookup in &lookups.lookups {
            let requirement = format_args!("below {columns}");
            InvalidSetting::check(
                lookup.column < columns,
                "an embedded column",
                requirement,
                lookup.column,
            )?;
        }
        Ok(Self {
            columns,
            lookups,
            top,
        })
    }

    /// Its embeddings.
    pub fn lookups(&self) -> &Lookups {
        &self.lookups
    }

    /// Its dense layers.
    pub fn top(&self) -> &Mlp {
        &self.top
    }

    /// The same network with its dense layers, and so its posterior, on a device.
    ///
    /// # Errors
    /// If the device is missing or full.
    pub fn move_to(&mut self, device: crate::device::Device) -> Result<(), Error> {
        self.top.move_to(device)
    }
}

/// Repeats the last column, so that every mean has its log-variance.
pub(super) fn as_gaussians(outputs: ArrayView2<f32>) -> Array2<f32> {
    let latent = outputs.ncols() - 1;
    let mut gaussians = Vec::with_capacity(outputs.nrows() * 2 * latent);
    for row in outputs.outer_iter() {
        let row = row.to_slice().expect("rows of adjacent values");
        gaussians.extend_from_slice(&row[..latent]);
        gaussians.extend(std::iter::repeat_n(row[latent], latent));
    }
    Array2::from_shape_vec((outputs.nrows(), 2 * latent), gaussians).expect("whole rows")
}

impl Encoder for TableNetwork {
    fn input_width(&self) -> usize {
        self.columns
    }

    fn encode(&self, codes: ArrayView2<f32>) -> Result<Array2<f32>, Error> {
        ip_prob::Error::check_count("input columns", self.columns, codes.ncols())?;
        let mut embedded = LaneMatrix::zeros(codes.nrows(), self.lookups.output_width());
        self.lookups
            .embed(codes.as_standard_layout().view(), &mut embedded);
        Ok(as_gaussians(self.top.encode(embedded.view())?.view()))
    }

    fn learner(&mut self) -> Box<dyn Learner + '_> {
        Box::new(Finished(self))
    }

    fn device(&self) -> crate::device::Device {
        self.top.device()
    }
}

/// A finished network has only its table, and not the parts that were learnt, so it refuses a step.
struct Finished<'a>(&'a TableNetwork);

impl Learner for Finished<'_> {
    fn forward(&mut self, inputs: &dyn Inputs, rows: &[usize]) -> Result<Array2<f32>, Error> {
        self.0.encode(gather(inputs, rows)?.view())
    }

    fn update(&mut self, _gradient: Array2<f32>, _learning_rate: f32) -> Result<(), Error> {
        let refusal = InvalidSetting {
            name: "the encoder in training",
            requirement: "a draft".into(),
            value: "a finished network".into(),
        };
        Err(refusal.into())
    }

    fn save(&mut self) -> Result<(), Error> {
        Ok(())
    }

    fn restore(&mut self) -> Result<(), Error> {
        Ok(())
    }

    fn encoder(&self) -> &dyn Encoder {
        self.0
    }
}
