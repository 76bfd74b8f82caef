//! A table's encoder in training. One thread takes each step, as several networks train side by side.

use ip_prob::simd::LaneMatrix;
use ip_prob::{Inputs, Labels};
use ndarray::{Array2, ArrayView2, s};
use rand::SeedableRng;

use super::blocks::BLOCK_ROWS;
use super::coder::TableCoder;
use super::dense::{Activation, DenseLayer};
use super::embedding::Embedding;
use super::network::{TableNetwork, as_gaussians};
use super::parameter::Step;
use super::screening::choose_columns;
use super::settings::TableSettings;
use crate::encoder::{Encoder, Learner, gather};
use crate::error::Error;
use crate::jitter::{add_noise, drop_out};
use crate::mlp::Mlp;
use crate::schedule::{Rng, Schedule, Stream};

/// The running mean of the weights spans about this share of the steps so far.
const AVERAGED_SHARE: f32 = 0.1;

/// A [`TableNetwork`] with what its training needs. Its own noise and dropout act on the embeddings,
/// so train it with a schedule that has none.
#[derive(Debug, Clone)]
pub struct TableDraft {
    columns: usize,
    embedding: Embedding,
    layers: Vec<DenseLayer>,
    activation: Activation,
    input_noise: f32,
    input_dropout: f32,
    rng: Rng,
    /// The running mean of the weights, as it was when last asked for.
    network: std::sync::OnceLock<TableNetwork>,
}

impl TableDraft {
    /// An untrained encoder for these rows of codes, with `latent` means.
    ///
    /// # Errors
    /// If a setting is impossible.
    pub fn new(
        coder: &TableCoder,
        codes: &dyn Inputs,
        labels: &Labels,
        hidden: &[usize],
        latent: usize,
        settings: TableSettings,
        schedule: &Schedule,
    ) -> Result<Self, Error> {
        settings.check()?;
        ip_prob::Error::check_count("input columns", coder.columns().len(), codes.width())?;
        ip_prob::Error::check_count("labels", codes.row_count(), labels.rows())?;
        let mut rng = schedule.rng(Stream::Weights);
        let embedding = Embedding::new(
            coder,
            &choose_columns(coder, codes, labels),
            settings,
            &mut rng,
        );
        let top = Mlp::new(
            embedding.lookups.output_width(),
            hidden,
            latent + 1,
            &mut rng,
        )?;
        Ok(Self {
            columns: codes.width(),
            embedding,
            layers: top.layers().iter().map(DenseLayer::new).collect(),
            activation: Activation::with_dropout(settings.dropout),
            input_noise: schedule.input_noise,
            input_dropout: schedule.input_dropout,
            rng,
            network: Default::default(),
        })
    }

    /// The network as training has left it: a running mean of its recent weights.
    pub fn network(&self) -> &TableNetwork {
        self.network.get_or_init(|| {
            let layers = Vec::from_iter(self.layers.iter().map(DenseLayer::average));
            let top = Mlp::from_layers(&layers).expect("layers that fit each other");
            TableNetwork::new(self.columns, self.embedding.average(), top)
                .expect("parts that fit each other")
        })
    }
}

impl Encoder for TableDraft {
    fn input_width(&self) -> usize {
        self.columns
    }

    fn encode(&self, codes: ArrayView2<f32>) -> Result<Array2<f32>, Error> {
        self.network().encode(codes)
    }

    fn learner(&mut self) -> Box<dyn Learner + '_> {
        Box::new(TableLearner {
            draft: self,
            codes: Array2::zeros((0, 0)),
            values: Vec::new(),
            gradients: Vec::new(),
            input_lots: None,
            steps: 0,
            weight_decay: 0.0,
            saved: None,
        })
    }
}

struct TableLearner<'a> {
    draft: &'a mut TableDraft,
    /// Of the last batch.
    codes: Array2<f32>,
    /// The embeddings and then each layer's outputs, padded to whole blocks of rows.
    values: Vec<LaneMatrix>,
    gradients: Vec<LaneMatrix>,
    /// What chose the embedded values that the last batch dropped.
    input_lots: Option<Rng>,
    steps: usize,
    weight_decay: f32,
    saved: Option<TableNetwork>,
}

impl TableLearner<'_> {
    fn make_room(&mut self, rows: usize) {
        let padded = rows.next_multiple_of(BLOCK_ROWS);
        if self
            .values
            .first()
            .is_some_and(|values| values.rows() == padded)
        {
            return;
        }
        let widths = self.draft.layers.iter().map(DenseLayer::output_width);
        let widths = std::iter::once(self.draft.embedding.lookups.output_width()).chain(widths);
        self.values = widths
            .map(|width| LaneMatrix::zeros(padded, width))
            .collect();
        self.gradients = self.values.clone();
    }
}

impl Learner for TableLearner<'_> {
    fn forward(&mut self, inputs: &dyn Inputs, rows: &[usize]) -> Result<Array2<f32>, Error> {
        ip_prob::Error::check_count("input columns", self.draft.columns, inputs.width())?;
        if rows.is_empty() {
            return Err(Error::NoRows);
        }
        self.codes = gather(inputs, rows)?;
        self.make_room(rows.len());
        let draft = &mut *self.draft;
        draft
            .embedding
            .lookups
            .embed(self.codes.view(), &mut self.values[0]);
        if draft.input_noise > 0.0 {
            add_noise(
                self.values[0].padded_mut(),
                draft.input_noise,
                Rng::from_rng(&mut draft.rng),
            );
        }
        if draft.input_dropout > 0.0 {
            let lots = Rng::from_rng(&mut draft.rng);
            drop_out(
                self.values[0].padded_mut(),
                draft.input_dropout,
                lots.clone(),
            );
            self.input_lots = Some(lots);
        }
        for (index, layer) in draft.layers.iter().enumerate() {
            let [inputs, out] = self
                .values
                .get_disjoint_mut([index, index + 1])
                .expect("two matrices");
            layer.forward(inputs, out);
            if index + 1 < draft.layers.len() {
                draft.activation.apply(out, &mut draft.rng);
            }
        }
        let outputs = self.values[draft.layers.len()].view();
        Ok(as_gaussians(outputs.slice(s![..rows.len(), ..])))
    }

    fn update(&mut self, gradient: Array2<f32>, learning_rate: f32) -> Result<(), Error> {
        let draft = &mut *self.draft;
        let last = draft.layers.len();
        let latent = draft.layers[last - 1].output_width() - 1;
        ip_prob::Error::check_count("rows of the gradient", self.codes.nrows(), gradient.nrows())?;
        ip_prob::Error::check_count("columns of the gradient", 2 * latent, gradient.ncols())?;
        self.gradients[last].padded_mut().fill(0.0);
        let width = self.gradients[last].padded_width();
        let gradient = gradient.as_standard_layout();
        let rows = gradient
            .as_slice()
            .expect("standard layout")
            .chunks(2 * latent);
        for (row, out) in rows.zip(self.gradients[last].padded_mut().chunks_mut(width)) {
            out[..latent].copy_from_slice(&row[..latent]);
            out[latent] = row[latent..].iter().sum();
        }

        self.steps += 1;
        let step = Step {
            number: self.steps,
            learning_rate,
            averaging: 1.0 / (1.0 + AVERAGED_SHARE * (self.steps - 1) as f32),
        };
        for (index, layer) in draft.layers.iter_mut().enumerate().rev() {
            let [of_inputs, of_outputs] = self
                .gradients
                .get_disjoint_mut([index, index + 1])
                .expect("two matrices");
            layer.update(
                step,
                self.weight_decay,
                &self.values[index],
                of_outputs,
                of_inputs,
            );
            if index > 0 {
                draft.activation.undo(&self.values[index], of_inputs);
            }
        }
        if let Some(lots) = self.input_lots.take() {
            drop_out(self.gradients[0].padded_mut(), draft.input_dropout, lots);
        }
        draft
            .embedding
            .update(step, self.codes.view(), &self.gradients[0]);
        draft.network.take();
        Ok(())
    }

    fn set_weight_decay(&mut self, decay: f32) {
        self.weight_decay = decay;
    }

    fn save(&mut self) -> Result<(), Error> {
        self.saved = Some(self.draft.network().clone());
        Ok(())
    }

    fn restore(&mut self) -> Result<(), Error> {
        if let Some(saved) = self.saved.take() {
            self.draft.network = saved.into();
        }
        Ok(())
    }

    fn encoder(&self) -> &dyn Encoder {
        self.draft.network()
    }
}
