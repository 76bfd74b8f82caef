//! The data that the workloads run on.

use anyhow::{Context, Result, bail};
use ip_data::{Dataset, Features, Store};
use ip_prob::{Labels, Pixels};
use ndarray::Array2;

const MNIST_PIXELS: usize = 784;
const MNIST_CLASSES: usize = 10;
const MNIST_TRAINING_ROWS: usize = 60_000;
const MNIST_TEST_ROWS: usize = 10_000;

/// A set of images in memory.
#[derive(Debug)]
pub struct Images {
    /// The training images.
    pub train: Pixels,
    /// The classes of the training images.
    pub labels: Labels,
    /// The test images.
    pub test: Pixels,
}

impl Images {
    /// Loads both halves of a named set.
    ///
    /// # Errors
    /// If it is not to be had, or is a table.
    pub fn load(store: &Store, name: &str) -> Result<Self> {
        let load = |split| -> Result<_> {
            let Dataset { features, labels } =
                store.load(&format!("{name}:{split}").parse()?, &mut |_| {})?;
            let Features::Images(_, pixels) = features else {
                bail!("{name} is not a set of images")
            };
            Ok((pixels, labels.context("the set has no labels")?.labels))
        };
        let (train, labels) = load("train")?;
        let (test, _) = load("test")?;
        Ok(Self {
            train,
            labels,
            test,
        })
    }

    /// Made-up images of MNIST's size and number, for work whose time does not depend on the pixels.
    pub fn made_up() -> Self {
        let images = |rows| {
            let pixel = |(row, place): (usize, usize)| (row * 131 + place * place) as u8;
            Pixels(Array2::from_shape_fn((rows, MNIST_PIXELS), pixel))
        };
        let classes = (0..MNIST_TRAINING_ROWS).map(|row| (row % MNIST_CLASSES) as u32);
        Self {
            train: images(MNIST_TRAINING_ROWS),
            labels: Labels::new(classes.collect(), MNIST_CLASSES).expect("classes in range"),
            test: images(MNIST_TEST_ROWS),
        }
    }

    /// The training images and their labels as CSV.
    pub(crate) fn csv(&self) -> Vec<u8> {
        let pixel_names = (0..self.train.0.ncols()).map(|pixel| format!("x{pixel},"));
        let mut text = String::from_iter(pixel_names) + "label\n";
        let cells = Vec::from_iter((0..256).map(|level| format!("{level},")));
        for (image, class) in self.train.0.outer_iter().zip(self.labels.indices()) {
            text.extend(image.iter().map(|&level| &*cells[usize::from(level)]));
            text += &format!("{class}\n");
        }
        text.into()
    }

    /// The arrays as the peers read them: file names and plain bytes.
    pub fn raw_arrays(&self) -> [(&'static str, Vec<u8>); 4] {
        let pixels = |images: &Pixels| images.0.iter().copied().collect();
        let labels = self
            .labels
            .indices()
            .iter()
            .map(|&class| class as u8)
            .collect();
        [
            ("train", pixels(&self.train)),
            ("labels", labels),
            ("test", pixels(&self.test)),
            ("train.csv", self.csv()),
        ]
    }
}
