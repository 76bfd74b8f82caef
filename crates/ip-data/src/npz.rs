//! Writing NumPy's npz format.

use std::io::{self, Seek, Write};

use ndarray::ArrayView2;
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipWriter};

const NPY_VERSION_1: &[u8] = b"\x93NUMPY\x01\x00";

/// With a header's dictionary padded to this length, the values start at a multiple of 64 bytes.
const PADDED_DICTIONARY_BYTES: usize = 117;

/// Starts an array in the archive, up to its values.
fn start<W: Write + Seek>(
    zip: &mut ZipWriter<W>,
    name: &str,
    element: &str,
    shape: &str,
) -> io::Result<()> {
    let options = SimpleFileOptions::default()
        .compression_method(CompressionMethod::Stored)
        .large_file(true);
    zip.start_file(format!("{name}.npy"), options)?;
    let dictionary =
        format!("{{'descr': '<{element}', 'fortran_order': False, 'shape': ({shape}), }}");
    let header = format!("{dictionary:PADDED_DICTIONARY_BYTES$}\n");
    zip.write_all(NPY_VERSION_1)?;
    zip.write_all(&(header.len() as u16).to_le_bytes())?;
    zip.write_all(header.as_bytes())
}

/// Writes the array `x`, and each named list of texts as an array of Unicode strings.
///
/// # Errors
/// If writing fails.
pub fn write_npz(
    out: impl Write,
    x: ArrayView2<f32>,
    texts: &[(&str, Vec<String>)],
) -> io::Result<()> {
    // It never goes back to an earlier byte, which a pipe or an appended file could not do.
    let mut zip = ZipWriter::new_stream(out);
    let shape = format!("{}, {}", x.nrows(), x.ncols());
    start(&mut zip, "x", "f4", &shape)?;
    for row in x.outer_iter() {
        let bytes = Vec::from_iter(row.iter().flat_map(|value| value.to_le_bytes()));
        zip.write_all(&bytes)?;
    }
    for (name, texts) in texts {
        let longest = texts.iter().map(|text| text.chars().count()).max();
        let length = longest.unwrap_or(0).max(1);
        let shape = format!("{},", texts.len());
        start(&mut zip, name, &format!("U{length}"), &shape)?;
        for text in texts {
            let letters = text
                .chars()
                .map(u32::from)
                .chain(std::iter::repeat(0))
                .take(length);
            zip.write_all(&Vec::from_iter(letters.flat_map(u32::to_le_bytes)))?;
        }
    }
    zip.finish()?.flush()
}
