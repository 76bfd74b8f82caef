//! The shapes of the two networks.

use ip_prob::InvalidSetting;
use serde::{Deserialize, Serialize};

use super::window::Window;

const MAX_SIDE: usize = 1024;

/// The small network halves its maps until neither side is longer than this.
const LAST_SIDE: usize = 4;

/// A kind of convolutional network.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Architecture {
    /// Stages of a 3 x 3 convolution, batch normalisation, a ReLU and 2 x 2 max pooling, with 32,
    /// 64 and then 128 channels, until the maps are 4 x 4 at most. Every last value is a feature.
    Cnn,
    /// ResNet-50 as in torchvision, up to its mean over positions: 2,048 features. Its
    /// normalisations keep their statistics in training.
    Resnet50,
}

/// All about a [`Trunk`](super::Trunk) but its weights.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Layout {
    /// The network.
    pub architecture: Architecture,
    /// An image's: 1 or 3.
    pub channels: usize,
    /// In pixels.
    pub height: usize,
    /// In pixels.
    pub width: usize,
    /// Whether each colour is standardised by ImageNet's mean and deviation.
    pub standardise: bool,
}

/// One step of a network. Value 0 is the images' patches, and value `i + 1` is what step `i` gives.
#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Step<U> {
    Convolve {
        unit: U,
        input: usize,
        residual: Option<usize>,
    },
    Pool {
        window: Window,
        input: usize,
    },
}

impl<U> Step<U> {
    fn reads(&self) -> impl Iterator<Item = usize> + use<U> {
        match *self {
            Self::Convolve {
                input, residual, ..
            } => Some(input).into_iter().chain(residual),
            Self::Pool { input, .. } => Some(input).into_iter().chain(None),
        }
    }

    /// The values that no step after the one at `index` needs any more.
    pub fn last_reads(steps: &[Self], index: usize) -> impl Iterator<Item = usize> {
        steps[index].reads().filter(move |&used| {
            !steps[index + 1..]
                .iter()
                .flat_map(Self::reads)
                .any(|later| later == used)
        })
    }
}

/// A unit to be built.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Plan {
    /// Of its convolution's tensors, and of its normalisation's.
    pub names: [String; 2],
    pub inputs: usize,
    pub outputs: usize,
    pub window: Window,
    pub relu: bool,
}

struct Builder {
    steps: Vec<Step<Plan>>,
    /// Of each value.
    channels: Vec<usize>,
}

impl Builder {
    /// Adds a unit with a ReLU after the latest value.
    fn convolve(
        &mut self,
        names: [String; 2],
        outputs: usize,
        [size, stride]: [usize; 2],
        residual: Option<usize>,
    ) {
        self.branch(
            self.steps.len(),
            names,
            outputs,
            Window { size, stride },
            true,
            residual,
        );
    }

    fn branch(
        &mut self,
        input: usize,
        names: [String; 2],
        outputs: usize,
        window: Window,
        relu: bool,
        residual: Option<usize>,
    ) {
        let unit = Plan {
            names,
            inputs: self.channels[input],
            outputs,
            window,
            relu,
        };
        self.steps.push(Step::Convolve {
            unit,
            input,
            residual,
        });
        self.channels.push(outputs);
    }

    fn pool(&mut self, size: usize) {
        self.channels.push(self.channels[self.steps.len()]);
        self.steps.push(Step::Pool {
            window: Window { size, stride: 2 },
            input: self.steps.len(),
        });
    }

    fn bottleneck(&mut self, name: &str, width: usize, stride: usize) {
        let input = self.steps.len();
        let names = |index| [format!("{name}.conv{index}"), format!("{name}.bn{index}")];
        if self.channels[input] != 4 * width {
            let names = [0, 1].map(|index| format!("{name}.downsample.{index}"));
            self.branch(
                input,
                names,
                4 * width,
                Window { size: 1, stride },
                false,
                None,
            );
        }
        let residual = self.steps.len();
        self.branch(input, names(1), width, Window::POINT, true, None);
        self.convolve(names(2), width, [3, stride], None);
        self.convolve(names(3), 4 * width, [1, 1], Some(residual));
    }
}

impl Layout {
    /// Checks the size of the images.
    ///
    /// # Errors
    /// Unless they have 1 or 3 channels, and sides of 1 to 1,024 pixels.
    pub fn check(&self) -> Result<(), InvalidSetting> {
        InvalidSetting::check(
            matches!(self.channels, 1 | 3),
            "an image's channels",
            "1 or 3",
            self.channels,
        )?;
        [self.height, self.width]
            .into_iter()
            .try_for_each(|side| InvalidSetting::check_range("image_size", side, 1, MAX_SIDE))
    }

    /// The number of values in an image.
    pub fn input_width(&self) -> usize {
        self.channels * self.height * self.width
    }

    /// The number of features that it gives for an image.
    pub fn features(&self) -> usize {
        match self.architecture {
            Architecture::Cnn => {
                let side = |side: usize| side.div_ceil(1 << self.stages());
                side(self.height) * side(self.width) * stage_channels(self.stages() - 1)
            }
            Architecture::Resnet50 => 2048,
        }
    }

    fn stages(&self) -> usize {
        self.height
            .max(self.width)
            .div_ceil(LAST_SIDE)
            .next_power_of_two()
            .ilog2()
            .max(1) as usize
    }

    /// The channels that the first convolution takes. Grey is repeated to fill them.
    pub(crate) fn colours(&self) -> usize {
        if self.architecture == Architecture::Cnn {
            self.channels
        } else {
            3
        }
    }

    pub(crate) fn steps(&self) -> Vec<Step<Plan>> {
        let mut builder = Builder {
            steps: Vec::new(),
            channels: vec![self.colours()],
        };
        let names = |index: usize| [format!("conv{index}"), format!("bn{index}")];
        match self.architecture {
            Architecture::Cnn => {
                for stage in 0..self.stages() {
                    builder.convolve(names(stage + 1), stage_channels(stage), [3, 1], None);
                    builder.pool(2);
                }
            }
            Architecture::Resnet50 => {
                builder.convolve(names(1), 64, [7, 2], None);
                builder.pool(3);
                for (layer, blocks) in [3, 4, 6, 3].into_iter().enumerate() {
                    for block in 0..blocks {
                        let stride = if layer > 0 && block == 0 { 2 } else { 1 };
                        builder.bottleneck(
                            &format!("layer{}.{block}", layer + 1),
                            64 << layer,
                            stride,
                        );
                    }
                }
            }
        }
        builder.steps
    }
}

fn stage_channels(stage: usize) -> usize {
    32 << stage.min(2)
}
