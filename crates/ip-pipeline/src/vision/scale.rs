//! The scale on which a model expects new images.

use ip_data::PixelScale;

use crate::{Pipeline, Schema};

/// Fractions that were mistaken for bytes became the levels 0 and 1, so no mean of them is higher.
const BRIGHTEST_MISREAD: f64 = 1.5 / 255.0;

impl Pipeline {
    /// None for a model of a table.
    pub(crate) fn pixel_scale(&self) -> Option<PixelScale> {
        let Schema::Images(_) = self.description.schema else {
            return None;
        };
        let unrecorded = || {
            if self.has_seen_light() {
                PixelScale::BYTES
            } else {
                PixelScale::UNRECORDED
            }
        };
        Some(self.description.pixel_scale.unwrap_or_else(unrecorded))
    }

    /// Whether it shows that its training images were not read as all but black. Only a coupled
    /// field on the pixels can, as it holds their means.
    fn has_seen_light(&self) -> bool {
        let field = self.model.field().filter(|_| self.trunk.is_none());
        field.is_some_and(|field| {
            field
                .parts()
                .centres
                .iter()
                .any(|&mean| mean > BRIGHTEST_MISREAD)
        })
    }
}
