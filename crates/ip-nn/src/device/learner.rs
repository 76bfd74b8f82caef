//! Training the dense layers, and a trunk if there is one, on a device.

use candle_core::{Result, Tensor, Var};
use ip_prob::Inputs;
use ndarray::{Array2, ArrayView2};

use super::{dense, download, features, upload, values};
use crate::adam::Step;
use crate::conv::{MOMENTUM, Resumable};
use crate::{Architecture, Encoder, Error, Learner, Mlp, Trunk, gather};

/// In a trunk's tensors, each unit has a gain, a bias, running means and variances, and weights.
const UNIT_TENSORS: usize = 5;
const RUNNING: [usize; 2] = [2, 3];

pub(crate) struct DeviceLearner<'a> {
    trunk: Option<&'a mut Trunk>,
    top: &'a mut Mlp,
    /// The trunk's, then those of the dense layers. Tensors never change, so copies cost nothing.
    weights: Vec<Tensor>,
    /// Adam's, from the first step on.
    moments: Vec<[Tensor; 2]>,
    saved: Option<Vec<Tensor>>,
    /// The weights as the last output depends on them, and that output.
    pending: Option<(Vec<Tensor>, Tensor)>,
    steps: usize,
    weight_decay: f32,
}

impl<'a> DeviceLearner<'a> {
    pub fn new(trunk: Option<&'a mut Trunk>, top: &'a mut Mlp) -> Self {
        let placed = trunk
            .iter()
            .map(|trunk| &trunk.placement)
            .chain([&top.placement]);
        let weights = placed
            .flat_map(|placement| placement.tensors.iter().cloned())
            .collect();
        Self {
            trunk,
            top,
            weights,
            moments: Vec::new(),
            saved: None,
            pending: None,
            steps: 0,
            weight_decay: 0.0,
        }
    }

    fn trunk_tensors(&self) -> usize {
        self.weights.len() - self.top.placement.tensors.len()
    }

    fn run(
        &self,
        weights: &[Tensor],
        rows: ArrayView2<f32>,
        batches: Option<&mut Vec<[Tensor; 2]>>,
    ) -> Result<Tensor> {
        let (lower, upper) = weights.split_at(self.trunk_tensors());
        let rows = upload(rows, weights[0].device())?;
        match &self.trunk {
            Some(trunk) => dense(upper, &features(trunk.layout(), lower, &rows, batches)?),
            None => dense(upper, &rows),
        }
    }

    fn start_moments(&mut self) -> Result<()> {
        for weights in &self.weights[self.moments.len()..] {
            self.moments
                .push([weights.zeros_like()?, weights.zeros_like()?]);
        }
        Ok(())
    }

    fn learn_from(&mut self, rows: ArrayView2<f32>) -> Result<Array2<f32>> {
        let is_fixed =
            |index| index < self.trunk_tensors() && RUNNING.contains(&(index % UNIT_TENSORS));
        let track = |(index, tensor): (usize, &Tensor)| match is_fixed(index) {
            true => Ok(tensor.clone()),
            false => Var::from_tensor(tensor).map(Var::into_inner),
        };
        let tracked = self
            .weights
            .iter()
            .enumerate()
            .map(track)
            .collect::<Result<Vec<_>>>()?;
        let by_batch = self
            .trunk
            .as_ref()
            .is_some_and(|trunk| trunk.layout().architecture == Architecture::Cnn);
        let mut batches = Vec::new();
        let output = self.run(&tracked, rows, by_batch.then_some(&mut batches))?;
        for (unit, statistics) in self.weights.chunks_mut(UNIT_TENSORS).zip(batches) {
            for (place, batch) in RUNNING.into_iter().zip(statistics) {
                unit[place] =
                    (&unit[place] + ((batch.detach() - &unit[place])? * f64::from(MOMENTUM))?)?;
            }
        }
        download(&self.pending.insert((tracked, output)).1)
    }
}

impl Learner for DeviceLearner<'_> {
    fn forward(
        &mut self,
        inputs: &dyn Inputs,
        rows: &[usize],
    ) -> std::result::Result<Array2<f32>, Error> {
        ip_prob::Error::check_count("input columns", self.input_width(), inputs.width())?;
        if rows.is_empty() {
            return Err(Error::NoRows);
        }
        Ok(self.learn_from(gather(inputs, rows)?.view())?)
    }

    fn update(
        &mut self,
        gradient: Array2<f32>,
        learning_rate: f32,
    ) -> std::result::Result<(), Error> {
        let (tracked, output) = self.pending.take().ok_or(Error::NoRows)?;
        let gradients = (upload(gradient.view(), output.device())? * output)?
            .sum_all()?
            .backward()?;
        self.start_moments()?;
        self.steps += 1;
        let first_layer = self.trunk_tensors();
        let last_layer = tracked.len() - 2;
        for (index, (weights, moments)) in
            self.weights.iter_mut().zip(&mut self.moments).enumerate()
        {
            if let Some(gradient) = gradients
                .get(&tracked[index])
                .filter(|_| tracked[index].is_variable())
            {
                let gain = if index < last_layer {
                    1.0
                } else {
                    self.top.output_gain
                };
                let decay = if index < first_layer {
                    0.0
                } else {
                    self.weight_decay
                };
                *weights = Step::decaying(self.steps, learning_rate * gain, decay).moved(
                    weights,
                    &gradient.detach(),
                    moments,
                )?;
            }
        }
        Ok(())
    }

    fn set_weight_decay(&mut self, decay: f32) {
        self.weight_decay = decay;
    }

    fn save(&mut self) -> std::result::Result<(), Error> {
        self.saved = Some(self.weights.clone());
        Ok(())
    }

    fn restore(&mut self) -> std::result::Result<(), Error> {
        self.saved
            .iter()
            .for_each(|saved| self.weights.clone_from(saved));
        Ok(())
    }

    fn finish(&mut self) -> std::result::Result<(), Error> {
        let (lower, upper) = self.weights.split_at(self.trunk_tensors());
        self.trunk
            .iter_mut()
            .try_for_each(|trunk| trunk.adopt(lower))?;
        self.top.adopt(upper)
    }

    fn encoder(&self) -> &dyn Encoder {
        self
    }
}

impl Resumable for DeviceLearner<'_> {
    fn with_state<T>(
        &mut self,
        visit: impl FnOnce(Vec<&mut [f32]>) -> T,
    ) -> std::result::Result<T, Error> {
        self.start_moments()?;
        let tensors = Vec::from_iter(
            self.weights
                .iter_mut()
                .chain(self.moments.iter_mut().flatten()),
        );
        let mut copies = tensors
            .iter()
            .map(|tensor| values::<f32>(tensor))
            .collect::<Result<Vec<_>>>()?;
        let result = visit(copies.iter_mut().map(Vec::as_mut_slice).collect());
        for (tensor, copy) in tensors.into_iter().zip(copies) {
            *tensor = Tensor::from_vec(copy, tensor.shape(), tensor.device())?;
        }
        Ok(result)
    }

    fn skip_step(&mut self) {
        self.steps += 1;
    }
}

impl Encoder for DeviceLearner<'_> {
    fn input_width(&self) -> usize {
        self.trunk
            .as_ref()
            .map_or(self.top.input_width(), |trunk| trunk.layout().input_width())
    }

    fn encode(&self, inputs: ArrayView2<f32>) -> std::result::Result<Array2<f32>, Error> {
        Ok(download(&self.run(&self.weights, inputs, None)?)?)
    }

    fn learner(&mut self) -> Box<dyn Learner + '_> {
        let weights = self.weights.clone();
        Box::new(DeviceLearner {
            weights,
            ..DeviceLearner::new(self.trunk.as_deref_mut(), self.top)
        })
    }

    fn device(&self) -> crate::Device {
        self.top.device()
    }
}
