//! From text to records of cells. Only lines with quotes need the CSV parser.

use csv_core::{ReadFieldResult, ReaderBuilder, Terminator};
use memchr::{memchr, memchr2, memrchr};

use super::integers::short_integer;

/// As a separator, this stands for any run of spaces and tabs.
pub(crate) const WHITESPACE: u8 = b' ';

pub(crate) struct Splitter {
    separator: u8,
    parser: Option<csv_core::Reader>,
    unquoted: Vec<u8>,
}

/// The size of a record that was split.
pub(crate) struct Record {
    /// In bytes, with its line's end.
    pub length: usize,
    pub cells: usize,
    /// More than one if a quoted cell holds a line break.
    pub lines: usize,
}

impl Splitter {
    pub fn new(separator: u8) -> Self {
        Self {
            separator,
            parser: None,
            unquoted: Vec::new(),
        }
    }

    /// Gives `each` the cells of the record at the start of `text`, and returns its length with
    /// its line end. Nothing is returned if it does not end there.
    pub fn split(&mut self, text: &[u8], mut each: impl FnMut(&[u8])) -> Option<usize> {
        Some(
            self.split_with_integers(text, |_, cell, _| each(cell))?
                .length,
        )
    }

    /// [`Self::split`], with each cell's place, and the value of most cells that are short integers.
    #[inline(always)]
    pub fn split_with_integers(
        &mut self,
        text: &[u8],
        mut each: impl FnMut(usize, &[u8], Option<u32>),
    ) -> Option<Record> {
        let end = memchr2(b'\n', b'"', text)?;
        if text[end] == b'"' {
            // This count is apart from the one below, which can then stay in a register.
            let mut cells = 0;
            let length = self.split_quoted(text, &mut |cell| {
                each(cells, cell, None);
                cells += 1;
            })?;
            let lines = memchr::memchr_iter(b'\n', &text[..length]).count();
            return Some(Record {
                length,
                cells,
                lines,
            });
        }
        let separator = self.separator;
        let mut rest = &text[..end];
        let mut cells = 0;
        if separator == WHITESPACE {
            for cell in rest
                .split(u8::is_ascii_whitespace)
                .filter(|cell| !cell.is_empty())
            {
                each(cells, cell, None);
                cells += 1;
            }
            return Some(Record {
                length: end + 1,
                cells,
                lines: 1,
            });
        }
        loop {
            while let Some((value, length)) = short_integer(rest, separator) {
                each(cells, &rest[..length], Some(value));
                cells += 1;
                rest = &rest[length + 1..];
            }
            let length = memchr(separator, rest);
            each(cells, &rest[..length.unwrap_or(rest.len())], None);
            cells += 1;
            match length {
                Some(length) => rest = &rest[length + 1..],
                None => {
                    return Some(Record {
                        length: end + 1,
                        cells,
                        lines: 1,
                    });
                }
            }
        }
    }

    fn split_quoted(&mut self, text: &[u8], each: &mut dyn FnMut(&[u8])) -> Option<usize> {
        let separator = self.separator;
        // R's `write.table` separates cells with spaces, and writes a quote within one as `\"`.
        let escape = (separator == WHITESPACE).then_some(b'\\');
        let build = || {
            ReaderBuilder::new()
                .delimiter(separator)
                .escape(escape)
                .terminator(Terminator::Any(b'\n'))
                .build()
        };
        let parser = self.parser.get_or_insert_with(build);
        let mut read = 0;
        let mut length = 0;
        parser.reset();
        while read < text.len() {
            // The parser takes a quote for one only at the very start of a cell.
            let padding = text[read..]
                .iter()
                .take_while(|&&byte| byte == b' ')
                .count();
            if length == 0 && text.get(read + padding) == Some(&b'"') {
                read += padding;
            }
            self.unquoted
                .resize(self.unquoted.len().max(2 * length + 64), 0);
            let (result, taken, written) =
                parser.read_field(&text[read..], &mut self.unquoted[length..]);
            read += taken;
            length += written;
            if let ReadFieldResult::Field { record_end } = result {
                // Between spaces, an empty cell has its quotes.
                if self.separator != WHITESPACE
                    || taken > 2
                    || !self.unquoted[..length].trim_ascii().is_empty()
                {
                    each(&self.unquoted[..length]);
                }
                if record_end {
                    return Some(read);
                }
                length = 0;
            }
        }
        None
    }

    /// The length of the whole records at the start of `text`.
    pub fn whole_records(&mut self, text: &[u8]) -> usize {
        let line_start = |end: usize| memrchr(b'\n', &text[..end]).map_or(0, |last| last + 1);
        let mut done = 0;
        while let Some(quote) = memchr(b'"', &text[done..]) {
            done = line_start(done + quote);
            match self.split_quoted(&text[done..], &mut |_| {}) {
                Some(length) => done += length,
                None => return done,
            }
        }
        line_start(text.len())
    }
}
