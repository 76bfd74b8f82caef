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

const END_MARKER: [u8; 2] = [0xFF, 0xD9];

/// An unfinished copy or download may be filled with zeros, which would decode as pixels.
const UNWRITTEN_END: [u8; 8] = [0; 8];

/// The image upright.
pub(crate) fn decode(mut file: impl Read) -> Result<DynamicImage, ImageError> {
    let mut bytes = Vec::new();
    file.read_to_end(&mut bytes)?;
    let mut decoder = new_decoder(&bytes, true)
        .or_else(|_| new_decoder(&bytes, false))
        .map_err(failure)?;
    Limits::default().reserve_usize(decoder.output_buffer_size().unwrap_or(usize::MAX))?;
    let orientation = decoder
        .exif()
        .and_then(|exif| Orientation::from_exif_chunk(exif));
    let is_grey = is_grey(&decoder);
    let info = decoder.info().expect("the headers are decoded");
    // After one of several scans, more than the end marker may be missing.
    let has_one_scan = decoder.buffers_all_coefficients() == Some(false);
    let may_be_whole = has_one_scan && !bytes.ends_with(&UNWRITTEN_END);

    let levels = match decoder.decode() {
        // Some cameras leave out only the end marker.
        Err(error) if error.is_recoverable_eof() && may_be_whole => {
            let closed = [&bytes[..], &END_MARKER].concat();
            new_decoder(&closed, true)
                .and_then(|mut decoder| decoder.decode())
                .map_err(|_| error)
        }
        // Strict decoding also refuses the harmless quirks of many cameras.
        Err(error) if !is_truncation(&error) => {
            new_decoder(&bytes, false).and_then(|mut decoder| decoder.decode())
        }
        outcome => outcome,
    };
    let levels = levels.map_err(failure)?;

    let width = u32::from(info.width);
    let height = u32::from(info.height);
    let image = if is_grey {
        ImageBuffer::from_raw(width, height, levels).map(DynamicImage::ImageLuma8)
    } else {
        ImageBuffer::from_raw(width, height, levels).map(DynamicImage::ImageRgb8)
    };
    let mut image = image.ok_or_else(|| failure(DecodeErrors::ExhaustedData))?;
    image.apply_orientation(orientation.unwrap_or(Orientation::NoTransforms));
    Ok(image)
}

type Decoder<'a> = JpegDecoder<ZCursor<&'a [u8]>>;

/// A decoder that has read the headers, and gives grey or RGB.
fn new_decoder(bytes: &[u8], is_strict: bool) -> Result<Decoder<'_>, DecodeErrors> {
    let options = DecoderOptions::default()
        .set_strict_mode(is_strict)
        .set_max_width(usize::MAX)
        .set_max_height(usize::MAX);
    let mut decoder = JpegDecoder::new_with_options(ZCursor::new(bytes), options);
    // In this mode, running out of data is an error even where it is not strict.
    decoder.set_incremental_mode(true);
    decoder.decode_headers()?;
    let colours = if is_grey(&decoder) {
        ColorSpace::Luma
    } else {
        ColorSpace::RGB
    };
    decoder.set_options(options.jpeg_set_out_colorspace(colours));
    Ok(decoder)
}

fn is_grey(decoder: &Decoder) -> bool {
    decoder.input_colorspace() == Some(ColorSpace::Luma)
}

/// Whether the pixels ran out, at the end of the file or at an end marker that came too soon.
fn is_truncation(error: &DecodeErrors) -> bool {
    // The second has no variant of its own.
    error.is_recoverable_eof() || error.to_string().contains("Premature marker")
}

fn failure(error: DecodeErrors) -> ImageError {
    let words = if is_truncation(&error) {
        "the file is truncated".into()
    } else {
        error.to_string()
    };
    ImageError::Decoding(DecodingError::new(ImageFormat::Jpeg.into(), words))
}
