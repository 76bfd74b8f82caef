use std::path::PathBuf;

use anyhow::Result;
use clap::Args;

use ip_pipeline::{AutoEncoder, Column, Description, Pipeline, Schema};
use serde_json::Value;

use ip_terminal::output::{print_fields, print_json};

#[derive(Args)]
pub struct Info {
    /// A file written by `indet fit`
    model: PathBuf,

    /// Print JSON
    #[arg(long)]
    json: bool,
}

#[derive(serde::Serialize)]
struct Report<'a> {
    format_version: u64,
    model: &'a str,
    holds_training_data: bool,
    remembered_rows: Option<usize>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    stored_identifiers: Vec<&'a str>,
    chosen: Option<coupled::Parameters>,
    pooling: Option<&'a coupled::Pooling>,
    #[serde(flatten)]
    description: &'a Description,
}

impl Info {
    pub fn run(&self) -> Result<()> {
        let pipeline = Pipeline::open(&self.model)?;
        let description = pipeline.description();
        let remembered_rows = pipeline.model().remembered_rows();
        let model = pipeline.settings().name();
        let holds_training_data = remembered_rows.is_some();
        let chosen = pipeline
            .model()
            .member::<coupled::Model>()
            .map(|field| field.parts().parameters);
        if self.json {
            let report = Report {
                format_version: pipeline.format_version(),
                model,
                holds_training_data,
                remembered_rows,
                stored_identifiers: pipeline.stored_identifiers(),
                chosen,
                pooling: pipeline.model().pool().map(|pool| &pool.pooling),
                description,
            };
            if description.amounts.is_none() {
                return print_json(&report);
            }
            let mut report = serde_json::to_value(report)?;
            report["estimates"] = report["amounts"]["estimates"].clone();
            return print_json(&report);
        }
        let mut fields = vec![
            ("model".into(), model.into()),
            (
                "format version".into(),
                pipeline.format_version().to_string(),
            ),
            (
                "inputs".into(),
                pipeline
                    .encoder()
                    .map_or(inputs(&description.schema), |_| "images of any size".into()),
            ),
            ("label".into(), description.label.escape_debug().to_string()),
            match &description.amounts {
                Some(amounts) => ("amounts from".into(), crate::fit::stack(amounts)),
                None => (
                    "classes".into(),
                    description.classes.join(", ").escape_debug().to_string(),
                ),
            },
            (
                "training rows".into(),
                description.training_rows.to_string(),
            ),
        ];
        if !description.identifiers.is_empty() {
            let names = description.identifiers.join(", ");
            fields.push(("identifiers".into(), names.escape_debug().to_string()));
        }
        if let Some(encoder) = pipeline.encoder() {
            let described = encoder.describe();
            let name = described["architecture"].as_str().unwrap_or_default();
            let training = match (name, description.frozen) {
                ("cnn", _) => "",
                (_, true) => ", frozen",
                (_, false) => ", fine-tuned",
            };
            let ip_data::ImageShape { height, width, .. } = encoder.shape();
            fields.push((
                "encoder".into(),
                format!("{name}{training}, at {width} x {height} pixels"),
            ));
        }
        fields.extend(
            description
                .pixel_scale
                .map(|scale| ("pixels".into(), scale.to_string())),
        );
        add_settings("", &description.settings, &mut fields);
        fields.extend(chosen.map(|chosen| ("chosen".into(), chosen.to_string())));
        fields.extend(crate::fit::pooling(&pipeline).map(|pooling| ("pooling".into(), pooling)));
        if let Some(blend) = &description.blend {
            fields.push((
                "weight of class frequencies".into(),
                format!("{:.4}", 1.0 - blend.trust),
            ));
        }
        fields.push((
            "novel above".into(),
            description
                .novelty_threshold
                .map_or("no threshold".into(), |threshold| format!("{threshold:.4}")),
        ));
        if description
            .schema
            .columns()
            .iter()
            .any(|column| column.categories.is_some())
        {
            fields.push(("categories".into(), names_stored(&pipeline).into()));
        }
        if !description.schema.text_columns().is_empty() {
            let names = description.schema.text_columns().join(", ");
            let stored = "no words are stored, only hashes of those in several rows";
            fields.push(("text".into(), format!("{}; {stored}", names.escape_debug())));
        }
        if let Some(rows) = remembered_rows {
            let has_images = pipeline
                .model()
                .member::<AutoEncoder>()
                .is_some_and(|member| member.images.is_some());
            let images = if has_images { "images, " } else { "" };
            let album = if pipeline.album().is_some() {
                "thumbnails, any file names, "
            } else {
                ""
            };
            let stored = pipeline.stored_identifiers().join(", ");
            let ids = if stored.is_empty() {
                String::new()
            } else {
                format!("identifiers ({}), ", stored.escape_debug())
            };
            let warning = format!(
                "holds training data: the {ids}{images}{album}encodings, labels and row numbers of {rows} rows"
            );
            fields.push(("privacy".into(), warning));
        }
        print_fields(&fields)
    }
}

fn inputs(schema: &Schema) -> String {
    match (schema.columns(), schema.text_columns()) {
        (_, []) => schema.to_string(),
        ([], _) => "a table of text".into(),
        _ => format!("{schema}, and text"),
    }
}

fn names_stored(pipeline: &Pipeline) -> &'static str {
    let columns = pipeline.description().schema.columns();
    let hides_names =
        |column: &Column| column.rare_categories.is_some() || column.unseen_share.is_some();
    if columns.iter().any(hides_names) {
        "common ones' names are stored, and --json lists them; rare ones are hashed or left out"
    } else {
        "their names are stored; --json lists them"
    }
}

fn add_settings(name: &str, value: &Value, fields: &mut Vec<(String, String)>) {
    let text = match value {
        Value::Object(settings) => {
            for (inner, value) in settings.iter().filter(|(inner, _)| *inner != "model") {
                add_settings(
                    format!("{} {inner}", name.trim_end_matches("schedule").trim_end()).trim(),
                    value,
                    fields,
                );
            }
            return;
        }
        Value::Array(values) if values.is_empty() && name == "split" => "automatic".into(),
        Value::Array(values) if values.is_empty() => "none".into(),
        Value::Array(values) => Vec::from_iter(values.iter().map(Value::to_string)).join(","),
        Value::String(text) => text.clone(),
        Value::Null => "automatic".into(),
        other => other.to_string(),
    };
    fields.push((name.replace('_', " "), text));
}
