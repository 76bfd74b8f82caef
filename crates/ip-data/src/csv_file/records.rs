//! From bytes to rows of cells: the separator, title lines and empty rows.

use std::io::{self, BufRead, BufReader, Chain, Cursor, Read};

use csv::{ReaderBuilder, StringRecord};
use encoding_rs_io::DecodeReaderBytes;

/// The layout is judged by this much of the file.
const SAMPLE_BYTES: u64 = 1 << 20;
const SAMPLE_ROWS: usize = 50;

/// Gives out one line at a time and counts them. The parser's own count falls behind after empty
/// lines and Windows line ends.
struct Lines<R> {
    text: BufReader<R>,
    /// The line that was last given out, and whether it has ended.
    number: u64,
    ended: bool,
}

impl<R: Read> Read for Lines<R> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        let available = self.text.fill_buf()?;
        let length = memchr::memchr(b'\n', available).map_or(available.len(), |end| end + 1).min(out.len());
        out[..length].copy_from_slice(&available[..length]);
        self.text.consume(length);
        if let Some(&last) = out[..length].last() {
            (self.number, self.ended) = (self.number + u64::from(self.ended), last == b'\n');
        }
        Ok(length)
    }
}

type Text<R> = Lines<Chain<Cursor<Vec<u8>>, DecodeReaderBytes<R, Vec<u8>>>>;

pub(super) struct Records<R> {
    reader: csv::Reader<Text<R>>,
    delimiter: u8,
    title_lines: usize,
}

fn reader<R: Read>(text: R, delimiter: u8) -> csv::Reader<R> {
    ReaderBuilder::new().delimiter(delimiter).has_headers(false).flexible(true).from_reader(text)
}

/// For each of the first rows that hold anything, its number of cells and of filled cells.
fn survey(sample: &[u8], delimiter: u8) -> Vec<(usize, usize)> {
    let rows = reader(sample, delimiter).into_byte_records().map_while(Result::ok);
    let sizes = rows.map(|row| (row.len(), row.iter().filter(|cell| !cell.trim_ascii().is_empty()).count()));
    sizes.filter(|&(_, filled)| filled > 0).take(SAMPLE_ROWS).collect()
}

impl<R: Read> Records<R> {
    pub fn open(file: R) -> Result<Self, String> {
        let (mut text, mut sample) =
            (encoding_rs_io::DecodeReaderBytesBuilder::new().strip_bom(true).build(file), Vec::new());
        text.by_ref().take(SAMPLE_BYTES).read_to_end(&mut sample).map_err(|error| error.to_string())?;
        // The separator that gives the most rows one width wins. In a tie the comma loses, as it
        // may be a decimal mark.
        let agreement = |delimiter: &u8| {
            let sizes = survey(&sample, *delimiter);
            let alike = |width: usize| sizes.iter().filter(|size| size.0 == width).count();
            (
                sizes.iter().filter(|size| size.0 > 1).map(|size| alike(size.0)).max(),
                sizes.iter().all(|size| size.0 == 1) && *delimiter == b',',
            )
        };
        let delimiter = [b',', b'|', b';', b'\t'].into_iter().max_by_key(agreement).unwrap_or(b',');
        // A title fills one cell of a wider table.
        let sizes = survey(&sample, delimiter);
        let is_title = |&(cells, filled): &(usize, usize)| {
            filled == 1 && sizes.iter().any(|size| size.1 > 2 || (size.1 == 2 && cells == 1))
        };
        let title_lines = sizes.iter().take_while(|size| is_title(size)).count();
        let lines = Lines { text: BufReader::new(Cursor::new(sample).chain(text)), number: 0, ended: true };
        let mut records = Self { reader: reader(lines, delimiter), delimiter, title_lines };
        for _ in 0..title_lines {
            records.next(&mut StringRecord::new())?;
        }
        Ok(records)
    }

    pub fn delimiter(&self) -> u8 {
        self.delimiter
    }

    pub fn title_lines(&self) -> usize {
        self.title_lines
    }

    /// The line on which the last record ended.
    pub fn line(&self) -> u64 {
        self.reader.get_ref().number
    }

    /// Reads the next row that holds anything.
    pub fn next(&mut self, record: &mut StringRecord) -> Result<bool, String> {
        loop {
            match self.reader.read_record(record) {
                Err(error) if error.is_io_error() => return Err(error.to_string()),
                Err(_) => {
                    return Err(format!(
                        "line {} is not UTF-8 text; save the table as \"CSV UTF-8\"",
                        self.line()
                    ));
                }
                Ok(true) if record.iter().all(|cell| cell.trim().is_empty()) => {}
                Ok(found) => return Ok(found),
            }
        }
    }
}
