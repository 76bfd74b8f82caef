//! The sets of photos, each of which is published as one archive.

use std::path::Path;

use ip_prob::Pixels;
use ndarray::{Array2, aview1, s};

use super::half::{Split, USUAL_CLASSES, numbered};
use crate::dataset::{Dataset, Features};
use crate::error::Error;
use crate::image_shape::ImageShape;
use crate::photos::files::Photos;
use crate::photos::listing;

/// A set that is published as one archive.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Archive {
    /// Its name, and that of its folder in a store.
    pub name: &'static str,
    /// The address that the archive's name is appended to.
    pub mirror: &'static str,
    /// The archive's name.
    pub file: &'static str,
    /// Its checksum, in lower-case hexadecimal.
    pub sha256: &'static str,
    /// The most bytes in it, and in what is kept of it.
    pub most_bytes: u64,
    /// The folder in it that holds the images.
    pub folder: &'static str,
    /// Each half's files there. A set of single photos has none of fixed names.
    pub members: [&'static [&'static str]; 2],
    /// The images in the training half and in the test half.
    pub rows: [usize; 2],
}

/// Small photos, by Alex Krizhevsky.
pub const CIFAR_10: Archive = Archive {
    name: "cifar-10",
    mirror: "https://www.cs.toronto.edu/~kriz/",
    file: "cifar-10-binary.tar.gz",
    sha256: "c4a38c50a1bc5f3a1c5537f2155ab9d68f9f25eb1ed8d9ddda3db29a59bca1dd",
    most_bytes: 200_000_000,
    folder: "cifar-10-batches-bin",
    members: [
        &[
            "data_batch_1.bin",
            "data_batch_2.bin",
            "data_batch_3.bin",
            "data_batch_4.bin",
            "data_batch_5.bin",
        ],
        &["test_batch.bin"],
    ],
    rows: [50_000, 10_000],
};

/// The labelled photos of STL-10, by Adam Coates, Honglak Lee and Andrew Ng.
pub const STL_10: Archive = Archive {
    name: "stl-10",
    mirror: "http://ai.stanford.edu/~acoates/stl10/",
    file: "stl10_binary.tar.gz",
    sha256: "f31fd99273a1acb8609c8db427cebb1de3f71de77758cdc0e22956e1289b9866",
    most_bytes: 3_000_000_000,
    folder: "stl10_binary",
    members: [
        &["train_X.bin", "train_y.bin"],
        &["test_X.bin", "test_y.bin"],
    ],
    rows: [5000, 8000],
};

/// Microsoft's Asirra photos. They have no published split, so the even numbers are for training.
pub const DOGS_VS_CATS: Archive = Archive {
    name: "dogs-vs-cats",
    mirror: "https://download.microsoft.com/download/3/E/1/3E1C3F21-ECDB-4869-8368-6DEBA77B919F/",
    file: "kagglecatsanddogs_5340.zip",
    sha256: "b7974bd00a84a99921f36ee4403f089853777b5ae8d151c76a86e64900334af9",
    most_bytes: 1_200_000_000,
    folder: "PetImages",
    members: [&[], &[]],
    rows: [12_500, 12_500],
};

/// Every set that comes as an archive.
pub const ARCHIVES: [&Archive; 3] = [&CIFAR_10, &STL_10, &DOGS_VS_CATS];

const PETS: [&str; 2] = ["Cat", "Dog"];

fn photo_number(name: &str) -> Option<u32> {
    name.strip_suffix(".jpg")?.parse().ok()
}

fn colour(side: usize, levels: Vec<u8>) -> Features {
    let shape = ImageShape {
        channels: 3,
        height: side,
        width: side,
    };
    let pixels = Array2::from_shape_vec((levels.len() / shape.values(), shape.values()), levels);
    Features::Images(shape, Pixels(pixels.expect("whole images")))
}

impl Archive {
    /// Whether this path from the set's folder is one of its files. Nothing else is ever unpacked,
    /// so no archive can write elsewhere.
    pub(crate) fn wants(&self, inside: &str) -> bool {
        let files = self.members.concat();
        match inside.split_once('/') {
            Some((pet, name)) => {
                files.is_empty() && PETS.contains(&pet) && photo_number(name).is_some()
            }
            None => files.contains(&inside),
        }
    }

    pub(crate) fn load(&self, folder: &Path, split: Split) -> Result<Dataset, Error> {
        let read =
            |name: &&str| std::fs::read(folder.join(name)).map_err(Error::io(&folder.join(name)));
        let contents = self.members[split as usize]
            .iter()
            .map(read)
            .collect::<Result<Vec<_>, _>>()?;
        let data = match &contents[..] {
            [] => pets(listing::list(folder)?, split),
            [images, labels] => stl(images, labels),
            batches => cifar(batches),
        };
        data.map_err(|problem| Error::Corrupt {
            path: folder.into(),
            problem,
        })
    }
}

/// CIFAR-10's batches. A record is a label, then three planes line by line.
fn cifar(batches: &[Vec<u8>]) -> Result<Dataset, String> {
    const SIDE: usize = 32;
    const RECORD_BYTES: usize = 1 + 3 * SIDE * SIDE;
    let mut levels = Vec::new();
    let mut labels = Vec::new();
    for batch in batches {
        let records = aview1(batch)
            .into_shape_with_order((batch.len() / RECORD_BYTES, RECORD_BYTES))
            .map_err(|_| "a record is cut short")?;
        labels.extend(records.column(0).iter().map(|&label| u32::from(label)));
        for image in records.slice(s![.., 1..]).outer_iter() {
            levels.extend(image.to_slice().expect("a row"));
        }
    }
    numbered(colour(SIDE, levels), labels, USUAL_CLASSES)
}

/// A half of STL-10. Planes go column by column, and labels from 1.
fn stl(images: &[u8], labels: &[u8]) -> Result<Dataset, String> {
    const SIDE: usize = 96;
    let images = aview1(images)
        .into_shape_with_order((labels.len(), 3, SIDE, SIDE))
        .map_err(|_| "there is not one image a label")?;
    let mut levels = Vec::with_capacity(images.len());
    // An ndarray iterator is far quicker through `for_each` than through a loop.
    images
        .permuted_axes([0, 1, 3, 2])
        .iter()
        .for_each(|&level| levels.push(level));
    let labels = labels.iter().map(|&label| u32::from(label.wrapping_sub(1)));
    numbered(colour(SIDE, levels), labels.collect(), USUAL_CLASSES)
}

fn pets(mut photos: Photos, split: Split) -> Result<Dataset, String> {
    let class = |file: &Path| PETS.iter().position(|pet| file.starts_with(pet));
    photos.files.retain(|file| {
        let number = file
            .file_name()
            .and_then(|name| photo_number(name.to_str()?));
        class(file).is_some() && number.is_some_and(|number| number % 2 == split as u32)
    });
    let photos = photos.checked();
    let labels = photos
        .files
        .iter()
        .filter_map(|file| Some(class(file)? as u32))
        .collect();
    numbered(Features::Photos(photos), labels, PETS.len())
}
