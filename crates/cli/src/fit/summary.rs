//! What `fit` says about the data and the model.

use ip_data::{Dataset, DateColumn, Features, NamedLabels, Table, quoted, some_of};
use ip_nn::Progress;
use ip_pipeline::{Estimate, Pipeline, Verdict};
use ip_terminal::output::{note, percent};

use super::amounts;

const MOST_NAMES: usize = 40;

/// Fewer numbers than this are hardly meant as amounts.
const LEAST_AMOUNT_VALUES: usize = 5;

/// A blend with less trust than this is worth a word.
const NOTABLE_TRUST: f64 = 0.9;

/// How each column was read.
pub fn describe_data(data: &Dataset, is_task_given: bool) {
    match &data.features {
        Features::Images(shape, _) | Features::ScaledImages(shape, ..) => {
            note(format_args!("Read {} {shape}.", data.rows()))
        }
        Features::Photos(photos) => note(format_args!(
            "Read {} photos, typically {}.",
            data.rows(),
            photos.usual
        )),
        Features::Table(table) => describe_table(table),
    }
    let Some(named) = &data.labels else {
        return;
    };
    match named.labels.amounts() {
        Some(values) => amounts::describe_label(&named.column, values),
        None => describe_classes(named),
    }
    if let Features::Table(table) = &data.features
        && let Some(column) = &table.weight_column
    {
        note(format_args!(
            "  weights {}, with an effective sample size of {:.0} rows",
            quoted(column),
            named.labels.effective_rows()
        ));
    }
    let is_number = |class: &String| class.parse::<f64>().is_ok();
    let classes = named.classes.len();
    if data.rows() >= 50 && 2 * classes > data.rows() {
        note("Most classes have a single row. Is this the label?");
    }
    if is_task_given || !matches!(data.features, Features::Table(_)) {
        return;
    }
    if data.amounts().is_some() {
        note(
            "The label has many different numbers, so they are amounts. --task classes overrules that.",
        );
    } else if classes >= LEAST_AMOUNT_VALUES && named.classes.iter().all(is_number) {
        note("The label's numbers are taken as classes. For regression, give --task amounts.");
    }
}

fn describe_classes(named: &NamedLabels) {
    let classes = named.classes.iter().zip(named.labels.class_rows());
    let classes = classes.map(|(class, rows)| format!("{} {rows}", quoted(class)));
    note(format_args!(
        "  label {}, with the rows of each class: {}",
        quoted(&named.column),
        some_of(classes, MOST_NAMES)
    ));
}

fn describe_table(table: &Table) {
    note(format_args!("Read {} rows.", table.values.nrows()));
    let gaps = table.missing_counts();
    let describe = |place: usize| {
        let kinds = table
            .categories
            .get(&place)
            .map(|names| format!("{} kinds", names.len()));
        let details = Vec::from_iter(
            kinds
                .into_iter()
                .chain((gaps[place] > 0).then(|| format!("{} missing", gaps[place]))),
        );
        quoted(&table.names[place])
            + &if details.is_empty() {
                String::new()
            } else {
                format!(" ({})", details.join(", "))
            }
    };
    for (kind, categorical) in [("numbers", false), ("categories", true)] {
        let names = some_of(
            (0..gaps.len())
                .filter(|place| !table.date_parts.contains_key(place))
                .filter(|place| table.categories.contains_key(place) == categorical)
                .map(describe),
            MOST_NAMES,
        );
        if !names.is_empty() {
            note(format_args!("  {kind}: {names}"));
        }
    }
    if !table.dates.is_empty() {
        let with_order = |date: &DateColumn| match date.spelling {
            Some(spelling) => format!("{} ({})", quoted(&date.name), spelling.order),
            None => quoted(&date.name).to_string(),
        };
        let names = some_of(table.dates.iter().map(with_order), MOST_NAMES);
        note(format_args!("  dates: {names}"));
    }
    if !table.text_columns.is_empty() {
        let names = table.text_columns.iter().map(|column| quoted(&column.name));
        note(format_args!("  text: {}", some_of(names, MOST_NAMES)));
    }
    if !table.identifiers.is_empty() {
        let names = table.identifiers.iter().map(|column| quoted(&column.name));
        let names = some_of(names, MOST_NAMES);
        note(format_args!(
            "  identifiers, which `predict` copies: {names}"
        ));
    }
}

/// Names the columns that the chosen kind of model cannot read.
pub fn describe_unread(pipeline: &Pipeline, data: &Dataset) {
    let Features::Table(table) = &data.features else {
        return;
    };
    let settings = pipeline.settings();
    let model = settings.name();
    if !settings.reads_texts() && !table.text_columns.is_empty() {
        let names = table.text_columns.iter().map(|column| quoted(&column.name));
        let names = some_of(names, MOST_NAMES);
        note(format_args!(
            "The model {model} cannot read the words of {names}. The default model can."
        ));
    }
    if !settings.reads_columns() && !table.names.is_empty() {
        note(format_args!(
            "The model {model} reads only text. The default model also reads numbers and categories."
        ));
    }
}

/// What held-out rows showed.
pub fn describe_model(pipeline: &Pipeline) {
    let description = pipeline.description();
    if let Some(described) = &description.amounts {
        return amounts::describe_model(described);
    }
    if description.classes.len() == 1 {
        if pipeline.settings().needs_labels() {
            let class = quoted(&description.classes[0]);
            note(format_args!(
                "There is only one class, so the model predicts {class} for every row."
            ));
        }
        return;
    }
    if let Some(verdict) = &description.findings.verdict {
        describe_estimates(&description.estimates, verdict);
    }
    if let Some(pooling) = pooling(pipeline) {
        if pipeline.model().members().len() == 1 {
            note(format_args!(
                "There are too few rows to hold any out, so the model is {pooling}."
            ));
        } else {
            note(format_args!("The model is {pooling}."));
        }
    }
    if let Some(blend) = description
        .blend
        .as_ref()
        .filter(|blend| blend.trust < NOTABLE_TRUST)
    {
        note(format_args!(
            "The rows support only so much confidence: {} of each prediction is the class frequencies.",
            percent(1.0 - blend.trust)
        ));
    }
}

fn describe_estimates(estimates: &[Estimate], verdict: &Verdict) {
    let rows = verdict.judged_on;
    let tuning = if verdict.is_tuned {
        "that also tuned the model"
    } else {
        "that no setting was tuned on"
    };
    note(format_args!(
        "On {} {rows} {tuning}, with 95% intervals:",
        verdict.baseline.summary.rows
    ));
    let line = |[model, accuracy, probability, error]: [&str; 4]| {
        note(format_args!(
            "  {model:17}  {accuracy:>23}  {probability:>23}  {error:>17}"
        ));
    };
    line([
        "model",
        "accuracy",
        "probability accuracy",
        "calibration error",
    ]);
    for Estimate {
        model,
        summary,
        intervals,
    } in estimates.iter().chain([&verdict.baseline])
    {
        let accuracy = with_interval(
            summary.accuracy,
            intervals.map(|intervals| intervals.accuracy),
        );
        let probability = with_interval(
            summary.probability_accuracy,
            intervals.map(|intervals| intervals.probability_accuracy),
        );
        line([model, &accuracy, &probability, &percent(summary.ece)]);
    }
    if !verdict.beats_baseline {
        note(
            "On these rows the model is no better than predicting the class frequencies, beyond chance.",
        );
    }
}

fn with_interval(value: f64, interval: Option<[f64; 2]>) -> String {
    match interval {
        Some([low, high]) => format!(
            "{} ({:.1} to {:.1})",
            percent(value),
            100.0 * low,
            100.0 * high
        ),
        None => percent(value),
    }
}

/// How an ensemble combines its members, in words.
pub fn pooling(pipeline: &Pipeline) -> Option<String> {
    let pooling = &pipeline.model().pool()?.pooling;
    let kinds = pipeline
        .settings()
        .members()
        .iter()
        .map(|config| config.kind());
    let mut parts = Vec::new();
    for ((kind, member), &weight) in kinds.zip(pipeline.model().members()).zip(&pooling.weights) {
        if weight > 0.0 {
            parts.push((member_in_words(kind, member.memories().len()), weight));
        }
    }
    if let [(only, _)] = &parts[..] {
        return Some(format!("{only} alone"));
    }
    let parts = Vec::from_iter(
        parts
            .iter()
            .map(|(name, weight)| format!("{name} ({weight:.2})")),
    );
    let listed = match &parts[..] {
        [earlier @ .., last] if !earlier.is_empty() => format!("{} and {last}", earlier.join(", ")),
        _ => parts.concat(),
    };
    Some(format!(
        "a coupled product, at kappa {:.2}, of {listed}",
        pooling.kappa
    ))
}

fn member_in_words(kind: &str, networks: usize) -> String {
    match (kind, networks) {
        ("coupled", _) => "the coupled field".into(),
        ("trees", _) => "boosted trees".into(),
        ("text", _) => "a linear model of the text".into(),
        ("cipnn", 1) => "a CIPNN".into(),
        ("cipnn", _) => format!("the mean of {networks} CIPNNs"),
        _ => kind.into(),
    }
}

/// What a model of one member chose, or how its training ended.
pub fn details(pipeline: &Pipeline, last: Option<Progress>) -> String {
    let has_no_epochs = pipeline.predicts_amounts() || pipeline.settings().name() == "text";
    if pipeline.model().pool().is_some() || has_no_epochs {
        return String::new();
    }
    if let Some(field) = pipeline.model().member::<coupled::Model>() {
        return format!(" ({})", field.parts().parameters);
    }
    if pipeline.settings().name() == "trees" {
        return last
            .map(|last| format!(" ({} rounds)", last.step))
            .unwrap_or_default();
    }
    last.map(|last| format!(" ({} epochs, final loss {:.4})", last.epoch, last.loss))
        .unwrap_or_default()
}
