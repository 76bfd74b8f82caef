//! The steps from a source's heading and cells to a [`Dataset`].

use super::grid::Grid;
use super::heading::Heading;
use super::labels;
use super::selection::Selection;
use super::skipped::{Skipped, leave_out_unlabelled, leave_out_weightless};
use super::total_row::TotalRow;
use super::wanted::{CellRules, Wanted};
use crate::dataset::{Dataset, Features};
use crate::infer::kinds::dates::DateReader;
use crate::infer::kinds::decimal::Conventions;
use crate::infer::kinds::{amounts, builder};
use crate::message::note::OnNote;
use crate::message::problem::Problem;
use crate::narrowing::narrowed_if_huge;

/// Type inference for one source. It lasts from batch to batch, so that they all agree.
pub(crate) struct Inference<'a> {
    wanted: Wanted<'a>,
    rules: &'a CellRules,
    selection: Selection,
    conventions: Conventions,
    date_reader: DateReader,
    skipped: Skipped,
    total_row: TotalRow,
}

impl<'a> Inference<'a> {
    pub fn new(
        heading: &Heading,
        wanted: Wanted<'a>,
        rules: &'a CellRules,
        note: &mut OnNote,
    ) -> Result<Self, Problem> {
        Ok(Self {
            wanted,
            rules,
            selection: Selection::new(heading, wanted, rules, note)?,
            conventions: Conventions::new(rules.decimal_mark),
            date_reader: DateReader::new(rules),
            skipped: Skipped::default(),
            total_row: TotalRow::default(),
        })
    }

    /// The columns that the source must put in each grid.
    pub fn selection(&self) -> &Selection {
        &self.selection
    }

    /// The next batch of rows, with their labels and the types of their columns.
    pub fn dataset(
        &mut self,
        mut grid: Grid,
        is_last: bool,
        note: &mut OnNote,
    ) -> Result<Dataset, Problem> {
        let selection = &self.selection;
        let needs_labels = self.wanted.needs_labels();
        if needs_labels {
            leave_out_unlabelled(&mut grid, selection, self.wanted.is_training(), note)?;
        }
        leave_out_weightless(&mut grid, selection, note)?;
        let has_amounts = amounts::are_wanted(&grid, self.wanted);
        self.selection.has_amounts = has_amounts;
        let selection = &self.selection;
        let mut labels = if has_amounts {
            None
        } else {
            labels::classes(&grid, selection, needs_labels)?
        };
        self.total_row.observe(&grid, labels.as_ref(), is_last);
        if is_last {
            self.total_row.check(needs_labels, has_amounts, note)?;
        }
        let (mut table, weights) = builder::table(
            &mut grid,
            selection,
            self.wanted,
            self.rules,
            &mut self.conventions,
            &mut self.date_reader,
            note,
        )?;
        if has_amounts {
            // The other columns have now shown the file's decimal mark.
            labels = amounts::read(&grid, selection, &mut self.conventions, needs_labels)?;
        }
        if let Some((named, weights)) = labels.as_mut().zip(weights) {
            let weighted = named.labels.clone().with_weights(weights);
            named.labels = weighted.expect("one weight above 0 a row");
        }
        table.skipped_rows = self.skipped.places(&grid);
        drop(grid);
        if self.wanted.is_training() {
            table.values = narrowed_if_huge(table.values);
        }
        Ok(Dataset {
            features: Features::Table(table),
            labels,
        })
    }
}
