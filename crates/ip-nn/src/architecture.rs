//! The shapes of the two networks.

use ip_prob::InvalidSetting;
use serde::{Deserialize, Serialize};

const MAX_SIDE: usize = 1024;

/// The small network halves its maps until neither side is longer than this.
const LAST_SIDE: usize = 4;

/// The channels of the small network's first stage, which double twice.
const FIRST_CHANNELS: usize = 32;

/// The bottleneck blocks in each of ResNet-50's four layers.
const RESNET_BLOCKS: [usize; 4] = [3, 4, 6, 3];

/// The channels of ResNet-50's stem, and inside the blocks of its first layer.
const RESNET_WIDTH: usize = 64;

/// How many times wider a bottleneck block's output is than its inside.
const EXPANSION: usize = 4;

const RESNET_FEATURES: usize = 2048;

/// The mean of each colour in ImageNet.
pub(crate) const IMAGENET_MEANS: [f32; 3] = [0.485, 0.456, 0.406];

/// The standard deviation of each colour in ImageNet.
pub(crate) const IMAGENET_DEVIATIONS: [f32; 3] = [0.229, 0.224, 0.225];

/// What a batch normalisation adds to each variance.
pub(crate) const NORM_EPSILON: f32 = 1e-5;

/// The share of a batch in the running statistics.
pub(crate) const NORM_MOMENTUM: f32 = 0.1;

/// A unit's tensors are a gain, a bias, running means, running variances and weights.
pub(crate) const UNIT_TENSORS: usize = 5;

/// Where the running means and variances lie among a unit's tensors.
pub(crate) const RUNNING_STATISTICS: std::ops::Range<usize> = 2..4;

/// A square window. An odd one is centred on its position, with padding of half its size.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct SlidingWindow {
    pub size: usize,
    pub stride: usize,
}

impl SlidingWindow {
    pub const POINT: Self = Self { size: 1, stride: 1 };

    pub fn taps(self) -> usize {
        self.size * self.size
    }

    pub fn padding(self) -> usize {
        (self.size - 1) / 2
    }
}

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

/// All about a [`Trunk`](crate::Trunk) but its weights.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Layout {
    /// The network.
    pub architecture: Architecture,
    /// An image's channels: 1 or 3.
    pub channels: usize,
    /// An image's height in pixels.
    pub height: usize,
    /// An image's width in pixels.
    pub width: usize,
    /// Whether each colour is standardised by ImageNet's mean and deviation.
    pub standardise: bool,
}

/// One operation of a network, whose units are of type `U`.
///
/// Value 0 is the images' patches, and value `i + 1` is what operation `i` gives.
#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Operation<U> {
    Convolve {
        unit: U,
        input: usize,
        residual: Option<usize>,
    },
    Pool {
        window: SlidingWindow,
        input: usize,
    },
}

impl<U> Operation<U> {
    fn reads(&self) -> impl Iterator<Item = usize> + use<U> {
        match *self {
            Self::Convolve {
                input, residual, ..
            } => Some(input).into_iter().chain(residual),
            Self::Pool { input, .. } => Some(input).into_iter().chain(None),
        }
    }

    /// The values that no operation after the one at `index` needs any more.
    pub fn last_reads(operations: &[Self], index: usize) -> impl Iterator<Item = usize> {
        operations[index].reads().filter(move |&used| {
            !operations[index + 1..]
                .iter()
                .flat_map(Self::reads)
                .any(|later| later == used)
        })
    }
}

/// All about a unit but its numbers. A unit is a convolution and its batch normalisation.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct UnitPlan {
    /// What torchvision calls the convolution, and then the normalisation.
    names: [String; 2],
    pub inputs: usize,
    pub outputs: usize,
    pub window: SlidingWindow,
    pub relu: bool,
}

impl UnitPlan {
    /// A unit with a ReLU. [`Builder::convolve`] fills in its input channels.
    fn new(prefix: &str, number: usize, outputs: usize, window: SlidingWindow) -> Self {
        Self {
            names: [
                format!("{prefix}conv{number}"),
                format!("{prefix}bn{number}"),
            ],
            inputs: 0,
            outputs,
            window,
            relu: true,
        }
    }

    /// torchvision's name for each of its tensors, in the order of [`UNIT_TENSORS`].
    pub fn tensor_names(&self) -> [String; UNIT_TENSORS] {
        let [convolution, norm] = &self.names;
        [
            format!("{norm}.weight"),
            format!("{norm}.bias"),
            format!("{norm}.running_mean"),
            format!("{norm}.running_var"),
            format!("{convolution}.weight"),
        ]
    }
}

/// Lists a network's operations. Each method takes the numbers of values, and returns its output's.
struct Builder {
    operations: Vec<Operation<UnitPlan>>,
    /// The channels of each value.
    channels: Vec<usize>,
}

impl Builder {
    fn convolve(&mut self, mut unit: UnitPlan, input: usize, residual: Option<usize>) -> usize {
        unit.inputs = self.channels[input];
        self.channels.push(unit.outputs);
        self.operations.push(Operation::Convolve {
            unit,
            input,
            residual,
        });
        self.operations.len()
    }

    fn pool(&mut self, size: usize, input: usize) -> usize {
        let window = SlidingWindow { size, stride: 2 };
        self.channels.push(self.channels[input]);
        self.operations.push(Operation::Pool { window, input });
        self.operations.len()
    }

    fn bottleneck(&mut self, prefix: &str, width: usize, stride: usize, input: usize) -> usize {
        let outputs = EXPANSION * width;
        let mut shortcut = input;
        if self.channels[input] != outputs {
            let downsample = UnitPlan {
                names: [0, 1].map(|index| format!("{prefix}downsample.{index}")),
                inputs: 0,
                outputs,
                window: SlidingWindow { size: 1, stride },
                relu: false,
            };
            shortcut = self.convolve(downsample, input, None);
        }
        let reduce = UnitPlan::new(prefix, 1, width, SlidingWindow::POINT);
        let filter = UnitPlan::new(prefix, 2, width, SlidingWindow { size: 3, stride });
        let expand = UnitPlan::new(prefix, 3, outputs, SlidingWindow::POINT);
        let reduced = self.convolve(reduce, input, None);
        let filtered = self.convolve(filter, reduced, None);
        self.convolve(expand, filtered, Some(shortcut))
    }

    fn cnn(&mut self, stages: usize) {
        let window = SlidingWindow { size: 3, stride: 1 };
        let mut value = 0;
        for stage in 0..stages {
            let unit = UnitPlan::new("", stage + 1, stage_channels(stage), window);
            value = self.convolve(unit, value, None);
            value = self.pool(2, value);
        }
    }

    fn resnet50(&mut self) {
        let stem = UnitPlan::new("", 1, RESNET_WIDTH, SlidingWindow { size: 7, stride: 2 });
        let mut value = self.convolve(stem, 0, None);
        value = self.pool(3, value);
        for (layer, blocks) in RESNET_BLOCKS.into_iter().enumerate() {
            for block in 0..blocks {
                let prefix = format!("layer{}.{block}.", layer + 1);
                let stride = if layer > 0 && block == 0 { 2 } else { 1 };
                value = self.bottleneck(&prefix, RESNET_WIDTH << layer, stride, value);
            }
        }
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
            Architecture::Resnet50 => RESNET_FEATURES,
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

    /// Whether training normalises by each batch's own statistics, and not by fixed ones.
    pub(crate) fn normalises_by_batch(&self) -> bool {
        self.architecture == Architecture::Cnn
    }

    /// The plan of each unit, in the order of the operations.
    pub(crate) fn units(&self) -> impl Iterator<Item = UnitPlan> + use<> {
        self.operations()
            .into_iter()
            .filter_map(|operation| match operation {
                Operation::Convolve { unit, .. } => Some(unit),
                Operation::Pool { .. } => None,
            })
    }

    pub(crate) fn operations(&self) -> Vec<Operation<UnitPlan>> {
        let mut builder = Builder {
            operations: Vec::new(),
            channels: vec![self.colours()],
        };
        match self.architecture {
            Architecture::Cnn => builder.cnn(self.stages()),
            Architecture::Resnet50 => builder.resnet50(),
        }
        builder.operations
    }
}

fn stage_channels(stage: usize) -> usize {
    FIRST_CHANNELS << stage.min(2)
}
