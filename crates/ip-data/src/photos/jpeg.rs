//! JPEG files. `image` has the same decoder, but lets it fill what a truncated file lacks with grey.

use std::io::Read;

use image::error::DecodingError;
use image::metadata::Orientation;
use image::{DynamicImage, ImageBuffer, ImageError, ImageFormat, Limits};
use zune_jpeg::JpegDecoder;
use zune_jpeg::errors::DecodeErrors;
use zune_jpeg::zune_core::bytestream::ZCursor;
use zune_jpeg::zune_core::colorspace::ColorSpace;
use zune_jpeg::zune_core::options::DecoderOptions;

/// The image upright.
pub(super) fn decode(mut file: impl Read) -> Result<DynamicImage, ImageError> {
    let mut bytes = Vec::new();
    file.read_to_end(&mut bytes)?;
    // Strict mode would also refuse the harmless quirks of many cameras.
    let options =
        DecoderOptions::default().set_strict_mode(false).set_max_width(usize::MAX).set_max_height(usize::MAX);
    let mut decoder = JpegDecoder::new_with_options(ZCursor::new(&bytes[..]), options);
    // In this mode, running out of data is an error.
    decoder.set_incremental_mode(true);
    decoder.decode_headers().map_err(failure)?;

    let is_grey = decoder.input_colorspace() == Some(ColorSpace::Luma);
    decoder.set_options(options.jpeg_set_out_colorspace(if is_grey {
        ColorSpace::Luma
    } else {
        ColorSpace::RGB
    }));
    Limits::default().reserve_usize(decoder.output_buffer_size().unwrap_or(usize::MAX))?;
    let orientation = decoder.exif().and_then(|exif| Orientation::from_exif_chunk(exif));
    let levels = decoder.decode().map_err(failure)?;

    let info = decoder.info().expect("the headers are decoded");
    let [width, height] = [info.width, info.height].map(u32::from);
    let image = match is_grey {
        true => ImageBuffer::from_raw(width, height, levels).map(DynamicImage::ImageLuma8),
        false => ImageBuffer::from_raw(width, height, levels).map(DynamicImage::ImageRgb8),
    };
    let mut image = image.ok_or_else(|| failure(DecodeErrors::ExhaustedData))?;
    image.apply_orientation(orientation.unwrap_or(Orientation::NoTransforms));
    Ok(image)
}

fn failure(error: DecodeErrors) -> ImageError {
    let words = match error.is_recoverable_eof() {
        true => "the file is truncated".into(),
        false => error.to_string(),
    };
    ImageError::Decoding(DecodingError::new(ImageFormat::Jpeg.into(), words))
}
