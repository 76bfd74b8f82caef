//! Writing NumPy's npz format.

use std::io::{self, Seek, Write};

use ndarray::ArrayView2;
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipWriter};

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
    // The values start at a multiple of 64 bytes.
    let header = format!(
        "{:117}\n",
        format!("{{'descr': '<{element}', 'fortran_order': False, 'shape': ({shape}), }}")
    );
    zip.write_all(
        &[
            b"\x93NUMPY\x01\x00",
            &(header.len() as u16).to_le_bytes()[..],
            header.as_bytes(),
        ]
        .concat(),
    )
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
    start(
        &mut zip,
        "x",
        "f4",
        &format!("{}, {}", x.nrows(), x.ncols()),
    )?;
    for row in x.outer_iter() {
        zip.write_all(&Vec::from_iter(
            row.iter().flat_map(|value| value.to_le_bytes()),
        ))?;
    }
    for (name, texts) in texts {
        let length = texts
            .iter()
            .map(|text| text.chars().count())
            .max()
            .unwrap_or(0)
            .max(1);
        start(
            &mut zip,
            name,
            &format!("U{length}"),
            &format!("{},", texts.len()),
        )?;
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
