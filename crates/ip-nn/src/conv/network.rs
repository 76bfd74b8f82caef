//! A trunk and dense layers, trained together.

use std::borrow::Cow;

use ip_prob::{Inputs, InvalidSetting};
use ndarray::{Array2, ArrayView2};

use super::learner::TrunkLearner;
use super::trunk::Trunk;
use crate::adam::AdamStep;
use crate::candle::learner::{NetworkShape, PlacedLearner};
use crate::checkpoint::{Checkpoint, Checkpointed, Resumable};
use crate::device::Device;
use crate::encoder::{Encoder, Learner, gather};
use crate::error::Error;
use crate::mlp::{Mlp, MlpLearner};

/// For ResNet-50, the maps of this many pixels take about 8 GB.
const MAX_BATCH_PIXELS: usize = 8_000_000;

/// Dense layers, on top of a convolutional trunk if there is one. Training changes both: on
/// their device if they share one, and otherwise on the CPU.
#[derive(Debug, Clone)]
pub struct Network {
    /// Turns images into features.
    pub trunk: Option<Trunk>,
    /// Takes the trunk's features, or else the inputs themselves.
    pub top: Mlp,
    /// Lets a run with a trunk resume, unless it stops early.
    pub checkpoint: Option<Checkpoint>,
}

impl Encoder for Network {
    fn input_width(&self) -> usize {
        self.trunk
            .as_ref()
            .map_or(self.top.input_width(), |trunk| trunk.layout().input_width())
    }

    fn encode(&self, inputs: ArrayView2<f32>) -> Result<Array2<f32>, Error> {
        match &self.trunk {
            Some(trunk) => self.top.encode(trunk.features(&inputs)?.view()),
            None => self.top.encode(inputs),
        }
    }

    fn learner(&mut self) -> Box<dyn Learner + '_> {
        let checkpoint = self.checkpoint.as_ref();
        let width = self.top.output_width();
        let top = &mut self.top;
        let Some(trunk) = &mut self.trunk else {
            return top.learner();
        };
        if top.device() == Device::Cpu || top.placement != trunk.placement {
            return Checkpointed::wrap(NetworkLearner::new(trunk, top), checkpoint, width);
        }
        let shape = NetworkShape {
            trunk: Some(*trunk.layout()),
            input_width: trunk.layout().input_width(),
            output_gain: top.output_gain,
        };
        let learner = PlacedLearner::new(shape, vec![trunk, top]);
        Checkpointed::wrap(learner, checkpoint, width)
    }

    fn device(&self) -> Device {
        self.top.device()
    }
}

/// A trunk and its dense layers in training, by the fused kernels.
struct NetworkLearner<'a> {
    trunk: TrunkLearner<'a>,
    top: MlpLearner<'a>,
    saved: Option<Vec<f32>>,
}

fn state<'a>(trunk: &'a mut TrunkLearner, top: &'a mut MlpLearner) -> Vec<&'a mut [f32]> {
    trunk.state().into_iter().chain(top.state()).collect()
}

impl<'a> NetworkLearner<'a> {
    fn new(trunk: &'a mut Trunk, top: &'a mut Mlp) -> Self {
        Self {
            trunk: TrunkLearner::new(trunk),
            top: MlpLearner::new(top),
            saved: None,
        }
    }
}

impl Resumable for NetworkLearner<'_> {
    fn state_size(&mut self) -> Result<usize, Error> {
        Ok(self.state()?.iter().map(|part| part.len()).sum())
    }

    fn state(&mut self) -> Result<Vec<Cow<'_, [f32]>>, Error> {
        let parts = state(&mut self.trunk, &mut self.top);
        Ok(parts
            .into_iter()
            .map(|part| Cow::Borrowed(&*part))
            .collect())
    }

    fn load_state(&mut self, mut values: &[f32]) -> Result<(), Error> {
        for part in state(&mut self.trunk, &mut self.top) {
            let (own, rest) = values.split_at(part.len());
            part.copy_from_slice(own);
            values = rest;
        }
        Ok(())
    }

    fn skip_step(&mut self) {
        self.top.steps += 1;
    }
}

impl Learner for NetworkLearner<'_> {
    fn forward(&mut self, inputs: &dyn Inputs, rows: &[usize]) -> Result<Array2<f32>, Error> {
        ip_prob::Error::check_count("values in an image", self.input_width(), inputs.width())?;
        let layout = self.trunk.trunk.layout();
        InvalidSetting::check_range(
            "batch",
            rows.len(),
            1,
            MAX_BATCH_PIXELS / (layout.height * layout.width),
        )?;
        let shape = (rows.len(), self.top.network.output_width());
        let features = self.trunk.forward(gather(inputs, rows)?.view());
        match self.top.forward(&features, &Vec::from_iter(0..rows.len())) {
            // The trunk has diverged, which the training loop tells from the output.
            Err(Error::Data(ip_prob::Error::NotFinite { .. })) => {
                Ok(Array2::from_elem(shape, f32::NAN))
            }
            output => output,
        }
    }

    fn update(&mut self, gradient: Array2<f32>, learning_rate: f32) -> Result<(), Error> {
        self.top.backward(gradient.view())?;
        let by_features = self.top.input_gradient().ok_or(Error::NoRows)?;
        self.top.step(learning_rate);
        let step = AdamStep::new(self.top.steps, learning_rate);
        self.trunk
            .backward(&by_features, &|values, gradient, means, squares| {
                step.apply(values, gradient, means, squares)
            });
        Ok(())
    }

    fn set_weight_decay(&mut self, decay: f32) {
        self.top.set_weight_decay(decay);
    }

    fn save(&mut self) -> Result<(), Error> {
        self.saved = Some(self.state()?.concat());
        Ok(())
    }

    fn restore(&mut self) -> Result<(), Error> {
        if let Some(saved) = self.saved.take() {
            self.load_state(&saved)?;
            self.saved = Some(saved);
        }
        Ok(())
    }

    fn encoder(&self) -> &dyn Encoder {
        self
    }
}

impl Encoder for NetworkLearner<'_> {
    fn input_width(&self) -> usize {
        self.trunk.trunk.layout().input_width()
    }

    fn encode(&self, inputs: ArrayView2<f32>) -> Result<Array2<f32>, Error> {
        self.top
            .network
            .encode(self.trunk.trunk.features(&inputs)?.view())
    }

    fn learner(&mut self) -> Box<dyn Learner + '_> {
        Box::new(NetworkLearner::new(self.trunk.trunk, self.top.network))
    }
}
