//! Between image files and pixels.

use std::fs::File;
use std::io::{BufReader, Cursor, ErrorKind};
use std::ops::RangeInclusive;
use std::path::Path;

use image::codecs::jpeg::JpegEncoder;
use image::error::{ImageFormatHint, UnsupportedErrorKind};
use image::{
    DynamicImage, ImageDecoder, ImageError, ImageFormat, ImageReader, Limits, Rgb, RgbImage,
    RgbaImage,
};

use super::jpeg;
use super::resize;
use crate::image_shape::ImageShape;
use crate::pixel_scale::PixelScale;

const THUMBNAIL_QUALITY: u8 = 80;

/// From 0 to 1, with room for overshoot.
const USUAL_FLOATS: RangeInclusive<f32> = -0.5..=1.5;

/// The format is told by the first bytes alone.
fn reader(path: &Path) -> std::io::Result<ImageReader<BufReader<File>>> {
    ImageReader::new(BufReader::new(File::open(path)?)).with_guessed_format()
}

pub(crate) fn is_photo(path: &Path) -> bool {
    path.is_file() && reader(path).is_ok_and(|reader| reader.format().is_some())
}

/// The image upright, with the values that its file holds, or why it cannot be had.
pub(crate) fn open(path: &Path) -> Result<DynamicImage, String> {
    let image = decode(path).map_err(reason)?;
    if image.width() == 0 || image.height() == 0 {
        return Err("it has no pixels".into());
    }
    check_floats(&image)?;
    Ok(image)
}

fn decode(path: &Path) -> Result<DynamicImage, ImageError> {
    let reader = reader(path)?;
    if reader.format() == Some(ImageFormat::Jpeg) {
        return jpeg::decode(reader.into_inner());
    }
    let mut decoder = reader.into_decoder()?;
    Limits::default().reserve(decoder.total_bytes())?;
    let orientation = decoder.orientation()?;
    let mut image = DynamicImage::from_decoder(decoder)?;
    image.apply_orientation(orientation);
    Ok(image)
}

fn reason(error: ImageError) -> String {
    let words = error.to_string().trim().replace(char::is_control, " ");
    match error {
        ImageError::Unsupported(error)
            if error.kind() == UnsupportedErrorKind::Format(ImageFormatHint::Unknown) =>
        {
            "not a JPEG, PNG, WebP, GIF, BMP or TIFF image".into()
        }
        ImageError::Limits(_) => format!("it is too large to decode in 512 MB ({words})"),
        ImageError::IoError(error) if error.kind() == ErrorKind::PermissionDenied => {
            format!("it cannot be opened ({words})")
        }
        _ => format!("it does not decode ({words})"),
    }
}

/// Floats are read from 0 to 1. On any other scale, an image would pass as plain white.
fn check_floats(image: &DynamicImage) -> Result<(), String> {
    let Some(floats) = image.as_flat_samples_f32() else {
        return Ok(());
    };
    let far_out = floats
        .samples
        .iter()
        .filter(|value| !USUAL_FLOATS.contains(*value))
        .count();
    if 2 * far_out > floats.samples.len() {
        return Err("most of its floating-point values lie outside 0 to 1".into());
    }
    Ok(())
}

/// The colour values of an image that has 16 bits for each.
pub(crate) fn deep_values(image: &DynamicImage) -> Option<impl Iterator<Item = u16>> {
    let channels = usize::from(image.color().channel_count());
    let colours = channels - usize::from(image.color().has_alpha());
    let pixels = image.as_flat_samples_u16()?.samples.chunks(channels);
    Some(pixels.flat_map(move |pixel| &pixel[..colours]).copied())
}

/// One byte a colour, on white where the image is transparent. Values of 16 bits are on `deep_scale`.
pub(crate) fn to_bytes(image: DynamicImage, deep_scale: PixelScale) -> RgbImage {
    if image.as_flat_samples_u16().is_some() {
        let image = image.into_rgba16();
        return on_white(&RgbaImage::from_fn(
            image.width(),
            image.height(),
            |x, y| {
                let [red, green, blue, alpha] = image[(x, y)].0.map(f64::from);
                let [red, green, blue] = [red, green, blue].map(|value| deep_scale.level(value));
                [red, green, blue, PixelScale::SIXTEEN_BITS.level(alpha)].into()
            },
        ));
    }
    if image.color().has_alpha() {
        on_white(&image.into_rgba8())
    } else {
        image.into_rgb8()
    }
}

fn on_white(image: &RgbaImage) -> RgbImage {
    RgbImage::from_fn(image.width(), image.height(), |x, y| {
        let [red, green, blue, alpha] = image[(x, y)].0.map(u32::from);
        Rgb([red, green, blue].map(|level| (255 - ((255 - level) * alpha + 127) / 255) as u8))
    })
}

/// A small image as a JPEG file's contents.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Thumbnail(pub Vec<u8>);

impl Thumbnail {
    /// From one byte a value, channel after channel.
    ///
    /// # Panics
    /// If they are not an image of that shape, or it has a side of 0 or over 65,535 pixels.
    pub fn new(levels: &[u8], shape: ImageShape) -> Self {
        let mut bytes = Vec::new();
        let written = JpegEncoder::new_with_quality(&mut bytes, THUMBNAIL_QUALITY)
            .encode_image(&resize::image(levels, shape));
        written.expect("a small image, written to memory");
        Self(bytes)
    }

    /// Undoes [`Thumbnail::new`], unless it is damaged or larger than `shape`.
    pub fn levels(&self, shape: ImageShape) -> Option<Vec<u8>> {
        let mut reader = ImageReader::with_format(Cursor::new(&self.0), ImageFormat::Jpeg);
        let mut limits = Limits::default();
        limits.max_image_width = Some(shape.width as u32);
        limits.max_image_height = Some(shape.height as u32);
        reader.limits(limits);
        Some(resize::planes(&reader.decode().ok()?.into_rgb8(), shape))
    }
}
