//! Training the built-in dense layers, and a trunk if there is one, on a device.

use std::borrow::Cow;

use candle_core::{Tensor, Var};
use ip_prob::Inputs;
use ndarray::{Array2, ArrayView2};

use super::adam::TensorMoments;
use super::layers::{LAYER_TENSORS, dense, features};
use super::placement::Placed;
use super::tensor::{backward, download, upload, values};
use crate::adam::AdamStep;
use crate::architecture::{Layout, NORM_MOMENTUM, RUNNING_STATISTICS, UNIT_TENSORS};
use crate::checkpoint::Resumable;
use crate::device::Device;
use crate::encoder::{Encoder, Learner, gather};
use crate::error::Error;

/// What a learner must know of a network besides its weights.
#[derive(Debug, Clone, Copy)]
pub(crate) struct NetworkShape {
    /// The trunk's layout, if there is a trunk.
    pub trunk: Option<Layout>,
    pub input_width: usize,
    /// What the last layer's learning rate is multiplied by.
    pub output_gain: f32,
}

/// The last batch's output, and the weights as the variables that it depends on.
struct Pending {
    tracked: Vec<Tensor>,
    output: Tensor,
}

pub(crate) struct PlacedLearner<'a> {
    shape: NetworkShape,
    /// The trunk if there is one, and then the dense layers.
    parts: Vec<&'a mut (dyn Placed + 'static)>,
    /// The tensors of all parts. A tensor never changes, so a copy costs nothing.
    weights: Vec<Tensor>,
    /// How many of `weights` are the trunk's.
    trunk_tensors: usize,
    /// Adam's moments, from the first step on.
    moments: Vec<TensorMoments>,
    saved: Option<Vec<Tensor>>,
    pending: Option<Pending>,
    steps: usize,
    weight_decay: f32,
}

impl<'a> PlacedLearner<'a> {
    pub fn new(shape: NetworkShape, parts: Vec<&'a mut (dyn Placed + 'static)>) -> Self {
        let mut weights = Vec::new();
        let mut trunk_tensors = 0;
        for part in &parts {
            trunk_tensors = weights.len();
            weights.extend_from_slice(&part.placement().tensors);
        }
        Self {
            shape,
            parts,
            weights,
            trunk_tensors,
            moments: Vec::new(),
            saved: None,
            pending: None,
            steps: 0,
            weight_decay: 0.0,
        }
    }

    fn run(
        &self,
        weights: &[Tensor],
        rows: ArrayView2<f32>,
        batches: Option<&mut Vec<[Tensor; 2]>>,
    ) -> candle_core::Result<Tensor> {
        let (trunk, layers) = weights.split_at(self.trunk_tensors);
        let mut rows = upload(rows, weights[0].device())?;
        if let Some(layout) = &self.shape.trunk {
            rows = features(layout, trunk, &rows, batches)?;
        }
        dense(layers, &rows)
    }

    fn start_moments(&mut self) -> candle_core::Result<()> {
        for weights in &self.weights[self.moments.len()..] {
            self.moments.push(TensorMoments::zeros_like(weights)?);
        }
        Ok(())
    }

    /// The weights as variables. Running statistics have no gradient, and stay plain tensors.
    fn tracked_weights(&self) -> candle_core::Result<Vec<Tensor>> {
        let mut tracked = self.weights.clone();
        for (index, tensor) in tracked.iter_mut().enumerate() {
            let is_statistic =
                index < self.trunk_tensors && RUNNING_STATISTICS.contains(&(index % UNIT_TENSORS));
            if !is_statistic {
                *tensor = Var::from_tensor(tensor)?.into_inner();
            }
        }
        Ok(tracked)
    }

    /// Moves each unit's running means and variances toward those of a batch.
    fn follow(&mut self, batches: Vec<[Tensor; 2]>) -> candle_core::Result<()> {
        for (unit, statistics) in self.weights.chunks_mut(UNIT_TENSORS).zip(batches) {
            for (running, batch) in unit[RUNNING_STATISTICS].iter_mut().zip(statistics) {
                let change = ((batch - &*running)? * f64::from(NORM_MOMENTUM))?;
                *running = (&*running + change)?;
            }
        }
        Ok(())
    }

    /// Adam's step for the tensor at `index`.
    fn step_for(&self, index: usize, learning_rate: f32) -> AdamStep {
        let is_last_layer = index >= self.weights.len() - LAYER_TENSORS;
        let gain = if is_last_layer {
            self.shape.output_gain
        } else {
            1.0
        };
        let is_trunk = index < self.trunk_tensors;
        let decay = if is_trunk { 0.0 } else { self.weight_decay };
        AdamStep::decaying(self.steps, learning_rate * gain, decay)
    }

    /// Every tensor that training changes, in the order of a checkpoint.
    fn state_tensors(&mut self) -> candle_core::Result<Vec<&mut Tensor>> {
        self.start_moments()?;
        let mut tensors = Vec::from_iter(&mut self.weights);
        for moments in &mut self.moments {
            tensors.extend([&mut moments.means, &mut moments.squares]);
        }
        Ok(tensors)
    }
}

impl Learner for PlacedLearner<'_> {
    fn forward(&mut self, inputs: &dyn Inputs, rows: &[usize]) -> Result<Array2<f32>, Error> {
        ip_prob::Error::check_count("input columns", self.input_width(), inputs.width())?;
        if rows.is_empty() {
            return Err(Error::NoRows);
        }
        let batch = gather(inputs, rows)?;
        let tracked = self.tracked_weights()?;
        let by_batch = self
            .shape
            .trunk
            .is_some_and(|layout| layout.normalises_by_batch());
        let mut batches = Vec::new();
        let output = self.run(&tracked, batch.view(), by_batch.then_some(&mut batches))?;
        self.follow(batches)?;
        let encoded = download(&output)?;
        self.pending = Some(Pending { tracked, output });
        Ok(encoded)
    }

    fn update(&mut self, gradient: Array2<f32>, learning_rate: f32) -> Result<(), Error> {
        let Pending { tracked, output } = self.pending.take().ok_or(Error::NoRows)?;
        let gradients = backward(&output, gradient.view())?;
        self.start_moments()?;
        self.steps += 1;
        for (index, tensor) in tracked.iter().enumerate() {
            if tensor.is_variable()
                && let Some(gradient) = gradients.get(tensor)
            {
                let step = self.step_for(index, learning_rate);
                self.weights[index] =
                    self.moments[index].moved(step, &self.weights[index], gradient)?;
            }
        }
        Ok(())
    }

    fn set_weight_decay(&mut self, decay: f32) {
        self.weight_decay = decay;
    }

    fn save(&mut self) -> Result<(), Error> {
        self.saved = Some(self.weights.clone());
        Ok(())
    }

    fn restore(&mut self) -> Result<(), Error> {
        if let Some(saved) = &self.saved {
            self.weights.clone_from(saved);
        }
        Ok(())
    }

    fn finish(&mut self) -> Result<(), Error> {
        let mut weights = &self.weights[..];
        for part in &mut self.parts {
            let (own, rest) = weights.split_at(part.placement().tensors.len());
            part.adopt(own)?;
            weights = rest;
        }
        Ok(())
    }

    fn encoder(&self) -> &dyn Encoder {
        self
    }
}

impl Resumable for PlacedLearner<'_> {
    fn state_size(&mut self) -> Result<usize, Error> {
        let tensors = self.state_tensors()?;
        Ok(tensors.iter().map(|tensor| tensor.elem_count()).sum())
    }

    fn state(&mut self) -> Result<Vec<Cow<'_, [f32]>>, Error> {
        let tensors = self.state_tensors()?;
        tensors
            .into_iter()
            .map(|tensor| Ok(values(tensor)?.into()))
            .collect()
    }

    fn load_state(&mut self, mut state: &[f32]) -> Result<(), Error> {
        for tensor in self.state_tensors()? {
            let (own, rest) = state.split_at(tensor.elem_count());
            *tensor = Tensor::from_slice(own, tensor.shape(), tensor.device())?;
            state = rest;
        }
        Ok(())
    }

    fn skip_step(&mut self) {
        self.steps += 1;
    }
}

impl Encoder for PlacedLearner<'_> {
    fn input_width(&self) -> usize {
        self.shape.input_width
    }

    fn encode(&self, inputs: ArrayView2<f32>) -> Result<Array2<f32>, Error> {
        Ok(download(&self.run(&self.weights, inputs, None)?)?)
    }

    fn learner(&mut self) -> Box<dyn Learner + '_> {
        let parts = self.parts.iter_mut().map(|part| &mut **part).collect();
        Box::new(PlacedLearner {
            weights: self.weights.clone(),
            ..PlacedLearner::new(self.shape, parts)
        })
    }

    fn device(&self) -> Device {
        self.parts[0].placement().device
    }
}
