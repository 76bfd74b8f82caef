//! A column of text that takes no allocation a row.

/// One text a row, end to end in one buffer.
#[derive(Debug, Clone, PartialEq, Eq, Default)]
pub struct Texts {
    joined: String,
    /// Where each row's text ends.
    ends: Vec<usize>,
}

impl Texts {
    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.ends.len()
    }

    /// One row's text.
    ///
    /// # Panics
    /// If there is no such row.
    pub fn get(&self, row: usize) -> &str {
        let start = row.checked_sub(1).map_or(0, |above| self.ends[above]);
        &self.joined[start..self.ends[row]]
    }

    /// Each row's text.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = &str> {
        (0..self.rows()).map(|row| self.get(row))
    }

    /// Adds a row.
    pub fn push(&mut self, text: &str) {
        self.add_to_row(text);
        self.end_row();
    }

    /// A copy of the given rows.
    #[must_use]
    pub fn select(&self, rows: &[usize]) -> Self {
        rows.iter().map(|&row| self.get(row)).collect()
    }

    /// Adds to the row that [`Self::end_row`] will close.
    pub(crate) fn add_to_row(&mut self, text: &str) {
        self.joined.push_str(text);
    }

    pub(crate) fn end_row(&mut self) {
        self.ends.push(self.joined.len());
    }

    pub(crate) fn append(&mut self, later: &Self) {
        let offset = self.joined.len();
        self.joined.push_str(&later.joined);
        self.ends.extend(later.ends.iter().map(|end| end + offset));
    }
}

impl<T: AsRef<str>> FromIterator<T> for Texts {
    fn from_iter<I: IntoIterator<Item = T>>(rows: I) -> Self {
        let mut texts = Self::default();
        for text in rows {
            texts.push(text.as_ref());
        }
        texts
    }
}

/// A number's shortest spelling. A missing one is empty.
pub(crate) fn number_text(number: f64) -> String {
    if number.is_nan() {
        String::new()
    } else {
        // Adding zero makes one spelling of 0 and -0.
        (number + 0.0).to_string()
    }
}
