use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use clap::Args;
use ip_data::Dataset;
use ip_eval::Outcomes;
use ip_pipeline::{Explanation, Pipeline, Schema, TrainingRow};
use ip_plot::{Axis, Chart, Content, Marker, Page, Series};
use ip_prob::{Labels, Predictions};
use ip_terminal::output::{note, percent, write_to};

use crate::pictures::{self, Gallery, TrainingOption};
use crate::scores::Scores;
use crate::source::{Data, SavedModel};

/// Rows in each list, and reasons for each row.
const LISTED_ROWS: usize = 10;
const REASONS: usize = 4;

/// The most rows in the latent map, and its width and height in pixels.
const MAP_POINTS: usize = 5000;
const MAP_SIZE: (u32, u32) = (640, 480);

/// With more classes, the commonest confusions are listed in place of the matrix.
const MATRIX_CLASSES: usize = 30;
const LISTED_CONFUSIONS: usize = 20;

#[derive(Args)]
pub struct Report {
    #[command(flatten)]
    model: SavedModel,

    #[command(flatten)]
    data: Data,

    #[command(flatten)]
    training: TrainingOption,

    /// Where to write the page
    #[arg(short, long, value_name = "REPORT.html")]
    output: PathBuf,
}

struct Writer<'a> {
    page: Page,
    pipeline: &'a Pipeline,
    data: &'a Dataset,
    predicted: &'a Predictions,
    gallery: Option<Gallery<'a>>,
}

impl Report {
    pub fn run(&self, offline: bool) -> Result<()> {
        self.model.check_output(&self.output, &self.data)?;
        self.training.check_output(&self.output)?;
        let pipeline = self.model.open()?;
        let gallery = self.training.open(&pipeline, offline)?;
        let data = self.data.load_for(&pipeline, false, offline)?;
        ensure!(data.rows() > 0, "{}: there are no rows", self.data);
        if gallery.is_none()
            && pictures::remembers_images(&pipeline)
            && data.features.photos().is_some()
        {
            note("To show the training photos too, give --training their folder.");
        }
        let predicted = pipeline
            .predict(&data.features)
            .map_err(|error| self.data.blame(error))?;
        // Names alone: the page is for sharing, and a path may say more than its owner wants.
        let model = file_name(&self.model.path);
        let file = file_name(Path::new(&self.data.to_string()));
        let mut writer = Writer {
            page: Page::new(&format!("{model} on {file}")),
            pipeline: &pipeline,
            data: &data,
            predicted: &predicted,
            gallery,
        };
        writer.write()?;
        write_to(Some(&self.output), |out| {
            Ok(out.write_all(writer.page.html().as_bytes())?)
        })
    }
}

fn file_name(path: &Path) -> String {
    let name = path.file_name().unwrap_or_default();
    name.to_string_lossy().into_owned()
}

fn text(text: impl Into<String>) -> Content {
    Content::Text(text.into())
}

/// As many rows as a list holds, in rising order of `key`. The others are never sorted.
fn lowest(mut rows: Vec<usize>, key: impl Fn(usize) -> f64) -> Vec<usize> {
    let order = |a: &usize, b: &usize| key(*a).total_cmp(&key(*b)).then(a.cmp(b));
    if rows.len() > LISTED_ROWS {
        rows.select_nth_unstable_by(LISTED_ROWS, order);
        rows.truncate(LISTED_ROWS);
    }
    rows.sort_by(order);
    rows
}

impl<'a> Writer<'a> {
    fn write(&mut self) -> Result<()> {
        let description = self.pipeline.description();
        let labelled =
            Vec::from_iter((0..self.data.rows()).filter(|&row| self.label(row).is_some()));
        self.page.paragraph(&format!(
            "The model ({}) was fitted on {} rows. Here it predicts {} for {} rows, of which {} have a label. Rows count from 1.",
            self.pipeline.settings().name(), description.training_rows, description.label, self.data.rows(), labelled.len()
        ));
        if labelled.is_empty() {
            self.map()?;
        } else {
            let truth = self.pipeline.truth(self.data)?.select(&labelled);
            let predicted = self.predicted.log_probabilities.select(&labelled);
            let outcomes = Outcomes::new(&predicted, &truth)?;
            self.quality(&outcomes)?;
            self.confusions(&labelled, &truth, &outcomes);
            self.map()?;
            self.mistakes(&labelled, &truth, &outcomes)?;
        }
        self.strangest()
    }

    /// `truth` and `outcomes` are those of the `labelled` rows.
    fn mistakes(&mut self, labelled: &[usize], truth: &Labels, outcomes: &Outcomes) -> Result<()> {
        let predicted = &self.predicted.log_probabilities;
        let is_wrong = |&place: &usize| {
            predicted.top_class(labelled[place]) != truth.indices()[place] as usize
        };
        let wrong = Vec::from_iter((0..labelled.len()).filter(is_wrong));
        self.page.heading("Worst mistakes");
        self.page.paragraph(&format!(
            "Wrong predictions: {}. These gave their label the least probability.",
            wrong.len()
        ));
        let log_true = outcomes.true_log_probabilities();
        let worst = lowest(wrong, |place| log_true[place]);
        self.list(worst.into_iter().map(|place| labelled[place]))
    }

    /// A row's label, if it has one. A spelling of a missing value counts if it is a model's class.
    fn label(&self, row: usize) -> Option<&'a str> {
        let named = self.data.labels.as_ref()?;
        let label = &named.classes[named.labels.indices()[row] as usize];
        let classes = &self.pipeline.description().classes;
        let is_present = !ip_data::is_missing(label) || classes.contains(label);
        is_present.then_some(label)
    }

    fn quality(&mut self, outcomes: &Outcomes) -> Result<()> {
        self.page.heading("Scores");
        let scores = Scores::new(outcomes, &[])?.fields();
        let rows = scores
            .into_iter()
            .map(|(name, value)| vec![text(name), text(value)]);
        self.page.table(&["Score", "Value"], rows);
        self.page.heading("Risk Profile and reliability");
        self.page.paragraph(
            "The Risk Profile averages the probability given to the true class. Its left side dwells on the worst rows, so an \
             overconfident model falls steeply there. On the reliability curve, points below the diagonal are overconfident.",
        );
        let models = [("This model", outcomes.clone())];
        self.page
            .figure(&ip_plot::risk_profile("Risk Profile", &models).draw()?);
        self.page
            .figure(&ip_plot::reliability("Reliability curve", &models).draw()?);
        Ok(())
    }

    fn confusions(&mut self, labelled: &[usize], truth: &Labels, outcomes: &Outcomes) {
        let classes = &self.pipeline.description().classes;
        let counts = outcomes.confusions();
        let groups = truth.rows_by_class();
        let names = Vec::from_iter(groups.iter().map(|places| {
            places
                .first()
                .and_then(|&place| self.label(labelled[place]))
        }));
        self.page.heading("Confusion matrix");
        if groups.len() > MATRIX_CLASSES {
            let mut pairs = Vec::from_iter(
                counts
                    .iter()
                    .filter(|((truth, predicted), _)| truth != predicted),
            );
            pairs.sort_by_key(|(_, count)| std::cmp::Reverse(**count));
            self.page.paragraph("There are too many classes for the whole matrix. These are its largest cells off the diagonal.");
            let row = |(&(truth, predicted), count): (&(usize, usize), &usize)| {
                vec![
                    text(names[truth].unwrap_or_default()),
                    text(&classes[predicted]),
                    text(count.to_string()),
                ]
            };
            return self.page.table(
                &["Label", "Predicted", "Rows"],
                pairs.into_iter().take(LISTED_CONFUSIONS).map(row),
            );
        }
        let row = |(truth, name): (usize, &Option<&str>)| {
            let mut cells = vec![text((*name)?)];
            for predicted in 0..classes.len() {
                let count = counts.get(&(truth, predicted)).copied().unwrap_or(0);
                let share = count as f64 / groups[truth].len() as f64;
                cells.push(Content::Shaded(count.to_string(), share.sqrt()));
            }
            Some(cells)
        };
        let mut columns = vec!["Label \\ predicted"];
        columns.extend(classes.iter().map(String::as_str));
        self.page
            .table(&columns, names.iter().enumerate().filter_map(row));
    }

    fn map(&mut self) -> Result<()> {
        let rows =
            Vec::from_iter((0..self.data.rows()).step_by(self.data.rows().div_ceil(MAP_POINTS)));
        let map = self.pipeline.map(&self.data.features.select(&rows))?;
        let has_labels = rows.iter().any(|&row| self.label(row).is_some());
        let labels = self.data.labels.as_ref().filter(|_| has_labels);
        let by = if has_labels { "label" } else { "prediction" };
        let names = match labels {
            Some(named) => &named.classes,
            None => &self.pipeline.description().classes,
        };
        let class_of = |&row: &usize| match labels {
            Some(named) => named.labels.indices()[row] as usize,
            None => self.predicted.log_probabilities.top_class(row),
        };
        let classes = Vec::from_iter(rows.iter().map(class_of));
        let axis =
            |label, index: usize| Axis::around(label, map.points.iter().map(|point| point[index]));
        let mut chart = Chart::new(
            "Latent map",
            axis("First principal component", 0),
            axis("Second principal component", 1),
        );
        let legend = names.iter().take(MATRIX_CLASSES).zip(0..);
        chart.series.extend(
            legend.map(|(name, class)| Series::points(name, class, Marker::Circle, Vec::new())),
        );
        self.page.heading("Latent map");
        self.page.paragraph(&format!(
            "{} rows, coloured by {by}, in the plane where {} vary most.",
            rows.len(),
            map.space
        ));
        let points = Vec::from_iter(map.points.into_iter().zip(classes));
        let figure = ip_plot::scatter(&chart, &points, names, MAP_SIZE)?;
        self.page.figure(&figure);
        Ok(())
    }

    fn strangest(&mut self) -> Result<()> {
        let novelty = &self.predicted.novelty;
        let rows = lowest(Vec::from_iter(0..self.data.rows()), |row| -novelty[row]);
        self.page.heading("Strangest rows");
        let summary = match self.pipeline.description().novelty_threshold {
            Some(threshold) => format!(
                "Rows that count as novel, with a novelty above {threshold:.2}: {}.",
                novelty.iter().filter(|&&one| one > threshold).count()
            ),
            None => "The model has no threshold of novelty, so these are only the highest.".into(),
        };
        self.page.paragraph(&summary);
        self.list(rows.into_iter())
    }

    /// Rows, each with its explanation.
    fn list(&mut self, rows: impl Iterator<Item = usize>) -> Result<()> {
        let rows = rows
            .map(|row| self.cells(row))
            .collect::<Result<Vec<_>>>()?;
        if let Some(first) = rows.first() {
            self.page.table(
                &Vec::from_iter(first.iter().map(|(name, _)| *name)),
                rows.iter()
                    .map(|row| row.iter().map(|(_, cell)| cell.clone()).collect()),
            );
        }
        Ok(())
    }

    fn cells(&self, row: usize) -> Result<Vec<(&'static str, Content)>> {
        let Explanation {
            prediction,
            runner_up,
            mut training_rows,
            features,
        } = self.pipeline.explain(&self.data.features, row, REASONS)?;
        let training_photos = self
            .gallery
            .as_ref()
            .map(|gallery| gallery.look_up(&mut training_rows))
            .transpose()?;
        let predicted = &self.predicted.log_probabilities;
        let mut cells = vec![("Row", text((self.data.record_of(row) + 1).to_string()))];
        if let Some(photos) = self.data.features.photos() {
            cells.push(("File", text(photos.name(row))));
        }
        if let Schema::Images(shape) = self.pipeline.description().schema {
            let image = pictures::strip(&self.data.features.pixels(&[row], shape)?, shape)?;
            cells.push(("Image", Content::Picture(image, format!("Row {}", row + 1))));
        }
        if self.data.labels.is_some() {
            cells.push(("Label", text(self.label(row).unwrap_or_default())));
        }
        let probability = percent(predicted.view()[[row, predicted.top_class(row)]].exp());
        cells.push(("Predicted", text(format!("{prediction}\n{probability}"))));
        let novelty = self.predicted.novelty[row];
        cells.push(("Novelty", text(format!("{novelty:.2}"))));
        if !training_rows.is_empty() {
            let line = |one: &TrainingRow| {
                let name = one
                    .file
                    .clone()
                    .unwrap_or_else(|| format!("row {}", one.row));
                format!("{} {name}: {}", percent(one.weight), one.label)
            };
            cells.push((
                "Heaviest training rows",
                text(Vec::from_iter(training_rows.iter().map(line)).join("\n")),
            ));
        }
        if let Some((photos, shape)) = training_photos {
            let photos = pictures::strip(&photos, shape)?;
            cells.push((
                "Their photos",
                Content::Picture(photos, "The heaviest training photos".into()),
            ));
        }
        if let Some(other) = runner_up
            && !features.is_empty()
        {
            let lines = features
                .iter()
                .map(|part| format!("\n{:+.0}% {}", 100.0 * part.share, part.feature));
            cells.push((
                "The field's evidence",
                text(format!("Against {other}:{}", String::from_iter(lines))),
            ));
        }
        Ok(cells)
    }
}
