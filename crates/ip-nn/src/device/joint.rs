//! The discrete posterior on a device, where each row's joint distribution is written out.

use std::collections::VecDeque;

use candle_core::{DType, Device as Handle, Result, Tensor, Var};
use ip_core::joint::{JointLoss, JointTable, JointWindow, Split};
use ip_prob::{Labels, Predictions};
use ndarray::{Array2, ArrayView2};

use super::{Device, download, upload};
use crate::Error;

/// Each variable's probabilities, and `J` with one column a cell.
fn spread(split: &Split, scores: &Tensor) -> Result<(Tensor, Tensor)> {
    let softmax = |variable| {
        let columns = split.columns(variable);
        let scores = scores.narrow(1, columns.start, columns.len())?;
        let weights = scores
            .broadcast_sub(&scores.detach().max_keepdim(1)?)?
            .exp()?;
        weights.broadcast_div(&weights.sum_keepdim(1)?)
    };
    let variables = (0..split.sizes().len())
        .map(softmax)
        .collect::<Result<Vec<_>>>()?;
    let joint = variables[1..]
        .iter()
        .try_fold(variables[0].clone(), |joint, next| {
            joint
                .unsqueeze(2)?
                .broadcast_mul(&next.unsqueeze(1)?)?
                .flatten_from(1)
        })?;
    Ok((Tensor::cat(&variables, 1)?, joint))
}

/// A [`JointWindow`] whose loss is computed on a [`Device`].
#[derive(Debug)]
pub struct PlacedJointWindow {
    window: JointWindow,
    device: Option<&'static Handle>,
    /// Each earlier batch's `H`, the sum of its variables' probabilities, and its number of rows.
    sums: VecDeque<(Tensor, Tensor, usize)>,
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
    /// As that, or if the device fails.
    pub fn predict(&self, scores: ArrayView2<f32>) -> std::result::Result<Predictions, Error> {
        let Some(terms) = &self.terms else {
            return Ok(self.table.predict(scores, self.smoothing)?);
        };
        ip_prob::Error::check_count("scores a row", self.table.split().width(), scores.ncols())?;
        let (_, joint) = spread(
            self.table.split(),
            &upload(scores, terms.device())?.to_dtype(DType::F64)?,
        )?;
        Ok(self
            .table
            .predictions_from(download(&joint.matmul(terms)?)?.view(), self.smoothing)?)
    }
}

impl PlacedJointWindow {
    /// [`JointWindow::step`] on the device.
    ///
    /// # Errors
    /// As that, or if the device fails.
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
        self.window.remember(scores, labels)?;
        Ok(self.loss(
            &Var::from_tensor(&upload(scores, device)?)?,
            &upload(one_hot.view(), device)?,
        )?)
    }

    fn loss(&mut self, scores: &Var, one_hot: &Tensor) -> Result<JointLoss> {
        let (probabilities, joint) = spread(self.window.split(), scores)?;
        let mut counts = one_hot.t()?.matmul(&joint)?;
        let mut marginals = probabilities.sum(0)?;
        let mut rows = joint.dim(0)?;
        self.sums
            .drain(..self.sums.len() + 1 - self.window.batches());
        self.sums
            .push_back((counts.detach(), marginals.detach(), rows));
        for (its_counts, its_marginals, its_rows) in self.sums.iter().rev().skip(1) {
            counts = (counts + its_counts)?;
            marginals = (marginals + its_marginals)?;
            rows += its_rows;
        }
        let totals = counts.sum_keepdim(0)?;
        let epsilon = self.window.epsilon();
        let ratios = counts
            .maximum(epsilon)?
            .broadcast_div(&totals.maximum(epsilon)?)?;
        let mut loss = (one_hot.matmul(&ratios)? * joint)?
            .sum(1)?
            .log()?
            .mean_all()?
            .neg()?;
        if self.window.independence() > 0.0 {
            let negative_entropy = |sums: Tensor| {
                let shares = (sums / rows as f64)?;
                (shares.maximum(1e-30f32)?.log()? * shares)?.sum_all()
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
