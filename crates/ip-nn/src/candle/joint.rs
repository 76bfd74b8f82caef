//! The discrete posterior on a device, where each row's joint distribution is written out.

use std::collections::VecDeque;

use candle_core::{DType, Device as Handle, Result, Tensor, Var};
use ip_core::joint::{JointLoss, JointTable, JointWindow, SplitShape};
use ip_prob::{Labels, Predictions};
use ndarray::{Array2, ArrayView2};

use super::tensor::{download, upload};
use crate::device::Device;
use crate::error::Error;

/// Keeps the logarithm of an empty cell finite.
const LEAST_SHARE: f32 = 1e-30;

/// Each variable's probabilities, and `J` with one column a cell.
fn spread(split: &SplitShape, scores: &Tensor) -> Result<(Tensor, Tensor)> {
    let mut variables = Vec::new();
    for variable in 0..split.sizes().len() {
        let columns = split.columns(variable);
        let scores = scores.narrow(1, columns.start, columns.len())?;
        variables.push(candle_nn::ops::softmax(&scores, 1)?);
    }
    let mut joint = variables[0].clone();
    for next in &variables[1..] {
        let outer_product = joint.unsqueeze(2)?.broadcast_mul(&next.unsqueeze(1)?)?;
        joint = outer_product.flatten_from(1)?;
    }
    Ok((Tensor::cat(&variables, 1)?, joint))
}

/// A [`JointWindow`] whose loss is computed on a [`Device`].
#[derive(Debug)]
pub struct PlacedJointWindow {
    window: JointWindow,
    device: Option<&'static Handle>,
    /// The sums of each batch in the window, oldest first.
    sums: VecDeque<BatchSums>,
}

/// What one batch adds to the sums over a window.
#[derive(Debug)]
struct BatchSums {
    /// `H`: one row a class, one column a cell.
    counts: Tensor,
    /// The sum of each variable's probabilities.
    marginals: Tensor,
    weight: f64,
}

/// A [`JointTable`] as a [`Device`] needs it, for any number of queries.
#[derive(Debug)]
pub struct PlacedTable<'a> {
    table: &'a JointTable,
    smoothing: f32,
    /// One row a cell, with the terms of [`JointTable::predictions_from`].
    terms: Option<Tensor>,
}

impl Device {
    /// Moves the work of a window that has counted nothing yet to the device.
    ///
    /// # Errors
    /// If the device is missing.
    pub fn place_window(
        self,
        window: JointWindow,
    ) -> std::result::Result<PlacedJointWindow, Error> {
        Ok(PlacedJointWindow {
            window,
            device: self.open()?,
            sums: VecDeque::new(),
        })
    }

    /// Copies a table to the device, unless that is the CPU. `smoothing` is as in [`JointTable::predict`].
    ///
    /// # Errors
    /// If the device is missing or full.
    pub fn place_table(
        self,
        table: &JointTable,
        smoothing: f32,
    ) -> std::result::Result<PlacedTable<'_>, Error> {
        let terms = |device| {
            let counts = upload(table.counts().t(), device)?.to_dtype(DType::F64)?;
            let totals = counts.sum_keepdim(1)?;
            let inverses = (&totals + f64::from(smoothing))?.recip()?;
            Tensor::cat(&[counts.broadcast_mul(&inverses)?, inverses, totals], 1)?.contiguous()
        };
        Ok(PlacedTable {
            table,
            smoothing,
            terms: self.open()?.map(terms).transpose()?,
        })
    }
}

impl PlacedTable<'_> {
    /// [`JointTable::predict`] on the device.
    ///
    /// # Errors
    /// As [`JointTable::predict`], or if the device fails.
    pub fn predict(&self, scores: ArrayView2<f32>) -> std::result::Result<Predictions, Error> {
        let Some(terms) = &self.terms else {
            return Ok(self.table.predict(scores, self.smoothing)?);
        };
        ip_prob::Error::check_count("scores a row", self.table.split().width(), scores.ncols())?;
        let scores = upload(scores, terms.device())?.to_dtype(DType::F64)?;
        let (_, joint) = spread(self.table.split(), &scores)?;
        let sums = download(&joint.matmul(terms)?)?;
        Ok(self.table.predictions_from(sums.view(), self.smoothing)?)
    }
}

impl PlacedJointWindow {
    /// [`JointWindow::step`] on the device.
    ///
    /// # Errors
    /// As [`JointWindow::step`], or if the device fails.
    pub fn step(
        &mut self,
        scores: ArrayView2<f32>,
        labels: Labels,
    ) -> std::result::Result<JointLoss, Error> {
        let Some(device) = self.device else {
            return Ok(self.window.step(scores, labels)?);
        };
        let is_class =
            |(row, class): (usize, usize)| f32::from(labels.indices()[row] as usize == class);
        let one_hot = Array2::from_shape_fn((labels.rows(), labels.classes()), is_class);
        let weights = Array2::from_shape_fn((labels.rows(), 1), |(row, _)| labels.weight(row));
        let weights = upload(weights.view(), device)?;
        let batch_weight = labels.total_weight();
        self.window.remember(scores, labels)?;
        let scores = Var::from_tensor(&upload(scores, device)?)?;
        let one_hot = upload(one_hot.view(), device)?;
        Ok(self.loss(&scores, &one_hot, &weights, batch_weight)?)
    }

    /// `weights` is one column, whose sum is `batch_weight`.
    fn loss(
        &mut self,
        scores: &Var,
        one_hot: &Tensor,
        weights: &Tensor,
        batch_weight: f64,
    ) -> Result<JointLoss> {
        let (probabilities, joint) = spread(self.window.split(), scores)?;
        let mut counts = one_hot.broadcast_mul(weights)?.t()?.matmul(&joint)?;
        let mut marginals = probabilities.broadcast_mul(weights)?.sum(0)?;
        let mut total_weight = batch_weight;
        let forgotten = self.sums.len() + 1 - self.window.batches();
        self.sums.drain(..forgotten);
        let own = BatchSums {
            counts: counts.detach(),
            marginals: marginals.detach(),
            weight: batch_weight,
        };
        for earlier in self.sums.iter().rev() {
            counts = (counts + &earlier.counts)?;
            marginals = (marginals + &earlier.marginals)?;
            total_weight += earlier.weight;
        }
        self.sums.push_back(own);
        let totals = counts.sum_keepdim(0)?;
        let epsilon = self.window.epsilon();
        let ratios = counts
            .maximum(epsilon)?
            .broadcast_div(&totals.maximum(epsilon)?)?;
        let own_class = (one_hot.matmul(&ratios)? * joint)?.sum_keepdim(1)?;
        let mut loss = (own_class.log()? * weights)?.mean_all()?.neg()?;
        if self.window.independence() > 0.0 {
            let negative_entropy = |sums: Tensor| {
                let shares = (sums / total_weight)?;
                (shares.maximum(LEAST_SHARE)?.log()? * shares)?.sum_all()
            };
            let divergence = (negative_entropy(totals)? - negative_entropy(marginals)?)?;
            loss = (loss + (divergence * f64::from(self.window.independence()))?)?;
        }
        let gradient = download(loss.backward()?.get(scores).expect("they are in the graph"))?;
        Ok(JointLoss {
            value: loss.to_scalar()?,
            gradient,
        })
    }

    /// The counts of the rows in the window.
    pub fn table(&self) -> JointTable {
        self.window.table()
    }
}
