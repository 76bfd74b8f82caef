//! A last row that sums up the others.

use std::collections::{HashMap, HashSet};

use super::grid::{Grid, text_index};
use crate::cells::spelling::spelling;
use crate::dataset::NamedLabels;
use crate::message::note::{Note, OnNote};
use crate::message::problem::Problem;

const TOTALS: [&str; 3] = ["total", "totals", "grand total"];

/// These are also ordinary categories, so only a label counts.
const OTHER_SUMMARIES: [&str; 3] = ["sum", "average", "mean"];

fn is_one_of(words: &[&str], text: &str) -> bool {
    // Most text is ruled out before it is respelt, which is slow.
    let start = text.as_bytes().first_chunk::<3>();
    let starts_alike =
        |word: &&str| start.is_some_and(|start| start.eq_ignore_ascii_case(&word.as_bytes()[..3]));
    words.iter().any(starts_alike) && words.contains(&spelling(text).trim_end_matches(':'))
}

fn is_summary(label: &str) -> bool {
    is_one_of(&TOTALS, label) || is_one_of(&OTHER_SUMMARIES, label)
}

/// Watches for a total from batch to batch, since any row may prove to be the last.
#[derive(Default)]
pub(crate) struct TotalRow {
    rows: usize,
    /// The words for a summary in earlier batches, each with its feature. The label has none.
    seen: HashSet<(Option<usize>, String)>,
    /// How often each word for a total has come in each copied column.
    copied_totals: HashMap<(usize, String), usize>,
    /// Whether the latest row looks like a total.
    is_latest: bool,
    /// Whether no other row of its batch has the latest row's label.
    has_own_label: bool,
}

impl TotalRow {
    /// Judges a batch's last row.
    pub fn observe(&mut self, grid: &Grid, labels: Option<&NamedLabels>, is_last: bool) {
        if grid.rows() == 0 {
            return;
        }
        self.rows += grid.rows();
        let own_label = labels.and_then(label_of_last_row_alone);
        self.has_own_label = own_label.is_some();
        self.is_latest = own_label
            .is_some_and(|label| is_summary(label) && self.is_new(None, label))
            || self.last_row_alone_says_total(grid);
        self.is_latest |= self.count_copied_totals(grid);
        if !is_last {
            let summaries = grid.texts.iter().filter(|text| is_summary(&text.text));
            self.seen
                .extend(summaries.map(|text| (text.feature, text.text.clone())));
        }
    }

    /// Refuses a total that would be an amount or a class of its own, and points out any other.
    pub fn check(
        &self,
        needs_labels: bool,
        has_amounts: bool,
        note: &mut OnNote,
    ) -> Result<(), Problem> {
        if self.rows < 2 || !self.is_latest {
            return Ok(());
        }
        if needs_labels && (has_amounts || self.has_own_label) {
            return Err("the last row looks like a total, not a sample; remove it".into());
        }
        note(Note::TotalRow);
        Ok(())
    }

    /// Returns whether the last row has the first total of some identifier.
    fn count_copied_totals(&mut self, grid: &Grid) -> bool {
        let mut is_first = false;
        for (copy, texts) in grid.copies.iter().enumerate() {
            for word in texts.iter().filter(|text| is_one_of(&TOTALS, text)) {
                *self.copied_totals.entry((copy, word.into())).or_default() += 1;
            }
            let last = (copy, texts.get(grid.rows() - 1).into());
            is_first |= self.copied_totals.get(&last) == Some(&1);
        }
        is_first
    }

    fn is_new(&self, feature: Option<usize>, word: &str) -> bool {
        !self.seen.contains(&(feature, word.into()))
    }

    fn last_row_alone_says_total(&self, grid: &Grid) -> bool {
        let width = grid.cells.len() / grid.rows();
        let (earlier, last) = grid.cells.split_at(grid.cells.len() - width);
        let text = |cell: &f64| text_index(*cell).map(|index| &*grid.texts[index].text);
        let is_first_total = |(column, cell): (usize, &f64)| {
            let mut above = earlier.iter().skip(column).step_by(width);
            text(cell).is_some_and(|word| {
                is_one_of(&TOTALS, word)
                    && self.is_new(Some(column), word)
                    && above.all(|other| text(other) != Some(word))
            })
        };
        last.iter().enumerate().any(is_first_total)
    }
}

fn label_of_last_row_alone(named: &NamedLabels) -> Option<&str> {
    let (last, earlier) = named.labels.indices().split_last()?;
    (!earlier.contains(last)).then(|| &*named.classes[*last as usize])
}
