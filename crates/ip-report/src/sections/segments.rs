//! The kinds of row that the model does worst on.

use ip_data::Features;
use ip_pipeline::{Cell, Segment, weakest_segments};
use ip_plot::{Content, Page};

use crate::error::Error;
use crate::facts::{Facts, Labelled};
use crate::wording::{self, count, percent};

pub(super) const LISTED_SEGMENTS: usize = 8;

pub(super) const DEFINITION: &str =
    "A segment is the rows with one category, a range of numbers, or a gap in one column.";

pub(super) fn name(column: &str, low: &Cell, high: &Cell) -> String {
    let first = format!("{column}: {}", wording::cell(low));
    if low == high {
        first
    } else {
        format!("{first} to {}", wording::cell(high))
    }
}

pub(crate) fn write(page: &mut Page, facts: &Facts, labelled: &Labelled) -> Result<(), Error> {
    let Features::Table(table) = &facts.data.features else {
        return Ok(());
    };
    let table = table.select(&labelled.rows);
    let segments = weakest_segments(
        &table,
        &labelled.predicted,
        &labelled.truth,
        LISTED_SEGMENTS,
    )?;
    page.heading("Weakest segments");
    if segments.is_empty() {
        page.paragraph(&format!(
            "{DEFINITION} None has a clearly higher log loss than all rows together."
        ));
        return Ok(());
    }
    page.paragraph(&format!(
        "{DEFINITION} These have a clearly higher log loss than all rows together, where the model is right for {}. \
         If it is right about as often as it expects, the rows are hard and it says so. If it expects much more, it is too sure of them.",
        percent(labelled.summary.accuracy)
    ));
    let line = |segment: &Segment| {
        let loss = segment.summary.log_loss;
        let cells = [
            name(&segment.column, &segment.low, &segment.high),
            count(segment.summary.rows),
            percent(segment.summary.accuracy),
            percent(segment.expected_accuracy),
            loss.map_or("infinite".into(), |loss| format!("{loss:.2}")),
        ];
        cells.map(Content::text).into()
    };
    let columns = ["Segment", "Rows", "Right", "Expected", "Log loss"];
    page.table(&columns, segments.iter().map(line));
    Ok(())
}
