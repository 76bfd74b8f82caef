use ip_data::{DatePart, DatePartKind, DecimalMark, HashedNames, match_names};
use ndarray::ArrayView1;
use serde::{Deserialize, Serialize};

use super::categories::KnownCategories;
use super::extremes::{Extremes, UsualRange};

/// The most values of a column that its compression is chosen on.
const SAMPLE: usize = 2000;

/// A compression must make a column this much more Gaussian, in nats a value.
const LEAST_GAIN: f64 = 0.3;

/// A one-hot vector has inputs for this many of a column's categories, the commonest.
const MOST_ONE_HOT_CATEGORIES: usize = 1000;

/// A date is usual if it lies within so many years of the training dates' median.
const USUAL_YEARS: f64 = 100.0;

/// The limits of a position in time are rounded outwards by up to this part of its range, so that
/// they give away no row's date.
const LIMIT_STEPS: f64 = 32.0;

/// A column of categories, or one of numbers that the model sees as `(value - mean) / scale`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Column {
    /// Its name.
    pub name: String,
    /// Its mean in the training rows, or 0 for a model that standardises by itself.
    pub mean: f64,
    /// Its standard deviation there, or 1 if it was constant or is not standardised.
    pub scale: f64,
    /// What is done to a value first, if the column has long tails.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub compression: Option<Compression>,
    /// What a value is clipped to before that, if training had wild values or only rounding errors,
    /// or if it is a position in time.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub limits: Option<[f64; 2]>,
    /// A value outside this makes its row novel.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub usual: Option<UsualRange>,
    /// If it holds categories, the names of the common ones. Models of formats 1 to 4 name all.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub categories: Option<Vec<String>>,
    /// Its rare categories, the commonest first. They are numbered after the named ones.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rare_categories: Option<HashedNames>,
    /// The share of new values that are expected to be unknown categories, if it has a long tail.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub unseen_share: Option<f32>,
    /// Whether some training rows had no value. A network is then told when one is missing.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub has_gaps: bool,
    /// The share of the training rows that had no value. Models of formats 1 to 3 lack it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub missing_share: Option<f32>,
    /// Whether it held the numbers 0 and 1 alone, so that no and yes may stand for them.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub zero_or_one: bool,
    /// Its decimal mark in the training file, if it separated thousands there.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub decimal_mark: Option<DecimalMark>,
    /// How it is derived, if it comes from dates.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub date_part: Option<DatePart>,
}

/// `asinh((value - centre) / width)`: straight near the centre, and logarithmic far from it.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Compression {
    /// Where it is straightest.
    pub centre: f64,
    /// How far from there it begins to bend.
    pub width: f64,
}

impl Compression {
    fn apply(self, value: f64) -> f64 {
        ((value - self.centre) / self.width)
            .clamp(-1e150, 1e150)
            .asinh()
    }

    /// The one under which a Gaussian fits best, if that is much better than without.
    fn choose(values: &[f64]) -> Option<Self> {
        let mut sample = Vec::from_iter(
            values
                .iter()
                .copied()
                .step_by(values.len().div_ceil(SAMPLE).max(1)),
        );
        sample.sort_by(f64::total_cmp);
        let quantile = |tenths: usize| sample[(sample.len() - 1) * tenths / 10];
        let deviation = moments(&sample).1;
        if sample.len() < 20
            || sample.chunk_by(|a, b| a == b).nth(2).is_none()
            || !deviation.is_normal()
        {
            return None;
        }
        let gain = |compression: Self| {
            let log_slopes = sample
                .iter()
                .map(|value| -(value - compression.centre).hypot(compression.width).ln());
            let compressed = Vec::from_iter(sample.iter().map(|&value| compression.apply(value)));
            (
                log_slopes.sum::<f64>() / sample.len() as f64
                    + (deviation / moments(&compressed).1).ln(),
                compression,
            )
        };
        // The last width serves a column whose deviation is all one wild value.
        let widths = [deviation, deviation / 4.0, quantile(9) - quantile(1)]
            .into_iter()
            .filter(|width| width.is_normal());
        let candidates = widths
            .flat_map(|width| [quantile(5), quantile(0)].map(|centre| Self { centre, width }));
        candidates
            .map(gain)
            .filter(|(gain, _)| (LEAST_GAIN..f64::INFINITY).contains(gain))
            .max_by(|a, b| a.0.total_cmp(&b.0))
            .map(|(_, best)| best)
    }
}

/// The mean and standard deviation, without overflow.
fn moments(values: &[f64]) -> (f64, f64) {
    let count = values.len().max(1) as f64;
    let first = values.first().copied().unwrap_or(0.0);
    let mean = first
        + values
            .iter()
            .map(|value| value / count - first / count)
            .sum::<f64>();
    let farthest = values.iter().fold(f64::MIN_POSITIVE, |farthest, value| {
        farthest.max((value - mean).abs())
    });
    (
        mean,
        farthest
            * (values
                .iter()
                .map(|value| ((value - mean) / farthest).powi(2))
                .sum::<f64>()
                / count)
                .sqrt(),
    )
}

impl Column {
    pub(super) fn of(
        name: &str,
        values: ArrayView1<f64>,
        categories: Option<&Vec<String>>,
        standardise: bool,
    ) -> Self {
        let known = categories.map_or_default(|names| KnownCategories::of(names, values));
        let mut column = Self {
            name: name.into(),
            mean: 0.0,
            scale: 1.0,
            compression: None,
            limits: None,
            usual: None,
            categories: categories.map(|_| known.readable),
            rare_categories: known.hashed,
            unseen_share: known.unseen_share,
            has_gaps: false,
            missing_share: None,
            zero_or_one: categories.is_none()
                && values
                    .iter()
                    .all(|&value| value == 0.0 || value == 1.0 || value.is_nan()),
            decimal_mark: None,
            date_part: None,
        };
        let mut finite = Vec::from_iter(values.iter().copied().filter(|value| value.is_finite()));
        column.has_gaps = standardise && finite.len() < values.len();
        if categories.is_none() {
            let Extremes { limits, usual } = Extremes::of(&finite);
            column.limits = limits;
            column.usual = usual;
            if standardise {
                column.standardise(&mut finite);
            }
        }
        column
    }

    /// The same column, as one that is derived from dates. A later date than any in training is
    /// normal in use: it is not novel, and counts as the latest.
    pub(super) fn derived(mut self, part: &DatePart, values: ArrayView1<f64>) -> Self {
        self.date_part = Some(part.clone());
        if !self.is_position_in_time() || self.is_rounding_only() {
            return self;
        }
        let [low, high] = self.limits.unwrap_or([f64::MIN, f64::MAX]);
        let earliest = values
            .fold(high, |earliest, &year| earliest.min(year))
            .max(low);
        let latest = values.fold(low, |latest, &year| latest.max(year)).min(high);
        if earliest < latest {
            let step = ((latest - earliest) / LIMIT_STEPS).log2().floor().exp2();
            self.limits = Some([
                (earliest / step).floor() * step,
                (latest / step).ceil() * step,
            ]);
        }
        if let Some(usual) = &mut self.usual {
            usual.reach = usual.reach.max(USUAL_YEARS);
        }
        self
    }

    /// Lets a later date than any in training count as itself, so that a trend goes on.
    pub(crate) fn let_time_run(&mut self) {
        if self.is_position_in_time()
            && !self.is_rounding_only()
            && let Some([_, latest]) = &mut self.limits
        {
            *latest = f64::MAX;
        }
    }

    /// Whether it is a date's position in time.
    pub fn is_position_in_time(&self) -> bool {
        let part = self.date_part.as_ref();
        part.is_some_and(|part| part.kind == DatePartKind::Year)
    }

    fn standardise(&mut self, values: &mut [f64]) {
        if let Some([low, high]) = self.limits {
            for value in values.iter_mut() {
                *value = value.clamp(low, high);
            }
        }
        self.compression = Compression::choose(values);
        if let Some(compression) = self.compression {
            for value in values.iter_mut() {
                *value = compression.apply(*value);
            }
        }
        let (mean, deviation) = moments(values);
        self.mean = mean;
        self.scale = if deviation.is_normal() {
            deviation
        } else {
            1.0
        };
    }

    /// Whether its training values differed by rounding alone, so that the model ignores it.
    pub fn is_rounding_only(&self) -> bool {
        self.limits.is_some_and(|[low, high]| low == high)
    }

    /// A number as the model sees it. One that is finite stays so, and no other changes.
    #[inline]
    pub(super) fn scaled(&self, value: f64) -> f64 {
        let clipped = self
            .limits
            .map_or(value, |[low, high]| value.max(low).min(high));
        let bent = self
            .compression
            .map_or(clipped, |compression| compression.apply(clipped));
        if value.is_finite() {
            ((bent - self.mean) / self.scale).clamp(f64::MIN, f64::MAX)
        } else {
            value
        }
    }

    /// The number of categories that the model knows, if it holds categories.
    pub fn category_count(&self) -> Option<usize> {
        let rare = self.rare_categories.as_ref().map_or(0, HashedNames::count);
        Some(self.categories.as_ref()?.len() + rare)
    }

    /// The model's index of each of these categories, if it knows it.
    pub(crate) fn find_categories(&self, names: &[String]) -> Vec<Option<usize>> {
        let readable = self.categories.as_deref().unwrap_or_default();
        match &self.rare_categories {
            Some(rare) => rare.match_after(names, readable),
            None => match_names(names, readable),
        }
    }

    /// How many of its first categories have an input of their own in a one-hot vector.
    pub(super) fn one_hot_categories(&self) -> Option<usize> {
        let most = MOST_ONE_HOT_CATEGORIES.max(self.categories.as_ref()?.len());
        Some(self.category_count()?.min(most))
    }

    /// How many of a network's inputs it makes.
    pub(super) fn network_width(&self) -> usize {
        self.one_hot_categories().unwrap_or(1) + usize::from(self.has_gaps)
    }
}
