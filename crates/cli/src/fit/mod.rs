mod amounts;
pub mod findings;
mod held_out;
mod options;
pub mod summary;

use std::ops::ControlFlow;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Instant;

use anyhow::Result;
use clap::{Args, ValueEnum};
use ip_data::{Dataset, Roles, Task, Wanted};
use ip_nn::{Device, Progress};
use ip_pipeline::{Backbone, ImageRecipe, ModelChoice, Recipe, ResNet50, SmallCnn, Splitting};
use ip_terminal::failure::Usage;
use ip_terminal::output::{check_output, note};

pub use amounts::stack;
pub use summary::pooling;

use crate::device::DeviceOption;
use crate::encoder::ImageOptions;
use crate::source::Data;
use held_out::HeldOutOptions;
use options::{Kind, Options};

#[derive(Args)]
#[command(allow_negative_numbers = true)]
pub struct Fit {
    /// Where to save the model
    #[arg(short, long, value_name = "MODEL")]
    pub output: PathBuf,

    /// A file's label column, by name, by position from 1, or `last` [default: label]
    #[arg(long, value_name = "COL")]
    label: Option<String>,

    /// What the label holds [default: amounts if it has many different numbers, or else classes]
    #[arg(long, value_enum, ignore_case = true)]
    task: Option<TaskName>,

    /// A column that names each row and is no feature; the model stores it for the rows that it remembers; may be repeated
    #[arg(long, value_name = "COL")]
    id: Vec<String>,

    /// A column of a file to leave out; may be repeated
    #[arg(long, value_name = "COL")]
    ignore: Vec<String>,

    /// A column to keep as numbers, whatever it looks like; may be repeated
    #[arg(long, value_name = "COL")]
    numeric: Vec<String>,

    /// A column to keep as categories, whatever it looks like; may be repeated
    #[arg(long, value_name = "COL")]
    categorical: Vec<String>,

    /// A column to read as free text, whatever it looks like; may be repeated
    #[arg(long, value_name = "COL")]
    text: Vec<String>,

    /// A column that says how much each row counts; 0 leaves a row out
    #[arg(long, value_name = "COL")]
    weight: Option<String>,

    /// The kind of model; auto, cipnn, trees and text also predict amounts [default: auto, or cipnn with --recipe paper or an encoder that learns]
    #[arg(long, value_enum, ignore_case = true)]
    model: Option<Kind>,

    /// The settings to start from; other options change single ones
    #[arg(long, value_enum, default_value_t = RecipeKind::Default, ignore_case = true)]
    recipe: RecipeKind,

    /// The seed of every random choice
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,

    /// The share of usual rows that `is_novel` may flag [default: 0.01]
    #[arg(long, value_name = "SHARE")]
    pub false_alarms: Option<f64>,

    #[command(flatten)]
    pub held_out: HeldOutOptions,

    #[command(flatten)]
    options: Options,

    /// What images pass through first
    #[arg(long, value_enum, default_value_t = Encoder::Mlp, ignore_case = true, help_heading = "Images")]
    pub encoder: Encoder,

    /// Train every layer of ResNet-50; the same command resumes a run that was killed
    #[arg(long, help_heading = "Images")]
    fine_tune: bool,

    /// Keep thumbnails and file names of the training photos in the model, for anyone who has it to see
    #[arg(long, help_heading = "Images")]
    pub thumbnails: bool,

    /// The default, which older command lines spell out
    #[arg(long, hide = true, conflicts_with = "thumbnails")]
    no_thumbnails: bool,

    #[command(flatten)]
    pub images: ImageOptions,

    #[command(flatten)]
    pub device: DeviceOption,

    #[command(flatten)]
    pub data: Data,
}

#[derive(Clone, Copy, ValueEnum)]
enum TaskName {
    /// Classification
    Classes,
    /// Regression
    Amounts,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum RecipeKind {
    /// The most accurate that we know
    Default,
    /// The paper's, exactly
    Paper,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Encoder {
    /// Nothing but the dense layers
    Mlp,
    /// A small convolutional network, for small images
    Cnn,
    /// ResNet-50 with ImageNet's weights: by far the best for photos
    Resnet50,
}

impl Fit {
    /// `weights` are ResNet-50's. A recipe can be checked without them.
    fn encoder(&self, weights: Vec<u8>) -> Result<Option<Arc<dyn Backbone>>> {
        Ok(match self.encoder {
            Encoder::Resnet50 => Some(Arc::new(ResNet50 {
                weights: weights.into(),
                fine_tune: self.fine_tune,
            })),
            _ if self.fine_tune || self.images.weights.is_some() => {
                let hint = match self.images.weights {
                    Some(_) => "; for a column of row weights, give --weight",
                    None => "",
                };
                let problem = format!("--fine-tune and --weights need --encoder resnet50{hint}");
                return Err(Usage(problem).into());
            }
            Encoder::Cnn => Some(Arc::new(SmallCnn)),
            Encoder::Mlp => None,
        })
    }

    pub fn recipe(&self, weights: Vec<u8>, device: Device) -> Result<Recipe> {
        Ok(Recipe {
            model: self
                .model
                .map_or(ModelChoice::Best, |kind| ModelChoice::Named(kind.name())),
            paper: self.recipe == RecipeKind::Paper,
            trains_on_every_row: false,
            seed: Some(self.seed),
            false_alarms: self.false_alarms,
            options: self.options.for_library(),
            images: ImageRecipe {
                thumbnails: self.thumbnails,
                ..self.images.recipe(self.encoder(weights)?)
            },
            device,
        })
    }

    /// None if the labels are to decide.
    fn task(&self, recipe: &Recipe) -> Result<Option<Task>> {
        Ok(match (self.task, recipe.settings_for_amounts()) {
            (Some(TaskName::Classes), _) => Some(Task::Classes),
            (Some(TaskName::Amounts), Ok(_)) => Some(Task::Amounts),
            (Some(TaskName::Amounts), Err(error)) => return Err(error.into()),
            (None, Err(ip_pipeline::Error::WrongTask { .. })) => Some(Task::Classes),
            (None, _) => None,
        })
    }

    /// Reads the training rows, and says how they were read.
    pub fn load(&self, roles: &Roles, offline: bool) -> Result<Dataset> {
        let data = self.data.load(Wanted::All(roles), offline)?;
        if roles.task == Some(Task::Amounts) && data.amounts().is_none() {
            return Err(Usage("--task amounts needs a table in a file".into()).into());
        }
        if self.data.file().is_some() {
            summary::describe_data(&data, self.task.is_some());
        }
        Ok(data)
    }

    pub fn roles(&self) -> Result<Roles> {
        let recipe = self.recipe(Vec::new(), Device::Cpu)?;
        let settings = recipe.settings(false)?;
        let roles = Roles {
            label: self.label.clone(),
            task: self.task(&recipe)?,
            label_optional: !settings.needs_labels(),
            ids: self.id.clone(),
            ignore: self.ignore.clone(),
            numeric: self.numeric.clone(),
            categorical: self.categorical.clone(),
            text: self.text.clone(),
            groups: self.held_out.group.clone(),
            time: self.held_out.time.clone(),
            weight: self.weight.clone(),
        };
        let lists = [
            &roles.ids,
            &roles.ignore,
            &roles.numeric,
            &roles.categorical,
            &roles.text,
            &roles.groups,
        ];
        let names_a_column = roles.label.is_some()
            || roles.time.is_some()
            || roles.weight.is_some()
            || lists.iter().any(|list| !list.is_empty());
        if names_a_column && self.data.file().is_none() {
            let options = "--label, --id, --ignore, --numeric, --categorical, --text, --weight, --group and --time";
            return Err(Usage(format!("{options} apply to files, not to named sets")).into());
        }
        Ok(roles)
    }

    pub fn run(&self, offline: bool) -> Result<()> {
        let roles = self.roles()?;
        let device = self.device.open()?;
        let validation_source = self
            .held_out
            .validation
            .clone()
            .map(|given| self.data.alike(given));
        let inputs = self
            .data
            .files()
            .chain(validation_source.iter().flat_map(Data::files));
        check_output(&self.output, inputs.chain(self.images.weights.clone()))?;
        let data = self.load(&roles, offline)?;
        let validation = match &validation_source {
            Some(source) => Some(source.load(
                Wanted::Known(&Splitting::validation_columns(&data)?),
                offline,
            )?),
            None => None,
        };
        let start = Instant::now();

        let validation_labels = validation.as_ref().and_then(|rows| rows.labels.as_ref());
        let lacks_weights = validation_labels.is_some_and(|named| named.labels.weights().is_none());
        if self.weight.is_some() && lacks_weights {
            note("The validation rows have no column of weights, so they count equally.");
        }
        if self.encoder == Encoder::Mlp && data.features.photos().is_some() {
            note("For photos of real things, --encoder resnet50 is far more accurate.");
        }
        let is_pretrained =
            self.encoder == Encoder::Resnet50 && data.features.image_shape().is_some();
        let weights = if is_pretrained {
            self.images.read_weights(offline)?
        } else {
            Vec::new()
        };
        let recipe = self.recipe(weights, device)?;
        let mut bar = ip_terminal::progress::training("Training");
        let mut last = None;
        let pipeline = recipe.fit_with(
            &data,
            self.held_out.splitting(validation.as_ref()),
            &mut |progress: &Progress| -> ControlFlow<()> {
                last = Some(*progress);
                bar(progress)
            },
        );
        drop(bar);
        let pipeline = pipeline.map_err(|error| match (&error, &validation_source) {
            (ip_pipeline::Error::Validation { .. }, Some(source)) => source.blame(error),
            _ => self.images.blame(error, &self.data),
        })?;
        pipeline.save(&self.output)?;
        pipeline.delete_checkpoint();
        findings::describe(pipeline.description(), data.identifiers());
        summary::describe_unread(&pipeline, &data);
        summary::describe_model(&pipeline);
        if self.held_out.is_declared() && pipeline.description().judged_on().is_none() {
            note("This fit held no rows out, so --group and --time only left their columns out.");
        }
        let details = summary::details(&pipeline, last);
        let name = pipeline.settings().name();
        let rows = data.rows();
        let seconds = start.elapsed().as_secs_f32();
        note(format_args!(
            "Fitted {name} to {rows} rows in {seconds:.1} s{details}. Saved {}.",
            ip_terminal::output::shown(&self.output)
        ));
        Ok(())
    }
}
