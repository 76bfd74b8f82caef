//! What `fit` says about the data and the model.

use indet::output::{note, percent};
use ip_data::{Dataset, Features, Table, quoted, some_of};
use ip_pipeline::{Model, Pipeline, Weighing};

const MOST_NAMES: usize = 40;

/// How each column was read.
pub fn describe_data(data: &Dataset) {
    match &data.features {
        Features::Images(shape, _) | Features::ScaledImages(shape, ..) => {
            note(format_args!("Read {} {shape}.", data.rows()))
        }
        Features::Photos(photos) => {
            note(format_args!("Read {} photos, typically {}.", data.rows(), photos.usual))
        }
        Features::Table(table) => describe_table(table),
    }
    if let Some(named) = &data.labels {
        let groups = named.labels.rows_by_class();
        let classes = named
            .classes
            .iter()
            .zip(&groups)
            .map(|(class, rows)| format!("{} {}", quoted(class), rows.len()));
        note(format_args!(
            "  label {}, with the rows of each class: {}",
            quoted(&named.column),
            some_of(classes, MOST_NAMES)
        ));
        if data.rows() >= 50 && 2 * groups.len() > data.rows() {
            note("Most classes have a single row. Is this the label? indet predicts classes, not amounts.");
        }
    }
}

fn describe_table(table: &Table) {
    note(format_args!("Read {} rows.", table.values.nrows()));
    let gaps = table.missing_counts();
    let describe = |place: usize| {
        let kinds = table.categories.get(&place).map(|names| format!("{} kinds", names.len()));
        let details = Vec::from_iter(
            kinds.into_iter().chain((gaps[place] > 0).then(|| format!("{} missing", gaps[place]))),
        );
        quoted(&table.names[place])
            + &if details.is_empty() { String::new() } else { format!(" ({})", details.join(", ")) }
    };
    for (kind, categorical) in [("numbers", false), ("categories", true)] {
        let names = some_of(
            (0..gaps.len()).filter(|place| table.categories.contains_key(place) == categorical).map(describe),
            MOST_NAMES,
        );
        if !names.is_empty() {
            note(format_args!("  {kind}: {names}"));
        }
    }
}

/// What held-out rows showed.
pub fn describe_model(pipeline: &Pipeline) {
    let estimates = &pipeline.description().estimates;
    if let Some(first) = estimates.first() {
        note(format_args!("On {} held-out rows that no setting was tuned on:", first.summary.rows));
        note("  model    accuracy  probability accuracy  calibration error");
    }
    for estimate in estimates {
        let [accuracy, probability, error] =
            [estimate.summary.accuracy, estimate.summary.probability_accuracy, estimate.summary.ece]
                .map(percent);
        note(format_args!("  {:7}  {accuracy:>8}  {probability:>20}  {error:>17}", estimate.model));
    }
    if let Model::Auto(auto) = pipeline.model() {
        note(match auto.networks.len() {
            0 => "There are too few rows to hold any out, so the model is the coupled field alone.".into(),
            count => format!("The model is {}.", pooling(&auto.weighing, count)),
        });
    }
}

/// How `auto` combines its parts, in words.
pub fn pooling(weighing: &Weighing, networks: usize) -> String {
    let networks = if networks == 1 { "a CIPNN".into() } else { format!("the mean of {networks} CIPNNs") };
    match weighing.pooling.weight {
        1.0 => "the coupled field alone".into(),
        0.0 => format!("{networks} alone"),
        weight => format!(
            "a coupled product (kappa {:.2}) of the field, at weight {weight:.2}, and {networks}",
            weighing.pooling.kappa
        ),
    }
}
