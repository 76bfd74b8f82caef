//! Names such as `mnist:train`, and how each set's files become a [`Dataset`].

use std::fmt;
use std::str::FromStr;

use ndarray::{Array2, Axis};

use super::archives::{ARCHIVES, Archive};
use super::half::{Split, USUAL_CLASSES, numbered};
use super::sources::{FASHION_MNIST, MFEAT, MNIST, Source, SourceFile};
use crate::dataset::{Dataset, Features};
use crate::error::Error;
use crate::read::array::open::parse_images;
use crate::table::Table;

/// The six sets of features in Multiple Features. `mfeat-fou` names one, and `mfeat` all.
pub const MFEAT_VIEWS: [&str; 6] = ["fou", "fac", "kar", "pix", "zer", "mor"];

const MFEAT_ROWS: usize = 2000;
const MFEAT_ROWS_OF_A_DIGIT: usize = 200;
const MFEAT_TRAINING_ROWS_OF_A_DIGIT: usize = 100;

/// A parsed `NAME:train` or `NAME:test`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct NamedSet {
    name: &'static str,
    origin: Origin,
    split: Split,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Origin {
    /// The files that [`NamedSet::parse`] takes.
    Files(&'static Source, &'static [SourceFile]),
    Archive(&'static Archive),
}

impl NamedSet {
    /// One half of the set called `name`, in any letter case.
    ///
    /// # Errors
    /// If no set has that name.
    pub fn new(name: &str, split: Split) -> Result<Self, Error> {
        Self::all(split)
            .find(|set| set.name.eq_ignore_ascii_case(name))
            .ok_or_else(|| unknown(name))
    }

    fn all(split: Split) -> impl Iterator<Item = Self> {
        let half = if split == Split::Train { 0..2 } else { 2..4 };
        let grey = [&MNIST, &FASHION_MNIST].map(|source| {
            (
                source.name,
                Origin::Files(source, &source.files[half.clone()]),
            )
        });
        let views = MFEAT
            .files
            .chunks(1)
            .map(|view| (view[0].name, Origin::Files(&MFEAT, view)));
        let photos = ARCHIVES.map(|archive| (archive.name, Origin::Archive(archive)));
        let sets = grey
            .into_iter()
            .chain([(MFEAT.name, Origin::Files(&MFEAT, MFEAT.files))])
            .chain(views)
            .chain(photos);
        sets.map(move |(name, origin)| Self {
            name,
            origin,
            split,
        })
    }

    pub(crate) fn origin(&self) -> Origin {
        self.origin
    }

    pub(crate) fn split(&self) -> Split {
        self.split
    }

    /// The number of images in the published set, if `data` was read from a sample of it.
    pub fn whole_rows_if_sample(&self, data: &Dataset) -> Option<usize> {
        let Origin::Archive(archive) = self.origin else {
            return None;
        };
        let skipped = data
            .features
            .photos()
            .map_or(0, |photos| photos.skipped.len());
        let whole = archive.rows[self.split as usize];
        (data.rows() + skipped < whole).then_some(whole)
    }

    pub(crate) fn parse(&self, contents: Vec<Vec<u8>>) -> Result<Dataset, String> {
        let (features, indices) = match self.origin {
            Origin::Files(&MFEAT, files) => self.parse_views(files, &contents)?,
            _ => parse_images(&contents[0], &contents[1]).map_err(|problem| problem.to_string())?,
        };
        numbered(features, indices, USUAL_CLASSES)
    }

    fn parse_views(
        &self,
        files: &[SourceFile],
        contents: &[Vec<u8>],
    ) -> Result<(Features, Vec<u32>), String> {
        let in_split = |row: &usize| {
            (row % MFEAT_ROWS_OF_A_DIGIT < MFEAT_TRAINING_ROWS_OF_A_DIGIT)
                == (self.split == Split::Train)
        };
        let rows: Vec<usize> = (0..MFEAT_ROWS).filter(in_split).collect();
        let mut names = Vec::new();
        let mut values = Array2::zeros((rows.len(), 0));
        for (file, bytes) in files.iter().zip(contents) {
            let numbers: Result<Vec<f64>, _> = String::from_utf8_lossy(bytes)
                .split_whitespace()
                .map(str::parse)
                .collect();
            let numbers = numbers.map_err(|error| error.to_string())?;
            let width = numbers.len() / MFEAT_ROWS;
            let view = Array2::from_shape_vec((MFEAT_ROWS, width), numbers)
                .map_err(|error| error.to_string())?;
            values
                .append(Axis(1), view.select(Axis(0), &rows).view())
                .map_err(|error| error.to_string())?;
            let prefix = file.name.trim_start_matches("mfeat-");
            names.extend((1..=width).map(|column| format!("{prefix}{column}")));
        }
        let table = Table::of_numbers(names, values.as_standard_layout().into_owned());
        let digits = rows.iter().map(|row| (row / MFEAT_ROWS_OF_A_DIGIT) as u32);
        Ok((Features::Table(table), digits.collect()))
    }
}

fn unknown(name: &str) -> Error {
    let known: Vec<_> = NamedSet::all(Split::Train).map(|set| set.name).collect();
    Error::UnknownSet {
        name: name.into(),
        known: known.join(", "),
    }
}

impl FromStr for NamedSet {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let mut sets = Self::all(Split::Train).chain(Self::all(Split::Test));
        sets.find(|set| set.to_string().eq_ignore_ascii_case(text))
            .ok_or_else(|| unknown(text))
    }
}

impl fmt::Display for NamedSet {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let half = match self.split {
            Split::Train => "train",
            Split::Test => "test",
        };
        write!(formatter, "{}:{half}", self.name)
    }
}
