//! The scale on which a model from before format 4 expects new images.

use ip_data::PixelScale;

/// Fractions that were mistaken for bytes became the levels 0 and 1, so no mean of them is higher.
const BRIGHTEST_MISREAD: f64 = 1.5 / 255.0;

/// Only a coupled field on the pixels can show that its training images were not read as all but
/// black, as it holds their means.
pub(crate) fn of_older_model(field: Option<&coupled::Model>) -> PixelScale {
    let is_bright = |mean: &f64| *mean > BRIGHTEST_MISREAD;
    let has_seen_light = field.is_some_and(|field| field.parts().centres.iter().any(is_bright));
    if has_seen_light {
        PixelScale::BYTES
    } else {
        PixelScale::UNRECORDED
    }
}
