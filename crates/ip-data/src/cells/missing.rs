//! The spellings of a missing value.

const USUAL: [&str; 9] = ["", "na", "n/a", "#n/a", "nan", "-nan", "null", "?", "<na>"];

/// Whether a cell's text is one of the usual spellings of a missing value.
pub fn is_missing(cell: &str) -> bool {
    USUAL.iter().any(|word| cell.eq_ignore_ascii_case(word))
}

/// The spellings in one file. An empty cell is always missing.
#[derive(Debug, Clone, Default)]
pub(crate) struct Missing {
    /// The user's spellings, which replace the usual ones.
    pub given: Option<Vec<String>>,
    /// Those of them that are numbers, so that `-999` also finds `-999.0`.
    pub numbers: Vec<f64>,
}

impl Missing {
    pub fn new(given: Option<Vec<String>>) -> Self {
        let numbers = given
            .iter()
            .flatten()
            .filter_map(|word| word.trim().parse().ok());
        Self {
            numbers: numbers.filter(|number: &f64| number.is_finite()).collect(),
            given,
        }
    }

    pub fn matches(&self, cell: &str) -> bool {
        let Some(words) = &self.given else {
            return is_missing(cell);
        };
        cell.is_empty()
            || words
                .iter()
                .any(|word| cell.eq_ignore_ascii_case(word.trim()))
            || (!self.numbers.is_empty()
                && cell
                    .parse()
                    .is_ok_and(|number| self.numbers.contains(&number)))
    }

    /// Makes NaN of the cells that were read as numbers, but stand for a missing value.
    pub fn clear_numbers<T: Copy + Into<f64> + From<f32>>(&self, cells: &mut [T]) {
        for &number in &self.numbers {
            for cell in cells.iter_mut() {
                if (*cell).into() == number {
                    *cell = T::from(f32::NAN);
                }
            }
        }
    }
}
