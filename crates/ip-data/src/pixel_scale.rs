//! Which values of an image stand for black and white. `docs/photos.md` gives the rules.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::extent::Extent;

const WHITE_LEVEL: f64 = 255.0;

/// The white of 8, 10, 12, 14 and 16 bits.
const BIT_DEPTHS: [f64; 5] = [255.0, 1023.0, 4095.0, 16_383.0, 65_535.0];

/// How far training values may pass an end of a common scale, as a share of its range. Resampling
/// and noise overshoot, but whole numbers are mostly counts, which should not be clipped.
const OVERSHOOT: f64 = 0.1;
const WHOLE_OVERSHOOT: f64 = 0.02;

/// How far new images may pass an end of a model's scale before they are taken to be on another.
const NEW_OVERSHOOT: f64 = 0.5;

/// Values from -1 to 1 reach at least this far down. Less is the overshoot of values from 0 to 1.
const SIGNED_LOW: f64 = -0.25;

/// Values that cover less of a scale than this would lose most of their detail in a byte.
const LEAST_COVERAGE: f64 = 0.1;

/// New images that would have more of their values clipped are on another scale.
const MOST_CLIPPED_SHARE: f64 = 0.5;

/// How the values of images become one byte each. Values past either end are clipped.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct PixelScale {
    /// The value that becomes 0.
    pub black: f64,
    /// The value that becomes 255.
    pub white: f64,
    /// What the values were stored as.
    pub stored_as: PixelType,
}

/// The type of an image's values. Images of the training type are expected on the training scale.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum PixelType {
    /// False and true.
    Booleans,
    /// Unsigned integers of 8 bits.
    Bytes,
    /// Any other integers.
    Integers,
    /// Floating-point numbers that are all whole.
    WholeFloats,
    /// Any other floating-point numbers.
    Floats,
    /// The model was saved before models stored their scale.
    Unrecorded,
}

impl PixelType {
    fn is_float(self) -> bool {
        matches!(self, Self::WholeFloats | Self::Floats)
    }
}

impl PixelScale {
    /// The scale of ordinary photos.
    pub const BYTES: Self = Self::up_to(WHITE_LEVEL, PixelType::Bytes);

    /// Stands for the scale of a model that stores none. Images are read as they were when it was
    /// fitted, since it may have learnt from images that were read too dark.
    pub const UNRECORDED: Self = Self::up_to(WHITE_LEVEL, PixelType::Unrecorded);

    pub(crate) const SIXTEEN_BITS: Self = Self::up_to(u16::MAX as f64, PixelType::Integers);

    const fn up_to(white: f64, stored_as: PixelType) -> Self {
        Self {
            black: 0.0,
            white,
            stored_as,
        }
    }

    /// The byte for a value.
    pub fn level(&self, value: f64) -> u8 {
        // The cast saturates, which clips.
        ((value - self.black) * (WHITE_LEVEL / self.range())).round() as u8
    }

    /// The scale of training images, unless their values are not those of images.
    pub(crate) fn detect(extent: &Extent, stored_as: PixelType) -> Option<Self> {
        let usual = Self::usual(extent, stored_as)?;
        let is_lossless = extent.is_whole && usual.white <= WHITE_LEVEL;
        let spread = extent.high - extent.low;
        if !is_lossless && spread > 0.0 && spread < LEAST_COVERAGE * usual.range() {
            return Some(Self {
                black: extent.low,
                white: extent.high,
                stored_as,
            });
        }
        Some(usual)
    }

    /// The scale of new images, for a model that was fitted on this one. That is this scale, so
    /// that a dark image stays dark, unless the images have plainly been converted to another.
    pub(crate) fn for_new_images(self, extent: &Extent, stored_as: PixelType) -> Self {
        let fractions = Self::up_to(1.0, stored_as);
        if self.stored_as == PixelType::Unrecorded && extent.lies_within(0.0, WHITE_LEVEL) {
            let are_fractions = stored_as.is_float() && extent.most <= 1.0;
            return if are_fractions { fractions } else { self };
        }
        match stored_as {
            PixelType::Booleans => fractions,
            PixelType::Bytes if self.white > WHITE_LEVEL => Self::BYTES,
            _ => Self::usual(extent, stored_as)
                .filter(|usual| self.was_converted_to(usual, extent))
                .unwrap_or(self),
        }
    }

    /// Whether new values are on the scale `other`, and not merely darker or brighter.
    fn was_converted_to(&self, other: &Self, extent: &Extent) -> bool {
        // Floats of a dark image may be whole by chance.
        let is_other_type = other.stored_as != self.stored_as
            && (self.stored_as, other.stored_as) != (PixelType::Floats, PixelType::WholeFloats);
        let were_divided = other.stored_as.is_float() && other.white == 1.0 && self.white > 1.0;
        // No set of images is so dark that fractions of one level are all it has.
        let are_below_one_level = other.stored_as == PixelType::Floats && self.white >= WHITE_LEVEL;
        if were_divided && (is_other_type || are_below_one_level) {
            return true;
        }
        // A sensor's counts mean the same in every image, however bright.
        let may_differ = self.white == 1.0 || (is_other_type && self.white <= WHITE_LEVEL);
        let fills_other =
            extent.is_whole || extent.high - other.black >= LEAST_COVERAGE * other.range();
        may_differ && (fills_other || other.white == 1.0) && !self.suits(extent)
    }

    /// The scale of 16-bit photos, for a model that was fitted on this one.
    pub(crate) fn for_16_bit_photos(self) -> Self {
        let is_deep = self.white > WHITE_LEVEL || self.stored_as == PixelType::Integers;
        if is_deep { self } else { Self::SIXTEEN_BITS }
    }

    /// The narrowest of the common scales that holds the values.
    fn usual(extent: &Extent, stored_as: PixelType) -> Option<Self> {
        let is_mask = extent.most == 1.0;
        if stored_as == PixelType::Bytes && !is_mask {
            return Some(Self::BYTES);
        }
        let overshoot = if extent.is_whole {
            WHOLE_OVERSHOOT
        } else {
            OVERSHOOT
        };
        let fractions = Self::up_to(1.0, stored_as);
        let signed = Self {
            black: -1.0,
            ..fractions
        };
        if extent.low < SIGNED_LOW && signed.holds(extent, overshoot) {
            return Some(signed);
        }
        // Standardised values would fit into the overshoot of a wide scale.
        let is_centred = extent.low < SIGNED_LOW * extent.high.max(1.0);
        if is_centred {
            return None;
        }
        let depths = BIT_DEPTHS.map(|white| Self::up_to(white, stored_as));
        std::iter::once(fractions)
            .chain(depths)
            .find(|scale| scale.holds(extent, overshoot))
    }

    fn range(&self) -> f64 {
        self.white - self.black
    }

    fn holds(&self, extent: &Extent, overshoot: f64) -> bool {
        let margin = overshoot * self.range();
        extent.low >= self.black - margin && extent.high <= self.white + margin
    }

    /// Whether new values lie on this scale, or not far past it.
    fn suits(&self, extent: &Extent) -> bool {
        self.holds(extent, NEW_OVERSHOOT)
    }

    /// Whether both give every value the same byte.
    pub(crate) fn has_ends_of(&self, other: &Self) -> bool {
        self.black == other.black && self.white == other.white
    }

    /// Whether a value is so far past an end that clipping changes its byte.
    pub(crate) fn clips(&self, value: f64) -> bool {
        let half_level = 0.5 * self.range() / WHITE_LEVEL;
        value < self.black - half_level || value > self.white + half_level
    }

    /// Checks that it can read some new images, of whose values it clips this share.
    pub(crate) fn check(&self, extent: &Extent, clipped_share: f64) -> Result<(), String> {
        let is_far_out = clipped_share > MOST_CLIPPED_SHARE && !self.suits(extent);
        // Standardised values lie around 0, so a wide scale would take them for black.
        let is_narrow = extent.high - extent.low < LEAST_COVERAGE * self.range();
        let is_below_black = self.black == 0.0 && extent.low < SIGNED_LOW;
        if is_far_out || (is_narrow && is_below_black && !extent.is_whole) {
            return Err(format!(
                "the model takes pixels {self}, but these run from {} to {}; convert them to its scale",
                extent.least as f32, extent.most as f32
            ));
        }
        Ok(())
    }

    /// Warnings about what this scale does to some images, of whose values it clips this share.
    pub(crate) fn warnings(&self, extent: &Extent, clipped_share: f64) -> Vec<String> {
        let mut warnings = Vec::new();
        if clipped_share > 0.0 {
            warnings.push(format!(
                "Pixels are read {self}, but run from {} to {}. Those beyond are clipped: {:.2}% of all.",
                extent.least as f32,
                extent.most as f32,
                100.0 * clipped_share
            ));
        }
        let is_blank = extent.least == 0.0 && extent.most == 0.0;
        if !is_blank && self.level(extent.high) <= 1 {
            warnings.push(format!(
                "The images are all but black: pixels are read {self}, and theirs end near {}. \
                 If they are on another scale, convert them or fit the model again.",
                extent.high as f32
            ));
        }
        warnings
    }
}

impl fmt::Display for PixelScale {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        // Single precision has the shorter spelling.
        write!(
            formatter,
            "from {} (black) to {} (white)",
            self.black as f32, self.white as f32
        )
    }
}
