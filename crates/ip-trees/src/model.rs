//! The fitted forests.

use std::ops::Range;

use ip_prob::Inputs;
use ndarray::{Array2, ArrayViewMut2, Axis};
use rayon::prelude::*;

use crate::binning::{BLOCK_ROWS, Binned, Binning};
use crate::error::Error;
use crate::forest::{Forest, SKETCH_WIDTH};
use crate::levels::Levels;
use crate::outputs::outputs;

/// One forest for each fold, over one binning.
#[derive(Debug, Clone, PartialEq)]
pub struct Model {
    classes: usize,
    binning: Binning,
    forests: Vec<Forest>,
    /// Of each forest.
    levels: Vec<Levels>,
}

impl Model {
    /// A model from its parts.
    ///
    /// # Errors
    /// If they do not fit each other.
    pub fn new(classes: usize, binning: Binning, forests: Vec<Forest>) -> Result<Self, Error> {
        Error::check_shape(binning.width() > 0 && !forests.is_empty(), "numbers")?;
        binning.check()?;
        for forest in &forests {
            forest.check(&binning, classes)?;
        }
        let levels = |forest: &Forest| Levels::new(&forest.splits, forest.depth);
        Ok(Self {
            classes,
            binning,
            levels: forests.iter().map(levels).collect(),
            forests,
        })
    }

    /// The features that all forests share.
    pub fn binning(&self) -> &Binning {
        &self.binning
    }

    /// The forest of each fold.
    pub fn forests(&self) -> &[Forest] {
        &self.forests
    }

    /// The number of scores of a row: one for two classes, and otherwise one a class.
    pub fn outputs(&self) -> usize {
        outputs(self.classes)
    }

    /// The forests' mean scores of each row. For two classes that is the log-odds of the second, and
    /// for more their softmax gives the probabilities.
    ///
    /// # Errors
    /// If the rows have another width than in training.
    pub fn scores(&self, inputs: &dyn Inputs) -> Result<Array2<f32>, Error> {
        self.mean_scores(0..self.forests.len(), inputs)
    }

    /// The scores of one fold's forest alone.
    ///
    /// # Errors
    /// As [`Model::scores`].
    ///
    /// # Panics
    /// If there is no such fold.
    pub fn fold_scores(&self, fold: usize, inputs: &dyn Inputs) -> Result<Array2<f32>, Error> {
        self.mean_scores(fold..fold + 1, inputs)
    }

    /// A short vector for each row. The squared distance between two is about the sum of the squared
    /// differences of the first forest's trees, so near rows are scored alike by every tree.
    ///
    /// # Errors
    /// As [`Model::scores`].
    pub fn sketches(&self, inputs: &dyn Inputs) -> Result<Array2<f32>, Error> {
        self.map_blocks(inputs, SKETCH_WIDTH, |binned, block| {
            self.forests[0].add_sketches(binned, block);
        })
    }

    fn mean_scores(&self, folds: Range<usize>, inputs: &dyn Inputs) -> Result<Array2<f32>, Error> {
        self.map_blocks(inputs, self.outputs(), |binned, mut block| {
            for fold in folds.clone() {
                self.forests[fold].add_scores(&self.levels[fold], binned, block.view_mut());
            }
            block /= folds.len() as f32;
        })
    }

    /// `width` values for each row, which `fill` writes over zeros, block by block.
    fn map_blocks(
        &self,
        inputs: &dyn Inputs,
        width: usize,
        fill: impl Fn(&Binned, ArrayViewMut2<f32>) + Sync,
    ) -> Result<Array2<f32>, Error> {
        ip_prob::Error::check_count("columns", self.binning.width(), inputs.width())?;
        let mut values = Array2::zeros((inputs.row_count(), width));
        let blocks = Vec::from_iter(values.axis_chunks_iter_mut(Axis(0), BLOCK_ROWS));
        blocks
            .into_par_iter()
            .enumerate()
            .for_each(|(index, block)| {
                let rows = Vec::from_iter((index * BLOCK_ROWS..).take(block.nrows()));
                fill(&self.binning.bin_block(inputs, &rows), block);
            });
        Ok(values)
    }
}
