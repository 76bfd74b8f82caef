//! How the rows differ from the training rows.

use ip_pipeline::drift::{ColumnDrift, Report};
use ip_plot::{Content, Page};

use crate::facts::Facts;
use crate::wording::{count, named};

const LISTED_COLUMNS: usize = 30;

pub(crate) fn write(page: &mut Page, facts: &Facts) {
    let drift = &facts.drift;
    page.heading("Drift");
    page.paragraph(
        "Something has drifted if it differs from the training rows by more than chance, and by enough to matter. \
         The population stability index, or PSI, measures a move: under 0.1 is small, and over 0.25 is large.",
    );
    if !drift.has_profile {
        page.paragraph("This model is too old to know its columns' distributions, so only gaps and new categories are checked.");
    }
    if !drift.columns.is_empty() {
        write_columns(page, drift);
    }
    let predictions = drift.predictions.iter().map(ToString::to_string);
    for line in predictions.chain(drift.novelty.iter().map(ToString::to_string)) {
        page.paragraph_with_code(&format!("{line}."));
    }
}

fn write_columns(page: &mut Page, drift: &Report) {
    let drifted = drift.drifted_columns();
    if drifted.is_empty() {
        let sizes = drift
            .columns
            .iter()
            .filter_map(|column| Some((column.psi?, &column.column)));
        let largest = sizes.max_by(|first, second| first.0.total_cmp(&second.0));
        let largest = largest.map_or_default(|(psi, name)| {
            format!(" The largest PSI is {psi:.2}, in {}.", named(name))
        });
        return page.paragraph(&format!("No column has drifted.{largest}"));
    }
    page.paragraph(&format!(
        "Columns that have drifted: {} of {}. An arrow leads from the training rows to these.",
        count(drifted.len()),
        count(drift.columns.len())
    ));
    let line = |column: &ColumnDrift| {
        let changes = Vec::from_iter(column.changes.iter().map(ToString::to_string));
        vec![
            Content::text(&column.column),
            Content::text(column.psi.map_or_default(|psi| format!("{psi:.2}"))),
            Content::WithCode(changes.join("\n")),
        ]
    };
    page.table(
        &["Column", "PSI", "What has changed"],
        drifted.into_iter().take(LISTED_COLUMNS).map(line),
    );
}
