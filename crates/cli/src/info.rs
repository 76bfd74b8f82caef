use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use ip_nn::{Architecture, Layout};
use ip_pipeline::{Description, Model, Pipeline};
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
    chosen: Option<coupled::Parameters>,
    pooling: Option<coupled::Pooling>,
    #[serde(flatten)]
    description: &'a Description,
}

impl Info {
    pub fn run(&self) -> Result<()> {
        let pipeline = Pipeline::open(&self.model)?;
        let description = pipeline.description();
        let remembered_rows = pipeline.model().remembered_rows();
        let model = description.settings.name();
        let holds_training_data = remembered_rows.is_some();
        let chosen = pipeline
            .model()
            .field()
            .map(|field| field.parts().parameters);
        let auto = if let Model::Auto(auto) = pipeline.model() {
            Some(auto)
        } else {
            None
        };
        if self.json {
            return print_json(&Report {
                format_version: pipeline.format_version(),
                model,
                holds_training_data,
                remembered_rows,
                chosen,
                pooling: auto.map(|auto| auto.weighing.pooling),
                description,
            });
        }
        let mut fields = vec![
            ("model".into(), model.into()),
            (
                "format version".into(),
                pipeline.format_version().to_string(),
            ),
            (
                "inputs".into(),
                description
                    .trunk
                    .map_or(description.schema.to_string(), |_| {
                        "images of any size".into()
                    }),
            ),
            ("label".into(), description.label.escape_debug().to_string()),
            (
                "classes".into(),
                description.classes.join(", ").escape_debug().to_string(),
            ),
            (
                "training rows".into(),
                description.training_rows.to_string(),
            ),
        ];
        if let Some(Layout {
            architecture,
            height,
            width,
            ..
        }) = description.trunk
        {
            let name = match (architecture, description.frozen) {
                (Architecture::Cnn, _) => "cnn",
                (_, true) => "resnet50, frozen",
                (_, false) => "resnet50, fine-tuned",
            };
            fields.push((
                "encoder".into(),
                format!("{name}, at {width} x {height} pixels"),
            ));
        }
        fields.extend(
            description
                .pixel_scale
                .map(|scale| ("pixels".into(), scale.to_string())),
        );
        // Through text, so that single-precision settings keep their short form.
        add_settings(
            "",
            &serde_json::from_str(&serde_json::to_string(&description.settings)?)?,
            &mut fields,
        );
        fields.extend(chosen.map(|chosen| ("chosen".into(), chosen.to_string())));
        fields.extend(auto.map(|auto| {
            (
                "pooling".into(),
                crate::fit::pooling(&auto.weighing, auto.networks.len()),
            )
        }));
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
            fields.push((
                "categories".into(),
                "their names are stored; --json lists them".into(),
            ));
        }
        if let Some(rows) = remembered_rows {
            let has_images = matches!(
                pipeline.model(),
                Model::Cipae {
                    images: Some(_),
                    ..
                }
            );
            let images = if has_images { "images, " } else { "" };
            let album = if pipeline.album().is_some() {
                "thumbnails, any file names, "
            } else {
                ""
            };
            let warning = format!(
                "holds training data: the {images}{album}encodings, labels and row numbers of {rows} rows"
            );
            fields.push(("privacy".into(), warning));
        }
        print_fields(&fields)
    }
}

fn add_settings(name: &str, value: &Value, fields: &mut Vec<(String, String)>) {
    let text = match value {
        Value::Object(settings) => {
            for (inner, value) in settings.iter().filter(|(inner, _)| *inner != "model") {
                add_settings(
                    format!("{} {inner}", name.trim_end_matches("schedule")).trim(),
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
