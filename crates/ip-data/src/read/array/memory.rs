//! Images from an array in memory.

use super::images::{self, ImageValues};
use super::npy;
use crate::dataset::Features;
use crate::error::Error;
use crate::infer::wanted::Wanted;
use crate::message::note::OnNote;
use crate::message::problem::Problem;

/// Takes an array as images, by the rules for an npy file. `bytes` are its values in row-major
/// order, and `element` is NumPy's name for their type, such as `<f4`.
///
/// It gives `None` if the axes are not those of images, or the values share no scale of pixels.
///
/// # Errors
/// [`Error::Columns`], if the bytes are not numbers of that type and shape, or do not suit the scale
/// of a fitted model.
pub fn images_from_array(
    bytes: Vec<u8>,
    element: &str,
    axes: &[usize],
    wanted: Wanted,
    note: &mut OnNote,
) -> Result<Option<Features>, Error> {
    read(bytes, element, axes, wanted, note).map_err(Error::Columns)
}

fn read(
    bytes: Vec<u8>,
    element: &str,
    axes: &[usize],
    wanted: Wanted,
    note: &mut OnNote,
) -> Result<Option<Features>, Problem> {
    let element = npy::element(element).filter(|element| !element.is_text());
    let element = element.ok_or("pixels must be real numbers of at most 64 bits")?;
    let size = axes
        .iter()
        .try_fold(element.size, |size, &length| size.checked_mul(length));
    if bytes.is_empty() || size != Some(bytes.len()) {
        return Err(format!("the values do not make images of the shape {axes:?}").into());
    }
    let Some((shape, channels_last)) = images::shape(axes) else {
        return Ok(None);
    };
    let values = ImageValues {
        element,
        bytes,
        shape,
    };
    let scale = match wanted.known().and_then(|known| known.pixel_scale) {
        Some(training) => Some(values.scale_for(training, note)?),
        None => values.detect_scale(note),
    };
    Ok(scale.map(|scale| values.into_features(scale, channels_last)))
}
