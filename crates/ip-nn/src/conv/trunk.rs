//! A convolutional network from images to features.

use candle_core::Tensor;
use ip_prob::Inputs;
use ndarray::{Array1, Array2, Array4, ArrayD, ArrayView2, Axis};
use rand::Rng as _;
use rayon::prelude::*;

use super::architecture::{Plan, Step};
use super::convolve::TILE_ROWS;
use super::maps::{Maps, Spares, TASK_ROWS};
use super::norm::{Norm, Statistics};
use super::patches::patches;
use super::pool::max_pool;
use super::unit::{Unit, from_panels, into_panels, through_relu};
use super::window::Window;
use super::{Architecture, Layout};
use crate::device::{self, Placement};
use crate::{Device, Error, Rng, gather};

/// A task has about this many pixels: enough to pay for reading the weights, and few enough that
/// its maps stay in the last cache.
const TASK_PIXELS: usize = 60_000;

/// A task on a device has about this many.
const DEVICE_PIXELS: usize = 2_000_000;

/// A normalisation's tensors, as PyTorch names them.
const NORM_TENSORS: [&str; 4] = ["weight", "bias", "running_mean", "running_var"];

/// A convolutional network from images to features. An image is a row of values from 0 to 1,
/// channel after channel and line after line. Put it in a [`Network`](super::Network) to train it.
#[derive(Debug, Clone)]
pub struct Trunk {
    layout: Layout,
    pub(super) steps: Vec<Step<Unit>>,
    /// The first convolution's, which the patches take over.
    first: (usize, Window),
    pub(crate) placement: Placement,
}

fn array(tensor: &Tensor) -> candle_core::Result<ArrayD<f32>> {
    Ok(ArrayD::from_shape_vec(tensor.dims(), device::values(tensor)?).expect("its own shape"))
}

impl Trunk {
    /// With weights uniform in `+-1 / sqrt(values in a window)`.
    ///
    /// # Errors
    /// If the layout is impossible.
    pub fn random(layout: Layout, rng: &mut Rng) -> Result<Self, Error> {
        Self::build(layout, |plan| {
            let size = plan.window.size;
            let all = |value| vec![value; plan.outputs];
            let reach = 1.0 / ((plan.inputs * size * size) as f32).sqrt();
            let shape = (plan.outputs, plan.inputs, size, size);
            Ok((
                Array4::from_shape_simple_fn(shape, || rng.random_range(-reach..reach)),
                [1.0, 0.0, 0.0, 1.0].map(all),
            ))
        })
    }

    /// From tensors with torchvision's names and shapes.
    ///
    /// # Errors
    /// If the layout is impossible, or a tensor is missing, misshapen or not finite.
    pub fn from_tensors(
        layout: Layout,
        tensor: impl Fn(&str) -> Option<ArrayD<f32>>,
    ) -> Result<Self, Error> {
        let get = |name: String, shape: &[usize]| {
            let is_sound = |values: &ArrayD<f32>| {
                let least = if name.ends_with("_var") {
                    0.0
                } else {
                    f32::MIN
                };
                values.shape() == shape
                    && values.fold(true, |all, value| all & (least..=f32::MAX).contains(value))
            };
            tensor(&name).filter(is_sound).ok_or_else(|| Error::Tensor {
                name: name.clone(),
                shape: shape.into(),
            })
        };
        Self::build(
            layout,
            |Plan {
                 names: [convolution, norm],
                 inputs,
                 outputs,
                 window,
                 ..
             }| {
                let weights = get(
                    format!("{convolution}.weight"),
                    &[*outputs, *inputs, window.size, window.size],
                )?;
                let [a, b, c, d] = NORM_TENSORS
                    .map(|part| get(format!("{norm}.{part}"), &[*outputs]).map(Vec::from_iter));
                Ok((
                    weights.into_dimensionality().expect("four axes"),
                    [a?, b?, c?, d?],
                ))
            },
        )
    }

    /// [`Trunk::from_tensors`] from a safetensors file's contents, in any floating-point type.
    ///
    /// # Errors
    /// As [`Trunk::from_tensors`], or if they are not such a file.
    pub fn from_safetensors(layout: Layout, bytes: &[u8]) -> Result<Self, Error> {
        let file = candle_core::safetensors::SliceSafetensors::new(bytes)?;
        Self::from_tensors(layout, |name| {
            array(&file.load(name, &candle_core::Device::Cpu).ok()?).ok()
        })
    }

    fn build(
        layout: Layout,
        mut numbers: impl FnMut(&Plan) -> Result<(Array4<f32>, [Vec<f32>; 4]), Error>,
    ) -> Result<Self, Error> {
        layout.check()?;
        let mut first = (0, Window::POINT);
        let step = |step: Step<Plan>| match step {
            Step::Pool { window, input } => Ok(Step::Pool { window, input }),
            Step::Convolve {
                unit: plan,
                input,
                residual,
            } => {
                let (weights, [gain, bias, means, variances]) = numbers(&plan)?;
                let mut window = plan.window;
                if input == 0 {
                    first = (plan.inputs, std::mem::replace(&mut window, Window::POINT));
                }
                let norm = Norm {
                    gain,
                    bias,
                    running: Statistics { means, variances },
                };
                let unit = Unit {
                    weights: into_panels(weights.view()),
                    norm,
                    window,
                    relu: plan.relu,
                };
                Ok(Step::Convolve {
                    unit,
                    input,
                    residual,
                })
            }
        };
        let steps = layout
            .steps()
            .into_iter()
            .map(step)
            .collect::<Result<_, Error>>()?;
        Ok(Self {
            layout,
            steps,
            first,
            placement: Placement::default(),
        })
    }

    /// A copy of each tensor, as [`Trunk::from_tensors`] takes them.
    pub fn tensors(&self) -> impl Iterator<Item = (String, ArrayD<f32>)> {
        self.layout
            .steps()
            .into_iter()
            .zip(&self.steps)
            .flat_map(|pair| {
                let (Step::Convolve { unit: plan, .. }, Step::Convolve { unit, .. }) = pair else {
                    return Vec::new();
                };
                let weights =
                    from_panels(&unit.weights, [plan.outputs, plan.inputs, plan.window.size]);
                let Norm {
                    gain,
                    bias,
                    running,
                } = &unit.norm;
                let vectors =
                    NORM_TENSORS
                        .into_iter()
                        .zip([gain, bias, &running.means, &running.variances]);
                let vectors = vectors.map(|(part, values)| {
                    (
                        format!("{}.{part}", plan.names[1]),
                        Array1::from(values.clone()).into_dyn(),
                    )
                });
                vectors
                    .chain([(format!("{}.weight", plan.names[0]), weights.into_dyn())])
                    .collect()
            })
    }

    /// Runs on this device from now on.
    ///
    /// # Errors
    /// If the device is missing or full.
    pub fn on(self, device: Device) -> Result<Self, Error> {
        let upload = |device: &_| {
            self.tensors()
                .map(|(_, values)| device::upload(values.view(), device))
                .collect()
        };
        Ok(Self {
            placement: Placement::new(device, upload)?,
            ..self
        })
    }

    /// Takes the tensors that training on its device gave.
    pub(crate) fn adopt(&mut self, tensors: &[Tensor]) -> Result<(), Error> {
        let named = self
            .tensors()
            .zip(tensors)
            .map(|((name, _), tensor)| Ok((name, array(tensor)?)));
        let named = named.collect::<Result<std::collections::HashMap<_, _>, Error>>()?;
        let placement = Placement {
            tensors: tensors.into(),
            ..self.placement
        };
        *self = Self {
            placement,
            ..Self::from_tensors(self.layout, |name| named.get(name).cloned())?
        };
        Ok(())
    }

    /// What it is, and which images it takes.
    pub fn layout(&self) -> &Layout {
        &self.layout
    }

    /// A hash of its layout, weights and device: all that the bits of its features depend on.
    pub fn fingerprint(&self) -> u64 {
        let mut hash = xxhash_rust::xxh3::Xxh3::new();
        hash.update(format!("{:?}", self.layout).as_bytes());
        hash.update(&vec![0; self.placement.device as usize]);
        for step in &self.steps {
            if let Step::Convolve {
                unit:
                    Unit {
                        weights,
                        norm:
                            Norm {
                                gain,
                                bias,
                                running,
                            },
                        ..
                    },
                ..
            } = step
            {
                hash.update(bytemuck::cast_slice(weights));
                [gain, bias, &running.means, &running.variances]
                    .iter()
                    .for_each(|values| hash.update(bytemuck::cast_slice(values)));
            }
        }
        hash.digest()
    }

    /// The features of each image, which do not depend on the other images.
    ///
    /// # Errors
    /// If the images have another size, or a value that is not finite.
    pub fn features(&self, images: &dyn Inputs) -> Result<Array2<f32>, Error> {
        ip_prob::Error::check_count(
            "values in an image",
            self.layout.input_width(),
            images.width(),
        )?;
        let pixels = self.layout.height * self.layout.width;
        let (count, tasks_at_once) = match self.placement.device {
            Device::Cpu => (
                TILE_ROWS * (TASK_PIXELS / (TILE_ROWS * pixels)).clamp(1, 6),
                usize::MAX,
            ),
            _ => (DEVICE_PIXELS.div_ceil(pixels), 2),
        };
        let mut features = Array2::zeros((images.row_count(), self.layout.features()));
        let tasks = Vec::from_iter(features.axis_chunks_iter_mut(Axis(0), count));
        let spares = Spares::default();
        let results: Vec<_> = tasks
            .into_par_iter()
            .with_min_len(
                images
                    .row_count()
                    .div_ceil(count)
                    .div_ceil(tasks_at_once)
                    .max(1),
            )
            .with_max_len(1)
            .enumerate()
            .map(|(index, mut out)| {
                let rows = Vec::from_iter(index * count..index * count + out.nrows());
                let batch = gather(images, &rows)?;
                let placed = self.placement.run(batch.view(), |tensors, images| {
                    device::features(&self.layout, tensors, images, None)
                });
                out.assign(
                    &placed
                        .transpose()?
                        .unwrap_or_else(|| self.forward(batch.view(), &spares)),
                );
                Ok(())
            })
            .collect();
        results
            .into_iter()
            .collect::<Result<(), Error>>()
            .map(|()| features)
    }

    pub(super) fn patches(&self, images: ArrayView2<f32>, spares: &Spares) -> Maps {
        patches(images, &self.layout, self.first.0, self.first.1, spares)
    }

    fn forward(&self, images: ArrayView2<f32>, spares: &Spares) -> Array2<f32> {
        let mut values = vec![Some(self.patches(images, spares))];
        for (index, step) in self.steps.iter().enumerate() {
            let value = |index: usize| values[index].as_ref().expect("still in use");
            values.push(Some(match step {
                Step::Convolve {
                    unit,
                    input,
                    residual,
                } => unit.forward(value(*input), residual.map(value)),
                Step::Pool { window, input } => {
                    let [largest, _] = max_pool(value(*input), *window);
                    largest
                }
            }));
            Step::last_reads(&self.steps, index).for_each(|used| values[used] = None);
        }
        self.read_out(&values.pop().flatten().expect("some steps"))
    }

    /// The first feature that a position adds to, and with what weight.
    fn share(&self, last: &Maps, row: usize) -> (usize, f32) {
        match self.layout.architecture {
            Architecture::Cnn => (row / last.grid.images * last.channels, 1.0),
            Architecture::Resnet50 => (0, 1.0 / (last.grid.height * last.grid.width) as f32),
        }
    }

    pub(super) fn read_out(&self, last: &Maps) -> Array2<f32> {
        let mut features = Array2::zeros((last.grid.images, self.layout.features()));
        for row in 0..last.grid.rows() {
            let (first, weight) = self.share(last, row);
            let image = features.row_mut(row % last.grid.images);
            let out: &mut [f32] = image.into_slice().expect("standard layout");
            out[first..]
                .iter_mut()
                .zip(last.values(row))
                .for_each(|(out, value)| *out += weight * value);
        }
        features
    }

    /// Takes a gradient back through [`Self::read_out`] and the last ReLU.
    pub(super) fn last_slopes(&self, last: &Maps, gradient: &Array2<f32>) -> Maps {
        let mut slopes = last.sibling(last.grid, last.channels);
        slopes.bands(TASK_ROWS).for_each(|mut band| {
            for (row, out) in band.rows() {
                let (first, weight) = self.share(last, row);
                let image = gradient.row(row % last.grid.images);
                let out: &mut [f32] = bytemuck::cast_slice_mut(out);
                let slopes = &image.to_slice().expect("standard layout")[first..];
                out.iter_mut()
                    .zip(slopes)
                    .for_each(|(out, slope)| *out = weight * slope);
            }
            through_relu(&mut band, None, last);
        });
        slopes
    }
}
