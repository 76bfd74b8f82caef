//! What text columns mean for the search for copies.

use std::collections::HashMap;

use ip_data::Features;
use ip_leaks::Sets;
use ip_prob::{Inputs, Labels, Splitter, narrow};
use ip_text::Terms;

use crate::batch::Batch;
use crate::findings::{Findings, Relation, RelationKind};
use crate::schema::Schema;

/// People write the same few words by chance, so only a text with this many can be a copy.
const LEAST_WORDS: usize = 4;

/// A text in more than this many rows, and more than one row in this many, is a stock phrase. New
/// rows will have it too.
const MOST_COPIES: usize = 20;
const STOCK_ONE_IN: usize = 100;

/// For each row, the first row whose text in a column has the same words.
fn first_equals(texts: &Terms, column: usize) -> Vec<usize> {
    let mut firsts = HashMap::new();
    let first = |row| *firsts.entry(texts.wording(row, column)).or_insert(row);
    (0..texts.rows()).map(first).collect()
}

/// A batch's columns, and then each text as a category, so that rows which differ only in their
/// text are not equal.
pub(super) struct WithTexts<'a> {
    columns: &'a dyn Inputs,
    first_equals: Vec<Vec<usize>>,
}

impl<'a> WithTexts<'a> {
    pub fn of(batch: &'a Batch) -> Self {
        let columns = batch.columns();
        let texts = batch.texts();
        // Without other columns, there is nothing to tell apart.
        let added = (0..texts.columns()).filter(|_| columns.width() > 0);
        Self {
            columns,
            first_equals: added.map(|column| first_equals(texts, column)).collect(),
        }
    }

    fn read_texts<T>(&self, row: usize, out: &mut [T], convert: fn(f64) -> T) {
        for (out, firsts) in out.iter_mut().zip(&self.first_equals) {
            *out = convert(firsts[row] as f64);
        }
    }
}

impl Inputs for WithTexts<'_> {
    fn row_count(&self) -> usize {
        self.columns.row_count()
    }

    fn width(&self) -> usize {
        self.columns.width() + self.first_equals.len()
    }

    fn categories(&self, column: usize) -> Option<usize> {
        if column < self.columns.width() {
            self.columns.categories(column)
        } else {
            Some(self.row_count())
        }
    }

    fn prefetch(&self, rows: &[usize]) {
        self.columns.prefetch(rows);
    }

    fn read_row(&self, row: usize, out: &mut [f32]) {
        let (columns, texts) = out.split_at_mut(self.columns.width());
        self.columns.read_row(row, columns);
        self.read_texts(row, texts, narrow);
    }

    fn read_row_f64(&self, row: usize, out: &mut [f64]) {
        let (columns, texts) = out.split_at_mut(self.columns.width());
        self.columns.read_row_f64(row, columns);
        self.read_texts(row, texts, std::convert::identity);
    }
}

fn copies_in(texts: &Terms, column: usize) -> Sets {
    let firsts = first_equals(texts, column);
    let mut counts = vec![0; firsts.len()];
    for &first in &firsts {
        counts[first] += 1;
    }
    let most_copies = MOST_COPIES.max(firsts.len() / STOCK_ONE_IN);
    let key = |&first: &usize| {
        let is_copy = (2..=most_copies).contains(&counts[first])
            && texts.wording(first, column).words >= LEAST_WORDS;
        if is_copy { first as f64 } else { f64::NAN }
    };
    Sets::of_equal_values(firsts.iter().map(key))
}

/// The places of the text columns that are not also categories. The others repeat by nature, and
/// the search among whole rows covers them.
pub(super) fn prose_columns(schema: &Schema, features: &Features) -> Vec<usize> {
    let names = schema.text_columns();
    let is_category = |name| matches!(features, Features::Table(it) if it.names.contains(name));
    Vec::from_iter((0..names.len()).filter(|&column| !is_category(&names[column])))
}

/// The splitter that also keeps the copies of a text together, whatever their other columns hold.
pub(super) fn join(
    texts: &Terms,
    columns: &[usize],
    labels: &Labels,
    splitter: Splitter,
    findings: &mut Findings,
) -> Splitter {
    if columns.is_empty() {
        return splitter;
    }
    let mut groups = match splitter.groups() {
        Some(groups) => Sets::of_equal_values(groups.iter().map(|&group| f64::from(group))),
        None => Sets::of_single_rows(labels.rows()),
    };
    let before = groups.extent();
    let mut joined = Sets::of_single_rows(labels.rows());
    for &column in columns {
        let copies = copies_in(texts, column);
        if groups.merge_if_splittable(&copies, labels) {
            joined.merge(&copies);
        }
    }
    let Some(extent) = joined.extent().filter(|_| groups.extent() != before) else {
        return splitter;
    };
    findings.relations.push(Relation {
        kind: RelationKind::TextCopies,
        rows: extent.rows,
        groups: extent.groups,
    });
    let leaders = groups.leaders();
    let training_rows = splitter.learnable_rows(labels.rows()).len();
    let has_original = |&&leader: &&u32| (leader as usize) < training_rows;
    findings.validation_copies = leaders[training_rows..].iter().filter(has_original).count();
    splitter.with_groups(&leaders)
}
