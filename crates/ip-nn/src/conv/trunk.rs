//! A convolutional network from images to features.

use std::collections::HashMap;

use candle_core::Tensor;
use ip_prob::Inputs;
use ndarray::{Array1, Array2, Array4, ArrayD, ArrayView2, Axis};
use rand::RngExt;
use rayon::prelude::*;

use super::convolve::TILE_ROWS;
use super::maps::{Buffers, Maps, TASK_ROWS};
use super::norm::{Norm, Statistics};
use super::patches::patches;
use super::pool::max_pool;
use super::unit::{Unit, from_panels, into_panels, through_relu};
use crate::architecture::{Architecture, Layout, Operation, SlidingWindow, UnitPlan};
use crate::candle::layers;
use crate::candle::placement::{Placed, Placement};
use crate::candle::tensor::{download_array, upload};
use crate::device::Device;
use crate::encoder::gather;
use crate::error::Error;
use crate::schedule::Rng;

/// A task has about this many pixels: enough to pay for reading the weights, and few enough that
/// its maps stay in the last cache.
const TASK_PIXELS: usize = 60_000;

/// A task has at most this many tiles of images.
const TASK_TILES: usize = 6;

/// The pixels in a task on a device.
const DEVICE_PIXELS: usize = 2_000_000;

/// The tasks that a device is given at once.
const DEVICE_TASKS: usize = 2;

/// A convolutional network from images to features. An image is a row of values from 0 to 1,
/// channel after channel and line after line. Put it in a [`Network`](super::Network) to train it.
#[derive(Debug, Clone)]
pub struct Trunk {
    layout: Layout,
    pub(super) operations: Vec<Operation<Unit>>,
    /// The first convolution's window, which the patches take over.
    first_window: SlidingWindow,
    pub(crate) placement: Placement,
}

impl Trunk {
    /// A trunk with weights uniform in `+-1 / sqrt(values in a window)`.
    ///
    /// # Errors
    /// If the layout is impossible.
    pub fn random(layout: Layout, rng: &mut Rng) -> Result<Self, Error> {
        Self::build(layout, |plan| {
            let size = plan.window.size;
            let all = |value| vec![value; plan.outputs];
            let reach = 1.0 / ((plan.inputs * size * size) as f32).sqrt();
            let shape = (plan.outputs, plan.inputs, size, size);
            let weights = Array4::from_shape_simple_fn(shape, || rng.random_range(-reach..reach));
            let running = Statistics {
                means: all(0.0),
                variances: all(1.0),
            };
            let norm = Norm {
                gain: all(1.0),
                bias: all(0.0),
                running,
            };
            Ok((weights, norm))
        })
    }

    /// A trunk from tensors with torchvision's names and shapes.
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
        Self::build(layout, |plan| {
            let [gain, bias, means, variances, weights] = plan.tensor_names();
            let size = plan.window.size;
            let weights = get(weights, &[plan.outputs, plan.inputs, size, size])?;
            let vector = |name| get(name, &[plan.outputs]).map(Vec::from_iter);
            let norm = Norm {
                gain: vector(gain)?,
                bias: vector(bias)?,
                running: Statistics {
                    means: vector(means)?,
                    variances: vector(variances)?,
                },
            };
            Ok((weights.into_dimensionality().expect("four axes"), norm))
        })
    }

    /// [`Trunk::from_tensors`] from a safetensors file's contents, in any floating-point type.
    ///
    /// # Errors
    /// As [`Trunk::from_tensors`], or if they are not such a file.
    pub fn from_safetensors(layout: Layout, bytes: &[u8]) -> Result<Self, Error> {
        let file = candle_core::safetensors::SliceSafetensors::new(bytes)?;
        Self::from_tensors(layout, |name| {
            let tensor = file.load(name, &candle_core::Device::Cpu).ok()?;
            download_array(&tensor).ok()
        })
    }

    fn build(
        layout: Layout,
        mut numbers: impl FnMut(&UnitPlan) -> Result<(Array4<f32>, Norm), Error>,
    ) -> Result<Self, Error> {
        layout.check()?;
        let mut first_window = SlidingWindow::POINT;
        let operation = |operation: Operation<UnitPlan>| match operation {
            Operation::Pool { window, input } => Ok(Operation::Pool { window, input }),
            Operation::Convolve {
                unit: plan,
                input,
                residual,
            } => {
                let (weights, norm) = numbers(&plan)?;
                let mut window = plan.window;
                if input == 0 {
                    first_window = window;
                    window = SlidingWindow::POINT;
                }
                let unit = Unit {
                    weights: into_panels(weights.view()),
                    norm,
                    window,
                    relu: plan.relu,
                };
                Ok(Operation::Convolve {
                    unit,
                    input,
                    residual,
                })
            }
        };
        let operations = layout
            .operations()
            .into_iter()
            .map(operation)
            .collect::<Result<_, Error>>()?;
        Ok(Self {
            layout,
            operations,
            first_window,
            placement: Placement::default(),
        })
    }

    /// A copy of each tensor, as [`Trunk::from_tensors`] takes them.
    pub fn tensors(&self) -> impl Iterator<Item = (String, ArrayD<f32>)> {
        let units = self.layout.units().zip(self.units());
        units.flat_map(|(plan, unit)| {
            let weights = from_panels(&unit.weights, [plan.outputs, plan.inputs, plan.window.size]);
            let vectors = unit
                .norm
                .vectors()
                .map(|values| Array1::from(values.to_vec()).into_dyn());
            let tensors = vectors.into_iter().chain([weights.into_dyn()]);
            plan.tensor_names().into_iter().zip(tensors)
        })
    }

    fn units(&self) -> impl Iterator<Item = &Unit> {
        self.operations
            .iter()
            .filter_map(|operation| match operation {
                Operation::Convolve { unit, .. } => Some(unit),
                Operation::Pool { .. } => None,
            })
    }

    /// Runs on this device from now on.
    ///
    /// # Errors
    /// If the device is missing or full.
    pub fn on(self, device: Device) -> Result<Self, Error> {
        let copy_to = |device: &_| {
            self.tensors()
                .map(|(_, values)| upload(values.view(), device))
                .collect()
        };
        Ok(Self {
            placement: Placement::new(device, copy_to)?,
            ..self
        })
    }

    /// The trunk's architecture, and the images that it takes.
    pub fn layout(&self) -> &Layout {
        &self.layout
    }

    /// A hash of its layout, weights and device: all that the bits of its features depend on.
    pub fn fingerprint(&self) -> u64 {
        let mut hash = xxhash_rust::xxh3::Xxh3::new();
        hash.update(format!("{:?}", self.layout).as_bytes());
        hash.update(&vec![0; self.placement.device as usize]);
        for unit in self.units() {
            hash.update(bytemuck::cast_slice(&unit.weights));
            for values in unit.norm.vectors() {
                hash.update(bytemuck::cast_slice(values));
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
        let is_fused = self.placement.device == Device::Cpu;
        let task_images = if is_fused {
            TILE_ROWS * (TASK_PIXELS / (TILE_ROWS * pixels)).clamp(1, TASK_TILES)
        } else {
            DEVICE_PIXELS.div_ceil(pixels)
        };
        let mut features = Array2::zeros((images.row_count(), self.layout.features()));
        let tasks = Vec::from_iter(features.axis_chunks_iter_mut(Axis(0), task_images));
        let tasks_in_turn = if is_fused {
            1
        } else {
            tasks.len().div_ceil(DEVICE_TASKS).max(1)
        };
        let buffers = Buffers::default();
        let results: Vec<_> = tasks
            .into_par_iter()
            .with_min_len(tasks_in_turn)
            .with_max_len(1)
            .enumerate()
            .map(|(index, mut out)| {
                let first = index * task_images;
                let rows = Vec::from_iter(first..first + out.nrows());
                let batch = gather(images, &rows)?;
                let placed = self.placement.run(batch.view(), |tensors, images| {
                    layers::features(&self.layout, tensors, images, None)
                })?;
                let features = placed.unwrap_or_else(|| self.forward(batch.view(), &buffers));
                out.assign(&features);
                Ok(())
            })
            .collect();
        results.into_iter().collect::<Result<(), Error>>()?;
        Ok(features)
    }

    pub(super) fn patches(&self, images: ArrayView2<f32>, buffers: &Buffers) -> Maps {
        patches(
            images,
            &self.layout,
            self.layout.colours(),
            self.first_window,
            buffers,
        )
    }

    fn forward(&self, images: ArrayView2<f32>, buffers: &Buffers) -> Array2<f32> {
        let mut values = vec![Some(self.patches(images, buffers))];
        for (index, operation) in self.operations.iter().enumerate() {
            let value = |index: usize| values[index].as_ref().expect("still in use");
            values.push(Some(match operation {
                Operation::Convolve {
                    unit,
                    input,
                    residual,
                } => unit.forward(value(*input), residual.map(value)),
                Operation::Pool { window, input } => {
                    let [largest, _] = max_pool(value(*input), *window);
                    largest
                }
            }));
            for used in Operation::last_reads(&self.operations, index) {
                values[used] = None;
            }
        }
        self.read_out(&values.pop().flatten().expect("some operations"))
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

impl Placed for Trunk {
    fn placement(&self) -> &Placement {
        &self.placement
    }

    fn adopt(&mut self, tensors: &[Tensor]) -> Result<(), Error> {
        let names = self.layout.units().flat_map(|plan| plan.tensor_names());
        let mut arrays = HashMap::new();
        for (name, tensor) in names.zip(tensors) {
            arrays.insert(name, download_array(tensor)?);
        }
        let trained = Self::from_tensors(self.layout, |name| arrays.get(name).cloned())?;
        self.operations = trained.operations;
        self.placement.tensors = tensors.into();
        Ok(())
    }
}
