//! Cells as numbers.

const MISSING: [&str; 8] = ["", "na", "n/a", "#n/a", "nan", "null", "?", "<na>"];

pub(super) fn is_missing(cell: &str) -> bool {
    MISSING.iter().any(|word| cell.eq_ignore_ascii_case(word))
}

/// Whether a cell could be data in a column of numbers.
pub(super) fn looks_numeric(cell: &str) -> bool {
    is_missing(cell) || cell.replacen(',', ".", 1).parse::<f64>().is_ok()
}

/// Parses a file's numbers, and makes sure that they agree on the decimal mark.
pub(super) struct Numbers {
    delimiter: u8,
    /// The first cell with each mark, and its line.
    with_point: Option<(String, u64)>,
    with_comma: Option<(String, u64)>,
    /// Whether a comma was seen that cannot be separating thousands.
    comma_is_decimal: bool,
}

impl Numbers {
    pub fn new(delimiter: u8) -> Self {
        Self { delimiter, with_point: None, with_comma: None, comma_is_decimal: delimiter == b';' }
    }

    /// NaN for a missing value.
    pub fn parse(&mut self, cell: &str, line: u64) -> Result<f64, String> {
        let value = match cell.parse::<f64>() {
            Ok(value) => {
                if self.with_point.is_none() && self.delimiter != b',' && cell.contains('.') {
                    self.with_point = Some((cell.into(), line));
                }
                Some(value)
            }
            Err(_) if is_missing(cell) => return Ok(f64::NAN),
            Err(_) => self.with_decimal_comma(cell, line),
        };
        let shown = || cell.chars().take(40).collect::<String>().escape_debug().to_string();
        match value {
            Some(value) if value.is_infinite() => Err(format!("`{}` is not a finite number", shown())),
            Some(value) => Ok(value),
            None => Err(format!(
                "`{}` is not a plain number. Mend the cell, or fit without the column (--ignore)",
                shown()
            )),
        }
    }

    fn with_decimal_comma(&mut self, cell: &str, line: u64) -> Option<f64> {
        let (whole, fraction) = cell.split_once(',')?;
        let value = format!("{whole}.{fraction}").parse().ok()?;
        let digits = whole.trim_start_matches(['-', '+']);
        self.comma_is_decimal |= fraction.len() != 3 || digits.len() > 3 || digits.starts_with('0');
        self.with_comma.get_or_insert_with(|| (cell.into(), line));
        (self.delimiter != b',').then_some(value)
    }

    pub fn finish(self) -> Result<(), String> {
        match (self.with_comma, self.with_point) {
            (Some((comma, line)), Some((point, other))) => Err(format!(
                "line {line} has `{comma}` and line {other} has `{point}`; use one decimal mark, and no thousands separator"
            )),
            (Some((comma, line)), None) if !self.comma_is_decimal => Err(format!(
                "line {line}: the comma in `{comma}` could mark decimals or thousands; use a decimal point, and no thousands separator"
            )),
            _ => Ok(()),
        }
    }
}
